/*
  What Krylov methods do with vectors, on the device. Where an operand is not resident, and for all other operations,
  PETSc's own code runs on the host. The ranks may differ in that: their reductions are the same either way.
*/
#include <petsc/private/vecimpl.h>

#include "vec/vecdevice.h"

static struct _VecOps host; /* of a sequential vector */

static PetscErrorCode AreResident(Vec first, PetscInt count, const Vec others[], bool *resident)
{
  PetscCall(VecIsResident(first, resident));
  for (PetscInt i = 0; *resident && i < count; i++) PetscCall(VecIsResident(others[i], resident));
  return PETSC_SUCCESS;
}

/* Returns from the caller with the host's result, unless all these vectors are resident. */
#define UNLESS_RESIDENT(on_host, first, count, ...)                                                                    \
  do {                                                                                                                 \
    bool resident_;                                                                                                    \
    PetscCall(AreResident(first, count, __VA_ARGS__, &resident_));                                                     \
    if (!resident_) return on_host;                                                                                    \
  } while (0)

/* y = constant + own y + the sum of factors times terms. A zero factor leaves its vector unread, as in PETSc. */
static PetscErrorCode Combine(Vec y, PetscScalar constant, PetscScalar own, PetscInt count, const PetscScalar factors[],
                              const Vec terms[])
{
  LinearSum    sum = {.count = (size_t)y->map->n, .constant = constant};
  PetscScalar *array;

  PetscFunctionBegin;
  /* First, since a term may be y itself. */
  for (PetscInt i = 0; i < count; i++) PetscCall(VecGetDeviceArray(terms[i], ACCESS_READ, &array));
  PetscCall(VecGetDeviceArray(y, own == 0 ? ACCESS_WRITE : ACCESS_UPDATE, &sum.to));
  for (PetscInt i = -1; i < count; i++) {
    const PetscScalar factor = i < 0 ? own : factors[i];

    if (factor == 0) continue;
    if (sum.term_count == MAX_TERMS) {
      PetscCall(DeviceSum(&sum));
      sum = (LinearSum){sum.count, sum.to, 0, 1, {1}, {sum.to}};
    }
    PetscCall(VecGetDeviceArray(i < 0 ? y : terms[i], ACCESS_ADDRESS, &array));
    sum.factors[sum.term_count] = factor;
    sum.terms[sum.term_count++] = array;
  }
  PetscCall(DeviceSum(&sum));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecSet_Device(Vec y, PetscScalar value)
{
  UNLESS_RESIDENT(host.set(y, value), y, 0, NULL);
  return Combine(y, value, 0, 0, NULL, NULL);
}

static PetscErrorCode VecScale_Device(Vec y, PetscScalar factor)
{
  UNLESS_RESIDENT(host.scale(y, factor), y, 0, NULL);
  return Combine(y, 0, factor, 0, NULL, NULL);
}

/* PETSc has no operation for this on the host, and does it in line where there is none. */
static PetscErrorCode ShiftOnHost(Vec y, PetscScalar shift)
{
  PetscScalar *array;

  PetscCall(VecGetArray(y, &array));
  for (PetscInt i = 0; i < y->map->n; i++) array[i] += shift;
  return VecRestoreArray(y, &array);
}

static PetscErrorCode VecShift_Device(Vec y, PetscScalar shift)
{
  UNLESS_RESIDENT(ShiftOnHost(y, shift), y, 0, NULL);
  PetscCall(Combine(y, shift, 1, 0, NULL, NULL));
  /* PETSc leaves this to the operation. */
  return PetscObjectStateIncrease((PetscObject)y);
}

static PetscErrorCode VecCopy_Device(Vec x, Vec y)
{
  PetscScalar *from, *to;

  UNLESS_RESIDENT(host.copy(x, y), y, 1, &x);
  PetscCall(VecGetDeviceArray(x, ACCESS_READ, &from));
  PetscCall(VecGetDeviceArray(y, ACCESS_WRITE, &to));
  return DeviceAssign((size_t)y->map->n, to, from, false);
}

static PetscErrorCode VecAXPY_Device(Vec y, PetscScalar a, Vec x)
{
  UNLESS_RESIDENT(host.axpy(y, a, x), y, 1, &x);
  return Combine(y, 0, 1, 1, &a, &x);
}

static PetscErrorCode VecAYPX_Device(Vec y, PetscScalar b, Vec x)
{
  UNLESS_RESIDENT(host.aypx(y, b, x), y, 1, &x);
  return Combine(y, 0, b, 1, (PetscScalar[]){1}, &x);
}

static PetscErrorCode VecAXPBY_Device(Vec y, PetscScalar a, PetscScalar b, Vec x)
{
  UNLESS_RESIDENT(host.axpby(y, a, b, x), y, 1, &x);
  return Combine(y, 0, b, 1, &a, &x);
}

static PetscErrorCode VecWAXPY_Device(Vec w, PetscScalar a, Vec x, Vec y)
{
  const Vec terms[] = {x, y};

  UNLESS_RESIDENT(host.waxpy(w, a, x, y), w, 2, terms);
  return Combine(w, 0, 0, 2, (PetscScalar[]){a, 1}, terms);
}

static PetscErrorCode VecAXPBYPCZ_Device(Vec z, PetscScalar a, PetscScalar b, PetscScalar c, Vec x, Vec y)
{
  const Vec terms[] = {x, y};

  UNLESS_RESIDENT(host.axpbypcz(z, a, b, c, x, y), z, 2, terms);
  return Combine(z, 0, c, 2, (PetscScalar[]){a, b}, terms);
}

static PetscErrorCode VecMAXPY_Device(Vec y, PetscInt count, const PetscScalar factors[], Vec terms[])
{
  UNLESS_RESIDENT(host.maxpy(y, count, factors, terms), y, count, terms);
  return Combine(y, 0, 1, count, factors, terms);
}

static PetscErrorCode MultiplyOrDivide(Vec w, Vec x, Vec y, bool divides)
{
  Pointwise task = {.count = (size_t)w->map->n, .divides = divides};

  UNLESS_RESIDENT((divides ? host.pointwisedivide : host.pointwisemult)(w, x, y), w, 2, (Vec[]){x, y});
  PetscCall(VecGetDeviceArray(x, ACCESS_READ, (PetscScalar **)&task.left));
  PetscCall(VecGetDeviceArray(y, ACCESS_READ, (PetscScalar **)&task.right));
  PetscCall(VecGetDeviceArray(w, ACCESS_WRITE, &task.to));
  if (task.count) DeviceCall(pointwise(&task));
  return DeviceLogFlops((double)task.count);
}

static PetscErrorCode VecPointwiseMult_Device(Vec w, Vec x, Vec y)
{
  return MultiplyOrDivide(w, x, y, false);
}

static PetscErrorCode VecPointwiseDivide_Device(Vec w, Vec x, Vec y)
{
  return MultiplyOrDivide(w, x, y, true);
}

static PetscErrorCode LocalDots(Vec x, PetscInt count, const Vec others[], bool conjugates, PetscScalar results[])
{
  PetscScalar *array, *arrays[MAX_DOTS];

  UNLESS_RESIDENT((conjugates ? host.mdot : host.mtdot)(x, count, others, results), x, count, others);
  PetscCall(PetscArrayzero(results, count));
  PetscCall(VecGetDeviceArray(x, ACCESS_READ, &array));
  for (PetscInt first = 0; x->map->n && first < count; first += MAX_DOTS) {
    const int some = (int)PetscMin(MAX_DOTS, count - first);

    for (int i = 0; i < some; i++) PetscCall(VecGetDeviceArray(others[first + i], ACCESS_READ, &arrays[i]));
    DeviceCall(dots((size_t)x->map->n, array, some, (const PetscScalar *const *)arrays, conjugates, results + first));
  }
  return DeviceLogFlops(2.0 * (double)count * (double)x->map->n);
}

static PetscErrorCode SumOverRanks(Vec x, PetscInt count, PetscScalar values[])
{
  if (x->map->size > 1)
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, values, (PetscMPIInt)count, MPIU_SCALAR, MPIU_SUM,
                               PetscObjectComm((PetscObject)x)));
  return PETSC_SUCCESS;
}

static PetscErrorCode VecMDotLocal_Device(Vec x, PetscInt count, const Vec others[], PetscScalar results[])
{
  return LocalDots(x, count, others, true, results);
}

static PetscErrorCode VecMTDotLocal_Device(Vec x, PetscInt count, const Vec others[], PetscScalar results[])
{
  return LocalDots(x, count, others, false, results);
}

static PetscErrorCode VecDotLocal_Device(Vec x, Vec y, PetscScalar *result)
{
  return LocalDots(x, 1, &y, true, result);
}

static PetscErrorCode VecTDotLocal_Device(Vec x, Vec y, PetscScalar *result)
{
  return LocalDots(x, 1, &y, false, result);
}

static PetscErrorCode VecMDot_Device(Vec x, PetscInt count, const Vec others[], PetscScalar results[])
{
  PetscCall(LocalDots(x, count, others, true, results));
  return SumOverRanks(x, count, results);
}

static PetscErrorCode VecMTDot_Device(Vec x, PetscInt count, const Vec others[], PetscScalar results[])
{
  PetscCall(LocalDots(x, count, others, false, results));
  return SumOverRanks(x, count, results);
}

static PetscErrorCode VecDot_Device(Vec x, Vec y, PetscScalar *result)
{
  return VecMDot_Device(x, 1, &y, result);
}

static PetscErrorCode VecTDot_Device(Vec x, Vec y, PetscScalar *result)
{
  return VecMTDot_Device(x, 1, &y, result);
}

/* s t^H and t t^H */
static PetscErrorCode VecDotNorm2_Device(Vec s, Vec t, PetscScalar *dot, PetscScalar *square)
{
  PetscScalar results[2];

  PetscCall(VecMDot_Device(t, 2, (Vec[]){s, t}, results));
  *dot    = PetscConj(results[0]);
  *square = results[1];
  return PETSC_SUCCESS;
}

static PetscErrorCode VecNormLocal_Device(Vec x, NormType type, PetscReal *norm)
{
  PetscScalar square;

  if (type != NORM_2 && type != NORM_FROBENIUS) return host.norm(x, type, norm);
  PetscCall(LocalDots(x, 1, &x, true, &square));
  *norm = PetscSqrtReal(PetscRealPart(square));
  return PETSC_SUCCESS;
}

static PetscErrorCode VecNorm_Device(Vec x, NormType type, PetscReal *norm)
{
  PetscReal *const two = type == NORM_1_AND_2 ? norm + 1 : type == NORM_2 || type == NORM_FROBENIUS ? norm : NULL;

  PetscFunctionBegin;
  PetscCall(VecNormLocal_Device(x, type, norm));
  if (x->map->size == 1) PetscFunctionReturn(PETSC_SUCCESS);
  if (two) *two *= *two;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, norm, type == NORM_1_AND_2 ? 2 : 1, MPIU_REAL,
                             type == NORM_INFINITY ? MPIU_MAX : MPIU_SUM, PetscObjectComm((PetscObject)x)));
  if (two) *two = PetscSqrtReal(*two);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Removing a constant null space takes one in each iteration. PETSc adds up the ranks' sums itself. */
static PetscErrorCode VecSum_Device(Vec x, PetscScalar *sum)
{
  const size_t count = (size_t)x->map->n;
  PetscScalar *array;
  Buffer       ones = {0};

  PetscFunctionBegin;
  *sum = 0;
  if (!count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecGetDeviceArray(x, ACCESS_READ, &array));
  PetscCall(BufferReserve(&ones, count * sizeof(PetscScalar)));
  PetscCall(DeviceSum(&(LinearSum){.count = count, .to = ones.memory, .constant = 1}));
  DeviceCall(dots(count, array, 1, (const PetscScalar *[]){ones.memory}, false, sum));
  PetscCall(BufferFree(&ones));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecSetArithmetic_Device(Vec v)
{
  Vec fresh;

  PetscFunctionBegin;
  if (!host.set) {
    /* This way of making one passes by the constructors that -nodeaware replaces. */
    PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, 0, NULL, &fresh));
    host = *fresh->ops;
    PetscCall(VecDestroy(&fresh));
  }
  v->ops->set             = VecSet_Device;
  v->ops->scale           = VecScale_Device;
  v->ops->shift           = VecShift_Device;
  v->ops->copy            = VecCopy_Device;
  v->ops->axpy            = VecAXPY_Device;
  v->ops->aypx            = VecAYPX_Device;
  v->ops->axpby           = VecAXPBY_Device;
  v->ops->waxpy           = VecWAXPY_Device;
  v->ops->axpbypcz        = VecAXPBYPCZ_Device;
  v->ops->maxpy           = VecMAXPY_Device;
  v->ops->maxpby          = NULL;
  v->ops->pointwisemult   = VecPointwiseMult_Device;
  v->ops->pointwisedivide = VecPointwiseDivide_Device;
  v->ops->dot             = VecDot_Device;
  v->ops->tdot            = VecTDot_Device;
  v->ops->mdot            = VecMDot_Device;
  v->ops->mtdot           = VecMTDot_Device;
  v->ops->dotnorm2        = VecDotNorm2_Device;
  v->ops->norm            = VecNorm_Device;
  v->ops->sum             = VecSum_Device;
  v->ops->dot_local       = VecDotLocal_Device;
  v->ops->tdot_local      = VecTDotLocal_Device;
  v->ops->mdot_local      = VecMDotLocal_Device;
  v->ops->mtdot_local     = VecMTDotLocal_Device;
  v->ops->norm_local      = VecNormLocal_Device;
  PetscFunctionReturn(PETSC_SUCCESS);
}
