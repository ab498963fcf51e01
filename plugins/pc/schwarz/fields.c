/* Finds the fields of a mixed element, which come with a block size of 1. The rows of a point have the same columns. */
#include "mat/aij.h"
#include "pc/schwarz/schwarzimpl.h"

enum {
  MAX_FIELDS = 8,
  SAMPLES    = 200,
  UNGROUPED  = -1
};

/* Of the rows, in points of one size. Scalar elements of high order have such points too, but a smaller share. */
#define MIXED_SHARE 0.97

static bool HaveSameColumns(const BlockPair *rows, PetscInt left, PetscInt right)
{
  for (const CsrMatrix *block = rows->blocks; block < rows->blocks + BlockPairCount(rows); block++) {
    const size_t bytes = (size_t)CsrRowLength(block, left) * sizeof(*block->columns);

    if (CsrRowLength(block, left) != CsrRowLength(block, right) ||
        (bytes &&
         memcmp(block->columns + block->row_starts[left], block->columns + block->row_starts[right], bytes) != 0))
      return false;
  }
  return true;
}

/* Lists the rows with this one's columns, which are among those columns, up to one too many. */
static int FindTwins(const BlockPair *rows, PetscInt row, PetscInt twins[])
{
  const CsrMatrix *block = &rows->blocks[OWNED];
  int              count = 0;

  for (PetscInt entry = block->row_starts[row]; count <= MAX_FIELDS && entry < block->row_starts[row + 1]; entry++)
    if (HaveSameColumns(rows, row, block->columns[entry])) twins[count++] = block->columns[entry];
  return count;
}

static PetscErrorCode CountFields(Mat A, const BlockPair *rows, const bool isolated[], PetscInt *count)
{
  PetscInt votes[MAX_FIELDS + 2] = {0}, twins[MAX_FIELDS + 1], total = 0;

  PetscFunctionBegin;
  for (int64_t i = 0; i < PetscMin(A->rmap->n, SAMPLES); i++) {
    const PetscInt row = SampledRow(i, A->rmap->n);

    if (!isolated[row]) votes[FindTwins(rows, row, twins)]++;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, votes, MAX_FIELDS + 2, MPIU_INT, MPI_SUM, PetscObjectComm((PetscObject)A)));
  for (int size = 0; size < MAX_FIELDS + 2; size++) total += votes[size];
  for (int size = 2; size <= MAX_FIELDS; size++)
    if ((double)votes[size] > MIXED_SHARE * (double)total) *count = size;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The fields come in the order of their rows. A row without its twins, as on a boundary, is a point of its own. */
PetscErrorCode FieldsFind(Mat A, const bool isolated[], bool searches, Fields *fields)
{
  const PetscInt row_count = A->rmap->n;
  PetscInt       twins[MAX_FIELDS + 1];
  BlockPair      rows;

  PetscFunctionBegin;
  PetscCall(MatGetBlockSize(A, &fields->count));
  fields->point_count = row_count / fields->count;
  if (!searches || fields->count > 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatGetLocalRows(A, &rows));
  PetscCall(CountFields(A, &rows, isolated, &fields->count));
  if (fields->count == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscCalloc2(row_count, &fields->field_of, row_count, &fields->point_of));
  for (PetscInt row = 0; row < row_count; row++) fields->point_of[row] = UNGROUPED;
  fields->point_count = 0;
  for (PetscInt row = 0; row < row_count; row++) {
    if (fields->point_of[row] != UNGROUPED) continue;
    const int count = FindTwins(&rows, row, twins);

    fields->point_of[row] = fields->point_count;
    for (int i = 0, field = 1; i < count && field < fields->count; i++) {
      if (fields->point_of[twins[i]] != UNGROUPED) continue;
      fields->point_of[twins[i]] = fields->point_count;
      fields->field_of[twins[i]] = field++;
    }
    fields->point_count++;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FieldsDestroy(Fields *fields)
{
  return PetscFree2(fields->field_of, fields->point_of);
}
