#include "support/halos.h"

#include "base/list.h"

static PetscErrorCode AddGhost(GhostList *list, PetscMPIInt rank, PetscInt place)
{
  PetscFunctionBegin;
  if (!list->count || list->ranks[list->count - 1] != rank) {
    PetscCall(ListMakeRoom(&list->offsets, list->count + 1, sizeof(PetscInt)));
    ListAppend(list->ranks, list->count, rank);
    list->offsets[0] = 0;
  }
  ListAppend(list->places, list->total, place);
  list->offsets[list->count] = list->total;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A key is a ghost's owner times the number of columns, plus its place. */
static PetscErrorCode AddGhosts(RankHalo halos[], PetscMPIInt rank, PetscInt columns, PetscInt count, PetscInt64 keys[])
{
  PetscFunctionBegin;
  PetscCall(PetscSortInt64(count, keys));
  for (PetscInt i = 0; i < count; i++) {
    const PetscMPIInt owner = (PetscMPIInt)(keys[i] / columns);

    PetscCall(AddGhost(&halos[rank].needed, owner, (PetscInt)(keys[i] % columns)));
    PetscCall(AddGhost(&halos[owner].owned, rank, (PetscInt)(keys[i] % columns)));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HalosCreate(Mat A, const PetscInt row_owners[], const PetscInt column_owners[], PetscMPIInt ranks,
                           RankHalo **result)
{
  PetscInt        rows, columns, *first_rows, *next_rows, *places, *seen_by;
  const PetscInt *starts, *indices;
  PetscInt64     *keys;
  RankHalo       *halos;
  PetscBool       done;

  PetscFunctionBegin;
  PetscCall(MatGetSize(A, NULL, &columns));
  PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &starts, &indices, &done));
  PetscCall(PetscCalloc1(ranks, &halos));
  PetscCall(PetscMalloc5(ranks, &first_rows, rows, &next_rows, columns, &places, columns, &seen_by, columns, &keys));
  for (PetscMPIInt rank = 0; rank < ranks; rank++) first_rows[rank] = -1;
  for (PetscInt row = rows - 1; row >= 0; row--) {
    next_rows[row]              = first_rows[row_owners[row]];
    first_rows[row_owners[row]] = row;
  }
  for (PetscInt column = 0; column < columns; column++) {
    places[column]  = halos[column_owners[column]].columns++;
    seen_by[column] = -1;
  }
  for (PetscMPIInt rank = 0; rank < ranks; rank++) {
    PetscInt count = 0;

    for (PetscInt row = first_rows[rank]; row >= 0; row = next_rows[row]) {
      halos[rank].entries += starts[row + 1] - starts[row];
      for (const PetscInt *column = indices + starts[row]; column < indices + starts[row + 1]; column++) {
        if (column_owners[*column] == rank || seen_by[*column] == rank) continue;
        seen_by[*column] = rank;
        keys[count++]    = (PetscInt64)column_owners[*column] * columns + places[*column];
      }
    }
    PetscCall(AddGhosts(halos, rank, columns, count, keys));
  }
  PetscCall(PetscFree5(first_rows, next_rows, places, seen_by, keys));
  PetscCall(MatRestoreRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &starts, &indices, &done));
  *result = halos;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HalosDestroy(PetscMPIInt ranks, RankHalo **halos)
{
  PetscFunctionBegin;
  for (PetscMPIInt i = 0; i < 2 * ranks; i++) {
    GhostList *list = i % 2 ? &(*halos)[i / 2].owned : &(*halos)[i / 2].needed;

    PetscCall(PetscFree(list->ranks));
    PetscCall(PetscFree(list->offsets));
    PetscCall(PetscFree(list->places));
  }
  PetscCall(PetscFree(*halos));
  PetscFunctionReturn(PETSC_SUCCESS);
}
