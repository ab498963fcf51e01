#include "io/source.h"

#include <errno.h>
#include <sys/stat.h>

enum {
  BUFFER_BYTES       = 1 << 20, /* also the longest line */
  GZIP_MAX_EXPANSION = 1032     /* the most that deflate's format allows */
};

/* Drops the high byte of each UTF-16 unit. Anything beyond ASCII can be valid only in a comment. */
static size_t Narrow(char *bytes, size_t count, int low)
{
  for (size_t unit = 0; unit < count / 2; unit++) {
    bytes[unit] = (char)(bytes[2 * unit + 1 - low] ? '?' : bytes[2 * unit + low]);
  }
  return count / 2;
}

static PetscErrorCode CheckStream(const Source *source)
{
  PetscFunctionBegin;
  CheckFile(source, !source->fault || source->line > 0, "%s", source->fault);
  CheckLine(source, !source->fault, "%s after this line", source->fault);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Appends to the unread bytes, or finds that the file has no more. */
static PetscErrorCode Refill(Source *source)
{
  const size_t kept = source->end - source->start;
  const size_t room = (BUFFER_BYTES - kept) / 2 * 2;

  PetscFunctionBegin;
  PetscCall(CheckStream(source));
  CheckFile(source, room > 0, "line %" PetscInt64_FMT " is longer than %d characters", source->line + 1, BUFFER_BYTES);
  PetscCall(PetscMemmove(source->buffer, source->buffer + source->start, kept));
  source->start = 0;
  source->end   = kept;

  const int count = StreamRead(source->stream, source->buffer + kept, (unsigned)room, &source->fault);
  if (count <= 0) {
    PetscCall(CheckStream(source));
    source->exhausted = PETSC_TRUE;
  } else if (source->wide_order) {
    source->end += Narrow(source->buffer + kept, (size_t)count, source->wide_order - 1);
  } else {
    source->end += (size_t)count;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SourceOpen(Source *source, const char *path)
{
  struct stat facts;

  PetscFunctionBegin;
  source->path = path;
  CheckFile(source, stat(path, &facts) == 0, "%s", strerror(errno));
  CheckFile(source, !S_ISDIR(facts.st_mode), "this is a directory, not a file");
  source->stream = StreamOpen(path);
  CheckFile(source, source->stream, "%s", strerror(errno));
  PetscCall(PetscMalloc1(BUFFER_BYTES, &source->buffer));

  const PetscInt64 expansion = StreamIsCompressed(source->stream) ? GZIP_MAX_EXPANSION : 1;
  source->seekable           = S_ISREG(facts.st_mode) ? PETSC_TRUE : PETSC_FALSE;
  source->capacity           = source->seekable ? expansion * facts.st_size : PETSC_INT64_MAX;
#ifndef NODEAWARE_ZLIB
  PetscCall(Refill(source));
  CheckFile(source, source->end < 2 || memcmp(source->buffer, "\x1F\x8B", 2) != 0,
            "this is a gzip file, and nodeaware was built without zlib. Unpack it with gunzip");
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SourceClose(Source *source)
{
  PetscFunctionBegin;
  if (source->stream) StreamClose(source->stream);
  PetscCall(PetscFree(source->buffer));
  *source = (Source){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SourceSeek(Source *source, PetscInt64 offset)
{
  PetscFunctionBegin;
  PetscCall(CheckStream(source));
  CheckFile(source, StreamSeek(source->stream, offset), "cannot move to byte %" PetscInt64_FMT, offset);
  source->start     = 0;
  source->end       = 0;
  source->exhausted = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SourcePeek(Source *source, size_t wanted, const unsigned char **bytes, size_t *available)
{
  PetscFunctionBegin;
  while (source->end - source->start < wanted && !source->exhausted) PetscCall(Refill(source));
  *bytes     = (const unsigned char *)source->buffer + source->start;
  *available = PetscMin(wanted, source->end - source->start);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SourceTake(Source *source, size_t count, const unsigned char **bytes)
{
  size_t available;

  PetscFunctionBegin;
  PetscCall(SourcePeek(source, count, bytes, &available));
  CheckFile(source, available == count, "the file is truncated");
  source->start += count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SourceBeginText(Source *source)
{
  const unsigned char *bytes;
  size_t               available;

  PetscFunctionBegin;
  PetscCall(SourcePeek(source, 3, &bytes, &available));
  if (available < 3) PetscFunctionReturn(PETSC_SUCCESS);
  if (memcmp(bytes, "\xEF\xBB\xBF", 3) == 0) {
    source->start += 3;
  } else if (memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0) {
    const int low = bytes[0] == 0xFF ? 0 : 1;

    source->wide_order = 1 + low;
    source->start += 2;
    source->end = source->start + Narrow(source->buffer + source->start, source->end - source->start, low);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SourceNextLine(Source *source, Text *line)
{
  const char *buffer = source->buffer;
  size_t      stop;

  PetscFunctionBegin;
  for (;;) {
    stop = source->start;
    while (stop < source->end && buffer[stop] != '\n' && buffer[stop] != '\r') stop++;
    /* Only the byte after a CR tells whether the line ending goes on. */
    if (stop + 1 < source->end || (stop < source->end && buffer[stop] == '\n') || source->exhausted) break;
    PetscCall(Refill(source));
  }
  if (source->start == source->end) {
    *line = (Text){NULL, NULL};
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  *line = (Text){buffer + source->start, buffer + stop};
  if (stop + 1 < source->end && buffer[stop] == '\r' && buffer[stop + 1] == '\n') stop++;
  source->start = PetscMin(stop + 1, source->end);
  source->line++;
  PetscFunctionReturn(PETSC_SUCCESS);
}
