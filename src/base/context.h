/* A part's own data on one of PETSc's objects. */
#pragma once

#include "base/compat.h"

/* The destructor of a context that owns nothing else. */
static inline PetscErrorCode FreeContext(ContainerArgument argument)
{
  void *context = ContainerContext(argument);

  return PetscFree(context);
}

/* Not collective. Gives the context through a pointer to a pointer, and composes a zeroed one if there is none. */
static inline PetscErrorCode GetOrComposeContext(PetscObject object, const char key[], size_t bytes,
                                                 PetscErrorCode (*destroy)(ContainerArgument), void *result)
{
  void *context;

  PetscCall(PetscObjectContainerQuery(object, key, &context));
  if (!context) {
    PetscCall(PetscCalloc1(bytes, (char **)&context));
    PetscCall(ComposeLocally(object, key, context, destroy));
  }
  memcpy(result, &context, sizeof(context));
  return PETSC_SUCCESS;
}
