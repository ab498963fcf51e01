/* VECPENCIL is the MPI or the sequential vector, with an array that may lie where the node's ranks can read it. */

#include "dm/pencilimpl.h"

#define ARRAY_KEY "VecPencilArray"

/* Several vectors may hold one. */
typedef struct {
  Store store;
  Heap *wanted_heap;
} SharedArray;

/* Every constructor stores the same values here, from any thread. */
static struct {
  PetscErrorCode (*_Atomic duplicate)(Vec, Vec *);
  PetscErrorCode (*_Atomic destroy)(Vec);
} parents[2];

static bool IsParallel(Vec v)
{
  return v->map->size > 1;
}

static PetscErrorCode DestroyArray(ContainerArgument argument)
{
  SharedArray *array = ContainerContext(argument);

  StoreFree(&array->store);
  return PetscFree(array);
}

PetscErrorCode VecPencilShareArray(PetscInt count, Vec vectors[], Heap *heap, size_t stride)
{
  SharedArray *array;
  PetscObject  container;
  size_t       length = 1;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < count; i++) length = PetscMax(length, (size_t)i * stride + (size_t)vectors[i]->map->n);
  PetscCall(PetscNew(&array));
  array->wanted_heap = heap;
  PetscCall(ComposeLocally((PetscObject)vectors[0], ARRAY_KEY, array, DestroyArray));
  PetscCall(PetscObjectQuery((PetscObject)vectors[0], ARRAY_KEY, &container));
  PetscCall(StoreReserve(&array->store, heap, length));
  for (PetscInt i = 0; i < count; i++) {
    /* This frees the array that the parent made. */
    PetscCall(VecReplaceArray(vectors[i], array->store.values + (size_t)i * stride));
    ((NativeData *)vectors[i]->data)->array_allocated = NULL;
    if (i) PetscCall(PetscObjectCompose((PetscObject)vectors[i], ARRAY_KEY, container));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DuplicateSeveral(Vec v, PetscInt count, Vec copies[])
{
  const size_t line = PetscMax(1, CACHE_LINE_BYTES / sizeof(PetscScalar));
  SharedArray *array;

  PetscFunctionBegin;
  PetscCall(PetscObjectContainerQuery((PetscObject)v, ARRAY_KEY, (void **)&array));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(parents[IsParallel(v)].duplicate(v, &copies[i]));
    PetscCall(PetscObjectChangeTypeName((PetscObject)copies[i], ((PetscObject)v)->type_name));
    copies[i]->ops[0] = v->ops[0];
  }
  /* Side by side, as PETSc lays them out, so that VecMDot() takes them as one matrix. */
  if (count > 1 || (count && array))
    PetscCall(VecPencilShareArray(count, copies, array ? array->wanted_heap : NULL,
                                  ((size_t)v->map->n + line - 1) / line * line));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VecDuplicate_Pencil(Vec v, Vec *copy)
{
  return DuplicateSeveral(v, 1, copy);
}

static PetscErrorCode VecDuplicateVecs_Pencil(Vec v, PetscInt count, Vec *copies[])
{
  PetscCall(PetscMalloc1(count, copies));
  return DuplicateSeveral(v, count, *copies);
}

static PetscErrorCode VecDestroy_Pencil(Vec v)
{
  PetscCall(parents[IsParallel(v)].destroy(v));
  PetscCall(SetMark(v, VEC_PENCIL_MARK, false));
  return PetscObjectCompose((PetscObject)v, ARRAY_KEY, NULL);
}

/*MC
  VECPENCIL - "pencil", a standard vector whose array the other ranks of its node can read

  Options Database Keys:
+ -vec_type pencil              - selects the type in `VecSetFromOptions()`
. -dm_vec_type pencil           - selects it for the vectors of a `DM`
- -vec_pencil_shared_memory MiB - the most that one rank's vectors and work space share; the default is 16384

  Level: intermediate

  Notes:
  This is the default vector type of a `DMPENCIL`. The arrays of its global vectors, and of their duplicates, lie in
  shared memory, so that a transpose inside a node is one copy from source to target. Vectors beyond the limit are
  private, and cost a second copy.

  Any program can select the type, but its array is then private. PETSc allows `VecMPISetGhost()` only on its own types,
  so a vector of this type has no ghosts.

.seealso: `Vec`, `VECSTANDARD`, `DMPENCIL`, `DMPencilTranspose()`, `DMPencilCreateInPlaceVectors()`
M*/
PetscErrorCode VecCreate_Pencil(Vec v)
{
  PetscErrorCode (*create)(Vec);

  PetscFunctionBegin;
  PetscCall(PetscFunctionListFind(VecList, IsParallel(v) ? VECMPI : VECSEQ, &create));
  PetscCall(create(v));
  parents[IsParallel(v)].duplicate = v->ops->duplicate;
  parents[IsParallel(v)].destroy   = v->ops->destroy;
  v->ops->duplicate                = VecDuplicate_Pencil;
  v->ops->duplicatevecs            = VecDuplicateVecs_Pencil;
  v->ops->destroy                  = VecDestroy_Pencil;
  /* The parent's is for ghosted vectors, and insists on the parent's name. */
  VecDropMappingMaker(v);
  PetscCall(PetscObjectChangeTypeName((PetscObject)v, VECPENCIL));
  PetscCall(SetMark(v, VEC_PENCIL_MARK, true));
  /* A change of type has dropped both of these. */
  if (!v->defaultrandtype) PetscCall(PetscStrallocpy(PETSCRANDER48, &v->defaultrandtype));
  PetscCall(VecRecoverGlobalOps_Pencil(v));
  PetscCall(VecFollowExecutor(v));
  PetscFunctionReturn(PETSC_SUCCESS);
}
