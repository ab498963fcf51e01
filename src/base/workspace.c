#include "base/workspace.h"

static _Thread_local int     depth;
static _Thread_local Scratch kept[SCRATCH_KINDS];

void WorkSpaceOpen(void)
{
  depth++;
}

PetscErrorCode WorkSpaceClose(void)
{
  if (--depth) return PETSC_SUCCESS;
  for (ScratchKind kind = 0; kind < SCRATCH_KINDS; kind++) {
    Scratch scratch = ScratchTake(kind);

    PetscCall(PetscFree(scratch.memory));
  }
  return PETSC_SUCCESS;
}

Scratch ScratchTake(ScratchKind kind)
{
  const Scratch scratch = kept[kind];

  kept[kind] = (Scratch){0};
  return scratch;
}

PetscErrorCode ScratchReserve(Scratch *scratch, size_t bytes)
{
  if (bytes <= scratch->bytes) return PETSC_SUCCESS;
  PetscCall(PetscRealloc(bytes, &scratch->memory));
  scratch->bytes = bytes;
  return PETSC_SUCCESS;
}

PetscErrorCode ScratchGiveBack(ScratchKind kind, Scratch *scratch)
{
  Scratch unwanted = *scratch;

  if (depth && scratch->bytes > kept[kind].bytes) {
    unwanted   = kept[kind];
    kept[kind] = *scratch;
  }
  *scratch = (Scratch){0};
  return PetscFree(unwanted.memory);
}
