"""The pencil DM. Objects are petsc4py's own, triples are in x, y, z order, and an axis is 0, 1 or 2."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import POINTER, byref, c_int, c_void_p
from typing import Any, Literal, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from petsc4py import PETSc

from ._library import (
    Bool,
    Int,
    Real,
    Triple,
    address,
    adopt,
    borrow,
    call,
    call_on,
    direction,
    get_handle,
    get_triples,
    handles,
    integer,
    require,
    triple,
)

# In the order of DMPencilTransform.
Kind = Literal["fourier", "cosine", "sine", "none", "cosine_vertex", "sine_vertex"]

X, Y, Z = 0, 1, 2


def create(
    size: Sequence[int],
    dof: int = 1,
    *,
    process_grid: tuple[int, int] = (-1, -1),
    halo_width: Sequence[int] = (0, 0, 0),
    periodic: Sequence[bool] = (False, False, False),
    star: bool = False,
    ghosted: bool = False,
    prefix: str | None = None,
    comm: PETSc.Comm | None = None,
) -> PETSc.DM:
    """X pencils, set up. The -dm_pencil_ options override the arguments, and give all other settings. Collective."""
    rows, columns = map(integer, process_grid)
    shape = triple(size), integer(dof)
    halo = triple(halo_width), triple(periodic, Bool), c_int(not star), Bool(ghosted)
    dm = PETSc.DM().create(comm)
    dm.setType("pencil")
    dm.setOptionsPrefix(prefix)
    call("DMPencilSetSizes", dm, *shape)
    call("DMPencilSetProcessGrid", dm, rows, columns)
    call("DMPencilSetHalo", dm, *halo)
    dm.setFromOptions()
    dm.setUp()
    return dm


def create_compatible(dm: PETSc.DM, dof: int) -> PETSc.DM:
    """The same pencils with another number of unknowns a point. Collective."""
    return cast("PETSc.DM", adopt("DM", get_handle(dm, "DMPencilCreateCompatible", integer(dof))))


def aligned(dm: PETSc.DM, axis: int) -> PETSc.DM:
    """The sibling whose pencils are whole along an axis."""
    return cast("PETSc.DM", borrow("DM", get_handle(dm, "DMPencilGetAligned", c_int(axis))))


def alignment(dm: PETSc.DM) -> int:
    """The axis along which this DM's pencils are whole."""
    axis = c_int()
    call_on(dm, "DMPencilGetAlignment", byref(axis))
    return axis.value


def sizes(dm: PETSc.DM) -> tuple[Triple, int]:
    """The grid's points, and the unknowns a point."""
    size, dof = (Int * 3)(), Int()
    call_on(dm, "DMPencilGetSizes", size, byref(dof))
    return cast(Triple, tuple(size)), dof.value


def process_grid(dm: PETSc.DM) -> tuple[int, int]:
    """The rows and columns of ranks."""
    rows, columns = Int(), Int()
    call_on(dm, "DMPencilGetProcessGrid", byref(rows), byref(columns))
    return rows.value, columns.value


def corners(dm: PETSc.DM) -> tuple[Triple, Triple]:
    """The first point and the counts of this rank's pencil."""
    return get_triples(dm, "DMPencilGetCorners")


def ghost_corners(dm: PETSc.DM) -> tuple[Triple, Triple]:
    """The first point and the counts of this rank's pencil with its halo."""
    return get_triples(dm, "DMPencilGetGhostCorners")


def neighbors(dm: PETSc.DM) -> tuple[Triple, Triple]:
    """The ranks before and after this rank's pencil along each axis. MPI_PROC_NULL, a negative number, means none."""
    return get_triples(dm, "DMPencilGetNeighbors", c_int)


def set_uniform_coordinates(dm: PETSc.DM, lower: Sequence[float], upper: Sequence[float]) -> None:
    """Gives the DM evenly spaced coordinates. Collective."""
    call_on(dm, "DMPencilSetUniformCoordinates", triple(lower, Real), triple(upper, Real))


def _is_ghosted(dm: PETSc.DM, vector: PETSc.Vec) -> bool:
    # C's access checks that the vector is the DM's.
    table = c_void_p()
    call_on(dm, "DMPencilVecGetArrayRead", vector, byref(table))
    call("DMPencilVecRestoreArrayRead", dm, vector, byref(table))
    padding = (Int * 3)()
    call("DMPencilGetPadding", dm, padding)
    return bool(vector.getLocalSize() != sizes(dm)[1] * np.prod(np.add(corners(dm)[1], padding)))


@contextmanager
def view(dm: PETSc.DM, vector: PETSc.Vec, *, readonly: bool = False) -> Iterator[NDArray[Any]]:
    """A global or local vector's own memory as array[x, y, z], or array[x, y, z, unknown], without the padding.

    Index 0 is the first point of corners() or ghost_corners(). The array is valid inside the with block alone.
    """
    require(PETSc.Vec, vector)
    ghosted = _is_ghosted(dm, vector)
    counts = (ghost_corners if ghosted else corners)(dm)[1]
    strides = get_triples(dm, "DMPencilGetStrides")[ghosted]
    dof = sizes(dm)[1]
    buffer: Any = vector.getBuffer(readonly)
    with buffer as flat:
        steps = [stride * flat.itemsize for stride in (*strides, 1)]
        array: NDArray[Any] = np.ndarray((*counts, dof), flat.dtype, flat, strides=steps)
        yield array if dof > 1 else array[..., 0]


@contextmanager
def transposing(
    dm: PETSc.DM, source: PETSc.Vec | Sequence[PETSc.Vec], target: PETSc.Vec | Sequence[PETSc.Vec]
) -> Iterator[None]:
    """Transposes one field, or several in one exchange, while the with block does other work. Collective."""
    sources, targets = (side if isinstance(side, Sequence) else [side] for side in (source, target))
    lists = handles(sources), handles(targets)
    if len(sources) != len(targets):
        raise ValueError(f"{len(sources)} sources cannot go to {len(targets)} targets")
    call_on(dm, "DMPencilTransposeFieldsBegin", Int(len(sources)), *lists)
    try:
        yield
    finally:
        call("DMPencilTransposeFieldsEnd", dm, Int(len(sources)), *lists)


def transpose(dm: PETSc.DM, source: PETSc.Vec | Sequence[PETSc.Vec], target: PETSc.Vec | Sequence[PETSc.Vec]) -> None:
    """Moves one field, or several in one exchange, between global or local vectors of any two siblings. Collective."""
    with transposing(dm, source, target):
        pass


def create_in_place_vectors(dm: PETSc.DM) -> list[PETSc.Vec]:
    """A global vector for each alignment, all on one array. Collective."""
    handles = (c_void_p * 3)()
    call_on(dm, "DMPencilCreateInPlaceVectors", handles)
    return [adopt("Vec", handle) for handle in handles]


def update_axis_halo(dm: PETSc.DM, axis: int, local: PETSc.Vec) -> None:
    """Fills a local vector's halo along one axis. Collective."""
    require(PETSc.Vec, local)
    call_on(dm, "DMPencilUpdateAxisHalo", c_int(axis), local)


def update_halos(dm: PETSc.DM, fields: Sequence[PETSc.Vec]) -> None:
    """Fills the halos of several local vectors in one exchange. Collective."""
    call_on(dm, "DMPencilUpdateHalos", Int(len(fields)), handles(fields))


def average(dm: PETSc.DM, vector: PETSc.Vec, axes: Sequence[int]) -> NDArray[Any]:
    """A field's mean over some axes, on every rank, indexed like a view without those axes. Collective."""
    require(PETSc.Vec, vector)
    averaged = {direction(axis).value for axis in axes}
    size, dof = sizes(dm)
    remaining = [size[axis] for axis in (X, Y, Z) if axis not in averaged]
    means = np.empty((dof, *remaining), dtype=PETSc.ScalarType, order="F")
    call("DMPencilAverage", dm, vector, triple((axis in averaged for axis in (X, Y, Z)), Bool), address(means))
    return np.moveaxis(means, 0, -1) if dof > 1 else means[0, ...]


def view_slice(dm: PETSc.DM, vector: PETSc.Vec, axis: int, index: int, viewer: PETSc.Viewer) -> None:
    """Writes the plane of a field at a global index along an axis. Collective."""
    require(PETSc.Vec, vector)
    require(PETSc.Viewer, viewer)
    call_on(dm, "DMPencilViewSlice", vector, direction(axis), integer(index), viewer)


def create_dmda(dm: PETSc.DM) -> PETSc.DMDA:
    """A DMDA of the same grid. Collective."""
    return cast("PETSc.DMDA", adopt("DM", get_handle(dm, "DMPencilCreateDMDA")))


def copy_to_dmda(dm: PETSc.DM, source: PETSc.Vec, target: PETSc.Vec) -> None:
    """Moves a field to a global vector of any DMDA of the same grid. Collective."""
    require(PETSc.Vec, source, target)
    call_on(dm, "DMPencilCopyToDMDA", source, target)


def copy_from_dmda(dm: PETSc.DM, source: PETSc.Vec, target: PETSc.Vec) -> None:
    """Moves a field from a global vector of any DMDA of the same grid. Collective."""
    require(PETSc.Vec, source, target)
    call_on(dm, "DMPencilCopyFromDMDA", source, target)


def create_fft(dm: PETSc.DM) -> PETSc.Mat:
    """The matrix whose mult() is the unnormalised Fourier transform, and whose solve() is its inverse. Collective."""
    return cast("PETSc.Mat", adopt("Mat", get_handle(dm, "DMPencilCreateFFT")))


def create_transform(
    dm: PETSc.DM, kinds: Sequence[Kind], *, is_complex: bool = False, spectrum: int = Z, dealias: bool = False
) -> PETSc.Mat:
    """Like create_fft(), with a kind of transform for each axis. Collective.

    The spectrum lies in the pencils of any axis. With dealias, it has two thirds of the modes of each Fourier axis.
    """
    names = get_args(Kind)
    if not set(kinds) <= set(names):
        raise ValueError(f"the kinds are {', '.join(names)}, not {kinds}")
    numbers = triple(map(names.index, kinds), c_int)
    settings = numbers, Bool(is_complex), direction(spectrum), Bool(dealias)
    return cast("PETSc.Mat", adopt("Mat", get_handle(dm, "DMPencilCreateAlignedTransform", *settings)))


def forward(transform: PETSc.Mat, field: PETSc.Vec, spectrum: PETSc.Vec) -> None:
    """Like transform.mult(), for a global or local vector of any sibling. Collective."""
    require(PETSc.Mat, transform)
    require(PETSc.Vec, field, spectrum)
    call("DMPencilFFTForward", transform, field, spectrum)


def inverse(transform: PETSc.Mat, spectrum: PETSc.Vec, field: PETSc.Vec) -> None:
    """Like transform.solve(), for a global or local vector of any sibling. Collective."""
    require(PETSc.Mat, transform)
    require(PETSc.Vec, spectrum, field)
    call("DMPencilFFTInverse", transform, spectrum, field)


def spectrum_dm(transform: PETSc.Mat) -> PETSc.DM:
    """The pencils that hold a transform's spectrum."""
    require(PETSc.Mat, transform)
    handle = c_void_p()
    call("DMPencilFFTGetSpectrumDM", transform, byref(handle))
    return cast("PETSc.DM", borrow("DM", handle.value))


def wavenumbers(transform: PETSc.Mat, axis: int) -> NDArray[Any]:
    """A copy of the wavenumbers along an axis, by the spectrum's global index."""
    modes, _ = sizes(spectrum_dm(transform))
    values = POINTER(Real)()
    call("DMPencilFFTGetWavenumbers", transform, c_int(axis), byref(values))
    return np.array(values[: modes[axis]], dtype=PETSc.RealType)


def solve_lines(
    dm: PETSc.DM,
    lower: ArrayLike,
    diagonal: ArrayLike,
    upper: ArrayLike,
    b: PETSc.Vec,
    x: PETSc.Vec,
    *,
    periodic: bool = False,
    axis: int | None = None,
) -> None:
    """Solves one tridiagonal system along every line of an axis, by default the whole one. Collective.

    A number stands for all rows.
    """
    require(PETSc.Vec, b, x)
    along = direction(alignment(dm) if axis is None else axis)
    length = sizes(dm)[0][along.value]
    bands = [np.array(np.broadcast_to(band, length), dtype=PETSc.ScalarType) for band in (lower, diagonal, upper)]
    call("DMPencilSolveLinesAlong", dm, along, *map(address, bands), Bool(periodic), b, x)


def solve_varying_lines(
    dm: PETSc.DM,
    lower: PETSc.Vec,
    diagonal: PETSc.Vec,
    upper: PETSc.Vec,
    b: PETSc.Vec,
    x: PETSc.Vec,
    *,
    periodic: bool = False,
    axis: int | None = None,
) -> None:
    """Like solve_lines(), with coefficients of its own for each unknown of the grid. Collective."""
    require(PETSc.Vec, lower, diagonal, upper, b, x)
    along = direction(alignment(dm) if axis is None else axis)
    call_on(dm, "DMPencilSolveVaryingLinesAlong", along, lower, diagonal, upper, Bool(periodic), b, x)
