/* The points of the finest level, and the vectors that the coarse spaces must hold. */
#include "base/collective.h"
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"

/* With `fields`, the vectors list the rows point by point, whatever their order in the matrix. */
static PetscErrorCode CopyVectors(MatNullSpace given, const Fields *fields, PetscInt row_count, Space *space)
{
  PetscBool          has_constant;
  PetscInt           count;
  const Vec         *vectors;
  const PetscScalar *values;

  PetscFunctionBegin;
  PetscCall(MatNullSpaceGetVecs(given, &has_constant, &count, &vectors));
  const size_t width  = (size_t)count + has_constant;
  space->vector_count = (PetscInt)width;
  PetscCall(PetscMalloc1((size_t)row_count * width, &space->vectors));
  for (size_t row = 0; has_constant && row < (size_t)row_count; row++) space->vectors[row * width] = 1;
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(VecGetArrayRead(vectors[i], &values));
    for (size_t row = 0; row < (size_t)row_count; row++)
      space->vectors[row * width + has_constant + (size_t)i] =
          PetscRealPart(values[fields ? (size_t)(fields->point_of[row] * fields->count + fields->field_of[row]) : row]);
    PetscCall(VecRestoreArrayRead(vectors[i], &values));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The near-null space, or else a null space that has a vector for each unknown of a point. */
static PetscErrorCode FindGivenVectors(PC pc, PetscInt block_size, MatNullSpace *given)
{
  PetscBool has_constant;
  PetscInt  count;

  PetscFunctionBegin;
  PetscCall(MatGetNearNullSpace(pc->pmat, given));
  if (!*given) PetscCall(MatGetNearNullSpace(pc->mat, given));
  const PetscInt needed = *given ? 1 : block_size;
  if (!*given) PetscCall(MatGetNullSpace(pc->pmat, given));
  if (!*given) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatNullSpaceGetVecs(*given, &has_constant, &count, NULL));
  if (count + (PetscInt)has_constant < needed) *given = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCSetCoordinates_Schwarz(PC pc, PetscInt dimension, PetscInt count, PetscReal coordinates[])
{
  PC_Schwarz *schwarz = pc->data;

  PetscFunctionBegin;
  PetscCall(PetscFree(schwarz->coordinates));
  schwarz->dimension        = dimension;
  schwarz->coordinate_count = coordinates && count > 0 && (dimension == 2 || dimension == 3) ? count : 0;
  if (!schwarz->coordinate_count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1((size_t)count * (size_t)dimension, &schwarz->coordinates));
  PetscCall(PetscArraycpy(schwarz->coordinates, coordinates, (size_t)count * (size_t)dimension));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives NULL unless each point has coordinates, and a displacement along each of them. */
static PetscErrorCode CreateRigidModes(PC pc, MatNullSpace *modes)
{
  const PC_Schwarz *schwarz   = pc->data;
  const PetscInt    dimension = schwarz->properties.fields.count, count = pc->pmat->rmap->n;
  bool              fit = schwarz->dimension == dimension && schwarz->coordinate_count * dimension == count &&
             schwarz->coordinate_count == schwarz->properties.fields.point_count;
  PetscScalar *values;
  Vec          coordinates;

  PetscFunctionBegin;
  *modes = NULL;
  if (dimension != 2 && dimension != 3) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TrueOnAllRanks(PetscObjectComm((PetscObject)pc), &fit));
  if (!fit) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecCreate(PetscObjectComm((PetscObject)pc), &coordinates));
  PetscCall(VecSetSizes(coordinates, count, PETSC_DETERMINE));
  PetscCall(VecSetBlockSize(coordinates, dimension));
  PetscCall(VecSetType(coordinates, VECSTANDARD));
  PetscCall(VecGetArrayWrite(coordinates, &values));
  for (PetscInt row = 0; row < count; row++) values[row] = schwarz->coordinates[row];
  PetscCall(VecRestoreArrayWrite(coordinates, &values));
  PetscCall(MatNullSpaceCreateRigidBody(coordinates, modes));
  PetscCall(VecDestroy(&coordinates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreatePoints(const Fields *fields, PetscInt row_count, Space *space)
{
  PetscInt *starts, *members;

  PetscFunctionBegin;
  *space = (Space){.point_count = fields->point_count, .vector_count = fields->count};
  PetscCall(PetscMalloc1(space->point_count + 1, &space->point_starts));
  if (!fields->point_of) {
    for (PetscInt point = 0; point <= space->point_count; point++) space->point_starts[point] = point * fields->count;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(ListMembers(row_count, fields->point_of, space->point_count, &starts, &members));
  PetscCall(PetscMalloc1(row_count, &space->rows));
  PetscCall(PetscArraycpy(space->rows, members, row_count));
  PetscCall(PetscArraycpy(space->point_starts, starts, space->point_count + 1));
  PetscCall(PetscFree2(starts, members));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With no vectors given, each field has a constant of its own. */
PetscErrorCode SpaceCreateFinest(PC pc, Space *space, bool *has_given_vectors)
{
  const Fields  *fields    = &((PC_Schwarz *)pc->data)->properties.fields;
  const PetscInt row_count = pc->pmat->rmap->n, size = fields->count;
  MatNullSpace   given, modes                        = NULL;

  PetscFunctionBegin;
  PetscCall(CreatePoints(fields, row_count, space));
  PetscCall(FindGivenVectors(pc, size, &given));
  if (!given) PetscCall(CreateRigidModes(pc, &modes));
  *has_given_vectors = given || modes;
  if (*has_given_vectors)
    PetscCall(CopyVectors(given ? given : modes, modes && fields->point_of ? fields : NULL, row_count, space));
  else {
    PetscCall(PetscCalloc1((size_t)row_count * (size_t)size, &space->vectors));
    for (PetscInt row = 0; row < row_count; row++)
      space->vectors[(size_t)row * (size_t)size + (size_t)FieldOf(fields, row)] = 1;
  }
  PetscCall(MatNullSpaceDestroy(&modes));
  PetscFunctionReturn(PETSC_SUCCESS);
}
