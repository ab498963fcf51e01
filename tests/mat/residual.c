static const char help[] = "MatResidual() in one pass, on seeded random matrices in every format.\n";

#include <nodeaware.h>

#include "support/matrices.h"
#include "support/paths.h"

enum {
  ROUNDINGS = 2000
};

static PetscErrorCode CountSecondPasses(int *count)
{
  PetscLogEvent      event;
  PetscEventPerfInfo info;

  PetscCall(PetscLogEventGetId("VecAYPX", &event));
  PetscCall(PetscLogEventGetPerfInfo(PETSC_DETERMINE, event, &info));
  *count = info.count;
  return PETSC_SUCCESS;
}

static PetscErrorCode CheckResidual(Mat A, Vec b, Vec x, Vec r, int second_passes, Vec expected, const char what[])
{
  int before = 0, after = 0;

  PetscCall(VecSet(r, NAN));
  PetscCall(CountSecondPasses(&before));
  PetscCall(MatResidual(A, b, x, r));
  PetscCall(CountSecondPasses(&after));
  Expect(after - before == second_passes, "%s: %d second passes", what, after - before);
  return ExpectElements(r, expected, ROUNDINGS, what);
}

static PetscErrorCode MultiplyByZero(Mat A, Vec x, Vec y)
{
  return VecZeroEntries(y);
}

static PetscErrorCode CheckSeed(uint64_t seed)
{
  Mat stock, A;
  Vec x, b, r, expected, first;

  PetscFunctionBegin;
  PetscCall(CreateRandomMatrix(PETSC_COMM_WORLD, seed, &stock));
  PetscCall(MatCreateVecs(stock, &x, &b));
  PetscCall(MatCreateVecs(stock, NULL, &r));
  PetscCall(VecDuplicate(r, &expected));
  PetscCall(VecDuplicate(r, &first));
  PetscCall(FillRandomly(x, seed));
  PetscCall(FillRandomly(b, seed + 1));
  PetscCall(MatResidual(stock, b, x, expected));
  for (KernelSet set = KERNELS_REFERENCE; set < KERNELS_COUNT; set++) {
    for (int format = MAT_DISTDIAG_FORMAT_CSR; format <= MAT_DISTDIAG_FORMAT_SORTED; format++) {
      PetscCall(ConvertWith(stock, set, MatDistDiagFormats[format], &A));
      PetscCall(CheckResidual(A, b, x, r, 0, expected, MatDistDiagFormats[format]));
      if (format == MAT_DISTDIAG_FORMAT_CSR) PetscCall(VecCopy(r, first));
      else PetscCall(ExpectElements(r, first, 0, MatDistDiagFormats[format]));
      PetscCall(MatSetOperation(A, MATOP_MULT, (void (*)(void))MultiplyByZero));
      PetscCall(CheckResidual(A, b, x, r, 1, b, "the program's own product"));
      PetscCall(MatDestroy(&A));
    }
  }
  Vec *made[] = {&x, &b, &r, &expected, &first};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(made); i++) PetscCall(VecDestroy(made[i]));
  PetscCall(MatDestroy(&stock));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscLogDefaultBegin());
  PetscCall(NodeAwareInitializePackage());
  for (uint64_t seed = 0; seed < 12; seed++) PetscCall(CheckSeed(100 * (uint64_t)PetscGlobalSize + seed));
  return FinishChecks();
}
