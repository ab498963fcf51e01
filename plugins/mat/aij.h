/* What we know of PETSc's AIJ and its subtypes, whatever their names. An installed PETSc lacks AIJ's structs. */
#pragma once

#include <nodeaware/matdistdiag.h>
#include <petsc/private/matimpl.h>

#include "sparse/pair.h"

/* PETSc's own sequential or parallel AIJ. */
typedef struct {
  const char *name, *derived_name;
  PetscErrorCode (*create)(Mat);
  PetscErrorCode (*retrieve_values)(Mat);
  struct _MatOps ops;
  struct _MatOps replacements; /* ours, and NULL for the rest */
} AijParent;

extern AijParent seqaij_parent, mpiaij_parent;

/* AIJ's own, or ours in its place, and so not one of the program's. */
#define MatHasAijOperation(A, parent, name)                                                                            \
  ((A)->ops->name == (parent)->ops.name || ((A)->ops->name && (A)->ops->name == (parent)->replacements.name))

const AijParent *MatDistDiagParent(Mat A); /* NULL unless the type is AIJ itself or ours */
const AijParent *MatDistDiagBase(Mat A);   /* of AIJ or any subtype */

/* One of our matrices carries AIJ's name between these two; *borrowed is false for any other. */
PetscErrorCode MatDistDiagBorrowAijName(Mat A, PetscBool *borrowed);
PetscErrorCode MatDistDiagReturnAijName(Mat A, PetscBool borrowed);

/* Any result may be NULL. */
PetscErrorCode MatMPIAIJGetBlocks(Mat A, Mat *diagonal, Mat *off_diagonal, const PetscInt *columns[]);
/* A sequential matrix is its own first block, and has no second. */
PetscErrorCode MatAIJGetBlocks(Mat A, Mat blocks[2], const PetscInt *columns[]);
/* On this rank, it and its blocks are AIJ itself or ours, and neither get nor set entries in the program's own way. */
bool MatIsPlainAij(Mat A, const AijParent *parent);
/* This rank's rows, on the host. The arrays are the matrix's own, and last until it changes. */
PetscErrorCode MatGetLocalRows(Mat A, BlockPair *rows);
PetscErrorCode MatSeqAIJGetCsr(Mat A, CsrMatrix *csr); /* one block of them */

/* For a matrix whose ranks have set only their own rows, which spares an exchange. */
PetscErrorCode MatAssembleLocally(Mat A);
