"""Compiles PETSc's programs, unchanged and without our library, as cheaply as it can."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import PETSC_CONFIGURATION, petsc_header
from store import digest, digest_of_files, made_once

PETSC = digest(os.environ["PETSC_PREFIX"], PETSC_CONFIGURATION, petsc_header("petscversion.h"))
# Programs from an older PETSc pass callbacks of slightly different types, which new compilers make an error.
C_FLAGS = ("-w", "-Wno-incompatible-pointer-types", "-Werror=implicit-function-declaration")
FORTRAN_FLAGS = ("-w", "-ffree-line-length-none")
# The default linker reads all that PETSc depends on, which takes longer than compiling.
LINKER = ("-fuse-ld=gold",) if shutil.which("ld.gold") else ()
FIRST_HEADER = re.compile(r"[^#]*#include <(petsc\w*\.h)>")
# The compiler's messages for each program that has failed in this sweep.
UNBUILT = {}


class Unbuilt(Exception):
    """Holds the compiler's messages."""


def setting(name):
    return shlex.split(os.environ[name])


def call(*command):
    # Fortran leaves its modules in the current folder.
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode:
        raise Unbuilt(result.stderr)


def precompiled(source, folder):
    """The flags that save parsing a C program's first header, which is most of the work."""
    match = FIRST_HEADER.match(source.read_text(errors="replace"))
    if not match:
        return ()
    header = made_once(folder / f"first-{match[1]}", lambda path: path.write_text(f"#include <{match[1]}>\n"))
    command = (*setting("PETSC_CC"), *setting("PETSC_INCLUDES"), *C_FLAGS, "-c", header)
    made_once(header.with_suffix(".h.gch"), lambda path: call(*command, "-o", path))
    return "-include", header


def dependencies():
    variables = Path(os.environ["PETSC_PREFIX"], "lib/petsc/conf/petscvariables").read_text()
    return shlex.split(" ".join(re.findall(r"(?m)^PETSC_EXTERNAL_LIB_BASIC *=(.*)", variables)))


def compile_program(program, headers, target):
    main, libraries = program.sources[0], [*setting("PETSC_LIBS"), "-lm"]
    if main.suffix == ".F90":
        command = [*setting("PETSC_FC"), *FORTRAN_FLAGS]
    elif main.suffix == ".cxx":
        command, libraries = [*setting("PETSC_CC"), "-w"], [*libraries, "-lstdc++"]
    else:
        command = [*setting("PETSC_CC"), *C_FLAGS, *precompiled(main, headers)]
    # Some tests include PETSc's own sources, as <../src/...>.
    command += [*setting("PETSC_INCLUDES"), "-idirafter", program.suite, *reversed(program.sources), "-o", target]
    # Some look up their own functions by name.
    command += ["-rdynamic"]
    try:
        call(*command, *LINKER, *libraries)
    except Unbuilt:
        # A few call PETSc's dependencies themselves, or link only once their dead code is gone.
        call(*command, "-O1", "-fopenmp", "-Wl,--as-needed", *libraries, *dependencies())


@functools.cache
def identity(program):
    return digest(PETSC, program.name, digest_of_files(program.sources))


def executable(program, cache):
    """It keeps its plain name, which some programs print."""
    target = cache / "programs" / identity(program) / program.sources[0].stem
    if program not in UNBUILT:
        try:
            return made_once(target, functools.partial(compile_program, program, cache / "headers" / PETSC))
        except Unbuilt as error:
            UNBUILT[program] = str(error)
    raise Unbuilt(UNBUILT[program])
