static const char help[] = "Broadcasts over PETSCSFNODEAWARE beside PETSc's basic SF.\n"
                           "On one node it varies the size; on several, the pattern and the strategy.\n";

#include <nodeaware.h>

#include "node/pool.h"
#include "support/graphs.h"
#include "support/timing.h"

enum {
  BASIC,
  AUTO,
  STANDARD,
  TWOSTEP,
  THREESTEP,
  CONTENDERS
};

/* Single timings on emulated nodes vary by 40%. */
enum {
  ROUNDS = 21
};

typedef struct {
  PetscSF      sf;
  PetscScalar *roots, *leaves;
} Case;

static PetscErrorCode Run(void *context)
{
  const Case *run = context;
  PetscInt    count;

  /* As in a solver. Values that never change would stay in the reader's cache, for an MPI that reads them in place. */
  PetscCall(PetscSFGetGraph(run->sf, &count, NULL, NULL, NULL));
  for (PetscInt i = 0; i < count; i += (PetscInt)(CACHE_LINE_BYTES / sizeof(PetscScalar))) run->roots[i] += 1;
  return Broadcast(run->sf, run->roots, run->leaves);
}

static PetscErrorCode Time(Pattern pattern, PetscInt count, int contenders, double turn_seconds, double seconds[])
{
  Case      cases[CONTENDERS];
  Contender runs[CONTENDERS];

  PetscFunctionBegin;
  for (int i = 0; i < contenders; i++) {
    PetscCall(
        CreatePatternSF(PETSC_COMM_WORLD, i == BASIC ? PETSCSFBASIC : PETSCSFNODEAWARE, pattern, count, &cases[i].sf));
    /* As in a matrix product. */
    PetscCall(PetscSFNodeAwareSetRelay(cases[i].sf, PETSC_TRUE));
    if (i > AUTO) PetscCall(PetscSFNodeAwareSetStrategy(cases[i].sf, (PetscSFNodeAwareStrategy)(i - AUTO)));
    PetscCall(ExpectBroadcasts(cases[i].sf));
    PetscCall(CreateSFArrays(cases[i].sf, &cases[i].roots, &cases[i].leaves));
    PetscCall(StampRoots(cases[i].sf, 1, cases[i].roots));
    runs[i] = (Contender){Run, &cases[i], 0};
  }
  PetscCall(TimeContenders(PETSC_COMM_WORLD, runs, contenders, ROUNDS, turn_seconds));
  for (int i = 0; i < contenders; i++) {
    seconds[i] = runs[i].seconds;
    PetscCall(PetscFree2(cases[i].roots, cases[i].leaves));
    PetscCall(PetscSFDestroy(&cases[i].sf));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UseOnce(void *context)
{
  Case once;

  PetscCall(CreatePatternSF(PETSC_COMM_WORLD, context, PATTERN_SHARED, 16, &once.sf));
  PetscCall(PetscSFSetFromOptions(once.sf));
  PetscCall(CreateSFArrays(once.sf, &once.roots, &once.leaves));
  PetscCall(Run(&once));
  PetscCall(PetscFree2(once.roots, once.leaves));
  return PetscSFDestroy(&once.sf);
}

static PetscErrorCode TimeSingleUse(void)
{
  Contender runs[] = {{UseOnce, PETSCSFBASIC, 0}, {UseOnce, PETSCSFNODEAWARE, 0}};

  PetscCall(TimeContenders(PETSC_COMM_WORLD, runs, 2, 9, 0.05));
  return Report("basic SF", runs[0].seconds, runs[1].seconds, "an SF made and used once");
}

static PetscErrorCode VarySize(void)
{
  const PetscInt counts[] = {1, 128, 2000, 100000};
  double         seconds[CONTENDERS];

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(counts); i++) {
    PetscCall(Time(PATTERN_SHARED, counts[i], AUTO + 1, 0.02, seconds));
    PetscCall(Report("basic SF", seconds[BASIC], seconds[AUTO], "%d values each way", (int)counts[i]));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode VaryPattern(void)
{
  const struct {
    const char *name;
    Pattern     pattern;
    PetscInt    count;
  } cases[] = {{"all pairs", PATTERN_ALL_PAIRS, 16}, {"all pairs", PATTERN_ALL_PAIRS, 4000},
               {"random", PATTERN_RANDOM, 16},       {"random", PATTERN_RANDOM, 4000},
               {"stencil", PATTERN_STENCIL, 16},     {"stencil", PATTERN_STENCIL, 20000}};
  double seconds[CONTENDERS];

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(cases); i++) {
    PetscCall(Time(cases[i].pattern, cases[i].count, CONTENDERS, 0.04, seconds));
    const double best = PetscMin(seconds[STANDARD], PetscMin(seconds[TWOSTEP], seconds[THREESTEP]));

    PetscCall(
        Report("basic SF", seconds[BASIC], seconds[AUTO], "%s, %d values a pair", cases[i].name, (int)cases[i].count));
    PetscCall(
        Report("our best strategy", best, seconds[AUTO], "%s, %d values a pair", cases[i].name, (int)cases[i].count));
  }
  return PETSC_SUCCESS;
}

int main(int argc, char **argv)
{
  MPI_Comm    node;
  PetscMPIInt node_size;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCallMPI(MPI_Comm_split_type(PETSC_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_size(node, &node_size));
  PetscCallMPI(MPI_Comm_free(&node));
  PetscCall(node_size == PetscGlobalSize ? VarySize() : VaryPattern());
  PetscCall(TimeSingleUse());
  return PetscFinalize();
}
