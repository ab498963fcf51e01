#include "base/spare.h"

#include <ctype.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
  /* Nothing tells how much the program will need next, so it keeps all but one part in this many of its room. */
  ROOM_PARTS = 32,
  /* A system that does not overcommit can refuse too. From this size on, asking it costs next to nothing. */
  PROBE_BYTES = 1 << 20,
  /* The columns of /proc/self/statm. */
  ALL_PAGES  = 0,
  DATA_PAGES = 5
};

static _Atomic size_t taken, peak;

/* SIZE_MAX if it is unknown. Allocates nothing, since there may be no room for that. */
static size_t BytesInUse(int column)
{
  char      text[160] = "", *next = text;
  const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);

  if (file < 0) return SIZE_MAX;
  const ssize_t length = read(file, text, sizeof(text) - 1);
  (void)close(file);
  while (column--) (void)strtoull(next, &next, 10);
  return length > 0 ? strtoull(next, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE) : SIZE_MAX;
}

static size_t LeftUnder(int resource, int column)
{
  struct rlimit limit;

  if (getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY) return SIZE_MAX;
  const size_t used = BytesInUse(column), ours = taken;
  const size_t share = used < limit.rlim_cur ? (limit.rlim_cur - used + ours) / ROOM_PARTS : 0;
  return share > ours ? share - ours : 0;
}

size_t SpareMemoryLeft(void)
{
  const size_t addresses = LeftUnder(RLIMIT_AS, ALL_PAGES), data = LeftUnder(RLIMIT_DATA, DATA_PAGES);

  return addresses < data ? addresses : data;
}

bool SpareMemoryAllows(size_t bytes)
{
  if (bytes > SpareMemoryLeft()) return false;
  if (bytes < PROBE_BYTES) return true;
  void *probe = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return probe != MAP_FAILED && !munmap(probe, bytes);
}

void SpareMemoryTake(size_t bytes)
{
  const size_t now = atomic_fetch_add(&taken, bytes) + bytes;

  if (now > peak) peak = now;
}

size_t SpareMemoryPeak(void)
{
  return peak;
}

void SpareMemoryReturn(size_t bytes)
{
  taken -= bytes;
}

/* OpenMP has no call for this. Its variable counts KiB unless a letter follows. */
static size_t StackBytes(void)
{
  const char    *setting = getenv("OMP_STACKSIZE"), units[] = "BKMG";
  char          *rest;
  size_t         bytes = setting ? strtoull(setting, &rest, 10) : 0;
  pthread_attr_t defaults;

  if (bytes) {
    const char *letter = rest + strspn(rest, " "), *unit = *letter ? strchr(units, toupper(*letter)) : NULL;

    return bytes << 10 * (unit ? unit - units : 1);
  }
  if (pthread_attr_init(&defaults)) return 0;
  (void)pthread_attr_getstacksize(&defaults, &bytes);
  (void)pthread_attr_destroy(&defaults);
  return bytes;
}

int SpareMemoryTakeStacks(int wanted)
{
  const size_t bytes   = StackBytes();
  int          granted = 0;

  for (; granted < wanted && bytes <= SpareMemoryLeft(); granted++) SpareMemoryTake(bytes);
  return granted;
}
