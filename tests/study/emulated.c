static const char help[] =
    "Counts, through MPI's profiling interface, what the study's exchanges send between real nodes.\n"
    "  -size N (points along an edge)  -node_size N\n";

#include <nodeaware.h>

#include "support/graphs.h"
#include "support/halos.h"
#include "support/hierarchy.h"

#undef MPI_Isend

static PetscInt node_size = 8;
static int      counts[2]; /* messages and scalars */

/* Every communicator here has the world's ranks. */
PETSC_EXTERN int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                           MPI_Request *request)
{
  int bytes;

  PMPI_Type_size(datatype, &bytes);
  if (dest / node_size != PetscGlobalRank / node_size) {
    counts[0]++;
    counts[1] += count * bytes / (int)sizeof(PetscScalar);
  }
  return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

static PetscErrorCode CreateSF(const RankHalo *halo, PetscSF *sf)
{
  const GhostList *ghosts = &halo->needed;
  PetscSFNode     *roots;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(ghosts->total, &roots));
  for (PetscMPIInt i = 0; i < ghosts->count; i++)
    for (PetscInt j = ghosts->offsets[i]; j < ghosts->offsets[i + 1]; j++)
      roots[j] = (PetscSFNode){ghosts->ranks[i], ghosts->places[j]};
  PetscCall(PetscSFCreate(PETSC_COMM_WORLD, sf));
  PetscCall(PetscSFSetType(*sf, PETSCSFNODEAWARE));
  PetscCall(PetscSFSetGraph(*sf, halo->columns, ghosts->total, NULL, PETSC_OWN_POINTER, roots, PETSC_OWN_POINTER));
  PetscCall(PetscSFSetUp(*sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Prints the first columns of the simulator's CSV, in which an item is a double. */
static PetscErrorCode CountLevel(const Hierarchy *hierarchy, PetscInt level)
{
  const char *const strategies[] = {"standard", "twostep", "threestep"};
  RankHalo         *halos;
  PetscSF           sf;
  PetscScalar      *roots, *leaves;

  PetscFunctionBegin;
  PetscCall(
      HalosCreate(hierarchy->A[level], hierarchy->owners[level], hierarchy->owners[level], PetscGlobalSize, &halos));
  PetscCall(CreateSF(&halos[PetscGlobalRank], &sf));
  PetscCall(CreateSFArrays(sf, &roots, &leaves));
  for (int i = 0; i < 3; i++) {
    int sums[2];

    PetscCall(PetscSFNodeAwareSetStrategy(sf, (PetscSFNodeAwareStrategy)(i + 1)));
    /* The first one plans. */
    for (int round = 0; round < 2; round++) {
      counts[0] = counts[1] = 0;
      PetscCall(Broadcast(sf, roots, leaves));
    }
    PetscCallMPI(MPI_Allreduce(counts, sums, 2, MPI_INT, MPI_SUM, PETSC_COMM_WORLD));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d,%d,A,%s,%d,%d\n", PetscGlobalSize, (int)level, strategies[i], sums[0],
                          sums[1] * (int)sizeof(double)));
  }
  PetscCall(PetscFree2(roots, leaves));
  PetscCall(PetscSFDestroy(&sf));
  PetscCall(HalosDestroy(PetscGlobalSize, &halos));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt  size = 16;
  Hierarchy hierarchy;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-size", &size, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-node_size", &node_size, NULL));
  PetscCall(HierarchyCreate(size, 1, &hierarchy));
  PetscCall(HierarchyPartition(&hierarchy, PetscGlobalSize));
  for (PetscInt level = 0; level < hierarchy.count - 1; level++) PetscCall(CountLevel(&hierarchy, level));
  PetscCall(HierarchyDestroy(&hierarchy));
  return PetscFinalize();
}
