static const char help[] = "Types of a program's own under misleading names, and calls that look at a matrix's name\n"
                           "or at a product's options. The output must be stock PETSc's.\n";

#include <petsc/private/matimpl.h>
#include <petscksp.h>

#include "support/integers.h"

static const char *base_type, *own_name;

static PetscErrorCode MatCreate_Own(Mat A)
{
  PetscCall(MatSetType(A, base_type));
  return PetscObjectChangeTypeName((PetscObject)A, own_name);
}

static PetscErrorCode PCCreate_Own(PC pc)
{
  PetscCall(PCSetType(pc, base_type));
  return PetscObjectChangeTypeName((PetscObject)pc, own_name);
}

static PetscErrorCode PrintProducts(Mat A)
{
  Vec x, y;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(A, &x, &y));
  PetscCall(FillWithIntegers(x, 0));
  PetscCall(MatMult(A, x, y));
  PetscCall(PrintVectorDigest(y));
  PetscCall(MatMultTranspose(A, x, y));
  PetscCall(PrintVectorDigest(y));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "\n"));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DeriveMatrix(const char base[], const char name[])
{
  Mat A, copy;

  PetscFunctionBegin;
  base_type = base;
  own_name  = name;
  PetscCall(MatRegister(name, MatCreate_Own));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetType(A, name));
  PetscCall(FillIntegerMatrix(1, true, A));
  PetscCall(MatSetOptionsPrefix(A, "own_"));
  PetscCall(MatSetFromOptions(A));
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &copy));
  PetscCall(MatShift(copy, 1));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s", name));
  PetscCall(PrintProducts(A));
  PetscCall(PrintProducts(copy));
  /* Now it is a subtype on one rank alone. */
  if (PetscGlobalRank > 0) PetscCall(PetscObjectChangeTypeName((PetscObject)A, base));
  PetscCall(PrintProducts(A));
  PetscCall(MatDestroy(&copy));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DerivePreconditioner(const char base[], const char name[])
{
  PetscInt iterations;
  Mat      A;
  Vec      x, b;
  KSP      ksp;
  PC       pc;

  PetscFunctionBegin;
  base_type = base;
  own_name  = name;
  PetscCall(PCRegister(name, PCCreate_Own));
  PetscCall(CreateIntegerMatrix(2, true, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(FillWithIntegers(b, 0));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, name));
  if (!strcmp(base, PCMG)) PetscCall(PCMGSetLevels(pc, 1, NULL));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s: %d iterations\n", name, (int)iterations));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RenameColoring(MatColoringType type)
{
  MatColoring coloring;
  ISColoring  colors;
  PetscInt    count;
  Mat         A, symmetric;

  PetscFunctionBegin;
  PetscCall(CreateIntegerMatrix(3, true, &A));
  PetscCall(MatTranspose(A, MAT_INITIAL_MATRIX, &symmetric));
  PetscCall(MatAXPY(symmetric, 1, A, DIFFERENT_NONZERO_PATTERN));
  PetscCall(MatColoringCreate(symmetric, &coloring));
  PetscCall(MatColoringSetType(coloring, type));
  PetscCall(PetscObjectChangeTypeName((PetscObject)coloring, "own"));
  PetscCall(MatColoringSetDistance(coloring, 1));
  PetscCall(MatColoringApply(coloring, &colors));
  PetscCall(ISColoringGetColors(colors, NULL, &count, NULL));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s: %d colours\n", type, (int)count));
  PetscCall(ISColoringDestroy(&colors));
  PetscCall(MatColoringDestroy(&coloring));
  PetscCall(MatDestroy(&symmetric));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The option may come before or after the choice of a routine. */
static PetscErrorCode ForceDiagonal(MatProductType type, bool is_late)
{
  Mat A, B, C;

  PetscFunctionBegin;
  PetscCall(CreateIntegerMatrix(4, false, &A));
  PetscCall(CreateIntegerMatrix(5, false, &B));
  PetscCall(MatProductCreate(A, B, NULL, &C));
  PetscCall(MatProductSetType(C, type));
  if (is_late) PetscCall(MatProductSetFromOptions(C));
  PetscCall(MatSetOption(C, MAT_FORCE_DIAGONAL_ENTRIES, PETSC_TRUE));
  if (!is_late) PetscCall(MatProductSetFromOptions(C));
  PetscCall(MatProductSymbolic(C));
  PetscCall(MatProductNumeric(C));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s", MatProductTypes[type]));
  PetscCall(PrintMatrixDigest(C));
  PetscCall(PrintProducts(C));
  PetscCall(MatDestroy(&C));
  PetscCall(MatDestroy(&B));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The program holds a column of the dense factor meanwhile. */
static PetscErrorCode MultiplyColumns(PetscInt count, const char option[])
{
  PetscBool used;
  Mat       A, B, C;
  Vec       column;

  PetscFunctionBegin;
  PetscCall(PetscOptionsSetValue(NULL, option, "2"));
  PetscCall(CreateIntegerMatrix(6, true, &A));
  PetscCall(CreateIntegerColumns(A, count, &B));
  if (count == 1) PetscCall(MatDenseGetColumnVecRead(B, 0, &column));
  PetscCall(MatMatMult(A, B, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C));
  if (count == 1) PetscCall(MatDenseRestoreColumnVecRead(B, 0, &column));
  PetscCall(PetscOptionsUsed(NULL, option + 1, &used));
  PetscCall(PetscOptionsClearValue(NULL, option));
  PetscCall(PrintMatrixDigest(C));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, " %s used: %d\n", option, (int)used));
  PetscCall(MatDestroy(&C));
  PetscCall(MatDestroy(&B));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TakeForAij(void)
{
  const MatType types[] = {MATAIJ, MATAIJPERM};
  PetscInt      rows;
  Mat           A, local;

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) {
    PetscCall(CreateIntegerMatrix(7, true, &A));
    PetscCall(MatAIJGetLocalMat(A, &local));
    PetscCall(MatGetSize(local, &rows, NULL));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d local rows", (int)rows));
    PetscCall(PrintMatrixDigest(local));
    PetscCall(MatDestroy(&local));
    PetscCall(MatSetType(A, types[i]));
    PetscCall(PrintProducts(A));
    PetscCall(MatDestroy(&A));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The options come after the preallocation and a setting, and the program then names AIJ once more. */
static PetscErrorCode ChooseTypeLate(void)
{
  const PetscInt    corner[] = {0, 1};
  const PetscScalar values[] = {1, 2, 3, 4};
  Mat               A;

  PetscFunctionBegin;
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, 2, 2, PETSC_DETERMINE, PETSC_DETERMINE, 2, NULL, 0, NULL, &A));
  PetscCall(MatSetOption(A, MAT_ROW_ORIENTED, PETSC_FALSE));
  PetscCall(MatSetFromOptions(A));
  PetscCall(MatSetType(A, MATAIJ));
  if (PetscGlobalRank == 0) PetscCall(MatSetValues(A, 2, corner, 2, corner, values, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(PrintProducts(A));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode (*dense_product)(Mat);
static int dense_products;

static PetscErrorCode CountDenseProduct(Mat C)
{
  dense_products++;
  return dense_product(C);
}

static PetscErrorCode ComposeDenseProduct(void)
{
  const char *key = "MatProductSetFromOptions_seqaij_seqdense_C";
  Mat         A, B, C, block, local;

  PetscFunctionBegin;
  PetscCall(CreateIntegerMatrix(8, true, &A));
  PetscCall(CreateIntegerColumns(A, 2, &B));
  PetscCall(MatGetDiagonalBlock(A, &block));
  PetscCall(MatDenseGetLocalMatrix(B, &local));
  PetscCall(PetscObjectQueryFunction((PetscObject)local, key, &dense_product));
  if (PetscGlobalRank == 0) PetscCall(PetscObjectComposeFunction((PetscObject)block, key, CountDenseProduct));
  PetscCall(MatMatMult(A, B, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C));
  PetscCall(PetscObjectComposeFunction((PetscObject)block, key, NULL));
  PetscCall(PrintMatrixDigest(C));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, " own dense product: %d\n", dense_products > 0));
  PetscCall(MatDestroy(&C));
  PetscCall(MatDestroy(&B));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode (*interpolate)(Mat, Vec, Vec);

static PetscErrorCode Interpolate(Mat P, Vec x, Vec y)
{
  return interpolate(P, x, y);
}

/* One rank wraps the product of a plain AIJ interpolation. */
static PetscErrorCode WrapInterpolation(void)
{
  PetscInt iterations;
  Mat      A, P;
  Vec      x, b;
  KSP      ksp;
  PC       pc;

  PetscFunctionBegin;
  PetscCall(CreateIntegerMatrix(9, true, &A));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &P));
  PetscCall(MatSetType(P, MATAIJ));
  PetscCall(FillIntegerMatrix(10, true, P));
  interpolate = P->ops->mult;
  if (PetscGlobalRank == 0) P->ops->mult = Interpolate;
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(FillWithIntegers(b, 0));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCMG));
  PetscCall(PCMGSetLevels(pc, 2, NULL));
  PetscCall(PCMGSetGalerkin(pc, PC_MG_GALERKIN_BOTH));
  PetscCall(PCMGSetInterpolation(pc, 1, P));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "wrapped interpolation: %d iterations\n", (int)iterations));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&P));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(ChooseTypeLate());
  PetscCall(TakeForAij());
  PetscCall(ComposeDenseProduct());
  PetscCall(WrapInterpolation());
  PetscCall(DeriveMatrix(MATMPIAIJ, "ownaij"));
  PetscCall(DeriveMatrix(MATMPIAIJ, "mpiaijown"));
  if (PetscGlobalSize == 1) {
    PetscCall(DeriveMatrix(MATSEQAIJ, "ownseq"));
    PetscCall(DerivePreconditioner(PCILU, "ownilu"));
  }
  PetscCall(DerivePreconditioner(PCMG, "ownmg"));
  PetscCall(DerivePreconditioner(PCGAMG, "owngamg"));
  PetscCall(RenameColoring(MATCOLORINGJP));
  PetscCall(RenameColoring(MATCOLORINGGREEDY));
  for (int is_late = 0; is_late < 2; is_late++) {
    PetscCall(ForceDiagonal(MATPRODUCT_AB, is_late));
    PetscCall(ForceDiagonal(MATPRODUCT_AtB, is_late));
    PetscCall(ForceDiagonal(MATPRODUCT_PtAP, is_late));
  }
  PetscCall(MultiplyColumns(1, "-no_such_option"));
  PetscCall(MultiplyColumns(5, PETSC_VERSION_GE(3, 25, 0) ? "-matproduct_batch_size" : "-matmatmult_Bbn"));
  return FinishChecks();
}
