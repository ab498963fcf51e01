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
        avx2 = "AVX2" if plain and {"avx2", "fma"} <= flags else "portable"
        best = "AVX-512" if avx2 == "AVX2" and "avx512f" in flags else avx2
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
