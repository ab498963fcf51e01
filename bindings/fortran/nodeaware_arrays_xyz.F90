! Vectors as array(x, y, z) or array(unknown, x, y, z) in any memory order, with global bounds and without the padding.
#include <petsc/finclude/petscdmda.h>
module nodeaware_arrays_xyz
  use petscdmda
  use nodeaware_c
  use nodeaware_settings
  use nodeaware_strides
  implicit none
  private

  public :: DMPencilVecGetArrayXYZ, DMPencilVecGetArrayXYZRead
  public :: DMPencilVecRestoreArrayXYZ, DMPencilVecRestoreArrayXYZRead

  interface DMPencilVecGetArrayXYZ
    module procedure get_points, get_unknowns
  end interface

  interface DMPencilVecGetArrayXYZRead
    module procedure get_points_read, get_unknowns_read
  end interface

  interface DMPencilVecRestoreArrayXYZ
    module procedure restore_points, restore_unknowns
  end interface

  interface DMPencilVecRestoreArrayXYZRead
    module procedure restore_points_read, restore_unknowns_read
  end interface

contains

  subroutine point_at_unknowns(grid, vector, writes, array, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    logical, intent(in) :: writes
    PetscScalar, pointer, intent(out) :: array(:, :, :, :)
    PetscErrorCode, intent(out) :: ierr
    PetscInt, parameter :: zero = 0, one = 1
    PetscInt :: sizes(3), dof, start(3), counts(3), padding(3), strides(3), entries
    type(c_pencil_array) :: description

    if (writes) then
      ierr = c_get_xyz(grid%v, vector%v, description)
    else
      ierr = c_get_xyz_read(grid%v, vector%v, description)
    end if
    if (ierr /= 0) return
    PetscCall(VecGetLocalSize(vector, entries, ierr))
    PetscCall(DMPencilGetSizes(grid, sizes, dof, ierr))
    PetscCall(DMPencilGetPadding(grid, padding, ierr))
    PetscCall(DMPencilGetCorners(grid, start, counts, ierr))
    ! A vector is ghosted if it has more entries than the pencil.
    if (entries > 0 .and. entries /= dof*product(counts + padding)) then
      PetscCall(DMPencilGetGhostCorners(grid, start, counts, ierr))
    end if
    strides = int(description%stride, kind(strides))
    call point_with_strides(description%values, [zero, start], [dof, counts], [one, strides], array)
  end subroutine

  subroutine point_at_points(grid, vector, writes, array, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    logical, intent(in) :: writes
    PetscScalar, pointer, intent(out) :: array(:, :, :)
    PetscErrorCode, intent(out) :: ierr
    PetscScalar, pointer :: unknowns(:, :, :, :)
    PetscInt :: sizes(3), dof

    PetscCall(DMPencilGetSizes(grid, sizes, dof, ierr))
    if (dof > 1) then
      ierr = PETSC_ERR_ARG_WRONG
      SETERRQ(PETSC_COMM_SELF, ierr, 'With several unknowns a point, the array needs four indices')
    end if
    PetscCall(point_at_unknowns(grid, vector, writes, unknowns, ierr))
    array(lbound(unknowns, 2):, lbound(unknowns, 3):, lbound(unknowns, 4):) => unknowns(0, :, :, :)
  end subroutine

  subroutine get_points(grid, vector, array, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    PetscScalar, pointer, intent(out) :: array(:, :, :)
    PetscErrorCode, intent(out) :: ierr

    call point_at_points(grid, vector, .true., array, ierr)
  end subroutine

  subroutine get_unknowns(grid, vector, array, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    PetscScalar, pointer, intent(out) :: array(:, :, :, :)
    PetscErrorCode, intent(out) :: ierr

    call point_at_unknowns(grid, vector, .true., array, ierr)
  end subroutine

  subroutine get_points_read(grid, vector, array, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    PetscScalar, pointer, intent(out) :: array(:, :, :)
    PetscErrorCode, intent(out) :: ierr

    call point_at_points(grid, vector, .false., array, ierr)
  end subroutine

  subroutine get_unknowns_read(grid, vector, array, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    PetscScalar, pointer, intent(out) :: array(:, :, :, :)
    PetscErrorCode, intent(out) :: ierr

    call point_at_unknowns(grid, vector, .false., array, ierr)
  end subroutine

  subroutine restore_points(grid, vector, array, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    PetscScalar, pointer, intent(inout) :: array(:, :, :)
    PetscErrorCode, intent(out) :: ierr
    type(c_pencil_array) :: description

    description%values = c_null_ptr
    ierr = c_restore_xyz(grid%v, vector%v, description)
    nullify (array)
  end subroutine

  subroutine restore_unknowns(grid, vector, array, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    PetscScalar, pointer, intent(inout) :: array(:, :, :, :)
    PetscErrorCode, intent(out) :: ierr
    type(c_pencil_array) :: description

    description%values = c_null_ptr
    ierr = c_restore_xyz(grid%v, vector%v, description)
    nullify (array)
  end subroutine

  subroutine restore_points_read(grid, vector, array, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    PetscScalar, pointer, intent(inout) :: array(:, :, :)
    PetscErrorCode, intent(out) :: ierr
    type(c_pencil_array) :: description

    description%values = c_null_ptr
    ierr = c_restore_xyz_read(grid%v, vector%v, description)
    nullify (array)
  end subroutine

  subroutine restore_unknowns_read(grid, vector, array, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    PetscScalar, pointer, intent(inout) :: array(:, :, :, :)
    PetscErrorCode, intent(out) :: ierr
    type(c_pencil_array) :: description

    description%values = c_null_ptr
    ierr = c_restore_xyz_read(grid%v, vector%v, description)
    nullify (array)
  end subroutine
end module
