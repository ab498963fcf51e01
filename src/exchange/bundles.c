#include "exchange/bundles.h"

static PetscErrorCode RemoveRepeats(const Edges *sends, Bundle *bundle, PetscInt places[])
{
  PetscInt *indices;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(bundle->edge_count, &indices));
  for (PetscInt i = 0; i < bundle->edge_count; i++) indices[i] = EdgeIndex(sends, bundle->edges[i]);
  /* Each neighbour's indices usually ascend already, which a merging sort exploits and quicksort suffers from. */
  PetscCall(PetscIntSortSemiOrderedWithArray(bundle->edge_count, indices, bundle->edges));
  bundle->length = 0;
  for (PetscInt i = 0; i < bundle->edge_count; i++) {
    const PetscInt edge = bundle->edges[i];

    if (!i || indices[i] != indices[i - 1]) bundle->edges[bundle->length++] = edge;
    places[edge] = bundle->length - 1;
  }
  PetscCall(PetscFree(indices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The keys are the neighbours of one node, as node * neighbour count + neighbour. */
static PetscErrorCode FillBundle(const Edges *sends, const PetscInt64 keys[], Bundle *bundle, PetscInt places[])
{
  PetscFunctionBegin;
  for (PetscMPIInt i = 0; i < bundle->neighbour_count; i++)
    bundle->edge_count += EdgeCount(sends, (PetscMPIInt)(keys[i] % sends->count));
  PetscCall(PetscMalloc1(bundle->edge_count, &bundle->edges));
  for (PetscMPIInt i = 0; i < bundle->neighbour_count; i++) {
    const PetscInt *range = sends->offsets + keys[i] % sends->count;

    for (PetscInt edge = range[0]; edge < range[1]; edge++) {
      places[edge]                    = bundle->length;
      bundle->edges[bundle->length++] = edge;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BundlesCreate(const Topology *topology, const Edges *sends, bool with_repeats, Bundles *bundles)
{
  PetscInt64 *keys;
  PetscInt    key_count = 0;

  PetscFunctionBegin;
  *bundles = (Bundles){0};
  if (!sends->count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(sends->count, &keys));
  PetscCall(PetscCalloc2(sends->count, &bundles->bundles, sends->offsets[sends->count], &bundles->places));
  for (PetscMPIInt i = 0; i < sends->count; i++)
    if (!IsOnNode(topology, sends->ranks[i]))
      keys[key_count++] = (PetscInt64)topology->node_of[sends->ranks[i]] * sends->count + i;
  PetscCall(PetscSortInt64(key_count, keys));
  for (PetscInt first = 0, end = 0; first < key_count; first = end) {
    Bundle *bundle = &bundles->bundles[bundles->count++];

    bundle->node = (PetscMPIInt)(keys[first] / sends->count);
    while (end < key_count && keys[end] / sends->count == bundle->node) end++;
    bundle->neighbour_count = (PetscMPIInt)(end - first);
    PetscCall(FillBundle(sends, keys + first, bundle, bundles->places));
    if (!with_repeats) PetscCall(RemoveRepeats(sends, bundle, bundles->places));
  }
  PetscCall(PetscFree(keys));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode BundlesDestroy(Bundles *bundles)
{
  PetscFunctionBegin;
  for (PetscInt i = 0; i < bundles->count; i++) PetscCall(PetscFree(bundles->bundles[i].edges));
  PetscCall(PetscFree2(bundles->bundles, bundles->places));
  PetscFunctionReturn(PETSC_SUCCESS);
}
