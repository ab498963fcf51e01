/* PCNODEAWARESCHWARZ: a Schwarz preconditioner on ranks or nodes, with a coarse correction from the matrix alone. */
#pragma once

#include <petscksp.h>

#define PCNODEAWARESCHWARZ "nodeawareschwarz"

/*E
  PCNodeAwareSchwarzSubdomain - Which rows make up a subdomain of a `PCNODEAWARESCHWARZ`, apart from its overlap

  Values:
+ `PC_NODEAWARE_SCHWARZ_SUBDOMAIN_RANK` - those of one rank
- `PC_NODEAWARE_SCHWARZ_SUBDOMAIN_NODE` - those of all ranks of one node

  Level: intermediate

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzSetSubdomain()`
E*/
typedef enum {
  PC_NODEAWARE_SCHWARZ_SUBDOMAIN_RANK,
  PC_NODEAWARE_SCHWARZ_SUBDOMAIN_NODE
} PCNodeAwareSchwarzSubdomain;

/*E
  PCNodeAwareSchwarzType - What a `PCNODEAWARESCHWARZ` does with a subdomain's solution on its overlap

  Values:
+ `PC_NODEAWARE_SCHWARZ_TYPE_AUTO`      - the set-up chooses one of the two below
. `PC_NODEAWARE_SCHWARZ_TYPE_RESTRICT`  - it is dropped, as under `PC_ASM_RESTRICT`
- `PC_NODEAWARE_SCHWARZ_TYPE_SYMMETRIC` - it is added to that of the rows' owner, as under `PC_ASM_BASIC`

  Level: intermediate

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzSetType()`, `PCASMType`
E*/
typedef enum {
  PC_NODEAWARE_SCHWARZ_TYPE_AUTO,
  PC_NODEAWARE_SCHWARZ_TYPE_RESTRICT,
  PC_NODEAWARE_SCHWARZ_TYPE_SYMMETRIC
} PCNodeAwareSchwarzType;

/*E
  PCNodeAwareSchwarzCoarse - How a `PCNODEAWARESCHWARZ` combines its coarse correction with the subdomain solves

  Values:
+ `PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE` - it comes between two sweeps over the subdomains, and each step works on
                                                 the residual of the one before
. `PC_NODEAWARE_SCHWARZ_COARSE_ADDITIVE`       - it is added to the result of one sweep
- `PC_NODEAWARE_SCHWARZ_COARSE_NONE`           - there is no coarse level, only one sweep

  Level: intermediate

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzSetCoarse()`
E*/
typedef enum {
  PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE,
  PC_NODEAWARE_SCHWARZ_COARSE_ADDITIVE,
  PC_NODEAWARE_SCHWARZ_COARSE_NONE
} PCNodeAwareSchwarzCoarse;

/*E
  PCNodeAwareSchwarzSmoother - What solves the subdomains of a `PCNODEAWARESCHWARZ`, unless the program has chosen

  Values:
+ `PC_NODEAWARE_SCHWARZ_SMOOTHER_AUTO` - SSOR where it can run, except for scalar stencils and very tight couplings; otherwise ILU
. `PC_NODEAWARE_SCHWARZ_SMOOTHER_ILU`  - incomplete factors, with everything in the working precision
- `PC_NODEAWARE_SCHWARZ_SMOOTHER_SSOR` - symmetric Gauss-Seidel with the matrix in single precision, wherever it can run

  Level: intermediate

.seealso: `PCNODEAWARESCHWARZ`, `PCNodeAwareSchwarzSetSmoother()`
E*/
typedef enum {
  PC_NODEAWARE_SCHWARZ_SMOOTHER_AUTO,
  PC_NODEAWARE_SCHWARZ_SMOOTHER_ILU,
  PC_NODEAWARE_SCHWARZ_SMOOTHER_SSOR
} PCNodeAwareSchwarzSmoother;

PETSC_EXTERN const char *const PCNodeAwareSchwarzSubdomains[];
PETSC_EXTERN const char *const PCNodeAwareSchwarzTypes[];
PETSC_EXTERN const char *const PCNodeAwareSchwarzCoarses[];
PETSC_EXTERN const char *const PCNodeAwareSchwarzSmoothers[];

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
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzSetSmoother(PC, PCNodeAwareSchwarzSmoother);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetSmoother(PC, PCNodeAwareSchwarzSmoother *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzSetTriangularSteps(PC, PetscInt);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetTriangularSteps(PC, PetscInt *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetSubKSP(PC, KSP *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetCoarseKSP(PC, KSP *);
