static const char help[] = "Works beside a vector type that behaves as PETSc's CUDA one does, on a stream of its own.\n"
                           "It needs the checking executor.\n";

#include <nodeaware.h>
#include <petsc/private/vecimpl.h>

#include "device/backend.h"
#include "support/devices.h"
#include "support/diffusion.h"
#include "support/matrices.h"

enum {
  MOCK_COUNT = 2
};

/* Only reading on the host waits for its stream. */
typedef struct {
  Vec          v;
  PetscScalar *values;
  bool         host_is_current, device_is_current;
} Mock;

static const Device *calls;
static Mock          mocks[MOCK_COUNT];

static Mock *MockOf(Vec v)
{
  return &mocks[mocks[1].v == v];
}

static PetscScalar *HostArray(Vec v)
{
  return *(PetscScalar **)v->data;
}

static PetscErrorCode Copy(Vec v, void *to, const void *from)
{
  Expect(!calls->copy(to, from, (size_t)v->map->n * sizeof(PetscScalar), STREAM_PETSC), "A copy failed");
  return PETSC_SUCCESS;
}

static PetscErrorCode ReadOnHost(Vec v, const PetscScalar **array)
{
  Mock *mock = MockOf(v);

  if (!mock->host_is_current) PetscCall(Copy(v, HostArray(v), mock->values));
  Expect(!calls->wait(STREAM_PETSC), "A wait failed");
  mock->host_is_current = true;
  *array                = HostArray(v);
  return PETSC_SUCCESS;
}

static PetscErrorCode WriteOnHost(Vec v, PetscScalar **array)
{
  MockOf(v)->device_is_current = false;
  return ReadOnHost(v, (const PetscScalar **)array);
}

static PetscErrorCode ReadOnDevice(Vec v, const PetscScalar **array, PetscMemType *memory)
{
  Mock *mock = MockOf(v);

  if (!mock->device_is_current) PetscCall(Copy(v, mock->values, HostArray(v)));
  mock->device_is_current = true;
  *array                  = mock->values;
  *memory                 = PETSC_MEMTYPE_CUDA;
  return PETSC_SUCCESS;
}

static PetscErrorCode WriteOnDevice(Vec v, PetscScalar **array, PetscMemType *memory)
{
  MockOf(v)->host_is_current = false;
  return ReadOnDevice(v, (const PetscScalar **)array, memory);
}

static PetscErrorCode Restore(Vec v, PetscScalar **array)
{
  return PETSC_SUCCESS;
}

static PetscErrorCode CreateMock(Vec model, Mock *mock)
{
  DM dm;

  PetscFunctionBegin;
  calls = ((DeviceTableFn *)FindInDevice("NodeAwareDeviceTable"))();
  *mock = (Mock){.host_is_current = true};
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, model->map->n, PETSC_DETERMINE, &mock->v));
  PetscCall(VecGetDM(model, &dm));
  PetscCall(VecSetDM(mock->v, dm));
  Expect(!calls->allocate(ALLOCATOR_PLAIN, (size_t)model->map->n * sizeof(PetscScalar), (void **)&mock->values),
         "No memory");
  mock->v->ops->getarray               = WriteOnHost;
  mock->v->ops->getarrayread           = ReadOnHost;
  mock->v->ops->getarrayandmemtype     = WriteOnDevice;
  mock->v->ops->getarrayreadandmemtype = ReadOnDevice;
  mock->v->ops->restorearray = mock->v->ops->restorearrayandmemtype = Restore;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyMocks(void)
{
  Expect(!calls->wait(STREAM_PETSC), "A wait failed");
  for (Mock *mock = mocks; mock < mocks + MOCK_COUNT; mock++) {
    Expect(!calls->release(ALLOCATOR_PLAIN, mock->values), "A release failed");
    PetscCall(VecDestroy(&mock->v));
  }
  return PETSC_SUCCESS;
}

/* The first is read first, so that the second's wait does not help it. */
static PetscErrorCode ExpectEqual(Vec first, Vec second, const char what[])
{
  const PetscScalar *left, *right;
  PetscScalar       *kept;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(first->map->n, &kept));
  PetscCall(VecGetArrayRead(first, &left));
  PetscCall(PetscArraycpy(kept, left, first->map->n));
  PetscCall(VecRestoreArrayRead(first, &left));
  PetscCall(VecGetArrayRead(second, &right));
  for (PetscInt i = 0; i < first->map->n; i++) Expect(kept[i] == right[i], "%s differs", what);
  PetscCall(VecRestoreArrayRead(second, &right));
  PetscCall(PetscFree(kept));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Streams(void)
{
  Mat A;
  Vec x, y, expected;

  PetscFunctionBegin;
  PetscCall(CreateDiffusion(PETSC_COMM_WORLD, (Diffusion){.size = 6, .jump = 3, .anisotropy = 1}, &A));
  PetscCall(MatCreateVecs(A, &x, &y));
  PetscCall(VecDuplicate(y, &expected));
  for (int i = 0; i < MOCK_COUNT; i++) PetscCall(CreateMock(x, &mocks[i]));
  PetscCall(FillRandomly(x, 1));
  PetscCall(FillRandomly(mocks[0].v, 1));
  PetscCall(MatMult(A, x, expected));
  PetscCall(MatMult(A, mocks[0].v, y));
  PetscCall(ExpectEqual(y, expected, "A product of values that PETSc's stream has yet to write"));
  PetscCall(MatMult(A, x, mocks[1].v));
  PetscCall(ExpectEqual(mocks[1].v, expected, "A product that PETSc's stream reads"));
  PetscCall(VecSet(y, 0));
  PetscCall(MatMult(A, mocks[0].v, y));
  PetscCall(Copy(x, mocks[0].values, mocks[1].values));
  Expect(!calls->wait(STREAM_PETSC), "A wait failed");
  PetscCall(ExpectEqual(y, expected, "A product of values that PETSc's stream overwrites afterwards"));
  PetscCall(DestroyMocks());
  PetscCall(VecDestroy(&expected));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadDuringTranspose(void)
{
  const PetscScalar *values;
  DM                 dm, sibling;
  Vec                field, expected;

  PetscFunctionBegin;
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){8, 6, 10}, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilGetAligned(dm, DM_Z, &sibling));
  PetscCall(DMCreateGlobalVector(dm, &field));
  PetscCall(DMCreateGlobalVector(sibling, &expected));
  for (int i = 0; i < MOCK_COUNT; i++) PetscCall(CreateMock(i ? expected : field, &mocks[i]));
  PetscCall(FillRandomly(field, 1));
  PetscCall(FillRandomly(mocks[0].v, 1));
  PetscCall(DMPencilTranspose(dm, field, expected));
  PetscCall(DMPencilTransposeBegin(dm, mocks[0].v, mocks[1].v));
  PetscCall(VecGetArrayRead(mocks[1].v, &values));
  PetscCall(VecRestoreArrayRead(mocks[1].v, &values));
  PetscCall(DMPencilTransposeEnd(dm, mocks[0].v, mocks[1].v));
  PetscCall(ExpectEqual(mocks[1].v, expected, "A target that was read before the End"));
  PetscCall(DestroyMocks());
  PetscCall(VecDestroy(&field));
  PetscCall(VecDestroy(&expected));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For VECSTANDARD, as for a CUDA type, PETSc keeps the host's array and calls no operation of the vector. */
static PetscErrorCode ChangeOfType(void)
{
  Vec v;

  PetscFunctionBegin;
  PetscCall(VecCreate(PETSC_COMM_WORLD, &v));
  PetscCall(VecSetSizes(v, 5, PETSC_DETERMINE));
  PetscCall(VecSetFromOptions(v));
  PetscCall(VecSet(v, 3));
  Expect(HostArray(v)[4] == 0, "The vector is not on the device");
  PetscCall(VecSetType(v, VECSTANDARD));
  Expect(HostArray(v)[4] == 3, "A new type would find old values");
  PetscCall(VecDestroy(&v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(RunNamedCase((NamedCase[]){NAMED(Streams), NAMED(ReadDuringTranspose), NAMED(ChangeOfType), {0}}));
  return FinishChecks();
}
