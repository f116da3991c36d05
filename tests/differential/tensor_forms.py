"""Tensor-core instructions: their arithmetic, and which element of a matrix each lane holds."""

import re
from collections.abc import Iterator

from kernels import TILE_BYTES, Case, expand

Cases = Iterator[Case]

BITS = {"b1": 1, "s4": 4, "u4": 4, "s8": 8, "u8": 8, "e4m3": 8, "e5m2": 8, "f16": 16, "bf16": 16, "f64": 64}
PACKED = {"f16": "f16x2", "bf16": "bf16x2", "e4m3": "e4m3x4", "e5m2": "e5m2x4", "tf32": "f32", "f32": "f32", "f64": "f64"}
SQUARE = ["m16n16k16", "m8n32k16", "m32n8k16"]
WMMA_FACTORS = {"f16": SQUARE, "bf16": SQUARE, "s8": SQUARE, "u8": SQUARE, "tf32": ["m16n16k8"], "f64": ["m8n8k4"]}
WMMA_FACTORS |= {"s4": ["m8n8k32"], "u4": ["m8n8k32"], "b1": ["m8n8k128"]}
WMMA_SUMS = {"f16": SQUARE, "f32": [*SQUARE, "m16n16k8"], "s32": [*SQUARE, "m8n8k32", "m8n8k128"], "f64": ["m8n8k4"]}
TILE_WORDS = TILE_BYTES // 8 // 32  # 64-bit words for each lane
OWN = ".reg .b32 %own; mov.u32 %own, tile; mad.lo.u32 %own, %lane, 8, %own; bar.warp.sync -1; "


def vector(first: int, count: int) -> str:
    return "{" + ", ".join(f"${first + index}" for index in range(count)) + "}"


def extent(shape: str, matrix: str) -> tuple[int, int]:
    m, n, k = map(int, re.findall(r"\d+", shape))
    return {"a": (m, k), "b": (k, n)}.get(matrix, (m, n))


def register_count(opcode: str, shape: str, matrix: str, element: str) -> int:
    rows, columns = extent(shape, matrix)
    if element == "f16" and matrix in "ab" and opcode.startswith("wmma"):
        return 8
    lanes = 8 if shape == "m8n8k4" and element != "f64" else 32
    return rows * columns * min(BITS.get(element, 32), 32) // 32 // lanes


def products(opcode: str, d: str, a: str, b: str, c: str) -> Cases:
    shape = re.findall(r"m\d+n\d+k\d+", opcode)[0]
    counts = [register_count(opcode, shape, matrix, element) for matrix, element in zip("dabc", (d, a, b, c))]
    body = f"{opcode} " + ", ".join(vector(sum(counts[:index]), count) for index, count in enumerate(counts)) + ";"
    for style in ("mild", "tiny", "rare") if a in PACKED else ("random",):
        kinds = [f"{style}_{PACKED[each]}" if each in PACKED else "random_b32" for each in (a, b)]
        kinds.append(f"{style}_{PACKED[c]}" if c in PACKED else "b32")
        inputs = tuple(kind for kind, count in zip(kinds, counts[1:]) for _ in range(count))
        yield Case(f"{opcode} ({style})", body, (PACKED.get(d, "b32"),) * counts[0], inputs, rows=256)


def product_forms() -> Cases:
    for pattern in (
        "m8n8k4.<row|col>.<row|col>.<f16|f32>.f16.f16.<f16|f32>",
        "m16n8k<8|16>.row.col.<f16.f16.f16.f16|f32.f16.f16.f32|f32.bf16.bf16.f32>",
        "m16n8k<4|8>.row.col.f32.tf32.tf32.f32",
        "m16n8k<16|32>.row.col.f32.<e4m3|e5m2>.<e4m3|e5m2>.f32",
        "m16n8k<16|32>.row.col.f16.<e4m3|e5m2>.<e4m3|e5m2>.f16",
        "<m8n8k4|m16n8k4|m16n8k8|m16n8k16>.row.col<|.rz|.rm|.rp>.f64.f64.f64.f64",
        "<m8n8k16|m16n8k16|m16n8k32>.row.col<|.satfinite>.s32.<u8|s8>.<u8|s8>.s32",
        "<m8n8k32|m16n8k32|m16n8k64>.row.col<|.satfinite>.s32.<u4|s4>.<u4|s4>.s32",
    ):
        for opcode in expand("mma.sync.aligned." + pattern):
            yield from products(opcode, *opcode.split(".")[-4:])
    for opcode in expand("mma.sync.aligned.<m8n8k128|m16n8k128|m16n8k256>.row.col.s32.b1.b1.s32.<xor|and>.popc"):
        yield from products(opcode, "s32", "b1", "b1", "s32")
    square = f"<row|col>.<row|col>.<{'|'.join(SQUARE)}>"
    for opcode in expand(f"wmma.mma.sync.aligned.{square}.<f16|f32>.<f16|f32>"):
        yield from products(opcode, opcode.split(".")[-2], "f16", "f16", opcode.split(".")[-1])
    for pattern in (
        f"sync.aligned.{square}.<f32.bf16.bf16.f32|s32.s8.s8.s32|s32.u8.u8.s32><|.satfinite>",
        "sync.aligned.<row|col>.<row|col>.m16n16k8.f32.tf32.tf32.f32",
        "sync.aligned.<row|col>.<row|col>.m8n8k4<|.rn|.rz|.rm|.rp>.f64.f64.f64.f64",
        "sync.aligned.row.col.m8n8k32.s32.<s4.s4|u4.u4>.s32<|.satfinite>",
        "<xor|and>.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32",
    ):
        for opcode in expand("wmma.mma." + pattern):
            yield from products(opcode, *opcode.removesuffix(".satfinite").split(".")[-4:])


def from_tile(opcode: str, instruction: str, outputs: tuple[str, ...]) -> Case:
    fill = "".join(f"st.shared.b64 [%own+{256 * index}], ${len(outputs) + index}; " for index in range(TILE_WORDS))
    body = f"{OWN}{fill}bar.warp.sync -1; {instruction}"
    return Case(opcode, body, outputs, ("random_b64",) * TILE_WORDS, rows=128)


def to_tile(opcode: str, instruction: str, inputs: tuple[str, ...]) -> Case:
    clear = "".join(f"st.shared.b64 [%own+{256 * index}], 0; " for index in range(TILE_WORDS))
    read = "".join(f" ld.shared.b64 ${index}, [%own+{256 * index}];" for index in range(TILE_WORDS))
    body = f"{OWN}{clear}bar.warp.sync -1; {instruction} bar.warp.sync -1;{read}"
    return Case(opcode, body, ("b64",) * TILE_WORDS, inputs, rows=128)


def fragment_forms() -> Cases:
    for matrix, table in (("a", WMMA_FACTORS), ("b", WMMA_FACTORS), ("c", WMMA_SUMS), ("d", WMMA_SUMS)):
        for element, shape, layout in ((e, s, each) for e in table for s in table[e] for each in ("row", "col")):
            opcode = f"wmma.{'store' if matrix == 'd' else 'load'}.{matrix}.sync.aligned.{layout}.{shape}.shared.{element}"
            kinds = ("random_b64" if element == "f64" else "random_b32",) * register_count(opcode, shape, matrix, element)
            padded = extent(shape, matrix)[layout == "row"] + 256 // BITS.get(element, 32)
            for stride in ("", f", {padded}"):
                if matrix == "d":
                    yield to_tile(opcode + stride, f"{opcode} [tile], {vector(TILE_WORDS, len(kinds))}{stride};", kinds)
                else:
                    yield from_tile(opcode + stride, f"{opcode} {vector(0, len(kinds))}, [tile]{stride};", kinds)
    row = "mov.u32 %word, tile; mad.lo.u32 %word, %lane, 48, %word; "
    for count in (1, 2, 4):
        for form in expand(f"matrix.sync.aligned.m8n8.x{count}<|.trans>.shared.b16"):
            yield from_tile("ld" + form, f"{row}ld{form} {vector(0, count)}, [%word];", ("b32",) * count)
            yield to_tile("st" + form, f"{row}st{form} [%word], {vector(TILE_WORDS, count)};", ("random_b32",) * count)
    move = "movmatrix.sync.aligned.m8n8.trans.b16 $0, $1;"
    yield Case(move, move, ("b32",), ("random_b32",), rows=128)
