/* Goes wrong on its last rank in the way that -case names, so that the harness can show that it notices. */
#include "support/check.h"
#include "support/matrices.h"
#include <nodeaware.h>
#include <signal.h>
#include <unistd.h>

static bool is_last_rank;

static PetscErrorCode Nothing(void)
{
  return PETSC_SUCCESS;
}

static PetscErrorCode Leak(void)
{
  char *bytes;

  return is_last_rank ? PetscMalloc1(48, &bytes) : PETSC_SUCCESS;
}

static PetscErrorCode Refusal(void)
{
  SETERRQ(PETSC_COMM_WORLD, PETSC_ERR_USER, "A planted refusal");
}

static PetscErrorCode FalseExpectation(void)
{
  Expect(!is_last_rank, "A planted expectation");
  return PETSC_SUCCESS;
}

static PetscErrorCode MissingError(void)
{
  ExpectError(PETSC_ERR_USER, Nothing());
  return PETSC_SUCCESS;
}

static PetscErrorCode EarlyExit(void)
{
  PetscCall(PetscFinalize());
  exit(EXIT_SUCCESS);
}

/* PETSc catches this signal, but not the next. */
static PetscErrorCode Segfault(void)
{
  if (is_last_rank) (void)raise(SIGSEGV);
  return PETSC_SUCCESS;
}

static PetscErrorCode Abort(void)
{
  if (is_last_rank) abort();
  return PETSC_SUCCESS;
}

static PetscErrorCode Hang(void)
{
  if (is_last_rank) pause();
  return PETSC_SUCCESS;
}

/* Each comparison must notice the wrong entry, whichever rank has it. */
static PetscErrorCode ExpectNoticed(PetscInt row, PetscScalar wrong)
{
  Mat       matrices[2];
  Vec       diagonal;
  PetscReal largest;

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) {
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, 1, 1, PETSC_DETERMINE, PETSC_DETERMINE, 1, NULL, 0, NULL, &matrices[i]));
    PetscCall(MatSetValue(matrices[i], PetscGlobalRank, PetscGlobalRank, i == 0 && PetscGlobalRank == row ? wrong : 1,
                          INSERT_VALUES));
    PetscCall(MatAssemblyBegin(matrices[i], MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(matrices[i], MAT_FINAL_ASSEMBLY));
  }
  PetscCall(MatCreateVecs(matrices[0], &diagonal, NULL));
  PetscCall(MatGetDiagonal(matrices[0], diagonal));
  PetscCall(LargestMagnitude(diagonal, &largest));
  Expect(!(largest <= 1), "The largest magnitude passes over row %d", (int)row);
  ExpectError(PETSC_ERR_PLIB, ExpectSameProducts(matrices[0], matrices[1], "planted"));
  PetscCall(VecDestroy(&diagonal));
  for (int i = 0; i < 2; i++) PetscCall(MatDestroy(&matrices[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WrongEntries(void)
{
  for (PetscInt row = 0; row < PetscGlobalSize; row++) {
    PetscCall(ExpectNoticed(row, NAN));
    PetscCall(ExpectNoticed(row, 1 + 1e5 * PETSC_MACHINE_EPSILON));
  }
  return PETSC_SUCCESS;
}

/* No fault: prints the first rank of each rank's node. */
static PetscErrorCode Nodes(void)
{
  MPI_Comm node;
  int      first = PetscGlobalRank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_split_type(PETSC_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Bcast(&first, 1, MPI_INT, 0, node));
  PetscCallMPI(MPI_Comm_free(&node));
  PetscCall(PetscSynchronizedPrintf(PETSC_COMM_WORLD, "%d", first));
  PetscCall(PetscSynchronizedFlush(PETSC_COMM_WORLD, PETSC_STDOUT));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  const NamedCase cases[] = {NAMED(Nothing),      NAMED(Leak),         NAMED(Refusal),  NAMED(FalseExpectation),
                             NAMED(MissingError), NAMED(EarlyExit),    NAMED(Segfault), NAMED(Abort),
                             NAMED(Hang),         NAMED(WrongEntries), NAMED(Nodes),    {0}};

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(NodeAwareInitializePackage());
  is_last_rank = PetscGlobalRank == PetscGlobalSize - 1;
  PetscCall(RunNamedCase(cases));
  return FinishChecks();
}
