/* The products of a MAIJ, from the blocks and the halo of the matrix for one unknown. */
#include "kernels/cpu/cpu.h"
#include "mat/distdiagimpl.h"
#include "overrides/overrides.h"

#define CONTEXT_KEY "NodeAwareInterlaced"

typedef struct {
  const Executor *executor;
  HaloSettings    settings;
  Halo            halo;
  MPI_Datatype    point;
  int             size;
} Interlacing;

static PetscErrorCode DestroyContext(ContainerArgument argument)
{
  Interlacing *interlacing = ContainerContext(argument);

  PetscCall(HaloReset(&interlacing->halo));
  PetscCallMPI(MPI_Type_free(&interlacing->point));
  return PetscFree(interlacing);
}

static void MultiplyBlock(const Interlacing *interlacing, const CsrMatrix *block, bool transposed, Product product)
{
  const Executor *executor = interlacing->executor;

  if (!transposed) executor->blocks->multiply_interlaced(block, interlacing->size, product);
  else {
    if (product.addend != product.y)
      executor->copy(product.y, product.addend, (size_t)block->column_count * interlacing->size * sizeof(PetscScalar));
    executor->blocks->add_interlaced_transposed(block, interlacing->size, product);
  }
}

static PetscErrorCode MultiplyInParallel(Interlacing *interlacing, const BlockPair *rows, bool transposed,
                                         Product product)
{
  Halo    *halo = &interlacing->halo;
  Scatter *scatter;

  PetscFunctionBegin;
  PetscCall(HaloGetScatter(halo, &host_space, &scatter, NULL));
  PetscCall(host_memory.reserve(&halo->ghosts[0], NULL, (size_t)halo->ghost_count * interlacing->size));
  PetscScalar *const ghosts = halo->ghosts[0].values;
  const SFCall       call   = transposed ? (SFCall){SF_REDUCE, interlacing->point, ghosts, product.y, MPIU_SUM}
                                         : (SFCall){SF_BROADCAST, interlacing->point, product.x, ghosts, MPI_REPLACE};
  if (transposed) MultiplyBlock(interlacing, &rows->blocks[GHOST], true, (Product){.x = product.x, .y = ghosts});
  PetscCall(ScatterBegin(scatter, call));
  MultiplyBlock(interlacing, &rows->blocks[OWNED], transposed, product);
  PetscCall(ScatterEnd(scatter, call));
  if (!transposed)
    MultiplyBlock(interlacing, &rows->blocks[GHOST], false,
                  (Product){.x = ghosts, .addend = product.y, .y = product.y});
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyArrays(Mat A, bool transposed, Product product)
{
  Interlacing *interlacing;
  Mat          source;
  BlockPair    rows;

  PetscFunctionBegin;
  PetscCall(PetscObjectContainerQuery((PetscObject)A, CONTEXT_KEY, (void **)&interlacing));
  PetscCall(MatMAIJGetAIJ(A, &source));
  PetscCall(MatGetLocalRows(source, &rows));
  if (BlockPairCount(&rows) == 1) MultiplyBlock(interlacing, &rows.blocks[OWNED], transposed, product);
  else {
    PetscCall(HaloUpdate(&interlacing->halo, source, &interlacing->settings));
    PetscCall(MultiplyInParallel(interlacing, &rows, transposed, product));
  }
  PetscCall(PetscLogFlops(2.0 * interlacing->size *
                          ((double)CsrEntryCount(&rows.blocks[OWNED]) + (double)CsrEntryCount(&rows.blocks[GHOST]))));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyVectors(Mat A, bool transposed, Vec x, Vec addend, Vec y)
{
  Product product = {0};

  PetscCall(ProductGetArrays(&host_space, x, addend, y, &product));
  PetscCall(MultiplyArrays(A, transposed, product));
  return ProductRestoreArrays(&host_space, x, addend, y, &product);
}

static PetscErrorCode MatMult_MAIJ(Mat A, Vec x, Vec y)
{
  return MultiplyVectors(A, false, x, NULL, y);
}

static PetscErrorCode MatMultAdd_MAIJ(Mat A, Vec x, Vec addend, Vec y)
{
  return MultiplyVectors(A, false, x, addend, y);
}

static PetscErrorCode MatMultTranspose_MAIJ(Mat A, Vec x, Vec y)
{
  return MultiplyVectors(A, true, x, NULL, y);
}

static PetscErrorCode MatMultTransposeAdd_MAIJ(Mat A, Vec x, Vec addend, Vec y)
{
  return MultiplyVectors(A, true, x, addend, y);
}

/* The ranks may differ in their processors, so all take these operations, with whichever kernels they have. */
PetscErrorCode MatMAIJUseKernels(Mat A)
{
  Interlacing *interlacing;
  Mat          source;

  PetscFunctionBegin;
  PetscCall(MatMAIJGetAIJ(A, &source));
  const Mat_DistDiag *context = source == A ? NULL : MatDistDiagContext(source);
  if (!context || !context->settings.executor->packs || context->settings.executor->on_device ||
      A->rmap->bs > MAX_BLOCK_SIZE || !HAVE_TUNED_KERNELS)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscNew(&interlacing));
  *interlacing = (Interlacing){
      .executor = context->settings.executor, .settings = context->settings.halo, .size = (int)A->rmap->bs};
  PetscCallMPI(MPI_Type_contiguous(interlacing->size, MPIU_SCALAR, &interlacing->point));
  PetscCallMPI(MPI_Type_commit(&interlacing->point));
  PetscCall(ComposeLocally((PetscObject)A, CONTEXT_KEY, interlacing, DestroyContext));
  A->ops->mult             = MatMult_MAIJ;
  A->ops->multadd          = MatMultAdd_MAIJ;
  A->ops->multtranspose    = MatMultTranspose_MAIJ;
  A->ops->multtransposeadd = MatMultTransposeAdd_MAIJ;
  PetscFunctionReturn(PETSC_SUCCESS);
}
