#include "base/receipt.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool FindPath(const char name[], char path[PATH_MAX])
{
  const char *folder = getenv("NODEAWARE_RECEIPT");

  return folder && snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

bool ReceiptExists(const char name[])
{
  char path[PATH_MAX];

  return FindPath(name, path) && !access(path, F_OK);
}

void ReceiptAddLine(const char name[], const char line[])
{
  char  path[PATH_MAX];
  FILE *file = FindPath(name, path) ? fopen(path, "ae") : NULL;

  if (!file) return;
  (void)fprintf(file, "%s\n", line);
  (void)fclose(file);
}
