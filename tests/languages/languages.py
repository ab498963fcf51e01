"""Which other languages and libraries this PETSc has."""

import functools
import os
import subprocess
import sys
import unittest
from pathlib import Path

from harness import BUILD

PETSC_PREFIX = Path(os.environ["PETSC_PREFIX"])
HAS_FFTW = "-DNODEAWARE_FFTW" in (BUILD / "config.mk").read_text()

needs_fftw = unittest.skipUnless(HAS_FFTW, "the library was built without FFTW")
needs_fortran = unittest.skipUnless(os.environ["PETSC_FC"], os.environ["NO_FORTRAN"])


@functools.cache
def find_python():
    question = "import petsc4py; c = petsc4py.get_config(); print(c['PETSC_DIR'], c['PETSC_ARCH'], sep='/')"
    for candidate in filter(os.path.exists, (PETSC_PREFIX / "bin/python3", sys.executable, "/usr/bin/python3")):
        answer = subprocess.run([candidate, "-c", question], capture_output=True, text=True, timeout=60, check=False)
        if answer.returncode == 0 and Path(answer.stdout.strip()).resolve() == PETSC_PREFIX.resolve():
            return candidate
    return None


def python():
    """An interpreter whose petsc4py uses this PETSc. Without one, the test is skipped."""
    if not find_python():
        raise unittest.SkipTest("no Python has a petsc4py for this PETSc")
    return find_python()


def slepc_flags():
    """What a SLEPc program needs beyond PETSc's flags. Without SLEPc, the test is skipped."""
    folder = Path(os.environ.get("SLEPC_DIR", PETSC_PREFIX))
    libraries = sorted(folder.glob("lib/libslepc*.so"))
    if not libraries:
        raise unittest.SkipTest("no SLEPc is installed beside PETSc or in SLEPC_DIR")
    return [f"-I{folder}/include", libraries[0], f"-Wl,-rpath,{folder}/lib"]
