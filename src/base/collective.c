#include "base/collective.h"

#include <stdarg.h>

/* Room for a file's path and a sentence about it. */
enum {
  MESSAGE_BYTES = PETSC_MAX_PATH_LEN + 512
};

static PetscErrorCode Combine(MPI_Comm comm, MPI_Op operation, bool *answer)
{
  int combined = *answer;

  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &combined, 1, MPI_INT, operation, comm));
  *answer = combined;
  return PETSC_SUCCESS;
}

PetscErrorCode TrueOnAllRanks(MPI_Comm comm, bool *answer)
{
  return Combine(comm, MPI_MIN, answer);
}

PetscErrorCode TrueOnAnyRank(MPI_Comm comm, bool *answer)
{
  return Combine(comm, MPI_MAX, answer);
}

bool CommHasAllRanks(MPI_Comm comm)
{
  PetscMPIInt size, all;

  return !MPI_Comm_size(comm, &size) && !MPI_Comm_size(PETSC_COMM_WORLD, &all) && size >= all;
}

PetscErrorCode NodeAwareCheckAll(MPI_Comm comm, int condition, PetscErrorCode code, const char format[], ...)
{
  PetscMPIInt rank, size, first_failed;
  va_list     arguments;
  struct {
    PetscErrorCode code;
    char           message[MESSAGE_BYTES];
  } failure;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  const PetscMPIInt candidate = condition ? size : rank;
  PetscCallMPI(MPI_Allreduce(&candidate, &first_failed, 1, MPI_INT, MPI_MIN, comm));
  if (first_failed == size) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscMemzero(&failure, sizeof(failure)));
  failure.code = code;
  va_start(arguments, format);
  if (rank == first_failed) (void)vsnprintf(failure.message, sizeof(failure.message), format, arguments);
  va_end(arguments);
  PetscCallMPI(MPI_Bcast(&failure, (PetscMPIInt)sizeof(failure), MPI_BYTE, first_failed, comm));
  SETERRQ(comm, failure.code, "%s", failure.message);
}

PetscErrorCode CheckSameOnAllRanks(MPI_Comm comm, const void *mine, size_t bytes, const char message[])
{
  char *first;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(bytes, &first));
  memcpy(first, mine, bytes);
  PetscCallMPI(MPI_Bcast(first, (PetscMPIInt)bytes, MPI_BYTE, 0, comm));
  const bool same = !memcmp(first, mine, bytes);
  PetscCall(PetscFree(first));
  PetscCall(NodeAwareCheckAll(comm, same, PETSC_ERR_ARG_INCOMP, "%s", message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One side of an all-to-all exchange, in items for each rank. */
typedef struct {
  PetscMPIInt *counts, *offsets;
} Traffic;

static PetscInt64 SetOffsets(Traffic traffic, PetscMPIInt size)
{
  PetscInt64 total = 0;

  for (PetscMPIInt rank = 0; rank < size; rank++) {
    traffic.offsets[rank] = (PetscMPIInt)PetscMin(total, PETSC_MPI_INT_MAX);
    total += traffic.counts[rank];
  }
  return total;
}

PetscErrorCode SendToRanks(MPI_Comm comm, PetscInt count, const PetscInt destinations[], size_t item_bytes,
                           const void *items, PetscInt *received_count, void *received)
{
  Traffic      out, in;
  PetscMPIInt  size;
  MPI_Datatype item_type;
  char        *grouped, *arrived;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(PetscCalloc4(size, &out.counts, size, &out.offsets, size, &in.counts, size, &in.offsets));
  for (PetscInt i = 0; i < count; i++) out.counts[destinations[i]]++;
  PetscCallMPI(MPI_Alltoall(out.counts, 1, MPI_INT, in.counts, 1, MPI_INT, comm));
  const PetscInt64 total = SetOffsets(in, size);
  PetscCall(NodeAwareCheckAll(comm, total <= PETSC_MPI_INT_MAX, PETSC_ERR_INT_OVERFLOW,
                              "One rank would receive %" PetscInt64_FMT " items; use more ranks", total));

  PetscCall(PetscMalloc((size_t)count * item_bytes, &grouped));
  (void)SetOffsets(out, size);
  for (PetscInt i = 0; i < count; i++) {
    const size_t place = (size_t)out.offsets[destinations[i]]++;
    PetscCall(PetscMemcpy(grouped + place * item_bytes, (const char *)items + (size_t)i * item_bytes, item_bytes));
  }
  (void)SetOffsets(out, size);

  PetscCall(PetscMalloc((size_t)total * item_bytes, &arrived));
  PetscCallMPI(MPI_Type_contiguous((PetscMPIInt)item_bytes, MPI_BYTE, &item_type));
  PetscCallMPI(MPI_Type_commit(&item_type));
  PetscCallMPI(
      MPI_Alltoallv(grouped, out.counts, out.offsets, item_type, arrived, in.counts, in.offsets, item_type, comm));
  PetscCallMPI(MPI_Type_free(&item_type));
  PetscCall(PetscFree(grouped));
  PetscCall(PetscFree4(out.counts, out.offsets, in.counts, in.offsets));
  *received_count    = (PetscInt)total;
  *(void **)received = arrived;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SendToOwners(PetscLayout layout, PetscInt count, const Entry entries[], PetscInt *received_count,
                            Entry **received)
{
  PetscInt *owners;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count, &owners));
  for (PetscInt i = 0; i < count; i++) {
    PetscMPIInt owner;

    PetscCall(PetscLayoutFindOwner(layout, entries[i].row, &owner));
    owners[i] = owner;
  }
  PetscCall(SendToRanks(layout->comm, count, owners, sizeof(Entry), entries, received_count, received));
  PetscCall(PetscFree(owners));
  PetscFunctionReturn(PETSC_SUCCESS);
}
