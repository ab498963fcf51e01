#include "support/fields.h"

#define MARK 77

PetscErrorCode CreateSolverPencils(Random *random, PetscInt seed, DM *dm)
{
  PetscInt size[3], dof;

  PetscCall(CreateRandomPencils(random, 11, dm));
  PetscCall(DMPencilGetSizes(*dm, size, &dof));
  PetscCall(DMPencilSetSizes(*dm, size, PetscMin(dof, 4)));
  PetscCall(DMPencilSetBackends(*dm, (DMPencilBackend)(seed % 6), DM_PENCIL_BACKEND_P2P));
  PetscCall(DMSetFromOptions(*dm));
  return DMSetUp(*dm);
}

PetscErrorCode CreateEitherVector(DM dm, Random *random, Vec *v)
{
  return RandomBelow(random, 2) ? DMCreateLocalVector(dm, v) : DMCreateGlobalVector(dm, v);
}

/* GetUnknown()'s places then count from `origin`. */
static PetscErrorCode GetOwnedShape(DM dm, Vec v, Shape3 *shape, PetscInt *origin, bool *has_ghosts)
{
  Shape3   ghosted;
  PetscInt entries, padding[3], plain;

  *origin = 0;
  PetscCall(GetShape(dm, false, shape));
  PetscCall(GetShape(dm, true, &ghosted));
  PetscCall(VecGetLocalSize(v, &entries));
  PetscCall(DMPencilGetPadding(dm, padding));
  plain = shape->entries ? shape->dof : 0;
  for (int axis = 0; axis < 3; axis++) plain *= shape->count[axis] + padding[axis];
  *has_ghosts = entries != plain;
  for (int axis = 0; *has_ghosts && axis < 3; axis++) {
    shape->stride[axis] = ghosted.stride[axis];
    *origin += (shape->start[axis] - ghosted.start[axis]) * ghosted.stride[axis];
  }
  return PETSC_SUCCESS;
}

static PetscReal RealAt(PetscInt index, uint64_t salt)
{
  Random random = {(uint64_t)index * 16 + salt};

  return (PetscReal)RandomSigned(&random);
}

PetscScalar ScalarAt(PetscInt index, uint64_t salt)
{
#if PetscDefined(USE_COMPLEX)
  return PetscCMPLX(RealAt(index, salt), RealAt(index, salt + 8));
#else
  return RealAt(index, salt);
#endif
}

static PetscErrorCode SetField(DM dm, Vec v, const PetscScalar all[], uint64_t salt, PetscReal shift)
{
  Shape3       shape;
  PetscScalar *values;
  PetscInt     point[4], place, origin;

  PetscCall(GetOwnedShape(dm, v, &shape, &origin, &(bool){false}));
  PetscCall(VecSet(v, MARK));
  PetscCall(VecGetArray(v, &values));
  for (PetscInt i = 0; GetUnknown(&shape, i, point, &place); i++)
    values[origin + place] =
        all ? all[NaturalIndex(&shape, point)] : ScalarAt(NaturalIndex(&shape, point), salt) + shift;
  return VecRestoreArray(v, &values);
}

PetscErrorCode FillField(DM dm, Vec v, uint64_t salt, PetscReal shift)
{
  return SetField(dm, v, NULL, salt, shift);
}

PetscErrorCode SpreadField(DM dm, Vec v, const PetscScalar all[])
{
  return SetField(dm, v, all, 0, 0);
}

PetscErrorCode GatherField(Vec v, PetscScalar **all)
{
  DM                 dm;
  Shape3             shape;
  const PetscScalar *values;
  PetscInt           point[4], place, origin, entries, others = 0;
  bool               has_ghosts;

  PetscCall(VecGetDM(v, &dm));
  PetscCall(GetOwnedShape(dm, v, &shape, &origin, &has_ghosts));
  const PetscInt count = shape.size[0] * shape.size[1] * shape.size[2] * shape.dof;
  PetscCall(PetscCalloc1(count, all));
  PetscCall(VecGetLocalSize(v, &entries));
  PetscCall(VecGetArrayRead(v, &values));
  for (PetscInt i = 0; i < entries; i++) others += values[i] != MARK;
  for (PetscInt i = 0; GetUnknown(&shape, i, point, &place); i++, others--)
    (*all)[NaturalIndex(&shape, point)] = values[origin + place];
  PetscCall(VecRestoreArrayRead(v, &values));
  Expect(!has_ghosts || others <= 0, "A ghost point was written");
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, *all, (int)count, MPIU_SCALAR, MPIU_SUM, PETSC_COMM_WORLD));
  return PETSC_SUCCESS;
}

PetscErrorCode ExpectFilled(Vec v, uint64_t salt, const char what[])
{
  DM           dm;
  PetscInt     size[3], dof;
  PetscScalar *all;

  PetscCall(VecGetDM(v, &dm));
  PetscCall(DMPencilGetSizes(dm, size, &dof));
  PetscCall(GatherField(v, &all));
  for (PetscInt i = 0; i < size[0] * size[1] * size[2] * dof; i++)
    Expect(PetscAbsScalar(all[i] - ScalarAt(i, salt)) < 1000 * PETSC_MACHINE_EPSILON, "%s is off by %g", what,
           (double)PetscAbsScalar(all[i] - ScalarAt(i, salt)));
  return PetscFree(all);
}
