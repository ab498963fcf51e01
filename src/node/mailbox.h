/*
  A mailbox carries a numbered series of writes from one writer to some readers on its node, through shared memory.

  The writer fills a free slot and raises a counter with release order. Each reader sees the counter with acquire
  order, reads in place, and acknowledges the slot. Nothing here waits without bound for a reader: when the slots or
  the memory run out, that write travels as messages instead.

  The writer must be able to finish those messages while a reader is blocked in some other MPI call, and the reader
  cannot know beforehand that they will come. So a short span goes in pieces that MPI delivers with no receive posted.
  A long span always has a message, which the reader expects from the start; it is empty if the write is in a slot.

  MPI holds back a sender of long messages, but not one of pieces. So for spans of middle length a reader sends an empty
  credit every few MiB, as it begins, and the write counts as sent only once that has come.
*/
#pragma once

#include "node/message_buffer.h"
#include "node/topology.h"

enum {
  MAILBOX_SLOTS = 7 /* their numbers and one counter fill a cache line */
};

typedef struct {
  const Topology *topology;
  MPI_Comm        comm;
  PetscMPIInt     tag;        /* for this kind of mailbox in this exchange alone */
  PetscMPIInt     long_tag;   /* for long spans; equals `tag` if readers never block elsewhere and so expect nothing */
  PetscMPIInt     credit_tag; /* only where long_tag differs */
} Channel;

/* A rank, and a range of items that goes to it or comes from it. */
typedef struct {
  PetscMPIInt rank;
  PetscInt    start, count;
} Span;

typedef struct Mailbox Mailbox;

/* A write from MailboxReserve() until it is sent. Starts as zero, and can be used again. The owner frees `messages`. */
typedef struct {
  bool          has_source; /* set by an owner that can send from its own array: with no slot, `data` is then NULL */
  char         *data;
  int           slot;
  MessageBuffer messages;
} MailboxWrite;

/* Does not wait for the readers, each of which creates a MailboxReader. The writer may be one of them. */
PetscErrorCode MailboxCreate(Channel channel, PetscInt item_count, PetscInt reader_count, const Span readers[],
                             Mailbox **result);
/* Waits a moment at most: the memory is reclaimed once the readers have finished. */
PetscErrorCode MailboxRetire(Mailbox **mailbox);

/* Writes are numbered from 1 as they are published. `patient` allows a short wait for a slot. */
PetscErrorCode MailboxReserve(Mailbox *mailbox, size_t item_bytes, bool patient, MailboxWrite *write);
PetscErrorCode MailboxPublish(Mailbox *mailbox, size_t item_bytes, MailboxWrite *write);
/* Follows MailboxPublish() for each reader, by its place in the mailbox's list, if the write has no data. */
PetscErrorCode MailboxSendSpan(const Mailbox *mailbox, PetscInt reader, size_t item_bytes, const char *span,
                               MailboxWrite *write);
/* Never waits. True once the readers need nothing more of this rank for a published write, not even an MPI call. */
PetscErrorCode MailboxTestSent(Mailbox *mailbox, MailboxWrite *write, bool *sent);

/* What the writer tells each reader, in one message. */
typedef struct {
  int64_t control, place, start, count;
} Handshake;

typedef struct MailboxReader {
  Channel               channel;
  PetscMPIInt           writer;
  PetscInt              count; /* of its span; the owner sets it if it calls MailboxExpect() */
  View                  view;
  struct Control       *control; /* once it is mapped */
  Handshake             handshake;
  MPI_Request           handshake_request;
  uint64_t              located, finished; /* counts of writes */
  uint64_t              item_total;        /* the sum of their item_bytes */
  struct MailboxReader *next_abandoned;
} MailboxReader;

/* One write on its way to one reader. Starts as zero, and can be used again after MailboxRelease(). */
typedef struct {
  const char   *data;  /* the reader's span, once it has arrived */
  const char   *place; /* where it will be */
  char         *room;  /* for a span that cannot be read in place, if the owner has any */
  int           slot;
  MessageBuffer messages; /* for one that has no room either; the owner frees it */
} MailboxRead;

/* Neither waits for the writer. */
PetscErrorCode MailboxReaderCreate(Channel channel, PetscMPIInt writer, MailboxReader **result);
PetscErrorCode MailboxReaderDestroy(MailboxReader **reader);
/* On a channel with a long_tag of its own, precedes each write's polls. The span may arrive in `room`, if given. */
PetscErrorCode MailboxExpect(MailboxReader *reader, size_t item_bytes, char *room, MailboxRead *read);
/* Never waits. A write is found only after those before it have been polled. */
PetscErrorCode MailboxPoll(MailboxReader *reader, uint64_t number, size_t item_bytes, MailboxRead *read);
PetscErrorCode MailboxRelease(MailboxReader *reader, uint64_t number, MailboxRead *read);
