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

static PetscErrorCode NormOfAdjointTimes(Mat matrix, Vec vector, PetscReal *norm)
{
  Vec product;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(matrix, &product, NULL));
  PetscCall(MatMultHermitianTranspose(matrix, vector, product));
  PetscCall(VecNorm(product, NORM_2, norm));
  PetscCall(VecDestroy(&product));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* CGLS measures the normal equations' residual against their right-hand side, and LSQR against |A| |r|. */
static PetscErrorCode CheckNormalEquations(Mat matrix, Vec right_side, Vec residual, Tolerances tolerances,
                                           PetscBool *is_accurate)
{
  PetscReal norm, initial_norm, matrix_norm, residual_norm;

  PetscFunctionBegin;
  PetscCall(NormOfAdjointTimes(matrix, residual, &norm));
  PetscCall(NormOfAdjointTimes(matrix, right_side, &initial_norm));
  PetscCall(MatNorm(matrix, NORM_FROBENIUS, &matrix_norm));
  PetscCall(VecNorm(residual, NORM_2, &residual_norm));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Normal residual:   %.6e\n", (double)norm));

  const PetscReal lsqr_target = tolerances.relative * matrix_norm * residual_norm;
  if (PetscIsInfOrNanReal(lsqr_target)) PetscFunctionReturn(PETSC_SUCCESS);
  if (norm <= lsqr_target || IsNearTolerance(norm, initial_norm, tolerances)) *is_accurate = PETSC_TRUE;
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
