static const char help[] =
    "Times GAMG's set-up, and its refresh for new values. It knows nothing of the plugin.\n"
    "-f FILE reads a matrix, a right-hand side and coordinates in PETSc's binary format; -block_size is the matrix's.\n"
    "Without a file it takes a 7-point stencil with -size points along each axis.\n";

#include <petscksp.h>
#include <sys/resource.h>

#include "support/matrices.h"
#include "support/systems.h"

static PetscErrorCode TimeSetUp(PC pc, const char name[])
{
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  const double started = MPI_Wtime();
  PetscCall(PCSetUp(pc));
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  return PetscPrintf(PETSC_COMM_WORLD, "%s %g\n", name, MPI_Wtime() - started);
}

int main(int argc, char **argv)
{
  char          path[PETSC_MAX_PATH_LEN] = "";
  PetscInt      size                     = 96;
  Mat           A;
  PC            pc;
  struct rusage usage;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-f", path, sizeof(path), NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-size", &size, NULL));
  if (*path) PetscCall(LoadSystem(path, &A, NULL));
  else PetscCall(CreateStencil(PETSC_COMM_WORLD, (Stencil){{size, size, size}, 1, .constant = PETSC_TRUE}, &A));
  PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
  PetscCall(PCSetType(pc, PCGAMG));
  PetscCall(PCSetFromOptions(pc));
  PetscCall(PCSetOperators(pc, A, A));
  PetscCall(TimeSetUp(pc, "set-up"));
  PetscCall(MatScale(A, 2));
  PetscCall(TimeSetUp(pc, "refresh"));
  PetscCheck(!getrusage(RUSAGE_SELF, &usage), PETSC_COMM_SELF, PETSC_ERR_SYS, "getrusage() failed");
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &usage.ru_maxrss, 1, MPI_LONG, MPI_SUM, PETSC_COMM_WORLD));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "peak %g\n", (double)usage.ru_maxrss * 1024 / 1e6));
  PetscCall(PCDestroy(&pc));
  PetscCall(MatDestroy(&A));
  return PetscFinalize();
}
