/* The data of PCPENCILPOISSON, and what differs between applying it on the host and on a device. */
#pragma once

#include <petsc/private/pcimpl.h>

#include "dm/pencilimpl.h"
#include "pc/poisson/gridoperator.h"
#include "pencil/fft/pipeline.h"

/* The coefficients on a device. Starts as zero. */
typedef struct {
  Buffer      row_factors, column_factors, plane_factors;
  Buffer      pin_rows, pin_factors, pin_values;
  LineFactors lines;
  bool        has_zero_pivot;
} PoissonResident;

/* It is kept while the grid and the kinds of its boundaries stay. */
typedef struct {
  Pipeline       *pipeline;
  Move           *moves[2];          /* from the vectors' layout to the first pencils, and back */
  bool            starts_in_pencils; /* on all ranks, so that those would only copy */
  MoveRequest    *request;
  WorkArray       scaled, points, modes;
  Layout          mode_layout;
  PetscReal      *eigenvalues[3];
  Vec             residual;
  PoissonResident resident;
} PoissonPlan;

typedef struct PoissonOps PoissonOps;

typedef struct {
  const PoissonOps *ops;
  PlannerSettings   planner;
  GridOperator      grid;
  bool              usable, singular;
  PetscObjectId     dm_id;
  PoissonPlan       plan;
} PC_PencilPoisson;

typedef PetscErrorCode PoissonRowsFn(PC_PencilPoisson *poisson, const PetscScalar b[], PetscScalar x[]);

struct PoissonOps {
  const PencilOps *pencil;
  PetscErrorCode (*take_coefficients)(PC_PencilPoisson *poisson);
  PoissonRowsFn *scale_rows;   /* by the row factors */
  PoissonRowsFn *solve_planes; /* those outside the active box; it zeroes the others */
  PoissonRowsFn *solve_pins;   /* it leaves the other rows */
  PetscErrorCode (*scale_columns)(PC_PencilPoisson *poisson, PetscScalar x[]);
  PetscErrorCode (*solve_modes)(PC_PencilPoisson *poisson, bool *zero_pivot);
};

/* poisson_host.c and poisson_device.c */
extern const PoissonOps host_poisson_ops, device_poisson_ops;
PetscErrorCode          PoissonResidentDestroy(PoissonResident *resident);

/* poisson_apply.c */
LineSystems    PoissonModeSystems(PC_PencilPoisson *poisson);
PetscErrorCode PCApply_PencilPoisson(PC pc, Vec b, Vec x);

static inline size_t PoissonRowCount(const PC_PencilPoisson *poisson)
{
  return (size_t)poisson->grid.layouts[poisson->grid.rank].points;
}

static inline bool PoissonIsWhole(const GridOperator *grid)
{
  return !memcmp(grid->active.count, grid->size, sizeof(grid->size));
}

/* Whether an application starts with the rows that their diagonals solve. */
static inline bool PoissonKnowsRows(const GridOperator *grid)
{
  return !PoissonIsWhole(grid) || grid->couples_to_known;
}
