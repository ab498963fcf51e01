/* One sweep: vectors go to the subdomains, are solved for, and come back. */
#include "pc/schwarz/schwarzimpl.h"

static PetscErrorCode Restrict(PC_Schwarz *schwarz, Sweep sweep, Vec x, Vec local)
{
  const MemorySpace *space     = schwarz->ops->space;
  Subdomain         *subdomain = &schwarz->subdomain;
  const size_t       below = (size_t)subdomain->first_own, own = (size_t)subdomain->own_count;
  const bool         fetches = sweep.reads_overlap && subdomain->halo.sf;
  PetscScalar       *from, *to;

  PetscFunctionBegin;
  PetscCall(space->get_array(x, ACCESS_READ, &from));
  PetscCall(space->get_array(local, ACCESS_WRITE, &to));
  const SFCall fetch = {SF_BROADCAST, MPIU_SCALAR, from, to, MPI_REPLACE};
  if (fetches) PetscCall(ScatterBegin(&subdomain->halo, fetch));
  else {
    PetscCall(space->memory->assign(below, to, NULL, false));
    PetscCall(space->memory->assign((size_t)subdomain->overlap_count - below, to + below + own, NULL, false));
  }
  PetscCall(space->memory->assign(own, to + below, from, false));
  if (fetches) PetscCall(ScatterEnd(&subdomain->halo, fetch));
  PetscCall(space->restore_array(local, ACCESS_WRITE, &to));
  PetscCall(space->restore_array(x, ACCESS_READ, &from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Extend(PC_Schwarz *schwarz, Sweep sweep, Vec local, Vec y)
{
  const MemorySpace *space     = schwarz->ops->space;
  Subdomain         *subdomain = &schwarz->subdomain;
  const Access       access    = sweep.adds ? ACCESS_UPDATE : ACCESS_WRITE;
  PetscScalar       *from, *to;

  PetscFunctionBegin;
  if (sweep.factor != 1) PetscCall(VecScale(local, sweep.factor));
  PetscCall(space->get_array(local, ACCESS_READ, &from));
  PetscCall(space->get_array(y, access, &to));
  PetscCall(space->memory->assign((size_t)subdomain->own_count, to, from + subdomain->first_own, sweep.adds));
  if (sweep.writes_overlap && subdomain->halo.sf)
    PetscCall(ScatterRun(&subdomain->halo, (SFCall){SF_REDUCE, MPIU_SCALAR, from, to, MPIU_SUM}));
  PetscCall(space->restore_array(y, access, &to));
  PetscCall(space->restore_array(local, ACCESS_READ, &from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* In one call, which a direct solver turns into dense kernels. */
static PetscErrorCode SolveSeveral(PC pc, Sweep sweep, PetscInt count, const Vec x[], const Vec y[])
{
  const PC_Schwarz *schwarz = pc->data;
  const PetscInt    rows    = schwarz->subdomain.own_count + schwarz->subdomain.overlap_count;
  Mat               right_sides, solutions;
  Vec               column;

  PetscFunctionBegin;
  PetscCall(MatCreateDense(PetscObjectComm((PetscObject)schwarz->sub_ksp), rows, PETSC_DECIDE, PETSC_DETERMINE, count,
                           NULL, &right_sides));
  PetscCall(MatDuplicate(right_sides, MAT_DO_NOT_COPY_VALUES, &solutions));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(MatDenseGetColumnVecWrite(right_sides, i, &column));
    PetscCall(Restrict(pc->data, sweep, x[i], column));
    PetscCall(MatDenseRestoreColumnVecWrite(right_sides, i, &column));
  }
  PetscCall((sweep.transposed ? KSPMatSolveTranspose : KSPMatSolve)(schwarz->sub_ksp, right_sides, solutions));
  PetscCall(KSPCheckSolve(schwarz->sub_ksp, pc, NULL));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(MatDenseGetColumnVec(solutions, i, &column));
    PetscCall(Extend(pc->data, sweep, column, y[i]));
    PetscCall(MatDenseRestoreColumnVec(solutions, i, &column));
  }
  PetscCall(MatDestroy(&right_sides));
  PetscCall(MatDestroy(&solutions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveOne(PC pc, bool transposed)
{
  PC_Schwarz *schwarz    = pc->data;
  const Vec   right_side = schwarz->subdomain.right_side, solution = schwarz->subdomain.solution;

  PetscFunctionBegin;
  if (schwarz->iterated.steps) PetscCall(SmootherSolveIterated(pc, transposed, right_side, solution));
  else if (schwarz->factors.ops && !transposed)
    PetscCall(FactorCopySolve(&schwarz->factors, right_side, solution, &(bool){false}));
  else {
    PetscCall((transposed ? KSPSolveTranspose : KSPSolve)(schwarz->sub_ksp, right_side, solution));
    PetscCall(KSPCheckSolve(schwarz->sub_ksp, pc, solution));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SmootherApply(PC pc, Sweep sweep, PetscInt count, const Vec x[], const Vec y[])
{
  const PC_Schwarz *schwarz   = pc->data;
  const Subdomain  *subdomain = &schwarz->subdomain;

  PetscFunctionBegin;
  if (count > 1 && schwarz->ops->solves_columns_together && (!sweep.transposed || HAVE_KSPMATSOLVETRANSPOSE))
    PetscFunctionReturn(SolveSeveral(pc, sweep, count, x, y));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(Restrict(pc->data, sweep, x[i], subdomain->right_side));
    PetscCall(SolveOne(pc, sweep.transposed));
    PetscCall(Extend(pc->data, sweep, subdomain->solution, y[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
