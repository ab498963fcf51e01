/* MATDISTDIAG: an AIJ matrix whose products run on packed copies of its diagonal and off-diagonal blocks. */
#pragma once

#include <petscmat.h>
#include <petscsf.h>

#define MATDISTDIAG       "distdiag"
#define MATAIJDISTDIAG    "aijdistdiag"
#define MATSEQAIJDISTDIAG "seqaijdistdiag"
#define MATMPIAIJDISTDIAG "mpiaijdistdiag"

/* How a block is stored for products. Every format gives the same bits. */
typedef enum {
  MAT_DISTDIAG_FORMAT_AUTO,     /* the cheapest of the formats below for each group of rows, once packing pays */
  MAT_DISTDIAG_FORMAT_CSR,      /* AIJ's own arrays: no packed copy */
  MAT_DISTDIAG_FORMAT_DIAGONAL, /* slices of rows that share diagonal offsets */
  MAT_DISTDIAG_FORMAT_BLOCK,    /* sorted slices in which rows with the same columns share their indices */
  MAT_DISTDIAG_FORMAT_SORTED    /* slices of rows sorted by length, with narrow indices */
} MatDistDiagFormat;
PETSC_EXTERN const char *const MatDistDiagFormats[];

PETSC_EXTERN PetscErrorCode MatDistDiagSetFormat(Mat, MatDistDiagFormat);
PETSC_EXTERN PetscErrorCode MatDistDiagGetFormat(Mat, MatDistDiagFormat *);
PETSC_EXTERN PetscErrorCode MatDistDiagSetSFType(Mat, PetscSFType);
PETSC_EXTERN PetscErrorCode MatDistDiagGetSFType(Mat, PetscSFType *);
PETSC_EXTERN PetscErrorCode MatDistDiagGetPackedBytes(Mat, PetscInt64 *);

PETSC_EXTERN PetscErrorCode MatDistDiagGetDiagonalBlock(Mat, Mat *);
PETSC_EXTERN PetscErrorCode MatDistDiagGetOffDiagonalBlock(Mat, Mat *);
PETSC_EXTERN PetscErrorCode MatDistDiagGetIndexMap(Mat, PetscInt *, const PetscInt *[]);
