"""The runs of tests/upstream, scaled until stock PETSc needs a second, and timed from start to exit."""

import os
import shlex
import statistics
import sys
import tempfile
import time

from cases import CASES
from harness import LIBRARY, succeed
from programs import executable
from table import Row, geometric_mean

from kernels import PINNED

# The first size to try, the number of dimensions, and the options. The other programs have no option for their size.
SIZES = {
    "ksp/ksp/tutorials/ex2": (300, 2, "-m {0} -n {0}"),
    "ksp/ksp/tutorials/ex45": (56, 3, "-da_grid_x {1} -da_grid_y {1} -da_grid_z {1}"),
    "ksp/ksp/tutorials/ex56": (20, 3, "-ne {0}"),
    "snes/tutorials/ex19": (16, 2, "-da_grid_x {0} -da_grid_y {0} -snes_max_it 3"),
    "ts/tutorials/ex13": (100, 2, "-da_grid_x {0} -da_grid_y {0}"),
    "ts/tutorials/ex25": (40000, 1, "-da_grid_x {0}"),
    "ts/tutorials/ex45": (24, 2, "-dm_plex_box_faces {0},{0}"),
    "dm/impls/stag/tutorials/ex2": (24, 2, "-stag_grid_x {0} -stag_grid_y {0}"),
}
# Without a limit the weak preconditioners would jump from under a second to a minute.
LIMITS = "-ksp_max_it 400 -ksp_converged_maxits"


def seconds(case, options):
    words = [word for word in shlex.split(f"{case.options} {LIMITS} {options}") if "monitor" not in word]
    with tempfile.TemporaryDirectory() as directory:
        start = time.monotonic()
        succeed(min(case.ranks, 2), executable(case.program), *words, environment=PINNED, directory=directory)
        return time.monotonic() - start


def compare(case):
    size, dimensions, template = SIZES[case.program]
    executable(case.program)
    while (taken := seconds(case, options := template.format(size, size // 4 * 4 + 1))) < 1:
        size = round(size * (1.3 / taken) ** (1 / dimensions)) + 1
    contenders = (options, f"{options} -dll_append {LIBRARY} -nodeaware")
    rounds = [[seconds(case, words) for words in contenders] for _ in range(int(os.environ.get("ROUNDS") or 2))]
    row = Row(case.name, "stock", *map(statistics.median, zip(*rounds)))
    print(f"{row.case}, {options}: {row.peer_seconds:.2f} s, speed {row.speed:.2f}", file=sys.stderr)
    return row


def upstream():
    """Runs of `tests/upstream`, scaled to over a second, from start to exit"""
    rows = [
        compare(case)
        for case in CASES
        if case.program in SIZES and not case.writes and os.environ.get("ONLY", "") in case.name
    ]
    return [geometric_mean(f"all {len(rows)}, geometric mean", rows), *sorted(rows, key=lambda row: row.speed)[:5]]
