"""Finds PETSc's own example programs and compiles them, unchanged and without our library."""

import functools
import hashlib
import os
import shlex
import subprocess
import unittest
from pathlib import Path

from harness import BUILD, describe

PETSC_PREFIX = Path(os.environ["PETSC_PREFIX"])
# Some installations have the directories without the programs.
LANDMARK = "ksp/ksp/tutorials/ex2.c"
HOW_TO_GET_THEM = (
    "PETSc's example programs were not found: run `apt-get install --no-install-recommends "
    "libpetsc3.18-dev-examples`, or set PETSC_EXAMPLES to the src directory of a PETSc"
)


def candidate_folders():
    if os.environ.get("PETSC_EXAMPLES"):
        named = Path(os.environ["PETSC_EXAMPLES"]).resolve()
        return [named, named / "src"]
    # The third is for a PETSc built in place, whose prefix is PETSC_DIR/PETSC_ARCH.
    own = [PETSC_PREFIX / "share/petsc/examples/src", PETSC_PREFIX / "src", PETSC_PREFIX.parent / "src"]
    return own + sorted(Path("/usr/share/petsc").glob("*/share/petsc/examples/src"), reverse=True)


def examples_folder():
    """PETSc's src directory. Without one the calling test is skipped, but in CI it fails."""
    for folder in candidate_folders():
        if (folder / LANDMARK).is_file():
            return folder
    raise (AssertionError if os.environ.get("CI") else unittest.SkipTest)(HOW_TO_GET_THEM)


def compile_command(sources):
    compiler, includes, libraries = (shlex.split(os.environ[f"PETSC_{name}"]) for name in ("CC", "INCLUDES", "LIBS"))
    # Programs from an older PETSc pass callbacks of slightly different types, which new compilers make an error.
    return [*compiler, "-w", "-Wno-incompatible-pointer-types", *includes, *map(str, sources), *libraries, "-lm"]


@functools.cache
def executable(program, *others, flags=()):
    """Built from PROGRAM.c and any others, and kept until that source, the compiler's command or PETSc changes."""
    source = examples_folder() / f"{program}.c"
    command = compile_command([source, *(examples_folder() / f"{other}.c" for other in others)]) + list(flags)
    configuration = PETSC_PREFIX / "include" / "petscconf.h"
    key = hashlib.sha256(repr((command, source.read_bytes(), configuration.stat().st_mtime)).encode()).hexdigest()
    target = BUILD / "upstream" / f"{program.replace('/', '-')}-{key[:8]}"
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        unfinished = target.with_suffix(f".{os.getpid()}")
        command += ["-o", str(unfinished)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
        assert result.returncode == 0, describe(result)
        unfinished.rename(target)
    return target
