/* Sparse times dense: one exchange for all columns, and one pass over the matrix. */
#include "mat/distdiagimpl.h"

/* The halo moves whole rows, so it needs them side by side. */
typedef struct {
  char  *memory;
  size_t capacity;
} Workspace;

static PetscErrorCode DestroyWorkspace(ProductArgument argument)
{
  Workspace *workspace = ProductContext(argument);

  PetscCall(PetscFree(workspace->memory));
  return PetscFree(workspace);
}

/* Fills only the rows that other ranks read. The pages of the rest are never touched. */
static PetscErrorCode GatherSentRows(const Halo *halo, const PetscScalar x[], Batch batch, PetscScalar rows[])
{
  Graph graph;

  PetscFunctionBegin;
  PetscCall(SFGetGraph(halo->sf, SF_BROADCAST, &graph));
  for (PetscInt edge = 0; edge < EdgeTotal(&graph.sends); edge++) {
    const size_t row = (size_t)EdgeIndex(&graph.sends, edge);

    for (size_t vector = 0; vector < batch.count; vector++)
      rows[row * batch.count + vector] = x[vector * batch.x_stride + row];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyInParallel(Mat A, Product product, Batch batch, Workspace *workspace)
{
  MatParts     parts;
  MPI_Datatype row;

  PetscFunctionBegin;
  PetscCall(MatMPIDistDiagGetParts(A, &parts));
  const size_t owned = (size_t)A->cmap->n, ghosts = (size_t)parts.halo->ghost_count;
  PetscCall(ReserveBytes(&workspace->memory, &workspace->capacity,
                         (owned + 2 * ghosts + 1) * batch.count * sizeof(PetscScalar)));
  PetscScalar *ghost_rows = (PetscScalar *)workspace->memory, *ghost_columns = ghost_rows + ghosts * batch.count,
              *owned_rows = ghost_columns + ghosts * batch.count;

  PetscCallMPI(MPI_Type_contiguous((PetscMPIInt)batch.count, MPIU_SCALAR, &row));
  PetscCallMPI(MPI_Type_commit(&row));
  const SFCall fetch = {SF_BROADCAST, row, owned_rows, ghost_rows, MPI_REPLACE};
  PetscCall(GatherSentRows(parts.halo, product.x, batch, owned_rows));
  PetscCall(HaloBegin(parts.halo, fetch));
  PetscCall(SparseBlockMultiplyBatch(parts.diagonal, product, batch));
  PetscCall(HaloEnd(parts.halo, fetch));
  PetscCallMPI(MPI_Type_free(&row));

  for (size_t ghost = 0; ghost < ghosts; ghost++)
    for (size_t vector = 0; vector < batch.count; vector++)
      ghost_columns[vector * ghosts + ghost] = ghost_rows[ghost * batch.count + vector];
  batch.x_stride = ghosts;
  PetscCall(SparseBlockMultiplyBatch(parts.off_diagonal,
                                     (Product){.x = ghost_columns, .addend = product.y, .y = product.y}, batch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Multiply(Mat A, Mat B, Mat C, Workspace *workspace)
{
  Product      product = {0};
  PetscInt     x_stride, y_stride;
  SparseBlock *block;
  Usage       *usage;

  PetscFunctionBegin;
  PetscCall(MatDistDiagGetUsage(A, PRODUCT_DENSE, B->cmap->N, &usage));
  const double started = UsageClock(usage);
  PetscCall(MatDenseGetLDA(B, &x_stride));
  PetscCall(MatDenseGetLDA(C, &y_stride));
  PetscCall(MatDenseGetArrayRead(B, &product.x));
  PetscCall(MatDenseGetArrayWrite(C, &product.y));
  const Batch batch = {(size_t)B->cmap->N, (size_t)x_stride, (size_t)y_stride};
  if (MatDistDiagParent(A) == &mpiaij_parent) PetscCall(MultiplyInParallel(A, product, batch, workspace));
  else {
    PetscCall(MatSeqDistDiagGetBlock(A, &block));
    PetscCall(SparseBlockMultiplyBatch(block, product, batch));
  }
  PetscCall(MatDenseRestoreArrayWrite(C, &product.y));
  PetscCall(MatDenseRestoreArrayRead(B, &product.x));
  PetscCall(MatDistDiagRecordCall(A, PRODUCT_DENSE, usage, started));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a plain AIJ matrix that has replaced ours in the product. PETSc tells them apart only by name. */
static PetscErrorCode MultiplyByColumns(Mat A, Mat B, Mat C)
{
  PetscFunctionBegin;
  for (PetscInt column = 0; column < B->cmap->N; column++) {
    Vec x, y;

    PetscCall(MatDenseGetColumnVecRead(B, column, &x));
    PetscCall(MatDenseGetColumnVecWrite(C, column, &y));
    PetscCall(MatMult(A, x, y));
    PetscCall(MatDenseRestoreColumnVecWrite(C, column, &y));
    PetscCall(MatDenseRestoreColumnVecRead(B, column, &x));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatProductNumeric_DistDiag_Dense(Mat C)
{
  const Mat_Product *product    = C->product;
  const PetscBool    kept_local = C->nooffprocentries;
  PetscBool          ours;

  PetscFunctionBegin;
  PetscCheck(product->data, PetscObjectComm((PetscObject)C), PETSC_ERR_ARG_WRONGSTATE,
             "The product has had no symbolic phase");
  PetscCheck(product->B != C, PetscObjectComm((PetscObject)C), PETSC_ERR_ARG_IDN,
             "The result must not be the dense factor");
  PetscCheck(product->A->cmap->n == product->B->rmap->n && product->A->rmap->n == C->rmap->n &&
                 product->B->cmap->N == C->cmap->N,
             PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ, "The sizes of the factors and of the result do not fit");
  PetscCall(MatDistDiagRunsKernels(product->A, &ours));
  if (!ours) PetscCall(MultiplyByColumns(product->A, product->B, C));
  else if (C->cmap->N) PetscCall(Multiply(product->A, product->B, C, product->data));
  if (C->assembled) PetscFunctionReturn(PETSC_SUCCESS);
  C->nooffprocentries = PETSC_TRUE;
  PetscCall(MatAssemblyBegin(C, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(C, MAT_FINAL_ASSEMBLY));
  C->nooffprocentries = kept_local;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatProductSymbolic_DistDiag_Dense(Mat C)
{
  const Mat  A = C->product->A, B = C->product->B;
  Workspace *workspace;
  PetscBool  is_dense;

  PetscFunctionBegin;
  if (C->rmap->n < 0 || C->cmap->n < 0 || C->rmap->N < 0 || C->cmap->N < 0)
    PetscCall(MatSetSizes(C, A->rmap->n, B->cmap->n, A->rmap->N, B->cmap->N));
  PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)C, &is_dense, MATSEQDENSE, MATMPIDENSE, ""));
  if (!is_dense) PetscCall(MatSetType(C, ((PetscObject)B)->type_name));
  PetscCall(MatSetBlockSizesFromMats(C, A, B));
  PetscCall(MatSetUp(C));
  PetscCall(PetscNew(&workspace));
  C->product->data        = workspace;
  C->product->destroy     = DestroyWorkspace;
  C->ops->productsymbolic = MatProductSymbolic_DistDiag_Dense;
  C->ops->productnumeric  = MatProductNumeric_DistDiag_Dense;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* All else goes to AIJ's routine, which the dense matrix carries. */
static PetscErrorCode MatProductSetFromOptions_DistDiag_Dense(Mat C)
{
  const Mat A = C->product->A, B = C->product->B;
  PetscErrorCode (*choose)(Mat);
  PetscBool ours;

  PetscFunctionBegin;
  PetscCall(MatDistDiagRunsKernels(A, &ours));
  if (ours) ours = (PetscBool)(C->product->type == MATPRODUCT_AB && B->cmap->N <= PETSC_MPI_INT_MAX);
  if (ours) PetscCall(PetscLayoutCompare(A->cmap, B->rmap, &ours));
  if (ours) {
    C->ops->productsymbolic = MatProductSymbolic_DistDiag_Dense;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscObjectQueryFunction((PetscObject)B,
                                     MatDistDiagFamily(A) == &seqaij_parent
                                         ? "MatProductSetFromOptions_seqaij_seqdense_C"
                                         : "MatProductSetFromOptions_mpiaij_mpidense_C",
                                     &choose));
  if (choose) PetscCall(choose(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatDistDiagAnswerDenseQueries(Mat A, const AijParent *parent, PetscBool answer)
{
  const char *names[] = {parent->name, parent->derived_name};
  char        query[96];

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) {
    PetscCall(PetscSNPrintf(query, sizeof(query), "MatProductSetFromOptions_%s_%s_C", names[i],
                            parent == &seqaij_parent ? MATSEQDENSE : MATMPIDENSE));
    PetscCall(
        PetscObjectComposeFunction((PetscObject)A, query, answer ? MatProductSetFromOptions_DistDiag_Dense : NULL));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
