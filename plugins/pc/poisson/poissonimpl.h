/* The data of PCPENCILPOISSON, which reads a matrix and hands its model to the solver of src/pencil/solve. */
#pragma once

#include <petsc/private/pcimpl.h>

#include "dm/pencilimpl.h"
#include "pc/poisson/gridoperator.h"
#include "pencil/solve/poisson.h"

typedef struct {
  const MemorySpace *space;
  PlannerSettings    planner;
  GridOperator       grid;
  bool               usable;
  PetscObjectId      dm_id;
  PetscInt           solver_count;
  PoissonSolver    **solvers;   /* for each unknown of a point */
  Vec                work;      /* like the matrix's */
  Vec                parts[2];  /* one unknown of the right-hand side and of the solution, if there are several */
  KSP                unchecked; /* a solve has begun whose right-hand side may be inconsistent */
} PC_PencilPoisson;

/* poisson_apply.c */
PetscErrorCode PCApply_PencilPoisson(PC pc, Vec b, Vec x);
PetscErrorCode PCApplyTranspose_PencilPoisson(PC pc, Vec b, Vec x);
PetscErrorCode PCPreSolve_PencilPoisson(PC pc, KSP ksp, Vec b, Vec x);
PetscErrorCode PCPostSolve_PencilPoisson(PC pc, KSP ksp, Vec b, Vec x);
