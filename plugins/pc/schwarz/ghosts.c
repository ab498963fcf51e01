/* The set-up's exchanges of one item for each row. */
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"

PetscErrorCode MatCreateHaloSF(Mat A, PetscSF *halo)
{
  Mat_DistDiag *context = MatDistDiagContext(A);
  BlockPair     rows;

  PetscFunctionBegin;
  *halo = NULL;
  if (A->rmap->size == 1) PetscFunctionReturn(PETSC_SUCCESS);
  if (context) {
    PetscCall(HaloUpdate(&context->halo, A, &context->settings.halo));
    PetscFunctionReturn(PetscObjectReference((PetscObject)(*halo = context->halo.sf)));
  }
  PetscCall(MatGetLocalRows(A, &rows));
  PetscCall(PetscSFCreate(PetscObjectComm((PetscObject)A), halo));
  PetscCall(PetscSFSetGraphLayout(*halo, A->cmap, rows.blocks[GHOST].column_count, NULL, PETSC_COPY_VALUES,
                                  rows.ghost_columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GhostsFetch(PetscSF halo, MPI_Datatype unit, const void *owned, void *ghosts)
{
  PetscInt    count = 0;
  PetscMPIInt bytes;
  char       *items;

  PetscFunctionBegin;
  if (halo) PetscCall(PetscSFGetGraph(halo, NULL, &count, NULL, NULL));
  PetscCallMPI(MPI_Type_size(unit, &bytes));
  PetscCall(PetscMalloc1((size_t)count * (size_t)bytes + 1, &items));
  memcpy(ghosts, &items, sizeof(items));
  if (!halo) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscSFBcastBegin(halo, unit, owned, items, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(halo, unit, owned, items, MPI_REPLACE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GhostsAdd(PetscSF halo, const PetscReal ghosts[], PetscReal owned[])
{
  if (!halo) return PETSC_SUCCESS;
  PetscCall(PetscSFReduceBegin(halo, MPIU_REAL, ghosts, owned, MPIU_SUM));
  return PetscSFReduceEnd(halo, MPIU_REAL, ghosts, owned, MPIU_SUM);
}
