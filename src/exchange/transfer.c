#include "exchange/transfer.h"

enum {
  /* Below this average length, a loop over pairs beats a call for each run. */
  MIN_RUN_LENGTH = 8
};

#define SPECIALISED static inline __attribute__((always_inline))

static bool ContinuesRun(Indices from, Indices to, PetscInt i)
{
  return i && IndexAt(from, i) == IndexAt(from, i - 1) + 1 && IndexAt(to, i) == IndexAt(to, i - 1) + 1;
}

PetscErrorCode TransferCreate(PetscInt count, Indices from, Indices to, Transfer *transfer)
{
  PetscInt run_count = 0;

  PetscFunctionBegin;
  *transfer = (Transfer){.count = count};
  for (PetscInt i = 0; i < count; i++) run_count += !ContinuesRun(from, to, i);
  if (run_count <= PetscMax(1, count / MIN_RUN_LENGTH)) {
    PetscCall(PetscMalloc1(run_count, &transfer->runs));
    for (PetscInt i = 0; i < count; i++) {
      if (!ContinuesRun(from, to, i))
        transfer->runs[transfer->run_count++] = (Run){IndexAt(from, i), IndexAt(to, i), 0};
      transfer->runs[transfer->run_count - 1].count++;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscMalloc2(count, &transfer->from, count, &transfer->to));
  for (PetscInt i = 0; i < count; i++) {
    transfer->from[i] = IndexAt(from, i);
    transfer->to[i]   = IndexAt(to, i);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TransferDestroy(Transfer *transfer)
{
  PetscFunctionBegin;
  PetscCall(PetscFree(transfer->runs));
  PetscCall(PetscFree2(transfer->from, transfer->to));
  *transfer = (Transfer){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool TransferOverlaps(const Transfer *transfer)
{
  for (PetscInt i = 0; i < transfer->run_count; i++) {
    const Run run = transfer->runs[i];

    if (run.from < run.to && run.to < run.from + run.count) return true;
  }
  return false;
}

SPECIALISED void CombineBytes(Combination combination, const char *from, char *to, size_t bytes)
{
  const PetscReal *reals   = (const PetscReal *)from;
  PetscReal       *results = (PetscReal *)to;
  const size_t     count   = bytes / sizeof(PetscReal);

  if (combination == COMBINE_REPLACE) memmove(to, from, bytes);
  if (combination == COMBINE_SUM_REALS)
    for (size_t i = 0; i < count; i++) results[i] += reals[i];
  if (combination == COMBINE_MAX_REALS)
    for (size_t i = 0; i < count; i++) results[i] = PetscMax(results[i], reals[i]);
  if (combination == COMBINE_MIN_REALS)
    for (size_t i = 0; i < count; i++) results[i] = PetscMin(results[i], reals[i]);
  if (combination == COMBINE_SUM_INTEGERS)
    for (size_t i = 0; i < bytes / sizeof(PetscInt); i++) ((PetscInt *)to)[i] += ((const PetscInt *)from)[i];
}

/* Signed, because a leaf's index may be negative. */
SPECIALISED void CombinePairs(Transfer transfer, Combination combination, ptrdiff_t bytes, const char *from, char *to)
{
  for (PetscInt i = 0; i < transfer.count; i++)
    CombineBytes(combination, from + transfer.from[i] * bytes, to + transfer.to[i] * bytes, (size_t)bytes);
}

SPECIALISED void Combine(const Transfer *transfer, Combination combination, ptrdiff_t bytes, const char *from, char *to)
{
  for (PetscInt i = 0; i < transfer->run_count; i++) {
    const Run run = transfer->runs[i];

    CombineBytes(combination, from + run.from * bytes, to + run.to * bytes, (size_t)(run.count * bytes));
  }
  if (!transfer->from) return;
  /* The common sizes get loops with no call inside. */
  if (bytes == 4) CombinePairs(*transfer, combination, 4, from, to);
  else if (bytes == 8) CombinePairs(*transfer, combination, 8, from, to);
  else if (bytes == 16) CombinePairs(*transfer, combination, 16, from, to);
  else CombinePairs(*transfer, combination, bytes, from, to);
}

void TransferCopy(const Transfer *transfer, size_t item_bytes, const char *from, char *to)
{
  Combine(transfer, COMBINE_REPLACE, (ptrdiff_t)item_bytes, from, to);
}

PetscErrorCode TransferCombine(const Transfer *transfer, const Operation *operation, const char *from, char *to)
{
  const Combination combination = operation->combination;
  const ptrdiff_t   bytes       = (ptrdiff_t)operation->item_bytes;

  PetscFunctionBegin;
  if (combination == COMBINE_REPLACE) TransferCopy(transfer, (size_t)bytes, from, to);
  else if (combination == COMBINE_SUM_REALS) Combine(transfer, COMBINE_SUM_REALS, bytes, from, to);
  else if (combination == COMBINE_SUM_INTEGERS) Combine(transfer, COMBINE_SUM_INTEGERS, bytes, from, to);
  else if (combination == COMBINE_MAX_REALS) Combine(transfer, COMBINE_MAX_REALS, bytes, from, to);
  else if (combination == COMBINE_MIN_REALS) Combine(transfer, COMBINE_MIN_REALS, bytes, from, to);
  if (combination == COMBINE_SUM_REALS) PetscCall(PetscLogFlops((double)transfer->count * (double)operation->width));
  PetscFunctionReturn(PETSC_SUCCESS);
}
