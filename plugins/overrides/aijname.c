/*
  Some colourings and preconditioners refuse, or treat differently, any matrix that is not named exactly as AIJ.
  Their constructors are wrapped so that one of our matrices carries AIJ's name while they look at it.
  The multigrids are wrapped for their levels too.
*/
#include <petsc/private/pcimpl.h>

#include "base/workspace.h"
#include "mat/aij.h"
#include "mat/multigrid/levels.h"
#include "overrides/overrides.h"
#include "pc/gamg/gamg.h"

PetscErrorCode ColorAsAij(MatColoring coloring, PetscErrorCode (*apply)(MatColoring, ISColoring *), ISColoring *result)
{
  PetscBool borrowed;

  PetscFunctionBegin;
  PetscCall(MatDistDiagBorrowAijName(coloring->mat, &borrowed));
  const PetscErrorCode status = apply(coloring, result);
  PetscCall(MatDistDiagReturnAijName(coloring->mat, borrowed));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SetUpAsAij(PC pc, PetscErrorCode (*set_up)(PC))
{
  PetscBool borrowed;

  PetscFunctionBegin;
  PetscCall(MatDistDiagBorrowAijName(pc->pmat, &borrowed));
  const PetscErrorCode status = set_up(pc);
  PetscCall(MatDistDiagReturnAijName(pc->pmat, borrowed));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SetUpMultigrid(PC pc, PetscErrorCode (*set_up)(PC))
{
  WorkSpaceOpen();
  const PetscErrorCode status = set_up(pc);
  PetscCall(WorkSpaceClose());
  PetscCall(status);
  return PCMGAdoptLevels(pc);
}

/* The other kinds of GAMG take any AIJ, and pass our name on to their coarse levels. */
PetscErrorCode SetUpGamg(PC pc, PetscErrorCode (*set_up)(PC))
{
  PCGAMGType kind;
  PetscBool  is_classical;

  PetscFunctionBegin;
  PetscCall(PCGAMGGetType(pc, &kind));
  PetscCall(PetscStrcmp(kind, PCGAMGCLASSICAL, &is_classical));
  WorkSpaceOpen();
  const PetscErrorCode status = is_classical ? PCGAMGSetUpClassical(pc, set_up) : PCGAMGSetUpWithOurPhases(pc, set_up);
  PetscCall(WorkSpaceClose());
  PetscCall(status);
  PetscCall(PCMGAdoptLevels(pc));
  PetscCall(PCMGPlaceLevels(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}
