/* Which of PETSc's work the library speeds up, and why not the rest. */
#include <nodeaware.h>
#include <petsc/private/pcimpl.h>

#include "device/device.h"
#include "mat/baij.h"
#include "mat/factor/incomplete.h"
#include "register.h"
#include "report/report.h"

static const char other_type[] = "nodeaware does not speed up this type", is_off[] = "-nodeaware is off";

static bool IsAmong(PetscObject object, const char *const types[])
{
  while (*types && strcmp(*types, object->type_name) != 0) types++;
  return *types;
}

static Mat DiagonalBlock(Mat A)
{
  static const char *const split[] = {MATMPIAIJ, MATMPIAIJDISTDIAG, MATMPIBAIJ, MATMPISBAIJ, NULL};
  Mat                      block   = A;

  if (A->assembled && IsAmong((PetscObject)A, split)) (void)MatGetDiagonalBlock(A, &block);
  return block;
}

bool MatIsReached(Mat A)
{
  return MatDistDiagContext(A) || MatBlockedExecutor(DiagonalBlock(A));
}

static const char *WhyNotMatrix(Mat A)
{
  /* These only pass the work on to their blocks. */
  static const char *const wrappers[] = {MATNEST, MATSCHURCOMPLEMENT, MATSEQMAIJ, MATMPIMAIJ, NULL};

  if (MatIsReached(A) || IsAmong((PetscObject)A, wrappers)) return NULL;
  return MatDistDiagParent(A) ? is_off : other_type;
}

static const char *WhyNotProduct(Mat A)
{
  const Mat_DistDiag *context = MatDistDiagContext(DiagonalBlock(A));
  int64_t             entries;

  if (!context || !context->block || device.calls || SparseBlockMainFormat(context->block, &entries) != SPARSE_CSR)
    return WhyNotMatrix(A);
  return SparseBlockMayCopy(context->block) ? "too few products to repay packing, or no format suits it"
                                            : "its values may not be copied";
}

static const char *WhyNotFactor(Mat F)
{
  if (F->factortype != MAT_FACTOR_ILU && F->factortype != MAT_FACTOR_ICC) return "a direct solver is not ours";
  return MatFactorIsPacked(F) ? NULL : "the factor was left unpacked, mostly for too few solves";
}

static const char *WhyNotPreconditioner(PC pc, Work work)
{
  static const char *const ours[]      = {PCNODEAWARESCHWARZ, PCPENCILPOISSON, NULL};
  static const char *const multigrid[] = {PCGAMG, PCMG, NULL};
  /* What these do themselves is vector operations and scatters. */
  static const char *const thin[] = {PCNONE, PCJACOBI, PCPBJACOBI, PCBJACOBI,    PCASM,       PCSOR, PCILU,
                                     PCICC,  PCLU,     PCCHOLESKY, PCFIELDSPLIT, PCCOMPOSITE, PCKSP, NULL};

  if (IsAmong((PetscObject)pc, ours)) return NULL;
  if (IsAmong((PetscObject)pc, multigrid) && pc->pmat) return WhyNotMatrix(pc->pmat);
  if (work == WORK_PC_APPLY && IsAmong((PetscObject)pc, thin)) return nodeaware_reach.vectors ? NULL : is_off;
  return work == WORK_PC_SETUP ? "nodeaware does not speed up its set-up" : other_type;
}

static const char *WhyNot(Work work, PetscObject object)
{
  switch (work) {
  case WORK_PRODUCT:
    return WhyNotProduct((Mat)object);
  case WORK_TRANSPOSED_PRODUCT:
  case WORK_MATRIX_PRODUCT:
  case WORK_SWEEP:
    return WhyNotMatrix((Mat)object);
  case WORK_FACTOR_SOLVE:
    return WhyNotFactor((Mat)object);
  case WORK_FACTORISATION:
    return "nodeaware speeds up only a repeated ILU or ICC";
  case WORK_PC_SETUP:
  case WORK_PC_APPLY:
    return WhyNotPreconditioner((PC)object, work);
  case WORK_KRYLOV:
    return nodeaware_reach.vectors ? NULL : is_off;
  case WORK_CALLBACK:
    return "they are the program's own code";
  default:
    return NULL;
  }
}

bool IsReached(Work work, PetscObject object, Miss *miss)
{
  static const char *const names[WORK_COUNT] = {[WORK_PRODUCT]            = "products with",
                                                [WORK_TRANSPOSED_PRODUCT] = "transposed products with",
                                                [WORK_MATRIX_PRODUCT]     = "matrix-matrix products with",
                                                [WORK_SWEEP]              = "SOR with",
                                                [WORK_FACTOR_SOLVE]       = "triangular solves by",
                                                [WORK_FACTORISATION]      = "factoring",
                                                [WORK_PC_SETUP]           = "setting up",
                                                [WORK_PC_APPLY]           = "applying",
                                                [WORK_KRYLOV]             = "vector operations in",
                                                [WORK_CALLBACK]           = "residuals and Jacobians for"};

  miss->why = object && object->type_name ? WhyNot(work, object) : NULL;
  if (!miss->why) return true;
  const char *package = work == WORK_FACTOR_SOLVE ? ((Mat)object)->solvertype : NULL;
  miss->what          = names[work];
  (void)PetscStrncpy(miss->type, package ? package : object->type_name, sizeof(miss->type));
  return false;
}
