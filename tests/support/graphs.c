#include "support/graphs.h"

static bool IsGridNeighbour(PetscMPIInt size, PetscMPIInt rank, PetscMPIInt other)
{
  int extents[3] = {0}, differing = 0;

  MPI_Dims_create(size, 3, extents);
  for (int axis = 2; axis >= 0; rank /= extents[axis], other /= extents[axis], axis--) {
    const int distance = abs(rank % extents[axis] - other % extents[axis]);

    if (distance) differing += distance == 1 || distance == extents[axis] - 1 ? 1 : 2;
  }
  return differing == 1;
}

static bool Reads(Pattern pattern, PetscMPIInt size, PetscMPIInt rank, PetscMPIInt other, Random *random)
{
  if (rank == other) return false;
  if (pattern == PATTERN_STENCIL) return IsGridNeighbour(size, rank, other);
  if (pattern == PATTERN_RING) return other == (rank + 1) % size;
  return pattern != PATTERN_RANDOM || !RandomBelow(random, 3);
}

PetscErrorCode CreatePatternSF(MPI_Comm comm, PetscSFType type, Pattern pattern, PetscInt count, PetscSF *sf)
{
  PetscMPIInt  rank, size;
  PetscInt     leaf_count = 0;
  PetscSFNode *remotes;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  const bool     distinct   = pattern == PATTERN_ALL_PAIRS || pattern == PATTERN_STENCIL;
  const PetscInt root_count = count * (distinct ? size : pattern == PATTERN_RANDOM ? 4 : 1);
  Random         random     = {(uint64_t)rank};

  PetscCall(PetscMalloc1(count * size, &remotes));
  for (PetscMPIInt other = 0; other < size; other++) {
    if (!Reads(pattern, size, rank, other, &random)) continue;
    for (PetscInt i = 0; i < count; i++) {
      const PetscInt index = distinct                    ? rank * count + i
                             : pattern == PATTERN_RANDOM ? 4 * i + RandomBelow(&random, 4)
                                                         : i;

      remotes[leaf_count++] = (PetscSFNode){other, index};
    }
  }
  PetscCall(PetscSFCreate(comm, sf));
  PetscCall(PetscSFSetType(*sf, type));
  PetscCall(PetscSFSetGraph(*sf, root_count, leaf_count, NULL, PETSC_OWN_POINTER, remotes, PETSC_OWN_POINTER));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateSFArrays(PetscSF sf, PetscScalar **roots, PetscScalar **leaves)
{
  PetscInt root_count, highest_leaf;

  PetscCall(PetscSFGetGraph(sf, &root_count, NULL, NULL, NULL));
  PetscCall(PetscSFGetLeafRange(sf, NULL, &highest_leaf));
  return PetscCalloc2(root_count + 1, roots, PetscMax(highest_leaf, 0) + 1, leaves);
}

PetscErrorCode Broadcast(PetscSF sf, const PetscScalar roots[], PetscScalar leaves[])
{
  PetscCall(PetscSFBcastBegin(sf, MPIU_SCALAR, roots, leaves, MPI_REPLACE));
  return PetscSFBcastEnd(sf, MPIU_SCALAR, roots, leaves, MPI_REPLACE);
}

static PetscScalar Stamp(PetscInt rank, PetscInt index, int stamp)
{
  return (PetscReal)((index * 131 + rank) % 65521) + (PetscReal)(stamp % 128) / 128;
}

PetscErrorCode StampRoots(PetscSF sf, int stamp, PetscScalar roots[])
{
  PetscInt    count;
  PetscMPIInt rank;

  PetscCallMPI(MPI_Comm_rank(PetscObjectComm((PetscObject)sf), &rank));
  PetscCall(PetscSFGetGraph(sf, &count, NULL, NULL, NULL));
  for (PetscInt i = 0; i < count; i++) roots[i] = Stamp(rank, i, stamp);
  return PETSC_SUCCESS;
}

PetscErrorCode ExpectStampedLeaves(PetscSF sf, int stamp, const PetscScalar leaves[])
{
  const PetscSFNode *remotes;
  const PetscInt    *places;
  PetscInt           count;

  PetscCall(PetscSFGetGraph(sf, NULL, &count, &places, &remotes));
  for (PetscInt i = 0; i < count; i++)
    Expect(leaves[places ? places[i] : i] == Stamp(remotes[i].rank, remotes[i].index, stamp),
           "Leaf %" PetscInt_FMT " is wrong in exchange %d", i, stamp);
  return PETSC_SUCCESS;
}

PetscErrorCode ExpectBroadcasts(PetscSF sf)
{
  PetscScalar *roots, *leaves;

  PetscFunctionBegin;
  PetscCall(CreateSFArrays(sf, &roots, &leaves));
  for (int stamp = 1; stamp <= 3; stamp++) {
    PetscCall(StampRoots(sf, stamp, roots));
    PetscCall(Broadcast(sf, roots, leaves));
    PetscCall(ExpectStampedLeaves(sf, stamp, leaves));
  }
  PetscCall(PetscFree2(roots, leaves));
  PetscFunctionReturn(PETSC_SUCCESS);
}
