/* The matrix-free Poisson and Helmholtz solver, as a shell matrix that only solves. */
#include <nodeaware/pencilsolvers.h>

#include "base/arguments.h"
#include "dm/pencilimpl.h"
#include "pencil/solve/poisson.h"

#define CONTEXT_KEY "PencilPoisson"

/* Minus the second derivative along an axis, on the points that are not Dirichlet walls. */
typedef struct {
  PetscInt   first, count;
  AxisRow   *rows;
  PetscReal *volumes;
} Axis;

typedef struct {
  DM               dm;
  Axis             axes[3];
  PetscScalar      shift, *removed_means;
  PlannerSettings  planner;
  const PencilOps *ops; /* NULL until the solver has the axes */
  PoissonSolver   *solver;
  WorkArray        zeros;
} Poisson;

/* The arguments of DMPencilPoissonSetAxis(). */
typedef struct {
  PetscInt          cells;
  const PetscReal  *widths;
  DMPencilPlacement placement;
  DMPencilBoundary  ends[2];
} Cells;

static PetscErrorCode GetPoisson(Mat A, Poisson **poisson)
{
  PetscFunctionBegin;
  PetscCall(CheckClass(A, MAT_CLASSID, "matrix"));
  PetscCall(PetscObjectContainerQuery((PetscObject)A, CONTEXT_KEY, (void **)poisson));
  PetscCheck(*poisson, PetscObjectComm((PetscObject)A), PETSC_ERR_ARG_WRONG,
             "The matrix does not come from DMPencilCreatePoisson()");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyPoisson(ContainerArgument argument)
{
  Poisson *poisson = ContainerContext(argument);

  PetscFunctionBegin;
  PetscCall(PoissonSolverDestroy(&poisson->solver));
  PetscCall(WorkArrayFree(&poisson->zeros));
  for (int axis = 0; axis < 3; axis++) PetscCall(PetscFree2(poisson->axes[axis].rows, poisson->axes[axis].volumes));
  PetscCall(PetscFree(poisson->removed_means));
  PetscCall(DMDestroy(&poisson->dm));
  PetscCall(PetscFree(poisson));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* 0 beyond a wall. */
static PetscReal Width(const Cells *cells, PetscInt cell)
{
  if (cells->ends[0] != DM_PENCIL_BOUNDARY_PERIODIC && (cell < 0 || cell >= cells->cells)) return 0;
  return cells->widths ? cells->widths[(cell + cells->cells) % cells->cells] : 1;
}

/* Finite volumes. A point couples to its neighbour, or to a Dirichlet wall, by the inverse of their distance. */
static void Discretise(const Cells *cells, Axis *axis)
{
  const bool on_faces = cells->placement != DM_PENCIL_PLACEMENT_CENTER,
             periodic = cells->ends[0] == DM_PENCIL_BOUNDARY_PERIODIC;

  for (PetscInt i = 0; i < axis->count; i++) {
    const PetscInt  place  = axis->first + i + (cells->placement == DM_PENCIL_PLACEMENT_UPPER_FACE);
    const PetscReal volume = on_faces ? (Width(cells, place - 1) + Width(cells, place)) / 2 : Width(cells, place);
    PetscReal       couplings[2];

    axis->rows[i].diagonal = 0;
    for (int side = 0; side < 2; side++) {
      const bool      at_wall = !periodic && i == side * (axis->count - 1);
      const PetscReal distance =
          on_faces ? Width(cells, place - 1 + side) : (Width(cells, place) + Width(cells, place - 1 + 2 * side)) / 2;

      couplings[side] = at_wall && cells->ends[side] == DM_PENCIL_BOUNDARY_NEUMANN ? 0 : 1 / (volume * distance);
      axis->rows[i].diagonal += couplings[side];
      if (at_wall) couplings[side] = 0;
    }
    axis->rows[i].lower = -couplings[0];
    axis->rows[i].upper = -couplings[1];
    axis->volumes[i]    = volume;
  }
}

static PetscErrorCode SetAxis(Poisson *poisson, int direction, const Cells *cells)
{
  const MPI_Comm comm   = PetscObjectComm((PetscObject)poisson->dm);
  const PetscInt points = ((DM_Pencil *)poisson->dm->data)->settings.decomposition.size[direction];
  const bool     has_wall_faces =
      cells->placement != DM_PENCIL_PLACEMENT_CENTER && cells->ends[0] != DM_PENCIL_BOUNDARY_PERIODIC;
  const PetscInt shift = has_wall_faces && cells->placement == DM_PENCIL_PLACEMENT_UPPER_FACE;
  const PetscInt first = (has_wall_faces && cells->ends[0] == DM_PENCIL_BOUNDARY_DIRICHLET) - shift;
  const PetscInt end   = cells->cells + (has_wall_faces && cells->ends[1] == DM_PENCIL_BOUNDARY_NEUMANN) - shift;
  Axis          *axis  = &poisson->axes[direction];

  PetscFunctionBegin;
  PetscCheck(first >= 0 && end <= points, comm, PETSC_ERR_ARG_INCOMP,
             "A face on a Neumann wall is an unknown, but the DM has no point for it along %c; use lower faces, and "
             "one point more than cells",
             "xyz"[direction]);
  PetscCheck(first < end, comm, PETSC_ERR_ARG_SIZ, "One cell along %c has no face between its walls", "xyz"[direction]);
  PetscCall(PetscFree2(axis->rows, axis->volumes));
  *axis = (Axis){.first = first, .count = end - first};
  PetscCall(PetscMalloc2(axis->count, &axis->rows, axis->count, &axis->volumes));
  Discretise(cells, axis);
  poisson->ops = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Box ActiveBox(const Poisson *poisson)
{
  const Axis *axes = poisson->axes;

  return (Box){{axes[0].first, axes[1].first, axes[2].first}, {axes[0].count, axes[1].count, axes[2].count}};
}

static PetscErrorCode SetUp(Poisson *poisson)
{
  const DM_Pencil  *pencil   = poisson->dm->data;
  const PencilGrid *grid     = pencil->grid;
  const Axis       *axes     = poisson->axes;
  const PencilOps  *ops      = PencilOpsForTransforms(PencilOpsForLines(grid->ops));
  PoissonSettings   settings = {.backend   = grid->backend,
                                .planner   = poisson->planner,
                                .active    = ActiveBox(poisson),
                                .pencils   = grid->decomposition,
                                .alignment = pencil->alignment};
  Separable         model;
  Layout           *layouts;
  bool              is_too_long = false;

  PetscFunctionBegin;
  PetscCall(SeparableFromAxes(settings.active.count, (AxisRow *[]){axes[0].rows, axes[1].rows, axes[2].rows},
                              (PetscReal *[]){axes[0].volumes, axes[1].volumes, axes[2].volumes}, &model));
  for (int axis = 0; axis < 3; axis++) {
    if (model.kinds[axis] == LINE_EIGEN) ops = &host_pencil_ops;
    is_too_long |= model.kinds[axis] == LINE_EIGEN && model.size[axis] > MOST_EIGEN_POINTS;
  }
  if (is_too_long) PetscCall(SeparableDestroy(&model));
  PetscCheck(!is_too_long, grid->comm, PETSC_ERR_SUP, "Only one stretched axis may have more than %d points",
             MOST_EIGEN_POINTS);
  PetscCall(PencilLayouts(&grid->decomposition, pencil->alignment, &layouts));
  settings.layouts = layouts;
  settings.memory  = ops->space->memory;
  PetscCall(PoissonSolverSetUp(grid->comm, &settings, &model, true, &poisson->solver));
  PetscCall(PetscFree(layouts));
  PetscCall(WorkArrayFree(&poisson->zeros));
  poisson->ops = ops;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ZeroWalls(Poisson *poisson, Field x)
{
  const Decomposition *shape  = &((DM_Pencil *)poisson->dm->data)->settings.decomposition;
  const Memory        *memory = poisson->ops->space->memory;
  const Box            active = ActiveBox(poisson);

  PetscFunctionBegin;
  for (int face = 0; face < 6; face++) {
    const int axis = face / 2;
    Box       wall = x.layout->box;

    wall.start[axis]   = face % 2 * (shape->size[axis] - 1);
    wall.count[axis]   = !BoxSpans(&active, axis, wall.start[axis]);
    const Layout plane = LayoutOf(BoxIntersection(wall, x.layout->box), x.layout->order, NULL);
    if (!plane.points) continue;
    PetscCall(memory->reserve(&poisson->zeros, NULL, (size_t)(plane.points * shape->dof)));
    PetscCall(memory->assign((size_t)(plane.points * shape->dof), poisson->zeros.values, NULL, false));
    PetscCall(poisson->ops->copy_points(
        (RegionCopy){plane.box, shape->dof, &plane, x.layout, poisson->zeros.values, x.values}, COPY_CACHED));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(Mat A, bool transposed, Vec b, Vec x)
{
  Poisson       *poisson;
  Field          from, to;
  PoissonOutcome outcome;

  PetscFunctionBegin;
  PetscCall(GetPoisson(A, &poisson));
  PetscCall(DMPencilGetVecLayout(poisson->dm, b, &from.layout));
  PetscCall(DMPencilGetVecLayout(poisson->dm, x, &to.layout));
  if (!poisson->ops) PetscCall(SetUp(poisson));
  const MemorySpace *space = poisson->ops->space;
  PoissonSolverSetShift(poisson->solver, poisson->shift);
  PetscCall(space->get_array(x, ACCESS_UPDATE, &to.values));
  if (b != x) PetscCall(space->get_array(b, ACCESS_READ, &from.values));
  PetscCall(PoissonSolve(poisson->solver, transposed, b == x ? to : from, to, &outcome));
  PetscCall(ZeroWalls(poisson, to));
  if (b != x) PetscCall(space->restore_array(b, ACCESS_READ, &from.values));
  PetscCall(space->restore_array(x, ACCESS_UPDATE, &to.values));
  PetscCall(PetscArraycpy(poisson->removed_means, outcome.removed_means, poisson->dm->bs));
  PetscCheck(
      !outcome.zero_pivot, PetscObjectComm((PetscObject)A), PETSC_ERR_MAT_LU_ZRPVT,
      "A line solve has a zero pivot; the shift, or the ratio of the widths, makes the operator singular to rounding");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatCreateVecs_PencilPoisson(Mat A, Vec *right, Vec *left)
{
  Poisson *poisson;

  PetscCall(GetPoisson(A, &poisson));
  if (right) PetscCall(DMCreateGlobalVector(poisson->dm, right));
  if (left) PetscCall(DMCreateGlobalVector(poisson->dm, left));
  return PETSC_SUCCESS;
}

static PetscErrorCode MatView_PencilPoisson(Mat A, PetscViewer viewer)
{
  Poisson  *poisson;
  PetscBool is_ascii;

  PetscFunctionBegin;
  PetscCall(GetPoisson(A, &poisson));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_ascii));
  if (!is_ascii) PetscFunctionReturn(PETSC_SUCCESS);
  if (!poisson->ops) PetscCall(SetUp(poisson));
  PetscCall(PetscViewerASCIIPrintf(viewer, "pencil Poisson solver with the shift %g\n",
                                   (double)PetscRealPart(poisson->shift)));
  PetscCall(SeparableView(PoissonSolverGetModel(poisson->solver),
                          ((DM_Pencil *)poisson->dm->data)->settings.decomposition.size, viewer));
  PetscCall(PencilViewTransformFallback(viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilCreatePoisson - Creates a direct solver for the Poisson or Helmholtz equation on a `DMPENCIL`, which needs no
  assembled matrix

  Collective

  Input Parameter:
. dm - a `DMPENCIL` that is set up

  Output Parameter:
. A - the solver, as a shell matrix that has `MatSolve()` and `MatSolveTranspose()`; free it with `MatDestroy()`

  Options Database Keys:
+ -dm_pencil_fft_effort level - how long FFTW plans: estimate, measure, patient or exhaustive; the default is measure
- -dm_pencil_fft_wisdom file  - keeps FFTW's plans for later runs

  Level: beginner

  Notes:
  It solves (shift - Laplacian) x = b, with the 7-point Laplacian of second-order finite volumes, for each unknown of a
  point. At first the shift is 0, the points are the centres of cells of width 1, and each axis that is not periodic in
  `dm` has Neumann walls. The first solve plans, and so does one after `DMPencilPoissonSetAxis()`.

  With no shift and no Dirichlet wall the operator is singular. The solver then removes the mean of b, and gives the x
  of mean 0. Both means are weighted by volume. See `DMPencilPoissonGetRemovedMean()`.

.seealso: `DMPENCIL`, `DMPencilPoissonSetAxis()`, `DMPencilPoissonSetShift()`, `DMPencilPoissonSolve()`,
          `PCPENCILPOISSON`
@*/
PetscErrorCode DMPencilCreatePoisson(DM dm, Mat *A)
{
  DM_Pencil      *pencil;
  Poisson        *poisson;
  PlannerSettings planner = {0};

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCheck(A, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  const MPI_Comm       comm  = PetscObjectComm((PetscObject)dm);
  const Decomposition *shape = &pencil->settings.decomposition;
  const PetscInt       rows  = (PetscInt)pencil->grid->layouts[pencil->alignment].points * shape->dof;
  PetscCall(LinesCheckAvailable(comm));
  PetscOptionsBegin(comm, ((PetscObject)dm)->prefix, "Pencil Poisson solver options", "DM");
  PetscOptionsObject->options = ((PetscObject)dm)->options;
  PetscCall(DMPencilReadPlanner(PetscOptionsObject, &planner));
  PetscOptionsEnd();

  PetscCall(PetscNew(&poisson));
  *poisson = (Poisson){.dm = dm, .planner = planner};
  PetscCall(PetscObjectReference((PetscObject)dm));
  PetscCall(PetscCalloc1(shape->dof, &poisson->removed_means));
  PetscCall(MatCreateShell(comm, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, NULL, A));
  PetscCall(ComposeLocally((PetscObject)*A, CONTEXT_KEY, poisson, DestroyPoisson));
  for (int axis = 0; axis < 3; axis++) {
    const DMPencilBoundary end = shape->periodic[axis] ? DM_PENCIL_BOUNDARY_PERIODIC : DM_PENCIL_BOUNDARY_NEUMANN;

    PetscCall(SetAxis(poisson, axis, &(Cells){shape->size[axis], NULL, DM_PENCIL_PLACEMENT_CENTER, {end, end}}));
  }
  /* A scaled or shifted shell would leave MatSolve() behind. */
  PetscCall(MatShellSetManageScalingShifts(*A));
  PetscCall(MatShellSetOperation(*A, MATOP_SOLVE, (void (*)(void))DMPencilPoissonSolve));
  PetscCall(MatShellSetOperation(*A, MATOP_SOLVE_TRANSPOSE, (void (*)(void))DMPencilPoissonSolveTranspose));
  PetscCall(MatShellSetOperation(*A, MATOP_CREATE_VECS, (void (*)(void))MatCreateVecs_PencilPoisson));
  PetscCall(MatShellSetOperation(*A, MATOP_VIEW, (void (*)(void))MatView_PencilPoisson));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckCells(MPI_Comm comm, int axis, PetscInt points, const Cells *cells)
{
  const PetscInt words[]   = {axis, cells->cells, cells->placement, cells->ends[0], cells->ends[1]};
  const bool     periodic  = cells->ends[0] == DM_PENCIL_BOUNDARY_PERIODIC;
  bool           are_valid = true;

  PetscFunctionBegin;
  PetscCall(CheckSameOnAllRanks(comm, words, sizeof(words), "The ranks describe different axes"));
  PetscCheck((unsigned)cells->placement <= DM_PENCIL_PLACEMENT_UPPER_FACE, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "%d is no DMPencilPlacement", (int)cells->placement);
  for (int side = 0; side < 2; side++)
    PetscCheck((unsigned)cells->ends[side] <= DM_PENCIL_BOUNDARY_NEUMANN, comm, PETSC_ERR_ARG_OUTOFRANGE,
               "%d is no DMPencilBoundary", (int)cells->ends[side]);
  PetscCheck(periodic == (cells->ends[1] == DM_PENCIL_BOUNDARY_PERIODIC), comm, PETSC_ERR_ARG_INCOMP,
             "Both ends of an axis must be periodic, or neither");
  PetscCheck(cells->cells == points || (cells->cells == points - 1 && points > 1 && !periodic &&
                                        cells->placement == DM_PENCIL_PLACEMENT_LOWER_FACE),
             comm, PETSC_ERR_ARG_SIZ, "%" PetscInt_FMT " cells do not fit the DM's %" PetscInt_FMT " points along %c",
             cells->cells, points, "xyz"[axis]);
  for (PetscInt cell = 0; cell < cells->cells; cell++) {
    const PetscReal width = cells->widths[cell];

    are_valid &= width > 8 / PetscSqrtReal(PETSC_MAX_REAL) && width < PetscSqrtReal(PETSC_MAX_REAL) / 8;
  }
  PetscCall(NodeAwareCheckAll(comm, are_valid, PETSC_ERR_ARG_OUTOFRANGE,
                              "The widths along %c must be positive, and their squares in range", "xyz"[axis]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilPoissonSetAxis - Gives a Poisson solver the cells and the boundary conditions along one axis

  Collective

  Input Parameters:
+ A         - a matrix from `DMPencilCreatePoisson()`
. axis      - `DM_X`, `DM_Y` or `DM_Z`
. cells     - the number of cells, which is the `DM`'s number of points; for lower faces between walls it may be one less
. widths    - the width of each cell; rank 0's values count
. placement - where the points lie in the cells
. lower     - the condition at the lower end
- upper     - the condition at the upper end

  Level: beginner

  Notes:
  A point on a Dirichlet wall gets the solution 0, whatever b holds there. So the velocities of a staggered grid can
  share the `DM` of its cells. A face on a Neumann wall is an unknown, and needs a point. For other boundary values
  than 0, move their terms to b.

  One axis may be stretched at no cost. Each further one takes a dense product by its eigenvectors, runs on the host,
  and may have 2048 points.

.seealso: `DMPENCIL`, `DMPencilCreatePoisson()`, `DMPencilPlacement`, `DMPencilBoundary`
@*/
PetscErrorCode DMPencilPoissonSetAxis(Mat A, DMDirection axis, PetscInt cells, const PetscReal widths[],
                                      DMPencilPlacement placement, DMPencilBoundary lower, DMPencilBoundary upper)
{
  Cells      given = {cells, widths, placement, {lower, upper}};
  Poisson   *poisson;
  PetscReal *agreed;

  PetscFunctionBegin;
  PetscCall(GetPoisson(A, &poisson));
  PetscCheck((unsigned)axis < 3, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "%d is no DMDirection", (int)axis);
  PetscCheck(widths, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The widths must not be NULL");
  const PencilGrid *grid = ((DM_Pencil *)poisson->dm->data)->grid;
  PetscCall(CheckCells(grid->comm, (int)axis, grid->decomposition.size[axis], &given));
  /* Rounding must not let the ranks choose different transforms. */
  PetscCall(PetscMalloc1(cells, &agreed));
  PetscCall(PetscArraycpy(agreed, widths, cells));
  PetscCallMPI(MPI_Bcast(agreed, (int)cells, MPIU_REAL, 0, grid->comm));
  given.widths                = agreed;
  const PetscErrorCode status = SetAxis(poisson, (int)axis, &given);
  PetscCall(PetscFree(agreed));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilPoissonSetShift - Sets the shift of a Poisson solver, which then solves (shift - Laplacian) x = b

  Logically Collective

  Input Parameters:
+ A     - a matrix from `DMPencilCreatePoisson()`
- shift - the shift; the default is 0

  Level: beginner

  Note:
  On the host a new shift costs nothing, so it may change before every solve. The line solves do not pivot, so a
  negative one can lose digits.

.seealso: `DMPENCIL`, `DMPencilCreatePoisson()`, `DMPencilPoissonGetShift()`
@*/
PetscErrorCode DMPencilPoissonSetShift(Mat A, PetscScalar shift)
{
  Poisson *poisson;

  PetscFunctionBegin;
  PetscCall(GetPoisson(A, &poisson));
  PetscCheck(!PetscIsInfOrNanScalar(shift), PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "The shift must be finite");
  poisson->shift = shift;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilPoissonGetShift - Gets the shift of a Poisson solver

  Not Collective

  Input Parameter:
. A - a matrix from `DMPencilCreatePoisson()`

  Output Parameter:
. shift - the shift

  Level: beginner

.seealso: `DMPENCIL`, `DMPencilPoissonSetShift()`
@*/
PetscErrorCode DMPencilPoissonGetShift(Mat A, PetscScalar *shift)
{
  Poisson *poisson;

  PetscFunctionBegin;
  PetscCall(GetPoisson(A, &poisson));
  PetscCheck(shift, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  *shift = poisson->shift;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilPoissonSolve - Solves (shift - Laplacian) x = b

  Collective

  Input Parameters:
+ A - a matrix from `DMPencilCreatePoisson()`
- b - the right-hand side: a global or local vector of the solver's `DM`

  Output Parameter:
. x - the solution: a global or local vector, which may be `b`

  Level: beginner

  Note:
  This is `MatSolve()` for local vectors too, and in place. Ghost points are neither read nor written.

.seealso: `DMPENCIL`, `DMPencilCreatePoisson()`, `DMPencilPoissonSolveTranspose()`, `DMPencilUpdateHalos()`
@*/
PetscErrorCode DMPencilPoissonSolve(Mat A, Vec b, Vec x)
{
  return Solve(A, false, b, x);
}

/*@
  DMPencilPoissonSolveTranspose - Applies the transpose of `DMPencilPoissonSolve()`

  Collective

  Input Parameters:
+ A - a matrix from `DMPencilCreatePoisson()`
- b - the right-hand side: a global or local vector of the solver's `DM`

  Output Parameter:
. x - the solution: a global or local vector, which may be `b`

  Level: intermediate

  Note:
  The two differ where the points have different volumes.

.seealso: `DMPENCIL`, `DMPencilCreatePoisson()`, `DMPencilPoissonSolve()`
@*/
PetscErrorCode DMPencilPoissonSolveTranspose(Mat A, Vec b, Vec x)
{
  return Solve(A, true, b, x);
}

/*@
  DMPencilPoissonGetRemovedMean - Gets the mean that the last solve had to remove from its right-hand side

  Not Collective

  Input Parameter:
. A - a matrix from `DMPencilCreatePoisson()`

  Output Parameter:
. means - one value for each unknown of a point

  Level: intermediate

  Note:
  It is 0 unless the operator is singular. If it is larger than the rounding errors of b, the system has no solution,
  and x solves it for b minus this mean. A transposed solve removes a multiple of the volumes, of this plain mean.

.seealso: `DMPENCIL`, `DMPencilCreatePoisson()`, `DMPencilPoissonSolve()`
@*/
PetscErrorCode DMPencilPoissonGetRemovedMean(Mat A, PetscScalar means[])
{
  Poisson *poisson;

  PetscFunctionBegin;
  PetscCall(GetPoisson(A, &poisson));
  PetscCheck(means, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  PetscCall(PetscArraycpy(means, poisson->removed_means, poisson->dm->bs));
  PetscFunctionReturn(PETSC_SUCCESS);
}
