/* Goes wrong on its last rank in the way that -case names, so that the harness can show that it notices. */
#include "support/check.h"
#include <nodeaware.h>

static PetscBool IsLastRank(void)
{
  int rank, size;

  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  MPI_Comm_size(PETSC_COMM_WORLD, &size);
  return rank == size - 1 ? PETSC_TRUE : PETSC_FALSE;
}

static PetscErrorCode Nothing(void)
{
  return PETSC_SUCCESS;
}

static PetscErrorCode Leak(void)
{
  char *bytes;

  PetscFunctionBegin;
  if (IsLastRank()) PetscCall(PetscMalloc1(48, &bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(RunNamedCase((NamedCase[]){NAMED(Nothing), NAMED(Leak), {0}}));
  return FinishChecks();
}
