"""Runs every check and every figure that needs a card, and says which defaults they support.

On the checking executor it counts launches, waits and bytes instead.
"""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from harness import ROOT, program, succeed

METHODS = {"Jacobi": "jacobi", "GAMG": "gamg", "Schwarz": "nodeawareschwarz"}
MATRICES = (
    "constant 7-point",
    "variable 7-point",
    "symmetric 7-point",
    "elasticity",
    "mesh",
    "shuffled mesh",
    "small",
    "small, long rows",
)
TRANSPOSES = ("transpose, same fastest axis", "transpose, another fastest axis")
HOST_LEVEL_ENTRIES = (0, 4000, 16000, 64000, 256000)
TRIANGULAR_STEPS = (0, 1, 2, -1)
# Times move by a few percent from run to run.
NOISE = 1.03
# The case, the variant whose time is divided by the other's, and the least and the most that the ratio may be.
TARGETS = (
    ("constant 7-point", "all", "copy", None, 1.6),
    ("variable 7-point", "csr", "all", 1.8, None),
    ("elasticity", "csr", "all", 1.3, None),
    *((matrix, "csr", "all", round(1 / NOISE, 2), None) for matrix in MATRICES),
    ("Jacobi, solve", "none", "all", 2, None),
    ("GAMG, solve", "none", "all", 2, None),
    ("Schwarz, solve", "exact", "all", 3, None),
    *((transpose, "all", "copy", None, 1.3) for transpose in TRANSPOSES),
    ("pencilpoisson", "all", "transforms", None, 1.5),
)


@dataclass(frozen=True)
class Figure:
    seconds: float
    launches: float
    waits: float
    bytes: float
    iterations: float


def measure(variant, options, prefix, ranks):
    """The figures of one run, by case and variant."""
    output = succeed(ranks, program("bench/device"), "-nodeaware", *options.split(), timeout=1200)
    rows = (line.split("\t")[1:] for line in output.splitlines() if line.startswith("measured\t"))
    return {(prefix + case, own or variant): Figure(*map(float, numbers)) for case, own, *numbers in rows}


def list_runs(executor, size):
    """The arguments of each measure(), with those that the targets need first."""

    def device(kernels):
        return f"-nodeaware_executor {executor} -nodeaware_device_kernels {kernels}"

    def solve(method, variant, options, points=size, ranks=1):
        problem = f"-case Solve -size {points} -ksp_type cg -ksp_rtol 1e-8 -pc_type {METHODS[method]}"
        return variant, f"{problem} {options}", f"{method}, " if points == size else f"small {method}, ", ranks

    yield "all", f"-case Products -size {size} {device('all')}", "", 1
    for kernels in ("all", "none"):
        yield kernels, f"-case Pencils -size {size} {device(kernels)}", "", 1
        yield from (solve(method, kernels, device(kernels)) for method in METHODS)
    yield solve("Schwarz", "exact", f"{device('none')} -pc_nodeawareschwarz_triangular_steps 0")
    yield from (solve(method, "cpu", "", ranks=min(len(os.sched_getaffinity(0)), size // 2)) for method in METHODS)
    yield from (solve("GAMG", kernels, device(kernels), size // 2) for kernels in ("none", "packed", "fused"))
    for entries in HOST_LEVEL_ENTRIES:
        yield solve("GAMG", f"{entries} entries", f"{device('all')} -nodeaware_host_level_entries {entries}", size // 2)
    for steps in TRIANGULAR_STEPS:
        options = f"{device('all')} -pc_nodeawareschwarz_triangular_steps {steps}"
        yield solve("Schwarz", f"{steps} steps", options, size // 2)


def measure_all(executor, size):
    return {key: figure for run in list_runs(executor, size) for key, figure in measure(*run).items()}


def ratio(figures, case, above, below):
    return figures[case, above].seconds / figures[case, below].seconds


def judge(figures):
    for case, above, below, least, most in TARGETS:
        if (case, above) not in figures or (case, below) not in figures:
            continue
        value = ratio(figures, case, above, below)
        target, is_met = (f"at least {least}", value >= least) if least else (f"at most {most}", value <= most)
        yield f"| {case} | {above} / {below} | {value:.2f} | {target} | {'met' if is_met else 'MISSED'} |"


def advise(figures):
    def gains(case, kernels):
        return ratio(figures, case, "none", kernels) > NOISE

    def fastest(case, unit, values):
        return min(values, key=lambda value: figures[case, f"{value} {unit}"].seconds)

    never_slower = all(ratio(figures, matrix, "all", "csr") <= NOISE for matrix in MATRICES)
    pays = {
        "packed": never_slower and gains("small GAMG, solve", "packed"),
        "fused": gains("small GAMG, solve", "fused"),
        "lines": gains("pencilpoisson", "all"),
        "tiled": all(gains(transpose, "all") for transpose in TRANSPOSES),
    }
    yield f"-nodeaware_device_kernels {','.join(name for name in pays if pays[name]) or 'none'}"
    yield f"-nodeaware_host_level_entries {fastest('small GAMG, solve', 'entries', HOST_LEVEL_ENTRIES)}"
    yield f"-pc_nodeawareschwarz_triangular_steps {fastest('small Schwarz, solve', 'steps', TRIANGULAR_STEPS)}"


def print_times(executor, size):
    """Each run's figures come as it ends, and one that fails costs only its own. Gives whether all ran."""
    figures, failures = {}, []
    print("| Case | Variant | Iterations | Time, ms |\n|---|---|--:|--:|")
    for run in list_runs(executor, size):
        try:
            new = measure(*run)
        except AssertionError as failure:
            failures.append(failure)
            continue
        for (case, variant), figure in new.items():
            print(f"| {case} | {variant} | {figure.iterations:.0f} | {1e3 * figure.seconds:.4g} |", flush=True)
        figures |= new
    print("\n| Case | Times | Ratio | Target | |\n|---|---|--:|---|---|", *judge(figures), *failures, sep="\n")
    if not failures:
        print("\nIf the checks pass, these should become the defaults:", *advise(figures), sep="\n  ", flush=True)
    return not failures


def print_counts(figures, size):
    """For one iteration. A copy is of the case's own vector, and for a solve of one on the full grid."""
    print("| Case | Variant | Iterations | Launches | Waits | Bytes, in copies |\n|---|---|--:|--:|--:|--:|")
    for (case, variant), figure in sorted(figures.items()):
        grid_copy = figures["constant 7-point", "copy"].bytes * (size // 2 / size if "small " in case else 1) ** 3
        copy = figures[case, "copy"].bytes if (case, "copy") in figures else grid_copy
        each = [count / figure.iterations for count in (figure.launches, figure.waits, figure.bytes / copy)]
        if figure.launches and variant != "copy":
            print(f"| {case} | {variant} | {figure.iterations:.0f} |", *(f"{count:.3g} |" for count in each))


def run_checks():
    """The groups of the device's tests side by side, since most of their time goes into starting the device."""
    source = (ROOT / "tests/device/test_device.py").read_text()
    groups = [line[len("class ") :].partition("(")[0] for line in source.splitlines() if line.startswith("class ")]

    def run(group):
        command = [sys.executable, ROOT / "tests/run.py", f"test_device.{group}."]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    with ThreadPoolExecutor(max(1, len(os.sched_getaffinity(0)) // 4)) as pool:
        results = list(pool.map(run, groups))
    print(*(result.stdout + result.stderr for result in results), sep="", flush=True)
    return all(result.returncode == 0 for result in results)


def main():
    executor = os.environ["DEVICE_EXECUTOR"]
    size = int(os.environ.get("SIZE") or (64 if executor == "checking" else 256))
    if executor == "checking":
        print_counts(measure_all(executor, size), size)
        return
    all_ran = print_times(executor, size)
    if not run_checks() or not all_ran:
        sys.exit("Something failed, so no default may change yet.")


if __name__ == "__main__":
    main()
