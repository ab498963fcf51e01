#include "io/matrix_file.h"

#include <petscis.h>

#include "base/list.h"
#include "io/input_error.h"
#include "io/matrix_market.h"
#include "io/petsc_binary.h"

enum {
  CHUNK_ENTRIES    = 1 << 16, /* about a megabyte: hides the cost of the collectives, and stays in cache */
  MESSAGE_BYTES    = PETSC_MAX_PATH_LEN + 256,
  TAR_MAGIC_OFFSET = 257
};

struct MatrixFile {
  MPI_Comm    comm;
  PetscMPIInt rank, size;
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

static PetscErrorCode ReadChunk(MatrixFile *file)
{
  PetscFunctionBegin;
  if (file->is_binary) PetscCall(BinaryReaderRead(&file->binary, CHUNK_ENTRIES, file->chunk, &file->chunk_count));
  else PetscCall(MatrixMarketRead(&file->text, CHUNK_ENTRIES, file->chunk, &file->chunk_count));
  PetscFunctionReturn(PETSC_SUCCESS);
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
  PetscCallMPI(MPI_Comm_size(comm, &(*file)->size));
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

/* Working space for handing out chunks. */
typedef struct {
  Entry       *outgoing, *incoming;
  PetscMPIInt *owners, *bytes, *offsets;
  PetscLayout  layout;
} Dealer;

/* Keeps the order of the file within each owner's part. */
static PetscErrorCode GroupByOwner(MatrixFile *file, PetscBool transpose, Dealer *dealer)
{
  const PetscMPIInt entry_bytes = (PetscMPIInt)sizeof(Entry);
  PetscMPIInt       end         = 0;

  for (PetscMPIInt rank = 0; rank < file->size; rank++) dealer->bytes[rank] = 0;
  for (PetscInt i = 0; i < file->chunk_count; i++) {
    Entry *entry = &file->chunk[i];

    if (transpose) *entry = (Entry){entry->column, entry->row, entry->value};
    PetscCall(PetscLayoutFindOwner(dealer->layout, entry->row, &dealer->owners[i]));
    dealer->bytes[dealer->owners[i]] += entry_bytes;
  }
  for (PetscMPIInt rank = 0; rank < file->size; rank++) {
    end += dealer->bytes[rank];
    dealer->offsets[rank] = end;
  }
  for (PetscInt i = file->chunk_count - 1; i >= 0; i--) {
    PetscMPIInt *offset = &dealer->offsets[dealer->owners[i]];

    *offset -= entry_bytes;
    dealer->outgoing[*offset / entry_bytes] = file->chunk[i];
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode DealChunk(const MatrixFile *file, Dealer *dealer, LocalEntries *entries)
{
  PetscMPIInt bytes;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Scatter(dealer->bytes, 1, MPI_INT, &bytes, 1, MPI_INT, 0, file->comm));
  PetscCallMPI(MPI_Scatterv(dealer->outgoing, dealer->bytes, dealer->offsets, MPI_BYTE, dealer->incoming, bytes,
                            MPI_BYTE, 0, file->comm));

  const PetscCount count = bytes / (PetscCount)sizeof(Entry);
  CheckInput(file->comm, entries->count + count <= PETSC_INT_MAX, "%s: too many entries for one rank; use more ranks",
             file->path);
  /* Memory grows with what the file delivers, never with what its header claims. */
  for (PetscCount i = 0; i < count; i++) {
    const PetscInt place = (PetscInt)entries->count++;

    PetscCall(ListMakeRoom(&entries->rows, place, sizeof(PetscInt)));
    PetscCall(ListMakeRoom(&entries->columns, place, sizeof(PetscInt)));
    PetscCall(ListMakeRoom(&entries->values, place, sizeof(PetscScalar)));
    entries->rows[place]    = dealer->incoming[i].row;
    entries->columns[place] = dealer->incoming[i].column;
    entries->values[place]  = dealer->incoming[i].value;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatrixFileRead(MatrixFile *file, const PetscInt ranges[], PetscBool transpose, LocalEntries *entries)
{
  Dealer dealer;

  PetscFunctionBegin;
  *entries = (LocalEntries){0};
  PetscCall(PetscMalloc5(CHUNK_ENTRIES, &dealer.outgoing, CHUNK_ENTRIES, &dealer.incoming, CHUNK_ENTRIES,
                         &dealer.owners, file->size, &dealer.bytes, file->size, &dealer.offsets));
  PetscCall(PetscLayoutCreateFromRanges(file->comm, ranges, PETSC_COPY_VALUES, 1, &dealer.layout));
  for (;;) {
    PetscCall(RunOnReader(file, ReadChunk));
    PetscCallMPI(MPI_Bcast(&file->chunk_count, 1, MPIU_INT, 0, file->comm));
    if (file->chunk_count == 0) break;
    if (file->rank == 0) PetscCall(GroupByOwner(file, transpose, &dealer));
    PetscCall(DealChunk(file, &dealer, entries));
  }
  PetscCall(PetscFree5(dealer.outgoing, dealer.incoming, dealer.owners, dealer.bytes, dealer.offsets));
  PetscCall(PetscLayoutDestroy(&dealer.layout));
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
