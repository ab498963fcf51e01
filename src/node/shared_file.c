#include "node/shared_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* What the node's first rank tells the others. The path is empty if it has no file. */
typedef struct {
  char  path[64];
  dev_t device;
  ino_t inode;
} Identity;

static int Create(bool named, int64_t bytes, Identity *identity)
{
  struct stat status;

  (void)snprintf(identity->path, sizeof(identity->path), SHARED_FOLDER "/nodeaware-XXXXXX");
  const int file = named ? mkostemp(identity->path, O_CLOEXEC)
                         : open(SHARED_FOLDER, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file == NO_FILE) identity->path[0] = 0;
  else if (!named) (void)snprintf(identity->path, sizeof(identity->path), "/proc/%d/fd/%d", (int)getpid(), file);
  if (file == NO_FILE) return NO_FILE;
  if (ftruncate(file, bytes) || fstat(file, &status)) {
    (void)close(file);
    return NO_FILE;
  }
  identity->device = status.st_dev;
  identity->inode  = status.st_ino;
  return file;
}

/* In another container the path may lead to something else. */
static int Join(const Identity *identity)
{
  struct stat status;

  if (stat(identity->path, &status) || status.st_dev != identity->device || status.st_ino != identity->inode)
    return NO_FILE;
  return open(identity->path, O_RDWR | O_CLOEXEC);
}

static PetscErrorCode TryToOpen(MPI_Comm node, bool named, int64_t bytes, int *file)
{
  Identity    identity = {0};
  PetscMPIInt rank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(node, &rank));
  if (!rank) *file = Create(named, bytes, &identity);
  PetscCallMPI(MPI_Bcast(&identity, sizeof(identity), MPI_BYTE, 0, node));
  if (rank) *file = Join(&identity);
  int all_have_it = *file != NO_FILE;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &all_have_it, 1, MPI_INT, MPI_MIN, node));
  if (named && !rank && identity.path[0]) (void)unlink(identity.path);
  if (!all_have_it && *file != NO_FILE) (void)close(*file);
  if (!all_have_it) *file = NO_FILE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SharedFileOpen(MPI_Comm node, int64_t bytes, int *file)
{
  PetscFunctionBegin;
  PetscCall(TryToOpen(node, false, bytes, file));
  /* Ranks that cannot see each other's descriptors need a name for a moment. */
  if (*file == NO_FILE) PetscCall(TryToOpen(node, true, bytes, file));
  PetscFunctionReturn(PETSC_SUCCESS);
}
