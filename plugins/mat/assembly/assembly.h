/* New values for a pattern that is already there. */
#pragma once

#include "mat/distdiagimpl.h"

/* axpy.c */
PetscErrorCode MatAXPY_SeqDistDiag(Mat Y, PetscScalar factor, Mat X, MatStructure structure);
PetscErrorCode MatAXPY_MPIDistDiag(Mat Y, PetscScalar factor, Mat X, MatStructure structure);

/* shift.c */
PetscErrorCode MatShift_MPIDistDiag(Mat A, PetscScalar shift);

/* setvalues.c */
PetscErrorCode MatSetValues_SeqDistDiag(Mat A, PetscInt row_count, const PetscInt rows[], PetscInt column_count,
                                        const PetscInt columns[], const PetscScalar values[], InsertMode mode);
PetscErrorCode MatSetValues_MPIDistDiag(Mat A, PetscInt row_count, const PetscInt rows[], PetscInt column_count,
                                        const PetscInt columns[], const PetscScalar values[], InsertMode mode);
PetscErrorCode MatSetValuesLocal_DistDiag(Mat A, PetscInt row_count, const PetscInt rows[], PetscInt column_count,
                                          const PetscInt columns[], const PetscScalar values[], InsertMode mode);

/* Where in its row each entry of a call lay last time. A hint is always checked against the column. */
typedef struct {
  uint8_t *places;
  size_t   capacity, cursor;
  bool     spans_calls;       /* they follow a whole assembly; otherwise each call starts from those of the last */
  size_t   entries, searches; /* since the last assembly */
} Hints;

/* What MatSetValues() knows of a matrix. It holds while the states do. */
typedef struct {
  const AijParent *parent;
  _Atomic(void *)  thread; /* the only one that has set values, or the struct itself once there were two */
  MatVersion       version;
  Mat              parts[2];
  PetscObjectState part_states[2], part_patterns[2];
  bool             is_full; /* the blocks are AIJ's own, and have no free places; the rest needs this */
  Rows             blocks[2];
  const PetscInt  *ghost_columns;
  bool             knows_options, takes_rows, drops_zeros;
  PetscInt         assemblies;
  Hints            hints;
} Reassembly;

/* Finding the context takes longer than setting a row, so each thread remembers a few matrices. */
typedef struct {
  PetscObjectId id;
  uint64_t      destroyed; /* the count at that time */
  Reassembly   *reassembly;
} RememberedMatrix;

enum {
  REMEMBERED_BITS = 3
};

extern _Thread_local RememberedMatrix remembered_matrices[1 << REMEMBERED_BITS];
extern _Atomic uint64_t               destroyed_reassemblies;

/* reassembly.c */
PetscErrorCode MatSetOption_DistDiag(Mat A, MatOption option, PetscBool value);
PetscErrorCode ReassemblyRemember(Mat A, RememberedMatrix *place);
PetscErrorCode ReassemblyUpdate(Mat A, Reassembly *reassembly);
/* Asks AIJ about its options, by setting an entry of this row and putting it back. Not every row will do. */
PetscErrorCode ReassemblyLearnOptions(Mat A, PetscInt row, Reassembly *reassembly);
/* After a call of AIJ's own routine, which raises the blocks' states, and may add entries. */
void ReassemblyFollowAij(Mat A, Reassembly *reassembly);

/* NULL if this thread must leave the matrix to AIJ. */
static inline PetscErrorCode ReassemblyGet(Mat A, Reassembly **reassembly)
{
  const PetscObjectId id  = ((PetscObject)A)->id;
  RememberedMatrix   *own = remembered_matrices,
                   *place = &own[(uint64_t)id * 0x9e3779b97f4a7c15 >> (64 - REMEMBERED_BITS)];

  if (PetscUnlikely(place->id != id || place->destroyed != destroyed_reassemblies))
    PetscCall(ReassemblyRemember(A, place));
  *reassembly = place->reassembly && place->reassembly->thread == own ? place->reassembly : NULL;
  return PETSC_SUCCESS;
}

/* The parallel matrix's version comes first, since the blocks last only as long as that. */
static inline bool ReassemblyIsCurrent(const Reassembly *reassembly, Mat A)
{
  return MatVersionIsCurrent(reassembly->version, A) &&
         ((PetscObject)reassembly->parts[OWNED])->state == reassembly->part_states[OWNED] &&
         ((PetscObject)reassembly->parts[GHOST])->state == reassembly->part_states[GHOST];
}

static inline void ReassemblyRecordStates(Mat A, Reassembly *reassembly)
{
  reassembly->version = MatVersionOf(A);
  for (int side = 0; side < 2; side++) reassembly->part_states[side] = ((PetscObject)reassembly->parts[side])->state;
}

/* As AIJ's routine does. The parallel matrix's own waits for the assembly. */
static inline void ReassemblyRaiseStates(Mat A, Reassembly *reassembly)
{
  for (int side = 0; side < 2; side++) ((PetscObject)reassembly->parts[side])->state = ++reassembly->part_states[side];
  reassembly->version.state = ((PetscObject)A)->state;
}
