/* A new parallel transpose, written straight into its arrays. PETSc's sequential one does that already. */
#include "base/collective.h"
#include "mat/fill.h"
#include "mat/products/products.h"

/* They arrive by sender, so the columns of each row ascend. */
static PetscErrorCode SendOffDiagonal(Mat A, const BlockPair *rows, PetscInt *count, Entry **received)
{
  const CsrMatrix *block = &rows->blocks[GHOST];
  Entry           *sent;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(CsrEntryCount(block), &sent));
  for (PetscInt row = 0; row < block->row_count; row++)
    for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++)
      sent[entry] = (Entry){rows->ghost_columns[block->columns[entry]], A->rmap->rstart + row, block->values[entry]};
  PetscCall(SendToOwners(A->cmap, CsrEntryCount(block), sent, count, received));
  PetscCall(PetscFree(sent));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static inline void Place(const Rows *block, PetscInt next[], Entry entry)
{
  const PetscInt place = next[entry.row]++;

  block->columns[place] = entry.column;
  block->values[place]  = entry.value;
}

static PetscErrorCode Fill(Mat B, const CsrMatrix *own, PetscInt count, const Entry received[])
{
  const PetscInt rows = B->rmap->n, first = B->rmap->rstart;
  PetscInt      *lengths[2];
  Rows           blocks[2];

  PetscFunctionBegin;
  PetscCall(PetscCalloc2(rows, &lengths[OWNED], rows, &lengths[GHOST]));
  for (PetscInt entry = 0; entry < CsrEntryCount(own); entry++) lengths[OWNED][own->columns[entry]]++;
  for (PetscInt i = 0; i < count; i++) lengths[GHOST][received[i].row - first]++;
  PetscCall(MatFillBegin(B, lengths, blocks));
  PetscInt **const next = lengths;
  for (int side = 0; side < 2; side++) PetscCall(PetscArraycpy(next[side], blocks[side].starts, rows));
  for (PetscInt row = 0; row < own->row_count; row++)
    for (PetscInt entry = own->row_starts[row]; entry < own->row_starts[row + 1]; entry++)
      Place(&blocks[OWNED], next[OWNED], (Entry){own->columns[entry], row, own->values[entry]});
  for (const Entry *entry = received; entry < received + count; entry++)
    Place(&blocks[GHOST], next[GHOST], (Entry){entry->row - first, entry->column, entry->value});
  PetscCall(PetscFree2(lengths[OWNED], lengths[GHOST]));
  PetscCall(MatFillEnd(B, blocks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatTranspose_MPIDistDiag(Mat A, MatReuse reuse, Mat *B)
{
  BlockPair rows;
  PetscInt  count;
  Entry    *received;

  PetscFunctionBegin;
  if (reuse != MAT_INITIAL_MATRIX) PetscFunctionReturn(mpiaij_parent.ops.transpose(A, reuse, B));
  int is_plain = MatIsPlainAij(A, &mpiaij_parent) && MatHasPlainBlocks(A);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &is_plain, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)A)));
  if (!is_plain) PetscFunctionReturn(mpiaij_parent.ops.transpose(A, reuse, B));
  PetscCall(MatGetLocalRows(A, &rows));
  PetscCall(SendOffDiagonal(A, &rows, &count, &received));
  PetscCall(MatCreateLike(A, A->cmap->n, A->rmap->n, PetscAbs(A->cmap->bs), PetscAbs(A->rmap->bs), B));
  PetscCall(Fill(*B, &rows.blocks[OWNED], count, received));
  PetscCall(PetscFree(received));
  PetscCall(PetscInfo(A, "nodeaware forms the transpose\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}
