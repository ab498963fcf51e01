/*
  A triangle in nodes: rows with the same columns, in their own order. A node's entries are multiplied by the inverse of
  its diagonal block beforehand, so that its rows wait for nothing but the earlier nodes.
*/
#include "kernels/cpu/cpu.h"
#include "sparse/triangular/layouts.h"

/* A block whose pivot falls to this share of its column is left to PETSc. */
#define SMALLEST_PIVOT (1e3 * PETSC_MACHINE_EPSILON)

typedef struct {
  PetscScalar at[MAX_BLOCK_SIZE][MAX_BLOCK_SIZE]; /* column, then row */
} Square;

bool RowContinuesNode(const TriangleRows *rows, PetscInt row)
{
  const PetscInt  shorter = rows->is_upper ? row : row - 1, longer = rows->is_upper ? row - 1 : row;
  const PetscInt  length  = TriangleRowLength(rows, shorter);
  const PetscInt *columns = rows->columns + rows->begins[longer];

  return TriangleRowLength(rows, longer) == length + 1 && columns[rows->is_upper ? 0 : length] == shorter &&
         !memcmp(columns + rows->is_upper, rows->columns + rows->begins[shorter], (size_t)length * sizeof(*columns));
}

/* Of the node that starts here, in the order of solving. */
static int NodeHeight(const TriangleRows *rows, PetscInt row)
{
  int height = 1;

  if (rows->inodes) return rows->inodes[row];
  if (rows->is_upper)
    while (height < MAX_HEIGHT && height <= row && RowContinuesNode(rows, row - height + 1)) height++;
  else
    while (height < MAX_HEIGHT && row + height < rows->count && RowContinuesNode(rows, row + height)) height++;
  return height;
}

PetscErrorCode NodesAnalyse(const TriangleRows *rows, PackedTriangle *triangle, double *share)
{
  const bool upper = rows->is_upper;

  PetscFunctionBegin;
  for (PetscInt done = 0; done < rows->count;) {
    const PetscInt  start = upper ? rows->count - 1 - done : done, length = TriangleRowLength(rows, start);
    const int       height  = NodeHeight(rows, start);
    const PetscInt  first   = upper ? start - height + 1 : start;
    const PetscInt *columns = rows->columns + rows->begins[start];
    PetscInt        lowest = first, highest = first;
    uint16_t       *indices = NULL;
    RowGroup        group;

    for (PetscInt i = 0; i < length; i++) {
      lowest  = PetscMin(lowest, columns[i]);
      highest = PetscMax(highest, columns[i]);
    }
    PetscCall(AppendGroup(triangle, height, length, lowest, highest, &group, &indices));
    SetGroupIndex(group, indices, 0, first);
    /* The nearest comes last, since it is the last to be known. */
    for (PetscInt i = 0; i < length; i++)
      SetGroupIndex(group, indices, (size_t)i + 1, columns[upper ? length - 1 - i : i]);
    done += height;
  }
  *share = 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The inverse of the node's own triangle, once that is scaled to a unit diagonal. */
SPECIALISED void InvertTriangle(const TriangleRows *rows, PetscInt first, const RowScale scales[], Square *inverse,
                                int height)
{
#pragma GCC unroll 7
  for (int done = 0; done < height; done++) {
    const int          row = rows->is_upper ? height - 1 - done : done;
    const PetscScalar *inside =
        rows->values + (rows->is_upper ? rows->begins[first + row] : rows->ends[first + row] - done);

#pragma GCC unroll 7
    for (int column = 0; column < height; column++) {
      PetscScalar sum = 0;

#pragma GCC unroll 7
      for (int i = 0; i < done; i++) sum += inside[i] * inverse->at[column][rows->is_upper ? row + 1 + i : i];
      inverse->at[column][row] = (PetscReal)(row == column) - scales[row].factor * sum;
    }
  }
}

SPECIALISED void MixForTriangle(const TriangleRows *rows, PetscInt first, Square *mix, PetscScalar pivots[], int height)
{
  RowScale scales[MAX_BLOCK_SIZE];
  Square   inverse;

  for (int row = 0; row < height; row++) scales[row] = ScaleOfRow(rows, first + row);
  InvertTriangle(rows, first, scales, &inverse, height);
  for (int column = 0; column < height; column++) {
    for (int row = 0; row < height; row++) {
      PetscScalar pivot = inverse.at[column][row] * scales[column].pivot;

      /* The transposed solve has left the inverse of its own diagonal block to these pivots. */
      if (HoldsOneHalf(rows->holding)) {
        pivot = 0;
        for (int i = 0; i < height; i++) pivot += inverse.at[i][row] * scales[i].pivot * inverse.at[i][column];
      }
      pivots[column * height + row] = pivot;
      mix->at[column][row]          = inverse.at[column][row] * scales[column].factor;
    }
  }
}

/* Gauss-Jordan by columns, which takes the largest pivot in each row. */
SPECIALISED bool InvertBlock(Square *block, Square *inverse, int height)
{
  PetscReal sizes[MAX_BLOCK_SIZE] = {0};

  for (int column = 0; column < height; column++) {
    for (int row = 0; row < height; row++) {
      inverse->at[column][row] = (PetscReal)(row == column);
      sizes[row]               = PetscMax(sizes[row], PetscAbsScalar(block->at[column][row]));
    }
  }
#pragma GCC unroll 7
  for (int step = 0; step < height; step++) {
    PetscScalar own[2][MAX_BLOCK_SIZE];
    int         best = step;

    for (int column = step + 1; column < height; column++)
      if (PetscAbsScalar(block->at[column][step]) > PetscAbsScalar(block->at[best][step])) best = column;
    if (!(PetscAbsScalar(block->at[best][step]) > SMALLEST_PIVOT * sizes[step])) return false;
    const PetscScalar scale = 1 / block->at[best][step];
    for (int row = 0; row < height; row++) {
      own[0][row]            = scale * block->at[best][row];
      own[1][row]            = scale * inverse->at[best][row];
      block->at[best][row]   = block->at[step][row];
      inverse->at[best][row] = inverse->at[step][row];
    }
#pragma GCC unroll 7
    for (int column = 0; column < height; column++) {
      const PetscScalar factor = block->at[column][step];

#pragma GCC unroll 7
      for (int row = 0; row < height; row++) {
        block->at[column][row]   = column == step ? own[0][row] : block->at[column][row] - factor * own[0][row];
        inverse->at[column][row] = column == step ? own[1][row] : inverse->at[column][row] - factor * own[1][row];
      }
    }
  }
  return true;
}

SPECIALISED bool MixForInode(const TriangleRows *rows, PetscInt first, Square *mix, PetscScalar pivots[], int height)
{
  Square block;

  for (int row = 0; row < height; row++)
    for (int column = 0; column < height; column++)
      block.at[column][row] = rows->values[DiagonalPlace(rows, first + row) - row + column];
  if (!InvertBlock(&block, mix, height)) return false;
  for (int column = 0; column < height; column++)
    for (int row = 0; row < height; row++) pivots[column * height + row] = mix->at[column][row];
  return true;
}

SPECIALISED void FillNode(const TriangleRows *rows, PetscInt first, PetscInt length, PetscScalar *restrict values,
                          PetscScalar *restrict pivots, bool *fits, int height)
{
  const ptrdiff_t    direction = rows->is_upper ? -1 : 1;
  const PetscScalar *from[MAX_BLOCK_SIZE];
  Square             mix;

  if (!rows->inodes) MixForTriangle(rows, first, &mix, pivots, height);
  else if (!MixForInode(rows, first, &mix, pivots, height)) {
    *fits = false;
    return;
  }
  for (int row = 0; row < height; row++)
    from[row] = rows->values + (rows->is_upper ? rows->ends[first + row] - 1 : rows->begins[first + row]);
  for (PetscInt step = 0; step < length; step++, values += height) {
#pragma GCC unroll 7
    for (int row = 0; row < height; row++) {
      PetscScalar sum = mix.at[0][row] * from[0][step * direction];

#pragma GCC unroll 7
      for (int i = 1; i < height; i++) sum += mix.at[i][row] * from[i][step * direction];
      values[row] = sum;
    }
  }
}

/* The processor follows a stream best that goes one way, and these rows are read from both ends. */
static void PrefetchRows(const TriangleRows *rows, PetscInt first, int height)
{
  const ptrdiff_t ahead =
      rows->begins[0] <= rows->begins[rows->count - 1] && rows->is_upper ? -PREFETCH_BYTES : PREFETCH_BYTES;

  for (PetscInt entry = PetscMin(rows->begins[first], rows->begins[first + height - 1]);
       entry < PetscMax(rows->ends[first], rows->ends[first + height - 1]) + SLICE_LANES; entry += SLICE_LANES)
    __builtin_prefetch((const char *)(rows->values + entry) + ahead);
}

PetscErrorCode NodesFill(const TriangleRows *given, PackedTriangle *triangle, bool *fits)
{
  const TriangleRows rows    = *given;
  const RowGroup    *groups  = triangle->groups.items;
  const uint16_t    *indices = triangle->indices.items;
  PetscScalar       *values = triangle->values.items, *pivots = triangle->pivots.items;

  *fits = true;
  for (const RowGroup *group = groups; *fits && group < groups + triangle->groups.count; group++) {
    const PetscInt first = group->base + (PetscInt)GroupIndex(indices, 0, group->wide);

    PrefetchRows(&rows, first, group->height);
    WITH_CONSTANT_HEIGHT(group->height, FillNode, &rows, first, group->length, values, pivots, fits)
    indices += ((size_t)group->length + 1) << group->wide;
    values += (size_t)group->length * group->height;
    pivots += (size_t)group->height * group->height;
  }
  return PETSC_SUCCESS;
}
