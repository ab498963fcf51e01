/* Point-block Jacobi applies the matrix's inverted blocks with our kernel. */
#include <petsc/private/pcimpl.h>

#include "base/context.h"
#include "mat/baij.h"
#include "overrides/overrides.h"

#define CONTEXT_KEY "NodeAwareInverses"

enum {
  SMALLEST_BLOCK = 3 /* PETSc's own loop is as fast on smaller ones */
};

static PetscErrorCode (*stock_apply)(PC, Vec, Vec);

typedef struct {
  const BlockKernels *kernels;
  BlockRows           rows;
} Inverses;

static PetscErrorCode PCApply_PBJacobi_NodeAware(PC pc, Vec x, Vec y)
{
  Inverses *inverses = NULL;
  Product   product  = {0};

  PetscFunctionBegin;
  PetscCall(PetscObjectContainerQuery((PetscObject)pc, CONTEXT_KEY, (void **)&inverses));
  PetscCall(ProductGetArrays(&host_space, x, NULL, y, &product));
  inverses->kernels->multiply_diagonal(&inverses->rows, product.x, product.y);
  PetscCall(ProductRestoreArrays(&host_space, x, NULL, y, &product));
  PetscCall(PetscLogFlops((2.0 * inverses->rows.size - 1) * (double)y->map->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindExecutor(Mat A, const Executor **executor)
{
  const Mat_DistDiag *context = MatDistDiagContext(A);
  PetscBool           is_parallel;

  PetscCall(PetscObjectTypeCompare((PetscObject)A, MATMPIBAIJ, &is_parallel));
  if (is_parallel) PetscCall(MatMPIBAIJGetSeqBAIJ(A, &A, NULL, NULL));
  *executor = !context ? MatBlockedExecutor(A) : MatDistDiagParent(A) ? context->settings.executor : NULL;
  return PETSC_SUCCESS;
}

/* The matrix keeps the inverses that PETSc has just asked it for. */
PetscErrorCode SetUpPointBlockJacobi(PC pc, PetscErrorCode (*set_up)(PC))
{
  const Executor *executor = NULL;
  Inverses       *inverses = NULL;

  PetscFunctionBegin;
  if (pc->ops->apply == PCApply_PBJacobi_NodeAware) pc->ops->apply = stock_apply;
  PetscCall(set_up(pc));
  PetscCall(FindExecutor(pc->pmat, &executor));
  const PetscInt size = pc->pmat->rmap->bs;
  if (!executor || !executor->is_tuned || size < SMALLEST_BLOCK || size > MAX_BLOCK_SIZE || pc->failedreason)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GetOrComposeContext((PetscObject)pc, CONTEXT_KEY, sizeof(*inverses), FreeContext, &inverses));
  *inverses = (Inverses){executor->blocks, {.count = pc->pmat->rmap->n / size, .size = (int)size}};
  PetscCall(MatInvertBlockDiagonal(pc->pmat, &inverses->rows.values));
  stock_apply    = pc->ops->apply;
  pc->ops->apply = PCApply_PBJacobi_NodeAware;
  PetscFunctionReturn(PETSC_SUCCESS);
}
