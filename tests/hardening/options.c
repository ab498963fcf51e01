/* Uses each part of the library that reads options. The arguments are pairs of a part's name and options for it.
   PETSc starts anew for each pair, and rank 0 prints "@ PART", then "= accepted" or "= refused: MESSAGE".
   The nodes and their memory outlast PETSc, so their options count only until their part has once succeeded. */
#include "hardening/refusal.h"
#include "support/diffusion.h"
#include "support/graphs.h"
#include "support/pencils.h"

static const PetscInt grid[3] = {6, 5, 4};

static PetscErrorCode Start(void)
{
  return NodeAwareInitializePackage();
}

/* With relays allowed it also needs the cost model. */
static PetscErrorCode UseScatter(void)
{
  PetscSF sf;

  PetscCall(CreatePatternSF(PETSC_COMM_WORLD, PETSCSFNODEAWARE, PATTERN_ALL_PAIRS, 3, &sf));
  PetscCall(PetscSFSetFromOptions(sf));
  PetscCall(PetscSFNodeAwareSetRelay(sf, PETSC_TRUE));
  PetscCall(ExpectBroadcasts(sf));
  return PetscSFDestroy(&sf);
}

static PetscErrorCode Precondition(PCType type, DM dm, Mat A)
{
  PC  pc;
  Vec x, y;

  PetscCall(PCCreate(PETSC_COMM_WORLD, &pc));
  PetscCall(PCSetType(pc, type));
  if (dm) PetscCall(PCSetDM(pc, dm));
  PetscCall(PCSetOperators(pc, A, A));
  PetscCall(PCSetFromOptions(pc));
  PetscCall(PCSetUp(pc));
  PetscCall(PCSetUpOnBlocks(pc));
  PetscCall(MatCreateVecs(A, &x, &y));
  PetscCall(VecSet(x, 1));
  PetscCall(PCApply(pc, x, y));
  PetscCall(MatMult(A, y, x));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(PCDestroy(&pc));
  return MatDestroy(&A);
}

static PetscErrorCode UseMatrix(void)
{
  Mat A;

  PetscCall(CreateDiffusion(PETSC_COMM_WORLD, (Diffusion){.size = 5, .jump = 1, .anisotropy = 1}, &A));
  PetscCall(MatConvert(A, MATDISTDIAG, MAT_INPLACE_MATRIX, &A));
  return Precondition(PCNODEAWARESCHWARZ, NULL, A);
}

static PetscErrorCode Transpose(DM dm)
{
  DM  sibling;
  Vec x, y, local;

  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilGetAligned(dm, DM_Y, &sibling));
  PetscCall(DMCreateGlobalVector(dm, &x));
  PetscCall(DMCreateGlobalVector(sibling, &y));
  PetscCall(DMCreateLocalVector(dm, &local));
  PetscCall(StampField(x, 1));
  PetscCall(DMPencilTranspose(dm, x, y));
  PetscCall(ExpectField(y, 1));
  PetscCall(DMGlobalToLocal(dm, x, INSERT_VALUES, local));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(VecDestroy(&local));
  return DMDestroy(&dm);
}

static PetscErrorCode UseHeap(void)
{
  DM dm;

  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, grid, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  return Transpose(dm);
}

static PetscErrorCode UsePencils(void)
{
  PetscBool views;
  DM        dm;

  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, grid, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMPencilSetHalo(dm, (PetscInt[]){1, 1, 1}, NULL, DMDA_STENCIL_BOX, PETSC_TRUE));
  /* Only a search has a table to view. */
  PetscCall(PetscOptionsHasName(NULL, NULL, "-dm_pencil_autotune_view", &views));
  if (views) PetscCall(DMPencilSetAutotune(dm, DM_PENCIL_AUTOTUNE_TRANSPOSES, NULL));
  PetscCall(DMPencilSetAutotuneEffort(dm, 0, 1, NULL, 1));
  PetscCall(DMSetFromOptions(dm));
  return Transpose(dm);
}

static PetscErrorCode UseTransforms(void)
{
  DM  dm;
  Mat F, A;

  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, grid, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilCreateFFT(dm, &F));
  PetscCall(MatDestroy(&F));
  PetscCall(DMCreateMatrix(dm, &A));
  PetscCall(MatShift(A, 1));
  PetscCall(Precondition(PCPENCILPOISSON, dm, A));
  return DMDestroy(&dm);
}

static PetscErrorCode UseDevice(void)
{
  PetscCall(PetscOptionsSetValue(NULL, "-nodeaware_executor", "checking"));
  return UseHeap();
}

static PetscErrorCode Try(const char name[], const char options[])
{
  const NamedCase parts[] = {NAMED(Start),      NAMED(UseScatter),    NAMED(UseMatrix), NAMED(UseHeap),
                             NAMED(UsePencils), NAMED(UseTransforms), NAMED(UseDevice), {0}};
  Refusal         refusal = {""};

  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(PetscOptionsSetValue(NULL, "-case", name));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "@ %s\n", name));
  PetscCall(PetscPushErrorHandler(KeepRefusal, &refusal));
  PetscErrorCode code = KeepingStack(Start());
  if (!code) code = KeepingStack(RunNamedCase(parts));
  PetscCall(PetscPopErrorHandler());

  Refusal first = refusal;
  PetscCallMPI(MPI_Bcast(&first, sizeof(first), MPI_BYTE, 0, PETSC_COMM_WORLD));
  Expect(!strcmp(first.message, refusal.message), "%s gave rank 0 \"%s\", but this rank \"%s\"", options, first.message,
         refusal.message);
  return PetscPrintf(PETSC_COMM_WORLD, "= %s%s\n", code ? "refused: " : "accepted", refusal.message);
}

int main(int argc, char **argv)
{
  MPI_Init(&argc, &argv);
  for (int i = 1; i + 1 < argc; i += 2) {
    PetscCall(PetscInitializeNoArguments());
    PetscCall(Try(argv[i], argv[i + 1]));
    PetscCall(PetscOptionsSetValue(NULL, "-options_left", "0"));
    PetscCall(PetscFinalize());
  }
  return MPI_Finalize();
}
