/* What we know of PETSc's AIJ and its subtypes, whatever their names. An installed PETSc lacks AIJ's structs. */
#pragma once

#include <nodeaware/matdistdiag.h>
#include <petsc/private/matimpl.h>

#include "sparse/multiply.h"

/* PETSc's own sequential or parallel AIJ. */
typedef struct {
  const char *name, *derived_name;
  PetscErrorCode (*create)(Mat);
  PetscErrorCode (*retrieve_values)(Mat);
  struct _MatOps ops;
  struct _MatOps replacements; /* ours, and NULL for the rest */
} AijParent;

extern AijParent seqaij_parent, mpiaij_parent;

const AijParent *MatDistDiagParent(Mat A); /* NULL unless the type is AIJ itself or ours */
const AijParent *MatDistDiagBase(Mat A);   /* of AIJ or any subtype */

/* One of our matrices carries AIJ's name between these two; *borrowed is false for any other. */
PetscErrorCode MatDistDiagBorrowAijName(Mat A, PetscBool *borrowed);
PetscErrorCode MatDistDiagReturnAijName(Mat A, PetscBool borrowed);

/* Any result may be NULL. */
PetscErrorCode MatMPIAIJGetBlocks(Mat A, Mat *diagonal, Mat *off_diagonal, const PetscInt *columns[]);
/* This rank's rows, on the host. The arrays are the matrix's own, and last until it changes. */
PetscErrorCode MatGetLocalRows(Mat A, BlockPair *rows);
PetscErrorCode MatSeqAIJGetCsr(Mat A, CsrMatrix *csr); /* one block of them */

/* For a matrix whose ranks have set only their own rows, which spares an exchange. */
PetscErrorCode MatAssembleLocally(Mat A);
