/* Means of a field over some of its axes. */
#include "dm/pencilimpl.h"

/* Four sums, so that each addition need not wait for the last. */
static PetscScalar SumLine(const PetscScalar values[], size_t count, size_t step)
{
  PetscScalar sums[4] = {0};
  size_t      i       = 0;

  for (; i + 4 <= count; i += 4)
    for (size_t lane = 0; lane < 4; lane++) sums[lane] += values[(i + lane) * step];
  for (; i < count; i++) sums[0] += values[i * step];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static void AddLine(PetscScalar *restrict sums, const PetscScalar *restrict values, size_t count)
{
  size_t i = 0;

  /* A fixed number of lanes is vectorised even at -O2. */
  for (; i + 4 <= count; i += 4)
    for (size_t lane = 0; lane < 4; lane++) sums[i + lane] += values[i + lane];
  for (; i < count; i++) sums[i] += values[i];
}

/* A layout of the box in which all points along a flagged axis fall on the same place. */
static Layout Collapse(Box box, const PetscInt order[3], const bool along[3])
{
  for (int axis = 0; axis < 3; axis++)
    if (along[axis]) box.count[axis] = 1;
  Layout layout = LayoutOf(box, order, NULL);
  for (int axis = 0; axis < 3; axis++)
    if (along[axis]) layout.stride[axis] = 0;
  return layout;
}

/* The sums have the field's memory order, so both are read in sequence. */
static void SumLines(Field field, size_t dof, Field sums)
{
  const Box     *box  = &field.layout->box;
  const PetscInt fast = field.layout->order[0], middle = field.layout->order[1], slow = field.layout->order[2];
  const size_t   length = (size_t)box->count[fast];
  PetscInt       point[3];

  point[fast] = box->start[fast];
  for (point[slow] = box->start[slow]; BoxSpans(box, (int)slow, point[slow]); point[slow]++) {
    for (point[middle] = box->start[middle]; BoxSpans(box, (int)middle, point[middle]); point[middle]++) {
      const PetscScalar *from = field.values + (size_t)LayoutOffset(field.layout, point) * dof;
      PetscScalar       *to   = sums.values + (size_t)LayoutOffset(sums.layout, point) * dof;

      if (sums.layout->stride[fast]) AddLine(to, from, length * dof);
      else
        for (size_t c = 0; c < dof; c++) to[c] += SumLine(from + c, length, dof);
    }
  }
}

/* Puts this rank's sums into their places among those of the whole grid. */
static PetscErrorCode SumPencil(Vec v, const Layout *layout, PetscInt dof, const bool along[3], Field totals)
{
  const Layout       collapsed = Collapse(layout->box, layout->order, along);
  const PetscScalar *values;
  PetscScalar       *sums;

  PetscFunctionBegin;
  if (!BoxPoints(layout->box)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscCalloc1(collapsed.points * dof, &sums));
  PetscCall(VecGetArrayRead(v, &values));
  SumLines((Field){layout, (PetscScalar *)values}, (size_t)dof, (Field){&collapsed, sums});
  PetscCall(VecRestoreArrayRead(v, &values));
  const Layout dense = LayoutOf(collapsed.box, layout->order, NULL);
  for (int64_t place = 0; place < dense.points; place++) {
    PetscInt point[3];

    LayoutPoint(&dense, place, point);
    PetscScalar *to = totals.values + LayoutOffset(totals.layout, point) * dof;
    for (PetscInt c = 0; c < dof; c++) to[c] = sums[place * dof + c];
  }
  PetscCall(PetscFree(sums));
  PetscCall(PetscLogFlops((double)BoxPoints(layout->box) * (double)dof));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilAverage - Computes the mean of a field over some of the axes of a `DMPENCIL`

  Collective

  Input Parameters:
+ dm    - a `DMPENCIL` that is set up
. v     - a global or local vector of `dm`
- along - whether to average along x, y and z; the same on all ranks

  Output Parameter:
. result - the means, on every rank; its length is the number of unknowns at a point times the sizes of the other axes

  Level: intermediate

  Notes:
  The result is in natural order over the remaining axes, with the unknowns of a point fastest. So averaging along x and
  z gives the profile `result[j * dof + c]`, and along z alone the plane `result[(j * size[0] + i) * dof + c]`.

  Every point has the same weight, whatever the coordinates. Ghost points and padding do not count. The sums are taken
  on the host, and their rounding depends on the process grid and the memory order.

.seealso: `DMPENCIL`, `DMPencilViewSlice()`, `DMPencilGetSizes()`, `VecSum()`
@*/
PetscErrorCode DMPencilAverage(DM dm, Vec v, const PetscBool along[3], PetscScalar result[])
{
  const Layout *layout;
  PetscMPIInt   length;

  PetscFunctionBegin;
  PetscCall(DMPencilAgreeOnVec(dm, v));
  PetscCall(DMPencilGetVecLayout(dm, v, &layout));
  const PencilGrid    *grid  = ((DM_Pencil *)dm->data)->grid;
  const Decomposition *shape = &grid->decomposition;
  PetscCall(NodeAwareCheckAll(grid->comm, along && result, PETSC_ERR_ARG_NULL,
                              "The axes and the result must not be NULL on any rank"));
  const bool flags[3] = {along[0], along[1], along[2]};
  PetscCall(CheckSameOnAllRanks(grid->comm, flags, sizeof(flags), "The ranks gave different axes to average along"));

  const Box       whole  = NaturalBox(shape->size, 1, 0);
  const Layout    totals = Collapse(whole, natural_order, flags);
  const PetscReal terms  = (PetscReal)BoxPoints(whole) / (PetscReal)totals.points;
  PetscCall(PetscMPIIntCast((PetscInt)(totals.points * shape->dof), &length));
  PetscCall(PetscArrayzero(result, length));
  PetscCall(SumPencil(v, layout, shape->dof, flags, (Field){&totals, result}));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, result, length, MPIU_SCALAR, MPIU_SUM, grid->comm));
  for (PetscMPIInt i = 0; i < length; i++) result[i] /= terms;
  PetscFunctionReturn(PETSC_SUCCESS);
}
