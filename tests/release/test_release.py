"""Programs, options and stored files of release 0.1.0 still work. That release wrote the files in stored/."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from harness import (
    HAS_WIDE_INDICES,
    IS_COMPLEX,
    LIBRARY,
    PETSC_CONFIGURATION,
    ROOT,
    SOLVER,
    InFolder,
    check,
    describe,
    launch,
    program,
    succeed,
)

sys.path.append(str(ROOT / "tests/hardening"))
from listing import LAYOUT, OPTION, PARTS, listed_options

HERE = Path(__file__).parent
HEADER = (HERE / "nodeaware_0_1.h").read_text()
IS_REAL_DOUBLE = not IS_COMPLEX and "#define PETSC_USE_REAL_DOUBLE" in PETSC_CONFIGURATION


def run(*words, **settings):
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=120, check=False, **settings)
    assert result.returncode == 0, describe(result)
    return result.stdout


def rows(name):
    return [line.split() for line in (HERE / name).read_text().splitlines() if not line.startswith("#")]


class Programs(unittest.TestCase):
    def test_todays_headers_agree_with_the_releases(self):
        """A declaration or a macro may be repeated only as it was."""
        constants = re.findall(r"(\w+) += (\d+)", HEADER)
        macros = re.findall(r"#define (\w+).*", HEADER)
        lines = ["#include <nodeaware.h>"]
        lines += [f'_Static_assert({name} == {value}, "{name}");' for name, value in constants]
        lines += [f"const char *const has_{name} = {name};" for name in macros]
        lines += re.findall(r"#define .*|PETSC_EXTERN[^;]*;", HEADER)
        flags = [word for name in ("CC", "INCLUDES") for word in shlex.split(os.environ[f"PETSC_{name}"])]
        run(*flags, f"-I{ROOT}/include", "-Werror", "-fsyntax-only", "-x", "c", "-", input="\n".join(lines))

    def test_the_soname_has_every_symbol(self):
        library = LIBRARY.with_name("libnodeaware.so.0")
        self.assertIn("soname: [libnodeaware.so.0]", run("readelf", "-d", library, env={**os.environ, "LC_ALL": "C"}))
        table = [
            line.split() for line in run("nm", "--dynamic", "--defined-only", "--print-size", library).splitlines()
        ]
        sizes = {words[-1]: int(words[1], 16) for words in table}
        self.assertEqual(set(re.findall(r"PetscErrorCode (\w+)\(", HEADER)) - set(sizes), set())
        lists = {name: 8 * int(length) for name, length in re.findall(r"\*const (\w+)\[(\d+)\]", HEADER)}
        self.assertEqual(len(lists), 4)
        self.assertEqual({name: sizes.get(name) for name in lists}, lists)

    def test_a_linked_program_runs(self):
        check(2, "release/program", "-dll_append", LIBRARY)

    def test_python_functions_keep_their_parameters(self):
        module = ast.parse((ROOT / "bindings/python/nodeaware/pencil.py").read_text())
        functions = {node.name: node.args for node in module.body if isinstance(node, ast.FunctionDef)}
        for name, *parameters in rows("python.txt"):
            today = [each.arg for each in functions[name].args + functions[name].kwonlyargs]
            self.assertEqual([each for each in today if each in parameters], parameters, name)


class Options(InFolder):
    def test_each_is_read_and_its_values_are_accepted(self):
        trials = [(part, " ".join(words)) for part, *words in rows("options.txt") if part in PARTS]
        self.assertEqual(
            {name for _, text in trials for name in re.findall(OPTION, text)} - set(listed_options()), set()
        )
        words = [word for trial in trials for word in trial]
        output = succeed(LAYOUT, program("hardening/options"), *words, directory=self.folder)
        self.assertEqual(re.findall(r"^= (.*)", output, re.MULTILINE), ["accepted"] * len(trials))

    def test_the_solvers_command_line(self):
        (self.folder / "A.mtx").write_text("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 3\n2 2 4\n")
        (self.folder / "b.mtx").write_text("%%MatrixMarket matrix array real general\n2 1\n6\n2\n")
        output = succeed(1, SOLVER, "-f", "A.mtx", "-check_only", directory=self.folder)
        self.assertEqual(output, "2 x 2, 2 entries, Frobenius norm 5.000000e+00\n")
        succeed(1, SOLVER, "-f", "A.mtx", "-rhs", "b.mtx", "-solution", "x.mtx", directory=self.folder)
        solution = [float(line.split()[0]) for line in (self.folder / "x.mtx").read_text().splitlines()[-2:]]
        self.assertEqual([round(value, 5) for value in solution], [2, 0.5])


@unittest.skipUnless(IS_REAL_DOUBLE, "the stored files are those of real scalars in double precision")
class StoredFiles(InFolder):
    @unittest.skipIf(HAS_WIDE_INDICES, "the file has 32-bit indices")
    def test_a_field_in_petsc_binary_is_read_and_written_alike(self):
        check(3, "release/program", "-load", HERE / "stored/field.bin", "-store", self.folder / "field.bin")
        self.assertEqual((self.folder / "field.bin").read_bytes(), (HERE / "stored/field.bin").read_bytes())

    @unittest.skipUnless("#define PETSC_HAVE_HDF5 " in PETSC_CONFIGURATION, "PETSc was built without HDF5")
    def test_a_field_in_hdf5_is_read(self):
        check(2, "release/program", "-load", HERE / "stored/field.h5")

    def test_a_tuning_cache_spares_the_search(self):
        cache = shutil.copy(HERE / "stored/tuning-cache", self.folder)
        tuning = ("-dm_pencil_autotune", "-dm_pencil_autotune_view", "-dm_pencil_autotune_cache", cache)
        halos = ("-dm_pencil_autotune_for", "halos", "-dm_pencil_halo_width", "1,1,1")
        lines = Path(cache).read_text().splitlines()[1:]
        for (layout, options), line in zip(((2, ()), ("1+1", halos)), lines):
            _, process_rows, backend = line.split()
            result = launch(layout, program("release/program"), *tuning, *options)
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            self.assertRegex(result.stdout, rf"{process_rows} x \d +{backend} .*cache")
