#include "mat/triplets/triplets.h"

#include "base/arguments.h"

#include <nodeaware.h>

/* The caller's triplets. */
typedef struct {
  PetscCount             count;
  const PetscInt        *rows, *columns;
  const PetscScalar     *values;
  MatDistDiagTripletMode mode;
} Input;

static PetscErrorCode CheckArguments(MPI_Comm comm, const Input *input, const Mat *matrix)
{
  const int mode = (int)input->mode;

  PetscFunctionBegin;
  PetscCall(NodeAwareCheckAll(comm, mode == MAT_DISTDIAG_TRIPLETS_LOCAL || mode == MAT_DISTDIAG_TRIPLETS_SEND,
                              PETSC_ERR_ARG_OUTOFRANGE, "Unknown triplet mode %d", mode));
  PetscCall(CheckSameOnAllRanks(comm, &mode, sizeof(mode), "The ranks disagree on the triplet mode"));
  PetscCall(NodeAwareCheckAll(comm, input->count >= 0 && input->count <= PETSC_MPI_INT_MAX, PETSC_ERR_ARG_OUTOFRANGE,
                              "The number of triplets on one rank must be 0 to %d, not %" PetscCount_FMT,
                              PETSC_MPI_INT_MAX, input->count));
  PetscCall(NodeAwareCheckAll(comm, input->count == 0 || (input->rows && input->columns && input->values),
                              PETSC_ERR_ARG_NULL, "The rows, columns or values of the triplets are NULL"));
  PetscCall(NodeAwareCheckAll(comm, matrix != NULL, PETSC_ERR_ARG_NULL, "The pointer to the new matrix is NULL"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The position of the first index outside first to end - 1, or count. */
static PetscCount FindOutside(PetscCount count, const PetscInt indices[], PetscInt first, PetscInt end)
{
  PetscCount i = 0;

  while (i < count && indices[i] >= first && indices[i] < end) i++;
  return i;
}

static PetscErrorCode CheckIndices(MPI_Comm comm, const PartitionRequest *request, PetscCount count,
                                   const PetscInt indices[])
{
  const PetscCount bad = FindOutside(count, indices, 0, request->size);
  PetscMPIInt      rank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(NodeAwareCheckAll(comm, bad == count, PETSC_ERR_ARG_OUTOFRANGE,
                              "Triplet %" PetscCount_FMT " of rank %d has %s %" PetscInt_FMT
                              ", but the matrix has %" PetscInt_FMT " %ss",
                              bad, rank, request->name, bad < count ? indices[bad] : 0, request->size, request->name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Copies the triplets in the matrix's numbering. Also finds the first whose row is on another rank, or the count. */
static PetscErrorCode Renumber(const Input *input, const Partition *rows, const Partition *columns, Entry **triplets,
                               PetscCount *first_foreign)
{
  const PetscInt count = (PetscInt)input->count;
  PetscInt      *indices;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count, triplets));
  PetscCall(PetscMalloc1(count, &indices));
  PetscCall(PartitionRenumber(rows, count, input->rows, indices));
  *first_foreign = FindOutside(count, indices, rows->layout->rstart, rows->layout->rend);
  for (PetscInt i = 0; i < count; i++) (*triplets)[i] = (Entry){.row = indices[i], .value = input->values[i]};
  PetscCall(PartitionRenumber(columns, count, input->columns, indices));
  for (PetscInt i = 0; i < count; i++) (*triplets)[i].column = indices[i];
  PetscCall(PetscFree(indices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The caller frees the triplets, which an error leaves behind. */
static PetscErrorCode Build(MPI_Comm comm, const Input *input, const Partition *rows, const Partition *columns,
                            Entry **triplets, Mat *matrix)
{
  PetscInt    count         = (PetscInt)input->count;
  PetscCount  first_foreign = 0;
  PetscMPIInt rank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(Renumber(input, rows, columns, triplets, &first_foreign));
  if (input->mode == MAT_DISTDIAG_TRIPLETS_SEND) {
    Entry *given = *triplets;

    PetscCall(SendToOwners(rows->layout, count, given, &count, triplets));
    PetscCall(PetscFree(given));
  } else
    PetscCall(NodeAwareCheckAll(comm, first_foreign == count, PETSC_ERR_ARG_WRONG,
                                "Triplet %" PetscCount_FMT " of rank %d is in row %" PetscInt_FMT
                                ", which another rank owns; MAT_DISTDIAG_TRIPLETS_SEND allows that",
                                first_foreign, rank, first_foreign < count ? input->rows[first_foreign] : 0));

  PetscCall(MatCreate(comm, matrix));
  PetscCall(MatSetSizes(*matrix, rows->layout->n, columns->layout->n, rows->layout->N, columns->layout->N));
  PetscCall(MatSetType(*matrix, MATDISTDIAG));
  PetscCall(AssembleTriplets(*matrix, rows->layout, count, triplets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ShareOrdering(const Partition *partition, IS *ordering)
{
  PetscFunctionBegin;
  if (!ordering) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectReference((PetscObject)partition->ordering));
  *ordering = partition->ordering;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@C
  MatCreateDistDiagFromTriplets - Builds an assembled `MATDISTDIAG` on the host from (row, column, value) triplets

  Collective

  Input Parameters:
+ comm          - the communicator
. m             - the number of rows of this rank's contiguous range, or `PETSC_DECIDE` on all ranks
. n             - the same for the columns
. M             - the global number of rows, or `PETSC_DETERMINE` if `m` or `row_owners` is given
. N             - the same for the columns
. row_owners    - the rank that owns each row, or `NULL`. The ranks' parts, of any lengths, join in rank order
. column_owners - the same for the columns
. count         - the number of triplets on this rank
. rows          - their global rows, from 0
. columns       - their global columns, from 0
. values        - their values
- mode          - `MAT_DISTDIAG_TRIPLETS_LOCAL` if each rank gives only its own rows, or `MAT_DISTDIAG_TRIPLETS_SEND`;
                  the same on all ranks

  Output Parameters:
+ matrix          - the matrix
. row_ordering    - for each local row of the matrix, its number in `rows`; pass `NULL` if not wanted
- column_ordering - the same for the columns

  Level: beginner

  Notes:
  With neither a local size nor an `IS` of owners, the rows or columns are divided evenly, but the columns of a square
  matrix follow its rows. Owners renumber the rows or columns, so that each rank's are contiguous and keep their order.
  The orderings undo that. The caller destroys them, and the matrix.

  Repeated entries are added in order of rank, then of position in the arrays. Zeros are stored. The arrays are neither
  changed nor kept. Bad input on any rank raises the same error on all ranks.

.seealso: `MATDISTDIAG`, `MatDistDiagTripletMode`, `MatSetSizes()`, `MatPartitioningApply()`, `MatSetPreallocationCOO()`
@*/
PetscErrorCode MatCreateDistDiagFromTriplets(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M, PetscInt N,
                                             IS row_owners, IS column_owners, PetscCount count, const PetscInt rows[],
                                             const PetscInt columns[], const PetscScalar values[],
                                             MatDistDiagTripletMode mode, Mat *matrix, IS *row_ordering,
                                             IS *column_ordering)
{
  const Input      input       = {count, rows, columns, values, mode};
  PartitionRequest row_request = {"row", m, M, row_owners}, column_request = {"column", n, N, column_owners};
  Partition        row_partition, own_columns                              = {0};
  Entry           *triplets = NULL;

  PetscFunctionBegin;
  PetscCall(NodeAwareInitializePackage());
  PetscCall(CheckCommunicator(comm));
  PetscCall(CheckArguments(comm, &input, matrix));
  PetscCall(PartitionRequestResolve(comm, &row_request));
  PetscCall(PartitionRequestResolve(comm, &column_request));
  PetscCall(CheckIndices(comm, &row_request, count, rows));
  PetscCall(CheckIndices(comm, &column_request, count, columns));

  const PetscBool  follow = (PetscBool)(n == PETSC_DECIDE && !column_owners && row_request.size == column_request.size);
  const Partition *column_partition = follow ? &row_partition : &own_columns;
  PetscCall(PartitionCreate(comm, &row_request, &row_partition));
  if (!follow) PetscCall(PartitionCreate(comm, &column_request, &own_columns));

  /* A program may carry on after a refusal, so nothing is left allocated. */
  const PetscErrorCode outcome = Build(comm, &input, &row_partition, column_partition, &triplets, matrix);
  if (outcome == PETSC_SUCCESS) {
    PetscCall(ShareOrdering(&row_partition, row_ordering));
    PetscCall(ShareOrdering(column_partition, column_ordering));
  }
  PetscCall(PetscFree(triplets));
  PetscCall(PartitionDestroy(&own_columns));
  PetscCall(PartitionDestroy(&row_partition));
  PetscCall(outcome);
  PetscFunctionReturn(PETSC_SUCCESS);
}
