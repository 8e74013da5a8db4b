#!/usr/bin/env bash
# Usage: test_fpga.sh BUILD [CTEST ARGS...]
# Runs tests on Intel's FPGA emulator, and again from exported binaries, with no compiler.
set -euo pipefail

build=$(readlink -f "$1")
shift
emulator=${HEDDLE_FPGA_EMULATOR:-$build/fpga-emulator}
driver=$emulator/lib/intel-ocl-cpu/libintelocl_emu.so

if [[ ! -e $driver ]]; then
  if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "The emulator comes from conda-forge: install micromamba, mamba or conda first." >&2
    exit 1
  fi
  "$installer" create --yes --quiet --prefix "$emulator" --override-channels --channel conda-forge \
    intel-opencl-rt=2023.2.0 >&2
fi

work=$build/fpga-test
rm -rf "$work"
mkdir -p "$work/vendors"
echo "$driver" >"$work/vendors/emulator.icd"
export OCL_ICD_VENDORS=$work/vendors HEDDLE_DEVICE=fpga
export LD_PRELOAD=$emulator/lib/libstdc++.so.6 # the system's may be too old for it
if grep --quiet AuthenticAMD /proc/cpuinfo; then export CL_CONFIG_CPU_TARGET_ARCH=core-avx2; fi

run_tests() {
  ctest --test-dir "$build" --output-on-failure --no-tests=error \
    -R '^(language\.|fpga\.Pipelines|examples\.(heat|poisson|cavity))' "$@"
}

HEDDLE_EXPORT=$work/kernels run_tests "$@"
"$build/tools/heddle" compile "$work/kernels"
HEDDLE_BINARIES=$work/kernels run_tests "$@"
