/* Intel MKL's inspector-executor product, as a peer for the benchmarks. It is loaded at run time. */
#pragma once

#include <petscmat.h>

/* A copy of a parallel AIJ matrix whose diagonal blocks multiply by MKL, from the libmkl_rt at this path. */
PetscErrorCode CreateMklCopy(const char library[], Mat aij, Mat *copy);
