/* A subdomain's matrix. Only the rows of the overlap travel. */
#include "base/collective.h"
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"

/* The row that is being written. Its diagonal is always stored. */
typedef struct {
  Rows     *rows;
  PetscInt  end;
  PetscReal dropped;
} RowWriter;

static inline void Put(RowWriter *writer, PetscInt column, PetscScalar value)
{
  if (column == OUTSIDE) writer->dropped += PetscAbsScalar(value);
  else {
    writer->rows->columns[writer->end]  = column;
    writer->rows->values[writer->end++] = value;
  }
}

static PetscErrorCode FinishRow(RowWriter *writer, PetscInt row, PetscInt diagonal_column, bool l1)
{
  Rows          *rows     = writer->rows;
  const PetscInt start    = rows->starts[row];
  PetscInt       diagonal = -1;
  bool           ascends  = true;

  for (PetscInt entry = start; entry < writer->end; entry++) {
    if (rows->columns[entry] == diagonal_column) diagonal = entry;
    if (entry > start && rows->columns[entry] < rows->columns[entry - 1]) ascends = false;
  }
  if (diagonal < 0) {
    diagonal = writer->end;
    ascends  = false;
    Put(writer, diagonal_column, 0);
  }
  if (l1) rows->values[diagonal] += PetscRealPart(rows->values[diagonal]) < 0 ? -writer->dropped : writer->dropped;
  if (!ascends)
    PetscCall(PetscSortIntWithScalarArray(writer->end - start, rows->columns + start, rows->values + start));
  rows->starts[row + 1] = writer->end;
  writer->dropped       = 0;
  return PETSC_SUCCESS;
}

static PetscErrorCode CopyRows(Subdomain *subdomain, const BlockPair *local, const CsrMatrix *fetched, bool l1)
{
  const CsrMatrix *owned = &local->blocks[OWNED], *ghost = &local->blocks[GHOST];
  const PetscInt   first = subdomain->first, first_own = subdomain->first_own;
  RowWriter        writer = {.rows = &subdomain->rows};
  PetscInt        *remote_numbers, number;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(ghost->column_count, &remote_numbers));
  for (PetscInt i = 0; i < ghost->column_count; i++)
    PetscCall(SubdomainFindNumber(subdomain, local->ghost_columns[i], &remote_numbers[i]));
  for (PetscInt row = 0; row < subdomain->rows.count; row++) {
    const PetscInt own = row - first_own, fetched_row = own < 0 ? row : row - subdomain->own_count;

    if (own >= 0 && own < subdomain->own_count) {
      for (PetscInt entry = owned->row_starts[own]; entry < owned->row_starts[own + 1]; entry++)
        Put(&writer, first + first_own + owned->columns[entry], owned->values[entry]);
      if (ghost->row_starts)
        for (PetscInt entry = ghost->row_starts[own]; entry < ghost->row_starts[own + 1]; entry++)
          Put(&writer, remote_numbers[ghost->columns[entry]], ghost->values[entry]);
    } else if (fetched->row_starts)
      for (PetscInt entry = fetched->row_starts[fetched_row]; entry < fetched->row_starts[fetched_row + 1]; entry++) {
        PetscCall(SubdomainFindNumber(subdomain, fetched->columns[entry], &number));
        Put(&writer, number, fetched->values[entry]);
      }
    PetscCall(FinishRow(&writer, row, first + row, l1));
  }
  PetscCall(PetscFree(remote_numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A rank's matrix lies on the rows' arrays. A node's is a copy, with our halo. */
static PetscErrorCode UpdateMatrix(Subdomain *subdomain, PetscInt block_size)
{
  Rows      *rows   = &subdomain->rows;
  const bool is_new = !subdomain->matrix;

  PetscFunctionBegin;
  if (is_new && !subdomain->node)
    PetscCall(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, rows->count, rows->count, rows->starts, rows->columns,
                                        rows->values, &subdomain->matrix));
  else if (is_new) {
    PetscCall(MatCreate(subdomain->node->node_comm, &subdomain->matrix));
    PetscCall(MatSetSizes(subdomain->matrix, rows->count, rows->count, PETSC_DETERMINE, PETSC_DETERMINE));
    PetscCall(MatSetType(subdomain->matrix, MATDISTDIAG));
    PetscCall(MatMPIAIJSetPreallocationCSR(subdomain->matrix, rows->starts, rows->columns, rows->values));
  } else {
    for (PetscInt row = 0; subdomain->node && row < rows->count; row++) {
      const PetscInt number = subdomain->first + row, start = rows->starts[row];

      PetscCall(MatSetValues(subdomain->matrix, 1, &number, rows->starts[row + 1] - start, rows->columns + start,
                             rows->values + start, INSERT_VALUES));
    }
    PetscCall(MatAssemblyBegin(subdomain->matrix, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(subdomain->matrix, MAT_FINAL_ASSEMBLY));
  }
  if (is_new && block_size > 1) PetscCall(MatSetBlockSize(subdomain->matrix, block_size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The matrix's block size, if the overlap of the whole subdomain is made of whole blocks. */
static PetscInt FindBlockSize(const Subdomain *subdomain)
{
  const PetscInt size = PetscMax(1, subdomain->layout->bs);

  for (PetscInt i = 0; i < subdomain->ghost_count; i++) {
    const GhostRow *ghost = &subdomain->ghosts[i], *head = ghost - i % size;

    if (head->row % size || ghost->row != head->row + i % size || ghost->member != head->member) return 1;
  }
  return subdomain->ghost_count % size ? 1 : size;
}

static PetscErrorCode CopyMatrix(Subdomain *subdomain, const BlockPair *local, const CsrMatrix *fetched,
                                 PetscInt capacity, bool l1)
{
  PetscFunctionBegin;
  if (!subdomain->rows.starts) {
    PetscCall(MatDestroy(&subdomain->matrix));
    PetscCall(RowsCreate(subdomain->own_count + subdomain->overlap_count, (size_t)capacity, &subdomain->rows));
  }
  PetscCall(CopyRows(subdomain, local, fetched, l1));
  PetscCall(UpdateMatrix(subdomain, FindBlockSize(subdomain)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool StoresDiagonal(const CsrMatrix *csr)
{
  for (PetscInt row = 0; row < csr->row_count; row++)
    if (CsrFindEntry(csr, row, row) < 0) return false;
  return true;
}

PetscErrorCode SubdomainFill(Subdomain *subdomain, Mat A, bool l1)
{
  BlockPair local, fetched = {0};
  Mat       block, *overlap;
  PetscBool can_factor;

  PetscFunctionBegin;
  if (subdomain->halo.sf) {
    PetscCall(MatCreateSubMatrices(A, 1, &subdomain->overlap, &subdomain->all_columns, MAT_INITIAL_MATRIX, &overlap));
    PetscCall(MatGetLocalRows(overlap[0], &fetched));
  }
  PetscCall(MatGetLocalRows(A, &local));
  PetscCall(MatGetDiagonalBlock(A, &block));
  /* PETSc looks solvers up by name, and so has none for some subtypes. */
  PetscCall(MatGetFactorAvailable(block, MATSOLVERPETSC, MAT_FACTOR_ILU, &can_factor));
  const bool borrows = can_factor && !l1 && !subdomain->node && !subdomain->halo.sf && !subdomain->rows.starts &&
                       StoresDiagonal(&local.blocks[OWNED]);
  /* With room for a diagonal in each row. */
  const int64_t entries = (int64_t)subdomain->own_count + subdomain->overlap_count +
                          CsrEntryCount(&local.blocks[OWNED]) + CsrEntryCount(&local.blocks[GHOST]) +
                          CsrEntryCount(&fetched.blocks[OWNED]) + 1;
  PetscCall(
      NodeAwareCheckAll(PetscObjectComm((PetscObject)A), borrows || entries <= PETSC_INT_MAX, PETSC_ERR_INT_OVERFLOW,
                        "A subdomain's %.0f entries do not fit this PETSc's indices; use more ranks", (double)entries));
  if (borrows) {
    PetscCall(PetscObjectReference((PetscObject)block));
    PetscCall(MatDestroy(&subdomain->matrix));
    subdomain->matrix = block;
  } else {
    PetscCall(CopyMatrix(subdomain, &local, &fetched.blocks[OWNED], (PetscInt)entries, l1));
    PetscCall(MatFollowKernels(subdomain->matrix, A));
  }
  if (subdomain->halo.sf) PetscCall(MatDestroySubMatrices(1, &overlap));
  if (!subdomain->solution) PetscCall(MatCreateVecs(subdomain->matrix, &subdomain->solution, &subdomain->right_side));
  PetscFunctionReturn(PETSC_SUCCESS);
}
