/* Checks a device's library against the reference executor and plain loops. It needs neither PETSc nor MPI. */
#pragma once

#include "device/backend.h"

extern const Device *device;
extern Allocator     allocator;

#define TRY(call)                  Require(device->call, #call)
#define LAUNCH(kernel, count, ...) TRY(kernel(__VA_ARGS__, count, STREAM_MAIN))
void Require(Failure failure, const char what[]);

/* An array on both sides. All are freed by FreeArrays(). */
typedef struct {
  void  *host, *device;
  size_t bytes;
} Twin;

Twin RandomScalars(size_t count);
/* Zeroed on the host. */
Twin NewTwin(size_t bytes);
void Upload(Twin twin);
void FreeArrays(void);

/* Counts a check: the device's scalars are the host's, to within this many roundings of the largest. */
void ExpectSame(Twin twin, double roundings, const char what[]);
void Skip(const char what[]);
void Expect(bool condition, const char what[]);

/* The 7-point stencil on a cube with random values, or one of its triangles with a heavy diagonal. */
typedef struct {
  Twin      starts, columns, values;
  CsrMatrix host, device;
  size_t    entry_count;
} Cube;

Cube CreateCube(KernelIndex size, SparseUse use);

void CheckOperations(void);
void TimeOperations(void);
