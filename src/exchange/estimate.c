#include "exchange/estimate.h"

#include "exchange/model.h"
#include "exchange/traffic.h"
#include "node/wait.h"

/* Three-step is the default, since its fewer messages also spare what the model does not see: contention, and a connection
   for each pair of ranks. Another strategy must promise this much over it. */
#define MARGIN 0.9

static void Count(Traffic *traffic, bool mine, double messages, double bytes)
{
  traffic->node_messages += messages;
  traffic->node_bytes += bytes;
  if (!mine) return;
  traffic->messages += messages;
  traffic->bytes += bytes;
}

/* Forms the table's messages as the plan would, and counts each piece for its relay. */
static PetscErrorCode CountRelayed(const Topology *topology, Strategy strategy, double item_bytes,
                                   PetscInt piece_length, TrafficTable *table, Traffic *traffic)
{
  PetscFunctionBegin;
  PetscCall(TrafficAssignRelays(topology, strategy, piece_length, table));
  for (PetscInt i = 0; i < table->count; i++) {
    const NodeMessage *message = &table->messages[i];

    for (PetscMPIInt piece = 0; piece < message->piece_count; piece++)
      Count(traffic, PieceRelay(topology, message, piece) == topology->node_rank, 1,
            (double)PieceLength(message, piece) * item_bytes);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CountOutgoing(const Topology *topology, const SendLists *lists, double item_bytes,
                                    PetscInt piece_length, Traffic traffic[])
{
  TrafficTable outgoing;
  bool        *feeds;

  PetscFunctionBegin;
  PetscCall(TrafficGatherOutgoing(topology, lists, &outgoing));
  PetscCall(PetscCalloc1(topology->node_size, &feeds));
  for (PetscInt i = 0; i < outgoing.entry_count; i++) {
    const TrafficEntry *entry = &outgoing.entries[i];

    Count(&traffic[STRATEGY_STANDARD], entry->source == topology->rank, entry->neighbour_count,
          (double)entry->edge_count * item_bytes);
    Count(&traffic[STRATEGY_TWOSTEP], entry->source == topology->rank, 1, (double)entry->length * item_bytes);
    if (!feeds[entry->reporter]) traffic[STRATEGY_THREESTEP].feeding_share += 1.0 / topology->node_size;
    feeds[entry->reporter] = true;
  }
  PetscCall(PetscFree(feeds));
  PetscCall(
      CountRelayed(topology, STRATEGY_THREESTEP, item_bytes, piece_length, &outgoing, &traffic[STRATEGY_THREESTEP]));
  traffic[STRATEGY_THREESTEP].copied_bytes = traffic[STRATEGY_THREESTEP].bytes * topology->node_size;
  PetscCall(TrafficDestroy(&outgoing));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* This is what counts when many ranks send to few. Only its sender knows a send list's repeats, so here it has the least
   length that it can have: that of its longest part. */
static PetscErrorCode CountIncoming(const Topology *topology, const Edges *receives, double item_bytes,
                                    PetscInt piece_length, Traffic traffic[])
{
  TrafficTable incoming;

  PetscFunctionBegin;
  PetscCall(TrafficGatherIncoming(topology, receives, NULL, &incoming));
  for (PetscInt first = 0, end = 0; first < incoming.entry_count; first = end) {
    TrafficEntry *entries = incoming.entries;
    PetscInt      longest = 0;

    for (; end < incoming.entry_count && entries[end].source == entries[first].source; end++) {
      Count(&traffic[STRATEGY_STANDARD], entries[end].reporter == topology->node_rank, 1,
            (double)entries[end].edge_count * item_bytes);
      longest = PetscMax(longest, entries[end].edge_count);
    }
    for (PetscInt i = first; i < end; i++) entries[i].length = longest;
  }
  for (Strategy strategy = STRATEGY_TWOSTEP; strategy < STRATEGY_COUNT; strategy++)
    PetscCall(CountRelayed(topology, strategy, item_bytes, piece_length, &incoming, &traffic[strategy]));
  PetscCall(TrafficDestroy(&incoming));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode EstimateCount(const Port *port, const Graph *graph, const SendLists *lists, size_t item_bytes,
                             PetscInt piece_length, bool predict, Estimate *estimate)
{
  const Topology *topology            = port->topology;
  Traffic         out[STRATEGY_COUNT] = {{0}}, in[STRATEGY_COUNT] = {{0}};
  double         *largest = estimate->largest;
  Model           model   = {0};

  PetscFunctionBegin;
  *estimate = (Estimate){0};
  if (topology->node_count == 1) PetscFunctionReturn(PETSC_SUCCESS);
  if (predict) PetscCall(ModelGet(port, &model));
  PetscCall(CountOutgoing(topology, lists, (double)item_bytes, piece_length, out));
  PetscCall(CountIncoming(topology, &graph->receives, (double)item_bytes, piece_length, in));
  for (Strategy strategy = STRATEGY_STANDARD; strategy < STRATEGY_COUNT; strategy++) {
    estimate->messages[strategy] = out[strategy].messages;
    estimate->bytes[strategy]    = out[strategy].bytes;
    largest[strategy] =
        PetscMax(ModelPredict(&model, strategy, out[strategy]), ModelPredict(&model, strategy, in[strategy]));
  }
  largest[ESTIMATE_REPEATED_BYTES] = out[STRATEGY_STANDARD].bytes - out[STRATEGY_TWOSTEP].bytes;
  largest[ESTIMATE_NODE_ITEMS] =
      PetscMax(out[STRATEGY_STANDARD].node_bytes, in[STRATEGY_STANDARD].bytes * topology->node_size) /
      (double)item_bytes;
  largest[ESTIMATE_RANK_EDGES] = (double)PetscMax(EdgeTotal(&graph->sends), EdgeTotal(&graph->receives));
  estimate->is_binding         = model.is_given;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode EstimatesAgree(const Port *port, int count, Estimate estimates[])
{
  double(*all)[ESTIMATE_VALUES];
  MPI_Request request;

  PetscFunctionBegin;
  if (!count || port->topology->node_count == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(count, &all));
  for (int i = 0; i < count; i++) PetscCall(PetscArraycpy(all[i], estimates[i].largest, ESTIMATE_VALUES));
  PetscCallMPI(MPI_Iallreduce(MPI_IN_PLACE, all, count * ESTIMATE_VALUES, MPI_DOUBLE, MPI_MAX, port->comm, &request));
  PetscCall(WaitAll(port->topology, PLANNING_RELAYS, 1, &request));
  for (int i = 0; i < count; i++) {
    const double *largest = all[i];

    PetscCall(PetscArraycpy(estimates[i].seconds, largest, STRATEGY_COUNT));
    estimates[i].has_repeats = largest[ESTIMATE_REPEATED_BYTES] > 0;
    /* One relay may get all of a node's items, in one message. Planning adds up to as many again, and one for each neighbour. */
    estimates[i].can_relay = largest[ESTIMATE_NODE_ITEMS] > 0 && 2 * largest[ESTIMATE_NODE_ITEMS] < PETSC_MPI_INT_MAX &&
                             largest[ESTIMATE_RANK_EDGES] + port->topology->size < (double)PETSC_INT_MAX;
  }
  PetscCall(PetscFree(all));
  PetscFunctionReturn(PETSC_SUCCESS);
}

Strategy EstimateFastest(const Estimate *estimate)
{
  const double *seconds = estimate->seconds;

  if (seconds[STRATEGY_TWOSTEP] < PetscMin(seconds[STRATEGY_STANDARD], MARGIN * seconds[STRATEGY_THREESTEP]))
    return STRATEGY_TWOSTEP;
  return seconds[STRATEGY_STANDARD] < MARGIN * seconds[STRATEGY_THREESTEP] ? STRATEGY_STANDARD : STRATEGY_THREESTEP;
}
