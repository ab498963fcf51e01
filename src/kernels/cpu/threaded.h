/* Shares each kernel of a host executor among OpenMP threads. A row is one thread's, so the bits stay the same. */
#pragma once

#include "kernels/executor.h"

/* Runs the parts of a task, each on the same thread every time, which is the one that first touched its memory. */
typedef void PartFn(const void *task, int part);
typedef void ParallelForFn(int thread_count, int part_count, PartFn *run, const void *task);

/* One count for the process. It starts as 1, and more need the function. */
void ExecutorSetThreads(int count, ParallelForFn *parallel_for);
int  ExecutorThreads(void);
void ThreadsRun(int part_count, PartFn *run, const void *task);

/* These call the executor's kernels, on all threads if it has them and the work is worth it. */
void ThreadsMultiplyCsr(const Executor *executor, const CsrMatrix *matrix, RowList rows, Product product);
void ThreadsMultiplyPanel(const Executor *executor, const CsrMatrix *matrix, RowList rows, PanelProduct product);
void ThreadsMultiplyDiagonal(const Executor *executor, const DiagonalSlices *slices, Product product);
void ThreadsMultiplySorted(const Executor *executor, const SortedSlices *slices, Product product);
/* Each thread writes the part of a new array that it will later read, which places those pages near it. */
void ThreadsCopy(void *to, const void *from, size_t bytes); /* NULL stands for zeros */

/* sweeps.c. These call the executor's vector kernels segment by segment, on all threads. At most MAX_DOTS dots. */
void SweepSum(const Executor *executor, const LinearSum *sum);
void SweepPointwise(const Executor *executor, const Pointwise *task);
void SweepDots(const Executor *executor, size_t count, const KernelScalar *x, int other_count,
               const KernelScalar *const others[], KernelScalar results[]);
/* False also if the squares overflow. */
bool SweepIsFinite(const Executor *executor, size_t count, const KernelScalar *x);
