/* What Krylov methods do to update vectors, and the other operations that would bring one back from the device. */
#include "vec/kernels.h"

/* One pass: y = constant + own y + the terms from *next on, as many as fit. Moves *next past them. */
static PetscErrorCode CombineSome(const VecKernels *kernels, Vec y, PetscScalar constant, PetscScalar own,
                                  PetscInt count, const PetscScalar factors[], const Vec terms[], PetscInt *next)
{
  const Access access = own == 0 ? ACCESS_WRITE : ACCESS_UPDATE;
  const int    first  = own != 0;
  LinearSum    sum    = {.count = (size_t)y->map->n, .constant = constant, .term_count = first, .factors = {own}};
  Vec          taken[MAX_TERMS] = {0};

  PetscFunctionBegin;
  /* First, since a term may be y itself. */
  for (; *next < count && sum.term_count < MAX_TERMS; ++*next) {
    taken[sum.term_count]       = terms[*next];
    sum.factors[sum.term_count] = factors[*next];
    PetscCall(GetOperand(terms[*next], kernels, &sum.terms[sum.term_count++]));
  }
  PetscCall(kernels->space->get_array(y, access, &sum.to));
  if (first) sum.terms[0] = sum.to;
  PetscCall(kernels->sum(&sum));
  PetscCall(kernels->space->restore_array(y, access, &sum.to));
  for (int i = first; i < sum.term_count; i++) PetscCall(RestoreOperand(taken[i], kernels, &sum.terms[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* y = constant + own y + the sum of factors times terms. As in PETSc, only y is left unread for a zero factor. */
static PetscErrorCode Combine(const VecKernels *kernels, Vec y, PetscScalar constant, PetscScalar own, PetscInt count,
                              const PetscScalar factors[], const Vec terms[])
{
  PetscInt next = 0;

  PetscCall(CombineSome(kernels, y, constant, own, count, factors, terms, &next));
  while (next < count) PetscCall(CombineSome(kernels, y, 0, 1, count, factors, terms, &next));
  return PETSC_SUCCESS;
}

static PetscErrorCode VecSet_Device(Vec y, PetscScalar value)
{
  FIND_OR_RETURN(VecFindDeviceKernels(y, 0, NULL, &kernels), petsc_ops.set(y, value));
  return Combine(kernels, y, value, 0, 0, NULL, NULL);
}

static PetscErrorCode VecScale_Device(Vec y, PetscScalar factor)
{
  FIND_OR_RETURN(VecFindDeviceKernels(y, 0, NULL, &kernels), petsc_ops.scale(y, factor));
  return Combine(kernels, y, 0, factor, 0, NULL, NULL);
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
  FIND_OR_RETURN(VecFindDeviceKernels(y, 0, NULL, &kernels), ShiftOnHost(y, shift));
  return Combine(kernels, y, shift, 1, 0, NULL, NULL);
}

static PetscErrorCode VecCopy_Device(Vec x, Vec y)
{
  PetscScalar *from, *to;

  FIND_OR_RETURN(VecFindDeviceKernels(y, 1, &x, &kernels), petsc_ops.copy(x, y));
  PetscCall(VecGetDeviceArray(x, ACCESS_READ, &from));
  PetscCall(VecGetDeviceArray(y, ACCESS_WRITE, &to));
  return DeviceAssign((size_t)y->map->n, to, from, false);
}

static PetscErrorCode VecAXPY_NodeAware(Vec y, PetscScalar a, Vec x)
{
  FIND_OR_RETURN(VecFindKernels(y, 1, &x, &kernels), petsc_ops.axpy(y, a, x));
  return Combine(kernels, y, 0, 1, 1, &a, &x);
}

static PetscErrorCode VecAYPX_NodeAware(Vec y, PetscScalar b, Vec x)
{
  FIND_OR_RETURN(VecFindKernels(y, 1, &x, &kernels), petsc_ops.aypx(y, b, x));
  return Combine(kernels, y, 0, b, 1, (PetscScalar[]){1}, &x);
}

static PetscErrorCode VecAXPBY_NodeAware(Vec y, PetscScalar a, PetscScalar b, Vec x)
{
  FIND_OR_RETURN(VecFindKernels(y, 1, &x, &kernels), petsc_ops.axpby(y, a, b, x));
  /* Here PETSc does not read x either. */
  return Combine(kernels, y, 0, b, a != 0, &a, &x);
}

static PetscErrorCode VecWAXPY_NodeAware(Vec w, PetscScalar a, Vec x, Vec y)
{
  const Vec terms[] = {x, y};

  FIND_OR_RETURN(VecFindKernels(w, 2, terms, &kernels), petsc_ops.waxpy(w, a, x, y));
  return Combine(kernels, w, 0, 0, 2, (PetscScalar[]){a, 1}, terms);
}

static PetscErrorCode VecAXPBYPCZ_NodeAware(Vec z, PetscScalar a, PetscScalar b, PetscScalar c, Vec x, Vec y)
{
  const Vec terms[] = {x, y};

  FIND_OR_RETURN(VecFindKernels(z, 2, terms, &kernels), petsc_ops.axpbypcz(z, a, b, c, x, y));
  return Combine(kernels, z, 0, c, 2, (PetscScalar[]){a, b}, terms);
}

static PetscErrorCode VecMAXPY_NodeAware(Vec y, PetscInt count, const PetscScalar factors[], Vec terms[])
{
  FIND_OR_RETURN(VecFindKernels(y, count, terms, &kernels), petsc_ops.maxpy(y, count, factors, terms));
  return Combine(kernels, y, 0, 1, count, factors, terms);
}

static PetscErrorCode VecMAXPY_Device(Vec y, PetscInt count, const PetscScalar factors[], Vec terms[])
{
  const VecKernels *kernels;
  LongSum           sum = {0};

  PetscFunctionBegin;
  PetscCall(VecFindDeviceKernels(y, count, terms, &kernels));
  if (!kernels || count < MAX_TERMS) PetscFunctionReturn(VecMAXPY_NodeAware(y, count, factors, terms));
  PetscCall(VecGetDeviceArray(y, ACCESS_UPDATE, &sum.to));
  for (PetscInt first = 0; first < count; first += MAX_LONG_TERMS) {
    sum.term_count = (int)PetscMin(count - first, MAX_LONG_TERMS);
    PetscCall(PetscArraycpy(sum.factors, factors + first, sum.term_count));
    for (int i = 0; i < sum.term_count; i++) PetscCall(GetOperand(terms[first + i], kernels, &sum.terms[i]));
    DeviceLaunch(add_terms, (size_t)y->map->n, &sum);
  }
  PetscCall(DeviceLogFlops(2.0 * (double)count * (double)y->map->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyOrDivide(const VecKernels *kernels, Vec w, Vec x, Vec y, bool divides)
{
  Pointwise task = {.count = (size_t)w->map->n, .divides = divides};

  PetscFunctionBegin;
  PetscCall(GetOperand(x, kernels, &task.left));
  PetscCall(GetOperand(y, kernels, &task.right));
  PetscCall(kernels->space->get_array(w, ACCESS_WRITE, &task.to));
  PetscCall(kernels->pointwise(&task));
  PetscCall(kernels->space->restore_array(w, ACCESS_WRITE, &task.to));
  PetscCall(RestoreOperand(y, kernels, &task.right));
  PetscCall(RestoreOperand(x, kernels, &task.left));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecPointwiseMult_NodeAware(Vec w, Vec x, Vec y)
{
  FIND_OR_RETURN(VecFindKernels(w, 2, (Vec[]){x, y}, &kernels), petsc_ops.pointwisemult(w, x, y));
  return MultiplyOrDivide(kernels, w, x, y, false);
}

static PetscErrorCode VecPointwiseDivide_Device(Vec w, Vec x, Vec y)
{
  FIND_OR_RETURN(VecFindDeviceKernels(w, 2, (Vec[]){x, y}, &kernels), petsc_ops.pointwisedivide(w, x, y));
  return MultiplyOrDivide(kernels, w, x, y, true);
}

/* Removing a constant null space takes one in each iteration. PETSc adds up the ranks' sums itself. */
static PetscErrorCode VecSum_Device(Vec x, PetscScalar *sum)
{
  PetscScalar *array;

  PetscCall(VecGetDeviceArray(x, ACCESS_READ, &array));
  return DeviceTotal((size_t)x->map->n, array, sum);
}

/* PETSc's loop waits for each addition in turn. */
static PetscErrorCode VecSum_NodeAware(Vec x, PetscScalar *sum)
{
  const PetscScalar *array;
  PetscScalar        sums[SLICE_LANES] = {0};
  PetscInt           i                 = 0;
  const VecKernels  *kernels;

  PetscFunctionBegin;
  PetscCall(VecFindKernels(x, 0, NULL, &kernels));
  PetscCall(VecGetArrayRead(x, &array));
  for (; kernels && i <= x->map->n - SLICE_LANES; i += SLICE_LANES) {
#pragma GCC unroll 8
    for (int lane = 0; lane < SLICE_LANES; lane++) sums[lane] += array[i + lane];
  }
  for (*sum = 0; i < x->map->n; i++) *sum += array[i];
  for (int lane = 0; lane < SLICE_LANES; lane++) *sum += sums[lane];
  PetscCall(VecRestoreArrayRead(x, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void VecSetUpdateOps(struct _VecOps *ops)
{
  ops->axpy          = VecAXPY_NodeAware;
  ops->aypx          = VecAYPX_NodeAware;
  ops->axpby         = VecAXPBY_NodeAware;
  ops->waxpy         = VecWAXPY_NodeAware;
  ops->axpbypcz      = VecAXPBYPCZ_NodeAware;
  ops->maxpy         = VecMAXPY_NodeAware;
  ops->pointwisemult = VecPointwiseMult_NodeAware;
  ops->sum           = VecSum_NodeAware;
}

void VecSetDeviceOps(struct _VecOps *ops)
{
  ops->set             = VecSet_Device;
  ops->scale           = VecScale_Device;
  ops->shift           = VecShift_Device;
  ops->copy            = VecCopy_Device;
  ops->pointwisedivide = VecPointwiseDivide_Device;
  ops->sum             = VecSum_Device;
  if (device.uses[KERNELS_FUSED]) ops->maxpy = VecMAXPY_Device;
  VecOpsDropMAXPBY(ops);
}
