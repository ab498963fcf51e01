! The direct Poisson solver, and the preconditioner that is built on it.
#include <petsc/finclude/petscdmda.h>
#include <petsc/finclude/petscksp.h>
module nodeaware_poisson
  use petscdmda
  use petscksp
  use nodeaware_c_solvers
  implicit none
  private

  public :: DMPencilCreatePoisson, DMPencilPoissonSetAxis, DMPencilPoissonSetShift, DMPencilPoissonGetShift
  public :: DMPencilPoissonSolve, DMPencilPoissonSolveTranspose, DMPencilPoissonGetRemovedMean, PCPencilPoissonIsExact

  character(*), parameter, public :: PCPENCILPOISSON = 'pencilpoisson'

  PetscEnum, parameter, public :: DM_PENCIL_BOUNDARY_PERIODIC = 0
  PetscEnum, parameter, public :: DM_PENCIL_BOUNDARY_DIRICHLET = 1
  PetscEnum, parameter, public :: DM_PENCIL_BOUNDARY_NEUMANN = 2

  PetscEnum, parameter, public :: DM_PENCIL_PLACEMENT_CENTER = 0
  PetscEnum, parameter, public :: DM_PENCIL_PLACEMENT_LOWER_FACE = 1
  PetscEnum, parameter, public :: DM_PENCIL_PLACEMENT_UPPER_FACE = 2

contains

  subroutine DMPencilCreatePoisson(grid, A, ierr)
    DM, intent(in) :: grid
    Mat, intent(out) :: A
    PetscErrorCode, intent(out) :: ierr

    ierr = c_create_poisson(grid%v, A%v)
  end subroutine

  subroutine DMPencilPoissonSetAxis(A, axis, cells, widths, placement, lower, upper, ierr)
    Mat, intent(in) :: A
    DMDirection, intent(in) :: axis
    PetscInt, intent(in) :: cells
    PetscReal, intent(in) :: widths(:)
    PetscEnum, intent(in) :: placement, lower, upper
    PetscErrorCode, intent(out) :: ierr

    if (size(widths) < cells) then
      ierr = PETSC_ERR_ARG_SIZ
      SETERRQ(PETSC_COMM_SELF, ierr, 'The array of widths needs an entry for each cell')
    end if
    ierr = c_set_axis(A%v, transfer(axis, c_enum), cells, widths, placement, lower, upper)
  end subroutine

  subroutine DMPencilPoissonSetShift(A, shift, ierr)
    Mat, intent(in) :: A
    PetscScalar, intent(in) :: shift
    PetscErrorCode, intent(out) :: ierr

    ierr = c_set_shift(A%v, shift)
  end subroutine

  subroutine DMPencilPoissonGetShift(A, shift, ierr)
    Mat, intent(in) :: A
    PetscScalar, intent(out) :: shift
    PetscErrorCode, intent(out) :: ierr

    ierr = c_get_shift(A%v, shift)
  end subroutine

  subroutine DMPencilPoissonSolve(A, b, x, ierr)
    Mat, intent(in) :: A
    Vec, intent(in) :: b, x
    PetscErrorCode, intent(out) :: ierr

    ierr = c_solve_poisson(A%v, b%v, x%v)
  end subroutine

  subroutine DMPencilPoissonSolveTranspose(A, b, x, ierr)
    Mat, intent(in) :: A
    Vec, intent(in) :: b, x
    PetscErrorCode, intent(out) :: ierr

    ierr = c_solve_poisson_transpose(A%v, b%v, x%v)
  end subroutine

  ! The array needs an entry for each unknown of a point.
  subroutine DMPencilPoissonGetRemovedMean(A, means, ierr)
    Mat, intent(in) :: A
    PetscScalar, intent(out) :: means(*)
    PetscErrorCode, intent(out) :: ierr

    ierr = c_get_removed_mean(A%v, means)
  end subroutine

  subroutine PCPencilPoissonIsExact(preconditioner, exact, ierr)
    PC, intent(in) :: preconditioner
    PetscBool, intent(out) :: exact
    PetscErrorCode, intent(out) :: ierr
    integer(c_flag) :: flag

    ierr = c_is_exact(preconditioner%v, flag)
    exact = flag /= 0
  end subroutine
end module
