/* Two-step and three-step plans. Planning itself sends only a few messages for each stream between nodes. */
#include "base/list.h"
#include "exchange/plan.h"
#include "exchange/traffic.h"

/* Where the items of each neighbour on another node lie in its bundle. Both NULL if bundles keep their repeats. */
typedef struct {
  PetscInt *lengths; /* of each neighbour's bundle */
  PetscInt *places;  /* for each edge */
} Directions;

typedef struct {
  Plan           *plan;
  const Topology *topology;
  Streams         outgoing, incoming;
  PetscInt       *first_pieces, *inbox_starts; /* for each incoming stream; for each of their pieces */
} Builder;

/* The part of a share that lies in a piece, as a place in the share, a place in the piece, and a count. */
static Run Overlap(const Share *share, const NodeStream *stream, PetscMPIInt piece)
{
  const PetscInt64 piece_start = PieceStart(stream, piece);
  const PetscInt64 start       = PetscMax(share->start, piece_start),
                   end         = PetscMin(share->start + share->length, PieceStart(stream, piece + 1));

  return start < end ? (Run){(PetscInt)(start - share->start), (PetscInt)(start - piece_start), (PetscInt)(end - start)}
                     : (Run){0};
}

static Span PieceMessage(const Builder *builder, const Streams *streams, const NodeStream *stream, PetscMPIInt piece,
                         PetscInt start)
{
  const PetscMPIInt node = streams->shares[stream->first_share].other_node;

  return (Span){NodeMember(builder->topology, node, stream->other_relay + piece), start, PieceLength(stream, piece)};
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

static PetscErrorCode PackBundles(Plan *plan, const Bundles *bundles, int buffer)
{
  PetscFunctionBegin;
  for (PetscInt i = 0, start = 0; i < bundles->count; start += bundles->bundles[i++].length) {
    const Bundle *bundle = &bundles->bundles[i];
    PetscInt     *edges;

    PetscCall(PetscMalloc1(bundle->length, &edges));
    PetscCall(PetscArraycpy(edges, bundle->edges, bundle->length));
    ListAppend(plan->packs, plan->pack_count, (Step){buffer, bundle->length, {edges, 0}, {NULL, start}, {0}, {0}});
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddSends(const Builder *builder)
{
  Plan *plan = builder->plan;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < builder->outgoing.count; i++) {
    const NodeStream *stream = &builder->outgoing.streams[i];

    for (PetscMPIInt piece = 0; piece < stream->piece_count; piece++) {
      if (PieceRelay(builder->topology, stream, piece) != builder->topology->node_rank) continue;
      ListAppend(plan->sends, plan->send_count,
                 PieceMessage(builder, &builder->outgoing, stream, piece, plan->send_length));
      plan->send_length += PieceLength(stream, piece);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Shares come in stream order and a rank has at most one piece of a stream, so its forwards fill its messages in order. */
static PetscErrorCode AddFeeds(const Builder *builder)
{
  const Topology *topology = builder->topology;
  Plan           *plan     = builder->plan;
  PetscInt       *feed_lengths, filled = 0;
  bool           *reads;

  PetscFunctionBegin;
  PetscCall(PetscCalloc2(topology->node_size, &feed_lengths, topology->node_size, &reads));
  for (PetscInt i = 0; i < builder->outgoing.share_count; i++) {
    const Share      *share  = &builder->outgoing.shares[i];
    const NodeStream *stream = &builder->outgoing.streams[share->stream];

    for (PetscMPIInt piece = 0; piece < stream->piece_count; piece++) {
      const PetscMPIInt relay = PieceRelay(topology, stream, piece);
      const Run         part  = Overlap(share, stream, piece);
      int               reader;

      if (part.count && share->source == topology->rank) reads[relay] = true;
      if (!part.count || relay != topology->node_rank) continue;
      PetscCall(PlanFindReader(plan, TAG_FEED, share->source, &reader));
      ListAppend(plan->forwards, plan->forward_count,
                 (Forward){reader, {feed_lengths[share->reporter] + part.from, filled, part.count}});
      filled += part.count;
    }
    feed_lengths[share->reporter] += share->length;
  }
  plan->feed_reader_count = plan->reader_count;
  PetscCall(CreateMailbox(builder, TAG_FEED, feed_lengths[topology->node_rank], reads, &plan->feed));
  PetscCall(PetscFree2(feed_lengths, reads));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddInboxes(Builder *builder)
{
  const Topology *topology = builder->topology;
  const Streams  *incoming = &builder->incoming;
  Plan           *plan     = builder->plan;
  PetscInt       *inbox_lengths, piece_count = 0;
  bool           *reads;

  PetscFunctionBegin;
  PetscCall(PetscCalloc2(topology->node_size, &inbox_lengths, topology->node_size, &reads));
  PetscCall(PetscMalloc1(incoming->count, &builder->first_pieces));
  for (PetscInt i = 0; i < incoming->count; i++) {
    const NodeStream *stream = &incoming->streams[i];

    builder->first_pieces[i] = piece_count;
    for (PetscMPIInt piece = 0; piece < stream->piece_count; piece++) {
      const PetscMPIInt relay = PieceRelay(topology, stream, piece);
      const PetscInt    start = inbox_lengths[relay];

      ListAppend(builder->inbox_starts, piece_count, start);
      inbox_lengths[relay] += PieceLength(stream, piece);
      if (relay != topology->node_rank) continue;
      ListAppend(plan->receives, plan->receive_count, PieceMessage(builder, incoming, stream, piece, start));
      for (const Share *share = incoming->shares + stream->first_share; share < incoming->shares + stream->end_share;
           share++)
        if (Overlap(share, stream, piece).count) reads[share->reporter] = true;
    }
  }
  PetscCall(CreateMailbox(builder, TAG_INBOX, inbox_lengths[topology->node_rank], reads, &plan->inbox));
  PetscCall(PetscFree2(inbox_lengths, reads));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Delivers those of the edges whose places in the bundle lie in this part of it. */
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

static PetscErrorCode DeliverPieces(const Builder *builder, const Share *share, Span edges, Indices places)
{
  const Topology   *topology = builder->topology;
  const NodeStream *stream   = &builder->incoming.streams[share->stream];

  PetscFunctionBegin;
  for (PetscMPIInt piece = 0; piece < stream->piece_count; piece++) {
    Run part = Overlap(share, stream, piece);
    int reader;

    if (!part.count) continue;
    part.to += builder->inbox_starts[builder->first_pieces[share->stream] + piece];
    /* Even with no edge in this piece: the relay expects every reader of the bundle. */
    PetscCall(PlanFindReader(builder->plan, TAG_INBOX,
                             NodeMember(topology, topology->node, PieceRelay(topology, stream, piece)), &reader));
    PetscCall(DeliverPart(builder->plan, reader, edges, places, part));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DeliverFromInboxes(const Builder *builder, const Edges *receives, PetscMPIInt neighbour,
                                         const PetscInt all_places[])
{
  const Topology   *topology = builder->topology;
  const PetscMPIInt source   = receives->ranks[neighbour];
  const Share *share   = StreamsFindShare(&builder->incoming, topology->node_of[source], source, topology->node_rank);
  const Span   edges   = {source, receives->offsets[neighbour], EdgeCount(receives, neighbour)};
  Indices      places  = {all_places ? all_places + edges.start : NULL, 0};
  PetscBool    repeats = PETSC_FALSE;

  PetscFunctionBegin;
  /* A bundle with repeats has the edges of the node's lower ranks first. */
  for (const Share *lower = share; !all_places && lower-- > builder->incoming.shares && lower->source == source;)
    places.first += lower->edge_count;
  /* Piece by piece is another order than edge by edge, which matters only where two edges have one target. */
  if (all_places && receives->indices && builder->incoming.streams[share->stream].piece_count > 1)
    PetscCall(PetscCheckDupsInt(edges.count, receives->indices + edges.start, &repeats));
  if (!repeats) PetscCall(DeliverPieces(builder, share, edges, places));
  for (PetscInt first = 0, end = 1; repeats && first < edges.count; first = end++) {
    while (end < edges.count && places.list[end] >= places.list[end - 1]) end++;
    PetscCall(DeliverPieces(builder, share, (Span){source, edges.start + first, end - first},
                            (Indices){places.list + first, 0}));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Build(const Port *port, const Graph *graph, Strategy strategy, PetscInt piece_length,
                            const Bundles *bundles, Directions directions, Plan **plan)
{
  const Topology *topology = port->topology;
  const Edges    *receives = &graph->receives;
  Builder         builder  = {.topology = topology};

  PetscFunctionBegin;
  PetscCall(StreamsGatherOutgoing(topology, bundles, &builder.outgoing));
  PetscCall(StreamsGatherIncoming(topology, receives, directions.lengths, &builder.incoming));
  PetscCall(StreamsAssign(topology, strategy, piece_length, &builder.outgoing));
  PetscCall(StreamsAssign(topology, strategy, piece_length, &builder.incoming));
  PetscCall(StreamsIntroduce(port, strategy, &builder.outgoing, &builder.incoming));

  PetscCall(PlanStart(port, graph, plan));
  builder.plan    = *plan;
  (*plan)->relays = true;
  PetscCall(PackBundles(*plan, bundles, strategy == STRATEGY_TWOSTEP ? BUFFER_MESSAGES : BUFFER_FEED));
  PetscCall(AddSends(&builder));
  if (strategy == STRATEGY_THREESTEP) PetscCall(AddFeeds(&builder));
  PetscCall(AddInboxes(&builder));
  for (PetscMPIInt i = 0; i < receives->count; i++) {
    if (IsOnNode(topology, receives->ranks[i])) PetscCall(PlanDeliverFromOutbox(*plan, receives, i));
    else PetscCall(DeliverFromInboxes(&builder, receives, i, directions.places));
  }
  PetscCall(PlanBind(*plan, graph));

  PetscCall(StreamsDestroy(&builder.outgoing));
  PetscCall(StreamsDestroy(&builder.incoming));
  PetscCall(PetscFree(builder.first_pieces));
  PetscCall(PetscFree(builder.inbox_starts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BuildWithRepeats(const Port *port, const Graph *graph, Strategy strategy, PetscInt piece_length,
                                       Plan **plan)
{
  Bundles bundles;

  PetscFunctionBegin;
  PetscCall(BundlesCreate(port->topology, &graph->sends, true, &bundles));
  PetscCall(Build(port, graph, strategy, piece_length, &bundles, (Directions){0}, plan));
  PetscCall(BundlesDestroy(&bundles));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The edges to other nodes, with one more for each neighbour. Their items are all edges, then all neighbours. */
static PetscErrorCode CreateDirectionEdges(const Topology *topology, const Edges *edges, Edges *result,
                                           PetscInt **items)
{
  const PetscInt total = EdgeTotal(edges);
  PetscMPIInt   *ranks, count = 0;
  PetscInt      *offsets, *indices;

  PetscFunctionBegin;
  PetscCall(PetscCalloc4(edges->count, &ranks, edges->count + 1, &offsets, total + edges->count, &indices,
                         total + edges->count + 1, items));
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

static int CompareNodes(const void *node, const void *bundle)
{
  return *(const PetscMPIInt *)node - ((const Bundle *)bundle)->node;
}

/* Only the sender knows which edges repeat an item. It tells the readers through a three-step plan with repeats. */
PetscErrorCode PlanCreateRelayed(const Port *port, const Graph *graph, Strategy strategy, PetscInt piece_length,
                                 const Bundles *bundles, Plan **plan)
{
  const Edges   *sends = &graph->sends, *receives = &graph->receives;
  const PetscInt sent = EdgeTotal(sends), received = EdgeTotal(receives);
  Graph          telling;
  Plan          *teller;
  PetscInt      *told, *heard;

  PetscFunctionBegin;
  if (!bundles) {
    PetscCall(BuildWithRepeats(port, graph, strategy, piece_length, plan));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(CreateDirectionEdges(port->topology, sends, &telling.sends, &told));
  PetscCall(CreateDirectionEdges(port->topology, receives, &telling.receives, &heard));
  PetscCall(PetscArraycpy(told, bundles->places, sent));
  for (PetscMPIInt i = 0; bundles->count && i < sends->count; i++) {
    const Bundle *bundle = bsearch(&port->topology->node_of[sends->ranks[i]], bundles->bundles, (size_t)bundles->count,
                                   sizeof(Bundle), CompareNodes);

    if (bundle) told[sent + i] = bundle->length;
  }
  PetscCall(BuildWithRepeats(port, &telling, STRATEGY_THREESTEP, piece_length, &teller));
  PetscCall(PlanCopy(teller, MPIU_INT, told, heard));
  PetscCall(PlanDestroy(&teller));

  PetscCall(Build(port, graph, strategy, piece_length, bundles, (Directions){heard + received, heard}, plan));
  PetscCall(PetscFree4(telling.sends.ranks, telling.sends.offsets, telling.sends.indices, told));
  PetscCall(PetscFree4(telling.receives.ranks, telling.receives.offsets, telling.receives.indices, heard));
  PetscFunctionReturn(PETSC_SUCCESS);
}
