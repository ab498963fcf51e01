#include "mat/factor/factor_copy.h"

#include "mat/aij.h"
#include "vec/space.h"

struct FactorCopyOps {
  const MemorySpace *space;
  PetscErrorCode (*solve)(FactorCopy *copy, const PetscScalar b[], PetscScalar x[]);
  NormType  norm;
  PetscReal tolerance; /* relative to PETSc's solution, in that norm */
};

static PetscErrorCode SolvePacked(FactorCopy *copy, const PetscScalar b[], PetscScalar x[])
{
  TriangleSolve(&copy->triangles.lower, (Substitution){b, x, 1});
  TriangleSolve(&copy->triangles.upper, (Substitution){x, x, 0});
  return PETSC_SUCCESS;
}

static PetscErrorCode SolveResident(FactorCopy *copy, const PetscScalar b[], PetscScalar x[])
{
  return ResidentFactorsSolve(&copy->resident, b, x);
}

/* On the host, factors that magnify rounding keep PETSc's own solve. A device only rejects reordered ones. */
static const struct FactorCopyOps packed_ops   = {&host_space, SolvePacked, NORM_1, 1e4 * PETSC_MACHINE_EPSILON};
static const struct FactorCopyOps resident_ops = {&device_space, SolveResident, NORM_2, PETSC_SQRT_MACHINE_EPSILON};

static PetscErrorCode PackCholesky(Mat F, const Executor *executor, Triangles *triangles, bool *made)
{
  CsrMatrix    csr = {0};
  PetscScalar *values;
  PetscBool    done;

  PetscFunctionBegin;
  PetscCall(MatGetRowIJ(F, 0, PETSC_FALSE, PETSC_TRUE, &csr.row_count, &csr.row_starts, &csr.columns, &done));
  if (!done) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatSeqSBAIJGetArray(F, &values));
  csr.values = values;
  PetscCall(TrianglesFromCholesky(&csr, executor, triangles, made));
  PetscCall(MatSeqSBAIJRestoreArray(F, &values));
  PetscCall(MatRestoreRowIJ(F, 0, PETSC_FALSE, PETSC_TRUE, &csr.row_count, &csr.row_starts, &csr.columns, &done));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The rows of LU factors are L's. U's entries follow theirs, and are included in the count. */
PetscErrorCode FactorCopyPack(Mat F, const Executor *executor, FactorCopy *copy)
{
  CsrMatrix csr;
  MatInfo   info;
  bool      made = false;

  PetscFunctionBegin;
  if (F->factortype == MAT_FACTOR_ICC || F->factortype == MAT_FACTOR_CHOLESKY)
    PetscCall(PackCholesky(F, executor, &copy->triangles, &made));
  else {
    PetscCall(MatSeqAIJGetCsr(F, &csr));
    PetscCall(MatGetInfo(F, MAT_LOCAL, &info));
    PetscCall(TrianglesFromLU(&csr, (PetscInt)info.nz_used, executor, &copy->triangles, &made));
  }
  if (made) copy->ops = &packed_ops;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FactorCopyUpload(Mat F, FactorCopy *copy)
{
  CsrMatrix csr;
  MatInfo   info;

  PetscFunctionBegin;
  PetscCall(MatSeqAIJGetCsr(F, &csr));
  PetscCall(MatGetInfo(F, MAT_LOCAL, &info));
  PetscCall(ResidentFactorsCreate(&csr, (PetscInt)info.nz_used, &copy->resident));
  if (copy->resident.upper.has_pattern) copy->ops = &resident_ops;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FactorCopySolve(FactorCopy *copy, Vec b, Vec x)
{
  const MemorySpace *space = copy->ops->space;
  PetscScalar       *right_side, *solution;

  PetscFunctionBegin;
  PetscCall(space->get_array(b, ACCESS_READ, &right_side));
  PetscCall(space->get_array(x, ACCESS_WRITE, &solution));
  PetscCall(copy->ops->solve(copy, right_side, solution));
  PetscCall(space->restore_array(x, ACCESS_WRITE, &solution));
  PetscCall(space->restore_array(b, ACCESS_READ, &right_side));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* VecNorm() would show in the program's log. */
static bool Agree(const struct FactorCopyOps *ops, PetscInt count, const PetscScalar ours[], const PetscScalar theirs[])
{
  PetscReal error = 0, size = 0;

  for (PetscInt row = 0; row < count; row++) {
    const PetscReal difference = PetscAbsScalar(ours[row] - theirs[row]), value = PetscAbsScalar(theirs[row]);

    error += ops->norm == NORM_1 ? difference : difference * difference;
    size += ops->norm == NORM_1 ? value : value * value;
  }
  return error <= (ops->norm == NORM_1 ? ops->tolerance : ops->tolerance * ops->tolerance) * size;
}

/* The factors hide their ordering, and a later PETSc may change their layout. */
PetscErrorCode FactorCopyVerify(FactorCopy *copy, Vec b, Vec x)
{
  PetscScalar *values, *theirs;
  PetscInt     count;

  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(x, &count));
  PetscCall(PetscMalloc1(count, &theirs));
  PetscCall(VecGetArray(x, &values));
  PetscCall(PetscArraycpy(theirs, values, count));
  PetscCall(VecRestoreArray(x, &values));
  PetscCall(FactorCopySolve(copy, b, x));
  PetscCall(VecGetArray(x, &values));
  if (!Agree(copy->ops, count, values, theirs)) PetscCall(FactorCopyDestroy(copy));
  PetscCall(PetscArraycpy(values, theirs, count));
  PetscCall(VecRestoreArray(x, &values));
  PetscCall(PetscFree(theirs));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FactorCopyDestroy(FactorCopy *copy)
{
  copy->ops = NULL;
  PetscCall(TrianglesDestroy(&copy->triangles));
  return ResidentFactorsDestroy(&copy->resident);
}
