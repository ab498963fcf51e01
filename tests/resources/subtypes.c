static const char help[] =
    "Subtypes of our types and of DMDA under other names, and counts that must be refused on all ranks.\n";

#include <nodeaware.h>
#include <petsc/private/petscimpl.h>

#include "support/diffusion.h"
#include "support/pencils.h"

static const char *base_type;

#define DERIVE(Class)                                                                                                  \
  static PetscErrorCode Class##Create_Own(Class object)                                                                \
  {                                                                                                                    \
    PetscCall(Class##SetType(object, base_type));                                                                      \
    return PetscObjectChangeTypeName((PetscObject)object, "own");                                                      \
  }
DERIVE(DM)
DERIVE(PC)

static PetscErrorCode CreateOwnPencils(PetscInt side, PetscInt dof, DM *dm)
{
  base_type = DMPENCIL;
  PetscCall(DMCreate(PETSC_COMM_WORLD, dm));
  PetscCall(DMSetType(*dm, "own"));
  PetscCall(DMPencilSetSizes(*dm, (PetscInt[]){side, side, side}, dof));
  PetscCall(DMPencilSetProcessGrid(*dm, PETSC_DECIDE, 1));
  return DMSetUp(*dm);
}

static PetscErrorCode CheckPencils(void)
{
  DM  dm, other;
  Vec from, to;

  PetscFunctionBegin;
  PetscCall(CreateOwnPencils(6, 2, &dm));
  PetscCall(DMPencilGetAligned(dm, DM_Y, &other));
  PetscCall(DMCreateGlobalVector(dm, &from));
  PetscCall(DMCreateGlobalVector(other, &to));
  PetscCall(StampField(from, 1));
  PetscCall(DMPencilTranspose(dm, from, to));
  PetscCall(ExpectField(to, 1));
  PetscCall(VecDestroy(&from));
  PetscCall(VecDestroy(&to));
  PetscCall(DMSetType(dm, DMSHELL));
  ExpectError(PETSC_ERR_ARG_WRONG, DMPencilGetAligned(dm, DM_Y, &other));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreatePC(Mat A, PCType base, PC *pc)
{
  base_type = base;
  PetscCall(PCCreate(PETSC_COMM_WORLD, pc));
  PetscCall(PCSetType(*pc, "own"));
  return PCSetOperators(*pc, A, A);
}

static PetscErrorCode CheckPoisson(void)
{
  PetscBool exact;
  DM        da;
  Mat       A;
  PC        pc;

  PetscFunctionBegin;
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 8, 8, PETSC_DECIDE,
                         PETSC_DECIDE, 1, 1, NULL, NULL, &da));
  PetscCall(DMSetUp(da));
  PetscCall(DMCreateMatrix(da, &A));
  PetscCall(MatShift(A, 1));
  /* A debugging PETSc's own DMDA functions insist on the name. */
  if (!PetscDefined(USE_DEBUG)) PetscCall(PetscObjectChangeTypeName((PetscObject)da, "grid"));
  PetscCall(CreatePC(A, PCPENCILPOISSON, &pc));
  PetscCall(PCSetUp(pc));
  PetscCall(PCPencilPoissonIsExact(pc, &exact));
  PetscCall(PCDestroy(&pc));
  PetscCall(MatDestroy(&A));
  PetscCall(DMDestroy(&da));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CountAndCopy(PC shell, Vec x, Vec y)
{
  int *calls;

  PetscCall(PCShellGetContext(shell, &calls));
  ++*calls;
  return VecCopy(x, y);
}

/* The setters reach a subtype, and a shell of the program's is not taken for the default coarse solver. */
static PetscErrorCode CheckSchwarz(void)
{
  PetscInt overlap;
  int      calls = 0;
  Mat      A;
  Vec      x, y;
  KSP      coarse;
  PC       pc, shell;

  PetscFunctionBegin;
  PetscCall(CreateDiffusion(PETSC_COMM_WORLD, (Diffusion){.size = 6, .jump = 1, .anisotropy = 1}, &A));
  PetscCall(CreatePC(A, PCNODEAWARESCHWARZ, &pc));
  PetscCall(PCSetUp(pc));
  PetscCall(PCNodeAwareSchwarzGetCoarseKSP(pc, &coarse));
  PetscCall(KSPGetPC(coarse, &shell));
  PetscCall(PCSetType(shell, PCSHELL));
  PetscCall(PCShellSetContext(shell, &calls));
  PetscCall(PCShellSetApply(shell, CountAndCopy));
  PetscCall(PCNodeAwareSchwarzSetOverlap(pc, 2));
  PetscCall(PCNodeAwareSchwarzGetOverlap(pc, &overlap));
  PetscCall(MatCreateVecs(A, &x, &y));
  PetscCall(VecSet(x, 1));
  PetscCall(PCApply(pc, x, y));
  Expect(overlap == 2 && calls, "The overlap is %d, and the shell ran %d times", (int)overlap, calls);
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(PCDestroy(&pc));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One point on one rank, whose block has 2.5 billion entries. What the error leaves behind is never freed. */
static PetscErrorCode HugeBlock(void)
{
  DM  dm;
  Mat A;

  PetscCall(CreateOwnPencils(1, 50000, &dm));
  ExpectError(PETSC_ERR_INT_OVERFLOW, DMCreateMatrix(dm, &A));
  return PETSC_SUCCESS;
}

static PetscErrorCode Names(void)
{
  PetscCall(CheckPencils());
#ifdef NODEAWARE_FFTW
  PetscCall(CheckPoisson());
#else
  (void)CheckPoisson;
#endif
  return CheckSchwarz();
}

int main(int argc, char **argv)
{
  const NamedCase cases[] = {NAMED(Names), NAMED(HugeBlock), {0}};

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(DMRegister("own", DMCreate_Own));
  PetscCall(PCRegister("own", PCCreate_Own));
  PetscCall(RunNamedCase(cases));
  return FinishChecks();
}
