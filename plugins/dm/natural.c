/* Views and loads fields and matrices in natural order, so that a file does not depend on the ranks or the alignment. */
#include "dm/pencilimpl.h"
#include "mat/distdiagimpl.h"

static PetscErrorCode CopyNames(PetscObject from, PetscObject to)
{
  const char *name;

  PetscCall(PetscObjectGetName(from, &name));
  PetscCall(PetscObjectSetName(to, name));
  return PetscObjectSetOptionsPrefix(to, from->prefix);
}

static PetscErrorCode ViewThroughDMDA(DM dm, Vec v, PetscViewer viewer)
{
  DM  da;
  Vec copy;

  PetscFunctionBegin;
  PetscCall(DMPencilCreateDMDA(dm, &da));
  PetscCall(DMCreateGlobalVector(da, &copy));
  PetscCall(CopyNames((PetscObject)v, (PetscObject)copy));
  PetscCall(DMPencilCopyToDMDA(dm, v, copy));
  PetscCall(VecView(copy, viewer));
  PetscCall(VecDestroy(&copy));
  PetscCall(DMDestroy(&da));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A plain vector for the field in natural order, and the move between the two. */
static PetscErrorCode CreateNatural(Vec v, bool to_pencils, PencilGrid **grid, Move **move, Vec *natural)
{
  DM         dm;
  DM_Pencil *pencil;
  Layout    *layouts;

  PetscFunctionBegin;
  PetscCall(VecGetDM(v, &dm));
  PetscCall(DMPencilGetReady(dm, &pencil));
  const Decomposition *shape = &pencil->settings.decomposition;
  *grid                      = pencil->grid;
  PetscCall(PetscMalloc1((*grid)->size, &layouts));
  for (PetscMPIInt rank = 0; rank < (*grid)->size; rank++)
    layouts[rank] = LayoutOf(NaturalBox(shape->size, (*grid)->size, rank), natural_order, NULL);
  PetscCall(PencilGridCreateMove(*grid, &host_memory, pencil->alignment, layouts, to_pencils, move));
  PetscCall(VecCreate((*grid)->comm, natural));
  PetscCall(VecSetSizes(*natural, (PetscInt)layouts[(*grid)->rank].points * shape->dof, PETSC_DETERMINE));
  PetscCall(VecSetBlockSize(*natural, shape->dof));
  PetscCall(VecSetType(*natural, VECSTANDARD));
  PetscCall(CopyNames((PetscObject)v, (PetscObject)*natural));
  PetscCall(PetscFree(layouts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecView_Pencil(Vec v, PetscViewer viewer)
{
  DM          dm;
  PencilGrid *grid;
  Move       *move;
  Vec         natural;
  PetscBool   is_vtk;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERVTK, &is_vtk));
  if (is_vtk) {
    PetscCall(VecGetDM(v, &dm));
    PetscCall(ViewThroughDMDA(dm, v, viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(CreateNatural(v, false, &grid, &move, &natural));
  PetscCall(PencilGridMoveVector(grid, move, v, natural));
  PetscCall(MoveDestroy(&move));
  ((PetscObject)natural)->donotPetscObjectPrintClassNamePrefixType = PETSC_TRUE;
  PetscCall(VecView(natural, viewer));
  PetscCall(FileShapeWrite(viewer, natural, &grid->decomposition));
  PetscCall(VecDestroy(&natural));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc would impose the block size of the last vector in any .info that it has read. Another prefix hides that. */
static PetscErrorCode LoadNatural(Vec natural, const Decomposition *shape, PetscViewer viewer)
{
  const PetscObject object = (PetscObject)natural;
  PetscBool         is_set;

  PetscFunctionBegin;
  PetscCall(FileShapeCheck(viewer, natural, shape));
  /* The query keeps -options_left quiet. */
  PetscCall(PetscOptionsHasName(((PetscObject)viewer)->options, object->prefix, "-vecload_block_size", &is_set));
  PetscCall(PetscObjectSetOptionsPrefix(object, "pencil_natural_"));
  PetscCall(VecLoad(natural, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecLoad_Pencil(Vec v, PetscViewer viewer)
{
  PencilGrid *grid;
  Move       *move;
  Vec         natural;

  PetscFunctionBegin;
  PetscCall(CreateNatural(v, true, &grid, &move, &natural));
  const PetscErrorCode status = LoadNatural(natural, &grid->decomposition, viewer);
  if (!status) PetscCall(PencilGridMoveVector(grid, move, natural, v));
  PetscCall(MoveDestroy(&move));
  PetscCall(VecDestroy(&natural));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The natural number of each row of this rank. MatPermute() takes it, since some versions of MatCreateSubMatrix() leave
   rows unsorted when their indices are. */
static PetscErrorCode CreateOrdering(Mat A, IS *ordering)
{
  DM         dm;
  DM_Pencil *pencil;
  PetscInt  *numbers;

  PetscFunctionBegin;
  PetscCall(MatGetDM(A, &dm));
  PetscCall(DMPencilGetReady(dm, &pencil));
  const PencilGrid *grid = pencil->grid;
  const Layout      all  = LayoutOf(NaturalBox(grid->decomposition.size, 1, 0), natural_order, NULL);
  const Layout     *mine = &grid->layouts[pencil->alignment];
  const PetscInt    dof = grid->decomposition.dof, rows = (PetscInt)mine->points * dof;
  PetscCall(PetscMalloc1(rows, &numbers));
  for (PetscInt row = 0; row < rows; row++) {
    PetscInt point[3];

    LayoutPoint(mine, row / dof, point);
    numbers[row] = (PetscInt)LayoutOffset(&all, point) * dof + row % dof;
  }
  PetscCall(ISCreateGeneral(grid->comm, rows, numbers, PETSC_OWN_POINTER, ordering));
  PetscCall(ISSetPermutation(*ordering));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Like a DMDA's, it adds nothing to the formats that only inform. */
static PetscErrorCode MatView_Pencil(Mat A, PetscViewer viewer)
{
  PetscViewerFormat format;
  IS                ordering, inverse;
  PetscInt          rows, block_size;
  Mat               natural;

  PetscFunctionBegin;
  PetscCall(PetscViewerGetFormat(viewer, &format));
  if (format == PETSC_VIEWER_ASCII_INFO || format == PETSC_VIEWER_ASCII_INFO_DETAIL) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CreateOrdering(A, &ordering));
  PetscCall(ISGetLocalSize(ordering, &rows));
  PetscCall(ISInvertPermutation(ordering, rows, &inverse));
  PetscCall(MatPermute(A, inverse, inverse, &natural));
  PetscCall(ISDestroy(&inverse));
  PetscCall(MatGetBlockSize(A, &block_size));
  PetscCall(MatSetBlockSize(natural, block_size));
  PetscCall(CopyNames((PetscObject)A, (PetscObject)natural));
  ((PetscObject)natural)->donotPetscObjectPrintClassNamePrefixType = PETSC_TRUE;
  PetscCall(MatView(natural, viewer));
  PetscCall(MatDestroy(&natural));
  PetscCall(ISDestroy(&ordering));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatLoad_Pencil(Mat A, PetscViewer viewer)
{
  IS       ordering;
  Mat      natural, ordered;
  PetscInt size, rows;

  PetscFunctionBegin;
  PetscCall(MatGetSize(A, &size, NULL));
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  PetscCall(MatCreate(PetscObjectComm((PetscObject)A), &natural));
  PetscCall(MatSetSizes(natural, rows, rows, size, size));
  PetscCall(MatSetType(natural, MATAIJ));
  PetscCall(MatLoad(natural, viewer));
  PetscCall(CreateOrdering(A, &ordering));
  PetscCall(MatPermute(natural, ordering, ordering, &ordered));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
  PetscCall(MatCopy(ordered, A, DIFFERENT_NONZERO_PATTERN));
  PetscCall(MatDestroy(&ordered));
  PetscCall(MatDestroy(&natural));
  PetscCall(ISDestroy(&ordering));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatUseNaturalOrder_Pencil(Mat A)
{
  const bool is_aij = MatDistDiagParent(A);

  PetscFunctionBegin;
  if (is_aij) PetscCall(MatSetOperation(A, MATOP_VIEW, (void (*)(void))MatView_Pencil));
  if (is_aij) PetscCall(MatSetOperation(A, MATOP_LOAD, (void (*)(void))MatLoad_Pencil));
  PetscFunctionReturn(PETSC_SUCCESS);
}
