"""The CuPy side of bench_gpu: prints the milliseconds of one job, named on the command line."""
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import cupy
import numpy

N = 256
SOURCE = (Path(__file__).parent / "matmul.cu").read_text()
A = cupy.asarray((numpy.arange(N * N) % 7).astype("f4").reshape(N, N))
B = cupy.asarray(numpy.eye(N, dtype="f4"))
C = cupy.empty((N, N), "f4")


def changed() -> str:
    """A source that no cache has seen."""
    return SOURCE.replace("0.0f;", f"n == -{time.time_ns() % 10**9};")


def multiply(kernel: cupy.RawKernel) -> None:
    kernel((N // 16, N // 16), (16, 16), (A, B, C, numpy.int32(N)))
    C.get()


def sweep() -> None:
    source = changed()
    for unroll in range(1, 33):
        multiply(cupy.RawKernel(source, "matmul", (f"-DUNROLL={unroll}",)))


def milliseconds(job: Callable[[], object]) -> float:
    began = time.perf_counter()
    job()
    return 1e3 * (time.perf_counter() - began)


def median(job: Callable[[], object], times: int) -> float:
    job()
    return statistics.median(milliseconds(job) for _ in range(times))


def main() -> None:
    name = sys.argv[1]
    if name == "once":
        multiply(cupy.RawKernel(changed(), "matmul"))
    elif name == "edit":
        for _turn in sys.stdin:
            print(milliseconds(lambda: multiply(cupy.RawKernel(changed(), "matmul"))), flush=True)
    elif name == "rerun":
        kernel = cupy.RawKernel(SOURCE, "matmul")
        print(median(lambda: multiply(kernel), 50))
    elif name == "download":
        print(median(cupy.ones(1 << 28, "f4").get, 3))
    elif name == "sweep":
        print(median(sweep, 1))


main()
