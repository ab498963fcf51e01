#include "io/petsc_binary.h"

enum {
  FIRST_OBJECT_ID = 1211211, /* PETSc numbers its kinds of object from here */
  LAST_OBJECT_ID  = 1211299,
  DENSE_MARK      = -1, /* in place of the number of entries */
  WIDEST_INTEGER  = 8
};

/* A signed big-endian integer. */
static PetscInt64 Decode(const unsigned char bytes[], int width)
{
  uint64_t bits = bytes[0] & 0x80 ? UINT64_MAX : 0;

  for (int i = 0; i < width; i++) bits = bits << 8 | bytes[i];
  return (PetscInt64)bits;
}

int BinaryReaderRecognize(const unsigned char bytes[], size_t available)
{
  for (int width = 4; width <= WIDEST_INTEGER && (size_t)width <= available; width *= 2) {
    const PetscInt64 id = Decode(bytes, width);
    if (id >= FIRST_OBJECT_ID && id <= LAST_OBJECT_ID) return width;
  }
  return 0;
}

static PetscErrorCode TakeBinaryInteger(const BinaryReader *reader, Source *source, PetscInt64 *number)
{
  const unsigned char *bytes;

  PetscFunctionBegin;
  PetscCall(SourceTake(source, (size_t)reader->integer_bytes, &bytes));
  *number = Decode(bytes, reader->integer_bytes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TakeScalar(const BinaryReader *reader, PetscScalar *value)
{
  const size_t         parts = reader->is_complex ? 2 : 1;
  const unsigned char *bytes;

  PetscFunctionBegin;
  PetscCall(SourceTake(reader->values, parts * sizeof(PetscReal), &bytes));
  *value = 0;
  PetscCall(PetscMemcpy(value, bytes, parts * sizeof(PetscReal)));
  if (!PetscBinaryBigEndian()) PetscCall(PetscByteSwap(value, PETSC_SCALAR, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TakeDimension(const BinaryReader *reader, PetscInt *dimension)
{
  PetscInt64 number;

  PetscFunctionBegin;
  PetscCall(TakeBinaryInteger(reader, reader->values, &number));
  CheckFile(reader->values, number >= 0, "the header is corrupt: it has a negative size");
  CheckFile(reader->values, number <= LARGEST_DIMENSION,
            "the size %" PetscInt64_FMT " is too large for this PETSc's indices", number);
  *dimension = (PetscInt)number;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Also moves the offset past the header. */
static PetscErrorCode ReadHeader(BinaryReader *reader, PetscInt64 *offset)
{
  Source              *source = reader->values;
  Shape               *shape  = &reader->shape;
  const unsigned char *bytes;
  size_t               available;
  PetscInt64           id;

  PetscFunctionBegin;
  PetscCall(SourceSeek(source, *offset));
  PetscCall(SourcePeek(source, WIDEST_INTEGER, &bytes, &available));
  reader->integer_bytes = BinaryReaderRecognize(bytes, available);
  CheckFile(source, reader->integer_bytes, "no PETSc object starts at byte %" PetscInt64_FMT, *offset);
  PetscCall(TakeBinaryInteger(reader, source, &id));
  CheckFile(source, id == BINARY_MATRIX_ID || id == BINARY_VECTOR_ID, "this PETSc object is not a Mat or a Vec");
  *shape           = (Shape){.columns = 1, .is_vector = (PetscBool)(id == BINARY_VECTOR_ID)};
  reader->promised = DENSE_MARK;
  PetscCall(TakeDimension(reader, &shape->rows));
  if (!shape->is_vector) {
    PetscCall(TakeDimension(reader, &shape->columns));
    PetscCall(TakeBinaryInteger(reader, source, &reader->promised));
  }
  *offset += (PetscInt64)(shape->is_vector ? 2 : 4) * reader->integer_bytes;
  CheckFile(source, reader->promised >= DENSE_MARK, "the header is corrupt: it has a negative number of entries");
  reader->is_dense = (PetscBool)(reader->promised == DENSE_MARK);

  /* These bounds also keep the offsets of the sections from overflowing. */
  const PetscInt64 most_values = source->capacity / (PetscInt64)sizeof(PetscReal);
  const PetscInt64 most_rows   = source->capacity / reader->integer_bytes;
  const PetscBool  fits = (PetscBool)(reader->is_dense ? !shape->rows || shape->columns <= most_values / shape->rows
                                                       : shape->rows <= most_rows && reader->promised <= most_values);
  CheckFile(source, fits, "the header promises more than the file can hold; it may be truncated");
  if (reader->is_dense) reader->promised = (PetscInt64)shape->rows * shape->columns;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckRowLengths(BinaryReader *reader)
{
  Source    *source = reader->values;
  PetscInt64 left   = reader->promised;

  PetscFunctionBegin;
  for (PetscInt row = 0; row < reader->shape.rows; row++) {
    PetscInt64 length;

    PetscCall(TakeBinaryInteger(reader, source, &length));
    CheckFile(source, length >= 0 && length <= left, "row %" PetscInt_FMT " has the corrupt length %" PetscInt64_FMT,
              row, length);
    left -= length;
  }
  CheckFile(source, left == 0, "the row lengths do not add up to the %" PetscInt64_FMT " entries in the header",
            reader->promised);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Finds whether the file reaches the reader's supposed end, and whether it stops or starts a new object there. */
static PetscErrorCode ProbeEnd(BinaryReader *reader, PetscBool *reached, PetscBool *clean)
{
  const unsigned char *bytes;
  size_t               available;

  PetscFunctionBegin;
  PetscCall(SourceSeek(reader->values, reader->end - 1));
  PetscCall(SourcePeek(reader->values, 1, &bytes, &available));
  *reached = (PetscBool)(available == 1);
  PetscCall(SourceTake(reader->values, available, &bytes));
  PetscCall(SourcePeek(reader->values, WIDEST_INTEGER, &bytes, &available));

  const int width              = BinaryReaderRecognize(bytes, available);
  *clean                       = (PetscBool)(*reached && (available == 0 || width));
  reader->shape.vector_follows = (PetscBool)(width && Decode(bytes, width) == BINARY_VECTOR_ID);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The format does not record its scalar type, so only the length of the values tells real from complex. */
static PetscErrorCode FindScalarType(BinaryReader *reader, PetscInt64 values_offset)
{
  const Source    *source     = reader->values;
  const PetscInt64 real_bytes = reader->promised * (PetscInt64)sizeof(PetscReal);
  PetscBool        reached, clean;

  PetscFunctionBegin;
  reader->end = values_offset + real_bytes;
  PetscCall(ProbeEnd(reader, &reached, &clean));
  if (clean) PetscFunctionReturn(PETSC_SUCCESS);
  CheckFile(source, reached, "the file is truncated, or of lower precision: it should reach byte %" PetscInt64_FMT,
            reader->end);
  reader->end += real_bytes;
  PetscCall(ProbeEnd(reader, &reached, &clean));
  CheckFile(source, clean, "the file is truncated or corrupt: its length fits neither real nor complex values");
  CheckFile(source, PetscDefined(USE_COMPLEX),
            "the values are complex, or of higher precision, but this PETSc is built for real scalars");
  reader->is_complex = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BinaryReaderBegin(BinaryReader *reader, Source *source, PetscInt64 offset)
{
  PetscFunctionBegin;
  *reader = (BinaryReader){.values = source, .row = -1};
  CheckFile(source, source->seekable, "PETSc binary cannot be read from a pipe");
  PetscCall(ReadHeader(reader, &offset));
  if (!reader->is_dense) {
    PetscCall(CheckRowLengths(reader));
    PetscCall(SourceOpen(&reader->lengths, source->path));
    PetscCall(SourceSeek(&reader->lengths, offset));
    offset += (PetscInt64)reader->shape.rows * reader->integer_bytes;
    PetscCall(SourceOpen(&reader->columns, source->path));
    PetscCall(SourceSeek(&reader->columns, offset));
    offset += reader->promised * reader->integer_bytes;
  }
  PetscCall(FindScalarType(reader, offset));
  PetscCall(SourceSeek(source, offset));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BinaryReaderEnd(BinaryReader *reader)
{
  PetscFunctionBegin;
  PetscCall(SourceClose(&reader->lengths));
  PetscCall(SourceClose(&reader->columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadEntry(BinaryReader *reader, Entry *entry)
{
  const PetscInt columns = reader->shape.columns;

  PetscFunctionBegin;
  while (reader->left_in_row == 0) {
    reader->row++;
    if (reader->is_dense) reader->left_in_row = columns;
    else PetscCall(TakeBinaryInteger(reader, &reader->lengths, &reader->left_in_row));
  }
  PetscInt64 column = columns - reader->left_in_row--;
  if (!reader->is_dense) PetscCall(TakeBinaryInteger(reader, &reader->columns, &column));
  CheckFile(reader->values, column >= 0 && column < columns,
            "row %" PetscInt_FMT " has the column index %" PetscInt64_FMT ", out of range 0 to %" PetscInt_FMT,
            reader->row, column, columns - 1);
  entry->row    = reader->row;
  entry->column = (PetscInt)column;
  PetscCall(TakeScalar(reader, &entry->value));
  CheckFile(reader->values, !PetscIsInfOrNanScalar(entry->value),
            "row %" PetscInt_FMT " has a value that is not finite", reader->row);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BinaryReaderRead(BinaryReader *reader, PetscInt capacity, Entry entries[], PetscInt *count)
{
  PetscFunctionBegin;
  *count = (PetscInt)PetscMin(capacity, reader->promised - reader->seen);
  for (PetscInt i = 0; i < *count; i++) PetscCall(ReadEntry(reader, &entries[i]));
  reader->seen += *count;
  PetscFunctionReturn(PETSC_SUCCESS);
}
