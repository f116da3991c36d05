#!/usr/bin/env bash
# Exports each project, builds it with the command in its first lines, and runs it. Needs nvcc and a GPU.
# check-exports.sh CLI PROJECT...
set -uo pipefail
export cli=$1
shift
check() {
    local folder command status=0
    folder=$(mktemp -d)
    "$cli" export "$1" --to "$folder/FILE.cu" >"$folder/log" 2>&1 &&
        read -ra command < <(sed -n 's|^// Build: ||p;2q' "$folder/FILE.cu") &&
        (cd "$folder" && "${command[@]}" -o program && ./program) >>"$folder/log" 2>&1 || status=1
    if [ $status = 0 ]; then echo "passed: $1"; else echo "FAILED: $1" && grep -m3 -E 'error|FAILED|Cannot' "$folder/log"; fi
    rm -r "$folder"
    return $status
}
export -f check
printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" bash -c 'check "$0"'
