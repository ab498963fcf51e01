#include "support/paths.h"

#include <unistd.h>

static FILE *notes;
static long  forgotten;

PetscErrorCode ChooseKernels(KernelSet kernels)
{
  PetscCall(PetscOptionsSetValue(NULL, "-nodeaware_executor", kernels == KERNELS_REFERENCE ? "reference" : "cpu"));
  PetscCall(PetscOptionsSetValue(NULL, "-nodeaware_cpu_portable", kernels == KERNELS_PORTABLE ? "1" : "0"));
  return PetscOptionsSetValue(NULL, "-nodeaware_cpu_avx512", kernels == KERNELS_BEST ? "1" : "0");
}

bool HasTunedKernels(void)
{
#if defined(__x86_64__) && !PetscDefined(USE_COMPLEX) && PetscDefined(USE_REAL_DOUBLE)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#elif defined(__AARCH64EL__) && !PetscDefined(USE_COMPLEX) && PetscDefined(USE_REAL_DOUBLE)
  return true;
#else
  return false;
#endif
}

PetscErrorCode ConvertWith(Mat aij, KernelSet kernels, const char format[], Mat *A)
{
  PetscCall(ChooseKernels(kernels));
  PetscCall(PetscOptionsSetValue(NULL, "-mat_distdiag_format", format));
  PetscCall(MatConvert(aij, "distdiag", MAT_INITIAL_MATRIX, A));
  return PetscOptionsClearValue(NULL, "-mat_distdiag_format");
}

static PetscErrorCode CloseNotes(void)
{
  Expect(!fclose(notes), "Cannot close the notes");
  return PETSC_SUCCESS;
}

PetscErrorCode WatchNotes(void)
{
  char folder[] = "/tmp/nodeaware-notes-XXXXXX", name[64];

  PetscFunctionBegin;
  Expect(mkdtemp(folder), "No folder for the notes");
  PetscCall(PetscSNPrintf(name, sizeof(name), "%s/info", folder));
  PetscCall(PetscInfoSetFile(name, "w"));
  PetscCall(PetscInfoAllow(PETSC_TRUE));
  PetscCall(PetscSNPrintf(name, sizeof(name), "%s/info.%d", folder, PetscGlobalRank));
  notes = fopen(name, "r");
  Expect(notes && !unlink(name) && !rmdir(folder), "Cannot take over %s", name);
  PetscCall(PetscRegisterFinalize(CloseNotes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ForgetNotes(void)
{
  Expect(!fseek(notes, 0, SEEK_END), "Cannot seek in the notes");
  forgotten = ftell(notes);
  return PETSC_SUCCESS;
}

PetscErrorCode ExpectNote(const char phrase[], bool expected, const char what[])
{
  char line[512];
  bool found = false;

  Expect(!fseek(notes, forgotten, SEEK_SET), "Cannot seek in the notes");
  while (fgets(line, sizeof(line), notes)) found |= strstr(line, phrase) != NULL;
  Expect(found == expected, "%s: -info %s \"%s\"", what, found ? "says" : "does not say", phrase);
  return PETSC_SUCCESS;
}

static bool HaveSameBits(const PetscScalar *left, const PetscScalar *right)
{
  return !memcmp((const char *)left, (const char *)right, sizeof(*left)) ||
         (PetscIsNanScalar(*left) && PetscIsNanScalar(*right));
}

PetscErrorCode ExpectElements(Vec y, Vec expected, int roundings, const char what[])
{
  const PetscScalar *left, *right;
  PetscInt           count;
  PetscReal          size = 0;

  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(y, &count));
  PetscCall(VecGetArrayRead(y, &left));
  PetscCall(VecGetArrayRead(expected, &right));
  for (PetscInt i = 0; roundings && i < count; i++)
    if (PetscAbsScalar(right[i]) > size && !PetscIsInfOrNanScalar(right[i])) size = PetscAbsScalar(right[i]);
  for (PetscInt i = 0; i < count; i++) {
    const bool agrees = roundings ? PetscAbsScalar(left[i] - right[i]) <= roundings * PETSC_MACHINE_EPSILON * size ||
                                        (PetscIsInfOrNanScalar(left[i]) && PetscIsInfOrNanScalar(right[i]))
                                  : HaveSameBits(&left[i], &right[i]);

    Expect(agrees, "%s: element %" PetscInt_FMT " is %.17g, not %.17g", what, i, (double)PetscRealPart(left[i]),
           (double)PetscRealPart(right[i]));
  }
  PetscCall(VecRestoreArrayRead(y, &left));
  PetscCall(VecRestoreArrayRead(expected, &right));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CountOtherElements(Vec y, Vec other, PetscInt *count)
{
  const PetscScalar *left, *right;
  PetscInt           length;

  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(y, &length));
  PetscCall(VecGetArrayRead(y, &left));
  PetscCall(VecGetArrayRead(other, &right));
  *count = 0;
  for (PetscInt i = 0; i < length; i++) *count += !HaveSameBits(&left[i], &right[i]);
  PetscCall(VecRestoreArrayRead(y, &left));
  PetscCall(VecRestoreArrayRead(other, &right));
  PetscFunctionReturn(PETSC_SUCCESS);
}
