#!/usr/bin/env bash
# tests/fuzz/run.sh [SECONDS] fuzzes the CPU device under the address and undefined-behaviour sanitizers.
# An input that fails is saved in build/fuzz; build/fuzz/bin/fuzz_ptx FILE runs it again.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
. "$root/scripts/environment.sh"
. "$root/scripts/lint.sh"
use_linters
use_build_environment
folder=$root/build/fuzz

export KERNELPAD_FUZZ_COMPILER=$linters/clang
flags=(
    --driver-mode=g++ "--sysroot=$KERNELPAD_ENVIRONMENT/x86_64-conda-linux-gnu/sysroot"
    "--gcc-toolchain=$KERNELPAD_ENVIRONMENT" -w -O1 -gline-tables-only -ffunction-sections -D_GLIBCXX_ASSERTIONS
    "-fsanitize=fuzzer-no-link,address,undefined" -fno-sanitize-recover=all
)
cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING --toolchain "$root/cmake/Environment.cmake" \
    -DKERNELPAD_FUZZ=ON -DCMAKE_CXX_FLAGS="${flags[*]}" -DKERNELPAD_WINDOW=OFF \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON
cmake --build "$folder" --target fuzz_ptx

[ -d "$folder/corpus" ] || python3 "$root/tests/fuzz/seeds.py" "$folder/corpus"
cd "$folder"
ASAN_OPTIONS=allocator_may_return_null=1 exec bin/fuzz_ptx corpus "-max_total_time=${1:-300}" -max_len=16384 -timeout=10
