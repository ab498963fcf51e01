#include "amg/independent_set.h"

#include "base/list.h"
#include "sparse/transpose.h"

/* In place of a vertex's root. One with no neighbour ends as NO_AGGREGATE. */
enum {
  OPEN = -2
};

/* What lay next to a vertex at the last exchange. */
typedef struct {
  PetscInt highest_open, lowest_root;
} Surroundings;

static const Surroundings nothing = {-1, PETSC_INT_MAX};

typedef struct {
  const DistributedGraph *graph;
  const CsrMatrix        *blocks;
  int                     distance;
  PetscInt                first, end;
  PetscInt               *roots[2];        /* global, for the vertices and for the ghosts */
  Surroundings           *surroundings[2]; /* at distance 2; of the vertices, only those with ghosts have them */
  Rows                    next_to_ghost;   /* at distance 2 */
} Search;

static inline PetscInt GlobalVertex(const Search *search, int side, PetscInt vertex)
{
  return side ? search->graph->rows.ghost_columns[vertex] : search->first + vertex;
}

static inline Surroundings Unite(Surroundings one, Surroundings other)
{
  return (Surroundings){PetscMax(one.highest_open, other.highest_open), PetscMin(one.lowest_root, other.lowest_root)};
}

static Surroundings LookAround(const Search *search, int side, PetscInt vertex)
{
  const CsrMatrix *block = &search->blocks[side];
  Surroundings     found = nothing;

  for (PetscInt edge = block->row_starts[vertex]; edge < block->row_starts[vertex + 1]; edge++) {
    const PetscInt other = GlobalVertex(search, side, block->columns[edge]);
    const PetscInt root  = search->roots[side][block->columns[edge]];

    if (root == OPEN) found.highest_open = PetscMax(found.highest_open, other);
    if (root == other) found.lowest_root = PetscMin(found.lowest_root, other);
  }
  return found;
}

/* Covers all vertices of other ranks within the distance. This rank's may be among them, but then neither count as
   higher nor are roots, since a root claims those at once. */
static Surroundings LookAcrossRanks(const Search *search, PetscInt vertex)
{
  Surroundings found = nothing;

  if (!search->graph->halo) return nothing;
  if (search->distance == 1) return LookAround(search, GHOST, vertex);
  for (int side = 0; side < 2; side++) {
    const CsrMatrix *block = &search->blocks[side];

    for (PetscInt edge = block->row_starts[vertex]; edge < block->row_starts[vertex + 1]; edge++)
      if (side || CsrRowLength(&search->blocks[GHOST], block->columns[edge]))
        found = Unite(found, search->surroundings[side][block->columns[edge]]);
  }
  return found;
}

static PetscErrorCode Broadcast(PetscSF sf, MPI_Datatype unit, const void *owned, void *ghosts)
{
  PetscCall(PetscSFBcastBegin(sf, unit, owned, ghosts, MPI_REPLACE));
  return PetscSFBcastEnd(sf, unit, owned, ghosts, MPI_REPLACE);
}

static PetscErrorCode Exchange(Search *search)
{
  PetscFunctionBegin;
  if (!search->graph->halo) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(Broadcast(search->graph->halo, MPIU_INT, search->roots[OWNED], search->roots[GHOST]));
  if (search->distance == 1) PetscFunctionReturn(PETSC_SUCCESS);
  for (PetscInt vertex = 0; vertex < search->end - search->first; vertex++)
    if (CsrRowLength(&search->blocks[GHOST], vertex))
      search->surroundings[OWNED][vertex] = Unite(LookAround(search, OWNED, vertex), LookAround(search, GHOST, vertex));
  PetscCall(Broadcast(search->graph->halo, MPIU_2INT, search->surroundings[OWNED], search->surroundings[GHOST]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static inline void ClaimRow(const PetscInt starts[], const PetscInt columns[], PetscInt row, PetscInt root,
                            PetscInt roots[])
{
  for (PetscInt edge = starts[row], end = starts[row + 1]; edge < end; edge++) {
    const PetscInt before = roots[columns[edge]];

    roots[columns[edge]] = before == OPEN ? root : before;
  }
}

static void BecomeRoot(const Search *search, PetscInt vertex)
{
  const CsrMatrix *own = &search->blocks[OWNED], *ghost = &search->blocks[GHOST];
  const PetscInt   root  = search->first + vertex;
  PetscInt        *roots = search->roots[OWNED];

  if (CsrRowLength(own, vertex) + CsrRowLength(ghost, vertex) < 2) roots[vertex] = NO_AGGREGATE;
  else if (search->distance == 1) ClaimRow(own->row_starts, own->columns, vertex, root, roots);
  else {
    for (PetscInt edge = own->row_starts[vertex]; edge < own->row_starts[vertex + 1]; edge++)
      ClaimRow(own->row_starts, own->columns, own->columns[edge], root, roots);
    for (PetscInt i = 0; i < CsrRowLength(ghost, vertex); i++)
      ClaimRow(search->next_to_ghost.starts, search->next_to_ghost.columns,
               ghost->columns[ghost->row_starts[vertex] + i], root, roots);
  }
}

/* Each returns how many of the vertices it leaves in `waiting`, which may be the list that it reads. */
static PetscInt ChooseRoots(const Search *search, PetscInt count, const PetscInt vertices[], PetscInt waiting[])
{
  PetscInt waiting_count = 0;

  for (PetscInt i = 0; i < count; i++) {
    const PetscInt vertex = vertices ? vertices[i] : i;

    if (search->roots[OWNED][vertex] != OPEN) continue;
    if (LookAcrossRanks(search, vertex).highest_open >= search->end) waiting[waiting_count++] = vertex;
    else BecomeRoot(search, vertex);
  }
  return waiting_count;
}

static PetscInt JoinRemoteRoots(const Search *search, PetscInt count, PetscInt waiting[])
{
  PetscInt waiting_count = 0;

  for (PetscInt i = 0; i < count; i++) {
    if (search->roots[OWNED][waiting[i]] != OPEN) continue;
    const PetscInt root = LookAcrossRanks(search, waiting[i]).lowest_root;
    if (root == nothing.lowest_root) waiting[waiting_count++] = waiting[i];
    else search->roots[OWNED][waiting[i]] = root;
  }
  return waiting_count;
}

static PetscErrorCode FindRoots(Search *search, const PetscInt order[])
{
  PetscInt count = search->end - search->first, *waiting;
  int      any_waits;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count, &waiting));
  for (PetscInt vertex = 0; vertex < count; vertex++) search->roots[OWNED][vertex] = OPEN;
  PetscCall(Exchange(search));
  do {
    count = ChooseRoots(search, count, order, waiting);
    PetscCall(Exchange(search));
    count     = JoinRemoteRoots(search, count, waiting);
    order     = waiting;
    any_waits = count > 0;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &any_waits, 1, MPI_INT, MPI_MAX, search->graph->layout->comm));
  } while (any_waits);
  PetscCall(PetscFree(waiting));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* At distance 2, a vertex next to a root goes to that one, whichever claimed it first. There is at most one. */
static void PreferNearRoots(const Search *search, uint8_t tiers[])
{
  const CsrMatrix *own   = &search->blocks[OWNED];
  PetscInt        *roots = search->roots[OWNED];

  for (PetscInt vertex = 0; vertex < own->row_count; vertex++) {
    const PetscInt near = CsrRowLength(&search->blocks[GHOST], vertex) ? LookAround(search, GHOST, vertex).lowest_root
                                                                       : nothing.lowest_root;

    tiers[vertex] = roots[vertex] >= search->first && roots[vertex] < search->end ? TIER_CLAIMED : TIER_FAR_REMOTE;
    if (near == nothing.lowest_root) continue;
    roots[vertex] = near;
    tiers[vertex] = TIER_NEXT_TO_REMOTE;
  }
  for (PetscInt vertex = 0; vertex < own->row_count; vertex++) {
    if (roots[vertex] != search->first + vertex) continue;
    tiers[vertex] = TIER_ROOT;
    for (PetscInt edge = own->row_starts[vertex]; edge < own->row_starts[vertex + 1]; edge++) {
      if (roots[own->columns[edge]] != roots[vertex]) tiers[own->columns[edge]] = TIER_TAKEN_OVER;
      roots[own->columns[edge]] = roots[vertex];
    }
  }
}

/* Collective. Replaces each index of the layout by the value that its owner has there. Negative ones stay. */
static PetscErrorCode LookUp(PetscLayout layout, const PetscInt values[], PetscInt count, PetscInt indices[])
{
  PetscInt *places = NULL, *remote = NULL, place_count = 0, remote_count = 0;
  PetscSF   sf;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < count; i++) {
    if (indices[i] >= layout->rstart && indices[i] < layout->rend) indices[i] = values[indices[i] - layout->rstart];
    else if (indices[i] >= 0) {
      ListAppend(places, place_count, i);
      ListAppend(remote, remote_count, indices[i]);
    }
  }
  if (layout->size == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscSFCreate(layout->comm, &sf));
  PetscCall(PetscSFSetGraphLayout(sf, layout, remote_count, places, PETSC_COPY_VALUES, remote));
  PetscCall(Broadcast(sf, MPIU_INT, values, indices));
  PetscCall(PetscSFDestroy(&sf));
  PetscCall(PetscFree(places));
  PetscCall(PetscFree(remote));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The aggregates come in the order of their roots. */
static PetscErrorCode NumberAggregates(PetscLayout vertices, Aggregates *aggregates)
{
  const PetscInt *roots = aggregates->of_vertex;
  PetscInt        count = 0, *numbers;

  PetscFunctionBegin;
  for (PetscInt vertex = 0; vertex < vertices->n; vertex++) count += roots[vertex] == vertices->rstart + vertex;
  PetscCall(PetscLayoutCreateFromSizes(vertices->comm, count, PETSC_DETERMINE, 1, &aggregates->layout));
  PetscCall(PetscMalloc1(vertices->n, &numbers));
  for (PetscInt vertex = 0, next = aggregates->layout->rstart; vertex < vertices->n; vertex++) {
    numbers[vertex] = next;
    next += roots[vertex] == vertices->rstart + vertex;
  }
  PetscCall(LookUp(vertices, numbers, vertices->n, aggregates->of_vertex));
  PetscCall(PetscFree(numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AggregateAroundRoots(const DistributedGraph *graph, const PetscInt order[], int distance,
                                    Aggregates *aggregates)
{
  const PetscInt count = graph->layout->n, ghost_count = graph->rows.blocks[GHOST].column_count;
  Search         search = {graph, graph->rows.blocks, distance, graph->layout->rstart, .end = graph->layout->rend};

  PetscFunctionBegin;
  *aggregates = (Aggregates){0};
  PetscCall(PetscMalloc1(count, &aggregates->of_vertex));
  PetscCall(PetscMalloc1(ghost_count, &search.roots[GHOST]));
  search.roots[OWNED] = aggregates->of_vertex;
  if (distance == 2 && graph->halo) {
    PetscCall(PetscMalloc2(count, &search.surroundings[OWNED], ghost_count, &search.surroundings[GHOST]));
    PetscCall(TransposeSymbolic(&(BlockPair){.blocks[OWNED] = graph->rows.blocks[GHOST]}, &search.next_to_ghost));
  }
  PetscCall(FindRoots(&search, order));
  if (distance == 2) {
    PetscCall(PetscMalloc1(count, &aggregates->tiers));
    PreferNearRoots(&search, aggregates->tiers);
  }
  PetscCall(RowsDestroy(&search.next_to_ghost));
  PetscCall(PetscFree2(search.surroundings[OWNED], search.surroundings[GHOST]));
  PetscCall(PetscFree(search.roots[GHOST]));
  PetscCall(NumberAggregates(graph->layout, aggregates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AggregatesMerge(PetscInt vertex_count, Aggregates *aggregates, Aggregates *merged)
{
  PetscCall(LookUp(aggregates->layout, merged->of_vertex, vertex_count, aggregates->of_vertex));
  PetscCall(PetscLayoutReference(merged->layout, &aggregates->layout));
  return AggregatesDestroy(merged);
}

PetscErrorCode AggregatesDestroy(Aggregates *aggregates)
{
  PetscCall(PetscLayoutDestroy(&aggregates->layout));
  PetscCall(PetscFree(aggregates->of_vertex));
  return PetscFree(aggregates->tiers);
}
