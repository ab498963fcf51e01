/* Y += a X for SUBSET_NONZERO_PATTERN, by merging the rows. AIJ copies out each row, and searches for each entry. */
#include "base/list.h"
#include "mat/assembly/assembly.h"
#include "mat/fill.h"

/* Left to MatSetValues(): entries that Y lacks, against the caller's promise, and zeros that an option may drop. */
typedef struct {
  Entry   *entries;
  PetscInt count;
} Strays;

static inline PetscInt Column(const PetscInt columns[], PetscInt entry, const PetscInt global[])
{
  return global ? global[columns[entry]] : columns[entry];
}

static inline bool IsNegativeZero(PetscScalar value)
{
  return PetscUnlikely(value == 0) && signbit(PetscRealPart(value));
}

static inline PetscErrorCode AddBlock(Mat Y, const Rows *to, const PetscInt to_global[], PetscScalar factor,
                                      const CsrMatrix *from, const PetscInt from_global[], Strays *strays)
{
  for (PetscInt row = 0; row < from->row_count; row++) {
    PetscInt place = to->starts[row];

    for (PetscInt entry = from->row_starts[row]; entry < from->row_starts[row + 1]; entry++) {
      const PetscInt    column = Column(from->columns, entry, from_global);
      const PetscScalar value  = factor == 1 ? from->values[entry] : factor * from->values[entry];

      while (place < to->starts[row + 1] && Column(to->columns, place, to_global) < column) place++;
      const bool is_stored = place < to->starts[row + 1] && Column(to->columns, place, to_global) == column;
      if (is_stored && !(IsNegativeZero(to->values[place]) && value == 0)) to->values[place++] += value;
      else
        ListAppend(strays->entries, strays->count,
                   (Entry){Y->rmap->rstart + row, from_global ? column : Y->cmap->rstart + column, value});
    }
  }
  return PetscLogFlops(CsrEntryCount(from));
}

/* Older versions of PETSc would exchange an empty stash. */
static PetscErrorCode AddAsAij(Mat Y, PetscScalar factor, Mat X, const AijParent *parent)
{
  const PetscBool kept_local = Y->nooffprocentries;

  Y->nooffprocentries         = PETSC_TRUE;
  const PetscErrorCode status = parent->ops.axpy(Y, factor, X, SUBSET_NONZERO_PATTERN);
  Y->nooffprocentries         = kept_local;
  return status;
}

/* Either way ends in one assembly without a stash, so a rank may choose alone. */
static PetscErrorCode Add(Mat Y, PetscScalar factor, Mat X, MatStructure structure, const AijParent *parent)
{
  Strays    strays = {0};
  BlockPair from, pattern;
  Rows      to[2];

  PetscFunctionBegin;
  if (structure != SUBSET_NONZERO_PATTERN) PetscFunctionReturn(parent->ops.axpy(Y, factor, X, structure));
  if (!MatIsPlainAij(X, parent) || !MatIsPlainAij(Y, parent)) PetscFunctionReturn(AddAsAij(Y, factor, X, parent));
  PetscCall(MatGetLocalRows(X, &from));
  PetscCall(MatGetLocalRows(Y, &pattern));
  PetscCall(MatGetWritableRows(Y, to));
  PetscCall(AddBlock(Y, &to[OWNED], NULL, factor, &from.blocks[OWNED], NULL, &strays));
  if (CsrEntryCount(&from.blocks[GHOST]))
    PetscCall(AddBlock(Y, &to[GHOST], pattern.ghost_columns, factor, &from.blocks[GHOST], from.ghost_columns, &strays));
  PetscCall(MatRestoreWritableRows(Y, to));
  for (const Entry *stray = strays.entries; stray < strays.entries + strays.count; stray++)
    PetscCall(MatSetValues(Y, 1, &stray->row, 1, &stray->column, &stray->value, ADD_VALUES));
  PetscCall(PetscFree(strays.entries));
  PetscCall(MatAssembleLocally(Y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc takes matrices with the same operation for the same layout of data, so these must be two. */
PetscErrorCode MatAXPY_SeqDistDiag(Mat Y, PetscScalar factor, Mat X, MatStructure structure)
{
  return Add(Y, factor, X, structure, &seqaij_parent);
}

PetscErrorCode MatAXPY_MPIDistDiag(Mat Y, PetscScalar factor, Mat X, MatStructure structure)
{
  return Add(Y, factor, X, structure, &mpiaij_parent);
}
