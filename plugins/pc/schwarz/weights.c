/* A coarse equation is a sum of fine ones, which is right only if they come in like units. Weights restore that. */
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"

/* Away from the boundary, a discretisation gives each row about the sum of its column. */
#define BALANCED 0.1

/* The mean relative gap between those two sums of magnitudes, within each field. NULL weights are ones. */
static PetscErrorCode FindImbalance(Mat A, const MatrixProperties *properties, PetscSF halo,
                                    const PetscScalar weights[], double *imbalance)
{
  const PetscInt count = A->rmap->n;
  PetscInt      *field_of[2];
  double         totals[2] = {0};
  PetscReal     *row_sums, *column_sums[2];
  BlockPair      rows;

  PetscFunctionBegin;
  PetscCall(MatGetLocalRows(A, &rows));
  PetscCall(
      PetscCalloc3(count, &row_sums, count, &column_sums[OWNED], rows.blocks[GHOST].column_count, &column_sums[GHOST]));
  PetscCall(PetscMalloc1(count, &field_of[OWNED]));
  for (PetscInt row = 0; row < count; row++) field_of[OWNED][row] = FieldOf(&properties->fields, row);
  PetscCall(GhostsFetch(halo, MPIU_INT, field_of[OWNED], &field_of[GHOST]));
  for (int side = 0; side < BlockPairCount(&rows); side++) {
    const CsrMatrix *block = &rows.blocks[side];

    for (PetscInt row = 0; row < count; row++)
      for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
        const PetscInt  column = block->columns[entry];
        const PetscReal size   = PetscAbsScalar(block->values[entry] * (weights ? weights[row] : 1));

        if ((!side && column == row) || field_of[side][column] != field_of[OWNED][row]) continue;
        row_sums[row] += size;
        column_sums[side][column] += size;
      }
  }
  for (int side = 0; side < 2; side++) PetscCall(PetscFree(field_of[side]));
  PetscCall(GhostsAdd(halo, column_sums[GHOST], column_sums[OWNED]));
  for (PetscInt row = 0; row < count; row++) {
    if (properties->isolated[row] || row_sums[row] == 0) continue;
    totals[0] += PetscAbsReal(row_sums[row] - column_sums[OWNED][row]) / (row_sums[row] + column_sums[OWNED][row]);
    totals[1]++;
  }
  PetscCall(PetscFree3(row_sums, column_sums[OWNED], column_sums[GHOST]));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, totals, 2, MPI_DOUBLE, MPI_SUM, PetscObjectComm((PetscObject)A)));
  *imbalance = totals[0] / PetscMax(totals[1], 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Dividing by the diagonal undoes any scaling, but spoils a jump in the coefficients. So it must balance better. */
static PetscErrorCode TryDiagonal(Mat A, const MatrixProperties *properties, PetscScalar weights[], bool *is_better)
{
  double  given, divided = 1;
  PetscSF halo;

  PetscFunctionBegin;
  PetscCall(MatCreateHaloSF(A, &halo));
  PetscCall(FindImbalance(A, properties, halo, NULL, &given));
  for (PetscInt row = 0; row < A->rmap->n; row++) weights[row] = 1 / properties->diagonal[row];
  if (given > BALANCED) PetscCall(FindImbalance(A, properties, halo, weights, &divided));
  *is_better = divided < given;
  PetscCall(PetscSFDestroy(&halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RowWeightsFind(Mat A, const MatrixProperties *properties, Vec *weights)
{
  PetscScalar *values;
  bool         found;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(A, NULL, weights));
  PetscCall(VecGetArrayWrite(*weights, &values));
  PetscCall(RowWeightsSymmetrize(A, properties, values, &found));
  if (!found && !properties->has_zero_diagonal) PetscCall(TryDiagonal(A, properties, values, &found));
  PetscCall(VecRestoreArrayWrite(*weights, &values));
  if (!found) PetscCall(VecDestroy(weights));
  PetscFunctionReturn(PETSC_SUCCESS);
}
