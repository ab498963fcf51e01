"""tools/demo, on problems small enough for a test."""

import os
import re
import subprocess

import harness
from fixtures import BANNER, FileTest, array, coordinate


def demo(ranks, matrix="", **environment):
    return subprocess.run(
        [str(harness.ROOT / "tools" / "demo"), str(ranks), str(matrix)],
        env={**os.environ, "DEMO_GRID": "12", "DEMO_TIMEOUT": "60", **environment},
        capture_output=True,
        text=True,
        timeout=200,
        check=False,
    )


class Demo(FileTest):
    def compare(self, ranks, matrix=""):
        result = demo(ranks, matrix)
        self.assertEqual(result.returncode, 0, harness.describe(result))
        self.assertRegex(result.stdout, r"Matrix type +(seq|mpi)aij +(seq|mpi)aijdistdiag\n")
        self.assertRegex(result.stdout, r"Iterations +(\d+) +\1\n")
        self.assertRegex(result.stdout, r"True residual +\S+e\S+ +\S+e\S+\n")
        self.assertRegex(result.stdout, r"Ratio +\d+\.\d\dx")
        return result.stdout

    def test_built_in_problem_ends_with_the_options_to_paste(self):
        output = self.compare(2)
        self.assertIn("1728 x 1728", output)
        self.assertNotIn("converge", output)
        pasted = re.findall(r"-dll_append (.+) (-\w+(?: distdiag)?)", output.replace("\\", ""))
        self.assertEqual(
            pasted,
            [
                (str(harness.LIBRARY), option)
                for option in ("-mat_type distdiag", "-dm_mat_type distdiag", "-nodeaware")
            ],
        )

    def test_more_ranks_than_cores(self):
        cores = len(os.sched_getaffinity(0))
        if cores > 16:
            self.skipTest("too many cores to crowd")
        self.assertIn(f"{cores + 1} ranks share", self.compare(cores + 1))

    def test_rectangular_file_with_a_space_in_its_name(self):
        self.assertIn("lsqr", self.compare(1, self.write(array(1, 2, [1, 2]), "my matrix.mtx")))

    def test_says_when_neither_run_converges(self):
        # The matrix maps its own right-hand side to zero, so GMRES can make no progress.
        self.assertIn("Neither run converged", self.compare(1, self.write(coordinate(2, 2, [(0, 1, 1)]))))

    def test_failures_are_explained(self):
        bad = self.write(BANNER + "1 1 1\n2 1 1\n")
        for result, message in (
            (demo(2, bad), f"{bad}:3: "),
            (demo("two"), "NP must be"),
            (demo(1, DEMO_TIMEOUT="0.01", DEMO_GRID="100"), "DEMO_TIMEOUT"),
        ):
            self.assertEqual(result.returncode, 1, harness.describe(result))
            self.assertIn(message, result.stderr)
