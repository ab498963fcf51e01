/* An executor says which kernels run, and where. */
#pragma once

#include "kernels/colored.h"
#include "kernels/triangles.h"
#include "kernels/vectors.h"

/* y = addend + A x, on the rows that a kernel is given. The addend may be y, or NULL for zero. x is not y. */
typedef struct {
  const KernelScalar *x, *addend;
  KernelScalar       *y;
  bool                subtracts; /* y = addend - A x, where A x is summed from zero */
  const JacobiStep   *step;      /* only where it subtracts, and then the addend may be NULL too */
} Product;

static inline KernelScalar ProductStart(Product product, size_t row)
{
  return !product.subtracts && product.addend ? product.addend[row] : 0;
}

static inline KernelScalar JacobiStepAt(const JacobiStep *step, size_t row, KernelScalar residual)
{
  return step->of_current * step->current[row] + step->of_previous * step->previous[row] +
         step->weight * (step->inverse_diagonal[row] * residual);
}

static inline void ProductFinish(Product product, size_t row, KernelScalar sum)
{
  if (!product.subtracts) product.y[row] = sum;
  else if (!product.step) product.y[row] = product.addend[row] - sum;
  else product.y[row] = JacobiStepAt(product.step, row, (product.addend ? product.addend[row] : 0) - sum);
}

/* x = scale b - T x, for a strict triangle T. b may be x. */
typedef struct {
  const KernelScalar *b;
  KernelScalar       *x;
  KERNEL_REAL         scale; /* 0 takes the triangle's own pivots */
} Substitution;

/* A result of this length has left the caches before its next use, so fetching its old values is wasted. */
static inline bool IsWorthStreaming(size_t length)
{
  return length * sizeof(KernelScalar) >= (size_t)12 << 20;
}

static inline double LinearSumFlops(const LinearSum *sum)
{
  int flops = sum->term_count && sum->constant == 0 ? -1 : 0;

  for (int term = 0; term < sum->term_count; term++) flops += sum->factors[term] == 1 ? 1 : 2;
  return (double)sum->count * flops;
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
  void (*substitute)(const Triangle *triangle, Substitution task);
  /* Gives whether x is finite. If not, padding may have spread that. */
  bool (*substitute_groups)(const GroupedTriangle *triangle, Substitution task);
  /* x = x - transpose(T) x */
  void (*substitute_groups_transposed)(const GroupedTriangle *triangle, KernelScalar x[]);
  void (*relax)(const ColoredTriangle *triangle, Relaxation task);
  void (*relax_transposed)(const ColoredTriangle *triangle, Relaxation task);
} TriangleKernels;

/* None of them takes a JacobiStep. */
typedef struct {
  void (*multiply)(const BlockRows *rows, Product product);
  /* y += A x, from the upper triangle of a symmetric A */
  void (*add_symmetric)(const BlockRows *rows, const KernelScalar x[], KernelScalar y[]);
  /* The values are one block for each row, and there are no other arrays. */
  void (*multiply_diagonal)(const BlockRows *rows, const KernelScalar x[], KernelScalar y[]);
  /* b may be x. */
  void (*substitute)(const BlockTriangle *triangle, const KernelScalar b[], KernelScalar x[]);
  /* y = x + transpose(T) y, and then x = P y, for an upper triangle with an array of pivots */
  void (*substitute_transposed)(const BlockTriangle *triangle, KernelScalar x[]);
  /* As multiply_csr and add_transposed_csr, with `size` unknowns for each row and column. They never subtract. */
  void (*multiply_interlaced)(const CsrMatrix *matrix, int size, Product product);
  void (*add_interlaced_transposed)(const CsrMatrix *matrix, int size, Product product);
} BlockKernels;

typedef struct {
  const char *name, *instruction_set;
  bool        packs;     /* packed formats are worth their cost here */
  bool        threads;   /* its kernels are shared among the threads */
  bool        is_tuned;  /* its kernels from `triangles` on beat PETSc's own loops, which callers run otherwise */
  bool        on_device; /* vectors are multiplied on the device of device.h; the kernels below serve all else */

  void (*copy)(void *to, const void *from, size_t bytes); /* NULL stands for zeros */

  void (*multiply_csr)(const CsrMatrix *matrix, RowList rows, Product product);
  void (*multiply_diagonal)(const DiagonalSlices *slices, Product product);
  void (*multiply_sorted)(const SortedSlices *slices, Product product);
  void (*multiply_panel)(const CsrMatrix *matrix, RowList rows, PanelProduct product);
  /* y += transpose(A) x, over the given rows of A; the addend is ignored */
  void (*add_transposed_csr)(const CsrMatrix *matrix, RowList rows, Product product);

  const TriangleKernels *triangles;
  const BlockKernels    *blocks;
  void (*sum)(const LinearSum *sum, bool nontemporal); /* whether the result goes round the caches */
  void (*multiply_pointwise)(const Pointwise *task, bool nontemporal);
  /* Nothing is conjugated, since only real kernels are tuned. */
  void (*dots)(size_t count, const KernelScalar *x, int other_count, const KernelScalar *const others[],
               KernelScalar results[]);
} Executor;

/* Plain C on unpacked matrices: the oracle for all others. */
const Executor *ExecutorReference(void);

/* The best kernels that this processor runs, with at most these instructions. */
const Executor *ExecutorCpu(Instructions most);
