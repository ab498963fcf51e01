/* An executor says where memory lives and where kernels run. */
#pragma once

#include "executor/formats.h"

/* y = addend + A x, on the rows that a kernel is given. The addend may be y, or NULL for zero. x is not y. */
typedef struct {
  const KernelScalar *x, *addend;
  KernelScalar       *y;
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
} PanelProduct;

typedef struct {
  const char *name, *instruction_set;
  bool        packs;     /* packed formats are worth their cost here */
  bool        threads;   /* its kernels are shared among the threads */
  bool        on_device; /* vectors are multiplied on the device of device.h; the kernels below serve all else */

  void *(*allocate)(size_t bytes); /* aligned to a cache line; NULL on failure */
  void (*release)(void *memory);
  void (*copy)(void *to, const void *from, size_t bytes);
  void (*zero)(void *memory, size_t bytes);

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

/* One count for the process. It starts as 1. */
void ExecutorSetThreads(int count);
int  ExecutorThreads(void);

/* These call the executor's kernels, on all threads if it has them and the work is worth it. */
void ThreadsMultiplyCsr(const Executor *executor, const CsrMatrix *matrix, RowList rows, Product product);
void ThreadsMultiplyPanel(const Executor *executor, const CsrMatrix *matrix, RowList rows, PanelProduct product);
void ThreadsMultiplyDiagonal(const Executor *executor, const DiagonalSlices *slices, Product product);
void ThreadsMultiplySorted(const Executor *executor, const SortedSlices *slices, Product product);
/* Each thread writes the part of a new array that it will later read, which places those pages near it. */
void ThreadsCopy(void *to, const void *from, size_t bytes);
void ThreadsZero(void *memory, size_t bytes);
