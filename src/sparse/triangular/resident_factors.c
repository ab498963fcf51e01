#include "sparse/resident.h"
#include "sparse/triangular/halves.h"

/* U as plain rows, each beginning with its pivot. Gives none if the factors are not laid out as expected. */
static PetscErrorCode CopyUpper(const CsrMatrix *factors, PetscInt entry_count, Rows *upper)
{
  Halves   halves;
  PetscInt place = 0;

  PetscFunctionBegin;
  *upper = (Rows){0};
  PetscCall(HalvesFind(factors, HELD_AS_LU, entry_count, &halves));
  if (factors->row_count && !halves.upper_ends) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(RowsCreate(factors->row_count, (size_t)(entry_count - CsrEntryCount(factors)), upper));
  for (PetscInt row = 0; row < upper->count; row++) {
    upper->columns[place]  = row;
    upper->values[place++] = 1 / factors->values[halves.upper_ends[row]];
    for (PetscInt entry = halves.upper_begins[row]; entry < halves.upper_ends[row]; entry++, place++) {
      upper->columns[place] = factors->columns[entry];
      upper->values[place]  = factors->values[entry];
    }
    upper->starts[row + 1] = place;
  }
  PetscCall(HalvesDestroy(&halves));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ResidentFactorsCreate(const CsrMatrix *factors, PetscInt entry_count, ResidentFactors *resident)
{
  Rows upper;

  PetscFunctionBegin;
  PetscCall(CopyUpper(factors, entry_count, &upper));
  if (!upper.starts) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ResidentUpdate(&resident->lower, factors, SPARSE_UNIT_LOWER));
  const CsrMatrix csr = RowsAsCsr(&upper, upper.count);
  PetscCall(ResidentUpdate(&resident->upper, &csr, SPARSE_UPPER));
  PetscCall(BufferReserve(&resident->between, (size_t)upper.count * sizeof(PetscScalar)));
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
