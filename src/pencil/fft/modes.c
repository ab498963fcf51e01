/* The mathematics of each kind of line transform. */
#include "pencil/fft/lines.h"

const char *const planner_efforts[EFFORT_COUNT] = {"estimate", "measure", "patient", "exhaustive"};

static bool IsPeriodic(LineKind kind)
{
  return kind == LINE_FOURIER || kind == LINE_PERIODIC;
}

/* It is also the period of the line, once extended by its symmetries. */
double LineNorm(LineKind kind, PetscInt length)
{
  if (kind == LINE_NONE) return 1;
  if (IsPeriodic(kind)) return (double)length;
  return 2 * ((double)length + (kind == LINE_SINE_VERTEX) - (kind == LINE_COSINE_VERTEX));
}

double LineWavenumber(LineKind kind, PetscInt length, PetscInt mode)
{
  if (IsPeriodic(kind)) return (double)(mode <= length / 2 ? mode : mode - length);
  if (kind == LINE_SINE || kind == LINE_SINE_VERTEX) return (double)mode + 1;
  return kind == LINE_NONE || kind == LINE_COSINE || kind == LINE_COSINE_VERTEX ? (double)mode : (double)mode + 0.5;
}

double LineEigenvalue(LineKind kind, PetscInt length, PetscInt mode)
{
  const double root =
      kind == LINE_NONE ? 0 : 2 * sin(M_PI * LineWavenumber(kind, length, mode) / LineNorm(kind, length));

  return root * root;
}
