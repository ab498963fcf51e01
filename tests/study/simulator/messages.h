/* Messages between virtual ranks. They are collected until all ranks wait, and then cross the network together. */
#pragma once

#include "base/compat.h"

PetscErrorCode MessagesCreate(PetscMPIInt ranks);
PetscErrorCode MessagesDestroy(void);
/* Each message must have its receive by now. */
PetscErrorCode MessagesFlush(bool is_timed);

/* For the running rank. The data is NULL at both ends if only the time matters. */
PetscErrorCode RankSend(const void *data, size_t bytes, PetscMPIInt to, PetscMPIInt tag);
PetscErrorCode RankReceive(void *data, PetscMPIInt from, PetscMPIInt tag);
/* Finishes its sends and receives. */
PetscErrorCode RankWaitAll(void);
