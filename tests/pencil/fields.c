static const char help[] = "Halos of several fields, indexing, averages, slices, neighbours and matrix stencils, on\n"
                           "seeded random pencil DMs.\n"
                           "  -seeds N  -first_seed N  -file PATH (for the slices)\n";

#include "support/pencils.h"

enum {
  MOST_FIELDS = 4,
  UNTOUCHED   = -7
};

static bool Owns(const Shape3 *owned, int axis, PetscInt place)
{
  return place >= owned->start[axis] && place < owned->start[axis] + owned->count[axis];
}

static int AxesOutside(const Shape3 *owned, const PetscInt point[4])
{
  return !Owns(owned, 0, point[0]) + !Owns(owned, 1, point[1]) + !Owns(owned, 2, point[2]);
}

/* Stamps the owned points through DMPencilAtDOF(), and leaves all else untouched. */
static PetscErrorCode CreateStamped(DM dm, bool local, int stamp, Vec *v)
{
  Shape3        owned;
  DMPencilArray array;
  PetscInt      point[4], place;

  PetscFunctionBegin;
  PetscCall((local ? DMCreateLocalVector : DMCreateGlobalVector)(dm, v));
  PetscCall(VecSet(*v, UNTOUCHED));
  PetscCall(GetShape(dm, false, &owned));
  PetscCall(DMPencilVecGetArrayXYZ(dm, *v, &array));
  for (PetscInt i = 0; GetUnknown(&owned, i, point, &place); i++)
    DMPencilAtDOF(array, point[0], point[1], point[2], point[3]) =
        (PetscReal)(stamp * (NaturalIndex(&owned, point) + 1));
  PetscCall(DMPencilVecRestoreArrayXYZ(dm, *v, &array));
  if (!local) PetscCall(ExpectField(*v, stamp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectHalo(DM dm, Vec local, int stamp)
{
  Shape3          owned, ghosted;
  DMDAStencilType stencil;
  DMPencilArray   array;
  PetscInt        point[4], place;

  PetscFunctionBegin;
  PetscCall(GetShape(dm, false, &owned));
  PetscCall(GetShape(dm, true, &ghosted));
  PetscCall(DMPencilGetHalo(dm, NULL, NULL, &stencil, NULL));
  PetscCall(DMPencilVecGetArrayXYZRead(dm, local, &array));
  for (PetscInt i = 0; GetUnknown(&ghosted, i, point, &place); i++) {
    const PetscInt index  = NaturalIndex(&owned, point);
    const bool     filled = index >= 0 && (stencil == DMDA_STENCIL_BOX || AxesOutside(&owned, point) <= 1);

    Expect(&DMPencilAtDOF(array, point[0], point[1], point[2], point[3]) == array.values + place, "Wrong address");
    Expect(array.values[place] == (PetscReal)(filled ? stamp * (index + 1) : UNTOUCHED), "Wrong ghost at %d, %d, %d",
           (int)point[0], (int)point[1], (int)point[2]);
  }
  PetscCall(DMPencilVecRestoreArrayXYZRead(dm, local, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The counts come in any order, and some twice, so that plans are both made and reused. */
static PetscErrorCode CheckHalos(DM dm, Random *random)
{
  Vec locals[MOST_FIELDS];

  PetscFunctionBegin;
  for (int round = 0; round < 4; round++) {
    const int count = 1 + (int)RandomBelow(random, MOST_FIELDS);

    for (int i = 0; i < count; i++) PetscCall(CreateStamped(dm, true, round + i + 1, &locals[i]));
    PetscCall(DMPencilUpdateHalos(dm, count, locals));
    for (int i = 0; i < count; i++) {
      PetscCall(ExpectHalo(dm, locals[i], round + i + 1));
      PetscCall(VecDestroy(&locals[i]));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Shape3 WholeGrid(Shape3 shape)
{
  for (int axis = 0; axis < 3; axis++) {
    shape.start[axis] = 0;
    shape.count[axis] = shape.size[axis];
  }
  shape.entries = shape.size[0] * shape.size[1] * shape.size[2] * shape.dof;
  return shape;
}

static PetscErrorCode CheckAverage(DM dm, Vec v, unsigned axes)
{
  const PetscBool along[3] = {(PetscBool)(axes & 1), (PetscBool)(axes >> 1 & 1), (PetscBool)(axes >> 2 & 1)};
  Shape3          owned;
  PetscScalar    *means, *sums;
  PetscInt        point[4], place, terms = 1;

  PetscFunctionBegin;
  PetscCall(GetShape(dm, false, &owned));
  const Shape3 whole = WholeGrid(owned);
  for (int axis = 0; axis < 3; axis++) terms *= along[axis] ? whole.size[axis] : 1;
  PetscCall(PetscMalloc1(whole.entries / terms, &means));
  PetscCall(PetscCalloc1(whole.entries / terms, &sums));
  for (PetscInt i = 0; GetUnknown(&whole, i, point, &place); i++) {
    PetscInt index = 0;

    for (int axis = 2; axis >= 0; axis--)
      if (!along[axis]) index = index * whole.size[axis] + point[axis];
    sums[index * whole.dof + point[3]] += (PetscReal)(i + 1);
  }
  PetscCall(DMPencilAverage(dm, v, along, means));
  for (PetscInt i = 0; i < whole.entries / terms; i++)
    Expect(PetscAbsScalar(means[i] * (PetscReal)terms - sums[i]) <= PETSC_SMALL * PetscAbsScalar(sums[i]),
           "Wrong mean %d along the axes %u", (int)i, axes);
  PetscCall(PetscFree(sums));
  PetscCall(PetscFree(means));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckSlice(DM dm, Vec v, Random *random)
{
  char               path[PETSC_MAX_PATH_LEN] = "";
  Shape3             shape, flat_shape;
  PetscViewer        viewer;
  DM                 flat;
  Vec                slice;
  const PetscScalar *values;
  PetscInt           point[4], place, size[3];

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-file", path, sizeof(path), NULL));
  PetscCall(GetShape(dm, false, &shape));
  const PetscInt axis = RandomBelow(random, 3), index = RandomBelow(random, shape.size[axis]);
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_WRITE, &viewer));
  PetscCall(DMPencilViewSlice(dm, v, (DMDirection)axis, index, viewer));
  PetscCall(PetscViewerDestroy(&viewer));

  for (int i = 0; i < 3; i++) size[i] = i == axis ? 1 : shape.size[i];
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, size, shape.dof, PETSC_DECIDE, PETSC_DECIDE, &flat));
  PetscCall(DMSetUp(flat));
  PetscCall(DMCreateGlobalVector(flat, &slice));
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_READ, &viewer));
  PetscCall(VecLoad(slice, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscCall(GetShape(flat, false, &flat_shape));
  PetscCall(VecGetArrayRead(slice, &values));
  for (PetscInt i = 0; GetUnknown(&flat_shape, i, point, &place); i++) {
    point[axis] = index;
    Expect(values[place] == (PetscReal)(NaturalIndex(&shape, point) + 1), "Wrong value in a slice");
  }
  PetscCall(VecRestoreArrayRead(slice, &values));
  PetscCall(VecDestroy(&slice));
  PetscCall(DMDestroy(&flat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* By a search through every rank's pencil. Gives -1 if there is none. */
static PetscMPIInt OwnerBeyond(const Shape3 all[], const int step[3])
{
  const Shape3 *mine     = &all[PetscGlobalRank];
  PetscInt      point[4] = {0};

  for (int axis = 0; axis < 3; axis++) {
    point[axis] = mine->start[axis] + (step[axis] > 0 ? mine->count[axis] : step[axis]);
    if (mine->periodic[axis]) point[axis] = (point[axis] + mine->size[axis]) % mine->size[axis];
  }
  for (PetscMPIInt rank = 0; mine->entries && rank < PetscGlobalSize; rank++)
    if (!AxesOutside(&all[rank], point)) return rank;
  return -1;
}

static PetscErrorCode CheckNeighbors(DM dm)
{
  Shape3             mine = {0}, *all;
  PetscMPIInt        sides[2][3];
  const PetscMPIInt *ranks;
  PetscInt           count;

  PetscFunctionBegin;
  PetscCall(GetShape(dm, false, &mine));
  PetscCall(PetscMalloc1(PetscGlobalSize, &all));
  PetscCallMPI(MPI_Allgather(&mine, sizeof(mine), MPI_BYTE, all, sizeof(mine), MPI_BYTE, PETSC_COMM_WORLD));
  PetscCall(DMPencilGetNeighbors(dm, sides[0], sides[1]));
  PetscCall(DMGetNeighbors(dm, &count, &ranks));
  Expect(count == 27 && ranks[13] == PetscGlobalRank, "Not the form of a DMDA");
  for (int i = 0; i < 27; i++) {
    const int step[3] = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1}, moved = abs(step[0]) + abs(step[1]) + abs(step[2]);
    const PetscMPIInt owner = OwnerBeyond(all, step);

    Expect(!moved || ranks[i] == owner, "Neighbour %d is %d, not %d", i, ranks[i], owner);
    for (int axis = 0; moved == 1 && axis < 3; axis++)
      Expect(!step[axis] || sides[step[axis] > 0][axis] == (owner < 0 ? MPI_PROC_NULL : owner), "Wrong side");
  }
  PetscCall(PetscFree(all));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The number of points that a stencil joins to this one, by a look at every point of the grid. */
static PetscInt CountJoined(const Shape3 *whole, const PetscInt centre[4], const PetscInt width[3], bool box)
{
  PetscInt point[4], place, count = 0;

  for (PetscInt i = 0; GetUnknown(whole, i, point, &place); i++) {
    int moved = 0;

    for (int axis = 0; axis < 3; axis++) {
      PetscInt distance = PetscAbsInt(point[axis] - centre[axis]);

      if (whole->periodic[axis]) distance = PetscMin(distance, whole->size[axis] - distance);
      moved += distance > width[axis] ? 4 : distance > 0;
    }
    count += moved <= (box ? 3 : 1);
  }
  return count;
}

static PetscErrorCode CheckMatrixStencil(DM dm, Random *random)
{
  const PetscInt        width = RandomBelow(random, 4) - 1;
  const DMDAStencilType type  = RandomBelow(random, 2) ? DMDA_STENCIL_BOX : DMDA_STENCIL_STAR;
  DMDAStencilType       halo_type, kept_type;
  Shape3                owned;
  DM                    plain;
  Mat                   A;
  PetscInt              widths[3], padding[3], point[4], place, first, length, wide_axes = 0;
  bool                  is_covered = true;

  PetscFunctionBegin;
  PetscCall(DMPencilCreateCompatible(dm, 1 + RandomBelow(random, 2), &plain));
  PetscCall(GetShape(plain, false, &owned));
  PetscCall(DMPencilGetHalo(plain, NULL, NULL, &halo_type, NULL));
  PetscCall(DMPencilGetPadding(plain, padding));
  for (int axis = 0; axis < 3; axis++) {
    widths[axis] = owned.size[axis] == 1 ? 0 : width == PETSC_DECIDE ? owned.width[axis] : width;
    is_covered &= widths[axis] <= owned.width[axis];
    wide_axes += widths[axis] > 0;
  }
  if (type == DMDA_STENCIL_BOX && halo_type == DMDA_STENCIL_STAR && wide_axes > 1) is_covered = false;
  if (is_covered) PetscCall(DMPencilSetMatrixStencil(plain, type, width));
  else ExpectError(PETSC_ERR_ARG_INCOMP, DMPencilSetMatrixStencil(plain, type, width));
  PetscCall(DMPencilGetMatrixStencil(plain, &kept_type, &length));
  Expect(kept_type == (is_covered ? type : halo_type) && length == (is_covered ? width : PETSC_DECIDE),
         "Wrong setting");
  if (!padding[0] && !padding[1] && !padding[2]) {
    const Shape3 whole = WholeGrid(owned);

    PetscCall(DMCreateMatrix(plain, &A));
    PetscCall(MatGetOwnershipRange(A, &first, NULL));
    for (PetscInt i = 0; GetUnknown(&owned, i, point, &place); i++) {
      PetscCall(MatGetRow(A, first + place, &length, NULL, NULL));
      Expect(length == CountJoined(&whole, point, is_covered ? widths : owned.width, kept_type == DMDA_STENCIL_BOX),
             "A row has %d entries", (int)length);
      PetscCall(MatRestoreRow(A, first + place, &length, NULL, NULL));
    }
    PetscCall(MatDestroy(&A));
  }
  PetscCall(DMDestroy(&plain));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt seeds = 10, first = 0;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-seeds", &seeds, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-first_seed", &first, NULL));
  for (PetscInt seed = first; seed < first + seeds; seed++) {
    const DMPencilBackend backend = (DMPencilBackend)(seed % 6);
    Random                random  = {(uint64_t)seed};
    DM                    dm, sibling;
    Vec                   v;

    PetscCall(CreateRandomPencils(&random, 10, &dm));
    PetscCall(DMPencilSetBackends(dm, backend, backend));
    PetscCall(DMSetFromOptions(dm));
    PetscCall(DMSetUp(dm));
    PetscCall(DMPencilGetAligned(dm, (DMDirection)RandomBelow(&random, 3), &sibling));
    PetscCall(CheckHalos(sibling, &random));
    PetscCall(CreateStamped(sibling, RandomBelow(&random, 2), 1, &v));
    for (unsigned axes = 0; axes < 8; axes++) PetscCall(CheckAverage(sibling, v, axes));
    PetscCall(CheckSlice(sibling, v, &random));
    PetscCall(VecDestroy(&v));
    PetscCall(CheckNeighbors(sibling));
    PetscCall(CheckMatrixStencil(sibling, &random));
    PetscCall(DMDestroy(&dm));
  }
  return FinishChecks();
}
