#include "pc/poisson/gridoperator.h"

#include <petsc/private/matimpl.h>

#include "dm/pencilimpl.h"

/* A row whose diagonal outweighs its couplings by this much prescribes a value. */
#define PINNING_RATIO 1e3

/* A row factor that is this close to 1 differs from it by rounding, and saves a pass if left out. */
#define UNIT_TOLERANCE (32 * PETSC_MACHINE_EPSILON)

static PetscErrorCode DescribeGrid(DM dm, MPI_Comm comm, GridOperator *grid, Layout *mine)
{
  PetscBool      is_da, is_pencil;
  PetscInt       dimension;
  DMBoundaryType sides[3];
  DM_Pencil     *pencil;
  Box            box;

  PetscFunctionBegin;
  PetscCall(DMIsDA(dm, &is_da));
  PetscCall(HasMark(dm, DM_PENCIL_MARK, &is_pencil));
  PetscCheck(is_da || is_pencil, comm, PETSC_ERR_ARG_WRONG,
             "pencilpoisson needs a DMDA or a pencil DM, from KSPSetDM() or through DMCreateMatrix()");
  if (is_da) {
    PetscCall(DMDAGetInfo(dm, &dimension, &grid->size[0], &grid->size[1], &grid->size[2], NULL, NULL, NULL, &grid->dof,
                          NULL, &sides[0], &sides[1], &sides[2], NULL));
    PetscCall(
        DMDAGetCorners(dm, &box.start[0], &box.start[1], &box.start[2], &box.count[0], &box.count[1], &box.count[2]));
    for (int axis = 0; axis < 3; axis++) grid->periodic[axis] = axis < dimension && sides[axis] == DM_BOUNDARY_PERIODIC;
    *mine = LayoutOf(box, natural_order, NULL);
  } else {
    PetscCall(DMPencilGetReady(dm, &pencil));
    PetscCall(DMPencilGetSizes(dm, grid->size, &grid->dof));
    PetscCheck(!HasPadding(&pencil->settings.decomposition), comm, PETSC_ERR_SUP, "pencilpoisson takes no padding");
    for (int axis = 0; axis < 3; axis++) grid->periodic[axis] = pencil->settings.decomposition.periodic[axis];
    *mine = pencil->grid->layouts[pencil->alignment];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Steps through a box, x fastest. The point starts at the box's start. */
static bool NextPoint(const Box *box, PetscInt point[3])
{
  for (int axis = 0; axis < 3; axis++) {
    if (BoxSpans(box, axis, ++point[axis])) return true;
    point[axis] = box->start[axis];
  }
  return false;
}

#define EACH_POINT(box, point)                                                                                         \
  for (PetscInt point[3] = {(box).start[0], (box).start[1], (box).start[2]}, more = BoxPoints(box) > 0; more;          \
       more = NextPoint(&(box), point))

static PetscErrorCode FindActiveBox(GridOperator *grid, Mat A, PetscInt unknown)
{
  Box       *active        = &grid->unknowns[unknown].active;
  int        coupled[3][2] = {{0}};
  RowReading row;

  PetscFunctionBegin;
  *active = (Box){{0}, {grid->size[0], grid->size[1], grid->size[2]}};
  for (int face = 0; face < 6; face++) {
    const int axis = face / 2, side = face % 2;
    Box       plane = *active;

    plane.start[axis] = side * (grid->size[axis] - 1);
    plane.count[axis] = 1;
    plane             = BoxIntersection(plane, grid->layouts[grid->rank].box);
    EACH_POINT(plane, point)
    {
      PetscCall(GridReadRow(grid, A, unknown, point, &row));
      if ((coupled[axis][side] = row.has_couplings)) break;
    }
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, coupled, 6, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)A)));
  for (int axis = 0; axis < 3; axis++) {
    const PetscInt planes = !coupled[axis][0] + !coupled[axis][1];

    if (planes >= grid->size[axis]) continue;
    active->start[axis] = !coupled[axis][0];
    active->count[axis] -= planes;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The three lines through the centre of the active box, one after the other, on all ranks. */
static PetscErrorCode SampleLines(const GridOperator *grid, Mat A, PetscInt unknown, Star *lines[3])
{
  const Box      *active = &grid->unknowns[unknown].active;
  const PetscInt *size = active->count, total = size[0] + size[1] + size[2];
  RowReading      row;
  PetscMPIInt     reals;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(total, &lines[0]));
  for (int axis = 0; axis < 3; axis++) {
    Box line = *active;

    if (axis) lines[axis] = lines[axis - 1] + size[axis - 1];
    for (int other = (axis + 1) % 3; other != axis; other = (other + 1) % 3) {
      line.start[other] += size[other] / 2;
      line.count[other] = 1;
    }
    line = BoxIntersection(line, grid->layouts[grid->rank].box);
    EACH_POINT(line, point)
    {
      PetscCall(GridReadRow(grid, A, unknown, point, &row));
      lines[axis][point[axis] - active->start[axis]] = row.star;
    }
  }
  PetscCall(PetscMPIIntCast(total * (PetscInt64)(sizeof(Star) / sizeof(PetscReal)), &reals));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, lines[0], reals, MPIU_REAL, MPIU_SUM, PetscObjectComm((PetscObject)A)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void ToActive(const GridUnknown *unknown, const PetscInt point[3], PetscInt inner[3])
{
  for (int axis = 0; axis < 3; axis++) inner[axis] = point[axis] - unknown->active.start[axis];
}

/* The last comparison of a row with its model, since the next is usually the same. Starts as zero. */
typedef struct {
  Star      row, model;
  PetscReal factor, misfit;
} Comparison;

static bool StarsDiffer(const Star *left, const Star *right)
{
  bool differ = left->diagonal != right->diagonal;

  for (int axis = 0; axis < 3; axis++)
    differ |= (left->sides[axis][0] != right->sides[axis][0]) | (left->sides[axis][1] != right->sides[axis][1]);
  return differ;
}

/* Gives whether they match up to rounding. */
static bool Compare(const GridUnknown *unknown, const PetscInt point[3], const Star *row, Comparison *last)
{
  PetscInt inner[3];

  ToActive(unknown, point, inner);
  const Star model = SeparableRow(&unknown->model, inner);
  if (StarsDiffer(row, &last->row) || StarsDiffer(&model, &last->model)) {
    last->row    = *row;
    last->model  = model;
    last->misfit = StarMisfit(row, &model, &last->factor);
  }
  return last->misfit <= SEPARABLE_TOLERANCE * SEPARABLE_TOLERANCE;
}

static PetscErrorCode ModelMatches(const GridOperator *grid, Mat A, PetscInt unknown, bool *matches)
{
  const Box  mine       = BoxIntersection(grid->layouts[grid->rank].box, grid->unknowns[unknown].active);
  Comparison comparison = {0};
  RowReading row;

  EACH_POINT(mine, point)
  {
    PetscCall(GridReadRow(grid, A, unknown, point, &row));
    if (!(*matches = Compare(&grid->unknowns[unknown], point, &row.star, &comparison))) break;
  }
  return TrueOnAllRanks(PetscObjectComm((PetscObject)A), matches);
}

/* Eigenvectors cost more than fast transforms, so they must make the model exact. */
static PetscErrorCode FitModel(GridOperator *grid, Mat A, PetscInt unknown)
{
  Separable *model = &grid->unknowns[unknown].model;
  Star      *lines[3];
  bool       fits;

  PetscFunctionBegin;
  PetscCall(SampleLines(grid, A, unknown, lines));
  const PetscInt *size = grid->unknowns[unknown].active.count;
  PetscCall(SeparableFit(size, lines, false, model, &fits));
  if (!fits) {
    Separable fast = *model;

    PetscCall(SeparableFit(size, lines, true, model, &fits));
    if (fits) PetscCall(ModelMatches(grid, A, unknown, &fits));
    PetscCall(SeparableDestroy(fits ? &fast : model));
    if (!fits) *model = fast;
  }
  PetscCall(PetscFree(lines[0]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsPinned(const RowReading *row)
{
  PetscReal couplings = 0;

  for (int axis = 0; axis < 3; axis++)
    couplings += PetscAbsReal(row->star.sides[axis][0]) + PetscAbsReal(row->star.sides[axis][1]);
  return PetscAbsScalar(row->diagonal) > PINNING_RATIO * couplings;
}

/* Each is true if it holds for any row. */
typedef struct {
  int is_inexact, is_broken, couples_to_known, has_known, is_scaled;
} Findings;

static PetscErrorCode CompareRows(GridOperator *grid, Mat A, PetscInt unknown, PetscScalar factors[],
                                  PetscScalar known[], Findings *found)
{
  const Layout *layout     = &grid->layouts[grid->rank];
  GridUnknown  *own        = &grid->unknowns[unknown];
  Comparison    comparison = {0};
  RowReading    row;

  PetscFunctionBegin;
  EACH_POINT(layout->box, point)
  {
    const int64_t place  = LayoutOffset(layout, point) * grid->dof + unknown;
    const bool    active = BoxHolds(&own->active, point);

    PetscCall(GridReadRow(grid, A, unknown, point, &row));
    const bool matches = !active || Compare(own, point, &row.star, &comparison);
    /* Scaled like a Laplacian's row, it would act as a huge source, and the solve would seem to converge at once. */
    const bool        is_pinned = !matches && IsPinned(&row);
    const PetscScalar divisor   = !active || is_pinned ? row.diagonal : comparison.factor != 0 ? comparison.factor : 1;
    const bool is_broken = divisor == 0 || PetscIsInfOrNanScalar(divisor + row.star.diagonal + comparison.misfit);

    found->is_inexact |= active && !(matches && row.is_seven_point);
    found->is_broken |= is_broken;
    found->couples_to_known |= row.couples_to_known || is_pinned;
    found->has_known |= !active || is_pinned;
    found->is_scaled |= active && PetscAbsScalar(divisor - 1) > UNIT_TOLERANCE;
    if (!is_broken) (active && !is_pinned ? factors : known)[place] = 1 / divisor;
    if (active) own->constant_norm += comparison.factor * comparison.factor;
  }
  PetscCallMPI(
      MPI_Allreduce(MPI_IN_PLACE, &own->constant_norm, 1, MPIU_REAL, MPIU_SUM, PetscObjectComm((PetscObject)A)));
  own->constant_norm = PetscSqrtReal(own->constant_norm);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As a preconditioner it shares each row's factor between rows and columns, so that CG can use it. */
static PetscErrorCode ScaleSymmetrically(const GridOperator *grid, PetscInt unknown, PetscScalar rows[],
                                         PetscScalar columns[])
{
  const GridUnknown *own    = &grid->unknowns[unknown];
  const Layout      *layout = &grid->layouts[grid->rank];
  const Box          mine   = BoxIntersection(layout->box, own->active);
  PetscReal         *weights[3];

  PetscFunctionBegin;
  PetscCall(PetscMalloc3(own->active.count[0], &weights[0], own->active.count[1], &weights[1], own->active.count[2],
                         &weights[2]));
  for (int axis = 0; axis < 3; axis++) (void)SeparableWeights(&own->model, axis, weights[axis]);
  EACH_POINT(mine, point)
  {
    const int64_t place = LayoutOffset(layout, point) * grid->dof + unknown;
    PetscInt      inner[3];

    if (rows[place] == 0) continue;
    ToActive(own, point, inner);
    columns[place] =
        PetscSqrtReal(PetscAbsScalar(rows[place]) * weights[0][inner[0]] * weights[1][inner[1]] * weights[2][inner[2]]);
    rows[place] /= columns[place];
  }
  PetscCall(PetscFree3(weights[0], weights[1], weights[2]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateZeros(Mat A, Vec *v, PetscScalar **values)
{
  PetscCall(MatCreateVecs(A, v, NULL));
  PetscCall(VecZeroEntries(*v));
  return VecGetArray(*v, values);
}

static PetscErrorCode ReadUnknowns(GridOperator *grid, Mat A, bool *usable)
{
  Findings     found = {0};
  PetscScalar *rows, *columns, *known;

  PetscFunctionBegin;
  PetscCall(CreateZeros(A, &grid->row_factors, &rows));
  PetscCall(CreateZeros(A, &grid->known, &known));
  for (PetscInt unknown = 0; unknown < grid->dof; unknown++) {
    PetscCall(FindActiveBox(grid, A, unknown));
    PetscCall(FitModel(grid, A, unknown));
    PetscCall(CompareRows(grid, A, unknown, rows, known, &found));
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &found, sizeof(found) / sizeof(int), MPI_INT, MPI_MAX,
                             PetscObjectComm((PetscObject)A)));
  *usable                = !found.is_broken;
  grid->exact            = !found.is_inexact;
  grid->couples_to_known = found.couples_to_known;
  if (*usable && !grid->exact) {
    PetscCall(CreateZeros(A, &grid->column_factors, &columns));
    for (PetscInt unknown = 0; unknown < grid->dof; unknown++)
      PetscCall(ScaleSymmetrically(grid, unknown, rows, columns));
    PetscCall(VecRestoreArray(grid->column_factors, &columns));
  }
  PetscCall(VecRestoreArray(grid->known, &known));
  PetscCall(VecRestoreArray(grid->row_factors, &rows));
  if (!found.has_known) PetscCall(VecDestroy(&grid->known));
  if (grid->exact && !found.is_scaled) PetscCall(VecDestroy(&grid->row_factors));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GridOperatorRead(DM dm, Mat A, GridOperator *grid, bool *usable)
{
  const MPI_Comm comm = PetscObjectComm((PetscObject)A);
  Layout         mine = {0};
  PetscBool      has_rows, is_upper_half;

  PetscFunctionBegin;
  *grid = (GridOperator){0};
  PetscCallMPI(MPI_Comm_rank(comm, &grid->rank));
  PetscCallMPI(MPI_Comm_size(comm, &grid->ranks));
  PetscCall(DescribeGrid(dm, comm, grid, &mine));
  PetscCall(MatHasOperation(A, MATOP_GET_ROW, &has_rows));
  PetscCall(HasMark(A, "MatSeqSBAIJSetPreallocation_C", &is_upper_half));
  if (!is_upper_half) PetscCall(HasMark(A, "MatMPISBAIJSetPreallocation_C", &is_upper_half));
  PetscCheck(has_rows && !is_upper_half, comm, PETSC_ERR_SUP,
             "pencilpoisson reads the operator from the matrix's rows, which %s does not give whole",
             ((PetscObject)A)->type_name);
  PetscCall(NodeAwareCheckAll(comm,
                              A->rmap->n == mine.points * grid->dof && A->cmap->n == A->rmap->n &&
                                  A->rmap->N == (double)grid->size[0] * (double)grid->size[1] * (double)grid->size[2] *
                                                    (double)grid->dof,
                              PETSC_ERR_ARG_SIZ, "The matrix does not have the DM's layout"));
  PetscCall(PetscMalloc1(grid->ranks, &grid->layouts));
  PetscCallMPI(MPI_Allgather(&mine, sizeof(Layout), MPI_BYTE, grid->layouts, sizeof(Layout), MPI_BYTE, comm));
  PetscCall(PetscCalloc1(grid->dof, &grid->unknowns));
  PetscCall(ReadUnknowns(grid, A, usable));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GridOperatorDestroy(GridOperator *grid)
{
  PetscCall(PetscFree(grid->layouts));
  for (PetscInt i = 0; grid->unknowns && i < grid->dof; i++) PetscCall(SeparableDestroy(&grid->unknowns[i].model));
  PetscCall(PetscFree(grid->unknowns));
  PetscCall(VecDestroy(&grid->known));
  PetscCall(VecDestroy(&grid->row_factors));
  return VecDestroy(&grid->column_factors);
}
