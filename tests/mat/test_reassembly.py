"""New values in a pattern that is already there."""

import unittest

from harness import check


class Reassembly(unittest.TestCase):
    def test_setting_values_again_gives_the_bits_of_aij(self):
        for layout, seeds in ((1, 10), (2, 10), (3, 2)):
            bits = check(layout, "mat/reassembly", "-seeds", seeds)
            self.assertEqual(check(layout, "mat/reassembly", "-seeds", seeds, "-nodeaware"), bits)

    def test_incomplete_factors_take_new_values(self):
        output = check(1, "mat/refactor", "-info", ":mat")
        ours = output.count("nodeaware factored the new values")
        self.assertTrue(ours > 40 if "The kernels are tuned" in output else ours == 0, ours)
