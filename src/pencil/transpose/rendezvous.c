#include "pencil/transpose/rendezvous.h"

static int CompareEnds(const void *left, const void *right)
{
  const RendezvousEnd *a = left, *b = right;

  return a->neighbour != b->neighbour ? a->neighbour - b->neighbour : a->far_rank - b->far_rank;
}

static PetscErrorCode CreateEdges(RendezvousEnd ends[], PetscInt count, Edges *edges)
{
  PetscMPIInt *ranks, neighbours = 0;
  PetscInt    *offsets, *indices;

  PetscFunctionBegin;
  if (count) qsort(ends, (size_t)count, sizeof(*ends), CompareEnds);
  PetscCall(PetscCalloc3(count, &ranks, count + 1, &offsets, count, &indices));
  for (PetscInt i = 0; i < count; i++) {
    if (!i || ends[i].neighbour != ends[i - 1].neighbour) ranks[neighbours++] = ends[i].neighbour;
    offsets[neighbours] = i + 1;
    indices[i]          = ends[i].index;
  }
  *edges = (Edges){neighbours, ranks, offsets, indices};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RendezvousPlan(MPI_Comm comm, PetscInt owned_count, RendezvousEnd owned[], PetscInt used_count,
                              RendezvousEnd used[], Rendezvous *rendezvous)
{
  const ExchangeSettings settings = {.strategy = STRATEGY_STANDARD, .split_bytes = PETSC_INT_MAX};
  Edges                 *to_users = &rendezvous->to_users, *to_owners = &rendezvous->to_owners;

  PetscCall(CreateEdges(owned, owned_count, to_users));
  PetscCall(CreateEdges(used, used_count, to_owners));
  PetscCall(ExchangeInitialize(comm, &rendezvous->locations));
  PetscCall(ExchangePlan(&rendezvous->locations, &(Graph){*to_users, *to_owners}, &settings, sizeof(int64_t)));
  PetscCall(ExchangeInitialize(comm, &rendezvous->acks));
  return ExchangePlan(&rendezvous->acks, &(Graph){*to_owners, *to_users}, &settings, sizeof(int64_t));
}

PetscErrorCode RendezvousDestroy(Rendezvous *rendezvous)
{
  PetscCall(PlanDestroy(&rendezvous->locations.plan));
  PetscCall(PlanDestroy(&rendezvous->acks.plan));
  PetscCall(PetscFree3(rendezvous->to_users.ranks, rendezvous->to_users.offsets, rendezvous->to_users.indices));
  return PetscFree3(rendezvous->to_owners.ranks, rendezvous->to_owners.offsets, rendezvous->to_owners.indices);
}
