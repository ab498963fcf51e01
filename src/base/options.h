/* Integer options. PETSc's own readers silently cut a number that does not fit down to its low bits. */
#pragma once

#include <errno.h>

#include "base/compat.h"

/* For an option of one integer or a list. Words that are no numbers are left to PETSc. */
static inline PetscErrorCode OptionsCheckIntegers(OptionItems PetscOptionsObject, const char name[])
{
  const char *text = NULL;

  PetscFunctionBegin;
  PetscCall(PetscOptionsFindPair(PetscOptionsObject->options, PetscOptionsObject->prefix, name, &text, NULL));
  for (const char *rest = text; rest && *rest;) {
    char *end;

    errno                  = 0;
    const long long number = strtoll(rest, &end, 10);
    PetscCheck(errno != ERANGE && number == (PetscInt)number, PetscOptionsObject->comm, PETSC_ERR_ARG_OUTOFRANGE,
               "%s %s does not fit this PETSc's %d-bit integers", name, text, (int)(8 * sizeof(PetscInt)));
    rest = end > rest ? end : rest + 1;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The value comes in as the default. */
static inline PetscErrorCode OptionsReadInteger(OptionItems PetscOptionsObject, const char name[], const char text[],
                                                const char setter[], PetscInt lowest, PetscInt highest, PetscInt *value)
{
  PetscBool set;

  PetscFunctionBegin;
  PetscCall(OptionsCheckIntegers(PetscOptionsObject, name));
  PetscCall(PetscOptionsInt(name, text, setter, *value, value, &set));
  PetscCheck(!set || *value >= lowest, PetscOptionsObject->comm, PETSC_ERR_ARG_OUTOFRANGE,
             "%s %" PetscInt_FMT " must be at least %" PetscInt_FMT, name, *value, lowest);
  PetscCheck(!set || *value <= highest, PetscOptionsObject->comm, PETSC_ERR_ARG_OUTOFRANGE,
             "%s %" PetscInt_FMT " must be at most %" PetscInt_FMT, name, *value, highest);
  PetscFunctionReturn(PETSC_SUCCESS);
}
