#!/usr/bin/env bash
# Usage: emulator.sh BUILD [CTEST ARGS...]
# Runs tests on Intel's FPGA emulator, and again from exported binaries, with no compiler.
set -euo pipefail

build=$(readlink -f "$1")
shift
# shellcheck source=cmake/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../../cmake/setup.sh"

work=$build/fpga-test
rm -rf "$work"
use_intel_driver "${HEDDLE_FPGA_EMULATOR:-$build/fpga-emulator}" 2023.2.0 libintelocl_emu.so \
  "$work/vendors"
export HEDDLE_DEVICE=fpga

run_tests() {
  ctest --test-dir "$build" --output-on-failure --no-tests=error \
    -R '^(language\.|fpga\.Pipelines|examples\.(heat|poisson|cavity))' "$@"
}

HEDDLE_EXPORT=$work/kernels run_tests "$@"
"$build/tools/heddle" compile "$work/kernels"
HEDDLE_BINARIES=$work/kernels run_tests "$@"
