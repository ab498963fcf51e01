/* What -nodeaware_report tells. Objects that are alike share one record, which outlives them. */
#pragma once

#include "base/compat.h"

/* Of one call. Messages and bytes are those between nodes. */
typedef struct {
  char    strategy[16];
  int64_t item_bytes;
  double  messages, bytes, standard_messages, standard_bytes, predicted_seconds;
} UsageTraffic;

/* The same on all ranks of the object. Has no padding, so that it compares as bytes. */
typedef struct {
  char         operation[16];
  int64_t      ranks, rows, columns, entries;
  UsageTraffic traffic;
} UsageKey;

typedef struct {
  UsageKey key;
  char     format[16];     /* that holds most of this rank's entries */
  int64_t  format_entries; /* how many it holds */
  int64_t  calls, engine_calls;
  double   exchange_seconds, seconds;
} Usage;

extern bool usage_is_recorded;

/* Finds or makes this rank's record. */
PetscErrorCode UsageFind(const UsageKey *key, Usage **usage);
/* Ends the recording, and gives copies of the records that were used, for PetscFree(). */
PetscErrorCode UsageFinish(Usage **usages, PetscInt *count);

/* These take NULL for an object that has no record. */
static inline double UsageClock(const Usage *usage)
{
  return usage && usage_is_recorded ? MPI_Wtime() : 0;
}

/* Objects of one shape share a record, whichever threads use them. */
void UsageAdd(Usage *usage, const Usage *amounts);

static inline void UsageAddExchange(Usage *usage, double started, bool begins_in_engine)
{
  if (!usage || !usage_is_recorded) return;
  UsageAdd(usage, &(Usage){.engine_calls = begins_in_engine, .exchange_seconds = MPI_Wtime() - started});
}

static inline void UsageAddTime(Usage *usage, double started, bool is_call)
{
  if (!usage || !usage_is_recorded) return;
  UsageAdd(usage, &(Usage){.calls = is_call, .seconds = MPI_Wtime() - started});
}
