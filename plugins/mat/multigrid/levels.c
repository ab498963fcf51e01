#include "mat/multigrid/levels.h"

#include "mat/distdiagimpl.h"

/* The matrix keeps AIJ's name, since the program may own it. One with products of the program's own, on any rank, is
   left alone: those may call AIJ's, whose scatter would not meet ours. */
static PetscErrorCode Adopt(Mat A, DistDiagSettings settings)
{
  const AijParent *parent = MatDistDiagParent(A);

  PetscFunctionBegin;
  if (MatDistDiagContext(A)) PetscFunctionReturn(PETSC_SUCCESS);
  int is_plain = parent && A->ops->mult == parent->ops.mult && A->ops->multadd == parent->ops.multadd &&
                 A->ops->multtranspose == parent->ops.multtranspose &&
                 A->ops->multtransposeadd == parent->ops.multtransposeadd;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &is_plain, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)A)));
  settings.keeps_aij_name = PETSC_TRUE;
  if (is_plain) PetscCall(MatDistDiagAttach(A, &settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Every cycle uses it, so its first use need not go to PETSc's scatter. */
static PetscErrorCode PlanAhead(Mat A, SFDirection direction)
{
  PetscFunctionBegin;
  if (!MatDistDiagRunsKernels(A) || MatDistDiagBase(A) != &mpiaij_parent) PetscFunctionReturn(PETSC_SUCCESS);
  Mat_DistDiag *context = MatDistDiagContext(A);
  PetscCall(HaloUpdate(&context->halo, A, &context->settings.halo));
  PetscCall(HaloPlan(&context->halo, direction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCMGAdoptLevels(PC pc)
{
  Mat      matrix;
  PetscInt level_count;

  PetscFunctionBegin;
  PetscCall(PCGetOperators(pc, NULL, &matrix));
  Mat_DistDiag *finest = MatDistDiagContext(matrix);
  PetscCall(PCMGGetLevels(pc, &level_count));
  for (PetscInt level = 1; finest && level < level_count; level++) {
    KSP smoother;

    PetscCall(PCMGGetInterpolation(pc, level, &matrix));
    PetscCall(Adopt(matrix, finest->settings));
    PetscCall(PlanAhead(matrix, matrix->rmap->N > matrix->cmap->N ? SF_BROADCAST : SF_REDUCE));
    PetscCall(PCMGGetRestriction(pc, level, &matrix));
    PetscCall(Adopt(matrix, finest->settings));
    PetscCall(PlanAhead(matrix, matrix->rmap->N > matrix->cmap->N ? SF_REDUCE : SF_BROADCAST));
    PetscCall(PCMGGetSmoother(pc, level - 1, &smoother));
    PetscCall(KSPGetOperators(smoother, &matrix, NULL));
    PetscCall(Adopt(matrix, finest->settings));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
