/* For state that a call changes although PETSc's own version of it only reads, so that threads may share the object. */
#pragma once

#include <pthread.h>

#include "base/compat.h"

#define PetscCallLocked(lock, ...)                                                                                     \
  do {                                                                                                                 \
    (void)pthread_mutex_lock(lock);                                                                                    \
    const PetscErrorCode status_while_locked = __VA_ARGS__;                                                            \
    (void)pthread_mutex_unlock(lock);                                                                                  \
    PetscCall(status_while_locked);                                                                                    \
  } while (0)
