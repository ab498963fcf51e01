/* The matrices of a pencil DM, and its local numbering. */

#include "dm/pencilimpl.h"
#include "mat/distdiagimpl.h"

PetscErrorCode DMPencilCreateMapping(DM dm, MPI_Comm comm, const Layout *layout, ISLocalToGlobalMapping *mapping)
{
  const DM_Pencil *pencil = dm->data;
  PetscInt        *numbers;

  PetscFunctionBegin;
  PetscCall(GhostsNumber(&pencil->settings.decomposition, pencil->alignment, layout, &numbers));
  PetscCall(ISLocalToGlobalMappingCreate(comm, pencil->settings.decomposition.dof, (PetscInt)layout->points, numbers,
                                         PETSC_OWN_POINTER, mapping));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DMGetLocalToGlobalMapping_Pencil(DM dm)
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetReady(dm, &pencil));
  return DMPencilCreateMapping(dm, PetscObjectComm((PetscObject)dm), &pencil->grid->ghosted[pencil->alignment],
                               &dm->ltogmap);
}

/* All count points, not unknowns. */
typedef struct {
  const Decomposition *shape;
  const Layout        *owned;
  Layout               ghosted; /* x fastest, as MatSetValuesStencil() needs it */
  const PetscInt      *numbers;
  PetscInt             first_row, *columns;
  PetscInt             width[3];
  bool                 corners;
} Pattern;

static PetscErrorCode ListColumns(const Pattern *pattern, PetscInt row, PetscInt *count)
{
  PetscInt centre[3], point[3];
  Box      reach;

  PetscFunctionBegin;
  LayoutPoint(pattern->owned, row, centre);
  for (int axis = 0; axis < 3; axis++) {
    reach.start[axis] = centre[axis] - pattern->width[axis];
    reach.count[axis] = 2 * pattern->width[axis] + 1;
  }
  reach  = BoxIntersection(reach, pattern->ghosted.box);
  *count = 0;
  for (point[2] = reach.start[2]; BoxSpans(&reach, 2, point[2]); point[2]++) {
    for (point[1] = reach.start[1]; BoxSpans(&reach, 1, point[1]); point[1]++) {
      for (point[0] = reach.start[0]; BoxSpans(&reach, 0, point[0]); point[0]++) {
        const PetscInt column = pattern->numbers[LayoutOffset(&pattern->ghosted, point)];
        const int      moved  = (point[0] != centre[0]) + (point[1] != centre[1]) + (point[2] != centre[2]);

        if (column >= 0 && (pattern->corners || moved <= 1)) pattern->columns[(*count)++] = column;
      }
    }
  }
  PetscCall(PetscSortRemoveDupsInt(count, pattern->columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Preallocate(Mat A, const Pattern *pattern)
{
  const PetscInt rows = (PetscInt)pattern->owned->points, first = pattern->first_row;
  PetscInt      *inside, *outside, *upper_inside, *upper_outside, count, dof = pattern->shape->dof;
  int64_t        blocks[2] = {0};

  PetscFunctionBegin;
  PetscCall(PetscCalloc4(rows, &inside, rows, &outside, rows, &upper_inside, rows, &upper_outside));
  for (PetscInt row = 0; row < rows; row++) {
    PetscCall(ListColumns(pattern, row, &count));
    for (const PetscInt *column = pattern->columns; column < pattern->columns + count; column++) {
      const bool owned = *column >= first && *column < first + rows;

      blocks[owned]++;
      (owned ? inside : outside)[row]++;
      (owned ? upper_inside : upper_outside)[row] += *column >= first + row;
    }
  }
  /* Older PETSc sums a preallocation without a check, and newer PETSc refuses it on one rank alone. */
  const double entries =
      (double)PetscMax(blocks[0], blocks[1]) * (MatDistDiagParent(A) ? (double)dof * (double)dof : 1);
  PetscCall(NodeAwareCheckAll(PetscObjectComm((PetscObject)A), entries <= (double)PETSC_INT_MAX, PETSC_ERR_INT_OVERFLOW,
                              "A rank's %.0f matrix entries do not fit this PETSc's indices; use more ranks", entries));
  PetscCall(MatXAIJSetPreallocation(A, dof, inside, outside, upper_inside, upper_outside));
  PetscCall(PetscFree4(inside, outside, upper_inside, upper_outside));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FillWithZeros(Mat A, const Pattern *pattern, size_t most_columns)
{
  PetscScalar *zeros;
  PetscInt     count;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(most_columns * (size_t)pattern->shape->dof * (size_t)pattern->shape->dof, &zeros));
  for (PetscInt row = 0; row < pattern->owned->points; row++) {
    PetscCall(ListColumns(pattern, row, &count));
    PetscCall(MatSetValuesBlocked(A, 1, (PetscInt[]){pattern->first_row + row}, count, pattern->columns, zeros,
                                  INSERT_VALUES));
  }
  PetscCall(PetscFree(zeros));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetPattern(DM dm, Mat A, Pattern *pattern, ISLocalToGlobalMapping mapping)
{
  size_t    most_columns = 1;
  PetscBool takes_values;

  PetscFunctionBegin;
  PetscCall(MatHasOperation(A, MATOP_SET_VALUES, &takes_values));
  if (!takes_values || dm->prealloc_skip) PetscFunctionReturn(PETSC_SUCCESS);
  for (int axis = 0; axis < 3; axis++)
    most_columns *= (size_t)PetscMin(2 * pattern->width[axis] + 1, pattern->ghosted.box.count[axis]);
  PetscCall(PetscMalloc1(most_columns, &pattern->columns));
  PetscCall(ISLocalToGlobalMappingGetBlockIndices(mapping, &pattern->numbers));
  PetscCall(PetscLayoutSetUp(A->rmap));
  pattern->first_row = A->rmap->rstart / pattern->shape->dof;
  PetscCall(Preallocate(A, pattern));
  if (!dm->prealloc_only) PetscCall(FillWithZeros(A, pattern, most_columns));
  PetscCall(ISLocalToGlobalMappingRestoreBlockIndices(mapping, &pattern->numbers));
  PetscCall(PetscFree(pattern->columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DMCreateMatrix_Pencil(DM dm, Mat *A)
{
  DM_Pencil             *pencil;
  ISLocalToGlobalMapping mapping;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  const Decomposition *shape   = &pencil->settings.decomposition;
  Pattern              pattern = {.shape   = shape,
                                  .owned   = &pencil->grid->layouts[pencil->alignment],
                                  .ghosted = LayoutOf(pencil->grid->ghosted[pencil->alignment].box, natural_order, NULL)};
  const PetscInt       rows    = (PetscInt)pattern.owned->points * shape->dof;
  PetscCheck(!HasPadding(shape), PetscObjectComm((PetscObject)dm), PETSC_ERR_SUP,
             "A pencil DM with padding has no matrix");
  MatrixStencilResolve(&pencil->settings, pattern.width, &pattern.corners);

  PetscCall(MatCreate(PetscObjectComm((PetscObject)dm), A));
  PetscCall(MatSetSizes(*A, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSize(*A, shape->dof));
  PetscCall(MatSetType(*A, dm->mattype));
  PetscCall(MatSetFromOptions(*A));
  PetscCall(MatSetDM(*A, dm));
  PetscCall(DMPencilCreateMapping(dm, PetscObjectComm((PetscObject)dm), &pattern.ghosted, &mapping));
  PetscCall(MatSetLocalToGlobalMapping(*A, mapping, mapping));
  PetscCall(MatSetStencil(*A, 3, pattern.ghosted.box.count, pattern.ghosted.box.start, shape->dof));
  PetscCall(SetPattern(dm, *A, &pattern, mapping));
  PetscCall(ISLocalToGlobalMappingDestroy(&mapping));
  PetscCall(MatUseNaturalOrder_Pencil(*A));
  PetscFunctionReturn(PETSC_SUCCESS);
}
