! Vectors as arrays with global bounds: array(x, y, z) or array(unknown, x, y, z), or the axes in another memory order.
#include <petsc/finclude/petscdmda.h>
module nodeaware_arrays
  use petscdmda
  use nodeaware_c
  use nodeaware_settings
  implicit none
  private

  public :: DMPencilVecGetArray, DMPencilVecGetArrayRead, DMPencilVecRestoreArray, DMPencilVecRestoreArrayRead

  interface DMPencilVecGetArray
    module procedure get_points, get_unknowns
  end interface

  interface DMPencilVecGetArrayRead
    module procedure get_points_read, get_unknowns_read
  end interface

  interface DMPencilVecRestoreArray
    module procedure restore_points, restore_unknowns
  end interface

  interface DMPencilVecRestoreArrayRead
    module procedure restore_points_read, restore_unknowns_read
  end interface

  ! An empty pencil may have no memory to point at.
  PetscScalar, target :: nothing(0)

contains

  ! C's access checks that the vector is the DM's.
  subroutine check_vector(grid, vector, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    PetscErrorCode, intent(out) :: ierr
    type(c_ptr) :: table

    ierr = c_get_indexed(grid%v, vector%v, table)
    if (ierr == 0) ierr = c_restore_indexed(grid%v, vector%v, table)
  end subroutine

  ! In memory order, after the unknowns at index 0. A vector is ghosted if it has more entries than the pencil.
  subroutine find_bounds(grid, vector, first, last, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    PetscInt, intent(out) :: first(0:3), last(0:3)
    PetscErrorCode, intent(out) :: ierr
    PetscInt :: sizes(3), dof, start(3), counts(3), padding(3), order(3), entries
    DMDirection :: alignment

    PetscCall(check_vector(grid, vector, ierr))
    PetscCall(VecGetLocalSize(vector, entries, ierr))
    PetscCall(DMPencilGetSizes(grid, sizes, dof, ierr))
    PetscCall(DMPencilGetPadding(grid, padding, ierr))
    PetscCall(DMPencilGetAlignment(grid, alignment, ierr))
    PetscCall(DMPencilGetMemoryOrder(grid, alignment, order, ierr))
    PetscCall(DMPencilGetCorners(grid, start, counts, ierr))
    if (entries == 0) padding = 0
    if (entries /= dof*product(counts + padding)) then
      PetscCall(DMPencilGetGhostCorners(grid, start, counts, ierr))
    end if
    first(0) = 0
    last(0) = dof - 1
    first(1:) = start(order + 1)
    last(1:) = first(1:) + counts(order + 1) + padding(order + 1) - 1
  end subroutine

  subroutine get_flat(vector, writes, first, last, flat, ierr)
    Vec, intent(in) :: vector
    logical, intent(in) :: writes
    PetscInt, intent(in) :: first(0:3), last(0:3)
    PetscScalar, pointer, contiguous, intent(out) :: flat(:)
    PetscErrorCode, intent(out) :: ierr
    type(c_ptr) :: address

    flat => nothing
    if (writes) then
      ierr = c_get_array(vector%v, address)
    else
      ierr = c_get_array_read(vector%v, address)
    end if
    if (ierr == 0 .and. all(last >= first)) call c_f_pointer(address, flat, [product(last - first + 1)])
  end subroutine

  subroutine point_at_points(grid, vector, writes, array, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    logical, intent(in) :: writes
    PetscScalar, pointer, intent(out) :: array(:, :, :)
    PetscErrorCode, intent(out) :: ierr
    PetscScalar, pointer, contiguous :: flat(:)
    PetscInt :: first(0:3), last(0:3)

    PetscCall(find_bounds(grid, vector, first, last, ierr))
    if (last(0) > 0) then
      ierr = PETSC_ERR_ARG_WRONG
      SETERRQ(PETSC_COMM_SELF, ierr, 'With several unknowns a point, the array needs four indices')
    end if
    PetscCall(get_flat(vector, writes, first, last, flat, ierr))
    array(first(1):last(1), first(2):last(2), first(3):last(3)) => flat
  end subroutine

  subroutine point_at_unknowns(grid, vector, writes, array, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    logical, intent(in) :: writes
    PetscScalar, pointer, intent(out) :: array(:, :, :, :)
    PetscErrorCode, intent(out) :: ierr
    PetscScalar, pointer, contiguous :: flat(:)
    PetscInt :: first(0:3), last(0:3)

    PetscCall(find_bounds(grid, vector, first, last, ierr))
    PetscCall(get_flat(vector, writes, first, last, flat, ierr))
    array(first(0):last(0), first(1):last(1), first(2):last(2), first(3):last(3)) => flat
  end subroutine

  subroutine give_back(grid, vector, writes, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    logical, intent(in) :: writes
    PetscErrorCode, intent(out) :: ierr
    DMDirection :: alignment
    type(c_ptr) :: address

    ! Refuses a DM of another type, as C does.
    PetscCall(DMPencilGetAlignment(grid, alignment, ierr))
    address = c_null_ptr
    if (writes) then
      ierr = c_restore_array(vector%v, address)
    else
      ierr = c_restore_array_read(vector%v, address)
    end if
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

    call give_back(grid, vector, .true., ierr)
    nullify (array)
  end subroutine

  subroutine restore_unknowns(grid, vector, array, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    PetscScalar, pointer, intent(inout) :: array(:, :, :, :)
    PetscErrorCode, intent(out) :: ierr

    call give_back(grid, vector, .true., ierr)
    nullify (array)
  end subroutine

  subroutine restore_points_read(grid, vector, array, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    PetscScalar, pointer, intent(inout) :: array(:, :, :)
    PetscErrorCode, intent(out) :: ierr

    call give_back(grid, vector, .false., ierr)
    nullify (array)
  end subroutine

  subroutine restore_unknowns_read(grid, vector, array, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    PetscScalar, pointer, intent(inout) :: array(:, :, :, :)
    PetscErrorCode, intent(out) :: ierr

    call give_back(grid, vector, .false., ierr)
    nullify (array)
  end subroutine
end module
