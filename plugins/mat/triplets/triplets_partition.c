/* Partitions of rows or columns, and delivery to their owners. */
#include "mat/triplets/triplets.h"

#include "base/arguments.h"

#include <petscsf.h>

static PetscErrorCode CheckOwners(MPI_Comm comm, const PartitionRequest *request, PetscInt *map_length)
{
  PetscInt    lowest = 0, highest = 0;
  PetscMPIInt size;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(ISGetLocalSize(request->owners, map_length));
  if (*map_length > 0) PetscCall(ISGetMinMax(request->owners, &lowest, &highest));
  PetscCall(NodeAwareCheckAll(comm, request->local_size == PETSC_DECIDE, PETSC_ERR_ARG_INCOMP,
                              "With a %s map, the local number of %ss must be PETSC_DECIDE", request->name,
                              request->name));
  PetscCall(NodeAwareCheckAll(comm, lowest >= 0 && highest < size, PETSC_ERR_ARG_OUTOFRANGE,
                              "The %s map names rank %" PetscInt_FMT ", but the ranks are 0 to %d", request->name,
                              lowest < 0 ? lowest : highest, size - 1));
  PetscCall(NodeAwareCheckAll(comm, *map_length <= PETSC_MPI_INT_MAX, PETSC_ERR_INT_OVERFLOW,
                              "One rank holds too much of the %s map", request->name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckAgreement(MPI_Comm comm, const PartitionRequest *request)
{
  const PetscInt mine[]  = {request->size, request->owners != NULL, request->local_size == PETSC_DECIDE};
  PetscInt       first[] = {mine[0], mine[1], mine[2]};

  PetscFunctionBegin;
  PetscCallMPI(MPI_Bcast(first, (PetscMPIInt)PETSC_STATIC_ARRAY_LENGTH(first), MPIU_INT, 0, comm));
  PetscCall(NodeAwareCheckAll(comm, mine[0] == first[0], PETSC_ERR_ARG_INCOMP,
                              "The ranks disagree on the number of %ss: %" PetscInt_FMT " and %" PetscInt_FMT,
                              request->name, first[0], mine[0]));
  PetscCall(NodeAwareCheckAll(comm, mine[1] == first[1] && mine[2] == first[2], PETSC_ERR_ARG_INCOMP,
                              "The ranks disagree on the kind of %s partition: all or none give a map, or a local size",
                              request->name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PartitionRequestResolve(MPI_Comm comm, PartitionRequest *request)
{
  const char *name  = request->name;
  PetscInt    share = request->local_size;

  PetscFunctionBegin;
  PetscCall(NodeAwareCheckAll(
      comm, (request->size >= 0 || request->size == PETSC_DETERMINE) && (share >= 0 || share == PETSC_DECIDE),
      PETSC_ERR_ARG_OUTOFRANGE, "Negative number of %ss: local %" PetscInt_FMT ", global %" PetscInt_FMT, name, share,
      request->size));
  PetscCall(NodeAwareCheckAll(comm, !request->owners || HasClass(request->owners, IS_CLASSID), PETSC_ERR_ARG_WRONG,
                              "The %s map is an object of another class than IS", name));
  PetscCall(CheckAgreement(comm, request));
  if (request->owners) PetscCall(CheckOwners(comm, request, &share));
  if (share == PETSC_DECIDE) {
    PetscCheck(request->size >= 0, comm, PETSC_ERR_ARG_INCOMP, "A uniform partition needs the global number of %ss",
               name);
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  PetscInt64 total = share;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPIU_INT64, MPI_SUM, comm));
  PetscCheck(total >= 0 && total <= PETSC_INT_MAX, comm, PETSC_ERR_INT_OVERFLOW, "The number of %ss overflows PetscInt",
             name);
  PetscCheck(request->size == PETSC_DETERMINE || request->size == total, comm, PETSC_ERR_ARG_SIZ,
             "The partition covers %" PetscInt64_FMT " %ss, but the matrix has %" PetscInt_FMT, total, name,
             request->size);
  request->size = (PetscInt)total;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each rank's indices keep the caller's order. No rank sees more of the map than its part and what it owns. */
static PetscErrorCode CreateFromMap(MPI_Comm comm, const PartitionRequest *request, Partition *partition)
{
  const PetscInt *owners;
  PetscInt       *indices, *owned, *counts, *through, length, owned_count;
  PetscMPIInt     size;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(ISGetLocalSize(request->owners, &length));
  PetscCall(ISGetIndices(request->owners, &owners));
  PetscCall(PetscLayoutCreateFromSizes(comm, length, request->size, 1, &partition->map_layout));
  PetscCall(PetscMalloc1(length, &indices));
  for (PetscInt i = 0; i < length; i++) indices[i] = partition->map_layout->rstart + i;
  PetscCall(SendToRanks(comm, length, owners, sizeof(PetscInt), indices, &owned_count, &owned));
  PetscCall(ISCreateGeneral(comm, owned_count, owned, PETSC_OWN_POINTER, &partition->ordering));
  PetscCall(PetscLayoutCreateFromSizes(comm, owned_count, request->size, 1, &partition->layout));

  /* The scan counts, for each owner, its indices in the map up to the end of this rank's part. */
  PetscCall(PetscCalloc2(size, &counts, size, &through));
  for (PetscInt i = 0; i < length; i++) counts[owners[i]]++;
  PetscCallMPI(MPI_Scan(counts, through, size, MPIU_INT, MPI_SUM, comm));
  for (PetscInt i = length - 1; i >= 0; i--) indices[i] = partition->layout->range[owners[i]] + --through[owners[i]];
  partition->renumbered = indices;
  PetscCall(PetscFree2(counts, through));
  PetscCall(ISRestoreIndices(request->owners, &owners));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PartitionCreate(MPI_Comm comm, const PartitionRequest *request, Partition *partition)
{
  PetscFunctionBegin;
  *partition = (Partition){0};
  if (request->owners) {
    PetscCall(CreateFromMap(comm, request, partition));
  } else {
    PetscCall(PetscLayoutCreateFromSizes(comm, request->local_size, request->size, 1, &partition->layout));
    PetscCall(ISCreateStride(comm, partition->layout->n, partition->layout->rstart, 1, &partition->ordering));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PartitionDestroy(Partition *partition)
{
  PetscFunctionBegin;
  PetscCall(PetscLayoutDestroy(&partition->layout));
  PetscCall(PetscLayoutDestroy(&partition->map_layout));
  PetscCall(PetscFree(partition->renumbered));
  PetscCall(ISDestroy(&partition->ordering));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PartitionRenumber(const Partition *partition, PetscInt count, const PetscInt indices[],
                                 PetscInt renumbered[])
{
  PetscSF   lookup;
  PetscInt *questions, *answers, distinct_count = count;

  PetscFunctionBegin;
  PetscCall(PetscArraycpy(renumbered, indices, count));
  if (!partition->map_layout) PetscFunctionReturn(PETSC_SUCCESS);

  /* Asking once for each index spares the rank that holds a popular part of the map. */
  PetscCall(PetscSortRemoveDupsInt(&distinct_count, renumbered));
  PetscCall(PetscMalloc2(distinct_count, &questions, distinct_count, &answers));
  PetscCall(PetscArraycpy(questions, renumbered, distinct_count));
  PetscCall(PetscSFCreate(partition->map_layout->comm, &lookup));
  PetscCall(PetscSFSetGraphLayout(lookup, partition->map_layout, distinct_count, NULL, PETSC_OWN_POINTER, questions));
  PetscCall(PetscSFBcastBegin(lookup, MPIU_INT, partition->renumbered, answers, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(lookup, MPIU_INT, partition->renumbered, answers, MPI_REPLACE));
  PetscCall(PetscSFDestroy(&lookup));
  for (PetscInt i = 0; i < count; i++) {
    PetscInt place;

    PetscCall(PetscFindInt(indices[i], distinct_count, questions, &place));
    renumbered[i] = answers[place];
  }
  PetscCall(PetscFree2(questions, answers));
  PetscFunctionReturn(PETSC_SUCCESS);
}
