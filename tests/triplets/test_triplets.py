"""MatCreateDistDiagFromTriplets."""

import unittest

import harness


class Triplets(unittest.TestCase):
    def test_random_cases_match_aij_bit_for_bit(self):
        for layout, cases in (("1", 240), ("2", 120), ("5", 45)):
            with self.subTest(layout=layout):
                harness.check(layout, "triplets/random_triplets", "-cases", cases)

    def test_bad_input_on_one_rank_fails_on_all(self):
        harness.check("3", "triplets/bad_triplets")
