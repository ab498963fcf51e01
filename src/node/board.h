/*
  A board carries a numbered series of postings from one writer to some readers on its node, through shared memory.

  The writer fills a free slot and raises a counter with release order. Each reader sees the counter with acquire
  order, reads in place, and acknowledges the slot. Nothing here waits without bound for a reader: when the slots or
  the memory run out, that posting travels as messages instead.
*/
#pragma once

#include "node/topology.h"

enum {
  BOARD_SLOTS = 7 /* their numbers and one counter fill a cache line */
};

typedef struct {
  const Topology *topology;
  MPI_Comm        comm;
  PetscMPIInt     tag; /* for this kind of board in this exchange alone */
} Channel;

/* A rank, and a range of items that goes to it or comes from it. */
typedef struct {
  PetscMPIInt rank;
  PetscInt    start, count;
} Span;

typedef struct {
  size_t bytes;
} Item;

typedef struct Board Board;

/* A posting between BoardReserve() and BoardPublish(). */
typedef struct {
  char          *data;
  int            slot;
  struct Parcel *parcel;
} Posting;

/* Does not wait for the readers, each of which creates a BoardReader. The writer may be one of them. */
PetscErrorCode BoardCreate(Channel channel, PetscInt item_count, PetscInt reader_count, const Span readers[],
                           Board **result);
/* Waits a moment at most: the memory is reclaimed once the readers have finished. */
PetscErrorCode BoardRetire(Board **board);

/* Postings are numbered from 1 as they are published. `patient` allows a short wait for a slot. */
PetscErrorCode BoardReserve(Board *board, Item item, bool patient, Posting *posting);
PetscErrorCode BoardPublish(Board *board, Item item, const Posting *posting);

/* What the writer tells each reader, in one message. */
typedef struct {
  int64_t control, place, start, count;
} Invitation;

typedef struct {
  Channel         channel;
  PetscMPIInt     writer;
  View            view;
  struct Control *control; /* once it is mapped */
  Invitation      invitation;
  MPI_Request     invited;
  uint64_t        located, finished; /* counts of postings */
} BoardReader;

/* One posting on its way to one reader. Starts as zero, and can be used again after BoardRelease(). */
typedef struct {
  const char *data; /* the reader's span, once it has arrived */
  int         slot;
  bool        receiving;
  MPI_Request request;
  char       *buffer; /* for a posting that cannot be read in place; the owner frees it with PetscFree() */
  size_t      capacity;
} Reading;

/* The reader must not move in memory afterwards. */
PetscErrorCode BoardReaderCreate(Channel channel, PetscMPIInt writer, BoardReader *reader);
/* Waits for the writer's BoardCreate(). */
PetscErrorCode BoardReaderDestroy(BoardReader *reader);
/* Never waits. A posting is found only after those before it have been polled. */
PetscErrorCode BoardPoll(BoardReader *reader, uint64_t number, Item item, Reading *reading);
PetscErrorCode BoardRelease(BoardReader *reader, uint64_t number, Reading *reading);

/* Makes a private buffer at least this large, and forgets its content. */
static inline PetscErrorCode ReserveBytes(char **buffer, size_t *capacity, size_t bytes)
{
  if (bytes <= *capacity) return PETSC_SUCCESS;
  *capacity = 0;
  PetscCall(PetscFree(*buffer));
  PetscCall(PetscMalloc1(bytes, buffer));
  *capacity = bytes;
  return PETSC_SUCCESS;
}
