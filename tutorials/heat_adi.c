static const char help[] = "The heat equation in a unit cube with cold walls, by alternating directions.\n"
                           "Each step is Crank-Nicolson along x, y and z in turn, with a transpose between.\n";

#include <nodeaware.h>

enum {
  POINTS = 47, /* inside, along each axis */
  STEPS  = 40
};

#define SPACING  (1.0 / (POINTS + 1))
#define END_TIME 0.02

/* sin(pi x) sin(2 pi y) sin(pi z), which decays at the rate 6 pi^2. */
static PetscErrorCode SetExact(DM dm, PetscReal time, Vec u)
{
  const PetscReal angle = PETSC_PI * SPACING;
  DMPencilArray   values;
  PetscInt        start[3], count[3];

  PetscFunctionBeginUser;
  PetscCall(DMPencilGetCorners(dm, start, count));
  PetscCall(DMPencilVecGetArrayXYZ(dm, u, &values));
  for (PetscInt k = start[2]; k < start[2] + count[2]; k++)
    for (PetscInt j = start[1]; j < start[1] + count[1]; j++)
      for (PetscInt i = start[0]; i < start[0] + count[0]; i++)
        DMPencilAt(values, i, j, k) =
            PetscExpReal(-6 * PETSC_PI * PETSC_PI * time) * PetscSinReal(angle * (PetscReal)(i + 1)) *
            PetscSinReal(2 * angle * (PetscReal)(j + 1)) * PetscSinReal(angle * (PetscReal)(k + 1));
  PetscCall(DMPencilVecRestoreArrayXYZ(dm, u, &values));
  PetscFunctionReturn(0);
}

/* Half a step of backward Euler gives the midpoint; Crank-Nicolson lands as far beyond it. */
static PetscErrorCode StepAlongLines(DM dm, Vec u)
{
  const PetscReal coupling = END_TIME / STEPS / 2 / (SPACING * SPACING);
  PetscScalar     sides[POINTS], diagonal[POINTS];
  Vec             midpoint;

  PetscFunctionBeginUser;
  for (int i = 0; i < POINTS; i++) {
    sides[i]    = -coupling;
    diagonal[i] = 1 + 2 * coupling;
  }
  PetscCall(DMGetGlobalVector(dm, &midpoint));
  PetscCall(DMPencilSolveLines(dm, sides, diagonal, sides, PETSC_FALSE, u, midpoint));
  PetscCall(VecAXPBY(u, 2, -1, midpoint));
  PetscCall(DMRestoreGlobalVector(dm, &midpoint));
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  const PetscInt size[3] = {POINTS, POINTS, POINTS};
  DM             dm, pencils[3];
  Vec            u[3], exact;
  PetscReal      error, peak;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, size, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMSetFromOptions(dm));
  PetscCall(DMPencilSetSizes(dm, size, 1)); /* the options choose the layout, but not the grid */
  PetscCall(DMSetUp(dm));
  for (int axis = 0; axis < 3; axis++) {
    PetscCall(DMPencilGetAligned(dm, (DMDirection)axis, &pencils[axis]));
    PetscCall(DMCreateGlobalVector(pencils[axis], &u[axis]));
  }

  PetscCall(SetExact(dm, 0, u[0]));
  for (int step = 0; step < STEPS; step++) {
    for (int axis = 0; axis < 3; axis++) {
      PetscCall(StepAlongLines(pencils[axis], u[axis]));
      PetscCall(DMPencilTranspose(dm, u[axis], u[(axis + 1) % 3]));
    }
  }

  PetscCall(VecDuplicate(u[0], &exact));
  PetscCall(SetExact(dm, END_TIME, exact));
  PetscCall(VecNorm(exact, NORM_INFINITY, &peak));
  PetscCall(VecAXPY(exact, -1, u[0]));
  PetscCall(VecNorm(exact, NORM_INFINITY, &error));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "peak %.4f, relative error %.2e\n", (double)peak, (double)(error / peak)));

  PetscCall(VecDestroy(&exact));
  for (int axis = 0; axis < 3; axis++) PetscCall(VecDestroy(&u[axis]));
  PetscCall(DMDestroy(&dm));
  return PetscFinalize();
}
