/* The graph of strong couplings between a matrix's points. The results' second blocks have global columns. */
#pragma once

#include "sparse/pair.h"

/* Sums the magnitudes in each square block of this size. Without values, it finds the pattern alone. */
PetscErrorCode CollapseBlocks(const BlockPair *rows, PetscInt size, bool with_values, Rows graph[2]);

/* Keeps the edges that exceed the threshold once they are multiplied by the scales of both their ends. */
PetscErrorCode KeepStrongEdges(const BlockPair *rows, const PetscReal *const scales[2], PetscReal threshold,
                               Rows graph[2]);

/* Summed over the ranks, each is 0 if the pattern has the property. The first is a hash. */
typedef struct {
  uint64_t asymmetry;
  uint64_t missing_loops; /* rows that have entries, but none on the diagonal */
} PatternDefects;

PatternDefects FindPatternDefects(const BlockPair *rows, PetscInt first_row);
