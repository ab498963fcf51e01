"""Times PETSc's unmodified tutorials with and without the plugin. The argument names a comparison."""

import re
import statistics
import sys

from harness import BUILD, LIBRARY, succeed
from programs import executable

LOAD = f"-dll_append {LIBRARY}"
BOOMERAMG = "hypre " + " ".join(
    f"-pc_hypre_boomeramg_{option}" for option in ("coarsen_type HMIS", "interp_type ext+i", "P_max 4", "agg_nl 1")
)
EX45 = "ksp/ksp/tutorials/ex45"
TRUE_RESIDUAL = "-ksp_rtol 1e-8 -ksp_norm_type unpreconditioned"
SCHWARZ = f"{LOAD} -pc_type nodeawareschwarz -mat_type distdiag -dm_mat_type distdiag"


def grid(size):
    return f"-da_grid_x {size} -da_grid_y {size} -da_grid_z {size}"


def run_once(layout, program, options):
    """The most iterations of a solve, negated if one failed; the slowest rank's seconds to set up and to solve."""
    words = f"{options} -ksp_converged_reason -log_view".split()
    pinned = {"HYDRA_BINDING": "core"} if layout == 2 else {}
    command = executable(program) if isinstance(program, str) else program
    output = succeed(layout, command, *words, timeout=600, environment=pinned)
    seconds = dict(re.findall(r"^(PCSetUp|PCSetUpOnBlocks|KSPSolve) +\d+ \S+ (\S+)", output, re.MULTILINE))
    iterations = max(int(count) for count in re.findall(r"Linear solve .* iterations (\d+)", output))
    if "Linear solve did not" in output:
        iterations = -iterations
    return iterations, float(seconds["PCSetUp"]) + float(seconds.get("PCSetUpOnBlocks", 0)), float(seconds["KSPSolve"])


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
    contenders = {
        "CG, BoomerAMG": f"{stock} {BOOMERAMG}",
        "CG, block Jacobi": f"{stock} bjacobi",
        "CG, GAMG": f"{stock} gamg",
        "GMRES, pencilpoisson": f"{problem} {LOAD} -pc_type pencilpoisson",
    }
    compare("ex45, 129^3, to 1e-8, ranks 2", 2, "ksp/ksp/tutorials/ex45", contenders, 3)


def schwarz():
    problem = f"{grid(128)} {TRUE_RESIDUAL}"
    stock = f"{problem} -ksp_type cg -pc_type"
    contenders = {
        "GMRES, ASM": f"{problem} -pc_type asm",
        "CG, GAMG": f"{stock} gamg",
        "CG, block Jacobi": f"{stock} bjacobi",
        "CG, BoomerAMG": f"{stock} {BOOMERAMG}",
        "CG, ours": f"{problem} -ksp_type cg {SCHWARZ}",
        "GMRES, ours": f"{problem} {SCHWARZ}",
    }
    compare("ex45, 128^3, ranks 2", 2, EX45, contenders, 3)


def schwarz_problems():
    diffusion = BUILD / "tests/schwarz/solve"
    for title, layout, program, options, method in (
        ("ex56, 40^3", 1, "ksp/ksp/tutorials/ex56", "-ne 39 -use_mat_nearnullspace", "cg"),
        ("jumps of 1e4, 80^3", 2, diffusion, "-size 80 -jump 1e4 -any_residual", "cg"),
        ("anisotropy of 1e-3, 80^3", 2, diffusion, "-size 80 -anisotropy 1e-3", "cg"),
        ("anisotropy of 1e3, 80^3", 2, diffusion, "-size 80 -anisotropy 1e3", "cg"),
        ("ex19, 97^2", 2, "snes/tutorials/ex19", "-da_refine 5 -lidvelocity 100 -grashof 1e3", "gmres"),
    ):
        problem = f"{options} {TRUE_RESIDUAL} -ksp_max_it 1500"
        contenders = {
            "GMRES, ASM": f"{problem} -ksp_type gmres -pc_type asm",
            f"{method.upper()}, GAMG": f"{problem} -ksp_type {method} -pc_type gamg",
            f"{method.upper()}, ours": f"{problem} -ksp_type {method} {SCHWARZ}",
        }
        compare(f"{title}, ranks {layout}", layout, program, contenders, 1)


def schwarz_growth():
    print("\nCG's iterations on 2 ranks and on 8 emulated nodes of 8")
    for program, options in ((EX45, grid(32)), (EX45, grid(64)), ("ksp/ksp/tutorials/ex2", "-m 300 -n 300")):
        words = f"{options} {TRUE_RESIDUAL} -ksp_type cg {SCHWARZ}"
        print(program, options, *(run_once(layout, program, words)[0] for layout in (2, "8x8")), flush=True)
    print("\nSet-up seconds, and the MB that the solver adds to Jacobi's, on 1 rank")
    for size in (60, 129):
        problem = f"{grid(size)} {SCHWARZ} -ksp_type cg -ksp_max_it 2"
        peaks = []
        for kind in ("jacobi", "nodeawareschwarz"):
            output = succeed(1, executable(EX45), *f"{problem} -pc_type {kind} -memory_view".split())
            peaks.append(float(re.search(r"Maximum .* process memory: +total (\S+)", output)[1]))
        seconds = statistics.median(run_once(1, EX45, problem)[1] for _ in range(3))
        print(f"{size**3:9} rows {seconds:7.3f} s {(peaks[1] - peaks[0]) / 1e6:6.0f} MB", flush=True)


def gpu():
    for size, method in ((192, "jacobi"), (192, "nodeawareschwarz")):
        problem = f"{grid(size)} {TRUE_RESIDUAL} -ksp_type cg -pc_type {method} {LOAD} -nodeaware"
        contenders = {name: f"{problem} -nodeaware_executor {name}" for name in ("cpu", "cuda")}
        compare(f"ex45, {size}^3, CG with {method}, ranks 1", 1, EX45, contenders, 3)


if __name__ == "__main__":
    {run.__name__: run for run in (gamg, poisson, schwarz, schwarz_problems, schwarz_growth, gpu)}[sys.argv[1]]()
