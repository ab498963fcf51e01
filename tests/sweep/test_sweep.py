"""The sweep gives each planted fault its verdict."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from harness import ROOT, InFolder, describe

HERE = Path(__file__).parent
KNOWN = "[planted]\ncases = */ex2.c -n 1 listed*\n  * leak\nreason = planted\ntolerance = 1e-2\n"
KNOWN += "[run again]\ncases = * sensitive\n  * wrong\nreason = planted\noptions = -steady\n"
VERDICTS = {
    "late": "same",
    "rounding": "same",
    "own_leak": "same",
    "listed": "known",
    "sensitive": "known",
    "varying": "varies",
    "broken": "stock-fails",
    "listed_but_wrong": "differs",
    "varying_and_wrong": "differs",
    "wrong": "differs",
    "swapped": "differs",
    "leak": "leaks",
    "error": "crashed",
    "crash": "crashed",
}


class Sweep(InFolder):
    def setUp(self):
        super().setUp()
        self.tutorials = self.folder / "src/ksp/ksp/tutorials"
        (self.tutorials / "output").mkdir(parents=True)
        (self.tutorials / "output/planted.out").write_text("value 1.\nend 0\n")
        shutil.copy(HERE / "planted.c", self.tutorials / "ex2.c")
        (self.folder / "known.ini").write_text(KNOWN)

    def sweep(self, status, *options, **environment):
        files = ("--cache", self.folder / "cache", "--known", self.folder / "known.ini")
        paths = {"PETSC_EXAMPLES": str(self.folder), "PYTHONPATH": f"{ROOT}/tests:{ROOT}/tests/upstream"}
        command = [str(word) for word in (sys.executable, HERE / "sweep.py", *files, *options)]
        settings = {**os.environ, **paths, **environment}
        result = subprocess.run(command, env=settings, capture_output=True, text=True, timeout=300, check=False)
        self.assertEqual((result.returncode, result.stderr), (status, ""), describe(result))
        return {kind: verdict for verdict, kind in re.findall(r"(?m)^\d+/\d+ (\S+) .* (\w+)$", result.stdout)}

    def test_verdicts(self):
        self.assertEqual(self.sweep(1, "--match", "(?<!hang)$"), VERDICTS)
        with self.subTest("each kind of failure is enough"):
            for kind in ("wrong", "leak", "crash"):
                self.assertEqual(len(self.sweep(1, "--match", f" (late|rounding|own_leak|listed|{kind})$")), 5)
            self.sweep(0, "--match", " (late|rounding|own_leak|listed|broken)$")
        with self.subTest("a sweep that compares nothing fails"):
            self.sweep(1, "--match", "broken")
            self.sweep(1, "--match", "nonesuch")
        with self.subTest("a recorded output excuses no fault"):
            found = self.sweep(1, "--recorded", "--match", " (rounding|wrong|leak|error)$")
            self.assertEqual(found, {"rounding": "recorded", "wrong": "differs", "leak": "leaks", "error": "crashed"})
        with self.subTest("a crash is kept, and a timeout is not"):
            self.sweep(0, "--match", "hang", "--stock-only")
            self.assertEqual(self.sweep(1, "--match", "hang", "--timeout", 1), {"hang": "hung"})
            self.assertEqual(self.sweep(1, "--match", "hang|crash", CURED="1"), {"hang": "same", "crash": "crashed"})
