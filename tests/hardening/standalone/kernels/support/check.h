/* Stands in for PETSc and the tests' support, so that the twins of tests/vec run on a processor that has neither. */
#pragma once

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/executor.h"

typedef int PetscErrorCode;

#define Expect(condition, ...) ((condition) ? (void)0 : (printf(__VA_ARGS__), puts(""), exit(EXIT_FAILURE)))

#define PETSC_SUCCESS                           0
#define PETSC_MACHINE_EPSILON                   DBL_EPSILON
#define PetscCall(call)                         Expect((call) == 0, "%s failed", #call)
#define PetscInitialize(argc, argv, file, help) ((void)(help), 0)

typedef struct {
  uint64_t state;
} Random;

static inline uint64_t RandomBits(Random *random)
{
  random->state = random->state * 6364136223846793005U + 1442695040888963407U;
  return random->state >> 11;
}

static inline int RandomBelow(Random *random, int limit)
{
  return limit > 0 ? (int)((RandomBits(random) >> 21) % (uint64_t)limit) : 0;
}

static inline double RandomSigned(Random *random)
{
  return (double)RandomBits(random) * 0x1p-52 - 1.0;
}

/* Every difference from the reference passes through here. Two processors that round alike end with one digest. */
static uint64_t digest;

static inline double PetscAbsScalar(double difference)
{
  uint64_t bits;

  memcpy(&bits, &difference, sizeof(bits));
  digest = (digest ^ digest >> 32 ^ bits) * 0xd6e8feb86659fd93U;
  return fabs(difference);
}

/* A comparison shows nothing if both sides ran the same code. */
static inline int FinishChecks(void)
{
  const Executor *fast = ExecutorCpu(INSTRUCTIONS_AVX512), *plain = ExecutorReference();

#define ExpectOwn(member) Expect(fast->member != plain->member, "%s is the reference's", #member)
  ExpectOwn(multiply_csr);
  ExpectOwn(multiply_diagonal);
  ExpectOwn(multiply_sorted);
  ExpectOwn(multiply_panel);
  ExpectOwn(add_transposed_csr);
  ExpectOwn(triangles);
  ExpectOwn(blocks);
  ExpectOwn(sum);
  ExpectOwn(multiply_pointwise);
  ExpectOwn(dots);
  printf("%s agrees, with digest %016" PRIx64 "\n", fast->instruction_set, digest);
  return EXIT_SUCCESS;
}
