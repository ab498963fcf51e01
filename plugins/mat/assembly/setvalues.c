/*
  MatSetValues() for entries that are already stored. The values are set in the caller's order, so the bits are AIJ's.
  Rows of other ranks, new entries and errors go to AIJ's own routine.
*/
#include <petsc/private/isimpl.h>

#include "kernels/cpu/cpu.h"
#include "mat/assembly/assembly.h"

enum {
  MAPPED_ON_STACK = 256 /* more than most elements have unknowns */
};

typedef struct {
  PetscInt           row_count, column_count;
  const PetscInt    *rows, *columns;
  const PetscScalar *values;
  InsertMode         mode;
} Call;

/* One row of a block. For the second block, `global` translates the columns. */
typedef struct {
  const PetscInt *columns, *global;
  PetscScalar    *values;
  PetscInt        length;
} StoredRow;

SPECIALISED StoredRow GetRow(const Rows *block, PetscInt row, const PetscInt global[])
{
  const PetscInt start = block->starts[row];

  return (StoredRow){block->columns + start, global, block->values + start, block->starts[row + 1] - start};
}

SPECIALISED PetscInt ColumnAt(const bool is_ghost, StoredRow row, PetscInt place)
{
  return is_ghost ? row.global[row.columns[place]] : row.columns[place];
}

/* Gives -1 if the column is not stored. The search has no branch that depends on the column. */
SPECIALISED PetscInt Search(const bool is_ghost, StoredRow row, PetscInt column, uint8_t *hint)
{
  PetscInt place = 0;

  if (!row.length) return -1;
  for (PetscInt span = row.length; span > 1; span -= span / 2)
    place += -(PetscInt)(ColumnAt(is_ghost, row, place + span / 2) <= column) & span / 2;
  *hint = (uint8_t)place;
  return ColumnAt(is_ghost, row, place) == column ? place : -1;
}

SPECIALISED bool HintHolds(const bool is_ghost, StoredRow row, PetscInt column, uint8_t hint)
{
  return hint < row.length && ColumnAt(is_ghost, row, hint) == column;
}

static PetscScalar *FindGhost(Reassembly *reassembly, PetscInt local_row, PetscInt column, uint8_t *hint)
{
  if (!reassembly->blocks[GHOST].starts) return NULL;
  const StoredRow row = GetRow(&reassembly->blocks[GHOST], local_row, reassembly->ghost_columns);
  if (HintHolds(true, row, column, *hint)) return &row.values[*hint];
  const PetscInt place = Search(true, row, column, hint);
  reassembly->hints.searches++;
  return place < 0 ? NULL : &row.values[place];
}

/* Returns how many of the columns it has dealt with. */
SPECIALISED PetscInt SetRow(const bool adds, const bool drops_zeros, Mat A, Reassembly *reassembly, PetscInt row,
                            PetscInt count, const PetscInt columns[], const PetscScalar values[], uint8_t hints[])
{
  const PetscInt  first = A->cmap->rstart, end = A->cmap->rend, local_row = row - A->rmap->rstart;
  const StoredRow own = GetRow(&reassembly->blocks[OWNED], local_row, NULL);

  for (PetscInt i = 0; i < count; i++) {
    const PetscInt column     = columns[i];
    const bool     is_dropped = drops_zeros && values[i] == 0 && column != row && column < A->cmap->N;
    PetscScalar   *target;

    if (adds && is_dropped) continue;
    if (PetscLikely(hints[i] < own.length && own.columns[hints[i]] + first == column)) target = &own.values[hints[i]];
    else if (column >= first && column < end) {
      const PetscInt place = Search(false, own, column - first, &hints[i]);

      reassembly->hints.searches++;
      if (place < 0 && is_dropped) continue;
      if (place < 0) return i;
      target = &own.values[place];
    } else if (column < 0) continue;
    else if (!(target = FindGhost(reassembly, local_row, column, &hints[i]))) return i;
    *target = adds ? *target + values[i] : values[i];
  }
  return count;
}

SPECIALISED PetscErrorCode SetAsAij(Mat A, Reassembly *reassembly, Call call)
{
  reassembly->version.state = -1; /* after an error the arrays may have moved unannounced */
  PetscCall(reassembly->parent->ops.setvalues(A, call.row_count, call.rows, call.column_count, call.columns,
                                              call.values, call.mode));
  ReassemblyFollowAij(A, reassembly);
  return PETSC_SUCCESS;
}

/* From this entry on. */
SPECIALISED PetscErrorCode FinishAsAij(Mat A, Reassembly *reassembly, Call call, PetscInt i, PetscInt j)
{
  const PetscScalar *values      = call.values + (size_t)i * (size_t)call.column_count;
  const Call         rest_of_row = {1, call.column_count - j, call.rows + i, call.columns + j, values + j, call.mode};

  PetscCall(SetAsAij(A, reassembly, rest_of_row));
  call.row_count -= i + 1;
  call.rows += i + 1;
  call.values = values + call.column_count;
  return call.row_count ? SetAsAij(A, reassembly, call) : PETSC_SUCCESS;
}

SPECIALISED PetscErrorCode SetRows(const bool adds, const bool drops_zeros, Mat A, Reassembly *reassembly, Call call)
{
  const size_t width  = (size_t)call.column_count;
  Hints       *hints  = &reassembly->hints;
  size_t       cursor = hints->spans_calls ? hints->cursor : 0, owned_rows = 0;

  hints->entries += (size_t)call.row_count * width;
  for (PetscInt i = 0; i < call.row_count; i++, cursor += width) {
    const PetscInt     row    = call.rows[i];
    const PetscScalar *values = call.values + (size_t)i * width;

    if (cursor + width > hints->capacity) cursor = 0;
    hints->cursor = cursor + width;
    if (PetscUnlikely(row < A->rmap->rstart || row >= A->rmap->rend)) {
      if (row >= 0)
        PetscCall(SetAsAij(A, reassembly, (Call){1, call.column_count, &row, call.columns, values, call.mode}));
      continue;
    }
    const PetscInt done =
        SetRow(adds, drops_zeros, A, reassembly, row, call.column_count, call.columns, values, hints->places + cursor);
    if (PetscUnlikely(done < call.column_count)) return FinishAsAij(A, reassembly, call, i, done);
    owned_rows++;
  }
  return adds ? PetscLogFlops((double)(owned_rows * width)) : PETSC_SUCCESS;
}

SPECIALISED PetscErrorCode SetValues(Mat A, const AijParent *parent, Call call)
{
  Reassembly *reassembly = NULL;

  if (A->was_assembled) PetscCall(ReassemblyGet(A, &reassembly));
  if (!reassembly)
    return parent->ops.setvalues(A, call.row_count, call.rows, call.column_count, call.columns, call.values, call.mode);
  if (PetscUnlikely(!ReassemblyIsCurrent(reassembly, A))) PetscCall(ReassemblyUpdate(A, reassembly));
  if (PetscUnlikely(!reassembly->knows_options && reassembly->is_full && call.row_count > 0))
    PetscCall(ReassemblyLearnOptions(A, call.rows[0], reassembly));
  if (!reassembly->is_full || !reassembly->knows_options || !call.values ||
      (size_t)call.column_count > reassembly->hints.capacity ||
      (!reassembly->takes_rows && call.row_count > 1 && call.column_count > 1))
    return SetAsAij(A, reassembly, call);
  ReassemblyRaiseStates(A, reassembly);
  if (reassembly->drops_zeros) return SetRows(call.mode == ADD_VALUES, true, A, reassembly, call);
  if (call.mode == ADD_VALUES) return SetRows(true, false, A, reassembly, call);
  return SetRows(false, false, A, reassembly, call);
}

PetscErrorCode MatSetValues_SeqDistDiag(Mat A, PetscInt row_count, const PetscInt rows[], PetscInt column_count,
                                        const PetscInt columns[], const PetscScalar values[], InsertMode mode)
{
  return SetValues(A, &seqaij_parent, (Call){row_count, column_count, rows, columns, values, mode});
}

PetscErrorCode MatSetValues_MPIDistDiag(Mat A, PetscInt row_count, const PetscInt rows[], PetscInt column_count,
                                        const PetscInt columns[], const PetscScalar values[], InsertMode mode)
{
  return SetValues(A, &mpiaij_parent, (Call){row_count, column_count, rows, columns, values, mode});
}

static inline PetscErrorCode MapIndices(ISLocalToGlobalMapping mapping, PetscInt count, const PetscInt local[],
                                        PetscInt global[])
{
  const PetscInt size = mapping->bs, limit = mapping->n * size, *blocks = mapping->indices;

  for (PetscInt i = 0; i < count; i++) {
    const PetscInt index = local[i];

    if (PetscUnlikely(index >= limit))
      return ISLocalToGlobalMappingApply(mapping, count, local, global); /* for its error */
    if (PetscUnlikely(index < 0)) global[i] = index;
    else global[i] = size == 1 ? blocks[index] : blocks[index / size] * size + index % size;
  }
  return PETSC_SUCCESS;
}

/* What MatSetValuesLocal() does for a type that has no routine for it. */
static PetscErrorCode MapAsPetsc(Mat A, Call call)
{
  PetscInt *rows, *columns;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(call.row_count, &rows, call.column_count, &columns));
  if (A->rmap->mapping) PetscCall(ISLocalToGlobalMappingApply(A->rmap->mapping, call.row_count, call.rows, rows));
  if (A->cmap->mapping)
    PetscCall(ISLocalToGlobalMappingApply(A->cmap->mapping, call.column_count, call.columns, columns));
  PetscCall(MatSetValues(A, call.row_count, A->rmap->mapping ? rows : call.rows, call.column_count,
                         A->cmap->mapping ? columns : call.columns, call.values, call.mode));
  PetscCall(PetscFree2(rows, columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a stencil's row, PETSc's layers in between take as long as setting it. */
PetscErrorCode MatSetValuesLocal_DistDiag(Mat A, PetscInt row_count, const PetscInt rows[], PetscInt column_count,
                                          const PetscInt columns[], const PetscScalar values[], InsertMode mode)
{
  PetscInt global_rows[MAPPED_ON_STACK], global_columns[MAPPED_ON_STACK];

  if (!A->rmap->mapping && !A->cmap->mapping)
    return MatSetValues(A, row_count, rows, column_count, columns, values, mode);
  if (!A->rmap->mapping || !A->cmap->mapping || PetscMax(row_count, column_count) > MAPPED_ON_STACK)
    return MapAsPetsc(A, (Call){row_count, column_count, rows, columns, values, mode});
  PetscCall(MapIndices(A->rmap->mapping, row_count, rows, global_rows));
  PetscCall(MapIndices(A->cmap->mapping, column_count, columns, global_columns));
  /* A debugging PETSc checks the values on the way. */
  if (PetscDefined(USE_DEBUG))
    return MatSetValues(A, row_count, global_rows, column_count, global_columns, values, mode);
  return A->ops->setvalues(A, row_count, global_rows, column_count, global_columns, values, mode);
}
