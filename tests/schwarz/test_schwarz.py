import re
import sys
import unittest

from harness import IS_COMPLEX, LIBRARY, MATRICES, PETSC_CONFIGURATION, ROOT, SOLVER, check, program, succeed

sys.path.append(str(ROOT / "tests" / "upstream"))
from programs import executable

OURS = ("-dll_append", LIBRARY, "-pc_type", "nodeawareschwarz")
OPTION = "-pc_nodeawareschwarz_"
NODES = f"{OPTION}subdomain node"
ILU = f"{OPTION}smoother ilu"
PLATE = "-physics diffusion"
EXACT = "-sub_pc_type lu -sub_pc_factor_mat_solver_type mumps"


def case(layout, name, options=""):
    return check(layout, "schwarz/identities", "-case", name, *options.split())


def output_of(layout, common, *variants):
    return check(layout, "schwarz/solve", *OURS, *common.split(), "-variants", " " + ";".join(variants))


def solve(layout, common, *variants):
    """The iterations of each variant. The program checks the true residuals."""
    output = output_of(layout, common, *variants)
    return [int(count) for count in re.findall(r"^(\d+) iterations", output, re.MULTILINE)]


def tutorial(layout, name, options):
    words = f"-ksp_rtol 1e-8 -ksp_norm_type unpreconditioned -ksp_converged_reason {options}".split()
    output = succeed(layout, executable(name), *OURS, *words)
    assert "did not converge" not in output, output
    return max(int(count) for count in re.findall(r"Linear solve converged .* iterations (\d+)", output))


class Identities(unittest.TestCase):
    def test_with_no_coarse_level_it_is_asm_or_block_jacobi(self):
        case(1, "EqualsStock")
        case("2+1", "EqualsStock", "-mat_type distdiag")
        case("2+2", "EqualsStock", "-gaps -sub_pc_type lu")

    def test_l1(self):
        case(2, "L1")

    def test_symmetry_the_transpose_and_several_vectors(self):
        case(1, "Adjoints")
        case("2+1", "Adjoints", "-mat_type distdiag")

    def test_the_transpose_on_meshes(self):
        for layout, options in ((1, "diffusion -keep_columns"), (3, "elasticity -keep_columns"), (2, "transport")):
            case(layout, "Transposes", f"-mat_type distdiag -size 30 {OPTION}coarse_limit 50 -physics {options}")

    def test_ssor_against_plain_loops(self):
        check(1, "schwarz/parts", "-case", "Sweeps")

    def test_summed_aggregates_against_the_galerkin_product(self):
        for layout in (1, 3):
            check(layout, "schwarz/parts", "-case", "Sums")

    def test_the_programs_own_solver_replaces_ssor(self):
        for when in ("", "-late"):
            case(2, "OwnSolver", f"{PLATE} {when}")

    def test_new_values_reuse_the_structure(self):
        case(1, "Reuse")
        case(2, "Reuse", f"-mat_type distdiag {OPTION}coarse_limit 50 {OPTION}overlap 0")
        case("2+1", "Reuse", NODES)
        for physics in ("diffusion", "elasticity", "fields"):
            case(2, "Reuse", f"-mat_type distdiag {OPTION}coarse_limit 50 -physics {physics}")

    def test_a_lagged_preconditioner_stays_as_it_was(self):
        case(2, "Lagged", "-mat_type distdiag")
        case(2, "Lagged", f"-mat_type distdiag {PLATE}")

    def test_a_matrix_that_outgrows_its_structure_gets_a_new_one(self):
        for kind in ("aij", "dense"):
            case(2, "Outgrown", f"-size 8 -mat_type {kind}")

    def test_a_failure_on_one_node_fails_on_all_and_the_next_matrix_solves(self):
        unrepaired = "-sub_pc_factor_shift_type none"
        for layout, options in (
            (1, unrepaired),
            ("2+1", f"-ksp_type cg {unrepaired}"),
            ("2+1", f"{NODES} -not_finite"),
        ):
            case(layout, "ZeroPivot", f"-pc_type nodeawareschwarz {options}")

    def test_misuse(self):
        succeed(2, program("schwarz/identities"), "-case", "Misuse")

    def test_thousands_of_set_ups(self):
        succeed(2, program("schwarz/identities"), "-case", "Many", "-size", 3, *NODES.split())


class Convergence(unittest.TestCase):
    def test_the_defaults_under_cg_and_gmres(self):
        problems = ("", "-neumann", "-neumann -line -size 5000", "-jump 1e4", "-anisotropy 1e3", "-size 1", "-size 2")
        variants = [f"{problem} -ksp_type {method}" for problem in problems for method in ("cg", "gmres")]
        for layout, common in ((1, ""), (2, "-mat_type distdiag"), ("1+3+2", "-gaps"), ("3+2", "-nodeaware")):
            counts = solve(layout, f"-size 24 {common}", *variants, "-wind 5", "-mat_type baij -size 10")
            self.assertLessEqual(max(counts), 25, counts)

    def test_other_settings_under_cg(self):
        variants = (
            f"{OPTION}coarse additive",
            f"{OPTION}coarse additive {OPTION}coarse_weight 0.5",
            f"{OPTION}type symmetric {OPTION}overlap 2",
            f"{OPTION}overlap 1000000 -size 6",
            f"{OPTION}l1 -sub_pc_type sor",
            "-sub_pc_type lu -jump 1e4",
            "-sub_pc_factor_in_place",
            "-roughness 4 -size 12",
            "-coarse_pc_type gamg",
            NODES,
            f"{NODES} -neumann",
        )
        counts = solve("2+2", "-size 24 -ksp_type cg", *variants)
        self.assertLessEqual(max(counts), 50, counts)
        self.assertNotEqual(counts[0], counts[1])

    def test_exact_node_solves_do_not_depend_on_the_ranks_of_a_node(self):
        if "PETSC_HAVE_MUMPS " not in PETSC_CONFIGURATION:
            self.skipTest("this PETSc has no MUMPS")
        common = f"{NODES} {EXACT} {OPTION}coarse none -wind 1"
        overlaps = [f"{OPTION}overlap {layers}" for layers in range(3)]
        counts = solve("1+1", common, *overlaps)
        self.assertEqual(counts, sorted(set(counts), reverse=True))
        self.assertEqual(solve("3+3", common, *overlaps), counts)
        self.assertEqual(solve(3, common, ""), [1])

    def test_iterations_hardly_grow_with_ranks_or_size(self):
        def ex45(layout, size):
            grid = " ".join(f"-da_grid_{axis} {size}" for axis in "xyz")
            return tutorial(layout, "ksp/ksp/tutorials/ex45", f"{grid} -ksp_type cg")

        few = ex45(2, 32)
        self.assertLessEqual(few, 12)
        self.assertLessEqual(ex45("4x4", 32), 1.3 * few)
        self.assertLessEqual(ex45(2, 80), 1.5 * few)
        counts = [tutorial(layout, "ksp/ksp/tutorials/ex2", "-m 128 -n 128") for layout in (2, "4x4")]
        self.assertLessEqual(counts[1], 1.3 * counts[0])

    def test_elasticity_uses_its_near_null_space(self):
        run = (1, "ksp/ksp/tutorials/ex56")
        with_modes = tutorial(*run, "-ne 13 -ksp_type cg -use_mat_nearnullspace")
        self.assertLess(with_modes, tutorial(*run, "-ne 13 -ksp_type cg -pc_type asm") / 2)
        view = succeed(1, executable(run[1]), *OURS, "-ne", 5, "-use_mat_nearnullspace", "-ksp_view")
        self.assertIn("for 6 vectors an aggregate", view)
        self.assertLess(tutorial(*run, "-ne 13 -ksp_type cg -use_mat_nearnullspace -coarse_pc_type gamg"), 30)

    def test_the_driven_cavity_takes_fewer_iterations_than_asm(self):
        run = (2, "snes/tutorials/ex19")
        cavity = "-da_refine 4 -lidvelocity 100 -grashof 1e3"
        self.assertLess(tutorial(*run, cavity), tutorial(*run, f"{cavity} -pc_type asm"))

    def test_the_definite_matrix_files(self):
        if not MATRICES or not (MATRICES / "bcsstk13.mtx").exists():
            self.skipTest("MATRICES names no folder with bcsstk13.mtx")
        for name in ("bcsstk13", "bcsstk16"):
            for layout, method in ((1, "gmres"), (1, "cg"), ("2+2", "cg")):
                options = f"-pc_type nodeawareschwarz -ksp_type {method} -ksp_rtol 1e-8 -ksp_converged_reason".split()
                output = succeed(layout, SOLVER, "-f", MATRICES / f"{name}.mtx", *options)
                self.assertIn("converged due to CONVERGED_RTOL", output)

    def test_rows_of_very_different_scales(self):
        if not MATRICES or not (MATRICES / "watt_2.mtx").exists():
            self.skipTest("MATRICES names no folder with watt_2.mtx")
        output = succeed(2, SOLVER, "-f", MATRICES / "watt_2.mtx", "-pc_type", "nodeawareschwarz")
        self.assertLess(float(re.search(r"Relative residual: (\S+)", output)[1]), 1e-4)

    def test_the_view_explains_the_hierarchy(self):
        output = succeed("2+1", program("schwarz/solve"), *OURS, "-size", 30, "-ksp_view", *NODES.split())
        self.assertRegex(output, r"0 +27000 +\d+ +1 +subdomains\n +1 .* 2 +subdomains\n +2 .* each node, directly")
        self.assertIn("once on each of 2 nodes", output)
        self.assertIn("PC nodeawareschwarz, on 2 ranks", output)


class Robustness(unittest.TestCase):
    def test_iterations_hardly_grow_on_a_mesh(self):
        for layout in (1, "3+2"):
            sizes = [f"-size {size}" for size in (20, 39, 40, 75, 110, 160)]
            counts = solve(layout, f"-nodeaware {PLATE} -ksp_type cg", *sizes, "-ksp_rtol 1e-12", "-penalty 1e12")
            self.assertLessEqual(max(counts), 23, counts)

    def test_units_and_sign_change_nothing(self):
        problems = (PLATE, "-physics elasticity -material 0.49 -ksp_gmres_restart 200", "-physics transport")
        for smoother in ("", ILU):
            variants = [f"{problem} -scale {scale}" for problem in problems for scale in (1, 1e-20, -1e15)]
            counts = solve(2, f"-size 40 {smoother}", *variants)
            for first in range(0, len(counts), 3):
                own = counts[first : first + 3]
                self.assertLessEqual(max(own) - min(own), 2 + own[0] // 20, counts)

    def test_scaled_rows_change_little(self):
        problems = (f"{PLATE} -body 1e3", "-physics fields", "-physics transport -material 1e-2", "-size 16 -jump 1e3")
        scalings = ("", "-row_decades 4", "-unit_diagonal")
        for layout in (1, "2+1"):
            counts = solve(
                layout, "-ksp_rtol 1e-7", *(f"{problem} {rows}" for problem in problems for rows in scalings)
            )
            for first in range(0, len(counts), 3):
                self.assertLessEqual(max(counts[first : first + 3]), counts[first] + 4, counts)

    def test_singular_systems_with_no_null_space_attached(self):
        problems = ("-neumann", "-neumann -size 2", *(f"-pocket {side}" for side in (1, 2, 6, 20)))
        for layout, options in ((1, ""), (2, ILU), (3, f"-scale -1e-9 {OPTION}coarse_limit 10")):
            counts = solve(layout, f"{PLATE} -ksp_type cg {options}", *problems)
            self.assertLessEqual(max(counts), 18, counts)

    def test_hard_flows_get_more_fill_and_beat_asm(self):
        for problem in ("-physics transport -material 1e-4", "-physics phases"):
            ours, asm = solve(2, f"-nodeaware -size 100 {problem}", "", "-pc_type asm")
            self.assertLessEqual(ours, min(30, asm / 2))

    def test_the_verdict_is_remembered(self):
        flow = "-physics transport -material 1e-4 -size 80 -info :pc"
        first, later = re.split(r"(?m)^\d+ iterations", output_of(1, flow, "-then material=1.01e-4"))[:2]
        self.assertIn("with 2 levels of fill", first)
        self.assertNotRegex(later, "levels of fill|built anew")

    def test_a_body_that_moves_gets_new_aggregates(self):
        for body in (0, 1e4):
            _, kept, fresh = solve(2, f"{PLATE} -ksp_type cg -body {body}", "-then body_x=0.7", "-body_x 0.7")
            self.assertEqual(kept, fresh)

    def test_a_matrix_that_becomes_definite_is_treated_so(self):
        _, kept, fresh = solve(2, PLATE, "-mass -30 -then mass=1", "-mass 1")
        self.assertEqual(kept, fresh)

    def test_a_mass_matrix_that_becomes_a_laplacian_gets_coarse_levels(self):
        _, kept, fresh = solve(1, f"{PLATE} -ksp_type cg", "-mass 1e9 -then mass=1", "-mass 1")
        self.assertEqual(kept, fresh)

    def test_fields_are_found_in_any_order(self):
        counts = solve("2+1", "-physics fields -size 60 -ksp_type cg", "", "-field_major")
        self.assertLessEqual(max(counts), 28, counts)

    def test_coordinates_give_rigid_body_modes(self):
        without, given = solve(2, "-physics elasticity -size 100 -ksp_type cg", "", "-coordinates")
        self.assertLess(given, 0.8 * without)
        (apart,) = solve(2, "-physics elasticity -size 100 -ksp_type cg", "-coordinates -field_major")
        self.assertLess(apart, 0.8 * without)

    def test_aggregates_cross_the_ranks_of_a_random_partition(self):
        problems = (PLATE, f"{PLATE} {ILU}", "-physics fields", "-physics elasticity -coordinates")
        for layout, common in ((2, ""), ("3+2", "-nodeaware")):
            counts = solve(layout, f"-shuffled -size 80 -ksp_type cg {common}", *problems)
            self.assertLessEqual(max(counts), 40, counts)
        self.assertIn("aggregates cross ranks", output_of(3, f"{PLATE} -shuffled -ksp_view"))

    def test_ssor_and_the_option_against_it(self):
        self.assertEqual("in single precision" in output_of(2, f"{PLATE} -ksp_view"), not IS_COMPLEX)
        self.assertNotIn("in single precision", output_of(2, f"{PLATE} {ILU} -size 150 -ksp_view"))

    def test_a_failure_is_explained_in_one_line(self):
        def explain(options):
            output = output_of(2, f"-any_residual -ksp_max_it 3 {options}")
            return re.findall(r"(?m)^ *nodeawareschwarz.*", output)

        for options, words in (
            (f"{PLATE} -mass -2000", "indefinite"),
            ("-physics saddle -size 10 -ksp_rtol 1e-30", "fieldsplit"),
            ("-physics elasticity", "MatSetNearNullSpace"),
        ):
            (line,) = explain(f"{options} -ksp_converged_reason")
            self.assertIn(words, line)
        self.assertEqual(explain("-physics elasticity"), [])
        self.assertEqual(explain(f"{PLATE} -ksp_max_it 50 -ksp_converged_reason"), [])

    def test_one_sweep_replaces_a_cycle_that_does_worse(self):
        options = f"{PLATE} -size 100 -mass -1500 -any_residual -ksp_max_it 20 -ksp_converged_reason -ksp_view"
        output = output_of(2, options)
        self.assertIn("ran with one level", output)
        self.assertIn("lost its trial", output)
