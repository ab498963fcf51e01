"""PETSc's own programs give their stock output on our code: one test for each case in each mode."""

import dataclasses
import os
import tempfile
import unittest
from unittest import mock

from cases import CASES, SAVE_SQUARE
from comparison import differences
from programs import examples_folder
from runner import Mode, check

DISTDIAG = Mode(
    "distdiag",
    "-mat_type distdiag -dm_mat_type distdiag",
    events=("DistDiagKernel", "DistDiagPack"),
    layouts={4: "2+2"},
)
EVERYWHERE = Mode("everywhere", "-nodeaware", events=DISTDIAG.events, layouts={3: "2+1", 4: "2+2"})
THREESTEP = Mode(
    "threestep",
    f"{DISTDIAG.options} -sf_type nodeaware -sf_nodeaware_strategy threestep",
    events=("NodeAwarePlan", "NodeAwareFinish"),
    layouts={2: "1+1", 3: "2+1", 4: "2+2"},
)
VECTORS = Mode("vectors", "-vec_type pencil -dm_vec_type pencil", events=())
MODES = (DISTDIAG, EVERYWHERE, THREESTEP)


class Programs(unittest.TestCase):
    """Filled in below."""


def add_test(case, mode):
    name = f"test_{mode.name}_{case.name}"
    assert not hasattr(Programs, name), f"two cases are named {case.name}"
    setattr(Programs, name, lambda self: check(case, mode))


for each_mode in MODES:
    for each_case in CASES:
        if each_case.ranks > 1 or each_mode is not THREESTEP:
            add_test(each_case, each_mode)


for each_case in [case for case in CASES if "tutorials" in case.program][::4]:
    add_test(each_case, VECTORS)


class ChecksCanFail(unittest.TestCase):
    OUTPUT = "  type: mpiaij\n  7 KSP Residual norm 1.234567e-03\nerror 1e-14 iterations 100000\n"

    def test_rounding_and_our_type_name_pass(self):
        for old, new in (("1.234567e-03", "0.00123457"), ("1e-14", "0."), ("mpiaij", "mpiaijdistdiag")):
            with self.subTest(new):
                self.assertEqual(differences(self.OUTPUT, self.OUTPUT.replace(old, new)), [])

    def test_any_other_change_is_found(self):
        numbers = (("1.234567", "1.2347"), ("1.234567", "-1.234567"), ("1e-14", "1e-9"), ("100000", "100001"))
        words = (("1e-14", "nan"), ("mpiaij", "seqaijdistdiag"), (" 100000", ""), ("100000\n", "100000\nmore\n"))
        for old, new in (*numbers, *words, ("error 1e-14 iterations 100000\n", "")):
            with self.subTest(old=old, new=new):
                self.assertEqual(len(differences(self.OUTPUT, self.OUTPUT.replace(old, new))), 1)

    def assert_mode_fails(self, options, message):
        with self.assertRaisesRegex(AssertionError, message):
            check(SAVE_SQUARE, dataclasses.replace(DISTDIAG, options=options))

    def test_a_slightly_different_solve_fails(self):
        self.assert_mode_fails(f"{DISTDIAG.options} -sub_pc_factor_levels 1", "lines differ")

    def test_a_different_file_fails(self):
        self.assert_mode_fails(f"{DISTDIAG.options} -ksp_view_mat ascii:{SAVE_SQUARE.writes}", "square differs")

    def test_a_run_that_does_not_use_our_kernels_fails(self):
        self.assert_mode_fails("", "DistDiagKernel never ran")

    def test_a_case_with_a_misspelt_option_fails(self):
        with self.assertRaisesRegex(AssertionError, "ignores.*-pc_tpye"):
            check(dataclasses.replace(SAVE_SQUARE, options=f"{SAVE_SQUARE.options} -pc_tpye sor"), DISTDIAG)

    def test_missing_programs_skip_but_fail_in_ci(self):
        for ci, outcome in (("", unittest.SkipTest), ("true", AssertionError)):
            with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, PETSC_EXAMPLES=empty, CI=ci):
                with self.assertRaises((unittest.SkipTest, AssertionError)) as caught:
                    examples_folder()
                self.assertIsInstance(caught.exception, outcome)
                self.assertIn("apt-get install", str(caught.exception))
