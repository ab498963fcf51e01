#include "exchange/send_lists.h"

static PetscErrorCode RemoveRepeats(const Edges *sends, SendList *list, PetscInt places[])
{
  PetscInt *indices;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(list->edge_count, &indices));
  for (PetscInt i = 0; i < list->edge_count; i++) indices[i] = EdgeIndex(sends, list->edges[i]);
  /* Each neighbour's indices usually ascend already, which a merging sort exploits and quicksort suffers from. */
  PetscCall(PetscIntSortSemiOrderedWithArray(list->edge_count, indices, list->edges));
  list->length = 0;
  for (PetscInt i = 0; i < list->edge_count; i++) {
    const PetscInt edge = list->edges[i];

    if (!i || indices[i] != indices[i - 1]) list->edges[list->length++] = edge;
    places[edge] = list->length - 1;
  }
  PetscCall(PetscFree(indices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The keys are the neighbours of one node, as node * neighbour count + neighbour. */
static PetscErrorCode FillSendList(const Edges *sends, const PetscInt64 keys[], SendList *list)
{
  PetscFunctionBegin;
  for (PetscMPIInt i = 0; i < list->neighbour_count; i++)
    list->edge_count += EdgeCount(sends, (PetscMPIInt)(keys[i] % sends->count));
  PetscCall(PetscMalloc1(list->edge_count, &list->edges));
  for (PetscMPIInt i = 0; i < list->neighbour_count; i++) {
    const PetscInt *range = sends->offsets + keys[i] % sends->count;

    for (PetscInt edge = range[0]; edge < range[1]; edge++) list->edges[list->length++] = edge;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SendListsCreate(const Topology *topology, const Edges *sends, bool with_repeats, SendLists *lists)
{
  PetscInt64 *keys;
  PetscInt    key_count = 0;

  PetscFunctionBegin;
  *lists = (SendLists){0};
  if (!sends->count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(sends->count, &keys));
  PetscCall(PetscCalloc2(sends->count, &lists->list, EdgeTotal(sends) + (size_t)sends->count, &lists->places));
  for (PetscMPIInt i = 0; i < sends->count; i++)
    if (!IsOnNode(topology, sends->ranks[i]))
      keys[key_count++] = (PetscInt64)topology->node_of[sends->ranks[i]] * sends->count + i;
  PetscCall(PetscSortInt64(key_count, keys));
  for (PetscInt first = 0, end = 0; first < key_count; first = end) {
    SendList *list = &lists->list[lists->count++];

    list->node = (PetscMPIInt)(keys[first] / sends->count);
    while (end < key_count && keys[end] / sends->count == list->node) end++;
    list->neighbour_count = (PetscMPIInt)(end - first);
    PetscCall(FillSendList(sends, keys + first, list));
    if (with_repeats) continue;
    PetscCall(RemoveRepeats(sends, list, lists->places));
    for (PetscInt i = first; i < end; i++) lists->places[EdgeTotal(sends) + keys[i] % sends->count] = list->length;
  }
  PetscCall(PetscFree(keys));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SendListsDestroy(SendLists *lists)
{
  PetscFunctionBegin;
  for (PetscInt i = 0; i < lists->count; i++) PetscCall(PetscFree(lists->list[i].edges));
  PetscCall(PetscFree2(lists->list, lists->places));
  PetscFunctionReturn(PETSC_SUCCESS);
}
