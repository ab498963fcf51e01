/* A matrix or vector file in any format. Rank 0 streams it in bounded chunks to the ranks that own the rows.
   Every call is collective, and reports a fault in the file as INPUT_ERROR on all ranks. */
#pragma once

#include "io/entry.h"

typedef struct MatrixFile MatrixFile;

/* One rank's entries in the order of the file, repeats included. */
typedef struct {
  PetscCount   count;
  PetscInt    *rows, *columns;
  PetscScalar *values;
} LocalEntries;

/* Reads the header. The path must outlive the file. */
PetscErrorCode MatrixFileOpen(MPI_Comm comm, const char *path, MatrixFile **file, Shape *shape);
PetscErrorCode MatrixFileClose(MatrixFile **file);

/* Moves to the vector that Shape.vector_follows announced. */
PetscErrorCode MatrixFileAdvance(MatrixFile *file, Shape *shape);

/* Rank r gets rows ranges[r] to ranges[r + 1] - 1, of the transpose if asked. */
PetscErrorCode MatrixFileRead(MatrixFile *file, const PetscInt ranges[], PetscBool transpose, LocalEntries *entries);

/* Not collective. */
PetscErrorCode LocalEntriesDestroy(LocalEntries *entries);
