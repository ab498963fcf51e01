"""Every function of the Python module, against NumPy on the whole grid."""

import sys
from unittest import TestCase

import petsc4py

petsc4py.init(sys.argv)

import nodeaware
import numpy as np
from nodeaware import pencil
from numpy.testing import assert_allclose, assert_array_equal
from petsc4py import PETSc

expect = TestCase()
IS_COMPLEX = np.iscomplexobj(PETSc.ScalarType(0))


def part(whole, corners):
    """Beyond its ends the grid repeats."""
    return whole[np.ix_(*(np.arange(start, start + count) % n for start, count, n in zip(*corners, whole.shape)))]


def scatter(dm, whole, vector=None):
    vector = dm.createGlobalVec() if vector is None else vector
    with pencil.view(dm, vector) as array:
        array[...] = part(whole, pencil.corners(dm))
    return vector


def compare(dm, vector, whole):
    with pencil.view(dm, vector, readonly=True) as array:
        assert_allclose(array, part(whole, pencil.corners(dm)), atol=1e-10)


def check_transposes(dm, whole):
    x_dm, y_dm, z_dm = (pencil.aligned(dm, axis) for axis in (pencil.X, pencil.Y, pencil.Z))
    expect.assertEqual([pencil.alignment(each) for each in (x_dm, y_dm, z_dm)], [0, 1, 2])
    sources = [scatter(dm, whole), scatter(dm, -whole)]
    targets = [z_dm.createGlobalVec() for _ in sources]
    with pencil.transposing(dm, sources, targets):
        middle = y_dm.createGlobalVec()
    pencil.transpose(dm, targets[1], middle)
    compare(z_dm, targets[0], whole)
    compare(y_dm, middle, -whole)
    in_place = pencil.create_in_place_vectors(dm)
    expect.assertEqual([vector.refcount for vector in in_place], [1, 1, 1])
    pencil.transpose(dm, scatter(dm, whole, in_place[0]), in_place[2])
    compare(z_dm, in_place[2], whole)


def check_views(dm, whole):
    vector = scatter(dm, whole)
    assert_allclose(vector.norm(), np.linalg.norm(whole))
    with pencil.view(dm, vector) as array:
        array[...] *= 2
    assert_allclose(vector.norm(), 2 * np.linalg.norm(whole), err_msg="the norm of before the writing was kept")
    with pencil.view(dm, vector, readonly=True) as array:
        expect.assertFalse(array.flags.writeable)


def check_halos(dm, whole):
    local = dm.createLocalVec()
    dm.globalToLocal(scatter(dm, whole), local)
    (start, count), (ghost_start, ghost_count) = pencil.corners(dm), pencil.ghost_corners(dm)
    with pencil.view(dm, local) as array:
        assert_array_equal(array, part(whole, (ghost_start, ghost_count)))
        array[:, :, : start[2] - ghost_start[2]] = 0
    if all(count):
        expect.assertEqual((ghost_start[0], ghost_start[2]), (-1, start[2] - 1))
    pencil.update_axis_halo(dm, pencil.Z, local)
    inside = tuple(
        slice(start[axis] - ghost_start[axis], start[axis] - ghost_start[axis] + count[axis]) for axis in (0, 1)
    )
    with pencil.view(dm, local, readonly=True) as array:
        assert_array_equal(array[inside], part(whole, (ghost_start, ghost_count))[inside])


def check_dmda(dm, whole):
    dmda = pencil.create_dmda(dm)
    plain, back = dmda.createGlobalVec(), dm.createGlobalVec()
    pencil.copy_to_dmda(dm, scatter(dm, whole), plain)
    assert_array_equal(dmda.getVecArray(plain)[...], part(whole, dmda.getCorners()))
    pencil.copy_from_dmda(dm, plain, back)
    compare(dm, back, whole)


def check_lines(dm, whole):
    length = len(whole)
    diagonal = 5.0 + np.arange(length)
    matrix = np.diag(diagonal) + np.roll(np.eye(length), -1, axis=1) + 2 * np.roll(np.eye(length), 1, axis=1)
    x = dm.createGlobalVec()
    pencil.solve_lines(dm, 1, diagonal, 2, scatter(dm, np.tensordot(matrix, whole, 1)), x, periodic=True)
    compare(dm, x, whole)


def check_transforms(dm, whole):
    scalars, field = pencil.create_compatible(dm, 1), whole[..., 0]
    transforms = pencil.create_fft(scalars), pencil.create_transform(scalars, ("fourier", "none", "fourier"))
    for transform, axes in zip(transforms, ((2, 1, 0), (2, 0))):
        expect.assertEqual(transform.refcount, 1)
        modes = (np.fft.fftn if IS_COMPLEX else np.fft.rfftn)(field, axes=axes)
        back, spectrum = transform.createVecs()
        transform.mult(scatter(scalars, field), spectrum)
        compare(
            pencil.spectrum_dm(transform), spectrum, modes if IS_COMPLEX else np.stack([modes.real, modes.imag], -1)
        )
        transform.solve(spectrum, back)
        compare(scalars, back, field)
        assert_allclose(pencil.wavenumbers(transform, pencil.Z), np.fft.fftfreq(field.shape[2]) * field.shape[2])


def check_refusals(dm):
    vector = dm.createGlobalVec()
    with expect.assertRaisesRegex(PETSc.Error, "holds X pencils"), pencil.view(pencil.aligned(dm, 1), vector):
        pass
    expect.assertRaisesRegex(PETSc.Error, "3 is no DMDirection", pencil.aligned, dm, 3)
    expect.assertRaises(PETSc.Error, pencil.corners, PETSc.DM())
    expect.assertRaisesRegex(TypeError, "PETSc.DM, not Vec", pencil.corners, vector)
    expect.assertRaisesRegex(TypeError, "PETSc.Vec, not DM", pencil.transpose, dm, dm, vector)
    expect.assertRaisesRegex(ValueError, "2 sources", pencil.transpose, dm, [vector, vector], vector)
    expect.assertRaisesRegex(ValueError, "not 2", pencil.create, (4, 4))
    expect.assertRaises(OverflowError, pencil.create, (4, 4, 2**64 + 4))
    expect.assertRaisesRegex(ValueError, "the kinds are", pencil.create_transform, dm, ("sin", "sine", "sine"))
    expect.assertRaises(ValueError, pencil.solve_lines, dm, 1, [4] * 99, 1, vector, vector)


def check_arguments():
    PETSc.Options()["own_dm_pencil_dof"] = 3
    settings = {"halo_width": (1, 2, 0), "star": True, "ghosted": True, "process_grid": (1, 1)}
    dm = pencil.create((4, 5, 6), prefix="own_", comm=PETSc.COMM_SELF, **settings)
    expect.assertEqual(pencil.sizes(dm), ((4, 5, 6), 3))
    expect.assertEqual(pencil.ghost_corners(dm), ((-1, -2, 0), (6, 9, 6)))
    # A sibling outlives the DM that it came from.
    sibling = pencil.aligned(dm, pencil.Z)
    dm.destroy()
    expect.assertEqual(pencil.corners(sibling), ((0, 0, 0), (4, 5, 6)))


def main():
    dm = pencil.create((10, 7, 5), 2, halo_width=(1, 2, 1), periodic=(True, False, True))
    size, dof = pencil.sizes(dm)
    expect.assertEqual(np.prod(pencil.process_grid(dm)), PETSc.COMM_WORLD.size)
    whole = np.random.default_rng(1).standard_normal((*size, dof))
    for check in (check_transposes, check_views, check_halos, check_lines):
        check(dm, whole)
    # A DMDA cannot have empty ranks.
    if min(size) >= 5:
        check_dmda(dm, whole)
    if PETSc.Options().hasName("with_fftw"):
        check_transforms(dm, whole)
    check_refusals(dm)
    check_arguments()
    PETSc.Sys.Print(f"all checks passed with {nodeaware.LIBRARY}")


main()
