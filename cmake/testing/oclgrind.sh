#!/bin/sh
# Runs a command on Oclgrind's simulated device. Oclgrind reports a fault without changing the exit
# status, so anything in its log is a failure. The log is a pipe: each context would empty a file.
# It simulates optimised code wrongly, so it gets the kernels as they are written.
unset HEDDLE_DEVICE
diagnostics=$(oclgrind --data-races --build-options -cl-opt-disable --max-errors 10 \
  --log /dev/fd/3 "$@" 3>&1 >&2)
status=$?
if [ -n "$diagnostics" ]; then
  printf 'Oclgrind found faults:\n%s\n' "$diagnostics" >&2
  exit 1
fi
exit "$status"
