/* Solves lines that are whole on this rank. A periodic system is the plain one of all rows but the last, with a border. */
#include "pencil/solve/tridiagonal.h"

#include "base/log.h"

/* The last row of a periodic system, applied to the others' values in an array that varies or not. */
static PetscScalar Border(const LineBlock *block, const PetscScalar others[], bool varies, size_t line)
{
  const size_t last = block->length - 1;

  return LINE_SIDE(block, block->lower, last, line) * others[LineBlockPlace(block, varies, last - 1, line)] +
         LINE_SIDE(block, block->upper, last, line) * others[LineBlockPlace(block, varies, 0, line)];
}

static bool FactorPeriodic(const LineBlock *block)
{
  const size_t last = block->length - 1;
  bool         is_regular;

  LineBlockFindSingular(block, false, false);
  is_regular = LineBlockFactor(block);
  LineBlockFindSpike(block, true, true, block->spikes[0]);
  for (size_t line = 0; line < LineBlockSystems(block); line++) {
    const PetscScalar pivot =
        LINE_DIAGONAL(block, block->diagonal, last, line) +
        (last ? -Border(block, block->spikes[0], block->varies, line)
              : LINE_SIDE(block, block->lower, 0, line) + LINE_SIDE(block, block->upper, 0, line));

    is_regular &= block->is_singular[line] || pivot != 0;
    LINE_DIAGONAL(block, block->inverse_pivots, last, line) = block->is_singular[line] || pivot == 0 ? 0 : 1 / pivot;
  }
  return is_regular;
}

static bool FactorPlain(const LineBlock *block)
{
  const size_t last = block->length - 1;

  LineBlockFindSingular(block, true, true);
  /* Only so that its pivot is not taken for a failure. */
  for (size_t line = 0; line < LineBlockSystems(block); line++)
    if (block->is_singular[line]) LINE_DIAGONAL(block, block->diagonal, last, line) *= 2;
  const bool is_regular = LineBlockFactor(block);
  for (size_t line = 0; line < LineBlockSystems(block); line++)
    if (block->is_singular[line]) LINE_DIAGONAL(block, block->inverse_pivots, last, line) = 0;
  return is_regular;
}

static void SolveBorder(const LineBlock *block)
{
  const size_t last = block->length - 1;

  for (size_t line = 0; line < block->width; line++) {
    if (last) LINE_X(block, last, line) -= Border(block, block->x, true, line);
    LINE_X(block, last, line) *= LINE_DIAGONAL(block, block->inverse_pivots, last, line);
  }
  LineBlockSubtractSpike(block, block->spikes[0], &LINE_X(block, last, 0));
}

PetscErrorCode LineSystemsSolve(const LineSystems *systems, Field from, Field to, bool *zero_pivot)
{
  LineBlock block;

  PetscFunctionBegin;
  *zero_pivot = false;
  PetscCall(PetscLogEventBegin(nodeaware_events.pencil_line_solve, 0, 0, 0, 0));
  PetscCall(LineBlockCreate(systems, from.layout->order, systems->periodic, &block));
  for (bool is_new; LineBlockNext(&block, &is_new);) {
    if (is_new) *zero_pivot = !(systems->periodic ? FactorPeriodic : FactorPlain)(&block);
    for (size_t line = 0; systems->is_regular && line < LineBlockSystems(&block); line++)
      *zero_pivot |= block.is_singular[line];
    if (*zero_pivot) break;
    LineBlockGather(&block, from);
    LineBlockSolve(&block);
    if (systems->periodic) SolveBorder(&block);
    LineBlockScatter(&block, to);
  }
  PetscCall(LineBlockDestroy(&block));
  PetscCall(PetscLogFlops((double)(BoxPoints(systems->box) * systems->dof) * (systems->periodic ? 8 : 6) *
                          (block.varies ? 2 : 1)));
  PetscCall(PetscLogEventEnd(nodeaware_events.pencil_line_solve, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}
