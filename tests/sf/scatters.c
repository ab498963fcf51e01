static const char help[] = "What PETSc builds on an SF: remapped, copied and embedded scatters, and the halos of DMs.\n"
                           "Run it with -sf_type nodeaware or -nodeaware.\n";

#include <nodeaware.h>
#include <petscdmda.h>
#include <petscdmstag.h>

#include "support/graphs.h"
#include "support/matrices.h"

enum {
  LOCAL = 40, /* entries of a vector on each rank */
  USES  = 3   /* the first use of an SF goes through the basic one */
};

static PetscErrorCode ExpectOurs(PetscSF sf)
{
  PetscSFNodeAwareStrategy strategy;

  return PetscSFNodeAwareGetStrategy(sf, &strategy);
}

/* Entry i of every rank's y comes from index 7 i of x, where the even ranks have reversed their part `remaps` times. */
static PetscErrorCode ExpectScattered(VecScatter scatter, Vec x, Vec y, int remaps)
{
  const PetscScalar *values;

  for (int use = 0; use < USES; use++) {
    PetscCall(VecSet(y, -1));
    PetscCall(VecScatterBegin(scatter, x, y, INSERT_VALUES, SCATTER_FORWARD));
    PetscCall(VecScatterEnd(scatter, x, y, INSERT_VALUES, SCATTER_FORWARD));
    PetscCall(VecGetArrayRead(y, &values));
    for (PetscInt i = 0; i < LOCAL; i++) {
      const PetscInt from = 7 * i % (LOCAL * PetscGlobalSize), owner = from / LOCAL;
      const PetscInt expected = remaps % 2 && owner % 2 == 0 ? owner * LOCAL + LOCAL - 1 - from % LOCAL : from;

      Expect(values[i] == expected, "Entry %" PetscInt_FMT " is wrong after %d remappings", i, remaps);
    }
    PetscCall(VecRestoreArrayRead(y, &values));
  }
  return ExpectOurs(scatter);
}

static PetscErrorCode CheckScatter(void)
{
  PetscInt   indices[LOCAL], map[LOCAL];
  Vec        x, y;
  IS         from;
  VecScatter scatter, copy;

  PetscFunctionBegin;
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, LOCAL, PETSC_DETERMINE, &x));
  PetscCall(VecCreateSeq(PETSC_COMM_SELF, LOCAL, &y));
  for (PetscInt i = 0; i < LOCAL; i++) {
    PetscCall(VecSetValue(x, PetscGlobalRank * LOCAL + i, PetscGlobalRank * LOCAL + i, INSERT_VALUES));
    indices[i] = 7 * i % (LOCAL * PetscGlobalSize);
    map[i]     = PetscGlobalRank % 2 ? i : LOCAL - 1 - i;
  }
  PetscCall(VecAssemblyBegin(x));
  PetscCall(VecAssemblyEnd(x));
  PetscCall(ISCreateGeneral(PETSC_COMM_SELF, LOCAL, indices, PETSC_USE_POINTER, &from));
  PetscCall(VecScatterCreate(x, from, y, NULL, &scatter));
  PetscCall(ExpectScattered(scatter, x, y, 0));
  PetscCall(PetscSFSetFromOptions(scatter));
  PetscCall(ExpectScattered(scatter, x, y, 0));
  PetscCall(VecScatterCopy(scatter, &copy));
  for (int remaps = 0; remaps < 3; remaps++) {
    if (remaps) PetscCall(VecScatterRemap(copy, map, NULL));
    PetscCall(ExpectScattered(copy, x, y, remaps));
  }
  PetscCall(VecScatterDestroy(&copy));
  PetscCall(VecScatterDestroy(&scatter));
  PetscCall(ISDestroy(&from));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckDerivedSFs(void)
{
  const PetscInt chosen[]    = {1, 2, 5};
  PetscInt       counters[8] = {0}, ones[8 * 16], tickets[8 * 16], leaf_count, bytes;
  PetscSF        sf, derived[3];
  PetscBool      relay;

  PetscFunctionBegin;
  PetscCall(CreatePatternSF(PETSC_COMM_WORLD, PETSCSFBASIC, PATTERN_SHARED, 8, &sf));
  PetscCall(PetscSFSetFromOptions(sf));
  PetscCall(PetscSFNodeAwareSetSplitBytes(sf, 24));
  PetscCall(ExpectBroadcasts(sf));
  PetscCall(PetscSFDuplicate(sf, PETSCSF_DUPLICATE_GRAPH, &derived[0]));
  PetscCall(PetscSFCreateEmbeddedRootSF(sf, 3, chosen, &derived[1]));
  PetscCall(PetscSFCreateEmbeddedLeafSF(sf, 3, chosen, &derived[2]));
  for (int i = 0; i < 3; i++) {
    PetscCall(ExpectBroadcasts(derived[i]));
    PetscCall(PetscSFNodeAwareGetSplitBytes(derived[i], &bytes));
    Expect(bytes == 24, "Derived SF %d lost its settings", i);
    PetscCall(PetscSFDestroy(&derived[i]));
  }
  PetscCall(PetscSFNodeAwareGetRelay(sf, &relay));
  Expect(!relay, "Relays are off by default");
  ExpectError(PETSC_ERR_ARG_OUTOFRANGE, PetscSFNodeAwareSetSplitBytes(sf, 0));
  ExpectError(PETSC_ERR_ARG_OUTOFRANGE, PetscSFNodeAwareSetStrategy(sf, (PetscSFNodeAwareStrategy)9));

  PetscCall(PetscSFGetGraph(sf, NULL, &leaf_count, NULL, NULL));
  for (PetscInt i = 0; i < leaf_count; i++) ones[i] = 1;
  PetscCall(PetscSFFetchAndOpBegin(sf, MPIU_INT, counters, ones, tickets, MPI_SUM));
  PetscCall(PetscSFFetchAndOpEnd(sf, MPIU_INT, counters, ones, tickets, MPI_SUM));
  Expect(counters[7] == PetscGlobalSize - 1, "Fetch-and-add counted %" PetscInt_FMT, counters[7]);

  /* A new graph on the same SF. */
  PetscCall(PetscSFSetGraph(sf, 3, 1, NULL, PETSC_COPY_VALUES, &(PetscSFNode){0, 2}, PETSC_COPY_VALUES));
  PetscCall(ExpectBroadcasts(sf));
  PetscCall(PetscSFDestroy(&sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Takes over the DM. In place and out of place, DMLocalToLocal() must restore the ghosts that DMGlobalToLocal() gives. */
static PetscErrorCode CheckHalo(DM dm)
{
  Vec       global, expected, local, other;
  PetscBool same, same_in_place;

  PetscFunctionBegin;
  PetscCall(DMSetUp(dm));
  PetscCall(DMCreateGlobalVector(dm, &global));
  PetscCall(DMCreateLocalVector(dm, &expected));
  PetscCall(VecDuplicate(expected, &local));
  PetscCall(VecDuplicate(expected, &other));
  for (uint64_t use = 0; use < USES; use++) {
    PetscCall(FillRandomly(global, use));
    PetscCall(DMGlobalToLocal(dm, global, INSERT_VALUES, expected));
    PetscCall(DMLocalToLocalBegin(dm, expected, INSERT_VALUES, other));
    PetscCall(DMLocalToLocalEnd(dm, expected, INSERT_VALUES, other));
    PetscCall(VecEqual(other, expected, &same));
    PetscCall(VecCopy(expected, local));
    PetscCall(DMLocalToLocalBegin(dm, local, INSERT_VALUES, local));
    PetscCall(DMLocalToLocalEnd(dm, local, INSERT_VALUES, local));
    PetscCall(VecEqual(local, expected, &same_in_place));
    Expect(same && same_in_place, "DMLocalToLocal() differs from DMGlobalToLocal()");
  }
  PetscCall(VecDestroy(&global));
  PetscCall(VecDestroy(&expected));
  PetscCall(VecDestroy(&local));
  PetscCall(VecDestroy(&other));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  const DMBoundaryType periodic = DM_BOUNDARY_PERIODIC;
  DM                   dm;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(CheckScatter());
  PetscCall(CheckDerivedSFs());
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, periodic, periodic, DMDA_STENCIL_BOX, 23, 31, PETSC_DECIDE, PETSC_DECIDE, 3,
                         2, NULL, NULL, &dm));
  PetscCall(CheckHalo(dm));
  PetscCall(DMStagCreate2d(PETSC_COMM_WORLD, periodic, periodic, 17, 19, PETSC_DECIDE, PETSC_DECIDE, 1, 1, 1,
                           DMSTAG_STENCIL_BOX, 1, NULL, NULL, &dm));
  /* Before, a DMStag has no DMLocalToLocal(). */
  PetscCall(PETSC_VERSION_GE(3, 22, 0) ? CheckHalo(dm) : DMDestroy(&dm));
  return FinishChecks();
}
