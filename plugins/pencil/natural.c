/* Views and loads fields in natural order, so that a file does not depend on the ranks or the alignment. */
#include "pencil/pencilimpl.h"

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
static PetscErrorCode CreateNatural(Vec v, bool to_pencils, Family **family, Move **move, Vec *natural)
{
  DM         dm;
  DM_Pencil *pencil;
  Layout    *layouts;

  PetscFunctionBegin;
  PetscCall(VecGetDM(v, &dm));
  PetscCall(DMPencilGetReady(dm, &pencil));
  const Decomposition *shape = &pencil->settings.decomposition;
  *family                    = pencil->family;
  PetscCall(PetscMalloc1((*family)->size, &layouts));
  for (PetscMPIInt rank = 0; rank < (*family)->size; rank++)
    layouts[rank] = LayoutOf(NaturalBox(shape->size, (*family)->size, rank), natural_order, NULL);
  PetscCall(FamilyCreateMove(*family, pencil->alignment, layouts, to_pencils, move));
  PetscCall(VecCreate((*family)->comm, natural));
  PetscCall(VecSetSizes(*natural, (PetscInt)layouts[(*family)->rank].points * shape->dof, PETSC_DETERMINE));
  PetscCall(VecSetBlockSize(*natural, shape->dof));
  PetscCall(VecSetType(*natural, VECSTANDARD));
  PetscCall(CopyNames((PetscObject)v, (PetscObject)*natural));
  PetscCall(PetscFree(layouts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecView_Pencil(Vec v, PetscViewer viewer)
{
  DM        dm;
  Family   *family;
  Move     *move;
  Vec       natural;
  PetscBool is_vtk;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERVTK, &is_vtk));
  if (is_vtk) {
    PetscCall(VecGetDM(v, &dm));
    PetscCall(ViewThroughDMDA(dm, v, viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(CreateNatural(v, false, &family, &move, &natural));
  PetscCall(FamilyMoveVector(family, move, v, natural));
  PetscCall(MoveDestroy(&move));
  ((PetscObject)natural)->donotPetscObjectPrintClassNamePrefixType = PETSC_TRUE;
  PetscCall(VecView(natural, viewer));
  PetscCall(VecDestroy(&natural));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecLoad_Pencil(Vec v, PetscViewer viewer)
{
  Family *family;
  Move   *move;
  Vec     natural;

  PetscFunctionBegin;
  PetscCall(CreateNatural(v, true, &family, &move, &natural));
  const PetscErrorCode status = VecLoad(natural, viewer);
  if (!status) PetscCall(FamilyMoveVector(family, move, natural, v));
  PetscCall(MoveDestroy(&move));
  PetscCall(VecDestroy(&natural));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}
