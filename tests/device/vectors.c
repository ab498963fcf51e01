static const char help[] = "Applies the same random operations to vectors on the device and to PETSc's own.\n";

#include <nodeaware.h>

#include "support/matrices.h"

enum {
  VECTORS = 12,
  STEPS   = 1500
};

static PetscErrorCode WriteOnHost(Vec v[], PetscInt kind, PetscScalar a, PetscScalar *result)
{
  PetscScalar *array, own[64];
  PetscInt     count, first;
  IS           indices;
  Vec          part;

  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(v[0], &count));
  PetscCall(VecGetOwnershipRange(v[0], &first, NULL));
  if (kind == 0) {
    /* The device works on a vector whose array is out. */
    PetscCall(VecGetArray(v[0], &array));
    PetscCall(VecAXPY(v[0], a, v[1]));
    for (PetscInt i = 0; i < count; i++) array[i] += a;
    PetscCall(VecRestoreArray(v[0], &array));
  } else if (kind == 1) {
    for (PetscInt i = 0; i < count; i++) own[i] = a + i;
    PetscCall(VecPlaceArray(v[0], own));
    PetscCall(VecAXPY(v[0], a, v[1]));
    PetscCall(VecAXPY(v[2], a, v[0]));
    *result = count ? own[count - 1] : 0;
    PetscCall(VecResetArray(v[0]));
  } else if (kind == 2) {
    PetscCall(VecSetValue(v[0], 1, a, ADD_VALUES));
    PetscCall(VecAssemblyBegin(v[0]));
    PetscCall(VecAssemblyEnd(v[0]));
  } else if (kind == 3) {
    PetscCall(PetscCalloc1(count, &array));
    PetscCall(VecReplaceArray(v[0], array));
  } else {
    PetscCall(ISCreateStride(PETSC_COMM_WORLD, count / 2, first, kind - 3, &indices));
    PetscCall(VecGetSubVector(v[0], indices, &part));
    PetscCall(VecDot(v[0], v[1], result));
    PetscCall(VecScale(part, a));
    PetscCall(VecRestoreSubVector(v[0], indices, &part));
    PetscCall(ISDestroy(&indices));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Both sets get a copy of the same random state. */
static PetscErrorCode Step(Random random, Vec all[], PetscScalar *result)
{
  const PetscInt kind = RandomBelow(&random, 26), first = RandomBelow(&random, VECTORS);
  PetscScalar    a[VECTORS];
  PetscReal      norms[2] = {0};
  Vec            v[VECTORS];

  PetscFunctionBegin;
  for (int i = 0; i < VECTORS; i++) {
    v[i] = all[(first + i) % VECTORS];
    a[i] = RandomBelow(&random, 4) ? RandomSigned(&random) + PetscSqrtScalar(-PetscDefined(USE_COMPLEX)) / 3
                                   : RandomBelow(&random, 2);
  }
  *result = 0;
  if (kind == 0) PetscCall(VecSet(v[0], a[0]));
  if (kind == 1) PetscCall(VecScale(v[0], a[0]));
  if (kind == 2) PetscCall(VecShift(v[0], a[0]));
  if (kind == 3) PetscCall(VecCopy(v[1], v[0]));
  if (kind == 4) PetscCall(VecAXPY(v[0], a[0], v[1]));
  if (kind == 5) PetscCall(VecAYPX(v[0], a[0], v[1]));
  if (kind == 6) PetscCall(VecAXPBY(v[0], a[0], a[1], v[1]));
  if (kind == 7) PetscCall(VecWAXPY(v[0], a[0], v[1], v[2]));
  if (kind == 8) PetscCall(VecAXPBYPCZ(v[0], a[0], a[1], a[2], v[1], v[2]));
  if (kind == 9) PetscCall(VecMAXPY(v[0], VECTORS - 1, a, v + 1));
  if (kind == 10) PetscCall(VecMAXPBY(v[0], 3, a, a[3], v + 1));
  if (kind == 11) PetscCall(VecPointwiseMult(v[0], v[0], v[1]));
  if (kind == 12) PetscCall(VecSet(v[1], a[0]));
  if (kind == 12) PetscCall(VecPointwiseDivide(v[0], v[2], v[1]));
  if (kind == 13) PetscCall((a[0] == 1 ? VecTDot : VecDot)(v[0], v[1], result));
  if (kind == 14) PetscCall((a[0] == 1 ? VecMTDot : VecMDot)(v[0], VECTORS, v, a));
  if (kind == 14) *result = a[1] + a[VECTORS - 1];
  if (kind == 15) PetscCall(VecDotNorm2(v[0], v[1], result, norms));
  if (kind == 16) PetscCall(VecNorm(v[0], SoundNorm(RandomBelow(&random, NORM_1_AND_2 + 1)), norms));
  if (kind == 17) PetscCall(VecSum(v[0], result));
  if (kind == 18) PetscCall(VecSwap(v[0], v[1]));
  if (kind == 19) {
    PetscCall(VecDotBegin(v[0], v[1], result));
    PetscCall(VecNormBegin(v[2], NORM_2, norms));
    PetscCall(VecDotEnd(v[0], v[1], result));
    PetscCall(VecNormEnd(v[2], NORM_2, norms));
  }
  if (kind >= 20) PetscCall(WriteOnHost(v, kind - 20, a[0], result));
  *result += norms[0] + 2 * norms[1];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(const char prefix[], VecType type, Vec **v)
{
  Vec model;

  PetscFunctionBegin;
  PetscCall(VecCreate(PETSC_COMM_WORLD, &model));
  PetscCall(VecSetOptionsPrefix(model, prefix));
  PetscCall(VecSetSizes(model, PetscGlobalRank == 1 ? 0 : 37, PETSC_DETERMINE));
  PetscCall(VecSetType(model, type));
  PetscCall(VecSetFromOptions(model));
  /* One by one, since PETSc's own cannot replace the array of several. */
  PetscCall(PetscMalloc1(VECTORS, v));
  for (int i = 0; i < VECTORS; i++) PetscCall(VecDuplicate(model, &(*v)[i]));
  PetscCall(VecDestroy(&model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  Vec        *sets[2];
  PetscScalar results[2];
  PetscInt64  uploaded;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(Create("stock_", VECSTANDARD, &sets[0]));
  PetscCall(Create("ours_", VECPENCIL, &sets[1]));
  for (uint64_t step = 0; step < STEPS; step++) {
    /* Anew now and then, before rounding errors grow. */
    for (int i = 0; step % 15 == 0 && i < 2 * VECTORS; i++)
      PetscCall(FillRandomly(sets[i % 2][i / 2], step + (uint64_t)i / 2));
    for (int set = 0; set < 2; set++) PetscCall(Step((Random){step}, sets[set], &results[set]));
    Expect(PetscAbsScalar(results[0] - results[1]) <= 1e-9 * (1 + PetscAbsScalar(results[0])), "Step %d differs",
           (int)step);
    for (int i = 0; step % 15 == 14 && i < VECTORS; i++) {
      PetscReal norm, error;

      PetscCall(VecNorm(sets[0][i], NORM_2, &norm));
      PetscCall(VecAXPY(sets[0][i], -1, sets[1][i]));
      PetscCall(VecNorm(sets[0][i], NORM_2, &error));
      Expect(error <= 1e-10 * (1 + norm), "Vector %d differs after step %d", i, (int)step);
    }
  }
  PetscCall(NodeAwareGetDeviceTraffic(&uploaded, NULL, NULL));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt64_FMT " bytes uploaded\n", uploaded));
  for (int set = 0; set < 2; set++) PetscCall(VecDestroyVecs(VECTORS, &sets[set]));
  return FinishChecks();
}
