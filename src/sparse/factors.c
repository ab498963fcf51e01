/*
  PETSc's factors have L's rows first, with no diagonal. U's rows follow from the last to the first, and each ends in
  the inverse of its pivot.
*/
#include "sparse/resident.h"

/* Returns whether the entries fit that layout. */
static bool ExtractUpper(const CsrMatrix *factors, PetscInt entry_count, Rows *upper)
{
  PetscInt start = CsrEntryCount(factors);

  upper->starts[upper->count] = entry_count - start;
  for (PetscInt row = upper->count - 1; row >= 0; row--) {
    PetscInt pivot = start;

    while (pivot < entry_count && factors->columns[pivot] > row) pivot++;
    if (pivot == entry_count || factors->columns[pivot] != row) return false;
    PetscInt place = upper->starts[row] = entry_count - pivot - 1;

    upper->columns[place] = row;
    upper->values[place]  = 1 / factors->values[pivot];
    for (; start < pivot; start++) {
      upper->columns[++place] = factors->columns[start];
      upper->values[place]    = factors->values[start];
    }
    start = pivot + 1;
  }
  return start == entry_count;
}

PetscErrorCode ResidentFactorsCreate(const CsrMatrix *factors, PetscInt entry_count, ResidentFactors *resident)
{
  Rows upper = {.count = factors->row_count};

  PetscFunctionBegin;
  if (entry_count < CsrEntryCount(factors) + upper.count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(upper.count + 1, &upper.starts));
  PetscCall(PetscMalloc1(entry_count - CsrEntryCount(factors), &upper.columns));
  PetscCall(PetscMalloc1(entry_count - CsrEntryCount(factors), &upper.values));
  if (ExtractUpper(factors, entry_count, &upper)) {
    PetscCall(ResidentUpdate(&resident->lower, factors, SPARSE_UNIT_LOWER));
    PetscCall(ResidentUpdate(&resident->upper,
                             &(CsrMatrix){upper.count, upper.count, upper.starts, upper.columns, upper.values},
                             SPARSE_UPPER));
    PetscCall(BufferReserve(&resident->between, (size_t)upper.count * sizeof(PetscScalar)));
  }
  PetscCall(RowsDestroy(&upper));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* y is the start of an allocation. */
PetscErrorCode ResidentFactorsSolve(ResidentFactors *factors, const PetscScalar x[], PetscScalar y[])
{
  PetscFunctionBegin;
  if (factors->lower.sparse) DeviceCall(sparse_apply(factors->lower.sparse, x, factors->between.memory, false));
  if (factors->upper.sparse)
    DeviceCall(sparse_apply(factors->upper.sparse, factors->lower.sparse ? factors->between.memory : x, y, false));
  PetscCall(DeviceLogFlops(2.0 * (double)(factors->lower.entry_count + factors->upper.entry_count) -
                           factors->upper.row_count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResidentFactorsDestroy(ResidentFactors *factors)
{
  PetscCall(ResidentDestroy(&factors->lower));
  PetscCall(ResidentDestroy(&factors->upper));
  return BufferFree(&factors->between);
}
