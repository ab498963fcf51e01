/*
  Some colourings and preconditioners refuse, or treat differently, any matrix that is not named exactly as AIJ.
  Their constructors are wrapped so that one of our matrices carries AIJ's name while they look at it.
  The multigrids are wrapped for their levels too.
*/
#include <petsc/private/pcimpl.h>

#include "mat/aij.h"
#include "mat/multigrid/levels.h"
#include "register.h"

static PetscErrorCode ColorAsAij(MatColoring coloring, PetscErrorCode (*apply)(MatColoring, ISColoring *),
                                 ISColoring *result)
{
  PetscBool borrowed;

  PetscFunctionBegin;
  PetscCall(MatDistDiagBorrowAijName(coloring->mat, &borrowed));
  const PetscErrorCode status = apply(coloring, result);
  PetscCall(MatDistDiagReturnAijName(coloring->mat, borrowed));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpAsAij(PC pc, PetscErrorCode (*set_up)(PC))
{
  PetscBool borrowed;

  PetscFunctionBegin;
  PetscCall(MatDistDiagBorrowAijName(pc->pmat, &borrowed));
  const PetscErrorCode status = set_up(pc);
  PetscCall(MatDistDiagReturnAijName(pc->pmat, borrowed));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpMultigrid(PC pc, PetscErrorCode (*set_up)(PC))
{
  PetscCall(set_up(pc));
  return PCMGAdoptLevels(pc);
}

/* The other kinds of GAMG take any AIJ, and pass our name on to their coarse levels. */
static PetscErrorCode SetUpGamg(PC pc, PetscErrorCode (*set_up)(PC))
{
  PCGAMGType kind;
  PetscBool  is_classical;

  PetscFunctionBegin;
  PetscCall(PCGAMGGetType(pc, &kind));
  PetscCall(PetscStrcmp(kind, PCGAMGCLASSICAL, &is_classical));
  PetscCall(is_classical ? SetUpAsAij(pc, set_up) : set_up(pc));
  PetscCall(PCMGAdoptLevels(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each type has wrappers of its own, because a subtype inherits them under any name. */
#define WRAP_COLORING(type)                                                                                            \
  static PetscErrorCode (*create_##type)(MatColoring), (*apply_##type)(MatColoring, ISColoring *);                     \
  static PetscErrorCode Apply_##type(MatColoring coloring, ISColoring *result)                                         \
  {                                                                                                                    \
    return ColorAsAij(coloring, apply_##type, result);                                                                 \
  }                                                                                                                    \
  static PetscErrorCode Create_##type(MatColoring coloring)                                                            \
  {                                                                                                                    \
    PetscCall(create_##type(coloring));                                                                                \
    apply_##type         = coloring->ops->apply;                                                                       \
    coloring->ops->apply = Apply_##type;                                                                               \
    return PETSC_SUCCESS;                                                                                              \
  }

#define WRAP_PRECONDITIONER(type, around)                                                                              \
  static PetscErrorCode (*create_##type)(PC), (*set_up_##type)(PC);                                                    \
  static PetscErrorCode SetUp_##type(PC pc)                                                                            \
  {                                                                                                                    \
    return around(pc, set_up_##type);                                                                                  \
  }                                                                                                                    \
  static PetscErrorCode Create_##type(PC pc)                                                                           \
  {                                                                                                                    \
    PetscCall(create_##type(pc));                                                                                      \
    set_up_##type  = pc->ops->setup;                                                                                   \
    pc->ops->setup = SetUp_##type;                                                                                     \
    return PETSC_SUCCESS;                                                                                              \
  }

WRAP_COLORING(MATCOLORINGJP)
WRAP_COLORING(MATCOLORINGGREEDY)
/* ILU shifts a zero pivot in another way for other names, and so changes the iterations. */
WRAP_PRECONDITIONER(PCILU, SetUpAsAij)
WRAP_PRECONDITIONER(PCTFS, SetUpAsAij)
WRAP_PRECONDITIONER(PCCP, SetUpAsAij)
WRAP_PRECONDITIONER(PCGAMG, SetUpGamg)
WRAP_PRECONDITIONER(PCMG, SetUpMultigrid)

#define REGISTER_WRAPPER(list, add, type)                                                                              \
  do {                                                                                                                 \
    PetscCall(PetscFunctionListFind(list, type, &create_##type));                                                      \
    if (create_##type) PetscCall(add(type, Create_##type));                                                            \
  } while (0)

PetscErrorCode NodeAwareRegisterAijNameUsers(void)
{
  PetscFunctionBegin;
  PetscCall(PCInitializePackage());
  REGISTER_WRAPPER(MatColoringList, MatColoringRegister, MATCOLORINGJP);
  REGISTER_WRAPPER(MatColoringList, MatColoringRegister, MATCOLORINGGREEDY);
  REGISTER_WRAPPER(PCList, PCRegister, PCILU);
  REGISTER_WRAPPER(PCList, PCRegister, PCTFS);
  REGISTER_WRAPPER(PCList, PCRegister, PCCP);
  REGISTER_WRAPPER(PCList, PCRegister, PCGAMG);
  REGISTER_WRAPPER(PCList, PCRegister, PCMG);
  PetscFunctionReturn(PETSC_SUCCESS);
}
