"""GAMG's set-up builds stock PETSc's hierarchy."""

import re
import unittest

from harness import LIBRARY, check, petsc_version, program, succeed

IS_COVERED = (3, 22) <= petsc_version() < (3, 27)
GAMG = ("-pc_type", "gamg", "-ksp_view", "-pc_gamg_coarse_eq_limit", 10)


def who_aggregated(output):
    return set(re.findall(r"(\w+) aggregates level", output))


def hierarchy(output):
    """The view's lines on the coarsener and on each matrix, and the iterations."""
    return [line for line in output.splitlines() if re.search(r"type: |Coarsen|rows=|nonzeros=|iterations \d", line)]


class Hierarchy(unittest.TestCase):
    def test_gamg_builds_the_same_hierarchy(self):
        for layout, first, count in ((1, 1, 15), (2, 26, 18), ("2+1", 1, 4)):
            output = check(layout, "gamg/hierarchy", "-first_seed", first, "-seeds", count, "-info", ":mat")
            self.assertEqual(who_aggregated(output), {"nodeaware"} if IS_COVERED else set())
            self.assertEqual("nodeaware smooths level" in output, IS_COVERED)

    @unittest.skipUnless(IS_COVERED, "on this PETSc, GAMG keeps its own phases")
    def test_the_view_is_the_same_whoever_aggregates(self):
        for who, options in (
            ("nodeaware", ""),
            ("nodeaware", "-pc_gamg_coarse_eq_limit 1000"),
            ("nodeaware", "-pc_gamg_aggressive_square_graph 0 -pc_gamg_threshold 0.01"),
            ("nodeaware", "-pc_gamg_graph_symmetrize 0 -pc_gamg_low_memory_threshold_filter"),
            ("PETSc", "-pc_gamg_mat_coarsen_type hem"),
            ("PETSc", "-pc_gamg_asm_use_agg"),
            ("PETSc", "-pc_gamg_threshold 0.01 -pc_gamg_low_memory_threshold_filter"),
        ):
            with self.subTest(options):
                words = (program("mat/solve"), *GAMG, *options.split())
                ours = succeed(2, *words, "-dll_append", LIBRARY, "-nodeaware", "-malloc_dump")
                self.assertEqual(hierarchy(ours), hierarchy(succeed(2, *words)))
                told = succeed(1, *words, "-dll_append", LIBRARY, "-nodeaware", "-info", ":mat")
                self.assertEqual(who_aggregated(told), {who})
