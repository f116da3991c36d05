"""Runs clang-tidy on the units of a build folder whose paths match a pattern: tidy.py LINTERS FOLDER PATTERN.

The build's precompiled headers are GCC's, so each is first made again with clang, which halves the time.
"""
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = os.environ["KERNELPAD_ENVIRONMENT"]
CLANG_FLAGS = ["-w", f"--sysroot={ENVIRONMENT}/x86_64-conda-linux-gnu/sysroot", f"--gcc-toolchain={ENVIRONMENT}"]


def precompile(linters: Path, entry: dict[str, str]) -> None:
    """Clang finds HEADER.pch beside an -include HEADER by itself."""
    words = shlex.split(entry["command"])
    header = words[words.index("-include") + 1]
    flags = words[1 : words.index("-Winvalid-pch")]
    command = [linters / "clang", "--driver-mode=g++", "--no-default-config", *flags, *CLANG_FLAGS]
    command += ["-fpch-instantiate-templates", "-x", "c++-header", header]
    subprocess.run([*command, "-o", header + ".pch"], cwd=entry["directory"], check=True)


def is_clean(linters: Path, folder: Path, file: str) -> bool:
    extra = [f"--extra-arg={flag}" for flag in CLANG_FLAGS]
    command = [linters / "clang-tidy", "--quiet", "-p", folder, f"--config-file={ROOT}/.clang-tidy", *extra, file]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    print(f"{'clean' if done.returncode == 0 else 'FAILED'}: {Path(file).name}", flush=True)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    linters, folder, pattern = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
    entries = json.loads((folder / "compile_commands.json").read_text())
    headers = [entry for entry in entries if "cmake_pch" in entry["file"]]
    units = [
        entry
        for entry in entries
        if not re.search("cmake_pch|mocs_compilation|/generated/", entry["file"]) and re.search(pattern, entry["file"])
    ]
    needed = [entry for entry in headers if any(entry["file"].removesuffix(".cxx") in unit["command"] for unit in units)]
    with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))) as pool:
        list(pool.map(lambda entry: precompile(linters, entry), needed))
        verdicts = list(pool.map(lambda unit: is_clean(linters, folder, unit["file"]), units))
    return 0 if verdicts and all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
