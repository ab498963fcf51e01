/* Keeps what MatSetValues() knows of a matrix up to date. */
#include <stdatomic.h>

#include "mat/assembly/assembly.h"
#include "mat/fill.h"

enum {
  CALL_HINTS = 1 << 14, /* for one call; an element with 128 unknowns fills them */
  /* Hints for a whole assembly take a byte for each entry that is set. Linear tetrahedra set each 6.4 times. */
  MOST_HINTS_PER_ENTRY = 8,
  ENTRIES_PER_SEARCH   = 8 /* with more searches than this, those hints pay */
};

_Thread_local RememberedMatrix remembered_matrices[1 << REMEMBERED_BITS];
_Atomic uint64_t               destroyed_reassemblies;

static PetscErrorCode Destroy(void *data)
{
  Reassembly *reassembly = data;

  destroyed_reassemblies++;
  PetscCall(PetscFree(reassembly->hints.places));
  return PetscFree(reassembly);
}

static PetscErrorCode Claim(Mat_DistDiag *context)
{
  Reassembly *reassembly = context->reassembly;

  if (reassembly) {
    if (reassembly->thread != remembered_matrices) reassembly->thread = reassembly;
    return PETSC_SUCCESS;
  }
  PetscCall(PetscNew(&reassembly));
  reassembly->thread          = remembered_matrices;
  context->reassembly         = reassembly;
  context->destroy_reassembly = Destroy;
  return PETSC_SUCCESS;
}

PetscErrorCode ReassemblyRemember(Mat A, RememberedMatrix *place)
{
  Mat_DistDiag *context = MatDistDiagInheritedContext(A);

  if (context) PetscCallLocked(&context->lock, Claim(context));
  *place = (RememberedMatrix){((PetscObject)A)->id, destroyed_reassemblies, context ? context->reassembly : NULL};
  return PETSC_SUCCESS;
}

/* A program that assembles only once into its pattern never gets the long list. */
static PetscErrorCode RestartHints(Hints *hints, size_t stored_entries)
{
  const bool lengthens = hints->searches > hints->entries / ENTRIES_PER_SEARCH &&
                         (hints->entries > hints->capacity || !hints->spans_calls) &&
                         hints->entries <= stored_entries * MOST_HINTS_PER_ENTRY;

  PetscFunctionBegin;
  if (lengthens || !hints->places) {
    PetscCall(PetscFree(hints->places));
    hints->capacity    = PetscMax(lengthens ? hints->entries : 0, CALL_HINTS);
    hints->spans_calls = lengthens;
    PetscCall(PetscCalloc1(hints->capacity, &hints->places));
  }
  hints->cursor = hints->entries = hints->searches = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ReassemblyUpdate(Mat A, Reassembly *reassembly)
{
  const AijParent *parent = MatDistDiagBase(A);
  size_t           stored = 0;

  PetscFunctionBegin;
  reassembly->parent        = parent;
  reassembly->knows_options = false;
  PetscCall(MatAIJGetBlocks(A, reassembly->parts, &reassembly->ghost_columns));
  if (parent == &seqaij_parent) reassembly->parts[GHOST] = A;
  reassembly->is_full = MatIsPlainAij(A, parent) && A->ops->setoption == MatSetOption_DistDiag;
  if (reassembly->is_full) {
    PetscCall(MatGetWritableRows(A, reassembly->blocks));
    PetscCall(MatRestoreWritableRows(A, reassembly->blocks));
  }
  for (int side = 0; side < 2 && reassembly->is_full && reassembly->blocks[side].starts; side++) {
    MatInfo info;

    PetscCall(seqaij_parent.ops.getinfo(reassembly->parts[side], MAT_LOCAL, &info));
    reassembly->is_full = info.nz_used == RowsEntryCount(&reassembly->blocks[side]);
    stored += (size_t)RowsEntryCount(&reassembly->blocks[side]);
  }
  if (reassembly->is_full && (reassembly->assemblies != A->num_ass || !reassembly->hints.places))
    PetscCall(RestartHints(&reassembly->hints, stored));
  reassembly->assemblies = A->num_ass;
  for (int side = 0; side < 2; side++) reassembly->part_patterns[side] = reassembly->parts[side]->nonzerostate;
  ReassemblyRecordStates(A, reassembly);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void ReassemblyFollowAij(Mat A, Reassembly *reassembly)
{
  /* A new ghost column replaces the second block. */
  if (!A->was_assembled) return;
  for (int side = 0; side < 2; side++)
    reassembly->is_full &= reassembly->part_patterns[side] == reassembly->parts[side]->nonzerostate;
  ReassemblyRecordStates(A, reassembly);
}

/* The options have no getters, and conversions and copies carry them over unseen. */
PetscErrorCode ReassemblyLearnOptions(Mat A, PetscInt row, Reassembly *reassembly)
{
  const Rows    *own   = &reassembly->blocks[OWNED];
  const PetscInt local = row - A->rmap->rstart;

  PetscFunctionBegin;
  if (local < 0 || local >= own->count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscInt entry = own->starts[local];
  /* A zero on the diagonal is never dropped. */
  if (entry < own->starts[local + 1] && A->cmap->rstart + own->columns[entry] == row) entry++;
  if (entry == own->starts[local + 1]) PetscFunctionReturn(PETSC_SUCCESS);
  const PetscInt    rows[] = {row, -1}, columns[] = {-1, A->cmap->rstart + own->columns[entry]};
  const PetscScalar saved = own->values[entry], by_rows[] = {0, 1, 0, 0}, zero = 0;
  PetscCall(reassembly->parent->ops.setvalues(A, 2, rows, 2, columns, by_rows, INSERT_VALUES));
  reassembly->takes_rows = own->values[entry] == 1;
  own->values[entry]     = -0.0;
  PetscCall(reassembly->parent->ops.setvalues(A, 1, rows, 1, &columns[1], &zero, ADD_VALUES));
  reassembly->drops_zeros   = signbit(PetscRealPart(own->values[entry]));
  own->values[entry]        = saved;
  reassembly->knows_options = true;
  ReassemblyRecordStates(A, reassembly);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatSetOption_DistDiag(Mat A, MatOption option, PetscBool value)
{
  const AijParent *parent  = MatDistDiagBase(A);
  Mat_DistDiag    *context = MatDistDiagInheritedContext(A);

  PetscFunctionBegin;
  PetscCall(parent->ops.setoption(A, option, value));
  if (!context) PetscFunctionReturn(PETSC_SUCCESS);
  /* Ending MAT_SORTED_FULL, as a DMDA does, puts AIJ's routine back. */
  if (option == MAT_SORTED_FULL && A->ops->setvalues == parent->ops.setvalues)
    A->ops->setvalues = parent->replacements.setvalues;
  if (context->reassembly) ((Reassembly *)context->reassembly)->version.state = -1;
  if (option != MAT_USE_INODES) PetscFunctionReturn(PETSC_SUCCESS);
  context->ignores_inodes = (PetscBool)!value;
  if (context->derived) PetscCall(context->reset_derived(context->derived, CHANGED_PATTERN));
  PetscFunctionReturn(PETSC_SUCCESS);
}
