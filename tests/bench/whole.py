"""Whole runs of PETSc's tutorials, and the set-up that takes much of them."""

import json
import os
import re
import statistics
import sys
from pathlib import Path

from harness import BUILD, LIBRARY, succeed
from programs import PETSC_PREFIX, executable
from table import Row, geometric_mean

from kernels import PINNED, systems

PLUGIN = f"-dll_append {LIBRARY} -nodeaware"
CUBE = "-da_grid_x 96 -da_grid_y 96 -da_grid_z 96"
REACTION = "ts/tutorials/advection-diffusion-reaction"
# A name, the sources, and the options.
MOSTLY_SET_UP = (
    ("Poisson, GAMG", "ksp/ksp/tutorials/ex45", f"{CUBE} -ksp_type cg -pc_type gamg -ksp_rtol 1e-8"),
    (
        "Neumann, Galerkin MG",
        "ksp/ksp/tutorials/ex34",
        f"{CUBE} -pc_type mg -pc_mg_levels 4 -pc_mg_galerkin pmat -ksp_rtol 1e-9 -mg_coarse_pc_type gamg",
    ),
    (
        "2-D elasticity, GAMG",
        "ksp/ksp/tutorials/ex55",
        "-ne 449 -alpha 1e-3 -ksp_type cg -pc_type gamg -use_coordinates -ksp_rtol 1e-8",
    ),
    ("Bratu, Newton and MG", "snes/tutorials/ex5", "-da_refine 8 -par 5 -pc_type mg"),
    ("Gray-Scott, implicit steps", f"{REACTION}/ex5 {REACTION}/reaction_diffusion", "-da_refine 2 -ts_max_steps 7"),
)
MOSTLY_SOLVE = (
    ("Poisson, the defaults", "ksp/ksp/tutorials/ex2", "-m 400 -n 400 -ksp_rtol 1e-7"),
    ("cavity, ASM", "snes/tutorials/ex19", "-da_grid_x 129 -da_grid_y 129 -lidvelocity 10 -grashof 100 -pc_type asm"),
    ("cavity, MG", "snes/tutorials/ex19", "-da_refine 6 -lidvelocity 50 -grashof 1e3 -pc_type mg -pc_mg_levels 4"),
    ("ice sheet, BAIJ and MG", "snes/tutorials/ex48", "-M 8 -P 6 -da_refine 2 -thi_mat_type baij -pc_type mg"),
    (
        "Poisson, BiCG",
        "ksp/ksp/tutorials/ex46",
        "-da_grid_x 600 -da_grid_y 600 -ksp_type bicg -pc_type jacobi -ksp_rtol 1e-6",
    ),
)


SOLVERS = {"GAMG": "-pc_type gamg", "block Jacobi": "-pc_type bjacobi", "ASM": "-pc_type asm -ksp_type gmres"}
# A name, the script with its options, and the solvers to try.
FINITE_ELEMENTS = (
    ("P1 Poisson", "poisson.py", SOLVERS),
    ("P2 Poisson", "poisson.py -degree 2", SOLVERS),
    ("elasticity", "elasticity.py", SOLVERS),
    ("Stokes", "stokes.py", {"GAMG": "", "block Jacobi": "-fieldsplit_u_pc_type bjacobi"}),
    ("Cahn-Hilliard", "cahn_hilliard.py", {"ASM": "", "block Jacobi": "-pc_type bjacobi"}),
)


def take_turns(program, options, patterns, layout=2):
    """For each pattern, the medians of the number that it finds: stock PETSc's, then the plugin's."""
    rounds = [
        [succeed(layout, program, *f"{options} {extra}".split(), environment=PINNED) for extra in ("", PLUGIN)]
        for _ in range(int(os.environ.get("ROUNDS") or 2))
    ]
    return [
        [statistics.median(float(re.search(pattern, output)[1]) for output in own) for own in zip(*rounds)]
        for pattern in patterns
    ]


def runs():
    """Whole runs under `-nodeaware`"""
    rows = []
    for kind, cases in (("set-up", MOSTLY_SET_UP), ("solve", MOSTLY_SOLVE)):
        own = []
        for name, sources, options in cases:
            (seconds,) = take_turns(
                executable(*sources.split(), flags=("-O2",)), f"{options} -log_view", [r"Time \(sec\): +(\S+)"]
            )
            own.append(Row(f"{name} ({Path(sources.split()[0]).name})", "stock", *seconds))
        rows += [geometric_mean(f"mostly {kind}: geometric mean", own), *own]
    return rows


def solver_seconds(script, options):
    """The set-up and the solve, without the mesh and the assembly."""
    folder, environment = os.environ["FEM"], {**PINNED, "OMP_NUM_THREADS": "1"}
    words = f"{script} {options} -log_view".split()
    output = succeed(2, PETSC_PREFIX / "bin/python", *words, directory=folder, environment=environment, timeout=600)
    result = json.loads(re.search(r"RESULT (.*)", output)[1])
    if "setup" in result:
        return result["setup"] + result["solve"]
    return sum(map(float, re.findall(r"(?m)^(?:PCSetUp|KSPSolve) +\d+ \S+ (\S+)", output)))


def elements():
    """Set-up plus solve of finite-element programs under `-nodeaware`"""
    rows = []
    for name, script, solvers in FINITE_ELEMENTS:
        for solver, options in solvers.items():
            rounds = [
                [solver_seconds(script, f"{options} {extra}") for extra in ("", PLUGIN)]
                for _ in range(int(os.environ.get("ROUNDS") or 2))
            ]
            rows.append(Row(f"{name}, {solver}", "stock", *map(statistics.median, zip(*rounds))))
    return [geometric_mean("geometric mean", rows), *rows]


def time_gamg(options, layout=2):
    return take_turns(BUILD / "tests/bench/gamg", options, (r"set-up (\S+)", r"refresh (\S+)", r"peak (\S+)"), layout)


def setup():
    """GAMG's `PCSetUp` under `-nodeaware`"""
    cases = {"7-point, 96^3": "", **{name: " ".join(map(str, options)) for name, options in systems().items()}}
    rows = []
    for name, options in cases.items():
        first, refresh, peaks = time_gamg(options)
        print(f"{name}: a peak of {peaks[1]:.0f} MB, and {peaks[0]:.0f} MB in stock PETSc", file=sys.stderr)
        with_mis_2 = time_gamg(f"{options} -pc_gamg_aggressive_square_graph 0")[0]
        rows += [
            Row(name, "stock", *first),
            Row(f"{name}; MIS-2", "stock", *with_mis_2),
            Row(f"{name}; new values", "stock", *refresh),
        ]
    return rows


def scaling():
    """How GAMG's set-up grows with the rows"""
    for size in (65, 140):
        first, _, peaks = time_gamg(f"-size {size}")
        print(f"{size**3:9} rows: {first[1]:.3f} s, {peaks[1]:.0f} MB; stock {first[0]:.3f} s, {peaks[0]:.0f} MB")
    return []
