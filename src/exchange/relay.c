/* Two-step and three-step plans. Planning sends only a few messages for each one that the plan will send. */
#include "base/list.h"
#include "exchange/plan.h"
#include "exchange/traffic.h"

typedef struct {
  Plan           *plan;
  const Topology *topology;
  TrafficTable    outgoing, incoming;
  PetscInt       *first_pieces, *inbox_starts; /* for each incoming message; for each of their pieces */
} Builder;

/* The part of an entry that lies in a piece, as a place in the entry, a place in the piece, and a count. */
static Run Overlap(const TrafficEntry *entry, const NodeMessage *message, PetscMPIInt piece)
{
  const PetscInt64 piece_start = PieceStart(message, piece);
  const PetscInt64 start       = PetscMax(entry->start, piece_start),
                   end         = PetscMin(entry->start + entry->length, PieceStart(message, piece + 1));

  return start < end ? (Run){(PetscInt)(start - entry->start), (PetscInt)(start - piece_start), (PetscInt)(end - start)}
                     : (Run){0};
}

static Span PieceSpan(const Builder *builder, const TrafficTable *table, const NodeMessage *message, PetscMPIInt piece,
                      PetscInt start)
{
  const PetscMPIInt node = table->entries[message->first_entry].other_node;

  return (Span){NodeMember(builder->topology, node, message->other_relay + piece), start, PieceLength(message, piece)};
}

/* `reads` has a flag for each rank of the node. Each reader gets the whole mailbox. */
static PetscErrorCode CreateMailbox(const Builder *builder, int tag, PetscInt length, const bool reads[],
                                    Mailbox **mailbox)
{
  const Topology *topology = builder->topology;
  Span           *readers  = NULL;
  PetscInt        count    = 0;

  PetscFunctionBegin;
  for (PetscMPIInt peer = 0; peer < topology->node_size; peer++)
    if (reads[peer]) ListAppend(readers, count, (Span){NodeMember(topology, topology->node, peer), 0, length});
  if (count) PetscCall(MailboxCreate(PlanChannel(builder->plan, tag), length, count, readers, mailbox));
  PetscCall(PetscFree(readers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PackSendLists(Plan *plan, const SendLists *lists, int buffer)
{
  PetscFunctionBegin;
  for (PetscInt i = 0, start = 0; i < lists->count; start += lists->list[i++].length) {
    const SendList *list = &lists->list[i];
    PetscInt       *edges;

    PetscCall(PetscMalloc1(list->length, &edges));
    PetscCall(PetscArraycpy(edges, list->edges, list->length));
    ListAppend(plan->packs, plan->pack_count, (Step){buffer, list->length, {edges, 0}, {NULL, start}, {0}, {0}});
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddSends(const Builder *builder)
{
  Plan *plan = builder->plan;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < builder->outgoing.count; i++) {
    const NodeMessage *message = &builder->outgoing.messages[i];

    for (PetscMPIInt piece = 0; piece < message->piece_count; piece++) {
      if (PieceRelay(builder->topology, message, piece) != builder->topology->node_rank) continue;
      ListAppend(plan->sends, plan->send_count,
                 PieceSpan(builder, &builder->outgoing, message, piece, plan->send_length));
      plan->send_length += PieceLength(message, piece);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Entries are sorted by message, of which a rank has one piece at most. So its forwards fill its buffer in order. */
static PetscErrorCode AddFeeds(const Builder *builder)
{
  const Topology *topology = builder->topology;
  Plan           *plan     = builder->plan;
  PetscInt       *feed_lengths, filled = 0;
  bool           *reads;

  PetscFunctionBegin;
  PetscCall(PetscCalloc2(topology->node_size, &feed_lengths, topology->node_size, &reads));
  for (PetscInt i = 0; i < builder->outgoing.entry_count; i++) {
    const TrafficEntry *entry   = &builder->outgoing.entries[i];
    const NodeMessage  *message = &builder->outgoing.messages[entry->message];

    for (PetscMPIInt piece = 0; piece < message->piece_count; piece++) {
      const PetscMPIInt relay = PieceRelay(topology, message, piece);
      const Run         part  = Overlap(entry, message, piece);
      int               reader;

      if (part.count && entry->source == topology->rank) reads[relay] = true;
      if (!part.count || relay != topology->node_rank) continue;
      PetscCall(PlanFindReader(plan, TAG_FEED, entry->source, &reader));
      ListAppend(plan->forwards, plan->forward_count,
                 (Forward){reader, {feed_lengths[entry->reporter] + part.from, filled, part.count}});
      filled += part.count;
    }
    feed_lengths[entry->reporter] += entry->length;
  }
  plan->feed_reader_count = plan->reader_count;
  PetscCall(CreateMailbox(builder, TAG_FEED, feed_lengths[topology->node_rank], reads, &plan->feed));
  PetscCall(PetscFree2(feed_lengths, reads));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddInboxes(Builder *builder)
{
  const Topology     *topology = builder->topology;
  const TrafficTable *incoming = &builder->incoming;
  Plan               *plan     = builder->plan;
  PetscInt           *inbox_lengths, piece_count = 0;
  bool               *reads;

  PetscFunctionBegin;
  PetscCall(PetscCalloc2(topology->node_size, &inbox_lengths, topology->node_size, &reads));
  PetscCall(PetscMalloc1(incoming->count, &builder->first_pieces));
  for (PetscInt i = 0; i < incoming->count; i++) {
    const NodeMessage *message = &incoming->messages[i];

    builder->first_pieces[i] = piece_count;
    for (PetscMPIInt piece = 0; piece < message->piece_count; piece++) {
      const PetscMPIInt relay = PieceRelay(topology, message, piece);
      const PetscInt    start = inbox_lengths[relay];

      ListAppend(builder->inbox_starts, piece_count, start);
      inbox_lengths[relay] += PieceLength(message, piece);
      if (relay != topology->node_rank) continue;
      ListAppend(plan->receives, plan->receive_count, PieceSpan(builder, incoming, message, piece, start));
      for (const TrafficEntry *entry = incoming->entries + message->first_entry;
           entry < incoming->entries + message->end_entry; entry++)
        if (Overlap(entry, message, piece).count) reads[entry->reporter] = true;
    }
  }
  PetscCall(CreateMailbox(builder, TAG_INBOX, inbox_lengths[topology->node_rank], reads, &plan->inbox));
  PetscCall(PetscFree2(inbox_lengths, reads));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Delivers those of the edges whose places in the send list lie in this part of it. */
static PetscErrorCode DeliverPart(Plan *plan, int reader, Span edges, Indices places, Run part)
{
  PetscInt *chosen, *starts, count = 0;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < edges.count; i++)
    count += IndexAt(places, i) >= part.from && IndexAt(places, i) < part.from + part.count;
  if (!count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(count, &chosen));
  PetscCall(PetscMalloc1(count, &starts));
  for (PetscInt i = 0, next = 0; i < edges.count; i++) {
    const PetscInt place = IndexAt(places, i) - part.from;

    if (place < 0 || place >= part.count) continue;
    chosen[next]   = edges.start + i;
    starts[next++] = part.to + place;
  }
  ListAppend(plan->deliveries, plan->delivery_count, (Step){reader, count, {chosen, 0}, {starts, 0}, {0}, {0}});
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DeliverPieces(const Builder *builder, const TrafficEntry *entry, Span edges, Indices places)
{
  const Topology    *topology = builder->topology;
  const NodeMessage *message  = &builder->incoming.messages[entry->message];

  PetscFunctionBegin;
  for (PetscMPIInt piece = 0; piece < message->piece_count; piece++) {
    Run part = Overlap(entry, message, piece);
    int reader;

    if (!part.count) continue;
    part.to += builder->inbox_starts[builder->first_pieces[entry->message] + piece];
    /* Even with no edge in this piece: the relay expects every reader of the send list. */
    PetscCall(PlanFindReader(builder->plan, TAG_INBOX,
                             NodeMember(topology, topology->node, PieceRelay(topology, message, piece)), &reader));
    PetscCall(DeliverPart(builder->plan, reader, edges, places, part));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DeliverFromInboxes(const Builder *builder, const Edges *receives, PetscMPIInt neighbour,
                                         const PetscInt all_places[])
{
  const Topology     *topology = builder->topology;
  const PetscMPIInt   source   = receives->ranks[neighbour];
  const TrafficEntry *entry =
      TrafficFindEntry(&builder->incoming, topology->node_of[source], source, topology->node_rank);
  const Span edges   = {source, receives->offsets[neighbour], EdgeCount(receives, neighbour)};
  Indices    places  = {all_places ? all_places + edges.start : NULL, 0};
  PetscBool  repeats = PETSC_FALSE;

  PetscFunctionBegin;
  /* A send list with repeats has the edges of the node's lower ranks first. */
  for (const TrafficEntry *lower = entry;
       !all_places && lower-- > builder->incoming.entries && lower->source == source;)
    places.first += lower->edge_count;
  /* Piece by piece is another order than edge by edge, which matters only where two edges have one target. */
  if (all_places && receives->indices && builder->incoming.messages[entry->message].piece_count > 1)
    PetscCall(PetscCheckDupsInt(edges.count, receives->indices + edges.start, &repeats));
  if (!repeats) PetscCall(DeliverPieces(builder, entry, edges, places));
  for (PetscInt first = 0, end = 1; repeats && first < edges.count; first = end++) {
    while (end < edges.count && places.list[end] >= places.list[end - 1]) end++;
    PetscCall(DeliverPieces(builder, entry, (Span){source, edges.start + first, end - first},
                            (Indices){places.list + first, 0}));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `places` has those of the senders' lists, by this rank's edges and neighbours. Both are NULL to keep repeats. */
static PetscErrorCode Build(const Port *port, const Graph *graph, Strategy strategy, PetscInt piece_length,
                            const SendLists *lists, const PetscInt places[], Plan **plan)
{
  const Topology *topology     = port->topology;
  const Edges    *receives     = &graph->receives;
  Builder         builder      = {.topology = topology};
  SendLists       with_repeats = {0};

  PetscFunctionBegin;
  if (!lists) {
    PetscCall(SendListsCreate(topology, &graph->sends, true, &with_repeats));
    lists = &with_repeats;
  }
  PetscCall(TrafficGatherOutgoing(topology, lists, &builder.outgoing));
  PetscCall(TrafficGatherIncoming(topology, receives, places ? places + EdgeTotal(receives) : NULL, &builder.incoming));
  PetscCall(TrafficAssignRelays(topology, strategy, piece_length, &builder.outgoing));
  PetscCall(TrafficAssignRelays(topology, strategy, piece_length, &builder.incoming));
  PetscCall(TrafficExchangeRelays(port, strategy, &builder.outgoing, &builder.incoming));

  PetscCall(PlanStart(port, graph, plan));
  builder.plan    = *plan;
  (*plan)->relays = true;
  PetscCall(PackSendLists(*plan, lists, strategy == STRATEGY_TWOSTEP ? BUFFER_MESSAGES : BUFFER_FEED));
  PetscCall(AddSends(&builder));
  if (strategy == STRATEGY_THREESTEP) PetscCall(AddFeeds(&builder));
  PetscCall(AddInboxes(&builder));
  for (PetscMPIInt i = 0; i < receives->count; i++) {
    if (IsOnNode(topology, receives->ranks[i])) PetscCall(PlanDeliverFromOutbox(*plan, receives, i));
    else PetscCall(DeliverFromInboxes(&builder, receives, i, places));
  }
  PetscCall(PlanBind(*plan, graph));

  PetscCall(SendListsDestroy(&with_repeats));
  PetscCall(TrafficDestroy(&builder.outgoing));
  PetscCall(TrafficDestroy(&builder.incoming));
  PetscCall(PetscFree(builder.first_pieces));
  PetscCall(PetscFree(builder.inbox_starts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The edges to other nodes, with one more for each neighbour. Their items are all edges, then all neighbours. */
static PetscErrorCode CreatePlaceEdges(const Topology *topology, const Edges *edges, Edges *result)
{
  const PetscInt total = EdgeTotal(edges);
  PetscMPIInt   *ranks, count = 0;
  PetscInt      *offsets, *indices;

  PetscFunctionBegin;
  PetscCall(PetscCalloc3(edges->count, &ranks, edges->count + 1, &offsets, total + edges->count, &indices));
  for (PetscMPIInt i = 0; i < edges->count; i++) {
    PetscInt next = offsets[count];

    if (IsOnNode(topology, edges->ranks[i])) continue;
    for (PetscInt edge = edges->offsets[i]; edge < edges->offsets[i + 1]; edge++) indices[next++] = edge;
    indices[next++]  = total + i;
    ranks[count]     = edges->ranks[i];
    offsets[++count] = next;
  }
  *result = (Edges){count, ranks, offsets, indices};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only the sender knows which edges repeat an item. It tells the readers through a three-step plan with repeats. */
PetscErrorCode PlanCreateRelayed(const Port *port, const Graph *graph, Strategy strategy, PetscInt piece_length,
                                 const SendLists *lists, Plan **plan)
{
  Graph     place_graph;
  Plan     *place_plan;
  PetscInt *places;

  PetscFunctionBegin;
  if (!lists) {
    PetscCall(Build(port, graph, strategy, piece_length, NULL, NULL, plan));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(CreatePlaceEdges(port->topology, &graph->sends, &place_graph.sends));
  PetscCall(CreatePlaceEdges(port->topology, &graph->receives, &place_graph.receives));
  PetscCall(PetscCalloc1(EdgeTotal(&graph->receives) + graph->receives.count + 1, &places));
  PetscCall(Build(port, &place_graph, STRATEGY_THREESTEP, piece_length, NULL, NULL, &place_plan));
  PetscCall(PlanCopy(place_plan, MPIU_INT, lists->places, places));
  PetscCall(PlanDestroy(&place_plan));
  PetscCall(PetscFree3(place_graph.sends.ranks, place_graph.sends.offsets, place_graph.sends.indices));
  PetscCall(PetscFree3(place_graph.receives.ranks, place_graph.receives.offsets, place_graph.receives.indices));

  PetscCall(Build(port, graph, strategy, piece_length, lists, places, plan));
  PetscCall(PetscFree(places));
  PetscFunctionReturn(PETSC_SUCCESS);
}
