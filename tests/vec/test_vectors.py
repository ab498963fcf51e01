import re
import unittest

from harness import PETSC_CONFIGURATION, check


def operations(layout, case, options):
    return check(layout, "vec/operations", "-case", case, *options.split())


class Operations(unittest.TestCase):
    def test_random_operations(self):
        operations(1, "Short", "-nodeaware_vectors")
        operations(2, "Short", "-nodeaware -vec_type pencil")

    def test_threads_keep_the_bits(self):
        outputs = [operations(1, "Segments", f"-nodeaware -nodeaware_threads {count}") for count in (1, 3)]
        self.assertEqual(*(re.search(r"norm \S+", output)[0] for output in outputs))

    def test_long_results(self):
        operations(1, "Long", "-nodeaware")

    def test_among_other_vectors(self):
        operations(2, "Mixed", "-nodeaware")

    def test_standard_vectors_change_only_on_request(self):
        operations(1, "Untouched", "-nodeaware -nodeaware_vectors 0")


class Sums(unittest.TestCase):
    def test_one_node(self):
        for ranks in (2, 9):
            check(ranks, "vec/sums", "-case", "World")

    def test_uneven_nodes_and_parts_of_them(self):
        check("1+3+1", "vec/sums", "-case", "Groups")

    def test_ranks_that_share_nothing(self):
        check(2, "vec/sums", "-case", "World", "-nodeaware_group_size", 1)

    @unittest.skipIf("PETSC_USE_DEBUG" in PETSC_CONFIGURATION, "this PETSc blocks in MPI to check arguments")
    def test_relays_go_on_while_a_sum_waits(self):
        check("2+2", "vec/sums", "-case", "Relays", "-sf_nodeaware_strategy", "threestep", timeout=30)
