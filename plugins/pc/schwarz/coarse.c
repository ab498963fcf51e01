/* The coarse level: its Galerkin matrix, the choice of its solver, and its correction. */
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"

/* Piecewise vectors have about twice the energy of the smooth ones that they stand for, so the correction falls short.
   Below 2, a coarse solver of two steps stays definite. */
#define OVERCORRECTION 1.6
/* A level that keeps more of the entries than this is too dear to visit twice. */
#define TWO_STEP_SHARE 0.4

/* For a solver of another type. PETSc wants the vectors orthonormal. */
static PetscErrorCode AttachNearNullSpace(const CoarseLevel *coarse)
{
  const size_t width = (size_t)coarse->space.vector_count;
  PetscInt     count = 0;
  Vec         *vectors;
  MatNullSpace near_null;

  PetscFunctionBegin;
  PetscCall(VecDuplicateVecs(coarse->solution, (PetscInt)width, &vectors));
  for (size_t i = 0; i < width; i++) {
    PetscScalar *values, part;
    PetscReal    norm;

    PetscCall(VecGetArrayWrite(vectors[count], &values));
    for (size_t row = 0; row < (size_t)coarse->matrix->rmap->n; row++)
      values[row] = coarse->space.vectors[row * width + i];
    PetscCall(VecRestoreArrayWrite(vectors[count], &values));
    for (PetscInt earlier = 0; earlier < count; earlier++) {
      PetscCall(VecDot(vectors[count], vectors[earlier], &part));
      PetscCall(VecAXPY(vectors[count], -part, vectors[earlier]));
    }
    PetscCall(VecNormalize(vectors[count], &norm));
    count += norm > 0;
  }
  PetscCall(MatNullSpaceCreate(PetscObjectComm((PetscObject)coarse->matrix), PETSC_FALSE, count, vectors, &near_null));
  PetscCall(MatSetNearNullSpace(coarse->matrix, near_null));
  PetscCall(MatNullSpaceDestroy(&near_null));
  PetscCall(VecDestroyVecs((PetscInt)width, &vectors));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A solver that the program or the options chose stays, and so do its changes to a default that still suits. */
static PetscErrorCode ChooseSolver(PC pc, bool is_small, bool may_step_twice)
{
  PC_Schwarz  *schwarz = pc->data, *inner;
  const PCType type    = is_small ? PCNODEDIRECT : PCNODEAWARESCHWARZ;
  PetscBool    is_default, suits, has_type;
  PC           coarse_pc;

  PetscFunctionBegin;
  if (!schwarz->coarse_ksp)
    PetscCall(PCSchwarzCreateKSP(pc, PetscObjectComm((PetscObject)pc), "coarse_", &schwarz->coarse_ksp));
  PetscCall(KSPSetOperators(schwarz->coarse_ksp, schwarz->coarse.matrix, schwarz->coarse.matrix));
  PetscCall(KSPGetPC(schwarz->coarse_ksp, &coarse_pc));
  PetscCall(PetscStrcmp(((PetscObject)coarse_pc)->type_name, schwarz->default_coarse_type, &is_default));
  PetscCall(PetscStrcmp(type, schwarz->default_coarse_type, &suits));
  if (!is_default || (suits && schwarz->coarse_defaults_hold && schwarz->steps_twice == may_step_twice))
    PetscFunctionReturn(PETSC_SUCCESS);

  schwarz->default_coarse_type  = type;
  schwarz->steps_twice          = may_step_twice;
  schwarz->coarse_defaults_hold = true;
  PetscCall(PCSetType(coarse_pc, PCNONE));
  PetscCall(is_small ? PCSolveOnEachNode(coarse_pc) : PCSetType(coarse_pc, PCNODEAWARESCHWARZ));
  PetscCall(PCNodeAwareSchwarzSetCoarseLimit(coarse_pc, schwarz->settings.coarse_limit));
  PetscCall(PCNodeAwareSchwarzSetSmoother(coarse_pc, schwarz->settings.smoother));
  PetscCall(PCNodeAwareSchwarzSetTriangularSteps(coarse_pc, schwarz->settings.triangular_steps));
  PetscCall(PCSetFromOptions(coarse_pc));
  PetscCall(PCSchwarzGetData(coarse_pc, &inner));
  PetscCall(KSPSetType(schwarz->coarse_ksp, KSPPREONLY));
  PetscCall(PetscOptionsHasName(((PetscObject)pc)->options, ((PetscObject)coarse_pc)->prefix, "-ksp_type", &has_type));
  if (inner && may_step_twice && !has_type) {
    PetscCall(KSPSetType(schwarz->coarse_ksp, KSPRICHARDSON));
    PetscCall(KSPSetNormType(schwarz->coarse_ksp, KSP_NORM_NONE));
    PetscCall(KSPSetTolerances(schwarz->coarse_ksp, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT, 2));
  }
  PetscCall(KSPSetFromOptions(schwarz->coarse_ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSolver(PC pc)
{
  PC_Schwarz *schwarz = pc->data, *inner;
  MatInfo     coarse_info, fine_info;

  PetscFunctionBegin;
  PetscCall(MatGetInfo(schwarz->coarse.matrix, MAT_GLOBAL_SUM, &coarse_info));
  PetscCall(MatGetInfo(schwarz->matrix, MAT_GLOBAL_SUM, &fine_info));
  /* Under smoothed vectors, a second visit pays only on the small levels. */
  const bool is_cheap =
      coarse_info.nz_used / fine_info.nz_used <= TWO_STEP_SHARE && (schwarz->inherited || !schwarz->coarse.is_smoothed);
  PetscCall(ChooseSolver(pc, schwarz->coarse.matrix->rmap->N <= schwarz->settings.coarse_limit, is_cheap));
  PetscCall(SchwarzGetNextLevel(schwarz, &inner));
  if (inner) {
    inner->is_inner             = true;
    inner->inherited            = &schwarz->coarse;
    inner->inherits_singularity = schwarz->properties.singular;
  } else if (schwarz->coarse.has_given_vectors) PetscCall(AttachNearNullSpace(&schwarz->coarse));
  if (schwarz->chosen.coarse_weight != PETSC_DECIDE) PetscFunctionReturn(PETSC_SUCCESS);
  schwarz->chosen.coarse_weight = 1;
  if (schwarz->chosen.coarse == PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE && SchwarzIsDefinite(schwarz) &&
      !schwarz->coarse.is_smoothed && (!inner || is_cheap))
    schwarz->chosen.coarse_weight = OVERCORRECTION;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoarseCreate(PC pc)
{
  PC_Schwarz  *schwarz = pc->data;
  CoarseLevel *coarse  = &schwarz->coarse;

  PetscFunctionBegin;
  PetscCall(InterpolationCreate(pc));
  if (!coarse->interpolation) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GalerkinUpdate(schwarz));
  PetscCall(MatCreateVecs(coarse->matrix, &coarse->solution, &coarse->right_side));
  PetscCall(CreateSolver(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoarseRefresh(PC pc)
{
  PC_Schwarz  *schwarz = pc->data;
  CoarseLevel *coarse  = &schwarz->coarse;

  PetscFunctionBegin;
  PetscCall(GalerkinUpdate(schwarz));
  PetscCall(KSPSetOperators(schwarz->coarse_ksp, coarse->matrix, coarse->matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoarseAddCorrection(PC pc, bool transposed, Vec residual, Vec y)
{
  const PC_Schwarz  *schwarz = pc->data;
  const CoarseLevel *coarse  = &schwarz->coarse;

  PetscFunctionBegin;
  PetscCall(MatMultTranspose(coarse->interpolation, residual, coarse->right_side));
  PetscCall((transposed ? KSPSolveTranspose : KSPSolve)(schwarz->coarse_ksp, coarse->right_side, coarse->solution));
  PetscCall(KSPCheckSolve(schwarz->coarse_ksp, pc, coarse->solution));
  PetscCall(VecScale(coarse->solution, schwarz->chosen.coarse_weight));
  PetscCall(MatMultAdd(coarse->interpolation, coarse->solution, y, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoarseDestroy(CoarseLevel *coarse)
{
  PetscFunctionBegin;
  PetscCall(MatDestroy(&coarse->interpolation));
  PetscCall(MatDestroy(&coarse->matrix));
  PetscCall(MatDestroy(&coarse->product));
  PetscCall(VecDestroy(&coarse->right_side));
  PetscCall(VecDestroy(&coarse->solution));
  PetscCall(SpaceDestroy(&coarse->space));
  PetscCall(PetscFree(coarse->masses));
  for (int side = 0; side < 2; side++) PetscCall(PetscFree(coarse->column_of[side]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
