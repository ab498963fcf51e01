! A Fortran program that knows nothing of nodeaware. It solves with a 2-D Laplacian, and prints what it found.
#include <petsc/finclude/petscksp.h>
program solve
  use petscksp
  implicit none

  PetscInt, parameter :: side = 40, rows = side*side, one = 1, offsets(5) = [0*one, -one, one, -side, side]
  Mat :: A
  Vec :: x, b
  KSP :: solver
  PetscInt :: first, after, row, column, k, iterations
  PetscScalar :: entry, weighted
  PetscReal :: norm
  PetscErrorCode :: ierr
  character(120) :: line

  PetscCallA(PetscInitialize(ierr))
  PetscCallA(MatCreate(PETSC_COMM_WORLD, A, ierr))
  PetscCallA(MatSetSizes(A, PETSC_DECIDE, PETSC_DECIDE, rows, rows, ierr))
  PetscCallA(MatSetFromOptions(A, ierr))
  PetscCallA(MatSetUp(A, ierr))
  PetscCallA(MatCreateVecs(A, x, b, ierr))
  PetscCallA(MatGetOwnershipRange(A, first, after, ierr))
  do row = first, after - 1
    do k = 1, 5
      column = row + offsets(k)
      entry = merge(4.5, -1.0, k == 1)
      if (column >= 0 .and. column < rows) then
        PetscCallA(MatSetValues(A, one, [row], one, [column], [entry], INSERT_VALUES, ierr))
      end if
    end do
    entry = mod(row, 7*one)
    PetscCallA(VecSetValues(b, one, [row], [entry], INSERT_VALUES, ierr))
  end do
  PetscCallA(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY, ierr))
  PetscCallA(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY, ierr))
  PetscCallA(VecAssemblyBegin(b, ierr))
  PetscCallA(VecAssemblyEnd(b, ierr))

  PetscCallA(KSPCreate(PETSC_COMM_WORLD, solver, ierr))
  PetscCallA(KSPSetOperators(solver, A, A, ierr))
  PetscCallA(KSPSetFromOptions(solver, ierr))
  PetscCallA(KSPSolve(solver, b, x, ierr))
  PetscCallA(KSPGetIterationNumber(solver, iterations, ierr))
  PetscCallA(VecNorm(x, NORM_2, norm, ierr))
  PetscCallA(VecDot(x, b, weighted, ierr))
  write (line, '("iterations ", i0, a, "answer", 2es24.16, a)') iterations, new_line('a'), norm, abs(weighted), new_line('a')
  PetscCallA(PetscPrintf(PETSC_COMM_WORLD, trim(line), ierr))

  PetscCallA(KSPDestroy(solver, ierr))
  PetscCallA(VecDestroy(x, ierr))
  PetscCallA(VecDestroy(b, ierr))
  PetscCallA(MatDestroy(A, ierr))
  PetscCallA(PetscFinalize(ierr))
end program
