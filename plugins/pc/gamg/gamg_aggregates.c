/* GAMG's aggregates on one level, and the interpolation from them. */
#include "mat/distdiagimpl.h"
#include "mat/fill.h"
#include "pc/gamg/gamg.h"

/* GAMG's order: each vertex in turn changes places with a random one, unless that was drawn before. */
static PetscErrorCode Shuffle(PetscInt count, PetscInt order[])
{
  PetscRandom random;
  bool       *drawn;
  PetscReal   fractions[256];

  PetscFunctionBegin;
  PetscCall(PetscRandomCreate(PETSC_COMM_SELF, &random));
  PetscCall(PetscCalloc1(count, &drawn));
  for (PetscInt i = 0; i < count; i++) order[i] = i;
  for (PetscInt first = 0, batch; first < count; first += batch) {
    batch = PetscMin(count - first, (PetscInt)PETSC_STATIC_ARRAY_LENGTH(fractions));
    PetscCall(PetscRandomGetValuesReal(random, batch, fractions));
    for (PetscInt i = first; i < first + batch; i++) {
      const PetscInt choice = (PetscInt)(fractions[i - first] * (PetscReal)count) % count;
      const PetscInt other = drawn[choice] ? i : choice, vertex = order[other];

      order[other] = order[i];
      order[i]     = vertex;
      drawn[choice] |= choice != i;
    }
  }
  PetscCall(PetscFree(drawn));
  PetscCall(PetscRandomDestroy(&random));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SortByDegree(const BlockPair *rows, PetscInt order[])
{
  const PetscInt count = rows->blocks[OWNED].row_count;
  PetscInt      *degrees;

  PetscCall(PetscMalloc1(count, &degrees));
  for (PetscInt i = 0; i < count; i++)
    degrees[i] = CsrRowLength(&rows->blocks[OWNED], order[i]) + CsrRowLength(&rows->blocks[GHOST], order[i]);
  PetscCall(PetscSortIntWithArray(count, degrees, order));
  return PetscFree(degrees);
}

PetscErrorCode GamgCreateTentative(Mat graph, const Aggregates *aggregates, const NearNullSpace *fine, Mat *P,
                                   PetscReal **coarse_vectors)
{
  const PetscInt count = graph->rmap->n, size = fine ? fine->point_size : 1, width = fine ? fine->vector_count : 1;
  PetscInt      *lengths[2], columns;
  Rows           blocks[2];

  PetscFunctionBegin;
  PetscCall(PetscIntMultError(aggregates->layout->N, width, &columns));
  PetscCall(MatCreateLike(graph, count * size, aggregates->layout->n * width, size, width, P));
  PetscCall(PetscMalloc2(count * size, &lengths[OWNED], count * size, &lengths[GHOST]));
  TentativeCount(aggregates, count, size, width, lengths);
  PetscCall(MatFillBegin(*P, lengths, blocks));
  PetscCall(PetscFree2(lengths[OWNED], lengths[GHOST]));
  TentativePattern(aggregates, count, size, width, blocks);
  if (fine) PetscCall(TentativeValues(graph->rmap, aggregates, fine, blocks, coarse_vectors));
  PetscCall(MatFillEnd(*P, blocks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One more step of MIS-k: aggregates the graph that has the aggregates as its vertices. */
static PetscErrorCode MergeNeighbors(Mat graph, Aggregates *aggregates)
{
  Mat              membership, quotient;
  DistributedGraph view;
  Aggregates       merged;

  PetscFunctionBegin;
  PetscCall(GamgCreateTentative(graph, aggregates, NULL, &membership, NULL));
  PetscCall(MatProductCreate(graph, membership, NULL, &quotient));
  PetscCall(MatProductSetType(quotient, MATPRODUCT_PtAP));
  PetscCall(MatProductSetFromOptions(quotient));
  PetscCall(MatProductSymbolic(quotient));
  if (!quotient->assembled) PetscCall(MatProductNumeric(quotient)); /* PETSc's routines need it */
  PetscCall(MatDistDiagAttach(quotient, &MatDistDiagContext(graph)->settings));
  PetscCall(MatGetDistributedGraph(quotient, &view));
  PetscCall(AggregateAroundRoots(&view, NULL, 1, &merged));
  PetscCall(AggregatesMerge(graph->rmap->n, aggregates, &merged));
  PetscCall(MatDestroy(&quotient));
  PetscCall(MatDestroy(&membership));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GamgAggregate(Mat graph, const GamgSettings *settings, PetscInt level, Aggregates *aggregates)
{
  const bool       is_aggressive = level < settings->aggressive_levels;
  DistributedGraph view;
  PetscInt        *order;

  PetscFunctionBegin;
  PetscCall(MatGetDistributedGraph(graph, &view));
  PetscCall(PetscMalloc1(graph->rmap->n, &order));
  PetscCall(Shuffle(graph->rmap->n, order));
  if (settings->orders_by_degree) PetscCall(SortByDegree(&view.rows, order));
  PetscCall(AggregateAroundRoots(&view, order, is_aggressive && settings->squares_graph ? 2 : 1, aggregates));
  PetscCall(PetscFree(order));
  for (PetscInt step = 1; is_aggressive && !settings->squares_graph && step < settings->aggressive_distance; step++)
    PetscCall(MergeNeighbors(graph, aggregates));
  PetscFunctionReturn(PETSC_SUCCESS);
}
