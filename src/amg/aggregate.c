/* Pairs each point with its strongest free neighbour, then pairs the pairs, and then those. */
#include "amg/aggregate.h"

enum {
  /* Gives 2 x 2 x 2 points on a 3-D grid: the largest aggregates that a cycle of unsmoothed levels bears well. */
  PAIRING_PASSES = 3,
  UNPAIRED       = -2
};

/* A free neighbour is worth taking only if it is coupled at least this well, beside the best of all. */
#define STRONG_SHARE 0.25
/* A vertex stays alone if it is coupled this much worse to its own rank than to others. */
#define REMOTE_SHARE 0.3
/* A coupling below this share of its point's largest decides nothing, and most are, so the graph leaves them out. */
#define KEPT_SHARE 0.1
/* Among near-equal couplings the first wins, which keeps the aggregates of a grid regular. */
#define CLEARLY_MORE 1.1

typedef struct {
  PetscInt   count;
  PetscInt  *starts, *neighbours;
  PetscInt  *places; /* where each vertex stands as a neighbour of the one being written, or -1 */
  PetscReal *weights;
  PetscReal *masses, *remote; /* the weights of the diagonal, and of all couplings to other ranks */
} Couplings;

/* Sums the couplings of one vertex, whose edges then begin at `start`. */
typedef struct {
  PetscInt  *places, *neighbours;
  PetscReal *weights;
  PetscInt   start, end;
} EdgeWriter;

static PetscErrorCode CouplingsCreate(PetscInt count, PetscInt capacity, Couplings *graph)
{
  graph->count = count;
  PetscCall(
      PetscMalloc4(count + 1, &graph->starts, count, &graph->masses, count, &graph->remote, count + 1, &graph->places));
  PetscCall(PetscMalloc2((size_t)capacity + 2, &graph->neighbours, (size_t)capacity + 2, &graph->weights));
  for (PetscInt vertex = 0; vertex <= count; vertex++) graph->places[vertex] = -1;
  graph->starts[0] = 0;
  return PETSC_SUCCESS;
}

static PetscErrorCode CouplingsDestroy(Couplings *graph)
{
  PetscCall(PetscFree2(graph->neighbours, graph->weights));
  return PetscFree4(graph->starts, graph->masses, graph->remote, graph->places);
}

static inline EdgeWriter BeginEdges(const Couplings *graph, PetscInt vertex)
{
  /* NO_AGGREGATE has a place too. */
  return (EdgeWriter){graph->places + 1, graph->neighbours, graph->weights, graph->starts[vertex],
                      graph->starts[vertex]};
}

/* Without a branch, which could not be predicted. */
static inline void AddCoupling(EdgeWriter *edges, PetscInt neighbour, PetscReal weight)
{
  const PetscInt known = edges->places[neighbour], is_new = known < 0, place = known + is_new * (edges->end + 1);

  edges->weights[edges->end]    = 0;
  edges->neighbours[edges->end] = neighbour;
  edges->places[neighbour]      = place;
  edges->weights[place] += weight;
  edges->end += is_new;
}

/* For a neighbour that cannot come twice. */
static inline void AddOnlyCoupling(EdgeWriter *edges, PetscInt neighbour, PetscReal weight)
{
  edges->neighbours[edges->end] = neighbour;
  edges->weights[edges->end++]  = weight;
}

/* Drops the weak edges, and those to itself and to no vertex. Gives their new end. */
static inline PetscInt EndEdges(const EdgeWriter *edges, PetscInt vertex, bool were_summed)
{
  PetscReal largest = 0;
  PetscInt  end     = edges->start;

  for (PetscInt edge = edges->start; edge < edges->end; edge++) {
    const PetscInt  neighbour = edges->neighbours[edge];
    const PetscReal weight    = edges->weights[edge] * ((neighbour != vertex) & (neighbour != NO_AGGREGATE));

    if (were_summed) edges->places[neighbour] = -1;
    edges->weights[edge] = weight;
    largest              = PetscMax(largest, weight);
  }
  largest *= KEPT_SHARE;
  for (PetscInt edge = edges->start; edge < edges->end; edge++) {
    const PetscReal weight = edges->weights[edge];

    edges->neighbours[end] = edges->neighbours[edge];
    edges->weights[end]    = weight;
    end += weight > largest;
  }
  return end;
}

static inline __attribute__((always_inline)) void CouplePoint(const BlockPair *rows, const Space *space,
                                                              const PetscScalar diagonal[], const PetscInt point_of[],
                                                              PetscInt point, bool is_one_row, Couplings *graph)
{
  const CsrMatrix *block = &rows->blocks[OWNED], *remote = &rows->blocks[GHOST];
  const bool       scalar = space->vector_count == 1;
  EdgeWriter       edges  = BeginEdges(graph, point);

  graph->masses[point] = graph->remote[point] = 0;
  for (PetscInt place = space->point_starts[point]; place < space->point_starts[point + 1]; place++) {
    const PetscInt  row = SpaceRow(space, place), end = block->row_starts[row + 1];
    const PetscReal repulsion = RepulsionOf(diagonal[row], scalar);

    if (point_of[row] == NO_AGGREGATE) continue;
    graph->masses[point] += PetscAbsScalar(diagonal[row]);
    for (PetscInt entry = block->row_starts[row]; entry < end; entry++)
      (is_one_row ? AddOnlyCoupling : AddCoupling)(&edges, point_of[block->columns[entry]],
                                                   CouplingWeight(block->values[entry], repulsion));
    for (PetscInt i = 0; i < CsrRowLength(remote, row); i++)
      graph->remote[point] += CouplingWeight(remote->values[remote->row_starts[row] + i], repulsion);
  }
  graph->starts[point + 1] = EndEdges(&edges, point, !is_one_row);
}

/* A point with loose rows alone is coupled to none, and starts as NO_AGGREGATE. */
static PetscErrorCode CouplePoints(const BlockPair *rows, const PetscScalar diagonal[], const Space *space,
                                   const bool loose[], Couplings *graph, PetscInt marks[])
{
  const CsrMatrix *block = &rows->blocks[OWNED];
  PetscInt        *point_of;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(block->row_count, &point_of));
  for (PetscInt point = 0; point < space->point_count; point++) {
    marks[point] = NO_AGGREGATE;
    for (PetscInt place = space->point_starts[point]; place < space->point_starts[point + 1]; place++) {
      const PetscInt row = SpaceRow(space, place);

      point_of[row] = loose[row] ? NO_AGGREGATE : point;
      if (!loose[row]) marks[point] = UNPAIRED;
    }
  }
  PetscCall(CouplingsCreate(space->point_count, CsrEntryCount(block), graph));
  const bool are_rows = space->point_count == block->row_count && space->vector_count == 1;
  for (PetscInt point = 0; point < space->point_count; point++)
    if (are_rows) CouplePoint(rows, space, diagonal, point_of, point, true, graph);
    else CouplePoint(rows, space, diagonal, point_of, point, false, graph);
  PetscCall(PetscFree(point_of));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A pair is good when its coupling is large beside the smaller of its two diagonals. */
static inline PetscReal Strength(const Couplings *graph, PetscInt vertex, PetscInt edge)
{
  const PetscReal own = graph->masses[vertex], other = graph->masses[graph->neighbours[edge]];

  return graph->weights[edge] * (own > 0 && other > 0 ? 1 + own / other : 1);
}

/* A vertex whose strong neighbours are all taken joins the strongest, so that each pass about halves the count. */
static PetscInt Pair(const Couplings *graph, PetscInt pair_of[])
{
  PetscInt count = 0;

  for (PetscInt vertex = 0; vertex < graph->count; vertex++) {
    PetscInt  best = -1, best_free = -1;
    PetscReal most = 0, most_free = 0;

    if (pair_of[vertex] != UNPAIRED) continue;
    for (PetscInt edge = graph->starts[vertex]; edge < graph->starts[vertex + 1]; edge++) {
      const PetscReal strength = Strength(graph, vertex, edge);

      if (strength > CLEARLY_MORE * most) {
        most = strength;
        best = graph->neighbours[edge];
      }
      if (pair_of[graph->neighbours[edge]] == UNPAIRED && strength > CLEARLY_MORE * most_free) {
        most_free = strength;
        best_free = graph->neighbours[edge];
      }
    }
    /* A strength is about twice a weight, and the other ranks lie on about two sides. */
    if (most <= REMOTE_SHARE * graph->remote[vertex]) pair_of[vertex] = count++;
    else if (best_free >= 0 && most_free >= STRONG_SHARE * most) pair_of[vertex] = pair_of[best_free] = count++;
    else pair_of[vertex] = best >= 0 && pair_of[best] >= 0 ? pair_of[best] : count++;
  }
  return count;
}

PetscErrorCode ListMembers(PetscInt item_count, const PetscInt group_of[], PetscInt group_count, PetscInt **starts,
                           PetscInt **members)
{
  PetscFunctionBegin;
  PetscCall(PetscMalloc2(group_count + 2, starts, item_count, members));
  PetscCall(PetscArrayzero(*starts, group_count + 2));
  for (PetscInt item = 0; item < item_count; item++)
    if (group_of[item] != NO_AGGREGATE) (*starts)[group_of[item] + 2]++;
  for (PetscInt group = 0; group < group_count; group++) (*starts)[group + 2] += (*starts)[group + 1];
  for (PetscInt item = 0; item < item_count; item++)
    if (group_of[item] != NO_AGGREGATE) (*members)[(*starts)[group_of[item] + 1]++] = item;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Contract(Couplings *graph, const PetscInt pair_of[], PetscInt pair_count)
{
  PetscInt *starts, *members;
  Couplings pairs;

  PetscFunctionBegin;
  PetscCall(ListMembers(graph->count, pair_of, pair_count, &starts, &members));
  PetscCall(CouplingsCreate(pair_count, graph->starts[graph->count], &pairs));
  for (PetscInt pair = 0; pair < pair_count; pair++) {
    EdgeWriter edges = BeginEdges(&pairs, pair);

    pairs.masses[pair] = pairs.remote[pair] = 0;
    for (const PetscInt *vertex = members + starts[pair]; vertex < members + starts[pair + 1]; vertex++) {
      pairs.remote[pair] += graph->remote[*vertex];
      pairs.masses[pair] += graph->masses[*vertex];
      for (PetscInt edge = graph->starts[*vertex], end = graph->starts[*vertex + 1]; edge < end; edge++)
        AddCoupling(&edges, pair_of[graph->neighbours[edge]], graph->weights[edge]);
    }
    pairs.starts[pair + 1] = EndEdges(&edges, pair, true);
  }
  PetscCall(PetscFree2(starts, members));
  PetscCall(CouplingsDestroy(graph));
  *graph = pairs;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Aggregate(const BlockPair *rows, const PetscScalar diagonal[], const Space *space, const bool loose[],
                         PetscInt aggregate_of[], PetscInt *aggregate_count)
{
  /* With more vectors than a point has unknowns, as with rigid-body modes, it takes twice the points to shrink as much. */
  const int passes =
      PAIRING_PASSES + ((double)space->point_count * space->vector_count > 1.4 * rows->blocks[0].row_count);
  Couplings graph;
  PetscInt *pair_of;

  PetscFunctionBegin;
  PetscCall(CouplePoints(rows, diagonal, space, loose, &graph, aggregate_of));
  *aggregate_count = Pair(&graph, aggregate_of);
  PetscCall(PetscMalloc1(*aggregate_count, &pair_of));
  for (int pass = 1; pass < passes; pass++) {
    PetscCall(Contract(&graph, pass == 1 ? aggregate_of : pair_of, *aggregate_count));
    for (PetscInt vertex = 0; vertex < graph.count; vertex++) pair_of[vertex] = UNPAIRED;
    *aggregate_count = Pair(&graph, pair_of);
    for (PetscInt point = 0; point < space->point_count; point++)
      if (aggregate_of[point] != NO_AGGREGATE) aggregate_of[point] = pair_of[aggregate_of[point]];
  }
  PetscCall(PetscFree(pair_of));
  PetscCall(CouplingsDestroy(&graph));
  PetscFunctionReturn(PETSC_SUCCESS);
}
