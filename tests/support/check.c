#include "support/check.h"

/* A 64-bit counter through a multiply-and-shift mixer, so that neighbouring seeds give unrelated streams. */
uint64_t RandomBits(Random *random)
{
  uint64_t bits = random->state += 0x9e3779b97f4a7c15U;

  bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93U;
  bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93U;
  return bits ^ (bits >> 32);
}

PetscInt RandomBelow(Random *random, PetscInt limit)
{
  return limit > 0 ? (PetscInt)(RandomBits(random) % (uint64_t)limit) : 0;
}

double RandomSigned(Random *random)
{
  return (double)(RandomBits(random) >> 11) * 0x1p-52 - 1.0;
}

NormType SoundNorm(PetscInt type)
{
  /* PETSc 3.22.3 gives a wrong Frobenius norm of a parallel vector. */
  return PETSC_VERSION_LT(3, 22, 5) && type == NORM_FROBENIUS ? NORM_2 : (NormType)type;
}

PetscErrorCode LargestMagnitude(Vec x, PetscReal *largest)
{
  PetscFunctionBegin;
  PetscCall(VecNorm(x, NORM_1, largest));
  if (!PetscIsNanReal(*largest)) PetscCall(VecNorm(x, NORM_INFINITY, largest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FinishChecks(void)
{
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "all checks passed\n"));
  return PetscFinalize();
}

PetscErrorCode RunNamedCase(const NamedCase cases[])
{
  char name[64] = "";

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-case", name, sizeof(name), NULL));
  while (cases->name && strcmp(name, cases->name) != 0) cases++;
  Expect(cases->name, "No case is named '%s'", name);
  PetscCall(cases->run());
  PetscFunctionReturn(PETSC_SUCCESS);
}
