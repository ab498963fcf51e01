#include "support/elements.h"

enum {
  DEGREE        = 7,
  MOST_UNKNOWNS = 6
};

static PetscInt FirstUnknown(MeshShape shape, PetscInt point)
{
  const PetscInt turn = point % MOST_UNKNOWNS;

  if (shape.unknowns) return point * shape.unknowns;
  return point / MOST_UNKNOWNS * (MOST_UNKNOWNS * (MOST_UNKNOWNS + 1) / 2) + turn * (turn + 1) / 2;
}

static PetscScalar ValueAt(MeshShape shape, uint64_t seed, PetscInt row, PetscInt column)
{
  const bool swaps  = shape.is_symmetric && row > column;
  Random     random = {seed * 7919 + (uint64_t)(swaps ? column : row) * 1000003 + (uint64_t)(swaps ? row : column)};

  random.state = RandomBits(&random);
  return (PetscReal)RandomSigned(&random) + (row == column ? 4 * DEGREE : 0);
}

static PetscErrorCode SetBlock(Mat A, MeshShape shape, uint64_t seed, PetscInt point, PetscInt other)
{
  const PetscInt height  = FirstUnknown(shape, point + 1) - FirstUnknown(shape, point);
  const PetscInt width   = FirstUnknown(shape, other + 1) - FirstUnknown(shape, other);
  const bool     couples = shape.coupling == COUPLED || (shape.coupling == COUPLED_WITHIN && point == other);

  for (PetscInt i = 0; i < height; i++) {
    for (PetscInt k = 0; k < width; k++) {
      const PetscInt row = FirstUnknown(shape, point) + i, column = FirstUnknown(shape, other) + k;

      PetscCall(MatSetValue(A, row, column, couples || i == k ? ValueAt(shape, seed, row, column) : 0, INSERT_VALUES));
    }
  }
  return PETSC_SUCCESS;
}

PetscErrorCode SetMeshValues(Mat A, MeshShape shape, uint64_t seed)
{
  MPI_Comm    comm;
  PetscMPIInt rank, size;
  Mat         mesh;

  PetscFunctionBegin;
  PetscCall(PetscObjectGetComm((PetscObject)A, &comm));
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(CreateMeshGraph(comm, 3, shape.points * size, DEGREE, (PetscBool)shape.is_shuffled, &mesh));
  for (PetscInt point = rank * shape.points; point < (rank + 1) * shape.points; point++) {
    const PetscInt *others;
    PetscInt        length;

    PetscCall(MatGetRow(mesh, point, &length, &others, NULL));
    for (PetscInt i = 0; i < length; i++) PetscCall(SetBlock(A, shape, seed, point, others[i]));
    PetscCall(MatRestoreRow(mesh, point, &length, &others, NULL));
  }
  PetscCall(MatDestroy(&mesh));
  PetscCall(Assemble(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateMeshOperator(MPI_Comm comm, MeshShape shape, uint64_t seed, Mat *A)
{
  const PetscInt width = 4 * DEGREE * (shape.unknowns ? shape.unknowns : MOST_UNKNOWNS);
  PetscMPIInt    rank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  const PetscInt rows = FirstUnknown(shape, (rank + 1) * shape.points) - FirstUnknown(shape, rank * shape.points);
  PetscCall(MatCreate(comm, A));
  PetscCall(MatSetSizes(*A, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSize(*A, PetscMax(shape.unknowns, 1)));
  PetscCall(MatSetType(*A, MATAIJ));
  PetscCall(MatSeqAIJSetPreallocation(*A, PetscMin(width, rows), NULL));
  PetscCall(MatMPIAIJSetPreallocation(*A, PetscMin(width, rows), NULL, PetscMin(width, rows), NULL));
  PetscCall(SetMeshValues(*A, shape, seed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreatePCFrom(Mat A, const char options[], PC *pc)
{
  PetscOptions own;
  char        *present;

  PetscCall(PetscOptionsCreate(&own));
  PetscCall(PetscOptionsGetAll(NULL, &present));
  PetscCall(PetscOptionsInsertString(own, present));
  PetscCall(PetscFree(present));
  PetscCall(PetscOptionsInsertString(own, options));
  PetscCall(PetscOptionsPush(own));
  PetscCall(PCCreate(PetscObjectComm((PetscObject)A), pc));
  PetscCall(PCSetOperators(*pc, A, A));
  PetscCall(PCSetFromOptions(*pc));
  /* Block Jacobi and ASM make their inner solvers only now. */
  if (strstr(options, "-sub_")) PetscCall(PCSetUp(*pc));
  PetscCall(PetscOptionsPop());
  return PetscOptionsDestroy(&own);
}

PetscErrorCode Poison(Vec x, uint64_t seed, PetscScalar value)
{
  PetscScalar *values;
  PetscInt     count;

  PetscCall(VecGetLocalSize(x, &count));
  PetscCall(VecGetArray(x, &values));
  if (count) values[RandomBelow(&(Random){seed}, count)] = value;
  return VecRestoreArray(x, &values);
}
