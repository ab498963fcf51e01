/* Reads a Matrix Market file from start to end. Nothing here is collective. */
#pragma once

#include "io/entry.h"
#include "io/source.h"

typedef enum {
  FIELD_REAL,
  FIELD_UNSIGNED, /* SciPy's addition to the format */
  FIELD_COMPLEX,
  FIELD_PATTERN
} Field;

typedef struct {
  Source    *source; /* borrowed */
  Shape      shape;
  Field      field;
  PetscBool  is_array;
  PetscInt64 promised, seen; /* data lines */
  PetscInt   row, column;    /* where an array's next value belongs */
  PetscInt64 last_line[2];   /* of an entry below the diagonal, and of one above it */
} MatrixMarket;

PetscErrorCode MatrixMarketBegin(MatrixMarket *reader, Source *source);

/* Gives up to capacity entries, which is at least 2. Gives none once the whole file has proved sound. */
PetscErrorCode MatrixMarketRead(MatrixMarket *reader, PetscInt capacity, Entry entries[], PetscInt *count);
