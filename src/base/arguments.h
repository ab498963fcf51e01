/* Checks of a public function's arguments. Unlike PETSc's own, they also run in optimised builds. */
#pragma once

#include <petsc/private/petscimpl.h>

#include "base/compat.h"

static inline bool HasClass(const void *argument, PetscClassId expected)
{
  return ((PetscObject)argument)->classid == expected;
}

/* A type's name alone does not tell: "pencil" names both a DM and a Vec. */
static inline PetscErrorCode CheckClass(const void *argument, PetscClassId expected, const char name[])
{
  PetscCheck(argument, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The %s must not be NULL", name);
  PetscCheck(HasClass(argument, expected), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "The %s is an object of another class",
             name);
  return PETSC_SUCCESS;
}

static inline PetscErrorCode CheckCommunicator(MPI_Comm comm)
{
  PetscCheck(comm != MPI_COMM_NULL, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The communicator must not be MPI_COMM_NULL");
  return PETSC_SUCCESS;
}
