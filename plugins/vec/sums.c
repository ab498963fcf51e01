/*
  A ghosted vector, or one around a program's own array, never passes through our constructor. So no rank knows from
  its own part whose operations the others have, and sums start as the very MPI call that PETSc makes. A parallel
  product runs our code on all ranks. It gives its vectors our sums, and marks them to use shared memory from then on.
*/
#include "vec/sums.h"

#include <petsc/private/dmimpl.h>

#include "base/collective.h"
#include "exchange/plan.h"
#include "node/reduce.h"
#include "node/wait.h"
#include "vec/kernels.h"

static bool     is_allowed;
static PetscInt mark;

/* A device's vector has sums of its own, and may be one rank's part of a vector that the others hold on the host. */
PetscErrorCode VecAllowNodeSums(PetscBool allowed)
{
  is_allowed = allowed && !PetscDefined(HAVE_DEVICE);
  return is_allowed ? PetscObjectComposedDataRegister(&mark) : PETSC_SUCCESS;
}

/* The mark outlasts changes of state. A duplicate lacks it, since another rank may make its part in another way. */
static bool IsMarked(Vec v)
{
  const PetscObject object = (PetscObject)v;

  return is_allowed && mark < object->int_idmax && object->intcomposeddata[mark];
}

PetscErrorCode VecAgreeOnNodeSums(Vec v, PetscMPIInt ranks)
{
  DM dm;

  PetscFunctionBegin;
  if (!is_allowed || ranks == 1 || v->map->size != ranks || IsMarked(v)) PetscFunctionReturn(PETSC_SUCCESS);
  /* Ranks may return a DM's work vectors in different orders, which pairs them up anew. */
  PetscCall(VecGetDM(v, &dm));
  for (int i = 0; dm && i < DM_MAX_WORK_VECTORS; i++)
    if (dm->globalout[i] == v) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecLearnPetscOps());
  if (v->ops->dot == petsc_mpi_ops.dot) VecSetSumOps(v->ops);
  if (VecHasOurSums(v->ops)) PetscCall(PetscObjectComposedDataSetInt((PetscObject)v, mark, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A debugging PETSc first checks that all ranks have come from the same line of its source. */
bool VecNeedsPetscsSums(Vec v)
{
  return PetscDefined(USE_DEBUG) && v->map->size > 1 && !IsMarked(v);
}

static PetscErrorCode SumOverRanks(Vec v, PetscInt count, MPI_Datatype type, void *values)
{
  const MPI_Comm comm = ((PetscObject)v)->comm;
  PetscMPIInt    mpi_count;

  PetscFunctionBegin;
  if (IsMarked(v)) PetscFunctionReturn(NodeAwareSum(comm, type == MPIU_REAL ? count : 2 * count, values));
  PetscCall(PetscMPIIntCast(count, &mpi_count));
  PetscCall(PlanFinishRelaying());
  PetscCall(WaitInAllreduce(comm, mpi_count, type, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A sum keeps the payload of a NaN, so this one tells all ranks of a full device, with no message of its own. */
static PetscReal ShortageSignal(void)
{
  return sizeof(PetscReal) == sizeof(float) ? (PetscReal)__builtin_nanf("0x1d3f1")
                                            : (PetscReal)__builtin_nan("0x1d3f1");
}

PetscErrorCode VecSumOverRanks(Vec v, PetscInt count, MPI_Datatype type, void *values)
{
  const PetscReal signal = ShortageSignal();

  if (v->map->size == 1) return PETSC_SUCCESS;
  if (count && device.ran_short && CommHasAllRanks(((PetscObject)v)->comm)) memcpy(values, &signal, sizeof(signal));
  PetscCall(SumOverRanks(v, count, type, values));
  if (!count || !device.calls) return PETSC_SUCCESS;
  return DeviceCheckShortage(((PetscObject)v)->comm, !memcmp(values, (const char *)&signal, sizeof(signal)));
}
