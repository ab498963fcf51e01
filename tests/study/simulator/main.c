static const char help[] = "Plans exchanges for virtual ranks, replays them on a simulated cluster, and prints CSV.\n"
                           "  -study poisson|elasticity|transposes|planning  -ranks N,N,...\n"
                           "  -size N (points along an edge of the grid; for planning, of a rank's box)\n"
                           "docs/study.md lists the options that describe the cluster.\n";

#include "network.h"
#include "ranks.h"
#include "studies.h"

enum {
  STUDY_POISSON,
  STUDY_ELASTICITY,
  STUDY_TRANSPOSES,
  STUDY_PLANNING,
  STUDY_COUNT
};

enum {
  MOST_RUNS = 32
};

int main(int argc, char **argv)
{
  const char *const names[STUDY_COUNT] = {"poisson", "elasticity", "transposes", "planning"};
  PetscInt          study = STUDY_POISSON, size = 16, ranks[MOST_RUNS] = {64}, count = MOST_RUNS, most = 0;

  PetscCall(RanksCountMemory());
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(MachineSetFromOptions());
  PetscCall(PetscOptionsGetEList(NULL, NULL, "-study", names, STUDY_COUNT, &study, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-size", &size, NULL));
  PetscCall(PetscOptionsGetIntArray(NULL, NULL, "-ranks", ranks, &count, NULL));
  PetscCheck(size > 1, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "-size must be 2 or more");
  count = PetscMax(count, 1);
  for (PetscInt i = 0; i < count; i++) {
    PetscCheck(ranks[i] > machine.node_size && ranks[i] % machine.node_size == 0 && !(ranks[i] & (ranks[i] - 1)),
               PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "-ranks takes powers of two that fill two nodes or more");
    most = PetscMax(most, ranks[i]);
  }
  PetscCall(NetworkCreate(most / machine.node_size));
  if (study == STUDY_TRANSPOSES) PetscCall(StudyTransposes(size, count, ranks));
  else if (study == STUDY_PLANNING) PetscCall(StudyPlanning(size, count, ranks));
  else PetscCall(StudyLevels(size, study == STUDY_ELASTICITY ? 3 : 1, count, ranks));
  return PetscFinalize();
}
