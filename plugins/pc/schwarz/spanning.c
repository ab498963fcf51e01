/* Aggregates that cross ranks, for a partition that cuts too many strong couplings. Each lives where its root does. */
#include "amg/independent_set.h"
#include "base/list.h"
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"

/* Of the largest coupling in its row. An aggregate reaches two such edges from its root, so they must be few. */
#define STRONG_SHARE 0.5

typedef struct {
  PetscInt *ends[2], counts[2];
} EdgeList;

static PetscErrorCode AddEdge(EdgeList *edges, PetscInt from, PetscInt to)
{
  for (int end = 0; end < 2; end++) {
    ListAppend(edges->ends[end], edges->counts[end], end ? to : from);
    ListAppend(edges->ends[end], edges->counts[end], end ? from : to);
  }
  return PETSC_SUCCESS;
}

/* The first pass finds the largest coupling, and the second adds the edges. */
static PetscErrorCode AddStrongEdges(const BlockPair *rows, PetscInt *const point_of[2], PetscInt row,
                                     PetscReal repulsion, EdgeList *edges)
{
  const PetscInt point   = point_of[OWNED][row];
  PetscReal      largest = 0;

  PetscCall(AddEdge(edges, point, point));
  for (int pass = 0; pass < 2; pass++)
    for (int side = 0; side < BlockPairCount(rows); side++) {
      const CsrMatrix *block = &rows->blocks[side];

      for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
        const PetscInt  other  = point_of[side][block->columns[entry]];
        const PetscReal weight = CouplingWeight(block->values[entry], repulsion);

        if (other == point || other == NO_AGGREGATE || weight == 0) continue;
        largest = PetscMax(largest, weight);
        if (pass && weight >= STRONG_SHARE * largest) PetscCall(AddEdge(edges, point, other));
      }
    }
  return PETSC_SUCCESS;
}

static PetscErrorCode CreateGraph(const PC_Schwarz *schwarz, const Space *space, Mat *graph)
{
  const MPI_Comm comm  = PetscObjectComm((PetscObject)schwarz->matrix);
  EdgeList       edges = {0};
  PetscInt      *point_of[2], end;
  PetscScalar   *zeros;
  BlockPair      rows;

  PetscFunctionBegin;
  PetscCall(MatGetLocalRows(schwarz->matrix, &rows));
  PetscCallMPI(MPI_Scan(&space->point_count, &end, 1, MPIU_INT, MPI_SUM, comm));
  PetscCall(PetscMalloc1(SpaceRowCount(space), &point_of[OWNED]));
  for (PetscInt point = 0; point < space->point_count; point++)
    for (PetscInt place = space->point_starts[point]; place < space->point_starts[point + 1]; place++) {
      const PetscInt row = SpaceRow(space, place);

      point_of[OWNED][row] = schwarz->properties.loose[row] ? NO_AGGREGATE : end - space->point_count + point;
    }
  PetscCall(GhostsFetch(schwarz->halo, MPIU_INT, point_of[OWNED], &point_of[GHOST]));
  for (PetscInt row = 0; row < SpaceRowCount(space); row++)
    if (point_of[OWNED][row] != NO_AGGREGATE)
      PetscCall(AddStrongEdges(&rows, point_of, row,
                               RepulsionOf(schwarz->properties.diagonal[row], space->vector_count == 1), &edges));
  PetscCall(MatCreate(comm, graph));
  PetscCall(MatSetSizes(*graph, space->point_count, space->point_count, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetType(*graph, MATMPIAIJ));
  PetscCall(MatSetPreallocationCOO(*graph, edges.counts[0], edges.ends[0], edges.ends[1]));
  /* Only the pattern counts, but it takes values to assemble. */
  PetscCall(PetscCalloc1(edges.counts[0], &zeros));
  PetscCall(MatSetValuesCOO(*graph, zeros, INSERT_VALUES));
  PetscCall(PetscFree(zeros));
  for (int i = 0; i < 2; i++) {
    PetscCall(PetscFree(edges.ends[i]));
    PetscCall(PetscFree(point_of[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Its leaves are the rows that have an aggregate, and its roots are the aggregates. */
static PetscErrorCode CreateMembership(const PC_Schwarz *schwarz, const Space *space, PetscSF *membership)
{
  PetscInt        *leaves, *roots, count = 0;
  DistributedGraph view;
  Aggregates       aggregates;
  Mat              graph;

  PetscFunctionBegin;
  PetscCall(CreateGraph(schwarz, space, &graph));
  view.layout = graph->rmap;
  PetscCall(MatGetLocalRows(graph, &view.rows));
  PetscCall(MatCreateHaloSF(graph, &view.halo));
  PetscCall(AggregateAroundRoots(&view, NULL, 2, &aggregates));
  PetscCall(PetscSFDestroy(&view.halo));
  PetscCall(MatDestroy(&graph));
  PetscCall(PetscMalloc2(SpaceRowCount(space), &leaves, SpaceRowCount(space), &roots));
  for (PetscInt point = 0; point < space->point_count; point++)
    for (PetscInt place = space->point_starts[point]; place < space->point_starts[point + 1]; place++) {
      const PetscInt row = SpaceRow(space, place);

      leaves[count] = row;
      roots[count]  = aggregates.of_vertex[point];
      count += roots[count] != NO_AGGREGATE && !schwarz->properties.loose[row];
    }
  PetscCall(PetscSFCreate(aggregates.layout->comm, membership));
  PetscCall(PetscSFSetRankOrder(*membership, PETSC_TRUE));
  PetscCall(PetscSFSetGraphLayout(*membership, aggregates.layout, count, leaves, PETSC_COPY_VALUES, roots));
  PetscCall(PetscFree2(leaves, roots));
  PetscCall(AggregatesDestroy(&aggregates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Moves `width` items for each member to the aggregates, or back. */
static PetscErrorCode MoveMembers(PetscSF membership, bool gathers, MPI_Datatype item, PetscInt width, const void *from,
                                  void *to)
{
  MPI_Datatype unit;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Type_contiguous((PetscMPIInt)width, item, &unit));
  PetscCallMPI(MPI_Type_commit(&unit));
  PetscCall((gathers ? PetscSFGatherBegin : PetscSFScatterBegin)(membership, unit, from, to));
  PetscCall((gathers ? PetscSFGatherEnd : PetscSFScatterEnd)(membership, unit, from, to));
  PetscCallMPI(MPI_Type_free(&unit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives a space in which each aggregate is one point. */
static PetscErrorCode GatherSpace(PetscSF membership, const Space *fine, Space *gathered)
{
  const PetscInt *degrees;

  PetscFunctionBegin;
  *gathered = (Space){.vector_count = fine->vector_count};
  PetscCall(PetscSFGetGraph(membership, &gathered->point_count, NULL, NULL, NULL));
  PetscCall(PetscSFComputeDegreeBegin(membership, &degrees));
  PetscCall(PetscSFComputeDegreeEnd(membership, &degrees));
  PetscCall(PetscCalloc1(gathered->point_count + 1, &gathered->point_starts));
  for (PetscInt point = 0; point < gathered->point_count; point++)
    gathered->point_starts[point + 1] = gathered->point_starts[point] + degrees[point];
  PetscCall(PetscMalloc1((size_t)SpaceRowCount(gathered) * (size_t)fine->vector_count, &gathered->vectors));
  PetscCall(MoveMembers(membership, true, MPIU_REAL, fine->vector_count, fine->vectors, gathered->vectors));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The rows travel with `width` entries each, and the spare ones are zero. */
static PetscErrorCode ScatterRows(PetscSF membership, const Rows *gathered, PetscInt first_column, PetscInt width,
                                  Rows *rows)
{
  PetscInt    *columns, count = 0;
  PetscScalar *values;

  PetscFunctionBegin;
  PetscCall(PetscCalloc2(gathered->count * width, &columns, gathered->count * width, &values));
  for (PetscInt row = 0; row < gathered->count; row++)
    for (PetscInt entry = gathered->starts[row], place = row * width; entry < gathered->starts[row + 1]; entry++) {
      columns[place]  = first_column + gathered->columns[entry];
      values[place++] = gathered->values[entry];
    }
  PetscCall(PetscArrayzero(rows->values, rows->count * width));
  PetscCall(MoveMembers(membership, false, MPIU_INT, width, columns, rows->columns));
  PetscCall(MoveMembers(membership, false, MPIU_SCALAR, width, values, rows->values));
  PetscCall(PetscFree2(columns, values));
  for (PetscInt row = 0; row < rows->count; rows->starts[++row] = count)
    for (PetscInt place = row * width; place < (row + 1) * width && rows->values[place] != 0; place++) {
      rows->columns[count]  = rows->columns[place];
      rows->values[count++] = rows->values[place];
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SpaceCoarsenAcrossRanks(const PC_Schwarz *schwarz, const Space *fine, Space *coarse, Rows *interpolation)
{
  PetscSF   membership;
  Space     gathered;
  Rows      rows;
  PetscInt *own_numbers, end;
  bool     *loose;

  PetscFunctionBegin;
  PetscCall(CreateMembership(schwarz, fine, &membership));
  PetscCall(GatherSpace(membership, fine, &gathered));
  PetscCall(PetscCalloc2(gathered.point_count, &own_numbers, SpaceRowCount(&gathered), &loose));
  for (PetscInt point = 0; point < gathered.point_count; point++) own_numbers[point] = point;
  PetscCall(SpaceCoarsen(&gathered, loose, own_numbers, gathered.point_count, coarse, &rows));
  PetscCall(PetscFree2(own_numbers, loose));
  PetscCall(SpaceDestroy(&gathered));

  const PetscInt count = SpaceRowCount(coarse);
  PetscCallMPI(MPI_Scan(&count, &end, 1, MPIU_INT, MPI_SUM, PetscObjectComm((PetscObject)membership)));
  PetscCall(RowsCreate(SpaceRowCount(fine), (size_t)SpaceRowCount(fine) * (size_t)fine->vector_count, interpolation));
  PetscCall(ScatterRows(membership, &rows, end - count, fine->vector_count, interpolation));
  PetscCall(RowsDestroy(&rows));
  PetscCall(PetscSFDestroy(&membership));
  PetscFunctionReturn(PETSC_SUCCESS);
}
