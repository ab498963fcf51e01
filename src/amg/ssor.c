/* The sweeps, with the matrix as I + L + U. Each reads the triangles three times, which gives the residual too. */
#include "amg/ssor.h"

/* In the order of the sweep, and scaled. */
typedef struct {
  PetscScalar *b, *x, *half_way, *rest;
} Vectors;

static Vectors GetVectors(const Ssor *ssor)
{
  const size_t length = ssor->place_count;

  return (Vectors){ssor->work, ssor->work + length, ssor->work + 2 * length, ssor->work + 3 * length};
}

static PetscErrorCode Relax(const Ssor *ssor, bool transposed, int side, Relaxation task)
{
  const TriangleKernels *kernels  = ssor->executor->triangles;
  const int              stored   = side != transposed;
  const ColoredTriangle  triangle = {.is_upper    = stored == UPPER,
                                     .slice_count = ssor->slices.count,
                                     .place_count = ssor->place_count,
                                     .index_count = ssor->indices[stored].count,
                                     .value_count = ssor->values[stored].count,
                                     .slices      = ssor->slices.items,
                                     .indices     = ssor->indices[stored].items,
                                     .values      = ssor->values[stored].items};

  (transposed ? kernels->relax_transposed : kernels->relax)(&triangle, task);
  return PetscLogFlops(2.0 * (double)triangle.value_count);
}

/* The factor of an equation. That of an unknown is the transposed matrix's. */
static inline PetscReal RowScaleOf(const Ssor *ssor, bool transposed, PetscInt row)
{
  return transposed ? PetscAbsReal(ssor->scales[row]) : ssor->scales[row];
}

PetscErrorCode SsorPresmooth(const Ssor *ssor, bool transposed, const PetscScalar b[], PetscScalar x[],
                             PetscScalar residual[])
{
  const Vectors   own    = GetVectors(ssor);
  const PetscInt *places = ssor->places;

  PetscFunctionBegin;
  for (PetscInt row = 0; row < ssor->row_count; row++) own.b[places[row]] = RowScaleOf(ssor, transposed, row) * b[row];
  PetscCall(Relax(ssor, transposed, LOWER, (Relaxation){own.b, NULL, own.half_way, own.half_way, 0}));
  PetscCall(Relax(ssor, transposed, UPPER, (Relaxation){own.half_way, NULL, own.x, own.x, 0}));
  /* (I + U) x is the half-way iterate. */
  PetscCall(Relax(ssor, transposed, LOWER, (Relaxation){own.b, own.half_way, own.x, own.rest, -1}));
  for (PetscInt row = 0; row < ssor->row_count; row++) {
    x[row]        = RowScaleOf(ssor, !transposed, row) * own.x[places[row]];
    residual[row] = own.rest[places[row]] / RowScaleOf(ssor, transposed, row);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SsorPostsmooth(const Ssor *ssor, bool transposed, const PetscScalar b[], PetscScalar x[])
{
  const Vectors   own       = GetVectors(ssor);
  const PetscInt *places    = ssor->places;
  bool            is_finite = true;

  PetscFunctionBegin;
  for (PetscInt row = 0; row < ssor->row_count; row++) {
    own.b[places[row]] = RowScaleOf(ssor, transposed, row) * b[row];
    own.x[places[row]] = x[row] / RowScaleOf(ssor, !transposed, row);
  }
  PetscCall(Relax(ssor, transposed, UPPER, (Relaxation){NULL, NULL, own.x, own.rest, 0}));
  PetscCall(Relax(ssor, transposed, LOWER, (Relaxation){own.b, own.rest, own.half_way, own.half_way, 1}));
  /* b - L half_way is half_way - rest. */
  PetscCall(Relax(ssor, transposed, UPPER, (Relaxation){own.half_way, own.rest, own.x, own.x, -1}));
  for (PetscInt row = 0; row < ssor->row_count; row++) {
    x[row] = RowScaleOf(ssor, !transposed, row) * own.x[places[row]];
    is_finite &= PetscAbsScalar(x[row]) <= PETSC_MAX_REAL;
  }
  /* Padding reads old values, and would carry a NaN into later sweeps. */
  if (!is_finite) PetscCall(PetscArrayzero(ssor->work, SSOR_WORK_VECTORS * ssor->place_count));
  PetscFunctionReturn(PETSC_SUCCESS);
}
