static const char help[] =
    "The pencil DM's interface, its misuse, and its objects' lifetimes. -case NAME picks a part.\n";

#include "support/pencils.h"

static PetscErrorCode Create(PetscInt x, PetscInt y, PetscInt z, PetscInt rows, DM *dm)
{
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){x, y, z}, 1, rows, PETSC_DECIDE, dm));
  PetscCall(DMSetFromOptions(*dm));
  return DMSetUp(*dm);
}

static PetscErrorCode CreateField(DM dm, DMDirection alignment, Vec *v)
{
  PetscCall(DMPencilGetAligned(dm, alignment, &dm));
  return DMCreateGlobalVector(dm, v);
}

static PetscErrorCode ExpectTranspose(DM dm)
{
  Vec x, z;

  PetscCall(CreateField(dm, DM_X, &x));
  PetscCall(CreateField(dm, DM_Z, &z));
  PetscCall(StampField(x, 1));
  PetscCall(DMPencilTranspose(dm, x, z));
  PetscCall(ExpectField(z, 1));
  PetscCall(VecDestroy(&x));
  return VecDestroy(&z);
}

/* Prints each rank's inclusive ranges, for a DM made from options alone. */
static PetscErrorCode Extents(void)
{
  DM       dm, sibling;
  PetscInt start[3], count[3], rows, columns;

  PetscCall(DMCreate(PETSC_COMM_WORLD, &dm));
  PetscCall(DMSetFromOptions(dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilGetProcessGrid(dm, &rows, &columns));
  PetscCall(
      PetscSynchronizedPrintf(PETSC_COMM_WORLD, "grid %d x %d, rank %d", (int)rows, (int)columns, PetscGlobalRank));
  for (int alignment = 0; alignment < 3; alignment++) {
    PetscCall(DMPencilGetAligned(dm, (DMDirection)alignment, &sibling));
    PetscCall(DMPencilGetCorners(sibling, start, count));
    for (int axis = 0; axis < 3; axis++)
      PetscCall(PetscSynchronizedPrintf(PETSC_COMM_WORLD, "%s%d-%d", axis ? ", " : " | ", (int)start[axis],
                                        (int)(start[axis] + count[axis] - 1)));
  }
  PetscCall(PetscSynchronizedPrintf(PETSC_COMM_WORLD, "\n"));
  PetscCall(PetscSynchronizedFlush(PETSC_COMM_WORLD, PETSC_STDOUT));
  PetscCall(ExpectTranspose(dm));
  return DMDestroy(&dm);
}

static PetscErrorCode Misuse(void)
{
  DM  dm, other, unready;
  Vec x, y, local, foreign, plain;

  PetscCall(Create(6, 6, 6, PETSC_DECIDE, &dm));
  PetscCall(Create(6, 6, 6, PETSC_DECIDE, &other));
  PetscCall(CreateField(dm, DM_X, &x));
  PetscCall(CreateField(dm, DM_Y, &y));
  PetscCall(CreateField(other, DM_Y, &foreign));
  PetscCall(DMCreateLocalVector(dm, &local));
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, PETSC_DECIDE, 216, &plain));
  ExpectError(PETSC_ERR_ARG_WRONG, DMPencilTranspose(dm, x, foreign));
  ExpectError(PETSC_ERR_ARG_WRONG, DMPencilTranspose(dm, plain, y));
  ExpectError(PETSC_ERR_ARG_WRONG, DMPencilTranspose(other, local, foreign));
  ExpectError(PETSC_ERR_ARG_NULL, DMPencilTranspose(dm, x, NULL));
  ExpectError(PETSC_ERR_ARG_WRONG, DMGlobalToLocal(dm, y, INSERT_VALUES, local));
  ExpectError(PETSC_ERR_ARG_WRONG, DMPencilCopyToDMDA(dm, x, plain));
  ExpectError(PETSC_ERR_ARG_WRONGSTATE, DMPencilTransposeEnd(dm, x, y));
  ExpectError(PETSC_ERR_ARG_INCOMP, DMPencilTransposeFields(dm, 2, (Vec[]){x, y}, (Vec[]){y, x}));
  ExpectError(PETSC_ERR_ARG_IDN, DMPencilTransposeFields(dm, 2, (Vec[]){x, x}, (Vec[]){y, y}));
  ExpectError(PETSC_ERR_ARG_WRONGSTATE, DMPencilSetProcessGrid(dm, 1, 2));
  PetscCall(ExpectTranspose(dm));

  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){4, 4, 4 + PetscGlobalRank}, 1, PETSC_DECIDE, PETSC_DECIDE,
                           &unready));
  ExpectError(PETSC_ERR_ARG_WRONGSTATE, DMPencilGetCorners(unready, NULL, NULL));
  ExpectError(PETSC_ERR_ARG_INCOMP, DMSetUp(unready));
  PetscCall(DMPencilSetSizes(unready, (PetscInt[]){2048, 1024, 1024}, 1));
  if (sizeof(PetscInt) == 4) ExpectError(PETSC_ERR_INT_OVERFLOW, DMSetUp(unready));
  for (Vec *each = (Vec[]){x, y, local, foreign, plain, NULL}; *each; each++) PetscCall(VecDestroy(each));
  for (DM *each = (DM[]){dm, other, unready, NULL}; *each; each++) PetscCall(DMDestroy(each));
  return PETSC_SUCCESS;
}

/* DMs overlap in life and go in different orders. A sibling, and a clone, outlive the DM that was set up. */
static PetscErrorCode Lifetimes(void)
{
  DM  dms[3], sibling, clone;
  Vec y, z;

  PetscCall(Create(8, 8, 8, 1, &dms[0]));
  PetscCall(Create(8, 8, 8, 2, &dms[1]));
  for (int i = 0; i < 2; i++) PetscCall(ExpectTranspose(dms[i]));
  PetscCall(CreateField(dms[0], DM_Y, &y));
  PetscCall(DMClone(dms[0], &clone));
  PetscCall(DMDestroy(&dms[0]));
  PetscCall(Create(5, 6, 7, 4, &dms[2]));
  PetscCall(ExpectTranspose(dms[2]));
  PetscCall(VecGetDM(y, &sibling));
  PetscCall(ExpectTranspose(sibling));
  PetscCall(CreateField(clone, DM_Z, &z));
  PetscCall(StampField(y, 2));
  PetscCall(DMPencilTranspose(clone, y, z));
  PetscCall(ExpectField(z, 2));
  PetscCall(DMDestroy(&clone));
  PetscCall(VecDestroy(&y));
  PetscCall(VecDestroy(&z));
  for (int i = 0; i < 2; i++) PetscCall(DMDestroy(&dms[1 + (i + PetscGlobalRank) % 2]));
  return PETSC_SUCCESS;
}

/* More than MPICH has communicators. */
static PetscErrorCode Many(void)
{
  static DM dms[3000];

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(dms); i++) {
    PetscCall(Create(2, 2, 2, PETSC_DECIDE, &dms[i]));
    PetscCall(ExpectTranspose(dms[i]));
  }
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(dms); i++) PetscCall(DMDestroy(&dms[i]));
  return PETSC_SUCCESS;
}

static PetscErrorCode Duplicates(void)
{
  DM           dm;
  Vec          x, copy, *copies;
  PetscBool    same;
  PetscScalar *replacement, dots[3];
  PetscReal    norm;
  PetscInt     size;

  PetscCall(Create(9, 8, 7, PETSC_DECIDE, &dm));
  PetscCall(DMCreateGlobalVector(dm, &x));
  PetscCall(VecSet(x, 2));
  PetscCall(VecDuplicate(x, &copy));
  PetscCall(VecDuplicateVecs(copy, 3, &copies));
  PetscCall(VecGetLocalSize(x, &size));
  PetscCall(PetscCalloc1(size, &replacement));
  PetscCall(VecReplaceArray(copies[0], replacement));
  for (int i = 0; i < 3; i++) {
    PetscCall(PetscObjectTypeCompare((PetscObject)copies[i], VECPENCIL, &same));
    PetscCall(VecNorm(copies[i], NORM_1, &norm));
    Expect(same && norm == 0, "A duplicate is no zeroed VECPENCIL");
    PetscCall(VecSet(copies[i], i));
  }
  PetscCall(VecMDot(x, 3, copies, dots));
  Expect(dots[0] == 0 && dots[1] == 2 * 504 && dots[2] == 4 * 504, "Wrong dot products");
  PetscCall(VecSetType(x, VECSTANDARD));
  PetscCall(LargestMagnitude(x, &norm));
  Expect(norm == 2, "A change of type lost the values");
  PetscCall(VecDestroyVecs(3, &copies));
  PetscCall(VecDestroy(&copy));
  PetscCall(VecDestroy(&x));
  return DMDestroy(&dm);
}

static PetscErrorCode CheckIndexing(DM dm, Vec v, bool ghosted)
{
  Shape3         shape;
  DMDirection    alignment;
  PetscInt       order[3], point[4], place;
  PetscScalar ***rows, ****points;

  PetscCall(GetShape(dm, ghosted, &shape));
  PetscCall(DMPencilGetAlignment(dm, &alignment));
  PetscCall(DMPencilGetMemoryOrder(dm, alignment, order));
  PetscCall(DMPencilVecGetArrayRead(dm, v, &rows));
  PetscCall(DMPencilVecGetArrayDOFRead(dm, v, &points));
  for (PetscInt i = 0; GetUnknown(&shape, i, point, &place); i++) {
    const PetscInt     slow = point[order[2]], middle = point[order[1]], fast = point[order[0]];
    const PetscScalar *value = &points[slow][middle][fast][point[3]];

    Expect(value == &rows[slow][middle][fast * shape.dof + point[3]], "The two kinds of indexing differ");
    Expect(NaturalIndex(&shape, point) < 0 || *value == (PetscReal)(NaturalIndex(&shape, point) + 1),
           "Wrong indexed value");
  }
  PetscCall(DMPencilVecRestoreArrayDOFRead(dm, v, &points));
  return DMPencilVecRestoreArrayRead(dm, v, &rows);
}

static PetscErrorCode CheckDMDA(DM dm, Vec v)
{
  const PetscReal lower[3] = {0, 0, 0}, upper[3] = {1, 2, 3};
  DM              da;
  Vec             copy, coordinates[2];

  PetscCall(DMPencilSetUniformCoordinates(dm, lower, upper));
  PetscCall(DMPencilCreateDMDA(dm, &da));
  PetscCall(DMCreateGlobalVector(da, &copy));
  PetscCall(DMPencilCopyToDMDA(dm, v, copy));
  PetscCall(VecZeroEntries(v));
  PetscCall(DMPencilCopyFromDMDA(dm, copy, v));
  PetscCall(ExpectField(v, 1));
  PetscCall(VecDestroy(&copy));

  PetscCall(DMGetCoordinates(da, &coordinates[0]));
  PetscCall(VecDuplicate(coordinates[0], &copy));
  PetscCall(VecCopy(coordinates[0], copy));
  PetscCall(DMDASetUniformCoordinates(da, 0, 1, 0, 2, 0, 3));
  PetscCall(DMGetCoordinates(da, &coordinates[1]));
  PetscCall(VecAXPY(copy, -1, coordinates[1]));
  PetscReal distance;
  PetscCall(LargestMagnitude(copy, &distance));
  Expect(distance <= 100 * PETSC_MACHINE_EPSILON, "The coordinates differ from a DMDA's");
  PetscCall(VecDestroy(&copy));
  return DMDestroy(&da);
}

static PetscErrorCode Fields(void)
{
  for (uint64_t seed = 0; seed < 30; seed++) {
    Random    random = {seed};
    DM        dm, sibling, clone;
    Vec       v, local;
    PetscInt  size[3], dof, width[3];
    PetscBool periodic[3];

    PetscCall(CreateRandomPencils(&random, 9, &dm));
    PetscCall(DMPencilGetSizes(dm, size, &dof));
    PetscCall(DMPencilSetSizes(dm, (PetscInt[]){size[0] + PetscGlobalSize, size[1] + 1, size[2] + 1}, dof));
    PetscCall(DMPencilGetHalo(dm, width, periodic, NULL, NULL));
    PetscCall(DMPencilSetHalo(dm, width, periodic, DMDA_STENCIL_BOX, (PetscBool)(seed % 2)));
    PetscCall(DMSetUp(dm));
    PetscCall(DMPencilGetAligned(dm, (DMDirection)(seed % 3), &sibling));
    PetscCall(DMCreateGlobalVector(sibling, &v));
    PetscCall(DMCreateLocalVector(sibling, &local));
    PetscCall(StampField(v, 1));
    PetscCall(DMGlobalToLocal(sibling, v, INSERT_VALUES, local));
    PetscCall(CheckIndexing(sibling, v, false));
    PetscCall(CheckIndexing(sibling, local, true));
    PetscCall(CheckDMDA(sibling, v));
    PetscCall(DMClone(sibling, &clone));
    PetscCall(CheckIndexing(clone, v, false));
    PetscCall(DMDestroy(&clone));
    PetscCall(VecDestroy(&v));
    PetscCall(VecDestroy(&local));
    PetscCall(DMDestroy(&dm));
  }
  return PETSC_SUCCESS;
}

/* Each rank sets its own points by their local numbers, in a vector that has changed its type twice. */
static PetscErrorCode LocalNumbers(void)
{
  DM                     dm;
  Vec                    v, plain;
  Shape3                 owned, ghosted;
  PetscInt               point[4], place;
  PetscReal              upper[3];
  ISLocalToGlobalMapping mapping;

  PetscCall(Create(6, 5, 4, PETSC_DECIDE, &dm));
  PetscCall(DMCreateGlobalVector(dm, &v));
  PetscCall(VecSetType(v, VECSTANDARD));
  PetscCall(VecSetType(v, VECPENCIL));
  PetscCall(VecSetRandom(v, NULL));
  PetscCall(GetShape(dm, false, &owned));
  PetscCall(GetShape(dm, true, &ghosted));
  for (PetscInt i = 0; GetUnknown(&ghosted, i, point, &place); i++)
    PetscCall(VecSetValueLocal(v, place, (PetscReal)(NaturalIndex(&owned, point) + 1), INSERT_VALUES));
  PetscCall(VecAssemblyBegin(v));
  PetscCall(VecAssemblyEnd(v));
  PetscCall(ExpectField(v, 1));
  PetscCall(DMPencilSetUniformCoordinates(dm, (PetscReal[]){0, 0, 0}, (PetscReal[]){6, 5, 4}));
  PetscCall(DMGetBoundingBox(dm, NULL, upper));
  Expect(upper[0] == 5 && upper[2] == 3, "Wrong bounding box");

  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, 3, PETSC_DETERMINE, &plain));
  PetscCall(VecSetType(plain, VECPENCIL));
  PetscCall(VecGetLocalToGlobalMapping(plain, &mapping));
  PetscCall(VecDestroy(&plain));
  PetscCall(VecDestroy(&v));
  return DMDestroy(&dm);
}

/* A matrix with the field on its diagonal is saved from Z pencils to -file, and loaded into Y pencils. */
static PetscErrorCode MatrixFile(void)
{
  char path[PETSC_MAX_PATH_LEN] = "";
  DM   dm, sibling;

  PetscCall(PetscOptionsGetString(NULL, NULL, "-file", path, sizeof(path), NULL));
  PetscCall(Create(6, 5, 4, PETSC_DECIDE, &dm));
  for (int loads = 0; loads < 2; loads++) {
    PetscViewer viewer;
    Mat         A;
    Vec         v;

    PetscCall(DMPencilGetAligned(dm, loads ? DM_Y : DM_Z, &sibling));
    PetscCall(DMCreateMatrix(sibling, &A));
    PetscCall(DMCreateGlobalVector(sibling, &v));
    if (!loads) PetscCall(StampField(v, 1));
    PetscCall(MatDiagonalSet(A, v, INSERT_VALUES));
    PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, loads ? FILE_MODE_READ : FILE_MODE_WRITE, &viewer));
    PetscCall((loads ? MatLoad : MatView)(A, viewer));
    PetscCall(PetscViewerDestroy(&viewer));
    PetscCall(MatGetDiagonal(A, v));
    PetscCall(ExpectField(v, 1));
    PetscCall(VecDestroy(&v));
    PetscCall(MatDestroy(&A));
  }
  return DMDestroy(&dm);
}

/* -save VIEWER writes a stamped field of Y pencils. -load VIEWER reads one into Z pencils. */
static PetscErrorCode Restart(void)
{
  PetscViewer viewer;
  PetscBool   loads;
  DM          dm;
  Vec         v;

  PetscCall(Create(7, 5, 3, PETSC_DECIDE, &dm));
  PetscCall(PetscOptionsCreateViewer(PETSC_COMM_WORLD, NULL, NULL, "-load", &viewer, NULL, &loads));
  PetscCall(CreateField(dm, loads ? DM_Z : DM_Y, &v));
  PetscCall(PetscObjectSetName((PetscObject)v, "field"));
  PetscCall(loads ? VecLoad(v, viewer) : StampField(v, 1));
  PetscCall(ExpectField(v, 1));
  PetscCall(VecViewFromOptions(v, NULL, "-save"));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscCall(VecDestroy(&v));
  return DMDestroy(&dm);
}

int main(int argc, char **argv)
{
  const NamedCase cases[] = {NAMED(Extents), NAMED(Misuse),  NAMED(Lifetimes),    NAMED(Many),       NAMED(Duplicates),
                             NAMED(Fields),  NAMED(Restart), NAMED(LocalNumbers), NAMED(MatrixFile), {0}};

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(RunNamedCase(cases));
  return FinishChecks();
}
