/*
  A parallel product through the blocks' own operations, called as AIJ calls them. It serves a rank on which a block
  is a subtype or has an operation of the program's. The halo travels as on the other ranks, which need not know.
*/
#include "mat/distdiagimpl.h"

typedef struct {
  Mat                diagonal, off_diagonal;
  Scatter           *scatter;
  Vec                ghosts;
  const MemorySpace *space;
} Blocks;

static PetscErrorCode Multiply(const Blocks *blocks, Vec x, Vec addend, Vec y)
{
  PetscScalar *owned, *ghosts;

  PetscFunctionBegin;
  PetscCall(blocks->space->get_array(x, ACCESS_READ, &owned));
  PetscCall(blocks->space->get_array(blocks->ghosts, ACCESS_WRITE, &ghosts));
  const SFCall fetch = {SF_BROADCAST, MPIU_SCALAR, owned, ghosts, MPI_REPLACE};
  PetscCall(ScatterBegin(blocks->scatter, fetch));
  if (addend) PetscUseTypeMethod(blocks->diagonal, multadd, x, addend, y);
  else PetscUseTypeMethod(blocks->diagonal, mult, x, y);
  PetscCall(ScatterEnd(blocks->scatter, fetch));
  PetscCall(blocks->space->restore_array(blocks->ghosts, ACCESS_WRITE, &ghosts));
  PetscCall(blocks->space->restore_array(x, ACCESS_READ, &owned));
  PetscUseTypeMethod(blocks->off_diagonal, multadd, blocks->ghosts, y, y);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyTransposed(const Blocks *blocks, Vec x, Vec addend, Vec y)
{
  PetscScalar *owned, *ghosts;

  PetscFunctionBegin;
  PetscUseTypeMethod(blocks->off_diagonal, multtranspose, x, blocks->ghosts);
  if (addend) PetscUseTypeMethod(blocks->diagonal, multtransposeadd, x, addend, y);
  else PetscUseTypeMethod(blocks->diagonal, multtranspose, x, y);
  PetscCall(blocks->space->get_array(blocks->ghosts, ACCESS_READ, &ghosts));
  PetscCall(blocks->space->get_array(y, ACCESS_UPDATE, &owned));
  PetscCall(ScatterRun(blocks->scatter, (SFCall){SF_REDUCE, MPIU_SCALAR, ghosts, owned, MPIU_SUM}));
  PetscCall(blocks->space->restore_array(y, ACCESS_UPDATE, &owned));
  PetscCall(blocks->space->restore_array(blocks->ghosts, ACCESS_READ, &ghosts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMPIDistDiagMultiplyBlockwise(Mat A, ProductKind kind, Vec x, Vec addend, Vec y)
{
  Mat_DistDiag *context = MatDistDiagContext(A);
  Usage        *usage;

  PetscFunctionBegin;
  PetscCall(MatDistDiagGetUsage(A, kind, 1, &usage));
  const double started = UsageClock(usage);
  Halo        *halo    = &context->halo;
  Blocks       blocks  = {.space = context->placement->space};
  PetscCall(MatMPIAIJGetBlocks(A, &blocks.diagonal, &blocks.off_diagonal, NULL));
  PetscCall(HaloUpdate(halo, A, &context->settings.halo));
  if (!halo->ghost_vector) PetscCall(MatCreateVecs(blocks.off_diagonal, &halo->ghost_vector, NULL));
  PetscCall(HaloGetScatter(halo, blocks.space, &blocks.scatter, NULL));
  blocks.ghosts = halo->ghost_vector;
  PetscCall((kind == PRODUCT_TRANSPOSED ? MultiplyTransposed : Multiply)(&blocks, x, addend, y));
  PetscCall(MatDistDiagRecordCall(A, kind, usage, started));
  PetscCall(MatDistDiagCheckDevice(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}
