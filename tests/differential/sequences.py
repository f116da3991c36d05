"""Random programs made of the exact forms, with guards, branches, loops, constants and values that follow the lane."""

import random
import re
from collections import defaultdict

from kernels import Case, register_type
from operands import operands, width_of

REGISTERS = ("b32",) * 6 + ("f32",) * 4 + ("b64",) * 3 + ("f64", "b16", "pred") * 2 + ("amount", "f16", "bf16", "f16x2")
EVERYDAY = re.compile(r"(add|sub|mul|mad|fma|shl|shr|and|or|setp|selp|cvt|mov)\.(\w+\.)?([usb](32|64)\.)?([usb](32|64)|f32) ")
NO_CONSTANTS = re.compile(r"v|cvt\.pack|.*f16|.*e[45]m")
UNGUARDED = re.compile(r"testp|set\.")  # ptxas 12.9 and 13.0 drop or misplace the guard of these.
WARP_WIDE = ("shfl", "vote", "match", "redux")


class Menu:
    """Chooses an opcode first, so that those with hundreds of forms do not crowd out the rest."""

    def __init__(self, forms: list[Case]) -> None:
        by_opcode = defaultdict(list)
        for form in forms:
            by_opcode[form.body.split(".")[0]].append(form)
        self.groups = list(by_opcode.values())

    def pick(self, choose: random.Random) -> Case:
        return choose.choice(choose.choice(self.groups))


class Sequence:
    def __init__(self, choose: random.Random, menus: list[Menu], name: str) -> None:
        self.choose, self.menus, self.name = choose, menus, name
        self.text: list[str] = []
        self.recent: list[int] = []
        self.labels = 0

    def register(self, kind: str, reading: bool = True) -> str:
        fitting = [index for index, each in enumerate(REGISTERS) if width_of(each) == width_of(kind)]
        alike = [index for index in fitting if REGISTERS[index] == kind] or fitting
        fresh = [index for index in self.recent[-2:] if index in fitting and reading] or alike
        return f"${self.choose.choice(self.choose.choice([fresh, fresh, alike, alike, alike, fitting]))}"

    def constant(self, kind: str) -> str:
        bits = int(self.choose.choice(operands(kind, 0)[0]))
        if kind in ("f32", "f64"):
            return f"0f{bits:08X}" if kind == "f32" else f"0d{bits:016X}"
        return str(self.choose.choice([bits, bits % 5, bits % 64]))

    def instruction(self, converged: bool) -> None:
        form = self.choose.choice(self.menus).pick(self.choose)
        warp_wide = form.body.startswith(WARP_WIDE)
        names = [self.register(kind, reading=False) for kind in form.outputs]
        if (warp_wide and not converged) or len(set(names)) < len(names):
            return
        names += [self.register(kind) for kind in form.inputs]
        index = self.choose.randrange(len(form.inputs))
        if len(form.inputs) > 1 and form.inputs[index] in ("b16", "b32", "b64", "f32", "f64", "amount"):
            if self.choose.random() < 0.3 and not NO_CONSTANTS.match(form.body):
                names[len(form.outputs) + index] = self.constant(form.inputs[index])
        if re.match(r"sh[lr]\..64", form.body) and names[2].startswith("$"):
            # ptxas converts the count numerically if a float instruction wrote its register.
            self.text.append(f"and.b32 %word, {names[2]}, 0x4000007f;")
            names[2] = "%word"
        may_guard = not warp_wide and not UNGUARDED.match(form.body)
        guard = self.guard() if may_guard and self.choose.random() < 0.12 else ""
        self.text.append(guard + re.sub(r"\$(\d+)", lambda match: names[int(match[1])], form.body))
        for kind, name in zip(form.outputs, names):
            self.recent.append(int(name[1:]))
            self.settle_nan(kind, name)

    def settle_nan(self, kind: str, name: str) -> None:
        """Which NaN comes out depends on how the assembler orders and simplifies the operands."""
        if kind in ("f16x2", "bf16x2"):
            self.text.append(f"set.nan.u32.{kind} %word, {name}, {name}; or.b32 {name}, {name}, %word;")
        elif kind in ("f16", "bf16", "f32", "f64"):
            self.text.append(f"setp.nan.{kind} %test, {name}, {name}; @%test mov.{register_type(kind)} {name}, -1;")

    def memory_access(self, converged: bool) -> None:
        """A load from the inputs, or a trip through shared memory, which crosses lanes where they are together."""
        kind = self.choose.choice(["b32", "b32", "f32", "b64"])
        size = width_of(kind) // 8
        index = self.choose.choice(["%lane", "%row", self.register("b32"), self.register("b32")])
        place = f"and.b32 %word, {index}, {self.choose.choice([31, 31, 15, 28])}; "
        target = self.register(kind, reading=False)
        if self.choose.random() < 0.5:
            self.text.append(f"{place}ld.param.u64 %far, [inputs]; mad.wide.u32 %far, %word, {size}, %far;")
            self.text.append(f"ld.global.{kind} {target}, [%far+{size * self.choose.randrange(16)}];")
            return
        sync = "bar.warp.sync -1; " * converged
        start = f"mov.u32 %near, tile; add.u32 %near, %near, {64 * size + 1024 * converged}; mad.lo.u32 %near,"
        self.text.append(f"{sync}{start} %lane, {size}, %near; st.shared.{kind} [%near], {self.register(kind)};")
        if converged:
            self.text.append(f"{sync}{place}{start} %word, {size}, %near;")
        self.text.append(f"ld.shared.{kind} {target}, [%near]; {sync}")

    def guard(self) -> str:
        return f"@{self.choose.choice(['', '!'])}{self.register('pred')} "

    def label(self) -> str:
        self.labels += 1
        return f"{self.name}_{self.labels}"

    def block(self, length: int, depth: int) -> None:
        for _ in range(length):
            roll = self.choose.random() if depth < 2 else 1
            if roll < 0.05:
                other, end = self.label(), self.label()
                self.text.append(f"{self.guard()}bra {other};")
                self.block(self.choose.randint(1, 4), depth + 1)
                self.text.append(f"bra {end}; {other}:")
                self.block(self.choose.randint(0, 3), depth + 1)
                self.text.append(f"{end}:")
            elif roll < 0.08:
                top, counter = self.label(), f"%trips{depth}"
                self.text.append(f"and.b32 {counter}, {self.register('b32')}, 3; {top}:")
                self.block(self.choose.randint(1, 4), depth + 1)
                self.text.append(f"sub.s32 {counter}, {counter}, 1; setp.ge.s32 %test, {counter}, 0; @%test bra {top};")
            elif self.choose.random() < 0.06:
                self.memory_access(converged=depth == 0)
            else:
                self.instruction(converged=depth == 0)

    def case(self, length: int) -> Case:
        self.text.append(".reg .pred %test; .reg .b32 %trips<2>, %near; .reg .b64 %far;")
        for index, kind in enumerate(REGISTERS):
            source = self.choose.choice(["%lane", "%row", "%word"])
            if kind in ("b32", "b64") and self.choose.random() < 0.4:
                product = "lo.s32" if kind == "b32" else "wide.s32"
                self.text.append(f"mov.u32 %word, %ctaid.x; mad.{product} ${index}, {source}, {self.constant('b32')}, {self.constant(kind)};")
            else:
                self.text.append(f"mov.{register_type(kind)} ${index}, ${len(REGISTERS) + index};")
        self.block(length, 0)
        return Case(self.name, " ".join(self.text), REGISTERS, REGISTERS, rows=64)


def sequences(forms: list[Case], count: int, seed: int) -> list[Case]:
    single = [form for form in forms if form.body.count(";") == 1 and not form.is_approximate]
    menus = [Menu(single), Menu([form for form in single if EVERYDAY.match(form.body)])]
    names = (f"sequence_{seed}_{index}" for index in range(count))
    return [Sequence(random.Random(name), menus, name).case(length=24) for name in names]
