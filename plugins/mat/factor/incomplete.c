#include "mat/factor/incomplete.h"

#include "base/log.h"
#include "mat/distdiagimpl.h"
#include "mat/factor/factor_copy.h"
#include "mat/factor/refactor.h"

#define CONTEXT_KEY "DistDiagFactor"

typedef PetscErrorCode NumericFn(Mat, Mat, const MatFactorInfo *);

typedef struct {
  struct _MatOps   petsc;   /* only those that we replace */
  NumericFn       *numeric; /* PETSc's, for ILU or ICC */
  const Executor  *executor;
  bool             is_natural, may_pack, was_factored;
  RefactorCheck    check;
  int64_t          solves, previous_solves; /* with these values, and with the values before them */
  int64_t          solves_to_repay;
  PetscObjectState state; /* when it was packed */
  FactorCopy       copy;
  pthread_mutex_t  lock; /* for counting and packing */
} Factor;

static Factor *FactorContext(Mat F)
{
  void *factor = NULL;

  (void)PetscObjectContainerQuery((PetscObject)F, CONTEXT_KEY, &factor);
  return factor;
}

static PetscErrorCode DropCopy(Factor *factor)
{
  factor->may_pack = false;
  return FactorCopyDestroy(&factor->copy);
}

static PetscErrorCode DestroyContext(ContainerArgument argument)
{
  Factor *factor = ContainerContext(argument);

  PetscCall(DropCopy(factor));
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
  PetscReal size = 0;

  PetscFunctionBegin;
  if (factor->copy.ops || !factor->may_pack ||
      PetscMax(factor->solves, factor->previous_solves) < factor->solves_to_repay)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(LocalSize(solution, &size));
  /* Such a solution says nothing about the copy, so packing waits for another. */
  if (size == 0 || PetscIsInfOrNanReal(size)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscLogEventBegin(nodeaware_events.triangles, F, 0, 0, 0));
  PetscCall(FactorCopyPack(F, factor->executor, &factor->copy));
  if (factor->copy.ops) PetscCall(FactorCopyVerify(&factor->copy, b, solution));
  factor->may_pack = factor->copy.ops;
  factor->state    = ((PetscObject)F)->state;
  PetscCall(PetscLogEventEnd(nodeaware_events.triangles, F, 0, 0, 0));
  PetscCall(PetscInfo(F, factor->copy.ops ? "Packed the factors\n" : "Packed factors would solve differently\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CountSolve(Mat F, Factor *factor, bool *is_packed)
{
  factor->solves++;
  if (factor->copy.ops && factor->state != ((PetscObject)F)->state) PetscCall(DropCopy(factor));
  *is_packed = factor->copy.ops;
  return PETSC_SUCCESS;
}

static PetscErrorCode MatSolve_DistDiag(Mat F, Vec b, Vec x)
{
  Factor *factor    = FactorContext(F);
  bool    is_packed = false;

  PetscFunctionBegin;
  PetscCallLocked(&factor->lock, CountSolve(F, factor, &is_packed));
  if (is_packed) {
    PetscCall(FactorCopySolve(&factor->copy, b, x));
    PetscCall(PetscLogFlops(2.0 * (double)(TrianglesEntryCount(&factor->copy.triangles)) - F->rmap->n));
  } else {
    PetscCall(factor->petsc.solve(F, b, x));
    PetscCallLocked(&factor->lock, PackIfItPays(F, factor, b, x));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Judges by the rows in the middle, of which there are at least a slice. */
static bool HasInodes(const CsrMatrix *csr)
{
  return CsrRowRepeats(csr, csr->row_count / 2) || CsrRowRepeats(csr, csr->row_count / 2 + 1);
}

static PetscErrorCode MatFactorNumeric_DistDiag(Mat F, Mat A, const MatFactorInfo *info)
{
  Factor       *factor  = FactorContext(F);
  Mat_DistDiag *context = MatDistDiagContext(A);
  bool          done    = false;
  CsrMatrix     csr;

  PetscFunctionBegin;
  PetscCall(DropCopy(factor));
  if (context && context->settings.executor->is_tuned && factor->is_natural && factor->was_factored)
    PetscCall(MatRefactor(F, A, info, &factor->check, &done));
  if (!done) PetscCall(factor->numeric(F, A, info));
  factor->was_factored = true;
  if (!context || !factor->is_natural) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatSeqAIJGetCsr(A, &csr));
  factor->executor = context->settings.executor;
  if (context->settings.format == MAT_DISTDIAG_FORMAT_CSR || !TrianglesAreWorthPacking(&csr, factor->executor))
    PetscFunctionReturn(PETSC_SUCCESS);
  factor->may_pack        = true;
  factor->previous_solves = context->settings.format == MAT_DISTDIAG_FORMAT_AUTO ? factor->solves : INT64_MAX;
  factor->solves          = 0;
  factor->solves_to_repay = HasInodes(&csr) ? SOLVES_BEFORE_PACKING_INODES : SWEEPS_BEFORE_PACKING;
  if (F->ops->solve != MatSolve_DistDiag) factor->petsc.solve = F->ops->solve;
  F->ops->solve = MatSolve_DistDiag;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The symbolic step chooses the numeric one. */
static PetscErrorCode FollowSymbolic(Factor *factor, IS rows, IS columns, NumericFn **numeric)
{
  PetscBool same_rows = PETSC_TRUE, same_columns = PETSC_TRUE;

  if (rows) PetscCall(ISIdentity(rows, &same_rows));
  if (columns) PetscCall(ISIdentity(columns, &same_columns));
  factor->is_natural   = same_rows && same_columns;
  factor->was_factored = false;
  factor->check        = (RefactorCheck){0};
  if (*numeric != MatFactorNumeric_DistDiag) factor->numeric = *numeric;
  *numeric = MatFactorNumeric_DistDiag;
  return DropCopy(factor);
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

PetscErrorCode MatDistDiagAdoptFactor(Mat A, MatFactorType type, Mat F)
{
  Factor *factor;

  PetscFunctionBegin;
  if (!F || !MatDistDiagContext(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscNew(&factor));
  PetscCall(ComposeLocally((PetscObject)F, CONTEXT_KEY, factor, DestroyContext));
  factor->lock  = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  factor->petsc = *F->ops;
  if (type == MAT_FACTOR_ILU) F->ops->ilufactorsymbolic = MatILUFactorSymbolic_DistDiag;
  else F->ops->iccfactorsymbolic = MatICCFactorSymbolic_DistDiag;
  PetscFunctionReturn(PETSC_SUCCESS);
}
