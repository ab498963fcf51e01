! Arrays by x, y and z, and what is done to fields through them, against values that are known in closed form.
! -misuse N makes one wrong call instead.
#include <petsc/finclude/petscdmda.h>
#include <petsc/finclude/petscksp.h>
program fields
  use petscdmda
  use petscksp
  use nodeaware
  implicit none

  PetscInt, parameter :: origin = 0, one = 1, two = 2, free = PETSC_DECIDE, width(3) = [1, 2, 1]
  PetscReal, parameter :: unit = 1, pi = 4*atan(unit)
  PetscScalar, parameter :: zero = 0
  PetscBool, parameter :: periodic(3) = .true.
  DM :: grid
  Vec :: global, locals(2)
  PetscInt :: points(3) = [9, 6, 5], dof, start(3), counts(3), misuse = 0
  PetscBool :: found
  PetscErrorCode :: ierr

  PetscCallA(PetscInitialize(ierr))
  PetscCallA(PetscOptionsGetInt(PETSC_NULL_OPTIONS, PETSC_NULL_CHARACTER, '-misuse', misuse, found, ierr))
  PetscCallA(DMPencilCreate(PETSC_COMM_WORLD, points, two, free, free, grid, ierr))
  PetscCallA(DMPencilSetHalo(grid, width, periodic, DMDA_STENCIL_BOX, PETSC_FALSE, ierr))
  PetscCallA(DMSetFromOptions(grid, ierr))
  PetscCallA(DMSetUp(grid, ierr))
  PetscCallA(DMPencilGetSizes(grid, points, dof, ierr))
  PetscCallA(DMPencilGetCorners(grid, start, counts, ierr))
  PetscCallA(DMCreateGlobalVector(grid, global, ierr))
  PetscCallA(DMCreateLocalVector(grid, locals(1), ierr))
  PetscCallA(DMCreateLocalVector(grid, locals(2), ierr))

  if (misuse > 0) call call_wrongly()
  call check_getters()
  call check_arrays()
  call check_halos()
  call check_output()
  call check_lines()
  PetscCallA(PetscOptionsHasName(PETSC_NULL_OPTIONS, PETSC_NULL_CHARACTER, '-with_fftw', found, ierr))
  if (found) then
    call check_transform()
    call check_poisson()
    call check_preconditioner()
  end if
  PetscCallA(VecDestroy(locals(2), ierr))
  PetscCallA(VecDestroy(locals(1), ierr))
  PetscCallA(VecDestroy(global, ierr))
  PetscCallA(DMDestroy(grid, ierr))
  PetscCallA(PetscPrintf(PETSC_COMM_WORLD, 'all checks passed'//new_line('a'), ierr))
  PetscCallA(PetscFinalize(ierr))

contains

  subroutine expect(truth, what)
    logical, intent(in) :: truth
    character(*), intent(in) :: what

    if (truth) return
    ierr = PETSC_ERR_PLIB
    SETERRA(PETSC_COMM_SELF, ierr, 'wrong '//what)
  end subroutine

  ! A periodic wave, which second differences along any axis only scale.
  function wave(point)
    PetscInt, intent(in) :: point(3)
    PetscScalar :: wave(2)

    wave = [1, -3]*product(cos(2*pi*point/points + [1, 2, 3]))
  end function

  ! Minus the second difference of the wave, divided by the wave.
  function curvature(axis)
    integer, intent(in) :: axis
    PetscReal :: curvature

    curvature = 2 - 2*cos(2*pi/points(axis))
  end function

  subroutine fill(vector, factor)
    Vec, intent(in) :: vector
    PetscReal, intent(in) :: factor
    PetscScalar, pointer :: array(:, :, :, :)
    PetscInt :: i, j, k

    PetscCallA(VecSet(vector, zero, ierr))
    PetscCallA(DMPencilVecGetArrayXYZ(grid, vector, array, ierr))
    do k = start(3), start(3) + counts(3) - 1
      do j = start(2), start(2) + counts(2) - 1
        do i = start(1), start(1) + counts(1) - 1
          array(:, i, j, k) = factor*wave([i, j, k])
        end do
      end do
    end do
    PetscCallA(DMPencilVecRestoreArrayXYZ(grid, vector, array, ierr))
    call expect(.not. associated(array), 'pointer after the restore')
  end subroutine

  ! Over the whole array, with any ghost points.
  subroutine compare(vector, factor, what)
    Vec, intent(in) :: vector
    PetscReal, intent(in) :: factor
    character(*), intent(in) :: what
    PetscScalar, pointer :: array(:, :, :, :)
    PetscInt :: i, j, k

    PetscCallA(DMPencilVecGetArrayXYZRead(grid, vector, array, ierr))
    do k = lbound(array, 4), ubound(array, 4)
      do j = lbound(array, 3), ubound(array, 3)
        do i = lbound(array, 2), ubound(array, 2)
          call expect(all(abs(array(0:1, i, j, k) - factor*wave([i, j, k])) < 1e-9), what)
        end do
      end do
    end do
    PetscCallA(DMPencilVecRestoreArrayXYZRead(grid, vector, array, ierr))
  end subroutine

  subroutine check_getters()
    PetscReal, parameter :: given(4) = [1, 2, 3, 4]
    DM :: other
    DMDAStencilType :: stencil
    PetscReal :: weights(4), cutoff
    PetscInt :: warmups, trials, reach
    PetscEnum :: goal
    PetscMPIInt :: lower(3), upper(3), rank, ranks
    character(20) :: cache

    PetscCallA(DMPencilCreate(PETSC_COMM_WORLD, points, one, free, free, other, ierr))
    PetscCallA(DMPencilSetAutotune(other, DM_PENCIL_AUTOTUNE_HALOS, 'choices.txt', ierr))
    PetscCallA(DMPencilGetAutotune(other, goal, cache, ierr))
    call expect(goal == DM_PENCIL_AUTOTUNE_HALOS .and. cache == 'choices.txt', 'tuning')
    PetscCallA(DMPencilSetAutotuneEffort(other, one, two, given, 3*unit, ierr))
    PetscCallA(DMPencilGetAutotuneEffort(other, warmups, trials, weights, cutoff, ierr))
    call expect(warmups == 1 .and. trials == 2 .and. all(nint([weights, cutoff]) == [1, 2, 3, 4, 3]), 'effort')
    PetscCallA(DMDestroy(other, ierr))
    PetscCallA(DMPencilSetMatrixStencil(grid, DMDA_STENCIL_STAR, one, ierr))
    PetscCallA(DMPencilGetMatrixStencil(grid, stencil, reach, ierr))
    call expect(transfer(stencil, 0) == transfer(DMDA_STENCIL_STAR, 0) .and. reach == 1, 'matrix stencil')
    PetscCallMPIA(MPI_Comm_rank(PETSC_COMM_WORLD, rank, ierr))
    PetscCallMPIA(MPI_Comm_size(PETSC_COMM_WORLD, ranks, ierr))
    PetscCallA(DMPencilGetNeighbors(grid, lower, upper, ierr))
    if (any(counts == 0)) then
      call expect(all([lower, upper] < 0), 'neighbours of an empty pencil')
    else if (ranks <= 2) then
      call expect(all(lower == merge(rank, 1 - rank, counts == points)) .and. all(upper == lower), 'neighbours')
    end if
  end subroutine

  subroutine check_arrays()
    PetscScalar, pointer :: three(:, :, :), four(:, :, :, :), in_memory(:, :, :, :)
    PetscInt :: order(3), point(3)
    DM :: single
    Vec :: vector

    call fill(global, unit)
    PetscCallA(DMPencilGetMemoryOrder(grid, DM_X, order, ierr))
    PetscCallA(DMPencilVecGetArrayXYZRead(grid, global, four, ierr))
    PetscCallA(DMPencilVecGetArrayRead(grid, global, in_memory, ierr))
    call expect(size(four) == dof*product(counts), 'size')
    if (size(four) > 0) then
      call expect(all(lbound(four) == [origin, start]) .and. all(shape(four) == [dof, counts]), 'bounds')
      point = start + counts - 1
      point = point(order + 1)
      call expect(all(abs(in_memory(:, point(1), point(2), point(3)) - wave(start + counts - 1)) < 1e-9), 'place')
    end if
    PetscCallA(DMPencilVecRestoreArrayRead(grid, global, in_memory, ierr))

    PetscCallA(DMPencilCreateCompatible(grid, one, single, ierr))
    PetscCallA(DMCreateGlobalVector(single, vector, ierr))
    PetscCallA(DMPencilVecGetArrayXYZ(single, vector, three, ierr))
    three = four(1, :, :, :)
    PetscCallA(DMPencilVecRestoreArrayXYZ(single, vector, three, ierr))
    PetscCallA(DMPencilVecGetArrayXYZRead(single, vector, three, ierr))
    if (size(three) > 0) call expect(all(lbound(three) == start), 'bounds of three indices')
    call expect(all(abs(copied(three, counts) - four(1, :, :, :)) < 1e-9), 'array as an argument')
    PetscCallA(DMPencilVecRestoreArrayXYZRead(single, vector, three, ierr))
    PetscCallA(DMPencilVecRestoreArrayXYZRead(grid, global, four, ierr))
    PetscCallA(VecDestroy(vector, ierr))
    PetscCallA(DMDestroy(single, ierr))
  end subroutine

  ! An argument of explicit shape makes the compiler pack the array.
  function copied(array, sizes)
    PetscInt, intent(in) :: sizes(3)
    PetscScalar, intent(in) :: array(sizes(1), sizes(2), sizes(3))
    PetscScalar :: copied(sizes(1), sizes(2), sizes(3))

    copied = array
  end function

  subroutine check_halos()
    call fill(locals(1), unit)
    call fill(locals(2), 2*unit)
    PetscCallA(DMPencilUpdateHalos(grid, two, locals, ierr))
    call compare(locals(1), unit, 'first halo')
    call compare(locals(2), 2*unit, 'second halo')
  end subroutine

  ! The test reads the slice from the output.
  subroutine check_output()
    PetscBool, parameter :: along(3) = [.false., .true., .true.]
    PetscScalar, pointer :: array(:, :, :, :)
    PetscScalar :: means(2*points(1))
    PetscInt :: i

    PetscCallA(DMPencilVecGetArrayXYZ(grid, global, array, ierr))
    do i = lbound(array, 2), ubound(array, 2)
      array(0, i, :, :) = 1000 + 2*i
      array(1, i, :, :) = 1001 + 2*i
    end do
    PetscCallA(DMPencilVecRestoreArrayXYZ(grid, global, array, ierr))
    PetscCallA(DMPencilAverage(grid, global, along, means, ierr))
    call expect(all(abs(means - [(999 + i, i=1, 2*points(1))]) < 1e-9), 'means')
    PetscCallA(DMPencilViewSlice(grid, global, DM_X, two, PETSC_VIEWER_STDOUT_WORLD, ierr))
  end subroutine

  subroutine check_lines()
    PetscScalar :: sides(points(2)), diagonal(points(2))
    Vec :: off, main

    sides = -1
    diagonal = 3
    call fill(locals(1), 1 + curvature(2))
    PetscCallA(DMPencilSolveLinesAlong(grid, DM_Y, sides, diagonal, sides, PETSC_TRUE, locals(1), global, ierr))
    call compare(global, unit, 'line solve')
    PetscCallA(VecDuplicate(global, off, ierr))
    PetscCallA(VecDuplicate(global, main, ierr))
    PetscCallA(VecSet(off, sides(1), ierr))
    PetscCallA(VecSet(main, diagonal(1), ierr))
    call fill(global, 1 + curvature(3))
    PetscCallA(DMPencilSolveVaryingLinesAlong(grid, DM_Z, off, main, off, PETSC_TRUE, global, global, ierr))
    call compare(global, unit, 'varying line solve')
    PetscCallA(VecDestroy(main, ierr))
    PetscCallA(VecDestroy(off, ierr))
  end subroutine

  subroutine check_transform()
    use, intrinsic :: iso_c_binding, only: c_size_t
    PetscEnum, parameter :: kinds(3) = [DM_PENCIL_TRANSFORM_FOURIER, DM_PENCIL_TRANSFORM_NONE, DM_PENCIL_TRANSFORM_NONE]
    integer(c_size_t) :: bytes
    PetscInt :: modes(3), unknowns
    DMDirection :: alignment
    Mat :: F
    DM :: modes_grid
    Vec :: spectrum

    PetscCallA(DMPencilCreateAlignedTransform(grid, kinds, PETSC_FALSE, DM_Y, PETSC_TRUE, F, ierr))
    PetscCallA(DMPencilFFTGetSpectrumDM(F, modes_grid, ierr))
    PetscCallA(DMPencilGetAlignment(modes_grid, alignment, ierr))
    PetscCallA(DMPencilGetSizes(modes_grid, modes, unknowns, ierr))
    call expect(transfer(alignment, 0) == 1 .and. modes(1) < points(1), 'spectrum')
    PetscCallA(DMCreateGlobalVector(modes_grid, spectrum, ierr))
    call fill(locals(1), 5*unit)
    PetscCallA(DMPencilFFTForward(F, locals(1), spectrum, ierr))
    PetscCallA(DMPencilFFTInverse(F, spectrum, global, ierr))
    call compare(global, 5*unit, 'transform')
    bytes = -1
    PetscCallA(DMPencilGetWorkBytes(grid, bytes, ierr))
    call expect(bytes >= 0 .and. bytes < 1000000, 'work space')
    PetscCallA(VecDestroy(spectrum, ierr))
    PetscCallA(MatDestroy(F, ierr))
  end subroutine

  subroutine check_poisson()
    PetscEnum, parameter :: ends = DM_PENCIL_BOUNDARY_PERIODIC
    PetscScalar, parameter :: three = 3
    PetscScalar :: shift, means(2)
    PetscReal :: widths(points(2)), eigenvalue
    Mat :: A

    widths = unit/2
    eigenvalue = curvature(1) + 4*curvature(2) + curvature(3)
    PetscCallA(DMPencilCreatePoisson(grid, A, ierr))
    PetscCallA(DMPencilPoissonSetAxis(A, DM_Y, points(2), widths, DM_PENCIL_PLACEMENT_CENTER, ends, ends, ierr))
    call fill(global, eigenvalue)
    PetscCallA(VecShift(global, three, ierr))
    PetscCallA(DMPencilPoissonSolve(A, global, global, ierr))
    call compare(global, unit, 'singular solve')
    PetscCallA(DMPencilPoissonGetRemovedMean(A, means, ierr))
    call expect(all(abs(means - 3) < 1e-9), 'removed mean')
    PetscCallA(DMPencilPoissonSetShift(A, three, ierr))
    PetscCallA(DMPencilPoissonGetShift(A, shift, ierr))
    call expect(abs(shift - 3) < 1e-9, 'shift')
    call fill(locals(1), 2*(3 + eigenvalue))
    PetscCallA(DMPencilPoissonSolveTranspose(A, locals(1), global, ierr))
    call compare(global, 2*unit, 'transposed solve')
    PetscCallA(MatDestroy(A, ierr))
  end subroutine

  subroutine check_preconditioner()
    PetscScalar, parameter :: three = 3
    PetscBool :: exact
    DM :: single
    Mat :: A
    PC :: preconditioner

    ! Without the options, because a DM with padding has no matrix.
    PetscCallA(DMPencilCreate(PETSC_COMM_WORLD, points, one, free, free, single, ierr))
    PetscCallA(DMSetUp(single, ierr))
    PetscCallA(DMCreateMatrix(single, A, ierr))
    PetscCallA(MatShift(A, three, ierr))
    PetscCallA(PCCreate(PETSC_COMM_WORLD, preconditioner, ierr))
    PetscCallA(PCSetType(preconditioner, PCPENCILPOISSON, ierr))
    PetscCallA(PCSetOperators(preconditioner, A, A, ierr))
    PetscCallA(PCSetUp(preconditioner, ierr))
    PetscCallA(PCPencilPoissonIsExact(preconditioner, exact, ierr))
    call expect(logical(exact), 'exactness')
    PetscCallA(PCDestroy(preconditioner, ierr))
    PetscCallA(MatDestroy(A, ierr))
    PetscCallA(DMDestroy(single, ierr))
  end subroutine

  subroutine call_wrongly()
    PetscBool, parameter :: along(3) = .false.
    PetscScalar, pointer :: three(:, :, :)
    PetscScalar :: short(2) = 1

    if (misuse == 1) call DMPencilVecGetArrayXYZ(grid, global, three, ierr)
    if (misuse == 2) call DMPencilAverage(grid, global, along, short, ierr)
    if (misuse == 3) call DMPencilSolveLinesAlong(grid, DM_Z, short, short, short, PETSC_FALSE, global, global, ierr)
    if (misuse == 4) call DMPencilViewSlice(grid, global, DM_X, one, PETSC_VIEWER_DRAW_WORLD, ierr)
    CHKERRA(ierr)
  end subroutine
end program
