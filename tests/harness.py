"""What every test needs: the paths of the build, and MPI runs that cannot hang."""

import os
import re
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ["BUILD"])
LIBRARY = BUILD / "lib" / "libnodeaware.so"
SOLVER = BUILD / "bin" / "nodeaware-solve"
MATRICES = Path(os.environ["MATRICES"]) if os.environ.get("MATRICES") else None
# From PETSc's handler, MPICH and Open MPI. After any error the launcher may end the other ranks with signals 9 and 15.
# The launcher may drop the last words of a rank that aborts, so the status counts too.
PETSC_ERR_SIG = 59
SIGNAL = re.compile(r"Caught signal|(\(|exited on )signal (?!9\b|15\b)\d+")
# PETSc's report of an error repeats the command line.
ECHOED_OPTION = re.compile(r"(?m)^.*(PETSC ERROR: -\w\S*( \S+)?( \(source: .*)?|Option left: .*)\n")
# What -malloc_dump prints for each block that was not freed, and the checking executor for the device's memory.
LEAK = re.compile(r"\[ *\d+\] \d+ bytes.*|checking executor: memory was not released")


def petsc_header(name):
    folders = [Path(word[2:]) for word in os.environ["PETSC_INCLUDES"].split() if word.startswith("-I")]
    return next(folder / name for folder in folders if (folder / name).exists()).read_text()


PETSC_CONFIGURATION = petsc_header("petscconf.h")
IS_MPICH = "PETSC_HAVE_MPICH" in PETSC_CONFIGURATION
IS_COMPLEX = "#define PETSC_USE_COMPLEX" in PETSC_CONFIGURATION
HAS_WIDE_INDICES = "#define PETSC_USE_64BIT_INDICES" in PETSC_CONFIGURATION


def petsc_version():
    header = petsc_header("petscversion.h")
    return tuple(int(re.search(rf"PETSC_VERSION_{part}\s+(\d+)", header)[1]) for part in ("MAJOR", "MINOR"))


class InFolder(unittest.TestCase):
    """Each test gets an empty folder."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)


def program(name):
    """The executable built from tests/NAME.c."""
    return BUILD / "tests" / name


def launch(layout, command, *arguments, timeout=120, environment=None, directory=None):
    """Runs a command on a layout of tests/launch, and fails the test if it does not end in time."""
    words = [str(word) for word in (ROOT / "tests" / "launch", layout, command, *arguments)]
    started = time.monotonic()
    result = subprocess.run(
        words,
        env={**os.environ, "LAUNCH_TIMEOUT": str(timeout), **(environment or {})},
        cwd=directory,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    # The exit code cannot tell a timeout from a killed rank.
    assert time.monotonic() - started < timeout, f"no end after {timeout} s\n{describe(result)}"
    return result


def describe(result):
    return f"{' '.join(result.args)}\nexit {result.returncode}\n{result.stdout[-4000:]}\n{result.stderr[:6000]}"


def leaks(output):
    """The lines that report memory which was never freed."""
    return LEAK.findall(output)


def succeed(layout, command, *arguments, **settings):
    """The standard output of a run that must exit with 0 and, if it has -malloc_dump, free all that it allocated."""
    result = launch(layout, command, *arguments, **settings)
    assert result.returncode == 0, describe(result)
    leaked = leaks(result.stdout + result.stderr)
    assert not leaked, "\n".join([f"{len(leaked)} leaks", *list(dict.fromkeys(leaked))[:20], describe(result)])
    return result.stdout


def refuse(layout, command, *arguments, **settings):
    """The messages of a run that must stop with an error, and not by a signal."""
    result = launch(layout, command, *arguments, **settings)
    output = result.stdout + result.stderr
    assert result.returncode != 0, f"no error\n{describe(result)}"
    assert result.returncode != PETSC_ERR_SIG and not SIGNAL.search(output), f"stopped by a signal\n{describe(result)}"
    return ECHOED_OPTION.sub("", output)


def check(layout, name, *arguments, **settings):
    """Runs a self-checking C test, which must also free all that it allocated."""
    output = succeed(layout, program(name), "-malloc_dump", *arguments, **settings)
    assert "all checks passed" in output, f"{name} did not reach its end\n{output[-4000:]}"
    return output
