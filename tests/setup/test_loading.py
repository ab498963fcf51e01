"""Loading the library leaves the process as it was, wherever the library lies."""

import os
import re
import shutil
import sys
import unittest
from pathlib import Path

from harness import LIBRARY, InFolder, program, refuse, succeed
from installations import run

CORE = LIBRARY.with_name("libnodeaware-core.so")
HOST = (sys.executable, Path(__file__).with_name("host.py"))
SOLVE = (program("mat/solve"), "-dm_mat_type", "distdiag")


def needed(library):
    return set(re.findall(r"\(NEEDED\).*\[(lib[a-z_0-9]+)", run("readelf", "-d", library)))


def petsc_library():
    return re.search(r"libpetsc\S* => (.*) \(", run("ldd", CORE))[1]


@unittest.skipIf(os.environ.get("SANITIZE"), "the sanitizers' libraries must be in the program from its start")
class Process(unittest.TestCase):
    def test_no_symbol_becomes_global_and_no_other_library_is_loaded(self):
        stock, ours = (
            set(succeed(1, *HOST, petsc_library(), environment={"PETSC_OPTIONS": options}).splitlines())
            for options in ("", f"-dll_append {LIBRARY}")
        )
        self.assertIn("PetscInitialize is local", stock)
        self.assertEqual(ours ^ stock, {LIBRARY.resolve().name, CORE.name})

    def test_fftw_and_openmp_wait_until_they_are_used(self):
        """This PETSc may have brought both already."""
        self.assertLessEqual(needed(LIBRARY), {"libc", "libdl"})
        self.assertEqual([name for name in needed(CORE) if re.search("fftw|omp$|omp5", name)], [])

    def test_a_petsc_that_nothing_started_is_refused(self):
        """That is what the core finds when the program's PETSc is another one, and is not global."""
        output = refuse(1, *HOST, petsc_library(), LIBRARY)
        self.assertRegex(output, r"built for PETSc 3\.\d\d \(.*but this program runs another PETSc")


class Folders(InFolder):
    def test_a_moved_folder_with_a_space_through_a_link(self):
        shutil.copytree(LIBRARY.parent, self.folder / "a b", symlinks=True, ignore=shutil.ignore_patterns("python"))
        (self.folder / LIBRARY.name).symlink_to(f"a b/{LIBRARY.name}")
        options = ("-dll_append", f"./{LIBRARY.name}", "-nodeaware_executor", "checking")
        self.assertIn("type mpiaijdistdiag", succeed(2, *SOLVE, *options, directory=self.folder))

    def test_a_loader_without_its_core_says_so(self):
        output = refuse(2, *SOLVE, "-dll_append", shutil.copy(LIBRARY, self.folder))
        self.assertIn(f"nodeaware cannot start: {self.folder.resolve()}/{CORE.name}", output)
