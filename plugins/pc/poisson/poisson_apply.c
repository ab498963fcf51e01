/* One application: the rows that are known, then transforms, line solves, and the transforms back. */
#include "pc/poisson/poissonimpl.h"

static void FillLines(void *context, const LineGroup *group)
{
  const PC_PencilPoisson *poisson = context;
  const Separable        *model   = &poisson->grid.model;
  const int               first = (model->line_axis + 1) % 3, second = (model->line_axis + 2) % 3;
  PetscReal               eigenvalues[2][LANES];

  for (int lane = 0; lane < LANES; lane++) {
    PetscInt mode[3];

    LayoutPoint(&poisson->plan.mode_layout, group->starts[lane], mode);
    eigenvalues[0][lane] = poisson->plan.eigenvalues[first][mode[first]];
    eigenvalues[1][lane] = poisson->plan.eigenvalues[second][mode[second]];
  }
  for (PetscInt k = 0; k < group->length; k++) {
    const LineRow row = model->rows[k];

    for (int lane = 0; lane < LANES; lane++) group->lower[k].lane[lane] = row.lower;
    for (int lane = 0; lane < LANES; lane++) group->upper[k].lane[lane] = row.upper;
    for (int lane = 0; lane < LANES; lane++)
      group->diagonal[k].lane[lane] =
          row.diagonal + row.scales[first] * eigenvalues[0][lane] + row.scales[second] * eigenvalues[1][lane];
  }
  /* A spring at the end of each connected stretch fixes its constant. It carries no force if b is consistent. */
  for (PetscInt k = 0; poisson->singular && k < group->length; k++) {
    const LineRow  *row    = &model->rows[k];
    const PetscReal spring = row->diagonal + row->scales[first] + row->scales[second];

    for (int lane = 0; (row->upper == 0 || k == group->length - 1) && lane < LANES; lane++)
      if (eigenvalues[0][lane] + eigenvalues[1][lane] == 0) group->diagonal[k].lane[lane] += spring != 0 ? spring : 1;
  }
}

LineSystems PoissonModeSystems(PC_PencilPoisson *poisson)
{
  const Separable *model = &poisson->grid.model;

  return (LineSystems){
      &poisson->plan.mode_layout, 1, model->line_axis, model->line_is_periodic, false, poisson, FillLines};
}

/* Writes the solution's active box. */
static PetscErrorCode SolveActive(PC pc, Vec b, Vec x)
{
  PC_PencilPoisson  *poisson = pc->data;
  PoissonPlan       *plan    = &poisson->plan;
  const MemorySpace *space   = poisson->ops->pencil->space;
  const bool         moves   = !plan->starts_in_pencils;
  PetscScalar       *source, *target;
  bool               zero_pivot;

  PetscFunctionBegin;
  PetscCall(space->get_array(b, ACCESS_READ, &source));
  PetscCall(poisson->ops->scale_rows(poisson, source, plan->scaled.values));
  PetscCall(space->restore_array(b, ACCESS_READ, &source));
  if (moves)
    PetscCall(MoveField(plan->moves[0], (Field){&plan->moves[0]->from, plan->scaled.values},
                        (Field){&plan->moves[0]->to, plan->points.values}, &plan->request));
  PetscCall(PipelineRun(plan->pipeline, false, (moves ? plan->points : plan->scaled).values, plan->modes.values));
  PetscCall(poisson->ops->solve_modes(poisson, &zero_pivot));
  PetscCall(space->get_array(x, ACCESS_UPDATE, &target));
  PetscCall(PipelineRun(plan->pipeline, true, plan->modes.values, moves ? plan->points.values : target));
  if (moves)
    PetscCall(MoveField(plan->moves[1], (Field){&plan->moves[1]->from, plan->points.values},
                        (Field){&plan->moves[1]->to, target}, &plan->request));
  if (poisson->grid.column_factors) PetscCall(poisson->ops->scale_columns(poisson, target));
  PetscCall(space->restore_array(x, ACCESS_UPDATE, &target));

  int troubles[] = {zero_pivot, device.ran_short};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, troubles, 2, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)pc)));
  PetscCall(DeviceCheckShortage(PetscObjectComm((PetscObject)pc), troubles[1]));
  const bool failed = troubles[0];
  if (failed) pc->failedreason = PC_FACTOR_NUMERIC_ZEROPIVOT;
  PetscCheck(!failed || !pc->erroriffailure, PetscObjectComm((PetscObject)pc), PETSC_ERR_MAT_LU_ZRPVT,
             "A line solve has a zero pivot");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveRows(PC_PencilPoisson *poisson, PoissonRowsFn *solve, Vec b, Access access, Vec x)
{
  const MemorySpace *space = poisson->ops->pencil->space;
  PetscScalar       *source, *target;

  PetscCall(space->get_array(b, ACCESS_READ, &source));
  PetscCall(space->get_array(x, access, &target));
  PetscCall(solve(poisson, source, target));
  PetscCall(space->restore_array(x, access, &target));
  return space->restore_array(b, ACCESS_READ, &source);
}

PetscErrorCode PCApply_PencilPoisson(PC pc, Vec b, Vec x)
{
  PC_PencilPoisson   *poisson = pc->data;
  const GridOperator *grid    = &poisson->grid;
  PetscScalar         mean;

  PetscFunctionBegin;
  if (poisson->usable && PoissonKnowsRows(grid))
    PetscCall(SolveRows(poisson, poisson->ops->solve_planes, b, ACCESS_WRITE, x));
  if (poisson->usable && grid->couples_to_known) {
    if (!poisson->plan.residual) PetscCall(MatCreateVecs(pc->pmat, NULL, &poisson->plan.residual));
    PetscCall(SolveRows(poisson, poisson->ops->solve_pins, b, ACCESS_UPDATE, x));
    PetscCall(MatResidual(pc->pmat, b, x, poisson->plan.residual));
  }
  if (poisson->usable) PetscCall(SolveActive(pc, grid->couples_to_known ? poisson->plan.residual : b, x));
  if (poisson->usable && grid->couples_to_known)
    PetscCall(SolveRows(poisson, poisson->ops->solve_pins, b, ACCESS_UPDATE, x));
  if (pc->failedreason) PetscCall(VecFlag(x, 1));
  else if (poisson->singular && grid->exact && PoissonIsWhole(grid)) {
    PetscCall(VecMean(x, &mean));
    PetscCall(VecShift(x, -mean));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
