/* A buffered stream of bytes or lines from a plain or gzip file. Nothing here is collective. */
#pragma once

#include "base/compat.h"
#include "io/stream.h"

typedef struct {
  const char *path;     /* borrowed */
  PetscInt64  capacity; /* no more bytes than this can come out of the file */
  PetscInt64  line;     /* the number of the line last returned, from 1 */
  PetscBool   seekable;
  Stream      stream;
  char       *buffer;
  size_t      start, end; /* the unread part of the buffer */
  PetscBool   exhausted;
  const char *fault;      /* kept until the bytes before it have been used */
  int         wide_order; /* 0, or for UTF-16 text 1 + the position of the low byte */
} Source;

/* Characters that need not end in a null. */
typedef struct {
  const char *start, *end;
} Text;

/* Fails with "FILE:LINE: message". */
#define CheckLine(source, condition, format, ...)                                                                      \
  PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_FILE_UNEXPECTED, "%s:%" PetscInt64_FMT ": " format, (source)->path, \
             (source)->line, ##__VA_ARGS__)

/* Fails with "FILE: message". */
#define CheckFile(source, condition, format, ...)                                                                      \
  PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_FILE_UNEXPECTED, "%s: " format, (source)->path, ##__VA_ARGS__)

/* The source starts zeroed, and needs closing even if opening fails. */
PetscErrorCode SourceOpen(Source *source, const char *path);
PetscErrorCode SourceClose(Source *source);
PetscErrorCode SourceSeek(Source *source, PetscInt64 offset);

/* The next bytes, fewer than wanted only at the end of the file. They last until the next call on the source. */
PetscErrorCode SourcePeek(Source *source, size_t wanted, const unsigned char **bytes, size_t *available);
/* Likewise, but consumes them, and fails if there are fewer. */
PetscErrorCode SourceTake(Source *source, size_t count, const unsigned char **bytes);

/* Consumes a byte-order mark. After one for UTF-16, the rest of the file is narrowed to ASCII. */
PetscErrorCode SourceBeginText(Source *source);

/* The next line without its LF, CRLF or CR. Its start is NULL at the end of the file. */
PetscErrorCode SourceNextLine(Source *source, Text *line);
