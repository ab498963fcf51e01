static const char help[] = "Solves with every Krylov method on the device, and holds it against the host.\n";

#include <nodeaware.h>
#include <petsc/private/kspimpl.h>

#include "support/diffusion.h"
#include "support/matrices.h"

typedef struct {
  PetscErrorCode     status;
  KSPConvergedReason reason;
  Vec                x;
} Outcome;

static PetscErrorCode Solve(KSP ksp, KSPType type, Mat A, Vec b, Vec x)
{
  PC pc;

  PetscCall(KSPSetType(ksp, type));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, strcmp(type, KSPQCG) ? PCJACOBI : PCNONE));
  PetscCall(KSPSetTolerances(ksp, 1e-30, 0, PETSC_CURRENT, 6));
  PetscCall(KSPSetFromOptions(ksp));
  /* The second starts with every vector on the device. */
  for (int i = 0; i < 2; i++) {
    PetscCall(VecSet(x, 0));
    PetscCall(KSPSolve(ksp, b, x));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode Try(const char executor[], KSPType type, Outcome *outcome)
{
  Mat A;
  Vec b;
  KSP ksp;

  PetscFunctionBegin;
  PetscCall(PetscOptionsSetValue(NULL, "-nodeaware_executor", executor));
  PetscCall(CreateDiffusion(PETSC_COMM_WORLD, (Diffusion){.size = 6, .jump = 3, .anisotropy = 1}, &A));
  PetscCall(MatCreateVecs(A, &outcome->x, &b));
  PetscCall(FillRandomly(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  outcome->status = KeepingStack(Solve(ksp, type, A, b, outcome->x));
  PetscCall(PetscPopErrorHandler());
  PetscCall(KSPGetConvergedReason(ksp, &outcome->reason));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives whether the method solves this problem at all. */
static PetscErrorCode Compare(const char executor[], KSPType type, bool *solves)
{
  Outcome   host, device;
  PetscReal size, error;

  PetscFunctionBegin;
  PetscCall(Try("cpu", type, &host));
  PetscCall(Try(executor, type, &device));
  PetscCall(VecNorm(host.x, NORM_2, &size));
  PetscCall(VecAXPY(host.x, -1, device.x));
  PetscCall(VecNorm(host.x, NORM_2, &error));
  *solves = !host.status && size > 0;
  Expect(host.status == device.status && host.reason == device.reason, "%s ends differently", type);
  Expect(!*solves || error <= 1e-8 * size, "%s differs by %g", type, (double)(error / size));
  PetscCall(VecDestroy(&host.x));
  PetscCall(VecDestroy(&device.x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  char         executor[32];
  const char **types;
  int          count;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsGetString(NULL, NULL, "-nodeaware_executor", executor, sizeof(executor), NULL));
  PetscCall(PetscFunctionListGet(KSPList, &types, &count));
  for (int i = 0; i < count; i++) {
    /* These need a matrix of another type, a preconditioner with a matrix to give, or a program's own code. */
    const bool fits   = !strstr("fetidp tsirm hpddm python", types[i]);
    bool       solves = false;

    if (fits) PetscCall(Compare(executor, types[i], &solves));
    if (solves) PetscCall(PetscPrintf(PETSC_COMM_WORLD, "solved by %s\n", types[i]));
  }
  PetscCall(PetscFree(types));
  return FinishChecks();
}
