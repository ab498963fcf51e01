! The C functions of pencilsolvers.h as Fortran sees them. Programs use the module nodeaware.
#include <petsc/finclude/petscsys.h>
module nodeaware_c_solvers
  use nodeaware_c
  implicit none

  interface
    integer(c_int) function c_create_fft(object, given) bind(c, name='DMPencilCreateFFT')
      import
      integer(c_object), value :: object
      integer(c_object) :: given
    end function

    integer(c_int) function c_create_transform(grid, kinds, is_complex, F) bind(c, name='DMPencilCreateTransform')
      import
      integer(c_object), value :: grid
      integer(c_int) :: kinds(3)
      integer(c_flag), value :: is_complex
      integer(c_object) :: F
    end function

    integer(c_int) function c_get_spectrum(object, given) bind(c, name='DMPencilFFTGetSpectrumDM')
      import
      integer(c_object), value :: object
      integer(c_object) :: given
    end function

    integer(c_int) function c_get_wavenumbers(F, axis, wavenumbers) bind(c, name='DMPencilFFTGetWavenumbers')
      import
      integer(c_object), value :: F
      integer(c_int), value :: axis
      type(c_ptr) :: wavenumbers
    end function

    integer(c_int) function c_solve_lines(grid, lower, diagonal, upper, periodic, b, x) &
      bind(c, name='DMPencilSolveLines')
      import
      integer(c_object), value :: grid
      PetscScalar :: lower(*), diagonal(*), upper(*)
      integer(c_flag), value :: periodic
      integer(c_object), value :: b, x
    end function

    integer(c_int) function c_solve_varying_lines(grid, lower, diagonal, upper, periodic, b, x) &
      bind(c, name='DMPencilSolveVaryingLines')
      import
      integer(c_object), value :: grid, lower, diagonal, upper
      integer(c_flag), value :: periodic
      integer(c_object), value :: b, x
    end function

    integer(c_int) function c_create_aligned_transform(grid, kinds, is_complex, spectrum, dealias, F) &
      bind(c, name='DMPencilCreateAlignedTransform')
      import
      integer(c_object), value :: grid
      integer(c_int) :: kinds(3)
      integer(c_flag), value :: is_complex, dealias
      integer(c_int), value :: spectrum
      integer(c_object) :: F
    end function

    integer(c_int) function c_forward(F, field, spectrum) bind(c, name='DMPencilFFTForward')
      import
      integer(c_object), value :: F, field, spectrum
    end function

    integer(c_int) function c_inverse(F, spectrum, field) bind(c, name='DMPencilFFTInverse')
      import
      integer(c_object), value :: F, spectrum, field
    end function

    integer(c_int) function c_solve_lines_along(grid, axis, lower, diagonal, upper, periodic, b, x) &
      bind(c, name='DMPencilSolveLinesAlong')
      import
      integer(c_object), value :: grid, b, x
      integer(c_int), value :: axis
      PetscScalar :: lower(*), diagonal(*), upper(*)
      integer(c_flag), value :: periodic
    end function

    integer(c_int) function c_solve_varying_lines_along(grid, axis, lower, diagonal, upper, periodic, b, x) &
      bind(c, name='DMPencilSolveVaryingLinesAlong')
      import
      integer(c_object), value :: grid, lower, diagonal, upper, b, x
      integer(c_int), value :: axis
      integer(c_flag), value :: periodic
    end function

    integer(c_int) function c_create_poisson(grid, A) bind(c, name='DMPencilCreatePoisson')
      import
      integer(c_object), value :: grid
      integer(c_object) :: A
    end function

    integer(c_int) function c_set_axis(A, axis, cells, widths, placement, lower, upper) &
      bind(c, name='DMPencilPoissonSetAxis')
      import
      integer(c_object), value :: A
      integer(c_int), value :: axis, placement, lower, upper
      PetscInt, value :: cells
      PetscReal :: widths(*)
    end function

    integer(c_int) function c_set_shift(A, shift) bind(c, name='DMPencilPoissonSetShift')
      import
      integer(c_object), value :: A
      PetscScalar, value :: shift
    end function

    integer(c_int) function c_get_shift(A, shift) bind(c, name='DMPencilPoissonGetShift')
      import
      integer(c_object), value :: A
      PetscScalar :: shift
    end function

    integer(c_int) function c_solve_poisson(A, b, x) bind(c, name='DMPencilPoissonSolve')
      import
      integer(c_object), value :: A, b, x
    end function

    integer(c_int) function c_solve_poisson_transpose(A, b, x) bind(c, name='DMPencilPoissonSolveTranspose')
      import
      integer(c_object), value :: A, b, x
    end function

    integer(c_int) function c_get_removed_mean(A, means) bind(c, name='DMPencilPoissonGetRemovedMean')
      import
      integer(c_object), value :: A
      PetscScalar :: means(*)
    end function

    integer(c_int) function c_is_exact(preconditioner, exact) bind(c, name='PCPencilPoissonIsExact')
      import
      integer(c_object), value :: preconditioner
      integer(c_flag) :: exact
    end function
  end interface
end module
