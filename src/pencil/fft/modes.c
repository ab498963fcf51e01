/* The mathematics of each kind of line transform. */
#include "pencil/fft/lines.h"

const char *const planner_efforts[EFFORT_COUNT] = {"estimate", "measure", "patient", "exhaustive"};

/* It is also the period of the line, once extended by its symmetries. */
double LineNorm(LineKind kind, PetscInt length)
{
  if (kind == LINE_NONE || kind == LINE_EIGEN) return 1;
  if (kind == LINE_FOURIER) return (double)length;
  return 2 * ((double)length + (kind == LINE_SINE_VERTEX) - (kind == LINE_COSINE_VERTEX));
}

double LineWavenumber(LineKind kind, PetscInt length, PetscInt mode)
{
  if (kind == LINE_FOURIER) return (double)(mode <= length / 2 ? mode : mode - length);
  if (kind == LINE_SINE || kind == LINE_SINE_VERTEX) return (double)mode + 1;
  return kind == LINE_NONE || kind == LINE_COSINE || kind == LINE_COSINE_VERTEX ? (double)mode : (double)mode + 0.5;
}

double LineEigenvalue(LineKind kind, PetscInt length, PetscInt mode)
{
  const double root =
      kind == LINE_NONE ? 0 : 2 * sin(M_PI * LineWavenumber(kind, length, mode) / LineNorm(kind, length));

  return root * root;
}

PetscInt LineModeCount(const LineShape *shape)
{
  return shape->halves ? shape->kept / 2 + 1 : shape->kept;
}

/* Of an even number of kept modes, the highest has no partner, so it is dropped too. */
ModeRanges LineModeRanges(const LineShape *shape)
{
  const PetscInt all = shape->halves ? shape->length / 2 + 1 : shape->length, kept = shape->kept;

  if (kept == shape->length) return (ModeRanges){all, 0, all, 0};
  const PetscInt upper = shape->halves ? 0 : (kept - 1) / 2;
  return (ModeRanges){kept / 2 + 1, upper, (kept + 1) / 2, all - upper - (kept + 1) / 2};
}
