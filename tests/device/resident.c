static const char help[] = "Checks that data stays on the device, by the bytes that cross to and from the host.\n";

#include <nodeaware.h>
#include <petscdmcomposite.h>

#include "support/devices.h"
#include "support/diffusion.h"
#include "support/elements.h"
#include "support/pencils.h"

/* Of vectors and matrices, in both directions, since the last call. */
static PetscErrorCode CountCopied(PetscInt64 *bytes)
{
  static PetscInt64 before;
  PetscInt64        up, down;

  PetscCall(NodeAwareGetDeviceTraffic(&up, &down, NULL));
  *bytes = up + down - before;
  before = up + down;
  return PETSC_SUCCESS;
}

static PetscErrorCode ExpectCopiedAtMost(PetscInt64 limit, const char what[])
{
  PetscInt64 bytes;

  PetscCall(CountCopied(&bytes));
  Expect(bytes <= limit, "%s copied %" PetscInt64_FMT " bytes, more than %" PetscInt64_FMT, what, bytes, limit);
  return PETSC_SUCCESS;
}

static PetscErrorCode ExpectCopied(PetscInt64 expected, const char what[])
{
  PetscInt64 bytes;

  PetscCall(CountCopied(&bytes));
  Expect(bytes == expected, "%s copied %" PetscInt64_FMT " bytes, not %" PetscInt64_FMT, what, bytes, expected);
  return PETSC_SUCCESS;
}

/* Under GAMG, the rows of the level that -first_host_level names: a cycle copies one vector of it each way. */
static PetscErrorCode CountCrossingRows(KSP ksp, PetscInt *rows)
{
  PetscInt level = -1;
  KSP      smoother;
  PC       pc;
  Mat      A;

  *rows = 0;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-first_host_level", &level, NULL));
  if (level < 0) return PETSC_SUCCESS;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCMGGetSmoother(pc, level, &smoother));
  PetscCall(KSPGetOperators(smoother, &A, NULL));
  return MatGetLocalSize(A, rows, NULL);
}

/* The first solve brings everything to the device. The second copies nothing, and is checked on the host. */
static PetscErrorCode Solve(void)
{
  Diffusion  problem;
  Mat        A, stock;
  Vec        x, b, residual;
  KSP        ksp;
  PetscReal  error, norm;
  PetscInt   iterations, crossing;
  PetscInt64 bytes;
  MatInfo    info;
  VecType    type;
  PetscBool  may_pack;

  PetscFunctionBegin;
  PetscCall(DiffusionFromOptions(&problem));
  PetscCall(CreateDiffusion(PETSC_COMM_WORLD, problem, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(FillRandomly(x, 1));
  PetscCall(MatMult(A, x, b));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetTolerances(ksp, 1e-9, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(CountCopied(&bytes));
  PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  Expect((double)bytes >= info.nz_used * sizeof(PetscScalar), "The matrix did not go to the device");
  (void)TakeDeviceCounts();
  PetscCall(KSPSolve(ksp, b, x));
  const DeviceCounts counts = TakeDeviceCounts();
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt64_FMT " launches, %" PetscInt64_FMT " bytes\n",
                        (PetscInt64)counts.launches, (PetscInt64)counts.bytes));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(CountCrossingRows(ksp, &crossing));
  PetscCall(
      ExpectCopiedAtMost((PetscInt64)2 * (iterations + 1) * crossing * (PetscInt64)sizeof(PetscScalar), "A solve"));
  PetscCall(VecGetType(x, &type));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%d iterations on %s vectors\n", (int)iterations, type));

  PetscCall(VecDuplicate(b, &residual));
  PetscCall(MatScale(A, 1 + PETSC_MACHINE_EPSILON));
  PetscCall(MatMult(A, x, residual));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-nodeaware_device_kernels", &may_pack));
  PetscCall((may_pack ? ExpectCopiedAtMost : ExpectCopied)((PetscInt64)(info.nz_used * (may_pack ? 1.2 : 1)) *
                                                               (PetscInt64)sizeof(PetscScalar),
                                                           "A product with new values"));
  PetscCall(MatConvert(A, MATBAIJ, MAT_INITIAL_MATRIX, &stock));
  PetscCall(MatResidual(stock, b, x, residual));
  PetscCall(VecNorm(residual, NORM_2, &error));
  PetscCall(VecNorm(b, NORM_2, &norm));
  Expect(error < 1e-6 * norm, "The residual is %g", (double)(error / norm));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&residual));
  PetscCall(MatDestroy(&stock));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* In a real build the second scalar is the mean's imaginary part. */
static PetscErrorCode ExpectRealMean(Mat F, Vec spectrum, Vec field)
{
  PetscReal norms[2];

  PetscCall(MatMult(F, field, spectrum));
  for (int i = 0; i < 2; i++) {
    PetscCall(MatSolve(F, spectrum, field));
    PetscCall(VecNorm(field, NORM_2, &norms[i]));
    PetscCall(VecSetValue(spectrum, 1, 1e6, INSERT_VALUES));
    PetscCall(VecAssemblyBegin(spectrum));
    PetscCall(VecAssemblyEnd(spectrum));
  }
  Expect(PetscAbsReal(norms[1] / norms[0] - 1) < 1e-9, "An imaginary mean changed the inverse");
  return PETSC_SUCCESS;
}

/* The host and the device both use vectors that share an array, or that one rank alone has touched. */
static PetscErrorCode Aliases(void)
{
  DM          grid, pair;
  Vec         whole, parts[2], fresh;
  PetscScalar sums[2];
  PetscReal   norm;

  PetscFunctionBegin;
  PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, 8, 1, 1, NULL, &grid));
  PetscCall(DMSetUp(grid));
  PetscCall(DMCompositeCreate(PETSC_COMM_WORLD, &pair));
  for (int i = 0; i < 2; i++) PetscCall(DMCompositeAddDM(pair, grid));
  PetscCall(DMCreateGlobalVector(pair, &whole));
  PetscCall(DMCompositeGetAccess(pair, whole, &parts[0], &parts[1]));
  PetscCall(VecSet(whole, 1));
  PetscCall(VecSum(parts[0], &sums[0]));
  PetscCall(VecSet(parts[1], 5));
  PetscCall(DMCompositeRestoreAccess(pair, whole, &parts[0], &parts[1]));
  PetscCall(VecSum(whole, &sums[1]));
  Expect(sums[0] == 8 && sums[1] == 48, "A part and the whole differ");

  PetscCall(VecDuplicate(whole, &fresh));
  if (!PetscGlobalRank) PetscCall(VecSetValue(fresh, 15, 1, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(fresh));
  PetscCall(VecAssemblyEnd(fresh));
  PetscCall(VecSet(whole, 0));
  PetscCall(VecShift(whole, 1));
  PetscCall(VecNorm(whole, NORM_2, &norm));
  Expect(norm == 4, "The norm after a shift is %g", (double)norm);
  PetscCall(VecDestroy(&fresh));
  PetscCall(VecDestroy(&whole));
  PetscCall(DMDestroy(&pair));
  PetscCall(DMDestroy(&grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectOneZeroedArray(DM dm)
{
  Vec                vectors[3];
  const PetscScalar *arrays[3];
  PetscReal          norm;

  PetscFunctionBegin;
  PetscCall(DMPencilCreateInPlaceVectors(dm, vectors));
  for (int i = 0; i < 3; i++) {
    PetscCall(VecShift(vectors[i], 1));
    PetscCall(VecShift(vectors[i], -1));
    PetscCall(VecNorm(vectors[i], NORM_2, &norm));
    PetscCall(VecGetArrayRead(vectors[i], &arrays[i]));
    Expect(norm == 0 && arrays[i] == arrays[0], "In-place vector %d is not zero, or has its own array", i);
  }
  for (int i = 0; i < 3; i++) {
    PetscCall(VecRestoreArrayRead(vectors[i], &arrays[i]));
    PetscCall(VecDestroy(&vectors[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Of a DM that its prefix keeps on the host, and of one on the device. The pencils differ in size. */
static PetscErrorCode NewPencilVectors(void)
{
  PetscFunctionBegin;
  PetscCall(PetscOptionsSetValue(NULL, "-host_nodeaware_executor", "cpu"));
  for (int on_device = 0; on_device < 2; on_device++) {
    DM  dm;
    Vec field, copy;

    PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){31, 5, 3}, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
    PetscCall(DMSetOptionsPrefix(dm, on_device ? NULL : "host_"));
    PetscCall(DMSetUp(dm));
    PetscCall(ExpectOneZeroedArray(dm));
    PetscCall(DMCreateGlobalVector(dm, &field));
    PetscCall(VecDuplicate(field, &copy));
    PetscCall(FillRandomly(copy, 1));
    PetscCall(VecScale(copy, 2));
    if (!on_device) PetscCall(ExpectCopied(0, "A DM on the host"));
    PetscCall(VecDestroy(&copy));
    PetscCall(VecDestroy(&field));
    PetscCall(DMDestroy(&dm));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A transpose, a halo and with FFTW a transform, twice over. -host_transforms leaves out the last, which would copy. */
static PetscErrorCode Pencils(void)
{
  DM         dm, sibling;
  Vec        field, other, local, spectrum = NULL;
  Mat        F = NULL;
  PetscInt64 bytes, staged;
  PetscBool  on_host = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-host_transforms", &on_host, NULL));
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){8, 6, 10}, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMPencilSetHalo(dm, (PetscInt[]){1, 1, 1}, (PetscBool[]){PETSC_TRUE, PETSC_TRUE, PETSC_TRUE},
                            DMDA_STENCIL_BOX, PETSC_FALSE));
  PetscCall(DMSetFromOptions(dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilGetAligned(dm, DM_Z, &sibling));
  PetscCall(DMCreateGlobalVector(dm, &field));
  PetscCall(DMCreateGlobalVector(sibling, &other));
  PetscCall(DMCreateLocalVector(dm, &local));
#ifdef NODEAWARE_FFTW
  PetscCall(DMPencilCreateFFT(dm, &F));
  PetscCall(MatCreateVecs(F, NULL, &spectrum));
  PetscCall(MatViewFromOptions(F, NULL, "-transform_view"));
#endif
  PetscCall(FillRandomly(field, 1));
  for (int round = 0; round < 2; round++) {
    PetscCall(CountCopied(&bytes));
    PetscCall(DMPencilTranspose(dm, field, other));
    PetscCall(DMPencilTranspose(dm, other, field));
    PetscCall(DMGlobalToLocal(dm, field, INSERT_VALUES, local));
    PetscCall(DMLocalToGlobal(dm, local, ADD_VALUES, field));
    if (F && !on_host) PetscCall(MatMult(F, field, spectrum));
    if (F && !on_host) PetscCall(MatSolve(F, spectrum, field));
  }
  PetscCall(ExpectCopied(0, "A round"));
  PetscCall(NodeAwareGetDeviceTraffic(NULL, NULL, &staged));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt64_FMT " bytes staged\n", staged));
  if (F && !PetscDefined(USE_COMPLEX)) PetscCall(ExpectRealMean(F, spectrum, field));
  PetscCall(MatDestroy(&F));
  PetscCall(VecDestroy(&spectrum));
  PetscCall(VecDestroy(&field));
  PetscCall(VecDestroy(&other));
  PetscCall(VecDestroy(&local));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

enum {
  CHANNEL_SIZE = 12
};

/* Only the coefficients of one line cross over. */
static PetscErrorCode ChannelStep(void)
{
  PetscScalar sides[CHANNEL_SIZE], diagonal[CHANNEL_SIZE];
  DM          dm, across;
  Vec         u, pressure, local, spectrum, lines, diagonals, couplings;
  Mat         A, F;
  PC          pc;
  PetscInt64  bytes;

  PetscFunctionBegin;
  for (int j = 0; j < CHANNEL_SIZE; j++) diagonal[j] = 3 - (sides[j] = -1);
  PetscCall(CreateChannel(CHANNEL_SIZE, &dm, &A));
  PetscCall(DMPencilGetAligned(dm, DM_Y, &across));
  PetscCall(CreatePCFrom(A, "-pc_type pencilpoisson", &pc));
  PetscCall(DMPencilCreateTransform(
      dm, (DMPencilTransform[]){DM_PENCIL_TRANSFORM_FOURIER, DM_PENCIL_TRANSFORM_COSINE, DM_PENCIL_TRANSFORM_SINE},
      PETSC_FALSE, &F));
  PetscCall(MatCreateVecs(F, &u, &spectrum));
  PetscCall(VecDuplicate(u, &pressure));
  PetscCall(DMCreateLocalVector(dm, &local));
  PetscCall(DMCreateGlobalVector(across, &lines));
  PetscCall(VecDuplicate(lines, &diagonals));
  PetscCall(VecDuplicate(lines, &couplings));
  PetscCall(VecSet(diagonals, 3));
  PetscCall(FillRandomly(couplings, 2));
  PetscCall(FillRandomly(u, 1));
  for (int step = 0; step < 2; step++) {
    PetscCall(CountCopied(&bytes));
    PetscCall(DMGlobalToLocal(dm, u, INSERT_VALUES, local));
    PetscCall(DMPencilTranspose(dm, u, lines));
    PetscCall(DMPencilSolveLines(across, sides, diagonal, sides, PETSC_FALSE, lines, lines));
    PetscCall(DMPencilSolveVaryingLines(across, couplings, diagonals, couplings, PETSC_FALSE, lines, lines));
    PetscCall(DMPencilTranspose(dm, lines, u));
    PetscCall(PCApply(pc, u, pressure));
    PetscCall(VecAXPY(u, -1, pressure));
    PetscCall(MatMult(F, u, spectrum));
    PetscCall(MatSolve(F, spectrum, u));
  }
  PetscCall(ExpectCopiedAtMost(sizeof(PetscScalar) * 12 * CHANNEL_SIZE, "A step"));
  Vec *vectors[] = {&u, &pressure, &local, &spectrum, &lines, &diagonals, &couplings};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(vectors); i++) PetscCall(VecDestroy(vectors[i]));
  PetscCall(PCDestroy(&pc));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&F));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(RunNamedCase(
      (NamedCase[]){NAMED(Solve), NAMED(Pencils), NAMED(ChannelStep), NAMED(Aliases), NAMED(NewPencilVectors), {0}}));
  return FinishChecks();
}
