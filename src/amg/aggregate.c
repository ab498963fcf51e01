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
/* Among near-equal couplings the first wins, which keeps the aggregates of a grid regular. */
#define CLEARLY_MORE 1.1

typedef struct {
  PetscInt   count;
  PetscInt  *starts, *neighbours;
  PetscInt  *places; /* where each vertex last stood as a neighbour */
  PetscReal *weights;
  PetscReal *masses, *remote; /* the weights of the diagonal, and of all couplings to other ranks */
} Couplings;

static PetscErrorCode CouplingsCreate(PetscInt count, PetscInt capacity, Couplings *graph)
{
  graph->count = count;
  PetscCall(PetscMalloc6(count + 1, &graph->starts, capacity, &graph->neighbours, capacity, &graph->weights, count,
                         &graph->masses, count, &graph->remote, count, &graph->places));
  for (PetscInt vertex = 0; vertex < count; vertex++) graph->places[vertex] = -1;
  graph->starts[0] = 0;
  return PETSC_SUCCESS;
}

static PetscErrorCode CouplingsDestroy(Couplings *graph)
{
  return PetscFree6(graph->starts, graph->neighbours, graph->weights, graph->masses, graph->remote, graph->places);
}

/* A place before the vertex's start is another vertex's. */
static inline void AddCoupling(Couplings *graph, PetscInt vertex, PetscInt neighbour, PetscReal weight)
{
  PetscInt *place = &graph->places[neighbour];

  if (*place < graph->starts[vertex]) {
    *place                    = graph->starts[vertex + 1]++;
    graph->neighbours[*place] = neighbour;
    graph->weights[*place]    = weight;
  } else graph->weights[*place] += weight;
}

/* With one unknown a point, a coupling of the diagonal's sign pulls the two apart, and so counts for little. */
static PetscReal Weigh(PetscScalar value, PetscScalar diagonal, bool scalar)
{
  const PetscReal repelling_share = 0.01;

  return PetscAbsScalar(value) * (scalar && PetscRealPart(value * PetscConj(diagonal)) > 0 ? repelling_share : 1);
}

/* A point with loose rows alone is coupled to none, and starts as NO_AGGREGATE. */
static PetscErrorCode CouplePoints(const BlockPair *rows, const Space *space, const bool loose[], Couplings *graph,
                                   PetscInt marks[])
{
  const CsrMatrix *block = &rows->blocks[0], *remote = &rows->blocks[1];
  PetscInt        *point_of;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(block->row_count, &point_of));
  for (PetscInt point = 0; point < space->point_count; point++) {
    marks[point] = NO_AGGREGATE;
    for (PetscInt row = space->point_starts[point]; row < space->point_starts[point + 1]; row++) {
      point_of[row] = loose[row] ? NO_AGGREGATE : point;
      if (!loose[row]) marks[point] = UNPAIRED;
    }
  }
  PetscCall(CouplingsCreate(space->point_count, block->row_starts[block->row_count], graph));
  for (PetscInt point = 0; point < space->point_count; point++) {
    graph->starts[point + 1] = graph->starts[point];
    graph->masses[point] = graph->remote[point] = 0;
    for (PetscInt row = space->point_starts[point]; row < space->point_starts[point + 1]; row++) {
      if (loose[row]) continue;
      const PetscInt    pivot    = CsrFindEntry(block, row, row);
      const PetscScalar diagonal = pivot < 0 ? 0 : block->values[pivot];

      graph->masses[point] += PetscAbsScalar(diagonal);
      for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
        const PetscInt neighbour = point_of[block->columns[entry]];

        if (neighbour != point && neighbour != NO_AGGREGATE)
          AddCoupling(graph, point, neighbour, Weigh(block->values[entry], diagonal, space->vector_count == 1));
      }
      if (!remote->row_starts) continue;
      for (PetscInt entry = remote->row_starts[row]; entry < remote->row_starts[row + 1]; entry++)
        graph->remote[point] += Weigh(remote->values[entry], diagonal, space->vector_count == 1);
    }
  }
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
    pairs.starts[pair + 1] = pairs.starts[pair];
    pairs.masses[pair] = pairs.remote[pair] = 0;
    for (const PetscInt *vertex = members + starts[pair]; vertex < members + starts[pair + 1]; vertex++) {
      pairs.remote[pair] += graph->remote[*vertex];
      pairs.masses[pair] += graph->masses[*vertex];
      for (PetscInt edge = graph->starts[*vertex]; edge < graph->starts[*vertex + 1]; edge++)
        if (pair_of[graph->neighbours[edge]] != pair)
          AddCoupling(&pairs, pair, pair_of[graph->neighbours[edge]], graph->weights[edge]);
    }
  }
  PetscCall(PetscFree2(starts, members));
  PetscCall(CouplingsDestroy(graph));
  *graph = pairs;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode Aggregate(const BlockPair *rows, const Space *space, const bool loose[], PetscInt aggregate_of[],
                         PetscInt *aggregate_count)
{
  /* With more vectors than a point has unknowns, as with rigid-body modes, it takes twice the points to shrink as much. */
  const int passes =
      PAIRING_PASSES + ((double)space->point_count * space->vector_count > 1.4 * rows->blocks[0].row_count);
  Couplings graph;
  PetscInt *pair_of;

  PetscFunctionBegin;
  PetscCall(CouplePoints(rows, space, loose, &graph, aggregate_of));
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
