"""A recording: cases, the seed of their operands, and a GPU's answers or checksums of them."""

import dataclasses
import json
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from kernels import Case
from operands import Bits, operands, to_float

DOUBLE_NAN = 0x7FF8000000000000


@dataclass
class Recording:
    seed: int
    cases: list[Case]
    answers: list[Bits | int]  # For each case: outputs x rows, or the checksum of that.

    def save(self, path: Path) -> None:
        checksums = [answer if isinstance(answer, int) else None for answer in self.answers]
        listing = [dataclasses.asdict(case) | {"checksum": each} for case, each in zip(self.cases, checksums)]
        whole = [answer.ravel() for answer in self.answers if not isinstance(answer, int)]
        # A plane for each byte of the answers compresses far better.
        planes = np.concatenate([np.uint64([]), *whole]).view(np.uint8).reshape(-1, 8).T.copy()
        np.savez_compressed(path, seed=self.seed, cases=json.dumps(listing).encode(), answers=planes)

    @staticmethod
    def load(path: Path) -> "Recording":
        archive = np.load(path)
        rest = archive["answers"].T.copy().view(np.uint64).ravel()
        recording = Recording(int(archive["seed"]), [], [])
        for fields in json.loads(archive["cases"].item()):
            answer = fields.pop("checksum", None)
            case = Case(**fields | {"outputs": tuple(fields["outputs"]), "inputs": tuple(fields["inputs"])})
            if answer is None:
                size = len(case.outputs) * case.rows
                answer, rest = rest[:size].reshape(-1, case.rows), rest[size:]
            recording.cases.append(case)
            recording.answers.append(answer)
        return recording


def split_by_case(batch: list[Case], outputs: Bits) -> list[Bits]:
    return np.split(outputs, np.cumsum([len(case.outputs) for case in batch])[:-1])


def comparable(case: Case, seed: int, answers: Bits) -> Bits:
    """Which of two NaN doubles is handed on depends on the order that the assembler gives them, so any will do."""
    doubles = [operands(kind, seed)[index, : case.rows] for index, kind in enumerate(case.inputs) if "f64" in kind]
    if set(case.outputs) != {"f64"} or len(doubles) < 2:
        return answers
    several = np.isnan(to_float("f64", np.stack(doubles))).sum(axis=0) > 1
    unspecified = np.isnan(to_float("f64", answers)) & (several | ("mma" in case.body))
    return np.where(unspecified, np.uint64(DOUBLE_NAN), answers)


def checksum(case: Case, seed: int, answers: Bits) -> int:
    return zlib.crc32(comparable(case, seed, answers).tobytes())
