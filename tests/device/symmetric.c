static const char help[] =
    "Exchanges by NVSHMEM, and the rules that its stand-in enforces. It needs the checking executor.\n";

#include <nodeaware.h>

#include "device/backend.h"
#include "support/devices.h"
#include "support/diffusion.h"
#include "support/matrices.h"

enum {
  BLOCK_BYTES = 256,
  PUT_BYTES   = 32,
  SOURCE      = 64, /* places in a block, after the signals */
  TARGET      = 128,
  OBJECTS     = 3
};

static const Device *calls;

static bool Breaks(const char rule[])
{
  char given[32] = "";

  (void)PetscOptionsGetString(NULL, NULL, "-break", given, sizeof(given), NULL);
  return !strcmp(given, rule);
}

#define Call(call) Expect(!calls->call, "%s failed", #call)

/* Rank 0 puts two parts to rank 1, which reads them. */
static PetscErrorCode PutTwoParts(char block[], char other[], uint64_t round)
{
  uint64_t *const signals = (uint64_t *)block;
  const bool      invites = round == 1 || !Breaks("reuse");

  PetscFunctionBegin;
  if (!PetscGlobalRank) {
    if (invites) Call(symmetric_await(&signals[2], round, STREAM_HALO));
    for (size_t part = 0; part < 2; part++)
      Call(symmetric_put(Breaks("target") ? other : block + TARGET + part * PUT_BYTES,
                         Breaks("source") ? other : block + SOURCE, PUT_BYTES,
                         (SymmetricSignal){1, &signals[part], round}, STREAM_HALO));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (!Breaks("streams")) Call(order(STREAM_MAIN, STREAM_HALO));
  if (invites) Call(symmetric_signal((SymmetricSignal){0, &signals[2], round}, STREAM_HALO));
  if (Breaks("await")) PetscFunctionReturn(PETSC_SUCCESS);
  Call(symmetric_await(&signals[1], round, STREAM_MAIN));
  if (!Breaks("order")) Call(symmetric_await(&signals[0], round, STREAM_MAIN));
  Call(copy(other, block + TARGET, 2 * (size_t)PUT_BYTES, STREAM_MAIN));
  Call(symmetric_await(&signals[0], round, STREAM_MAIN));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On two ranks. It keeps all of NVSHMEM's rules but the one that -break names. */
static PetscErrorCode Rules(void)
{
  char  id[LINK_ID_BYTES];
  void *blocks[2], *other;
  Mat   A;
  Vec   x;

  PetscFunctionBegin;
  /* These open the device. */
  PetscCall(CreateDiffusion(PETSC_COMM_WORLD, (Diffusion){.size = 3, .jump = 1, .anisotropy = 1}, &A));
  PetscCall(MatCreateVecs(A, &x, NULL));
  calls = ((DeviceTableFn *)FindInDevice("NodeAwareDeviceTable"))();
  Call(symmetric_make_id(id));
  Call(symmetric_open(id, Breaks("world") ? 0 : PetscGlobalRank, Breaks("world") ? 1 : 2));
  Call(allocate(ALLOCATOR_PLAIN, BLOCK_BYTES, &other));
  blocks[0] = calls->symmetric_allocate(BLOCK_BYTES);
  blocks[1] = calls->symmetric_allocate((size_t)BLOCK_BYTES << (Breaks("size") ? PetscGlobalRank : 0));
  for (uint64_t round = 1; round <= (Breaks("await") ? 1U : 2U); round++)
    PetscCall(PutTwoParts(blocks[0], other, round));
  if (!Breaks("idle")) Call(wait(STREAM_MAIN));
  Call(wait(STREAM_HALO));
  if (Breaks("alone") && PetscGlobalRank) (void)calls->symmetric_allocate(BLOCK_BYTES);
  for (int i = 0; i < 2; i++) calls->symmetric_release(blocks[Breaks("release") ? i ^ PetscGlobalRank : i]);
  calls->symmetric_close();
  Call(release(ALLOCATOR_PLAIN, other));
  PetscCall(VecDestroy(&x));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  DM  dm;
  Vec field, transposed, local;
} Fields;

static PetscErrorCode CreateFields(MPI_Comm comm, PetscInt size, DMPencilBackend backend, Fields *fields)
{
  DM sibling;

  PetscFunctionBegin;
  PetscCall(DMPencilCreate(comm, (PetscInt[]){size, size + 1, size + 2}, 1, PETSC_DECIDE, PETSC_DECIDE, &fields->dm));
  PetscCall(DMPencilSetHalo(fields->dm, (PetscInt[]){1, 1, 1}, (PetscBool[]){PETSC_TRUE, PETSC_TRUE, PETSC_TRUE},
                            DMDA_STENCIL_BOX, PETSC_FALSE));
  PetscCall(DMPencilSetBackends(fields->dm, backend, backend));
  PetscCall(DMSetFromOptions(fields->dm));
  PetscCall(DMSetUp(fields->dm));
  PetscCall(DMPencilGetAligned(fields->dm, DM_Z, &sibling));
  PetscCall(DMCreateGlobalVector(fields->dm, &fields->field));
  PetscCall(DMCreateGlobalVector(sibling, &fields->transposed));
  PetscCall(DMCreateLocalVector(fields->dm, &fields->local));
  PetscCall(FillRandomly(fields->field, (uint64_t)size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyFields(Fields *fields)
{
  PetscCall(VecDestroy(&fields->field));
  PetscCall(VecDestroy(&fields->transposed));
  PetscCall(VecDestroy(&fields->local));
  return DMDestroy(&fields->dm);
}

static PetscErrorCode ExpectStagedResults(MPI_Comm comm, PetscInt size, const Fields *fields)
{
  Fields    staged;
  PetscBool same[2];

  PetscFunctionBegin;
  PetscCall(CreateFields(comm, size, DM_PENCIL_BACKEND_P2P, &staged));
  PetscCall(DMPencilTranspose(staged.dm, staged.field, staged.transposed));
  PetscCall(DMGlobalToLocal(staged.dm, staged.field, INSERT_VALUES, staged.local));
  PetscCall(VecEqual(staged.transposed, fields->transposed, &same[0]));
  PetscCall(VecEqual(staged.local, fields->local, &same[1]));
  Expect(same[0] && same[1], "The %s differs from the staged one", same[0] ? "halo" : "transpose");
  PetscCall(DestroyFields(&staged));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Windows grow while others are in use. Each rank ends its halos, and destroys its objects, in an order of its own. */
static PetscErrorCode ExchangeTogether(MPI_Comm comm, PetscInt size, DMPencilBackend expected)
{
  const DMPencilBackend wanted[OBJECTS] = {DM_PENCIL_BACKEND_NVSHMEM, DM_PENCIL_BACKEND_NVSHMEM_PIPELINED,
                                           DM_PENCIL_BACKEND_NVSHMEM};
  DMPencilBackend       chosen;
  Fields                all[OBJECTS];

  PetscFunctionBegin;
  for (int i = 0; i < OBJECTS; i++) PetscCall(CreateFields(comm, size + i, wanted[i], &all[i]));
  PetscCall(DMPencilGetBackends(all[0].dm, &chosen, NULL));
  Expect(chosen == expected, "The back end is %d, not %d", (int)chosen, (int)expected);
  for (int round = 0; round < 2; round++) {
    for (Fields *own = all; own < all + OBJECTS; own++)
      PetscCall(DMPencilTransposeBegin(own->dm, own->field, own->transposed));
    for (Fields *own = all; own < all + OBJECTS; own++)
      PetscCall(DMGlobalToLocalBegin(own->dm, own->field, INSERT_VALUES, own->local));
    for (int i = 0; i < OBJECTS; i++) {
      const Fields *own = &all[expected == DM_PENCIL_BACKEND_NVSHMEM ? (i + PetscGlobalRank) % OBJECTS : i];

      PetscCall(DMGlobalToLocalEnd(own->dm, own->field, INSERT_VALUES, own->local));
    }
    for (Fields *own = all; own < all + OBJECTS; own++)
      PetscCall(DMPencilTransposeEnd(own->dm, own->field, own->transposed));
  }
  for (int i = 0; i < OBJECTS; i++) PetscCall(ExpectStagedResults(comm, size + i, &all[i]));
  for (int i = 0; i < OBJECTS; i++) PetscCall(DestroyFields(&all[(i + PetscGlobalRank) % OBJECTS]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode InFlight(void)
{
  PetscCall(ExchangeTogether(PETSC_COMM_WORLD, 5, DM_PENCIL_BACKEND_NVSHMEM));
  return ExchangeTogether(PETSC_COMM_WORLD, 9, DM_PENCIL_BACKEND_NVSHMEM);
}

/* On three ranks: two of them, all in reverse, and then the world. */
static PetscErrorCode OtherCommunicators(void)
{
  MPI_Comm comms[2];

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_split(PETSC_COMM_WORLD, PetscGlobalRank > 0, 0, &comms[0]));
  PetscCallMPI(MPI_Comm_split(PETSC_COMM_WORLD, 0, -PetscGlobalRank, &comms[1]));
  for (int i = 0; i < 2; i++) {
    PetscCall(ExchangeTogether(comms[i], 4, DM_PENCIL_BACKEND_SHARED));
    PetscCallMPI(MPI_Comm_free(&comms[i]));
  }
  PetscCall(ExchangeTogether(PETSC_COMM_WORLD, 4, DM_PENCIL_BACKEND_NVSHMEM));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With room again, the same objects give the right result. */
static PetscErrorCode FullHeap(void)
{
  Fields fields;

  PetscFunctionBegin;
  PetscCall(CreateFields(PETSC_COMM_WORLD, 5, DM_PENCIL_BACKEND_NVSHMEM, &fields));
  Expect(!setenv("CHECKING_NVSHMEM", "full", 1), "No room in the environment");
  ExpectError(PETSC_ERR_MEM, DMPencilTranspose(fields.dm, fields.field, fields.transposed));
  Expect(!unsetenv("CHECKING_NVSHMEM"), "No environment");
  PetscCall(DMPencilTranspose(fields.dm, fields.field, fields.transposed));
  PetscCall(DMGlobalToLocal(fields.dm, fields.field, INSERT_VALUES, fields.local));
  PetscCall(ExpectStagedResults(PETSC_COMM_WORLD, 5, &fields));
  PetscCall(DestroyFields(&fields));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(
      RunNamedCase((NamedCase[]){NAMED(Rules), NAMED(InFlight), NAMED(OtherCommunicators), NAMED(FullHeap), {0}}));
  return FinishChecks();
}
