static const char help[] = "Applies the same random operations to vectors with our kernels and to PETSc's own.\n";

#include <dlfcn.h>
#include <nodeaware.h>
#include <petsc/private/vecimpl.h>

#include "support/matrices.h"
#include "support/paths.h"

enum {
  VECTORS   = 11, /* more than one pass takes */
  MANY_DOTS = 70, /* likewise */
  ROUNDINGS = 50
};

typedef enum {
  AXPY,
  AYPX,
  AXPBY,
  WAXPY,
  AXPBYPCZ,
  MAXPY,
  POINTWISE,
  DOT,
  MDOT,
  DOT_NORM,
  NORM,
  SPLIT,
  OPERATIONS
} Operation;

/* A rank of several has nothing. */
static PetscInt LocalLength(PetscInt length)
{
  return PetscGlobalRank == 1 ? 0 : length + PetscGlobalRank;
}

/* A call through PETSc's own address passes by everything that -nodeaware replaces. */
#define STOCK_FUNCTION(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static PetscErrorCode CreateStock(PetscInt length, Vec *v)
{
  Vec model;

  if (PetscGlobalSize == 1) PetscCall(STOCK_FUNCTION(VecCreateSeqWithArray)(PETSC_COMM_WORLD, 1, length, NULL, &model));
  else
    PetscCall(
        STOCK_FUNCTION(VecCreateMPIWithArray)(PETSC_COMM_WORLD, 1, LocalLength(length), PETSC_DETERMINE, NULL, &model));
  PetscCall(VecDuplicate(model, v));
  *(*v)->ops = *model->ops;
  return VecDestroy(&model);
}

static PetscErrorCode CreateOurs(PetscInt length, Vec *v)
{
  PetscCall(VecCreate(PETSC_COMM_WORLD, v));
  PetscCall(VecSetSizes(*v, LocalLength(length), PETSC_DETERMINE));
  return VecSetFromOptions(*v);
}

static PetscErrorCode ExpectOurs(Vec v, Vec stock)
{
  Expect(v->ops->axpy != stock->ops->axpy && v->ops->mdot != stock->ops->mdot, "The vector has PETSc's operations");
  return PETSC_SUCCESS;
}

static PetscErrorCode Reduce(Random *random, Operation operation, PetscInt count, Vec v[], PetscScalar results[])
{
  const bool conjugates = RandomBelow(random, 2);
  PetscReal  norms[2]   = {0};
  Vec        many[MANY_DOTS], other = v[RandomBelow(random, 2)];

  PetscFunctionBegin;
  for (int i = 0; i < MANY_DOTS; i++) many[i] = v[i % count];
  if (operation == DOT) PetscCall((conjugates ? VecDot : VecTDot)(v[0], other, results));
  if (operation == MDOT) {
    const PetscInt dots = 1 + RandomBelow(random, count < VECTORS ? count : MANY_DOTS);

    PetscCall((conjugates ? VecMDot : VecMTDot)(v[0], dots, many, results));
  }
  if (operation == DOT_NORM) PetscCall(VecDotNorm2(v[0], other, results, norms));
  if (operation == NORM) PetscCall(VecNorm(v[0], SoundNorm(RandomBelow(random, NORM_1_AND_2 + 1)), norms));
  if (operation == SPLIT) {
    PetscCall(VecMDotBegin(v[0], count, many, results));
    PetscCall(VecNormBegin(v[1], NORM_2, norms));
    PetscCall(VecMDotEnd(v[0], count, many, results));
    PetscCall(VecNormEnd(v[1], NORM_2, norms));
  }
  for (int i = 0; i < 2; i++) results[MANY_DOTS + i] = norms[i];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Both sets get a copy of the same random state. Operands are the same vector wherever PETSc allows it. */
static PetscErrorCode Step(Random random, Operation operation, PetscInt count, Vec v[], PetscScalar results[])
{
  Vec         x = v[RandomBelow(&random, 4) > 0], y = v[RandomBelow(&random, 3)];
  PetscScalar a[VECTORS];

  PetscFunctionBegin;
  for (int i = 0; i < VECTORS; i++)
    a[i] = RandomBelow(&random, 2) ? RandomSigned(&random) + PetscSqrtScalar(-PetscDefined(USE_COMPLEX)) / 3
                                   : RandomBelow(&random, 3) - 1;
  /* Only in this case PETSc reads what it overwrites. */
  if (operation == AXPBYPCZ && a[0] == 1 && a[2] == 0) a[2] = 2;
  if (operation == AXPY) PetscCall(VecAXPY(v[0], a[0], v[1]));
  if (operation == AYPX) PetscCall(VecAYPX(v[0], a[0], v[1]));
  if (operation == AXPBY) PetscCall(VecAXPBY(v[0], a[0], a[1], v[1]));
  if (operation == WAXPY) PetscCall(VecWAXPY(v[0], a[0], v[1], v[1 + RandomBelow(&random, 2)]));
  if (operation == AXPBYPCZ) PetscCall(VecAXPBYPCZ(v[0], a[0], a[1], a[2], v[1], v[2]));
  if (operation == MAXPY) PetscCall(VecMAXPY(v[0], 1 + RandomBelow(&random, count - 1), a, v + 1));
  if (operation == POINTWISE) PetscCall(VecPointwiseMult(v[0], x, y));
  if (operation >= DOT) PetscCall(Reduce(&random, operation, count, v, results));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each vector has its NaN in another place, so the result shows which of them were read. */
static PetscErrorCode Fill(Vec v, uint64_t seed, PetscInt nan_place)
{
  PetscScalar *values;

  PetscCall(FillRandomly(v, seed));
  PetscCall(VecGetArray(v, &values));
  if (nan_place >= 0 && nan_place < v->map->n) values[nan_place] = NAN;
  return VecRestoreArray(v, &values);
}

/* The first set is PETSc's. Counts the sums that round otherwise than there. */
static PetscErrorCode Compare(Vec *sets[2], PetscInt count, uint64_t first_step, uint64_t steps, int *other_sums)
{
  /* PETSc's debugging builds look for NaN in some operands. */
  const bool poisons = !PetscDefined(USE_DEBUG);

  PetscFunctionBegin;
  for (uint64_t step = first_step; step < first_step + steps; step++) {
    const Operation operation                 = (Operation)(step % OPERATIONS);
    PetscScalar     results[2][MANY_DOTS + 2] = {0};
    char            what[64];

    PetscCall(PetscSNPrintf(what, sizeof(what), "step %d, operation %d", (int)step, (int)operation));
    for (int set = 0; set < 2; set++) {
      for (PetscInt i = 0; i < (step == first_step || operation == DOT || count == VECTORS ? count : 1); i++)
        PetscCall(Fill(sets[set][i], step + (uint64_t)i, poisons && count == VECTORS && operation < DOT ? 3 * i : -1));
      PetscCall(Step((Random){step}, operation, count, sets[set], results[set]));
    }
    PetscCall(ExpectElements(sets[1][0], sets[0][0], ROUNDINGS, what));
    for (int i = 0; i < MANY_DOTS + 2; i++) {
      const PetscReal size = (PetscReal)sets[0][0]->map->N + PetscAbsScalar(results[0][i]);

      Expect(PetscAbsScalar(results[0][i] - results[1][i]) <= ROUNDINGS * PETSC_MACHINE_EPSILON * size,
             "%s: result %d is %g, not %g", what, i, (double)PetscRealPart(results[1][i]),
             (double)PetscRealPart(results[0][i]));
      *other_sums += results[0][i] != results[1][i];
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckLength(PetscInt length, PetscInt count, uint64_t first_step, uint64_t steps, int *other_sums)
{
  Vec models[2], *sets[2];

  PetscFunctionBegin;
  PetscCall(CreateStock(length, &models[0]));
  PetscCall(CreateOurs(length, &models[1]));
  for (int set = 0; set < 2; set++) PetscCall(VecDuplicateVecs(models[set], count, &sets[set]));
  /* Older versions of PETSc make a sequential duplicate with the constructor. */
  for (PetscInt i = 0; i < count; i++) *sets[0][i]->ops = *models[0]->ops;
  PetscCall(ExpectOurs(sets[1][count - 1], sets[0][0]));
  PetscCall(Compare(sets, count, first_step, steps, other_sums));
  for (int set = 0; set < 2; set++) {
    PetscCall(VecDestroyVecs(count, &sets[set]));
    PetscCall(VecDestroy(&models[set]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc takes plain sums of squares too, so the two overflow and underflow together. */
static PetscErrorCode CheckExtremeNorms(void)
{
  const PetscReal big     = PetscSqrtReal(PETSC_MAX_REAL);
  const PetscReal sizes[] = {big / 100, big * 100, 100 / big, 1 / big / big, INFINITY, NAN};
  Vec             v[2];

  PetscFunctionBegin;
  PetscCall(CreateStock(77, &v[0]));
  PetscCall(CreateOurs(77, &v[1]));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(sizes) - (PetscDefined(USE_DEBUG) ? 2 : 0); i++) {
    for (int type = NORM_1; type <= NORM_INFINITY; type++) {
      PetscReal norms[2];

      for (int set = 0; set < 2; set++) {
        PetscCall(FillRandomly(v[set], i));
        PetscCall(VecScale(v[set], sizes[i]));
        PetscCall(VecNorm(v[set], SoundNorm(type), &norms[set]));
      }
      Expect(PetscAbsReal(norms[0] - norms[1]) <= 1e-5 * norms[0]
                 ? !PetscIsInfReal(norms[0])
                 : PetscIsInfOrNanReal(norms[0]) && PetscIsInfOrNanReal(norms[1]),
             "Norm %d at size %g is %g, not %g", type, (double)sizes[i], (double)norms[1], (double)norms[0]);
    }
  }
  for (int set = 0; set < 2; set++) PetscCall(VecDestroy(&v[set]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Short(void)
{
  const PetscInt lengths[] = {0, 1, 7, 31, 32, 45, 200, 1001};

  PetscFunctionBegin;
  for (KernelSet kernels = KERNELS_REFERENCE; kernels < KERNELS_BEST; kernels++) {
    const uint64_t steps      = (kernels == KERNELS_AVX2 ? 30 : 3) * (uint64_t)OPERATIONS;
    int            other_sums = 0;

    PetscCall(ChooseKernels(kernels));
    for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(lengths); i++)
      PetscCall(CheckLength(lengths[i], VECTORS, i * steps, steps, &other_sums));
    Expect(other_sums || kernels != KERNELS_AVX2 || !HasTunedKernels(), "PETSc's own kernels ran");
    PetscCall(CheckExtremeNorms());
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Long enough to be cut into segments. The runner compares the sum's bits between counts of threads. */
static PetscErrorCode Segments(void)
{
  PetscReal norm;
  int       other_sums = 0;
  Vec       v;

  PetscFunctionBegin;
  PetscCall(CheckLength(3 * 8192 + 77, VECTORS, 0, 2 * (uint64_t)OPERATIONS, &other_sums));
  PetscCall(CheckLength(33 * 8192 + 5, 3, 0, OPERATIONS, &other_sums));
  Expect(other_sums || !HasTunedKernels(), "PETSc's own kernels ran");
  PetscCall(CreateOurs(100003, &v));
  PetscCall(FillRandomly(v, 1));
  PetscCall(VecNorm(v, NORM_2, &norm));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "norm %.17e\n", (double)norm));
  PetscCall(VecDestroy(&v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Long enough for a result to go round the caches, which only an aligned one may do. */
static PetscErrorCode Long(void)
{
  const PetscInt length = (12 << 20) / (PetscInt)sizeof(PetscScalar) + 43;
  PetscScalar   *array;
  Vec            x, y, w[2];

  PetscFunctionBegin;
  PetscCall(CreateStock(length, &w[0]));
  PetscCall(CreateOurs(length, &w[1]));
  PetscCall(ExpectOurs(w[1], w[0]));
  PetscCall(VecDuplicate(w[1], &x));
  PetscCall(VecDuplicate(w[1], &y));
  PetscCall(FillRandomly(x, 1));
  PetscCall(FillRandomly(y, 2));
  PetscCall(PetscCalloc1(length + 1, &array));
  for (int shift = 0; shift < 2; shift++) {
    PetscCall(VecPlaceArray(w[1], array + shift));
    for (int i = 0; i < 2; i++) PetscCall(VecWAXPY(w[i], 0.3, x, y));
    PetscCall(ExpectElements(w[1], w[0], ROUNDINGS, "a long sum"));
    for (int i = 0; i < 2; i++) PetscCall(VecPointwiseMult(w[i], x, y));
    PetscCall(ExpectElements(w[1], w[0], ROUNDINGS, "a long product"));
    for (int i = 0; i < 2; i++) PetscCall(VecAYPX(w[i], 0.3, x));
    PetscCall(ExpectElements(w[1], w[0], ROUNDINGS, "a long update"));
    PetscCall(VecResetArray(w[1]));
  }
  PetscCall(PetscFree(array));
  Vec *made[] = {&x, &y, &w[0], &w[1]};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(made); i++) PetscCall(VecDestroy(made[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef enum {
  OURS,
  STOCK,
  GHOSTED,
  NEST,
  KINDS
} Kind;

static PetscErrorCode CreateKind(Kind kind, PetscInt length, Vec *v)
{
  Vec part;

  PetscFunctionBegin;
  PetscCall(kind == STOCK ? CreateStock(length, v) : CreateOurs(length, v));
  if (kind == GHOSTED && PetscGlobalSize > 1) PetscCall(VecMPISetGhost(*v, 1, (PetscInt[]){5}));
  if (kind == NEST) {
    part = *v;
    PetscCall(VecCreateNest(PETSC_COMM_WORLD, 1, NULL, &part, v));
    PetscCall(VecDestroy(&part));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Ghost values follow what our kernels made of the owned ones. */
static PetscErrorCode CheckGhosts(Vec ghosted, Vec ours)
{
  const PetscScalar *values;
  PetscScalar        fifth = 0;
  Vec                local;

  PetscFunctionBegin;
  PetscCall(VecCopy(ours, ghosted));
  if (!PetscGlobalRank) PetscCall(VecGetValues(ours, 1, (PetscInt[]){5}, &fifth));
  PetscCallMPI(MPI_Bcast(&fifth, 1, MPIU_SCALAR, 0, PETSC_COMM_WORLD));
  PetscCall(VecGhostUpdateBegin(ghosted, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecGhostUpdateEnd(ghosted, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecGhostGetLocalForm(ghosted, &local));
  PetscCall(VecGetArrayRead(local, &values));
  Expect(values[ghosted->map->n] == fifth, "The ghost value is wrong");
  PetscCall(VecRestoreArrayRead(local, &values));
  PetscCall(VecGhostRestoreLocalForm(ghosted, &local));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Standard vectors with and without our operations, in every role. Nests only go with nests, but hold ours. */
static PetscErrorCode Mixed(void)
{
  const Kind orders[][3] = {{OURS, STOCK, GHOSTED}, {STOCK, OURS, OURS}, {GHOSTED, OURS, STOCK}, {NEST, NEST, NEST}};
  int        other_sums  = 0;

  PetscFunctionBegin;
  for (size_t order = 0; order < PETSC_STATIC_ARRAY_LENGTH(orders); order++) {
    Vec stock[3], mixed[3];

    for (int i = 0; i < 3; i++) {
      PetscCall(CreateStock(131, &stock[i]));
      PetscCall(CreateKind(orders[order][i], 131, &mixed[i]));
      if (orders[order][i] == OURS) PetscCall(ExpectOurs(mixed[i], stock[i]));
    }
    /* A nest lacks some of the later operations. */
    PetscCall(Compare((Vec *[]){stock, mixed}, 3, 0, order == 3 ? MDOT : 3 * OPERATIONS, &other_sums));
    if (order == 0 && PetscGlobalSize > 1) PetscCall(CheckGhosts(mixed[2], mixed[0]));
    for (int i = 0; i < 3; i++) {
      PetscCall(VecDestroy(&stock[i]));
      PetscCall(VecDestroy(&mixed[i]));
    }
  }
  Expect(other_sums || !HasTunedKernels(), "PETSc's own kernels ran");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Without an option, loading the library leaves standard vectors as they are. */
static PetscErrorCode Untouched(void)
{
  Vec stock, v;

  PetscCall(CreateStock(10, &stock));
  PetscCall(CreateOurs(10, &v));
  Expect(!memcmp((const char *)v->ops, (const char *)stock->ops, sizeof(*v->ops)), "The vector has other operations");
  PetscCall(VecDestroy(&stock));
  return VecDestroy(&v);
}

/* The tuned kernel adds in another order than PETSc's, which shows in the last bits of some of these. */
static PetscErrorCode ExpectDotsOf(Vec v, Vec model, const char what[])
{
  Vec copy;

  PetscFunctionBegin;
  PetscCall(VecDuplicate(v, &copy));
  for (uint64_t seed = 0; seed < 8; seed++) {
    const Vec   vectors[] = {model, v, copy};
    PetscScalar dots[3];

    for (int i = 0; i < 3; i++) {
      PetscCall(FillRandomly(vectors[i], seed));
      PetscCall(VecDot(vectors[i], vectors[i], &dots[i]));
    }
    Expect(dots[1] == dots[0] && dots[2] == dots[0], "%s has the wrong kernels", what);
  }
  PetscCall(VecDestroy(&copy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectPrefix(const char prefix[], PetscInt length, Vec model)
{
  DM  grid;
  Vec v;

  PetscFunctionBegin;
  PetscCall(VecCreate(PETSC_COMM_WORLD, &v));
  PetscCall(VecSetSizes(v, length, length));
  PetscCall(VecSetOptionsPrefix(v, prefix));
  PetscCall(VecSetFromOptions(v));
  PetscCall(ExpectDotsOf(v, model, prefix));
  PetscCall(VecDestroy(&v));
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){length, 1, 1}, 1, 1, 1, &grid));
  PetscCall(DMSetOptionsPrefix(grid, prefix));
  PetscCall(DMSetUp(grid));
  PetscCall(DMCreateGlobalVector(grid, &v));
  PetscCall(ExpectDotsOf(v, model, prefix));
  PetscCall(VecDestroy(&v));
  PetscCall(DMDestroy(&grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Prefixes(void)
{
  const PetscInt length = 5000;
  Vec            stock, tuned;

  PetscFunctionBegin;
  PetscCall(CreateStock(length, &stock));
  PetscCall(CreateOurs(length, &tuned));
  PetscCall(PetscOptionsInsertString(NULL, "-a_nodeaware_executor reference -b_nodeaware_cpu_portable"));
  PetscCall(ExpectPrefix("a_", length, stock));
  PetscCall(ExpectPrefix("b_", length, stock));
  PetscCall(ExpectPrefix("c_", length, tuned));
  PetscCall(PetscOptionsInsertString(NULL, "-nodeaware_executor reference -c_nodeaware_executor cpu"));
  PetscCall(ExpectPrefix("c_", length, tuned));
  PetscCall(ExpectPrefix("d_", length, stock));
  PetscCall(VecDestroy(&tuned));
  PetscCall(VecDestroy(&stock));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* These pass by PETSc's list of constructors. */
static PetscErrorCode OwnArrays(void)
{
  const PetscInt length = 131, rows = LocalLength(length);
  PetscScalar    arrays[3][2 * 131];
  Vec            stock[3], ours[3];
  int            other_sums = 0;

  PetscFunctionBegin;
  for (int way = 0; way < 4; way++) {
    for (int i = 0; i < 3; i++) {
      PetscCall(CreateStock(length, &stock[i]));
      if (way == 0) PetscCall(VecCreateGhost(PETSC_COMM_WORLD, rows, PETSC_DETERMINE, 1, (PetscInt[]){5}, &ours[i]));
      else if (way == 1)
        PetscCall(VecCreateGhostBlockWithArray(PETSC_COMM_WORLD, 1, rows, PETSC_DETERMINE, 1, (PetscInt[]){5},
                                               arrays[i], &ours[i]));
      else if (way == 2) PetscCall(CreateKind(GHOSTED, length, &ours[i]));
      else if (PetscGlobalSize == 1) PetscCall(VecCreateSeqWithArray(PETSC_COMM_WORLD, 1, rows, arrays[i], &ours[i]));
      else PetscCall(VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, rows, PETSC_DETERMINE, arrays[i], &ours[i]));
      PetscCall(ExpectOurs(ours[i], stock[i]));
    }
    PetscCall(Compare((Vec *[]){stock, ours}, 3, 0, (uint64_t)3 * OPERATIONS, &other_sums));
    for (int i = 0; i < 3; i++) {
      PetscCall(VecDestroy(&stock[i]));
      PetscCall(VecDestroy(&ours[i]));
    }
  }
  Expect(other_sums || !HasTunedKernels() || !rows, "PETSc's own kernels ran");
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(RunNamedCase((NamedCase[]){NAMED(Short),
                                       NAMED(Segments),
                                       NAMED(Long),
                                       NAMED(Mixed),
                                       NAMED(Untouched),
                                       NAMED(Prefixes),
                                       NAMED(OwnArrays),
                                       {0}}));
  return FinishChecks();
}
