static const char help[] = "What the basic SF leaves to each rank, or to the program, ours must too.\n"
                           "  -case NAME   runs one case; without it, those before HugeItem run\n";

#include <nodeaware.h>
#include <petsc/private/matimpl.h>
#include <petsc/private/sfimpl.h>

#include "support/diffusion.h"
#include "support/graphs.h"
#include "support/matrices.h"

enum {
  ROUNDS = 3, /* the basic SF takes the first */
  COUNT  = 5,
  ROOM   = 1024 /* doubles in each array */
};

static PetscMPIInt Next(void)
{
  return (PetscGlobalRank + 1) % PetscGlobalSize;
}

/* Each rank reads the next one's roots, in order or else in reverse and after one of its own. */
static PetscErrorCode CreateRing(PetscSFType type, bool in_order, PetscSF *sf)
{
  PetscSFNode roots[COUNT];

  for (PetscInt i = 0; i < COUNT; i++) roots[i] = (PetscSFNode){Next(), in_order ? i : COUNT - 1 - i};
  if (!in_order) roots[0].rank = PetscGlobalRank;
  PetscCall(PetscSFCreate(PETSC_COMM_WORLD, sf));
  PetscCall(PetscSFSetType(*sf, type));
  return PetscSFSetGraph(*sf, COUNT, COUNT, NULL, PETSC_COPY_VALUES, roots, PETSC_COPY_VALUES);
}

static void Fill(double roots[ROOM], double leaves[ROOM])
{
  for (int i = 0; i < ROOM; i++) {
    roots[i]  = 1000 * PetscGlobalRank + i;
    leaves[i] = 1 + i % 3;
  }
}

/* How this rank calls. The End gets a duplicate of the unit, and the Begin's is freed by then. */
typedef struct {
  MPI_Datatype unit;
  MPI_Op       begin_op, end_op;
  bool         in_order;
  int          stride; /* of the doubles that the call defines */
} Call;

static PetscErrorCode Run(PetscSF sf, Call call, double leaves[ROOM], PetscErrorCode *outcome)
{
  double       roots[ROOM];
  MPI_Datatype first, second;

  Fill(roots, leaves);
  PetscCallMPI(MPI_Type_dup(call.unit, &first));
  PetscCallMPI(MPI_Type_dup(call.unit, &second));
  PetscCall(PetscSFBcastBegin(sf, first, roots, leaves, call.begin_op));
  PetscCallMPI(MPI_Type_free(&first));
  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  *outcome = KeepingStack(PetscSFBcastEnd(sf, second, roots, leaves, call.end_op));
  PetscCall(PetscPopErrorHandler());
  PetscCallMPI(MPI_Type_free(&second));
  return PETSC_SUCCESS;
}

/* Takes over the unit. */
static PetscErrorCode Compare(const char what[], Call call, bool fails)
{
  double         expected[ROOM], leaves[ROOM];
  PetscErrorCode stock_outcome, outcome;
  PetscSF        basic, ours;

  PetscCallMPI(MPI_Type_commit(&call.unit));
  PetscCall(CreateRing(PETSCSFBASIC, call.in_order, &basic));
  PetscCall(CreateRing(PETSCSFNODEAWARE, call.in_order, &ours));
  PetscCall(Run(basic, call, expected, &stock_outcome));
  Expect(fails == (stock_outcome != PETSC_SUCCESS), "%s: the basic SF returned %d", what, (int)stock_outcome);
  for (int round = 0; round < ROUNDS; round++) {
    PetscCall(Run(ours, call, leaves, &outcome));
    Expect(outcome == stock_outcome, "%s: the End returned %d, not %d", what, (int)outcome, (int)stock_outcome);
    for (int i = 0; !fails && i < ROOM; i += call.stride)
      Expect(leaves[i] == expected[i], "%s: number %d is %g, not %g", what, i, leaves[i], expected[i]);
  }
  PetscCall(PetscSFDestroy(&basic));
  PetscCall(PetscSFDestroy(&ours));
  PetscCallMPI(MPI_Type_free(&call.unit));
  return PETSC_SUCCESS;
}

static MPI_Datatype Doubles(int count)
{
  MPI_Datatype unit;

  MPI_Type_contiguous(count, MPI_DOUBLE, &unit);
  return unit;
}

static MPI_Datatype TwoDoublesAt(int first, int second)
{
  MPI_Datatype unit;

  MPI_Type_create_indexed_block(2, 1, (int[]){first, second}, MPI_DOUBLE, &unit);
  return unit;
}

/* For items of two doubles with a gap between them. */
static void AddEnds(void *from, void *to, int *count, MPI_Datatype *unit)
{
  MPI_Aint lower, extent;

  MPI_Type_get_extent(*unit, &lower, &extent);
  const int length = (int)((size_t)extent / sizeof(double));
  for (int i = 0; i < *count * length; i += length) {
    ((double *)to)[i] += ((double *)from)[i];
    ((double *)to)[i + length - 1] += ((double *)from)[i + length - 1];
  }
}

static PetscErrorCode Units(void)
{
  const bool odd = PetscGlobalRank % 2;
  MPI_Op     add;

  PetscCallMPI(MPI_Op_create(AddEnds, 1, &add));
  for (int in_order = 0; in_order < 2; in_order++) {
    const MPI_Op op = odd ? MPI_PROD : MPI_REPLACE, other = odd ? MPI_REPLACE : add;

    PetscCall(Compare("mixed operations", (Call){Doubles(3), op, op, in_order, 1}, false));
    PetscCall(Compare("another operation in the End", (Call){Doubles(3), MPI_SUM, MPI_MAX, in_order, 1}, false));
    PetscCall(Compare("replacing, then a sum", (Call){Doubles(3), MPI_REPLACE, MPI_SUM, in_order, 1}, false));
    PetscCall(Compare("an empty unit", (Call){Doubles(0), MPI_REPLACE, MPI_REPLACE, in_order, 1}, false));
    PetscCall(Compare("members out of order",
                      (Call){odd ? TwoDoublesAt(1, 0) : Doubles(2), MPI_REPLACE, MPI_REPLACE, in_order, 1}, false));
    PetscCall(Compare("a gap on some ranks", (Call){TwoDoublesAt(0, odd ? 1 : 2), other, other, in_order, 1}, false));
  }
  PetscCall(Compare("gaps that stay", (Call){TwoDoublesAt(0, 2), MPI_REPLACE, MPI_REPLACE, true, 1}, false));
  PetscCall(Compare("scattered gaps", (Call){TwoDoublesAt(0, 2), MPI_REPLACE, MPI_REPLACE, false, 3}, false));
  PetscCallMPI(MPI_Op_free(&add));
  return PETSC_SUCCESS;
}

/* The basic SF leaks when it fails. */
static PetscErrorCode Unsupported(void)
{
  const bool   odd = PetscGlobalRank % 2;
  const MPI_Op op  = odd ? MPI_BAND : MPI_SUM;

  /* MPI_Reduce_local() reports to one of these. */
  PetscCallMPI(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
  PetscCallMPI(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
  return Compare("an operation that does not exist", (Call){Doubles(3), op, op, true, 1}, odd);
}

/* Rank 0 only has roots, and says that its missing leaves are on a device. Rank 1 says so of its missing roots. */
static PetscErrorCode MemoryTypes(void)
{
  const bool         first       = !PetscGlobalRank;
  const PetscMemType root_memory = first ? PETSC_MEMTYPE_HOST : PETSC_MEMTYPE_DEVICE,
                     leaf_memory = first ? PETSC_MEMTYPE_DEVICE : PETSC_MEMTYPE_HOST;
  PetscScalar value, *root = first ? &value : NULL, *leaf = first ? NULL : &value;
  PetscSF     sf;

  PetscCall(PetscSFCreate(PETSC_COMM_WORLD, &sf));
  PetscCall(PetscSFSetType(sf, PETSCSFNODEAWARE));
  /* The basic SF would look for a device, in a PETSc that has them. */
  if (PetscDefined(HAVE_DEVICE)) PetscCall(PetscSFNodeAwareSetStrategy(sf, PETSCSF_NODEAWARE_STANDARD));
  PetscCall(PetscSFSetGraph(sf, first, !first, NULL, PETSC_COPY_VALUES, &(PetscSFNode){0, 0}, PETSC_COPY_VALUES));
  for (int round = 1; round <= ROUNDS; round++) {
    value = first ? round : 0;
    PetscCall(PetscSFBcastWithMemTypeBegin(sf, MPIU_SCALAR, PetscGlobalRank < 2 ? root_memory : PETSC_MEMTYPE_HOST,
                                           root, leaf_memory, leaf, MPI_REPLACE));
    PetscCall(PetscSFBcastEnd(sf, MPIU_SCALAR, root, leaf, MPI_REPLACE));
    PetscCall(PetscSFReduceWithMemTypeBegin(sf, MPIU_SCALAR, PETSC_MEMTYPE_HOST, leaf, root_memory, root, MPIU_SUM));
    PetscCall(PetscSFReduceEnd(sf, MPIU_SCALAR, leaf, root, MPIU_SUM));
    Expect(value == round * (first ? PetscGlobalSize : 1), "A wrong value in round %d", round);
  }
  return PetscSFDestroy(&sf);
}

static PetscErrorCode Settings(void)
{
  PetscSFNodeAwareStrategy strategy;
  PetscSF                  sf;

  PetscCall(CreatePatternSF(PETSC_COMM_WORLD, PETSCSFNODEAWARE, PATTERN_SHARED, 16, &sf));
  if (!PetscGlobalRank) PetscCall(PetscSFNodeAwareSetStrategy(sf, PETSCSF_NODEAWARE_TWOSTEP));
  PetscCall(ExpectBroadcasts(sf));
  PetscCall(PetscSFNodeAwareGetStrategy(sf, &strategy));
  Expect(PetscGlobalRank || strategy == PETSCSF_NODEAWARE_TWOSTEP, "The getter must give what was asked for");
  PetscCall(PetscSFNodeAwareSetStrategy(sf, PETSCSF_NODEAWARE_TWOSTEP));
  PetscCall(ExpectBroadcasts(sf));
  PetscCall(PetscSFNodeAwareSetStrategy(sf, PETSCSF_NODEAWARE_THREESTEP));
  PetscCall(PetscSFNodeAwareSetSplitBytes(sf, PetscGlobalRank ? 8 : 8000));
  PetscCall(ExpectBroadcasts(sf));
  return PetscSFDestroy(&sf);
}

/* The matrix reads this option on rank 0 alone, before or after its assembly. */
static PetscErrorCode MultiplyWithOption(const char option[], const char value[], bool is_late)
{
  PetscBool same;
  Mat       stock, A;

  PetscCall(
      CreateDiffusion(PETSC_COMM_WORLD, (Diffusion){.size = 6, .jump = 1, .roughness = 1, .anisotropy = 1}, &stock));
  if (!PetscGlobalRank) PetscCall(PetscOptionsSetValue(NULL, option, value));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetLayouts(A, stock->rmap, stock->cmap));
  PetscCall(MatSetType(A, MATDISTDIAG));
  PetscCall(MatSetOptionsPrefix(A, "own_"));
  if (!is_late) PetscCall(MatSetFromOptions(A));
  PetscCall(MatMPIAIJSetPreallocation(A, 27, NULL, 27, NULL));
  PetscCall(Assemble(A));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(MatCopy(stock, A, DIFFERENT_NONZERO_PATTERN));
  if (is_late) PetscCall(MatSetFromOptions(A));
  PetscCall(PetscOptionsClearValue(NULL, option));
  PetscCall(MatMultEqual(A, stock, ROUNDS, &same));
  Expect(same, "A wrong product under %s", option);
  PetscCall(MatDestroy(&stock));
  return MatDestroy(&A);
}

static PetscErrorCode OptionsOnOneRank(void)
{
  const char option[] = "-own_sf_nodeaware_strategy";
  PetscSF    sf;

  PetscCall(CreatePatternSF(PETSC_COMM_WORLD, PETSCSFNODEAWARE, PATTERN_SHARED, 16, &sf));
  PetscCall(PetscObjectSetOptionsPrefix((PetscObject)sf, "own_"));
  if (!PetscGlobalRank) PetscCall(PetscOptionsSetValue(NULL, option, "standard"));
  PetscCall(PetscSFSetFromOptions(sf));
  PetscCall(ExpectBroadcasts(sf));
  if (!PetscGlobalRank) PetscCall(PetscSFSetFromOptions(sf));
  PetscCall(ExpectBroadcasts(sf));
  PetscCall(PetscSFDestroy(&sf));
  PetscCall(MultiplyWithOption(option, "standard", false));
  return MultiplyWithOption("-own_mat_distdiag_sf_type", "basic", true);
}

/* Two runs of a rank's own items each move up by one place, within one array. */
static PetscErrorCode OverlapInPlace(void)
{
  enum {
    RUN = 16
  };
  PetscSFNode roots[2 * RUN];
  PetscInt    leaves[2 * RUN];
  double      first[ROOM], later[ROOM], unused[ROOM];
  PetscSF     sf;

  for (PetscInt i = 0; i < 2 * RUN; i++) {
    roots[i]  = (PetscSFNode){PetscGlobalRank, i < RUN ? i : i + RUN};
    leaves[i] = roots[i].index + 1;
  }
  PetscCall(PetscSFCreate(PETSC_COMM_WORLD, &sf));
  PetscCall(PetscSFSetType(sf, PETSCSFBASIC));
  for (int round = 0; round < ROUNDS; round++) {
    double *items = round ? later : first;

    if (round == 1) PetscCall(PetscSFSetType(sf, PETSCSFNODEAWARE));
    if (round < 2) PetscCall(PetscSFSetGraph(sf, ROOM, 2 * RUN, leaves, PETSC_COPY_VALUES, roots, PETSC_COPY_VALUES));
    Fill(items, unused);
    PetscCall(PetscSFBcastBegin(sf, MPI_DOUBLE, items, items, MPI_REPLACE));
    PetscCall(PetscSFBcastEnd(sf, MPI_DOUBLE, items, items, MPI_REPLACE));
    for (int i = 0; i < ROOM; i++) Expect(items[i] == first[i], "Item %d differs in round %d", i, round);
  }
  return PetscSFDestroy(&sf);
}

/* Must fail: the ranks begin two broadcasts in different orders. */
static PetscErrorCode Disorder(void)
{
  const MPI_Datatype units[] = {MPI_FLOAT, MPI_DOUBLE};
  double             roots[ROOM], leaves[2][ROOM];
  PetscSF            sf;

  Fill(roots, leaves[0]);
  PetscCall(CreateRing(PETSCSFNODEAWARE, true, &sf));
  PetscCall(PetscSFNodeAwareSetStrategy(sf, PETSCSF_NODEAWARE_STANDARD));
  for (int i = 0; i < 2; i++)
    PetscCall(PetscSFBcastBegin(sf, units[(i + PetscGlobalRank) % 2], roots, leaves[i], MPI_REPLACE));
  for (int i = 0; i < 2; i++)
    PetscCall(PetscSFBcastEnd(sf, units[(i + PetscGlobalRank) % 2], roots, leaves[i], MPI_REPLACE));
  return PetscSFDestroy(&sf);
}

/* Rank 0 alone reverses its roots, after the scatter has run. Then all read the options again. */
static PetscErrorCode RemapOnOneRank(void)
{
  PetscInt   map[COUNT];
  PetscReal  roots[COUNT], leaves[COUNT];
  Vec        x, y;
  IS         wanted;
  VecScatter scatter;

  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, COUNT, PETSC_DETERMINE, &x));
  PetscCall(VecCreateSeq(PETSC_COMM_SELF, COUNT, &y));
  PetscCall(ISCreateStride(PETSC_COMM_SELF, COUNT, (PetscInt)COUNT * Next(), 1, &wanted));
  PetscCall(PetscOptionsSetValue(NULL, "-sf_type", PETSCSFNODEAWARE));
  PetscCall(VecScatterCreate(x, wanted, y, NULL, &scatter));
  PetscCall(PetscOptionsClearValue(NULL, "-sf_type"));
  for (int round = 0; round < 2 * ROUNDS; round++) {
    const bool reversed = round >= ROUNDS && !PetscGlobalRank;

    for (PetscInt i = 0; i < COUNT; i++) {
      map[i]    = COUNT - 1 - i;
      roots[i]  = 2;
      leaves[i] = (PetscReal)i;
    }
    if (reversed && round == ROUNDS) PetscCall(VecScatterRemap(scatter, map, NULL));
    if (round >= ROUNDS) PetscCall(PetscSFSetFromOptions(scatter));
    PetscCall(PetscSFReduceBegin(scatter, MPIU_REAL, leaves, roots, MPI_PROD));
    PetscCall(PetscSFReduceEnd(scatter, MPIU_REAL, leaves, roots, MPI_PROD));
    for (PetscInt i = 0; i < COUNT; i++) Expect(roots[i] == 2 * (reversed ? map[i] : i), "Round %d is wrong", round);
  }
  PetscCall(VecScatterDestroy(&scatter));
  PetscCall(ISDestroy(&wanted));
  PetscCall(VecDestroy(&x));
  return VecDestroy(&y);
}

static struct _PetscSFOps parent;
static int                own_begins;

static PetscErrorCode CountBegin(PetscSF sf, MPI_Datatype unit, PetscMemType root_memory, const void *roots,
                                 PetscMemType leaf_memory, void *leaves, MPI_Op op)
{
  own_begins++;
  return parent.BcastBegin(sf, unit, root_memory, roots, leaf_memory, leaves, op);
}

static PetscErrorCode RefuseLeafRanks(PetscSF sf, RankCount *count, const PetscMPIInt **ranks, const PetscInt **offsets,
                                      const PetscInt **roots)
{
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_SUP, "The basic SF never asks for these");
}

static PetscErrorCode CreateSubtype(PetscSF sf)
{
  PetscCall(PetscSFSetType(sf, PETSCSFNODEAWARE));
  parent                = *sf->ops;
  sf->ops->BcastBegin   = CountBegin;
  sf->ops->GetLeafRanks = RefuseLeafRanks;
  return PetscObjectChangeTypeName((PetscObject)sf, "mine");
}

static PetscErrorCode ExpectType(PetscSF *sf, PetscSFType expected, bool counts)
{
  PetscSFType type;

  own_begins = 0;
  PetscCall(ExpectBroadcasts(*sf));
  PetscCall(PetscSFGetType(*sf, &type));
  Expect(!strcmp(type, expected) && counts == (own_begins > 0), "A %s SF made %d calls of its own", type, own_begins);
  return PetscSFDestroy(sf);
}

static PetscErrorCode Subtypes(void)
{
  PetscSF sf, copy, embedded;

  PetscCall(PetscSFRegister("mine", CreateSubtype));
  PetscCall(CreatePatternSF(PETSC_COMM_WORLD, "mine", PATTERN_SHARED, 4, &sf));
  sf->vscat.from_n = 4; /* as in a VecScatter */
  PetscCall(PetscSFDuplicate(sf, PETSCSF_DUPLICATE_GRAPH, &copy));
  PetscCall(PetscSFCreateEmbeddedRootSF(sf, 4, (PetscInt[]){0, 1, 2, 3}, &embedded));
  PetscCall(ExpectType(&sf, "mine", true));
  PetscCall(ExpectType(&copy, "mine", true));
  return ExpectType(&embedded, PETSCSFBASIC, false);
}

/* Only the pages that it touches take memory, which on the sending side are few. */
static PetscErrorCode HugeItem(void)
{
  const size_t count  = ((size_t)1 << 28) + 3;
  double      *values = calloc(count, sizeof(double));
  MPI_Datatype unit   = Doubles((int)count);
  PetscSF      sf;

  Expect(values, "No memory");
  PetscCallMPI(MPI_Type_commit(&unit));
  PetscCall(PetscSFCreate(PETSC_COMM_WORLD, &sf));
  PetscCall(PetscSFSetType(sf, PETSCSFNODEAWARE));
  PetscCall(PetscSFNodeAwareSetStrategy(sf, PETSCSF_NODEAWARE_STANDARD));
  PetscCall(PetscSFSetGraph(sf, !PetscGlobalRank, PetscGlobalRank, NULL, PETSC_COPY_VALUES, &(PetscSFNode){0, 0},
                            PETSC_COPY_VALUES));
  if (!PetscGlobalRank) values[0] = values[count / 2] = values[count - 1] = 7;
  const double *root = PetscGlobalRank ? NULL : values;
  double       *leaf = PetscGlobalRank ? values : NULL;
  PetscCall(PetscSFBcastBegin(sf, unit, root, leaf, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(sf, unit, root, leaf, MPI_REPLACE));
  Expect(values[0] == 7 && values[count / 2] == 7 && values[count - 2] == 0 && values[count - 1] == 7, "A wrong item");
  PetscCallMPI(MPI_Type_free(&unit));
  free(values);
  return PetscSFDestroy(&sf);
}

int main(int argc, char **argv)
{
  const NamedCase cases[] = {NAMED(Units),
                             NAMED(MemoryTypes),
                             NAMED(Settings),
                             NAMED(RemapOnOneRank),
                             NAMED(Subtypes),
                             NAMED(OptionsOnOneRank),
                             NAMED(OverlapInPlace),
                             NAMED(HugeItem),
                             NAMED(Unsupported),
                             NAMED(Disorder),
                             {0}};
  PetscBool       one_case;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsHasName(NULL, NULL, "-case", &one_case));
  if (one_case) PetscCall(RunNamedCase(cases));
  for (int i = 0; !one_case && cases[i].run != HugeItem; i++) PetscCall(cases[i].run());
  return FinishChecks();
}
