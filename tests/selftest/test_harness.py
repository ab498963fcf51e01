"""Each check of the harness fails on a fault that is planted for it."""

import unittest

from harness import LIBRARY, check, program, refuse, succeed

PLANTED = "selftest/planted"


class Harness(unittest.TestCase):
    def test_a_sound_program_passes(self):
        check(1, PLANTED, "-case", "Nothing", "-dll_append", LIBRARY)

    def test_check_notices(self):
        for ranks, case, message in (
            (2, "Leak", r"1 leaks\n\[ 1\] 48 bytes"),
            (2, "FalseExpectation", "exit [1-9]"),
            (1, "MissingError", "returned 0, not PETSC_ERR_USER"),
            (1, "EarlyExit", "did not reach its end"),
            (1, "Misspelt", "No case is named"),
        ):
            with self.subTest(case), self.assertRaisesRegex(AssertionError, message):
                check(ranks, PLANTED, "-case", case)

    def test_comparisons_notice_a_wrong_entry_on_any_rank(self):
        succeed(2, program(PLANTED), "-case", "WrongEntries")

    def test_success_a_signal_or_a_hang_is_no_refusal(self):
        for case, message, timeout in (
            ("Nothing", "no error", 120),
            ("Segfault", "by a signal", 120),
            ("Abort", "by a signal", 120),
            ("Hang", "no end after 1 s", 1),
        ):
            with self.subTest(case), self.assertRaisesRegex(AssertionError, message):
                refuse(2, program(PLANTED), "-case", case, timeout=timeout)

    def test_a_refusal_does_not_echo_the_options(self):
        """Or any error would seem to name the option that caused it."""
        output = refuse(1, program(PLANTED), "-case", "Refusal", "-never_read", "its_value")
        self.assertIn("A planted refusal", output)
        self.assertNotRegex(output, "-case|never_read|its_value")

    def test_layouts_give_their_nodes(self):
        for layout, first_ranks in (("2", "00"), ("1+2", "011"), ("2x2", "0022"), ("3%2", "010")):
            with self.subTest(layout):
                self.assertEqual(check(layout, PLANTED, "-case", "Nodes"), f"{first_ranks}all checks passed\n")
