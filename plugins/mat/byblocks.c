/*
  A parallel product through the blocks' own operations, called as AIJ calls them. It serves a rank on which a block
  is a subtype or has an operation of the program's. The halo travels as on the other ranks, which need not know.
*/
#include "mat/distdiagimpl.h"
#include "vec/vecdevice.h"

typedef struct {
  Mat   diagonal, off_diagonal;
  Halo *halo;
  Vec   ghosts;
  bool  on_device;
} Blocks;

static PetscErrorCode Multiply(const Blocks *blocks, Vec x, Vec addend, Vec y)
{
  const bool   on_device = blocks->on_device;
  PetscScalar *owned, *ghosts;

  PetscFunctionBegin;
  PetscCall(VecGetArrayOn(x, on_device, ACCESS_READ, &owned));
  PetscCall(VecGetArrayOn(blocks->ghosts, on_device, ACCESS_WRITE, &ghosts));
  const SFCall fetch = {SF_BROADCAST, MPIU_SCALAR, owned, ghosts, MPI_REPLACE};
  PetscCall(HaloBeginOn(blocks->halo, on_device, fetch));
  if (addend) PetscUseTypeMethod(blocks->diagonal, multadd, x, addend, y);
  else PetscUseTypeMethod(blocks->diagonal, mult, x, y);
  PetscCall(HaloEndOn(blocks->halo, on_device, fetch));
  PetscCall(VecRestoreArrayOn(blocks->ghosts, on_device, ACCESS_WRITE, &ghosts));
  PetscCall(VecRestoreArrayOn(x, on_device, ACCESS_READ, &owned));
  PetscUseTypeMethod(blocks->off_diagonal, multadd, blocks->ghosts, y, y);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyTransposed(const Blocks *blocks, Vec x, Vec addend, Vec y)
{
  const bool   on_device = blocks->on_device;
  PetscScalar *owned, *ghosts;

  PetscFunctionBegin;
  PetscUseTypeMethod(blocks->off_diagonal, multtranspose, x, blocks->ghosts);
  if (addend) PetscUseTypeMethod(blocks->diagonal, multtransposeadd, x, addend, y);
  else PetscUseTypeMethod(blocks->diagonal, multtranspose, x, y);
  PetscCall(VecGetArrayOn(blocks->ghosts, on_device, ACCESS_READ, &ghosts));
  PetscCall(VecGetArrayOn(y, on_device, ACCESS_UPDATE, &owned));
  const SFCall give_back = {SF_REDUCE, MPIU_SCALAR, ghosts, owned, MPIU_SUM};
  PetscCall(HaloBeginOn(blocks->halo, on_device, give_back));
  PetscCall(HaloEndOn(blocks->halo, on_device, give_back));
  PetscCall(VecRestoreArrayOn(y, on_device, ACCESS_UPDATE, &owned));
  PetscCall(VecRestoreArrayOn(blocks->ghosts, on_device, ACCESS_READ, &ghosts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatMPIDistDiagMultiplyByBlocks(Mat A, ProductKind kind, Vec x, Vec addend, Vec y)
{
  Mat_DistDiag *context;
  Usage        *usage;

  PetscFunctionBegin;
  PetscCall(MatDistDiagGetContext(A, &context));
  PetscCall(MatDistDiagGetUsage(A, kind, 1, &usage));
  const double started = UsageClock(usage);
  Blocks       blocks  = {.halo = &context->halo, .on_device = context->settings.executor->on_device};
  PetscCall(MatMPIAIJGetBlocks(A, &blocks.diagonal, &blocks.off_diagonal, NULL));
  PetscCall(HaloUpdate(blocks.halo, A, &context->settings.halo));
  if (!blocks.halo->ghost_vector) PetscCall(MatCreateVecs(blocks.off_diagonal, &blocks.halo->ghost_vector, NULL));
  blocks.ghosts = blocks.halo->ghost_vector;
  PetscCall((kind == PRODUCT_TRANSPOSED ? MultiplyTransposed : Multiply)(&blocks, x, addend, y));
  PetscCall(MatDistDiagRecordCall(A, kind, usage, started));
  PetscFunctionReturn(PETSC_SUCCESS);
}
