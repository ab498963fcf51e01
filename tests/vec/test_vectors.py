import re
import unittest

from harness import LIBRARY, PETSC_CONFIGURATION, check, launch, program


def operations(layout, case, options):
    return check(layout, "vec/operations", "-case", case, *options.split())


def sums(layout, case, *options, **settings):
    check(layout, "vec/sums", "-case", case, "-nodeaware_vectors", *options, **settings)


class Operations(unittest.TestCase):
    def test_random_operations(self):
        operations(1, "Short", "-nodeaware_vectors")
        operations(2, "Short", "-nodeaware -vec_type pencil")

    def test_fast_kernels_against_their_twins(self):
        check(1, "vec/twins")
        check(1, "vec/block_twins")

    def test_ghosted_vectors_and_the_programs_own_arrays(self):
        for ranks in (1, 2):
            operations(ranks, "OwnArrays", "-nodeaware")

    def test_threads_keep_the_bits(self):
        outputs = [operations(1, "Segments", f"-nodeaware -nodeaware_threads {count}") for count in (1, 3)]
        self.assertEqual(*(re.search(r"norm \S+", output)[0] for output in outputs))

    def test_long_results(self):
        operations(1, "Long", "-nodeaware")

    def test_among_other_vectors(self):
        operations(2, "Mixed", "-nodeaware")

    def test_the_executor_follows_the_prefix(self):
        operations(1, "Prefixes", "-nodeaware")

    def test_standard_vectors_change_only_on_request(self):
        operations(1, "Untouched", "-nodeaware -nodeaware_vectors 0")


@unittest.skipIf("define PETSC_HAVE_DEVICE" in PETSC_CONFIGURATION, "a PETSc with devices always sums through MPI")
class Sums(unittest.TestCase):
    def test_one_node(self):
        for ranks in (2, 9):
            sums(ranks, "World")

    def test_uneven_nodes_and_parts_of_them(self):
        sums("1+3+1", "Groups")

    def test_ranks_that_share_nothing(self):
        sums(2, "World", "-nodeaware_group_size", 1)

    @unittest.skipIf("PETSC_USE_DEBUG" in PETSC_CONFIGURATION, "this PETSc blocks in MPI to check arguments")
    def test_relays_go_on_while_a_sum_waits(self):
        sums("2+2", "Relays", "-sf_nodeaware_strategy", "threestep", timeout=30)
        sums("2+2", "Relays", "-sf_nodeaware_strategy", "threestep", "-without_product", timeout=30)

    @unittest.skipIf("PETSC_USE_DEBUG" in PETSC_CONFIGURATION, "this PETSc blocks in MPI to check arguments")
    def test_a_late_rank_is_reported(self):
        options = ("-case", "Late", "-nodeaware_vectors", "-nodeaware_wait_warning", 0.3)
        self.assertRegex(launch(2, program("vec/sums"), *options).stderr, "rank 0 has waited .* to join a sum")


class Constructors(unittest.TestCase):
    def test_each_rank_makes_its_part_in_its_own_way(self):
        for layout, options in ((2, "-nodeaware"), ("2+1", "-nodeaware"), (3, "-vec_type pencil -mat_type distdiag")):
            check(layout, "vec/constructors", "-dll_append", LIBRARY, *options.split(), timeout=30)
