/*
  A node's shared memory: one sparse file with no name, in which each rank has a segment.

  A segment is cut into chunks, each as large as all before it. A rank maps a chunk when it first needs it, without its
  peers. So addresses grow with use, and mappings only with its logarithm. MPI's own windows can do neither, and abort
  or raise a signal where a limit is in their way.
*/
#pragma once

#include "base/compat.h"

enum {
  CACHE_LINE_BYTES = 64,
  NO_OFFSET        = -1
};

typedef struct Window Window;

/* Collective on the node. Gives NULL on all of its ranks if it cannot share memory. A lone rank's window is private.
   The limits of the process and of /dev/shm may lower the capacity, which is the most bytes that a rank should claim. */
PetscErrorCode WindowCreate(MPI_Comm node, size_t *capacity, Window **result);
/* Not collective, like all that follows. */
void WindowDestroy(Window **owner);

/* Where the chunk that holds an offset ends; the offset itself at the end of a segment. No block may span two chunks. */
int64_t WindowChunkEnd(const Window *window, int64_t offset);

/* This rank's segment. A chunk stays mapped while it has more holds than drops. A hold fails if addresses are short. */
bool  WindowHold(Window *window, int64_t offset);
void  WindowDrop(Window *window, int64_t offset);
char *WindowAddress(const Window *window, int64_t offset);
/* NO_OFFSET for an address that lies elsewhere. */
int64_t WindowOffset(const Window *window, const void *address);

/* Whole pages of a held chunk. Touching one that /dev/shm cannot supply raises SIGBUS, but claiming it fails cleanly.
   Pages read as zero when they are claimed. */
bool WindowClaimPages(Window *window, int64_t offset, size_t bytes);
void WindowReleasePages(Window *window, int64_t offset, size_t bytes);

/* One reader's use of one rank's segment. The masks start as zero. */
typedef struct {
  Window     *window;
  PetscMPIInt node_rank;
  uint32_t    held, refused; /* a bit for each chunk */
} View;

/* An address that lasts until ViewClose(), or NULL if addresses are short. The next three then take its place. */
char *ViewAddress(View *view, int64_t offset);
/* For flags: the address of a few cache lines, and one more for each rank, until the window's next such call. */
PetscErrorCode ViewBorrow(const View *view, int64_t offset, void *address);
PetscErrorCode ViewRead(const View *view, int64_t offset, size_t bytes, void *to);
PetscErrorCode ViewWrite(const View *view, int64_t offset, size_t bytes, const void *from);
void           ViewClose(View *view);
