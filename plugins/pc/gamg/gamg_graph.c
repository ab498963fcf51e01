/* The strength graph. With no threshold, which is GAMG's default, only its pattern is formed, or nothing at all. */
#include "amg/strength.h"
#include "mat/distdiagimpl.h"
#include "mat/fill.h"
#include "pc/gamg/gamg.h"

PetscErrorCode MatGetDistributedGraph(Mat graph, DistributedGraph *view)
{
  PetscFunctionBegin;
  *view = (DistributedGraph){.layout = graph->rmap};
  PetscCall(MatGetLocalRows(graph, &view->rows));
  if (BlockPairCount(&view->rows) == 1) PetscFunctionReturn(PETSC_SUCCESS);
  Mat_DistDiag *context = MatDistDiagContext(graph);
  PetscCall(HaloUpdate(&context->halo, graph, &context->settings.halo));
  view->halo = context->halo.sf;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Uses the rows up. */
static PetscErrorCode CreateFromRows(Mat model, Rows rows[2], Mat *graph)
{
  const PetscInt count = rows[OWNED].count;
  PetscInt      *lengths[2];
  Rows           blocks[2];

  PetscFunctionBegin;
  PetscCall(MatCreateLike(model, count, count, 1, 1, graph));
  PetscCall(MatDistDiagAttach(*graph, &MatDistDiagContext(model)->settings));
  PetscCall(PetscCalloc2(count, &lengths[OWNED], count, &lengths[GHOST]));
  for (int side = 0; side < 2; side++)
    for (PetscInt row = 0; row < rows[side].count; row++)
      lengths[side][row] = rows[side].starts[row + 1] - rows[side].starts[row];
  PetscCall(MatFillBegin(*graph, lengths, blocks));
  PetscCall(PetscFree2(lengths[OWNED], lengths[GHOST]));
  for (int side = 0; side < 2 && rows[side].starts; side++) {
    const PetscInt entries = RowsEntryCount(&rows[side]);

    PetscCall(PetscArraycpy(blocks[side].columns, rows[side].columns, entries));
    if (rows[side].values) PetscCall(PetscArraycpy(blocks[side].values, rows[side].values, entries));
    else PetscCall(PetscArrayzero(blocks[side].values, entries));
    PetscCall(RowsDestroy(&rows[side]));
  }
  PetscCall(MatFillEnd(*graph, blocks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindDefects(Mat graph, PatternDefects *defects)
{
  BlockPair rows;

  PetscCall(MatGetLocalRows(graph, &rows));
  *defects = FindPatternDefects(&rows, graph->rmap->rstart);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, defects, 2, MPI_UINT64_T, MPI_SUM, PetscObjectComm((PetscObject)graph)));
  return PETSC_SUCCESS;
}

static PetscErrorCode Collapse(Mat A, PetscInt block_size, bool with_values, Mat *graph)
{
  BlockPair rows;
  Rows      collapsed[2];

  PetscCall(MatGetLocalRows(A, &rows));
  PetscCall(CollapseBlocks(&rows, block_size, with_values, collapsed));
  return CreateFromRows(A, collapsed, graph);
}

static PetscErrorCode AddTranspose(Mat graph, bool has_symmetric_pattern)
{
  Mat transpose;

  PetscCall(MatTranspose(graph, MAT_INITIAL_MATRIX, &transpose));
  PetscCall(MatAXPY(graph, 1, transpose, has_symmetric_pattern ? SAME_NONZERO_PATTERN : DIFFERENT_NONZERO_PATTERN));
  return MatDestroy(&transpose);
}

/* An edge is measured against the diagonal entries of its two ends. A zero there cuts all of a vertex's edges. */
static PetscErrorCode Filter(Mat A, PetscReal threshold, Mat *graph)
{
  DistributedGraph view;
  PetscReal       *scales[2];
  Rows             strong[2];

  PetscFunctionBegin;
  PetscCall(MatGetDistributedGraph(*graph, &view));
  const CsrMatrix *own = &view.rows.blocks[OWNED];
  PetscCall(PetscMalloc2(own->row_count, &scales[OWNED], view.rows.blocks[GHOST].column_count, &scales[GHOST]));
  for (PetscInt row = 0; row < own->row_count; row++) {
    const PetscInt  entry    = CsrFindEntry(own, row, row);
    const PetscReal diagonal = entry < 0 ? 0 : PetscRealPart(own->values[entry]);

    scales[OWNED][row] = diagonal == 0 ? 0 : PetscSqrtReal(1 / diagonal);
  }
  if (view.halo) {
    PetscCall(PetscSFBcastBegin(view.halo, MPIU_REAL, scales[OWNED], scales[GHOST], MPI_REPLACE));
    PetscCall(PetscSFBcastEnd(view.halo, MPIU_REAL, scales[OWNED], scales[GHOST], MPI_REPLACE));
  }
  PetscCall(KeepStrongEdges(&view.rows, (const PetscReal *const *)scales, threshold, strong));
  PetscCall(PetscFree2(scales[OWNED], scales[GHOST]));
  PetscCall(MatDestroy(graph));
  PetscCall(CreateFromRows(A, strong, graph));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GamgCreateGraph(Mat A, PetscReal threshold, PetscBool symmetrizes, Mat *graph)
{
  const bool     filters = threshold >= 0;
  PetscBool      is_known, is_symmetric;
  PetscInt       block_size;
  PatternDefects defects;

  PetscFunctionBegin;
  PetscCall(MatGetBlockSize(A, &block_size));
  PetscCall(MatIsSymmetricKnown(A, &is_known, &is_symmetric));
  if (block_size > 1 || filters) PetscCall(Collapse(A, block_size, filters, graph));
  else PetscCall(PetscObjectReference((PetscObject)(*graph = A)));
  PetscCall(FindDefects(*graph, &defects));
  const bool adds_transpose = symmetrizes && !(is_known && is_symmetric) && (filters || defects.asymmetry);
  if (adds_transpose && *graph == A) {
    PetscCall(MatDestroy(graph));
    PetscCall(Collapse(A, 1, false, graph));
  }
  if (adds_transpose) PetscCall(AddTranspose(*graph, !defects.asymmetry));
  if (filters) PetscCall(Filter(A, threshold, graph));
  if (filters || adds_transpose) PetscCall(FindDefects(*graph, &defects));
  if (defects.asymmetry || defects.missing_loops) PetscCall(MatDestroy(graph));
  PetscFunctionReturn(PETSC_SUCCESS);
}
