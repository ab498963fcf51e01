"""Transforms, line solves and the direct Poisson solver."""

import os
import re
import shlex
import subprocess
import sys
import unittest

from harness import BUILD, LIBRARY, ROOT, InFolder, check, launch, program, refuse, succeed

sys.path.append(str(ROOT / "tests/upstream"))
from programs import executable

HAS_FFTW = "-DNODEAWARE_FFTW" in (BUILD / "config.mk").read_text()
needs_fftw = unittest.skipUnless(HAS_FFTW, "the library was built without FFTW")
QUICKLY = ("-dm_pencil_fft_effort", "estimate")
POISSON = ("-dll_append", LIBRARY, "-pc_type", "pencilpoisson", "-ksp_view", "-ksp_converged_reason")


def tutorial(name):
    return BUILD / "tutorials" / name


@needs_fftw
class Transforms(InFolder):
    def test_against_direct_sums(self):
        check(1, "pencil/transforms", "-seeds", 60, *QUICKLY)
        check(2, "pencil/transforms", "-seeds", 100, "-first_seed", 100, *QUICKLY)
        check("1+3+2", "pencil/transforms", "-seeds", 12, "-first_seed", 200, *QUICKLY)

    def test_several_blocks_of_lines(self):
        check(2, "pencil/transforms", "-seeds", 6, "-dm_pencil_size", "211,97,3", *QUICKLY)
        check(2, "pencil/transforms", "-seeds", 6, "-dm_pencil_size", "200,2,101", *QUICKLY)

    def test_pieces_that_cannot_be_read_in_place(self):
        check(3, "pencil/transforms", "-seeds", 12, "-vec_pencil_shared_memory", 0, *QUICKLY)

    def test_wisdom_is_kept_and_a_foreign_file_is_left_alone(self):
        path = self.folder / "wisdom"
        run = (2, tutorial("taylor_green"), "-ts_max_time", 0.05, "-dm_pencil_fft_wisdom", path)
        succeed(*run)
        plans = sorted(path.read_text().splitlines())
        self.assertGreater(len(plans), 5)
        succeed(*run)
        self.assertEqual(sorted(path.read_text().splitlines()), plans)
        path.write_text("notes")
        self.assertIn("ignored", launch(*run).stderr)
        self.assertEqual(path.read_text(), "notes")

    def test_the_program_may_use_and_clean_up_its_own_fftw(self):
        check(2, "pencil/own_fftw", *QUICKLY, environment={"MALLOC_PERTURB_": "77"})

    def test_beside_another_library_with_fftws_names(self):
        command = ("env", f"LD_PRELOAD={program('shims/other_fftw.so')}", program("pencil/transforms"), "-seeds", 12)
        self.assertIn("all checks passed", succeed(2, *command, *QUICKLY, "-dm_pencil_fft_wisdom", self.folder / "w"))

    def test_bad_options_stop_all_ranks(self):
        for options, words in (("kind sine,cosine", "takes 3 values"), ("complex", "even dof|unused")):
            result = launch(2, tutorial("taylor_green"), *f"-dm_pencil_fft_{options}".split(), "-options_left")
            self.assertRegex(result.stdout + result.stderr, words)


class LineSolves(unittest.TestCase):
    def test_whole_and_split_lines(self):
        check(1, "pencil/lines", "-seeds", 100)
        check(2, "pencil/lines", "-seeds", 150, "-first_seed", 100)
        check("1+3+2", "pencil/lines", "-seeds", 12, "-first_seed", 300)

    def test_long_lines_and_several_blocks(self):
        for size in ("211,97,3", "5,40,301"):
            check(2, "pencil/lines", "-seeds", 8, "-dm_pencil_size", size, "-dm_pencil_dof", 1)


class WithoutFftw(InFolder):
    def test_a_clear_error(self):
        """Links the library again, with the two files that know of FFTW compiled as if it were absent."""
        replaced = [ROOT / "src/pencil/fft" / name for name in ("plans.c", "wisdom.c")]
        sources = [path for part in ("src", "plugins") for path in (ROOT / part).rglob("*.c") if path not in replaced]
        sources = [path for path in sources if not path.stem.endswith("_module")]
        objects = [BUILD / "obj" / path.relative_to(ROOT).with_suffix(".o") for path in sources]
        flags = [word for name in ("CC", "INCLUDES") for word in shlex.split(os.environ[f"PETSC_{name}"])]
        library = self.folder / LIBRARY.name
        inputs = [*replaced, *(path for path in objects if path.parent.name not in ("io", "cuda", "hip", "loader"))]
        command = [
            *flags,
            *os.environ["NUMBER_TYPES"].split(),
            f"-I{ROOT}/src",
            "-shared",
            "-fPIC",
            *inputs,
            *shlex.split(os.environ["PETSC_LIBS"]),
        ]
        subprocess.run([*command, "-o", library], check=True, timeout=120)
        output = refuse(2, program("mat/solve"), "-dll_append", library, "-dof", 1, "-pc_type", "pencilpoisson")
        self.assertIn("built without FFTW", output)


@needs_fftw
class Poisson(unittest.TestCase):
    def test_random_operators(self):
        check(1, "pencil/poisson", "-seeds", 300)
        check(2, "pencil/poisson", "-seeds", 300, "-first_seed", 300)
        check("1+3+2", "pencil/poisson", "-seeds", 12, "-first_seed", 600)

    def test_without_a_matrix(self):
        check(1, "pencil/matrix_free", "-seeds", 100, *QUICKLY)
        check(2, "pencil/matrix_free", "-seeds", 100, "-first_seed", 100, *QUICKLY)
        check(2, "pencil/matrix_free", "-seeds", 3, "-dm_pencil_size", "70,37,9", "-dm_pencil_dof", 1, *QUICKLY)
        check("1+3+2", "pencil/matrix_free", "-seeds", 8, "-first_seed", 200, *QUICKLY)

    def solve(self, name, options):
        output = succeed(2, executable(f"ksp/ksp/tutorials/{name}"), *POISSON, "-ksp_rtol", 1e-8, *options.split())
        return int(re.search(r"CONVERGED_\w+ iterations (\d+)", output)[1]), "exact: the operator" in output

    def test_unmodified_programs(self):
        self.assertEqual(self.solve("ex45", "-da_grid_x 12 -da_grid_y 9 -da_grid_z 17"), (1, True))
        self.assertEqual(self.solve("ex34", ""), (1, True))
        self.assertEqual(self.solve("ex50", "-da_grid_x 20 -da_grid_y 13"), (1, True))

    def test_what_it_cannot_read_stops_all_ranks(self):
        self.assertIn("needs a DMDA", refuse(2, executable("ksp/ksp/tutorials/ex2"), *POISSON))
