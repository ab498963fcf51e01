"""tests/run.py counts planted tests rightly, and it and the benchmarks refuse a name that they do not have."""

import os
import shutil
import subprocess
import sys

from harness import ROOT, InFolder

PLANTED = """
import sys, unittest

class Planted(unittest.TestCase):
    def test_sound(self): pass
    def test_wrong(self): assert False
    def test_raises(self): raise OSError
    def test_exits(self): sys.exit(0)
    def test_skips(self): self.skipTest("planted")
    def test_subtest(self):
        with self.subTest(): assert False
    def test_cleanup(self): self.addCleanup(self.fail)
    @unittest.expectedFailure
    def test_known(self): assert False
    @unittest.expectedFailure
    def test_mended(self): pass

class Unprepared(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError
    def test_unreached(self): pass
"""


def python(*arguments, **environment):
    """The exit code and the last line of output."""
    settings = {"env": {**os.environ, **environment}, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    result = subprocess.run([sys.executable, *arguments], **settings, text=True, timeout=120, check=False)
    return result.returncode, result.stdout.splitlines()[-1]


class Runner(InFolder):
    def setUp(self):
        super().setUp()
        self.script = shutil.copy(ROOT / "tests/run.py", self.folder)
        (self.folder / "subject").mkdir()
        (self.folder / "subject/test_planted.py").write_text(PLANTED)

    def test_each_outcome_is_counted(self):
        self.assertEqual(python(self.script), (1, "1 passed, 7 failed, 2 skipped"))
        self.assertEqual(python(self.script, "sound", "skips"), (0, "1 passed, 0 failed, 1 skipped"))
        self.assertEqual(python(self.script, "skips"), (1, "0 passed, 0 failed, 1 skipped"))

    def test_a_file_that_cannot_be_imported_fails(self):
        (self.folder / "subject/test_broken.py").write_text("import nonesuch")
        self.assertEqual(python(self.script, "sound"), (1, "1 passed, 1 failed, 0 skipped"))

    def test_python_must_keep_its_assertions(self):
        self.assertEqual(python(self.script, "wrong", PYTHONOPTIMIZE="1")[0], 1)

    def test_a_word_that_matches_nothing_is_an_error(self):
        self.assertEqual(python(self.script, "sound", "suond"), (1, "No test has this in its name: suond"))
        status, line = python(ROOT / "tests/bench/run.py", "nonesuch", PYTHONPATH=f"{ROOT}/tests:{ROOT}/tests/upstream")
        self.assertEqual((status, line.split(":")[0]), (1, "The benchmarks are"))
