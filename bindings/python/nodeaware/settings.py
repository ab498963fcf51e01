"""What a pencil DM has been given or has chosen. pencil.create() and the -dm_pencil_ options set these."""

from __future__ import annotations

import os
from ctypes import byref, c_char_p, c_int, c_size_t
from typing import Literal, cast, get_args

from petsc4py import PETSc

from ._library import Bool, Int, Real, Triple, call_on, direction, integer

# In the order of DMPencilBackend and DMPencilAutotune.
Backend = Literal[
    "auto", "shared", "alltoallv", "p2p", "pipelined", "aggregated", "gpumpi", "nccl", "nvshmem", "nvshmem_pipelined"
]
Autotune = Literal["none", "transposes", "halos"]

_STENCIL_STAR, _STENCIL_BOX = 0, 1


def distribution(dm: PETSc.DM) -> tuple[bool, bool, Triple]:
    """Whether ranks are in column-major order, whether the last get the remainder, and the size that is distributed."""
    column_major, remainder_last, size = Bool(), Bool(), (Int * 3)()
    call_on(dm, "DMPencilGetDistribution", byref(column_major), byref(remainder_last), size)
    return bool(column_major.value), bool(remainder_last.value), cast(Triple, tuple(size))


def memory_order(dm: PETSc.DM, alignment: int) -> Triple:
    """The axes of the pencils of an alignment, from the fastest in memory to the slowest."""
    order = (Int * 3)()
    call_on(dm, "DMPencilGetMemoryOrder", direction(alignment), order)
    return cast(Triple, tuple(order))


def padding(dm: PETSc.DM) -> Triple:
    """The unused points at the end of each axis."""
    points = (Int * 3)()
    call_on(dm, "DMPencilGetPadding", points)
    return cast(Triple, tuple(points))


def halo(dm: PETSc.DM) -> tuple[Triple, tuple[bool, ...], bool, bool]:
    """The halo_width, periodic, star and ghosted of pencil.create()."""
    width, periodic, stencil, ghosted = (Int * 3)(), (Bool * 3)(), c_int(), Bool()
    call_on(dm, "DMPencilGetHalo", width, periodic, byref(stencil), byref(ghosted))
    return cast(Triple, tuple(width)), tuple(map(bool, periodic)), stencil.value == _STENCIL_STAR, bool(ghosted.value)


def set_matrix_stencil(dm: PETSc.DM, *, star: bool, width: int = -1) -> None:
    """Sets the stencil of dm.createMatrix(). A width of -1 stands for the halo's widths. Collective."""
    call_on(dm, "DMPencilSetMatrixStencil", c_int(_STENCIL_STAR if star else _STENCIL_BOX), integer(width))


def matrix_stencil(dm: PETSc.DM) -> tuple[bool, int]:
    """The star and width of set_matrix_stencil()."""
    stencil, width = c_int(), Int()
    call_on(dm, "DMPencilGetMatrixStencil", byref(stencil), byref(width))
    return stencil.value == _STENCIL_STAR, width.value


def backends(dm: PETSc.DM) -> tuple[Backend, Backend]:
    """The back ends of the transposes and of the halos."""
    transposes, halos = c_int(), c_int()
    call_on(dm, "DMPencilGetBackends", byref(transposes), byref(halos))
    return get_args(Backend)[transposes.value], get_args(Backend)[halos.value]


def autotune(dm: PETSc.DM) -> tuple[Autotune, str]:
    """What the set-up times, and the path of its cache, which is empty if there is none."""
    target, cache = c_int(), c_char_p()
    call_on(dm, "DMPencilGetAutotune", byref(target), byref(cache))
    return get_args(Autotune)[target.value], os.fsdecode(cache.value or b"")


def autotune_effort(dm: PETSc.DM) -> tuple[int, int, tuple[float, ...], float]:
    """The tuning's warm-ups, trials, four weights and cutoff."""
    warmups, trials, weights, cutoff = Int(), Int(), (Real * 4)(), Real()
    call_on(dm, "DMPencilGetAutotuneEffort", byref(warmups), byref(trials), weights, byref(cutoff))
    return warmups.value, trials.value, tuple(weights), cutoff.value


def work_bytes(dm: PETSc.DM) -> int:
    """The size of the work space that this rank keeps for transposes."""
    size = c_size_t()
    call_on(dm, "DMPencilGetWorkBytes", byref(size))
    return size.value
