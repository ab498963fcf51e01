"""Solves -laplace(u) = f in a periodic box by a Fourier transform, and checks the answer against the exact one."""

import sys

import petsc4py

# Before PETSc is imported, so that it reads the command line.
petsc4py.init(sys.argv)

import numpy as np
from nodeaware import pencil
from petsc4py import PETSc


def main() -> None:
    dm = pencil.create((32, 24, 16), periodic=(True, True, True))
    size, _ = pencil.sizes(dm)
    start, count = pencil.corners(dm)
    x, y, z = np.ix_(*(2 * np.pi / size[axis] * (start[axis] + np.arange(count[axis])) for axis in range(3)))

    u, exact = dm.createGlobalVec(), dm.createGlobalVec()
    with pencil.view(dm, u) as f, pencil.view(dm, exact) as solution:
        solution[...] = np.sin(x) * np.cos(2 * y) * np.sin(3 * z)
        f[...] = (1 + 4 + 9) * solution

    transform = pencil.create_fft(dm)
    modes_dm = pencil.spectrum_dm(transform)
    spectrum = modes_dm.createGlobalVec()
    transform.mult(u, spectrum)
    start, count = pencil.corners(modes_dm)
    kx, ky, kz = np.ix_(*(pencil.wavenumbers(transform, axis)[start[axis] :][: count[axis]] for axis in range(3)))
    squares = kx**2 + ky**2 + kz**2
    with pencil.view(modes_dm, spectrum) as modes:
        # A real PETSc holds the real and imaginary parts along a last index, which .T puts first. The mean of u is 0.
        modes.T[...] /= np.where(squares > 0, squares, np.inf).T
    transform.solve(spectrum, u)

    u.axpy(-1, exact)
    PETSc.Sys.Print(f"largest error {u.norm(PETSc.NormType.INFINITY):.1e}")


main()
