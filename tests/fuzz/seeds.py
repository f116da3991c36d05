#!/usr/bin/env python3
"""Writes the fuzzer's first inputs: the recorded instruction forms, and the PTX of the smaller test cases."""

import dataclasses
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "differential"))

from kernels import kernel_of
from recording import Recording

MAX_BYTES = 16384


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    cases = [dataclasses.replace(case, rows=64) for case in Recording.load(TESTS / "differential/sm_90.npz").cases]
    texts = {f"forms{start}": kernel_of(cases[start : start + 24 : 6]) for start in range(0, len(cases), 24)}
    for project in [*TESTS.glob("cases/conformance/*.kpad"), *TESTS.glob("cases/bugs/*.kpad")]:
        command = [str(TESTS.parent / "run"), "cli", "compile", str(project), "--emit", "ptx"]
        texts[project.stem] = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for name, text in texts.items():
        if len(text) <= MAX_BYTES:
            (folder / f"{name}.ptx").write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
