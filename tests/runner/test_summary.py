"""The first lines of -nodeaware_report."""

import re
import unittest

from harness import BUILD, LIBRARY, petsc_version, program, succeed

LOAD = ("-dll_append", LIBRARY, "-nodeaware_report")
# PETSc 3.18 loses 16 bytes if its standard viewer is still held in a finalizer.
LEAKS = ("-malloc_dump",) if petsc_version() >= (3, 20) else ()


def summary(*options, ranks=2):
    return succeed(ranks, program("runner/prefixed"), *LOAD, *LEAKS, *options)


class Summary(unittest.TestCase):
    def test_a_slow_solver_gets_a_suggestion_with_its_prefix(self):
        output = summary("-nodeaware", "-flow_pc_type", "jacobi")
        self.assertRegex(output, r"\nnodeaware reached [1-9]\d?% of this run's")
        self.assertRegex(output, r"Try -flow_pc_type nodeawareschwarz, since jacobi takes \d+ iterations")
        self.assertRegex(output, r"Memory: at most (?!0\.0)\d")
        self.assertNotIn("Try", summary("-nodeaware", "-flow_pc_type", "nodeawareschwarz"))

    def test_it_names_what_was_missed_and_why(self):
        for options, lines in (
            ("-flow_pc_type jacobi", ("reached 0%", "products with seqaij: -nodeaware is off", "Try -nodeaware,")),
            ("-nodeaware -flow_pc_type jacobi -dm_mat_type sell", ("seqsell: nodeaware does not", "-dm_mat_type aij")),
            ("-nodeaware -flow_pc_type lu", ("in factoring seqaij", "-flow_ksp_type gmres -flow_pc_type nodeaware")),
            ("-nodeaware -mat_distdiag_format csr", ("the factor was left unpacked", "may not be copied")),
        ):
            output = summary(*options.split(), ranks=1)
            for line in lines:
                self.assertIn(line, output)

    def test_enabling_from_the_program(self):
        self.assertIn("\nA x ", summary("-enable"))
        self.assertIn("nothing used it", summary("-enable", "-nodeaware", 0))

    def test_pencils_and_devices(self):
        output = summary("-nodeaware", "-nodeaware_executor", "checking", "-flow_ksp_max_it", 3)
        self.assertRegex(output, r"Device: checking .* with (?!0\.0)[\d.]+ MB copied to it")
        if "-DNODEAWARE_FFTW" in (BUILD / "config.mk").read_text():
            output = succeed(2, program("mat/solve"), *LOAD, "-dof", 1, "-pc_type", "pencilpoisson")
            self.assertTrue(re.search(r"Pencils: [1-9]\d* transforms", output), output)
