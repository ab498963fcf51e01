/* The two blocks of a parallel AIJ matrix, or of a subtype with any name. */
#pragma once

#include <petsc/private/petscimpl.h>
#include <petscmat.h>

#include "base/compat.h"

/* PETSc shows them only under a name that begins with AIJ's. */
static inline PetscErrorCode MatMPIAIJGetBlocks(Mat A, Mat *diagonal, Mat *off_diagonal, const PetscInt *columns[])
{
  char *const name = ((PetscObject)A)->type_name;

  ((PetscObject)A)->type_name = (char *)MATMPIAIJ;
  const PetscErrorCode status = MatMPIAIJGetSeqAIJ(A, diagonal, off_diagonal, columns);
  ((PetscObject)A)->type_name = name;
  return status;
}
