/* A direct solver for separable 7-point operators: transforms along two axes, and line solves along the third. */
#include <nodeaware/pencilsolvers.h>

#include "base/arguments.h"
#include "mat/distdiagimpl.h"
#include "pc/poisson/poissonimpl.h"
#include "register.h"

#define POISSON_MARK "PCPencilPoissonMark_C"

static PetscErrorCode DestroyPoissonPlan(PoissonPlan *plan)
{
  PetscFunctionBegin;
  PetscCall(PipelineDestroy(&plan->pipeline));
  for (int i = 0; i < 2; i++) PetscCall(MoveDestroy(&plan->moves[i]));
  PetscCall(MoveRequestDestroy(&plan->request));
  PetscCall(WorkArrayFree(&plan->scaled));
  PetscCall(WorkArrayFree(&plan->points));
  PetscCall(WorkArrayFree(&plan->modes));
  PetscCall(PoissonResidentDestroy(&plan->resident));
  for (int axis = 0; axis < 3; axis++) PetscCall(PetscFree(plan->eigenvalues[axis]));
  PetscCall(VecDestroy(&plan->residual));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The pencils cover the active box alone, so the planes outside it stay where they are. */
static PetscErrorCode CreateMoves(MPI_Comm comm, const GridOperator *grid, const Decomposition *shape,
                                  const PipelineSettings *settings, PoissonPlan *plan)
{
  Layout *layouts[2];

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(grid->ranks, &layouts[0], grid->ranks, &layouts[1]));
  for (PetscMPIInt rank = 0; rank < grid->ranks; rank++) {
    layouts[0][rank] = grid->layouts[rank];
    for (int axis = 0; axis < 3; axis++) layouts[0][rank].box.start[axis] -= grid->active.start[axis];
    layouts[1][rank] = PencilLayout(shape, settings->axes[0], rank);
  }
  plan->starts_in_pencils = !memcmp(layouts[0], layouts[1], (size_t)grid->ranks * sizeof(Layout));
  for (int i = 0; i < 2; i++)
    PetscCall(MoveCreate(comm, settings->backend, settings->memory, 1, layouts[i], layouts[!i], &plan->moves[i]));
  PetscCall(PetscFree2(layouts[0], layouts[1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreatePoissonPlan(PC pc, PoissonPlan *plan)
{
  const PC_PencilPoisson *poisson  = pc->data;
  const GridOperator     *grid     = &poisson->grid;
  const Separable        *model    = &grid->model;
  const MPI_Comm          comm     = PetscObjectComm((PetscObject)pc);
  const int               line     = model->line_axis;
  PipelineSettings        settings = {.axes    = {line == 0, 2 - (line == 2), line},
                                      .memory  = poisson->ops->pencil->space->memory,
                                      .planner = poisson->planner};
  Decomposition           shape    = DecompositionDefault(), modes;
  Topology               *topology = NULL;

  PetscFunctionBegin;
  PetscCall(PetscArraycpy(shape.size, model->size, 3));
  PetscCall(PetscArraycpy(settings.kinds, model->kinds, 3));
  if (grid->ranks > 1) PetscCall(TopologyGet(comm, &topology));
  shape.grid[0] = GridDefaultRows(&shape, grid->ranks, topology);
  shape.grid[1] = grid->ranks / shape.grid[0];
  PetscCall(poisson->ops->pencil->resolve_backend(comm, &settings.backend));
  PetscCall(PipelineCreate(comm, &shape, &settings, &modes, &plan->pipeline));
  PetscCall(CreateMoves(comm, grid, &shape, &settings, plan));
  plan->mode_layout = PencilLayout(&modes, line, grid->rank);
  PetscCall(settings.memory->reserve(&plan->scaled, plan->moves[0]->heap, (size_t)plan->moves[0]->from.points));
  PetscCall(settings.memory->reserve(&plan->points, plan->moves[0]->heap,
                                     plan->starts_in_pencils ? 0 : (size_t)plan->moves[0]->to.points));
  PetscCall(settings.memory->reserve(&plan->modes, plan->moves[0]->heap, (size_t)plan->mode_layout.points));
  for (int axis = 0; axis < 3; axis++) {
    PetscCall(PetscMalloc1(model->size[axis], &plan->eigenvalues[axis]));
    for (PetscInt mode = 0; mode < model->size[axis]; mode++)
      plan->eigenvalues[axis][mode] = (PetscReal)LineEigenvalue(model->kinds[axis], model->size[axis], mode);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindDM(PC pc, DM *dm)
{
  PetscBool fits;

  PetscCall(MatGetDM(pc->pmat, dm));
  PetscCall(HasMark(*dm, DM_PENCIL_MARK, &fits));
  if (!fits) PetscCall(DMIsDA(*dm, &fits));
  if (!fits) *dm = pc->dm;
  return PETSC_SUCCESS;
}

/* It runs where a pencil DM has its fields. Any other DM follows the matrix. */
static PetscErrorCode ChooseOps(DM dm, Mat A, const PoissonOps **ops)
{
  const Mat_DistDiag *context = MatDistDiagContext(A);
  PetscBool           is_pencil;

  PetscCall(HasMark(dm, DM_PENCIL_MARK, &is_pencil));
  const bool on_device =
      is_pencil ? ((DM_Pencil *)dm->data)->grid->ops->device != NULL : context && context->settings.executor->on_device;
  *ops = on_device && device.uses[KERNELS_LINES] ? &device_poisson_ops : &host_poisson_ops;
  return PETSC_SUCCESS;
}

static PetscErrorCode PCSetUp_PencilPoisson(PC pc)
{
  PC_PencilPoisson  *poisson = pc->data;
  const GridOperator before = poisson->grid, *grid = &poisson->grid;
  const PoissonOps  *ops = NULL;
  DM                 dm;

  PetscFunctionBegin;
  PetscCall(LinesCheckAvailable(PetscObjectComm((PetscObject)pc)));
  PetscCall(FindDM(pc, &dm));
  PetscCall(GridOperatorDestroy(&poisson->grid));
  PetscCall(GridOperatorRead(dm, pc->pmat, &poisson->grid, &poisson->usable));
  PetscCall(ChooseOps(dm, pc->pmat, &ops));
  if (poisson->ops != ops || poisson->dm_id != ((PetscObject)dm)->id ||
      memcmp(&before.active, &grid->active, sizeof(Box)) != 0 || before.model.line_axis != grid->model.line_axis ||
      memcmp(before.model.kinds, grid->model.kinds, sizeof(before.model.kinds)) != 0)
    PetscCall(DestroyPoissonPlan(&poisson->plan));
  poisson->dm_id    = ((PetscObject)dm)->id;
  poisson->ops      = ops;
  poisson->singular = SeparableIsSingular(&grid->model);
  pc->failedreason  = poisson->usable ? PC_NOERROR : PC_FACTOR_NUMERIC_ZEROPIVOT;
  PetscCheck(poisson->usable || !pc->erroriffailure, PetscObjectComm((PetscObject)pc), PETSC_ERR_MAT_LU_ZRPVT,
             "The matrix has an empty boundary row, or an entry that is not finite");
  if (poisson->usable && !poisson->plan.pipeline) PetscCall(CreatePoissonPlan(pc, &poisson->plan));
  if (poisson->usable) PetscCall(ops->take_coefficients(poisson));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCReset_PencilPoisson(PC pc)
{
  PC_PencilPoisson *poisson = pc->data;

  PetscCall(DestroyPoissonPlan(&poisson->plan));
  poisson->usable = false;
  return GridOperatorDestroy(&poisson->grid);
}

static PetscErrorCode PCDestroy_PencilPoisson(PC pc)
{
  PetscCall(SetMark(pc, POISSON_MARK, false));
  PetscCall(PCReset_PencilPoisson(pc));
  return PetscFree(pc->data);
}

static PetscErrorCode PCSetFromOptions_PencilPoisson(PC pc, OptionItems PetscOptionsObject)
{
  PlannerSettings *planner = &((PC_PencilPoisson *)pc->data)->planner;

  PetscFunctionBegin;
  PetscOptionsHeadBegin(PetscOptionsObject, "PCPENCILPOISSON options");
  PetscCall(PetscOptionsEList("-pc_pencilpoisson_effort", "How long FFTW plans", "PCPENCILPOISSON", planner_efforts,
                              EFFORT_COUNT, planner_efforts[planner->effort], &planner->effort, NULL));
  PetscCall(PetscOptionsString("-pc_pencilpoisson_wisdom", "A file that keeps FFTW's plans", "PCPENCILPOISSON",
                               planner->wisdom, planner->wisdom, sizeof(planner->wisdom), NULL));
  PetscOptionsHeadEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCView_PencilPoisson(PC pc, PetscViewer viewer)
{
  const PC_PencilPoisson *poisson = pc->data;
  const GridOperator     *grid    = &poisson->grid;
  PetscBool               is_ascii;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_ascii));
  if (!is_ascii || !poisson->usable) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscViewerASCIIPrintf(viewer, "  %s%s\n",
                                   grid->exact ? "exact: the operator is separable"
                                               : "a preconditioner: the operator is not separable",
                                   poisson->singular && grid->exact ? "; constants are its null space" : ""));
  for (int axis = 0; axis < 3; axis++) {
    const char *method = axis != grid->model.line_axis  ? SeparableDescribeEnds(grid->model.kinds[axis])
                         : grid->model.line_is_periodic ? "periodic line solves"
                                                        : "line solves";

    PetscCall(PetscViewerASCIIPrintf(viewer, "  %c: %s; %" PetscInt_FMT " of %" PetscInt_FMT " planes are coupled\n",
                                     "xyz"[axis], method, grid -> active.count[axis], grid->size[axis]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*MC
  PCPENCILPOISSON - "pencilpoisson", a direct solver for the 7-point Poisson or Helmholtz operator on a `DMDA` or a
  `DMPENCIL`

  Options Database Keys:
+ -pc_type pencilpoisson         - selects the type in `PCSetFromOptions()`
. -pc_pencilpoisson_effort level - how long FFTW plans: estimate, measure, patient or exhaustive; the default is
                                   estimate
- -pc_pencilpoisson_wisdom file  - keeps FFTW's plans for later runs

  Level: intermediate

  Notes:
  It transforms along two axes and solves tridiagonal systems along the third. It reads the coefficients and the
  boundary conditions from the matrix, and takes the `DM` from the matrix or from `KSPSetDM()`. The grid must have one
  unknown at each point, and no padding.

  It is exact, so that `KSPPREONLY` will do, if the coefficients vary along one axis at most, and each other axis is
  periodic, or is Dirichlet or Neumann at each end with both ends cell-centred or both vertex-centred. Each row may have
  any scale, and a boundary plane may consist of rows with a diagonal alone. If constants are the null space it gives
  the solution of mean 0, and the right-hand side must be consistent.

  For any other operator it is a preconditioner, which applies the inverse of a separable operator that is close to it.
  `PCPencilPoissonIsExact()` and `PCView()` tell which case holds.

  An entry that is not finite, or a zero pivot, makes the `PC` fail on all ranks. The line solves do not pivot, so keep
  a Krylov method around an indefinite operator. There is no `PCApplyTranspose()`. The type needs a library that was
  built with FFTW.

.seealso: `PC`, `DMDA`, `DMPENCIL`, `PCPencilPoissonIsExact()`, `DMPencilCreateFFT()`
M*/
PetscErrorCode PCCreate_PencilPoisson(PC pc)
{
  PC_PencilPoisson *poisson;

  PetscFunctionBegin;
  PetscCall(PetscNew(&poisson));
  PetscCall(SetMark(pc, POISSON_MARK, true));
  pc->data                = poisson;
  pc->ops->setup          = PCSetUp_PencilPoisson;
  pc->ops->apply          = PCApply_PencilPoisson;
  pc->ops->reset          = PCReset_PencilPoisson;
  pc->ops->destroy        = PCDestroy_PencilPoisson;
  pc->ops->setfromoptions = PCSetFromOptions_PencilPoisson;
  pc->ops->view           = PCView_PencilPoisson;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  PCPencilPoissonIsExact - Tells whether one application of a `PCPENCILPOISSON` solves the system

  Not Collective

  Input Parameter:
. pc - the `PC`, after `PCSetUp()`

  Output Parameter:
. exact - `PETSC_TRUE` if the operator is separable, and `PETSC_FALSE` if the `PC` only approximates its inverse or its
          set-up has failed

  Level: intermediate

  Note:
  A `PC` of another type is an error.

.seealso: `PCPENCILPOISSON`, `PCSetUp()`, `KSPPREONLY`
@*/
PetscErrorCode PCPencilPoissonIsExact(PC pc, PetscBool *exact)
{
  PetscBool fits;

  PetscFunctionBegin;
  PetscCall(CheckClass(pc, PC_CLASSID, "PC"));
  PetscCheck(exact, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  PetscCall(HasMark(pc, POISSON_MARK, &fits));
  PetscCheck(fits, PetscObjectComm((PetscObject)pc), PETSC_ERR_ARG_WRONG, "The PC's type is not %s", PCPENCILPOISSON);
  PetscCheck(pc->setupcalled, PetscObjectComm((PetscObject)pc), PETSC_ERR_ARG_WRONGSTATE, "Call PCSetUp() first");
  const PC_PencilPoisson *poisson = pc->data;
  *exact                          = (PetscBool)(poisson->usable && poisson->grid.exact);
  PetscFunctionReturn(PETSC_SUCCESS);
}
