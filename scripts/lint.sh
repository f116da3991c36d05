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
    python3 "$root/scripts/tidy.py" "$linters" "$folder" "${1:-.}"
}
