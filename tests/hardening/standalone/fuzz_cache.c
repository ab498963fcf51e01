/* Any bytes as a tuning cache give a candidate or none. A store then takes effect and keeps another problem's choice,
   or, in a file that is not ours, changes nothing. */
#include "fuzz.h"
#include "pencil/tune/tuning.h"

#include <sys/stat.h>
#include <unistd.h>

/* The seeds have the same keys. */
static const char header[] = "nodeaware pencil tuning 1\n", key[] = "transposes/ranks=4", other_key[] = "halos/ranks=4";
static const Candidate candidates[] = {{.rows = 1, .backend = BACKEND_SHARED},
                                       {.rows = 2, .backend = BACKEND_P2P},
                                       {.rows = 4, .backend = BACKEND_AGGREGATED}};
static const PetscInt  count        = PETSC_STATIC_ARRAY_LENGTH(candidates);

/* Waiting for the disk would take most of the time. */
int fsync(int fd)
{
  return 0;
}

static PetscInt Find(const char wanted[])
{
  PetscInt winner;

  Require(CacheFind(PETSC_COMM_SELF, INPUT_PATH, wanted, count, candidates, &winner) == PETSC_SUCCESS);
  Require(winner >= -1 && winner < count);
  return winner;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
  const bool  ours = !size || (size >= strlen(header) && !memcmp(data, header, strlen(header)));
  struct stat status;

  WriteInput(data, size);
  const PetscInt found = Find(key), other = Find(other_key), stored = (found + 1) % count;
  Require(ours || (found == -1 && other == -1));
  Require(CacheStore(PETSC_COMM_SELF, INPUT_PATH, key, candidates[stored]) == PETSC_SUCCESS);
  Require(Find(key) == (ours ? stored : -1));
  Require(Find(other_key) == other);
  Require(stat(INPUT_PATH, &status) == 0 && (ours || (size_t)status.st_size == size));
  return 0;
}
