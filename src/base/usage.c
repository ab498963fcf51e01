#include "base/usage.h"

#include "base/list.h"
#include "base/lock.h"

typedef struct Record {
  Usage          usage;
  struct Record *next;
} Record;

bool                   usage_is_recorded;
static Record         *records;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static PetscErrorCode FindOrAdd(const UsageKey *key, Usage **usage)
{
  Record **link = &records;

  PetscFunctionBegin;
  while (*link && memcmp((const char *)&(*link)->usage.key, (const char *)key, sizeof(*key)) != 0)
    link = &(*link)->next;
  if (!*link) {
    PetscCall(PetscNew(link));
    (*link)->usage.key = *key;
  }
  *usage = &(*link)->usage;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode UsageFind(const UsageKey *key, Usage **usage)
{
  PetscCallLocked(&lock, FindOrAdd(key, usage));
  return PETSC_SUCCESS;
}

void UsageAdd(Usage *usage, const Usage *amounts)
{
  (void)pthread_mutex_lock(&lock);
  usage->calls += amounts->calls;
  usage->engine_calls += amounts->engine_calls;
  usage->seconds += amounts->seconds;
  usage->exchange_seconds += amounts->exchange_seconds;
  (void)pthread_mutex_unlock(&lock);
}

PetscErrorCode UsageFinish(Usage **usages, PetscInt *count)
{
  PetscFunctionBegin;
  usage_is_recorded = false;
  *usages           = NULL;
  *count            = 0;
  while (records) {
    Record *record = records;

    records = record->next;
    if (record->usage.calls || record->usage.engine_calls) ListAppend(*usages, *count, record->usage);
    PetscCall(PetscFree(record));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
