#include "mat/aij.h"

AijParent seqaij_parent = {.name = MATSEQAIJ, .derived_name = MATSEQAIJDISTDIAG};
AijParent mpiaij_parent = {.name = MATMPIAIJ, .derived_name = MATMPIAIJDISTDIAG};

const AijParent *MatDistDiagParent(Mat A)
{
  const char *name = ((PetscObject)A)->type_name;

  if (!name) return NULL;
  if (!strcmp(name, MATSEQAIJ) || !strcmp(name, MATSEQAIJDISTDIAG)) return &seqaij_parent;
  if (!strcmp(name, MATMPIAIJ) || !strcmp(name, MATMPIAIJDISTDIAG)) return &mpiaij_parent;
  return NULL;
}

const AijParent *MatDistDiagBase(Mat A)
{
  void (*preallocate)(void) = NULL;

  (void)PetscObjectQueryFunction((PetscObject)A, "MatMPIAIJSetPreallocation_C", &preallocate);
  return preallocate ? &mpiaij_parent : &seqaij_parent;
}

/* PETSc shows the blocks only under a name that begins with AIJ's. */
PetscErrorCode MatMPIAIJGetBlocks(Mat A, Mat *diagonal, Mat *off_diagonal, const PetscInt *columns[])
{
  char *const name = ((PetscObject)A)->type_name;

  ((PetscObject)A)->type_name = (char *)MATMPIAIJ;
  const PetscErrorCode status = MatMPIAIJGetSeqAIJ(A, diagonal, off_diagonal, columns);
  ((PetscObject)A)->type_name = name;
  return status;
}

PetscErrorCode MatAIJGetBlocks(Mat A, Mat blocks[2], const PetscInt *columns[])
{
  if (MatDistDiagBase(A) == &mpiaij_parent) return MatMPIAIJGetBlocks(A, &blocks[OWNED], &blocks[GHOST], columns);
  blocks[OWNED] = A;
  blocks[GHOST] = NULL;
  if (columns) *columns = NULL;
  return PETSC_SUCCESS;
}

static bool IsPlain(Mat A, const AijParent *parent)
{
  return A && parent && MatDistDiagParent(A) == parent && !A->structure_only && !A->factortype &&
         MatHasAijOperation(A, parent, getrow) && MatHasAijOperation(A, parent, setvalues);
}

bool MatIsPlainAij(Mat A, const AijParent *parent)
{
  Mat blocks[2];

  if (!IsPlain(A, parent)) return false;
  if (parent == &seqaij_parent) return true;
  return !MatMPIAIJGetBlocks(A, &blocks[OWNED], &blocks[GHOST], NULL) && IsPlain(blocks[OWNED], &seqaij_parent) &&
         IsPlain(blocks[GHOST], &seqaij_parent);
}

PetscErrorCode MatSeqAIJGetCsr(Mat A, CsrMatrix *csr)
{
  const PetscScalar *values;
  PetscScalar       *own_values;
  PetscMemType       memory;
  PetscBool          done;

  PetscFunctionBegin;
  PetscCheck(!A->structure_only, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "The matrix has no values");
  *csr = (CsrMatrix){.row_count = A->rmap->n, .column_count = A->cmap->n};
  PetscCall(MatSeqAIJGetCSRAndMemType(A, &csr->row_starts, &csr->columns, &own_values, &memory));
  /* A device's subtype keeps AIJ's arrays on the host too. Like those, these outlast their Restore. */
  if (!PetscMemTypeHost(memory))
    PetscCall(seqaij_parent.ops.getrowij(A, 0, PETSC_FALSE, PETSC_FALSE, &csr->row_count, &csr->row_starts,
                                         &csr->columns, &done));
  PetscCall(MatSeqAIJGetArrayRead(A, &values));
  csr->values = values;
  PetscCall(MatSeqAIJRestoreArrayRead(A, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatGetLocalRows(Mat A, BlockPair *rows)
{
  Mat blocks[2];

  PetscFunctionBegin;
  *rows = (BlockPair){0};
  PetscCall(MatAIJGetBlocks(A, blocks, &rows->ghost_columns));
  for (int side = 0; side < 2 && blocks[side]; side++) PetscCall(MatSeqAIJGetCsr(blocks[side], &rows->blocks[side]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatAssembleLocally(Mat A)
{
  const PetscBool kept_local = A->nooffprocentries;

  A->nooffprocentries = PETSC_TRUE;
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  A->nooffprocentries = kept_local;
  return PETSC_SUCCESS;
}

PetscErrorCode MatDistDiagBorrowAijName(Mat A, PetscBool *borrowed)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)A, borrowed, MATSEQAIJDISTDIAG, MATMPIAIJDISTDIAG, ""));
  if (*borrowed) PetscCall(PetscObjectChangeTypeName((PetscObject)A, MatDistDiagParent(A)->name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatDistDiagReturnAijName(Mat A, PetscBool borrowed)
{
  PetscFunctionBegin;
  if (borrowed && MatDistDiagParent(A))
    PetscCall(PetscObjectChangeTypeName((PetscObject)A, MatDistDiagParent(A)->derived_name));
  PetscFunctionReturn(PETSC_SUCCESS);
}
