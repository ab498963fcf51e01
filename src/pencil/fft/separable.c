#include "pencil/fft/separable.h"

/* An end row of the second difference is (diagonal, -inward). */
typedef struct {
  PetscReal diagonal, inward;
} End;

static const End cell_neumann = {1, 1}, cell_dirichlet = {3, 1}, vertex_neumann = {2, 2}, vertex_dirichlet = {2, 1};

static const struct {
  const End  *ends[2];
  const char *name;
} boundaries[LINE_KINDS] = {
    [LINE_NONE]               = {{NULL, NULL}, "one point"},
    [LINE_COSINE]             = {{&cell_neumann, &cell_neumann}, "Neumann, cell-centred"},
    [LINE_SINE]               = {{&cell_dirichlet, &cell_dirichlet}, "Dirichlet, cell-centred"},
    [LINE_COSINE_VERTEX]      = {{&vertex_neumann, &vertex_neumann}, "Neumann, vertex-centred"},
    [LINE_SINE_VERTEX]        = {{&vertex_dirichlet, &vertex_dirichlet}, "Dirichlet, vertex-centred"},
    [LINE_COSINE_SINE]        = {{&cell_neumann, &cell_dirichlet}, "Neumann and Dirichlet, cell-centred"},
    [LINE_SINE_COSINE]        = {{&cell_dirichlet, &cell_neumann}, "Dirichlet and Neumann, cell-centred"},
    [LINE_COSINE_SINE_VERTEX] = {{&vertex_neumann, &vertex_dirichlet}, "Neumann and Dirichlet, vertex-centred"},
    [LINE_SINE_COSINE_VERTEX] = {{&vertex_dirichlet, &vertex_neumann}, "Dirichlet and Neumann, vertex-centred"},
    [LINE_PERIODIC]           = {{NULL, NULL}, "periodic"}};

const char *SeparableDescribeEnds(LineKind kind)
{
  return boundaries[kind].name;
}

/* NULL for a point inside. */
static const End *EndAt(const Separable *model, int axis, PetscInt place)
{
  return place == 0 || place == model->size[axis] - 1 ? boundaries[model->kinds[axis]].ends[place > 0] : NULL;
}

/* Sets the two couplings of the second difference, and gives its diagonal. */
static PetscReal Difference(const Separable *model, int axis, PetscInt place, PetscReal sides[2])
{
  const End *end = EndAt(model, axis, place);

  sides[0] = sides[1] = model->kinds[axis] == LINE_NONE || end ? 0 : -1;
  if (end) sides[place == 0] = -end->inward;
  return end ? end->diagonal : -2 * sides[0];
}

Star SeparableRow(const Separable *model, const PetscInt point[3])
{
  const LineRow *line = &model->rows[point[model->line_axis]];
  Star           row  = {.diagonal = line->diagonal};

  for (int axis = 0; axis < 3; axis++) {
    row.diagonal += line->scales[axis] * Difference(model, axis, point[axis], row.sides[axis]);
    for (int side = 0; side < 2; side++) row.sides[axis][side] *= line->scales[axis];
  }
  row.sides[model->line_axis][0] = line->lower;
  row.sides[model->line_axis][1] = line->upper;
  return row;
}

PetscReal SeparableSymmetriser(const Separable *model, const PetscInt point[3])
{
  PetscReal factor = 1;

  for (int axis = 0; axis < 3; axis++)
    if (EndAt(model, axis, point[axis]) == &vertex_neumann) factor /= 2;
  return factor;
}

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

  *row = (LineRow){sample->sides[model->line_axis][0], sample->diagonal, sample->sides[model->line_axis][1], {0}};
  for (int axis = 0; axis < 3; axis++) {
    PetscReal       sides[2];
    const PetscReal diagonal = Difference(model, axis, model->size[axis] / 2, sides);

    if (model->kinds[axis] == LINE_NONE) continue;
    row->scales[axis] = (sample->sides[axis][0] + sample->sides[axis][1]) / (sides[0] + sides[1]);
    row->diagonal -= row->scales[axis] * diagonal;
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

static bool CanTransform(LineKind kind, PetscInt size)
{
  return kind != LINE_FOURIER && (kind == LINE_NONE) == (size == 1);
}

PetscErrorCode SeparableFit(const PetscInt size[3], Star *const lines[3], Separable *model)
{
  Separable candidate = {.size = {size[0], size[1], size[2]}};
  PetscReal best      = PETSC_MAX_REAL;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(PetscMax(size[0], PetscMax(size[1], size[2])), &candidate.rows));
  *model = (Separable){.rows = candidate.rows, .line_axis = -1};
  /* The z axis first, since it needs the fewest transposes; a later choice must be better by more than rounding. */
  for (candidate.line_axis = 2; candidate.line_axis >= 0; candidate.line_axis--) {
    const int first = (candidate.line_axis + 1) % 3, second = (candidate.line_axis + 2) % 3;

    candidate.kinds[candidate.line_axis] = LINE_NONE;
    for (int pair = 0; pair < LINE_KINDS * LINE_KINDS; pair++) {
      candidate.kinds[first]  = (LineKind)(pair / LINE_KINDS);
      candidate.kinds[second] = (LineKind)(pair % LINE_KINDS);
      if (!CanTransform(candidate.kinds[first], size[first]) || !CanTransform(candidate.kinds[second], size[second]))
        continue;
      const PetscReal misfit = Misfit(&candidate, lines);
      if (model->line_axis >= 0 && !(misfit < best - SEPARABLE_TOLERANCE * (best + SEPARABLE_TOLERANCE))) continue;
      best   = misfit;
      *model = candidate;
    }
  }
  const PetscInt length = size[model->line_axis];
  for (PetscInt place = 0; place < length; place++) FitRow(model, lines, place);
  model->line_is_periodic = model->rows[0].lower != 0 || model->rows[length - 1].upper != 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool SeparableIsSingular(const Separable *model)
{
  for (int axis = 0; axis < 3; axis++)
    if (LineEigenvalue(model->kinds[axis], model->size[axis], 0) != 0) return false;
  for (const LineRow *row = model->rows; row < model->rows + model->size[model->line_axis]; row++) {
    const PetscReal magnitude = PetscAbsReal(row->diagonal) + PetscAbsReal(row->scales[0]) +
                                PetscAbsReal(row->scales[1]) + PetscAbsReal(row->scales[2]);

    if (PetscAbsReal(row->lower + row->diagonal + row->upper) > 32 * PETSC_MACHINE_EPSILON * magnitude) return false;
  }
  return true;
}
