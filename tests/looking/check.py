"""Looks into every launch of some whole programs: check.py CLI cpu|gpu [OPTION...].

On the CPU device, a launch that is saved as a project must pass its checks. A GPU must give the CPU device's timeline,
traces and saved projects. The options go to every command.
"""
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import zip_longest
from pathlib import Path

HERE = Path(__file__).absolute().parent
CASES = HERE.parent / "cases"
SAVED = [HERE / "forms.cu", CASES / "hopper/tensor_copy.cu"]
SAVED_ON_GPU = [*SAVED, HERE / "graphs.cu", CASES / "features/texture_and_surface.cu"]
TRACED_ON_GPU = [*SAVED_ON_GPU, CASES / "features/child_launches.cu", CASES / "libraries/driver.cu",
                 CASES / "programs/objects_and_pointers.cu", HERE / "textures.cu", HERE / "maps.cu"]
CLI, DEVICE, *OPTIONS = sys.argv[1:]


def ask(command: str, file: Path, device: str, *more: object) -> dict:
    words = [CLI, command, file, "--json", "--device", device, *OPTIONS, *more]
    return json.loads(subprocess.run(list(map(str, words)), stdin=subprocess.DEVNULL, capture_output=True).stdout)


def entries(rows: list[dict]) -> Iterator[dict]:
    for row in rows:
        for _ in range(row["repeats"]):
            yield from entries(row["body"]) if "body" in row else [row]


def outline(answer: dict) -> list[tuple]:
    """A GPU also has an entry for a graph's launch as a whole, and the devices fail some calls differently."""
    return [(each["kind"], each["call"], each["line"], each["stream"], each["bytes"], each["detail"] if each["kind"] == "launch" else "")
            for each in entries(answer["program"]["timeline"]) if each["kind"] not in ("other", "wait") and "error" not in each]


def accesses(answer: dict) -> list[tuple]:
    return [(each["line"], each["kind"], each["buffer"], each["index"]) for each in answer["accesses"]]


def first_difference(ours: list[tuple], theirs: list[tuple]) -> tuple | None:
    return next((pair for pair in zip_longest(ours, theirs) if pair[0] != pair[1]), None)


def trouble(answer: dict) -> object:
    errors = [each for each in answer.get("diagnostics", []) if each["severity"] == "error"]
    return answer.get("error") or errors[:1] or answer.get("findings", [])[:1]


def save(program: Path, launch: int, device: str) -> dict[str, bytes] | str:
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder) / "saved.kpad"
        if problem := trouble(ask("run", program, device, "--launch", launch, "--to", project)):
            return f"not saved on {device}: {problem}"
        ran = ask("run", project, "cpu")
        if trouble(ran) or {check["passed"] for check in ran["checks"]} != {True}:
            return f"saved on {device}, it gives {trouble(ran) or ran['checks']}"
        return {file.name: file.read_bytes() for file in Path(folder).rglob("*.npy")}


def look(program: Path, launch: int) -> str | None:
    if program in SAVED_ON_GPU:
        saved = [save(program, launch, device) for device in {"cpu", DEVICE}]
        if problem := next((each for each in saved if isinstance(each, str)), None):
            return problem
        if different := first_difference(sorted(saved[0].items()), sorted(saved[-1].items())):
            return f"the devices saved different arrays: {[each and (each[0], len(each[1]), each[1][-8:]) for each in different]}"
    if DEVICE == "gpu":
        ours, theirs = (ask("trace", program, device, "--launch", launch, "--thread", 0) for device in ("cpu", "gpu"))
        if trouble(theirs) or not theirs["accesses"]:
            return f"not traced: {trouble(theirs)}"
        if different := first_difference(accesses(ours), accesses(theirs)):
            return f"the devices' traces differ in {different}"
    return None


def check_program(pool: ThreadPoolExecutor, program: Path) -> list[str]:
    answers = list(pool.map(partial(ask, "run", program), dict.fromkeys(["cpu", DEVICE])))
    ours, theirs = answers[0], answers[-1]
    if problem := trouble(ours) or trouble(theirs):
        return [f"{program.name}: {problem}"]
    faults = []
    if different := first_difference([(ours["output"],), *outline(ours)], [(theirs["output"],), *outline(theirs)]):
        faults.append(f"{program.name}: the devices differ in {different}")
    launches = [each for each in entries(ours["program"]["timeline"]) if each["kind"] == "launch"]
    numbers = [number for number, each in enumerate(launches) if "error" not in each]
    problems = zip(numbers, pool.map(partial(look, program), numbers))
    faults += [f"{program.name}, launch {number}: {problem}" for number, problem in problems if problem]
    return faults if numbers else [f"{program.name}: no launches"]


def check_mistakes() -> list[str]:
    answer = ask("run", HERE / "mistakes.cu", "gpu")
    if "program" not in answer or answer["output"] != "34\n":
        return [f"mistakes.cu: {trouble(answer) or answer['output']}"]
    found = [(each["kind"], each["line"]) for each in answer["findings"]]
    calls = [(each["call"], each["detail"]) for each in entries(answer["program"]["timeline"]) if each["kind"] == "library"]
    traced = ask("trace", HERE / "mistakes.cu", "gpu", "--launch", 0, "--element", "v:5")
    facts = [(found, [("out_of_bounds", 7), ("out_of_bounds", 8), ("out_of_bounds", 9)]),
             (calls, [("cufftExecC2C", "w"), ("cublasSscal", "v")]), (len(traced["accesses"]), 2)]
    return [f"mistakes.cu: {got}, not {wanted}" for got, wanted in facts if got != wanted]


def main() -> int:
    if DEVICE == "gpu" and '"gpu:0"' not in subprocess.check_output([CLI, "devices", "--json"], text=True):
        print("skipped: there is no GPU")
        return 77
    with ThreadPoolExecutor(os.cpu_count()) as pool, ThreadPoolExecutor(max(1, (os.cpu_count() or 1) // 2)) as programs:
        checks = [programs.submit(check_program, pool, each) for each in (TRACED_ON_GPU if DEVICE == "gpu" else SAVED)]
        checks += [programs.submit(check_mistakes)] if DEVICE == "gpu" else []
        faults = [fault for check in checks for fault in check.result()]
    print("\n".join(fault[:400] for fault in faults) or "passed")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
