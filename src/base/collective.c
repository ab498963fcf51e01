#include "base/collective.h"

#include <stdarg.h>

/* Room for a file's path and a sentence about it. */
enum {
  MESSAGE_BYTES = PETSC_MAX_PATH_LEN + 512
};

PetscErrorCode NodeAwareCheckAll(MPI_Comm comm, int condition, PetscErrorCode code, const char format[], ...)
{
  PetscMPIInt rank, size, first_failed;
  va_list     arguments;
  struct {
    PetscErrorCode code;
    char           message[MESSAGE_BYTES];
  } failure;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  const PetscMPIInt candidate = condition ? size : rank;
  PetscCallMPI(MPI_Allreduce(&candidate, &first_failed, 1, MPI_INT, MPI_MIN, comm));
  if (first_failed == size) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscMemzero(&failure, sizeof(failure)));
  failure.code = code;
  va_start(arguments, format);
  if (rank == first_failed) (void)vsnprintf(failure.message, sizeof(failure.message), format, arguments);
  va_end(arguments);
  PetscCallMPI(MPI_Bcast(&failure, (PetscMPIInt)sizeof(failure), MPI_BYTE, first_failed, comm));
  SETERRQ(comm, failure.code, "%s", failure.message);
}
