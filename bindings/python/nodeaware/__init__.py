"""nodeaware for petsc4py. Importing it registers all its types with PETSc; `nodeaware.pencil` has the pencil DM."""

from . import pencil, poisson, settings
from ._library import LIBRARY

__all__ = ["LIBRARY", "pencil", "poisson", "settings"]
