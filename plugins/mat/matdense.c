/* Sparse times dense: one exchange for all columns, and one pass over the matrix. */
#include "mat/distdiagimpl.h"
#include "node/store.h"
#include "pencil/copy.h"

static PetscErrorCode DestroyPanel(ProductArgument argument)
{
  Store *panel = ProductContext(argument);

  StoreFree(panel);
  return PetscFree(panel);
}

/* The panel has the dense factor's rows, one after the other, then the ghost rows. */
typedef struct {
  Product      columns;
  Batch        batch;
  PanelProduct rows;
  PetscScalar *panel;
  PetscInt     row_count;
} DenseProduct;

static PetscErrorCode MultiplyOwnRows(SparseBlock *block, const DenseProduct *product)
{
  const PetscInt count = (PetscInt)product->batch.count, rows = product->row_count;
  const Box      all = {{0}, {rows, count, 1}};
  bool           done;

  PetscFunctionBegin;
  PetscCall(SparseBlockTryBatch(block, product->columns, product->batch, &done));
  if (done) PetscFunctionReturn(PETSC_SUCCESS);
  const Layout by_columns = LayoutOf(all, natural_order, (PetscInt[]){(PetscInt)product->batch.x_stride - rows, 0, 0});
  const Layout by_rows =
      LayoutOf(all, (PetscInt[]){1, 0, 2}, (PetscInt[]){0, (PetscInt)product->rows.width - count, 0});
  CopyRegion((RegionCopy){all, 1, &by_columns, &by_rows, product->columns.x, product->panel},
             (size_t)by_rows.points * sizeof(PetscScalar) >= STREAMING_BYTES);
  PetscCall(SparseBlockMultiplyPanel(block, product->rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* To a panel of their own, since the first may be filled while they travel. Its other pages are never touched. */
static PetscErrorCode GatherSentRows(const Halo *halo, const DenseProduct *product, PetscScalar sent[])
{
  Graph graph;

  PetscFunctionBegin;
  PetscCall(SFGetGraph(halo->sf, SF_BROADCAST, &graph));
  for (PetscInt edge = 0; edge < EdgeTotal(&graph.sends); edge++) {
    const size_t row = (size_t)EdgeIndex(&graph.sends, edge);

    for (size_t vector = 0; vector < product->batch.count; vector++)
      sent[row * product->rows.width + vector] = product->columns.x[vector * product->batch.x_stride + row];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyInParallel(MatParts parts, DenseProduct product)
{
  const size_t width      = product.rows.width;
  PetscScalar *ghost_rows = product.panel + (size_t)product.row_count * width,
              *sent       = ghost_rows + (size_t)parts.halo->ghost_count * width;
  MPI_Datatype row;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Type_contiguous((PetscMPIInt)width, MPIU_SCALAR, &row));
  PetscCallMPI(MPI_Type_commit(&row));
  const SFCall fetch = {SF_BROADCAST, row, sent, ghost_rows, MPI_REPLACE};
  PetscCall(GatherSentRows(parts.halo, &product, sent));
  PetscCall(HaloBegin(parts.halo, fetch));
  PetscCall(MultiplyOwnRows(parts.diagonal, &product));
  PetscCall(HaloEnd(parts.halo, fetch));
  PetscCallMPI(MPI_Type_free(&row));
  product.rows.x    = ghost_rows;
  product.rows.adds = true;
  PetscCall(SparseBlockMultiplyPanel(parts.off_diagonal, product.rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Multiply(Mat A, Mat B, Mat C, Store *panel)
{
  const size_t count = (size_t)B->cmap->N, width = (count + PANEL_ALIGNMENT - 1) / PANEL_ALIGNMENT * PANEL_ALIGNMENT,
               rows    = (size_t)B->rmap->n;
  DenseProduct product = {.row_count = B->rmap->n};
  MatParts     parts   = {0};
  PetscInt     x_stride, y_stride;
  Usage       *usage;

  PetscFunctionBegin;
  PetscCall(MatDistDiagGetUsage(A, PRODUCT_DENSE, (PetscInt)width, &usage));
  const double started = UsageClock(usage);
  PetscCall(MatDistDiagParent(A) == &mpiaij_parent ? MatMPIDistDiagGetParts(A, &parts)
                                                   : MatSeqDistDiagGetBlock(A, &parts.diagonal));
  PetscCall(StoreReserve(panel, NULL, (1 + (parts.halo ? 2 * rows + (size_t)parts.halo->ghost_count : rows)) * width));
  PetscCall(MatDenseGetLDA(B, &x_stride));
  PetscCall(MatDenseGetLDA(C, &y_stride));
  PetscCall(MatDenseGetArrayRead(B, &product.columns.x));
  PetscCall(MatDenseGetArrayWrite(C, &product.columns.y));
  product.panel = panel->values;
  product.batch = (Batch){count, (size_t)x_stride, (size_t)y_stride};
  product.rows  = (PanelProduct){
       .x = panel->values, .y = product.columns.y, .count = count, .y_stride = (size_t)y_stride, .width = width};
  PetscCall(parts.halo ? MultiplyInParallel(parts, product) : MultiplyOwnRows(parts.diagonal, &product));
  PetscCall(MatDenseRestoreArrayWrite(C, &product.columns.y));
  PetscCall(MatDenseRestoreArrayRead(B, &product.columns.x));
  PetscCall(MatDistDiagRecordCall(A, PRODUCT_DENSE, usage, started));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For one column, and for a plain AIJ matrix of the same name that has replaced ours in the product. */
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
  const Mat_Product *product = C->product;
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
  if (!ours || C->cmap->N == 1) PetscCall(MultiplyByColumns(product->A, product->B, C));
  else if (C->cmap->N) PetscCall(Multiply(product->A, product->B, C, product->data));
  if (!C->assembled) PetscCall(MatAssembleLocally(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMatMultNumeric_DistDiag_Dense(Mat A, Mat B, Mat C)
{
  return MatProductNumericWithFactors(A, B, C, MatProductNumeric_DistDiag_Dense);
}

static PetscErrorCode MatProductSymbolic_DistDiag_Dense(Mat C)
{
  const Mat A = C->product->A, B = C->product->B;
  Store    *panel;
  PetscBool is_dense;

  PetscFunctionBegin;
  if (C->rmap->n < 0 || C->cmap->n < 0 || C->rmap->N < 0 || C->cmap->N < 0)
    PetscCall(MatSetSizes(C, A->rmap->n, B->cmap->n, A->rmap->N, B->cmap->N));
  PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)C, &is_dense, MATSEQDENSE, MATMPIDENSE, ""));
  if (!is_dense) PetscCall(MatSetType(C, ((PetscObject)B)->type_name));
  PetscCall(MatSetBlockSizesFromMats(C, A, B));
  PetscCall(MatSetUp(C));
  PetscCall(PetscNew(&panel));
  C->product->data        = panel;
  C->product->destroy     = DestroyPanel;
  C->ops->productsymbolic = MatProductSymbolic_DistDiag_Dense;
  C->ops->productnumeric  = MatProductNumeric_DistDiag_Dense;
  C->ops->matmultnumeric  = MatMatMultNumeric_DistDiag_Dense;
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
  if (ours) ours = (PetscBool)(C->product->type == MATPRODUCT_AB && B->cmap->N < PETSC_MPI_INT_MAX - PANEL_ALIGNMENT);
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
