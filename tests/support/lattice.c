#include "support/lattice.h"

#include <petscdmda.h>

#include "support/matrices.h"

/* Couples a point to the one at `offset`: a unit conductance along the axes, or a unit spring along any offset. */
static PetscErrorCode Couple(Mat A, const DMDALocalInfo *box, MatStencil point, const PetscInt offset[3])
{
  const MatStencil other  = {point.k + offset[2], point.j + offset[1], point.i + offset[0], 0};
  const PetscInt   square = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2];
  const bool       inside =
      PetscMin(other.i, PetscMin(other.j, other.k)) >= 0 && PetscMax(other.i, PetscMax(other.j, other.k)) < box->mx;
  PetscScalar block[9] = {1};

  PetscFunctionBegin;
  /* The elastic body is held on one face, and free on the others. */
  if (!square || (box->dof == 1 ? square > 1 : !inside && other.k >= 0)) PetscFunctionReturn(PETSC_SUCCESS);
  for (int i = 0; box->dof == 3 && i < 3; i++)
    for (int j = 0; j < 3; j++) block[3 * i + j] = (PetscReal)(offset[i] * offset[j]) / (PetscReal)(square * square);
  PetscCall(MatSetValuesBlockedStencil(A, 1, &point, 1, &point, block, ADD_VALUES));
  for (int i = 0; i < 9; i++) block[i] = -block[i];
  if (inside) PetscCall(MatSetValuesBlockedStencil(A, 1, &point, 1, &other, block, ADD_VALUES));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateLattice(MPI_Comm comm, PetscInt size, PetscInt dof, Mat *A)
{
  DM            grid;
  DMDALocalInfo box;
  Vec           coordinates;
  MatNullSpace  rigid;

  PetscFunctionBegin;
  PetscCall(DMDACreate3d(comm, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE,
                         dof == 1 ? DMDA_STENCIL_STAR : DMDA_STENCIL_BOX, size, size, size, PETSC_DECIDE, PETSC_DECIDE,
                         PETSC_DECIDE, dof, 1, NULL, NULL, NULL, &grid));
  PetscCall(DMSetUp(grid));
  PetscCall(DMCreateMatrix(grid, A));
  PetscCall(DMDAGetLocalInfo(grid, &box));
  for (PetscInt i = 0; i < box.xm * box.ym * box.zm; i++) {
    const MatStencil point = {box.zs + i / (box.xm * box.ym), box.ys + i / box.xm % box.ym, box.xs + i % box.xm, 0};

    for (PetscInt j = 0; j < 27; j++)
      PetscCall(Couple(*A, &box, point, (PetscInt[]){j % 3 - 1, j / 3 % 3 - 1, j / 9 - 1}));
  }
  PetscCall(Assemble(*A));
  PetscCall(MatSetOption(*A, MAT_SPD, PETSC_TRUE));
  if (dof == 3) {
    PetscCall(DMDASetUniformCoordinates(grid, 0, 1, 0, 1, 0, 1));
    PetscCall(DMGetCoordinates(grid, &coordinates));
    PetscCall(MatNullSpaceCreateRigidBody(coordinates, &rigid));
    PetscCall(MatSetNearNullSpace(*A, rigid));
    PetscCall(MatNullSpaceDestroy(&rigid));
  }
  PetscCall(DMDestroy(&grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}
