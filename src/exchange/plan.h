/*
  What one rank does in each exchange over a graph.

  Items for the node's other ranks go on this rank's outbox mailbox. Items for other nodes are packed and sent as
  messages, or in three-step go on its feed mailbox, from which relays gather and send them. Messages arrive in private
  memory, or in two-step and three-step on the relay's inbox mailbox. Last, each rank takes its items from the mailboxes
  and its private memory, source by source in rank order. That order is the basic SF's, whatever the strategy.
*/
#pragma once

#include "exchange/send_lists.h"
#include "exchange/transfer.h"

enum {
  /* The buffers that a rank packs into */
  BUFFER_MESSAGES,
  BUFFER_OUTBOX,
  BUFFER_FEED,
  PACKED_BUFFERS,
  /* A delivery's buffer is the number of a reader, or this */
  BUFFER_RECEIVED = -1
};

/* Some edges and their places in one buffer. It keeps them so that it can follow a change of the indices. */
typedef struct {
  int      buffer;
  PetscInt count;
  Indices  edges, places;     /* owns their lists */
  Transfer transfer, by_edge; /* to or from the caller's array, and an array of items by edge */
} Step;

/* A range of a feed mailbox that this rank copies into a message. */
typedef struct {
  int reader;
  Run run;
} Forward;

/* One exchange between its Begin and its End. */
typedef struct ExchangeRequest ExchangeRequest;

typedef struct {
  Port            port;
  Transfer        local;
  Span            own_sends, own_receives; /* the edges from this rank to itself */
  Step           *packs, *deliveries;
  Span           *sends, *receives; /* messages, and their ranges in the buffers */
  Forward        *forwards;
  MailboxReader **readers; /* of feeds first */
  PetscInt        pack_count, delivery_count, send_count, receive_count, forward_count, reader_count, feed_reader_count;
  PetscInt        send_length, receive_length;
  Mailbox        *outbox, *feed, *inbox;
  bool            relays;

  /* As in the basic SF, messages use the caller's array where all remote items lie in it end to end. */
  bool sends_in_place, receives_in_place;
  bool local_overlaps; /* see TransferOverlaps() */

  uint64_t         begun, forwarded, published; /* counts of exchanges */
  PetscInt         active_count;
  ExchangeRequest *idle_requests;
} Plan;

/* Never waits for another rank. Its first exchange waits for the neighbours' calls. */
PetscErrorCode PlanCreateStandard(const Port *port, const Graph *graph, Plan **result);
/* Collective. The lists are the graph's without repeats, or NULL on all ranks to send every edge's item. */
PetscErrorCode PlanCreateRelayed(const Port *port, const Graph *graph, Strategy strategy, PetscInt piece_length,
                                 const SendLists *lists, Plan **plan);
/* Either of the two. */
static inline PetscErrorCode PlanCreate(const Port *port, const Graph *graph, Strategy strategy, PetscInt piece_length,
                                        const SendLists *lists, Plan **plan)
{
  return strategy == STRATEGY_STANDARD ? PlanCreateStandard(port, graph, plan)
                                       : PlanCreateRelayed(port, graph, strategy, piece_length, lists, plan);
}
/* Not collective. Takes the graph's indices anew; items that were one must still be one. */
PetscErrorCode PlanBind(Plan *plan, const Graph *graph);
/* Not collective. */
PetscErrorCode PlanDestroy(Plan **address);

/* All ranks begin a plan's exchanges in the same order, and may end them in any. Neither array is touched between. */
PetscErrorCode ExchangeRequestBegin(Plan *plan, const Operation *operation, const void *source, void *target,
                                    ExchangeRequest **result);
PetscErrorCode ExchangeRequestEnd(ExchangeRequest *request);

/* For a caller that does its own combining. Only other ranks' items move, and the source is free again at once.
   Items "by edge" lie in the order of the edges, without those from the rank to itself. */
PetscErrorCode ExchangeRequestSend(Plan *plan, const Operation *operation, const void *source, bool by_edge,
                                   ExchangeRequest **result);
/* Gives the items by edge. May follow ExchangeRequestBegin() too, unless that replaces items that lie end to end. */
PetscErrorCode ExchangeRequestReceive(ExchangeRequest *request, void *items);

/* Does what it can for every exchange in flight, without waiting. */
PetscErrorCode PlanServeAll(void);
/* Before a call that blocks: passes on all that other ranks await from this one as their relay. */
PetscErrorCode PlanFinishRelaying(void);
/* A whole exchange that replaces the target's items. */
PetscErrorCode PlanCopy(Plan *plan, MPI_Datatype unit, const void *source, void *target);

/* For the files that build and run plans. */
PetscErrorCode PlanStart(const Port *port, const Graph *graph, Plan **result);
PetscErrorCode PlanFindReader(Plan *plan, int tag, PetscMPIInt writer, int *reader);
PetscErrorCode PlanDeliverFromOutbox(Plan *plan, const Edges *receives, PetscMPIInt neighbour);
PetscErrorCode PlanBindByEdge(Step *steps, PetscInt count, Span own_edges, bool packs);
PetscErrorCode PlanFreeRequests(Plan *plan);

/* The readers of feeds and inboxes have promised not to block elsewhere. */
static inline Channel PlanChannel(const Plan *plan, int tag)
{
  return (Channel){plan->port.topology, plan->port.comm, plan->port.tags[tag],
                   plan->port.tags[tag == TAG_OUTBOX ? TAG_LONG_OUTBOX : tag], plan->port.tags[TAG_CREDIT]};
}
