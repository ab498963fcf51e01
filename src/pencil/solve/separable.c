#include "pencil/solve/separable.h"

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
    [LINE_FOURIER]            = {{NULL, NULL}, "periodic"},
    [LINE_EIGEN]              = {{NULL, NULL}, "eigenvectors"}};

PetscErrorCode SeparableView(const Separable *model, const PetscInt grid_size[3], PetscViewer viewer)
{
  for (int axis = 0; axis < 3; axis++) {
    const char *method = axis != model->line_axis  ? boundaries[model->kinds[axis]].name
                         : model->line_is_periodic ? "periodic line solves"
                                                   : "line solves";
    const char  name   = "xyz"[axis];

    PetscCall(PetscViewerASCIIPrintf(viewer, "  %c: %s; %" PetscInt_FMT " of %" PetscInt_FMT " planes are coupled\n",
                                     name, method, model->size[axis], grid_size[axis]));
  }
  return PETSC_SUCCESS;
}

bool SeparableCanTransform(LineKind kind, PetscInt size)
{
  return kind != LINE_EIGEN && (kind == LINE_NONE) == (size == 1);
}

PetscErrorCode SeparableAllocate(const PetscInt size[3], Separable *model)
{
  *model = (Separable){.size = {size[0], size[1], size[2]}};
  return PetscCalloc4(PetscMax(size[0], PetscMax(size[1], size[2])), &model->rows, size[0], &model->stretched[0],
                      size[1], &model->stretched[1], size[2], &model->stretched[2]);
}

PetscErrorCode SeparableDestroy(Separable *model)
{
  return PetscFree4(model->rows, model->stretched[0], model->stretched[1], model->stretched[2]);
}

AxisRow SeparableDifference(const Separable *model, int axis, PetscInt place)
{
  const LineKind kind = model->kinds[axis];
  const End     *end  = place == 0 || place == model->size[axis] - 1 ? boundaries[kind].ends[place > 0] : NULL;

  if (kind == LINE_EIGEN) return model->stretched[axis][place];
  if (end) return (AxisRow){place ? -end->inward : 0, end->diagonal, place ? 0 : -end->inward};
  return kind == LINE_NONE ? (AxisRow){0, 0, 0} : (AxisRow){-1, 2, -1};
}

Star SeparableRow(const Separable *model, const PetscInt point[3])
{
  const LineRow *line = &model->rows[point[model->line_axis]];
  Star           row  = {.diagonal = line->diagonal};

  for (int axis = 0; axis < 3; axis++) {
    const AxisRow difference = SeparableDifference(model, axis, point[axis]);

    row.diagonal += line->scales[axis] * difference.diagonal;
    row.sides[axis][0] = line->scales[axis] * difference.lower;
    row.sides[axis][1] = line->scales[axis] * difference.upper;
  }
  row.sides[model->line_axis][0] = line->lower;
  row.sides[model->line_axis][1] = line->upper;
  return row;
}

bool SeparableWeights(const Separable *model, int axis, PetscReal weights[])
{
  const PetscInt size = model->size[axis];
  PetscReal      sum = weights[0] = 1;
  bool           differ           = false;

  for (PetscInt i = 1; i < size; i++) {
    weights[i] = model->kinds[axis] == LINE_NONE ? 1
                                                 : weights[i - 1] * SeparableDifference(model, axis, i - 1).upper /
                                                       SeparableDifference(model, axis, i).lower;
    sum += weights[i];
    differ |= weights[i] != 1;
  }
  for (PetscInt i = 0; i < size; i++) weights[i] *= (PetscReal)size / sum;
  return differ;
}

bool SeparableKeepsConstants(const Separable *model, int axis)
{
  for (PetscInt place = 0; place < model->size[axis]; place++) {
    const AxisRow row = SeparableDifference(model, axis, place);

    if (PetscAbsReal(row.lower + row.diagonal + row.upper) > ROW_SUM_TOLERANCE * PetscAbsReal(row.diagonal))
      return false;
  }
  return true;
}

bool SeparableIsSingular(const Separable *model)
{
  for (int axis = 0; axis < 3; axis++)
    if (!SeparableKeepsConstants(model, axis)) return false;
  for (const LineRow *row = model->rows; row < model->rows + model->size[model->line_axis]; row++) {
    const PetscReal magnitude = PetscAbsReal(row->diagonal) + PetscAbsReal(row->scales[0]) +
                                PetscAbsReal(row->scales[1]) + PetscAbsReal(row->scales[2]);

    if (PetscAbsReal(row->lower + row->diagonal + row->upper) > ROW_SUM_TOLERANCE * magnitude) return false;
  }
  return true;
}

/* The multiple of the kind's second difference that the rows are, or 0. Spacings that are differences of coordinates
   have lost a digit for each power of ten in their number. */
static PetscReal MatchKind(const Separable *model, int axis, const AxisRow rows[])
{
  const PetscInt  size      = model->size[axis];
  const PetscReal tolerance = ROW_SUM_TOLERANCE * (PetscReal)(size + 4);
  PetscReal       scale     = 0;

  for (PetscInt i = 0; i < size; i++)
    scale += rows[i].diagonal / SeparableDifference(model, axis, i).diagonal / (PetscReal)size;
  for (PetscInt i = 0; i < size; i++) {
    const AxisRow row = SeparableDifference(model, axis, i);

    if (PetscAbsReal(rows[i].lower - scale * row.lower) + PetscAbsReal(rows[i].diagonal - scale * row.diagonal) +
            PetscAbsReal(rows[i].upper - scale * row.upper) >
        PetscMin(tolerance, 1e-3) * scale)
      return 0;
  }
  return scale;
}

/* Sets the axis's kind, and gives its scale. */
static PetscReal ChooseKind(Separable *model, int axis, const AxisRow rows[])
{
  for (int kind = 0; kind < LINE_KINDS; kind++) {
    model->kinds[axis] = (LineKind)kind;
    if (!SeparableCanTransform((LineKind)kind, model->size[axis])) continue;
    const PetscReal scale = kind == LINE_NONE ? 0 : MatchKind(model, axis, rows);
    if (scale > 0 || kind == LINE_NONE) return scale;
  }
  model->kinds[axis] = LINE_EIGEN;
  memcpy(model->stretched[axis], rows, (size_t)model->size[axis] * sizeof(*rows));
  return 1;
}

/* What line solves along the axis would save. FFTW's sines and cosines are several times slower than its Fourier
   transforms. */
static double TransformCost(const Separable *model, int axis)
{
  const LineKind kind = model->kinds[axis];

  return kind == LINE_EIGEN ? (double)model->size[axis] + 1 : kind == LINE_NONE ? 0 : kind == LINE_FOURIER ? 1 : 2;
}

PetscErrorCode SeparableFromAxes(const PetscInt size[3], AxisRow *const rows[3], PetscReal *const weights[3],
                                 Separable *model)
{
  PetscReal scales[3], shift = 0;
  int       line = 0;

  PetscFunctionBegin;
  PetscCall(SeparableAllocate(size, model));
  for (int axis = 0; axis < 3; axis++) {
    scales[axis] = ChooseKind(model, axis, rows[axis]);
    if (TransformCost(model, axis) >= TransformCost(model, line)) line = axis;
  }
  for (int axis = 0; axis < 3; axis++)
    if (axis != line && size[axis] == 1) shift += rows[axis]->lower + rows[axis]->upper + rows[axis]->diagonal;
  scales[line]            = 0;
  model->line_axis        = line;
  model->kinds[line]      = LINE_NONE;
  model->line_is_periodic = rows[line]->lower != 0;
  for (PetscInt k = 0; k < size[line]; k++)
    model->rows[k] = (LineRow){rows[line][k].lower,
                               rows[line][k].diagonal + shift,
                               rows[line][k].upper,
                               {scales[0], scales[1], scales[2]},
                               weights[line][k]};
  PetscFunctionReturn(PETSC_SUCCESS);
}
