static const char help[] = "Counts from outside, through MPI's profiling interface, what one transpose sends.\n";

#include <nodeaware.h>

#include "support/check.h"

#undef MPI_Isend

enum {
  NODE_SIZE = 2
};

static int counts[2];

/* Every communicator here has the world's ranks. */
PETSC_EXTERN int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                           MPI_Request *request)
{
  counts[dest / NODE_SIZE == PetscGlobalRank / NODE_SIZE]++;
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int main(int argc, char **argv)
{
  DM  dm, sibling;
  Vec from, to;
  int sums[2];

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){12, 12, 12}, 1, 1, PETSC_DECIDE, &dm));
  PetscCall(DMSetFromOptions(dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilGetAligned(dm, DM_Z, &sibling));
  PetscCall(DMCreateGlobalVector(dm, &from));
  PetscCall(DMCreateGlobalVector(sibling, &to));
  /* The first one plans. */
  for (int i = 0; i < 2; i++) {
    counts[0] = counts[1] = 0;
    PetscCall(DMPencilTranspose(dm, from, to));
  }
  PetscCallMPI(MPI_Allreduce(counts, sums, 2, MPI_INT, MPI_SUM, PETSC_COMM_WORLD));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d messages between nodes, %d inside\n", sums[0], sums[1]));
  PetscCall(VecDestroy(&from));
  PetscCall(VecDestroy(&to));
  PetscCall(DMDestroy(&dm));
  return FinishChecks();
}
