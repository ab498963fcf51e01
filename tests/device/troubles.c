static const char help[] = "Full devices, faulty networks and streams that wait. It needs the checking executor.\n";

#include <nodeaware.h>
#include <unistd.h>

#include "support/devices.h"
#include "support/diffusion.h"
#include "support/matrices.h"

enum {
  LONG_MESSAGE = 1 << 20 /* that MPI cannot send before the receiver has answered */
};

typedef struct {
  Mat A;
  Vec x, y;
} Operands;

static PetscErrorCode Create(Operands *on)
{
  PetscCall(CreateDiffusion(PETSC_COMM_WORLD, (Diffusion){.size = 6, .jump = 1, .anisotropy = 1}, &on->A));
  PetscCall(MatCreateVecs(on->A, &on->x, &on->y));
  return FillRandomly(on->x, 1);
}

static PetscErrorCode Destroy(Operands *on)
{
  PetscCall(VecDestroy(&on->x));
  PetscCall(VecDestroy(&on->y));
  return MatDestroy(&on->A);
}

static PetscErrorCode MultiplyAndMeasure(const Operands *on, PetscReal *norm)
{
  PetscCall(MatMult(on->A, on->x, on->y));
  return VecNorm(on->y, NORM_2, norm);
}

static PetscErrorCode FillLastDevice(bool is_full)
{
  PetscMPIInt size;

  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &size));
  if (PetscGlobalRank == size - 1)
    Expect(!(is_full ? setenv("CHECKING_FULL", "1", 1) : unsetenv("CHECKING_FULL")), "No room in the environment");
  return PETSC_SUCCESS;
}

/* With room again, the same objects give the right result. */
static PetscErrorCode FullInProduct(void)
{
  Operands  roomy, tight;
  PetscReal expected, norm;

  PetscFunctionBegin;
  PetscCall(Create(&roomy));
  PetscCall(MultiplyAndMeasure(&roomy, &expected));
  PetscCall(Create(&tight));
  PetscCall(FillLastDevice(true));
  ExpectError(PETSC_ERR_MEM, MatMult(tight.A, tight.x, tight.y));
  PetscCall(FillLastDevice(false));
  PetscCall(MultiplyAndMeasure(&tight, &norm));
  Expect(norm == expected, "The norm is %g, not %g", (double)norm, (double)expected);
  PetscCall(Destroy(&roomy));
  PetscCall(Destroy(&tight));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A sum over some of the ranks leaves the error for one over all. */
static PetscErrorCode FullInSum(void)
{
  MPI_Comm  comms[] = {MPI_COMM_NULL, PETSC_COMM_WORLD};
  PetscReal norm;
  Vec       v;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_split(PETSC_COMM_WORLD, PetscGlobalRank > 0, 0, &comms[0]));
  PetscCall(FillLastDevice(true));
  for (int has_all = 0; has_all < 2; has_all++) {
    PetscCall(VecCreateMPI(comms[has_all], 5, PETSC_DETERMINE, &v));
    PetscCall(FillRandomly(v, 1));
    if (has_all) ExpectError(PETSC_ERR_MEM, VecNorm(v, NORM_2, &norm));
    else PetscCall(VecNorm(v, NORM_2, &norm));
    Expect(has_all || norm > 0, "The norm is %g", (double)norm);
    PetscCall(VecDestroy(&v));
  }
  PetscCallMPI(MPI_Comm_free(&comms[0]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FullInTranspose(void)
{
  DM  dm, sibling;
  Vec field, other;

  PetscFunctionBegin;
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){8, 6, 10}, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilGetAligned(dm, DM_Z, &sibling));
  PetscCall(DMCreateGlobalVector(dm, &field));
  PetscCall(DMCreateGlobalVector(sibling, &other));
  PetscCall(FillLastDevice(true));
  ExpectError(PETSC_ERR_MEM, DMPencilTranspose(dm, field, other));
  PetscCall(VecDestroy(&field));
  PetscCall(VecDestroy(&other));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool WasSent(void)
{
  return !access("sent", F_OK);
}

/* Rank 0's stream goes on only once rank 1 has finished sending to it. */
static PetscErrorCode SendDuringWait(void)
{
  static char        message[LONG_MESSAGE];
  const PetscScalar *values;
  MPI_Request        request;
  Operands           on;

  PetscFunctionBegin;
  PetscCall(Create(&on));
  PetscCall(VecSet(on.y, 1));
  if (PetscGlobalRank) {
    PetscCall(PetscSleep(0.2));
    PetscCallMPI(MPI_Ssend(message, LONG_MESSAGE, MPI_CHAR, 0, 0, PETSC_COMM_WORLD));
    Expect(!fclose(fopen("sent", "w")), "No file");
  } else {
    PetscCallMPI(MPI_Irecv(message, LONG_MESSAGE, MPI_CHAR, 1, 0, PETSC_COMM_WORLD, &request));
    ((HoldStreamFn *)FindInDevice("CheckingHoldStream"))(WasSent);
    PetscCall(VecGetArrayRead(on.y, &values));
    PetscCall(VecRestoreArrayRead(on.y, &values));
    PetscCallMPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  }
  PetscCall(Destroy(&on));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The checking executor ends the process if a group is left open. */
static PetscErrorCode FaultyLink(void)
{
  Operands  on;
  PetscReal norm;

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) {
    PetscCall(Create(&on));
    ExpectError(PETSC_ERR_GPU, MultiplyAndMeasure(&on, &norm));
    PetscCall(Destroy(&on));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LateChoice(void)
{
  Operands  on;
  PetscReal norm;

  PetscFunctionBegin;
  PetscCall(Create(&on));
  Expect(!setenv("CHECKING_CURRENT", "9", 1), "No room in the environment");
  ExpectError(PETSC_ERR_GPU, MultiplyAndMeasure(&on, &norm));
  Expect(!unsetenv("CHECKING_CURRENT"), "No environment");
  PetscCall(MultiplyAndMeasure(&on, &norm));
  PetscCall(Destroy(&on));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(RunNamedCase((NamedCase[]){NAMED(FullInProduct),
                                       NAMED(FullInSum),
                                       NAMED(FullInTranspose),
                                       NAMED(SendDuringWait),
                                       NAMED(FaultyLink),
                                       NAMED(LateChoice),
                                       {0}}));
  return FinishChecks();
}
