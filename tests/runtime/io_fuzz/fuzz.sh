#!/usr/bin/env bash
# Usage: fuzz.sh npy|stl [SECONDS]
# Fuzzes a file reader with libFuzzer, under the address and undefined-behaviour sanitizers.
set -euo pipefail

cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../../.."
format=${1:?give npy or stl}
work=${HEDDLE_BUILD_DIR:-build}/fuzz-$format
mkdir -p "$work/corpus"

printf '\x93NUMPY\x01\x00\x37\x00%s%024d' \
  "{'descr': '>f4', 'fortran_order': True, 'shape': (2,3)}" 0 >"$work/corpus/array"
printf 'solid a\nfacet normal 0 0 1\nouter loop\n%s\nendloop\nendfacet\nendsolid a\n' \
  'vertex 0 0 0 vertex +1e0 0 0 vertex 0 -.5 0' >"$work/corpus/text"
printf '%80s\x01\x00\x00\x00%050d' solid 0 >"$work/corpus/binary"

"${FUZZ_CXX:-clang++-16}" -std=c++20 -g -O1 -I . -I elements/include -I runtime/include \
  -D_GLIBCXX_ASSERTIONS \
  -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -o "$work/fuzzer" \
  "tests/runtime/io_fuzz/${format}_fuzzer.cpp" "runtime/io/${format}_format.cpp" \
  runtime/io/{file,dimensions}.cpp elements/fail.cpp -lfmt
exec "$work/fuzzer" -max_total_time="${2:-600}" -timeout=2 -artifact_prefix="$work/" "$work/corpus"
