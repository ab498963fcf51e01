"""make install, uninstall and dist, and what the library exports."""

import os
import re
import shlex
import shutil
import sys
import tarfile

from harness import BUILD, LIBRARY, ROOT, program, succeed
from installations import MAKE, PEAK, VERSION, Installation, run

sys.path.append(str(ROOT / "tests/languages"))
from languages import needs_fortran, python


def make(*words):
    return run(*MAKE, *words)


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or path.is_file()}


class Install(Installation):
    def install(self):
        """As a packager does: into a staging folder, and from there to the prefix."""
        prefix, stage = self.folder / "prefix", self.folder / "stage"
        make("install", f"PREFIX={prefix}", f"DESTDIR={stage}")
        self.assertFalse(prefix.exists())
        (stage / prefix.relative_to("/")).rename(prefix)
        self.assertEqual(files_in(stage), set())
        return prefix

    def flags(self, prefix, package):
        self.need("pkg-config")
        settings = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
        return shlex.split(run("pkg-config", "--cflags", "--libs", package, environment=settings))

    def test_exports_what_the_headers_declare(self):
        headers = "".join(path.read_text() for path in (ROOT / "include").rglob("*.h"))
        declared = set(re.findall(r"PETSC_EXTERN[^(;]*?(\w+)[(\[;]", headers))
        exported = {line.split()[-1] for line in run("nm", "--dynamic", "--defined-only", LIBRARY).splitlines()}
        self.assertEqual(exported, declared | {"PetscDLLibraryRegister_nodeaware"})

    def test_the_solver_runs_and_a_cmake_project_links(self):
        prefix = self.install()
        self.assertEqual((prefix / "lib/libnodeaware.so").resolve().name, f"libnodeaware.so.{VERSION}")
        self.assertNotIn(str(BUILD), run("ldd", prefix / "bin/nodeaware-solve"))
        self.check_solver(prefix)
        self.check_cmake_project(prefix)

    def test_appending_finds_a_device_library_beside_it(self):
        prefix = self.install()
        shutil.copy(BUILD / "lib/libnodeaware_checking.so", prefix / "lib/libnodeaware_beside.so")
        options = ("-nodeaware", "-nodeaware_executor", "beside", "-info", ":sys")
        output = succeed(1, program("mat/solve"), "-dll_append", prefix / "lib/libnodeaware.so", *options)
        self.assertIn("The beside executor runs on", output)

    def test_a_prefix_with_a_space(self):
        prefix = self.folder / "a b"
        make("install", f"PREFIX={prefix}")
        command = (*shlex.split(os.environ["PETSC_CC"]), ROOT / "tutorials/laplacian.c")
        run(*command, *self.flags(prefix, "nodeaware"), "-o", self.folder / "laplacian")
        self.assertIn(PEAK, succeed(2, self.folder / "laplacian"))

    @needs_fortran
    def test_a_fortran_program_links(self):
        command = (*shlex.split(os.environ["PETSC_FC"]), ROOT / "tests/languages/pencils.F90")
        run(*command, *self.flags(self.install(), "nodeaware-fortran"), "-o", "pencils", directory=self.folder)
        self.assertIn("all checks passed", succeed(1, self.folder / "pencils", directory=self.folder))

    def test_python_imports_it(self):
        interpreter, prefix = python(), self.install()
        settings = {"PYTHONPATH": str(prefix / "lib/python")}
        output = succeed(1, interpreter, ROOT / "tests/languages/pencils.py", environment=settings)
        self.assertIn(f"all checks passed with {prefix.resolve()}/lib/libnodeaware.so", output)
        make("uninstall", f"PREFIX={prefix}")
        self.assertEqual(list((prefix / "lib/python").iterdir()), [])

    def test_uninstall_removes_only_what_was_installed(self):
        others = {"opt/lib/libother.so", "opt/include/nodeaware/mine.h"}
        settings = ("PREFIX=/opt", "PYTHON_DIR=/site", f"DESTDIR={self.folder}")
        # The second time replaces the first.
        make("install", *settings)
        make("install", *settings)
        self.assertTrue(
            (self.folder / "site/nodeaware/libnodeaware.so.0").samefile(self.folder / "opt/lib" / LIBRARY.name)
        )
        for name in others:
            (self.folder / name).touch()
        make("uninstall", *settings, "PETSC_DIR=/no/petsc", f"BUILD={self.folder}/unused")
        self.assertEqual(files_in(self.folder), others)

    def test_the_archive_holds_the_last_commit(self):
        self.need_checkout()
        make("dist", "PETSC_DIR=/no/petsc", f"BUILD={self.folder}")
        with tarfile.open(self.folder / f"nodeaware-{VERSION}.tar.gz") as archive:
            names = {member.name for member in archive if not member.isdir()}
        committed = run("git", "-C", ROOT, "ls-tree", "-r", "--name-only", "HEAD").splitlines()
        self.assertEqual(names, {f"nodeaware-{VERSION}/{name}" for name in committed})

    def test_the_recipe_has_the_makefiles_version(self):
        self.assertIn(f"\n  version: {VERSION}\n", (ROOT / "config/recipe/recipe.yaml").read_text())
