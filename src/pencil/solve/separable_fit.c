/* Finds the separable operator that is closest to some rows of a matrix. */
#include "pencil/solve/separable.h"

static PetscReal Dot(const Star *left, const Star *right)
{
  PetscReal sum = left->diagonal * right->diagonal;

  for (int axis = 0; axis < 3; axis++)
    sum += left->sides[axis][0] * right->sides[axis][0] + left->sides[axis][1] * right->sides[axis][1];
  return sum;
}

/* Divides by the largest entry, which it gives, so that squares stay in range. */
static PetscReal Normalise(Star *star)
{
  PetscReal largest = PetscAbsReal(star->diagonal);

  for (int face = 0; face < 6; face++) largest = PetscMax(largest, PetscAbsReal(star->sides[face / 2][face % 2]));
  const PetscReal factor = largest > 0 ? 1 / largest : 1;
  star->diagonal *= factor;
  for (int face = 0; face < 6; face++) star->sides[face / 2][face % 2] *= factor;
  return largest;
}

PetscReal StarMisfit(const Star *row, const Star *model, PetscReal *factor)
{
  Star            rest = *row, shape = *model;
  const PetscReal row_size = Normalise(&rest), model_size = Normalise(&shape), square = Dot(&rest, &rest);

  *factor = 1;
  if (row_size == 0 || model_size == 0) return row_size == model_size ? 0 : 1;
  const PetscReal best = Dot(&rest, &shape) / Dot(&shape, &shape);
  *factor              = best * (row_size / model_size);
  rest.diagonal -= best * shape.diagonal;
  for (int face = 0; face < 6; face++) rest.sides[face / 2][face % 2] -= best * shape.sides[face / 2][face % 2];
  return Dot(&rest, &rest) / square;
}

/* Takes one row of the line axis from the operator's row on the centre line, keeping its sum. */
static void FitRow(Separable *model, Star *const lines[3], PetscInt place)
{
  const Star *sample = &lines[model->line_axis][place];
  LineRow    *row    = &model->rows[place];

  *row = (LineRow){sample->sides[model->line_axis][0], sample->diagonal, sample->sides[model->line_axis][1], {0}, 1};
  for (int axis = 0; axis < 3; axis++) {
    if (model->kinds[axis] == LINE_NONE) continue;
    const AxisRow centre = SeparableDifference(model, axis, model->size[axis] / 2);
    row->scales[axis]    = (sample->sides[axis][0] + sample->sides[axis][1]) / (centre.lower + centre.upper);
    row->diagonal -= row->scales[axis] * centre.diagonal;
  }
}

/* Over the centre lines of the two transformed axes, which all meet the middle row of the line axis. */
static PetscReal Misfit(Separable *model, Star *const lines[3])
{
  PetscReal sum = 0, factor;

  FitRow(model, lines, model->size[model->line_axis] / 2);
  for (int axis = 0; axis < 3; axis++) {
    PetscInt point[3] = {model->size[0] / 2, model->size[1] / 2, model->size[2] / 2};

    for (point[axis] = 0; axis != model->line_axis && point[axis] < model->size[axis]; point[axis]++) {
      const Star row = SeparableRow(model, point);

      sum += StarMisfit(&lines[axis][point[axis]], &row, &factor);
    }
  }
  return sum;
}

static PetscReal SidesAcross(const Star *star, int axis)
{
  const PetscReal *first = star->sides[(axis + 1) % 3], *second = star->sides[(axis + 2) % 3];

  return first[0] + first[1] + second[0] + second[1];
}

/* A row's factor shows in its couplings along the other axes. Gives whether weights can make the result symmetric. */
static bool FitStretchedAxis(const Star line[], int axis, PetscInt size, AxisRow rows[])
{
  const Star     *centre = &line[size / 2];
  const PetscReal unit = -(centre->sides[axis][0] + centre->sides[axis][1]), rest = centre->diagonal - unit;
  PetscReal       round_trip = 1;

  if (size < 2 || size > MOST_EIGEN_POINTS || unit == 0) return false;
  for (PetscInt i = 0; i < size; i++) {
    if (SidesAcross(&line[i], axis) == 0) return false;
    const PetscReal factor   = SidesAcross(centre, axis) / SidesAcross(&line[i], axis),
                    diagonal = line[i].diagonal * factor;
    const PetscReal lower = line[i].sides[axis][0] * factor, upper = line[i].sides[axis][1] * factor,
                    sum = lower + upper + diagonal - rest;

    rows[i] =
        (AxisRow){lower / unit,
                  ((PetscAbsReal(sum) > ROW_SUM_TOLERANCE * PetscAbsReal(diagonal) ? sum : 0) - lower - upper) / unit,
                  upper / unit};
  }
  const bool periodic = rows[0].lower != 0 || rows[size - 1].upper != 0;
  for (PetscInt i = 0; i < size - !periodic; i++) {
    if (!(rows[i].upper < 0 && rows[(i + 1) % size].lower < 0)) return false;
    round_trip *= rows[i].upper / rows[(i + 1) % size].lower;
  }
  return !periodic || PetscAbsReal(round_trip - 1) < SEPARABLE_TOLERANCE;
}

/* A later choice must be better by more than rounding. */
static bool IsBetter(PetscReal misfit, PetscReal best)
{
  return misfit < best - SEPARABLE_TOLERANCE * (best + SEPARABLE_TOLERANCE);
}

PetscErrorCode SeparableFit(const PetscInt size[3], Star *const lines[3], bool may_stretch, Separable *model,
                            bool *fits)
{
  PetscReal best = PETSC_MAX_REAL;
  bool      can_stretch[3], has_model = false;

  PetscFunctionBegin;
  PetscCall(SeparableAllocate(size, model));
  for (int axis = 0; axis < 3; axis++)
    can_stretch[axis] = may_stretch && FitStretchedAxis(lines[axis], axis, size[axis], model->stretched[axis]);
  /* Fast transforms first, and of the line axes z, since it needs the fewest transposes. */
  for (int bases = 0; bases <= 2 * may_stretch; bases++) {
    Separable candidate = *model;

    for (candidate.line_axis = 2; candidate.line_axis >= 0; candidate.line_axis--) {
      const int axes[] = {(candidate.line_axis + 1) % 3, (candidate.line_axis + 2) % 3};

      candidate.kinds[candidate.line_axis] = LINE_NONE;
      for (int pair = 0; pair < LINE_KINDS * LINE_KINDS; pair++) {
        const LineKind kinds[] = {(LineKind)(pair / LINE_KINDS), (LineKind)(pair % LINE_KINDS)};
        bool           allowed = (kinds[0] == LINE_EIGEN) + (kinds[1] == LINE_EIGEN) == bases;

        for (int i = 0; i < 2; i++) {
          candidate.kinds[axes[i]] = kinds[i];
          allowed &= kinds[i] == LINE_EIGEN ? can_stretch[axes[i]] : SeparableCanTransform(kinds[i], size[axes[i]]);
        }
        const PetscReal misfit = allowed ? Misfit(&candidate, lines) : 0;
        if (!allowed || (has_model && !IsBetter(misfit, best))) continue;
        best      = misfit;
        *model    = candidate;
        has_model = true;
      }
    }
  }
  const PetscInt length = size[model->line_axis];
  for (PetscInt place = 0; place < length; place++) FitRow(model, lines, place);
  model->line_is_periodic = model->rows[0].lower != 0 || model->rows[length - 1].upper != 0;
  *fits = best <= (PetscReal)(size[0] + size[1] + size[2]) * SEPARABLE_TOLERANCE * SEPARABLE_TOLERANCE;
  PetscFunctionReturn(PETSC_SUCCESS);
}
