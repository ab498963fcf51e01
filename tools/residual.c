#include "residual.h"

enum {
  /* A sound solve with left preconditioning often ends one or two digits above its tolerance. */
  SLACK = 100
};

/* Under a loose tolerance the slack would let any vector pass, so half of the digits asked for must be there too. */
static PetscBool IsNearTolerance(PetscReal norm, PetscReal initial_norm, Tolerances tolerances)
{
  const PetscReal target  = PetscMax(tolerances.relative * initial_norm, tolerances.absolute);
  const PetscReal halfway = PetscSqrtReal(target) * PetscSqrtReal(initial_norm);

  if (PetscIsInfOrNanReal(norm) || PetscIsInfOrNanReal(initial_norm)) return (PetscBool)(norm == 0);
  return (PetscBool)(norm <= target || norm <= PetscMin(SLACK * target, halfway));
}

/* Gives the norm of A' v, and also with each column of A scaled to length 1, where no large one can hide the others. */
static PetscErrorCode NormOfAdjointTimes(Mat matrix, const PetscReal lengths[], Vec vector, PetscReal *norm,
                                         PetscReal *scaled_norm)
{
  Vec          product;
  PetscScalar *values;
  PetscInt     first, end;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(matrix, &product, NULL));
  PetscCall(MatMultHermitianTranspose(matrix, vector, product));
  if (norm) PetscCall(VecNorm(product, NORM_2, norm));
  PetscCall(VecGetOwnershipRange(product, &first, &end));
  PetscCall(VecGetArray(product, &values));
  for (PetscInt column = first; column < end; column++)
    if (lengths[column] > 0) values[column - first] /= lengths[column];
  PetscCall(VecRestoreArray(product, &values));
  PetscCall(VecNorm(product, NORM_2, scaled_norm));
  PetscCall(VecDestroy(&product));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* CGLS measures the normal equations' residual against their right-hand side, and LSQR against |A| |r|. */
static PetscErrorCode CheckNormalEquations(Mat matrix, Vec right_side, Vec residual, Tolerances tolerances,
                                           PetscBool *is_accurate)
{
  PetscReal norm, scaled_norm, initial_norm, residual_norm, *lengths;
  PetscInt  columns;

  PetscFunctionBegin;
  PetscCall(MatGetSize(matrix, NULL, &columns));
  PetscCall(PetscMalloc1(columns, &lengths));
  PetscCall(MatGetColumnNorms(matrix, NORM_2, lengths));
  PetscCall(NormOfAdjointTimes(matrix, lengths, residual, &norm, &scaled_norm));
  PetscCall(NormOfAdjointTimes(matrix, lengths, right_side, NULL, &initial_norm));
  PetscCall(PetscFree(lengths));
  PetscCall(VecNorm(residual, NORM_2, &residual_norm));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Normal residual:   %.6e\n", (double)norm));

  const PetscReal lsqr_target = tolerances.relative * PetscSqrtReal((PetscReal)columns) * residual_norm;
  if (PetscIsInfOrNanReal(lsqr_target)) PetscFunctionReturn(PETSC_SUCCESS);
  if (scaled_norm <= lsqr_target || IsNearTolerance(scaled_norm, initial_norm, tolerances)) *is_accurate = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckTrueResidual(Mat matrix, Vec right_side, PetscBool is_consistent, Vec solution,
                                 Tolerances tolerances, PetscBool *is_accurate)
{
  Vec       residual;
  PetscReal norm, scale;
  PetscInt  rows, columns;

  PetscFunctionBegin;
  PetscCall(VecDuplicate(right_side, &residual));
  PetscCall(MatResidual(matrix, right_side, solution, residual));
  PetscCall(VecNorm(residual, NORM_2, &norm));
  PetscCall(VecNorm(right_side, NORM_2, &scale));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "True residual:     %.6e\n", (double)norm));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Relative residual: %.6e\n", (double)(scale > 0 ? norm / scale : norm)));
  *is_accurate = IsNearTolerance(norm, scale, tolerances);
  PetscCall(MatGetSize(matrix, &rows, &columns));
  if (rows > columns && !is_consistent)
    PetscCall(CheckNormalEquations(matrix, right_side, residual, tolerances, is_accurate));
  PetscCall(VecDestroy(&residual));
  PetscFunctionReturn(PETSC_SUCCESS);
}
