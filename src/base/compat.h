/* Every difference between PETSc versions lives here. */
#pragma once

#include <petscsys.h>

#if PETSC_VERSION_LT(3, 22, 0)
  #error "nodeaware needs PETSc 3.22 or later"
#endif

#if PETSC_VERSION_GE(3, 23, 0)
typedef PetscOptionItems OptionItems;
#else
typedef PetscOptionItems *OptionItems;
#endif

/* A container's destructor takes the context itself, its address, or its address as a plain pointer. */
#if PETSC_VERSION_GE(3, 25, 0)
typedef void *ContainerArgument;
#elif PETSC_VERSION_GE(3, 23, 0)
typedef void            **ContainerArgument;
#else
typedef void *ContainerArgument;
#endif

static inline void *ContainerContext(ContainerArgument argument)
{
  return PETSC_VERSION_GE(3, 23, 0) ? *(void **)argument : (void *)argument;
}

#if PETSC_VERSION_LT(3, 23, 0)
  #define PetscContainerSetCtxDestroy PetscContainerSetUserDestroy
#endif

/* Not collective, unlike PetscObjectContainerCompose(), which takes a tag from the object's communicator. */
static inline PetscErrorCode ComposeLocally(PetscObject object, const char key[], void *context,
                                            PetscErrorCode (*destroy)(ContainerArgument))
{
  PetscContainer container;

  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
  PetscCall(PetscContainerSetPointer(container, context));
  PetscCall(PetscContainerSetCtxDestroy(container, destroy));
  PetscCall(PetscObjectCompose(object, key, (PetscObject)container));
  return PetscContainerDestroy(&container);
}

/* The destructor of a product's data changed in the same way, later. */
typedef void *ProductArgument;

static inline void *ProductContext(ProductArgument argument)
{
  return PETSC_VERSION_GE(3, 25, 0) ? *(void **)argument : argument;
}

/* Gives NULL where PETSc does not show a parallel matrix's scatter. */
#if PETSC_VERSION_GE(3, 26, 0)
  #define MatGetScatterIfPossible MatGetMultPetscSF
#else
  #define MatGetScatterIfPossible(matrix, scatter) (*(scatter) = NULL, PETSC_SUCCESS)
#endif

#if PETSC_VERSION_GE(3, 24, 0)
  #define PCSetMatApplyTransposeIfPossible(pc, apply) ((pc)->ops->matapplytranspose = (apply))
#else
  #define PCSetMatApplyTransposeIfPossible(pc, apply) ((void)(apply))
#endif
