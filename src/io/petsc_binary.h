/* Reads a Mat or Vec of a PETSc binary file, trusting nothing in it. Nothing here is collective. */
#pragma once

#include "io/entry.h"
#include "io/source.h"

/* The first integer of an object in a file. PETSc defines these in headers above its Sys layer. */
enum {
  BINARY_VECTOR_ID = 1211214,
  BINARY_MATRIX_ID = 1211216
};

/* A sparse matrix is stored as all row lengths, all columns, then all values: each gets a stream of its own. */
typedef struct {
  Source    *values; /* borrowed */
  Source     lengths, columns;
  Shape      shape;
  int        integer_bytes;
  PetscBool  is_dense, is_complex;
  PetscInt64 promised, seen;
  PetscInt64 end; /* the offset of the next object */
  PetscInt   row;
  PetscInt64 left_in_row;
} BinaryReader;

/* The width of the integers, if these are the first bytes of a PETSc object, or else 0. */
int BinaryReaderRecognize(const unsigned char bytes[], size_t available);

/* Starts on the object at an offset. The reader starts zeroed, and needs ending even if this fails. */
PetscErrorCode BinaryReaderBegin(BinaryReader *reader, Source *source, PetscInt64 offset);
PetscErrorCode BinaryReaderEnd(BinaryReader *reader);

/* Gives up to capacity entries, and none at the end of the object. */
PetscErrorCode BinaryReaderRead(BinaryReader *reader, PetscInt capacity, Entry entries[], PetscInt *count);
