/* Plans the aggregated messages. Both nodes of a pair find the same relays and order of pieces, with no communication. */
#include "base/list.h"
#include "pencil/transpose/aggregated.h"

/* The skew spreads the work also when a node's peers lie a node's size apart, as those of a process grid often do. */
static PetscMPIInt FindRelay(const Topology *topology, PetscMPIInt node, PetscMPIInt other)
{
  return NodeMember(topology, node, other + other / NodeSize(topology, node));
}

static PetscErrorCode AddMessage(const Topology *topology, PetscMPIInt other, const Layout from[], const Layout to[],
                                 bool incoming, RelayPlan *plan)
{
  const PetscMPIInt source = incoming ? other : topology->node, target = incoming ? topology->node : other;
  const PetscInt    first = plan->part_count;

  PetscFunctionBegin;
  for (PetscMPIInt i = 0; i < NodeSize(topology, source); i++) {
    for (PetscMPIInt j = 0; j < NodeSize(topology, target); j++) {
      const PetscMPIInt sender = NodeMember(topology, source, i), receiver = NodeMember(topology, target, j);
      const int64_t     points = BoxPoints(BoxIntersection(from[sender].box, to[receiver].box));

      if (points)
        ListAppend(plan->parts, plan->part_count,
                   (Part){incoming ? receiver : sender, incoming ? sender : receiver, (PetscMPIInt)points});
    }
  }
  if (plan->part_count > first)
    ListAppend(plan->messages, plan->count,
               (AggregatedMessage){FindRelay(topology, other, topology->node), first, plan->part_count - first});
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlanRendezvous(const Move *move, Pieces *pieces, RelayPlan *plan)
{
  const Topology *topology = move->topology;
  PetscInt        count    = 0;
  RendezvousEnd  *owned, *relayed;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(pieces->message_count, &owned, plan->part_count, &relayed));
  for (PetscInt i = 0; i < pieces->message_count; i++) {
    const PetscMPIInt rank = pieces->pieces[i].rank;

    pieces->pieces[i].is_relayed = !IsOnNode(topology, rank);
    if (pieces->pieces[i].is_relayed)
      owned[count++] = (RendezvousEnd){FindRelay(topology, topology->node, topology->node_of[rank]), rank, i};
  }
  for (PetscInt i = 0; i < plan->part_count; i++)
    relayed[i] = (RendezvousEnd){plan->parts[i].owner, plan->parts[i].far_rank, i};
  PetscCall(RendezvousPlan(move->comm, count, owned, plan->part_count, relayed, &plan->rendezvous));
  PetscCall(PetscFree2(owned, relayed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AggregatedPlan(Move *move, const Layout from[], const Layout to[])
{
  const Topology *topology = move->topology;
  RelayPlan      *plans;

  PetscFunctionBegin;
  PetscCall(SharedPlan(move, from, to));
  PetscCall(PetscCalloc1(2, &plans));
  move->data         = plans;
  move->receive_heap = move->heap;
  for (int incoming = 0; incoming < 2; incoming++) {
    for (PetscMPIInt other = 0; other < topology->node_count; other++)
      if (other != topology->node && FindRelay(topology, topology->node, other) == topology->rank)
        PetscCall(AddMessage(topology, other, from, to, incoming, &plans[incoming]));
    PetscCall(PlanRendezvous(move, incoming ? &move->receives : &move->sends, &plans[incoming]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AggregatedDestroy(Move *move)
{
  PetscFunctionBegin;
  for (int incoming = 0; move->data && incoming < 2; incoming++) {
    RelayPlan *plan = (RelayPlan *)move->data + incoming;

    PetscCall(RendezvousDestroy(&plan->rendezvous));
    PetscCall(PetscFree(plan->messages));
    PetscCall(PetscFree(plan->parts));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
