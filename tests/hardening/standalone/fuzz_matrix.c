/* Any bytes, plain or gzip, are refused as a faulty file or give finite entries inside the shape. Nothing leaks. */
#include "fuzz.h"
#include "io/matrix_market.h"
#include "io/petsc_binary.h"

/* gcc, which lints this file, lacks the header. */
size_t __sanitizer_get_current_allocated_bytes(void); // NOLINT(bugprone-reserved-identifier,cert-dcl*)

enum {
  CHUNK_ENTRIES = 5 /* odd and small, so that mirrored pairs meet the end of a chunk */
};

static void CheckEntries(const Shape *shape, PetscInt count, const Entry entries[])
{
  Require(count >= 0 && count <= CHUNK_ENTRIES);
  for (PetscInt i = 0; i < count; i++) {
    Require(entries[i].row >= 0 && entries[i].row < shape->rows);
    Require(entries[i].column >= 0 && entries[i].column < shape->columns);
    Require(!PetscIsInfOrNanScalar(entries[i].value));
  }
}

static PetscErrorCode ReadText(Source *source)
{
  MatrixMarket reader;
  Entry        entries[CHUNK_ENTRIES];
  PetscInt     count;

  PetscCall(MatrixMarketBegin(&reader, source));
  do {
    PetscCall(MatrixMarketRead(&reader, CHUNK_ENTRIES, entries, &count));
    CheckEntries(&reader.shape, count, entries);
  } while (count);
  Require(reader.seen == reader.promised);
  return PETSC_SUCCESS;
}

static PetscErrorCode ReadBinary(Source *source, BinaryReader *reader)
{
  Entry    entries[CHUNK_ENTRIES];
  PetscInt count;

  do {
    PetscCall(BinaryReaderEnd(reader));
    PetscCall(BinaryReaderBegin(reader, source, reader->end));
    do {
      PetscCall(BinaryReaderRead(reader, CHUNK_ENTRIES, entries, &count));
      CheckEntries(&reader->shape, count, entries);
    } while (count);
  } while (reader->shape.vector_follows);
  return PETSC_SUCCESS;
}

static PetscErrorCode Read(Source *source, BinaryReader *binary)
{
  const unsigned char *bytes;
  size_t               available;

  PetscCall(SourceOpen(source, INPUT_PATH));
  PetscCall(SourcePeek(source, sizeof(int64_t), &bytes, &available));
  return BinaryReaderRecognize(bytes, available) ? ReadBinary(source, binary) : ReadText(source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
  /* Less than a source's buffer, and more than libc keeps for itself. */
  const size_t slack = 1 << 16, before = __sanitizer_get_current_allocated_bytes();
  Source       source = {0};
  BinaryReader binary = {0};

  WriteInput(data, size);
  const PetscErrorCode code = Read(&source, &binary);
  Require(code == PETSC_SUCCESS || code == PETSC_ERR_FILE_UNEXPECTED);
  Require(BinaryReaderEnd(&binary) == PETSC_SUCCESS && SourceClose(&source) == PETSC_SUCCESS);
  Require(__sanitizer_get_current_allocated_bytes() < before + slack);
  return 0;
}
