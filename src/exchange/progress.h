/* The steps of one request: packing, posting, forwarding and polling. None waits for a peer without bound. */
#pragma once

#include "exchange/plan.h"

struct ExchangeRequest {
  Plan            *plan;
  uint64_t         number;
  Operation        operation;
  const char      *source;
  char            *target;
  char            *send_buffer, *receive_buffer;
  size_t           send_capacity, receive_capacity;
  MPI_Request     *receives, *sends;
  MailboxRead     *reads;
  MailboxWrite     outbox, feed, inbox;
  bool             source_by_edge, receives_in_place;
  bool             forwarded, published, posted, arrived;
  int              sent, received; /* flags that MPI sets */
  ExchangeRequest *next;
};

/* Posts the receives, and sends all that this rank has. */
PetscErrorCode ExchangeRequestStart(ExchangeRequest *request, bool sends_in_place);
/* Does all that can be done without waiting. */
PetscErrorCode ExchangeRequestAdvance(ExchangeRequest *request);
