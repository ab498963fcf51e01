"""The pencil DM. Objects are petsc4py's own, triples are in x, y, z order, and an axis is 0, 1 or 2."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import POINTER, byref, c_int, c_void_p
from typing import Any, Literal, cast, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from petsc4py import PETSc

from ._library import Bool, Int, Real, adopt, borrow, call, integer, require, triple

Triple = tuple[int, int, int]
# In the order of DMPencilTransform.
Kind = Literal["fourier", "cosine", "sine", "none", "cosine_vertex", "sine_vertex"]

X, Y, Z = 0, 1, 2


def _call_on(dm: PETSc.DM, name: str, *arguments: object) -> None:
    require(PETSc.DM, dm)
    call(name, dm, *arguments)


def _get_handle(dm: PETSc.DM, name: str, *arguments: object) -> int | None:
    handle = c_void_p()
    _call_on(dm, name, *arguments, byref(handle))
    return handle.value


def _get_triples(dm: PETSc.DM, name: str) -> tuple[Triple, Triple]:
    first, second = (Int * 3)(), (Int * 3)()
    _call_on(dm, name, first, second)
    return cast(Triple, tuple(first)), cast(Triple, tuple(second))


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
    return cast("PETSc.DM", adopt("DM", _get_handle(dm, "DMPencilCreateCompatible", integer(dof))))


def aligned(dm: PETSc.DM, axis: int) -> PETSc.DM:
    """The sibling whose pencils are whole along an axis."""
    return cast("PETSc.DM", borrow("DM", _get_handle(dm, "DMPencilGetAligned", c_int(axis))))


def alignment(dm: PETSc.DM) -> int:
    """The axis along which this DM's pencils are whole."""
    axis = c_int()
    _call_on(dm, "DMPencilGetAlignment", byref(axis))
    return axis.value


def sizes(dm: PETSc.DM) -> tuple[Triple, int]:
    """The grid's points, and the unknowns a point."""
    size, dof = (Int * 3)(), Int()
    _call_on(dm, "DMPencilGetSizes", size, byref(dof))
    return cast(Triple, tuple(size)), dof.value


def process_grid(dm: PETSc.DM) -> tuple[int, int]:
    """The rows and columns of ranks."""
    rows, columns = Int(), Int()
    _call_on(dm, "DMPencilGetProcessGrid", byref(rows), byref(columns))
    return rows.value, columns.value


def corners(dm: PETSc.DM) -> tuple[Triple, Triple]:
    """The first point and the counts of this rank's pencil."""
    return _get_triples(dm, "DMPencilGetCorners")


def ghost_corners(dm: PETSc.DM) -> tuple[Triple, Triple]:
    """The first point and the counts of this rank's pencil with its halo."""
    return _get_triples(dm, "DMPencilGetGhostCorners")


def _is_ghosted(dm: PETSc.DM, vector: PETSc.Vec) -> bool:
    # C's access checks that the vector is the DM's.
    table = c_void_p()
    _call_on(dm, "DMPencilVecGetArrayRead", vector, byref(table))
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
    strides = _get_triples(dm, "DMPencilGetStrides")[ghosted]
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
    require(PETSc.Vec, *sources, *targets)
    if len(sources) != len(targets):
        raise ValueError(f"{len(sources)} sources cannot go to {len(targets)} targets")
    lists = [(c_void_p * len(side))(*(vector.handle for vector in side)) for side in (sources, targets)]
    _call_on(dm, "DMPencilTransposeFieldsBegin", Int(len(sources)), *lists)
    try:
        yield
    finally:
        call("DMPencilTransposeFieldsEnd", dm, Int(len(sources)), *lists)


def transpose(dm: PETSc.DM, source: PETSc.Vec | Sequence[PETSc.Vec], target: PETSc.Vec | Sequence[PETSc.Vec]) -> None:
    """Moves one field, or several in one exchange, between global vectors of any two siblings. Collective."""
    with transposing(dm, source, target):
        pass


def create_in_place_vectors(dm: PETSc.DM) -> list[PETSc.Vec]:
    """A global vector for each alignment, all on one array. Collective."""
    handles = (c_void_p * 3)()
    _call_on(dm, "DMPencilCreateInPlaceVectors", handles)
    return [adopt("Vec", handle) for handle in handles]


def update_axis_halo(dm: PETSc.DM, axis: int, local: PETSc.Vec) -> None:
    """Fills a local vector's halo along one axis. Collective."""
    require(PETSc.Vec, local)
    _call_on(dm, "DMPencilUpdateAxisHalo", c_int(axis), local)


def create_dmda(dm: PETSc.DM) -> PETSc.DMDA:
    """A DMDA of the same grid. Collective."""
    return cast("PETSc.DMDA", adopt("DM", _get_handle(dm, "DMPencilCreateDMDA")))


def copy_to_dmda(dm: PETSc.DM, source: PETSc.Vec, target: PETSc.Vec) -> None:
    """Moves a field to a global vector of any DMDA of the same grid. Collective."""
    require(PETSc.Vec, source, target)
    _call_on(dm, "DMPencilCopyToDMDA", source, target)


def copy_from_dmda(dm: PETSc.DM, source: PETSc.Vec, target: PETSc.Vec) -> None:
    """Moves a field from a global vector of any DMDA of the same grid. Collective."""
    require(PETSc.Vec, source, target)
    _call_on(dm, "DMPencilCopyFromDMDA", source, target)


def create_fft(dm: PETSc.DM) -> PETSc.Mat:
    """The matrix whose mult() is the unnormalised Fourier transform, and whose solve() is its inverse. Collective."""
    return cast("PETSc.Mat", adopt("Mat", _get_handle(dm, "DMPencilCreateFFT")))


def create_transform(dm: PETSc.DM, kinds: Sequence[Kind], *, is_complex: bool = False) -> PETSc.Mat:
    """Like create_fft(), with a kind of transform for each axis. Collective."""
    names = get_args(Kind)
    if not set(kinds) <= set(names):
        raise ValueError(f"the kinds are {', '.join(names)}, not {kinds}")
    numbers = triple(map(names.index, kinds), c_int)
    return cast("PETSc.Mat", adopt("Mat", _get_handle(dm, "DMPencilCreateTransform", numbers, Bool(is_complex))))


def spectrum_dm(transform: PETSc.Mat) -> PETSc.DM:
    """The Z pencils that hold a transform's spectrum."""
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
) -> None:
    """Solves one tridiagonal system along every line of the whole axis. A number stands for all rows. Collective."""
    require(PETSc.Vec, b, x)
    length = sizes(dm)[0][alignment(dm)]
    bands = [np.array(np.broadcast_to(band, length), dtype=PETSc.ScalarType) for band in (lower, diagonal, upper)]
    call("DMPencilSolveLines", dm, *(c_void_p(band.ctypes.data) for band in bands), Bool(periodic), b, x)
