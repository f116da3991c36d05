#!/usr/bin/env python3
"""Records a GPU's answers to generated instruction forms and sequences. Needs ptxas, CuPy and an sm_90 GPU."""

import argparse
import dataclasses
import json
import random
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import forms
import numpy as np
import tensor_forms
from kernels import FIRST_LINE, Case, batches_of, inputs_of, kernel_of, output_shape
from operands import Bits
from sequences import sequences


def assemble(batch: list[Case]) -> tuple[list[Case], bytes]:
    """The cases that ptxas accepts, and their cubin."""
    with tempfile.TemporaryDirectory() as folder:
        source, cubin = Path(folder, "cases.ptx"), Path(folder, "cases.cubin")
        while batch:
            source.write_text(kernel_of(batch))
            command = ["ptxas", "-arch=sm_90", "--fmad=false", source, "-o", cubin]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode == 0:
                return batch, cubin.read_bytes()
            refused = {int(line) - FIRST_LINE for line in re.findall(r"line (\d+); (?:error|fatal)", done.stderr)}
            kept = [case for index, case in enumerate(batch) if index not in refused]
            if len(kept) == len(batch):
                print(f"ptxas failed on the batch that starts with {batch[0].name}: {done.stderr}")
                break
            batch = kept
    return [], b""


def run_on_gpu(batch: list[Case], cubin: bytes, seed: int) -> Bits:
    import cupy

    module = cupy.cuda.function.Module()
    module.load(cubin)
    outputs = cupy.zeros(output_shape(batch), dtype=np.uint64)
    module.get_function("cases")((batch[0].rows // 32,), (32,), (cupy.asarray(inputs_of(batch, seed)), outputs))
    return outputs.get()


def record(path: Path, cases: list[Case], seed: int, batch_size: int = 100) -> list[Case]:
    with ThreadPoolExecutor() as pool:
        built = [(batch, cubin) for batch, cubin in pool.map(assemble, batches_of(cases, batch_size)) if batch]
    accepted = [case for batch, _ in built for case in batch]
    answers = np.concatenate([run_on_gpu(batch, cubin, seed).ravel() for batch, cubin in built])
    listing = json.dumps([dataclasses.asdict(case) for case in accepted]).encode()
    # A plane for each byte of the answers compresses far better.
    np.savez_compressed(path, seed=seed, cases=listing, answers=answers.view(np.uint8).reshape(-1, 8).T.copy())
    print(f"{path.name}: {len(accepted)} of {len(cases)} cases are valid PTX; {answers.size} answers", flush=True)
    return accepted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sequences", type=int, default=1000)
    arguments = parser.parse_args()
    folder, seed, choose = arguments.folder, arguments.seed, random.Random(arguments.seed)
    folder.mkdir(parents=True, exist_ok=True)

    families = {
        "integer": [*forms.integer_forms(), *forms.bit_forms(choose), *forms.warp_forms(), *forms.memory_forms()],
        "float": [*forms.float_forms(), *forms.approximate_forms(), *forms.comparison_forms()],
        "conversion": [*forms.conversion_forms()],
        "video": [*forms.video_forms(choose)],
    }
    valid = [case for name, cases in families.items() for case in record(folder / f"{name}.npz", cases, seed)]
    record(folder / "sequence.npz", sequences(valid, arguments.sequences, seed), seed, batch_size=10)
    record(folder / "product.npz", [*tensor_forms.product_forms()], seed, batch_size=10)
    record(folder / "fragment.npz", [*tensor_forms.fragment_forms()], seed, batch_size=10)


if __name__ == "__main__":
    main()
