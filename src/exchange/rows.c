#include "exchange/rows.h"

#include "base/collective.h"

/* The received rows still have their lengths in place of their ends. */
static PetscErrorCode CheckEntryCounts(const Route *route, const Rows *rows, const Rows *received)
{
  const Edges *sends = &route->graph.sends;
  int64_t      sent = 0, arriving = 0;

  PetscFunctionBegin;
  for (PetscInt edge = 0; edge < EdgeTotal(sends); edge++)
    sent += rows->starts[EdgeIndex(sends, edge) + 1] - rows->starts[EdgeIndex(sends, edge)];
  for (PetscInt row = 0; row < received->count; row++) arriving += received->starts[row + 1];
  PetscCall(NodeAwareCheckAll(route->comm, PetscMax(sent, arriving) < PETSC_INT_MAX, PETSC_ERR_SUP,
                              "A rank would exchange %lld entries of rows, which needs a PETSc with 64-bit indices",
                              (long long)PetscMax(sent, arriving)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MoveLengths(Exchange *exchange, const Route *route, const Rows *rows, Rows *received)
{
  PetscInt *lengths;

  PetscFunctionBegin;
  *received = (Rows){.count = EdgeTotal(&route->graph.receives)};
  PetscCall(PetscCalloc1(received->count + 1, &received->starts));
  PetscCall(PetscMalloc1(rows->count, &lengths));
  for (PetscInt row = 0; row < rows->count; row++) lengths[row] = rows->starts[row + 1] - rows->starts[row];
  if (!route->by_edge) PetscCall(ExchangePlan(exchange, &route->graph, route->settings, sizeof(PetscInt)));
  PetscCall(PlanCopy(route->by_edge ? route->by_edge : exchange->plan, MPIU_INT, lengths, received->starts + 1));
  PetscCall(PlanDestroy(&exchange->plan));
  PetscCall(PetscFree(lengths));
  if (!PetscDefined(USE_64BIT_INDICES)) PetscCall(CheckEntryCounts(route, rows, received));
  for (PetscInt row = 0; row < received->count; row++) received->starts[row + 1] += received->starts[row];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An edge for each entry of each edge's row. A neighbour whose rows are all empty drops out, at both ends. */
static PetscErrorCode Expand(const Edges *edges, const PetscInt starts[], Edges *entries)
{
  PetscMPIInt *ranks, count = 0;
  PetscInt    *offsets, *indices, total = 0;

  PetscFunctionBegin;
  for (PetscInt edge = 0; edge < EdgeTotal(edges); edge++)
    total += starts[EdgeIndex(edges, edge) + 1] - starts[EdgeIndex(edges, edge)];
  PetscCall(PetscMalloc3(edges->count, &ranks, edges->count + 1, &offsets, total, &indices));
  offsets[0] = total = 0;
  for (PetscMPIInt i = 0; i < edges->count; i++) {
    for (PetscInt edge = edges->offsets[i]; edge < edges->offsets[i + 1]; edge++)
      for (PetscInt entry = starts[EdgeIndex(edges, edge)]; entry < starts[EdgeIndex(edges, edge) + 1]; entry++)
        indices[total++] = entry;
    if (total == offsets[count]) continue;
    ranks[count]     = edges->ranks[i];
    offsets[++count] = total;
  }
  *entries = (Edges){count, ranks, offsets, indices};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RowExchangeCreate(const Route *route, const Rows *rows, Rows *received, RowExchange *result)
{
  Exchange               *entries  = &result->entries;
  const ExchangeSettings *settings = route->settings;
  Route                   by_edge  = *route;
  Graph                   expanded;

  PetscFunctionBegin;
  by_edge.graph.receives.indices = NULL;
  PetscCall(ExchangeInitialize(route->comm, entries));
  PetscCall(MoveLengths(entries, &by_edge, rows, received));
  PetscCall(Expand(&by_edge.graph.sends, rows->starts, &expanded.sends));
  PetscCall(Expand(&by_edge.graph.receives, received->starts, &expanded.receives));
  PetscCall(ExchangePlan(entries, &expanded, settings, sizeof(PetscScalar)));
  if (usage_is_recorded)
    PetscCall(ExchangeDescribe(entries, &expanded, settings, sizeof(PetscScalar), &result->traffic));
  PetscCall(PetscFree3(expanded.sends.ranks, expanded.sends.offsets, expanded.sends.indices));
  PetscCall(PetscFree3(expanded.receives.ranks, expanded.receives.offsets, expanded.receives.indices));
  PetscCall(PetscMalloc1(RowsEntryCount(received) + 1, &received->columns));
  PetscCall(PlanCopy(entries->plan, MPIU_INT, rows->columns, received->columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RowExchangeValues(RowExchange *rows, const PetscScalar values[], PetscScalar received[])
{
  const double started = UsageClock(rows->usage);

  PetscCall(PlanCopy(rows->entries.plan, MPIU_SCALAR, values, received));
  UsageAddExchange(rows->usage, started, true);
  return PETSC_SUCCESS;
}
