/* Each public function refuses NULL, objects of other classes and types, and wrong sizes, on every rank. It prints
   each call that was refused, so that the test can see that no function is missing. */
#include <nodeaware.h>

#include "hardening/refusal.h"
#include "support/check.h"

/* The message must contain the cause. */
#define Refused(cause, call)                                                                                           \
  do {                                                                                                                 \
    Refusal refusal_ = {""};                                                                                           \
    PetscCall(PetscPushErrorHandler(KeepRefusal, &refusal_));                                                          \
    PetscCall(Judge(KeepingStack(call), &refusal_, cause, #call));                                                     \
  } while (0)

/* The call's argument `it` is NULL, and then an object of another class. */
#define RefusesStrangers(Class, stranger, call)                                                                        \
  do {                                                                                                                 \
    Class it = NULL;                                                                                                   \
    Refused("NULL", call);                                                                                             \
    it = (Class)(stranger);                                                                                            \
    Refused("another class", call);                                                                                    \
  } while (0)

/* Beyond that, a setter ignores `other`, which has another type, and any other function refuses it. */
#define Setter(Class, other, call)                                                                                     \
  do {                                                                                                                 \
    RefusesStrangers(Class, field, call);                                                                              \
    Class it = other;                                                                                                  \
    PetscCall(call);                                                                                                   \
  } while (0)

#define Function(Class, other, call)                                                                                   \
  do {                                                                                                                 \
    RefusesStrangers(Class, field, call);                                                                              \
    Class it = other;                                                                                                  \
    Refused("type", call);                                                                                             \
  } while (0)

/* The call's argument `it` is a global vector of the pencil DM. */
#define TakesField(call)                                                                                               \
  do {                                                                                                                 \
    RefusesStrangers(Vec, dm, call);                                                                                   \
    for (int i_ = 0; i_ < MISFITS; i_++) {                                                                             \
      Vec it = misfits[i_];                                                                                            \
      Refused("vector", call);                                                                                         \
    }                                                                                                                  \
  } while (0)

enum {
  MISFITS = 4
};

static const PetscInt grid[3] = {6, 5, 4};
static DM             dm, da;
static Vec            field, y_field, da_field, misfits[MISFITS];

static PetscErrorCode Judge(PetscErrorCode code, const Refusal *refusal, const char cause[], const char call[])
{
  PetscCall(PetscPopErrorHandler());
  Expect(code, "%s was accepted", call);
  Expect(strstr(refusal->message, cause), "%s gave \"%s\", which does not say \"%s\"", call, refusal->message, cause);
  return PetscPrintf(PETSC_COMM_WORLD, "refused %s\n", call);
}

/* One is too long on rank 0 alone, one has the right length but is cut differently on two ranks alone, one has no
   type, and one is too long on every rank though it carries the DM. */
static PetscErrorCode CreateObjects(void)
{
  DM       sibling;
  PetscInt length;

  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, grid, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilGetAligned(dm, DM_Y, &sibling));
  PetscCall(DMPencilCreateDMDA(dm, &da));
  PetscCall(DMCreateGlobalVector(dm, &field));
  PetscCall(DMCreateGlobalVector(sibling, &y_field));
  PetscCall(DMCreateGlobalVector(da, &da_field));
  PetscCall(VecGetLocalSize(field, &length));
  const int first = PetscGlobalRank == 0, second = PetscGlobalRank == 1;
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, length + first, PETSC_DETERMINE, &misfits[0]));
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, length + first - second, PETSC_DETERMINE, &misfits[1]));
  PetscCall(VecCreate(PETSC_COMM_WORLD, &misfits[2]));
  PetscCall(VecSetSizes(misfits[2], length, PETSC_DETERMINE));
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, length + 1, PETSC_DETERMINE, &misfits[3]));
  return VecSetDM(misfits[3], dm);
}

static PetscErrorCode CheckPencilSettings(void)
{
  Setter(DM, da, DMPencilSetSizes(it, grid, 1));
  Setter(DM, da, DMPencilSetProcessGrid(it, 1, 1));
  Setter(DM, da, DMPencilSetDistribution(it, PETSC_TRUE, PETSC_TRUE, NULL));
  Setter(DM, da, DMPencilSetMemoryOrder(it, DM_X, grid));
  Setter(DM, da, DMPencilSetPadding(it, grid));
  Setter(DM, da, DMPencilSetHalo(it, grid, NULL, DMDA_STENCIL_BOX, PETSC_FALSE));
  Setter(DM, da, DMPencilSetBackends(it, DM_PENCIL_BACKEND_P2P, DM_PENCIL_BACKEND_P2P));
  Setter(DM, da, DMPencilSetAutotune(it, DM_PENCIL_AUTOTUNE_HALOS, NULL));
  Setter(DM, da, DMPencilSetAutotuneEffort(it, 1, 1, NULL, 2));
  Setter(DM, da, DMPencilSetMatrixStencil(it, DMDA_STENCIL_STAR, 1));
  Function(DM, da, DMPencilGetMatrixStencil(it, NULL, NULL));
  Function(DM, da, DMPencilGetSizes(it, NULL, NULL));
  Function(DM, da, DMPencilGetProcessGrid(it, NULL, NULL));
  Function(DM, da, DMPencilGetDistribution(it, NULL, NULL, NULL));
  Function(DM, da, DMPencilGetMemoryOrder(it, DM_X, NULL));
  Function(DM, da, DMPencilGetPadding(it, NULL));
  Function(DM, da, DMPencilGetHalo(it, NULL, NULL, NULL, NULL));
  Function(DM, da, DMPencilGetBackends(it, NULL, NULL));
  Function(DM, da, DMPencilGetAutotune(it, NULL, NULL));
  Function(DM, da, DMPencilGetAutotuneEffort(it, NULL, NULL, NULL, NULL));
  Function(DM, da, DMPencilGetAlignment(it, NULL));
  Function(DM, da, DMPencilGetCorners(it, NULL, NULL));
  Function(DM, da, DMPencilGetGhostCorners(it, NULL, NULL));
  Function(DM, da, DMPencilGetStrides(it, NULL, NULL));
  Function(DM, da, DMPencilGetNeighbors(it, NULL, NULL));
  return PETSC_SUCCESS;
}

/* The setter acts on a new DM `it`. Either it or the set-up refuses. */
#define RefusedBySetUp(cause, call)                                                                                    \
  do {                                                                                                                 \
    DM it;                                                                                                             \
    PetscCall(DMPencilCreate(PETSC_COMM_WORLD, grid, 1, PETSC_DECIDE, PETSC_DECIDE, &it));                             \
    Refused(cause, (call) ? PETSC_ERR_ARG_WRONG : DMSetUp(it));                                                        \
    PetscCall(DMDestroy(&it));                                                                                         \
  } while (0)

static PetscErrorCode CheckPencilValues(void)
{
  const PetscInt negative[3] = {1, -7, 1}, huge[3] = {1, PETSC_INT_MAX, 1};
  char           path[PETSC_MAX_PATH_LEN + 1] = "";

  memset(path, 'a', PETSC_MAX_PATH_LEN);
  RefusedBySetUp("size", DMPencilSetSizes(it, NULL, 1));
  RefusedBySetUp("size", DMPencilSetSizes(it, negative, 1));
  RefusedBySetUp("dof", DMPencilSetSizes(it, grid, 0));
  RefusedBySetUp("dof", DMPencilSetSizes(it, grid, PETSC_INT_MAX));
  RefusedBySetUp("different", DMPencilSetSizes(it, grid, 1 + PetscGlobalRank));
  RefusedBySetUp("process grid", DMPencilSetProcessGrid(it, 0, -7));
  RefusedBySetUp("process grid", DMPencilSetProcessGrid(it, PETSC_INT_MAX, PETSC_INT_MAX));
  RefusedBySetUp("distributed size", DMPencilSetDistribution(it, PETSC_FALSE, PETSC_FALSE, negative));
  RefusedBySetUp("memory order", DMPencilSetMemoryOrder(it, DM_X, huge));
  RefusedBySetUp("memory order", DMPencilSetMemoryOrder(it, DM_X, NULL));
  RefusedBySetUp("DMDirection", DMPencilSetMemoryOrder(it, (DMDirection)3, grid));
  RefusedBySetUp("padding", DMPencilSetPadding(it, negative));
  RefusedBySetUp("padding", DMPencilSetPadding(it, huge));
  RefusedBySetUp("halo width", DMPencilSetHalo(it, negative, NULL, DMDA_STENCIL_BOX, PETSC_TRUE));
  RefusedBySetUp("halo width", DMPencilSetHalo(it, huge, NULL, DMDA_STENCIL_BOX, PETSC_TRUE));
  RefusedBySetUp("DMDAStencilType", DMPencilSetHalo(it, NULL, NULL, (DMDAStencilType)9, PETSC_TRUE));
  RefusedBySetUp("DMDAStencilType", DMPencilSetMatrixStencil(it, (DMDAStencilType)9, 0));
  RefusedBySetUp("negative", DMPencilSetMatrixStencil(it, DMDA_STENCIL_STAR, -7));
  RefusedBySetUp("does not cover", DMPencilSetMatrixStencil(it, DMDA_STENCIL_STAR, PETSC_INT_MAX));
  Refused("different", DMPencilSetMatrixStencil(dm, DMDA_STENCIL_STAR, PetscGlobalRank));
  RefusedBySetUp("DMPencilBackend", DMPencilSetBackends(it, DM_PENCIL_BACKEND_AUTO, (DMPencilBackend)-1));
  RefusedBySetUp("DMPencilAutotune", DMPencilSetAutotune(it, (DMPencilAutotune)9, NULL));
  RefusedBySetUp("too long", DMPencilSetAutotune(it, DM_PENCIL_AUTOTUNE_TRANSPOSES, path));
  RefusedBySetUp("warmups", DMPencilSetAutotuneEffort(it, -1, 1, NULL, 2));
  RefusedBySetUp("trials", DMPencilSetAutotuneEffort(it, 1, PETSC_INT_MAX, NULL, 2));
  RefusedBySetUp("weights", DMPencilSetAutotuneEffort(it, 1, 1, (PetscReal[]){1, NAN, 1, 1}, 2));
  RefusedBySetUp("cutoff", DMPencilSetAutotuneEffort(it, 1, 1, NULL, NAN));
  RefusedBySetUp("DMSetUp", DMPencilGetCorners(it, NULL, NULL));
  Refused("DMSetUp", DMPencilSetPadding(dm, grid));
  Refused("DMDirection", DMPencilGetMemoryOrder(dm, (DMDirection)-1, NULL));
  return PETSC_SUCCESS;
}

static PetscErrorCode CheckPencilObjects(void)
{
  const PetscReal lower[3] = {0, 0, 0}, upper[3] = {1, 1, 1};
  DM              made = NULL;
  Vec             vectors[3];
  size_t          bytes;

  Refused("NULL", DMPencilCreate(MPI_COMM_NULL, grid, 1, PETSC_DECIDE, PETSC_DECIDE, &made));
  Refused("NULL", DMPencilCreate(PETSC_COMM_WORLD, NULL, 1, PETSC_DECIDE, PETSC_DECIDE, &made));
  Refused("NULL", DMPencilCreate(PETSC_COMM_WORLD, grid, 1, PETSC_DECIDE, PETSC_DECIDE, NULL));
  Function(DM, da, DMPencilCreateCompatible(it, 2, &made));
  Refused("NULL", DMPencilCreateCompatible(dm, 2, NULL));
  Refused("dof", DMPencilCreateCompatible(dm, -7, &made));
  PetscCall(DMDestroy(&made));
  Function(DM, da, DMPencilGetAligned(it, DM_Y, &made));
  Refused("NULL", DMPencilGetAligned(dm, DM_Y, NULL));
  Refused("DMDirection", DMPencilGetAligned(dm, (DMDirection)3, &made));
  Function(DM, da, DMPencilCreateInPlaceVectors(it, vectors));
  Refused("NULL", DMPencilCreateInPlaceVectors(dm, NULL));
  Function(DM, da, DMPencilGetWorkBytes(it, &bytes));
  Refused("NULL", DMPencilGetWorkBytes(dm, NULL));
  Function(DM, da, DMPencilSetUniformCoordinates(it, lower, upper));
  Refused("NULL", DMPencilSetUniformCoordinates(dm, lower, NULL));
  Refused("finite", DMPencilSetUniformCoordinates(dm, lower, (PetscReal[]){1, NAN, 1}));
  Function(DM, da, DMPencilCreateDMDA(it, &made));
  Refused("NULL", DMPencilCreateDMDA(dm, NULL));
  return PETSC_SUCCESS;
}

#define Transposes(Name, FieldsName)                                                                                   \
  do {                                                                                                                 \
    Function(DM, da, Name(it, field, y_field));                                                                        \
    TakesField(Name(dm, it, y_field));                                                                                 \
    TakesField(Name(dm, field, it));                                                                                   \
    Function(DM, da, FieldsName(it, 1, &field, &y_field));                                                             \
    TakesField(FieldsName(dm, 1, &it, &y_field));                                                                      \
    Refused("number of fields", FieldsName(dm, -7, &field, &y_field));                                                 \
    Refused("NULL", FieldsName(dm, 1, &field, NULL));                                                                  \
  } while (0)

static PetscErrorCode CheckMoves(void)
{
  Vec      uneven;
  PetscInt length;

  Transposes(DMPencilTranspose, DMPencilTransposeFields);
  Transposes(DMPencilTransposeBegin, DMPencilTransposeFieldsBegin);
  Transposes(DMPencilTransposeEnd, DMPencilTransposeFieldsEnd);
  Function(DM, da, DMPencilUpdateAxisHalo(it, DM_X, field));
  TakesField(DMPencilUpdateAxisHalo(dm, DM_X, it));
  Refused("DMDirection", DMPencilUpdateAxisHalo(dm, (DMDirection)3, field));
  Function(DM, da, DMPencilCopyToDMDA(it, field, da_field));
  TakesField(DMPencilCopyToDMDA(dm, it, da_field));
  TakesField(DMPencilCopyToDMDA(dm, field, it));
  Function(DM, da, DMPencilCopyFromDMDA(it, da_field, field));
  TakesField(DMPencilCopyFromDMDA(dm, da_field, it));
  TakesField(DMPencilCopyFromDMDA(dm, it, field));
  PetscCall(VecGetLocalSize(da_field, &length));
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, length + (PetscGlobalRank == 0), PETSC_DETERMINE, &uneven));
  PetscCall(VecSetDM(uneven, da));
  Refused("vector", DMPencilCopyToDMDA(dm, field, uneven));
  return VecDestroy(&uneven);
}

/* The local vector is too long on rank 0 alone. */
static PetscErrorCode CheckFieldCalls(void)
{
  const PetscBool   all[3] = {PETSC_TRUE, PETSC_TRUE, PETSC_TRUE};
  const PetscViewer out    = PETSC_VIEWER_STDOUT_WORLD;
  PetscScalar       means[6];
  Vec               local, uneven;
  PetscInt          length;

  PetscCall(DMCreateLocalVector(dm, &local));
  PetscCall(VecGetLocalSize(local, &length));
  PetscCall(VecCreateSeq(PETSC_COMM_SELF, length + (PetscGlobalRank == 0), &uneven));
  Function(DM, da, DMPencilUpdateHalos(it, 1, &local));
  Refused("different", DMPencilUpdateHalos(dm, 1 + (PetscGlobalRank == 0), (Vec[]){local, local}));
  Refused("local vector", DMPencilUpdateHalos(dm, 1, &uneven));
  TakesField(DMPencilUpdateHalos(dm, 1, &it));
  Refused("number of fields", DMPencilUpdateHalos(dm, -7, &local));
  Refused("NULL", DMPencilUpdateHalos(dm, 1, NULL));
  Refused("twice", DMPencilUpdateHalos(dm, 2, (Vec[]){local, local}));
  Function(DM, da, DMPencilAverage(it, field, all, means));
  TakesField(DMPencilAverage(dm, it, all, means));
  Refused("local vector", DMPencilAverage(dm, uneven, all, means));
  Refused("NULL", DMPencilAverage(dm, field, NULL, means));
  Refused("NULL", DMPencilAverage(dm, field, all, PetscGlobalRank ? NULL : means));
  Refused("different",
          DMPencilAverage(dm, field, (PetscBool[]){(PetscBool)!PetscGlobalRank, PETSC_TRUE, PETSC_TRUE}, means));
  Function(DM, da, DMPencilViewSlice(it, field, DM_X, 0, out));
  TakesField(DMPencilViewSlice(dm, it, DM_X, 0, out));
  RefusesStrangers(PetscViewer, field, DMPencilViewSlice(dm, field, DM_X, 0, it));
  Refused("local vector", DMPencilViewSlice(dm, uneven, DM_X, 0, out));
  Refused("DMDirection", DMPencilViewSlice(dm, field, (DMDirection)3, 0, out));
  Refused("outside", DMPencilViewSlice(dm, field, DM_Z, grid[2], out));
  Refused("different", DMPencilViewSlice(dm, field, DM_X, PetscGlobalRank, out));
  Refused("other ranks", DMPencilViewSlice(dm, field, DM_X, 0, PETSC_VIEWER_STDOUT_SELF));
  PetscCall(VecDestroy(&uneven));
  return VecDestroy(&local);
}

#define Indexes(Name)                                                                                                  \
  do {                                                                                                                 \
    DMPencilArray array = {0};                                                                                         \
    Function(DM, da, Name(it, field, &array));                                                                         \
    TakesField(Name(dm, it, &array));                                                                                  \
    Refused("NULL", Name(dm, field, NULL));                                                                            \
  } while (0)

static PetscErrorCode CheckArrays(void)
{
  Indexes(DMPencilVecGetArrayXYZ);
  Indexes(DMPencilVecRestoreArrayXYZ);
  Indexes(DMPencilVecGetArrayXYZRead);
  Indexes(DMPencilVecRestoreArrayXYZRead);
  Indexes(DMPencilVecGetArray);
  Indexes(DMPencilVecRestoreArray);
  Indexes(DMPencilVecGetArrayRead);
  Indexes(DMPencilVecRestoreArrayRead);
  Indexes(DMPencilVecGetArrayDOF);
  Indexes(DMPencilVecRestoreArrayDOF);
  Indexes(DMPencilVecGetArrayDOFRead);
  Indexes(DMPencilVecRestoreArrayDOFRead);
  return PETSC_SUCCESS;
}

static PetscErrorCode CheckPencilSolvers(Mat aij)
{
  const DMPencilTransform kinds[3] = {DM_PENCIL_TRANSFORM_NONE, (DMPencilTransform)9, DM_PENCIL_TRANSFORM_NONE};
  const DMPencilPlacement center   = DM_PENCIL_PLACEMENT_CENTER;
  const DMPencilBoundary  wall     = DM_PENCIL_BOUNDARY_NEUMANN;
  const PetscScalar       ones[6]  = {1, 1, 1, 1, 1, 1};
  const PetscReal        *numbers;
  DM                      spectrum;
  Mat                     F;

  Function(DM, da, DMPencilSolveLines(it, ones, ones, ones, PETSC_FALSE, field, field));
  TakesField(DMPencilSolveLines(dm, ones, ones, ones, PETSC_FALSE, it, field));
  TakesField(DMPencilSolveLines(dm, ones, ones, ones, PETSC_FALSE, field, it));
  Refused("NULL", DMPencilSolveLines(dm, ones, NULL, ones, PETSC_FALSE, field, field));
  Function(DM, da, DMPencilSolveVaryingLines(it, field, field, field, PETSC_FALSE, field, field));
  TakesField(DMPencilSolveVaryingLines(dm, field, it, field, PETSC_FALSE, field, field));
  Function(DM, da, DMPencilSolveLinesAlong(it, DM_Y, ones, ones, ones, PETSC_FALSE, field, field));
  Refused("DMDirection", DMPencilSolveLinesAlong(dm, (DMDirection)3, ones, ones, ones, PETSC_FALSE, field, field));
  Function(DM, da, DMPencilSolveVaryingLinesAlong(it, DM_Z, field, field, field, PETSC_FALSE, field, field));
  Refused("coefficients", DMPencilSolveVaryingLinesAlong(dm, DM_Z, field, field, field, PETSC_FALSE, field, field));
  Function(DM, da, DMPencilCreateAlignedTransform(it, kinds, PETSC_FALSE, DM_X, PETSC_TRUE, &F));
  Refused("DMDirection", DMPencilCreateAlignedTransform(dm, kinds, PETSC_FALSE, (DMDirection)3, PETSC_TRUE, &F));
  RefusesStrangers(Mat, field, DMPencilFFTForward(it, field, field));
  Refused("DMPencilCreateFFT", DMPencilFFTInverse(aij, field, field));
  Function(DM, da, DMPencilCreatePoisson(it, &F));
  Refused("NULL", DMPencilCreatePoisson(dm, NULL));
  RefusesStrangers(Mat, field, DMPencilPoissonSetAxis(it, DM_X, 1, NULL, center, wall, wall));
  RefusesStrangers(Mat, field, DMPencilPoissonSetShift(it, 1));
  RefusesStrangers(Mat, field, DMPencilPoissonGetShift(it, NULL));
  RefusesStrangers(Mat, field, DMPencilPoissonGetRemovedMean(it, NULL));
  RefusesStrangers(Mat, field, DMPencilPoissonSolve(it, field, field));
  Refused("DMPencilCreatePoisson", DMPencilPoissonSolveTranspose(aij, field, field));
  Function(DM, da, DMPencilCreateFFT(it, &F));
  Refused("NULL", DMPencilCreateFFT(dm, NULL));
  Function(DM, da, DMPencilCreateTransform(it, kinds, PETSC_FALSE, &F));
  Refused("NULL", DMPencilCreateTransform(dm, NULL, PETSC_FALSE, &F));
  RefusesStrangers(Mat, field, DMPencilFFTGetSpectrumDM(it, &spectrum));
  Refused("DMPencilCreateFFT", DMPencilFFTGetSpectrumDM(aij, &spectrum));
  RefusesStrangers(Mat, field, DMPencilFFTGetWavenumbers(it, DM_X, &numbers));
  Refused("DMPencilCreateFFT", DMPencilFFTGetWavenumbers(aij, DM_X, &numbers));
#ifdef NODEAWARE_FFTW
  Refused("DMPencilTransform", DMPencilCreateTransform(dm, kinds, PETSC_FALSE, &F));
  PetscCall(DMPencilCreateFFT(dm, &F));
  Refused("NULL", DMPencilFFTGetSpectrumDM(F, NULL));
  Refused("NULL", DMPencilFFTGetWavenumbers(F, DM_X, NULL));
  Refused("DMDirection", DMPencilFFTGetWavenumbers(F, (DMDirection)3, &numbers));
  Refused("vector", DMPencilFFTForward(F, field, field));
  PetscCall(MatDestroy(&F));

  const PetscReal widths[6] = {1, 2, 1, 2, 1, 2}, flat[6] = {1, 0};
  PetscInt        size[3];
  PetscCall(DMPencilGetSizes(dm, size, NULL));
  PetscCall(DMPencilCreatePoisson(dm, &F));
  TakesField(DMPencilPoissonSolve(F, it, field));
  Refused("finite", DMPencilPoissonSetShift(F, NAN));
  Refused("NULL", DMPencilPoissonGetShift(F, NULL));
  Refused("NULL", DMPencilPoissonGetRemovedMean(F, NULL));
  Refused("NULL", DMPencilPoissonSetAxis(F, DM_X, size[0], NULL, center, wall, wall));
  Refused("DMDirection", DMPencilPoissonSetAxis(F, (DMDirection)3, size[0], widths, center, wall, wall));
  Refused("do not fit", DMPencilPoissonSetAxis(F, DM_X, size[0] - 1, widths, center, wall, wall));
  Refused("positive", DMPencilPoissonSetAxis(F, DM_X, size[0], flat, center, wall, wall));
  Refused("DMPencilPlacement", DMPencilPoissonSetAxis(F, DM_X, size[0], widths, (DMPencilPlacement)3, wall, wall));
  Refused("DMPencilBoundary", DMPencilPoissonSetAxis(F, DM_X, size[0], widths, center, wall, (DMPencilBoundary)3));
  Refused("periodic", DMPencilPoissonSetAxis(F, DM_X, size[0], widths, center, wall, DM_PENCIL_BOUNDARY_PERIODIC));
  Refused("Neumann", DMPencilPoissonSetAxis(F, DM_X, size[0], widths, DM_PENCIL_PLACEMENT_LOWER_FACE, wall, wall));
  PetscCall(MatDestroy(&F));
#endif
  return PETSC_SUCCESS;
}

/* Its output is the second argument. */
#define Getter(Class, ours, other, Name, Output)                                                                       \
  do {                                                                                                                 \
    Output output;                                                                                                     \
    Function(Class, other, Name(it, &output));                                                                         \
    Refused("NULL", Name(ours, NULL));                                                                                 \
  } while (0)

static PetscErrorCode Assemble(MPI_Comm comm, PetscInt size, IS owners, PetscCount count, const PetscInt indices[],
                               Mat *A)
{
  return MatCreateDistDiagFromTriplets(comm, PETSC_DECIDE, PETSC_DECIDE, size, size, owners, NULL, count, indices,
                                       indices, (PetscScalar[]){1}, MAT_DISTDIAG_TRIPLETS_SEND, A, NULL, NULL);
}

/* triplets/bad_triplets.c has the faults in the triplets themselves. */
static PetscErrorCode CheckMatrix(Mat aij)
{
  const IS stranger = PetscGlobalRank ? NULL : (IS)field;
  Mat      A;

  Refused("NULL", MatCreateDistDiagFromTriplets(MPI_COMM_NULL, 1, 1, PETSC_DETERMINE, PETSC_DETERMINE, NULL, NULL, 0,
                                                NULL, NULL, NULL, MAT_DISTDIAG_TRIPLETS_SEND, &A, NULL, NULL));
  Refused("another class", Assemble(PETSC_COMM_WORLD, 4, stranger, 0, NULL, &A));
  Refused("Negative", Assemble(PETSC_COMM_WORLD, -7, NULL, 0, NULL, &A));
  Refused("NULL", Assemble(PETSC_COMM_WORLD, 4, NULL, 1, NULL, &A));
  PetscCall(Assemble(PETSC_COMM_WORLD, 4, NULL, 1, (PetscInt[]){0}, &A));
  Setter(Mat, aij, MatDistDiagSetFormat(it, MAT_DISTDIAG_FORMAT_CSR));
  Refused("MatDistDiagFormat", MatDistDiagSetFormat(A, (MatDistDiagFormat)-1));
  Setter(Mat, aij, MatDistDiagSetSFType(it, PETSCSFBASIC));
  Refused("NULL", MatDistDiagSetSFType(A, NULL));
  Refused("bogus", MatDistDiagSetSFType(A, "bogus"));
  Getter(Mat, A, aij, MatDistDiagGetFormat, MatDistDiagFormat);
  Getter(Mat, A, aij, MatDistDiagGetSFType, PetscSFType);
  Getter(Mat, A, aij, MatDistDiagGetPackedBytes, PetscInt64);
  Getter(Mat, A, aij, MatDistDiagGetDiagonalBlock, Mat);
  Getter(Mat, A, aij, MatDistDiagGetOffDiagonalBlock, Mat);
  Function(Mat, aij, MatDistDiagGetIndexMap(it, NULL, NULL));
  return MatDestroy(&A);
}

static PetscErrorCode CheckScatter(void)
{
  PetscSF sf, basic;

  PetscCall(PetscSFCreate(PETSC_COMM_WORLD, &sf));
  PetscCall(PetscSFSetType(sf, PETSCSFNODEAWARE));
  PetscCall(PetscSFCreate(PETSC_COMM_WORLD, &basic));
  PetscCall(PetscSFSetType(basic, PETSCSFBASIC));
  Setter(PetscSF, basic, PetscSFNodeAwareSetStrategy(it, PETSCSF_NODEAWARE_TWOSTEP));
  Refused("PetscSFNodeAwareStrategy", PetscSFNodeAwareSetStrategy(sf, (PetscSFNodeAwareStrategy)-1));
  Setter(PetscSF, basic, PetscSFNodeAwareSetRelay(it, PETSC_TRUE));
  Setter(PetscSF, basic, PetscSFNodeAwareSetSplitBytes(it, 1));
  Refused("positive", PetscSFNodeAwareSetSplitBytes(sf, -7));
  Getter(PetscSF, sf, basic, PetscSFNodeAwareGetStrategy, PetscSFNodeAwareStrategy);
  Getter(PetscSF, sf, basic, PetscSFNodeAwareGetRelay, PetscBool);
  Getter(PetscSF, sf, basic, PetscSFNodeAwareGetSplitBytes, PetscInt);
  PetscCall(PetscSFDestroy(&basic));
  return PetscSFDestroy(&sf);
}

static PetscErrorCode CheckSchwarz(PC pc, PC other)
{
  KSP ksp;

  Setter(PC, other, PCNodeAwareSchwarzSetSubdomain(it, PC_NODEAWARE_SCHWARZ_SUBDOMAIN_NODE));
  Setter(PC, other, PCNodeAwareSchwarzSetOverlap(it, 1));
  Setter(PC, other, PCNodeAwareSchwarzSetType(it, PC_NODEAWARE_SCHWARZ_TYPE_RESTRICT));
  Setter(PC, other, PCNodeAwareSchwarzSetL1(it, PETSC_TRUE));
  Setter(PC, other, PCNodeAwareSchwarzSetCoarse(it, PC_NODEAWARE_SCHWARZ_COARSE_NONE));
  Setter(PC, other, PCNodeAwareSchwarzSetCoarseWeight(it, 1));
  Setter(PC, other, PCNodeAwareSchwarzSetCoarseLimit(it, 1));
  Setter(PC, other, PCNodeAwareSchwarzSetTriangularSteps(it, 1));
  Setter(PC, other, PCNodeAwareSchwarzSetSmoother(it, PC_NODEAWARE_SCHWARZ_SMOOTHER_ILU));
  Refused("smoother", PCNodeAwareSchwarzSetSmoother(pc, (PCNodeAwareSchwarzSmoother)9));
  Refused("subdomain", PCNodeAwareSchwarzSetSubdomain(pc, (PCNodeAwareSchwarzSubdomain)9));
  Refused("overlap", PCNodeAwareSchwarzSetOverlap(pc, -7));
  Refused("overlap", PCNodeAwareSchwarzSetType(pc, (PCNodeAwareSchwarzType)-1));
  Refused("coarse", PCNodeAwareSchwarzSetCoarse(pc, (PCNodeAwareSchwarzCoarse)9));
  Refused("weight", PCNodeAwareSchwarzSetCoarseWeight(pc, NAN));
  Refused("limit", PCNodeAwareSchwarzSetCoarseLimit(pc, -7));
  Refused("steps", PCNodeAwareSchwarzSetTriangularSteps(pc, -7));
  Getter(PC, pc, other, PCNodeAwareSchwarzGetSubdomain, PCNodeAwareSchwarzSubdomain);
  Getter(PC, pc, other, PCNodeAwareSchwarzGetOverlap, PetscInt);
  Getter(PC, pc, other, PCNodeAwareSchwarzGetType, PCNodeAwareSchwarzType);
  Getter(PC, pc, other, PCNodeAwareSchwarzGetL1, PetscBool);
  Getter(PC, pc, other, PCNodeAwareSchwarzGetCoarse, PCNodeAwareSchwarzCoarse);
  Getter(PC, pc, other, PCNodeAwareSchwarzGetCoarseWeight, PetscReal);
  Getter(PC, pc, other, PCNodeAwareSchwarzGetCoarseLimit, PetscInt);
  Getter(PC, pc, other, PCNodeAwareSchwarzGetTriangularSteps, PetscInt);
  Getter(PC, pc, other, PCNodeAwareSchwarzGetSmoother, PCNodeAwareSchwarzSmoother);
  Getter(PC, pc, other, PCNodeAwareSchwarzGetSubKSP, KSP);
  Getter(PC, pc, other, PCNodeAwareSchwarzGetCoarseKSP, KSP);
  Refused("PCSetUp", PCNodeAwareSchwarzGetSubKSP(pc, &ksp));
  return PETSC_SUCCESS;
}

static PetscErrorCode CheckPreconditioners(void)
{
  PC        schwarz, poisson;
  PetscBool exact;

  PetscCall(PCCreate(PETSC_COMM_WORLD, &schwarz));
  PetscCall(PCSetType(schwarz, PCNODEAWARESCHWARZ));
  PetscCall(PCCreate(PETSC_COMM_WORLD, &poisson));
  PetscCall(PCSetType(poisson, PCPENCILPOISSON));
  PetscCall(CheckSchwarz(schwarz, poisson));
  Getter(PC, poisson, schwarz, PCPencilPoissonIsExact, PetscBool);
  Refused("PCSetUp", PCPencilPoissonIsExact(poisson, &exact));
  PetscCall(PCDestroy(&schwarz));
  return PCDestroy(&poisson);
}

int main(int argc, char **argv)
{
  Mat aij;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(CreateObjects());
  PetscCall(DMCreateMatrix(da, &aij));
  PetscCall(CheckPencilSettings());
  PetscCall(CheckPencilValues());
  PetscCall(CheckPencilObjects());
  PetscCall(CheckMoves());
  PetscCall(CheckFieldCalls());
  PetscCall(CheckArrays());
  PetscCall(CheckPencilSolvers(aij));
  PetscCall(CheckMatrix(aij));
  PetscCall(CheckScatter());
  PetscCall(CheckPreconditioners());
  /* The refusals have left the DM usable. */
  PetscCall(DMPencilTranspose(dm, field, y_field));
  for (int i = 0; i < MISFITS; i++) PetscCall(VecDestroy(&misfits[i]));
  PetscCall(VecDestroy(&field));
  PetscCall(VecDestroy(&y_field));
  PetscCall(VecDestroy(&da_field));
  PetscCall(MatDestroy(&aij));
  PetscCall(DMDestroy(&da));
  PetscCall(DMDestroy(&dm));
  return FinishChecks();
}
