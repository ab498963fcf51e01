#include "exchange/traffic.h"

#include "base/list.h"
#include "node/wait.h"

enum {
  /* For balance, a message counts as this many items besides those that it carries. */
  MESSAGE_ITEMS = 512
};

static int CompareEntries(const void *first, const void *second)
{
  const TrafficEntry *left = first, *right = second;

  if (left->other_node != right->other_node) return left->other_node - right->other_node;
  return left->source != right->source ? left->source - right->source : left->reporter - right->reporter;
}

const TrafficEntry *TrafficFindEntry(const TrafficTable *table, PetscMPIInt other_node, PetscMPIInt source,
                                     PetscMPIInt reporter)
{
  const TrafficEntry key = {.other_node = other_node, .source = source, .reporter = reporter};

  return bsearch(&key, table->entries, (size_t)table->entry_count, sizeof(key), CompareEntries);
}

/* Takes over the list. */
static PetscErrorCode Gather(const Topology *topology, TrafficEntry *mine, PetscInt count, TrafficTable *table)
{
  PetscFunctionBegin;
  *table = (TrafficTable){0};
  PetscCall(NodeGather(topology, mine, count, sizeof(TrafficEntry), &table->entries, &table->entry_count));
  if (table->entry_count) qsort(table->entries, (size_t)table->entry_count, sizeof(TrafficEntry), CompareEntries);
  PetscCall(PetscFree(mine));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TrafficGatherOutgoing(const Topology *topology, const SendLists *lists, TrafficTable *table)
{
  TrafficEntry *mine;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(lists->count, &mine));
  for (PetscInt i = 0; i < lists->count; i++) {
    const SendList *list = &lists->list[i];

    mine[i] = (TrafficEntry){
        list->node, topology->rank, topology->node_rank, list->neighbour_count, list->edge_count, list->length, 0, 0};
  }
  PetscCall(Gather(topology, mine, lists->count, table));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TrafficGatherIncoming(const Topology *topology, const Edges *receives, const PetscInt lengths[],
                                     TrafficTable *table)
{
  TrafficEntry *mine;
  PetscInt      count = 0;

  PetscFunctionBegin;
  PetscCall(PetscCalloc1(receives->count, &mine));
  for (PetscMPIInt i = 0; i < receives->count; i++) {
    const PetscMPIInt source = receives->ranks[i];

    if (IsOnNode(topology, source)) continue;
    mine[count++] = (TrafficEntry){.other_node = topology->node_of[source],
                                   .source     = source,
                                   .reporter   = topology->node_rank,
                                   .edge_count = EdgeCount(receives, i),
                                   .length     = lengths ? lengths[i] : 0};
  }
  PetscCall(Gather(topology, mine, count, table));
  for (PetscInt first = 0, end = 0; !lengths && first < table->entry_count; first = end) {
    TrafficEntry *entries = table->entries;
    PetscInt      length  = 0;

    while (end < table->entry_count && entries[end].source == entries[first].source)
      length += entries[end++].edge_count;
    for (PetscInt i = first; i < end; i++) entries[i].length = length;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FormMessages(Strategy strategy, TrafficTable *table)
{
  PetscFunctionBegin;
  PetscCall(PetscFree(table->messages));
  table->count = 0;
  for (PetscInt i = 0; i < table->entry_count; i++) {
    TrafficEntry *entry    = &table->entries[i];
    const bool    new_node = !i || entry->other_node != entry[-1].other_node;
    const bool    new_list = new_node || entry->source != entry[-1].source;

    if (strategy == STRATEGY_TWOSTEP ? new_list : new_node)
      ListAppend(table->messages, table->count, (NodeMessage){.first_entry = i});
    NodeMessage *message = &table->messages[table->count - 1];
    if (new_list) message->length += entry->length;
    message->end_entry = i + 1;
    entry->start       = message->length - entry->length;
    entry->message     = table->count - 1;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The least loaded rank. One that reported the message wins a tie, and in two-step no other is considered. */
static PetscMPIInt ChooseRelay(const Topology *topology, Strategy strategy, const TrafficTable *table,
                               const NodeMessage *message, const PetscInt64 loads[])
{
  PetscMPIInt best = table->entries[message->first_entry].reporter;

  for (PetscInt i = message->first_entry; i < message->end_entry; i++)
    if (loads[table->entries[i].reporter] < loads[best]) best = table->entries[i].reporter;
  for (PetscMPIInt rank = 0; strategy == STRATEGY_THREESTEP && rank < topology->node_size; rank++)
    if (loads[rank] < loads[best]) best = rank;
  return best;
}

static int CompareLengths(const void *first, const void *second)
{
  const NodeMessage *left = *(NodeMessage *const *)first, *right = *(NodeMessage *const *)second;

  if (left->length != right->length) return left->length > right->length ? -1 : 1;
  return (left > right) - (left < right);
}

PetscErrorCode TrafficAssignRelays(const Topology *topology, Strategy strategy, PetscInt piece_length,
                                   TrafficTable *table)
{
  PetscInt64   *loads;
  NodeMessage **longest_first;

  PetscFunctionBegin;
  PetscCall(FormMessages(strategy, table));
  PetscCall(PetscCalloc2(topology->node_size, &loads, table->count, &longest_first));
  for (PetscInt i = 0; i < table->count; i++) longest_first[i] = &table->messages[i];
  if (table->count) qsort(longest_first, (size_t)table->count, sizeof(NodeMessage *), CompareLengths);
  for (PetscInt i = 0; i < table->count; i++) {
    NodeMessage      *message = longest_first[i];
    const PetscMPIInt ranks =
        PetscMin(topology->node_size, NodeSize(topology, table->entries[message->first_entry].other_node));
    const PetscInt64 wanted = (message->length + (PetscInt64)piece_length - 1) / piece_length;

    message->piece_count = strategy == STRATEGY_TWOSTEP ? 1 : (PetscMPIInt)PetscMax(1, PetscMin(wanted, ranks));
    message->relay       = ChooseRelay(topology, strategy, table, message, loads);
    for (PetscMPIInt piece = 0; piece < message->piece_count; piece++)
      loads[PieceRelay(topology, message, piece)] += (PetscInt64)PieceLength(message, piece) + MESSAGE_ITEMS;
  }
  PetscCall(PetscFree2(loads, longest_first));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The ranks that speak for a message on its sending and its receiving node, which both nodes can work out. */
static void FindContacts(const Topology *topology, Strategy strategy, PetscMPIInt source, PetscMPIInt to_node,
                         PetscMPIInt contacts[2])
{
  const PetscMPIInt from_node = topology->node_of[source];

  contacts[0] = strategy == STRATEGY_TWOSTEP ? source : NodeMember(topology, from_node, to_node);
  contacts[1] = NodeMember(topology, to_node, strategy == STRATEGY_TWOSTEP ? source : from_node);
}

PetscErrorCode TrafficExchangeRelays(const Port *port, Strategy strategy, TrafficTable *outgoing,
                                     TrafficTable *incoming)
{
  const Topology *topology = port->topology;
  TrafficTable   *sides[2] = {outgoing, incoming};
  /* The mailboxes use these tags only inside a node. */
  const PetscMPIInt tags[2] = {port->tags[TAG_FEED], port->tags[TAG_INBOX]};
  PetscMPIInt       count, request_count = 0;
  PetscMPIInt(*relays)[2], (*told)[2]; /* whether this rank is a message's contact, or its place; and the far relay */
  MPI_Request *requests;

  PetscFunctionBegin;
  PetscCall(PetscMPIIntCast(outgoing->count + incoming->count, &count));
  if (!count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscCalloc2(count, &relays, 2 * count, &requests));
  for (int side = 0, place = 0; side < 2; side++) {
    for (PetscInt i = 0; i < sides[side]->count; i++, place++) {
      const NodeMessage  *message = &sides[side]->messages[i];
      const TrafficEntry *entry   = &sides[side]->entries[message->first_entry];
      PetscMPIInt         contacts[2];

      FindContacts(topology, strategy, entry->source, side ? topology->node : entry->other_node, contacts);
      if (!(relays[place][0] = contacts[side] == topology->rank)) continue;
      PetscCallMPI(MPI_Irecv(&relays[place][1], 1, MPI_INT, contacts[!side], tags[!side], port->comm,
                             &requests[request_count++]));
      PetscCallMPI(
          MPI_Isend(&message->relay, 1, MPI_INT, contacts[!side], tags[side], port->comm, &requests[request_count++]));
    }
  }
  PetscCall(WaitAll(topology, "other nodes to plan an exchange", request_count, requests));
  PetscInt told_count = 0;
  for (PetscMPIInt place = 0; place < count; place++)
    if (relays[place][0]) memmove(relays[told_count++], (PetscMPIInt[]){place, relays[place][1]}, sizeof(*relays));
  PetscCall(NodeGather(topology, relays, told_count, sizeof(*relays), &told, &told_count));
  for (PetscInt i = 0; i < told_count; i++) {
    const PetscInt place = told[i][0];

    (place < outgoing->count ? &outgoing->messages[place] : &incoming->messages[place - outgoing->count])->other_relay =
        told[i][1];
  }
  PetscCall(PetscFree(told));
  PetscCall(PetscFree2(relays, requests));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TrafficDestroy(TrafficTable *table)
{
  PetscFunctionBegin;
  PetscCall(PetscFree(table->entries));
  PetscCall(PetscFree(table->messages));
  PetscFunctionReturn(PETSC_SUCCESS);
}
