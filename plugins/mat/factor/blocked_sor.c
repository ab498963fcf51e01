/* SOR on the arrays of BAIJ. */
#include "base/context.h"
#include "kernels/cpu/threaded.h"
#include "mat/baij.h"
#include "mat/factor/sor.h"
#include "sparse/triangular/halves.h"

#define CONTEXT_KEY "NodeAwareBlockedSOR"

typedef struct {
  Mat           matrix; /* which holds this context */
  MatVersion    version;
  Halves        halves;
  BlockTriangle both[2];
  PetscScalar  *correction;
  double        flops; /* of a sweep in one direction */
} BlockedRelaxation;

static PetscErrorCode Reset(BlockedRelaxation *relaxation)
{
  PetscCall(HalvesDestroy(&relaxation->halves));
  return PetscFree(relaxation->correction);
}

static PetscErrorCode DestroyContext(ContainerArgument argument)
{
  BlockedRelaxation *relaxation = ContainerContext(argument);

  PetscCall(Reset(relaxation));
  return PetscFree(relaxation);
}

static PetscErrorCode Update(Mat A, BlockedRelaxation *relaxation)
{
  const int          size = (int)A->rmap->bs;
  const PetscScalar *pivots;
  CsrMatrix          csr;

  PetscFunctionBegin;
  PetscCall(MatBlockedGetCsr(A, false, &csr));
  if (!MatVersionIsCurrent(relaxation->version, A)) {
    PetscCall(Reset(relaxation));
    PetscCall(HalvesFind(&csr, HELD_AS_MATRIX, 0, &relaxation->halves));
    relaxation->version = MatVersionOf(A);
  }
  if (!relaxation->halves.upper_ends) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatInvertBlockDiagonal(A, &pivots));
  for (int half = LOWER; half <= UPPER; half++) {
    const TriangleRows rows = HalfOf(&csr, HELD_AS_MATRIX, &relaxation->halves, half);

    relaxation->both[half] = (BlockTriangle){
        {rows.count, size, rows.begins, rows.ends, rows.columns, rows.values}, half, BLOCKS_PIVOT_ALL, pivots};
  }
  relaxation->matrix = A;
  relaxation->flops  = size * size * (double)CsrEntryCount(&csr);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* After a forward sweep from zero, a backward one finds its lower sums in x itself. */
static PetscErrorCode SweepFromZero(void *context, MatSORType type, const PetscScalar b[], PetscScalar x[],
                                    bool *is_finite)
{
  const BlockedRelaxation *relaxation = context;
  const Executor          *executor   = MatBlockedExecutor(relaxation->matrix);
  const bool               both       = type & SOR_FORWARD && type & SOR_BACKWARD;
  BlockTriangle            upper      = relaxation->both[UPPER];

  if (type & SOR_FORWARD) executor->blocks->substitute(&relaxation->both[LOWER], b, x);
  if (both) upper.form = BLOCKS_PIVOT_SUM;
  if (type & SOR_BACKWARD) executor->blocks->substitute(&upper, both ? x : b, x);
  *is_finite = SweepIsFinite(executor, (size_t)relaxation->matrix->rmap->n, x);
  return PetscLogFlops((both ? 2 : 1) * relaxation->flops);
}

static PetscErrorCode Multiply(void *context, Product product)
{
  return MatBlockedMultiply(((BlockedRelaxation *)context)->matrix, false, product);
}

PetscErrorCode MatBlockedSOR(Mat A, SorFn *petsc, Vec b, MatSORType type, PetscInt count, Vec x)
{
  BlockedRelaxation *relaxation = NULL;

  PetscFunctionBegin;
  /* Both directions share one residual only if the inverses are exact. */
  if (BAIJ_INVERSES_MAY_LAG && type & SOR_FORWARD && type & SOR_BACKWARD &&
      (count > 1 || !(type & SOR_ZERO_INITIAL_GUESS)))
    PetscFunctionReturn(petsc(A, b, 1, type, 0, count, 1, x));
  PetscCall(GetOrComposeContext((PetscObject)A, CONTEXT_KEY, sizeof(*relaxation), DestroyContext, &relaxation));
  PetscCall(Update(A, relaxation));
  if (!relaxation->halves.upper_ends) PetscFunctionReturn(petsc(A, b, 1, type, 0, count, 1, x));
  const Sweeper sweeper = {SweepFromZero, Multiply, relaxation, petsc, MatBlockedExecutor(A), &relaxation->correction};
  PetscCall(SorSweep(&sweeper, A, b, 1, type, count, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}
