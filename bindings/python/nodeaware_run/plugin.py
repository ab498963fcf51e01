"""Where the library is, how PETSc is told to load it, and what it says in return."""

from __future__ import annotations

import os
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

# make puts this package beside the libraries, and pip puts those into the package nodeaware.
_HOME = Path(__file__).resolve().parents[1]
_IS_FROM_PIP = not (_HOME / "libnodeaware.so").exists()
LIBRARY = _HOME / ("nodeaware/libnodeaware.so" if _IS_FROM_PIP else "libnodeaware.so")

NOT_LOADED = (
    "no PETSc program on this machine loaded the plugin. The command may use no PETSc, or a static one, or lose "
    "PETSC_OPTIONS on the way, as ssh and containers do."
)


class Receipt:
    """A folder for one run. The library writes to it: see src/base/receipt.h."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @property
    def is_loaded(self) -> bool:
        return (self.folder / "loaded").exists()

    def read(self, name: str) -> str:
        path = self.folder / name
        return path.read_text(errors="replace") if path.exists() else ""

    def environment(self, options: str) -> dict[str, str]:
        return {**os.environ, "PETSC_OPTIONS": options, "NODEAWARE_RECEIPT": str(self.folder)}

    def load_options(self, command: Sequence[str]) -> str:
        """The user's own options come last, so that they win."""
        own, library = os.environ.get("PETSC_OPTIONS", ""), LIBRARY
        # PETSc splits or expands a path at these.
        if re.search(r'[,:$"]', str(library)):
            library = self.folder / LIBRARY.name
            library.symlink_to(LIBRARY)
        # A second use of an option replaces the first.
        is_taken = "-dll_append" in (*own.split(), *command)
        return f'{"-dll_prepend" if is_taken else "-dll_append"} "{library}" -nodeaware {own}'.strip()

    def complaint(self) -> str | None:
        if self.is_loaded:
            return None
        petsc = self.read("opened").partition("\n")[0]
        return (
            f"the plugin does not fit this program's PETSc. Rebuild it:\n  {_rebuild(petsc)}" if petsc else NOT_LOADED
        )


@contextmanager
def receipt() -> Iterator[Receipt]:
    with tempfile.TemporaryDirectory() as folder:
        yield Receipt(Path(folder))


def _rebuild(petsc_library: str) -> str:
    homes = [home for home in Path(petsc_library).resolve().parents if (home / "lib/petsc/conf").is_dir()]
    petsc = f"PETSC_DIR={shlex.quote(str(homes[0])) if homes else '/path/to/its/petsc'} PETSC_ARCH="
    if _IS_FROM_PIP:
        return f"{petsc} pip install --force-reinstall --no-cache-dir .    # in nodeaware's sources"
    home = shlex.quote(str(LIBRARY.parents[1]))
    goal = f"BUILD={home}" if (LIBRARY.parents[1] / "config.mk").exists() else f"install PREFIX={home}"
    return f"make {goal} {petsc}    # in nodeaware's sources"


def run_solver() -> None:
    """nodeaware-solve, as pip installs it."""
    solver = str(LIBRARY.with_name("nodeaware-solve"))
    os.execv(solver, [solver, *sys.argv[1:]])
