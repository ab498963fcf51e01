"""Options alone speed up programs in other languages, and leave their answers as they were."""

import math
import os
import re
import shlex
import subprocess

from harness import LIBRARY, ROOT, InFolder, program, succeed
from languages import needs_fortran, python, slepc_flags

FOLDER = ROOT / "tests/languages"
SOLVER = ("-ksp_type", "cg", "-pc_type", "jacobi", "-ksp_rtol", 1e-10)


def findings(output):
    answer = re.search(r"^answer (.*)", output, re.MULTILINE)[1]
    return int(re.search(r"^iterations (\d+)", output, re.MULTILINE)[1]), [float(word) for word in answer.split()]


class Options(InFolder):
    def compare(self, *command):
        """Returns the stock answer."""
        stock_iterations, stock = findings(succeed(2, *command))
        self.assertGreater(stock_iterations, 5)
        for choice in (["-nodeaware"], ["-mat_type", "distdiag"]):
            output = succeed(2, *command, "-dll_append", LIBRARY, *choice, "-nodeaware_report")
            iterations, answer = findings(output)
            self.assertAlmostEqual(iterations, stock_iterations, delta=1)
            self.assert_close(answer, stock)
            products = re.search(r"^A x +(?:\d+ +){4}\w+ +(\d+)", output, re.MULTILINE)
            self.assertTrue(products, output)
            self.assertGreaterEqual(int(products[1]), iterations)
        return stock

    def assert_close(self, values, expected):
        self.assertEqual(len(values), len(expected))
        for value, reference in zip(values, expected):
            self.assertAlmostEqual(value / reference, 1, delta=1e-9)

    @needs_fortran
    def test_from_fortran(self):
        needed = subprocess.run(["readelf", "-d", program("languages/solve")], capture_output=True, check=True).stdout
        self.assertNotIn(b"libnodeaware", needed)
        self.compare(program("languages/solve"), *SOLVER)

    def test_from_petsc4py(self):
        self.compare(python(), FOLDER / "solve.py", *SOLVER)

    def test_a_script_can_enable_it(self):
        script = f"import nodeaware, runpy; nodeaware.enable(); runpy.run_path({str(FOLDER / 'solve.py')!r})"
        settings = {"PYTHONPATH": str(LIBRARY.parent / "python"), "PETSC_OPTIONS": "-nodeaware_report"}
        self.assertIn("\nA x ", succeed(2, python(), "-c", script, environment=settings))

    def test_in_slepc(self):
        compiler, includes, libraries = (shlex.split(os.environ[f"PETSC_{n}"]) for n in ("CC", "INCLUDES", "LIBS"))
        executable = self.folder / "eigenvalues"
        command = [*compiler, FOLDER / "eigenvalues.c", *slepc_flags(), *includes, *libraries, "-o", executable]
        subprocess.run(command, check=True, timeout=120)
        exact = [
            4 - 2 * math.cos(math.pi * i / 31) - 2 * math.cos(math.pi * j / 24) for i in (29, 30) for j in (22, 23)
        ]
        self.assert_close(self.compare(executable), sorted(exact, reverse=True)[:3])
