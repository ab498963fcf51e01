#include "solver.h"
#include "residual.h"

#include <petsctime.h>

PetscErrorCode PrintMatrixSummary(Mat matrix)
{
  PetscInt  rows, columns;
  MatInfo   info;
  PetscReal norm;

  PetscFunctionBegin;
  PetscCall(MatGetSize(matrix, &rows, &columns));
  PetscCall(MatGetInfo(matrix, MAT_GLOBAL_SUM, &info));
  PetscCall(MatNorm(matrix, NORM_FROBENIUS, &norm));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD,
                        "%" PetscInt_FMT " x %" PetscInt_FMT ", %" PetscInt64_FMT " entries, Frobenius norm %.6e\n",
                        rows, columns, (PetscInt64)info.nz_used, (double)norm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HasZeroOnDiagonal(Mat matrix, PetscBool *has_zero)
{
  Vec       diagonal;
  PetscReal smallest;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(matrix, NULL, &diagonal));
  PetscCall(MatGetDiagonal(matrix, diagonal));
  PetscCall(VecAbs(diagonal));
  PetscCall(VecMin(diagonal, NULL, &smallest));
  PetscCall(VecDestroy(&diagonal));
  *has_zero = (PetscBool)(smallest == 0);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's defaults, except for matrices on which they cannot start. */
static PetscErrorCode CreateSolver(Mat matrix, KSP *solver)
{
  PC       preconditioner;
  PetscInt rows, columns;

  PetscFunctionBegin;
  PetscCall(MatGetSize(matrix, &rows, &columns));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, solver));
  PetscCall(KSPGetPC(*solver, &preconditioner));
  if (rows == columns) {
    PetscBool has_zero = PETSC_FALSE;

    PetscCall(KSPSetOperators(*solver, matrix, matrix));
    PetscCall(HasZeroOnDiagonal(matrix, &has_zero));
    if (has_zero) PetscCall(PCSetType(preconditioner, PCJACOBI));
  } else {
    Mat normal; /* LSQR preconditions the normal equations, whose matrix is never formed */

    PetscCall(MatCreateNormalHermitian(matrix, &normal));
    PetscCall(KSPSetOperators(*solver, matrix, normal));
    PetscCall(MatDestroy(&normal));
    PetscCall(KSPSetType(*solver, KSPLSQR));
    PetscCall(PCSetType(preconditioner, PCNONE));
  }
  PetscCall(KSPSetFromOptions(*solver));
  /* The true residual needs the system as it was given. */
  PetscCall(KSPUndoDiagonalScaleAfterSolve(*solver));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintSolver(KSP solver, Mat matrix)
{
  PC      preconditioner;
  MatType matrix_type;
  KSPType solver_type;
  PCType  preconditioner_type;

  PetscFunctionBegin;
  PetscCall(MatGetType(matrix, &matrix_type));
  PetscCall(KSPGetType(solver, &solver_type));
  PetscCall(KSPGetPC(solver, &preconditioner));
  PetscCall(PCGetType(preconditioner, &preconditioner_type));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Matrix type:       %s\n", matrix_type));
  PetscCall(
      PetscPrintf(PETSC_COMM_WORLD, "Solver:            %s, preconditioner %s\n", solver_type, preconditioner_type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SolveAndReport(Mat matrix, Vec right_side, PetscBool is_consistent, Vec solution, Outcome *outcome)
{
  KSP                solver;
  KSPConvergedReason reason;
  PetscInt           iterations;
  PetscLogDouble     start, stop;
  Tolerances         tolerances;
  PetscBool          is_accurate;

  PetscFunctionBegin;
  PetscCall(CreateSolver(matrix, &solver));
  PetscCall(PrintSolver(solver, matrix));
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  PetscCall(PetscTime(&start));
  PetscCall(KSPSolve(solver, right_side, solution));
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  PetscCall(PetscTime(&stop));

  PetscCall(KSPGetIterationNumber(solver, &iterations));
  PetscCall(KSPGetConvergedReason(solver, &reason));
  PetscCall(KSPGetTolerances(solver, &tolerances.relative, &tolerances.absolute, NULL, NULL));
  PetscCall(KSPDestroy(&solver));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Iterations:        %" PetscInt_FMT "\n", iterations));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Reason:            %s\n", KSPConvergedReasons[reason]));
  PetscCall(CheckTrueResidual(matrix, right_side, is_consistent, solution, tolerances, &is_accurate));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Time:              %.6f s\n", stop - start));
  *outcome = reason <= 0 ? OUTCOME_DIVERGED : is_accurate ? OUTCOME_SOLVED : OUTCOME_INACCURATE;
  PetscFunctionReturn(PETSC_SUCCESS);
}
