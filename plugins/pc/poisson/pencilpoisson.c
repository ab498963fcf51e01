/* A direct solver for separable 7-point operators: transforms along two axes, and line solves along the third. */
#include <nodeaware/pencilsolvers.h>

#include "base/arguments.h"
#include "mat/distdiagimpl.h"
#include "pc/poisson/poissonimpl.h"
#include "register.h"

#define POISSON_MARK "PCPencilPoissonMark_C"

static PetscErrorCode DestroySolvers(PC_PencilPoisson *poisson)
{
  PetscFunctionBegin;
  for (; poisson->solver_count; poisson->solver_count--)
    PetscCall(PoissonSolverDestroy(&poisson->solvers[poisson->solver_count - 1]));
  PetscCall(PetscFree(poisson->solvers));
  for (int i = 0; i < 2; i++) PetscCall(VecDestroy(&poisson->parts[i]));
  PetscCall(VecDestroy(&poisson->work));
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
static const PencilOps *ChooseOps(const DM_Pencil *pencil, Mat A, const GridOperator *grid)
{
  const Mat_DistDiag *context = MatDistDiagContext(A);
  bool on_device = pencil ? pencil->grid->ops->device != NULL : context && context->settings.executor->on_device;

  for (int axis = 0; axis < 3; axis++) on_device &= grid->dof == 1 && grid->unknowns->model.kinds[axis] != LINE_EIGEN;
  return on_device ? PencilOpsForTransforms(PencilOpsForLines(&device_pencil_ops)) : &host_pencil_ops;
}

static PetscErrorCode ChoosePencils(MPI_Comm comm, const DM_Pencil *pencil, const GridOperator *grid,
                                    PoissonSettings *settings)
{
  Decomposition *shape    = &settings->pencils;
  Topology      *topology = NULL;

  PetscFunctionBegin;
  settings->alignment = pencil ? pencil->alignment : -1;
  *shape              = pencil ? pencil->settings.decomposition : DecompositionDefault();
  shape->dof          = 1;
  if (pencil) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscArraycpy(shape->size, grid->size, 3));
  if (grid->ranks > 1) PetscCall(TopologyGet(comm, &topology));
  shape->grid[0] = GridDefaultRows(shape, grid->ranks, topology);
  shape->grid[1] = grid->ranks / shape->grid[0];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateWorkVectors(PC pc)
{
  PC_PencilPoisson   *poisson = pc->data;
  const GridOperator *grid    = &poisson->grid;

  PetscFunctionBegin;
  if (!poisson->work && (grid->known || grid->row_factors)) PetscCall(MatCreateVecs(pc->pmat, NULL, &poisson->work));
  for (int i = 0; grid->dof > 1 && i < 2; i++)
    if (!poisson->parts[i])
      PetscCall(VecCreateMPI(PetscObjectComm((PetscObject)pc), (PetscInt)grid->layouts[grid->rank].points,
                             PETSC_DETERMINE, &poisson->parts[i]));
  const Vec vectors[] = {poisson->work, grid->known, grid->row_factors, grid->column_factors};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(vectors); i++)
    if (vectors[i]) PetscCall(poisson->space->adopt(vectors[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpSolvers(PC pc, DM dm)
{
  PC_PencilPoisson *poisson  = pc->data;
  GridOperator     *grid     = &poisson->grid;
  const MPI_Comm    comm     = PetscObjectComm((PetscObject)pc);
  PoissonSettings   settings = {.planner = poisson->planner, .layouts = grid->layouts};
  PetscBool         is_pencil;

  PetscFunctionBegin;
  PetscCall(HasMark(dm, DM_PENCIL_MARK, &is_pencil));
  const DM_Pencil *pencil = is_pencil ? dm->data : NULL;
  const PencilOps *ops    = ChooseOps(pencil, pc->pmat, grid);
  poisson->space          = ops->space;
  settings.memory         = ops->space->memory;
  if (pencil) settings.backend = pencil->grid->backend;
  else PetscCall(ops->resolve_backend(comm, &settings.backend, &(const char *){NULL}));
  PetscCall(ChoosePencils(comm, pencil, grid, &settings));
  if (!poisson->solvers) PetscCall(PetscCalloc1(grid->dof, &poisson->solvers));
  poisson->solver_count = grid->dof;
  for (PetscInt i = 0; i < grid->dof; i++) {
    settings.active = grid->unknowns[i].active;
    PetscCall(PoissonSolverSetUp(comm, &settings, &grid->unknowns[i].model, grid->exact, &poisson->solvers[i]));
  }
  PetscCall(CreateWorkVectors(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUp_PencilPoisson(PC pc)
{
  PC_PencilPoisson *poisson = pc->data;
  DM                dm;

  PetscFunctionBegin;
  PetscCall(LinesCheckAvailable(PetscObjectComm((PetscObject)pc)));
  PetscCall(FindDM(pc, &dm));
  poisson->usable = false;
  PetscCall(GridOperatorDestroy(&poisson->grid));
  PetscCall(GridOperatorRead(dm, pc->pmat, &poisson->grid, &poisson->usable));
  if (poisson->dm_id != ((PetscObject)dm)->id) PetscCall(DestroySolvers(poisson));
  poisson->dm_id   = ((PetscObject)dm)->id;
  pc->failedreason = poisson->usable ? PC_NOERROR : PC_FACTOR_NUMERIC_ZEROPIVOT;
  PetscCheck(poisson->usable || !pc->erroriffailure, PetscObjectComm((PetscObject)pc), PETSC_ERR_MAT_LU_ZRPVT,
             "The matrix has an empty boundary row, or an entry that is not finite");
  if (poisson->usable) PetscCall(SetUpSolvers(pc, dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCReset_PencilPoisson(PC pc)
{
  PC_PencilPoisson *poisson = pc->data;

  PetscCall(DestroySolvers(poisson));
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
  for (PetscInt i = 0; i < grid->dof; i++) {
    const Separable *model = PoissonSolverGetModel(poisson->solvers[i]);

    if (grid->dof > 1) PetscCall(PetscViewerASCIIPrintf(viewer, "  unknown %" PetscInt_FMT "\n", i));
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "  %s%s\n",
        grid->exact ? "exact: the operator is separable" : "a preconditioner: the operator is not separable",
        grid->exact && SeparableIsSingular(model) ? "; constants are its null space" : ""));
    PetscCall(SeparableView(model, grid->size, viewer));
  }
  PetscCall(PencilViewTransformFallback(viewer));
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
  boundary conditions from the matrix, and takes the `DM` from the matrix or from `KSPSetDM()`. The grid must have no
  padding. Each unknown of a point has an operator of its own.

  It is exact, so that `KSPPREONLY` will do, if the unknowns of a point are not coupled, and each operator is a sum of
  one along each axis, or has coefficients that vary along one axis only. Each row may have any scale, and a boundary
  plane may consist of rows with a diagonal alone. If constants are the null space it gives the solution of mean 0. A
  right-hand side that is inconsistent by more than the `KSP`'s tolerances then makes the solve fail, with
  `PC_INCONSISTENT_RHS`.

  For any other operator it is a preconditioner, which applies the inverse of a separable operator that is close to it.
  `PCPencilPoissonIsExact()` and `PCView()` tell which case holds.

  An entry that is not finite, or a zero pivot, makes the `PC` fail on all ranks. The line solves do not pivot, so keep
  a Krylov method around an indefinite operator. The type needs a library that was built with FFTW.

.seealso: `PC`, `DMDA`, `DMPENCIL`, `PCPencilPoissonIsExact()`, `DMPencilCreatePoisson()`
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
  pc->ops->applytranspose = PCApplyTranspose_PencilPoisson;
  pc->ops->presolve       = PCPreSolve_PencilPoisson;
  pc->ops->postsolve      = PCPostSolve_PencilPoisson;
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
