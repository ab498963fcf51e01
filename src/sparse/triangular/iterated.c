#include "sparse/triangular/iterated.h"

#include "sparse/triangular/halves.h"

static PetscErrorCode Split(const CsrMatrix *factors, const Halves *halves, PetscInt entry_count, Rows triangles[2],
                            PetscScalar inverse_pivots[])
{
  const PetscInt count = factors->row_count, lower_count = CsrEntryCount(factors);

  PetscFunctionBegin;
  PetscCall(RowsCreate(count, (size_t)lower_count, &triangles[LOWER]));
  PetscCall(RowsCreate(count, (size_t)(entry_count - lower_count - count), &triangles[UPPER]));
  for (PetscInt row = 0; row < count; row++) {
    inverse_pivots[row] = factors->values[halves->upper_ends[row]];
    for (int side = 0; side < 2; side++) {
      const PetscInt    end   = side == LOWER ? factors->row_starts[row + 1] : halves->upper_ends[row];
      const PetscScalar scale = side == LOWER ? -1 : -inverse_pivots[row];
      PetscInt          place = triangles[side].starts[row];

      for (PetscInt entry = side == LOWER ? factors->row_starts[row] : halves->upper_begins[row]; entry < end;
           entry++) {
        triangles[side].columns[place]  = factors->columns[entry];
        triangles[side].values[place++] = scale * factors->values[entry];
      }
      triangles[side].starts[row + 1] = place;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Substitute(const Rows *triangle, bool backwards, PetscScalar x[])
{
  for (PetscInt i = 0; i < triangle->count; i++) {
    const PetscInt row = backwards ? triangle->count - 1 - i : i;

    for (PetscInt entry = triangle->starts[row]; entry < triangle->starts[row + 1]; entry++)
      x[row] += triangle->values[entry] * x[triangle->columns[entry]];
  }
}

static PetscErrorCode SolvesAlike(const Rows triangles[2], const PetscScalar inverse_pivots[], const PetscScalar b[],
                                  const PetscScalar x[], bool *alike)
{
  const PetscInt count = triangles->count;
  PetscReal      error = 0, size = 0;
  PetscScalar   *ours;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count, &ours));
  PetscCall(PetscArraycpy(ours, b, count));
  Substitute(&triangles[LOWER], false, ours);
  for (PetscInt row = 0; row < count; row++) ours[row] *= inverse_pivots[row];
  Substitute(&triangles[UPPER], true, ours);
  for (PetscInt row = 0; row < count; row++) {
    error += PetscAbsScalar(ours[row] - x[row]);
    size += PetscAbsScalar(x[row]);
  }
  *alike = error <= PETSC_SQRT_MACHINE_EPSILON * size;
  PetscCall(PetscFree(ours));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode IteratedFactorsCreate(const CsrMatrix *factors, PetscInt entry_count, const PetscScalar b[],
                                     const PetscScalar x[], IteratedFactors *iterated)
{
  const size_t bytes = (size_t)factors->row_count * sizeof(PetscScalar);
  PetscScalar *inverse_pivots;
  Halves       halves;
  bool         alike = false;

  PetscFunctionBegin;
  PetscCall(HalvesFind(factors, HELD_AS_LU, entry_count, &halves));
  PetscCall(PetscMalloc1(factors->row_count, &inverse_pivots));
  if (halves.upper_ends) {
    PetscCall(Split(factors, &halves, entry_count, iterated->triangles, inverse_pivots));
    PetscCall(SolvesAlike(iterated->triangles, inverse_pivots, b, x, &alike));
  }
  PetscCall(alike ? BufferUpload(&iterated->inverse_pivots, inverse_pivots, bytes) : IteratedFactorsDestroy(iterated));
  for (int i = 0; alike && i < 2; i++) PetscCall(BufferReserve(&iterated->work[i], bytes));
  PetscCall(PetscFree(inverse_pivots));
  PetscCall(HalvesDestroy(&halves));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* x = b + T (b + T (b + ...)). The iterates take turns in x and in the spare array, so that the last is in x. */
static PetscErrorCode Iterate(IteratedFactors *factors, int side, bool transposed, const PetscScalar b[],
                              PetscScalar spare[], PetscScalar x[])
{
  const CsrMatrix csr     = RowsAsCsr(&factors->triangles[side], factors->triangles[side].count);
  Product         product = {.x = b, .addend = b};

  PetscFunctionBegin;
  PetscCall(ResidentBlockUpload(&factors->blocks[side], &csr, transposed));
  for (PetscInt left = factors->steps; left > 0; left--) {
    product.y = left % 2 ? x : spare;
    PetscCall(ResidentMultiply(&factors->blocks[side].matrices[transposed], product));
    product.x = product.y;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode IteratedFactorsSolve(IteratedFactors *factors, bool transposed, const PetscScalar b[], PetscScalar x[])
{
  const size_t count   = (size_t)factors->triangles->count;
  PetscScalar *between = factors->work[0].memory, *spare = factors->work[1].memory;

  PetscFunctionBegin;
  PetscCall(Iterate(factors, transposed ? UPPER : LOWER, transposed, b, spare, between));
  DeviceLaunch(pointwise, count, &(Pointwise){count, between, between, factors->inverse_pivots.memory, false});
  PetscCall(Iterate(factors, transposed ? LOWER : UPPER, transposed, between, spare, x));
  PetscCall(DeviceLogFlops((double)count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode IteratedFactorsDestroy(IteratedFactors *factors)
{
  for (int i = 0; i < 2; i++) {
    PetscCall(RowsDestroy(&factors->triangles[i]));
    PetscCall(ResidentBlockDestroy(&factors->blocks[i]));
    PetscCall(BufferFree(&factors->work[i]));
  }
  PetscCall(BufferFree(&factors->inverse_pivots));
  *factors = (IteratedFactors){0};
  return PETSC_SUCCESS;
}
