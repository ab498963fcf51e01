/*
  Puts with signals into windows of NVSHMEM's symmetric heap.

  All ranks must allocate and free that memory together, but they destroy their objects in any order, or never. So no
  object owns any: an exchange borrows a window, which grows where all ranks are present and lasts to PetscFinalize().
*/
#pragma once

#include "exchange/device_transport.h"

enum {
  /* Of one pair's data in one exchange. Each needs a signal of its own, since puts may overtake each other. */
  WINDOW_PARTS = 4
};

/* In units, whose size each exchange gives. */
typedef struct {
  PetscMPIInt rank;
  int         part;
  int64_t     start, count;
  int64_t     remote_start; /* of a send, in the other rank's target */
} Put;

/* Starts as zero. */
typedef struct {
  Put     *puts[2]; /* sends, then receives */
  PetscInt counts[2];
  int64_t  units; /* that a source or a target holds, on the fullest rank */
} PutPlan;

/* A pair's parts follow each other, in the list and in memory, and both ranks cut them alike. None is empty. */
PetscErrorCode PutPlanAdd(PutPlan *plan, bool receives, PetscMPIInt rank, int64_t start, int64_t count);
/* Collective. The source will hold at least `source_units`. */
PetscErrorCode PutPlanSetUp(MPI_Comm comm, int64_t source_units, PutPlan *plan);
PetscErrorCode PutPlanDestroy(PutPlan *plan);

typedef struct Window {
  char          *source, *target;
  size_t         bytes;   /* of each */
  uint64_t      *signals; /* the start of the block */
  uint64_t       round;   /* counts its exchanges, and is the value of their signals */
  const PutPlan *plan;
  size_t         unit_bytes;
  bool           is_lent;
  struct Window *next;
} Window;

/* Collective on the ranks of PETSC_COMM_WORLD. Starts NVSHMEM once, or gives the same obstacle on all. */
PetscErrorCode WindowsOpen(MPI_Comm comm, const char **obstacle);

/* Collective, and they wait for all ranks only if the window must grow. Halos share one window, so each must queue all
   its work with it on the halo stream before the next. Other windows are returned in the same order on all ranks. */
PetscErrorCode WindowGetForHalo(const DeviceTransport *transport, const PutPlan *plan, size_t unit_bytes,
                                Window **window);
PetscErrorCode WindowBorrow(const DeviceTransport *transport, const PutPlan *plan, size_t unit_bytes, Window **window);
PetscErrorCode WindowReturn(Window **window);

/* Collective. Starts an exchange: the senders may write the target once the halo stream has come this far. */
PetscErrorCode WindowInvite(Window *window);
/* Each send of the plan follows in turn, on the halo stream, and each receive is awaited. */
PetscErrorCode WindowPut(const Window *window, PetscInt send);
PetscErrorCode WindowAwait(const Window *window, PetscInt receive, Stream stream);
