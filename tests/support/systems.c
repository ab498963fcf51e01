#include "support/systems.h"

#include "base/compat.h"

PetscErrorCode LoadSystem(const char path[], Mat *A, Vec *b)
{
  PetscInt     block_size = 1;
  PetscViewer  file;
  Vec          vector;
  MatNullSpace motions;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-block_size", &block_size, NULL));
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_READ, &file));
  PetscCall(MatCreate(PETSC_COMM_WORLD, A));
  PetscCall(MatSetBlockSize(*A, block_size));
  PetscCall(MatLoad(*A, file));
  PetscCall(MatCreateVecs(*A, &vector, NULL));
  PetscCall(VecLoad(vector, file));
  if (b) {
    PetscCall(VecDuplicate(vector, b));
    PetscCall(VecCopy(vector, *b));
  }
  if (block_size > 1) {
    PetscCall(VecLoad(vector, file));
    PetscCall(MatNullSpaceCreateRigidBody(vector, &motions));
    PetscCall(MatSetNearNullSpace(*A, motions));
    PetscCall(MatNullSpaceDestroy(&motions));
  }
  PetscCall(VecDestroy(&vector));
  PetscCall(PetscViewerDestroy(&file));
  PetscFunctionReturn(PETSC_SUCCESS);
}
