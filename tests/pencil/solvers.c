static const char help[] =
    "KSP, SNES and TS on a pencil DM, against an eigenfunction of the periodic 7-point Laplacian.\n";

#include <petsctao.h>
#include <petscts.h>

#include "support/pencils.h"

/* The mode, and its eigenvalue under minus the Laplacian with a spacing of 1. */
static PetscErrorCode FillMode(DM dm, Vec v, PetscReal *eigenvalue)
{
  Shape3       shape;
  PetscScalar *values;
  PetscInt     point[4], place;

  PetscFunctionBegin;
  PetscCall(GetShape(dm, false, &shape));
  PetscCall(VecGetArray(v, &values));
  for (PetscInt i = 0; GetUnknown(&shape, i, point, &place); i++) {
    PetscReal turns = 0;

    for (int axis = 0; axis < 3; axis++) turns += (PetscReal)((axis + 1) * point[axis]) / (PetscReal)shape.size[axis];
    values[place] = PetscCosReal(2 * PETSC_PI * turns + (PetscReal)point[3]);
  }
  PetscCall(VecRestoreArray(v, &values));
  *eigenvalue = 0;
  for (int axis = 0; axis < 3; axis++)
    *eigenvalue += 2 - 2 * PetscCosReal(2 * PETSC_PI * (PetscReal)(axis + 1) / (PetscReal)shape.size[axis]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* 1 minus the Laplacian. */
static PetscErrorCode FillMatrix(KSP ksp, Mat A, Mat P, void *context)
{
  DM       dm;
  Shape3   shape;
  PetscInt point[4], place;

  PetscFunctionBegin;
  PetscCall(KSPGetDM(ksp, &dm));
  PetscCall(GetShape(dm, false, &shape));
  for (PetscInt n = 0; GetUnknown(&shape, n, point, &place); n++) {
    const PetscInt    i = point[0], j = point[1], k = point[2], c = point[3];
    const MatStencil  columns[7] = {{k, j, i, c},     {k, j, i - 1, c}, {k, j, i + 1, c}, {k, j - 1, i, c},
                                    {k, j + 1, i, c}, {k - 1, j, i, c}, {k + 1, j, i, c}};
    const PetscScalar values[7]  = {7, -1, -1, -1, -1, -1, -1};

    PetscCall(MatSetValuesStencil(P, 1, columns, 7, columns, values, ADD_VALUES));
  }
  PetscCall(MatAssemblyBegin(P, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(P, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The Laplacian minus 1. */
static PetscErrorCode Residual(DM dm, Vec local, Vec result, void *context)
{
  Shape3             owned, ghosted;
  const PetscScalar *u;
  PetscScalar       *f;
  PetscInt           point[4], place;

  PetscFunctionBegin;
  PetscCall(GetShape(dm, false, &owned));
  PetscCall(GetShape(dm, true, &ghosted));
  PetscCall(VecGetArrayRead(local, &u));
  PetscCall(VecGetArray(result, &f));
  for (PetscInt i = 0; GetUnknown(&owned, i, point, &place); i++) {
    PetscInt centre = point[3];

    for (int axis = 0; axis < 3; axis++) centre += (point[axis] - ghosted.start[axis]) * ghosted.stride[axis];
    f[centre] = -7 * u[centre];
    for (int axis = 0; axis < 3; axis++)
      f[centre] += u[centre - ghosted.stride[axis]] + u[centre + ghosted.stride[axis]];
  }
  PetscCall(VecRestoreArray(result, &f));
  PetscCall(VecRestoreArrayRead(local, &u));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Rate(DM dm, PetscReal time, Vec local, Vec result, void *context)
{
  return Residual(dm, local, result, context);
}

/* Positive definite, as quasi-Newton methods want. */
static PetscErrorCode NegatedResidual(DM dm, Vec local, Vec result, void *context)
{
  PetscCall(Residual(dm, local, result, context));
  return VecScale(result, -1);
}

static PetscErrorCode ExpectMultiple(Vec u, PetscReal factor, Vec mode, const char solver[])
{
  PetscReal error;

  PetscCall(VecAXPY(u, -factor, mode));
  PetscCall(LargestMagnitude(u, &error));
  Expect(error < 1e-5, "%s is off by %g", solver, (double)error);
  return PETSC_SUCCESS;
}

/* Half the square of the distance from the target. */
static PetscErrorCode Distance(Tao tao, Vec u, PetscReal *value, Vec gradient, void *target)
{
  PetscCall(VecWAXPY(gradient, -1, target, u));
  PetscCall(VecNorm(gradient, NORM_2, value));
  *value *= *value / 2;
  return PETSC_SUCCESS;
}

static PetscErrorCode Minimise(Vec target, Vec u)
{
  const TaoType types[] = {TAOLMVM, TAOBQNLS};
  Tao           tao;

  PetscFunctionBegin;
  for (size_t i = 0; !PetscDefined(USE_COMPLEX) && i < PETSC_STATIC_ARRAY_LENGTH(types); i++) {
    PetscCall(TaoCreate(PETSC_COMM_WORLD, &tao));
    PetscCall(TaoSetType(tao, types[i]));
    PetscCall(VecSet(u, 3));
    PetscCall(TaoSetSolution(tao, u));
    PetscCall(TaoSetObjectiveAndGradient(tao, NULL, Distance, target));
    PetscCall(TaoSolve(tao));
    PetscCall(ExpectMultiple(u, 1, target, types[i]));
    PetscCall(TaoDestroy(&tao));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(DM dm)
{
  KSP       ksp;
  SNES      snes;
  TS        ts;
  Vec       mode, u;
  PetscInt  iterations;
  PetscReal eigenvalue = 0;

  PetscFunctionBegin;
  PetscCall(DMCreateGlobalVector(dm, &mode));
  PetscCall(VecDuplicate(mode, &u));
  PetscCall(FillMode(dm, mode, &eigenvalue));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetDM(ksp, dm));
  PetscCall(KSPSetComputeOperators(ksp, FillMatrix, NULL));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, mode, u));
  PetscCall(ExpectMultiple(u, 1 / (1 + eigenvalue), mode, "KSP"));
  PetscCall(KSPDestroy(&ksp));

  /* Its Jacobian comes from coloured differences on the DM's pattern. */
  PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
  PetscCall(SNESSetDM(snes, dm));
  PetscCall(DMSNESSetFunctionLocal(dm, Residual, NULL));
  PetscCall(SNESSetFromOptions(snes));
  PetscCall(SNESSolve(snes, mode, u));
  PetscCall(ExpectMultiple(u, -1 / (1 + eigenvalue), mode, "SNES"));
  PetscCall(SNESGetIterationNumber(snes, &iterations));
  Expect(iterations <= 2, "Newton took %d steps on a linear problem", (int)iterations);
  PetscCall(SNESDestroy(&snes));
  PetscCall(DMSNESSetFunctionLocal(dm, NegatedResidual, NULL));
  for (int type = SNES_QN_LBFGS; type <= SNES_QN_BADBROYDEN; type++) {
    PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
    PetscCall(SNESSetDM(snes, dm));
    PetscCall(SNESSetType(snes, SNESQN));
    PetscCall(SNESQNSetType(snes, (SNESQNType)type));
    PetscCall(SNESSetFromOptions(snes));
    PetscCall(VecZeroEntries(u));
    PetscCall(SNESSolve(snes, mode, u));
    PetscCall(ExpectMultiple(u, 1 / (1 + eigenvalue), mode, "Quasi-Newton"));
    PetscCall(SNESDestroy(&snes));
  }
  PetscCall(Minimise(mode, u));

  PetscCall(TSCreate(PETSC_COMM_WORLD, &ts));
  PetscCall(TSSetDM(ts, dm));
  PetscCall(DMTSSetRHSFunctionLocal(dm, Rate, NULL));
  PetscCall(TSSetType(ts, TSRK));
  PetscCall(TSSetTimeStep(ts, 1e-3));
  PetscCall(TSSetMaxTime(ts, 0.02));
  PetscCall(TSSetTolerances(ts, 1e-8, NULL, 1e-8, NULL));
  PetscCall(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_MATCHSTEP));
  PetscCall(VecCopy(mode, u));
  PetscCall(TSSolve(ts, u));
  PetscCall(ExpectMultiple(u, PetscExpReal(-0.02 * (1 + eigenvalue)), mode, "TS"));
  PetscCall(TSDestroy(&ts));
  PetscCall(VecDestroy(&mode));
  PetscCall(VecDestroy(&u));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  DM dm, sibling;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){7, 6, 5}, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMPencilSetHalo(dm, (PetscInt[]){1, 1, 1}, (PetscBool[]){PETSC_TRUE, PETSC_TRUE, PETSC_TRUE},
                            DMDA_STENCIL_STAR, PETSC_FALSE));
  PetscCall(DMSetFromOptions(dm));
  PetscCall(DMSetUp(dm));
  for (int alignment = 0; alignment < 3; alignment++) {
    PetscCall(DMPencilGetAligned(dm, (DMDirection)alignment, &sibling));
    PetscCall(Solve(sibling));
  }
  PetscCall(DMDestroy(&dm));
  return FinishChecks();
}
