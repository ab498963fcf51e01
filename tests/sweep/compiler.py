"""Compiles PETSc's programs, unchanged and without our library, as cheaply as it can."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import tempfile

from harness import PETSC_CONFIGURATION, petsc_header
from store import digest, digest_of_files, made_once

PETSC = digest(os.environ["PETSC_PREFIX"], PETSC_CONFIGURATION, petsc_header("petscversion.h"))
# Programs from an older PETSc pass callbacks of slightly different types, which new compilers make an error.
C_FLAGS = ("-w", "-Wno-incompatible-pointer-types", "-Werror=implicit-function-declaration")
FORTRAN_FLAGS = ("-w", "-ffree-line-length-none")
# The default linker reads all that PETSc depends on, which takes longer than compiling.
LINKER = ("-fuse-ld=gold",) if shutil.which("ld.gold") else ()
FIRST_HEADER = re.compile(r"[^#]*#include <(petsc\w*\.h)>")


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


def compile_program(program, headers, target):
    main, libraries = program.sources[0], [*setting("PETSC_LIBS"), "-lm"]
    if main.suffix == ".F90":
        command = [*setting("PETSC_FC"), *FORTRAN_FLAGS]
    elif main.suffix == ".cxx":
        command, libraries = [*setting("PETSC_CC"), "-w"], [*libraries, "-lstdc++"]
    else:
        command = [*setting("PETSC_CC"), *C_FLAGS, *precompiled(main, headers)]
    call(*command, *setting("PETSC_INCLUDES"), *reversed(program.sources), *LINKER, *libraries, "-o", target)


@functools.cache
def identity(program):
    return digest(PETSC, program.name, digest_of_files(program.sources))


def executable(program, cache):
    """It keeps its plain name, which some programs print."""
    target = cache / "programs" / identity(program) / program.sources[0].stem
    return made_once(target, functools.partial(compile_program, program, cache / "headers" / PETSC))
