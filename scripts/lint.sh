# shellcheck shell=bash
# clang-format and clang-tidy over all C++ code. Sourced by ./run.

use_linters() {
    ensure_environment lint "$root/scripts/lint-environment.yml"
    linters=$prefix/bin
}

code_files() {
    find "$root/app" "$root/engine" "$root/ui" "$root/tests" \( -name '*.cpp' -o -name '*.h' \) \
        -not -path "$root/tests/cases/*" -print0
}

format() {
    use_linters
    code_files | xargs -0 "$linters/clang-format" -i
}

# Each folder is checked as one unit, as the release build compiles it, so that Qt's headers are parsed once.
lint() {
    use_linters
    use_build_environment
    say "Checking the format (./run format mends it)"
    code_files | xargs -0 "$linters/clang-format" --dry-run --Werror
    local folder=$root/build/lint
    configure lint "$folder"
    cmake --build "$folder" --target generated_sources >&2
    say "Running clang-tidy"
    sed -n 's/^ *"file": "\(.*\)",\{0,1\}$/\1/p' "$folder/compile_commands.json" |
        grep -Ev 'mocs_compilation|/generated/' | sort -u | grep -E -- "${1:-.}" |
        xargs -d '\n' -n 1 -P "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$linters/clang-tidy" --quiet -p "$folder" \
            "--config-file=$root/.clang-tidy" --extra-arg=-w \
            "--extra-arg=--sysroot=$KERNELPAD_ENVIRONMENT/x86_64-conda-linux-gnu/sysroot" \
            "--extra-arg=--gcc-toolchain=$KERNELPAD_ENVIRONMENT"
}
