/* Keeps the first message of an error, and the traceback off the screen. */
#pragma once

#include "base/compat.h"

typedef struct {
  char message[512];
} Refusal;

static inline PetscErrorCode KeepRefusal(MPI_Comm comm, int line, const char *function, const char *file,
                                         PetscErrorCode code, PetscErrorType type, const char *message, void *context)
{
  Refusal *refusal = context;

  if (!refusal->message[0]) (void)snprintf(refusal->message, sizeof(refusal->message), "%s", message ? message : "");
  return code;
}
