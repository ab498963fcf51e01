/* Triplets: building a MATDISTDIAG from lists of rows, columns and values. */
#pragma once

#include <petscmat.h>

/*E
  MatDistDiagTripletMode - Which rows a rank may give to `MatCreateDistDiagFromTriplets()`

  Values:
+ `MAT_DISTDIAG_TRIPLETS_LOCAL` - only rows that it owns; any other is an error
- `MAT_DISTDIAG_TRIPLETS_SEND`  - any row; each triplet is sent to the rank that owns its row

  Level: beginner

.seealso: `MATDISTDIAG`, `MatCreateDistDiagFromTriplets()`
E*/
typedef enum {
  MAT_DISTDIAG_TRIPLETS_LOCAL,
  MAT_DISTDIAG_TRIPLETS_SEND
} MatDistDiagTripletMode;

PETSC_EXTERN PetscErrorCode MatCreateDistDiagFromTriplets(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M, PetscInt N,
                                                          IS row_owners, IS column_owners, PetscCount count,
                                                          const PetscInt rows[], const PetscInt columns[],
                                                          const PetscScalar values[], MatDistDiagTripletMode mode,
                                                          Mat *matrix, IS *row_ordering, IS *column_ordering);
