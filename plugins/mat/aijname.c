/*
  Some colourings and preconditioners refuse, or treat differently, any matrix that is not named exactly as AIJ.
  Their constructors are wrapped so that one of our matrices carries AIJ's name while they look at it.
  The multigrids are wrapped for their levels too.
*/
#include <petsc/private/pcimpl.h>

#include "mat/distdiagimpl.h"
#include "register.h"

typedef struct {
  const char *name;
  PetscErrorCode (*create)(MatColoring);
  PetscErrorCode (*apply)(MatColoring, ISColoring *);
} Coloring;

typedef struct {
  const char *name;
  PetscErrorCode (*create)(PC);
  PetscErrorCode (*set_up)(PC);
} Preconditioner;

static Coloring colorings[] = {{.name = MATCOLORINGJP}, {.name = MATCOLORINGGREEDY}};
/* ILU shifts a zero pivot in another way for other names, and so changes the iterations. */
static Preconditioner preconditioners[] = {
    {.name = PCILU}, {.name = PCTFS}, {.name = PCCP}, {.name = PCGAMG}, {.name = PCMG}};

/* PETSc names an object before it calls the constructor, so the name is always in the list. */
static Coloring *FindColoring(const char name[])
{
  Coloring *entry = colorings;

  while (strcmp(entry->name, name) != 0) entry++;
  return entry;
}

static Preconditioner *FindPreconditioner(const char name[])
{
  Preconditioner *entry = preconditioners;

  while (strcmp(entry->name, name) != 0) entry++;
  return entry;
}

PetscErrorCode MatDistDiagBorrowAijName(Mat A, PetscBool *borrowed)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)A, borrowed, MATSEQAIJDISTDIAG, MATMPIAIJDISTDIAG, ""));
  if (*borrowed) PetscCall(PetscObjectChangeTypeName((PetscObject)A, MatDistDiagParent(A)->name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatDistDiagReturnAijName(Mat A, PetscBool borrowed)
{
  PetscFunctionBegin;
  if (borrowed && MatDistDiagParent(A))
    PetscCall(PetscObjectChangeTypeName((PetscObject)A, MatDistDiagParent(A)->derived_name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatColoringApply_AijName(MatColoring coloring, ISColoring *result)
{
  PetscBool borrowed;

  PetscFunctionBegin;
  PetscCall(MatDistDiagBorrowAijName(coloring->mat, &borrowed));
  const PetscErrorCode status = FindColoring(((PetscObject)coloring)->type_name)->apply(coloring, result);
  PetscCall(MatDistDiagReturnAijName(coloring->mat, borrowed));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatColoringCreate_AijName(MatColoring coloring)
{
  Coloring *entry = FindColoring(((PetscObject)coloring)->type_name);

  PetscFunctionBegin;
  PetscCall(entry->create(coloring));
  entry->apply         = coloring->ops->apply;
  coloring->ops->apply = MatColoringApply_AijName;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUp_AijName(PC pc)
{
  const Preconditioner *entry      = FindPreconditioner(((PetscObject)pc)->type_name);
  const bool            has_levels = !strcmp(entry->name, PCGAMG) || !strcmp(entry->name, PCMG);
  PetscBool             needs_name = (PetscBool)!has_levels, borrowed = PETSC_FALSE;

  PetscFunctionBegin;
  /* The other kinds of GAMG take any AIJ, and pass our name on to their coarse levels. */
  if (!strcmp(entry->name, PCGAMG)) {
    PCGAMGType kind;

    PetscCall(PCGAMGGetType(pc, &kind));
    PetscCall(PetscStrcmp(kind, PCGAMGCLASSICAL, &needs_name));
  }
  if (needs_name) PetscCall(MatDistDiagBorrowAijName(pc->pmat, &borrowed));
  const PetscErrorCode status = entry->set_up(pc);
  PetscCall(MatDistDiagReturnAijName(pc->pmat, borrowed));
  PetscCall(status);
  if (has_levels) PetscCall(PCMGAdoptLevels(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCCreate_AijName(PC pc)
{
  Preconditioner *entry = FindPreconditioner(((PetscObject)pc)->type_name);

  PetscFunctionBegin;
  PetscCall(entry->create(pc));
  entry->set_up  = pc->ops->setup;
  pc->ops->setup = PCSetUp_AijName;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NodeAwareRegisterAijNameUsers(void)
{
  PetscFunctionBegin;
  PetscCall(PCInitializePackage());
  for (Coloring *entry = colorings; entry < colorings + PETSC_STATIC_ARRAY_LENGTH(colorings); entry++) {
    PetscCall(PetscFunctionListFind(MatColoringList, entry->name, &entry->create));
    if (entry->create) PetscCall(MatColoringRegister(entry->name, MatColoringCreate_AijName));
  }
  for (Preconditioner *entry = preconditioners; entry < preconditioners + PETSC_STATIC_ARRAY_LENGTH(preconditioners);
       entry++) {
    PetscCall(PetscFunctionListFind(PCList, entry->name, &entry->create));
    if (entry->create) PetscCall(PCRegister(entry->name, PCCreate_AijName));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
