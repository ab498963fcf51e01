#include "pencil/solve/poissonimpl.h"

/* What the ranks add up after a solve. The removed means follow. */
enum {
  SUM_ZERO_PIVOTS,
  SUM_SHORTAGES,
  SUM_SQUARE,
  SUM_MEANS
};

/* The same array, as the model numbers its points. */
static Layout ActivePart(const Layout *layout, Box active)
{
  Layout part = LayoutPart(layout, BoxIntersection(layout->box, active));

  for (int axis = 0; axis < 3; axis++) part.box.start[axis] -= active.start[axis];
  return part;
}

/* The order of the two transforms with the fewest moves, and else the lower axis first. */
static PetscErrorCode ChooseOrder(int line, int alignment, const Layout points[], PipelineSettings *settings)
{
  const int lower  = line == 0;
  int       fewest = 4, moves;

  for (int i = 0; i < 2; i++) {
    PipelineSettings candidate = *settings;
    const int        first     = i ? 3 - line - lower : lower;

    memcpy(candidate.axes, (int[]){first, 3 - line - first, line}, sizeof(candidate.axes));
    candidate.alignment = alignment < 0 ? first : alignment;
    PetscCall(PipelineCountMoves(&candidate, points, &moves));
    if (moves < fewest) *settings = candidate;
    fewest = PetscMin(fewest, moves);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode CreatePipeline(PoissonSolver *solver, const PoissonSettings *given)
{
  const Separable *model    = &solver->model;
  PipelineSettings settings = {.is_complex = PetscDefined(USE_COMPLEX),
                               .memory     = given->memory,
                               .backend    = given->backend,
                               .planner    = given->planner,
                               .pencils    = given->pencils};
  PetscMPIInt      me, ranks;
  Layout          *points;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(solver->comm, &me));
  PetscCallMPI(MPI_Comm_size(solver->comm, &ranks));
  for (int axis = 0; axis < 3; axis++) {
    const size_t size = (size_t)model->size[axis], entries = model->kinds[axis] == LINE_EIGEN ? size * size : 0;

    PetscCall(PetscMalloc3(size, &solver->eigenvalues[axis], entries, &solver->bases[axis][0], entries,
                           &solver->bases[axis][1]));
    memcpy(settings.bases[axis], solver->bases[axis], sizeof(solver->bases[axis]));
    settings.kinds[axis] = model->kinds[axis];
    if (settings.pencils.size[axis] != model->size[axis]) settings.pencils.distributed_size[axis] = 0;
    settings.pencils.size[axis] = model->size[axis];
  }
  PetscCall(PetscMalloc1(ranks, &points));
  for (PetscMPIInt rank = 0; rank < ranks; rank++) points[rank] = ActivePart(&given->layouts[rank], given->active);
  solver->point_layout = LayoutOf(points[me].box, points[me].order, NULL);
  PetscCall(ChooseOrder(model->line_axis, given->alignment, points, &settings));
  PetscCall(PipelineCreate(solver->comm, &settings, points, &solver->mode_layout, &solver->pipeline));
  PetscCall(PetscFree(points));
  solver->mode_dof = PipelineModes(&settings).dof;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlanSolver(PoissonSolver *solver, const PoissonSettings *settings)
{
  const int      line   = solver->model.line_axis;
  const PetscInt length = solver->model.size[line];

  PetscFunctionBegin;
  PetscCall(CreatePipeline(solver, settings));
  const size_t    count = (size_t)(solver->mode_layout.points * solver->mode_dof);
  const PetscInt *order = solver->mode_layout.order, fast = order[order[0] == line];
  /* Lines are solved side by side. */
  if (order[0] == line)
    solver->mode_layout = LayoutOf(solver->mode_layout.box, (PetscInt[]){fast, line, 3 - line - fast}, NULL);
  PetscCall(solver->memory->reserve(&solver->modes, PipelineGetHeap(solver->pipeline), count));
  PetscCall(PetscMalloc6(length, &solver->bands[0], length, &solver->bands[1], length, &solver->bands[2], length,
                         &solver->springs, 2 * count / (size_t)length, &solver->row_eigenvalues,
                         SUM_MEANS + solver->dof, &solver->sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool HasPlans(const PoissonSolver *solver, const PoissonSettings *settings, const Separable *model)
{
  return solver && solver->pipeline && solver->memory == settings->memory &&
         !memcmp(&solver->active, &settings->active, sizeof(Box)) && solver->model.line_axis == model->line_axis &&
         !memcmp(solver->model.kinds, model->kinds, sizeof(model->kinds));
}

PetscErrorCode PoissonSolverSetUp(MPI_Comm comm, const PoissonSettings *settings, Separable *model, bool projects,
                                  PoissonSolver **address)
{
  PetscFunctionBegin;
  if (!HasPlans(*address, settings, model)) {
    PetscCall(PoissonSolverDestroy(address));
    PetscCall(PetscNew(address));
    **address = (PoissonSolver){.comm   = comm,
                                .ops    = settings->memory->on_device ? &device_poisson_ops : &host_poisson_ops,
                                .memory = settings->memory,
                                .active = settings->active,
                                .dof    = settings->pencils.dof};
  }
  PoissonSolver *solver = *address;
  PetscCall(SeparableDestroy(&solver->model));
  solver->model       = *model;
  *model              = (Separable){0};
  solver->projects    = projects;
  solver->are_current = solver->has_weights = false;
  if (!solver->pipeline) PetscCall(PlanSolver(solver, settings));
  for (int axis = 0; axis < 3; axis++)
    PetscCall(SeparableDiagonalise(comm, &solver->model, axis, solver->eigenvalues[axis], solver->bases[axis]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PoissonSolverDestroy(PoissonSolver **address)
{
  PoissonSolver *solver = *address;

  PetscFunctionBegin;
  if (!solver) PetscFunctionReturn(PETSC_SUCCESS);
  WorkArray *const arrays[] = {&solver->modes, &solver->weights[0], &solver->weights[1], &solver->weighted,
                               &solver->mean_line};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(arrays); i++) PetscCall(WorkArrayFree(arrays[i]));
  for (int axis = 0; axis < 3; axis++)
    PetscCall(PetscFree3(solver->eigenvalues[axis], solver->bases[axis][0], solver->bases[axis][1]));
  PetscCall(PetscFree6(solver->bands[0], solver->bands[1], solver->bands[2], solver->springs, solver->row_eigenvalues,
                       solver->sums));
  PetscCall(PipelineDestroy(&solver->pipeline));
  PetscCall(LineFactorsDestroy(&solver->factors));
  PetscCall(SeparableDestroy(&solver->model));
  PetscCall(PetscFree(*address));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void PoissonSolverSetShift(PoissonSolver *solver, PetscScalar shift)
{
  solver->are_current &= shift == solver->shift;
  solver->shift = shift;
}

const Separable *PoissonSolverGetModel(const PoissonSolver *solver)
{
  return &solver->model;
}

/* With the weights W of the transformed axes, the transposed operator is W A' / W, where A' has transposed lines. */
static PetscErrorCode FindWeights(PoissonSolver *solver)
{
  const Layout   *layout = &solver->point_layout;
  const PetscInt *size   = solver->model.size;
  const size_t    count  = (size_t)(layout->points * solver->dof);
  PetscReal      *along[3];
  PetscScalar    *values;

  PetscFunctionBegin;
  PetscCall(PetscMalloc4(size[0], &along[0], size[1], &along[1], size[2], &along[2], count, &values));
  solver->is_weighted = false;
  for (int axis = 0; axis < 3; axis++) solver->is_weighted |= SeparableWeights(&solver->model, axis, along[axis]);
  for (int inverse = 0; solver->is_weighted && count && inverse < 2; inverse++) {
    for (size_t i = 0; i < count; i++) {
      PetscInt point[3];

      if (!inverse) LayoutPoint(layout, (int64_t)i / solver->dof, point);
      values[i] = inverse ? 1 / values[i] : along[0][point[0]] * along[1][point[1]] * along[2][point[2]];
    }
    PetscCall(solver->memory->reserve(&solver->weights[inverse], NULL, count));
    PetscCall(solver->ops->transfer(solver->weights[inverse].values, values, count));
  }
  if (solver->is_weighted)
    PetscCall(solver->memory->reserve(&solver->weighted, PipelineGetHeap(solver->pipeline), count));
  PetscCall(PetscFree4(along[0], along[1], along[2], values));
  solver->has_weights = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(PoissonSolver *solver, Field b, Field x)
{
  const Field modes      = {&solver->mode_layout, solver->modes.values};
  bool        zero_pivot = false;

  PetscFunctionBegin;
  PetscCall(PipelineRun(solver->pipeline, false, b, modes));
  PetscCall(solver->ops->solve_modes(solver, &zero_pivot));
  solver->sums[SUM_ZERO_PIVOTS] = zero_pivot;
  if (solver->is_singular && solver->projects && !zero_pivot && BoxHolds(&modes.layout->box, (PetscInt[3]){0}))
    PetscCall(PoissonProject(solver, solver->sums + SUM_MEANS, solver->sums + SUM_SQUARE));
  PetscCall(PipelineRun(solver->pipeline, true, modes, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveWeighted(PoissonSolver *solver, Field b, Field x)
{
  const Layout *layout = &solver->point_layout;
  const Field   work   = {layout, solver->weighted.values};
  const size_t  count  = (size_t)(layout->points * solver->dof);

  PetscCall(
      solver->ops->copy((RegionCopy){layout->box, solver->dof, b.layout, layout, b.values, work.values}, COPY_CACHED));
  PetscCall(solver->ops->multiply(count, solver->weights[1].values, work.values));
  PetscCall(Solve(solver, work, work));
  PetscCall(solver->ops->multiply(count, solver->weights[0].values, work.values));
  return solver->ops->copy((RegionCopy){layout->box, solver->dof, layout, x.layout, work.values, x.values},
                           COPY_CACHED);
}

PetscErrorCode PoissonSolve(PoissonSolver *solver, bool transposed, Field b, Field x, PoissonOutcome *outcome)
{
  const Layout from = ActivePart(b.layout, solver->active), to = ActivePart(x.layout, solver->active);
  PetscScalar *sums = solver->sums;

  PetscFunctionBegin;
  PoissonUpdateSystems(solver, transposed);
  if (transposed && !solver->has_weights) PetscCall(FindWeights(solver));
  PetscCall(PetscArrayzero(sums, SUM_MEANS + solver->dof));
  PetscCall((transposed && solver->is_weighted ? SolveWeighted : Solve)(solver, (Field){&from, b.values},
                                                                        (Field){&to, x.values}));
  sums[SUM_SHORTAGES] = device.ran_short;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, (int)(SUM_MEANS + solver->dof), MPIU_SCALAR, MPIU_SUM, solver->comm));
  PetscCall(DeviceCheckShortage(solver->comm, sums[SUM_SHORTAGES] != 0));
  *outcome =
      (PoissonOutcome){sums[SUM_ZERO_PIVOTS] != 0, sums + SUM_MEANS, PetscSqrtReal(PetscRealPart(sums[SUM_SQUARE]))};
  PetscFunctionReturn(PETSC_SUCCESS);
}
