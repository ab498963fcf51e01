#include "base/usage.h"

#include "base/list.h"

typedef struct Record {
  Usage          usage;
  struct Record *next;
} Record;

bool           usage_is_recorded;
static Record *records;

PetscErrorCode UsageFind(const UsageKey *key, Usage **usage)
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
