/* Both nodes of a pair work out the same relays and the same order of pieces, with no handshake. */
#include "base/list.h"
#include "pencil/transpose/aggregated.h"

/* The skew spreads the work also when a node's peers lie a node's size apart, as those of a process grid often do. */
static PetscMPIInt FindRelay(const Topology *topology, PetscMPIInt node, PetscMPIInt other)
{
  return NodeMember(topology, node, other + other / NodeSize(topology, node));
}

static PetscErrorCode AddConvoy(const Topology *topology, PetscMPIInt other, const Layout from[], const Layout to[],
                                bool incoming, Convoys *convoys)
{
  const PetscMPIInt source = incoming ? other : topology->node, target = incoming ? topology->node : other;
  const PetscInt    first = convoys->load_count;

  PetscFunctionBegin;
  for (PetscMPIInt i = 0; i < NodeSize(topology, source); i++) {
    for (PetscMPIInt j = 0; j < NodeSize(topology, target); j++) {
      const PetscMPIInt sender = NodeMember(topology, source, i), receiver = NodeMember(topology, target, j);
      const int64_t     points = BoxPoints(BoxIntersection(from[sender].box, to[receiver].box));

      if (points)
        ListAppend(convoys->loads, convoys->load_count,
                   (Load){incoming ? receiver : sender, incoming ? sender : receiver, (PetscMPIInt)points});
    }
  }
  if (convoys->load_count > first)
    ListAppend(convoys->list, convoys->count,
               (Convoy){FindRelay(topology, other, topology->node), first, convoys->load_count - first});
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One end of a note between an owner and a relay. Both order a pair's notes by the pieces' far ranks. */
typedef struct {
  PetscMPIInt neighbour, far_rank;
  PetscInt    index;
} Link;

static int CompareLinks(const void *left, const void *right)
{
  const Link *a = left, *b = right;

  return a->neighbour != b->neighbour ? a->neighbour - b->neighbour : a->far_rank - b->far_rank;
}

static PetscErrorCode CreateEdges(Link links[], PetscInt count, Edges *edges)
{
  PetscMPIInt *ranks, neighbours = 0;
  PetscInt    *offsets, *indices;

  PetscFunctionBegin;
  if (count) qsort(links, (size_t)count, sizeof(*links), CompareLinks);
  PetscCall(PetscCalloc3(count, &ranks, count + 1, &offsets, count, &indices));
  for (PetscInt i = 0; i < count; i++) {
    if (!i || links[i].neighbour != links[i - 1].neighbour) ranks[neighbours++] = links[i].neighbour;
    offsets[neighbours] = i + 1;
    indices[i]          = links[i].index;
  }
  *edges = (Edges){neighbours, ranks, offsets, indices};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlanNotes(const Move *move, const Pieces *pieces, Convoys *convoys)
{
  const Topology *topology = move->topology;
  PetscInt        count    = 0;
  Link           *links;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(PetscMax(pieces->message_count, convoys->load_count), &links));
  for (PetscInt i = 0; i < pieces->message_count; i++) {
    const PetscMPIInt rank = pieces->pieces[i].rank;

    if (TravelsInConvoy(move, &pieces->pieces[i]))
      links[count++] = (Link){FindRelay(topology, topology->node, topology->node_of[rank]), rank, i};
  }
  PetscCall(CreateEdges(links, count, &convoys->to_relays));
  for (PetscInt i = 0; i < convoys->load_count; i++)
    links[i] = (Link){convoys->loads[i].owner, convoys->loads[i].far_rank, i};
  PetscCall(CreateEdges(links, convoys->load_count, &convoys->to_owners));
  PetscCall(PetscFree(links));
  PetscCall(MovePlanNotes(move, &(Graph){convoys->to_relays, convoys->to_owners}, &convoys->notes));
  PetscCall(MovePlanNotes(move, &(Graph){convoys->to_owners, convoys->to_relays}, &convoys->receipts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ConvoysCreate(Move *move, const Layout from[], const Layout to[], bool incoming)
{
  const Topology *topology = move->topology;
  Convoys        *convoys  = &move->convoys[incoming];

  PetscFunctionBegin;
  for (PetscMPIInt other = 0; other < topology->node_count; other++)
    if (other != topology->node && FindRelay(topology, topology->node, other) == topology->rank)
      PetscCall(AddConvoy(topology, other, from, to, incoming, convoys));
  PetscCall(PlanNotes(move, incoming ? &move->receives : &move->sends, convoys));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ConvoysDestroy(Convoys *convoys)
{
  PetscFunctionBegin;
  PetscCall(PlanDestroy(&convoys->notes.plan));
  PetscCall(PlanDestroy(&convoys->receipts.plan));
  PetscCall(PetscFree3(convoys->to_relays.ranks, convoys->to_relays.offsets, convoys->to_relays.indices));
  PetscCall(PetscFree3(convoys->to_owners.ranks, convoys->to_owners.offsets, convoys->to_owners.indices));
  PetscCall(PetscFree(convoys->list));
  PetscCall(PetscFree(convoys->loads));
  PetscFunctionReturn(PETSC_SUCCESS);
}
