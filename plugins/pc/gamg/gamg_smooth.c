/* Smooths the tentative interpolation by steps of damped Jacobi, each in one product. */
#include "pc/gamg/gamg.h"

#if GAMG_RULES_ARE_KNOWN
  #include <petsc/private/kspimpl.h>
  #include <petsc/private/pcimpl.h>

  #include "mat/products/products.h"

/* GAMG's own. */
  #define DAMPING 1.4

enum {
  ESTIMATE_ITERATIONS = 10
};

static PetscErrorCode CreateEstimator(PC pc, Mat A, KSP *ksp)
{
  PetscBool is_known, is_definite;
  PC        jacobi;

  PetscFunctionBegin;
  PetscCall(KSPCreate(PetscObjectComm((PetscObject)A), ksp));
  PetscCall(KSPTakeNestLevel(*ksp, pc));
  PetscCall(KSPSetOperators(*ksp, A, A));
  PetscCall(KSPSetOptionsPrefix(*ksp, ((PetscObject)pc)->prefix));
  PetscCall(KSPAppendOptionsPrefix(*ksp, "pc_gamg_esteig_"));
  PetscCall(KSPGetPC(*ksp, &jacobi));
  PetscCall(PCSetType(jacobi, PCJACOBI));
  PetscCall(MatIsSPDKnown(A, &is_known, &is_definite));
  if (is_known && is_definite) PetscCall(KSPSetType(*ksp, KSPCG));
  PetscCall(KSPSetNormType(*ksp, KSP_NORM_NONE));
  PetscCall(KSPSetTolerances(*ksp, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT, ESTIMATE_ITERATIONS));
  PetscCall(KSPSetErrorIfNotConverged(*ksp, pc->erroriffailure));
  PetscCall(KSPSetFromOptions(*ksp));
  PetscCall(KSPSetComputeSingularValues(*ksp, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GamgEstimateSpectrum(PC pc, Mat A, PetscReal *smallest, PetscReal *largest)
{
  KSP ksp;
  Vec noise, x;

  PetscFunctionBegin;
  PetscCall(MatDistDiagExpectManyProducts(A));
  PetscCall(CreateEstimator(pc, A, &ksp));
  PetscCall(MatCreateVecs(A, &noise, NULL));
  PetscCall(VecDuplicate(noise, &x));
  PetscCall(KSPSetNoisy(A, noise));
  PetscCall(KSPSolve(ksp, noise, x));
  PetscCall(KSPCheckSolve(ksp, pc, x));
  PetscCall(KSPComputeExtremeSingularValues(ksp, largest, smallest));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&noise));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The caller frees them. */
static PetscErrorCode FindScales(Mat A, PetscReal largest, PetscScalar **scales)
{
  BlockPair rows;

  PetscCall(MatGetLocalRows(A, &rows));
  const CsrMatrix *own = &rows.blocks[OWNED];
  PetscCall(PetscMalloc1(own->row_count, scales));
  for (PetscInt row = 0; row < own->row_count; row++) {
    const PetscInt entry = CsrFindEntry(own, row, row);

    if (entry < 0 || own->values[entry] == 0) return PetscFree(*scales);
    (*scales)[row] = -DAMPING / largest / own->values[entry];
  }
  return PETSC_SUCCESS;
}

PetscErrorCode GamgSmooth(Mat A, PetscReal largest, PetscInt steps, Mat *P, bool *done)
{
  PetscScalar *scales;

  PetscFunctionBegin;
  PetscCall(FindScales(A, largest, &scales));
  int everywhere = (scales || !A->rmap->n) && MatHasAijOperation(A, MatDistDiagBase(A), getdiagonal);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)A)));
  *done = everywhere;
  for (PetscInt step = 0; *done && step < steps; step++) {
    PetscCall(MatSmoothIfOurs(A, scales, P, done));
    PetscCheck(*done || !step, PetscObjectComm((PetscObject)A), PETSC_ERR_PLIB,
               "A smoothed interpolation is not plain AIJ");
  }
  PetscCall(PetscFree(scales));
  PetscFunctionReturn(PETSC_SUCCESS);
}
#endif
