#include "support/pencils.h"

static PetscBool Toss(Random *random, PetscInt sides)
{
  return (PetscBool)!RandomBelow(random, sides);
}

PetscErrorCode CreateRandomPencils(Random *random, PetscInt most_points, DM *dm)
{
  const PetscInt dofs[] = {1, 1, 1, 2, 3, 5, 40};
  PetscInt       size[3], distributed[3], padding[3], width[3], rows;
  PetscBool      periodic[3];
  const bool     pads = Toss(random, 3), pretends = Toss(random, 3), permutes = !Toss(random, 3);

  PetscFunctionBegin;
  for (int axis = 0; axis < 3; axis++) {
    size[axis]        = 1 + RandomBelow(random, Toss(random, 4) ? 3 : most_points);
    distributed[axis] = pretends ? RandomBelow(random, size[axis] + 3) : 0;
    padding[axis]     = pads ? RandomBelow(random, 3) : 0;
    width[axis]       = RandomBelow(random, Toss(random, 4) ? 6 : 3);
    periodic[axis]    = Toss(random, 2);
  }
  do rows = 1 + RandomBelow(random, PetscGlobalSize);
  while (PetscGlobalSize % rows);
  const PetscInt  dof          = dofs[RandomBelow(random, most_points > 20 ? 5 : 7)];
  const PetscBool column_major = Toss(random, 2), remainder_last = Toss(random, 2), box = Toss(random, 2);
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, size, dof, rows, PETSC_DECIDE, dm));
  PetscCall(DMPencilSetDistribution(*dm, column_major, remainder_last, distributed));
  PetscCall(DMPencilSetPadding(*dm, padding));
  PetscCall(DMPencilSetHalo(*dm, width, periodic, box ? DMDA_STENCIL_BOX : DMDA_STENCIL_STAR, Toss(random, 3)));
  for (int alignment = 0; permutes && alignment < 3; alignment++) {
    const PetscInt fast = RandomBelow(random, 3), middle = (fast + 1 + RandomBelow(random, 2)) % 3;

    PetscCall(DMPencilSetMemoryOrder(*dm, (DMDirection)alignment, (PetscInt[]){fast, middle, 3 - fast - middle}));
  }
  if (Toss(random, 4)) PetscCall(DMSetVecType(*dm, VECSTANDARD));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GetShape(DM dm, bool ghosted, Shape3 *shape)
{
  PetscFunctionBegin;
  PetscCall(DMPencilGetSizes(dm, shape->size, &shape->dof));
  PetscCall(DMPencilGetHalo(dm, shape->width, shape->periodic, NULL, NULL));
  PetscCall((ghosted ? DMPencilGetGhostCorners : DMPencilGetCorners)(dm, shape->start, shape->count));
  PetscCall(DMPencilGetStrides(dm, ghosted ? NULL : shape->stride, ghosted ? shape->stride : NULL));
  shape->entries = shape->count[0] * shape->count[1] * shape->count[2] * shape->dof;
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool GetUnknown(const Shape3 *shape, PetscInt number, PetscInt point[4], PetscInt *place)
{
  if (number >= shape->entries) return false;
  *place = point[3] = number % shape->dof;
  number /= shape->dof;
  for (int axis = 0; axis < 3; number /= shape->count[axis++]) {
    point[axis] = shape->start[axis] + number % shape->count[axis];
    *place += number % shape->count[axis] * shape->stride[axis];
  }
  return true;
}

PetscInt NaturalIndex(const Shape3 *shape, const PetscInt point[4])
{
  PetscInt index = 0;

  for (int axis = 2; axis >= 0; axis--) {
    const PetscInt size = shape->size[axis], wrapped = (point[axis] % size + size) % size;

    if (wrapped != point[axis] && !shape->periodic[axis]) return -1;
    index = index * size + wrapped;
  }
  return index * shape->dof + point[3];
}

static PetscErrorCode VisitField(Vec v, int stamp, bool checks)
{
  DM           dm;
  Shape3       shape;
  PetscScalar *values;
  PetscInt     point[4], place;

  PetscFunctionBegin;
  PetscCall(VecGetDM(v, &dm));
  PetscCall(GetShape(dm, false, &shape));
  PetscCall(VecGetArray(v, &values));
  for (PetscInt i = 0; GetUnknown(&shape, i, point, &place); i++) {
    const PetscScalar expected = (PetscReal)(NaturalIndex(&shape, point) + 1) * (PetscReal)stamp;

    if (!checks) values[place] = expected;
    Expect(values[place] == expected, "Point %d, %d, %d holds %g, not %g", (int)point[0], (int)point[1], (int)point[2],
           (double)PetscRealPart(values[place]), (double)PetscRealPart(expected));
  }
  PetscCall(VecRestoreArray(v, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode StampField(Vec v, int stamp)
{
  PetscCall(VecSet(v, -stamp));
  return VisitField(v, stamp, false);
}

PetscErrorCode ExpectField(Vec v, int stamp)
{
  return VisitField(v, stamp, true);
}

PetscErrorCode CreateChannel(PetscInt size, DM *dm, Mat *A)
{
  PetscInt start[3], count[3];

  PetscFunctionBegin;
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){size, size, size}, 1, PETSC_DECIDE, PETSC_DECIDE, dm));
  PetscCall(DMPencilSetHalo(*dm, (PetscInt[]){1, 1, 1}, (PetscBool[]){PETSC_TRUE, PETSC_FALSE, PETSC_TRUE},
                            DMDA_STENCIL_STAR, PETSC_FALSE));
  PetscCall(DMSetUp(*dm));
  PetscCall(DMPencilGetCorners(*dm, start, count));
  PetscCall(DMCreateMatrix(*dm, A));
  for (PetscInt n = 0; n < count[0] * count[1] * count[2]; n++) {
    const PetscInt i = start[0] + n % count[0], j = start[1] + n / count[0] % count[1],
                   k       = start[2] + n / (count[0] * count[1]);
    const PetscReal  below = 1 + (PetscReal)j / (PetscReal)size, above = 1 + (PetscReal)(j + 1) / (PetscReal)size;
    const MatStencil star[] = {{k, j, i, 0},
                               {k, j, i - 1, 0},
                               {k, j, i + 1, 0},
                               {k - 1, j, i, 0},
                               {k + 1, j, i, 0},
                               {k, PetscMax(j - 1, 0), i, 0},
                               {k, PetscMin(j + 1, size - 1), i, 0}};

    PetscCall(MatSetValuesStencil(*A, 1, star, 7, star,
                                  (PetscScalar[]){4 + below + above, -1, -1, -1, -1, -below, -above}, ADD_VALUES));
  }
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}
