/* Preloaded to play a poorer system. SHORTAGE lists any of these words:
     old_kernel   madvise() does not know MADV_POPULATE_WRITE, as before Linux 5.14
     addresses    the library's mappings of shared memory are refused, at random
     descriptors  other processes' descriptors cannot be seen, as between containers */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
  POPULATE_WRITE = 23
};

static bool IsShort(const char word[])
{
  const char *list = getenv("SHORTAGE");

  return list && strstr(list, word);
}

static bool IsOurs(const void *caller)
{
  Dl_info place;

  return dladdr(caller, &place) && strstr(place.dli_fname, "libnodeaware");
}

EXPORTED int madvise(void *addr, size_t len, int advice)
{
  if (advice != POPULATE_WRITE || !IsShort("old_kernel")) return (int)syscall(SYS_madvise, addr, len, advice);
  errno = EINVAL;
  return -1;
}

/* The same chunk is always refused to one rank, and others get it. */
static bool IsRefused(off_t position)
{
  const char         *rank = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("OMPI_COMM_WORLD_RANK");
  const unsigned long bits = ((unsigned long)position >> 16) + 977 * strtoul(rank ? rank : "0", NULL, 10);

  return bits * 0x9e3779b97f4a7c15U >> 63;
}

EXPORTED void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
  if (flags == MAP_SHARED && IsShort("addresses") && IsOurs(__builtin_return_address(0)) && IsRefused(offset)) {
    errno = ENOMEM;
    return MAP_FAILED;
  }
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  return (void *)syscall(SYS_mmap, addr, len, prot, flags, fd, offset);
}

/* The path of a descriptor leads to something else. */
EXPORTED int stat(const char *file, struct stat *buf)
{
  const bool hidden = IsShort("descriptors") && !strncmp(file, "/proc/", 6) && strstr(file, "/fd/");

  return fstatat(AT_FDCWD, hidden ? "/dev/null" : file, buf, 0);
}
