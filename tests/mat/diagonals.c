static const char help[] =
    "Symmetric, constant and very long diagonals, with each set of kernels, against AIJ and CSR.\n";

#include <nodeaware.h>

#include "support/matrices.h"
#include "support/paths.h"

#define STORED_ONCE "stored once"

enum {
  ROUNDINGS = 100
};

typedef enum {
  PLAIN,
  ADDED,
  ADDED_IN_PLACE,
  RESIDUAL,
  FORMS
} Form;

/* One matrix, as PETSc has it, and packed and unpacked for each set of kernels from the first on. */
typedef struct {
  KernelSet first;
  Mat       stock, packed[KERNELS_COUNT], unpacked[KERNELS_COUNT];
} Copies;

static PetscErrorCode CreateCopies(Stencil stencil, KernelSet first, Copies *copies)
{
  *copies = (Copies){.first = first};
  PetscCall(CreateStencil(PETSC_COMM_WORLD, stencil, &copies->stock));
  for (KernelSet set = first; set < KERNELS_COUNT; set++) {
    PetscCall(ConvertWith(copies->stock, set, "diagonal", &copies->packed[set]));
    PetscCall(ConvertWith(copies->stock, set, "csr", &copies->unpacked[set]));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode DestroyCopies(Copies *copies)
{
  for (int set = 0; set < KERNELS_COUNT; set++) {
    PetscCall(MatDestroy(&copies->packed[set]));
    PetscCall(MatDestroy(&copies->unpacked[set]));
  }
  return MatDestroy(&copies->stock);
}

static PetscErrorCode Apply(Mat A, Form form, Vec x, Vec b, Vec y)
{
  PetscCall(form == ADDED_IN_PLACE ? VecCopy(b, y) : VecSet(y, NAN));
  if (form == PLAIN) return MatMult(A, x, y);
  return form == RESIDUAL ? MatResidual(A, b, x, y) : MatMultAdd(A, x, form == ADDED ? b : y, y);
}

static PetscErrorCode CheckSeveralVectors(Mat A, Mat stock, PetscInt count, const char what[])
{
  PetscInt rows;
  Mat      X, Y;
  Vec      x, y, expected;

  PetscFunctionBegin;
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  PetscCall(MatCreateDense(PETSC_COMM_WORLD, rows, PETSC_DECIDE, PETSC_DETERMINE, count, NULL, &X));
  PetscCall(MatSetRandom(X, NULL));
  PetscCall(MatMatMult(A, X, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &Y));
  PetscCall(MatCreateVecs(stock, NULL, &expected));
  for (PetscInt column = 0; column < count; column++) {
    PetscCall(MatDenseGetColumnVecRead(X, column, &x));
    PetscCall(MatDenseGetColumnVecRead(Y, column, &y));
    PetscCall(MatMult(stock, x, expected));
    PetscCall(ExpectElements(y, expected, ROUNDINGS, what));
    PetscCall(MatDenseRestoreColumnVecRead(Y, column, &y));
    PetscCall(MatDenseRestoreColumnVecRead(X, column, &x));
  }
  PetscCall(VecDestroy(&expected));
  PetscCall(MatDestroy(&X));
  PetscCall(MatDestroy(&Y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each copy must pack anew here, and say the phrase or not. The result starts so many elements into its array. */
static PetscErrorCode CheckProducts(const Copies *copies, const char phrase[], bool is_said, int shift,
                                    const char what[])
{
  PetscScalar *array;
  PetscInt     rows;
  Vec          x, b, y, stock, unpacked, avx2;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(copies->stock, &x, &b));
  PetscCall(MatCreateVecs(copies->stock, &y, &stock));
  PetscCall(MatCreateVecs(copies->stock, &unpacked, &avx2));
  PetscCall(FillRandomly(x, 1));
  PetscCall(FillRandomly(b, 2));
  PetscCall(VecGetLocalSize(y, &rows));
  PetscCall(PetscMalloc1(rows + shift, &array));
  PetscCall(VecPlaceArray(y, array + shift));
  for (Form form = PLAIN; form < FORMS; form++) {
    PetscCall(Apply(copies->stock, form, x, b, stock));
    for (KernelSet set = copies->first; set < KERNELS_COUNT; set++) {
      PetscCall(ForgetNotes());
      PetscCall(Apply(copies->packed[set], form, x, b, y));
      if (form == PLAIN) PetscCall(ExpectNote(phrase, is_said, what));
      PetscCall(Apply(copies->unpacked[set], form, x, b, unpacked));
      PetscCall(ExpectElements(y, stock, ROUNDINGS, what));
      PetscCall(ExpectElements(y, unpacked, 0, what));
      PetscCall(set == KERNELS_BEST ? ExpectElements(y, avx2, 0, what) : VecCopy(y, avx2));
    }
  }
  PetscCall(VecResetArray(y));
  PetscCall(PetscFree(array));
  Vec *made[] = {&x, &b, &y, &stock, &unpacked, &avx2};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(made); i++) PetscCall(VecDestroy(made[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  const char *name;
  PetscScalar upper, lower;
  bool        drops_row; /* the upper entry's, as for a Dirichlet condition */
  bool        stays_symmetric;
} Change;

static PetscErrorCode ApplyChange(Mat A, Change change, PetscInt row, PetscInt distance)
{
  if (change.drops_row) PetscCall(MatZeroRows(A, 1, &row, 1, NULL, NULL));
  else PetscCall(MatSetValue(A, row, row + distance, change.upper, INSERT_VALUES));
  PetscCall(MatSetValue(A, row + distance, row, change.lower, INSERT_VALUES));
  return Assemble(A);
}

/* One pair of mirrored entries on each rank changes. A sample of the matrix would miss it. */
static PetscErrorCode CheckChanges(uint64_t seed)
{
  const PetscReal next      = 1 + PETSC_MACHINE_EPSILON;
  const Change    changes[] = {
         {"a new symmetric pair", 1, 1, false, true},    {"a pair that differs in its last bit", 1, next, false, false},
         {"symmetric again", 0.5, 0.5, false, true},     {"zeros of both signs", 0.0, -0.0, false, false},
         {"a NaN on both sides", NAN, NAN, false, true}, {"a NaN on one side", NAN, 2, false, false},
         {"a Dirichlet row", 0, 3, true, true},          {"a NaN opposite a Dirichlet row", 0, NAN, true, true}};
  Random         random = {seed};
  const PetscInt width = 33 + RandomBelow(&random, 16), depth = 12;
  const Stencil  stencil = {
       {width, depth, depth * PetscGlobalSize}, 1, (PetscBool)(seed % 3 == 2), PETSC_FALSE, PETSC_TRUE};
  const PetscInt distance = seed % 2 ? width * depth : 1;
  const PetscInt row      = 1 + RandomBelow(&random, width - 3) + width * (1 + RandomBelow(&random, depth - 2)) +
                       width * depth * (depth * PetscGlobalRank + 1 + RandomBelow(&random, depth - 3));
  Copies copies;

  PetscFunctionBegin;
  PetscCall(CreateCopies(stencil, KERNELS_REFERENCE, &copies));
  PetscCall(CheckProducts(&copies, STORED_ONCE, true, 0, "symmetric"));
  for (const Change *change = changes; change < changes + PETSC_STATIC_ARRAY_LENGTH(changes); change++) {
    PetscCall(ApplyChange(copies.stock, *change, row, distance));
    for (int set = 0; set < KERNELS_COUNT; set++) {
      PetscCall(ApplyChange(copies.packed[set], *change, row, distance));
      PetscCall(ApplyChange(copies.unpacked[set], *change, row, distance));
    }
    PetscCall(CheckProducts(&copies, STORED_ONCE, change->stays_symmetric, 0, change->name));
    PetscCall(CheckSeveralVectors(copies.packed[KERNELS_BEST], copies.stock, 3, change->name));
  }
  PetscCall(DestroyCopies(&copies));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Symmetric(void)
{
  for (uint64_t seed = 0; seed < 3; seed++) PetscCall(CheckChanges(seed + 3 * (uint64_t)PetscGlobalSize));
  return PETSC_SUCCESS;
}

/* Runs of every length up to twice what the kernel takes at once, and then one slice that differs from its run. */
static PetscErrorCode Constant(void)
{
  PetscFunctionBegin;
  for (PetscInt width = 39; width < 110; width += 7) {
    const Stencil stencil = {{width, 7, 5}, 1, (PetscBool)(width % 2), PETSC_TRUE, PETSC_FALSE};
    const Change  change  = {"one other value", 2, 3, false, false};
    Copies        copies;

    PetscCall(CreateCopies(stencil, KERNELS_REFERENCE, &copies));
    PetscCall(CheckProducts(&copies, "have constant values", true, 1, "constant"));
    PetscCall(ApplyChange(copies.stock, change, 10 * width + 28, 1));
    for (int set = 0; set < KERNELS_COUNT; set++) {
      PetscCall(ApplyChange(copies.packed[set], change, 10 * width + 28, 1));
      PetscCall(ApplyChange(copies.unpacked[set], change, 10 * width + 28, 1));
    }
    PetscCall(CheckProducts(&copies, "have constant values", true, 0, change.name));
    PetscCall(DestroyCopies(&copies));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The odd length leaves the second of several vectors unaligned. */
static PetscErrorCode Long(void)
{
  const PetscInt rows = (12 << 20) / (PetscInt)sizeof(PetscScalar) + 43;
  Copies         copies;

  PetscFunctionBegin;
  PetscCall(CreateCopies((Stencil){{rows, 1, 1}, 1, PETSC_FALSE, PETSC_TRUE, PETSC_FALSE}, KERNELS_AVX2, &copies));
  for (int shift = 0; shift < 2; shift++) {
    for (int set = KERNELS_AVX2; set < KERNELS_COUNT; set++) PetscCall(Assemble(copies.packed[set]));
    PetscCall(CheckProducts(&copies, "goes round the caches", true, shift, shift ? "unaligned" : "aligned"));
  }
  PetscCall(CheckSeveralVectors(copies.packed[KERNELS_BEST], copies.stock, 2, "several long vectors"));
  PetscCall(DestroyCopies(&copies));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For the runner, which knows what the processor has. */
static PetscErrorCode Names(void)
{
  Copies copies;

  PetscFunctionBegin;
  PetscCall(CreateCopies((Stencil){{9, 9, 1}, 1, PETSC_FALSE, PETSC_TRUE, PETSC_FALSE}, KERNELS_REFERENCE, &copies));
  PetscCall(PetscViewerPushFormat(PETSC_VIEWER_STDOUT_WORLD, PETSC_VIEWER_ASCII_INFO));
  for (int set = 0; set < KERNELS_COUNT; set++) PetscCall(MatView(copies.packed[set], PETSC_VIEWER_STDOUT_WORLD));
  PetscCall(PetscViewerPopFormat(PETSC_VIEWER_STDOUT_WORLD));
  PetscCall(DestroyCopies(&copies));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(WatchNotes());
  PetscCall(RunNamedCase((NamedCase[]){NAMED(Symmetric), NAMED(Constant), NAMED(Long), NAMED(Names), {0}}));
  return FinishChecks();
}
