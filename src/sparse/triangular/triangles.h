/* A packed lower and upper triangle, for incomplete factors and for SOR. */
#pragma once

#include "sparse/triangular/layouts.h"

typedef struct {
  CsrMatrix csr;
  Holding   holding;
  PetscInt  entry_count;              /* with U's, for LU */
  PetscReal omega;                    /* 1 for factors */
  PetscInt  inode_count, inode_limit; /* 0 unless SOR relaxes PETSc's inodes as blocks */
  bool      is_forced;                /* packs even where that is slower */
} TriangleSource;

/* Starts as zero. */
typedef struct {
  const Executor *executor;
  Halves          halves;
  uint8_t        *inodes;
  PackedTriangle  both[2];    /* with one half in groups, the upper one serves as the lower too */
  bool            is_refused; /* the pattern suits no layout */
} Triangles;

/* Packs the values, and the first time lays out the pattern, which must then stay until TrianglesDestroy().
   Leaves *made false if memory is short, a pivot is unsafe, or PETSc's own loops would be faster. */
PetscErrorCode TrianglesPack(const TriangleSource *source, const Executor *executor, Triangles *triangles, bool *made);
PetscErrorCode TrianglesDestroy(Triangles *triangles);

/* Packing takes about as long as it saves in this many solves or sweeps. */
static inline int64_t TrianglesSolvesToRepay(const Triangles *triangles)
{
  return triangles->is_refused ? INT64_MAX : triangles->both[UPPER].layout ? 5 : 8;
}

/* These give false if x is not finite, which may then differ from PETSc's. b may be x.
   The first solves with one triangle, and takes its pivots for a scale of 0. The second solves with both, as factors. */
bool TrianglesSubstitute(const Triangles *triangles, bool upper, Substitution task);
bool TrianglesSolve(const Triangles *triangles, const PetscScalar b[], PetscScalar x[]);

/* For -info. */
const char *TrianglesLayoutName(const Triangles *triangles);
