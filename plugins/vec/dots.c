/* Dot products and norms. */
#include "vec/kernels.h"
#include "vec/sums.h"

static PetscErrorCode SomeDots(const VecKernels *kernels, Vec x, int count, const Vec others[], bool conjugates,
                               PetscScalar results[])
{
  const PetscScalar *array, *arrays[MAX_DOTS];

  PetscFunctionBegin;
  PetscCall(GetOperand(x, kernels, &array));
  for (int i = 0; i < count; i++) PetscCall(GetOperand(others[i], kernels, &arrays[i]));
  PetscCall(kernels->dots((size_t)x->map->n, array, count, arrays, conjugates, results));
  for (int i = 0; i < count; i++) PetscCall(RestoreOperand(others[i], kernels, &arrays[i]));
  PetscCall(RestoreOperand(x, kernels, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DotsByPetsc(Vec x, PetscInt count, const Vec others[], bool conjugates, PetscScalar results[])
{
  if (count > 2) return (conjugates ? petsc_ops.mdot : petsc_ops.mtdot)(x, count, others, results);
  /* VecDotNorm2() may bring one array twice, which PETSc's VecMDot() would pass to BLAS as a matrix of stride 0. */
  for (PetscInt i = 0; i < count; i++)
    PetscCall((conjugates ? petsc_ops.dot : petsc_ops.tdot)(x, others[i], &results[i]));
  return PETSC_SUCCESS;
}

static PetscErrorCode LocalDots(Vec x, PetscInt count, const Vec others[], bool conjugates, PetscScalar results[])
{
  FIND_OR_RETURN(VecFindKernels(x, count, others, &kernels), DotsByPetsc(x, count, others, conjugates, results));
  for (PetscInt first = 0; first < count; first += MAX_DOTS)
    PetscCall(
        SomeDots(kernels, x, (int)PetscMin(MAX_DOTS, count - first), others + first, conjugates, results + first));
  return PETSC_SUCCESS;
}

static PetscErrorCode VecMDotLocal_NodeAware(Vec x, PetscInt count, const Vec others[], PetscScalar results[])
{
  return LocalDots(x, count, others, true, results);
}

static PetscErrorCode VecMTDotLocal_NodeAware(Vec x, PetscInt count, const Vec others[], PetscScalar results[])
{
  return LocalDots(x, count, others, false, results);
}

static PetscErrorCode VecDotLocal_NodeAware(Vec x, Vec y, PetscScalar *result)
{
  return LocalDots(x, 1, &y, true, result);
}

static PetscErrorCode VecTDotLocal_NodeAware(Vec x, Vec y, PetscScalar *result)
{
  return LocalDots(x, 1, &y, false, result);
}

static PetscErrorCode Dots(Vec x, PetscInt count, const Vec others[], bool conjugates, PetscScalar results[])
{
  PetscCall(LocalDots(x, count, others, conjugates, results));
  return VecSumOverRanks(x, count, MPIU_SCALAR, results);
}

static PetscErrorCode VecMDot_NodeAware(Vec x, PetscInt count, const Vec others[], PetscScalar results[])
{
  if (VecNeedsPetscsSums(x)) return petsc_mpi_ops.mdot(x, count, others, results);
  return Dots(x, count, others, true, results);
}

static PetscErrorCode VecMTDot_NodeAware(Vec x, PetscInt count, const Vec others[], PetscScalar results[])
{
  if (VecNeedsPetscsSums(x)) return petsc_mpi_ops.mtdot(x, count, others, results);
  return Dots(x, count, others, false, results);
}

static PetscErrorCode VecDot_NodeAware(Vec x, Vec y, PetscScalar *result)
{
  return VecNeedsPetscsSums(x) ? petsc_mpi_ops.dot(x, y, result) : Dots(x, 1, &y, true, result);
}

static PetscErrorCode VecTDot_NodeAware(Vec x, Vec y, PetscScalar *result)
{
  return VecNeedsPetscsSums(x) ? petsc_mpi_ops.tdot(x, y, result) : Dots(x, 1, &y, false, result);
}

/* PETSc has no operation for this, and does it in line where there is none. */
static PetscErrorCode DotNorm2ByPetsc(Vec s, Vec t, PetscScalar *dot, PetscScalar *square)
{
  const struct _VecOps ops = *s->ops;
  PetscReal            real_square;

  s->ops->dotnorm2            = NULL;
  const PetscErrorCode status = VecDotNorm2(s, t, dot, &real_square);
  *s->ops                     = ops;
  PetscCall(status);
  *square = real_square;
  return PETSC_SUCCESS;
}

/* s t^H and t t^H */
static PetscErrorCode VecDotNorm2_NodeAware(Vec s, Vec t, PetscScalar *dot, PetscScalar *square)
{
  PetscScalar results[2];

  if (VecNeedsPetscsSums(s)) return DotNorm2ByPetsc(s, t, dot, square);
  PetscCall(LocalDots(t, 2, (Vec[]){s, t}, true, results));
  results[0] = PetscConj(results[0]);
  PetscCall(VecSumOverRanks(s, 2, MPIU_SCALAR, results));
  *dot    = results[0];
  *square = results[1];
  return PETSC_SUCCESS;
}

static PetscErrorCode VecNormLocal_NodeAware(Vec x, NormType type, PetscReal *norm)
{
  PetscScalar square;

  if (type != NORM_2 && type != NORM_FROBENIUS) return petsc_ops.norm(x, type, norm);
  PetscCall(LocalDots(x, 1, &x, true, &square));
  *norm = PetscSqrtReal(PetscRealPart(square));
  return PETSC_SUCCESS;
}

static PetscErrorCode VecNorm_NodeAware(Vec x, NormType type, PetscReal *norm)
{
  PetscReal *const two = type == NORM_1_AND_2 ? norm + 1 : type == NORM_2 || type == NORM_FROBENIUS ? norm : NULL;

  PetscFunctionBegin;
  if (VecNeedsPetscsSums(x) || (type == NORM_INFINITY && x->map->size > 1))
    PetscFunctionReturn(petsc_mpi_ops.norm(x, type, norm));
  PetscCall(VecNormLocal_NodeAware(x, type, norm));
  if (x->map->size == 1) PetscFunctionReturn(PETSC_SUCCESS);
  if (two) *two *= *two;
  PetscCall(VecSumOverRanks(x, type == NORM_1_AND_2 ? 2 : 1, MPIU_REAL, norm));
  if (two) *two = PetscSqrtReal(*two);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Where the program has not replaced them. */
void VecSetSumOps(struct _VecOps *ops)
{
  if (ops->dot == petsc_ops.dot || ops->dot == petsc_mpi_ops.dot) ops->dot = VecDot_NodeAware;
  if (ops->tdot == petsc_ops.tdot || ops->tdot == petsc_mpi_ops.tdot) ops->tdot = VecTDot_NodeAware;
  if (ops->mdot == petsc_ops.mdot || ops->mdot == petsc_mpi_ops.mdot) ops->mdot = VecMDot_NodeAware;
  if (ops->mtdot == petsc_ops.mtdot || ops->mtdot == petsc_mpi_ops.mtdot) ops->mtdot = VecMTDot_NodeAware;
  if (ops->norm == petsc_ops.norm || ops->norm == petsc_mpi_ops.norm) ops->norm = VecNorm_NodeAware;
  if (!ops->dotnorm2) ops->dotnorm2 = VecDotNorm2_NodeAware;
}

bool VecHasOurSums(const struct _VecOps *ops)
{
  return ops->dot == VecDot_NodeAware && ops->tdot == VecTDot_NodeAware && ops->mdot == VecMDot_NodeAware &&
         ops->mtdot == VecMTDot_NodeAware && ops->norm == VecNorm_NodeAware && ops->dotnorm2 == VecDotNorm2_NodeAware;
}

void VecSetReductionOps(struct _VecOps *ops)
{
  VecSetSumOps(ops);
  ops->dot_local   = VecDotLocal_NodeAware;
  ops->tdot_local  = VecTDotLocal_NodeAware;
  ops->mdot_local  = VecMDotLocal_NodeAware;
  ops->mtdot_local = VecMTDotLocal_NodeAware;
  ops->norm_local  = VecNormLocal_NodeAware;
}
