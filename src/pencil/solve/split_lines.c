#include "pencil/solve/split_lines.h"

#include "base/log.h"

/* What a segment tells of each line, in terms of its own last unknown and of the last one before it. */
enum {
  /* Its last row, in which the upper coefficient still belongs to the next segment's first unknown. */
  LAST_LOWER,
  LAST_DIAGONAL,
  LAST_UPPER,
  LAST_VALUE,
  /* Its first unknown, as a value minus a multiple of each of the two. */
  FIRST_VALUE,
  FIRST_OF_PREVIOUS,
  FIRST_OF_OWN,
  IS_SINGULAR,
  PARTS
};

/* The answers take the place of these two. */
enum {
  OWN_ANSWER      = LAST_VALUE,
  PREVIOUS_ANSWER = FIRST_VALUE
};

/* The small systems form a grid with one plane for each segment. Side 0 is this rank's plane, and side 1 the lines that
   it solves. */
struct SplitLines {
  int          axis;
  PetscInt     dof, segment, segments;
  Layout       layouts[2];
  Store        stores[2];
  Field        parts[2][PARTS];
  Move        *moves[2];
  MoveRequest *request;
};

static PetscErrorCode ListSegments(PetscMPIInt ranks, const Layout boxes[], int axis, PetscInt *count,
                                   PetscInt **starts)
{
  *count = 0;
  PetscCall(PetscMalloc1(ranks, starts));
  for (PetscMPIInt rank = 0; rank < ranks; rank++)
    if (BoxPoints(boxes[rank].box)) (*starts)[(*count)++] = boxes[rank].box.start[axis];
  return PetscSortRemoveDupsInt(count, *starts);
}

static void ShareOut(Box box, int axis, PetscInt segment, PetscInt segments, const PetscInt order[3], Layout *plane,
                     Layout *lines)
{
  const PetscInt cut   = order[box.count[order[1]] >= PetscMin(segments, box.count[order[0]])];
  const int64_t  count = box.count[cut];

  box.start[axis] = segment;
  box.count[axis] = BoxPoints(box) > 0;
  *plane          = LayoutOf(box, order, NULL);
  box.start[axis] = 0;
  box.count[axis] *= segments;
  box.start[cut] += (PetscInt)(count * segment / segments);
  box.count[cut] = (PetscInt)(count * (segment + 1) / segments - count * segment / segments);
  *lines         = LayoutOf(box, order, NULL);
}

PetscErrorCode SplitLinesCreate(MPI_Comm comm, Backend backend, PetscInt dof, const Layout boxes[], int axis,
                                SplitLines **result)
{
  const PetscInt fast = boxes->order[boxes->order[0] == axis], order[] = {fast, 3 - axis - fast, axis};
  PetscMPIInt    me, ranks;
  PetscInt      *starts, segment;
  Layout        *layouts[2];
  SplitLines    *split;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &me));
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCall(PetscNew(&split));
  *split  = (SplitLines){.axis = axis, .dof = dof};
  *result = split;
  PetscCall(ListSegments(ranks, boxes, axis, &split->segments, &starts));
  PetscCall(PetscMalloc2(ranks, &layouts[0], ranks, &layouts[1]));
  for (PetscMPIInt rank = 0; rank < ranks; rank++) {
    PetscCall(PetscFindInt(boxes[rank].box.start[axis], split->segments, starts, &segment));
    ShareOut(boxes[rank].box, axis, PetscMax(segment, 0), split->segments, order, &layouts[0][rank], &layouts[1][rank]);
    if (rank == me) split->segment = segment;
  }
  for (int side = 0; side < 2; side++) {
    const size_t count = (size_t)(layouts[side][me].points * dof);

    split->layouts[side] = layouts[side][me];
    PetscCall(MoveCreate(comm, backend, &host_memory, dof, layouts[side], layouts[!side], &split->moves[side]));
    PetscCall(StoreReserve(&split->stores[side], split->moves[side]->heap, PetscMax(PARTS * count, 1)));
    for (size_t part = 0; part < PARTS; part++)
      split->parts[side][part] = (Field){&split->layouts[side], split->stores[side].values + part * count};
  }
  PetscCall(PetscFree2(layouts[0], layouts[1]));
  PetscCall(PetscFree(starts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SplitLinesDestroy(SplitLines **address)
{
  SplitLines *split = *address;

  if (!split) return PETSC_SUCCESS;
  for (int side = 0; side < 2; side++) {
    PetscCall(MoveDestroy(&split->moves[side]));
    StoreFree(&split->stores[side]);
  }
  PetscCall(MoveRequestDestroy(&split->request));
  return PetscFree(*address);
}

/* A block is a part of a row of the plane, or whole rows. So its lines lie end to end there too. */
static PetscScalar *PartOfBlock(const SplitLines *split, const LineBlock *block, int part)
{
  Box box = block->layout.box;

  box.start[split->axis] = split->segment;
  return split->parts[0][part].values + LayoutOffset(&split->layouts[0], box.start) * split->dof;
}

static bool FactorSegment(const SplitLines *split, const LineBlock *block)
{
  const bool periodic = block->systems->periodic;

  for (size_t line = 0; !periodic && line < (block->sides_vary ? block->width : 1); line++) {
    if (split->segment == 0) LINE_SIDE(block, block->lower, 0, line) = 0;
    if (split->segment == split->segments - 1) LINE_SIDE(block, block->upper, block->rows, line) = 0;
  }
  return LineBlockFactor(block);
}

static void DescribeSegment(const SplitLines *split, const LineBlock *block)
{
  const size_t last = block->rows;
  PetscScalar *parts[PARTS];

  for (int part = 0; part < PARTS; part++) parts[part] = PartOfBlock(split, block, part);
  for (size_t line = 0; line < block->width; line++) {
    const PetscScalar lower = LINE_SIDE(block, block->lower, last, line);

    parts[LAST_LOWER][line]    = last ? -lower * LINE_DIAGONAL(block, block->spikes[0], last - 1, line) : lower;
    parts[LAST_DIAGONAL][line] = LINE_DIAGONAL(block, block->diagonal, last, line) -
                                 (last ? lower * LINE_DIAGONAL(block, block->spikes[1], last - 1, line) : 0);
    parts[LAST_UPPER][line]        = LINE_SIDE(block, block->upper, last, line);
    parts[LAST_VALUE][line]        = LINE_X(block, last, line) - (last ? lower * LINE_X(block, last - 1, line) : 0);
    parts[FIRST_VALUE][line]       = last ? LINE_X(block, 0, line) : 0;
    parts[FIRST_OF_PREVIOUS][line] = last ? LINE_DIAGONAL(block, block->spikes[0], 0, line) : 0;
    parts[FIRST_OF_OWN][line]      = last ? LINE_DIAGONAL(block, block->spikes[1], 0, line) : -1;
    parts[IS_SINGULAR][line]       = block->is_singular[line * block->varies];
  }
}

static PetscErrorCode Reduce(const SplitLines *split, const LineSystems *systems, Field from, bool *zero_pivot)
{
  LineBlock block;

  PetscCall(LineBlockCreate(systems, split->layouts[0].order, true, &block));
  for (bool is_new; LineBlockNext(&block, &is_new);) {
    if (is_new) {
      *zero_pivot |= !FactorSegment(split, &block);
      LineBlockFindSingular(&block, false, false);
      for (int end = 0; end < 2; end++) LineBlockFindSpike(&block, !end, end, block.spikes[end]);
    }
    LineBlockGather(&block, from);
    LineBlockSolve(&block);
    DescribeSegment(split, &block);
  }
  return LineBlockDestroy(&block);
}

static PetscErrorCode SolveReduced(const SplitLines *split, bool periodic, bool *zero_pivot)
{
  const Field      *fields  = split->parts[1];
  const LineSystems systems = {.box      = split->layouts[1].box,
                               .dof      = split->dof,
                               .axis     = split->axis,
                               .periodic = periodic,
                               .bands    = {fields[LAST_LOWER], fields[LAST_DIAGONAL], fields[LAST_UPPER]}};
  const size_t      count = (size_t)(split->layouts[1].points * split->dof), width = count / (size_t)split->segments;
  PetscScalar      *parts[PARTS];
  bool              failed;

  PetscFunctionBegin;
  for (int part = 0; part < PARTS; part++) parts[part] = fields[part].values;
  for (size_t i = 0; i < count; i++) {
    const size_t      next  = i + width < count ? i + width : i + width - count;
    const PetscScalar upper = parts[LAST_UPPER][i];

    parts[LAST_VALUE][i] -= upper * parts[FIRST_VALUE][next];
    parts[LAST_DIAGONAL][i] -= upper * parts[FIRST_OF_PREVIOUS][next];
    parts[LAST_UPPER][i] = -upper * parts[FIRST_OF_OWN][next];
    if (i >= width) parts[IS_SINGULAR][i] *= parts[IS_SINGULAR][i - width];
    if (next > i || parts[IS_SINGULAR][i] == 0) continue;
    parts[LAST_LOWER][i] = parts[LAST_UPPER][i] = parts[LAST_VALUE][i] = 0;
    parts[LAST_DIAGONAL][i]                                            = 1;
  }
  PetscCall(LineSystemsSolve(&systems, fields[LAST_VALUE], fields[OWN_ANSWER], &failed));
  *zero_pivot |= failed;
  for (size_t i = 0; i < count; i++)
    parts[PREVIOUS_ANSWER][i] = i >= width ? parts[OWN_ANSWER][i - width]
                                : periodic ? parts[OWN_ANSWER][i + count - width]
                                           : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Solving again costs less than keeping the first solution and its spikes in memory. */
static PetscErrorCode Expand(const SplitLines *split, const LineSystems *systems, Field from, Field to)
{
  LineBlock block;

  PetscCall(LineBlockCreate(systems, split->layouts[0].order, true, &block));
  for (bool is_new; LineBlockNext(&block, &is_new);) {
    const PetscScalar *own      = PartOfBlock(split, &block, OWN_ANSWER),
                      *previous = PartOfBlock(split, &block, PREVIOUS_ANSWER);
    const size_t last           = block.rows;

    if (is_new) (void)FactorSegment(split, &block);
    LineBlockGather(&block, from);
    for (size_t line = 0; line < block.width; line++) {
      if (last) LINE_X(&block, 0, line) -= LINE_SIDE(&block, block.lower, 0, line) * previous[line];
      if (last) LINE_X(&block, last - 1, line) -= LINE_SIDE(&block, block.upper, last - 1, line) * own[line];
      LINE_X(&block, last, line) = own[line];
    }
    LineBlockSolve(&block);
    LineBlockScatter(&block, to);
  }
  return LineBlockDestroy(&block);
}

PetscErrorCode SplitLinesSolve(SplitLines *split, const LineSystems *systems, Field from, Field to, bool *zero_pivot)
{
  _Static_assert(PREVIOUS_ANSWER == OWN_ANSWER + 1, "The two answers travel together");

  PetscFunctionBegin;
  *zero_pivot = false;
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_line_solve, 0, 0, 0, 0));
  PetscCall(Reduce(split, systems, from, zero_pivot));
  PetscCall(MoveBegin(split->moves[0], PARTS, split->parts[0], split->parts[1], &split->request));
  PetscCall(MoveEnd(split->request));
  PetscCall(SolveReduced(split, systems->periodic, zero_pivot));
  PetscCall(MoveBegin(split->moves[1], 2, split->parts[1] + OWN_ANSWER, split->parts[0] + OWN_ANSWER, &split->request));
  PetscCall(MoveEnd(split->request));
  PetscCall(Expand(split, systems, from, to));
  PetscCall(PetscLogFlops((double)(BoxPoints(systems->box) * systems->dof) * (systems->bands[0].layout ? 32 : 12)));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_line_solve, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}
