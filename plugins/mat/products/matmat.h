/* The two ends of a matrix-matrix product: the rows of its right factor, and the rows of its result. */
#pragma once

#include <petsc/private/hashmapi.h>

#include "exchange/rows.h"
#include "mat/products/products.h"
#include "sparse/product/product.h"

/* A rank's numbers for the columns of the result: its owned ones from 0, then the others as they are met. */
typedef struct {
  PetscInt   first, owned_count, ghost_count;
  PetscInt  *ghosts; /* their global columns */
  PetscHMapI numbers;
} ColumnNumbers;

static inline PetscInt GlobalColumn(const ColumnNumbers *numbers, PetscInt number)
{
  return number < numbers->owned_count ? numbers->first + number : numbers->ghosts[number - numbers->owned_count];
}

/* Turns global columns into numbers. */
PetscErrorCode NumberColumns(ColumnNumbers *numbers, PetscInt count, PetscInt columns[]);
PetscErrorCode ColumnNumbersDestroy(ColumnNumbers *numbers);

/* B's diagonal block stays where it is. The border has its off-diagonal block, then the rows that were fetched. */
typedef struct {
  RightFactor factor;
  Rows        border;
  PetscInt    sent_count, sent_entries, *sent_rows;
  RowExchange fetch;
} FetchedFactor;

/* Collective. Fetches the rows that the halo of the factor before B names, unless the route is NULL. */
PetscErrorCode FetchedFactorSymbolic(Mat B, const Route *route, ColumnNumbers *numbers, FetchedFactor *fetched);
PetscErrorCode FetchedFactorNumeric(Mat B, FetchedFactor *fetched);
PetscErrorCode FetchedFactorDestroy(FetchedFactor *fetched);

/* A transposed left factor also gives rows that other ranks own. They go there, and are added. */
typedef struct {
  Rows        given; /* a row for each ghost column of that factor */
  Addend      received;
  RowExchange give_back;
  PetscInt   *ghost_numbers; /* of the columns of C's off-diagonal block */
} ProductResult;

/* Collective. `products` has those of the owned and of the ghost rows; the route is NULL if there are none of the
   latter. The symbolic phase gives C, which has its sizes and type, its pattern, and the values too if asked. */
PetscErrorCode ResultSymbolic(Mat C, SparseProduct products[2], RightFactor *right, const Route *route,
                              ColumnNumbers *numbers, bool with_values, ProductResult *result);
PetscErrorCode ResultNumeric(Mat C, SparseProduct products[2], ProductResult *result);
PetscErrorCode ResultDestroy(ProductResult *result);

/* matmat.c. Collective. The symbolic phase of a product that matmat_choice.c found to be ours.
   With scales, which serve this phase alone, A B becomes B + diag(scales) A B. */
PetscErrorCode MatMatProductSetUp(Mat C, const HaloSettings *settings, const PetscScalar scales[]);

/* The matrix that multiplies from the left as it is, and the one that does so transposed. Either may be NULL. */
static inline Mat PlainFactor(const Mat_Product *product)
{
  return product->type == MATPRODUCT_AtB ? NULL : product->A;
}

static inline Mat TransposedFactor(const Mat_Product *product)
{
  return product->type == MATPRODUCT_AB ? NULL : product->type == MATPRODUCT_AtB ? product->A : product->B;
}
