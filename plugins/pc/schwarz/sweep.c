/* One sweep: vectors go to the subdomains, are solved for, and come back. */
#include "pc/schwarz/schwarzimpl.h"

/* to = from, or to += from. NULL stands for zeros. */
static PetscErrorCode Assign(bool on_device, PetscInt count, PetscScalar to[], const PetscScalar from[], bool adds)
{
  if (on_device) return DeviceAssign((size_t)count, to, from, adds);
  if (!adds) return from ? PetscArraycpy(to, from, count) : PetscArrayzero(to, count);
  for (PetscInt row = 0; row < count; row++) to[row] += from[row];
  return PETSC_SUCCESS;
}

static PetscErrorCode Restrict(PC_Schwarz *schwarz, Sweep sweep, Vec x, Vec local)
{
  Subdomain     *subdomain = &schwarz->subdomain;
  const PetscInt first_own = subdomain->first_own, end_own = first_own + subdomain->own_count;
  const bool     on_device = schwarz->on_device, fetches = sweep.reads_overlap && subdomain->halo;
  PetscScalar   *from, *to;

  PetscFunctionBegin;
  PetscCall(VecGetArrayOn(x, on_device, ACCESS_READ, &from));
  PetscCall(VecGetArrayOn(local, on_device, ACCESS_WRITE, &to));
  const SFCall fetch = {SF_BROADCAST, MPIU_SCALAR, from, to, MPI_REPLACE};
  if (fetches) PetscCall(ExchangeOn(on_device, subdomain->halo, &subdomain->device_halo, true, fetch));
  else {
    PetscCall(Assign(on_device, first_own, to, NULL, false));
    PetscCall(Assign(on_device, subdomain->overlap_count - first_own, to + end_own, NULL, false));
  }
  PetscCall(Assign(on_device, subdomain->own_count, to + first_own, from, false));
  if (fetches) PetscCall(ExchangeOn(on_device, subdomain->halo, &subdomain->device_halo, false, fetch));
  PetscCall(VecRestoreArrayOn(local, on_device, ACCESS_WRITE, &to));
  PetscCall(VecRestoreArrayOn(x, on_device, ACCESS_READ, &from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Extend(PC_Schwarz *schwarz, Sweep sweep, Vec local, Vec y)
{
  Subdomain   *subdomain = &schwarz->subdomain;
  const bool   on_device = schwarz->on_device;
  const Access access    = sweep.adds ? ACCESS_UPDATE : ACCESS_WRITE;
  PetscScalar *from, *to;

  PetscFunctionBegin;
  if (sweep.factor != 1) PetscCall(VecScale(local, sweep.factor));
  PetscCall(VecGetArrayOn(local, on_device, ACCESS_READ, &from));
  PetscCall(VecGetArrayOn(y, on_device, access, &to));
  PetscCall(Assign(on_device, subdomain->own_count, to, from + subdomain->first_own, sweep.adds));
  for (int begins = 1; sweep.writes_overlap && subdomain->halo && begins >= 0; begins--)
    PetscCall(ExchangeOn(on_device, subdomain->halo, &subdomain->device_halo, begins,
                         (SFCall){SF_REDUCE, MPIU_SCALAR, from, to, MPIU_SUM}));
  PetscCall(VecRestoreArrayOn(y, on_device, access, &to));
  PetscCall(VecRestoreArrayOn(local, on_device, ACCESS_READ, &from));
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
  if (schwarz->factors.ops && !transposed) PetscCall(FactorCopySolve(&schwarz->factors, right_side, solution));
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
  if (count > 1 && !schwarz->on_device && (!sweep.transposed || HAVE_KSPMATSOLVETRANSPOSE))
    PetscFunctionReturn(SolveSeveral(pc, sweep, count, x, y));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(Restrict(pc->data, sweep, x[i], subdomain->right_side));
    PetscCall(SolveOne(pc, sweep.transposed));
    PetscCall(Extend(pc->data, sweep, subdomain->solution, y[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
