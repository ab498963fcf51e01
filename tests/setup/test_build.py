"""Finding PETSc, and refusing a PETSc that the library was not built for."""

import gzip
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, LIBRARY, ROOT, InFolder, program, refuse, succeed

COMPILER = shlex.split(os.environ["PETSC_CC"])


def run(*words, **settings):
    return subprocess.run(
        [str(word) for word in words], capture_output=True, text=True, timeout=300, check=False, **settings
    )


class Build(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def test_a_wrong_petsc_dir_is_named(self):
        result = run(ROOT / "config/configure", env={**os.environ, "PETSC_DIR": self.folder, "PETSC_ARCH": "arch"})
        self.assertNotEqual(result.returncode, 0)
        self.assertIn(f"No built PETSc in {self.folder}/arch", result.stderr)

    def configure_with_system_petsc(self, version):
        """The errors of a checkout whose installer does nothing."""
        (self.folder / "PETSc.pc").write_text(f"prefix=/system\nName: PETSc\nDescription: any\nVersion: {version}\n")
        (self.folder / "config").mkdir(exist_ok=True)
        shutil.copy(ROOT / "config/configure", self.folder / "config")
        shutil.copy(shutil.which("true"), self.folder / "config/create-environment")
        settings = {"PATH": os.environ["PATH"], "PKG_CONFIG_LIBDIR": self.folder}
        return run(self.folder / "config/configure", env=settings).stderr

    def test_an_old_system_petsc_is_passed_over(self):
        if not shutil.which("pkg-config"):
            self.skipTest("pkg-config is not installed")
        errors = self.configure_with_system_petsc("3.15.5")
        self.assertIn("Passing over the system's PETSc 3.15.5: nodeaware needs 3.18 or later.", errors)
        self.assertIn(f"No built PETSc in {self.folder}/.env", errors)

    def test_a_system_petsc_of_3_18_is_used_unless_the_checkout_has_its_own(self):
        if not shutil.which("pkg-config"):
            self.skipTest("pkg-config is not installed")
        self.assertIn("No built PETSc in /system", self.configure_with_system_petsc("3.18.5"))
        (self.folder / ".env").mkdir()
        (self.folder / ".env/.complete").touch()
        self.assertIn(f"No built PETSc in {self.folder}/.env", self.configure_with_system_petsc("3.18.5"))

    def test_without_an_installer_it_prints_the_command(self):
        for name in ("bash", "head", "cat"):
            (self.folder / name).symlink_to(shutil.which(name))
        result = run(ROOT / "config/create-environment", self.folder / "env", env={"PATH": self.folder})
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("micro.mamba.pm/install.sh", result.stderr)

    def test_the_installer_gets_a_path_that_it_cannot_take_for_a_name(self):
        installer = self.folder / "micromamba"
        installer.write_text('#!/bin/sh\nwhile [ "$1" != --prefix ]; do shift; done\nmkdir "$2" && echo "prefix $2"\n')
        installer.chmod(0o755)
        settings = {"PATH": f"{self.folder}:{os.environ['PATH']}"}
        result = run(ROOT / "config/create-environment", "env", env=settings, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn(f"prefix {self.folder.resolve()}/env", result.stdout)

    def refusal(self, impostor):
        """Loads the library into a program in which one of PETSc's functions answers as another build would."""
        source = self.folder / "impostor.c"
        source.write_text(f"#include <petscsys.h>\n{impostor}\n")
        includes = shlex.split(os.environ["PETSC_INCLUDES"])
        result = run(*COMPILER, *includes, "-shared", "-fPIC", source, "-o", self.folder / "impostor.so")
        self.assertEqual(result.returncode, 0, result.stderr)
        preload = f"LD_PRELOAD={self.folder}/impostor.so"
        return refuse(2, "env", preload, program("mat/solve"), "-dll_append", LIBRARY)

    def test_refuses_another_version(self):
        output = self.refusal(
            "PetscErrorCode PetscGetVersionNumber(PetscInt *major, PetscInt *minor, PetscInt *patch, PetscInt *release)"
            "{ *major = 3; *minor = 7; return 0; }"
        )
        self.assertRegex(output, r"built for PETSc 3\.\d\d \(.*but this program runs PETSc 3\.7 \(")

    def test_refuses_other_number_types(self):
        output = self.refusal(
            "PetscErrorCode PetscDataTypeGetSize(PetscDataType type, size_t *size) { *size = 2; return 0; }"
        )
        self.assertRegex(output, r"\d\d-bit indices\), but this program runs .* 16-bit precision, 16-bit indices")


class OptionalParts(InFolder):
    def script(self, name, text):
        path = self.folder / name
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path

    def test_each_part_that_cannot_build_is_left_out_with_one_line(self):
        """With PETSc's compiler wrapped so that it lacks zlib, FFTW and OpenMP, and an nvcc that compiles nothing."""
        refusing = 'case " $* " in *" -lz "* | *" -lfftw3"* | *" -fopenmp "*) exit 1 ;; esac'
        compiler = self.script("cc", f'{refusing}\nexec {os.environ["PETSC_CC"]} "$@"')
        nvcc = self.script("nvcc", '[ "$1" = --version ] || { printf "note\\nfatal: no cc1plus\\nmore\\n" && exit 1; }')
        prefix = Path(os.environ["PETSC_PREFIX"])
        variables = Path("lib/petsc/conf/petscvariables")
        (self.folder / variables.parent).mkdir(parents=True)
        (self.folder / variables).write_text(f"{(prefix / variables).read_text()}\nCC = {compiler}\nFC =\n")
        (self.folder / "include").symlink_to(prefix / "include")
        settings = (f"PETSC_DIR={self.folder}", f"BUILD={self.folder}/build", f"NVCC={nvcc}")
        result = run("make", "-C", ROOT, "--dry-run", *settings, env={"PATH": os.environ["PATH"]})
        self.assertEqual(result.returncode, 0, result.stderr)
        reasons = re.findall(r"^Leaving out [^:]*: (.*)", result.stdout, re.MULTILINE)
        causes = ("fftw3.h", "-fopenmp", "zlib.h", "(fatal: no cc1plus)", "without Fortran")
        self.assertEqual([cause for cause, reason in zip(causes, reasons) if cause in reason], list(causes), reasons)
        commands = re.sub(r"(?m)^Leaving out.*", "", result.stdout)
        self.assertIn("libnodeaware-core.so", commands)
        self.assertNotRegex(commands, r" -lz | -lfftw3| -fopenmp|_cuda\.so|_fortran\.a")

    def test_without_zlib_the_solver_reads_plain_files_and_names_gzip(self):
        """Links it again, with the one file that calls zlib compiled as if it were absent."""
        sources = [*ROOT.glob("tools/*.c"), *ROOT.glob("src/io/*.c"), ROOT / "src/base/collective.c"]
        objects = [
            BUILD / "obj" / path.relative_to(ROOT).with_suffix(".o") for path in sources if path.stem != "source"
        ]
        flags = [word for name in ("INCLUDES", "LIBS") for word in shlex.split(os.environ[f"PETSC_{name}"])]
        inputs = (f"-I{ROOT}/src", ROOT / "src/io/source.c", *objects, LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}")
        solver, matrix = self.folder / "solve", self.folder / "A"
        result = run(*COMPILER, *inputs, *flags, "-lm", "-o", solver)
        self.assertEqual(result.returncode, 0, result.stderr)
        matrix.write_text("%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 3\n2 2 4\n")
        self.assertIn("2 x 2, 2 entries, Frobenius norm 5.0", succeed(1, solver, "-f", matrix, "-check_only"))
        matrix.write_bytes(gzip.compress(matrix.read_bytes()))
        self.assertIn("built without zlib", refuse(1, solver, "-f", matrix))
