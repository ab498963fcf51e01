"""Times PETSc's unmodified tutorials with and without the plugin. The argument names a comparison."""

import re
import statistics
import sys

from harness import LIBRARY, succeed
from programs import executable

LOAD = f"-dll_append {LIBRARY}"


def grid(size):
    return f"-da_grid_x {size} -da_grid_y {size} -da_grid_z {size}"


def run_once(layout, program, options):
    """Iterations, and the seconds of the set-up and of the solve on the slowest rank."""
    words = f"{options} -ksp_converged_reason -log_view".split()
    pinned = {"HYDRA_BINDING": "core"} if layout == 2 else {}
    output = succeed(layout, executable(program), *words, timeout=600, environment=pinned)
    seconds = dict(re.findall(r"^(PCSetUp|KSPSolve) +\d+ \S+ (\S+)", output, re.MULTILINE))
    iterations = int(re.findall(r"converged due to \w+ iterations (\d+)", output)[-1])
    return iterations, float(seconds["PCSetUp"]), float(seconds["KSPSolve"])


def compare(title, layout, program, contenders, rounds):
    """The contenders take turns. Ratios are over the first of them."""
    runs = [[run_once(layout, program, options) for options in contenders.values()] for _ in range(rounds)]
    medians = [[statistics.median(values) for values in zip(*own)] for own in zip(*runs)]
    print(f"\n{title}; medians of {rounds}")
    print(f"{'':24}{'iterations':>11}{'set-up s':>10}{'solve s':>9}{'set-up':>8}{'solve':>7}{'both':>7}")
    _, first_set_up, first_solve = medians[0]
    for name, (iterations, set_up, solve) in zip(contenders, medians):
        ratios = f" {first_set_up / set_up:7.2f} {first_solve / solve:6.2f}"
        both = (first_set_up + first_solve) / (set_up + solve)
        print(f"{name:24}{iterations:11.0f}{set_up:10.3f}{solve:9.3f}{ratios}{both:7.2f}", flush=True)


def gamg():
    for size, layout, rounds in ((40, "4x8", 11), (128, 2, 5)):
        stock = f"{grid(size)} -ksp_type cg -pc_type gamg"
        contenders = {"stock": stock, "-nodeaware": f"{stock} {LOAD} -nodeaware"}
        compare(f"ex45, {size}^3, CG with GAMG, ranks {layout}", layout, "ksp/ksp/tutorials/ex45", contenders, rounds)


def poisson():
    problem = f"{grid(129)} -ksp_rtol 1e-8"
    stock = f"{problem} -ksp_type cg -ksp_norm_type unpreconditioned -pc_type"
    tuning = "coarsen_type HMIS", "interp_type ext+i", "P_max 4", "agg_nl 1"
    contenders = {
        "CG, BoomerAMG": f"{stock} hypre " + " ".join(f"-pc_hypre_boomeramg_{option}" for option in tuning),
        "CG, block Jacobi": f"{stock} bjacobi",
        "CG, GAMG": f"{stock} gamg",
        "GMRES, pencilpoisson": f"{problem} {LOAD} -pc_type pencilpoisson",
    }
    compare("ex45, 129^3, to 1e-8, ranks 2", 2, "ksp/ksp/tutorials/ex45", contenders, 3)


if __name__ == "__main__":
    {"gamg": gamg, "poisson": poisson}[sys.argv[1]]()
