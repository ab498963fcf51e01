/* Mixed exchanges, several in flight, with random delays on each rank. Every value is checked, and memory stays flat.
   Each result is that of stock PETSc for a fixed input, times a stamp that changes with every exchange.
   With -die_after, rank 1 kills itself during an exchange, after each rank has listed its shared memory. */
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/graphs.h"
#include "support/matrices.h"
#include "support/pencils.h"

enum {
  FORESTS    = 8,
  REQUESTS   = 10, /* more than a mailbox has slots */
  GRIDS      = 3,
  MAX_ITEMS  = 1 << 14,
  STAMPS     = 997,
  REPORTS    = 10,
  REPLANNING = 100, /* one round in this many replaces a forest */
  /* What the second half of a run may add, in KiB: queues still reach new lengths. */
  HEAP_GROWTH     = 512,
  RESIDENT_GROWTH = 2048
};

/* Sides 0 and 1 are the roots and the leaves. */
typedef struct {
  PetscSF      sf;
  PetscInt     counts[2];
  PetscScalar *inputs[2], *results[2];
} Forest;

typedef struct {
  Forest     *forest;
  int         target, stamp;
  PetscScalar sides[2][MAX_ITEMS];
} Request;

typedef struct {
  DM  dm;
  Vec fields[3];
} Grid;

static Random      common = {1}, own;
static Forest      forests[FORESTS];
static Request     requests[REQUESTS];
static Grid        grids[GRIDS];
static Mat         matrix;
static Vec         input, product, x, y;
static PetscScalar input_square;
static PetscInt    exchanges, die_after = PETSC_INT_MAX;

/* Mostly none. The longest outlast a writer's patience. */
static void Delay(void)
{
  const PetscInt chance = RandomBelow(&own, 4096);

  if (chance < 32) usleep((useconds_t)RandomBelow(&own, chance ? 100 : 4000));
}

static int NextStamp(void)
{
  return 1 + (int)(exchanges++ % STAMPS);
}

static PetscErrorCode Run(PetscErrorCode (*broadcast)(PetscSF, MPI_Datatype, const void *, void *, MPI_Op),
                          PetscErrorCode (*reduce)(PetscSF, MPI_Datatype, const void *, void *, MPI_Op),
                          Request *request)
{
  Delay();
  return request->target
             ? broadcast(request->forest->sf, MPIU_SCALAR, request->sides[0], request->sides[1], MPI_REPLACE)
             : reduce(request->forest->sf, MPIU_SCALAR, request->sides[1], request->sides[0], MPIU_SUM);
}

static PetscErrorCode CreateForest(int number)
{
  const Pattern  patterns[]      = {PATTERN_ALL_PAIRS, PATTERN_SHARED, PATTERN_RING};
  const PetscInt counts[FORESTS] = {1, 7, 300, 2, 2100, 40, 5, 600};
  Forest        *forest          = &forests[number];
  PetscSF        stock;

  PetscCall(CreatePatternSF(PETSC_COMM_WORLD, PETSCSFNODEAWARE, patterns[number % 3], counts[number], &forest->sf));
  PetscCall(PetscSFNodeAwareSetStrategy(forest->sf, (PetscSFNodeAwareStrategy)(number % 4)));
  PetscCall(PetscSFSetUp(forest->sf));
  if (forest->inputs[0]) return PETSC_SUCCESS;

  PetscCall(CreatePatternSF(PETSC_COMM_WORLD, PETSCSFBASIC, patterns[number % 3], counts[number], &stock));
  PetscCall(PetscSFGetGraph(stock, &forest->counts[0], &forest->counts[1], NULL, NULL));
  PetscCall(CreateSFArrays(stock, &forest->inputs[0], &forest->inputs[1]));
  PetscCall(CreateSFArrays(stock, &forest->results[0], &forest->results[1]));
  for (int side = 0; side < 2; side++) {
    Expect(forest->counts[side] <= MAX_ITEMS, "There are too many ranks");
    for (PetscInt i = 0; i < forest->counts[side]; i++)
      forest->inputs[side][i] = (PetscReal)(1 + RandomBelow(&own, 999));
  }
  PetscCall(Broadcast(stock, forest->inputs[0], forest->results[1]));
  PetscCall(PetscSFReduceBegin(stock, MPIU_SCALAR, forest->inputs[1], forest->results[0], MPIU_SUM));
  PetscCall(PetscSFReduceEnd(stock, MPIU_SCALAR, forest->inputs[1], forest->results[0], MPIU_SUM));
  return PetscSFDestroy(&stock);
}

static PetscErrorCode Begin(Request *request, Forest *forest, int target)
{
  request->forest = forest;
  request->target = target;
  request->stamp  = NextStamp();
  for (PetscInt i = 0; i < forest->counts[!target]; i++)
    request->sides[!target][i] = forest->inputs[!target][i] * (PetscReal)request->stamp;
  PetscCall(PetscArrayzero(request->sides[target], forest->counts[target]));
  return Run(PetscSFBcastBegin, PetscSFReduceBegin, request);
}

static PetscErrorCode End(Request *request)
{
  const Forest *forest = request->forest;
  const int     target = request->target;

  PetscCall(Run(PetscSFBcastEnd, PetscSFReduceEnd, request));
  for (PetscInt i = 0; i < forest->counts[target]; i++)
    Expect(request->sides[target][i] == forest->results[target][i] * (PetscReal)request->stamp,
           "Forest %d gave a wrong value near exchange %" PetscInt_FMT, (int)(forest - forests), exchanges);
  return PETSC_SUCCESS;
}

static PetscErrorCode ExpectClose(PetscScalar value, PetscScalar expected, const char what[])
{
  Expect(PetscAbsScalar(value - expected) <= 1000 * PETSC_MACHINE_EPSILON * (STAMPS + PetscAbsScalar(expected)),
         "Exchange %" PetscInt_FMT " gave a wrong %s", exchanges, what);
  return PETSC_SUCCESS;
}

static PetscErrorCode MultiplyOrSum(bool multiplies)
{
  const PetscReal    stamp = NextStamp();
  const PetscScalar *values, *expected;
  PetscScalar        dot;
  PetscInt           count;

  PetscCall(VecAXPBY(x, stamp, 0, input));
  Delay();
  if (!multiplies) {
    PetscCall(VecDot(x, input, &dot));
    return ExpectClose(dot, stamp * input_square, "sum");
  }
  PetscCall(MatMult(matrix, x, y));
  PetscCall(VecGetLocalSize(y, &count));
  PetscCall(VecGetArrayRead(y, &values));
  PetscCall(VecGetArrayRead(product, &expected));
  for (PetscInt i = 0; i < count; i++) PetscCall(ExpectClose(values[i], stamp * expected[i], "product"));
  PetscCall(VecRestoreArrayRead(product, &expected));
  return VecRestoreArrayRead(y, &values);
}

/* A line for each rank: the label, its process, and the files that it has mapped for sharing. */
static PetscErrorCode ListSharedFiles(const char label[])
{
  char  line[PETSC_MAX_PATH_LEN];
  FILE *maps = fopen("/proc/self/maps", "r");

  Expect(maps, "Cannot list the memory");
  PetscCall(PetscSynchronizedPrintf(PETSC_COMM_WORLD, "%s %d", label, (int)getpid()));
  while (fgets(line, sizeof(line), maps)) {
    const char *path = strchr(line, '/');

    if (path && strstr(line, " rw-s "))
      PetscCall(PetscSynchronizedPrintf(PETSC_COMM_WORLD, " %.*s", (int)strcspn(path, " \n"), path));
  }
  (void)fclose(maps);
  PetscCall(PetscSynchronizedPrintf(PETSC_COMM_WORLD, "\n"));
  return PetscSynchronizedFlush(PETSC_COMM_WORLD, PETSC_STDOUT);
}

static PetscErrorCode DieIfDue(void)
{
  if (exchanges < die_after) return PETSC_SUCCESS;
  die_after = PETSC_INT_MAX;
  PetscCall(ListSharedFiles("end"));
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  if (PetscGlobalRank != 1) return PETSC_SUCCESS;
  /* The launcher has to pass the lists on first. */
  usleep(300000);
  return raise(SIGKILL) ? PETSC_ERR_SYS : PETSC_SUCCESS;
}

/* Scatters begin, then transposes. Products and sums come between, and each rank ends the scatters in its own order. */
static PetscErrorCode RunRound(void)
{
  const PetscInt count = 1 + RandomBelow(&common, REQUESTS), grid_count = RandomBelow(&common, GRIDS + 1);
  const PetscInt first_grid = RandomBelow(&common, GRIDS), from = RandomBelow(&common, 3);
  const PetscInt to    = (from + 1 + RandomBelow(&common, 2)) % 3;
  const bool     burst = !RandomBelow(&common, 8);
  Request       *open[REQUESTS];
  int            stamps[GRIDS];

  for (PetscInt i = 0, choice = 0; i < count; i++) {
    if (!i || !burst) choice = RandomBelow(&common, 2 * FORESTS);
    PetscCall(Begin(open[i] = &requests[i], &forests[choice / 2], (int)(choice % 2)));
  }
  for (PetscInt i = 0; i < grid_count; i++) {
    const Grid *grid = &grids[(first_grid + i) % GRIDS];

    PetscCall(StampField(grid->fields[from], stamps[i] = NextStamp()));
    Delay();
    PetscCall(DMPencilTransposeBegin(grid->dm, grid->fields[from], grid->fields[to]));
  }
  PetscCall(DieIfDue());
  for (PetscInt i = RandomBelow(&common, 5); i > 0; i--) PetscCall(MultiplyOrSum(RandomBelow(&common, 2)));
  for (PetscInt left = count; left > 0; left--) {
    const PetscInt next = RandomBelow(&own, left);

    PetscCall(End(open[next]));
    open[next] = open[left - 1];
  }
  for (PetscInt i = 0; i < grid_count; i++) {
    const Grid *grid = &grids[(first_grid + i) % GRIDS];

    Delay();
    PetscCall(DMPencilTransposeEnd(grid->dm, grid->fields[from], grid->fields[to]));
    PetscCall(ExpectField(grid->fields[to], stamps[i]));
  }
  if (RandomBelow(&common, REPLANNING)) return PETSC_SUCCESS;
  const int replaced = (int)RandomBelow(&common, FORESTS);
  PetscCall(PetscSFDestroy(&forests[replaced].sf));
  return CreateForest(replaced);
}

static PetscErrorCode CreateObjects(void)
{
  const DMPencilBackend backends[GRIDS] = {DM_PENCIL_BACKEND_SHARED, DM_PENCIL_BACKEND_AGGREGATED,
                                           DM_PENCIL_BACKEND_PIPELINED};
  PetscLayout           layout;

  for (int i = 0; i < FORESTS; i++) PetscCall(CreateForest(i));
  for (int i = 0; i < GRIDS; i++) {
    PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){7, 6 + i, 5}, 1, PETSC_DECIDE, PETSC_DECIDE, &grids[i].dm));
    PetscCall(DMPencilSetBackends(grids[i].dm, backends[i], DM_PENCIL_BACKEND_AUTO));
    PetscCall(DMSetUp(grids[i].dm));
    for (int alignment = 0; alignment < 3; alignment++) {
      DM sibling;

      PetscCall(DMPencilGetAligned(grids[i].dm, (DMDirection)alignment, &sibling));
      PetscCall(DMCreateGlobalVector(sibling, &grids[i].fields[alignment]));
    }
  }
  PetscCall(CreateStencil(PETSC_COMM_WORLD, (Stencil){.size = {8, 8, 8}, .dof = 1, .box = PETSC_TRUE}, &matrix));
  PetscCall(MatCreateVecs(matrix, &input, &product));
  PetscCall(FillRandomly(input, 1));
  PetscCall(MatMult(matrix, input, product));
  PetscCall(VecDot(input, input, &input_square));
  PetscCall(MatConvert(matrix, MATDISTDIAG, MAT_INPLACE_MATRIX, &matrix));
  /* This type sums through shared memory. */
  PetscCall(VecCreate(PETSC_COMM_WORLD, &x));
  PetscCall(VecGetLayout(input, &layout));
  PetscCall(VecSetLayout(x, layout));
  PetscCall(VecSetType(x, VECPENCIL));
  return VecDuplicate(x, &y);
}

static PetscErrorCode DestroyObjects(void)
{
  for (int i = 0; i < FORESTS; i++) {
    PetscCall(PetscSFDestroy(&forests[i].sf));
    PetscCall(PetscFree2(forests[i].inputs[0], forests[i].inputs[1]));
    PetscCall(PetscFree2(forests[i].results[0], forests[i].results[1]));
  }
  for (int i = 0; i < GRIDS; i++) {
    for (int alignment = 0; alignment < 3; alignment++) PetscCall(VecDestroy(&grids[i].fields[alignment]));
    PetscCall(DMDestroy(&grids[i].dm));
  }
  PetscCall(VecDestroy(&input));
  PetscCall(VecDestroy(&product));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  return MatDestroy(&matrix);
}

/* The most KiB that a rank has had from PetscMalloc(), and resident. */
static PetscErrorCode Report(PetscLogDouble peaks[2])
{
  struct rusage usage;

  PetscCall(PetscMallocGetMaximumUsage(&peaks[0]));
  Expect(!getrusage(RUSAGE_SELF, &usage), "Cannot measure the memory");
  peaks[0] /= 1024;
  peaks[1] = (PetscLogDouble)usage.ru_maxrss;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, peaks, 2, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD));
  return PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt_FMT " exchanges: peaks of %.0f KiB allocated, %.0f KiB resident\n",
                     exchanges, peaks[0], peaks[1]);
}

int main(int argc, char **argv)
{
  PetscInt       wanted = 1000000;
  PetscLogDouble peaks[REPORTS][2];

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-exchanges", &wanted, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-die_after", &die_after, NULL));
  if (die_after < PETSC_INT_MAX) PetscCall(ListSharedFiles("start"));
  PetscCall(NodeAwareInitializePackage());
  own.state = 100 + (uint64_t)PetscGlobalRank;
  PetscCall(CreateObjects());
  for (int report = 0; report < REPORTS; report++) {
    while (exchanges < wanted / REPORTS * (report + 1)) PetscCall(RunRound());
    PetscCall(Report(peaks[report]));
  }
  const PetscLogDouble *half = peaks[REPORTS / 2 - 1], *end = peaks[REPORTS - 1];
  Expect(end[0] - half[0] <= HEAP_GROWTH, "The allocated memory keeps growing");
#ifndef __SANITIZE_ADDRESS__ /* it holds freed memory back */
  Expect(end[1] - half[1] <= RESIDENT_GROWTH, "The resident memory keeps growing");
#endif
  PetscCall(DestroyObjects());
  return FinishChecks();
}
