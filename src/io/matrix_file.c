#include "io/matrix_file.h"

#include <unistd.h>

#include "base/list.h"
#include "io/input_error.h"
#include "io/matrix_market.h"
#include "io/petsc_binary.h"

enum {
  CHUNK_ENTRIES    = 1 << 16, /* about a megabyte: hides the cost of the collectives, and stays in cache */
  LARGE_ENTRIES    = 1 << 20, /* which take a noticeable time to read */
  MESSAGE_BYTES    = PETSC_MAX_PATH_LEN + 256,
  TAR_MAGIC_OFFSET = 257
};

struct MatrixFile {
  MPI_Comm    comm;
  PetscMPIInt rank;
  const char *path;
  /* The rest is used on rank 0 only. */
  Source       source;
  PetscBool    is_binary;
  MatrixMarket text;
  BinaryReader binary;
  Entry       *chunk;
  PetscInt     chunk_count;
  char         message[MESSAGE_BYTES];
};

static PetscErrorCode KeepMessage(MPI_Comm comm, int line, const char *function, const char *source_file,
                                  PetscErrorCode code, PetscErrorType type, const char *message, void *context)
{
  MatrixFile *file = context;

  if (type == PETSC_ERROR_INITIAL) (void)snprintf(file->message, sizeof(file->message), "%s", message ? message : "");
  return code;
}

/* Runs a step on rank 0, and turns its failure into one of all ranks. */
static PetscErrorCode RunOnReader(MatrixFile *file, PetscErrorCode (*step)(MatrixFile *))
{
  PetscErrorCode code = PETSC_SUCCESS;

  PetscFunctionBegin;
  if (file->rank == 0) {
    PetscCall(PetscPushErrorHandler(KeepMessage, file));
    code = step(file);
    PetscCall(PetscPopErrorHandler());
  }
  CheckInput(file->comm, code == PETSC_SUCCESS, "%s", file->message);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool HasMagic(const unsigned char bytes[], size_t available, size_t offset, const char *magic)
{
  return (PetscBool)(available >= offset + strlen(magic) && memcmp(bytes + offset, magic, strlen(magic)) == 0);
}

static PetscErrorCode ReadFirstHeader(MatrixFile *file)
{
  Source              *source = &file->source;
  const unsigned char *bytes;
  size_t               available;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(CHUNK_ENTRIES, &file->chunk));
  PetscCall(SourceOpen(source, file->path));
  PetscCall(SourcePeek(source, TAR_MAGIC_OFFSET + sizeof("ustar"), &bytes, &available));
  /* Matrix collections hand out archives. A tar header has nulls, which no comment that says "ustar" has. */
  const PetscBool is_tar =
      (PetscBool)(HasMagic(bytes, available, TAR_MAGIC_OFFSET, "ustar") && memchr(bytes, 0, available));
  CheckFile(source, !is_tar && !HasMagic(bytes, available, 0, "PK\3\4"), "this is an archive; unpack it first");
  file->is_binary = BinaryReaderRecognize(bytes, available) ? PETSC_TRUE : PETSC_FALSE;
  if (file->is_binary) PetscCall(BinaryReaderBegin(&file->binary, source, 0));
  else PetscCall(MatrixMarketBegin(&file->text, source));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadNextHeader(MatrixFile *file)
{
  PetscFunctionBegin;
  PetscCall(BinaryReaderEnd(&file->binary));
  PetscCall(BinaryReaderBegin(&file->binary, &file->source, file->binary.end));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One line on a terminal, which is rewritten, and erased at the end. */
static void ShowProgress(const MatrixFile *file, bool has_ended)
{
  const PetscInt64 promised = file->is_binary ? file->binary.promised : file->text.promised;
  const PetscInt64 seen     = file->is_binary ? file->binary.seen : file->text.seen;

  if (promised < LARGE_ENTRIES || !isatty(STDERR_FILENO)) return;
  if (has_ended) (void)fputs("\r\033[K", stderr);
  else
    (void)fprintf(stderr, "\rReading %" PetscInt64_FMT " entries: %d%%", promised,
                  (int)(100.0 * (double)seen / (double)promised));
}

static PetscErrorCode ReadChunk(MatrixFile *file)
{
  const PetscErrorCode status = file->is_binary
                                    ? BinaryReaderRead(&file->binary, CHUNK_ENTRIES, file->chunk, &file->chunk_count)
                                    : MatrixMarketRead(&file->text, CHUNK_ENTRIES, file->chunk, &file->chunk_count);

  ShowProgress(file, status || !file->chunk_count);
  return status;
}

static PetscErrorCode ShareHeader(MatrixFile *file, PetscErrorCode (*read_header)(MatrixFile *), Shape *shape)
{
  PetscFunctionBegin;
  PetscCall(RunOnReader(file, read_header));
  *shape = file->is_binary ? file->binary.shape : file->text.shape;
  PetscCallMPI(MPI_Bcast(shape, (PetscMPIInt)sizeof(*shape), MPI_BYTE, 0, file->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatrixFileOpen(MPI_Comm comm, const char *path, MatrixFile **file, Shape *shape)
{
  PetscFunctionBegin;
  PetscCall(PetscNew(file));
  (*file)->comm = comm;
  (*file)->path = path;
  PetscCallMPI(MPI_Comm_rank(comm, &(*file)->rank));
  PetscCall(ShareHeader(*file, ReadFirstHeader, shape));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatrixFileAdvance(MatrixFile *file, Shape *shape)
{
  PetscFunctionBegin;
  PetscCall(ShareHeader(file, ReadNextHeader, shape));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatrixFileClose(MatrixFile **file)
{
  PetscFunctionBegin;
  PetscCall(BinaryReaderEnd(&(*file)->binary));
  PetscCall(SourceClose(&(*file)->source));
  PetscCall(PetscFree((*file)->chunk));
  PetscCall(PetscFree(*file));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each owner gets its entries in the order of the file. */
static PetscErrorCode DealChunk(MatrixFile *file, PetscLayout layout, PetscBool transpose, LocalEntries *entries)
{
  const PetscInt sent  = file->rank == 0 ? file->chunk_count : 0;
  Entry         *chunk = file->chunk, *received;
  PetscInt       count;

  PetscFunctionBegin;
  for (PetscInt i = 0; transpose && i < sent; i++) chunk[i] = (Entry){chunk[i].column, chunk[i].row, chunk[i].value};
  PetscCall(SendToOwners(layout, sent, chunk, &count, &received));
  CheckInput(file->comm, entries->count + count <= PETSC_INT_MAX, "%s: too many entries for one rank; use more ranks",
             file->path);
  /* Memory grows with what the file delivers, never with what its header claims. */
  for (PetscInt i = 0; i < count; i++) {
    const PetscInt place = (PetscInt)entries->count++;

    PetscCall(ListMakeRoom(&entries->rows, place, sizeof(PetscInt)));
    PetscCall(ListMakeRoom(&entries->columns, place, sizeof(PetscInt)));
    PetscCall(ListMakeRoom(&entries->values, place, sizeof(PetscScalar)));
    entries->rows[place]    = received[i].row;
    entries->columns[place] = received[i].column;
    entries->values[place]  = received[i].value;
  }
  PetscCall(PetscFree(received));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatrixFileRead(MatrixFile *file, const PetscInt ranges[], PetscBool transpose, LocalEntries *entries)
{
  PetscLayout layout;

  PetscFunctionBegin;
  *entries = (LocalEntries){0};
  PetscCall(PetscLayoutCreateFromRanges(file->comm, ranges, PETSC_COPY_VALUES, 1, &layout));
  for (;;) {
    PetscCall(RunOnReader(file, ReadChunk));
    PetscCallMPI(MPI_Bcast(&file->chunk_count, 1, MPIU_INT, 0, file->comm));
    if (file->chunk_count == 0) break;
    PetscCall(DealChunk(file, layout, transpose, entries));
  }
  PetscCall(PetscLayoutDestroy(&layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LocalEntriesDestroy(LocalEntries *entries)
{
  PetscFunctionBegin;
  PetscCall(PetscFree(entries->rows));
  PetscCall(PetscFree(entries->columns));
  PetscCall(PetscFree(entries->values));
  entries->count = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}
