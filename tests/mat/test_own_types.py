"""Programs with types, operations and threads of their own."""

import unittest

from harness import LIBRARY, PETSC_CONFIGURATION, check

EVERYWHERE = ("-dll_append", LIBRARY, "-nodeaware")
DISTDIAG = ("-dll_append", LIBRARY, "-mat_type", "distdiag", "-dm_mat_type", "distdiag")


class SameAsStock(unittest.TestCase):
    maxDiff = 4000

    def compare(self, layout, name, *modes):
        stock = check(layout, name, timeout=60)
        self.assertRegex(stock, r"\[[0-9a-f]{8}\]")
        for mode in modes:
            self.assertEqual(check(layout, name, *mode, "-options_left", 0).replace("aijdistdiag", "aij"), stock, mode)

    def test_replaced_operations_and_blocks(self):
        self.compare(1, "mat/replaced", EVERYWHERE)
        self.compare(2, "mat/replaced", EVERYWHERE, DISTDIAG, (*EVERYWHERE, "-nodeaware_executor", "checking"))

    def test_replaced_blocks_on_a_relay(self):
        self.compare("2+1", "mat/replaced", (*DISTDIAG, "-sf_nodeaware_strategy", "threestep"))

    def test_subtypes_and_product_options(self):
        self.compare(1, "mat/subtypes", EVERYWHERE, DISTDIAG)
        self.compare(2, "mat/subtypes", ("-dll_append", LIBRARY), EVERYWHERE, DISTDIAG)


class Threads(unittest.TestCase):
    @unittest.skipIf("PETSC_USE_DEBUG" in PETSC_CONFIGURATION, "this PETSc keeps one stack of calls for all threads")
    def test_one_matrix_and_one_factor(self):
        check(1, "mat/callers")
