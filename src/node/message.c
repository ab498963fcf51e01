#include "node/message.h"

enum {
  BLOCK_BYTES = 1 << 30
};

/* A count is an int, so a longer message is one item of a type that is made of blocks and a rest. */
static PetscErrorCode DescribeBytes(size_t bytes, PetscMPIInt *count, MPI_Datatype *type)
{
  PetscFunctionBegin;
  *count = bytes <= PETSC_MPI_INT_MAX ? (PetscMPIInt)bytes : 1;
  *type  = MPI_BYTE;
  if (bytes <= PETSC_MPI_INT_MAX) PetscFunctionReturn(PETSC_SUCCESS);

  int          counts[] = {(int)(bytes / BLOCK_BYTES), (int)(bytes % BLOCK_BYTES)};
  MPI_Aint     starts[] = {0, (MPI_Aint)(bytes - bytes % BLOCK_BYTES)};
  MPI_Datatype parts[]  = {MPI_DATATYPE_NULL, MPI_BYTE};
  PetscCallMPI(MPI_Type_contiguous(BLOCK_BYTES, MPI_BYTE, &parts[0]));
  PetscCallMPI(MPI_Type_create_struct(2, counts, starts, parts, type));
  PetscCallMPI(MPI_Type_commit(type));
  PetscCallMPI(MPI_Type_free(&parts[0]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MessageSend(const void *data, size_t bytes, PetscMPIInt rank, PetscMPIInt tag, MPI_Comm comm,
                           MPI_Request *request)
{
  MPI_Datatype type;
  PetscMPIInt  count;

  PetscFunctionBegin;
  PetscCall(DescribeBytes(bytes, &count, &type));
  PetscCallMPI(MPI_Isend(data, count, type, rank, tag, comm, request));
  if (type != MPI_BYTE) PetscCallMPI(MPI_Type_free(&type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MessageReceive(void *data, size_t bytes, PetscMPIInt rank, PetscMPIInt tag, MPI_Comm comm,
                              MPI_Request *request)
{
  MPI_Datatype type;
  PetscMPIInt  count;

  PetscFunctionBegin;
  PetscCall(DescribeBytes(bytes, &count, &type));
  PetscCallMPI(MPI_Irecv(data, count, type, rank, tag, comm, request));
  if (type != MPI_BYTE) PetscCallMPI(MPI_Type_free(&type));
  PetscFunctionReturn(PETSC_SUCCESS);
}
