#include "mat/factor/sor.h"

#include "base/log.h"
#include "kernels/cpu/threaded.h"
#include "sparse/triangular/triangles.h"

#define FORWARD  (SOR_FORWARD_SWEEP | SOR_LOCAL_FORWARD_SWEEP)
#define BACKWARD (SOR_BACKWARD_SWEEP | SOR_LOCAL_BACKWARD_SWEEP)

/* What a context holds as `derived`. */
typedef struct {
  PetscReal    omega;
  int64_t      sweeps, previous_sweeps; /* with these values, and with the values before them */
  bool         was_tried, is_packed;
  Triangles    triangles;
  PetscScalar *correction;
} Relaxation;

static PetscErrorCode RelaxationReset(void *derived)
{
  Relaxation *relaxation = derived;

  PetscCall(TrianglesDestroy(&relaxation->triangles));
  PetscCall(PetscFree(relaxation->correction));
  *relaxation = (Relaxation){.omega           = relaxation->omega,
                             .previous_sweeps = relaxation->sweeps ? relaxation->sweeps : relaxation->previous_sweeps};
  return PETSC_SUCCESS;
}

static PetscErrorCode Pack(Mat A, Mat_DistDiag *context)
{
  Relaxation *relaxation = context->derived;
  PetscInt   *inodes     = NULL;

  PetscFunctionBegin;
  relaxation->was_tried = true;
  /* With inodes, PETSc relaxes whole blocks. */
  PetscCall(MatInodeGetInodeSizes(A, NULL, &inodes, NULL));
  if (inodes || !TrianglesAreWorthPacking(&context->csr, context->settings.executor))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscLogEventBegin(nodeaware_events.triangles, A, 0, 0, 0));
  PetscCall(TrianglesFromMatrix(&context->csr, relaxation->omega, context->settings.executor, &relaxation->triangles,
                                &relaxation->is_packed));
  PetscCall(PetscLogEventEnd(nodeaware_events.triangles, A, 0, 0, 0));
  if (relaxation->is_packed) PetscCall(PetscInfo(A, "Packed the triangles for SOR\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* After a forward sweep from zero, a backward one finds its lower sums in x itself. */
static PetscErrorCode SweepFromZero(const Relaxation *relaxation, MatSORType type, const PetscScalar b[],
                                    PetscScalar x[])
{
  const bool both = type & FORWARD && type & BACKWARD;

  if (type & FORWARD) TriangleSolve(&relaxation->triangles.lower, (Substitution){b, x, 0});
  if (type & BACKWARD)
    TriangleSolve(&relaxation->triangles.upper,
                  both ? (Substitution){x, x, 2 - relaxation->omega} : (Substitution){b, x, 0});
  return PetscLogFlops((both ? 2.0 : 1.0) * (double)TrianglesEntryCount(&relaxation->triangles));
}

/* A sweep from any x adds to it the sweep from zero for its residual. */
static PetscErrorCode Sweep(Mat_DistDiag *context, MatSORType type, PetscInt count, const PetscScalar b[],
                            PetscScalar x[])
{
  Relaxation  *relaxation = context->derived;
  const size_t rows       = (size_t)context->csr.row_count;

  PetscFunctionBegin;
  if (type & SOR_ZERO_INITIAL_GUESS) PetscCall(SweepFromZero(relaxation, type, b, x));
  for (PetscInt sweep = type & SOR_ZERO_INITIAL_GUESS ? 1 : 0; sweep < count; sweep++) {
    if (!relaxation->correction) PetscCall(PetscMalloc1(rows, &relaxation->correction));
    PetscCall(SparseBlockMultiply(context->block, (Product){x, b, relaxation->correction, true}));
    PetscCall(SweepFromZero(relaxation, type, relaxation->correction, relaxation->correction));
    SweepSum(context->settings.executor, &(LinearSum){rows, x, 0, 2, {1, 1}, {x, relaxation->correction}});
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Prepare(Mat A, Mat_DistDiag *context, PetscReal omega, int64_t sweeps)
{
  Relaxation  *relaxation = context->derived;
  SparseBlock *block;

  PetscFunctionBegin;
  if (!relaxation) PetscCall(PetscNew(&relaxation));
  context->derived       = relaxation;
  context->reset_derived = RelaxationReset;
  PetscCall(MatSeqDistDiagGetBlock(A, &block));
  if (omega != relaxation->omega || !SparseBlockMayCopy(block)) {
    PetscCall(RelaxationReset(relaxation));
    *relaxation = (Relaxation){.omega = omega};
  }
  relaxation->sweeps += sweeps;
  if (SparseBlockMayCopy(block) && !relaxation->was_tried &&
      (context->settings.format != MAT_DISTDIAG_FORMAT_AUTO ||
       PetscMax(relaxation->sweeps, relaxation->previous_sweeps) >= SWEEPS_BEFORE_PACKING))
    PetscCall(Pack(A, context));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatSOR_SeqDistDiag(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt outer,
                                  PetscInt inner, Vec x)
{
  const PetscScalar *right_side;
  PetscScalar       *solution;
  Mat_DistDiag      *context = MatDistDiagContext(A);

  PetscFunctionBegin;
  const bool is_plain = context && A->rmap->n == A->cmap->n && shift == 0 && omega > 0 && omega < 2 &&
                        type & (FORWARD | BACKWARD) && !(type & ~(FORWARD | BACKWARD | SOR_ZERO_INITIAL_GUESS));
  if (is_plain) PetscCall(Prepare(A, context, omega, (int64_t)outer * inner));
  if (!is_plain || !((Relaxation *)context->derived)->is_packed)
    PetscFunctionReturn(seqaij_parent.ops.sor(A, b, omega, type, shift, outer, inner, x));
  PetscCall(VecGetArrayRead(b, &right_side));
  PetscCall(VecGetArray(x, &solution));
  PetscCall(Sweep(context, type, outer * inner, right_side, solution));
  PetscCall(VecRestoreArray(x, &solution));
  PetscCall(VecRestoreArrayRead(b, &right_side));
  PetscFunctionReturn(PETSC_SUCCESS);
}
