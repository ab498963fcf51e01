"""The library inside a program that was not built for it."""

import math
import re
import tempfile
import unittest

from harness import IS_COMPLEX, LIBRARY, check, program, refuse, succeed

SOLVE = program("mat/solve")
LOAD = ("-dll_append", LIBRARY)
DISTDIAG = (*LOAD, "-dm_mat_type", "distdiag")


def solve(ranks, *options, **settings):
    output = succeed(ranks, SOLVE, *options, **settings)
    return dict(re.findall(r"^(type|reason|iterations|norm|colours) (\S+)$", output, re.MULTILINE))


class Loading(unittest.TestCase):
    def test_loading_alone_changes_nothing(self):
        options = ("-ksp_view", "-pc_type", "gamg")
        self.assertEqual(succeed(2, SOLVE, *options, *LOAD), succeed(2, SOLVE, *options))

    def test_the_program_does_not_link_the_library(self):
        self.assertIn("Unknown Mat type", refuse(1, SOLVE, "-dm_mat_type", "distdiag"))

    def test_loads_from_the_environment(self):
        environment = {"PETSC_OPTIONS": f"-dll_append {LIBRARY} -mat_type distdiag"}
        self.assertEqual(solve(2, environment=environment)["type"], "mpiaijdistdiag")

    def test_linking_and_loading_together(self):
        check(2, "mat/interface", *LOAD)

    def test_bad_options_stop_all_ranks(self):
        self.assertIn("diagonal", refuse(2, SOLVE, *DISTDIAG, "-mat_distdiag_format", "diagnal"))
        self.assertIn("Choose cpu, reference", refuse(2, SOLVE, *DISTDIAG, "-nodeaware_executor", "gpu"))
        self.assertIn("-mat_seqaij_type", refuse(1, SOLVE, *DISTDIAG, "-mat_seqaij_type", "seqaijperm"))

    def test_help_lists_the_options(self):
        output = succeed(1, SOLVE, *DISTDIAG, "-help")
        for option in ("-mat_distdiag_format", "-nodeaware_executor", "-nodeaware_cpu_portable"):
            self.assertIn(option, output)


class View(unittest.TestCase):
    def describe(self, *options):
        output = succeed(2, SOLVE, *DISTDIAG, "-mat_view", "::ascii_info", *options)
        name, size, memory = re.findall(r" diagonal block: (\w+) .*; (\S+) bytes per entry; \D*(\S+)%", output)[-1]
        return name, float(size), float(memory)

    def test_repeated_values_take_few_bytes(self):
        _, size, memory = self.describe("-da_grid_x", 128, "-da_grid_y", 128)
        self.assertLess(size, 2)
        self.assertLess(memory, 20)

    def test_the_format_can_be_forced(self):
        for name, dof in (("diagonal", 1), ("block", 2), ("sorted", 2)):
            self.assertEqual(self.describe("-mat_distdiag_format", name, "-dof", dof, "-da_grid_x", 64)[0], name)

    def test_csr_takes_no_memory(self):
        name, size, memory = self.describe("-mat_distdiag_format", "csr")
        self.assertEqual((name, memory), ("csr", 0))
        self.assertGreater(size, 12)


class Solvers(unittest.TestCase):
    def same_as_aij(self, ranks, options):
        stock = solve(ranks, *options.split())
        ours = solve(ranks, *options.split(), *DISTDIAG)
        self.assertIn("distdiag", ours.pop("type"))
        del stock["type"]
        norms = [float.fromhex(result.pop("norm")) for result in (stock, ours)]
        self.assertEqual(ours, stock, options)
        self.assertTrue(math.isclose(*norms, rel_tol=1e-7), options)

    def test_preconditioners_that_check_the_type_name(self):
        self.same_as_aij(1, "-pc_type ilu -zero_pivot -pc_factor_shift_type nonzero -ksp_type preonly")
        self.same_as_aij(1, "-pc_type ilu -pc_factor_in_place -ksp_type preonly")
        self.same_as_aij(1, "-pc_type cp -ksp_type fgmres -ksp_max_it 20")
        if not IS_COMPLEX:
            self.same_as_aij(2, "-pc_type tfs")
        self.same_as_aij(2, "-pc_type gamg -pc_gamg_type classical")

    def test_colourings_that_check_the_type_name(self):
        for ranks in (1, 2):
            for name in ("jp", "greedy"):
                self.same_as_aij(ranks, f"-mat_coloring_type {name} -mat_coloring_distance 1")

    def test_transposed_products_over_each_scatter(self):
        for name in ("basic", "neighbor", "window"):
            self.same_as_aij(2, f"-ksp_type bicg -pc_type jacobi -sf_type {name}")

    def test_the_same_bits_on_every_run_and_in_every_format(self):
        options = (*DISTDIAG, "-pc_type", "gamg")
        norms = {solve(2, *options, "-mat_distdiag_format", name)["norm"] for name in ("auto", "auto", "csr", "block")}
        self.assertEqual(len(norms), 1)


class Everywhere(unittest.TestCase):
    """-nodeaware"""

    def test_matrices_keep_their_name_and_get_our_kernels(self):
        output = succeed(2, SOLVE, *LOAD, "-nodeaware", "-ksp_view", "-pc_type", "jacobi")
        self.assertRegex(output, r"(?s)type: mpiaij\n.*distdiag: format auto.*halo: standard.*type mpiaij\n")

    def test_petscs_subtypes_still_work(self):
        for options in ("-dm_mat_type aijperm", "-dm_mat_type aijsell", "-mat_seqaij_type seqaijperm"):
            for ranks in (1, 2):
                words = (*options.split(), "-ksp_type", "bicg", "-pc_type", "jacobi", "-ksp_view")
                ours, stock = solve(ranks, *words, *LOAD, "-nodeaware"), solve(ranks, *words)
                self.assertEqual((ours["type"], ours["iterations"]), (stock["type"], stock["iterations"]))

    def test_conversions_and_changes(self):
        with tempfile.TemporaryDirectory() as folder:
            check(3, "mat/operations", "-nodeaware", directory=folder)
        check(2, "mat/changes", "-nodeaware")
