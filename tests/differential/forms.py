"""Single instructions, after the PTX manual's list. The patterns are generous: ptxas weeds out what is not PTX."""

import random
from collections.abc import Iterator

from kernels import Case, expand

Cases = Iterator[Case]

INTEGERS = "<u16|u32|u64|s16|s32|s64>"
ROUNDING = "<|.rn|.rz|.rm|.rp>"
HALVES = "<f16|f16x2|bf16|bf16x2>"
RELATIONS = "<eq|ne|lt|le|gt|ge|lo|ls|hi|hs|equ|neu|ltu|leu|gtu|geu|num|nan>"
SIGNS = "<u32|s32>"


def kind_of(ptx_type: str) -> str:
    if ptx_type[0] in "usb" and ptx_type[1].isdigit():
        return {"8": "b16", "16x2": "b16x2"}.get(ptx_type[1:], "b" + ptx_type[1:])
    return {"tf32": "f32"}.get(ptx_type, ptx_type)


def forms(pattern: str, signature: str, body: str = "", **options: float) -> Cases:
    """In "T = T amount", T is the opcode's last type, U the one before it, and W is twice as wide as T.

    A body has OP where the opcode goes; without one, the operands follow the opcode in order.
    """
    for opcode in expand(pattern):
        parts = opcode.split(".")
        last = kind_of(parts[-1])
        names = {"T": last, "U": kind_of(parts[-2]), "W": {"b16": "b32"}.get(last, "b64")}
        outputs, inputs = (tuple(names.get(word, word) for word in side.split()) for side in signature.split("="))
        plain = "OP " + ", ".join(f"${index}" for index in range(len(outputs + inputs))) + ";"
        text = (body or plain).replace("OP", opcode)
        yield Case(text, text, outputs, inputs, **options)


def integer_forms() -> Cases:
    yield from forms(f"<add|sub|div|rem|min|max|mul.lo|mul.hi>.{INTEGERS}", "T = T T")
    yield from forms("<add.sat|sub.sat|min.relu|max.relu>.s32", "T = T T")
    yield from forms("<add|min|max|min.relu|max.relu>.<u16x2|s16x2>", "T = T T")
    yield from forms(f"<mad.lo|mad.hi|mad.hi.sat|sad|mad24.lo|mad24.hi|mad24.hi.sat>.{INTEGERS}", "T = T T T")
    yield from forms("mul.wide.<u16|s16|u32|s32>", "W = T T")
    yield from forms("mad.wide.<u16|s16|u32|s32>", "W = T T W")
    yield from forms(f"mul24.<lo|hi>.{SIGNS}", "T = T T")
    yield from forms("<abs|neg>.<s16|s32|s64>", "T = T")
    yield from forms(f"<dp4a|dp2a.lo|dp2a.hi>.{SIGNS}.{SIGNS}", "b32 = b32 b32 b32")
    for ptx_type in expand("<u32|s32|u64|s64>"):
        for first in expand("<add.cc|sub.cc|mad.lo.cc|mad.hi.cc>"):
            for second in expand("<addc|subc|madc.lo|madc.hi><|.cc>"):
                body = f"{first}.{ptx_type} $0, $3, $4{', $5' * first.startswith('mad')}; "
                body += f"OP $1, $6, $7{', $8' * second.startswith('mad')}; addc.u32 $2, 0, 0;"
                yield from forms(f"{second}.{ptx_type}", "T T b32 = T T T T T T", body)


def bit_forms(choose: random.Random) -> Cases:
    yield from forms("<and|or|xor>.<pred|b16|b32|b64>", "T = T T")
    yield from forms("<not|cnot|brev|mov>.<pred|b16|b32|b64>", "T = T")
    yield from forms("<shl|shr>.<b|u|s><16|32|64>", "T = T amount")
    yield from forms("<popc|clz|bfind|bfind.shiftamt>.<b|u|s><32|64>", "b32 = T")
    yield from forms("bfe.<u|s><32|64>", "T = T amount amount")
    yield from forms("bfi.<b32|b64>", "T = T T amount amount")
    yield from forms(f"szext.<clamp|wrap>.{SIGNS}", "T = T amount")
    yield from forms("bmsk.<clamp|wrap>.b32", "T = amount amount")
    yield from forms("shf.<l|r>.<clamp|wrap>.b32", "T = T T amount")
    yield from forms("prmt.b32<|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16>", "b32 = random_b32 random_b32 b32")
    body = "and.b32 $2, $2, 31; rem.s32 $3, $3, 12; OP $0, $1, $2, $3;"
    yield from forms("fns.b32", "T = T amount T", body)
    for table in choose.sample(range(256), 12):
        yield from forms("lop3.b32", "T = T T T", f"OP $0, $1, $2, $3, {table};")
    yield from forms("lop3.<or|and>.b32", "T pred = T T T pred", "OP $0|$1, $2, $3, $4, 0x80, $5;")
    yield from forms("mov.b32", "b32 = b16 b16", "OP $0, {$1, $2};")
    yield from forms("mov.b64", "b64 = b32 b32", "OP $0, {$1, $2};")
    yield from forms("mov.b64", "b64 = b16 b16 b16 b16", "OP $0, {$1, $2, $3, $4};")
    yield from forms("mov.b32", "b16 b16 = b32", "OP {$0, $1}, $2;")
    yield from forms("mov.b64", "b32 b32 = b64", "OP {$0, $1}, $2;")


def float_forms() -> Cases:
    types = "<f32|f64|f16|f16x2|bf16|bf16x2>"
    yield from forms(f"<add|sub|mul|div>{ROUNDING}<|.ftz><|.sat>.{types}", "T = T T")
    yield from forms(f"<fma|mad>{ROUNDING}<|.ftz><|.sat>.<f32|f64>", "T = T T T")
    yield from forms(f"fma.rn<|.ftz><|.sat|.relu>.{HALVES}", "T = T T T")
    yield from forms(f"fma.rn.oob<|.relu>.{HALVES}", "T = T T T")
    yield from forms(f"<rcp|sqrt>{ROUNDING}<|.ftz>.<f32|f64>", "T = T")
    yield from forms(f"<abs|neg><|.ftz>.{types}", "T = T")
    yield from forms(f"<min|max><|.ftz><|.NaN><|.xorsign.abs>.{types}", "T = T T")
    yield from forms("copysign.<f32|f64>", "T = T T")
    yield from forms("testp.<finite|infinite|number|notanumber|normal|subnormal>.<f32|f64>", "pred = T")
    # The remainder of a rounded product, where a fused multiply-add cancels almost everything.
    for ptx_type in ("f32", "f64", "f16", "bf16"):
        body = f"mul.rn.{ptx_type} $0, $1, $2; neg.{ptx_type} $0, $0; OP $0, $1, $2, $0;"
        yield from forms(f"fma{'.rn' if '16' in ptx_type else ROUNDING}.{ptx_type}", "T = T T", body)
    # Results just below the smallest normal number, which show whether .ftz acts before or after the rounding.
    for opcode in (*expand(f"<mul|div>{ROUNDING}.ftz.f32"), *expand(f"fma{ROUNDING}.ftz.f32")):
        second = 0x3F800000 if opcode.startswith("div") else 0x3F7FFFF8
        body = f"lop3.b32 $1, $1, 0x80000003, 0x800000, 0xea; lop3.b32 $2, $2, 7, {second}, 0xea; "
        yield from forms(opcode, "f32 = b32 b32", body + f"OP $0, $1, $2{', 0f80000000' * opcode.startswith('fma')};")
    body = "lop3.b32 $1, $1, 0x80078007, 0x04000400, 0xea; lop3.b32 $2, $2, 0xf000f, 0x3bf03bf0, 0xea; OP $0, $1, $2;"
    yield from forms("mul.ftz.f16x2", "T = random_b32 random_b32", body)
    body = "and.b64 $1, $1, 0x800000003fffffff; or.b64 $1, $1, 0x380fffffc0000000; OP $0, $1;"
    yield from forms(f"cvt{ROUNDING}.ftz.f32.f64", "f32 = random_b64", body)
    for operand in (1, 2, 3):
        body = f"and.b32 ${operand}, ${operand}, 0x8000ffff; or.b32 ${operand}, ${operand}, 0x7ff70000; OP $0, $1, $2, $3;"
        yield from forms("fma.rn.oob.<f16x2|bf16x2>", "T = T T T", body)


def approximate_forms() -> Cases:
    """The bounds are the manual's."""
    yield from forms("div.<approx|full><|.ftz>.f32", "T = T T", ulps=2)
    yield from forms("<rcp|sqrt>.approx<|.ftz>.f32", "T = T", ulps=1)
    yield from forms("<rsqrt|ex2>.approx<|.ftz>.f32", "T = T", ulps=2)
    yield from forms("lg2.approx<|.ftz>.f32", "T = T", ulps=2, absolute=2**-22)
    yield from forms("<sin|cos>.approx<|.ftz>.f32", "T = T", absolute=2**-20.5)
    yield from forms("tanh.approx.f32", "T = T", ulps=2**12)
    yield from forms("<rcp|rsqrt>.approx.ftz.f64", "T = T", ulps=2**32)
    yield from forms("rsqrt.approx.f64", "T = T", ulps=1)
    yield from forms(f"<ex2|tanh>.approx<|.ftz>.{HALVES}", "T = T", ulps=1)


def comparison_forms() -> Cases:
    types = "<b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64|f16|bf16>"
    results = "<u16|s16|u32|s32|f32|f16|bf16|f16x2|bf16x2>"
    yield from forms(f"setp.{RELATIONS}<|.ftz>.{types}", "pred = T T")
    yield from forms(f"setp.{RELATIONS}<|.ftz>.<f16x2|bf16x2>", "pred pred = T T", "OP $0|$1, $2, $3;")
    for negation in ("", "!"):
        body = f"OP $0|$1, $2, $3, {negation}$4;"
        yield from forms("setp.<lt|neu>.<and|or|xor>.<s32|u64|f32|f64|f16x2|bf16x2>", "pred pred = T T pred", body)
        body = f"OP $0, $1, $2, {negation}$3;"
        yield from forms("setp.ge.<and|or|xor>.<s16|f16|bf16>", "pred = T T pred", body)
        yield from forms("set.gt.<and|or|xor>.<u32|f32|f16|f16x2>.<s32|f32|f16|f16x2>", "U = T T pred", body)
    yield from forms(f"set.{RELATIONS}.u32.<u32|f32|f16|bf16x2>", "U = T T")
    yield from forms(f"set.<eq|ltu|ge><|.ftz>.{results}.{types[:-1]}|f16x2|bf16x2>", "U = T T")
    yield from forms("selp.<b16|u32|s64|f32|f64>", "T = T T pred")
    yield from forms("slct<|.ftz>.<b16|u32|s64|f32|f64>.<s32|f32>", "U = U U T")


def conversion_forms() -> Cases:
    types = "<u8|u16|u32|u64|s8|s16|s32|s64|f16|bf16|f32|f64>"
    yield from forms(f"cvt<|.rn|.rz|.rm|.rp|.rni|.rzi|.rmi|.rpi><|.ftz><|.sat>.{types}.{types}", "U = T")
    # Registers may be wider than the types.
    yield from forms("cvt<|.sat>.<u8|s8|u16|s16>.<u8|s8|u16|s16|u32|s32>", "b32 = b32")
    yield from forms("cvt<|.sat>.<s8|u16|s32|u32>.<s8|s32|u32|s64>", "b64 = b64")
    yield from forms("cvt.rzi.<u8|s8|u16|s16>.<f32|f64>", "b32 = T")
    yield from forms("cvt.rn.<f32|f64>.<u8|s8|u16|s16>", "U = b32")
    yield from forms("cvt.<rn|rz><.relu|.satfinite|.relu.satfinite>.<f16|bf16>.f32", "U = T")
    yield from forms("cvt.<rn|rz|rna><|.relu><|.satfinite>.tf32.f32", "U = T")
    yield from forms("cvt.<rn|rz><|.relu><|.satfinite>.<f16x2|bf16x2|e4m3x2|e5m2x2>.f32", "U = T T")
    yield from forms("cvt.rn.satfinite<|.relu>.<e4m3x2|e5m2x2>.f16x2", "U = T")
    yield from forms("cvt.rn<|.relu>.f16x2.<e4m3x2|e5m2x2>", "U = T")
    yield from forms("cvt.pack.sat.<u16|s16>.s32", "b32 = b32 b32")
    yield from forms("cvt.pack.sat.<u|s><2|4|8>.s32.b32", "b32 = b32 b32 b32")


def video_forms(choose: random.Random) -> Cases:
    """Each opcode with a few random choices of selectors."""

    def part() -> str:
        return choose.choice(["", "", "", ".b0", ".b1", ".b2", ".b3", ".h0", ".h1"])

    def video(pattern: str, operands: str, second: str = "b32") -> Cases:
        signature = f"b32 = b32 {second}" + " b32" * ("$3" in operands)
        return forms(pattern, signature, f"OP {operands};", rows=512)

    three, relations = f"{SIGNS}.{SIGNS}.{SIGNS}", "<eq|ne|lt|le|gt|ge>"
    scalar = f"<vadd|vsub|vabsdiff|vmin|vmax>.{three}<|.sat>", f"<vshl|vshr>.{SIGNS}.{SIGNS}.u32<|.sat>.<clamp|wrap>"
    for opcode in (each for pattern in (*scalar, f"vset.{SIGNS}.{SIGNS}.{relations}") for each in expand(pattern)):
        second = "amount" if opcode.startswith("vsh") else "b32"
        yield from video(opcode, "$0, $1, $2", second)
        yield from video(opcode, f"$0, $1{part()}, $2{part()}", second)
        yield from video(opcode + "<.add|.min|.max>", f"$0, $1{part()}, $2{part()}, $3", second)
        for target in (choose.choice([".b0", ".b1", ".b2", ".b3"]), choose.choice([".h0", ".h1"])):
            yield from video(opcode, f"$0{target}, $1{part()}, $2{part()}, $3", second)
    for opcode in expand(f"vmad.{three}<|.sat><|.shr7|.shr15>"):
        for a, b, c in (("", "", ""), ("-", "", ""), ("-", "-", ""), ("", "", "-")):
            yield from video(opcode, f"$0, {a}$1{part()}, {b}$2{part()}, {c}$3")
    yield from video(f"vmad.{three}.po<|.sat><|.shr7>", "$0, $1, $2.h1, $3")
    for count, letter in ((2, "h"), (4, "b")):
        arithmetic = f"<vadd|vsub|vavrg|vabsdiff|vmin|vmax>{count}.{three}<|.sat|.add>"
        for opcode in (*expand(arithmetic), *expand(f"vset{count}.{SIGNS}.{SIGNS}.{relations}<|.add>")):
            mask = "".join(map(str, sorted(choose.sample(range(count), choose.randint(1, count)), reverse=True)))
            a, b = ("".join(str(choose.randrange(2 * count)) for _ in range(count)) for _ in "ab")
            yield from video(opcode, "$0, $1, $2, $3")
            yield from video(opcode, f"$0.{letter}{mask}, $1.{letter}{a}, $2.{letter}{b}, $3")


def warp_forms() -> Cases:
    for clamp in (0, 31, 0x181F, 0x1800, 0x100F, 0x1C03):
        body = f"OP $0|$1, $2, $3, {clamp}, -1;"
        yield from forms("shfl.sync.<up|down|bfly|idx>.b32", "T pred = T amount", body)
    yield from forms("vote.sync.<all.pred|any.pred|uni.pred|ballot.b32>", "T = pred", "OP $0, $1, -1;")
    yield from forms("match.any.sync.<b32|b64>", "b32 = T", "OP $0, $1, -1;")
    yield from forms("redux.sync.<add|min|max|and|or|xor>.<u32|s32|b32>", "T = T", "OP $0, $1, -1;")


def memory_forms() -> Cases:
    """Each lane has a place of its own, in global and in shared memory."""
    own = ".reg .b32 %own; mov.u32 %own, tile; mad.lo.u32 %own, %lane, 8, %own; "
    operations = "<add|min|max|inc|dec|and|or|xor|exch|add.noftz>"
    types = "<b32|b64|u32|u64|s32|s64|f32|f64|f16|f16x2|bf16|bf16x2>"
    for space, place, start in (("global", "$slot", ""), ("shared", "[%own]", own)):
        for opcode in (*expand(f"atom.{space}.{operations}.{types}"), *expand(f"atom.{space}.cas.<b16|b32|b64>")):
            bits = {"f16": "b16", "bf16": "b16", "f16x2": "b32", "bf16x2": "b32"}.get(opcode.split(".")[-1])
            bits = bits or "b" + opcode[-2:]
            body = f"{start}st.{space}.{bits} {place}, $2; OP $1, {place}, $3{', $4' * ('.cas' in opcode)}; "
            yield from forms(opcode, "T T = T T T", body + f"ld.{space}.{bits} $0, {place};")
    for width in ("b16", "b32", "b64"):
        body = own + "st.shared.b64 [%own], $1; OP $0, [%own+4];"
        yield from forms("ld.shared.<u|s|b><8|16|32>", f"{width} = b64", body)
