"""Hatchling's hook for `pip install`: runs make against the user's PETSc, and puts the results into the wheel."""

from __future__ import annotations

import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ASK_PETSC4PY = "import petsc4py; c = petsc4py.get_config(); print(c['PETSC_DIR'], c['PETSC_ARCH'], sep='\\n')"


def find_petsc() -> list[str]:
    if os.environ.get("PETSC_DIR"):
        return [os.environ["PETSC_DIR"], os.environ.get("PETSC_ARCH", "")]
    # pip hides the installed packages from a build through Python's variables, which -E ignores.
    answer = subprocess.run([sys.executable, "-E", "-c", ASK_PETSC4PY], capture_output=True, text=True, check=False)
    if answer.returncode:
        sys.exit("nodeaware needs a PETSc to build against: install petsc4py, or set PETSC_DIR and PETSC_ARCH.")
    return answer.stdout.splitlines()[-2:]


class MakeHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            sys.exit("nodeaware cannot be installed as editable. Run make, and use build/lib/python.")
        folder, architecture = find_petsc()
        self.build = tempfile.TemporaryDirectory()
        settings = [f"BUILD={self.build.name}", f"PETSC_DIR={folder}", f"PETSC_ARCH={architecture}", "FORTRAN=no"]
        subprocess.run(["make", f"--jobs={os.cpu_count()}", "CFLAGS=-O2", *settings], cwd=self.root, check=True)
        built = Path(self.build.name)
        # A wheel has no links, so the loader is there under both of its names.
        files = [*built.glob("lib/*.so"), built / "lib/libnodeaware.so.0", built / "bin/nodeaware-solve"]
        copies = built / "wheel"
        copies.mkdir()
        for path in files:
            os.link(path.resolve(), copies / path.name)
        build_data["force_include"][str(copies)] = "nodeaware"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.build.cleanup()
