static const char help[] = "Holds the device's packed and fused kernels against stock PETSc, and counts their work.\n";

#include <nodeaware.h>

#include "support/devices.h"
#include "support/elements.h"
#include "support/paths.h"

enum {
  ROUNDINGS    = 2000,
  MANY_VECTORS = 70 /* more than one launch takes */
};

/* The result starts as NaN, and the second x has one. */
static PetscErrorCode ExpectSameResiduals(Mat A, Mat stock, uint64_t seed)
{
  Vec x, b, ours, expected;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(b, &ours));
  PetscCall(MatCreateVecs(stock, NULL, &expected));
  PetscCall(FillRandomly(x, seed));
  PetscCall(FillRandomly(b, seed + 1));
  for (int poisoned = 0; poisoned < 2; poisoned++) {
    if (poisoned) PetscCall(Poison(x, seed, NAN));
    PetscCall(VecSet(ours, 1));
    PetscCall(VecScale(ours, INFINITY));
    PetscCall(MatResidual(A, b, x, ours));
    PetscCall(MatResidual(stock, b, x, expected));
    PetscCall(ExpectElements(ours, expected, ROUNDINGS, "A residual"));
  }
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&ours));
  PetscCall(VecDestroy(&expected));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The new values neither repeat nor are symmetric. It destroys the matrix. */
static PetscErrorCode CheckMatrix(Mat stock, MatDistDiagFormat format, uint64_t seed)
{
  Vec scales;
  Mat A;

  PetscFunctionBegin;
  PetscCall(MatConvert(stock, MATDISTDIAG, MAT_INITIAL_MATRIX, &A));
  PetscCall(MatDistDiagSetFormat(A, format));
  PetscCall(MatCreateVecs(stock, NULL, &scales));
  PetscCall(FillRandomly(scales, seed));
  for (int round = 0; round < 2; round++) {
    PetscCall(ExpectSameProducts(A, stock, "on the device"));
    PetscCall(ExpectSameResiduals(A, stock, seed));
    PetscCall(MatDiagonalScale(A, scales, NULL));
    PetscCall(MatDiagonalScale(stock, scales, NULL));
  }
  PetscCall(VecDestroy(&scales));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&stock));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Formats(void)
{
  Mat stock;

  PetscFunctionBegin;
  for (uint64_t seed = 0; seed < 30; seed++) {
    const MatDistDiagFormat format = (MatDistDiagFormat)(seed % (MAT_DISTDIAG_FORMAT_SORTED + 1));
    Random                  random = {seed};
    const Stencil stencil = {{3 + RandomBelow(&random, 40), 1 + RandomBelow(&random, 9), 4 + RandomBelow(&random, 9)},
                             seed % 7 ? 1 : 2,
                             (PetscBool)(seed % 4 == 3),
                             (PetscBool)(seed % 3 == 0),
                             (PetscBool)(seed % 3 == 1)};

    PetscCall(CreateRandomMatrix(PETSC_COMM_WORLD, seed, &stock));
    PetscCall(CheckMatrix(stock, format, seed));
    PetscCall(CreateStencil(PETSC_COMM_WORLD, stencil, &stock));
    PetscCall(CheckMatrix(stock, seed % 2 ? MAT_DISTDIAG_FORMAT_DIAGONAL : MAT_DISTDIAG_FORMAT_AUTO, seed));
    PetscCall(
        CreateMeshOperator(PETSC_COMM_WORLD, (MeshShape){.points = 70, .unknowns = (PetscInt)seed % 7}, seed, &stock));
    PetscCall(CheckMatrix(stock, seed % 2 ? format : MAT_DISTDIAG_FORMAT_BLOCK, seed));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Threads take several rows, and indices need 32 bits. */
static PetscErrorCode LargeMatrices(void)
{
  Mat stock;

  PetscCall(
      CreateStencil(PETSC_COMM_WORLD, (Stencil){.size = {1031, 515, 1}, .dof = 1, .constant = PETSC_TRUE}, &stock));
  PetscCall(CheckMatrix(stock, MAT_DISTDIAG_FORMAT_AUTO, 1));
  PetscCall(CreateMeshGraph(PETSC_COMM_WORLD, 2, 90000, 3, PETSC_TRUE, &stock));
  return CheckMatrix(stock, MAT_DISTDIAG_FORMAT_SORTED, 1);
}

static PetscErrorCode CreateVectors(const char prefix[], PetscInt length, Vec vectors[MANY_VECTORS + 1])
{
  for (PetscInt i = 0; i <= MANY_VECTORS; i++) {
    PetscCall(VecCreate(PETSC_COMM_WORLD, &vectors[i]));
    PetscCall(VecSetOptionsPrefix(vectors[i], prefix));
    PetscCall(VecSetSizes(vectors[i], PETSC_DECIDE, length));
    PetscCall(VecSetType(vectors[i], prefix ? VECSTANDARD : VECPENCIL));
    PetscCall(FillRandomly(vectors[i], (uint64_t)i));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode ExpectSameSums(Vec *vectors[2], PetscInt count)
{
  PetscScalar results[2][2 * MANY_VECTORS + 1];

  PetscFunctionBegin;
  for (int side = 0; side < 2; side++) {
    PetscCall(VecMDot(vectors[side][0], count, vectors[side] + 1, results[side]));
    PetscCall(VecMTDot(vectors[side][0], count, vectors[side] + 1, results[side] + count));
    PetscCall(VecSum(vectors[side][1], &results[side][count + count]));
  }
  for (PetscInt i = 0; i <= 2 * count; i++)
    Expect(PetscAbsScalar(results[0][i] - results[1][i]) <= 1e-10, "Sum %" PetscInt_FMT " of %" PetscInt_FMT " differs",
           i, count);
  for (int side = 0; side < 2; side++) PetscCall(VecMAXPY(vectors[side][0], count, results[1], vectors[side] + 1));
  PetscCall(ExpectElements(vectors[0][0], vectors[1][0], ROUNDINGS, "A sum of vectors"));
  for (int side = 0; side < 2; side++) PetscCall(FillRandomly(vectors[side][0], (uint64_t)count + 100));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ManyVectors(void)
{
  const PetscInt lengths[] = {1, 300, 2049, 9001}, counts[] = {1, 2, 8, 9, 30, 64, MANY_VECTORS};
  Vec            ours[MANY_VECTORS + 1], stock[MANY_VECTORS + 1];

  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(lengths); i++) {
    PetscCall(CreateVectors(NULL, lengths[i], ours));
    PetscCall(CreateVectors("stock_", lengths[i], stock));
    for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(counts); k++)
      PetscCall(ExpectSameSums((Vec *[]){ours, stock}, counts[k]));
    for (int k = 0; k <= MANY_VECTORS; k++) PetscCall(VecDestroy(&ours[k]));
    for (int k = 0; k <= MANY_VECTORS; k++) PetscCall(VecDestroy(&stock[k]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The second time, when all is on the device. A pass reads or writes one vector. */
#define ExpectWork(most_launches, most_waits, most_passes, call)                                                       \
  do {                                                                                                                 \
    PetscCall(call);                                                                                                   \
    (void)TakeDeviceCounts();                                                                                          \
    PetscCall(call);                                                                                                   \
    const DeviceCounts done_   = TakeDeviceCounts();                                                                   \
    const double       passes_ = (double)done_.bytes / (double)(ROWS * sizeof(PetscScalar));                           \
    Expect(done_.launches &&done_.launches <= (most_launches) && done_.waits <= (most_waits) &&                        \
               passes_ <= (most_passes),                                                                               \
           "%s took %d launches, %d waits and %g passes", #call, (int)done_.launches, (int)done_.waits, passes_);      \
  } while (0)

enum {
  SIZE = 32,
  ROWS = SIZE * SIZE * SIZE
};

static PetscErrorCode CreateCube(Stencil stencil, Mat *A)
{
  stencil.size[0] = stencil.size[1] = stencil.size[2] = SIZE;
  stencil.dof                                         = 1;
  PetscCall(CreateStencil(PETSC_COMM_WORLD, stencil, A));
  return MatConvert(*A, MATDISTDIAG, MAT_INPLACE_MATRIX, A);
}

/* On one rank of the checking executor. */
static PetscErrorCode Work(void)
{
  PetscScalar factors[30];
  Vec         v[MANY_VECTORS + 1];
  Mat         constant, symmetric;
  PC          smoother;

  PetscFunctionBegin;
  PetscCall(CreateCube((Stencil){.constant = PETSC_TRUE}, &constant));
  PetscCall(CreateCube((Stencil){.symmetric = PETSC_TRUE}, &symmetric));
  PetscCall(CreateVectors(NULL, ROWS, v));
  ExpectWork(1, 0, 2.3, MatMult(constant, v[0], v[1]));
  ExpectWork(1, 0, 6.3, MatMult(symmetric, v[0], v[1]));
  ExpectWork(1, 0, 3.3, MatResidual(constant, v[2], v[0], v[1]));
  ExpectWork(2, 1, 31.2, VecMDot(v[0], 30, v + 1, factors));
  ExpectWork(1, 0, 32, VecMAXPY(v[0], 30, factors, v + 1));
  PetscCall(CreatePCFrom(constant,
                         "-pc_type ksp -ksp_ksp_type chebyshev -ksp_ksp_chebyshev_eigenvalues 0.2,2 "
                         "-ksp_ksp_max_it 3 -ksp_ksp_norm_type none -ksp_pc_type jacobi",
                         &smoother));
  ExpectWork(4, 0, 13.6, PCApply(smoother, v[0], v[1]));
  PetscCall(PCDestroy(&smoother));
  for (int k = 0; k <= MANY_VECTORS; k++) PetscCall(VecDestroy(&v[k]));
  PetscCall(MatDestroy(&constant));
  PetscCall(MatDestroy(&symmetric));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(RunNamedCase((NamedCase[]){NAMED(Formats), NAMED(LargeMatrices), NAMED(ManyVectors), NAMED(Work), {0}}));
  return FinishChecks();
}
