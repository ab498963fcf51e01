"""The direct solver of (shift - Laplacian) x = b on a pencil DM."""

from __future__ import annotations

from ctypes import Structure, byref
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from petsc4py import PETSc

from ._library import Bool, Real, address, adopt, call, direction, enum, get_handle, integer, require
from .pencil import sizes

# In the order of DMPencilBoundary and DMPencilPlacement.
Boundary = Literal["periodic", "dirichlet", "neumann"]
Placement = Literal["center", "lower_face", "upper_face"]


class _Complex(Structure):
    """ctypes has no complex type. x86-64 and AArch64 pass one as they pass this structure."""

    _fields_ = (("real", Real), ("imaginary", Real))


class Solver:
    """At first the shift is 0, cells have width 1, and each axis that is not periodic has Neumann walls. Collective.

    Its attribute matrix is the PETSc.Mat of DMPencilCreatePoisson().
    """

    def __init__(self, dm: PETSc.DM) -> None:
        self.matrix: PETSc.Mat = adopt("Mat", get_handle(dm, "DMPencilCreatePoisson"))
        self._size, self._dof = sizes(dm)

    def set_axis(
        self, axis: int, widths: ArrayLike, lower: Boundary, upper: Boundary, *, placement: Placement = "center"
    ) -> None:
        """Sets the cells' widths and the ends' conditions. A number stands for a cell at each point. Collective."""
        along = direction(axis)
        cells = np.array(widths, dtype=PETSc.RealType)
        if cells.ndim > 1:
            raise ValueError(f"expected one width for each cell, not an array of shape {cells.shape}")
        if cells.ndim == 0:
            cells = np.full(self._size[axis], cells)
        choices = enum(Placement, placement), enum(Boundary, lower), enum(Boundary, upper)
        call("DMPencilPoissonSetAxis", self.matrix, along, integer(len(cells)), address(cells), *choices)

    @property
    def shift(self) -> complex:
        """It may change before every solve, to the same value on all ranks."""
        value: NDArray[Any] = np.empty(1, dtype=PETSc.ScalarType)
        call("DMPencilPoissonGetShift", self.matrix, address(value))
        number: complex = value.item()
        return number

    @shift.setter
    def shift(self, value: complex) -> None:
        is_complex = np.issubdtype(PETSc.ScalarType, np.complexfloating)
        if value.imag and not is_complex:
            raise TypeError(f"this PETSc is real, so the shift cannot be {value}")
        scalar = _Complex(value.real, value.imag) if is_complex else Real(value.real)
        call("DMPencilPoissonSetShift", self.matrix, scalar)

    def solve(self, b: PETSc.Vec, x: PETSc.Vec) -> None:
        """Each vector is global or local, and x may be b. Collective."""
        require(PETSc.Vec, b, x)
        call("DMPencilPoissonSolve", self.matrix, b, x)

    def solve_transpose(self, b: PETSc.Vec, x: PETSc.Vec) -> None:
        """Applies the transpose of solve(). Collective."""
        require(PETSc.Vec, b, x)
        call("DMPencilPoissonSolveTranspose", self.matrix, b, x)

    def removed_mean(self) -> NDArray[Any]:
        """For each unknown of a point, the mean that the last solve removed from b. It is 0 unless singular."""
        means: NDArray[Any] = np.empty(self._dof, dtype=PETSc.ScalarType)
        call("DMPencilPoissonGetRemovedMean", self.matrix, address(means))
        return means


def is_exact(pc: PETSc.PC) -> bool:
    """Whether one application of a PC of type pencilpoisson, which is set up, solves the system."""
    require(PETSc.PC, pc)
    exact = Bool()
    call("PCPencilPoissonIsExact", pc, byref(exact))
    return bool(exact.value)
