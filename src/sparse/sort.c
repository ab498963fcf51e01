/* A comparison sort would spend most of a symbolic product on branches that cannot be predicted. */
#include "sparse/sort.h"

enum {
  SHORT_LIST = 12, /* up to here, comparing all pairs is fastest */
  /* Looking at this many empty words costs about as much as placing one column by comparisons. */
  WORDS_PER_COLUMN = 16
};

static void SortByRank(PetscInt count, PetscInt columns[])
{
  PetscInt copy[SHORT_LIST];

  for (PetscInt i = 0; i < count; i++) copy[i] = columns[i];
  for (PetscInt i = 0; i < count; i++) {
    PetscInt rank = 0;

    for (PetscInt j = 0; j < count; j++) rank += copy[j] < copy[i];
    columns[rank] = copy[i];
  }
}

PetscErrorCode SortColumns(PetscInt count, PetscInt columns[], uint64_t bits[])
{
  PetscInt least = PETSC_INT_MAX, greatest = 0;

  if (count <= SHORT_LIST) {
    if (count > 1) SortByRank(count, columns);
    return PETSC_SUCCESS;
  }
  for (PetscInt i = 0; i < count; i++) {
    least    = PetscMin(least, columns[i]);
    greatest = PetscMax(greatest, columns[i]);
  }
  if ((greatest - least) / 64 / WORDS_PER_COLUMN > count) return PetscSortInt(count, columns);
  for (PetscInt i = 0; i < count; i++) bits[(size_t)columns[i] / 64] |= (uint64_t)1 << (size_t)columns[i] % 64;
  for (PetscInt word = least / 64; word <= greatest / 64; word++) {
    if (!bits[word]) continue;
    for (uint64_t rest = bits[word]; rest; rest &= rest - 1) *columns++ = word * 64 + __builtin_ctzll(rest);
    bits[word] = 0;
  }
  return PETSC_SUCCESS;
}
