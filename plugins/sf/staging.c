#include "sf/staging.h"

#include <petsc/private/sfimpl.h>

#include "sf/sfnodeawareimpl.h"

PetscErrorCode StagingReset(Staging *staging)
{
  PetscFunctionBegin;
  for (int i = 0; i < SF_DIRECTIONS; i++) PetscCall(PetscSFDestroy(&staging->sides[i].sf));
  PetscCall(PetscSFDestroy(&staging->own_roots.sf));
  PetscCall(PetscFree(staging->packed));
  PetscCall(PetscFree(staging->spaced));
  *staging = (Staging){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The basic SF lists a rank's edges to itself first. */
static PetscInt CountOwnEdges(PetscSF sf)
{
  return sf->roffset[sf->ndranks];
}

/* Joins `count` roots to ascending leaves, or with NULL to consecutive ones. */
static PetscErrorCode CreateSide(PetscSF sf, PetscInt count, const PetscInt roots[], const PetscInt leaves[],
                                 StagedSide *side)
{
  PetscInt     highest = roots[0], *places = NULL;
  PetscSFNode *nodes;

  PetscFunctionBegin;
  *side = (StagedSide){.count = count, .lowest = roots[0], .end_to_end = true};
  for (PetscInt i = 1; i < count; i++) {
    side->lowest = PetscMin(side->lowest, roots[i]);
    highest      = PetscMax(highest, roots[i]);
    side->end_to_end &= roots[i] - 1 == roots[i - 1];
  }
  PetscCall(PetscCalloc1(count, &nodes));
  if (leaves) PetscCall(PetscMalloc1(count, &places));
  for (PetscInt i = 0; leaves && i < count; i++) places[i] = leaves[i] - leaves[0];
  PetscCall(PetscSFCreate(PETSC_COMM_SELF, &side->sf));
  PetscCall(PetscSFSetTypeStockBasic(side->sf));
  side->sf->allow_multi_leaves   = PETSC_TRUE;
  side->sf->backend              = sf->backend;
  side->sf->unknown_input_stream = sf->unknown_input_stream;
  PetscCall(PetscSFSetGraph(side->sf, highest - side->lowest + 1, count, places, PETSC_OWN_POINTER, nodes,
                            PETSC_OWN_POINTER));
  /* Only now, because that call's sort would reorder the roots of a repeated leaf. */
  for (PetscInt i = 0; i < count; i++) nodes[i].index = roots[i] - side->lowest;
  PetscCall(PetscSFSetUp(side->sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leaves the count 0 for a side that no other rank is connected to. */
static PetscErrorCode GetSide(Staging *staging, PetscSF sf, SFDirection direction, StagedSide **side)
{
  const PetscInt own = CountOwnEdges(sf);
  Graph          graph;

  PetscFunctionBegin;
  *side = &staging->sides[direction];
  if ((*side)->sf) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SFGetGraph(sf, direction, &graph));
  if (EdgeTotal(&graph.sends) > own)
    PetscCall(CreateSide(sf, EdgeTotal(&graph.sends) - own, graph.sends.indices + own, NULL, *side));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static char *ItemAt(const SFRequest *request, const void *array, PetscInt index)
{
  return (char *)array + index * (ptrdiff_t)request->operation.extent;
}

/* Calls the type's own functions, since the outer call is logged already. It ends even a call that fails. */
static PetscErrorCode RunLocally(PetscSF sf, SFCall call, PetscMemType source_memory, PetscMemType target_memory)
{
  const bool broadcasts = call.direction == SF_BROADCAST;

  PetscFunctionBegin;
  const PetscErrorCode begun = (broadcasts ? sf->ops->BcastBegin : sf->ops->ReduceBegin)(
      sf, call.unit, source_memory, call.source, target_memory, call.target, call.op);
  PetscCall((broadcasts ? sf->ops->BcastEnd : sf->ops->ReduceEnd)(sf, call.unit, call.source, call.target, call.op));
  PetscFunctionReturn(begun);
}

/* Takes a unit's gaps out, or puts them back. */
static PetscErrorCode Convert(const SFRequest *request, bool packs, PetscInt count, char *spaced, char *packed)
{
  const size_t bytes = request->operation.item_bytes;

  PetscFunctionBegin;
  for (PetscInt done = 0, items; bytes && done < count; done += items) {
    char *const array = ItemAt(request, spaced, done), *const part = packed + (size_t)done * bytes;
    int position = 0;

    items            = PetscMin(count - done, (PetscInt)(PETSC_MPI_INT_MAX / bytes));
    const int length = (int)((size_t)items * bytes);
    if (packs) PetscCallMPI(MPI_Pack(array, (int)items, request->call.unit, part, length, &position, PETSC_COMM_SELF));
    else PetscCallMPI(MPI_Unpack(part, length, &position, array, (int)items, request->call.unit, PETSC_COMM_SELF));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives the place for items that lie as in an array. */
static PetscErrorCode GetSpaced(Staging *staging, const Operation *operation, PetscInt count, char **spaced)
{
  if (!operation->is_dense)
    PetscCall(ReserveBytes(&staging->spaced, &staging->spaced_capacity, (size_t)count * operation->extent));
  *spaced = operation->is_dense ? staging->packed : staging->spaced;
  return PETSC_SUCCESS;
}

static PetscErrorCode Gather(Staging *staging, const StagedSide *side, const SFRequest *request)
{
  const Operation *operation = &request->operation;
  char *const      first     = ItemAt(request, request->call.source, side->lowest);
  char            *spaced    = first;

  PetscFunctionBegin;
  PetscCall(ReserveBytes(&staging->packed, &staging->packed_capacity, (size_t)side->count * operation->item_bytes));
  if (!side->end_to_end || !PetscMemTypeHost(request->source_memory)) {
    PetscCall(GetSpaced(staging, operation, side->count, &spaced));
    PetscCall(RunLocally(side->sf, (SFCall){SF_BROADCAST, request->call.unit, first, spaced, MPI_REPLACE},
                         request->source_memory, PETSC_MEMTYPE_HOST));
  }
  if (!operation->is_dense) PetscCall(Convert(request, true, side->count, spaced, staging->packed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode StagingSend(Staging *staging, PetscSF sf, SFRequest *request, Plan *plan)
{
  const Operation *operation = &request->operation;
  const bool       gathers   = !operation->is_dense || !PetscMemTypeHost(request->source_memory);
  StagedSide      *side;

  PetscFunctionBegin;
  PetscCheck(operation->is_dense || operation->item_bytes <= PETSC_MPI_INT_MAX, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "A unit of %zu bytes must be contiguous copies of a predefined type", operation->item_bytes);
  if (gathers) PetscCall(GetSide(staging, sf, request->call.direction, &side));
  if (gathers && side->count) PetscCall(Gather(staging, side, request));
  PetscCall(ExchangeRequestSend(plan, operation, gathers ? staging->packed : request->call.source, gathers,
                                &request->exchange));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode StagingCombineOwn(Staging *staging, PetscSF sf, const SFRequest *request)
{
  SFCall call = request->call;
  Graph  graph;

  PetscFunctionBegin;
  if (!CountOwnEdges(sf)) PetscFunctionReturn(PETSC_SUCCESS);
  if (!staging->own_roots.sf) {
    PetscCall(SFGetGraph(sf, SF_BROADCAST, &graph));
    PetscCall(CreateSide(sf, CountOwnEdges(sf), graph.sends.indices, graph.receives.indices, &staging->own_roots));
    staging->own_lowest_leaf = graph.receives.indices[0];
  }
  const PetscInt lowest[] = {[SF_BROADCAST] = staging->own_roots.lowest, [SF_REDUCE] = staging->own_lowest_leaf};
  call.source             = ItemAt(request, call.source, lowest[call.direction]);
  call.target             = ItemAt(request, call.target, lowest[!call.direction]);
  PetscCall(RunLocally(staging->own_roots.sf, call, request->source_memory, request->target_memory));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode StagingArrivesInPlace(Staging *staging, PetscSF sf, const SFRequest *request, bool *in_place)
{
  StagedSide *side;

  PetscCall(GetSide(staging, sf, !request->call.direction, &side));
  *in_place = side->end_to_end && request->call.op == MPI_REPLACE;
  return PETSC_SUCCESS;
}

PetscErrorCode StagingReceive(Staging *staging, PetscSF sf, const SFRequest *request)
{
  const Operation *operation = &request->operation;
  StagedSide      *side;
  bool             in_place;

  PetscFunctionBegin;
  PetscCall(GetSide(staging, sf, !request->call.direction, &side));
  PetscCall(ReserveBytes(&staging->packed, &staging->packed_capacity, (size_t)side->count * operation->item_bytes));
  PetscCall(ExchangeRequestReceive(request->exchange, staging->packed));
  if (!side->count) PetscFunctionReturn(PETSC_SUCCESS);

  /* Arriving in place keeps what lies in a unit's gaps. */
  PetscCall(StagingArrivesInPlace(staging, sf, request, &in_place));
  const bool  direct = in_place && !operation->is_dense && PetscMemTypeHost(request->target_memory);
  char *const first  = ItemAt(request, request->call.target, side->lowest);
  char       *spaced = first;
  if (!direct) PetscCall(GetSpaced(staging, operation, side->count, &spaced));
  if (!operation->is_dense) PetscCall(Convert(request, false, side->count, spaced, staging->packed));
  if (!direct)
    PetscCall(RunLocally(side->sf, (SFCall){SF_REDUCE, request->call.unit, spaced, first, request->call.op},
                         PETSC_MEMTYPE_HOST, request->target_memory));
  PetscFunctionReturn(PETSC_SUCCESS);
}
