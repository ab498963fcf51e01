#include "amg/strength.h"

#include "sparse/sort.h"

/* A rank's ghost columns ascend, so those of one point lie together. Gives each column's point, and each point's name. */
static PetscInt NumberPoints(PetscInt count, const PetscInt global[], PetscInt size, PetscInt points[],
                             PetscInt names[])
{
  PetscInt point_count = 0;

  for (PetscInt column = 0; column < count; column++) {
    const PetscInt name = (global ? global[column] : column) / size;

    if (!point_count || names[point_count - 1] != name) names[point_count++] = name;
    points[column] = point_count - 1;
  }
  return point_count;
}

/* The points that the rows of this one reach. `found` needs one spare place. */
static PetscInt ListNeighbors(const CsrMatrix *block, PetscInt point, PetscInt size, const PetscInt points[],
                              PetscInt seen[], PetscInt found[])
{
  PetscInt count = 0;

  for (PetscInt row = point * size; row < (point + 1) * size; row++) {
    if (row > point * size && CsrRowRepeats(block, row)) continue;
    for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
      const PetscInt other = points[block->columns[entry]];

      found[count] = other;
      count += seen[other] != point + 1;
      seen[other] = point + 1;
    }
  }
  return count;
}

/* The order of the sums is GAMG's, and so is the magnitude of a complex number, so that ties fall as they do there. */
static void SumMagnitudes(const CsrMatrix *block, PetscInt point, PetscInt size, const PetscInt points[],
                          PetscReal sums[])
{
  for (PetscInt entry = block->row_starts[(size_t)point * size]; entry < block->row_starts[((size_t)point + 1) * size];
       entry++)
    sums[points[block->columns[entry]]] +=
        size == 1 ? PetscAbsScalar(block->values[entry]) : PetscAbsReal(PetscRealPart(block->values[entry]));
}

static PetscErrorCode CollapseBlock(const CsrMatrix *block, const PetscInt global[], PetscInt size, bool with_values,
                                    Rows *graph)
{
  PetscInt  *points, *names, *seen;
  PetscReal *sums;
  uint64_t  *bits;

  PetscFunctionBegin;
  PetscCall(RowsCreate(block->row_count / size, (size_t)CsrEntryCount(block) + 1, graph));
  if (!with_values) PetscCall(PetscFree(graph->values));
  PetscCall(PetscMalloc2(block->column_count, &points, block->column_count, &names));
  const PetscInt width = NumberPoints(block->column_count, global, size, points, names);
  PetscCall(PetscCalloc2(width, &seen, with_values ? width : 0, &sums));
  PetscCall(SortBitsCreate(width, &bits));
  for (PetscInt point = 0; point < graph->count; point++) {
    const PetscInt start = graph->starts[point];
    const PetscInt count = ListNeighbors(block, point, size, points, seen, graph->columns + start);

    if (size > 1) PetscCall(SortColumns(count, graph->columns + start, bits));
    if (with_values) SumMagnitudes(block, point, size, points, sums);
    for (PetscInt entry = start; entry < start + count; entry++) {
      const PetscInt other = graph->columns[entry];

      graph->columns[entry] = names[other];
      if (!with_values) continue;
      graph->values[entry] = sums[other];
      sums[other]          = 0;
    }
    graph->starts[point + 1] = start + count;
  }
  PetscCall(PetscFree(bits));
  PetscCall(PetscFree2(seen, sums));
  PetscCall(PetscFree2(points, names));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CollapseBlocks(const BlockPair *rows, PetscInt size, bool with_values, Rows graph[2])
{
  graph[GHOST] = (Rows){0};
  for (int side = 0; side < BlockPairCount(rows); side++)
    PetscCall(CollapseBlock(&rows->blocks[side], side ? rows->ghost_columns : NULL, size, with_values, &graph[side]));
  return PETSC_SUCCESS;
}

PetscErrorCode KeepStrongEdges(const BlockPair *rows, const PetscReal *const scales[2], PetscReal threshold,
                               Rows graph[2])
{
  PetscFunctionBegin;
  graph[GHOST] = (Rows){0};
  for (int side = 0; side < BlockPairCount(rows); side++) {
    const CsrMatrix *block = &rows->blocks[side];
    Rows            *kept  = &graph[side];
    PetscInt         count = 0;

    PetscCall(RowsCreate(block->row_count, (size_t)CsrEntryCount(block) + 1, kept));
    PetscCall(PetscFree(kept->values));
    for (PetscInt row = 0; row < block->row_count; row++) {
      for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
        const PetscInt column = block->columns[entry];

        kept->columns[count] = side ? rows->ghost_columns[column] : column;
        count += PetscRealPart(block->values[entry]) * scales[OWNED][row] * scales[side][column] > threshold;
      }
      kept->starts[row + 1] = count;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static inline uint64_t Scramble(PetscInt vertex)
{
  const uint64_t bits = ((uint64_t)vertex + 1) * 0x9e3779b97f4a7c15;

  return (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
}

static inline uint64_t SwapHalves(uint64_t bits)
{
  return bits << 32 | bits >> 32;
}

/* An edge adds f(i) g(j) - g(i) f(j), which the edge back takes away. */
PatternDefects FindPatternDefects(const BlockPair *rows, PetscInt first_row)
{
  PatternDefects defects = {0};

  for (PetscInt row = 0; row < rows->blocks[OWNED].row_count; row++) {
    const uint64_t own   = Scramble(first_row + row);
    uint64_t       plain = 0, swapped = 0;
    bool           has_loop = false;

    for (int side = 0; side < BlockPairCount(rows); side++) {
      const CsrMatrix *block = &rows->blocks[side];

      for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
        const PetscInt column = block->columns[entry];
        const uint64_t other  = Scramble(side ? rows->ghost_columns[column] : first_row + column);

        plain += other;
        swapped += SwapHalves(other);
        has_loop |= other == own;
      }
    }
    defects.asymmetry += own * swapped - SwapHalves(own) * plain;
    defects.missing_loops +=
        !has_loop && (CsrRowLength(&rows->blocks[OWNED], row) || CsrRowLength(&rows->blocks[GHOST], row));
  }
  return defects;
}
