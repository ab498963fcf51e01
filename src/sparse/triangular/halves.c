#include "sparse/triangular/halves.h"

static bool FindInLU(const CsrMatrix *factors, PetscInt entry_count, const Halves *halves)
{
  PetscInt place = CsrEntryCount(factors);

  for (PetscInt row = factors->row_count - 1; row >= 0; row--) {
    halves->lower_ends[row]   = factors->row_starts[row + 1];
    halves->upper_begins[row] = place;
    while (place < entry_count && factors->columns[place] > row) place++;
    if (place >= entry_count || factors->columns[place] != row) return false;
    halves->upper_ends[row] = place++;
  }
  return place == entry_count;
}

static bool FindInCholesky(const CsrMatrix *factor, const Halves *halves)
{
  for (PetscInt row = 0; row < factor->row_count; row++) {
    halves->lower_ends[row] = halves->upper_begins[row] = factor->row_starts[row];
    halves->upper_ends[row]                             = factor->row_starts[row + 1] - 1;
    if (!CsrRowLength(factor, row) || factor->columns[halves->upper_ends[row]] != row) return false;
  }
  return true;
}

static bool FindInMatrix(const CsrMatrix *matrix, bool is_symmetric, const Halves *halves)
{
  for (PetscInt row = 0; row < matrix->row_count; row++) {
    const PetscInt pivot = CsrFindEntry(matrix, row, row);

    if (pivot < 0 || (is_symmetric && pivot != matrix->row_starts[row])) return false;
    halves->lower_ends[row]   = pivot;
    halves->upper_begins[row] = pivot + 1;
    halves->upper_ends[row]   = matrix->row_starts[row + 1];
  }
  return true;
}

PetscErrorCode HalvesFind(const CsrMatrix *csr, Holding holding, PetscInt entry_count, Halves *halves)
{
  const PetscInt count = csr->row_count;

  PetscCall(PetscMalloc3(count, &halves->lower_ends, count, &halves->upper_begins, count, &halves->upper_ends));
  const bool found = holding == HELD_AS_LU         ? FindInLU(csr, entry_count, halves)
                     : holding == HELD_AS_CHOLESKY ? FindInCholesky(csr, halves)
                                                   : FindInMatrix(csr, holding == HELD_AS_SYMMETRIC, halves);
  return found ? PETSC_SUCCESS : HalvesDestroy(halves);
}

PetscErrorCode HalvesDestroy(Halves *halves)
{
  PetscCall(PetscFree3(halves->lower_ends, halves->upper_begins, halves->upper_ends));
  *halves = (Halves){0};
  return PETSC_SUCCESS;
}
