/* Symmetric SOR on a packed copy of an SBAIJ with single numbers. Its own rows are too short for any kernel to gain. */
#include "base/context.h"
#include "base/log.h"
#include "mat/baij.h"
#include "mat/factor/sor.h"
#include "sparse/samples.h"
#include "sparse/triangular/triangles.h"

#define CONTEXT_KEY "NodeAwareSymmetricSOR"

typedef struct {
  Mat          matrix; /* which holds this context */
  MatVersion   version, parent;
  PetscReal    omega;
  int64_t      sweeps;
  bool         was_tried, is_packed, written_unannounced;
  ValueSamples samples;
  Triangles    triangles;
  PetscScalar *correction;
  double       flops;
} SymmetricRelaxation;

static PetscErrorCode Reset(SymmetricRelaxation *relaxation)
{
  PetscCall(TrianglesDestroy(&relaxation->triangles));
  PetscCall(PetscFree(relaxation->correction));
  *relaxation =
      (SymmetricRelaxation){.parent = relaxation->parent, .written_unannounced = relaxation->written_unannounced};
  return PETSC_SUCCESS;
}

static PetscErrorCode DestroyContext(ContainerArgument argument)
{
  SymmetricRelaxation *relaxation = ContainerContext(argument);

  PetscCall(Reset(relaxation));
  return PetscFree(relaxation);
}

static PetscErrorCode Pack(Mat A, const CsrMatrix *csr, SymmetricRelaxation *relaxation)
{
  const TriangleSource source = {
      .csr = *csr, .holding = HELD_AS_SYMMETRIC, .entry_count = CsrEntryCount(csr), .omega = relaxation->omega};
  MatInfo info;

  PetscFunctionBegin;
  relaxation->was_tried = true;
  /* SBAIJ counts no allocation for arrays that the program lent it. */
  PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  if (info.nz_allocated < info.nz_used || relaxation->written_unannounced) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscLogEventBegin(nodeaware_events.triangles, A, 0, 0, 0));
  PetscCall(TrianglesPack(&source, MatBlockedExecutor(A), &relaxation->triangles, &relaxation->is_packed));
  PetscCall(PetscLogEventEnd(nodeaware_events.triangles, A, 0, 0, 0));
  SamplesTake(csr, &relaxation->samples);
  relaxation->flops = 4.0 * (double)source.entry_count;
  if (relaxation->is_packed)
    PetscCall(PetscInfo(A, "Packed the triangles for SOR, in %s\n", TrianglesLayoutName(&relaxation->triangles)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Prepare(Mat A, PetscReal omega, PetscInt count, SymmetricRelaxation *relaxation)
{
  CsrMatrix csr;

  PetscFunctionBegin;
  PetscCall(MatBlockedGetCsr(A, true, &csr));
  const bool is_current = MatVersionIsCurrent(relaxation->version, A) && omega == relaxation->omega;
  if (is_current && relaxation->is_packed) relaxation->written_unannounced = SamplesDiffer(&csr, &relaxation->samples);
  if (!is_current || relaxation->written_unannounced) PetscCall(Reset(relaxation));
  relaxation->matrix  = A;
  relaxation->version = MatVersionOf(A);
  relaxation->omega   = omega;
  relaxation->sweeps += count;
  if (!relaxation->was_tried && relaxation->sweeps >= TrianglesSolvesToRepay(&relaxation->triangles))
    PetscCall(Pack(A, &csr, relaxation));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SweepFromZero(void *context, MatSORType type, const PetscScalar b[], PetscScalar x[],
                                    bool *is_finite)
{
  const SymmetricRelaxation *relaxation = context;

  *is_finite = TrianglesSolve(&relaxation->triangles, b, x);
  return PetscLogFlops(relaxation->flops);
}

static PetscErrorCode Multiply(void *context, Product product)
{
  return MatBlockedMultiply(((SymmetricRelaxation *)context)->matrix, true, product);
}

PetscErrorCode MatSymmetricSOR(Mat A, SorFn *petsc, Vec b, PetscReal omega, MatSORType type, PetscInt count, Vec x)
{
  SymmetricRelaxation *relaxation = NULL;

  PetscFunctionBegin;
  PetscCall(GetOrComposeContext((PetscObject)A, CONTEXT_KEY, sizeof(*relaxation), DestroyContext, &relaxation));
  PetscCall(Prepare(A, omega, count, relaxation));
  if (!relaxation->is_packed) PetscFunctionReturn(petsc(A, b, omega, type, 0, count, 1, x));
  const Sweeper sweeper = {SweepFromZero, Multiply, relaxation, petsc, MatBlockedExecutor(A), &relaxation->correction};
  PetscCall(SorSweep(&sweeper, A, b, omega, type, count, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Some operations write the blocks' arrays, and announce it on the parallel matrix alone. */
PetscErrorCode MatSymmetricSORInParallel(Mat A, SorFn *petsc, Vec b, PetscReal omega, MatSORType type, PetscReal shift,
                                         PetscInt outer, PetscInt inner, Vec x)
{
  SymmetricRelaxation *relaxation = NULL;
  Mat                  block;

  PetscFunctionBegin;
  PetscCall(MatGetDiagonalBlock(A, &block));
  PetscCall(PetscObjectContainerQuery((PetscObject)block, CONTEXT_KEY, (void **)&relaxation));
  if (relaxation && !MatVersionIsCurrent(relaxation->parent, A)) {
    PetscCall(Reset(relaxation));
    relaxation->parent = MatVersionOf(A);
  }
  PetscCall(petsc(A, b, omega, type, shift, outer, inner, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}
