"""nodeaware for petsc4py. Importing it registers all its types with PETSc; `nodeaware.pencil` has the pencil DM."""

from . import pencil, poisson, settings
from ._library import LIBRARY, call

__all__ = ["LIBRARY", "enable", "pencil", "poisson", "settings"]


def enable() -> None:
    """Speeds up the objects that are made from now on, as -nodeaware does. Call it on all ranks."""
    call("NodeAwareEnable")
