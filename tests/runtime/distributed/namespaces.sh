#!/usr/bin/env bash
# Usage: namespaces.sh BUILD [CTEST ARGS...]
# Runs the MPI tests as on a cluster. Each node is a network namespace with a host name of its own,
# and a veth pair to a bridge in one more, where mpirun runs. No link leads out of them.
set -euo pipefail

nodes=(1 2 3 4)

# Open MPI calls this script in place of ssh, with a node's address and a command.
if [[ -n ${HEDDLE_NAMESPACES:-} ]]; then
  node=${1##*.}
  exec ip netns exec "$HEDDLE_NAMESPACES-$node" unshare --uts sh -c "hostname node$node && ${*:2}"
fi

skip() {
  echo "SKIPPED: the tests in network namespaces $1"
  exit 0
}

build=$(readlink -f "$1")
shift
prefix=heddle-$$
made=()
work=$(mktemp -d)

remove_all() {
  for name in "${made[@]}"; do
    ip netns pids "$name" | xargs --no-run-if-empty kill -KILL || true
    ip netns delete "$name"
  done
  rm -r "$work"
}
trap remove_all EXIT

add_namespace() {
  ip netns add "$1" && made+=("$1") && ip -n "$1" link set lo up
}

make_network() {
  local hub=$prefix-hub
  add_namespace "$hub" && ip -n "$hub" link add switch up type bridge &&
    ip -n "$hub" address add 10.0.0.254/24 dev switch || return
  for node in "${nodes[@]}"; do
    add_namespace "$prefix-$node" &&
      ip -n "$hub" link add "port$node" up master switch type veth peer name wire netns "$prefix-$node" &&
      ip -n "$prefix-$node" address add "10.0.0.$node/24" dev wire &&
      ip -n "$prefix-$node" link set wire up || return
    echo "10.0.0.$node slots=1" >>"$work/hosts"
  done
}

[[ -x $build/tests/mpi_cases ]] || skip "need a build with MPI"
[[ $(mpirun --version 2>&1) == *"Open MPI) 4."* ]] || skip "need Open MPI 4"
command -v ip >/dev/null || skip "need iproute2"
make_network || skip "need the right to make those, with veth and a bridge: run them as root"

HEDDLE_NAMESPACES=$prefix OMPI_MCA_plm_rsh_agent=$(readlink -f "${BASH_SOURCE[0]}") \
  OMPI_MCA_plm_rsh_no_tree_spawn=1 OMPI_MCA_orte_default_hostfile=$work/hosts \
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self OMPI_MCA_hwloc_base_binding_policy=none \
  OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_rtc=^hwloc \
  ip netns exec "$prefix-hub" ctest --test-dir "$build" --output-on-failure --no-tests=error \
  -R '^mpi\.' "$@"

for node in "${nodes[@]}"; do
  echo "Node $node has sent $(ip netns exec "$prefix-$node" cat /sys/class/net/wire/statistics/tx_bytes) bytes"
done
