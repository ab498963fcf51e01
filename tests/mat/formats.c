static const char help[] =
    "Seeded random matrices in every format and on every executor, against AIJ and `reference`.\n";

#include <nodeaware.h>

#include "support/matrices.h"

typedef struct {
  const char *executor, *portable;
} Kernels;

static PetscErrorCode Convert(Mat aij, Kernels kernels, MatDistDiagFormat format, Mat *A)
{
  PetscFunctionBegin;
  PetscCall(PetscOptionsSetValue(NULL, "-nodeaware_executor", kernels.executor));
  PetscCall(PetscOptionsSetValue(NULL, "-nodeaware_cpu_portable", kernels.portable));
  PetscCall(MatConvert(aij, MATDISTDIAG, MAT_INITIAL_MATRIX, A));
  PetscCall(MatDistDiagSetFormat(*A, format));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CompareElements(Vec y, Vec expected, bool bit_for_bit, const char what[])
{
  const PetscScalar *left, *right;
  PetscInt           count;

  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(y, &count));
  PetscCall(VecGetArrayRead(y, &left));
  PetscCall(VecGetArrayRead(expected, &right));
  for (PetscInt i = 0; i < count; i++) {
    if (bit_for_bit)
      Expect(!memcmp((const char *)&left[i], (const char *)&right[i], sizeof(*left)),
             "%s: other bits in row %" PetscInt_FMT, what, i);
    else
      Expect(PetscIsInfOrNanScalar(left[i]) == PetscIsInfOrNanScalar(right[i]), "%s: NaN differs in row %" PetscInt_FMT,
             what, i);
  }
  PetscCall(VecRestoreArrayRead(y, &left));
  PetscCall(VecRestoreArrayRead(expected, &right));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Poisons the first element of each rank, which padding points at, and a few more. */
static PetscErrorCode Poison(Vec x, uint64_t seed)
{
  Random       random = {seed};
  PetscScalar *values;
  PetscInt     count;

  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(x, &count));
  PetscCall(VecGetArray(x, &values));
  for (PetscInt i = 0; i < count; i++)
    if (!i || !RandomBelow(&random, 50)) values[i] = i % 2 ? INFINITY : NAN;
  PetscCall(VecRestoreArray(x, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Transposed products make a second copy. */
static PetscErrorCode CheckMemory(Mat A, MatDistDiagFormat format, int copies, PetscInt64 packed_bytes[],
                                  const char what[])
{
  PetscInt64 bytes;
  PetscInt   rows;
  MatInfo    info;

  PetscFunctionBegin;
  PetscCall(MatDistDiagGetPackedBytes(A, &bytes));
  PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  const double aij_bytes =
      info.nz_used * (sizeof(PetscScalar) + sizeof(PetscInt)) + 6.0 * (double)rows * sizeof(PetscInt);
  Expect((double)bytes <= (format == MAT_DISTDIAG_FORMAT_CSR ? 0 : copies * aij_bytes),
         "%s: the packed copy takes %g bytes", what, (double)bytes);
  packed_bytes[format] += bytes;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckKernels(Mat aij, Mat reference, Kernels kernels, uint64_t seed, PetscInt64 packed_bytes[])
{
  Mat unpacked;
  Vec x, y, expected;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(aij, &x, &y));
  PetscCall(VecDuplicate(y, &expected));
  PetscCall(Convert(aij, kernels, MAT_DISTDIAG_FORMAT_CSR, &unpacked));
  for (MatDistDiagFormat format = MAT_DISTDIAG_FORMAT_AUTO; format <= MAT_DISTDIAG_FORMAT_SORTED; format++) {
    char what[128];
    Mat  A;

    PetscCall(PetscSNPrintf(what, sizeof(what), "seed %d, %s (portable %s), %s", (int)seed, kernels.executor,
                            kernels.portable, MatDistDiagFormats[format]));
    PetscCall(Convert(aij, kernels, format, &A));
    /* Enough products that the automatic format starts on CSR and ends packed. */
    PetscCall(FillRandomly(x, seed));
    PetscCall(MatMult(unpacked, x, expected));
    for (int product = 0; product < (format ? 1 : 8); product++) {
      PetscCall(MatMult(A, x, y));
      PetscCall(CompareElements(y, expected, true, what));
    }
    PetscCall(CheckMemory(A, format, 1, packed_bytes, what));
    PetscCall(ExpectSameProducts(A, aij, what));
    PetscCall(ExpectSameProducts(A, reference, what));
    PetscCall(Poison(x, seed));
    PetscCall(MatMult(A, x, y));
    PetscCall(MatMult(aij, x, expected));
    PetscCall(CompareElements(y, expected, false, what));
    PetscCall(CheckMemory(A, format, 2, packed_bytes, what));
    PetscCall(MatDestroy(&A));
  }
  PetscCall(MatDestroy(&unpacked));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(VecDestroy(&expected));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateCase(uint64_t seed, Mat *aij)
{
  Random  random  = {seed};
  Stencil stencil = {.dof      = 1 + RandomBelow(&random, 2) * RandomBelow(&random, 8),
                     .box      = (PetscBool)RandomBelow(&random, 2),
                     .constant = (PetscBool)RandomBelow(&random, 2)};

  if (seed % 3) return CreateRandomMatrix(PETSC_COMM_WORLD, seed, aij);
  for (int axis = 0; axis < 3; axis++) stencil.size[axis] = 1 + RandomBelow(&random, axis ? 5 : 40);
  return CreateStencil(PETSC_COMM_WORLD, stencil, aij);
}

int main(int argc, char **argv)
{
  const Kernels kernels[]  = {{"reference", "0"}, {"cpu", "1"}, {"cpu", "0"}};
  PetscInt      first_seed = 1, seed_count = 30;
  PetscInt64    packed_bytes[MAT_DISTDIAG_FORMAT_SORTED + 1] = {0};

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-first_seed", &first_seed, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-seeds", &seed_count, NULL));
  for (PetscInt seed = first_seed; seed < first_seed + seed_count; seed++) {
    Mat aij, reference;

    PetscCall(CreateCase((uint64_t)seed, &aij));
    PetscCall(Convert(aij, kernels[0], MAT_DISTDIAG_FORMAT_AUTO, &reference));
    for (int i = 0; i < 3; i++) PetscCall(CheckKernels(aij, reference, kernels[i], (uint64_t)seed, packed_bytes));
    PetscCall(MatDestroy(&reference));
    PetscCall(MatDestroy(&aij));
  }
  for (int format = 0; format <= MAT_DISTDIAG_FORMAT_SORTED; format++)
    Expect(format == MAT_DISTDIAG_FORMAT_CSR || packed_bytes[format], "No matrix was packed as %s",
           MatDistDiagFormats[format]);
  return FinishChecks();
}
