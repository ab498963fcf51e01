#include "sparse/transpose.h"

/* Writes each entry's value, or else its row, to its place in the transpose. */
static PetscErrorCode Distribute(const BlockPair *pair, bool values, Rows *transpose)
{
  PetscInt *next;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(transpose->count + 1, &next));
  PetscCall(PetscArraycpy(next, transpose->starts, transpose->count));
  for (int side = 0; side < BlockPairCount(pair); side++) {
    const CsrMatrix *block  = &pair->blocks[side];
    PetscInt        *places = next + (side ? pair->blocks[0].column_count : 0);

    for (PetscInt row = 0; row < block->row_count; row++) {
      for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
        const PetscInt place = places[block->columns[entry]]++;

        if (values) transpose->values[place] = block->values[entry];
        else transpose->columns[place] = row;
      }
    }
  }
  PetscCall(PetscFree(next));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TransposeSymbolic(const BlockPair *pair, Rows *transpose)
{
  PetscFunctionBegin;
  *transpose = (Rows){.count = pair->blocks[0].column_count + pair->blocks[1].column_count};
  PetscCall(PetscCalloc1(transpose->count + 1, &transpose->starts));
  for (int side = 0; side < BlockPairCount(pair); side++) {
    const CsrMatrix *block  = &pair->blocks[side];
    PetscInt        *counts = transpose->starts + 1 + (side ? pair->blocks[0].column_count : 0);

    for (PetscInt entry = 0; entry < block->row_starts[block->row_count]; entry++) counts[block->columns[entry]]++;
  }
  for (PetscInt row = 0; row < transpose->count; row++)
    PetscCall(PetscIntSumError(transpose->starts[row], transpose->starts[row + 1], &transpose->starts[row + 1]));
  PetscCall(PetscMalloc1(RowsEntryCount(transpose) + 1, &transpose->columns));
  PetscCall(Distribute(pair, false, transpose));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TransposeNumeric(const BlockPair *pair, Rows *transpose)
{
  PetscFunctionBegin;
  if (!transpose->values) PetscCall(PetscMalloc1(RowsEntryCount(transpose) + 1, &transpose->values));
  PetscCall(Distribute(pair, true, transpose));
  PetscFunctionReturn(PETSC_SUCCESS);
}
