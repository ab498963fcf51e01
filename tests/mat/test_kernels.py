import re
import unittest
from pathlib import Path

from harness import PETSC_CONFIGURATION, check


class Kernels(unittest.TestCase):
    def test_symmetric_values_are_stored_once(self):
        check(2, "mat/diagonals", "-case", "Symmetric")

    def test_symmetric_values_on_threads(self):
        check(1, "mat/diagonals", "-case", "Symmetric", "-nodeaware_threads", 3)

    def test_constant_runs(self):
        check(1, "mat/diagonals", "-case", "Constant")

    def test_long_results_go_round_the_caches(self):
        check(1, "mat/diagonals", "-case", "Long")

    def test_each_instruction_set_is_the_one_asked_for(self):
        """The other tests compare these four, which shows nothing unless they differ."""
        flags = set(Path("/proc/cpuinfo").read_text().split())
        plain = "PETSC_USE_REAL_DOUBLE" in PETSC_CONFIGURATION and "PETSC_USE_COMPLEX" not in PETSC_CONFIGURATION
        avx2 = "AVX2" if {"avx2", "fma"} <= flags else "NEON" if "asimd" in flags else "portable"
        best = "AVX-512" if plain and avx2 == "AVX2" and "avx512f" in flags else avx2
        names = re.findall(r"executor (\w+) \((.+)\)", check(1, "mat/diagonals", "-case", "Names"))
        self.assertEqual(names, [("reference", "portable"), ("cpu", "portable"), ("cpu", avx2), ("cpu", best)])

    def test_short_rows(self):
        check(1, "mat/short_rows")

    def test_the_residual_takes_one_pass(self):
        for ranks in (1, 2):
            check(ranks, "mat/residual")

    def test_packed_factors(self):
        check(1, "mat/factors")

    def test_packed_sor(self):
        for ranks in (1, 2):
            check(ranks, "mat/sor")

    def test_smoothers_take_fewer_passes(self):
        check(2, "mat/smoothers")
        check(1, "mat/smoothers", "-nodeaware_threads", 2)


class IrregularMeshes(unittest.TestCase):
    def test_factors_and_sor(self):
        for case in ("Triangles", "Large", "SingularInode"):
            check(1, "mat/unstructured", "-case", case)
        check(2, "mat/unstructured", "-case", "Subdomains")

    def test_stored_zeros_and_transposes(self):
        for ranks in (1, 2):
            check(ranks, "mat/unstructured", "-case", "Products")


class OtherTypes(unittest.TestCase):
    def test_baij_sbaij_and_point_block_jacobi(self):
        for ranks in (1, 2):
            check(ranks, "mat/blocked", "-nodeaware", "-case", "Blocks")

    def test_interpolations_with_several_unknowns(self):
        for layout in (1, "2+1"):
            check(layout, "mat/blocked", "-nodeaware", "-case", "Interpolations")

    def test_the_blocks_of_a_nest(self):
        check(2, "mat/blocked", "-nodeaware", "-case", "Nest")
