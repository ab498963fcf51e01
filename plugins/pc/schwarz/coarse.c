/* The coarse level: its space, its Galerkin matrix, and the choice of its solver. */
#include "base/collective.h"
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"

/* Piecewise vectors have about twice the energy of the smooth ones that they stand for, so the correction falls short.
   Below 2, a coarse solver of two steps stays definite. */
#define OVERCORRECTION 1.6
/* A level that keeps more of the rows than this is not worth having, */
#define STALLED_SHARE 0.7
/* and one that keeps more of the entries than this is too dear to visit twice. */
#define TWO_STEP_SHARE 0.4

static PetscErrorCode CopyVectors(MatNullSpace given, PetscInt row_count, Space *space)
{
  PetscBool          has_constant;
  PetscInt           count;
  const Vec         *vectors;
  const PetscScalar *values;

  PetscFunctionBegin;
  PetscCall(MatNullSpaceGetVecs(given, &has_constant, &count, &vectors));
  const size_t width  = (size_t)count + has_constant;
  space->vector_count = (PetscInt)width;
  PetscCall(PetscMalloc1((size_t)row_count * width, &space->vectors));
  for (size_t row = 0; has_constant && row < (size_t)row_count; row++) space->vectors[row * width] = 1;
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(VecGetArrayRead(vectors[i], &values));
    for (size_t row = 0; row < (size_t)row_count; row++)
      space->vectors[row * width + has_constant + (size_t)i] = PetscRealPart(values[row]);
    PetscCall(VecRestoreArrayRead(vectors[i], &values));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The near-null space, or else a null space that has a vector for each unknown of a point. */
static PetscErrorCode FindGivenVectors(PC pc, PetscInt block_size, MatNullSpace *given)
{
  PetscBool has_constant;
  PetscInt  count;

  PetscFunctionBegin;
  PetscCall(MatGetNearNullSpace(pc->pmat, given));
  if (!*given) PetscCall(MatGetNearNullSpace(pc->mat, given));
  const PetscInt needed = *given ? 1 : block_size;
  if (!*given) PetscCall(MatGetNullSpace(pc->pmat, given));
  if (!*given) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatNullSpaceGetVecs(*given, &has_constant, &count, NULL));
  if (count + (PetscInt)has_constant < needed) *given = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With no vectors given, each unknown of a point has a constant of its own. */
static PetscErrorCode CreateFinestSpace(PC pc, Space *space, bool *has_given_vectors)
{
  const PetscInt row_count = pc->pmat->rmap->n;
  PetscInt       block_size;
  MatNullSpace   given;

  PetscFunctionBegin;
  PetscCall(MatGetBlockSize(pc->pmat, &block_size));
  *space = (Space){.point_count = row_count / block_size, .vector_count = block_size};
  PetscCall(PetscMalloc1(space->point_count + 1, &space->point_starts));
  for (PetscInt point = 0; point <= space->point_count; point++) space->point_starts[point] = point * block_size;
  PetscCall(FindGivenVectors(pc, block_size, &given));
  *has_given_vectors = given != NULL;
  if (given) PetscFunctionReturn(CopyVectors(given, row_count, space));
  PetscCall(PetscCalloc1((size_t)row_count * (size_t)block_size, &space->vectors));
  for (PetscInt row = 0; row < row_count; row++)
    space->vectors[(size_t)row * (size_t)block_size + row % block_size] = 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Coarsen(PC pc, Rows *interpolation)
{
  PC_Schwarz  *schwarz = pc->data;
  CoarseLevel *coarse  = &schwarz->coarse;
  Space        finest  = {0};
  const Space *space   = schwarz->inherited_space ? schwarz->inherited_space : &finest;
  PetscInt    *aggregate_of, aggregate_count;
  BlockPair    rows;

  PetscFunctionBegin;
  if (!schwarz->inherited_space) PetscCall(CreateFinestSpace(pc, &finest, &coarse->has_given_vectors));
  const double entries = (double)SpaceRowCount(space) * (double)space->vector_count;
  PetscCall(NodeAwareCheckAll(
      PetscObjectComm((PetscObject)pc), entries <= (double)PETSC_INT_MAX, PETSC_ERR_INT_OVERFLOW,
      "A rank's %.0f entries of the interpolation do not fit this PETSc's indices; use more ranks", entries));
  PetscCall(MatGetLocalRows(schwarz->matrix, &rows));
  PetscCall(PetscMalloc1(space->point_count, &aggregate_of));
  PetscCall(Aggregate(&rows, space, schwarz->properties.loose, aggregate_of, &aggregate_count));
  PetscCall(
      SpaceCoarsen(space, schwarz->properties.loose, aggregate_of, aggregate_count, &coarse->space, interpolation));
  PetscCall(PetscFree(aggregate_of));
  PetscCall(SpaceDestroy(&finest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* It has the kernels and the vectors of A. */
static PetscErrorCode CreateInterpolation(Mat A, const Rows *rows, PetscInt column_count, PetscInt block_size, Mat *P)
{
  PetscFunctionBegin;
  PetscCall(MatCreate(PetscObjectComm((PetscObject)A), P));
  PetscCall(MatSetSizes(*P, rows->count, column_count, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSizes(*P, 1, block_size));
  PetscCall(MatSetType(*P, MatDistDiagParent(A)->name));
  PetscCall(MatSeqAIJSetPreallocationCSR(*P, rows->starts, rows->columns, rows->values));
  PetscCall(MatMPIAIJSetPreallocationCSR(*P, rows->starts, rows->columns, rows->values));
  PetscCall(MatFollowKernels(*P, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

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

/* A solver that the program or the options chose stays. */
static PetscErrorCode ChooseSolver(PC pc, bool is_small, bool may_step_twice)
{
  PC_Schwarz *schwarz = pc->data, *inner;
  PetscBool   is_default, has_type;
  PC          coarse_pc;

  PetscFunctionBegin;
  if (!schwarz->coarse_ksp)
    PetscCall(PCSchwarzCreateKSP(pc, PetscObjectComm((PetscObject)pc), "coarse_", &schwarz->coarse_ksp));
  PetscCall(KSPSetOperators(schwarz->coarse_ksp, schwarz->coarse.matrix, schwarz->coarse.matrix));
  PetscCall(KSPGetPC(schwarz->coarse_ksp, &coarse_pc));
  PetscCall(PetscStrcmp(((PetscObject)coarse_pc)->type_name, schwarz->default_coarse_type, &is_default));
  if (!is_default) PetscFunctionReturn(PETSC_SUCCESS);

  schwarz->default_coarse_type = is_small ? PCNODEDIRECT : PCNODEAWARESCHWARZ;
  PetscCall(PCSetType(coarse_pc, PCNONE));
  PetscCall(is_small ? PCSolveOnEachNode(coarse_pc) : PCSetType(coarse_pc, PCNODEAWARESCHWARZ));
  PetscCall(PCNodeAwareSchwarzSetCoarseLimit(coarse_pc, schwarz->settings.coarse_limit));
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

static PetscErrorCode CreateSolver(PC pc, bool is_small)
{
  PC_Schwarz *schwarz = pc->data, *inner;
  MatInfo     coarse_info, fine_info;
  PC          coarse_pc;

  PetscFunctionBegin;
  PetscCall(MatGetInfo(schwarz->coarse.matrix, MAT_GLOBAL_SUM, &coarse_info));
  PetscCall(MatGetInfo(schwarz->matrix, MAT_GLOBAL_SUM, &fine_info));
  const bool is_cheap = coarse_info.nz_used / fine_info.nz_used <= TWO_STEP_SHARE;
  PetscCall(ChooseSolver(pc, is_small, is_cheap));
  PetscCall(KSPGetPC(schwarz->coarse_ksp, &coarse_pc));
  PetscCall(PCSchwarzGetData(coarse_pc, &inner));
  if (inner) {
    inner->is_inner                 = true;
    inner->inherited_space          = &schwarz->coarse.space;
    inner->inherits_singularity     = schwarz->properties.singular;
    inner->coarse.has_given_vectors = schwarz->coarse.has_given_vectors;
  } else if (schwarz->coarse.has_given_vectors) PetscCall(AttachNearNullSpace(&schwarz->coarse));
  if (schwarz->chosen.coarse_weight == PETSC_DECIDE)
    schwarz->chosen.coarse_weight = schwarz->chosen.coarse == PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE &&
                                            schwarz->properties.symmetric && (!inner || is_cheap)
                                        ? OVERCORRECTION
                                        : 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoarseCreate(PC pc)
{
  enum {
    ROWS,
    POINTS,
    COUNTS
  };
  PC_Schwarz  *schwarz = pc->data;
  CoarseLevel *coarse  = &schwarz->coarse;
  const Mat    A       = schwarz->matrix;
  Rows         rows;
  PetscInt     totals[COUNTS], first = 0;
  bool         merged = false;

  PetscFunctionBegin;
  PetscCall(Coarsen(pc, &rows));
  const PetscInt width          = coarse->space.vector_count;
  const PetscInt counts[COUNTS] = {SpaceRowCount(&coarse->space), coarse->space.point_count};
  PetscCallMPI(MPI_Allreduce(counts, totals, COUNTS, MPIU_INT, MPI_SUM, PetscObjectComm((PetscObject)pc)));
  PetscCallMPI(MPI_Scan(&counts[ROWS], &first, 1, MPIU_INT, MPI_SUM, PetscObjectComm((PetscObject)pc)));
  for (PetscInt entry = 0; entry < RowsEntryCount(&rows); entry++) rows.columns[entry] += first - counts[ROWS];
  const bool is_small = totals[ROWS] <= schwarz->settings.coarse_limit;
  if (!is_small) PetscCall(SpaceMergeRanks(PetscObjectComm((PetscObject)pc), &coarse->space, &merged));
  if (totals[ROWS] && (is_small || merged || totals[ROWS] <= STALLED_SHARE * A->rmap->N)) {
    PetscCall(CreateInterpolation(A, &rows, SpaceRowCount(&coarse->space),
                                  totals[ROWS] / width == totals[POINTS] ? width : 1, &coarse->interpolation));
    PetscCall(MatPtAP(A, coarse->interpolation, MAT_INITIAL_MATRIX, PETSC_DETERMINE, &coarse->matrix));
    PetscCall(MatFollowKernels(coarse->matrix, A));
    PetscCall(MatCreateVecs(coarse->matrix, &coarse->solution, &coarse->right_side));
    PetscCall(CreateSolver(pc, is_small));
  } else
    PetscCall(PetscInfo(pc, "No coarse level: aggregates would leave %" PetscInt_FMT " of %" PetscInt_FMT " rows\n",
                        totals[ROWS], A->rmap->N));
  PetscCall(RowsDestroy(&rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoarseRefresh(PC pc)
{
  PC_Schwarz  *schwarz = pc->data;
  CoarseLevel *coarse  = &schwarz->coarse;

  PetscFunctionBegin;
  PetscCall(MatPtAP(schwarz->matrix, coarse->interpolation, MAT_REUSE_MATRIX, PETSC_DETERMINE, &coarse->matrix));
  PetscCall(KSPSetOperators(schwarz->coarse_ksp, coarse->matrix, coarse->matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CoarseDestroy(CoarseLevel *coarse)
{
  PetscFunctionBegin;
  PetscCall(MatDestroy(&coarse->interpolation));
  PetscCall(MatDestroy(&coarse->matrix));
  PetscCall(VecDestroy(&coarse->right_side));
  PetscCall(VecDestroy(&coarse->solution));
  PetscCall(SpaceDestroy(&coarse->space));
  PetscFunctionReturn(PETSC_SUCCESS);
}
