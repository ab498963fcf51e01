! Differentiates a periodic field along z in three ways: by differences with a halo, by a compact scheme on Z pencils,
! and by a Fourier transform.
#include <petsc/finclude/petscdmda.h>
program derivatives
  use petscdmda
  use petscmat
  use nodeaware
  implicit none

  PetscInt, parameter :: points(3) = [24, 20, 32], one = 1, free = PETSC_DECIDE
  PetscInt, parameter :: halo_width(3) = [0, 0, 1]
  PetscBool, parameter :: periodic(3) = .true.
  PetscReal, parameter :: unit = 1, steps(3) = 8*atan(unit)/points
  DM :: grid
  Vec :: u, exact, slope
  PetscErrorCode :: ierr

  PetscCallA(PetscInitialize(ierr))
  PetscCallA(DMPencilCreate(PETSC_COMM_WORLD, points, one, free, free, grid, ierr))
  PetscCallA(DMSetFromOptions(grid, ierr))
  ! The code below relies on the size and the halo, so they come after the options. Any layout will do.
  PetscCallA(DMPencilSetSizes(grid, points, one, ierr))
  PetscCallA(DMPencilSetHalo(grid, halo_width, periodic, DMDA_STENCIL_STAR, PETSC_FALSE, ierr))
  PetscCallA(DMSetUp(grid, ierr))
  PetscCallA(DMCreateGlobalVector(grid, u, ierr))
  PetscCallA(VecDuplicate(u, exact, ierr))
  PetscCallA(VecDuplicate(u, slope, ierr))
  call set_field()

  call by_differences()
  call report('differences')
  call by_compact_scheme()
  call report('compact')
  call by_transform()
  call report('spectral')

  PetscCallA(VecDestroy(slope, ierr))
  PetscCallA(VecDestroy(exact, ierr))
  PetscCallA(VecDestroy(u, ierr))
  PetscCallA(DMDestroy(grid, ierr))
  PetscCallA(PetscFinalize(ierr))

contains

  ! Arrays have global bounds, which start at 0, and take x, y and z in any memory order.
  subroutine set_field()
    PetscScalar, pointer :: values(:, :, :), slopes(:, :, :)
    PetscInt :: start(3), counts(3), i, j, k

    PetscCallA(DMPencilGetCorners(grid, start, counts, ierr))
    PetscCallA(DMPencilVecGetArrayXYZ(grid, u, values, ierr))
    PetscCallA(DMPencilVecGetArrayXYZ(grid, exact, slopes, ierr))
    do k = start(3), start(3) + counts(3) - 1
      do j = start(2), start(2) + counts(2) - 1
        do i = start(1), start(1) + counts(1) - 1
          values(i, j, k) = cos(i*steps(1))*cos(j*steps(2))*sin(2*k*steps(3))
          slopes(i, j, k) = cos(i*steps(1))*cos(j*steps(2))*2*cos(2*k*steps(3))
        end do
      end do
    end do
    PetscCallA(DMPencilVecRestoreArrayXYZ(grid, exact, slopes, ierr))
    PetscCallA(DMPencilVecRestoreArrayXYZ(grid, u, values, ierr))
  end subroutine

  subroutine by_differences()
    PetscScalar, pointer :: values(:, :, :), slopes(:, :, :)
    Vec :: local
    PetscInt :: k

    PetscCallA(DMGetLocalVector(grid, local, ierr))
    PetscCallA(DMGlobalToLocalBegin(grid, u, INSERT_VALUES, local, ierr))
    PetscCallA(DMGlobalToLocalEnd(grid, u, INSERT_VALUES, local, ierr))
    PetscCallA(DMPencilVecGetArrayXYZRead(grid, local, values, ierr))
    PetscCallA(DMPencilVecGetArrayXYZ(grid, slope, slopes, ierr))
    do k = lbound(slopes, 3), ubound(slopes, 3)
      slopes(:, :, k) = (values(:, :, k + 1) - values(:, :, k - 1))/(2*steps(3))
    end do
    PetscCallA(DMPencilVecRestoreArrayXYZ(grid, slope, slopes, ierr))
    PetscCallA(DMPencilVecRestoreArrayXYZRead(grid, local, values, ierr))
    PetscCallA(DMRestoreLocalVector(grid, local, ierr))
  end subroutine

  ! Fourth order: the differences equal (s(k-1) + 4 s(k) + s(k+1)) / 6. That couples whole lines along z.
  subroutine by_compact_scheme()
    PetscScalar :: sides(points(3)), diagonal(points(3))
    DM :: z_grid
    Vec :: lines

    sides = unit/6
    diagonal = 4*unit/6
    call by_differences()
    PetscCallA(DMPencilGetAligned(grid, DM_Z, z_grid, ierr))
    PetscCallA(DMGetGlobalVector(z_grid, lines, ierr))
    PetscCallA(DMPencilTranspose(grid, slope, lines, ierr))
    PetscCallA(DMPencilSolveLines(z_grid, sides, diagonal, sides, PETSC_TRUE, lines, lines, ierr))
    PetscCallA(DMPencilTranspose(grid, lines, slope, ierr))
    PetscCallA(DMRestoreGlobalVector(z_grid, lines, ierr))
  end subroutine

  subroutine by_transform()
    PetscScalar, pointer :: modes(:, :, :, :)
    PetscReal, pointer :: wavenumbers(:)
    Mat :: F
    DM :: modes_grid
    Vec :: spectrum
    PetscInt :: k

    PetscCallA(DMPencilCreateFFT(grid, F, ierr))
    PetscCallA(DMPencilFFTGetSpectrumDM(F, modes_grid, ierr))
    PetscCallA(DMPencilFFTGetWavenumbers(F, DM_Z, wavenumbers, ierr))
    PetscCallA(DMCreateGlobalVector(modes_grid, spectrum, ierr))
    PetscCallA(MatMult(F, u, spectrum, ierr))
    PetscCallA(DMPencilVecGetArrayXYZ(modes_grid, spectrum, modes, ierr))
    do k = lbound(modes, 4), ubound(modes, 4)
#if defined(PETSC_USE_COMPLEX)
      modes(:, :, :, k) = modes(:, :, :, k)*wavenumbers(k)*(0, 1)
#else
      ! Times i k. Unknown 0 is the real part, and 1 the imaginary.
      modes(:, :, :, k) = modes(1:0:-1, :, :, k)*wavenumbers(k)
      modes(0, :, :, k) = -modes(0, :, :, k)
#endif
    end do
    PetscCallA(DMPencilVecRestoreArrayXYZ(modes_grid, spectrum, modes, ierr))
    PetscCallA(MatSolve(F, spectrum, slope, ierr))
    PetscCallA(VecDestroy(spectrum, ierr))
    PetscCallA(MatDestroy(F, ierr))
  end subroutine

  subroutine report(method)
    character(*), intent(in) :: method
    PetscScalar, parameter :: minus_one = -1
    PetscReal :: error
    character(80) :: line

    PetscCallA(VecAXPY(slope, minus_one, exact, ierr))
    PetscCallA(VecNorm(slope, NORM_INFINITY, error, ierr))
    write (line, '(a, ": largest error", es9.2, a)') method, error, new_line('a')
    PetscCallA(PetscPrintf(PETSC_COMM_WORLD, trim(line), ierr))
  end subroutine
end program
