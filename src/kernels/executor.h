/* An executor says where memory lives and where kernels run. */
#pragma once

#include "kernels/vectors.h"

/* y = addend + A x, on the rows that a kernel is given. The addend may be y, or NULL for zero. x is not y. */
typedef struct {
  const KernelScalar *x, *addend;
  KernelScalar       *y;
  bool                subtracts; /* y = addend - A x, where A x is summed from zero; only on the host */
} Product;

static inline KernelScalar ProductStart(Product product, size_t row)
{
  return !product.subtracts && product.addend ? product.addend[row] : 0;
}

static inline void ProductFinish(Product product, size_t row, KernelScalar sum)
{
  product.y[row] = product.subtracts ? product.addend[row] - sum : sum;
}

/* x = scale b - T x, for a strict triangle T. b may be x. */
typedef struct {
  const KernelScalar *b;
  KernelScalar       *x;
  KERNEL_REAL         scale; /* 0 takes each row's from the triangle's main diagonal */
} Substitution;

/* A result of this length has left the caches before its next use, so fetching its old values is wasted. */
static inline bool IsWorthStreaming(size_t length)
{
  return length * sizeof(KernelScalar) >= (size_t)12 << 20;
}

typedef enum {
  INSTRUCTIONS_PORTABLE,
  INSTRUCTIONS_AVX2,
  INSTRUCTIONS_AVX512
} Instructions;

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

  /* These are NULL where PETSc's own code is as good. */
  void (*substitute)(const Triangle *triangle, Substitution task);
  void (*sum)(const LinearSum *sum, bool streams); /* a streamed result goes round the caches */
  void (*multiply_pointwise)(const Pointwise *task, bool streams);
  void (*dots)(size_t count, const KernelScalar *x, int other_count, const KernelScalar *const others[],
               KernelScalar results[]);
} Executor;

/* Plain C on unpacked matrices: the oracle for all others. */
const Executor *ExecutorReference(void);

/* The best kernels that this processor runs, with at most these instructions. */
const Executor *ExecutorCpu(Instructions most);

/* One count for the process. It starts as 1. */
/* Runs the parts of a task, each on the same thread every time, which is the one that first touched its memory. */
typedef void PartFn(const void *task, int part);
typedef void ParallelForFn(int thread_count, int part_count, PartFn *run, const void *task);

/* More than one thread needs the function. */
void ExecutorSetThreads(int count);
void ExecutorSetParallelFor(ParallelForFn *parallel_for);
int  ExecutorThreads(void);
void ThreadsRun(int part_count, PartFn *run, const void *task);

/* These call the executor's kernels, on all threads if it has them and the work is worth it. */
void ThreadsMultiplyCsr(const Executor *executor, const CsrMatrix *matrix, RowList rows, Product product);
void ThreadsMultiplyPanel(const Executor *executor, const CsrMatrix *matrix, RowList rows, PanelProduct product);
void ThreadsMultiplyDiagonal(const Executor *executor, const DiagonalSlices *slices, Product product);
void ThreadsMultiplySorted(const Executor *executor, const SortedSlices *slices, Product product);
/* Each thread writes the part of a new array that it will later read, which places those pages near it. */
void ThreadsCopy(void *to, const void *from, size_t bytes);
void ThreadsZero(void *memory, size_t bytes);

/* These call the executor's kernels segment by segment, on all threads. At most MAX_DOTS dots. */
void SweepSum(const Executor *executor, const LinearSum *sum);
void SweepPointwise(const Executor *executor, const Pointwise *task);
void SweepDots(const Executor *executor, size_t count, const KernelScalar *x, int other_count,
               const KernelScalar *const others[], KernelScalar results[]);
