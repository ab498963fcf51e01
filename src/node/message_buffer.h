/* Private memory and the requests that send it or fill it. */
#pragma once

#include "node/message.h"

/* Starts as zero, and can be used again once its requests are complete. */
typedef struct {
  char        *buffer;
  size_t       capacity;
  MPI_Request *requests;
  PetscMPIInt  request_count, request_capacity;
} MessageBuffer;

/* Makes a private buffer at least this large, and forgets its content. The buffer is never NULL afterwards. */
static inline PetscErrorCode ReserveBytes(char **buffer, size_t *capacity, size_t bytes)
{
  if (*buffer && bytes <= *capacity) return PETSC_SUCCESS;
  *capacity = 0;
  PetscCall(PetscFree(*buffer));
  PetscCall(PetscMalloc1(bytes ? bytes : 1, buffer));
  *capacity = bytes;
  return PETSC_SUCCESS;
}

/* The address holds until the next call. */
static inline PetscErrorCode MessageBufferAddRequest(MessageBuffer *messages, MPI_Request **request)
{
  if (messages->request_count == messages->request_capacity) {
    messages->request_capacity = 2 * messages->request_capacity + 1;
    PetscCall(PetscRealloc((size_t)messages->request_capacity * sizeof(MPI_Request), &messages->requests));
  }
  *request = &messages->requests[messages->request_count++];
  return PETSC_SUCCESS;
}

/* Leaves request_count 0 once all are complete. */
static inline PetscErrorCode MessageBufferTest(MessageBuffer *messages)
{
  int done = 0;

  if (messages->request_count)
    PetscCallMPI(MPI_Testall(messages->request_count, messages->requests, &done, MPI_STATUSES_IGNORE));
  if (done) messages->request_count = 0;
  return PETSC_SUCCESS;
}

static inline PetscErrorCode MessageBufferFree(MessageBuffer *messages)
{
  PetscCall(PetscFree(messages->buffer));
  PetscCall(PetscFree(messages->requests));
  *messages = (MessageBuffer){0};
  return PETSC_SUCCESS;
}
