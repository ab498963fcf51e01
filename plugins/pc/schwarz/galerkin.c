/* The coarse matrix, transpose(P) A P. */
#include "amg/summed.h"
#include "mat/distdiagimpl.h"
#include "mat/fill.h"
#include "pc/schwarz/schwarzimpl.h"

/* A diagonal this small beside its terms is what rounding left of zero. */
#define CANCELLED_SHARE (64 * PETSC_MACHINE_EPSILON)

PetscErrorCode MatCreateFromRows(Mat model, const Rows *rows, PetscInt column_count, PetscInt row_block,
                                 PetscInt column_block, Mat *A)
{
  PetscInt *lengths[2];
  Rows      blocks[2];

  PetscFunctionBegin;
  PetscCall(MatCreateLike(model, rows->count, column_count, row_block, column_block, A));
  const PetscInt first = (*A)->cmap->rstart, end = (*A)->cmap->rend;
  PetscCall(PetscCalloc2(rows->count, &lengths[OWNED], rows->count, &lengths[GHOST]));
  for (PetscInt row = 0; row < rows->count; row++)
    for (PetscInt entry = rows->starts[row]; entry < rows->starts[row + 1]; entry++)
      lengths[rows->columns[entry] < first || rows->columns[entry] >= end][row]++;
  PetscCall(MatFillBegin(*A, lengths, blocks));
  PetscCall(PetscFree2(lengths[OWNED], lengths[GHOST]));
  for (PetscInt entry = 0, places[2] = {0}; entry < RowsEntryCount(rows); entry++) {
    const int side = rows->columns[entry] < first || rows->columns[entry] >= end;

    blocks[side].columns[places[side]]  = rows->columns[entry] - (side ? 0 : first);
    blocks[side].values[places[side]++] = rows->values[entry];
  }
  PetscCall(MatFillEnd(*A, blocks));
  PetscCall(MatFollowKernels(*A, model));
  PetscCall(MatDistDiagExpectManyProducts(*A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindMasses(PC_Schwarz *schwarz)
{
  CoarseLevel *coarse = &schwarz->coarse;
  PetscReal   *sums[2];
  BlockPair    rows;
  PetscSF      halo;

  PetscFunctionBegin;
  PetscCall(MatGetLocalRows(coarse->interpolation, &rows));
  for (int side = 0; side < 2; side++) {
    const CsrMatrix *block = &rows.blocks[side];

    PetscCall(PetscCalloc1(block->column_count, &sums[side]));
    for (PetscInt row = 0; CsrEntryCount(block) && row < block->row_count; row++) {
      const PetscReal mass =
          schwarz->inherited ? schwarz->inherited->masses[row] : PetscAbsScalar(schwarz->properties.diagonal[row]);

      for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++)
        sums[side][block->columns[entry]] += mass * PetscSqr(PetscAbsScalar(block->values[entry]));
    }
  }
  PetscCall(MatCreateHaloSF(coarse->interpolation, &halo));
  PetscCall(GhostsAdd(halo, sums[GHOST], sums[OWNED]));
  PetscCall(PetscSFDestroy(&halo));
  PetscCall(PetscFree(sums[GHOST]));
  PetscCall(PetscFree(coarse->masses));
  coarse->masses = sums[OWNED];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An aggregate that holds a whole sealed-off piece is a null vector. Its equation becomes one that changes nothing. */
static PetscErrorCode PinNullVectors(PC_Schwarz *schwarz)
{
  const CoarseLevel *coarse = &schwarz->coarse;
  Rows               blocks[2];

  PetscFunctionBegin;
  PetscCall(FindMasses(schwarz));
  PetscCall(MatGetWritableRows(coarse->matrix, blocks));
  const CsrMatrix own = RowsAsCsr(&blocks[OWNED], blocks[OWNED].count);
  for (PetscInt row = 0; row < own.row_count; row++) {
    const PetscInt entry = CsrFindEntry(&own, row, row);

    if (entry >= 0 && PetscAbsScalar(own.values[entry]) <= CANCELLED_SHARE * coarse->masses[row])
      blocks[OWNED].values[entry] = schwarz->properties.negative ? -coarse->masses[row] : coarse->masses[row];
  }
  PetscCall(MatRestoreWritableRows(coarse->matrix, blocks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Multiply(const PC_Schwarz *schwarz, Mat *product)
{
  const CoarseLevel    *coarse      = &schwarz->coarse;
  const PetscLayout     layout      = coarse->interpolation->cmap;
  const PetscInt *const coarse_of[] = {coarse->column_of[OWNED], coarse->column_of[GHOST]};
  BlockPair             rows;
  Rows                  sums;

  PetscFunctionBegin;
  if (!coarse->is_summed)
    PetscFunctionReturn(MatPtAP(schwarz->matrix, coarse->interpolation,
                                *product ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, PETSC_DETERMINE, product));
  PetscCall(MatGetLocalRows(schwarz->matrix, &rows));
  PetscCall(SumAggregates(&rows, coarse_of, layout->rstart, layout->n, &sums));
  PetscCall(MatCreateFromRows(schwarz->matrix, &sums, layout->n, layout->bs, layout->bs, product));
  PetscCall(RowsDestroy(&sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Many programs never change their values, so what a product keeps for new ones is made only when they come. */
PetscErrorCode GalerkinUpdate(PC_Schwarz *schwarz)
{
  CoarseLevel *coarse = &schwarz->coarse;

  PetscFunctionBegin;
  if (coarse->matrix) {
    PetscCall(Multiply(schwarz, &coarse->product));
    PetscCall(MatCopy(coarse->product, coarse->matrix, SAME_NONZERO_PATTERN));
    if (coarse->is_summed) PetscCall(MatDestroy(&coarse->product));
  } else {
    PetscCall(Multiply(schwarz, &coarse->matrix));
    PetscCall(MatProductClear(coarse->matrix));
    PetscCall(MatFollowKernels(coarse->matrix, schwarz->matrix));
  }
  PetscCall(PinNullVectors(schwarz));
  coarse->is_symmetric = schwarz->properties.symmetric;
  PetscFunctionReturn(PETSC_SUCCESS);
}
