"""Times PETSc's unmodified tutorials with and without the plugin."""

import re
import statistics
import sys

from harness import BUILD, LIBRARY, succeed
from programs import executable
from table import Row

from kernels import PINNED, systems

LOAD = f"-dll_append {LIBRARY}"
CLASSICAL = "hypre " + " ".join(
    f"-pc_hypre_boomeramg_{option}" for option in ("coarsen_type HMIS", "interp_type ext+i", "P_max 4")
)
BOOMERAMG = f"{CLASSICAL} -pc_hypre_boomeramg_agg_nl 1"
GAMG = "gamg -pc_gamg_aggressive_square_graph 0"
EX45 = "ksp/ksp/tutorials/ex45"
EX2 = "ksp/ksp/tutorials/ex2"
EX56 = "ksp/ksp/tutorials/ex56"
TRUE_RESIDUAL = "-ksp_rtol 1e-8 -ksp_norm_type unpreconditioned"
SCHWARZ = f"{LOAD} -nodeaware -pc_type nodeawareschwarz"


def grid(size):
    return f"-da_grid_x {size} -da_grid_y {size} -da_grid_z {size}"


def run_once(layout, program, options):
    """The most iterations of a solve, negated if one failed; the slowest rank's seconds to set up and to solve."""
    words = f"{options} -ksp_converged_reason -log_view".split()
    pinned = PINNED if layout == 2 else {}
    command = executable(program) if isinstance(program, str) else program
    output = succeed(layout, command, *words, timeout=600, environment=pinned)
    seconds = dict(re.findall(r"^(PCSetUp|PCSetUpOnBlocks|KSPSolve) +\d+ \S+ (\S+)", output, re.MULTILINE))
    iterations = max(int(count) for count in re.findall(r"Linear solve .* iterations (\d+)", output))
    if "Linear solve did not" in output:
        iterations = -iterations
    return iterations, float(seconds["PCSetUp"]) + float(seconds.get("PCSetUpOnBlocks", 0)), float(seconds["KSPSolve"])


def take_turns(layout, program, contenders, rounds):
    """The medians of each contender's runs."""
    runs = [[run_once(layout, program, options) for options in contenders] for _ in range(rounds)]
    return [[statistics.median(values) for values in zip(*own)] for own in zip(*runs)]


def count(iterations):
    return f"{iterations:.0f} iterations" if iterations >= 0 else f"fails after {-iterations:.0f}"


def compare(case, layout, program, peers, ours, rounds):
    """Set-up and solve together."""
    *others, own = take_turns(layout, program, [*peers.values(), ours], rounds)
    return [
        Row(f"{case}, {count(own[0])}", f"{name}, {count(other[0])}", sum(other[1:]), sum(own[1:]))
        for name, other in zip(peers, others)
    ]


def compare_with_stock(case, layout, program, options, rounds):
    stock, ours = take_turns(layout, program, [options, f"{options} {LOAD} -nodeaware"], rounds)
    assert stock[0] == ours[0] > 0, f"{case}: {ours[0]} iterations, and stock PETSc {stock[0]}"
    yield Row(f"{case}, {count(ours[0])}", "stock", stock[2], ours[2])
    if "gamg" in options:
        yield Row("its set-up", "stock", stock[1], ours[1])


def solves():
    """`KSPSolve` with CG under `-nodeaware`"""
    elasticity = "-ne 31 -use_mat_nearnullspace"
    return [
        row
        for case, layout, program, options, rounds in (
            ("ex45, 128^3, Jacobi", 2, EX45, f"{grid(128)} -pc_type jacobi", 3),
            ("ex45, 128^3, block Jacobi", 2, EX45, f"{grid(128)} -pc_type bjacobi", 3),
            ("ex45, 128^3, SOR", 2, EX45, f"{grid(128)} -pc_type sor", 3),
            ("ex45, 128^3, GAMG", 2, EX45, f"{grid(128)} -pc_type gamg", 3),
            ("ex56, 32^3, GAMG, 1 rank", 1, EX56, f"{elasticity} -pc_type gamg", 3),
            ("ex2, 64^2, Jacobi", 2, EX2, "-m 64 -n 64 -pc_type jacobi -log_exclude vec,mat,sf", 15),
        )
        for row in compare_with_stock(case, layout, program, f"{options} -ksp_type cg", rounds)
    ]


def gamg():
    """`KSPSolve` on 4 emulated nodes of 8"""
    return list(compare_with_stock("ex45, 40^3, GAMG", "4x8", EX45, f"{grid(40)} -ksp_type cg -pc_type gamg", 5))


def traffic():
    """Prints the messages and collectives of that run, by phase"""
    shim = ("env", "TRAFFIC_NODE_SIZE=8", f"LD_PRELOAD={BUILD}/tests/shims/traffic.so", executable(EX45))
    print(
        "| Phase | Messages between nodes | Inside nodes | Collectives between nodes | Inside nodes |", file=sys.stderr
    )
    for name, options in (("stock", ""), ("ours", f"{LOAD} -nodeaware")):
        output = succeed("4x8", *shim, *f"{grid(40)} -ksp_type cg -pc_type gamg {options}".split())
        for phase, counts in re.findall(r"^traffic (setup|solve) (.*)", output, re.MULTILINE):
            print(f"| {phase}, {name} | {counts.replace(' ', ' | ')} |", file=sys.stderr)
    return []


def poisson():
    """`pencilpoisson` with its set-up, to 1e-8"""
    problem = f"{grid(129)} -ksp_rtol 1e-8"
    peers = {"BoomerAMG": f"{problem} {TRUE_RESIDUAL} -ksp_type cg -pc_type {BOOMERAMG}"}
    return compare("ex45, 129^3", 2, EX45, peers, f"{problem} {LOAD} -pc_type pencilpoisson", 1)


def compare_schwarz(case, layout, program, options, kinds):
    problem = f"{options} {TRUE_RESIDUAL} -ksp_max_it 1000"
    peers = {name: f"{problem} -pc_type {kind}" for name, kind in kinds.items()}
    return compare(case, layout, program, peers, f"{problem} {SCHWARZ}", 3)


def peak_bytes(layout, command, options):
    output = succeed(layout, command, *f"{options} -memory_view".split(), timeout=600)
    return float(re.search(r"Maximum .* process memory: +total (\S+)", output)[1])


def schwarz():
    """`nodeawareschwarz` with its set-up, to 1e-8"""
    diffusion = BUILD / "tests/schwarz/solve"
    boomeramg = {"BoomerAMG": BOOMERAMG}
    asm = {"ASM": "asm -ksp_type gmres"}
    cavity = "-da_refine 5 -lidvelocity 100 -grashof 1e3"
    return [
        row
        for case, layout, program, options, kinds in (
            ("ex45, 128^3", 2, EX45, f"{grid(128)} -ksp_type cg", {**asm, "GAMG": GAMG, **boomeramg}),
            ("ex56, 32^3, 1 rank", 1, EX56, "-ne 31 -use_mat_nearnullspace -ksp_type cg", {"GAMG": GAMG}),
            ("jumps of 1e4, 64^3", 2, diffusion, "-size 64 -jump 1e4 -any_residual -ksp_type cg", boomeramg),
            ("one axis 1e3 weaker, 64^3", 2, diffusion, "-size 64 -anisotropy 1e-3 -ksp_type cg", boomeramg),
            (
                "one axis 1e3 stronger, 64^3",
                2,
                diffusion,
                "-size 64 -anisotropy 1e3 -ksp_type cg",
                {**asm, **boomeramg},
            ),
            ("ex19, 97^2, Grashof 1e3", 2, "snes/tutorials/ex19", cavity, asm),
        )
        for row in compare_schwarz(case, layout, program, options, kinds)
    ]


def meshes():
    """`nodeawareschwarz` on finite elements, against the fastest tuned peer"""
    program = BUILD / "tests/bench/system"
    kinds = {"GAMG": GAMG, "BoomerAMG": BOOMERAMG, "BoomerAMG, not aggressive": CLASSICAL}
    rows = []
    for name, words in systems().items():
        options = f"{' '.join(map(str, words))} -ksp_type cg"
        rows.append(min(compare_schwarz(name, 2, program, options, kinds), key=lambda row: row.peer_seconds))
        peaks = [peak_bytes(2, program, f"{options} {pc}") / 1e6 for pc in (SCHWARZ, "-pc_type gamg")]
        print(f"{name}: a peak of {peaks[0]:.0f} MB, and {peaks[1]:.0f} MB with stock GAMG", file=sys.stderr)
    return rows


def growth():
    """How `nodeawareschwarz` and the messages of matrix products grow"""
    print(succeed("4x8", BUILD / "tests/mat/traffic"))
    print("\nCG's iterations on 2 ranks and on 8 emulated nodes of 8")
    for program, options in ((EX45, grid(32)), (EX45, grid(64)), (EX2, "-m 300 -n 300")):
        words = f"{options} {TRUE_RESIDUAL} -ksp_type cg {SCHWARZ}"
        print(program, options, *(run_once(layout, program, words)[0] for layout in (2, "8x8")), flush=True)
    print("\nSet-up seconds, and the MB that the solver adds to Jacobi's, on 1 rank")
    for size in (60, 129):
        problem = f"{grid(size)} {SCHWARZ} -ksp_type cg -ksp_max_it 2"
        peaks = [
            peak_bytes(1, executable(EX45), f"{problem} -pc_type {kind}") for kind in ("jacobi", "nodeawareschwarz")
        ]
        seconds = statistics.median(run_once(1, EX45, problem)[1] for _ in range(3))
        print(f"{size**3:9} rows {seconds:7.3f} s {(peaks[1] - peaks[0]) / 1e6:6.0f} MB", flush=True)
    return []
