/* Classical AMG makes its matrices under AIJ's name. Adopting each level before its Galerkin product makes that ours. */
#include <petsc/private/pcgamgimpl.h>

#include "mat/aij.h"
#include "mat/multigrid/levels.h"
#include "mat/products/products.h"
#include "pc/gamg/gamg.h"

/* GAMG points at its table, so ours leads to the rest. */
typedef struct {
  struct _PCGAMGOps  ops;
  struct _PCGAMGOps *stock;
} Phases;

/* GAMG may move the columns of P first, which gives a plain AIJ matrix. So A answers for a product with that. */
static PetscErrorCode CreateLevel(PC pc, Mat A, PetscInt block_size, Mat *P, Mat *coarse, PetscMPIInt *ranks,
                                  IS *permutation, PetscBool is_last)
{
  const char    query[] = "MatProductSetFromOptions_mpiaij_mpiaij_C";
  const Phases *phases  = (Phases *)GamgOf(pc)->ops;
  PetscErrorCode (*petscs)(Mat);

  PetscFunctionBegin;
  PetscCall(PCMGAdoptMatrix(pc, A));
  PetscCall(PCMGAdoptMatrix(pc, *P));
  PetscCall(PetscObjectQueryFunction((PetscObject)A, query, &petscs));
  if (petscs) PetscCall(PetscObjectComposeFunction((PetscObject)A, query, MatProductSetFromOptions_MPIDistDiag));
  const PetscErrorCode status = phases->stock->createlevel(pc, A, block_size, P, coarse, ranks, permutation, is_last);
  if (petscs) PetscCall(PetscObjectComposeFunction((PetscObject)A, query, petscs));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCGAMGSetUpClassical(PC pc, PetscErrorCode (*set_up)(PC))
{
  PC_GAMG  *gamg   = GamgOf(pc);
  Phases    phases = {.ops = *gamg->ops, .stock = gamg->ops};
  PetscBool borrowed;

  PetscFunctionBegin;
  PetscCall(MatDistDiagBorrowAijName(pc->pmat, &borrowed));
  phases.ops.createlevel      = CreateLevel;
  gamg->ops                   = &phases.ops;
  const PetscErrorCode status = set_up(pc);
  gamg->ops                   = phases.stock;
  PetscCall(MatDistDiagReturnAijName(pc->pmat, borrowed));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}
