/* The stencil of a pencil DM's matrices, which may be smaller than its halo. */
#include "base/arguments.h"
#include "dm/pencilimpl.h"

void MatrixStencilResolve(const PencilSettings *settings, PetscInt width[3], bool *corners)
{
  const Decomposition *shape   = &settings->decomposition;
  const MatrixStencil  stencil = settings->matrix_stencil;

  *corners = stencil.corners == PETSC_DECIDE ? shape->corners : stencil.corners;
  for (int axis = 0; axis < 3; axis++) {
    width[axis] = stencil.width == PETSC_DECIDE ? shape->halo_width[axis] : stencil.width;
    /* Along an axis of one point there is nothing to reach, so a flat grid needs no halo there. */
    if (shape->size[axis] == 1) width[axis] = 0;
  }
}

bool MatrixStencilIsCovered(const PencilSettings *settings)
{
  PetscInt width[3];
  bool     corners;
  int      wide_axes = 0;

  MatrixStencilResolve(settings, width, &corners);
  for (int axis = 0; axis < 3; axis++) {
    if (width[axis] > settings->decomposition.halo_width[axis]) return false;
    wide_axes += width[axis] > 0;
  }
  return !corners || settings->decomposition.corners || wide_axes < 2;
}

PetscErrorCode MatrixStencilCheck(MPI_Comm comm, const PencilSettings *settings)
{
  const PetscInt *halo = settings->decomposition.halo_width;
  PetscInt        width[3];
  bool            corners;

  PetscFunctionBegin;
  PetscCall(CheckSameOnAllRanks(comm, &settings->matrix_stencil, sizeof(MatrixStencil),
                                "The ranks gave a pencil DM different matrix stencils"));
  PetscCheck(settings->matrix_stencil.width >= 0 || settings->matrix_stencil.width == PETSC_DECIDE, comm,
             PETSC_ERR_ARG_OUTOFRANGE, "The matrix stencil's width %" PetscInt_FMT " is negative, and not PETSC_DECIDE",
             settings->matrix_stencil.width);
  MatrixStencilResolve(settings, width, &corners);
  PetscCheck(MatrixStencilIsCovered(settings), comm, PETSC_ERR_ARG_INCOMP,
             "A %s halo of width %d, %d, %d does not cover a %s matrix stencil of width %" PetscInt_FMT
             "; see DMPencilSetHalo()",
             settings->decomposition.corners ? "box" : "star", (int)halo[0], (int)halo[1], (int)halo[2],
             corners ? "box" : "star", PetscMax(width[0], PetscMax(width[1], width[2])));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilSetMatrixStencil - Sets the stencil of the matrices that `DMCreateMatrix()` makes for a `DMPENCIL`

  Collective

  Input Parameters:
+ dm    - the `DM`
. type  - `DMDA_STENCIL_BOX` or `DMDA_STENCIL_STAR`; the default is the halo's
- width - how many points the stencil reaches along each axis, or `PETSC_DECIDE`, the default, for the halo's widths

  Options Database Keys:
+ -dm_pencil_matrix_stencil (box|star)  - the shape of the stencil
- -dm_pencil_matrix_stencil_width width - its width; -1 is `PETSC_DECIDE`

  Level: intermediate

  Notes:
  This suits a program whose explicit terms need a wider halo than its implicit ones. The halo must cover the stencil,
  except along an axis of one point. Otherwise this function, or the later `DMSetUp()`, gives an error.

  Unlike the other setters, it may come after `DMSetUp()`. It holds for the siblings too, and for any `DM` that is later
  cloned, coarsened or refined from them. A `DM` of another type ignores it.

  `DMCreateColoring()` keeps to the halo, so that differences give the right entries even for a function that reaches
  further than the matrix.

.seealso: `DMPENCIL`, `DMPencilGetMatrixStencil()`, `DMPencilSetHalo()`, `DMCreateMatrix()`
@*/
PetscErrorCode DMPencilSetMatrixStencil(DM dm, DMDAStencilType type, PetscInt width)
{
  PetscBool is_pencil;

  PetscFunctionBegin;
  PetscCall(CheckClass(dm, DM_CLASSID, "DM"));
  PetscCall(HasMark(dm, DM_PENCIL_MARK, &is_pencil));
  if (!is_pencil) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(type == DMDA_STENCIL_BOX || type == DMDA_STENCIL_STAR, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "%d is no DMDAStencilType", (int)type);
  DM_Pencil     *pencil   = dm->data;
  PencilSettings settings = pencil->settings;
  settings.matrix_stencil = (MatrixStencil){type == DMDA_STENCIL_BOX, width};
  if (pencil->grid) PetscCall(MatrixStencilCheck(pencil->grid->comm, &settings));
  pencil->settings.matrix_stencil = settings.matrix_stencil;
  for (int i = 0; pencil->siblings && i < 3; i++)
    if (pencil->siblings[i])
      ((DM_Pencil *)pencil->siblings[i]->data)->settings.matrix_stencil = settings.matrix_stencil;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilGetMatrixStencil - Gets the stencil of the matrices that `DMCreateMatrix()` makes for a `DMPENCIL`

  Not Collective

  Input Parameter:
. dm - the `DMPENCIL`

  Output Parameters:
+ type  - `DMDA_STENCIL_BOX` or `DMDA_STENCIL_STAR`, or pass `NULL`
- width - the width, which is `PETSC_DECIDE` if the stencil has the halo's widths, or pass `NULL`

  Level: intermediate

.seealso: `DMPENCIL`, `DMPencilSetMatrixStencil()`, `DMPencilGetHalo()`
@*/
PetscErrorCode DMPencilGetMatrixStencil(DM dm, DMDAStencilType *type, PetscInt *width)
{
  DM_Pencil *pencil;
  PetscInt   widths[3];
  bool       corners;

  PetscFunctionBegin;
  PetscCall(DMPencilGetData(dm, &pencil));
  MatrixStencilResolve(&pencil->settings, widths, &corners);
  Give(type, corners ? DMDA_STENCIL_BOX : DMDA_STENCIL_STAR);
  Give(width, pencil->settings.matrix_stencil.width);
  PetscFunctionReturn(PETSC_SUCCESS);
}
