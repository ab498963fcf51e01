static const char help[] = "Broadcasts over PETSCSFNODEAWARE beside PETSc's basic and neighbor SFs.\n"
                           "On one node it varies the size; on several, the pattern and the strategy.\n";

#include <nodeaware.h>

#include "support/graphs.h"
#include "support/timing.h"

enum {
  BASIC,
  NEIGHBOR,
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

  return Broadcast(run->sf, run->roots, run->leaves);
}

static PetscErrorCode Time(Pattern pattern, PetscInt count, int contenders, double turn_seconds, double seconds[])
{
  Case      cases[CONTENDERS];
  Contender runs[CONTENDERS];

  PetscFunctionBegin;
  for (int i = 0; i < contenders; i++) {
    PetscCall(CreatePatternSF(PETSC_COMM_WORLD,
                              i == BASIC      ? PETSCSFBASIC
                              : i == NEIGHBOR ? PETSCSFNEIGHBOR
                                              : PETSCSFNODEAWARE,
                              pattern, count, &cases[i].sf));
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
  return PetscPrintf(PETSC_COMM_WORLD, "an SF used once, 16 values a pair: %.2f of basic's time (%.0f us)\n",
                     runs[1].seconds / runs[0].seconds, 1e6 * runs[0].seconds);
}

static PetscErrorCode VarySize(void)
{
  const PetscInt counts[] = {1, 16, 128, 2000, 100000};
  double         seconds[CONTENDERS];

  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%-28s %9s %9s %9s\n", "Broadcast, speed over basic", "basic us", "neighbor",
                        "nodeaware"));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(counts); i++) {
    PetscCall(Time(PATTERN_SHARED, counts[i], AUTO + 1, 0.02, seconds));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%6" PetscInt_FMT " %-21s %9.2f %9.2f %9.2f\n", counts[i],
                          "values each way", 1e6 * seconds[BASIC], seconds[BASIC] / seconds[NEIGHBOR],
                          seconds[BASIC] / seconds[AUTO]));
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

  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%-28s %9s %9s %6s %9s %8s %10s %13s\n", "Broadcast, speed over basic",
                        "basic us", "neighbor", "auto", "standard", "twostep", "threestep", "auto to best"));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(cases); i++) {
    PetscCall(Time(cases[i].pattern, cases[i].count, CONTENDERS, 0.04, seconds));
    const double basic = seconds[BASIC],
                 best  = PetscMin(seconds[STANDARD], PetscMin(seconds[TWOSTEP], seconds[THREESTEP]));

    PetscCall(PetscPrintf(
        PETSC_COMM_WORLD, "%-9s %5" PetscInt_FMT " %-12s %9.0f %9.2f %6.2f %9.2f %8.2f %10.2f %13.2f\n", cases[i].name,
        cases[i].count, "a pair", 1e6 * basic, basic / seconds[NEIGHBOR], basic / seconds[AUTO],
        basic / seconds[STANDARD], basic / seconds[TWOSTEP], basic / seconds[THREESTEP], seconds[AUTO] / best));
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
