/* Private memory and the requests that send it or fill it. */
#pragma once

#include "node/message.h"
#include <stdbool.h>

/* Starts as zero, and can be used again once its requests are complete. */
typedef struct {
  char        *buffer;
  size_t       capacity;
  MPI_Request *requests;
  PetscMPIInt  request_count, request_capacity;
} Parcel;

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
static inline PetscErrorCode ParcelAddRequest(Parcel *parcel, MPI_Request **request)
{
  if (parcel->request_count == parcel->request_capacity) {
    parcel->request_capacity = 2 * parcel->request_capacity + 1;
    PetscCall(PetscRealloc((size_t)parcel->request_capacity * sizeof(MPI_Request), &parcel->requests));
  }
  *request = &parcel->requests[parcel->request_count++];
  return PETSC_SUCCESS;
}

/* Leaves request_count 0 once all are complete. */
static inline PetscErrorCode ParcelTest(Parcel *parcel)
{
  int done = 0;

  if (parcel->request_count)
    PetscCallMPI(MPI_Testall(parcel->request_count, parcel->requests, &done, MPI_STATUSES_IGNORE));
  if (done) parcel->request_count = 0;
  return PETSC_SUCCESS;
}

static inline PetscErrorCode ParcelFree(Parcel *parcel)
{
  PetscCall(PetscFree(parcel->buffer));
  PetscCall(PetscFree(parcel->requests));
  *parcel = (Parcel){0};
  return PETSC_SUCCESS;
}
