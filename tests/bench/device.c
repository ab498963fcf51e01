static const char help[] = "Times products, whole solves and pencils on one executor, for gpu.py. The checking "
                           "executor also counts their work.\n"
                           "Options: -case Products|Solve|Pencils, -size N\n";

#include <nodeaware.h>
#include <petscksp.h>

#include "device/backend.h"
#include "support/devices.h"
#include "support/elements.h"
#include "support/pencils.h"
#include "support/timing.h"

enum {
  MAX_TRIALS    = 3,
  CALLS_TO_WAIT = 20 /* so that the wait is a small part of the time */
};

typedef struct Trial {
  const char *variant;
  PetscErrorCode (*call)(const struct Trial *trial);
  void *object;
  Vec   x, y;
} Trial;

static PetscInt size = 256;

static const Device *FindDevice(void)
{
  DeviceTableFn *table = (DeviceTableFn *)FindInDevice("NodeAwareDeviceTable");

  return table ? table() : NULL;
}

static PetscErrorCode WaitForDevice(void)
{
  const Device *calls = FindDevice();

  Expect(!calls || !calls->wait(STREAM_MAIN), "A wait failed");
  return PETSC_SUCCESS;
}

static PetscErrorCode Print(const char name[], const char variant[], double seconds, DeviceCounts counts,
                            PetscInt iterations)
{
  return PetscPrintf(PETSC_COMM_WORLD, "measured\t%s\t%s\t%e\t%.0f\t%.0f\t%.0f\t%" PetscInt_FMT "\n", name, variant,
                     seconds, (double)counts.launches, (double)counts.waits, (double)counts.bytes, iterations);
}

static PetscErrorCode Repeat(void *context)
{
  const Trial *trial = context;

  for (int i = 0; i < CALLS_TO_WAIT; i++) PetscCall(trial->call(trial));
  return WaitForDevice();
}

/* A real device takes them in turns. The checking executor's times mean nothing, so it only counts. */
static PetscErrorCode Measure(const char name[], int count, Trial trials[])
{
  const bool only_counts            = FindInDevice("CheckingCounts");
  Contender  contenders[MAX_TRIALS] = {0};

  PetscFunctionBegin;
  for (int i = 0; i < count; i++) contenders[i] = (Contender){Repeat, &trials[i], CALLS_TO_WAIT};
  if (!only_counts) PetscCall(TimeContenders(PETSC_COMM_WORLD, contenders, count, 5, 0.02));
  for (int i = 0; i < count; i++) {
    PetscCall(trials[i].call(&trials[i]));
    (void)TakeDeviceCounts();
    PetscCall(trials[i].call(&trials[i]));
    PetscCall(Print(name, trials[i].variant, contenders[i].seconds / CALLS_TO_WAIT, TakeDeviceCounts(), 1));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Copy(const Trial *trial)
{
  return VecCopy(trial->x, trial->y);
}

static PetscErrorCode Multiply(const Trial *trial)
{
  return MatMult(trial->object, trial->x, trial->y);
}

/* It destroys the matrix. */
static PetscErrorCode TimeProduct(const char name[], Mat A)
{
  Mat csr;
  Vec x, y;

  PetscFunctionBegin;
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &csr));
  PetscCall(MatDistDiagSetFormat(csr, MAT_DISTDIAG_FORMAT_CSR));
  PetscCall(MatCreateVecs(A, &x, &y));
  PetscCall(FillRandomly(x, 1));
  PetscCall(
      Measure(name, 3, (Trial[]){{"copy", Copy, NULL, x, y}, {"csr", Multiply, csr, x, y}, {"", Multiply, A, x, y}}));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(MatDestroy(&csr));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Products(void)
{
  const PetscInt half = size / 2, quarter = size / 4;
  const struct {
    const char *name;
    Stencil     stencil;
  } stencils[] = {{"constant 7-point", {{size, size, size}, 1, .constant = PETSC_TRUE}},
                  {"variable 7-point", {{size, size, size}, 1, .symmetric = PETSC_FALSE}},
                  {"symmetric 7-point", {{size, size, half}, 1, .symmetric = PETSC_TRUE}},
                  {"elasticity", {{quarter, quarter, quarter}, 3, .box = PETSC_TRUE}}};
  Mat A;

  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(stencils); i++) {
    PetscCall(CreateStencil(PETSC_COMM_WORLD, stencils[i].stencil, &A));
    PetscCall(TimeProduct(stencils[i].name, A));
  }
  for (int shuffled = 0; shuffled < 2; shuffled++) {
    PetscCall(CreateMeshGraph(PETSC_COMM_WORLD, 3, half * half * half, 14, (PetscBool)shuffled, &A));
    PetscCall(TimeProduct(shuffled ? "shuffled mesh" : "mesh", A));
  }
  for (int is_long = 0; is_long < 2; is_long++) {
    PetscCall(CreateMeshGraph(PETSC_COMM_WORLD, 3, 40 * size, is_long ? 150 : 35, PETSC_FALSE, &A));
    PetscCall(TimeProduct(is_long ? "small, long rows" : "small", A));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The problem of PETSc's ksp tutorial ex45: a Laplacian on the unit cube, with a row for each point of the boundary. */
static PetscErrorCode CreateCube(DM *da, Mat *A)
{
  const PetscScalar h = 1 / (PetscReal)(size - 1), values[] = {6 * h, -h, -h, -h, -h, -h, -h};
  DMDALocalInfo     box;

  PetscFunctionBegin;
  PetscCall(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR,
                         size, size, size, PETSC_DECIDE, PETSC_DECIDE, PETSC_DECIDE, 1, 1, NULL, NULL, NULL, da));
  PetscCall(DMSetUp(*da));
  PetscCall(DMCreateMatrix(*da, A));
  PetscCall(DMDAGetLocalInfo(*da, &box));
  for (PetscInt n = 0; n < box.xm * box.ym * box.zm; n++) {
    const PetscInt   i = box.xs + n % box.xm, j = box.ys + n / box.xm % box.ym, k = box.zs + n / (box.xm * box.ym);
    const bool       is_inside = i % (size - 1) && j % (size - 1) && k % (size - 1);
    const MatStencil star[]    = {{k, j, i, 0},     {k, j, i - 1, 0}, {k, j, i + 1, 0}, {k, j - 1, i, 0},
                                  {k, j + 1, i, 0}, {k - 1, j, i, 0}, {k + 1, j, i, 0}};

    PetscCall(MatSetValuesStencil(*A, 1, star, is_inside ? 7 : 1, star, values, INSERT_VALUES));
  }
  PetscCall(Assemble(*A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The first solve includes the set-up, and all that is packed or copied once. */
static PetscErrorCode Solve(void)
{
  PetscInt iterations;
  DM       da;
  Mat      A;
  Vec      x, b;
  KSP      ksp;

  PetscFunctionBegin;
  PetscCall(CreateCube(&da, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(MatGetRowSum(A, b));
  PetscCall(VecShift(b, PetscPowRealInt((PetscReal)(size - 1), -3)));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetErrorIfNotConverged(ksp, PETSC_TRUE));
  PetscCall(KSPSetFromOptions(ksp));
  for (int round = 0; round < 2; round++) {
    if (round) (void)TakeDeviceCounts();
    const double started = MPI_Wtime();
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(WaitForDevice());
    const double seconds = MPI_Wtime() - started;
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    PetscCall(Print(round ? "solve" : "set-up and first solve", "", seconds,
                    round ? TakeDeviceCounts() : (DeviceCounts){0}, iterations));
  }
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  PetscCall(DMDestroy(&da));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Transpose(const Trial *trial)
{
  return DMPencilTranspose(trial->object, trial->x, trial->y);
}

static PetscErrorCode TimeTranspose(const char name[], const PetscInt order[3])
{
  DM  dm, sibling;
  Vec x, y;

  PetscFunctionBegin;
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){size, size, size}, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMPencilSetMemoryOrder(dm, DM_Z, order));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilGetAligned(dm, DM_Z, &sibling));
  PetscCall(DMCreateGlobalVector(dm, &x));
  PetscCall(DMCreateGlobalVector(sibling, &y));
  PetscCall(Measure(name, 2, (Trial[]){{"copy", Copy, NULL, x, y}, {"", Transpose, dm, x, y}}));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Precondition(const Trial *trial)
{
  return PCApply(trial->object, trial->x, trial->y);
}

typedef struct {
  DeviceFourier *plans[2];
  void          *arrays[2];
} BareTransforms;

/* What the Poisson solver asks of the vendor's library: real transforms along two axes, there and back. */
static PetscErrorCode TransformBare(const Trial *trial)
{
  const BareTransforms *bare  = trial->object;
  const Device         *calls = FindDevice();

  for (int i = 0; i < 4; i++)
    Expect(!calls->fourier_apply(bare->plans[i % 2], bare->arrays[i % 2], bare->arrays[1 - i % 2]),
           "A transform failed");
  return PETSC_SUCCESS;
}

static PetscErrorCode TimePoisson(void)
{
  const size_t   lines = (size_t)size * (size_t)size * (PetscDefined(USE_COMPLEX) ? 2 : 1);
  BareTransforms bare;
  DM             dm;
  Mat            A;
  Vec            x, y;
  PC             pc;

  PetscFunctionBegin;
  PetscCall(CreateChannel(size, &dm, &A));
  PetscCall(MatCreateVecs(A, &x, &y));
  PetscCall(CreatePCFrom(A, "-pc_type pencilpoisson", &pc));
  const Device *calls = FindDevice();
  for (int i = 0; i < 2; i++) {
    Expect(!calls->fourier_create(i ? FOURIER_TO_REAL : FOURIER_FROM_REAL, (size_t)size, lines, &bare.plans[i]),
           "No plan");
    Expect(!calls->allocate(ALLOCATOR_PLAIN, lines * ((size_t)size + 2) * sizeof(PetscReal), &bare.arrays[i]) &&
               bare.arrays[i],
           "No memory");
  }
  PetscCall(Measure(
      "pencilpoisson", 3,
      (Trial[]){{"copy", Copy, NULL, x, y}, {"transforms", TransformBare, &bare, x, y}, {"", Precondition, pc, x, y}}));
  for (int i = 0; i < 2; i++) {
    calls->fourier_destroy(bare.plans[i]);
    Expect(!calls->release(ALLOCATOR_PLAIN, bare.arrays[i]), "A release failed");
  }
  PetscCall(PCDestroy(&pc));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(MatDestroy(&A));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Pencils(void)
{
  PetscCall(TimeTranspose("transpose, same fastest axis", (PetscInt[]){0, 2, 1}));
  PetscCall(TimeTranspose("transpose, another fastest axis", (PetscInt[]){2, 0, 1}));
  return TimePoisson();
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-size", &size, NULL));
  PetscCall(RunNamedCase((NamedCase[]){NAMED(Products), NAMED(Solve), NAMED(Pencils), {0}}));
  return PetscFinalize();
}
