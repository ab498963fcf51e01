"""The Fortran and Python modules of the pencil DM, and their tutorials."""

import math
import re
import subprocess
import unittest

from harness import BUILD, LIBRARY, ROOT, InFolder, check, program, refuse, succeed
from languages import HAS_FFTW, PETSC_PREFIX, needs_fftw, needs_fortran, python

WITH_FFTW = ("-with_fftw", "-dm_pencil_fft_effort", "estimate") if HAS_FFTW else ()
# The last has empty pencils.
CASES = (
    (1, ()),
    ("2+2", ("-dm_pencil_axis_contiguous", "-dm_pencil_padding", "2,0,1", "-dm_pencil_process_grid", "2,2")),
    (3, ("-dm_pencil_size", "3,2,1", "-dm_pencil_padding", "1", "-dm_pencil_order_x", "2,0,1")),
)
IMPORTABLE = {"PYTHONPATH": str(BUILD / "lib/python"), "PYTHONDONTWRITEBYTECODE": "1"}
HEADERS = "".join((ROOT / "include/nodeaware" / name).read_text() for name in ("dmpencil.h", "pencilsolvers.h"))


class Sources(unittest.TestCase):
    def test_the_modules_have_the_headers_enums(self):
        fortran = "".join(path.read_text() for path in (ROOT / "bindings/fortran").glob("*.F90"))
        lists = [re.findall(r"DM_PENCIL_\w+", body) for body in re.findall(r"enum {(.*?)}", HEADERS, re.DOTALL)]
        expected = {name: str(value) for names in lists for value, name in enumerate(names)}
        self.assertEqual(dict(re.findall(r"(DM_PENCIL_\w+) = (\d+)", fortran)), expected)
        kinds = re.search(r"Kind = Literal\[(.*)\]", (ROOT / "bindings/python/nodeaware/pencil.py").read_text())[1]
        self.assertIn([f"DM_PENCIL_TRANSFORM_{kind.upper()}" for kind in re.findall(r"\w+", kinds)], lists)

    def test_a_failing_fortran_compiler_is_no_error(self):
        answer = subprocess.run(
            [ROOT / "config/configure-fortran", "/dev/null", PETSC_PREFIX, "-lno_such_library"],
            capture_output=True,
            text=True,
            timeout=60,
            check=True,
        )
        self.assertRegex(answer.stdout, r"\APETSC_FC :=\nNO_FORTRAN := \w.*\n\Z")


@needs_fortran
class Fortran(InFolder):
    def test_every_subroutine(self):
        for layout, options in CASES:
            with self.subTest(layout=layout):
                check(layout, "languages/pencils", *WITH_FFTW, *options, directory=self.folder)
        self.assertIn("nodeaware pencil tuning", (self.folder / "tuning.txt").read_text())

    def test_wrong_calls_are_named(self):
        for number, cause in enumerate(("needs four indices", "holds X pencils", "one entry for each point"), start=1):
            self.assertIn(cause, refuse(1, program("languages/pencils"), "-misuse", number))

    @needs_fftw
    def test_the_tutorial(self):
        output = succeed(2, BUILD / "tutorials/derivatives", "-dm_pencil_process_grid", "1,2")
        errors = {name: float(error) for name, error in re.findall(r"(\w+): largest error +(\S+)", output)}
        # Each scheme's modified wavenumber gives its error.
        angle = 2 * 2 * math.pi / 32
        differences = 2 * math.sin(angle) / angle
        self.assertAlmostEqual(errors["differences"] / (2 - differences), 1, delta=0.01)
        self.assertAlmostEqual(errors["compact"] / (2 - differences * 3 / (2 + math.cos(angle))), 1, delta=0.01)
        self.assertLess(errors["spectral"], 1e-12)


class Python(unittest.TestCase):
    def test_every_function(self):
        for layout, options in CASES:
            command = (python(), ROOT / "tests/languages/pencils.py", *WITH_FFTW, *options)
            with self.subTest(layout=layout):
                output = succeed(layout, *command, "-malloc_dump", environment=IMPORTABLE)
                self.assertEqual(output, f"all checks passed with {LIBRARY.parent.resolve() / LIBRARY.name}\n")

    @needs_fftw
    def test_the_tutorial_with_the_library_also_appended(self):
        command = (python(), ROOT / "tutorials/poisson_fft.py", "-dll_append", LIBRARY)
        self.assertLess(float(succeed(2, *command, environment=IMPORTABLE).split()[-1]), 1e-12)
