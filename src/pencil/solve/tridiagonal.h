/* Tridiagonal systems along one axis of a box, solved side by side, without pivoting. Each unknown of a point has its own. */
#pragma once

#include "pencil/grid/layout.h"

/* Row k is lower x[k-1] + diagonal x[k] + upper x[k+1]. */
enum {
  BAND_LOWER,
  BAND_DIAGONAL,
  BAND_UPPER,
  BANDS
};

typedef struct {
  Box      box;
  PetscInt dof;
  int      axis;
  bool     periodic;   /* otherwise the first lower and the last upper coefficient are ignored */
  bool     is_regular; /* a singular line then counts as a zero pivot */
  /* A band with no layout is an array along the box, which all lines share. All three have a layout, or none. */
  Field bands[BANDS];
  /* May be NULL. Gives the diagonals of a box of lines in place of the shared one. */
  void (*fill_diagonals)(void *context, Field diagonals);
  void *context;
} LineSystems;

/* The two fields may be one. A line whose rows all sum to zero is singular, and gets 0 as its last unknown. */
PetscErrorCode LineSystemsSolve(const LineSystems *systems, Field from, Field to, bool *zero_pivot);

/* Some of the lines, which lie side by side. An array that varies has a row of `width` values for each point of a
   line, and any other has one value. */
typedef struct {
  const LineSystems *systems;
  Layout             layout;
  Box                first;               /* no later block is larger */
  size_t             length, width, rows; /* the last counts the leading rows that are factored */
  bool               sides_vary, varies;
  PetscScalar       *lower, *diagonal, *upper, *inverse_pivots, *spikes[2];
  PetscScalar       *x;           /* which always varies */
  bool              *is_singular; /* varies as a row of the diagonal does */
} LineBlock;

/* There is no block before the first call of LineBlockNext(). Lines are taken in the given memory order. */
PetscErrorCode LineBlockCreate(const LineSystems *systems, const PetscInt order[3], bool leaves_last_row,
                               LineBlock *block);
PetscErrorCode LineBlockDestroy(LineBlock *block);
/* Gives false after the last block. Fetches the coefficients, and tells whether they are new. */
bool LineBlockNext(LineBlock *block, bool *is_new);
void LineBlockGather(const LineBlock *block, Field from);
void LineBlockScatter(const LineBlock *block, Field to);

/* Fills is_singular. The two ends may be cut off from their neighbours. */
void LineBlockFindSingular(const LineBlock *block, bool cuts_first, bool cuts_last);
/* Factors the leading rows. Gives false for a zero pivot. */
bool LineBlockFactor(const LineBlock *block);
/* Solves those rows for x. */
void LineBlockSolve(const LineBlock *block);
/* Their response to the unknown before the first row, to that after the last, or to one that is both. */
void LineBlockFindSpike(const LineBlock *block, bool to_lower, bool to_upper, PetscScalar spike[]);
/* x -= spike times the line's value, in those rows. */
void LineBlockSubtractSpike(const LineBlock *block, const PetscScalar spike[], const PetscScalar values[]);

static inline size_t LineBlockSystems(const LineBlock *block)
{
  return block->varies ? block->width : 1;
}

static inline size_t LineBlockPlace(const LineBlock *block, bool varies, size_t row, size_t line)
{
  return varies ? row * block->width + line : row;
}

#define LINE_SIDE(block, array, row, line)     (array)[LineBlockPlace(block, (block)->sides_vary, row, line)]
#define LINE_DIAGONAL(block, array, row, line) (array)[LineBlockPlace(block, (block)->varies, row, line)]
#define LINE_X(block, row, line)               (block)->x[(row) * (block)->width + (line)]
