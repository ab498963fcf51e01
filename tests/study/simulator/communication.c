/* Stand-ins for the calls through which planning and measuring communicate. */
#include "messages.h"
#include "ranks.h"

static size_t TypeBytes(int count, MPI_Datatype type)
{
  int bytes;

  MPI_Type_size(type, &bytes);
  return (size_t)count * (size_t)bytes;
}

STAND_IN(int, MPI_Comm_rank, MPI_Comm comm, int *rank)
{
  if (!self) return PMPI_Comm_rank(comm, rank);
  *rank = self->topology->rank;
  return MPI_SUCCESS;
}

STAND_IN(int, MPI_Comm_size, MPI_Comm comm, int *size)
{
  if (!self) return PMPI_Comm_size(comm, size);
  *size = self->topology->size;
  return MPI_SUCCESS;
}

STAND_IN(double, MPI_Wtime, void)
{
  return self->clock;
}

/* In place. The scope's first rank does the work. */
STAND_IN(int, MPI_Allreduce, const void *unused, void *values, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
  const Topology   *topology = self->topology;
  const Scope       scope    = comm == topology->node_comm ? SCOPE_NODE : SCOPE_ALL;
  const PetscMPIInt first    = scope == SCOPE_NODE ? NodeMember(topology, topology->node, 0) : 0;
  const PetscMPIInt size     = scope == SCOPE_NODE ? topology->node_size : topology->size;
  void *const      *all      = RankShare(scope, values);

  for (PetscMPIInt i = 1; topology->rank == first && i < size; i++)
    MPI_Reduce_local(all[first + i], values, count, type, op);
  RankBarrier(scope);
  if (topology->rank != first) memcpy(values, all[first], TypeBytes(count, type));
  RankBarrier(scope);
  return MPI_SUCCESS;
}

STAND_IN(int, MPI_Iallreduce, const void *unused, void *values, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm,
         MPI_Request *request)
{
  return MPI_Allreduce_StandIn(unused, values, count, type, op, comm);
}

STAND_IN(PetscErrorCode, NodePrepareSums, MPI_Comm comm)
{
  return PETSC_SUCCESS;
}

STAND_IN(int, MPI_Isend, const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
         MPI_Request *request)
{
  return (int)RankSend(data, TypeBytes(count, type), to, tag);
}

STAND_IN(int, MPI_Irecv, void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
         MPI_Request *request)
{
  return (int)RankReceive(data, from, tag);
}

STAND_IN(PetscErrorCode, WaitAll, const Topology *topology, const char awaited[], PetscMPIInt count,
         MPI_Request requests[])
{
  return RankWaitAll();
}

STAND_IN(PetscErrorCode, PetscCommGetNewTag, MPI_Comm comm, PetscMPIInt *tag)
{
  *tag = self->tag_count++;
  return PETSC_SUCCESS;
}

STAND_IN(PetscErrorCode, NodeGather, const Topology *topology, const void *records, PetscInt count, size_t record_bytes,
         void *all, PetscInt *total)
{
  struct Part {
    const void *records;
    size_t      bytes;
    double      posted;
  } mine             = {records, (size_t)count * record_bytes, self->clock};
  void *const *parts = RankShare(SCOPE_NODE, &mine) + NodeMember(topology, topology->node, 0);
  size_t       bytes = 0;
  char        *gathered;

  PetscFunctionBegin;
  for (PetscMPIInt peer = 0; peer < topology->node_size; peer++) bytes += ((const struct Part *)parts[peer])->bytes;
  PetscCall(PetscMalloc1(bytes, &gathered));
  memcpy(all, &gathered, sizeof(gathered));
  *total = (PetscInt)(bytes / record_bytes);
  for (PetscMPIInt peer = 0; peer < topology->node_size; peer++) {
    const struct Part *part = parts[peer];

    if (self->is_timed && part != &mine) RankRead(part->posted);
    if (part->bytes) gathered = mempcpy(gathered, part->records, part->bytes);
  }
  RankBarrier(SCOPE_NODE);
  PetscFunctionReturn(PETSC_SUCCESS);
}
