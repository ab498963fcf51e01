static const char help[] =
    "Replaces operations and blocks, and prints how often each replacement ran and what came out.\n"
    "Small integers keep all results exact, so the output must be stock PETSc's.\n";

#include <petsc/private/matimpl.h>
#include <petscdmda.h>

#include "support/integers.h"

typedef void (*Function)(void);

static Function original;
static int      calls;

static PetscErrorCode CountProduct(Mat A, Vec x, Vec y)
{
  calls++;
  return ((PetscErrorCode(*)(Mat, Vec, Vec))original)(A, x, y);
}

static PetscErrorCode CountSum(Mat A, Vec x, Vec addend, Vec y)
{
  calls++;
  return ((PetscErrorCode(*)(Mat, Vec, Vec, Vec))original)(A, x, addend, y);
}

static PetscErrorCode CountTranspose(Mat A, MatReuse reuse, Mat *transpose)
{
  calls++;
  return ((PetscErrorCode(*)(Mat, MatReuse, Mat *))original)(A, reuse, transpose);
}

static PetscErrorCode CountSweep(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt outer,
                                 PetscInt inner, Vec x)
{
  calls++;
  return ((PetscErrorCode(*)(Mat, Vec, PetscReal, MatSORType, PetscReal, PetscInt, PetscInt, Vec))original)(
      A, b, omega, type, shift, outer, inner, x);
}

static PetscErrorCode CountAssembly(Mat A, MatAssemblyType type)
{
  calls++;
  return ((PetscErrorCode(*)(Mat, MatAssemblyType))original)(A, type);
}

static PetscErrorCode PrintCalls(const char step[])
{
  int total;

  PetscCallMPI(MPI_Allreduce(&calls, &total, 1, MPI_INT, MPI_SUM, PETSC_COMM_WORLD));
  calls = 0;
  return PetscPrintf(PETSC_COMM_WORLD, " %s %d", step, total);
}

static PetscErrorCode MultiplyVectors(Mat A)
{
  Vec x, b, y;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(b, &y));
  PetscCall(FillWithIntegers(x, 1));
  PetscCall(FillWithIntegers(b, 2));
  /* Often enough to pack. */
  for (int i = 0; i < 8; i++) PetscCall(MatMult(A, x, y));
  PetscCall(PrintCalls("mult"));
  PetscCall(PrintVectorDigest(y));
  /* In place, since MATSEQAIJPERM would write its result into a separate addend. */
  PetscCall(MatMultAdd(A, x, y, y));
  PetscCall(PrintCalls("add"));
  PetscCall(PrintVectorDigest(y));
  PetscCall(MatMultTranspose(A, x, y));
  PetscCall(PrintCalls("transposed"));
  PetscCall(PrintVectorDigest(y));
  PetscCall(MatMultTransposeAdd(A, x, b, y));
  PetscCall(PrintCalls("transposed add"));
  PetscCall(PrintVectorDigest(y));
  PetscCall(MatResidual(A, b, x, y));
  PetscCall(PrintCalls("residual"));
  PetscCall(PrintVectorDigest(y));
  PetscCall(MatSOR(A, b, 1, SOR_LOCAL_SYMMETRIC_SWEEP, 0, 2, 1, y));
  PetscCall(PrintCalls("sor"));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyMatrices(Mat A)
{
  Mat B, C;

  PetscFunctionBegin;
  for (PetscInt columns = 1; columns < 4; columns += 2) {
    PetscCall(CreateIntegerColumns(A, columns, &B));
    PetscCall(MatMatMult(A, B, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C));
    PetscCall(PrintCalls("dense"));
    PetscCall(PrintMatrixDigest(C));
    PetscCall(MatDestroy(&B));
    PetscCall(MatDestroy(&C));
  }
  PetscCall(MatMatMult(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C));
  PetscCall(PrintCalls("AA"));
  PetscCall(PrintMatrixDigest(C));
  PetscCall(MatDestroy(&C));
  PetscCall(MatPtAP(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C));
  PetscCall(PrintCalls("A'AA"));
  PetscCall(PrintMatrixDigest(C));
  PetscCall(MatDestroy(&C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Also after new values and a new assembly. */
static PetscErrorCode Exercise(Mat A)
{
  PetscFunctionBegin;
  PetscCall(MultiplyVectors(A));
  PetscCall(MultiplyMatrices(A));
  PetscCall(MatSetValue(A, 0, 0, 1, ADD_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(PrintCalls("assembly"));
  PetscCall(MultiplyVectors(A));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The matrix, its diagonal block and its off-diagonal block. */
static PetscErrorCode GetPart(Mat A, int part, Mat *result)
{
  Mat parts[] = {A, NULL, NULL};

  if (part) PetscCall(MatMPIAIJGetSeqAIJ(A, &parts[1], &parts[2], NULL));
  *result = parts[part];
  return PETSC_SUCCESS;
}

/* A block is one rank's own business, so only the last rank touches it. */
static PetscErrorCode ReplaceOperations(void)
{
  const struct {
    MatOperation name;
    Function     counter;
  } operations[] = {{MATOP_MULT, (Function)CountProduct},           {MATOP_MULT_ADD, (Function)CountSum},
                    {MATOP_MULT_TRANSPOSE, (Function)CountProduct}, {MATOP_MULT_TRANSPOSE_ADD, (Function)CountSum},
                    {MATOP_TRANSPOSE, (Function)CountTranspose},    {MATOP_SOR, (Function)CountSweep},
                    {MATOP_ASSEMBLY_END, (Function)CountAssembly}};

  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(operations); i++) {
    for (int part = 0; part < (PetscGlobalSize > 1 ? 3 : 1); part++) {
      Mat A, target;

      PetscCall(CreateIntegerMatrix(i, true, &A));
      PetscCall(GetPart(A, part, &target));
      if (!part || PetscGlobalRank == PetscGlobalSize - 1) {
        original                                      = ((Function *)target->ops)[operations[i].name];
        ((Function *)target->ops)[operations[i].name] = operations[i].counter;
      }
      PetscCall(PetscPrintf(PETSC_COMM_WORLD, "operation %d of part %d:", (int)operations[i].name, part));
      PetscCall(Exercise(A));
      PetscCall(MatDestroy(&A));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Products that were set up before the change must survive it. */
static PetscErrorCode ChangeBlockType(MatType type, int part)
{
  Mat A, block, dense, products[2];

  PetscFunctionBegin;
  PetscCall(CreateIntegerMatrix(9, true, &A));
  PetscCall(CreateIntegerColumns(A, 2, &dense));
  PetscCall(MatMatMult(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &products[0]));
  PetscCall(MatMatMult(A, dense, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &products[1]));
  PetscCall(GetPart(A, part, &block));
  if (PetscGlobalRank == 0) PetscCall(MatSeqAIJSetType(block, type));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s as part %d:", type, part));
  PetscCall(MatScale(A, 2));
  for (int i = 0; i < 2; i++) {
    PetscCall(MatMatMult(A, i ? dense : A, MAT_REUSE_MATRIX, PETSC_DEFAULT, &products[i]));
    PetscCall(PrintMatrixDigest(products[i]));
    PetscCall(MatDestroy(&products[i]));
  }
  PetscCall(MatConvert(block, MATDENSE, MAT_INITIAL_MATRIX, &products[0]));
  PetscCall(MatDestroy(&products[0]));
  PetscCall(Exercise(A));
  PetscCall(MatDestroy(&dense));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As when the matrix is put together from blocks, and so takes its type from this rank's. */
static PetscErrorCode MixParallelTypes(void)
{
  Mat A, C;

  PetscFunctionBegin;
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetType(A, PetscGlobalRank == 0 ? MATMPIAIJPERM : MATMPIAIJ));
  PetscCall(FillIntegerMatrix(10, true, A));
  PetscCall(MultiplyVectors(A));
  PetscCall(MatPtAP(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C));
  PetscCall(PrintMatrixDigest(C));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "\n"));
  PetscCall(MatDestroy(&C));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ViewThroughOriginal(Mat A, PetscViewer viewer)
{
  calls++;
  return ((PetscErrorCode(*)(Mat, PetscViewer))original)(A, viewer);
}

/* A DMDA's matrix prints in the grid's order, but in the ranks' under the native format. */
static PetscErrorCode ReplaceView(void)
{
  const PetscViewer viewer = PETSC_VIEWER_STDOUT_WORLD;
  DM                grid;
  Mat               A;

  PetscFunctionBegin;
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 5, 2, PetscGlobalSize,
                         1, 1, 1, NULL, NULL, &grid));
  PetscCall(DMSetFromOptions(grid));
  PetscCall(DMSetUp(grid));
  PetscCall(DMCreateMatrix(grid, &A));
  for (int pass = 0; pass < 2; pass++) {
    PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
    PetscCall(MatView(A, viewer));
    PetscCall(PetscViewerPushFormat(viewer, PETSC_VIEWER_NATIVE));
    PetscCall(MatView(A, viewer));
    PetscCall(PetscViewerPopFormat(viewer));
    PetscCall(PrintCalls("view"));
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "\n"));
    original     = (Function)A->ops->view;
    A->ops->view = ViewThroughOriginal;
  }
  PetscCall(MatDestroy(&A));
  PetscCall(DMDestroy(&grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(ReplaceOperations());
  for (int part = 1; part < 3 && PetscGlobalSize > 1; part++) {
    PetscCall(ChangeBlockType(MATSEQAIJPERM, part));
    PetscCall(ChangeBlockType(MATSEQAIJSELL, part));
  }
  PetscCall(MixParallelTypes());
  PetscCall(ReplaceView());
  return FinishChecks();
}
