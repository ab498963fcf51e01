/* MatShift() on a parallel matrix, which every implicit time step calls. AIJ sets each diagonal entry by a call. */
#include "mat/assembly/assembly.h"
#include "mat/fill.h"

/* Returns false if a row has no diagonal entry. */
static bool FindDiagonal(const CsrMatrix *block, PetscInt places[])
{
  for (PetscInt row = 0; row < block->row_count; row++)
    if ((places[row] = CsrFindEntry(block, row, row)) < 0) return false;
  return true;
}

PetscErrorCode MatShift_MPIDistDiag(Mat A, PetscScalar shift)
{
  Mat       parts[2];
  BlockPair pair;
  Rows      blocks[2];
  PetscInt *places;
  struct {
    int64_t objections, nonzero_state;
  } sums = {1, 0};

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(A->rmap->n, &places));
  if (MatIsPlainAij(A, &mpiaij_parent) && A->rmap->rstart == A->cmap->rstart) {
    PetscCall(MatAIJGetBlocks(A, parts, NULL));
    PetscCall(MatGetLocalRows(A, &pair));
    /* For an empty block AIJ preallocates again, which counts as a new pattern. */
    sums.objections    = !A->rmap->n || !FindDiagonal(&pair.blocks[OWNED], places);
    sums.nonzero_state = parts[OWNED]->nonzerostate + parts[GHOST]->nonzerostate;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &sums, 2, MPI_INT64_T, MPI_SUM, PetscObjectComm((PetscObject)A)));
  /* AIJ's routine may set the nonzero state to that sum, and a preconditioner would then start afresh. */
  if (sums.objections || sums.nonzero_state != A->nonzerostate) {
    PetscCall(PetscFree(places));
    PetscFunctionReturn(mpiaij_parent.ops.shift(A, shift));
  }
  PetscCall(MatGetWritableRows(A, blocks));
  for (PetscInt row = 0; row < A->rmap->n; row++) blocks[OWNED].values[places[row]] += shift;
  PetscCall(MatRestoreWritableRows(A, blocks));
  PetscCall(PetscFree(places));
  PetscCall(PetscLogFlops(A->rmap->n));
  PetscCall(MatAssembleLocally(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}
