"""Averages, slices, solvers and settings in the Python module, against NumPy on the whole grid."""

import sys
from unittest import TestCase

import petsc4py

petsc4py.init(sys.argv)

import numpy as np
from nodeaware import pencil, poisson, settings
from numpy.testing import assert_allclose
from petsc4py import PETSc

expect = TestCase()


def part(whole, corners):
    """Beyond its ends the grid repeats."""
    return whole[np.ix_(*(np.arange(start, start + count) % n for start, count, n in zip(*corners, whole.shape)))]


def scatter(dm, whole):
    vector = dm.createGlobalVec()
    with pencil.view(dm, vector) as array:
        array[...] = part(whole, pencil.corners(dm))
    return vector


def as_local(dm, whole):
    local = dm.createLocalVec()
    dm.globalToLocal(scatter(dm, whole), local)
    return local


def compare(dm, vector, whole, corners=pencil.corners):
    with pencil.view(dm, vector, readonly=True) as array:
        assert_allclose(array, part(whole, corners(dm)), atol=1e-10)


def check_halos(dm, whole):
    fields = [dm.createLocalVec(), dm.createLocalVec()]
    for field, factor in zip(fields, (1, 2)):
        pencil.transpose(dm, scatter(pencil.aligned(dm, pencil.Z), factor * whole), field)
    pencil.update_halos(dm, fields)
    compare(dm, fields[0], whole, pencil.ghost_corners)
    compare(dm, fields[1], 2 * whole, pencil.ghost_corners)
    rank, counts = dm.comm.rank, pencil.corners(dm)[1]
    if dm.comm.size <= 2 and min(counts):
        ranks = tuple(rank if count == n else 1 - rank for count, n in zip(counts, whole.shape))
        expect.assertEqual(pencil.neighbors(dm), (ranks, ranks))


def check_output(dm, whole):
    single = pencil.create_compatible(dm, 1)
    for axes in ((), (1,), (2, 0), (0, 1, 2)):
        assert_allclose(pencil.average(dm, as_local(dm, whole), axes), whole.mean(axes))
        assert_allclose(pencil.average(single, scatter(single, whole[..., 0]), axes), whole[..., 0].mean(axes))
    viewer = PETSc.Viewer().createBinary("slice", "w")
    pencil.view_slice(dm, scatter(dm, whole), pencil.Y, 1, viewer)
    viewer.destroy()
    plane = pencil.create(whole[:, 1:2].shape[:3], 2, prefix="plane_")
    loaded = plane.createGlobalVec()
    loaded.load(PETSc.Viewer().createBinary("slice", "r"))
    compare(plane, loaded, whole[:, 1:2])
    pencil.set_uniform_coordinates(single, (0, 0, 0), whole.shape[:3])
    compare(single.getCoordinateDM(), single.getCoordinates(), np.moveaxis(np.indices(whole.shape[:3]), 0, -1))


def check_lines(dm, whole):
    x = dm.createGlobalVec()
    lower, diagonal, upper = np.sin(whole), 4 + np.cos(whole), np.sin(2 * whole)
    for axis in range(3):
        before, after = np.roll(whole, 1, axis), np.roll(whole, -1, axis)
        pencil.solve_lines(dm, 1, 5, 2, as_local(dm, before + 5 * whole + 2 * after), x, periodic=True, axis=axis)
        compare(dm, x, whole)
        vectors = [scatter(dm, each) for each in (lower, diagonal, upper)]
        b = scatter(dm, lower * before + diagonal * whole + upper * after)
        pencil.solve_varying_lines(dm, *vectors, b, b, periodic=True, axis=axis or None)
        compare(dm, b, whole)


def check_transforms(dm, whole):
    transform = pencil.create_transform(dm, ["fourier"] * 3, is_complex=True, spectrum=pencil.X)
    modes_dm = pencil.spectrum_dm(transform)
    expect.assertEqual(pencil.alignment(modes_dm), pencil.X)
    spectrum, z_dm = modes_dm.createGlobalVec(), pencil.aligned(dm, pencil.Z)
    pencil.forward(transform, as_local(dm, whole), spectrum)
    if np.iscomplexobj(PETSc.ScalarType(0)):
        compare(modes_dm, spectrum, np.fft.fftn(whole, axes=(0, 1, 2)))
    else:
        modes = np.fft.fftn(whole[..., 0] + 1j * whole[..., 1])
        compare(modes_dm, spectrum, np.stack((modes.real, modes.imag), -1))
    field = z_dm.createGlobalVec()
    pencil.inverse(transform, spectrum, field)
    compare(z_dm, field, whole)
    dealiased = pencil.create_transform(dm, ("fourier", "none", "none"), is_complex=True, dealias=True)
    expect.assertEqual(pencil.sizes(pencil.spectrum_dm(dealiased))[0][0], 2 * whole.shape[0] // 3)


def second_difference(whole, axis):
    return np.roll(whole, 1, axis) - 2 * whole + np.roll(whole, -1, axis)


def check_poisson(dm, whole):
    solver, x = poisson.Solver(dm), dm.createGlobalVec()
    solver.set_axis(pencil.Y, 0.5, "periodic", "periodic")
    laplacian = second_difference(whole, 0) + 4 * second_difference(whole, 1) + second_difference(whole, 2)
    solver.solve(as_local(dm, np.array([3, 4]) - laplacian), x)
    compare(dm, x, whole - whole.mean((0, 1, 2)))
    assert_allclose(solver.removed_mean(), [3, 4])
    shift = 2 + 1j if np.iscomplexobj(PETSc.ScalarType(0)) else 2
    solver.shift = shift
    expect.assertEqual(solver.shift, shift)
    solver.solve_transpose(scatter(dm, shift * whole - laplacian), x)
    compare(dm, x, whole)
    expect.assertRaises(ValueError, solver.set_axis, 0, 1, "open", "open")
    expect.assertRaises(ValueError, solver.set_axis, 0, [[1]], "neumann", "neumann")
    expect.assertRaises(PETSc.Error, solver.set_axis, 0, [1] * 99, "periodic", "periodic")


def check_walls():
    """-u'' = 2 with u(0) = 0 and u'(8) = 0 gives u = x (16 - x), which differences on faces get exactly."""
    dm = pencil.create((8, 4, 4), halo_width=(1, 1, 1), star=True, prefix="walls_")
    solver, x = poisson.Solver(dm), dm.createGlobalVec()
    solver.set_axis(pencil.X, np.ones(8), "dirichlet", "neumann", placement="upper_face")
    x.set(2)
    solver.solve(x, x)
    faces = 1 + np.indices((8, 4, 4))[0]
    compare(dm, x, faces * (16 - faces))
    matrix, pc = dm.createMatrix(), PETSc.PC().create()
    pc.setType("pencilpoisson")
    matrix.shift(3)
    # One coupling alone makes the operator inseparable.
    for coupling, exact in ((0, True), (-1, False)):
        if dm.comm.rank == 0:
            matrix[0, 1] = matrix[1, 0] = coupling
        matrix.assemble()
        pc.setOperators(matrix)
        pc.setUp()
        expect.assertEqual(poisson.is_exact(pc), exact)


def check_settings():
    given = {"remainder_last": 1, "distributed_size": "4,4,4", "order_y": "2,0,1", "padding": "1,2,3"}
    given |= {"backend": "p2p", "halo_backend": "alltoallv", "autotune_cache": "choices", "autotune_trials": 7}
    for name, value in given.items():
        PETSc.Options()[f"own_dm_pencil_{name}"] = value
    dm = pencil.create((4, 5, 6), halo_width=(1, 2, 1), periodic=(False, True, False), prefix="own_")
    expect.assertEqual(settings.distribution(dm), (False, True, (4, 4, 4)))
    expect.assertEqual(settings.memory_order(dm, pencil.Y), (2, 0, 1))
    expect.assertEqual(settings.padding(dm), (1, 2, 3))
    expect.assertEqual(settings.halo(dm), ((1, 2, 1), (False, True, False), False, False))
    expect.assertEqual(settings.backends(dm), ("p2p", "alltoallv"))
    expect.assertEqual(settings.autotune(dm), ("none", "choices"))
    expect.assertEqual(settings.autotune_effort(dm), (2, 7, (1, 1, 1, 1), 1.5))
    settings.set_matrix_stencil(dm, star=True, width=1)
    expect.assertEqual(settings.matrix_stencil(dm), (True, 1))
    before = settings.work_bytes(dm)
    for axis in (pencil.Y, pencil.Z):
        pencil.transpose(dm, dm.createGlobalVec(), pencil.aligned(dm, axis).createGlobalVec())
    expect.assertGreaterEqual(settings.work_bytes(dm), before + (dm.comm.size == 2))


def check_refusals(dm):
    x = dm.createGlobalVec()
    expect.assertRaises(ValueError, pencil.average, dm, x, [3])
    expect.assertRaises(ValueError, pencil.solve_lines, dm, [1] * 99, 4, 1, x, x, axis=1)
    expect.assertRaises(ValueError, pencil.set_uniform_coordinates, dm, (0, 0), (1, 1, 1))
    expect.assertRaises(TypeError, pencil.view_slice, dm, x, 0, 0, x)
    expect.assertRaises(TypeError, pencil.update_halos, dm, [dm])
    expect.assertRaises(TypeError, poisson.is_exact, dm)


def main():
    dm = pencil.create((9, 6, 5), 2, halo_width=(1, 2, 1), periodic=(True, True, True))
    whole = np.random.default_rng(1).standard_normal((*pencil.sizes(dm)[0], 2))
    for check in (check_halos, check_output, check_lines):
        check(dm, whole)
    if PETSc.Options().hasName("with_fftw"):
        check_transforms(dm, whole)
        check_poisson(dm, whole)
        check_walls()
    check_settings()
    check_refusals(dm)
    PETSc.Sys.Print("all checks passed")


main()
