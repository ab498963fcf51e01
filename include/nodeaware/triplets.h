/* Builds a MATDISTDIAG from (row, column, value) triplets. The manual page is in plugins/mat/triplets/triplets.c. */
#pragma once

#include <petscmat.h>

typedef enum {
  MAT_DISTDIAG_TRIPLETS_LOCAL, /* each rank gives only rows that it owns; any other is an error */
  MAT_DISTDIAG_TRIPLETS_SEND   /* any rank gives any row, and triplets travel to the row's owner */
} MatDistDiagTripletMode;

/* Collective. m, n, M and N are as in MatSetSizes(). The two maps and the two orderings may be NULL. */
PETSC_EXTERN PetscErrorCode MatCreateDistDiagFromTriplets(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M, PetscInt N,
                                                          IS row_owners, IS column_owners, PetscCount count,
                                                          const PetscInt rows[], const PetscInt columns[],
                                                          const PetscScalar values[], MatDistDiagTripletMode mode,
                                                          Mat *matrix, IS *row_ordering, IS *column_ordering);
