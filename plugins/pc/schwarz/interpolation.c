/* The coarse space, and the interpolation from it. */
#include "amg/smoothed.h"
#include "base/collective.h"
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"

/* A level that keeps more of the rows than this is not worth having. */
#define STALLED_SHARE 0.7
/* Smoothing halves the iterations. That pays for the denser levels while a row reaches few aggregates: about 3 in 2-D,
   and more if the row is long, but not the 4 of a 7-point stencil. */
#define SMOOTHED_REACH           2.4
#define SMOOTHED_REACH_PER_ENTRY 0.14

static PetscErrorCode CoarsenWithinRanks(const PC_Schwarz *schwarz, const Space *fine, Space *coarse,
                                         Rows *interpolation)
{
  PetscInt *aggregate_of, aggregate_count, end;
  BlockPair rows;

  PetscFunctionBegin;
  PetscCall(MatGetLocalRows(schwarz->matrix, &rows));
  PetscCall(PetscMalloc1(fine->point_count, &aggregate_of));
  PetscCall(
      Aggregate(&rows, schwarz->properties.diagonal, fine, schwarz->properties.loose, aggregate_of, &aggregate_count));
  PetscCall(SpaceCoarsen(fine, schwarz->properties.loose, aggregate_of, aggregate_count, coarse, interpolation));
  PetscCall(PetscFree(aggregate_of));
  const PetscInt count = SpaceRowCount(coarse);
  PetscCallMPI(MPI_Scan(&count, &end, 1, MPIU_INT, MPI_SUM, PetscObjectComm((PetscObject)schwarz->matrix)));
  for (PetscInt entry = 0; entry < RowsEntryCount(interpolation); entry++) interpolation->columns[entry] += end - count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Collective. Whether each row is a single 1, or empty. */
static PetscErrorCode IsPiecewiseConstant(MPI_Comm comm, const Rows *interpolation, bool *is)
{
  bool everywhere = true;

  PetscFunctionBegin;
  for (PetscInt row = 0; row < interpolation->count; row++)
    for (PetscInt entry = interpolation->starts[row]; entry < interpolation->starts[row + 1]; entry++)
      everywhere &= entry == interpolation->starts[row] && interpolation->values[entry] == 1;
  PetscCall(TrueOnAllRanks(comm, &everywhere));
  *is = everywhere;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListCoarseColumns(const PC_Schwarz *schwarz, const Rows *interpolation, PetscInt *columns[2])
{
  const PetscInt *starts = interpolation->starts;

  PetscCall(PetscMalloc1(interpolation->count, &columns[OWNED]));
  for (PetscInt row = 0; row < interpolation->count; row++)
    columns[OWNED][row] = starts[row] < starts[row + 1] ? interpolation->columns[starts[row]] : NO_AGGREGATE;
  return GhostsFetch(schwarz->halo, MPIU_INT, columns[OWNED], &columns[GHOST]);
}

/* The finest level decides for all. */
static PetscErrorCode SmoothIfCheap(PC_Schwarz *schwarz, Rows *interpolation)
{
  CoarseLevel          *coarse      = &schwarz->coarse;
  const PetscInt *const coarse_of[] = {coarse->column_of[OWNED], coarse->column_of[GHOST]};
  SmoothedReach         reach       = {0};
  BlockPair             rows;

  PetscFunctionBegin;
  PetscCall(MatGetLocalRows(schwarz->matrix, &rows));
  if (!schwarz->inherited) SmoothedSample(&rows, coarse_of, &reach);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &reach, sizeof(reach) / sizeof(double), MPI_DOUBLE, MPI_SUM,
                             PetscObjectComm((PetscObject)schwarz->matrix)));
  coarse->is_smoothed = reach.aggregates <= SMOOTHED_REACH * reach.rows + SMOOTHED_REACH_PER_ENTRY * reach.entries;
  if (!coarse->is_smoothed) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(RowsDestroy(interpolation));
  PetscCall(SmoothedCreate(&rows, coarse_of, interpolation));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Coarsen(PC pc, Rows *interpolation)
{
  PC_Schwarz        *schwarz   = pc->data;
  CoarseLevel       *coarse    = &schwarz->coarse;
  const CoarseLevel *inherited = schwarz->inherited;
  Space              finest    = {0};
  const Space       *space     = inherited ? &inherited->space : &finest;

  PetscFunctionBegin;
  if (inherited) coarse->has_given_vectors = inherited->has_given_vectors;
  else PetscCall(SpaceCreateFinest(pc, &finest, &coarse->has_given_vectors));
  const double entries = (double)SpaceRowCount(space) * (double)space->vector_count;
  PetscCall(NodeAwareCheckAll(
      PetscObjectComm((PetscObject)pc), entries <= (double)PETSC_INT_MAX, PETSC_ERR_INT_OVERFLOW,
      "A rank's %.0f entries of the interpolation do not fit this PETSc's indices; use more ranks", entries));
  coarse->crosses_ranks = schwarz->properties.scattered;
  coarse->is_smoothed   = false;
  PetscCall((coarse->crosses_ranks ? SpaceCoarsenAcrossRanks : CoarsenWithinRanks)(schwarz, space, &coarse->space,
                                                                                   interpolation));
  PetscCall(IsPiecewiseConstant(PetscObjectComm((PetscObject)pc), interpolation, &coarse->is_summed));
  if (coarse->is_summed) PetscCall(ListCoarseColumns(schwarz, interpolation, coarse->column_of));
  if (coarse->is_summed && space->vector_count == 1 && SchwarzIsDefinite(schwarz) &&
      (!inherited || inherited->is_smoothed))
    PetscCall(SmoothIfCheap(schwarz, interpolation));
  PetscCall(SpaceDestroy(&finest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode InterpolationCreate(PC pc)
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
  PetscInt     totals[COUNTS];
  bool         merged = false;

  PetscFunctionBegin;
  PetscCall(Coarsen(pc, &rows));
  const PetscInt width          = coarse->space.vector_count;
  const PetscInt counts[COUNTS] = {SpaceRowCount(&coarse->space), coarse->space.point_count};
  PetscCallMPI(MPI_Allreduce(counts, totals, COUNTS, MPIU_INT, MPI_SUM, PetscObjectComm((PetscObject)pc)));
  const bool is_small = totals[ROWS] <= schwarz->settings.coarse_limit;
  if (!is_small) PetscCall(SpaceMergeRanks(PetscObjectComm((PetscObject)pc), &coarse->space, &merged));
  coarse->is_summed &= !merged && !coarse->is_smoothed && !coarse->crosses_ranks;
  for (int side = 0; !coarse->is_summed && side < 2; side++) PetscCall(PetscFree(coarse->column_of[side]));
  if (totals[ROWS] && (is_small || merged || totals[ROWS] <= STALLED_SHARE * A->rmap->N))
    PetscCall(MatCreateFromRows(A, &rows, SpaceRowCount(&coarse->space), 1,
                                totals[ROWS] / width == totals[POINTS] ? width : 1, &coarse->interpolation));
  else
    PetscCall(PetscInfo(pc, "No coarse level: aggregates would leave %" PetscInt_FMT " of %" PetscInt_FMT " rows\n",
                        totals[ROWS], A->rmap->N));
  PetscCall(RowsDestroy(&rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}
