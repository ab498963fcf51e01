! Averages and slices of a field.
#include <petsc/finclude/petscdmda.h>
module nodeaware_output
  use petscdmda
  use nodeaware_c
  implicit none
  private

  public :: DMPencilAverage, DMPencilViewSlice

  ! Fortran names PETSc's ready-made viewers by small numbers. No object has an address in the first page of memory.
  integer(c_object), parameter :: first_address = 4096

contains

  subroutine DMPencilAverage(grid, vector, along, means, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    PetscBool, intent(in) :: along(3)
    PetscScalar, intent(inout) :: means(:)
    PetscErrorCode, intent(out) :: ierr
    PetscInt :: sizes(3), dof

    ierr = c_get_sizes(grid%v, sizes, dof)
    if (ierr /= 0) return
    if (size(means) < dof*product(sizes, mask=.not. along)) then
      ierr = PETSC_ERR_ARG_SIZ
      SETERRQ(PETSC_COMM_SELF, ierr, 'The array of means needs an entry for each unknown of each remaining point')
    end if
    ierr = c_average(grid%v, vector%v, to_flag(along), means)
  end subroutine

  subroutine DMPencilViewSlice(grid, vector, axis, plane, viewer, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: vector
    DMDirection, intent(in) :: axis
    PetscInt, intent(in) :: plane
    PetscViewer, intent(in) :: viewer
    PetscErrorCode, intent(out) :: ierr
    PetscViewer :: actual

    actual = viewer
    if (viewer%v == PETSC_VIEWER_STDOUT_WORLD%v) then
      PetscCall(PetscViewerASCIIGetStdout(PETSC_COMM_WORLD, actual, ierr))
    else if (viewer%v == PETSC_VIEWER_STDOUT_SELF%v) then
      PetscCall(PetscViewerASCIIGetStdout(PETSC_COMM_SELF, actual, ierr))
    else if (viewer%v > -first_address .and. viewer%v < first_address) then
      ierr = PETSC_ERR_ARG_WRONG
      SETERRQ(PETSC_COMM_SELF, ierr, 'Pass a viewer that the program has opened, or that of the standard output')
    end if
    ierr = c_view_slice(grid%v, vector%v, transfer(axis, c_enum), plane, actual%v)
  end subroutine
end module
