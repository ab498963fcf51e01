import re
import sys
import unittest

from harness import LIBRARY, MATRICES, PETSC_CONFIGURATION, ROOT, SOLVER, check, program, succeed

sys.path.append(str(ROOT / "tests" / "upstream"))
from programs import executable

OURS = ("-dll_append", LIBRARY, "-pc_type", "nodeawareschwarz")
OPTION = "-pc_nodeawareschwarz_"
NODES = f"{OPTION}subdomain node"
EXACT = "-sub_pc_type lu -sub_pc_factor_mat_solver_type mumps"


def case(layout, name, options=""):
    return check(layout, "schwarz/identities", "-case", name, *options.split())


def solve(layout, common, *variants):
    """The iterations of each variant. The program checks the true residuals."""
    output = check(layout, "schwarz/solve", *OURS, *common.split(), "-variants", " " + ";".join(variants))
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

    def test_new_values_reuse_the_structure(self):
        case(1, "Reuse")
        case(2, "Reuse", f"-mat_type distdiag {OPTION}coarse_limit 50 {OPTION}overlap 0")
        case("2+1", "Reuse", NODES)

    def test_a_lagged_preconditioner_stays_as_it_was(self):
        case(2, "Lagged", "-mat_type distdiag")

    def test_a_matrix_that_outgrows_its_structure_gets_a_new_one(self):
        for kind in ("aij", "dense"):
            case(2, "Outgrown", f"-size 8 -mat_type {kind}")

    def test_a_zero_pivot_on_one_node_fails_on_all_and_can_be_repaired(self):
        for layout, options in ((1, ""), ("2+1", "-ksp_type cg"), ("2+1", NODES)):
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

    def test_a_misleading_coarse_level_is_dropped(self):
        if not MATRICES or not (MATRICES / "watt_2.mtx").exists():
            self.skipTest("MATRICES names no folder with watt_2.mtx")
        output = succeed(2, SOLVER, "-f", MATRICES / "watt_2.mtx", "-pc_type", "nodeawareschwarz", "-ksp_view")
        self.assertIn("lost its trial", output)
        self.assertLess(float(re.search(r"Relative residual: (\S+)", output)[1]), 1e-4)

    def test_the_view_explains_the_hierarchy(self):
        output = succeed("2+1", program("schwarz/solve"), *OURS, "-size", 30, "-ksp_view", *NODES.split())
        self.assertRegex(output, r"0 +27000 +\d+ +1 +subdomains\n +1 .* 2 +subdomains\n +2 .* each node, directly")
        self.assertIn("once on each of 2 nodes", output)
        self.assertIn("PC nodeawareschwarz, on 2 ranks", output)
