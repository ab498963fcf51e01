#include "mat/factor/sor.h"

#include "base/log.h"
#include "kernels/cpu/threaded.h"
#include "sparse/triangular/triangles.h"

/* What a context holds as `derived`. */
typedef struct {
  PetscReal    omega;
  int64_t      sweeps, previous_sweeps; /* with these values, and with the values before them */
  bool         was_tried, is_packed;
  bool         petsc_has_inodes; /* its copy of their diagonal blocks is of these values */
  Triangles    triangles;
  PetscScalar *correction, *diagonal; /* the second for Eisenstat's trick */
} SorCache;

static PetscErrorCode RelaxationReset(void *derived, SparseChange change)
{
  SorCache *relaxation = derived;

  if (change == CHANGED_PATTERN) {
    PetscCall(TrianglesDestroy(&relaxation->triangles));
    PetscCall(PetscFree(relaxation->correction));
  }
  PetscCall(PetscFree(relaxation->diagonal));
  if (relaxation->sweeps) relaxation->previous_sweeps = relaxation->sweeps;
  relaxation->sweeps    = 0;
  relaxation->was_tried = relaxation->is_packed = relaxation->petsc_has_inodes = false;
  return PETSC_SUCCESS;
}

static PetscErrorCode (*multiply_inodes)(Mat, Vec, Vec);

/* PETSc multiplies by a copy of the inodes' diagonal blocks, which only its own SOR makes. */
static PetscErrorCode MatMultDiagonalBlock_SeqDistDiag(Mat A, Vec x, Vec y)
{
  const Mat_DistDiag *context    = MatDistDiagContext(A);
  SorCache           *relaxation = context ? context->derived : NULL;

  PetscFunctionBegin;
  if (!relaxation || !relaxation->petsc_has_inodes)
    PetscCall(seqaij_parent.ops.sor(A, x, 1, (MatSORType)(SOR_FORWARD_SWEEP | SOR_ZERO_INITIAL_GUESS), 0, 1, 1, y));
  if (relaxation) relaxation->petsc_has_inodes = true;
  PetscCall(multiply_inodes(A, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Pack(Mat A, Mat_DistDiag *context)
{
  SorCache      *relaxation = context->derived;
  PetscInt      *inodes     = NULL;
  TriangleSource source     = {.csr         = context->csr,
                               .holding     = HELD_AS_MATRIX,
                               .entry_count = CsrEntryCount(&context->csr),
                               .omega       = relaxation->omega,
                               .is_forced   = context->settings.format != MAT_DISTDIAG_FORMAT_AUTO};

  PetscFunctionBegin;
  relaxation->was_tried = true;
  PetscCall(MatInodeGetInodeSizes(A, &source.inode_count, &inodes, &source.inode_limit));
  /* Otherwise PETSc relaxes row by row. */
  if (!inodes || context->ignores_inodes || relaxation->omega != 1) source.inode_count = 0;
  if (!source.inode_count != !relaxation->triangles.inodes && !relaxation->triangles.is_refused)
    PetscCall(TrianglesDestroy(&relaxation->triangles));
  PetscCall(PetscLogEventBegin(nodeaware_events.triangles, A, 0, 0, 0));
  PetscCall(TrianglesPack(&source, context->settings.executor, &relaxation->triangles, &relaxation->is_packed));
  PetscCall(PetscLogEventEnd(nodeaware_events.triangles, A, 0, 0, 0));
  if (source.inode_count && A->ops->multdiagonalblock &&
      A->ops->multdiagonalblock != MatMultDiagonalBlock_SeqDistDiag) {
    multiply_inodes           = A->ops->multdiagonalblock;
    A->ops->multdiagonalblock = MatMultDiagonalBlock_SeqDistDiag;
  }
  if (relaxation->is_packed)
    PetscCall(PetscInfo(A, "Packed the triangles for SOR, in %s\n", TrianglesLayoutName(&relaxation->triangles)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Prepare(Mat A, Mat_DistDiag *context, PetscReal omega, int64_t sweeps)
{
  SorCache    *relaxation = context->derived;
  SparseBlock *block;

  PetscFunctionBegin;
  if (!relaxation) PetscCall(PetscNew(&relaxation));
  context->derived       = relaxation;
  context->reset_derived = RelaxationReset;
  PetscCall(MatSeqDistDiagGetBlock(A, &block));
  if (omega != relaxation->omega || !SparseBlockMayCopy(block)) {
    PetscCall(RelaxationReset(relaxation, CHANGED_PATTERN));
    *relaxation = (SorCache){.omega = omega};
  }
  /* As with factors, a named format leaves the very first use to PETSc. */
  const bool is_forced =
      context->settings.format != MAT_DISTDIAG_FORMAT_AUTO && (relaxation->sweeps || relaxation->previous_sweeps);
  relaxation->sweeps += sweeps;
  if (SparseBlockMayCopy(block) && !relaxation->was_tried &&
      (is_forced || SparseBlockExpectsManyProducts(block) ||
       PetscMax(relaxation->sweeps, relaxation->previous_sweeps) >= TrianglesSolvesToRepay(&relaxation->triangles)))
    PetscCall(Pack(A, context));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* After a forward sweep from zero, a backward one finds its lower sums in x itself. */
static PetscErrorCode SweepFromZero(void *argument, MatSORType type, const PetscScalar b[], PetscScalar x[],
                                    bool *is_finite)
{
  const Mat_DistDiag *context    = argument;
  const SorCache     *relaxation = context->derived;
  const bool          both       = type & SOR_FORWARD && type & SOR_BACKWARD;

  *is_finite = !(type & SOR_FORWARD) || TrianglesSubstitute(&relaxation->triangles, false, (Substitution){b, x, 0});
  if (*is_finite && type & SOR_BACKWARD)
    *is_finite = TrianglesSubstitute(&relaxation->triangles, true,
                                     both ? (Substitution){x, x, 2 - relaxation->omega} : (Substitution){b, x, 0});
  return PetscLogFlops((both ? 2.0 : 1.0) * (double)CsrEntryCount(&context->csr));
}

static PetscErrorCode Multiply(void *argument, Product product)
{
  return SparseBlockMultiply(((Mat_DistDiag *)argument)->block, product);
}

/* With E the diagonal over omega: x = (E + U)^-1 b, and then x += (E + L)^-1 (b - (2 - omega) E x). */
static PetscErrorCode ApplyEisenstat(Mat_DistDiag *context, Vec b, Vec x, bool *is_finite)
{
  SorCache          *relaxation = context->derived;
  const Executor    *executor   = context->settings.executor;
  const size_t       rows       = (size_t)context->csr.row_count;
  const PetscScalar *right_side;
  PetscScalar       *solution;

  PetscFunctionBegin;
  if (!relaxation->correction) PetscCall(PetscMalloc1(rows, &relaxation->correction));
  if (!relaxation->diagonal) {
    PetscCall(PetscMalloc1(rows, &relaxation->diagonal));
    for (size_t row = 0; row < rows; row++)
      relaxation->diagonal[row] = context->csr.values[relaxation->triangles.halves.lower_ends[row]];
  }
  PetscScalar *const work = relaxation->correction;
  PetscCall(VecGetArrayRead(b, &right_side));
  PetscCall(VecGetArray(x, &solution));
  PetscCall(SweepFromZero(context, SOR_BACKWARD_SWEEP, right_side, solution, is_finite));
  SweepPointwise(executor, &(Pointwise){rows, work, relaxation->diagonal, solution, false});
  SweepSum(executor, &(LinearSum){rows, work, 0, 2, {1 - 2 / relaxation->omega, 1}, {work, right_side}});
  if (*is_finite) PetscCall(SweepFromZero(context, SOR_FORWARD_SWEEP, work, work, is_finite));
  SweepSum(executor, &(LinearSum){rows, solution, 0, 2, {1, 1}, {solution, work}});
  PetscCall(VecRestoreArray(x, &solution));
  PetscCall(VecRestoreArrayRead(b, &right_side));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatSOR_SeqDistDiag(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt outer,
                                  PetscInt inner, Vec x)
{
  Mat_DistDiag *context = MatDistDiagContext(A);
  bool          done    = false;

  PetscFunctionBegin;
  const bool is_plain = context && context->settings.executor->is_tuned &&
                        SorIsPlain(A, omega, type == SOR_EISENSTAT ? SOR_SYMMETRIC_SWEEP : type, shift);
  if (is_plain) PetscCall(Prepare(A, context, omega, (int64_t)outer * inner));
  SorCache *relaxation = is_plain ? context->derived : NULL;
  /* PETSc's routine for inodes ignores the inner count. */
  const bool is_packed = relaxation && relaxation->is_packed && (inner == 1 || !relaxation->triangles.inodes);
  if (is_packed && type != SOR_EISENSTAT) {
    const Sweeper sweeper = {
        SweepFromZero, Multiply, context, seqaij_parent.ops.sor, context->settings.executor, &relaxation->correction};

    PetscFunctionReturn(SorSweep(&sweeper, A, b, omega, type, outer * inner, x));
  }
  if (is_packed && !relaxation->triangles.inodes) PetscCall(ApplyEisenstat(context, b, x, &done));
  if (!done) PetscCall(seqaij_parent.ops.sor(A, b, omega, type, shift, outer, inner, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}
