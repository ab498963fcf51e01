"""New values in a pattern that is already there."""

import unittest

from harness import check


class Reassembly(unittest.TestCase):
    def test_setting_values_again_gives_the_bits_of_aij(self):
        check(1, "mat/reassembly", "-seeds", 30)
        check(2, "mat/reassembly", "-seeds", 30)
        check(3, "mat/reassembly", "-seeds", 4)

    def test_incomplete_factors_take_new_values(self):
        output = check(1, "mat/refactor", "-info", ":mat")
        self.assertGreater(output.count("nodeaware factored the new values"), 40)
