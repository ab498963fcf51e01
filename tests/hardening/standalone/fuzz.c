#include "fuzz.h"

#include <fcntl.h>
#include <unistd.h>

static void Finalize(void)
{
  Require(PetscFinalize() == PETSC_SUCCESS);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
  /* The sanitizer must see signals, and the true bounds of each allocation. */
  Require(setenv("PETSC_OPTIONS", "-no_signal_handler -malloc_debug 0", 1) == 0);
  Require(PetscInitializeNoArguments() == PETSC_SUCCESS);
  Require(PetscPushErrorHandler(PetscReturnErrorHandler, NULL) == PETSC_SUCCESS);
  Require(atexit(Finalize) == 0);
  return 0;
}

/* Without O_TRUNC, which makes some file systems write to the disk on closing. */
void WriteInput(const uint8_t *data, size_t size)
{
  const int file = open(INPUT_PATH, O_WRONLY | O_CREAT, 0600);

  Require(file >= 0 && write(file, data, size) == (ssize_t)size);
  Require(ftruncate(file, (off_t)size) == 0 && close(file) == 0);
}
