/* Seeded triplets and partitions, against MatSetValues() on AIJ. Every rank draws the whole case. */
#include "support/check.h"

#include <nodeaware.h>

enum {
  CASES         = 240,
  MOST_INDICES  = 24,
  MOST_TRIPLETS = 400
};

typedef enum {
  UNIFORM,
  RANGES,
  MAP,
  KINDS
} Kind;

typedef struct {
  PetscInt size, local_size, owned_count, first;
  PetscInt owner[MOST_INDICES], renumbered[MOST_INDICES];
  IS       map;
} Axis;

typedef struct {
  PetscCount  count;
  PetscInt    rows[MOST_TRIPLETS], columns[MOST_TRIPLETS];
  PetscScalar values[MOST_TRIPLETS];
} Triplets;

static PetscMPIInt this_rank, rank_count;

/* Random cuts, which often leave a rank nothing. */
static void DrawRanges(Random *random, PetscInt size, PetscInt owner[])
{
  PetscInt index = 0;

  for (PetscMPIInt rank = 0; rank < rank_count; rank++) {
    PetscInt share = RandomBelow(random, 3) ? RandomBelow(random, size - index + 1) : 0;

    if (rank == rank_count - 1) share = size - index;
    while (share-- > 0) owner[index++] = rank;
  }
}

static PetscErrorCode DrawMap(Random *random, Axis *axis)
{
  const PetscInt used = 1 + RandomBelow(random, rank_count), shift = RandomBelow(random, rank_count);
  PetscInt       holder[MOST_INDICES] = {0}, part[MOST_INDICES], length = 0;

  PetscFunctionBegin;
  DrawRanges(random, axis->size, holder);
  for (PetscInt i = 0; i < axis->size; i++) {
    axis->owner[i] = (shift + RandomBelow(random, used)) % rank_count;
    if (holder[i] == this_rank) part[length++] = axis->owner[i];
  }
  PetscCall(ISCreateGeneral(PETSC_COMM_WORLD, length, part, PETSC_COPY_VALUES, &axis->map));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DrawAxis(Random *random, Kind kind, PetscInt size, Axis *axis)
{
  PetscInt next = 0;

  PetscFunctionBegin;
  *axis = (Axis){.size = size};
  if (kind == RANGES) DrawRanges(random, size, axis->owner);
  if (kind == MAP) PetscCall(DrawMap(random, axis));
  for (PetscMPIInt rank = 0; kind == UNIFORM && rank < rank_count; rank++) {
    for (PetscInt i = 0; i < size / rank_count + (rank < size % rank_count); i++) axis->owner[next++] = rank;
  }
  next = 0;
  for (PetscMPIInt rank = 0; rank < rank_count; rank++) {
    if (rank == this_rank) axis->first = next;
    for (PetscInt i = 0; i < size; i++) {
      if (axis->owner[i] == rank) axis->renumbered[i] = next++;
    }
    if (rank == this_rank) axis->owned_count = next - axis->first;
  }
  axis->local_size = kind == RANGES ? axis->owned_count : PETSC_DECIDE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The owner adds to the reference in the promised order, and the values round, so another order shows. */
static PetscErrorCode DrawTriplets(Random *random, const Axis *rows, const Axis *columns, MatDistDiagTripletMode mode,
                                   Triplets *mine, Mat reference)
{
  PetscFunctionBegin;
  for (PetscMPIInt giver = 0; giver < rank_count; giver++) {
    const PetscInt count =
        rows->size && columns->size && RandomBelow(random, 4) ? RandomBelow(random, MOST_TRIPLETS) : 0;

    for (PetscInt i = 0; i < count; i++) {
      const PetscInt row = RandomBelow(random, rows->size), column = RandomBelow(random, columns->size);
      PetscScalar    value = RandomBelow(random, 8) ? RandomSigned(random) / 3 : 0;

#if PetscDefined(USE_COMPLEX)
      value *= PetscCMPLX(1, RandomSigned(random));
#endif
      if (mode == MAT_DISTDIAG_TRIPLETS_LOCAL && rows->owner[row] != giver) continue;
      if (rows->owner[row] == this_rank) {
        PetscCall(MatSetValue(reference, rows->renumbered[row], columns->renumbered[column], value, ADD_VALUES));
      }
      if (giver != this_rank) continue;
      mine->rows[mine->count]     = row;
      mine->columns[mine->count]  = column;
      mine->values[mine->count++] = value;
    }
  }
  PetscCall(MatAssemblyBegin(reference, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(reference, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CompareOrdering(const Axis *axis, IS *ordering)
{
  const PetscInt *indices;
  PetscInt        length;

  PetscFunctionBegin;
  PetscCall(ISGetLocalSize(*ordering, &length));
  Expect(length == axis->owned_count, "The ordering has the wrong length");
  PetscCall(ISGetIndices(*ordering, &indices));
  for (PetscInt i = 0; i < length; i++) Expect(axis->renumbered[indices[i]] == axis->first + i, "Wrong ordering");
  PetscCall(ISRestoreIndices(*ordering, &indices));
  PetscCall(ISDestroy(ordering));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CompareMatrices(Mat matrix, Mat reference, const Axis *rows, const Axis *columns)
{
  PetscInt  local_rows, local_columns;
  PetscBool ours;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)matrix, &ours, MATSEQAIJDISTDIAG, MATMPIAIJDISTDIAG, ""));
  Expect(ours, "The matrix is not a MATDISTDIAG");
  PetscCall(MatGetLocalSize(matrix, &local_rows, &local_columns));
  Expect(local_rows == rows->owned_count && local_columns == columns->owned_count, "Wrong local sizes");
  for (PetscInt row = rows->first; row < rows->first + local_rows; row++) {
    const PetscInt    *indices, *expected_indices;
    const PetscScalar *values, *expected_values;
    PetscInt           length, expected_length;

    PetscCall(MatGetRow(matrix, row, &length, &indices, &values));
    PetscCall(MatGetRow(reference, row, &expected_length, &expected_indices, &expected_values));
    Expect(length == expected_length, "Row %" PetscInt_FMT " has the wrong length", row);
    for (PetscInt i = 0; i < length; i++) {
      Expect(indices[i] == expected_indices[i] && values[i] == expected_values[i], "Row %" PetscInt_FMT " differs",
             row);
    }
    PetscCall(MatRestoreRow(reference, row, &expected_length, &expected_indices, &expected_values));
    PetscCall(MatRestoreRow(matrix, row, &length, &indices, &values));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckCase(int seed)
{
  Random                       random   = {(uint64_t)seed};
  const Kind                   row_kind = (Kind)(seed % KINDS), column_kind = (Kind)(seed / KINDS % KINDS);
  const MatDistDiagTripletMode mode =
      RandomBelow(&random, 2) ? MAT_DISTDIAG_TRIPLETS_SEND : MAT_DISTDIAG_TRIPLETS_LOCAL;
  Triplets mine = {0};
  Axis     rows, columns;
  Mat      matrix, reference;
  IS       row_ordering, column_ordering;

  PetscFunctionBegin;
  PetscCall(DrawAxis(&random, row_kind, RandomBelow(&random, MOST_INDICES), &rows));
  PetscCall(DrawAxis(&random, column_kind, RandomBelow(&random, 2) ? rows.size : RandomBelow(&random, MOST_INDICES),
                     &columns));
  if (column_kind == UNIFORM && columns.size == rows.size) {
    columns            = rows;
    columns.map        = NULL;
    columns.local_size = PETSC_DECIDE;
  }
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, rows.owned_count, columns.owned_count, rows.size, columns.size,
                         columns.owned_count, NULL, columns.size - columns.owned_count, NULL, &reference));
  PetscCall(DrawTriplets(&random, &rows, &columns, mode, &mine, reference));

  const Triplets before      = mine;
  const PetscInt global_rows = row_kind != UNIFORM && RandomBelow(&random, 2) ? PETSC_DETERMINE : rows.size;
  PetscCall(MatCreateDistDiagFromTriplets(PETSC_COMM_WORLD, rows.local_size, columns.local_size, global_rows,
                                          columns.size, rows.map, columns.map, mine.count, mine.rows, mine.columns,
                                          mine.values, mode, &matrix, &row_ordering, &column_ordering));
  for (PetscCount i = 0; i < mine.count; i++) {
    Expect(mine.rows[i] == before.rows[i] && mine.columns[i] == before.columns[i] && mine.values[i] == before.values[i],
           "The caller's arrays changed");
  }
  PetscCall(CompareMatrices(matrix, reference, &rows, &columns));
  PetscCall(CompareOrdering(&rows, &row_ordering));
  PetscCall(CompareOrdering(&columns, &column_ordering));
  PetscCall(MatDestroy(&matrix));
  PetscCall(MatDestroy(&reference));
  PetscCall(ISDestroy(&rows.map));
  PetscCall(ISDestroy(&columns.map));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt cases = CASES;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &this_rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &rank_count));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-cases", &cases, NULL));
  for (int seed = 0; seed < cases; seed++) PetscCall(CheckCase(seed));
  PetscCall(FinishChecks());
  return 0;
}
