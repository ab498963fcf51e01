#include "exchange/traffic.h"

#include "base/list.h"
#include "node/wait.h"

enum {
  /* For balance, a message counts as this many items besides those that it carries. */
  MESSAGE_ITEMS = 512
};

static int CompareShares(const void *first, const void *second)
{
  const Share *left = first, *right = second;

  if (left->other_node != right->other_node) return left->other_node - right->other_node;
  return left->source != right->source ? left->source - right->source : left->reporter - right->reporter;
}

const Share *StreamsFindShare(const Streams *streams, PetscMPIInt other_node, PetscMPIInt source, PetscMPIInt reporter)
{
  const Share key = {.other_node = other_node, .source = source, .reporter = reporter};

  return bsearch(&key, streams->shares, (size_t)streams->share_count, sizeof(key), CompareShares);
}

/* Takes over the list. */
static PetscErrorCode Gather(const Topology *topology, Share *mine, PetscInt count, Streams *streams)
{
  PetscFunctionBegin;
  *streams = (Streams){0};
  PetscCall(NodeGather(topology, mine, count, sizeof(Share), &streams->shares, &streams->share_count));
  if (streams->share_count) qsort(streams->shares, (size_t)streams->share_count, sizeof(Share), CompareShares);
  PetscCall(PetscFree(mine));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode StreamsGatherOutgoing(const Topology *topology, const Bundles *bundles, Streams *streams)
{
  Share *mine;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(bundles->count, &mine));
  for (PetscInt i = 0; i < bundles->count; i++) {
    const Bundle *bundle = &bundles->bundles[i];

    mine[i] = (Share){bundle->node,
                      topology->rank,
                      topology->node_rank,
                      bundle->neighbour_count,
                      bundle->edge_count,
                      bundle->length,
                      0,
                      0};
  }
  PetscCall(Gather(topology, mine, bundles->count, streams));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode StreamsGatherIncoming(const Topology *topology, const Edges *receives, const PetscInt lengths[],
                                     Streams *streams)
{
  Share   *mine;
  PetscInt count = 0;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(receives->count, &mine));
  for (PetscMPIInt i = 0; i < receives->count; i++) {
    const PetscMPIInt source = receives->ranks[i];

    if (IsOnNode(topology, source)) continue;
    mine[count++] = (Share){topology->node_of[source],
                            source,
                            topology->node_rank,
                            1,
                            EdgeCount(receives, i),
                            lengths ? lengths[i] : 0,
                            0,
                            0};
  }
  PetscCall(Gather(topology, mine, count, streams));
  for (PetscInt first = 0, end = 0; !lengths && first < streams->share_count; first = end) {
    Share   *shares = streams->shares;
    PetscInt length = 0;

    while (end < streams->share_count && shares[end].source == shares[first].source) length += shares[end++].edge_count;
    for (PetscInt i = first; i < end; i++) shares[i].length = length;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FormStreams(Strategy strategy, Streams *streams)
{
  PetscFunctionBegin;
  PetscCall(PetscFree(streams->streams));
  streams->count = 0;
  for (PetscInt i = 0; i < streams->share_count; i++) {
    Share     *share      = &streams->shares[i];
    const bool new_node   = !i || share->other_node != share[-1].other_node;
    const bool new_bundle = new_node || share->source != share[-1].source;

    if (strategy == STRATEGY_TWOSTEP ? new_bundle : new_node)
      ListAppend(streams->streams, streams->count, (NodeStream){.first_share = i});
    NodeStream *stream = &streams->streams[streams->count - 1];
    if (new_bundle) stream->length += share->length;
    stream->end_share = i + 1;
    share->start      = stream->length - share->length;
    share->stream     = streams->count - 1;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The least loaded rank. One that reported the stream wins a tie, and in two-step no other is considered. */
static PetscMPIInt ChooseRelay(const Topology *topology, Strategy strategy, const Streams *streams,
                               const NodeStream *stream, const PetscInt64 loads[])
{
  PetscMPIInt best = streams->shares[stream->first_share].reporter;

  for (PetscInt i = stream->first_share; i < stream->end_share; i++)
    if (loads[streams->shares[i].reporter] < loads[best]) best = streams->shares[i].reporter;
  for (PetscMPIInt rank = 0; strategy == STRATEGY_THREESTEP && rank < topology->node_size; rank++)
    if (loads[rank] < loads[best]) best = rank;
  return best;
}

static int CompareLengths(const void *first, const void *second)
{
  const NodeStream *left = *(NodeStream *const *)first, *right = *(NodeStream *const *)second;

  if (left->length != right->length) return left->length > right->length ? -1 : 1;
  return (left > right) - (left < right);
}

PetscErrorCode StreamsAssign(const Topology *topology, Strategy strategy, PetscInt piece_length, Streams *streams)
{
  PetscInt64  *loads;
  NodeStream **longest_first;

  PetscFunctionBegin;
  PetscCall(FormStreams(strategy, streams));
  PetscCall(PetscCalloc2(topology->node_size, &loads, streams->count, &longest_first));
  for (PetscInt i = 0; i < streams->count; i++) longest_first[i] = &streams->streams[i];
  if (streams->count) qsort(longest_first, (size_t)streams->count, sizeof(NodeStream *), CompareLengths);
  for (PetscInt i = 0; i < streams->count; i++) {
    NodeStream       *stream = longest_first[i];
    const PetscMPIInt ranks =
        PetscMin(topology->node_size, NodeSize(topology, streams->shares[stream->first_share].other_node));
    const PetscInt64 wanted = (stream->length + (PetscInt64)piece_length - 1) / piece_length;

    stream->piece_count = strategy == STRATEGY_TWOSTEP ? 1 : (PetscMPIInt)PetscMax(1, PetscMin(wanted, ranks));
    stream->relay       = ChooseRelay(topology, strategy, streams, stream, loads);
    for (PetscMPIInt piece = 0; piece < stream->piece_count; piece++)
      loads[PieceRelay(topology, stream, piece)] += (PetscInt64)PieceLength(stream, piece) + MESSAGE_ITEMS;
  }
  PetscCall(PetscFree2(loads, longest_first));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The ranks that speak for a stream on its sending and its receiving node, which both nodes can work out. */
static void FindContacts(const Topology *topology, Strategy strategy, PetscMPIInt source, PetscMPIInt to_node,
                         PetscMPIInt contacts[2])
{
  const PetscMPIInt from_node = topology->node_of[source];

  contacts[0] = strategy == STRATEGY_TWOSTEP ? source : NodeMember(topology, from_node, to_node);
  contacts[1] = NodeMember(topology, to_node, strategy == STRATEGY_TWOSTEP ? source : from_node);
}

PetscErrorCode StreamsIntroduce(const Port *port, Strategy strategy, Streams *outgoing, Streams *incoming)
{
  const Topology *topology = port->topology;
  Streams        *sides[2] = {outgoing, incoming};
  /* The mailboxes use these tags only inside a node. */
  const PetscMPIInt tags[2] = {port->tags[TAG_FEED], port->tags[TAG_INBOX]};
  PetscMPIInt      *relays, count, request_count = 0;
  MPI_Request      *requests;

  PetscFunctionBegin;
  PetscCall(PetscMPIIntCast(outgoing->count + incoming->count, &count));
  if (!count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscCalloc2(count, &relays, 2 * count, &requests));
  for (int side = 0, place = 0; side < 2; side++) {
    for (PetscInt i = 0; i < sides[side]->count; i++, place++) {
      const NodeStream *stream = &sides[side]->streams[i];
      const Share      *share  = &sides[side]->shares[stream->first_share];
      PetscMPIInt       contacts[2];

      FindContacts(topology, strategy, share->source, side ? topology->node : share->other_node, contacts);
      if (contacts[side] != topology->rank) continue;
      PetscCallMPI(
          MPI_Irecv(&relays[place], 1, MPI_INT, contacts[!side], tags[!side], port->comm, &requests[request_count++]));
      PetscCallMPI(
          MPI_Isend(&stream->relay, 1, MPI_INT, contacts[!side], tags[side], port->comm, &requests[request_count++]));
    }
  }
  PetscCall(WaitAll(topology, "other nodes to plan an exchange", request_count, requests));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, relays, count, MPI_INT, MPI_MAX, topology->node_comm));
  for (int side = 0, place = 0; side < 2; side++)
    for (PetscInt i = 0; i < sides[side]->count; i++) sides[side]->streams[i].other_relay = relays[place++];
  PetscCall(PetscFree2(relays, requests));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode StreamsDestroy(Streams *streams)
{
  PetscFunctionBegin;
  PetscCall(PetscFree(streams->shares));
  PetscCall(PetscFree(streams->streams));
  PetscFunctionReturn(PETSC_SUCCESS);
}
