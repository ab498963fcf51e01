/* A file's bytes, through zlib if the build has it. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#ifdef NODEAWARE_ZLIB
  #include <zlib.h>

typedef gzFile Stream;

static inline Stream StreamOpen(const char path[])
{
  const unsigned buffer_bytes = 1 << 16;
  Stream         stream       = gzopen(path, "rb");

  if (stream) (void)gzbuffer(stream, buffer_bytes);
  return stream;
}

/* Sets the fault, if there is one after the bytes that were read. */
static inline int StreamRead(Stream stream, void *bytes, unsigned room, const char **fault)
{
  const int count = gzread(stream, bytes, room);
  int       status;

  (void)gzerror(stream, &status);
  if (status != Z_OK)
    *fault = status == Z_ERRNO       ? "the file cannot be read"
             : status == Z_BUF_ERROR ? "the gzip data is truncated"
                                     : "the gzip data is corrupt";
  return count;
}

  #define StreamIsCompressed(stream) (!gzdirect(stream))
  #define StreamSeek(stream, offset) (gzseek(stream, (z_off_t)(offset), SEEK_SET) == (offset))
  #define StreamClose(stream)        ((void)gzclose(stream))
#else
typedef FILE *Stream;

static inline int StreamRead(Stream stream, void *bytes, unsigned room, const char **fault)
{
  const int count = (int)fread(bytes, 1, room, stream);

  if (ferror(stream)) *fault = "the file cannot be read";
  return count;
}

  #define StreamOpen(path)           fopen(path, "rb")
  #define StreamIsCompressed(stream) false
  #define StreamSeek(stream, offset) (!fseeko(stream, (off_t)(offset), SEEK_SET))
  #define StreamClose(stream)        ((void)fclose(stream))
#endif
