#include "sparse/triangular/triangles.h"

#include "sparse/formats/slices.h"

/* The other rows run at about the speed of PETSc's loop. */
#define MIN_DIAGONAL_SHARE 0.7

bool TrianglesAreWorthPacking(const CsrMatrix *matrix, const Executor *executor)
{
  return executor->is_tuned && executor->packs && DiagonalShare(matrix) >= MIN_DIAGONAL_SHARE;
}

static PetscErrorCode CopyRest(const CsrMatrix *csr, const uint8_t states[], const PackedMatrix *packed, Rows *rest)
{
  PetscInt kept = 0, place = 0;

  PetscFunctionBegin;
  PetscCall(RowsCreate(csr->row_count - (PetscInt)packed->diagonal_slice_count * SLICE_LANES,
                       (size_t)(CsrEntryCount(csr) - packed->entries[SPARSE_DIAGONAL]), rest));
  for (PetscInt row = 0; row < csr->row_count; row++) {
    if (states[row] == ROW_PLACED) continue;
    for (PetscInt entry = csr->row_starts[row]; entry < csr->row_starts[row + 1]; entry++, place++) {
      rest->columns[place] = csr->columns[entry];
      rest->values[place]  = csr->values[entry];
    }
    rest->starts[++kept] = place;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Pack(const CsrMatrix *csr, bool is_upper, bool has_main_diagonal, const Executor *executor,
                           PackedTriangle *result)
{
  PackedMatrix *packed = &result->packed;
  uint8_t      *states;

  PetscFunctionBegin;
  *packed = PackedEmpty(executor);
  PetscCall(PetscMalloc1(csr->row_count, &states));
  memset(states, ROW_FREE, (size_t)csr->row_count);
  PetscCall(DiagonalSlicesAnalyse(csr, SPARSE_DIAGONAL, states, packed));
  PetscCall(ArraySetCapacity(&packed->first_lines, packed->diagonal_slice_count));
  PetscCall(PackedFillLines(csr, packed));
  PetscCall(CopyRest(csr, states, packed, &result->rest));
  PetscCall(PetscFree(states));
  result->triangle = (Triangle){is_upper, has_main_diagonal, csr->row_count, PackedDiagonalSlices(packed),
                                RowsAsCsr(&result->rest, result->rest.count)};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Takes over the rows, if there are any. */
static PetscErrorCode PackRows(Rows rows, bool is_upper, bool has_main_diagonal, const Executor *executor,
                               Triangles *triangles, bool *made)
{
  const CsrMatrix csr = RowsAsCsr(&rows, rows.count);

  *made = rows.starts;
  if (*made)
    PetscCall(Pack(&csr, is_upper, has_main_diagonal, executor, is_upper ? &triangles->upper : &triangles->lower));
  return RowsDestroy(&rows);
}

PetscErrorCode TrianglesFromLU(const CsrMatrix *factors, PetscInt entry_count, const Executor *executor,
                               Triangles *triangles, bool *made)
{
  Rows upper;

  PetscCall(PackedFindRoom((size_t)factors->row_count, (size_t)entry_count, 0, made));
  if (!*made) return PETSC_SUCCESS;
  PetscCall(UpperOfLU(factors, entry_count, true, &upper));
  PetscCall(PackRows(upper, true, true, executor, triangles, made));
  return *made ? Pack(factors, false, false, executor, &triangles->lower) : PETSC_SUCCESS;
}

PetscErrorCode TrianglesFromCholesky(const CsrMatrix *factor, const Executor *executor, Triangles *triangles,
                                     bool *made)
{
  Rows rows;

  PetscCall(PackedFindRoom((size_t)factor->row_count, 2 * (size_t)CsrEntryCount(factor), 0, made));
  for (int upper = 0; *made && upper < 2; upper++) {
    PetscCall(TriangleOfCholesky(factor, upper, &rows));
    PetscCall(PackRows(rows, upper, upper, executor, triangles, made));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode TrianglesFromMatrix(const CsrMatrix *matrix, PetscReal omega, const Executor *executor,
                                   Triangles *triangles, bool *made)
{
  Rows rows;

  PetscCall(PackedFindRoom(2 * (size_t)matrix->row_count, (size_t)CsrEntryCount(matrix), 0, made));
  for (int upper = 0; *made && upper < 2; upper++) {
    PetscCall(TriangleOfMatrix(matrix, omega, upper, &rows));
    PetscCall(PackRows(rows, upper, true, executor, triangles, made));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode TrianglesDestroy(Triangles *triangles)
{
  PackedTriangle *both[] = {&triangles->lower, &triangles->upper};

  for (int i = 0; i < 2; i++) {
    PetscCall(PackedFree(&both[i]->packed));
    PetscCall(RowsDestroy(&both[i]->rest));
  }
  *triangles = (Triangles){0};
  return PETSC_SUCCESS;
}

void TriangleSolve(const PackedTriangle *triangle, Substitution task)
{
  triangle->packed.executor->substitute(&triangle->triangle, task);
}
