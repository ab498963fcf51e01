#include "sparse/multiply.h"

static int BlockCount(const BlockPair *pair)
{
  return pair->blocks[1].row_starts ? 2 : 1;
}

/* Appends the row's columns that `seen` does not yet mark with its number. Needs room for one more than those. */
static size_t GatherColumns(const BlockPair *left, PetscInt row, const Rows *right, PetscInt seen[], PetscInt columns[])
{
  size_t count = 0;

  for (int side = 0; side < BlockCount(left); side++) {
    const CsrMatrix *block  = &left->blocks[side];
    const PetscInt  *starts = right->starts + (side ? left->blocks[0].column_count : 0);

    for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
      const PetscInt *column = right->columns + starts[block->columns[entry]],
                     *end    = right->columns + starts[block->columns[entry] + 1];

      /* With no branch, since whether a column is new cannot be predicted. */
      for (; column < end; column++) {
        const PetscInt found = *column;

        columns[count] = found;
        count += seen[found] != row;
        seen[found] = row;
      }
    }
  }
  return count;
}

PetscErrorCode MultiplySymbolic(const BlockPair *left, const Rows *right, PetscInt width, Rows *product)
{
  size_t    capacity = 0, count = 0;
  PetscInt *seen;

  PetscFunctionBegin;
  *product = (Rows){.count = left->blocks[0].row_count};
  PetscCall(PetscMalloc1(product->count + 1, &product->starts));
  PetscCall(PetscMalloc1(width, &seen));
  for (PetscInt column = 0; column < width; column++) seen[column] = -1;
  product->starts[0] = 0;
  for (PetscInt row = 0; row < product->count; row++) {
    if (count + (size_t)width + 1 > capacity) {
      capacity = 2 * (count + (size_t)width + 1);
      PetscCall(PetscRealloc(capacity * sizeof(PetscInt), &product->columns));
    }
    count += GatherColumns(left, row, right, seen, product->columns + count);
    PetscCall(PetscIntCast((PetscInt64)count, &product->starts[row + 1]));
  }
  PetscCall(PetscRealloc((count + 1) * sizeof(PetscInt), &product->columns));
  PetscCall(PetscFree(seen));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Returns the number of multiplications. */
static PetscInt64 AddRow(const BlockPair *left, PetscInt row, const Rows *right, PetscScalar sums[])
{
  const PetscInt    *columns = right->columns;
  const PetscScalar *values  = right->values;
  PetscInt64         count   = 0;

  for (int side = 0; side < BlockCount(left); side++) {
    const CsrMatrix *block  = &left->blocks[side];
    const PetscInt  *starts = right->starts + (side ? left->blocks[0].column_count : 0);

    for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
      const PetscInt    start = starts[block->columns[entry]], end = starts[block->columns[entry] + 1];
      const PetscScalar factor = block->values[entry];

      for (PetscInt other = start; other < end; other++) sums[columns[other]] += factor * values[other];
      count += end - start;
    }
  }
  return count;
}

PetscErrorCode MultiplyNumeric(const BlockPair *left, const Rows *right, PetscInt width, Rows *product)
{
  PetscInt64   multiplications = 0;
  PetscScalar *sums;

  PetscFunctionBegin;
  if (!product->values) PetscCall(PetscMalloc1(RowsEntryCount(product) + 1, &product->values));
  PetscCall(PetscCalloc1(width, &sums));
  for (PetscInt row = 0; row < product->count; row++) {
    multiplications += AddRow(left, row, right, sums);
    for (PetscInt entry = product->starts[row]; entry < product->starts[row + 1]; entry++) {
      product->values[entry]        = sums[product->columns[entry]];
      sums[product->columns[entry]] = 0;
    }
  }
  PetscCall(PetscFree(sums));
  PetscCall(PetscLogFlops(2.0 * (double)multiplications));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Writes each entry's value, or else its row, to its place in the transpose. */
static PetscErrorCode Distribute(const BlockPair *pair, bool values, Rows *transpose)
{
  PetscInt *next;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(transpose->count + 1, &next));
  PetscCall(PetscArraycpy(next, transpose->starts, transpose->count));
  for (int side = 0; side < BlockCount(pair); side++) {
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
  for (int side = 0; side < BlockCount(pair); side++) {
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
