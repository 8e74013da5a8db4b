#!/usr/bin/env bash
# Usage: killed.sh MPIEXEC MPI_KILLED
# A rank that is killed must end the job with a message, and leave a checkpoint that loads.
set -euo pipefail

folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
launcher=$1 program=$2 last=-1

# job STATUS PATTERN RANKS [ARGS...]: it must also have got further than the last one.
job() {
  local status=0 step
  timeout 300 "$launcher" -n "$3" "$program" "$folder/run.h5" "${@:4}" >"$folder/log" 2>&1 || status=$?
  step=$(sed -n 's/^restarted from step //p' "$folder/log")
  if [[ $((status != 0)) != "$1" || $status == 124 || ${step:--1} -le $last ]] ||
    ! grep -Eq "$2" "$folder/log"; then
    cat "$folder/log"
    echo "on $3 ranks, with '${*:4}', the job ended with status $status"
    exit 1
  fi
  last=$step
}

kill_rank() {
  job 1 'signal 9|Killed' "$@"
}

kill_rank 3 2 0
if [[ ${HEDDLE_FULL:-} == 1 ]]; then
  kill_rank 2 0 0
  for round in {1..12}; do
    ranks=$((2 + round % 3))
    kill_rank "$ranks" $((round / 3 % ranks)) $((round * 7919 % 50000))
  done
fi
job 0 restarted 2
echo "the last restart was from step $last"
