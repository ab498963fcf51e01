#include "io/vector_file.h"

#include "io/input_error.h"
#include "io/petsc_binary.h"
#include "io/words.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
  CHUNK_VALUES = 1 << 16 /* bounds the memory of rank 0 */
};

/* Rank 0's output. After a fault it goes on receiving, since the other ranks are still sending. */
typedef struct {
  FILE     *stream;
  PetscBool is_text;
  int       fault; /* the first errno */
} Writer;

static int ProbeForWriting(const char *path)
{
  struct stat facts;
  const int   existed = lstat(path, &facts) == 0;
  FILE       *stream  = fopen(path, "ab");

  if (!stream) return errno;
  (void)fclose(stream);
  if (!existed) (void)unlink(path);
  return 0;
}

PetscErrorCode VectorFileCheckWritable(MPI_Comm comm, const char *path)
{
  PetscMPIInt rank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  const int fault = rank == 0 ? ProbeForWriting(path) : 0;
  CheckInput(comm, !fault, "%s: cannot write: %s", path, strerror(fault));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void NoteOutcome(Writer *writer, int succeeded)
{
  if (!succeeded && !writer->fault) writer->fault = errno ? errno : EIO;
}

static PetscErrorCode WriteHeader(Writer *writer, PetscInt length)
{
  PetscInt header[] = {BINARY_VECTOR_ID, length};

  PetscFunctionBegin;
  if (writer->is_text) {
    NoteOutcome(writer, fprintf(writer->stream, "%%%%MatrixMarket matrix array %s general\n%" PetscInt_FMT " 1\n",
                                PetscDefined(USE_COMPLEX) ? "complex" : "real", length) > 0);
  } else {
    if (!PetscBinaryBigEndian()) PetscCall(PetscByteSwap(header, PETSC_INT, 2));
    NoteOutcome(writer, fwrite(header, sizeof(header), 1, writer->stream) == 1);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Seventeen digits read back as the same double. */
static int PrintValue(FILE *stream, PetscScalar value)
{
  const double real = (double)PetscRealPart(value), imaginary = (double)PetscImaginaryPart(value);

  return PetscDefined(USE_COMPLEX) ? fprintf(stream, "%.17g %.17g\n", real, imaginary)
                                   : fprintf(stream, "%.17g\n", real);
}

/* Spoils the values. */
static PetscErrorCode WriteValues(Writer *writer, PetscMPIInt count, PetscScalar values[])
{
  PetscFunctionBegin;
  if (writer->fault) PetscFunctionReturn(PETSC_SUCCESS);
  if (writer->is_text) {
    for (PetscMPIInt i = 0; i < count; i++) NoteOutcome(writer, PrintValue(writer->stream, values[i]) > 0);
  } else {
    if (!PetscBinaryBigEndian()) PetscCall(PetscByteSwap(values, PETSC_SCALAR, count));
    NoteOutcome(writer, fwrite(values, sizeof(PetscScalar), (size_t)count, writer->stream) == (size_t)count);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReceiveAndWrite(MPI_Comm comm, PetscMPIInt tag, const char *path, const PetscInt ranges[],
                                      const PetscScalar values[], Writer *writer)
{
  const char  *suffix = strrchr(path, '.');
  PetscScalar *chunk;
  PetscMPIInt  size;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(PetscMalloc1(CHUNK_VALUES, &chunk));
  writer->is_text = (PetscBool)(suffix && WordIs((Text){suffix, suffix + strlen(suffix)}, ".mtx"));
  writer->stream  = fopen(path, "wb");
  NoteOutcome(writer, writer->stream != NULL);
  if (writer->stream) PetscCall(WriteHeader(writer, ranges[size]));
  for (PetscMPIInt rank = 0; rank < size; rank++) {
    for (PetscInt64 first = ranges[rank]; first < ranges[rank + 1]; first += CHUNK_VALUES) {
      const PetscMPIInt count = (PetscMPIInt)PetscMin(CHUNK_VALUES, ranges[rank + 1] - first);

      if (rank == 0) PetscCall(PetscArraycpy(chunk, values + first, count));
      else PetscCallMPI(MPI_Recv(chunk, count, MPIU_SCALAR, rank, tag, comm, MPI_STATUS_IGNORE));
      if (writer->stream) PetscCall(WriteValues(writer, count, chunk));
    }
  }
  if (writer->stream) NoteOutcome(writer, fclose(writer->stream) == 0);
  PetscCall(PetscFree(chunk));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VectorFileWrite(MPI_Comm comm, const char *path, const PetscInt ranges[], const PetscScalar values[])
{
  Writer      writer = {0};
  MPI_Comm    inner;
  PetscMPIInt rank, tag;

  PetscFunctionBegin;
  PetscCall(PetscCommDuplicate(comm, &inner, &tag));
  PetscCallMPI(MPI_Comm_rank(inner, &rank));
  if (rank == 0) {
    PetscCall(ReceiveAndWrite(inner, tag, path, ranges, values, &writer));
  } else {
    const PetscInt length = ranges[rank + 1] - ranges[rank];

    /* Synchronous sends, so that the chunks of all ranks cannot pile up on rank 0. */
    for (PetscInt64 first = 0; first < length; first += CHUNK_VALUES) {
      const PetscMPIInt count = (PetscMPIInt)PetscMin(CHUNK_VALUES, length - first);
      PetscCallMPI(MPI_Ssend(values + first, count, MPIU_SCALAR, 0, tag, inner));
    }
  }
  PetscCall(PetscCommDestroy(&inner));
  CheckInput(comm, !writer.fault, "%s: cannot write: %s", path, strerror(writer.fault));
  PetscFunctionReturn(PETSC_SUCCESS);
}
