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
# Each has several settings, to keep the runs few.
LAYOUTS = (
    (1, {"order_x": "2,1,0", "order_y": "0,2,1", "order_z": "1,0,2"}),
    (2, {"axis_contiguous": 1, "process_grid": "2,1", "halo_width": 2}),
    (2, {"padding": "1,2,3", "process_grid": "1,2", "distributed_size": "5,6,5"}),
    (2, {"order_x": "1,2,0", "order_y": "2,0,1", "order_z": "2,1,0", "padding": 1, "remainder_last": 1}),
    (4, {"process_grid": "2,2", "column_major": 1, "remainder_last": 1}),
)
# The second rank's pencil is empty.
EMPTY = (2, {"size": "9,6,1", "process_grid": "1,2", "order_x": "2,0,1", "padding": 1})
IMPORTABLE = {"PYTHONPATH": str(BUILD / "lib/python"), "PYTHONDONTWRITEBYTECODE": "1"}


def words(settings):
    return [word for key, value in settings.items() for word in (f"-dm_pencil_{key}", value)]


class Sources(unittest.TestCase):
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

    def test_fields_under_every_layout(self):
        for ranks, settings in (*LAYOUTS, EMPTY):
            with self.subTest(**settings):
                output = succeed(ranks, program("languages/fields"), *WITH_FFTW, *words(settings))
                self.assertIn("all checks passed", output)
                self.assertEqual(set(re.findall(r"\b10\d\d\b", output)), {"1004", "1005"})

    def test_wrong_calls_on_fields_are_named(self):
        causes = ("needs four indices", "array of means", "one entry for each point", "viewer that the program")
        for number, cause in enumerate(causes, start=1):
            self.assertIn(cause, refuse(1, program("languages/fields"), "-misuse", number))

    @needs_fftw
    def test_the_tutorial_under_every_layout(self):
        for ranks, settings in LAYOUTS:
            with self.subTest(**settings):
                self.expect_the_schemes_errors(succeed(ranks, BUILD / "tutorials/derivatives", *words(settings)))

    def expect_the_schemes_errors(self, output):
        errors = {name: float(error) for name, error in re.findall(r"(\w+): largest error +(\S+)", output)}
        # Each scheme's modified wavenumber gives its error.
        angle = 2 * 2 * math.pi / 32
        differences = 2 * math.sin(angle) / angle
        self.assertAlmostEqual(errors["differences"] / (2 - differences), 1, delta=0.01)
        self.assertAlmostEqual(errors["compact"] / (2 - differences * 3 / (2 + math.cos(angle))), 1, delta=0.01)
        self.assertLess(errors["spectral"], 1e-12)


class Python(InFolder):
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

    def test_fields_under_every_layout(self):
        for ranks, settings in (*LAYOUTS, EMPTY):
            command = (python(), ROOT / "tests/languages/fields.py", *WITH_FFTW, *words(settings))
            with self.subTest(**settings):
                output = succeed(ranks, *command, environment=IMPORTABLE, directory=self.folder)
                self.assertEqual(output, "all checks passed\n")

    @needs_fftw
    def test_the_tutorial_under_every_layout(self):
        for ranks, settings in LAYOUTS:
            command = (python(), ROOT / "tutorials/poisson_fft.py", *words(settings))
            with self.subTest(**settings):
                self.assertLess(float(succeed(ranks, *command, environment=IMPORTABLE).split()[-1]), 1e-12)
