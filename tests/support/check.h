/* Assertions and seeded random numbers for the C tests. */
#pragma once

#include "base/compat.h"
#include <petscvec.h>
#include <stdbool.h>
#include <stdint.h>

#define Expect(condition, ...) PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_PLIB, __VA_ARGS__)

/* An error empties the stack that a debugging PETSc checks, so a test that goes on after one puts it back. */
#if PetscDefined(USE_DEBUG)
  #define KeepingStack(call)                                                                                           \
    __extension__({                                                                                                    \
      const PetscStack     stack_  = petscstack;                                                                       \
      const PetscErrorCode result_ = (call);                                                                           \
      petscstack                   = stack_;                                                                           \
      result_;                                                                                                         \
    })
#else
  #define KeepingStack(call) (call)
#endif

/* Runs a call that must fail with the given code, and keeps its traceback off the screen. */
#define ExpectError(code, call)                                                                                        \
  do {                                                                                                                 \
    PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));                                                   \
    const PetscErrorCode returned_ = KeepingStack(call);                                                               \
    PetscCall(PetscPopErrorHandler());                                                                                 \
    Expect(returned_ == (code), "%s returned %d, not %s", #call, (int)returned_, #code);                               \
  } while (0)

/* The same numbers for the same seed on every rank and platform. */
typedef struct {
  uint64_t state;
} Random;

uint64_t RandomBits(Random *random);
PetscInt RandomBelow(Random *random, PetscInt limit);
double   RandomSigned(Random *random); /* in [-1, 1) */

/* The norm of this number, or an equal one where PETSc gets it wrong. */
NormType SoundNorm(PetscInt type);

/* The infinity norm, or NaN if an entry is. VecNorm() may lose that in the maximum over the ranks. */
PetscErrorCode LargestMagnitude(Vec x, PetscReal *largest);

typedef struct {
  const char *name;
  PetscErrorCode (*run)(void);
} NamedCase;

#define NAMED(run) ((NamedCase){#run, run})

/* Runs the one that -case names. The list ends with a zeroed one. */
PetscErrorCode RunNamedCase(const NamedCase cases[]);

/* Prints the line that the test runner looks for, and finalizes PETSc. */
PetscErrorCode FinishChecks(void);
