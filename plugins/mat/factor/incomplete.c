#include "mat/factor/incomplete.h"

#include "base/log.h"
#include "mat/baij.h"
#include "mat/factor/factor_copy.h"
#include "mat/factor/refactor.h"

#define CONTEXT_KEY "DistDiagFactor"

enum {
  BLOCK_SOLVES_TO_REPAY = 4 /* blocks need no copy, but one solve more to verify them */
};

typedef PetscErrorCode NumericFn(Mat, Mat, const MatFactorInfo *);

typedef struct {
  struct _MatOps   petsc;   /* only those that we replace */
  NumericFn       *numeric; /* PETSc's, for ILU or ICC */
  const Executor  *executor;
  bool             may_pack, is_forced, has_blocks, was_factored;
  RefactorCheck    check;
  int64_t          solves, previous_solves; /* with these values, and with the values before them */
  PetscObjectState state;                   /* when it was packed */
  FactorCopy       copy;
  pthread_mutex_t  lock; /* for counting and packing */
} Factor;

static Factor *FactorContext(Mat F)
{
  void *factor = NULL;

  (void)PetscObjectContainerQuery((PetscObject)F, CONTEXT_KEY, &factor);
  return factor;
}

/* The copy keeps its layout, for the next values. */
static void Outdate(Factor *factor)
{
  factor->may_pack = false;
  factor->copy.ops = NULL;
}

static PetscErrorCode DestroyContext(ContainerArgument argument)
{
  Factor *factor = ContainerContext(argument);

  PetscCall(FactorCopyDestroy(&factor->copy));
  return PetscFree(factor);
}

/* VecNorm() would show in the program's log. */
static PetscErrorCode LocalSize(Vec x, PetscReal *size)
{
  const PetscScalar *values;

  PetscCall(VecGetArrayRead(x, &values));
  *size = 0;
  for (PetscInt row = 0; row < x->map->n; row++) *size += PetscAbsScalar(values[row]);
  return VecRestoreArrayRead(x, &values);
}

static PetscErrorCode PackIfItPays(Mat F, Factor *factor, Vec b, Vec solution)
{
  const int64_t to_repay = factor->has_blocks ? BLOCK_SOLVES_TO_REPAY : TrianglesSolvesToRepay(&factor->copy.triangles);
  PetscReal     size     = 0;

  PetscFunctionBegin;
  if (factor->copy.ops || !factor->may_pack ||
      (!factor->is_forced && PetscMax(factor->solves, factor->previous_solves) < to_repay))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(LocalSize(solution, &size));
  /* Such a solution says nothing about the copy, so packing waits for another. */
  if (size == 0 || PetscIsInfOrNanReal(size)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscLogEventBegin(nodeaware_events.triangles, F, 0, 0, 0));
  if (factor->has_blocks) PetscCall(FactorCopyBorrowBlocks(F, factor->executor, &factor->copy));
  else PetscCall(FactorCopyPack(F, factor->executor, factor->is_forced, &factor->copy));
  const bool was_made = factor->copy.ops;
  if (was_made) PetscCall(FactorCopyVerify(&factor->copy, b, solution));
  factor->may_pack = factor->copy.ops;
  factor->state    = ((PetscObject)F)->state;
  PetscCall(PetscLogEventEnd(nodeaware_events.triangles, F, 0, 0, 0));
  if (!factor->copy.ops)
    PetscCall(PetscInfo(F, was_made ? "Packed factors would solve differently\n" : "The factors stay unpacked\n"));
  else if (factor->has_blocks) PetscCall(PetscInfo(F, "nodeaware solves with the factors' blocks\n"));
  else PetscCall(PetscInfo(F, "Packed the factors, in %s\n", TrianglesLayoutName(&factor->copy.triangles)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CountSolve(Mat F, Factor *factor, bool *is_packed)
{
  factor->solves++;
  if (factor->copy.ops && factor->state != ((PetscObject)F)->state) Outdate(factor);
  *is_packed = factor->copy.ops;
  return PETSC_SUCCESS;
}

static PetscErrorCode MatSolve_DistDiag(Mat F, Vec b, Vec x)
{
  Factor *factor    = FactorContext(F);
  bool    is_packed = false, done = false;

  PetscFunctionBegin;
  PetscCallLocked(&factor->lock, CountSolve(F, factor, &is_packed));
  if (is_packed) PetscCall(FactorCopySolve(&factor->copy, b, x, &done));
  if (!done) PetscCall(factor->petsc.solve(F, b, x));
  if (!is_packed) PetscCallLocked(&factor->lock, PackIfItPays(F, factor, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatFactorNumeric_DistDiag(Mat F, Mat A, const MatFactorInfo *info)
{
  Factor       *factor  = FactorContext(F);
  Mat_DistDiag *context = MatDistDiagContext(A);
  bool          done    = false;

  PetscFunctionBegin;
  Outdate(factor);
  if (context && context->settings.executor->is_tuned && !factor->copy.rows && factor->was_factored)
    PetscCall(MatRefactor(F, A, info, &factor->check, &done));
  if (!done) PetscCall(factor->numeric(F, A, info));
  factor->was_factored           = true;
  const MatDistDiagFormat format = context ? context->settings.format : MAT_DISTDIAG_FORMAT_AUTO;
  factor->executor               = context ? context->settings.executor : MatBlockedExecutor(A);
  if (!factor->executor || !factor->executor->is_tuned || format == MAT_DISTDIAG_FORMAT_CSR)
    PetscFunctionReturn(PETSC_SUCCESS);
  factor->may_pack        = true;
  factor->is_forced       = format != MAT_DISTDIAG_FORMAT_AUTO;
  factor->has_blocks      = !context && A->rmap->bs > 1;
  factor->previous_solves = factor->solves;
  factor->solves          = 0;
  if (F->ops->solve != MatSolve_DistDiag) factor->petsc.solve = F->ops->solve;
  F->ops->solve = MatSolve_DistDiag;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The symbolic step chooses the numeric one. */
static PetscErrorCode FollowSymbolic(Factor *factor, IS rows, IS columns, NumericFn **numeric)
{
  Outdate(factor);
  PetscCall(FactorCopyDestroy(&factor->copy));
  factor->was_factored = false;
  factor->check        = (RefactorCheck){0};
  if (*numeric != MatFactorNumeric_DistDiag) factor->numeric = *numeric;
  *numeric = MatFactorNumeric_DistDiag;
  return FactorCopySetOrdering(&factor->copy, rows, columns);
}

static PetscErrorCode MatILUFactorSymbolic_DistDiag(Mat F, Mat A, IS rows, IS columns, const MatFactorInfo *info)
{
  Factor *factor = FactorContext(F);

  PetscCall(factor->petsc.ilufactorsymbolic(F, A, rows, columns, info));
  return FollowSymbolic(factor, rows, columns, &F->ops->lufactornumeric);
}

static PetscErrorCode MatICCFactorSymbolic_DistDiag(Mat F, Mat A, IS order, const MatFactorInfo *info)
{
  Factor *factor = FactorContext(F);

  PetscCall(factor->petsc.iccfactorsymbolic(F, A, order, info));
  return FollowSymbolic(factor, order, NULL, &F->ops->choleskyfactornumeric);
}

void MatFactorExpectManySolves(Mat F)
{
  Factor *factor = FactorContext(F);

  /* Factors that suit no layout need INT64_MAX. */
  if (factor) factor->previous_solves = INT64_MAX - 1;
}

bool MatFactorIsPacked(Mat F)
{
  const Factor *factor = FactorContext(F);

  return factor && factor->copy.ops;
}

PetscErrorCode MatDistDiagAdoptFactor(Mat A, MatFactorType type, Mat F)
{
  Factor *factor;

  PetscFunctionBegin;
  if (!F || !(MatDistDiagContext(A) || MatBlockedExecutor(A))) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscNew(&factor));
  PetscCall(ComposeLocally((PetscObject)F, CONTEXT_KEY, factor, DestroyContext));
  factor->lock  = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  factor->petsc = *F->ops;
  if (type == MAT_FACTOR_ILU) F->ops->ilufactorsymbolic = MatILUFactorSymbolic_DistDiag;
  else F->ops->iccfactorsymbolic = MatICCFactorSymbolic_DistDiag;
  PetscFunctionReturn(PETSC_SUCCESS);
}
