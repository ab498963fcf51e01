#include "exchange/estimate.h"

#include "exchange/model.h"
#include "exchange/traffic.h"

/* Relays must promise this much, since they cost planning and make ranks wait for others that are not their neighbours.
   Two-step must promise as much over three-step, whose fewer messages also spare what the model does not see. */
#define MARGIN 0.9

static void Count(Traffic *traffic, bool mine, double messages, double bytes)
{
  traffic->node_messages += messages;
  traffic->node_bytes += bytes;
  if (!mine) return;
  traffic->messages += messages;
  traffic->bytes += bytes;
}

static PetscErrorCode CountOutgoing(const Topology *topology, const SendLists *lists, double item_bytes,
                                    PetscInt piece_length, Traffic traffic[])
{
  TrafficTable outgoing;

  PetscFunctionBegin;
  PetscCall(TrafficGatherOutgoing(topology, lists, &outgoing));
  for (PetscInt i = 0; i < outgoing.entry_count; i++) {
    const TrafficEntry *entry = &outgoing.entries[i];

    Count(&traffic[STRATEGY_STANDARD], entry->source == topology->rank, entry->neighbour_count,
          (double)entry->edge_count * item_bytes);
    Count(&traffic[STRATEGY_TWOSTEP], entry->source == topology->rank, 1, (double)entry->length * item_bytes);
  }
  PetscCall(TrafficAssignRelays(topology, STRATEGY_THREESTEP, piece_length, &outgoing));
  for (PetscInt i = 0; i < outgoing.count; i++) {
    const NodeMessage *message = &outgoing.messages[i];

    for (PetscMPIInt piece = 0; piece < message->piece_count; piece++)
      Count(&traffic[STRATEGY_THREESTEP], PieceRelay(topology, message, piece) == topology->node_rank, 1,
            (double)PieceLength(message, piece) * item_bytes);
  }
  PetscCall(TrafficDestroy(&outgoing));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The least that this rank's own needs bring in, which is what counts when many ranks send to few. */
static PetscErrorCode CountIncoming(const Topology *topology, const Edges *receives, double item_bytes,
                                    Traffic traffic[])
{
  PetscMPIInt *nodes;
  PetscInt     count = 0;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(receives->count, &nodes));
  for (PetscMPIInt i = 0; i < receives->count; i++) {
    if (IsOnNode(topology, receives->ranks[i])) continue;
    nodes[count++] = topology->node_of[receives->ranks[i]];
    Count(&traffic[STRATEGY_STANDARD], true, 1, (double)EdgeCount(receives, i) * item_bytes);
  }
  PetscCall(PetscSortRemoveDupsMPIInt(&count, nodes));
  PetscCall(PetscFree(nodes));
  Count(&traffic[STRATEGY_TWOSTEP], false, traffic[STRATEGY_STANDARD].messages, traffic[STRATEGY_STANDARD].bytes);
  Count(&traffic[STRATEGY_THREESTEP], false, (double)count, traffic[STRATEGY_STANDARD].bytes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode EstimateCreate(const Port *port, const Graph *graph, const SendLists *lists, size_t item_bytes,
                              PetscInt piece_length, bool predict, Estimate *estimate)
{
  enum {
    REPEATED_BYTES = STRATEGY_COUNT,
    NODE_ITEMS,
    RANK_EDGES,
    VALUE_COUNT
  };
  const Topology *topology            = port->topology;
  Traffic         out[STRATEGY_COUNT] = {{0}}, in[STRATEGY_COUNT] = {{0}};
  double          largest[VALUE_COUNT] = {0};
  Model           model                = {{0}};

  PetscFunctionBegin;
  *estimate = (Estimate){0};
  if (topology->node_count == 1) PetscFunctionReturn(PETSC_SUCCESS);
  if (predict) PetscCall(ModelGet(port, &model));
  PetscCall(CountOutgoing(topology, lists, (double)item_bytes, piece_length, out));
  PetscCall(CountIncoming(topology, &graph->receives, (double)item_bytes, in));
  for (Strategy strategy = STRATEGY_STANDARD; strategy < STRATEGY_COUNT; strategy++) {
    estimate->messages[strategy] = out[strategy].messages;
    estimate->bytes[strategy]    = out[strategy].bytes;
    largest[strategy] =
        PetscMax(ModelPredict(&model, strategy, out[strategy]), ModelPredict(&model, strategy, in[strategy]));
  }
  largest[REPEATED_BYTES] = out[STRATEGY_STANDARD].bytes - out[STRATEGY_TWOSTEP].bytes;
  largest[NODE_ITEMS] = PetscMax(out[STRATEGY_STANDARD].node_bytes, in[STRATEGY_STANDARD].bytes * topology->node_size) /
                        (double)item_bytes;
  largest[RANK_EDGES] = (double)PetscMax(EdgeTotal(&graph->sends), EdgeTotal(&graph->receives));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, largest, VALUE_COUNT, MPI_DOUBLE, MPI_MAX, port->comm));
  PetscCall(PetscArraycpy(estimate->seconds, largest, STRATEGY_COUNT));
  estimate->has_repeats = largest[REPEATED_BYTES] > 0;
  /* One relay may get all of a node's items, in one message. Planning adds up to as many again, and one for each neighbour. */
  estimate->can_relay = largest[NODE_ITEMS] > 0 && 2 * largest[NODE_ITEMS] < PETSC_MPI_INT_MAX &&
                        largest[RANK_EDGES] + topology->size < (double)PETSC_INT_MAX;
  PetscFunctionReturn(PETSC_SUCCESS);
}

Strategy EstimateFastest(const Estimate *estimate)
{
  const double  *seconds = estimate->seconds;
  const Strategy relayed =
      seconds[STRATEGY_TWOSTEP] < MARGIN * seconds[STRATEGY_THREESTEP] ? STRATEGY_TWOSTEP : STRATEGY_THREESTEP;

  if (seconds[relayed] < MARGIN * seconds[STRATEGY_STANDARD]) return relayed;
  return seconds[STRATEGY_TWOSTEP] < MARGIN * seconds[STRATEGY_STANDARD] ? STRATEGY_TWOSTEP : STRATEGY_STANDARD;
}
