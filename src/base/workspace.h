/* The large temporaries of a set-up. A fresh page costs as much as filling it several times, so they are used again. */
#pragma once

#include "base/compat.h"

typedef enum {
  SCRATCH_ROWS,
  SCRATCH_COLUMNS,
  SCRATCH_VALUES,
  SCRATCH_KINDS
} ScratchKind;

/* The memory is PetscMalloc()'s, so its holder may also keep it for good. */
typedef struct {
  void  *memory;
  size_t bytes;
} Scratch;

/* They nest. Between them this thread keeps what is given back, and the last close frees it. */
void           WorkSpaceOpen(void);
PetscErrorCode WorkSpaceClose(void);

/* What is kept of this kind, which may be nothing. */
Scratch ScratchTake(ScratchKind kind);
/* Keeps the contents. */
PetscErrorCode ScratchReserve(Scratch *scratch, size_t bytes);
PetscErrorCode ScratchGiveBack(ScratchKind kind, Scratch *scratch);
