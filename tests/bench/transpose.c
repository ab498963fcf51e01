static const char help[] = "The Y-Z transpose of a pencil DM beside a VecScatter and a plain copy of the same bytes.\n";

#include "support/pencils.h"
#include "support/timing.h"

enum {
  BACKENDS = 5,
  ROUNDS   = 11
};

/* The first two are back ends. */
enum {
  SHARED,
  ALLTOALLV,
  COPY,
  SCATTER,
  CONTENDERS
};

static const PetscInt axis_contiguous[3][3] = {{0, 1, 2}, {1, 2, 0}, {2, 0, 1}};

typedef struct {
  DM         dm;
  Vec        fields[3];
  VecScatter scatter;
} Case;

static PetscErrorCode CreateCase(PetscInt size, PetscInt rows, DMPencilBackend backend, const PetscInt orders[3][3],
                                 Case *run)
{
  PetscFunctionBegin;
  *run = (Case){0};
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){size, size, size}, 1, rows, PETSC_DECIDE, &run->dm));
  PetscCall(DMPencilSetBackends(run->dm, backend, DM_PENCIL_BACKEND_AUTO));
  if (backend == DM_PENCIL_BACKEND_AUTO) PetscCall(DMPencilSetAutotune(run->dm, DM_PENCIL_AUTOTUNE_TRANSPOSES, NULL));
  for (int i = 0; orders && i < 3; i++) PetscCall(DMPencilSetMemoryOrder(run->dm, (DMDirection)i, orders[i]));
  PetscCall(DMSetUp(run->dm));
  for (int i = 0; i < 3; i++) {
    DM sibling;

    PetscCall(DMPencilGetAligned(run->dm, (DMDirection)i, &sibling));
    PetscCall(DMCreateGlobalVector(sibling, &run->fields[i]));
    PetscCall(VecSet(run->fields[i], 1));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyCase(Case *run)
{
  for (int i = 0; i < 3; i++) PetscCall(VecDestroy(&run->fields[i]));
  PetscCall(VecScatterDestroy(&run->scatter));
  return DMDestroy(&run->dm);
}

static PetscErrorCode Transpose(void *context)
{
  const Case *run = context;

  return DMPencilTranspose(run->dm, run->fields[1], run->fields[2]);
}

static PetscErrorCode Tour(void *context)
{
  const int   stops[] = {0, 1, 2, 1, 0};
  const Case *run     = context;

  for (int i = 0; i < 4; i++) PetscCall(DMPencilTranspose(run->dm, run->fields[stops[i]], run->fields[stops[i + 1]]));
  return PETSC_SUCCESS;
}

static PetscErrorCode Copy(void *context)
{
  const Case *run = context;

  return VecCopy(run->fields[1], run->fields[2]);
}

static PetscErrorCode Scatter(void *context)
{
  const Case *run = context;

  PetscCall(VecScatterBegin(run->scatter, run->fields[1], run->fields[2], INSERT_VALUES, SCATTER_FORWARD));
  return VecScatterEnd(run->scatter, run->fields[1], run->fields[2], INSERT_VALUES, SCATTER_FORWARD);
}

/* A transpose of each entry's own global number tells where the scatter must fetch from. */
static PetscErrorCode CreateScatter(Case *run)
{
  PetscScalar *values;
  PetscInt     first, end, *sources;
  IS           from;

  PetscFunctionBegin;
  PetscCall(VecGetOwnershipRange(run->fields[1], &first, &end));
  PetscCall(VecGetArray(run->fields[1], &values));
  for (PetscInt i = first; i < end; i++) values[i - first] = (PetscReal)i;
  PetscCall(VecRestoreArray(run->fields[1], &values));
  PetscCall(Transpose(run));
  PetscCall(VecGetLocalSize(run->fields[2], &end));
  PetscCall(PetscMalloc1(end, &sources));
  PetscCall(VecGetArray(run->fields[2], &values));
  for (PetscInt i = 0; i < end; i++) sources[i] = (PetscInt)PetscRealPart(values[i]);
  PetscCall(VecRestoreArray(run->fields[2], &values));
  PetscCall(ISCreateGeneral(PETSC_COMM_WORLD, end, sources, PETSC_OWN_POINTER, &from));
  PetscCall(VecScatterCreate(run->fields[1], from, run->fields[2], NULL, &run->scatter));
  PetscCall(ISDestroy(&from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CompareBackends(PetscInt size, bool contiguous)
{
  const char *const peers[] = {NULL, "MPI_Alltoallv", "a plain copy", "VecScatter"};
  Case              cases[COPY];
  Contender         runs[CONTENDERS];

  PetscFunctionBegin;
  for (int i = 0; i < COPY; i++) {
    PetscCall(CreateCase(size, 1, (DMPencilBackend)(DM_PENCIL_BACKEND_SHARED + i), contiguous ? axis_contiguous : NULL,
                         &cases[i]));
    runs[i] = (Contender){Transpose, &cases[i], 0};
  }
  PetscCall(CreateScatter(&cases[1]));
  runs[COPY]    = (Contender){Copy, &cases[1], 0};
  runs[SCATTER] = (Contender){Scatter, &cases[1], 0};
  PetscCall(StampField(cases[0].fields[1], 1));
  PetscCall(TimeContenders(PETSC_COMM_WORLD, runs, CONTENDERS, ROUNDS, 0.02));
  PetscCall(ExpectField(cases[0].fields[2], 1));
  for (int i = 1; i < CONTENDERS; i++)
    PetscCall(
        Report(peers[i], runs[i].seconds, runs[0].seconds, "%d^3%s", (int)size, contiguous ? ", axis-contiguous" : ""));
  for (int i = 0; i < COPY; i++) PetscCall(DestroyCase(&cases[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindWorstOrders(PetscInt size)
{
  Contender worst[2] = {{.seconds = 0}, {.seconds = 1}};

  PetscFunctionBegin;
  for (int pair = 0; pair < 36; pair++) {
    PetscInt orders[3][3] = {{0, 1, 2}};
    Case     run;

    for (int i = 1, choice = pair; i < 3; i++, choice /= 6) {
      orders[i][0] = choice % 3;
      orders[i][1] = (orders[i][0] + 1 + choice / 3 % 2) % 3;
      orders[i][2] = 3 - orders[i][0] - orders[i][1];
    }
    PetscCall(CreateCase(size, 1, DM_PENCIL_BACKEND_SHARED, orders, &run));
    Contender runs[] = {{Transpose, &run, 0}, {Copy, &run, 0}};
    PetscCall(TimeContenders(PETSC_COMM_WORLD, runs, 2, ROUNDS, 0.002));
    if (runs[0].seconds / runs[1].seconds > worst[0].seconds / worst[1].seconds) memcpy(worst, runs, sizeof(runs));
    PetscCall(DestroyCase(&run));
  }
  PetscCall(Report("a plain copy", worst[1].seconds, worst[0].seconds, "%d^3, the worst memory orders", (int)size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The tuned DM against all candidates of one node, on both slabs. */
static PetscErrorCode CheckTuning(PetscInt size)
{
  enum {
    COUNT = 1 + 2 * (BACKENDS - 1)
  };
  Case      cases[COUNT];
  Contender runs[COUNT];
  double    best = PETSC_MAX_REAL;

  PetscFunctionBegin;
  for (int i = 0; i < COUNT; i++) {
    PetscCall(CreateCase(size,
                         !i      ? PETSC_DECIDE
                         : i % 2 ? 1
                                 : PetscGlobalSize,
                         (DMPencilBackend)((i + 1) / 2), NULL, &cases[i]));
    runs[i] = (Contender){Tour, &cases[i], 0};
  }
  PetscCall(TimeContenders(PETSC_COMM_WORLD, runs, COUNT, ROUNDS, 0.02));
  for (int i = 1; i < COUNT; i++) best = PetscMin(best, runs[i].seconds);
  PetscCall(Report("our best candidate", best, runs[0].seconds, "%d^3, tuned", (int)size));
  for (int i = 0; i < COUNT; i++) PetscCall(DestroyCase(&cases[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  for (int i = 0; i < 4; i++) PetscCall(CompareBackends(i < 2 ? 256 : 64, i % 2));
  PetscCall(FindWorstOrders(64));
  PetscCall(CheckTuning(64));
  PetscCall(CheckTuning(192));
  return PetscFinalize();
}
