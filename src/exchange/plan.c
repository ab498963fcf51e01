/* The parts of a plan that all strategies share, and the standard strategy. */
#include "exchange/plan.h"

#include "base/list.h"

static Step NeighbourStep(int buffer, const Edges *edges, PetscMPIInt neighbour, PetscInt first_place)
{
  return (Step){buffer, EdgeCount(edges, neighbour), {NULL, edges->offsets[neighbour]}, {NULL, first_place}, {0}, {0}};
}

/* A new plan with its outbox. */
PetscErrorCode PlanStart(const Port *port, const Graph *graph, Plan **result)
{
  const Edges *sends        = &graph->sends;
  Span        *readers      = NULL;
  PetscInt     reader_count = 0, length = 0;
  Plan        *plan;

  PetscFunctionBegin;
  PetscCall(PetscNew(&plan));
  plan->port = *port;
  for (PetscMPIInt i = 0; i < sends->count; i++) {
    if (sends->ranks[i] == port->topology->rank || !IsOnNode(port->topology, sends->ranks[i])) continue;
    ListAppend(plan->packs, plan->pack_count, NeighbourStep(BUFFER_OUTBOX, sends, i, length));
    ListAppend(readers, reader_count, (Span){sends->ranks[i], length, EdgeCount(sends, i)});
    length += EdgeCount(sends, i);
  }
  if (reader_count)
    PetscCall(MailboxCreate(PlanChannel(plan, TAG_OUTBOX), length, reader_count, readers, &plan->outbox));
  PetscCall(PetscFree(readers));
  *result = plan;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Starts to read the writer's mailbox of this kind, unless the plan does already. */
PetscErrorCode PlanFindReader(Plan *plan, int tag, PetscMPIInt writer, int *reader)
{
  MailboxReader *added;

  PetscFunctionBegin;
  for (*reader = 0; *reader < plan->reader_count; ++*reader)
    if (plan->readers[*reader]->writer == writer && plan->readers[*reader]->channel.tag == plan->port.tags[tag])
      PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MailboxReaderCreate(PlanChannel(plan, tag), writer, &added));
  ListAppend(plan->readers, plan->reader_count, added); // NOLINT(bugprone-sizeof-expression): a list of pointers
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Does nothing for the rank itself, whose items move at once. */
PetscErrorCode PlanDeliverFromOutbox(Plan *plan, const Edges *receives, PetscMPIInt neighbour)
{
  int reader;

  PetscFunctionBegin;
  if (receives->ranks[neighbour] == plan->port.topology->rank) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PlanFindReader(plan, TAG_OUTBOX, receives->ranks[neighbour], &reader));
  plan->readers[reader]->count = EdgeCount(receives, neighbour);
  ListAppend(plan->deliveries, plan->delivery_count, NeighbourStep(reader, receives, neighbour, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlanCreateStandard(const Port *port, const Graph *graph, Plan **result)
{
  const Edges *sends = &graph->sends, *receives = &graph->receives;
  Plan        *plan;

  PetscFunctionBegin;
  PetscCall(PlanStart(port, graph, &plan));
  for (PetscMPIInt i = 0; i < sends->count; i++) {
    if (IsOnNode(port->topology, sends->ranks[i])) continue;
    ListAppend(plan->packs, plan->pack_count, NeighbourStep(BUFFER_MESSAGES, sends, i, plan->send_length));
    ListAppend(plan->sends, plan->send_count, (Span){sends->ranks[i], plan->send_length, EdgeCount(sends, i)});
    plan->send_length += EdgeCount(sends, i);
  }
  for (PetscMPIInt i = 0; i < receives->count; i++) {
    if (IsOnNode(port->topology, receives->ranks[i])) {
      PetscCall(PlanDeliverFromOutbox(plan, receives, i));
      continue;
    }
    ListAppend(plan->deliveries, plan->delivery_count,
               NeighbourStep(BUFFER_RECEIVED, receives, i, plan->receive_length));
    ListAppend(plan->receives, plan->receive_count,
               (Span){receives->ranks[i], plan->receive_length, EdgeCount(receives, i)});
    plan->receive_length += EdgeCount(receives, i);
  }
  PetscCall(PlanBind(plan, graph));
  *result = plan;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Indices RangeIndices(const Edges *edges, PetscInt first_edge)
{
  return edges->indices ? (Indices){edges->indices + first_edge, 0} : (Indices){NULL, first_edge};
}

static PetscErrorCode BindStep(Step *step, const Edges *edges, bool packs)
{
  Indices   items  = RangeIndices(edges, step->edges.first);
  PetscInt *picked = NULL;

  PetscFunctionBegin;
  if (step->edges.list) {
    PetscCall(PetscMalloc1(step->count, &picked));
    for (PetscInt i = 0; i < step->count; i++) picked[i] = EdgeIndex(edges, step->edges.list[i]);
    items = (Indices){picked, 0};
  }
  PetscCall(TransferDestroy(&step->transfer));
  PetscCall(TransferCreate(step->count, packs ? items : step->places, packs ? step->places : items, &step->transfer));
  PetscCall(PetscFree(picked));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Few plans need these, so they are made at their first use. */
PetscErrorCode PlanBindByEdge(Step *steps, PetscInt count, Span own_edges, bool packs)
{
  PetscFunctionBegin;
  for (Step *step = steps; count && step < steps + count && !step->by_edge.count; step++) {
    PetscInt *items;

    PetscCall(PetscMalloc1(step->count, &items));
    for (PetscInt i = 0; i < step->count; i++) {
      const PetscInt edge = IndexAt(step->edges, i);

      items[i] = edge < own_edges.start ? edge : edge - own_edges.count;
    }
    const Indices list = {items, 0};
    PetscCall(TransferCreate(step->count, packs ? list : step->places, packs ? step->places : list, &step->by_edge));
    PetscCall(PetscFree(items));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The edges from a rank to itself. */
static Span LocalEdges(const Edges *edges, PetscMPIInt rank)
{
  for (PetscMPIInt i = 0; i < edges->count; i++)
    if (edges->ranks[i] == rank) return (Span){rank, edges->offsets[i], EdgeCount(edges, i)};
  return (Span){rank, 0, 0};
}

static bool LieEndToEnd(const Edges *edges, PetscInt first_edge)
{
  for (PetscInt edge = first_edge + 1; edge < EdgeTotal(edges); edge++)
    if (EdgeIndex(edges, edge) != EdgeIndex(edges, edge - 1) + 1) return false;
  return true;
}

PetscErrorCode PlanBind(Plan *plan, const Graph *graph)
{
  const Span from = LocalEdges(&graph->sends, plan->port.topology->rank),
             to   = LocalEdges(&graph->receives, plan->port.topology->rank);

  PetscFunctionBegin;
  plan->own_sends    = from;
  plan->own_receives = to;
  PetscCall(TransferDestroy(&plan->local));
  if (from.count)
    PetscCall(TransferCreate(from.count, RangeIndices(&graph->sends, from.start),
                             RangeIndices(&graph->receives, to.start), &plan->local));
  for (PetscInt i = 0; i < plan->pack_count; i++) PetscCall(BindStep(&plan->packs[i], &graph->sends, true));
  for (PetscInt i = 0; i < plan->delivery_count; i++)
    PetscCall(BindStep(&plan->deliveries[i], &graph->receives, false));
  plan->local_overlaps    = TransferOverlaps(&plan->local);
  plan->sends_in_place    = !plan->relays && !from.start && LieEndToEnd(&graph->sends, from.count);
  plan->receives_in_place = !plan->relays && !to.count && LieEndToEnd(&graph->receives, 0);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroySteps(Step *steps, PetscInt count)
{
  PetscFunctionBegin;
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(PetscFree(steps[i].edges.list));
    PetscCall(PetscFree(steps[i].places.list));
    PetscCall(TransferDestroy(&steps[i].transfer));
    PetscCall(TransferDestroy(&steps[i].by_edge));
  }
  PetscCall(PetscFree(steps));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PlanDestroy(Plan **address)
{
  Plan *plan = *address;

  PetscFunctionBegin;
  if (!plan) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(!plan->active_count, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "An exchange has begun and not ended");
  PetscCall(PlanFreeRequests(plan));
  for (PetscInt i = 0; i < plan->reader_count; i++) PetscCall(MailboxReaderDestroy(&plan->readers[i]));
  PetscCall(MailboxRetire(&plan->outbox));
  PetscCall(MailboxRetire(&plan->feed));
  PetscCall(MailboxRetire(&plan->inbox));
  PetscCall(TransferDestroy(&plan->local));
  PetscCall(DestroySteps(plan->packs, plan->pack_count));
  PetscCall(DestroySteps(plan->deliveries, plan->delivery_count));
  PetscCall(PetscFree(plan->sends));
  PetscCall(PetscFree(plan->receives));
  PetscCall(PetscFree(plan->forwards));
  PetscCall(PetscFree(plan->readers));
  PetscCall(PetscFree(*address));
  PetscFunctionReturn(PETSC_SUCCESS);
}
