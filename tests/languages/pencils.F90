! Every subroutine of the Fortran module, on a grid with unequal sides. -misuse N makes one wrong call instead.
#include <petsc/finclude/petscdmda.h>
program pencils
  use petscdmda
  use petscmat
  use nodeaware
  implicit none

  PetscInt, parameter :: one = 1, two = 2, free = PETSC_DECIDE, width(3) = [1, 2, 1]
  PetscReal, parameter :: unit = 1
  PetscScalar, parameter :: zero = 0
  PetscBool, parameter :: periodic(3) = [.true., .false., .true.]
  DMDirection :: axes(3)
  DM :: grid, siblings(3)
  PetscInt :: points(3) = [10, 7, 5], dof, misuse = 0, axis
  PetscBool :: found
  PetscErrorCode :: ierr

  PetscCallA(PetscInitialize(ierr))
  axes = [DM_X, DM_Y, DM_Z]
  PetscCallA(PetscOptionsGetInt(PETSC_NULL_OPTIONS, PETSC_NULL_CHARACTER, '-misuse', misuse, found, ierr))
  PetscCallA(DMPencilCreate(PETSC_COMM_WORLD, points, two, free, free, grid, ierr))
  PetscCallA(DMPencilSetHalo(grid, width, periodic, DMDA_STENCIL_BOX, PETSC_FALSE, ierr))
  PetscCallA(DMSetFromOptions(grid, ierr))
  PetscCallA(DMSetUp(grid, ierr))
  PetscCallA(DMPencilGetSizes(grid, points, dof, ierr))
  do axis = 1, 3
    PetscCallA(DMPencilGetAligned(grid, axes(axis), siblings(axis), ierr))
  end do

  if (misuse > 0) call call_wrongly()
  call check_settings()
  call check_transposes()
  call check_halos()
  call check_dmda()
  call check_three_indices()
  call check_lines()
  PetscCallA(PetscOptionsHasName(PETSC_NULL_OPTIONS, PETSC_NULL_CHARACTER, '-with_fftw', found, ierr))
  if (found) call check_transform()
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

  ! Writes each unknown's place in the grid into the points of a box, or expects it there.
  subroutine visit(pencil, vector, start, counts, writes)
    DM, intent(in) :: pencil
    Vec, intent(in) :: vector
    PetscInt, intent(in) :: start(3), counts(3)
    logical, intent(in) :: writes
    PetscScalar, pointer :: array(:, :, :, :)
    PetscScalar :: label(0:1)
    PetscInt :: order(3), point(3), i, j, k
    DMDirection :: alignment

    PetscCallA(DMPencilGetAlignment(pencil, alignment, ierr))
    PetscCallA(DMPencilGetMemoryOrder(pencil, alignment, order, ierr))
    if (writes) then
      PetscCallA(DMPencilVecGetArray(pencil, vector, array, ierr))
    else
      PetscCallA(DMPencilVecGetArrayRead(pencil, vector, array, ierr))
    end if
    do k = start(3), start(3) + counts(3) - 1
      do j = start(2), start(2) + counts(2) - 1
        do i = start(1), start(1) + counts(1) - 1
          point = modulo([i, j, k], points)
          label = [1, 2] + 2*(point(1) + points(1)*(point(2) + points(2)*point(3)))
          point = [i, j, k]
          point = point(order + 1)
          if (writes) array(:, point(1), point(2), point(3)) = label
          call expect(all(abs(array(0:1, point(1), point(2), point(3)) - label) < 1e-9), 'value')
        end do
      end do
    end do
    if (writes) then
      PetscCallA(DMPencilVecRestoreArray(pencil, vector, array, ierr))
    else
      PetscCallA(DMPencilVecRestoreArrayRead(pencil, vector, array, ierr))
    end if
    call expect(.not. associated(array), 'pointer after the restore')
  end subroutine

  subroutine visit_own(axis, vector, writes)
    integer, intent(in) :: axis
    Vec, intent(in) :: vector
    logical, intent(in) :: writes
    PetscInt :: start(3), counts(3)

    PetscCallA(DMPencilGetCorners(siblings(axis), start, counts, ierr))
    call expect(counts(axis) == points(axis) .or. product(counts) == 0, 'whole axis')
    call visit(siblings(axis), vector, start, counts, writes)
  end subroutine

  subroutine check_settings()
    PetscInt, parameter :: sizes(3) = [9, 8, 6], order(3) = [2, 0, 1], padding(3) = [1, 0, 2], cut(3) = [8, 8, 4]
    PetscReal, parameter :: weights(4) = 1, lower(3) = 0, upper(3) = [1, 2, 3]
    DM :: other
    Vec :: coordinates
    PetscInt :: triple(3), second(3), start(3), counts(3), a, b
    PetscReal :: top
    PetscBool :: flags(3), first_flag, second_flag
    PetscEnum :: transposes, halos
    DMDAStencilType :: stencil

    PetscCallA(DMPencilCreate(PETSC_COMM_SELF, points, one, free, free, other, ierr))
    PetscCallA(DMPencilSetSizes(other, sizes, two, ierr))
    PetscCallA(DMPencilSetProcessGrid(other, one, free, ierr))
    PetscCallA(DMPencilGetProcessGrid(other, a, b, ierr))
    call expect(a == 1 .and. b == free, 'process grid')
    PetscCallA(DMPencilSetDistribution(other, PETSC_FALSE, PETSC_TRUE, cut, ierr))
    PetscCallA(DMPencilSetMemoryOrder(other, DM_X, order, ierr))
    PetscCallA(DMPencilSetPadding(other, padding, ierr))
    PetscCallA(DMPencilSetHalo(other, width, periodic, DMDA_STENCIL_STAR, PETSC_TRUE, ierr))
    PetscCallA(DMPencilSetBackends(other, DM_PENCIL_BACKEND_AUTO, DM_PENCIL_BACKEND_P2P, ierr))
    PetscCallA(DMPencilGetBackends(other, transposes, halos, ierr))
    call expect(transposes == DM_PENCIL_BACKEND_AUTO .and. halos == DM_PENCIL_BACKEND_P2P, 'back ends')
    PetscCallA(DMPencilSetAutotune(other, DM_PENCIL_AUTOTUNE_TRANSPOSES, 'tuning.txt   ', ierr))
    PetscCallA(DMPencilSetAutotuneEffort(other, one, two, weights, 2*unit, ierr))
    PetscCallA(DMSetUp(other, ierr))

    PetscCallA(DMPencilGetSizes(other, triple, a, ierr))
    call expect(all(triple == sizes) .and. a == 2, 'sizes')
    PetscCallA(DMPencilGetDistribution(other, first_flag, second_flag, triple, ierr))
    call expect(all(triple == cut) .and. second_flag .and. .not. first_flag, 'distribution')
    PetscCallA(DMPencilGetPadding(other, triple, ierr))
    call expect(all(triple == padding), 'padding')
    PetscCallA(DMPencilGetHalo(other, triple, flags, stencil, first_flag, ierr))
    call expect(all(triple == width) .and. all(flags .eqv. periodic) .and. first_flag, 'halo')
    call expect(transfer(stencil, 0) == transfer(DMDA_STENCIL_STAR, 0), 'stencil')
    PetscCallA(DMPencilGetGhostCorners(other, start, counts, ierr))
    call expect(all(start == -width) .and. all(counts == sizes + 2*width), 'ghost corners')
    PetscCallA(DMPencilGetStrides(other, triple, second, ierr))
    call expect(all(triple == [16, 160, 2]) .and. all(second == [20, 240, 2]), 'strides')
    PetscCallA(DMPencilSetUniformCoordinates(other, lower, upper, ierr))
    PetscCallA(DMGetCoordinates(other, coordinates, ierr))
    PetscCallA(VecNorm(coordinates, NORM_INFINITY, top, ierr))
    call expect(abs(top - 2.5) < 1e-6, 'coordinates')
    PetscCallA(DMDestroy(other, ierr))
  end subroutine

  subroutine check_transposes()
    Vec :: fields(2, 3), in_place(3)
    integer :: axis, field

    do axis = 1, 3
      do field = 1, 2
        PetscCallA(DMCreateGlobalVector(siblings(axis), fields(field, axis), ierr))
      end do
    end do
    call visit_own(1, fields(1, 1), .true.)
    PetscCallA(DMPencilTranspose(grid, fields(1, 1), fields(1, 2), ierr))
    PetscCallA(DMPencilTransposeBegin(grid, fields(1, 1), fields(2, 2), ierr))
    PetscCallA(DMPencilTransposeEnd(grid, fields(1, 1), fields(2, 2), ierr))
    PetscCallA(DMPencilTransposeFields(grid, two, fields(:, 2), fields(:, 3), ierr))
    PetscCallA(VecSet(fields(1, 1), zero, ierr))
    PetscCallA(DMPencilTransposeFieldsBegin(grid, two, fields(:, 3), fields(:, 1), ierr))
    PetscCallA(DMPencilTransposeFieldsEnd(grid, two, fields(:, 3), fields(:, 1), ierr))
    do axis = 1, 3
      do field = 1, 2
        call visit_own(axis, fields(field, axis), .false.)
        PetscCallA(VecDestroy(fields(field, axis), ierr))
      end do
    end do

    PetscCallA(DMPencilCreateInPlaceVectors(grid, in_place, ierr))
    call visit_own(1, in_place(1), .true.)
    PetscCallA(DMPencilTranspose(grid, in_place(1), in_place(3), ierr))
    call visit_own(3, in_place(3), .false.)
    do axis = 1, 3
      PetscCallA(VecDestroy(in_place(axis), ierr))
    end do
  end subroutine

  subroutine check_halos()
    Vec :: global, local
    PetscInt :: start(3), counts(3), ghost_start(3), ghost_counts(3)

    PetscCallA(DMCreateGlobalVector(siblings(2), global, ierr))
    PetscCallA(DMCreateLocalVector(siblings(2), local, ierr))
    PetscCallA(DMPencilGetCorners(siblings(2), start, counts, ierr))
    PetscCallA(DMPencilGetGhostCorners(siblings(2), ghost_start, ghost_counts, ierr))
    call visit(siblings(2), local, start, counts, .true.)
    PetscCallA(DMPencilUpdateAxisHalo(siblings(2), DM_Z, local, ierr))
    call visit(siblings(2), local, [start(1:2), ghost_start(3)], [counts(1:2), ghost_counts(3)], .false.)

    call visit_own(2, global, .true.)
    PetscCallA(DMGlobalToLocalBegin(siblings(2), global, INSERT_VALUES, local, ierr))
    PetscCallA(DMGlobalToLocalEnd(siblings(2), global, INSERT_VALUES, local, ierr))
    call visit(siblings(2), local, ghost_start, ghost_counts, .false.)
    PetscCallA(VecDestroy(local, ierr))
    PetscCallA(VecDestroy(global, ierr))
  end subroutine

  subroutine check_dmda()
    DM :: da
    Vec :: field, plain, back

    ! A DMDA cannot have empty ranks.
    if (minval(points) < 5) return
    PetscCallA(DMPencilCreateDMDA(grid, da, ierr))
    PetscCallA(DMCreateGlobalVector(da, plain, ierr))
    PetscCallA(DMCreateGlobalVector(grid, field, ierr))
    PetscCallA(DMCreateGlobalVector(siblings(3), back, ierr))
    call visit_own(1, field, .true.)
    PetscCallA(DMPencilCopyToDMDA(grid, field, plain, ierr))
    PetscCallA(DMPencilCopyFromDMDA(siblings(3), plain, back, ierr))
    call visit_own(3, back, .false.)
    PetscCallA(VecDestroy(back, ierr))
    PetscCallA(VecDestroy(field, ierr))
    PetscCallA(VecDestroy(plain, ierr))
    PetscCallA(DMDestroy(da, ierr))
  end subroutine

  subroutine check_three_indices()
    PetscScalar, pointer :: array(:, :, :)
    DM :: scalars
    Vec :: field
    PetscInt :: start(3), counts(3), order(3), entries

    PetscCallA(DMPencilCreateCompatible(grid, one, scalars, ierr))
    PetscCallA(DMCreateGlobalVector(scalars, field, ierr))
    PetscCallA(VecGetLocalSize(field, entries, ierr))
    PetscCallA(DMPencilGetCorners(scalars, start, counts, ierr))
    PetscCallA(DMPencilGetMemoryOrder(scalars, DM_X, order, ierr))
    PetscCallA(DMPencilVecGetArray(scalars, field, array, ierr))
    call expect(size(array) == entries .and. (entries == 0 .or. all(lbound(array) == start(order + 1))), 'bounds')
    array = 3
    PetscCallA(DMPencilVecRestoreArray(scalars, field, array, ierr))
    PetscCallA(DMPencilVecGetArrayRead(scalars, field, array, ierr))
    call expect(all(abs(array - 3) < 1e-9), 'values with three indices')
    PetscCallA(DMPencilVecRestoreArrayRead(scalars, field, array, ierr))
    PetscCallA(VecDestroy(field, ierr))
    PetscCallA(DMDestroy(scalars, ierr))
  end subroutine

  ! Both solves have the same system, which is not symmetric.
  subroutine check_lines()
    PetscScalar, parameter :: values(3) = [1, 5, 2], minus_one = -1
    Vec :: bands(3), b, x
    PetscReal :: norm
    integer :: band

    PetscCallA(DMCreateGlobalVector(grid, b, ierr))
    PetscCallA(VecDuplicate(b, x, ierr))
    do band = 1, 3
      PetscCallA(VecDuplicate(b, bands(band), ierr))
      PetscCallA(VecSet(bands(band), values(band), ierr))
    end do
    call visit_own(1, b, .true.)
    PetscCallA(DMPencilSolveVaryingLines(grid, bands(1), bands(2), bands(3), PETSC_TRUE, b, x, ierr))
    associate (ones => spread(unit, 1, points(1)))
      PetscCallA(DMPencilSolveLines(grid, values(1)*ones, values(2)*ones, values(3)*ones, PETSC_TRUE, b, b, ierr))
    end associate
    PetscCallA(VecAXPY(x, minus_one, b, ierr))
    PetscCallA(VecNorm(x, NORM_INFINITY, norm, ierr))
    call expect(norm < 1e-9, 'line solves')
    do band = 1, 3
      PetscCallA(VecDestroy(bands(band), ierr))
    end do
    PetscCallA(VecDestroy(x, ierr))
    PetscCallA(VecDestroy(b, ierr))
  end subroutine

  subroutine check_transform()
    PetscEnum, parameter :: kinds(3) = [DM_PENCIL_TRANSFORM_NONE, DM_PENCIL_TRANSFORM_SINE, DM_PENCIL_TRANSFORM_FOURIER]
    PetscReal, pointer :: wavenumbers(:)
    Mat :: F
    Vec :: field, spectrum

    PetscCallA(DMPencilCreateTransform(grid, kinds, PETSC_TRUE, F, ierr))
    PetscCallA(DMPencilFFTGetWavenumbers(F, DM_Y, wavenumbers, ierr))
    call expect(size(wavenumbers) == points(2) .and. nint(wavenumbers(0)) == 1, 'wavenumbers of the sines')
    PetscCallA(DMPencilFFTGetWavenumbers(F, DM_Z, wavenumbers, ierr))
    call expect(size(wavenumbers) == points(3), 'number of complex modes')
    PetscCallA(MatCreateVecs(F, field, spectrum, ierr))
    call visit_own(1, field, .true.)
    PetscCallA(MatMult(F, field, spectrum, ierr))
    PetscCallA(VecSet(field, zero, ierr))
    PetscCallA(MatSolve(F, spectrum, field, ierr))
    call visit_own(1, field, .false.)
    PetscCallA(VecDestroy(spectrum, ierr))
    PetscCallA(VecDestroy(field, ierr))
    PetscCallA(MatDestroy(F, ierr))
  end subroutine

  subroutine call_wrongly()
    PetscScalar, pointer :: three(:, :, :), four(:, :, :, :)
    PetscScalar :: short(2) = 1
    Vec :: field

    PetscCallA(DMCreateGlobalVector(grid, field, ierr))
    if (misuse == 1) call DMPencilVecGetArray(grid, field, three, ierr)
    if (misuse == 2) call DMPencilVecGetArray(siblings(2), field, four, ierr)
    if (misuse == 3) call DMPencilSolveLines(grid, short, short, short, PETSC_FALSE, field, field, ierr)
    CHKERRA(ierr)
  end subroutine
end program
