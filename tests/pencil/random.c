static const char help[] = "Transposes and halos on seeded random pencil DMs, under every back end.\n"
                           "  -seeds N  -first_seed N  -points N (the most along an axis)\n";

#include "support/pencils.h"

enum {
  FIELDS    = 3,
  UNTOUCHED = -7
};

static PetscErrorCode ExpectPaddingUntouched(Vec v)
{
  DM                 dm;
  Shape3             shape;
  const PetscScalar *values;
  PetscInt           size, untouched = 0;

  PetscFunctionBegin;
  PetscCall(VecGetDM(v, &dm));
  PetscCall(GetShape(dm, false, &shape));
  PetscCall(VecGetLocalSize(v, &size));
  PetscCall(VecGetArrayRead(v, &values));
  for (PetscInt i = 0; i < size; i++) untouched += values[i] == UNTOUCHED;
  PetscCall(VecRestoreArrayRead(v, &values));
  Expect(untouched == size - shape.entries, "A transpose wrote to the padding");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckPair(DM dm, Vec from[FIELDS], Vec to[FIELDS], bool several)
{
  PetscFunctionBegin;
  for (int i = 0; i < FIELDS; i++) {
    PetscCall(StampField(from[i], i + 1));
    PetscCall(VecSet(to[i], UNTOUCHED));
  }
  /* Two run at once, and end in the other order. */
  PetscCall(DMPencilTransposeBegin(dm, from[0], to[0]));
  PetscCall(DMPencilTransposeFieldsBegin(dm, 1 + several, from + 1, to + 1));
  PetscCall(DMPencilTransposeFieldsEnd(dm, 1 + several, from + 1, to + 1));
  PetscCall(DMPencilTransposeEnd(dm, from[0], to[0]));
  for (int i = 0; i < 2 + several; i++) {
    PetscCall(ExpectField(from[i], i + 1));
    PetscCall(ExpectField(to[i], i + 1));
    PetscCall(ExpectPaddingUntouched(to[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckTransposes(DM dm)
{
  const int tour[] = {0, 1, 2, 0, 2, 1, 0};
  Vec       one_array[3], *fields[3];
  PetscInt  size, largest = 1;
  size_t    work;

  PetscFunctionBegin;
  PetscCall(DMPencilCreateInPlaceVectors(dm, one_array));
  PetscCall(StampField(one_array[0], 5));
  for (int i = 1; i < 7; i++) {
    PetscCall(DMPencilTranspose(dm, one_array[tour[i - 1]], one_array[tour[i]]));
    PetscCall(ExpectField(one_array[tour[i]], 5));
  }
  for (int alignment = 0; alignment < 3; alignment++) {
    DM  sibling;
    Vec model;

    PetscCall(VecDestroy(&one_array[alignment]));
    PetscCall(DMPencilGetAligned(dm, (DMDirection)alignment, &sibling));
    PetscCall(DMCreateGlobalVector(sibling, &model));
    PetscCall(VecDuplicateVecs(model, FIELDS, &fields[alignment]));
    PetscCall(VecGetLocalSize(model, &size));
    PetscCall(VecDestroy(&model));
    largest = PetscMax(largest, size);
  }
  /* Where shared memory is short, a relay holds other ranks' pieces. */
  PetscBool relays_copy = PETSC_FALSE;
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-relays_copy", &relays_copy, NULL));
  PetscCall(DMPencilGetWorkBytes(dm, &work));
  Expect(relays_copy || work <= 2 * (size_t)largest * sizeof(PetscScalar), "The work space passes two pencils");
  for (int i = 1; i < 7; i++) PetscCall(CheckPair(dm, fields[tour[i - 1]], fields[tour[i]], i % 2));
  for (int alignment = 0; alignment < 3; alignment++) PetscCall(VecDestroyVecs(FIELDS, &fields[alignment]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether the point has a source, and lies outside the pencil only along axes that have a bit in `axes`. */
static bool IsFilled(const Shape3 *owned, bool box, unsigned axes, const PetscInt point[4])
{
  int outside = 0;

  for (int axis = 0; axis < 3; axis++) {
    if (point[axis] >= owned->start[axis] && point[axis] < owned->start[axis] + owned->count[axis]) continue;
    outside += axes >> axis & 1 ? 1 : 4;
  }
  return outside <= (box ? 3 : 1) && NaturalIndex(owned, point) >= 0;
}

/* With `checks`, the filled points must be stamped and all others untouched. Without, they are made so. */
static PetscErrorCode VisitLocal(DM dm, Vec local, unsigned axes, int stamp, bool checks)
{
  Shape3          owned, ghosted;
  DMDAStencilType stencil;
  PetscScalar    *values;
  PetscInt        point[4], place;

  PetscFunctionBegin;
  PetscCall(GetShape(dm, false, &owned));
  PetscCall(GetShape(dm, true, &ghosted));
  PetscCall(DMPencilGetHalo(dm, NULL, NULL, &stencil, NULL));
  PetscCall(VecGetArray(local, &values));
  for (PetscInt i = 0; GetUnknown(&ghosted, i, point, &place); i++) {
    const PetscScalar expected = IsFilled(&owned, stencil == DMDA_STENCIL_BOX, axes, point)
                                     ? (PetscReal)(stamp * (NaturalIndex(&owned, point) + 1))
                                     : UNTOUCHED;

    if (!checks) values[place] = expected;
    Expect(values[place] == expected, "Ghost %d, %d, %d holds %g, not %g", (int)point[0], (int)point[1], (int)point[2],
           (double)PetscRealPart(values[place]), (double)PetscRealPart(expected));
  }
  PetscCall(VecRestoreArray(local, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateField(DM dm, bool local, int stamp, Vec *v)
{
  PetscCall((local ? DMCreateLocalVector : DMCreateGlobalVector)(dm, v));
  PetscCall(VecSet(*v, UNTOUCHED));
  if (!stamp) return PETSC_SUCCESS;
  return local ? VisitLocal(dm, *v, 0, stamp, false) : StampField(*v, stamp);
}

/* Each source and each target is local or global at random. The ghost points must stay untouched. */
static PetscErrorCode CheckMixedFields(DM dm, Random *random)
{
  const PetscInt count = 1 + RandomBelow(random, FIELDS);
  DM             sides[2];
  Vec            fields[2][FIELDS];
  bool           is_local[2][FIELDS];

  PetscFunctionBegin;
  for (int side = 0; side < 2; side++) {
    PetscCall(DMPencilGetAligned(dm, (DMDirection)RandomBelow(random, 3), &sides[side]));
    for (int i = 0; i < count; i++) {
      is_local[side][i] = RandomBelow(random, 3);
      PetscCall(CreateField(sides[side], is_local[side][i], side ? 0 : i + 1, &fields[side][i]));
    }
  }
  PetscCall(DMPencilTransposeFields(dm, count, fields[0], fields[1]));
  for (int side = 0; side < 2; side++) {
    for (int i = 0; i < count; i++) {
      PetscCall(is_local[side][i] ? VisitLocal(sides[side], fields[side][i], 0, i + 1, true)
                                  : ExpectField(fields[side][i], i + 1));
      PetscCall(VecDestroy(&fields[side][i]));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectHaloExtents(DM dm)
{
  Shape3    owned, ghosted;
  PetscBool keeps_all;

  PetscFunctionBegin;
  PetscCall(GetShape(dm, false, &owned));
  PetscCall(GetShape(dm, true, &ghosted));
  PetscCall(DMPencilGetHalo(dm, NULL, NULL, NULL, &keeps_all));
  for (int axis = 0; owned.entries && axis < 3; axis++) {
    const bool     clips = !keeps_all && !owned.periodic[axis];
    const PetscInt first = owned.start[axis] - owned.width[axis],
                   end   = owned.start[axis] + owned.count[axis] + owned.width[axis];

    Expect(ghosted.start[axis] == (clips ? PetscMax(first, 0) : first) &&
               ghosted.start[axis] + ghosted.count[axis] == (clips ? PetscMin(end, owned.size[axis]) : end),
           "Wrong ghost corners");
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each unknown must get its own value once for every filled point, on any rank, that stands for it. */
static PetscErrorCode CheckAdding(DM dm, Vec local, Vec global)
{
  Shape3          owned, ghosted;
  DMDAStencilType stencil;
  PetscScalar    *values;
  PetscInt        point[4], place;
  int            *copies;

  PetscFunctionBegin;
  PetscCall(GetShape(dm, false, &owned));
  PetscCall(GetShape(dm, true, &ghosted));
  PetscCall(DMPencilGetHalo(dm, NULL, NULL, &stencil, NULL));
  const int total = (int)(owned.size[0] * owned.size[1] * owned.size[2] * owned.dof);
  PetscCall(PetscCalloc1(total, &copies));
  for (PetscInt i = 0; GetUnknown(&ghosted, i, point, &place); i++)
    if (IsFilled(&owned, stencil == DMDA_STENCIL_BOX, 7, point)) copies[NaturalIndex(&owned, point)]++;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, copies, total, MPI_INT, MPI_SUM, PETSC_COMM_WORLD));
  PetscCall(VisitLocal(dm, local, 7, 1, false));
  PetscCall(StampField(global, 1));
  PetscCall(DMLocalToGlobal(dm, local, ADD_VALUES, global));
  PetscCall(VecGetArray(global, &values));
  for (PetscInt i = 0; GetUnknown(&owned, i, point, &place); i++) {
    const PetscInt index = NaturalIndex(&owned, point);

    Expect(values[place] == (PetscReal)(index + 1) * (PetscReal)(copies[index] + 1), "Wrong sum of ghosts");
  }
  PetscCall(VecRestoreArray(global, &values));
  PetscCall(PetscFree(copies));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckHalos(DM dm)
{
  Vec global, local, other;

  PetscFunctionBegin;
  PetscCall(ExpectHaloExtents(dm));
  PetscCall(DMGetGlobalVector(dm, &global));
  PetscCall(DMCreateLocalVector(dm, &local));
  PetscCall(VecDuplicate(local, &other));
  for (int stamp = 1; stamp < 3; stamp++) {
    PetscCall(StampField(global, stamp));
    PetscCall(VecSet(local, UNTOUCHED));
    PetscCall(DMGlobalToLocal(dm, global, INSERT_VALUES, local));
    PetscCall(VisitLocal(dm, local, 7, stamp, true));
    PetscCall(CheckAdding(dm, local, global));

    PetscCall(VisitLocal(dm, local, 0, stamp, false));
    PetscCall(DMLocalToGlobal(dm, local, INSERT_VALUES, global));
    PetscCall(ExpectField(global, stamp));
    PetscCall(VecSet(other, UNTOUCHED));
    PetscCall(DMLocalToLocalBegin(dm, local, INSERT_VALUES, stamp == 1 ? other : local));
    PetscCall(DMLocalToLocalEnd(dm, local, INSERT_VALUES, stamp == 1 ? other : local));
    PetscCall(VisitLocal(dm, stamp == 1 ? other : local, 7, stamp, true));
  }
  PetscCall(VisitLocal(dm, local, 0, 3, false));
  for (unsigned axis = 0; axis < 3; axis++) {
    PetscCall(DMPencilUpdateAxisHalo(dm, (DMDirection)axis, local));
    PetscCall(VisitLocal(dm, local, (2U << axis) - 1, 3, true));
  }
  PetscCall(VecDestroy(&other));
  PetscCall(VecDestroy(&local));
  PetscCall(DMRestoreGlobalVector(dm, &global));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt seeds = 10, first = 0, points = 12;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-seeds", &seeds, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-first_seed", &first, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-points", &points, NULL));
  for (PetscInt seed = first; seed < first + seeds; seed++) {
    const DMPencilBackend backend = (DMPencilBackend)(seed % 6);
    Random                random  = {(uint64_t)seed};
    DM                    dm, sibling;

    PetscCall(CreateRandomPencils(&random, points, &dm));
    PetscCall(DMPencilSetBackends(dm, backend, backend));
    PetscCall(DMSetFromOptions(dm));
    PetscCall(DMSetUp(dm));
    PetscCall(CheckTransposes(dm));
    PetscCall(DMPencilGetAligned(dm, (DMDirection)RandomBelow(&random, 3), &sibling));
    PetscCall(CheckHalos(sibling));
    for (int i = 0; i < 3; i++) PetscCall(CheckMixedFields(dm, &random));
    PetscCall(DMDestroy(&dm));
  }
  return FinishChecks();
}
