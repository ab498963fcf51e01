#include "mat/factor/sweeps.h"

#include "kernels/cpu/threaded.h"

/* A sweep from any x adds to it the sweep from zero for its residual. */
static PetscErrorCode Correct(const Sweeper *sweeper, MatSORType type, size_t rows, const PetscScalar b[],
                              PetscScalar x[], bool *is_finite)
{
  if (!*sweeper->correction) PetscCall(PetscMalloc1(rows, sweeper->correction));
  PetscScalar *const correction = *sweeper->correction;
  PetscCall(sweeper->multiply(sweeper->context, (Product){.x = x, .addend = b, .y = correction, .subtracts = true}));
  PetscCall(sweeper->from_zero(sweeper->context, type, correction, correction, is_finite));
  if (*is_finite) SweepSum(sweeper->executor, &(LinearSum){rows, x, 0, 2, {1, 1}, {x, correction}});
  return PETSC_SUCCESS;
}

PetscErrorCode SorSweep(const Sweeper *sweeper, Mat A, Vec b, PetscReal omega, MatSORType type, PetscInt count, Vec x)
{
  const PetscScalar *right_side;
  PetscScalar       *solution;

  PetscFunctionBegin;
  PetscCall(VecGetArrayRead(b, &right_side));
  PetscCall(VecGetArray(x, &solution));
  for (bool is_finite = true; count > 0; count--, type = (MatSORType)(type & ~SOR_ZERO_INITIAL_GUESS)) {
    if (type & SOR_ZERO_INITIAL_GUESS)
      PetscCall(sweeper->from_zero(sweeper->context, type, right_side, solution, &is_finite));
    else PetscCall(Correct(sweeper, type, (size_t)A->rmap->n, right_side, solution, &is_finite));
    if (!is_finite) break;
  }
  PetscCall(VecRestoreArray(x, &solution));
  PetscCall(VecRestoreArrayRead(b, &right_side));
  if (count > 0) PetscCall(sweeper->petsc(A, b, omega, type, 0, count, 1, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}
