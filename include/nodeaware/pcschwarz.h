/* PCNODEAWARESCHWARZ: a Schwarz preconditioner on ranks or nodes, with a coarse correction from the matrix alone. */
#pragma once

#include <petscksp.h>

#define PCNODEAWARESCHWARZ "nodeawareschwarz"

typedef enum {
  PC_NODEAWARE_SCHWARZ_SUBDOMAIN_RANK,
  PC_NODEAWARE_SCHWARZ_SUBDOMAIN_NODE
} PCNodeAwareSchwarzSubdomain;

/* What becomes of a subdomain's solution on its overlap. */
typedef enum {
  PC_NODEAWARE_SCHWARZ_TYPE_AUTO,
  PC_NODEAWARE_SCHWARZ_TYPE_RESTRICT, /* it is dropped, as under PC_ASM_RESTRICT */
  PC_NODEAWARE_SCHWARZ_TYPE_SYMMETRIC /* it is added to its owner's, as under PC_ASM_BASIC */
} PCNodeAwareSchwarzType;

typedef enum {
  PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE,
  PC_NODEAWARE_SCHWARZ_COARSE_ADDITIVE,
  PC_NODEAWARE_SCHWARZ_COARSE_NONE
} PCNodeAwareSchwarzCoarse;

PETSC_EXTERN const char *const PCNodeAwareSchwarzSubdomains[];
PETSC_EXTERN const char *const PCNodeAwareSchwarzTypes[];
PETSC_EXTERN const char *const PCNodeAwareSchwarzCoarses[];

PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzSetSubdomain(PC, PCNodeAwareSchwarzSubdomain);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetSubdomain(PC, PCNodeAwareSchwarzSubdomain *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzSetOverlap(PC, PetscInt);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetOverlap(PC, PetscInt *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzSetType(PC, PCNodeAwareSchwarzType);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetType(PC, PCNodeAwareSchwarzType *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzSetL1(PC, PetscBool);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetL1(PC, PetscBool *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzSetCoarse(PC, PCNodeAwareSchwarzCoarse);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetCoarse(PC, PCNodeAwareSchwarzCoarse *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzSetCoarseWeight(PC, PetscReal);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetCoarseWeight(PC, PetscReal *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzSetCoarseLimit(PC, PetscInt);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetCoarseLimit(PC, PetscInt *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetSubKSP(PC, KSP *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetCoarseKSP(PC, KSP *);
