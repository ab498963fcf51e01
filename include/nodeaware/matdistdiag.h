/* MATDISTDIAG: an AIJ matrix whose products run on packed copies of its diagonal and off-diagonal blocks. */
#pragma once

#include <petscmat.h>
#include <petscsf.h>

#define MATDISTDIAG       "distdiag"
#define MATAIJDISTDIAG    "aijdistdiag"
#define MATSEQAIJDISTDIAG "seqaijdistdiag"
#define MATMPIAIJDISTDIAG "mpiaijdistdiag"

/*E
  MatDistDiagFormat - How the blocks of a `MATDISTDIAG` matrix are stored for products

  Values:
+ `MAT_DISTDIAG_FORMAT_AUTO`     - the cheapest of the formats below for each group of rows, once packing pays
. `MAT_DISTDIAG_FORMAT_CSR`      - AIJ's own arrays, with no packed copy and no extra memory
. `MAT_DISTDIAG_FORMAT_DIAGONAL` - slices of rows whose entries lie on the same diagonals, as a stencil's do
. `MAT_DISTDIAG_FORMAT_BLOCK`    - sorted slices in which rows with the same columns share their indices
- `MAT_DISTDIAG_FORMAT_SORTED`   - slices of rows sorted by length, with narrow indices

  Level: intermediate

  Note:
  Every format gives the same products, bit for bit. `MatDistDiagFormats` lists the names, for `PetscOptionsEnum()`.

.seealso: `MATDISTDIAG`, `MatDistDiagSetFormat()`, `MatDistDiagGetFormat()`
E*/
typedef enum {
  MAT_DISTDIAG_FORMAT_AUTO,
  MAT_DISTDIAG_FORMAT_CSR,
  MAT_DISTDIAG_FORMAT_DIAGONAL,
  MAT_DISTDIAG_FORMAT_BLOCK,
  MAT_DISTDIAG_FORMAT_SORTED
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
