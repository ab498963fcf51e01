import tempfile
import unittest

from harness import check

PACKED_FORMATS = ("diagonal", "block", "sorted")


class Matrix(unittest.TestCase):
    def test_formats_on_one_rank(self):
        check(1, "mat/formats", "-seeds", 40)

    def test_formats_on_several_ranks(self):
        check(2, "mat/formats", "-first_seed", 100)
        check("2+1", "mat/formats", "-first_seed", 200, "-seeds", 12)

    def test_formats_on_threads(self):
        check(1, "mat/threads", "-nodeaware_threads", 3)

    def test_each_change_reaches_the_product(self):
        for ranks in (1, 2):
            for name in ("auto", *PACKED_FORMATS):
                check(ranks, "mat/changes", "-mat_distdiag_format", name)

    def test_operations_match_aij(self):
        for ranks in (1, 3):
            with tempfile.TemporaryDirectory() as folder:
                check(ranks, "mat/operations", "-mat_distdiag_format", "block", directory=folder)

    def test_accessors_settings_and_laziness(self):
        check(2, "mat/interface")

    def test_inputs_that_broke_similar_libraries(self):
        check("2+2", "mat/corners")

    def test_each_kind_of_halo(self):
        for options in ("-sf_nodeaware_strategy twostep", "-sf_nodeaware_strategy threestep", "-sf_type window"):
            check("2+2", "mat/corners", *options.split())
        for name in ("basic", "neighbor"):
            check(2, "mat/changes", "-mat_distdiag_sf_type", name, "-nodeaware")
        check("2+1", "mat/changes", "-sf_nodeaware_strategy", "threestep")

    def test_matrix_matrix_products(self):
        check(1, "mat/matmat", "-seeds", 18)
        check(2, "mat/matmat", "-seeds", 27)
        check(2, "mat/matmat", "-nodeaware_executor", "reference")
        check("3+1", "mat/matmat")
        for strategy in ("standard", "twostep", "threestep"):
            check(
                "1+2+2", "mat/matmat", "-sf_nodeaware_strategy", strategy, "-sf_nodeaware_split_bytes", 400, "-seeds", 4
            )
