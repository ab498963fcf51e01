#include "sparse/resident.h"
#include "sparse/triangular/triangles.h"

PetscErrorCode ResidentFactorsCreate(const CsrMatrix *factors, PetscInt entry_count, ResidentFactors *resident)
{
  Rows upper;

  PetscFunctionBegin;
  PetscCall(UpperOfLU(factors, entry_count, false, &upper));
  if (!upper.starts) PetscFunctionReturn(PETSC_SUCCESS);
  for (PetscInt row = 0; row < upper.count; row++)
    upper.values[upper.starts[row]] = 1 / upper.values[upper.starts[row]];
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
