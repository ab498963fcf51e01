/* Takes the lines of a box a block at a time, and does the steps of Thomas's algorithm on all of a block at once. */
#include "base/vectorised.h"
#include "device/device.h"
#include "pencil/grid/copy.h"
#include "pencil/solve/tridiagonal.h"

#define SPECIALISED static inline __attribute__((always_inline))

enum {
  /* Lines that lie side by side are then read in useful stretches, and a block stays in the L2 cache. */
  BLOCK_LINES = 96
};

static PetscInt EvenShare(PetscInt count, PetscInt most)
{
  const PetscInt parts = (count + PetscMax(most, 1) - 1) / PetscMax(most, 1);

  return (count + parts - 1) / parts;
}

PetscErrorCode LineBlockCreate(const LineSystems *systems, const PetscInt order[3], bool leaves_last_row,
                               LineBlock *block)
{
  const int      axis = systems->axis;
  const PetscInt fast = order[order[0] == axis], slow = 3 - axis - fast;
  Box            first = systems->box;

  PetscFunctionBegin;
  *block        = (LineBlock){.systems      = systems,
                              .layout.order = {fast, slow, axis},
                              .length       = (size_t)first.count[axis],
                              .sides_vary   = systems->bands[0].layout};
  block->varies = block->sides_vary || systems->fill_diagonals;
  if (!BoxPoints(first)) PetscFunctionReturn(PETSC_SUCCESS);
  first.count[fast] = EvenShare(first.count[fast], BLOCK_LINES / systems->dof);
  first.count[slow] = EvenShare(first.count[slow], BLOCK_LINES / systems->dof / first.count[fast]);
  block->first      = first;
  block->rows       = block->length - leaves_last_row;
  const size_t all = (size_t)(BoxPoints(first) * systems->dof), sides = block->sides_vary ? all : block->length,
               others = block->varies ? all : block->length;
  PetscCall(PetscMalloc4(sides, &block->lower, others, &block->diagonal, sides, &block->upper, all, &block->x));
  PetscCall(PetscMalloc4(others, &block->inverse_pivots, others, &block->spikes[0], others, &block->spikes[1],
                         all / block->length, &block->is_singular));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LineBlockDestroy(LineBlock *block)
{
  PetscCall(PetscFree4(block->inverse_pivots, block->spikes[0], block->spikes[1], block->is_singular));
  return PetscFree4(block->lower, block->diagonal, block->upper, block->x);
}

static void Gather(const LineBlock *block, Field from, PetscScalar to[])
{
  CopyRegion((RegionCopy){block->layout.box, block->systems->dof, from.layout, &block->layout, from.values, to}, false);
}

void LineBlockGather(const LineBlock *block, Field from)
{
  Gather(block, from, block->x);
}

void LineBlockScatter(const LineBlock *block, Field to)
{
  CopyRegion((RegionCopy){block->layout.box, block->systems->dof, &block->layout, to.layout, block->x, to.values},
             false);
}

bool LineBlockNext(LineBlock *block, bool *is_new)
{
  const LineSystems *systems = block->systems;
  const PetscInt     fast = block->layout.order[0], slow = block->layout.order[1];
  const bool         is_first = !block->width;
  PetscScalar *const bands[]  = {block->lower, block->diagonal, block->upper};
  Box                next     = block->first;

  if (!is_first) {
    next.start[fast] = block->layout.box.start[fast] + next.count[fast];
    next.start[slow] = block->layout.box.start[slow];
  }
  if (!BoxSpans(&systems->box, (int)fast, next.start[fast])) {
    next.start[fast] = systems->box.start[fast];
    next.start[slow] += next.count[slow];
  }
  next = BoxIntersection(next, systems->box);
  if (!BoxPoints(next)) return false;
  block->layout = LayoutOf(next, (PetscInt[]){fast, slow, systems->axis}, NULL);
  block->width  = (size_t)next.count[fast] * (size_t)next.count[slow] * (size_t)systems->dof;
  for (int band = 0; band < BANDS; band++) {
    if (band == BAND_DIAGONAL && systems->fill_diagonals)
      systems->fill_diagonals(systems->context, (Field){&block->layout, block->diagonal});
    else if (block->sides_vary) Gather(block, systems->bands[band], bands[band]);
    else if (is_first) memcpy(bands[band], systems->bands[band].values, block->length * sizeof(PetscScalar));
  }
  *is_new = is_first || block->varies;
  return true;
}

/* Most lines show in their first row that they are not. */
void LineBlockFindSingular(const LineBlock *block, bool cuts_first, bool cuts_last)
{
  for (size_t line = 0; line < LineBlockSystems(block); line++) {
    bool is_singular = true;

    for (size_t row = 0; is_singular && row < block->length; row++)
      is_singular = SumsToZero(cuts_first && !row ? 0 : LINE_SIDE(block, block->lower, row, line),
                               LINE_DIAGONAL(block, block->diagonal, row, line),
                               cuts_last && row + 1 == block->length ? 0 : LINE_SIDE(block, block->upper, row, line));
    block->is_singular[line] = is_singular;
  }
}

/* The constant flags say which arrays vary. */
SPECIALISED int64_t FactorRow(size_t width, const PetscScalar *restrict lower, const PetscScalar *restrict diagonal,
                              const PetscScalar *restrict upper_above, const PetscScalar *restrict above,
                              PetscScalar *restrict inverse, bool sides_vary)
{
  int64_t zeros = 0;

  for (size_t i = 0; i < width; i++) {
    const PetscScalar pivot =
        diagonal[i] - (above ? lower[i * sides_vary] * (upper_above[i * sides_vary] * above[i]) : 0);

    zeros |= pivot == 0;
    inverse[i] = 1 / (pivot + (pivot == 0 ? 1 : 0));
  }
  return zeros;
}

SPECIALISED bool Factor(const LineBlock *block, bool sides_vary)
{
  const size_t width = LineBlockSystems(block), step = sides_vary ? width : 1;
  PetscScalar *inverse = block->inverse_pivots;
  int64_t      zeros   = 0;

  if (block->rows) zeros = FactorRow(width, NULL, block->diagonal, NULL, NULL, inverse, sides_vary);
  for (size_t k = 1; k < block->rows; k++, inverse += width)
    zeros |= FactorRow(width, block->lower + k * step, block->diagonal + k * width, block->upper + (k - 1) * step,
                       inverse, inverse + width, sides_vary);
  return !zeros;
}

VECTORISED static bool FactorBlock(const LineBlock *block)
{
  return block->sides_vary ? Factor(block, true) : Factor(block, false);
}

bool LineBlockFactor(const LineBlock *block)
{
  return FactorBlock(block);
}

SPECIALISED void SubstituteRow(size_t width, const PetscScalar *restrict sides, const PetscScalar *restrict inverse,
                               const PetscScalar *restrict known, PetscScalar *restrict x, bool backwards,
                               bool sides_vary, bool varies)
{
  for (size_t i = 0; i < width; i++) {
    const PetscScalar coupled = sides[i * sides_vary] * known[i];

    x[i] = backwards ? x[i] - inverse[i * varies] * coupled : (x[i] - coupled) * inverse[i * varies];
  }
}

SPECIALISED void Substitute(const LineBlock *block, size_t width, PetscScalar x[], bool sides_vary, bool varies)
{
  const size_t rows = block->rows, side_step = sides_vary ? width : 1, step = varies ? width : 1;

  for (size_t i = 0; i < width; i++) x[i] *= block->inverse_pivots[i * varies];
  for (size_t k = 1; k < rows; k++)
    SubstituteRow(width, block->lower + k * side_step, block->inverse_pivots + k * step, x + (k - 1) * width,
                  x + k * width, false, sides_vary, varies);
  for (size_t k = rows - 1; k--;)
    SubstituteRow(width, block->upper + k * side_step, block->inverse_pivots + k * step, x + (k + 1) * width,
                  x + k * width, true, sides_vary, varies);
}

VECTORISED static void SubstituteBlock(const LineBlock *block, size_t width, PetscScalar x[])
{
  if (block->sides_vary) Substitute(block, width, x, true, true);
  else if (block->varies) Substitute(block, width, x, false, true);
  else Substitute(block, width, x, false, false);
}

void LineBlockSolve(const LineBlock *block)
{
  if (block->rows) SubstituteBlock(block, block->width, block->x);
}

void LineBlockFindSpike(const LineBlock *block, bool to_lower, bool to_upper, PetscScalar spike[])
{
  const size_t width = LineBlockSystems(block), last = block->rows - 1;

  if (!block->rows) return;
  memset(spike, 0, block->rows * width * sizeof(*spike));
  for (size_t line = 0; line < width; line++) {
    if (to_lower) spike[line] = LINE_SIDE(block, block->lower, 0, line);
    if (to_upper) spike[last * width + line] += LINE_SIDE(block, block->upper, last, line);
  }
  SubstituteBlock(block, width, spike);
}

SPECIALISED void SubtractRow(size_t width, const PetscScalar *restrict spike, const PetscScalar *restrict values,
                             PetscScalar *restrict x, bool varies)
{
  for (size_t i = 0; i < width; i++) x[i] -= spike[i * varies] * values[i];
}

VECTORISED static void SubtractSpike(const LineBlock *block, const PetscScalar spike[], const PetscScalar values[])
{
  const size_t width = block->width;

  for (size_t k = 0; k < block->rows; k++) {
    if (block->varies) SubtractRow(width, spike + k * width, values, block->x + k * width, true);
    else SubtractRow(width, spike + k, values, block->x + k * width, false);
  }
}

void LineBlockSubtractSpike(const LineBlock *block, const PetscScalar spike[], const PetscScalar values[])
{
  SubtractSpike(block, spike, values);
}
