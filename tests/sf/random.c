static const char help[] = "Seeded random graphs, units and operations: every strategy must give the basic SF's bits.\n"
                           "  -seeds N, -first_seed N\n"
                           "  -delays    sleep at random between the calls\n"
                           "  -split     work on the odd and the even ranks apart, in reverse order\n";

#include <nodeaware.h>
#include <petsc/private/sfimpl.h>
#include <unistd.h>

#include "support/check.h"

enum {
  BATCH      = 10, /* more than a mailbox has slots */
  MAX_UNITS  = 9,
  UNIT_BYTES = 48
};

typedef struct {
  MPI_Datatype type;
  size_t       bytes;
  bool         is_real;
  int          op_count;
  MPI_Op       ops[7];
} Unit;

typedef struct {
  const Unit *unit;
  MPI_Op      op;
  bool        reduces;
  PetscSF     sf;
  char       *source, *target, *expected;
  size_t      target_bytes;
} Job;

static PetscBool delays;

static void Subtract(void *from, void *to, int *count, MPI_Datatype *type)
{
  for (int i = 0; i < *count; i++) ((unsigned *)to)[i] = 3 * ((unsigned *)to)[i] - ((unsigned *)from)[i];
}

static MPI_Datatype Repeat(int count, MPI_Datatype type)
{
  MPI_Datatype result;

  MPI_Type_contiguous(count, type, &result);
  MPI_Type_commit(&result);
  return result;
}

/* The first three types are derived, and the fourth unit has a user's operation. */
static PetscErrorCode CreateUnits(Unit units[MAX_UNITS])
{
  MPI_Op subtract;

  PetscCallMPI(MPI_Op_create(Subtract, 0, &subtract));
  units[0] = (Unit){Repeat(3, MPIU_SCALAR), 3 * sizeof(PetscScalar), true, 3, {MPI_REPLACE, MPI_SUM, MPI_PROD}};
  units[1] = (Unit){Repeat(5, MPI_CHAR), 5, false, 1, {MPI_REPLACE}};
  units[2] = (Unit){Repeat(2, MPIU_INT), 2 * sizeof(PetscInt), false, 1, {MPI_REPLACE}};
  units[3] = (Unit){MPI_UNSIGNED, sizeof(unsigned), false, 2, {subtract, MPI_SUM}};
  units[4] = (Unit){MPIU_SCALAR, sizeof(PetscScalar), true, 2, {MPI_REPLACE, MPI_SUM}};
  units[5] = (Unit){MPIU_REAL, sizeof(PetscReal), true, 4, {MPI_SUM, MPI_MAX, MPI_MIN, MPI_PROD}};
  units[6] = (Unit){
      MPIU_INT, sizeof(PetscInt), false, 7, {MPI_REPLACE, MPI_SUM, MPI_MAX, MPI_MIN, MPI_LOR, MPI_BAND, MPI_BXOR}};
  units[7] = (Unit){MPI_2INT, 2 * sizeof(int), false, 2, {MPI_MAXLOC, MPI_MINLOC}};
  units[8] = (Unit){MPI_SIGNED_CHAR, 1, false, 3, {MPI_REPLACE, MPI_MAX, MPI_BOR}};
  return PETSC_SUCCESS;
}

static PetscInt RootCount(uint64_t seed, PetscInt rank)
{
  Random random = {seed * 1000 + (uint64_t)rank};

  return RandomBelow(&random, 5) ? 1 + RandomBelow(&random, seed % 2 ? 20 : 600) : 0;
}

/* Leaves with gaps, repeats or neither; roots in runs or scattered; some ranks with no leaves or no roots. */
static PetscErrorCode CreateGraph(MPI_Comm comm, uint64_t seed, PetscSF *sf)
{
  PetscMPIInt  rank, size;
  PetscSFNode *remotes;
  PetscInt    *places, count = 0, place = 0;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  Random         random = {seed * 7919 + (uint64_t)rank};
  const PetscInt wanted = RandomBelow(&random, 6) ? RandomBelow(&random, 900) : 0, longest_run = seed % 3 ? 60 : 1;
  const bool     gaps = seed % 4 == 1, repeats = seed % 4 == 2, in_order = seed % 4 == 3;

  PetscCall(PetscMalloc2(wanted, &remotes, wanted, &places));
  for (PetscInt attempt = 0; attempt < (in_order ? size : wanted) && count < wanted; attempt++) {
    const PetscInt owner = in_order ? attempt : RandomBelow(&random, size), roots = RootCount(seed, owner);
    PetscInt       index = RandomBelow(&random, roots), run = 1 + RandomBelow(&random, longest_run);

    for (; run-- && index < roots && count < wanted && !(in_order && owner == rank); index++, count++) {
      remotes[count] = (PetscSFNode){owner, index};
      places[count]  = place;
      place += repeats ? RandomBelow(&random, 2) : 1 + (gaps && !RandomBelow(&random, 9));
    }
  }
  PetscCall(PetscSFCreate(comm, sf));
  PetscCall(PetscSFSetType(*sf, PETSCSFBASIC));
  (*sf)->allow_multi_leaves = PETSC_TRUE;
  PetscCall(PetscSFSetGraph(*sf, RootCount(seed, rank), count, places, PETSC_COPY_VALUES, remotes, PETSC_COPY_VALUES));
  PetscCall(PetscFree2(remotes, places));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateData(const Unit *unit, PetscInt count, Random *random, char **data)
{
  const size_t bytes = (size_t)count * unit->bytes;

  PetscCall(PetscMalloc1(bytes + UNIT_BYTES, data));
  /* Reals of many sizes, so that any other order of a sum shows in its bits. */
  for (size_t i = 0; unit->is_real && i < bytes / sizeof(PetscReal); i++)
    ((PetscReal *)*data)[i] = (PetscReal)ldexp(RandomSigned(random), (int)RandomBelow(random, 8) - 3);
  for (size_t i = 0; !unit->is_real && i < bytes; i++) (*data)[i] = (char)(i % 4 == 3 ? 0 : RandomBelow(random, 128));
  return PETSC_SUCCESS;
}

static PetscErrorCode Begin(const Job *job, PetscSF sf, char *target)
{
  return (job->reduces ? PetscSFReduceBegin : PetscSFBcastBegin)(sf, job->unit->type, job->source, target, job->op);
}

static PetscErrorCode End(const Job *job, PetscSF sf, char *target)
{
  return (job->reduces ? PetscSFReduceEnd : PetscSFBcastEnd)(sf, job->unit->type, job->source, target, job->op);
}

/* `shared` draws the same numbers on all ranks, and `own` does not. */
static PetscErrorCode CreateJob(PetscSF basic, PetscSF sf, const Unit units[], Random *shared, Random *own, Job *job)
{
  PetscInt roots, highest_leaf;

  PetscFunctionBegin;
  PetscCall(PetscSFGetGraph(basic, &roots, NULL, NULL, NULL));
  PetscCall(PetscSFGetLeafRange(basic, NULL, &highest_leaf));
  *job         = (Job){.unit = &units[RandomBelow(shared, MAX_UNITS)], .sf = sf};
  job->op      = job->unit->ops[RandomBelow(shared, job->unit->op_count)];
  job->reduces = RandomBelow(shared, 2);

  const PetscInt leaves = PetscMax(highest_leaf + 1, 0);
  job->target_bytes     = (size_t)(job->reduces ? roots : leaves) * job->unit->bytes;
  PetscCall(CreateData(job->unit, job->reduces ? leaves : roots, own, &job->source));
  PetscCall(CreateData(job->unit, job->reduces ? roots : leaves, own, &job->target));
  if (job->reduces && job->op == MPI_REPLACE) {
    /* PETSc leaves open which of a root's leaves wins, so they all get one value. */
    PetscCall(CreateData(job->unit, roots, own, &job->expected));
    PetscCall(PetscSFBcastBegin(basic, job->unit->type, job->expected, job->source, MPI_REPLACE));
    PetscCall(PetscSFBcastEnd(basic, job->unit->type, job->expected, job->source, MPI_REPLACE));
    PetscCall(PetscFree(job->expected));
  } else if (RandomBelow(shared, 2)) {
    /* The operation is each rank's own business. */
    const MPI_Op op = job->unit->ops[RandomBelow(own, job->unit->op_count)];

    if (!job->reduces || op != MPI_REPLACE) job->op = op;
  }
  PetscCall(PetscMalloc1(job->target_bytes + 1, &job->expected));
  PetscCall(PetscMemcpy(job->expected, job->target, job->target_bytes));
  PetscCall(Begin(job, basic, job->expected));
  PetscCall(End(job, basic, job->expected));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* All ranks begin the jobs in one order. Each ends them in its own, some of them before later ones begin. */
static PetscErrorCode RunBatch(Job jobs[], int count, bool in_any_order, Random *own, const char what[])
{
  Job *open[BATCH];
  int  begun = 0, open_count = 0;

  PetscFunctionBegin;
  while (begun < count || open_count) {
    if (delays && !RandomBelow(own, 4)) usleep((useconds_t)RandomBelow(own, 3000));
    if (begun < count && (!open_count || (in_any_order && RandomBelow(own, 5)))) {
      PetscCall(Begin(&jobs[begun], jobs[begun].sf, jobs[begun].target));
      open[open_count++] = &jobs[begun++];
      continue;
    }
    const PetscInt pick = RandomBelow(own, open_count);
    Job           *job  = open[pick];

    open[pick] = open[--open_count];
    PetscCall(End(job, job->sf, job->target));
    Expect(!memcmp(job->target, job->expected, job->target_bytes),
           "%s: %s of %zu-byte units differs from the basic SF's", what, job->reduces ? "a reduction" : "a broadcast",
           job->unit->bytes);
    PetscCall(PetscFree(job->source));
    PetscCall(PetscFree(job->target));
    PetscCall(PetscFree(job->expected));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckSeed(MPI_Comm comm, uint64_t seed, const Unit units[])
{
  Random  shared = {seed}, own = {seed * 31 + (uint64_t)PetscGlobalRank};
  PetscSF basic[2], ours[2];

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) {
    PetscCall(CreateGraph(comm, 2 * seed + i, &basic[i]));
    PetscCall(CreateGraph(comm, 2 * seed + i, &ours[i]));
    PetscCall(PetscSFSetType(ours[i], PETSCSFNODEAWARE));
    if (RandomBelow(&shared, 2)) PetscCall(PetscSFNodeAwareSetSplitBytes(ours[i], 1 + RandomBelow(&shared, 2000)));
    PetscCall(PetscSFSetUp(ours[i]));
  }
  for (int setting = 0; setting <= PETSCSF_NODEAWARE_THREESTEP + 1; setting++) {
    const PetscSFNodeAwareStrategy strategy = (PetscSFNodeAwareStrategy)(setting % (PETSCSF_NODEAWARE_THREESTEP + 1));
    char                           what[64];
    Job                            jobs[BATCH];

    PetscCall(PetscSNPrintf(what, sizeof(what), "seed %d, setting %d", (int)seed, setting));
    for (int i = 0; i < 2; i++) {
      PetscCall(PetscSFNodeAwareSetStrategy(ours[i], strategy));
      PetscCall(PetscSFNodeAwareSetRelay(ours[i], (PetscBool)(setting > PETSCSF_NODEAWARE_THREESTEP)));
    }
    for (int i = 0; i < BATCH; i++) {
      const PetscInt graph = seed % 2 ? 0 : RandomBelow(&shared, 2);

      PetscCall(CreateJob(basic[graph], ours[graph], units, &shared, &own, &jobs[i]));
    }
    /* auto leaves the first operations to the basic SF, whose tags go astray when ranks overlap them differently. */
    PetscCall(RunBatch(jobs, BATCH, strategy != PETSCSF_NODEAWARE_AUTO, &own, what));
  }
  for (int i = 0; i < 2; i++) {
    PetscCall(PetscSFDestroy(&basic[i]));
    PetscCall(PetscSFDestroy(&ours[(i + PetscGlobalRank) % 2]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt  first_seed = 1, seed_count = 8;
  PetscBool split = PETSC_FALSE;
  Unit      units[MAX_UNITS];
  MPI_Comm  comm;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-first_seed", &first_seed, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-seeds", &seed_count, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-delays", &delays, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-split", &split, NULL));
  PetscCallMPI(MPI_Comm_split(PETSC_COMM_WORLD, split ? PetscGlobalRank % 2 : 0, split ? -PetscGlobalRank : 0, &comm));
  PetscCall(CreateUnits(units));
  for (PetscInt seed = first_seed; seed < first_seed + seed_count; seed++)
    PetscCall(CheckSeed(comm, (uint64_t)seed, units));
  for (int i = 0; i < 3; i++) PetscCallMPI(MPI_Type_free(&units[i].type));
  PetscCallMPI(MPI_Op_free(&units[3].ops[0]));
  PetscCallMPI(MPI_Comm_free(&comm));
  return FinishChecks();
}
