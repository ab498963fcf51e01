"""The runs of PETSc's own programs. Each program compiles from both PETSc 3.18's sources and the current ones."""

from harness import HAS_WIDE_INDICES
from runner import Case

KSP = "-ksp_monitor -ksp_converged_reason"
SNES = "-snes_monitor -snes_converged_reason -ksp_converged_reason"
TS = "-ts_monitor -snes_converged_reason -ksp_converged_reason"
# A Jacobian from differences keeps only half the digits, and the next Newton residual inherits its rounding.
DIFFERENCING_NOISE = 1e-8
# With Debian's 64-bit PETSc, a stock run that repartitions by PT-Scotch fails.
PARTITIONER = "-pc_gamg_mat_partitioning_type average" if HAS_WIDE_INDICES else ""


def laplace_2d(name, ranks, options, **settings):
    return Case(name, "ksp/ksp/tutorials/ex2", ranks, f"-m 23 -n 19 -ksp_rtol 1e-6 {KSP} {options}", **settings)


def laplace_3d(name, ranks, options, **settings):
    grid = "-da_grid_x 13 -da_grid_y 13 -da_grid_z 13"
    return Case(name, "ksp/ksp/tutorials/ex45", ranks, f"{grid} {KSP} {options}", **settings)


def elasticity(name, ranks, options, **settings):
    """Three unknowns a point."""
    return Case(name, "ksp/ksp/tutorials/ex56", ranks, f"-ne 7 {KSP} {options}", **settings)


def cavity(name, ranks, options, **settings):
    """Nonlinear and not symmetric, with four unknowns a point and a Jacobian from coloured differences."""
    flow = "-da_refine 2 -lidvelocity 10 -grashof 100 -snes_rtol 1e-5"
    return Case(name, "snes/tutorials/ex19", ranks, f"{flow} {SNES} {options}", noise=DIFFERENCING_NOISE, **settings)


def matrix_test(name, number, ranks, options, forced_format, **settings):
    """These multiply only a few times, so the format is forced."""
    return Case(name, f"mat/tests/ex{number}", ranks, options, format=forced_format, **settings)


SAVE_SQUARE = laplace_2d("binary_view", 3, "-ksp_view_mat binary:square", writes="square")
SAVE_RECTANGLE = Case("rectangle", "mat/tests/ex65", 1, writes="rect")
PLEX_MESH = "-dm_plex_simplex 0 -dm_plex_box_faces 6,6 -petscpartitioner_type simple -temp_petscspace_degree 2"
PLEX_HEAT = f"{PLEX_MESH} -sol_type trig_trig -ts_type beuler -ts_max_steps 2"
COLOUR_GRAPH = "-snes_fd_color -snes_fd_color_use_mat -mat_coloring_type"
PRODUCTS = "-fA square -fB square"

PRECONDITIONERS = (
    laplace_2d("jacobi", 1, "-ksp_type cg -pc_type jacobi"),
    laplace_2d("jacobi_transposed_products", 3, "-ksp_type bicg -pc_type jacobi"),
    laplace_2d("sor", 2, "-pc_type sor", format="sorted"),
    laplace_2d("eisenstat", 1, "-pc_type eisenstat -ksp_monitor_true_residual", format="diagonal"),
    elasticity("sor_on_blocks", 1, "-ksp_type cg -pc_type sor"),
    laplace_2d("ilu", 1, "-pc_type ilu -pc_factor_levels 1 -pc_factor_mat_ordering_type rcm", format="diagonal"),
    laplace_2d("block_jacobi", 4, "-pc_type bjacobi"),
    laplace_2d("block_jacobi_across_ranks", 4, "-pc_type bjacobi -pc_bjacobi_blocks 2 -sub_pc_type jacobi"),
    laplace_2d("asm", 3, "-pc_type asm -pc_asm_overlap 2 -sub_pc_type icc", format="block"),
    laplace_3d("gamg", 1, "-pc_type gamg"),
    laplace_3d("gamg_repartitioned", 4, f"-pc_type gamg -pc_gamg_repartition {PARTITIONER}"),
    elasticity("gamg_on_blocks", 1, "-ksp_type cg -pc_type gamg -use_mat_nearnullspace -two_solves", format="block"),
    laplace_2d("gamg_classical", 2, "-pc_type gamg -pc_gamg_type classical"),
    laplace_3d("mg", 2, "-pc_type mg -pc_mg_levels 3", format="diagonal"),
    laplace_3d("mg_galerkin", 3, "-pc_type mg -pc_mg_levels 3 -pc_mg_galerkin", format="sorted"),
    laplace_3d("hypre", 2, "-pc_type hypre -pc_hypre_type boomeramg -ksp_rtol 1e-8", format="diagonal"),
    laplace_2d("mumps_lu", 2, "-pc_type lu -pc_factor_mat_solver_type mumps", format="diagonal"),
    laplace_2d("mumps_cholesky", 1, "-pc_type cholesky -pc_factor_mat_solver_type mumps", format="sorted"),
    laplace_3d("telescope", 4, "-pc_type telescope -pc_telescope_reduction_factor 2 -telescope_pc_type bjacobi"),
    laplace_2d("redundant", 4, "-pc_type redundant -pc_redundant_number 2 -redundant_pc_type bjacobi"),
    cavity("fieldsplit", 2, "-pc_type fieldsplit -pc_fieldsplit_type multiplicative"),
)

APPLICATIONS = (
    cavity("snes_mg_on_blocks", 2, "-pc_type mg", format="block"),
    cavity("snes_mg_galerkin_on_blocks", 1, "-pc_type mg -pc_mg_galerkin"),
    cavity("colouring_by_grid", 2, "-pc_type asm"),
    cavity("colouring_by_graph", 1, f"{COLOUR_GRAPH} sl"),
    cavity("colouring_jp", 2, f"{COLOUR_GRAPH} jp"),
    cavity("colouring_greedy", 3, f"{COLOUR_GRAPH} greedy"),
    Case("ts_heat", "ts/tutorials/ex13", 2, f"-da_refine 1 -ts_max_steps 4 -pc_type jacobi -snes_monitor {TS}"),
    Case("ts_imex", "ts/tutorials/ex25", 1, f"-da_grid_x 40 -ts_arkimex_type l2 -ts_max_steps 5 {TS}", format="block"),
    Case("plex", "ts/tutorials/ex45", 2, f"{PLEX_HEAT} -pc_type jacobi {KSP} {TS}"),
    Case("stag_schur", "dm/impls/stag/tutorials/ex2", 2, f"-pc_fieldsplit_type schur {KSP}"),
)

MATRIX_OPERATIONS = (
    SAVE_SQUARE,
    Case("load", "ksp/ksp/tutorials/ex27", 2, f"-f square -ksp_type cg -pc_type jacobi {KSP}", reads=SAVE_SQUARE),
    Case("least_squares", "ksp/ksp/tutorials/ex27", 3, f"-f rect {KSP}", format="sorted", reads=SAVE_RECTANGLE),
    matrix_test("wide", 5, 1, "-rectA", "block"),
    matrix_test("tall", 5, 1, "-rectB", "diagonal"),
    matrix_test("scaled", 5, 2, "-test_diagonalscale", "sorted"),
    matrix_test("transpose_and_axpy", 2, 3, "", "sorted"),
    matrix_test("redundant_matrix", 9, 3, "-nsubcomms 2 -view_mat", "diagonal"),
    matrix_test("zero_rows_and_columns", 18, 2, "-bs 2 -nonlocal_bc", "block"),
    matrix_test("copy_and_convert", 37, 2, "", "diagonal"),
    matrix_test("submatrix", 97, 3, "", "sorted", checks_itself=True),
    matrix_test("products_on_one_rank", 62, 1, PRODUCTS, "sorted", reads=SAVE_SQUARE, checks_itself=True),
    matrix_test("products", 62, 3, PRODUCTS, "diagonal", reads=SAVE_SQUARE, checks_itself=True),
    matrix_test("coo_on_one_rank", 123, 1, "-neg", "diagonal"),
    matrix_test("coo", 123, 4, "-localapi", "sorted"),
    matrix_test("repeated_assembly", 236, 2, "", "diagonal"),
)

CASES = PRECONDITIONERS + APPLICATIONS + MATRIX_OPERATIONS
