"""Seeded operands for each kind of value: every pair of edge values, related values and random ones."""

import functools
import zlib

import numpy as np
from numpy.random import RandomState  # Unlike Generator, its streams are the same in every NumPy version.
from numpy.typing import NDArray

Bits = NDArray[np.uint64]

ROWS = 2048
COLUMNS = 32
FORMATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52), "e4m3": (4, 3), "e5m2": (5, 2)}
LIMIT_EXPONENTS = [7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64, -6, -9, -14, -16, -24, -25, -126, -133, -149, 127, 128]


def element_of(kind: str) -> tuple[str, int]:
    """Splits "mild_f16x2" into ("f16", 2)."""
    name, _, count = kind.split("_")[-1].partition("x")
    return name, int(count or 1)


def width_of(kind: str) -> int:
    name, count = element_of(kind)
    if name in FORMATS:
        return (sum(FORMATS[name]) + 1) * count
    return {"pred": 1, "amount": 32}.get(name) or int(name[1:]) * count


def to_float(name: str, bits: Bits) -> NDArray[np.float64]:
    with np.errstate(invalid="ignore"):
        if name == "bf16":
            return (bits.astype(np.uint32) << 16).view(np.float32).astype(np.float64)
        size = width_of(name) // 8
        return bits.astype(f"u{size}").view(f"f{size}").astype(np.float64)


def random_bits(random: RandomState, width: int) -> Bits:
    return random.randint(0, 1 << width, (COLUMNS, ROWS), dtype=np.uint64)


def mixture(random: RandomState, *choices: Bits) -> Bits:
    return np.choose(random.randint(0, len(choices), (COLUMNS, ROWS)), choices)


def with_edges(random: RandomState, values: Bits, edges: list[int], sign: int) -> Bits:
    table = np.array(edges, dtype=np.uint64)
    picks = table[random.randint(0, len(table), values.shape)]
    values = np.where(random.rand(*values.shape) < 0.12, picks, values)
    # Equal, opposite and neighbouring operands reach the ties and cancellations.
    related = (values[0] ^ mixture(random, *np.uint64([0, sign]))) ^ mixture(random, *np.uint64([0, 0, 1, 3]))
    values[1:3] = np.where(random.rand(2, ROWS) < 0.1, related[1:3], values[1:3])
    pairs = len(table) ** 2
    values[:, :pairs] = picks[:, :pairs]
    values[0, :pairs], values[1, :pairs] = np.repeat(table, len(table)), np.tile(table, len(table))
    return values[:, random.permutation(ROWS)]


def integers(random: RandomState, width: int) -> Bits:
    mask, sign = (1 << width) - 1, 1 << (width - 1)
    edges = [0, 1, 2, 0x7F, 0x80, 0xFF, 0x7FFF, 0x8000, 0xFFFF, 0x7FFFFF, 0x800000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF]
    edges = sorted({edge & mask for edge in [*edges, -1, -2, -0x80, -0x8000, sign, sign - 1, sign + 1]})
    short = random_bits(random, width) >> random_bits(random, 8) % np.uint64(width)
    sparse = short << random_bits(random, 8) % np.uint64(width)
    values = mixture(random, random_bits(random, width), random_bits(random, width), short, ~short, sparse)
    return with_edges(random, values & np.uint64(mask), edges, sign)


def amounts(random: RandomState) -> Bits:
    """Shift counts, bit positions and lengths."""
    small = random_bits(random, 5)
    return mixture(random, small, small, small, random_bits(random, 6), random_bits(random, 9), integers(random, 32))


def floats(random: RandomState, name: str, style: str) -> Bits:
    """The styles "mild", "tiny" and "rare" suit matrix products, where one NaN would hide a whole row."""
    exponent_bits, fraction_bits = FORMATS[name]
    bias, top, unit = (1 << exponent_bits - 1) - 1, (1 << exponent_bits) - 1, 1 << fraction_bits
    sign, one, infinity = (top + 1) * unit, bias * unit, top * unit

    def around(exponents: list[int]) -> Bits:
        biased = np.clip(bias + random.choice(exponents, (COLUMNS, ROWS)), 0, top - 1).astype(np.uint64)
        fraction = random_bits(random, fraction_bits)
        cut = random_bits(random, 8) % np.uint64(fraction_bits + 1)
        fraction = mixture(random, fraction, fraction >> cut << cut, np.uint64(unit - 1) >> cut << cut, fraction >> cut)
        return random_bits(random, 1) * np.uint64(sign) + biased * np.uint64(unit) + fraction

    edges = [0, 1, unit - 1, unit, one - unit, one - 1, one, one + unit // 2, one + unit, infinity - 1, infinity]
    edges += [edge | sign for edge in edges] + [sign - 1, sign | infinity | unit // 2 | 1, infinity | 1]
    near = around(list(range(-4, 5)))
    if style == "mild":
        return np.where(random.rand(COLUMNS, ROWS) < 0.1, np.uint64(0), near)
    if style == "tiny":
        return np.where(random.rand(COLUMNS, ROWS) < 0.5, np.uint64(0), around([-bias, 1 - bias, -bias // 2, -2]))
    if style == "rare":
        return np.where(random.rand(COLUMNS, ROWS) < 0.03, random.choice(np.uint64(edges), near.shape), near)
    limits = around([exponent - below for exponent in LIMIT_EXPONENTS for below in (0, 1)])
    extremes = around([-bias, 1 - bias, 2 - bias, -bias // 2, bias // 2, bias - 1, bias])
    anything = random_bits(random, exponent_bits + fraction_bits + 1)
    return with_edges(random, mixture(random, near, near, around(list(range(-12, 13))), limits, extremes, anything), edges, sign)


@functools.cache
def operands(kind: str, seed: int) -> Bits:
    """COLUMNS x ROWS values. Operand number n of an instruction takes column n."""
    random = RandomState([seed, zlib.crc32(kind.encode())])
    name, count = element_of(kind)
    packed = np.zeros((COLUMNS, ROWS), dtype=np.uint64)
    for index in range(count):
        if name in FORMATS:
            part = floats(random, name, kind.rpartition("_")[0])
        elif name == "amount":
            part = amounts(random)
        elif name == "pred" or kind.startswith("random_"):
            part = random_bits(random, width_of(name))
        else:
            part = integers(random, width_of(name))
        packed |= part << np.uint64(index * width_of(name))
    return packed
