"""Each check of the harness fails on a fault that is planted for it."""

import unittest

from harness import LIBRARY, check

PLANTED = "selftest/planted"


class Harness(unittest.TestCase):
    def test_a_sound_program_passes(self):
        check(1, PLANTED, "-case", "Nothing", "-dll_append", LIBRARY)

    def test_a_leak_on_one_rank_fails(self):
        with self.assertRaisesRegex(AssertionError, r"1 leaks\n\[ 1\] 48 bytes"):
            check(2, PLANTED, "-case", "Leak")
