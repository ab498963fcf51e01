! Transforms and line solves.
#include <petsc/finclude/petscdmda.h>
module nodeaware_solvers
  use petscdmda
  use nodeaware_c_solvers
  implicit none
  private

  public :: DMPencilCreateFFT, DMPencilCreateTransform, DMPencilFFTGetSpectrumDM, DMPencilFFTGetWavenumbers
  public :: DMPencilSolveLines, DMPencilSolveVaryingLines
  public :: DMPencilSolveLinesAlong, DMPencilSolveVaryingLinesAlong
  public :: DMPencilCreateAlignedTransform, DMPencilFFTForward, DMPencilFFTInverse

  PetscEnum, parameter, public :: DM_PENCIL_TRANSFORM_FOURIER = 0
  PetscEnum, parameter, public :: DM_PENCIL_TRANSFORM_COSINE = 1
  PetscEnum, parameter, public :: DM_PENCIL_TRANSFORM_SINE = 2
  PetscEnum, parameter, public :: DM_PENCIL_TRANSFORM_NONE = 3
  PetscEnum, parameter, public :: DM_PENCIL_TRANSFORM_COSINE_VERTEX = 4
  PetscEnum, parameter, public :: DM_PENCIL_TRANSFORM_SINE_VERTEX = 5

contains

  subroutine DMPencilCreateFFT(grid, F, ierr)
    DM, intent(in) :: grid
    Mat, intent(out) :: F
    PetscErrorCode, intent(out) :: ierr

    ierr = c_create_fft(grid%v, F%v)
  end subroutine

  subroutine DMPencilCreateTransform(grid, kinds, is_complex, F, ierr)
    DM, intent(in) :: grid
    PetscEnum, intent(in) :: kinds(3)
    PetscBool, intent(in) :: is_complex
    Mat, intent(out) :: F
    PetscErrorCode, intent(out) :: ierr

    ierr = c_create_transform(grid%v, kinds, to_flag(is_complex), F%v)
  end subroutine

  subroutine DMPencilCreateAlignedTransform(grid, kinds, is_complex, spectrum, dealias, F, ierr)
    DM, intent(in) :: grid
    PetscEnum, intent(in) :: kinds(3)
    PetscBool, intent(in) :: is_complex, dealias
    DMDirection, intent(in) :: spectrum
    Mat, intent(out) :: F
    PetscErrorCode, intent(out) :: ierr

    ierr = c_create_aligned_transform(grid%v, kinds, to_flag(is_complex), transfer(spectrum, c_enum), &
                                      to_flag(dealias), F%v)
  end subroutine

  subroutine DMPencilFFTForward(F, field, spectrum, ierr)
    Mat, intent(in) :: F
    Vec, intent(in) :: field, spectrum
    PetscErrorCode, intent(out) :: ierr

    ierr = c_forward(F%v, field%v, spectrum%v)
  end subroutine

  subroutine DMPencilFFTInverse(F, spectrum, field, ierr)
    Mat, intent(in) :: F
    Vec, intent(in) :: spectrum, field
    PetscErrorCode, intent(out) :: ierr

    ierr = c_inverse(F%v, spectrum%v, field%v)
  end subroutine

  subroutine DMPencilFFTGetSpectrumDM(F, spectrum, ierr)
    Mat, intent(in) :: F
    DM, intent(out) :: spectrum
    PetscErrorCode, intent(out) :: ierr

    ierr = c_get_spectrum(F%v, spectrum%v)
  end subroutine

  ! The array is borrowed, and starts at 0 like the spectrum's indices.
  subroutine DMPencilFFTGetWavenumbers(F, axis, wavenumbers, ierr)
    Mat, intent(in) :: F
    DMDirection, intent(in) :: axis
    PetscReal, pointer, intent(out) :: wavenumbers(:)
    PetscErrorCode, intent(out) :: ierr
    PetscReal, pointer :: from_one(:)
    PetscInt :: modes(3), dof
    integer(c_object) :: spectrum
    type(c_ptr) :: address

    ierr = c_get_wavenumbers(F%v, transfer(axis, c_enum), address)
    if (ierr == 0) ierr = c_get_spectrum(F%v, spectrum)
    if (ierr == 0) ierr = c_get_sizes(spectrum, modes, dof)
    if (ierr /= 0) return
    call c_f_pointer(address, from_one, [modes(transfer(axis, c_enum) + 1)])
    wavenumbers(0:) => from_one
  end subroutine

  subroutine DMPencilSolveLines(grid, lower, diagonal, upper, periodic, b, x, ierr)
    DM, intent(in) :: grid
    PetscScalar, intent(in) :: lower(:), diagonal(:), upper(:)
    PetscBool, intent(in) :: periodic
    Vec, intent(in) :: b, x
    PetscErrorCode, intent(out) :: ierr
    integer(c_int) :: axis

    ierr = c_get_alignment(grid%v, axis)
    if (ierr /= 0) return
    PetscCall(check_lengths(grid, axis, [size(lower), size(diagonal), size(upper)], ierr))
    ierr = c_solve_lines(grid%v, lower, diagonal, upper, to_flag(periodic), b%v, x%v)
  end subroutine

  subroutine DMPencilSolveVaryingLines(grid, lower, diagonal, upper, periodic, b, x, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: lower, diagonal, upper, b, x
    PetscBool, intent(in) :: periodic
    PetscErrorCode, intent(out) :: ierr

    ierr = c_solve_varying_lines(grid%v, lower%v, diagonal%v, upper%v, to_flag(periodic), b%v, x%v)
  end subroutine

  subroutine DMPencilSolveLinesAlong(grid, axis, lower, diagonal, upper, periodic, b, x, ierr)
    DM, intent(in) :: grid
    DMDirection, intent(in) :: axis
    PetscScalar, intent(in) :: lower(:), diagonal(:), upper(:)
    PetscBool, intent(in) :: periodic
    Vec, intent(in) :: b, x
    PetscErrorCode, intent(out) :: ierr

    PetscCall(check_lengths(grid, transfer(axis, c_enum), [size(lower), size(diagonal), size(upper)], ierr))
    ierr = c_solve_lines_along(grid%v, transfer(axis, c_enum), lower, diagonal, upper, to_flag(periodic), b%v, x%v)
  end subroutine

  subroutine DMPencilSolveVaryingLinesAlong(grid, axis, lower, diagonal, upper, periodic, b, x, ierr)
    DM, intent(in) :: grid
    DMDirection, intent(in) :: axis
    Vec, intent(in) :: lower, diagonal, upper, b, x
    PetscBool, intent(in) :: periodic
    PetscErrorCode, intent(out) :: ierr

    ierr = c_solve_varying_lines_along(grid%v, transfer(axis, c_enum), lower%v, diagonal%v, upper%v, &
                                       to_flag(periodic), b%v, x%v)
  end subroutine

  ! C cannot see the lengths of the coefficients, but does refuse a wrong axis.
  subroutine check_lengths(grid, axis, lengths, ierr)
    DM, intent(in) :: grid
    integer(c_int), intent(in) :: axis
    integer, intent(in) :: lengths(3)
    PetscErrorCode, intent(out) :: ierr
    PetscInt :: sizes(3), dof

    ierr = c_get_sizes(grid%v, sizes, dof)
    if (ierr /= 0 .or. axis < 0 .or. axis > 2) return
    if (any(lengths /= sizes(axis + 1))) then
      ierr = PETSC_ERR_ARG_SIZ
      SETERRQ(PETSC_COMM_SELF, ierr, 'Each array of coefficients needs one entry for each point of a line')
    end if
  end subroutine
end module
