/* A subtype may have any name, so an object is known by a function that its base type's constructor composed on it. */
#pragma once

#include "base/compat.h"

/* The object may be NULL. */
static inline PetscErrorCode HasMark(const void *object, const char mark[], PetscBool *has)
{
  void (*function)(void) = NULL;

  *has = PETSC_FALSE;
  if (object) PetscCall(PetscObjectQueryFunction((PetscObject)object, mark, &function));
  if (function) *has = PETSC_TRUE;
  return PETSC_SUCCESS;
}

static inline void Mark(void)
{
}

/* A constructor sets its mark, and the destructor takes it away. */
static inline PetscErrorCode SetMark(void *object, const char mark[], bool sets)
{
  return PetscObjectComposeFunction((PetscObject)object, mark, sets ? Mark : NULL);
}
