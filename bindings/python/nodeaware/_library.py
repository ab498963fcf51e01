"""Loads the C library, and passes values and petsc4py's objects to and from it."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np
from numpy.typing import NDArray
from petsc4py import PETSc

# The link leads to the folder that holds all the libraries. -dll_append needs the plain name.
_FILE = Path(__file__).with_name("libnodeaware.so.0").resolve()
LIBRARY = _FILE.with_name("libnodeaware.so")

# PyDLL keeps the interpreter's lock, as petsc4py's own calls do.
_library = ctypes.PyDLL(str(_FILE.with_name("libnodeaware-core.so")))

Triple = tuple[int, int, int]

Int: Any = np.ctypeslib.as_ctypes_type(PETSc.IntType)
Real: Any = np.ctypeslib.as_ctypes_type(PETSc.RealType)
Bool: Any = ctypes.c_bool if PETSc.Sys.getVersion() >= (3, 24) else ctypes.c_int


def _petsc4py_function(name: str, result: Any, argument: Any) -> Any:
    """A function of petsc4py's C interface, which needs no compiler this way."""
    capsule = vars(PETSc)["__pyx_capi__"][name]
    get_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    get_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return ctypes.PYFUNCTYPE(result, argument)(get_address(capsule, get_name(capsule)))


def call(name: str, *arguments: object) -> None:
    """Calls a C function, and has petsc4py raise its error, with PETSc's message."""
    words = [ctypes.c_void_p(item.handle) if isinstance(item, PETSc.Object) else item for item in arguments]
    code = getattr(_library, name)(*words)
    if code:
        _petsc4py_function("PyPetscError_Set", ctypes.c_int, ctypes.c_int)(code)


def require(kind: type, *objects: object) -> None:
    """An optimised PETSc does not check the class of an object, and would crash."""
    for item in objects:
        if not isinstance(item, kind):
            raise TypeError(f"expected a PETSc.{kind.__name__}, not {type(item).__name__}")


def call_on(dm: PETSc.DM, name: str, *arguments: object) -> None:
    require(PETSc.DM, dm)
    call(name, dm, *arguments)


def get_handle(dm: PETSc.DM, name: str, *arguments: object) -> int | None:
    handle = ctypes.c_void_p()
    call_on(dm, name, *arguments, ctypes.byref(handle))
    return handle.value


def get_triples(dm: PETSc.DM, name: str, kind: Any = Int) -> tuple[Triple, Triple]:
    first, second = (kind * 3)(), (kind * 3)()
    call_on(dm, name, first, second)
    return cast(Triple, tuple(first)), cast(Triple, tuple(second))


def handles(vectors: Sequence[PETSc.Vec]) -> Any:
    require(PETSc.Vec, *vectors)
    return (ctypes.c_void_p * len(vectors))(*(vector.handle for vector in vectors))


def address(array: NDArray[Any]) -> ctypes.c_void_p:
    """The caller keeps the array alive."""
    return ctypes.c_void_p(array.ctypes.data)


def direction(axis: int) -> ctypes.c_int:
    if axis not in (0, 1, 2):
        raise ValueError(f"an axis is 0, 1 or 2, not {axis}")
    return ctypes.c_int(axis)


def enum(names: Any, name: str) -> ctypes.c_int:
    """The place of a name in a Literal that lists a C enum."""
    if name not in get_args(names):
        raise ValueError(f"expected one of {', '.join(get_args(names))}, not {name!r}")
    return ctypes.c_int(get_args(names).index(name))


def integer(value: int) -> Any:
    """ctypes alone would drop the high bits."""
    if Int(value).value != value:
        raise OverflowError(f"{value} does not fit PETSc's integers")
    return Int(value)


def triple(values: Iterable[Any], kind: Any = integer) -> Any:
    items = [kind(value) for value in values]
    if len(items) != 3:
        raise ValueError(f"expected one value for each of x, y and z, not {len(items)}")
    return (type(items[0]) * 3)(*items)


def borrow(kind: str, handle: int | None) -> Any:
    """A petsc4py object with a reference of its own."""
    return _petsc4py_function(f"PyPetsc{kind}_New", ctypes.py_object, ctypes.c_void_p)(handle)


def adopt(kind: str, handle: int | None) -> Any:
    """A petsc4py object that takes over the caller's reference."""
    result = borrow(kind, handle)
    result.decRef()
    return result


def _initialize() -> None:
    # A library that was built for another PETSc has brought that one along, and nothing has started it.
    running = ctypes.CDLL(PETSc.__file__)
    addresses = {ctypes.cast(each.PetscInitialize, ctypes.c_void_p).value for each in (running, _library)}
    if len(addresses) > 1:
        raise ImportError(f"{_FILE} was built for another PETSc than petsc4py's. Rebuild it with that PETSC_DIR.")
    call("NodeAwareInitializePackage")


_initialize()
