/* An executor says where memory lives and where kernels run. */
#pragma once

#include "executor/formats.h"

typedef enum {
  MEMORY_HOST,
  MEMORY_DEVICE
} MemorySpace;

/* An in-order queue of kernels and copies. NULL is the default one; host executors finish each call at once. */
typedef struct ExecutorQueue *Stream;

/* y = addend + A x, on the rows that a kernel is given. The addend may be y, or NULL for zero. x is not y. */
typedef struct {
  const KernelScalar *x, *addend;
  KernelScalar       *y;
  Stream              stream;
} Product;

enum {
  PANEL_ALIGNMENT = 4 /* an AVX2 vector of doubles */
};

/* Y = A X or Y += A X, for `count` vectors. X lies row by row, so that each entry of A meets one stretch of it. */
typedef struct {
  const KernelScalar *x;
  KernelScalar       *y; /* vector by vector */
  size_t              count, y_stride;
  size_t              width; /* of a row of X: the count, rounded up to PANEL_ALIGNMENT */
  bool                adds;
  Stream              stream;
} PanelProduct;

typedef struct {
  const char *name, *instruction_set;
  MemorySpace memory;
  bool        packs; /* packed formats are worth their cost here */

  void *(*allocate)(size_t bytes); /* aligned to a cache line; NULL on failure */
  void (*release)(void *memory);
  void (*copy)(void *to, const void *from, size_t bytes, Stream stream);
  void (*zero)(void *memory, size_t bytes, Stream stream);

  void (*multiply_csr)(const CsrMatrix *matrix, RowList rows, Product product);
  void (*multiply_diagonal)(const DiagonalSlices *slices, Product product);
  void (*multiply_sorted)(const SortedSlices *slices, Product product);
  void (*multiply_panel)(const CsrMatrix *matrix, RowList rows, PanelProduct product);
  /* y += transpose(A) x, over the given rows of A; the addend is ignored */
  void (*add_transposed_csr)(const CsrMatrix *matrix, RowList rows, Product product);
} Executor;

/* Plain C on unpacked matrices: the oracle for all others. */
const Executor *ExecutorReference(void);

/* The best kernels that this processor runs, or the portable ones on request. */
const Executor *ExecutorCpu(bool portable);
