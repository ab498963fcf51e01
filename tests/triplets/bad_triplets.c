/* Input that is wrong on the last rank alone must fail on every rank, and leave the program able to go on. */
#include "support/check.h"

#include <nodeaware.h>

/* A valid call gives each rank one row, with one entry on the diagonal. */
typedef struct {
  PetscInt               local_rows, local_columns, rows, columns;
  PetscBool              use_map;
  PetscInt               owner, row, column;
  PetscCount             count;
  const PetscScalar     *values;
  MatDistDiagTripletMode mode;
} Call;

static PetscMPIInt this_rank, rank_count;

static PetscErrorCode Attempt(Call call, PetscErrorCode expected)
{
  Mat matrix = NULL;
  IS  map;

  PetscFunctionBegin;
  PetscCall(ISCreateGeneral(PETSC_COMM_WORLD, 1, &call.owner, PETSC_COPY_VALUES, &map));
  ExpectError(expected,
              MatCreateDistDiagFromTriplets(PETSC_COMM_WORLD, call.local_rows, call.local_columns, call.rows,
                                            call.columns, call.use_map ? map : NULL, NULL, call.count, &call.row,
                                            &call.column, call.values, call.mode, &matrix, NULL, NULL));
  Expect((matrix != NULL) == (expected == PETSC_SUCCESS), "A matrix must come from a valid call, and from no other");
  PetscCall(MatDestroy(&matrix));
  PetscCall(ISDestroy(&map));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define Spoil(valid, field, value, expected)                                                                           \
  do {                                                                                                                 \
    Call spoiled = (valid);                                                                                            \
    if (this_rank == rank_count - 1) spoiled.field = (value);                                                          \
    PetscCall(Attempt(spoiled, expected));                                                                             \
  } while (0)

static PetscErrorCode CheckAnyPartition(Call valid)
{
  PetscFunctionBegin;
  Spoil(valid, row, rank_count, PETSC_ERR_ARG_OUTOFRANGE);
  Spoil(valid, row, -1, PETSC_ERR_ARG_OUTOFRANGE);
  Spoil(valid, column, rank_count, PETSC_ERR_ARG_OUTOFRANGE);
  Spoil(valid, column, -1, PETSC_ERR_ARG_OUTOFRANGE);
  Spoil(valid, row, 0, PETSC_ERR_ARG_WRONG);
  Spoil(valid, count, -1, PETSC_ERR_ARG_OUTOFRANGE);
  Spoil(valid, values, NULL, PETSC_ERR_ARG_NULL);
  Spoil(valid, rows, rank_count + 1, PETSC_ERR_ARG_INCOMP);
  Spoil(valid, columns, rank_count + 1, PETSC_ERR_ARG_INCOMP);
  Spoil(valid, local_columns, 1, PETSC_ERR_ARG_INCOMP);
  Spoil(valid, use_map, (PetscBool)!valid.use_map, PETSC_ERR_ARG_INCOMP);
  Spoil(valid, mode, MAT_DISTDIAG_TRIPLETS_SEND, PETSC_ERR_ARG_INCOMP);
  PetscCall(Attempt(valid, PETSC_SUCCESS));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckRanges(Call valid)
{
  PetscFunctionBegin;
  valid.local_rows = 1;
  PetscCall(CheckAnyPartition(valid));
  Spoil(valid, local_rows, 2, PETSC_ERR_ARG_SIZ);
  Spoil(valid, local_rows, -5, PETSC_ERR_ARG_OUTOFRANGE);
  Spoil(valid, local_rows, PETSC_DECIDE, PETSC_ERR_ARG_INCOMP);
  Spoil(valid, local_rows, PETSC_INT_MAX, PETSC_ERR_INT_OVERFLOW);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckMap(Call valid)
{
  PetscFunctionBegin;
  valid.use_map = PETSC_TRUE;
  PetscCall(CheckAnyPartition(valid));
  Spoil(valid, owner, rank_count, PETSC_ERR_ARG_OUTOFRANGE);
  Spoil(valid, owner, -1, PETSC_ERR_ARG_OUTOFRANGE);
  valid.rows++;
  PetscCall(Attempt(valid, PETSC_ERR_ARG_SIZ));
  valid.local_rows = 1;
  PetscCall(Attempt(valid, PETSC_ERR_ARG_INCOMP));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  const PetscScalar one = 1;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &this_rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &rank_count));
  Expect(rank_count > 1, "This test needs several ranks");

  Call valid = {
      .local_rows    = PETSC_DECIDE,
      .local_columns = PETSC_DECIDE,
      .rows          = rank_count,
      .columns       = rank_count,
      .owner         = this_rank,
      .row           = this_rank,
      .column        = this_rank,
      .count         = 1,
      .values        = &one,
      .mode          = MAT_DISTDIAG_TRIPLETS_LOCAL,
  };
  PetscCall(CheckAnyPartition(valid));
  PetscCall(CheckRanges(valid));
  PetscCall(CheckMap(valid));
  valid.rows = PETSC_DETERMINE;
  PetscCall(Attempt(valid, PETSC_ERR_ARG_INCOMP));
  PetscCall(FinishChecks());
  return 0;
}
