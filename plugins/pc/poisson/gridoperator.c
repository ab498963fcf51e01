#include "pc/poisson/gridoperator.h"

#include <petsc/private/matimpl.h>

#include "base/list.h"
#include "dm/pencilimpl.h"

/* A row whose diagonal outweighs its couplings by this much prescribes a value. */
#define PINNING_RATIO 1e3

/* A row, with what the 7 real coefficients cannot say. */
typedef struct {
  Star        star;
  PetscScalar diagonal;
  bool        has_couplings, is_seven_point;
} RowReading;

static PetscErrorCode DescribeGrid(DM dm, MPI_Comm comm, GridOperator *grid, Layout *mine)
{
  PetscBool      is_da, is_pencil;
  PetscInt       dof, dimension;
  DMBoundaryType sides[3];
  DM_Pencil     *pencil;
  Box            box;

  PetscFunctionBegin;
  PetscCall(DMIsDA(dm, &is_da));
  PetscCall(HasMark(dm, DM_PENCIL_MARK, &is_pencil));
  PetscCheck(is_da || is_pencil, comm, PETSC_ERR_ARG_WRONG,
             "pencilpoisson needs a DMDA or a pencil DM, from KSPSetDM() or through DMCreateMatrix()");
  if (is_da) {
    PetscCall(DMDAGetInfo(dm, &dimension, &grid->size[0], &grid->size[1], &grid->size[2], NULL, NULL, NULL, &dof, NULL,
                          &sides[0], &sides[1], &sides[2], NULL));
    PetscCall(
        DMDAGetCorners(dm, &box.start[0], &box.start[1], &box.start[2], &box.count[0], &box.count[1], &box.count[2]));
    for (int axis = 0; axis < 3; axis++) grid->periodic[axis] = axis < dimension && sides[axis] == DM_BOUNDARY_PERIODIC;
    *mine = LayoutOf(box, natural_order, NULL);
  } else {
    PetscCall(DMPencilGetReady(dm, &pencil));
    PetscCall(DMPencilGetSizes(dm, grid->size, &dof));
    PetscCheck(!HasPadding(&pencil->settings.decomposition), comm, PETSC_ERR_SUP, "pencilpoisson takes no padding");
    for (int axis = 0; axis < 3; axis++) grid->periodic[axis] = pencil->settings.decomposition.periodic[axis];
    *mine = pencil->grid->layouts[pencil->alignment];
  }
  PetscCheck(dof == 1, comm, PETSC_ERR_SUP,
             "pencilpoisson takes one unknown a point, not %" PetscInt_FMT "; try it under PCFIELDSPLIT", dof);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Any entry. One beyond the star counts along each axis by its square distance, which keeps a Laplacian's strength. */
static PetscErrorCode AddFarEntry(const GridOperator *grid, Mat A, const PetscInt point[3], PetscInt column,
                                  PetscReal value, RowReading *row)
{
  PetscInt    other[3], distance = 0;
  PetscMPIInt owner;

  PetscFunctionBegin;
  PetscCall(PetscLayoutFindOwner(A->cmap, column, &owner));
  LayoutPoint(&grid->layouts[owner], column - A->rmap->range[owner], other);
  for (int axis = 0; axis < 3; axis++) {
    const PetscInt size = grid->size[axis];
    PetscInt       step = other[axis] - point[axis];

    if (grid->periodic[axis] && 2 * PetscAbsInt(step) > size) step += step > 0 ? -size : size;
    const PetscReal share = value * (PetscReal)step * (PetscReal)step;
    /* Half way round, both neighbours are the same point. */
    const PetscReal upper = grid->periodic[axis] && 2 * PetscAbsInt(step) == size ? 0.5 : step > 0;
    row->star.sides[axis][0] += share * (1 - upper);
    row->star.sides[axis][1] += share * upper;
    row->star.diagonal -= share;
    distance += PetscAbsInt(step);
  }
  row->star.diagonal += value;
  row->is_seven_point &= distance == 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool AddNearEntry(const Layout *layout, const PetscInt point[3], PetscInt shift, PetscReal value, Star *star)
{
  for (int axis = 0; axis < 3; axis++) {
    if (PetscAbsInt(shift) != layout->stride[axis] || !BoxSpans(&layout->box, axis, point[axis] + (shift > 0 ? 1 : -1)))
      continue;
    star->sides[axis][shift > 0] += value;
    return true;
  }
  return false;
}

/* A row of the active box loses its couplings to the planes outside, which go to the right-hand side. */
static PetscErrorCode ReadRow(GridOperator *grid, Mat A, const PetscInt point[3], RowReading *row)
{
  const Layout  *layout = &grid->layouts[grid->rank];
  const PetscInt number = A->rmap->rstart + (PetscInt)LayoutOffset(layout, point);
  const bool     tiny   = (grid->periodic[0] && grid->size[0] == 2) || (grid->periodic[1] && grid->size[1] == 2) ||
                    (grid->periodic[2] && grid->size[2] == 2);
  const PetscInt    *columns;
  const PetscScalar *values;
  PetscInt           count;

  PetscFunctionBegin;
  *row = (RowReading){.is_seven_point = true};
  PetscCall(MatGetRow(A, number, &count, &columns, &values));
  for (PetscInt i = 0; i < count; i++) {
    const PetscReal value = PetscRealPart(values[i]);

    if (values[i] == 0) continue;
    row->is_seven_point &= PetscImaginaryPart(values[i]) == 0;
    row->has_couplings |= columns[i] != number;
    if (columns[i] == number) {
      row->diagonal = values[i];
      row->star.diagonal += value;
    } else if (tiny || !AddNearEntry(layout, point, columns[i] - number, value, &row->star))
      PetscCall(AddFarEntry(grid, A, point, columns[i], value, row));
  }
  PetscCall(MatRestoreRow(A, number, &count, &columns, &values));
  if (!BoxHolds(&grid->active, point)) PetscFunctionReturn(PETSC_SUCCESS);
  for (int axis = 0; axis < 3; axis++) {
    for (int side = 0; grid->active.count[axis] < grid->size[axis] && side < 2; side++) {
      if (BoxSpans(&grid->active, axis, point[axis] + 2 * side - 1)) continue;
      grid->couples_to_known |= row->star.sides[axis][side] != 0;
      row->star.sides[axis][side] = 0;
    }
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

static PetscErrorCode FindActiveBox(GridOperator *grid, Mat A)
{
  int        coupled[3][2] = {{0}};
  RowReading row;

  PetscFunctionBegin;
  grid->active = (Box){{0}, {grid->size[0], grid->size[1], grid->size[2]}};
  for (int face = 0; face < 6; face++) {
    const int axis = face / 2, side = face % 2;
    Box       plane = grid->active;

    plane.start[axis] = side * (grid->size[axis] - 1);
    plane.count[axis] = 1;
    plane             = BoxIntersection(plane, grid->layouts[grid->rank].box);
    EACH_POINT(plane, point)
    {
      PetscCall(ReadRow(grid, A, point, &row));
      if ((coupled[axis][side] = row.has_couplings)) break;
    }
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, coupled, 6, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)A)));
  for (int axis = 0; axis < 3; axis++) {
    const PetscInt planes = !coupled[axis][0] + !coupled[axis][1];

    if (planes >= grid->size[axis]) continue;
    grid->active.start[axis] = !coupled[axis][0];
    grid->active.count[axis] -= planes;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FitModel(GridOperator *grid, Mat A)
{
  const PetscInt *size = grid->active.count, total = size[0] + size[1] + size[2];
  Star           *samples;
  RowReading      row;
  PetscMPIInt     reals;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(total, &samples));
  Star *const lines[3] = {samples, samples + size[0], samples + size[0] + size[1]};
  for (int axis = 0; axis < 3; axis++) {
    Box line = grid->active;

    for (int other = (axis + 1) % 3; other != axis; other = (other + 1) % 3) {
      line.start[other] += size[other] / 2;
      line.count[other] = 1;
    }
    line = BoxIntersection(line, grid->layouts[grid->rank].box);
    EACH_POINT(line, point)
    {
      PetscCall(ReadRow(grid, A, point, &row));
      lines[axis][point[axis] - grid->active.start[axis]] = row.star;
    }
  }
  PetscCall(PetscMPIIntCast(total * (PetscInt64)(sizeof(Star) / sizeof(PetscReal)), &reals));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, samples, reals, MPIU_REAL, MPIU_SUM, PetscObjectComm((PetscObject)A)));
  PetscCall(SeparableFit(size, lines, &grid->model));
  PetscCall(PetscFree(samples));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void ToActive(const GridOperator *grid, const PetscInt point[3], PetscInt inner[3])
{
  for (int axis = 0; axis < 3; axis++) inner[axis] = point[axis] - grid->active.start[axis];
}

static bool IsPinned(const RowReading *row)
{
  PetscReal couplings = 0;

  for (int axis = 0; axis < 3; axis++)
    couplings += PetscAbsReal(row->star.sides[axis][0]) + PetscAbsReal(row->star.sides[axis][1]);
  return PetscAbsScalar(row->diagonal) > PINNING_RATIO * couplings;
}

static PetscErrorCode CompareRows(GridOperator *grid, Mat A, bool *usable)
{
  const Layout *layout = &grid->layouts[grid->rank];
  bool          exact = true, finite = true;
  RowReading    row;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(layout->points, &grid->row_factors));
  EACH_POINT(layout->box, point)
  {
    const bool active = BoxHolds(&grid->active, point);
    PetscInt   inner[3];
    PetscReal  factor = 1, misfit = 0;

    PetscCall(ReadRow(grid, A, point, &row));
    if (active) {
      ToActive(grid, point, inner);
      const Star model = SeparableRow(&grid->model, inner);
      misfit           = StarMisfit(&row.star, &model, &factor);
      exact &= row.is_seven_point && misfit <= SEPARABLE_TOLERANCE * SEPARABLE_TOLERANCE;
    }
    const PetscScalar divisor = !active ? row.diagonal : factor != 0 ? factor : 1;
    finite &= divisor != 0 && !PetscIsInfOrNanScalar(divisor + row.star.diagonal + misfit);
    grid->row_factors[LayoutOffset(layout, point)] = finite ? 1 / divisor : 0;
    /* Scaled like a Laplacian's row, it would act as a huge source, and the solve would seem to converge at once. */
    if (misfit <= SEPARABLE_TOLERANCE * SEPARABLE_TOLERANCE || !IsPinned(&row)) continue;
    ListAppend(grid->pins, grid->pin_count, (Pin){LayoutOffset(layout, point), 1 / row.diagonal});
    grid->row_factors[LayoutOffset(layout, point)] = 0;
    grid->couples_to_known                         = true;
  }
  int flags[] = {exact, finite, !grid->couples_to_known};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, flags, 3, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)A)));
  grid->exact            = flags[0];
  *usable                = flags[1];
  grid->couples_to_known = !flags[2];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As a preconditioner it shares each row's factor between rows and columns, so that CG can use it. */
static PetscErrorCode ScaleSymmetrically(GridOperator *grid)
{
  const Layout *layout = &grid->layouts[grid->rank];
  const Box     mine   = BoxIntersection(layout->box, grid->active);

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(layout->points + 1, &grid->column_factors));
  EACH_POINT(mine, point)
  {
    const int64_t place = LayoutOffset(layout, point);
    PetscInt      inner[3];

    if (grid->row_factors[place] == 0) continue;
    ToActive(grid, point, inner);
    grid->column_factors[place] =
        PetscSqrtReal(PetscAbsScalar(grid->row_factors[place]) * SeparableSymmetriser(&grid->model, inner));
    grid->row_factors[place] /= grid->column_factors[place];
  }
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
                              A->rmap->n == mine.points && A->cmap->n == mine.points &&
                                  A->rmap->N == (double)grid->size[0] * (double)grid->size[1] * (double)grid->size[2],
                              PETSC_ERR_ARG_SIZ, "The matrix does not have the DM's layout"));
  PetscCall(PetscMalloc1(grid->ranks, &grid->layouts));
  PetscCallMPI(MPI_Allgather(&mine, sizeof(Layout), MPI_BYTE, grid->layouts, sizeof(Layout), MPI_BYTE, comm));
  PetscCall(FindActiveBox(grid, A));
  PetscCall(FitModel(grid, A));
  PetscCall(CompareRows(grid, A, usable));
  if (*usable && !grid->exact) PetscCall(ScaleSymmetrically(grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GridOperatorDestroy(GridOperator *grid)
{
  PetscCall(PetscFree(grid->layouts));
  PetscCall(PetscFree(grid->model.rows));
  PetscCall(PetscFree(grid->pins));
  PetscCall(PetscFree(grid->row_factors));
  return PetscFree(grid->column_factors);
}
