/* Sparse times dense: one exchange for all columns, and one pass over the matrix. */
#include "mat/products/products.h"
#include "pencil/grid/copy.h"

typedef struct {
  Store        panel;
  HaloSettings settings;
  Halo         spare_halo; /* for a matrix of another AIJ type that has replaced ours in the product */
} DenseWork;

static PetscErrorCode (*aij_routines[2])(Mat); /* sequential and parallel */

static PetscErrorCode DestroyWork(ProductArgument argument)
{
  DenseWork *work = ProductContext(argument);

  StoreFree(&work->panel);
  PetscCall(HaloReset(&work->spare_halo));
  return PetscFree(work);
}

/* The panel has the dense factor's rows, one after the other, then the ghost rows. */
typedef struct {
  Product      columns;
  Batch        batch;
  PanelProduct rows;
  PetscScalar *panel;
  PetscInt     row_count;
} DenseProduct;

static size_t PanelWidth(size_t count)
{
  return (count + PANEL_ALIGNMENT - 1) / PANEL_ALIGNMENT * PANEL_ALIGNMENT;
}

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

static PetscErrorCode MultiplyInParallel(MatSplit split, DenseProduct product)
{
  const size_t width      = product.rows.width;
  PetscScalar *ghost_rows = product.panel + (size_t)product.row_count * width,
              *sent       = ghost_rows + (size_t)split.halo->ghost_count * width;
  MPI_Datatype row;
  Scatter     *scatter;

  PetscFunctionBegin;
  PetscCall(HaloGetScatter(split.halo, &host_space, &scatter, NULL));
  PetscCallMPI(MPI_Type_contiguous((PetscMPIInt)width, MPIU_SCALAR, &row));
  PetscCallMPI(MPI_Type_commit(&row));
  const SFCall fetch = {SF_BROADCAST, row, sent, ghost_rows, MPI_REPLACE};
  PetscCall(GatherSentRows(split.halo, &product, sent));
  PetscCall(ScatterBegin(scatter, fetch));
  PetscCall(MultiplyOwnRows(split.diagonal, &product));
  PetscCall(ScatterEnd(scatter, fetch));
  PetscCallMPI(MPI_Type_free(&row));
  product.rows.x    = ghost_rows;
  product.rows.adds = true;
  PetscCall(SparseBlockMultiplyPanel(split.off_diagonal, product.rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyColumns(MatSplit split, Product columns, Batch batch, PetscInt row_count, Store *panel)
{
  const size_t rows = (size_t)row_count, width = PanelWidth(batch.count);

  PetscFunctionBegin;
  PetscCall(StoreReserve(panel, NULL, (1 + (split.halo ? 2 * rows + (size_t)split.halo->ghost_count : rows)) * width));
  const DenseProduct product = {
      .columns = columns,
      .batch   = batch,
      .rows    = {.x = panel->values, .y = columns.y, .count = batch.count, .y_stride = batch.y_stride, .width = width},
      .panel   = panel->values,
      .row_count = row_count};
  PetscCall(split.halo ? MultiplyInParallel(split, product) : MultiplyOwnRows(split.diagonal, &product));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A block that has become a subtype gets a stand-in, for the caller to destroy. */
static PetscErrorCode GetSplit(Mat A, DenseWork *work, MatSplit *split, SparseBlock *stand_ins[2])
{
  SparseBlock **wanted[] = {&split->diagonal, &split->off_diagonal};
  Mat           blocks[] = {A, NULL};

  PetscFunctionBegin;
  *split = (MatSplit){0};
  if (MatDistDiagBase(A) == &seqaij_parent) PetscCall(MatGetSplit_SeqDistDiag(A, split));
  else {
    PetscCall(MatMPIAIJGetBlocks(A, &blocks[0], &blocks[1], NULL));
    if (!MatDistDiagContext(A)) PetscCall(HaloUpdate(split->halo = &work->spare_halo, A, &work->settings));
    else PetscCall(MatGetSplit_MPIDistDiag(A, split));
  }
  for (int side = 0; side < 2; side++) {
    if (!blocks[side] || *wanted[side]) continue;
    PetscCall(MatSeqAIJCreateCsrBlock(blocks[side], &stand_ins[side]));
    *wanted[side] = stand_ins[side];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* From the entries, as in AIJ, even if the program has replaced MatMult(). */
static PetscErrorCode Multiply(Mat A, Mat B, Mat C, DenseWork *work)
{
  const size_t  count        = (size_t)B->cmap->N;
  SparseBlock  *stand_ins[2] = {NULL, NULL};
  Product       columns      = {0};
  Mat_DistDiag *context      = MatDistDiagContext(A);
  MatSplit      split;
  PetscInt      x_stride, y_stride;
  Usage        *usage;

  PetscFunctionBegin;
  /* One column needs no panel. */
  const bool        is_vector = count == 1 && context && context->placement->takes_dense_columns;
  const ProductKind kind      = is_vector ? PRODUCT_PLAIN : PRODUCT_DENSE;
  PetscCall(MatDistDiagGetUsage(A, kind, is_vector ? 1 : (PetscInt)PanelWidth(count), &usage));
  const double started = UsageClock(usage);
  PetscCall(GetSplit(A, work, &split, stand_ins));
  PetscCall(MatDenseGetLDA(B, &x_stride));
  PetscCall(MatDenseGetLDA(C, &y_stride));
  PetscCall(MatDenseGetArrayRead(B, &columns.x));
  PetscCall(MatDenseGetArrayWrite(C, &columns.y));
  if (!is_vector)
    PetscCall(
        MultiplyColumns(split, columns, (Batch){count, (size_t)x_stride, (size_t)y_stride}, B->rmap->n, &work->panel));
  else PetscCall(MatSplitMultiply(&split, columns));
  PetscCall(MatDenseRestoreArrayWrite(C, &columns.y));
  PetscCall(MatDenseRestoreArrayRead(B, &columns.x));
  for (int side = 0; side < 2; side++) PetscCall(SparseBlockDestroy(&stand_ins[side]));
  PetscCall(MatDistDiagRecordCall(A, kind, usage, started));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatProductNumeric_DistDiag_Dense(Mat C)
{
  const Mat_Product *product = C->product;

  PetscFunctionBegin;
  PetscCheck(product->data, PetscObjectComm((PetscObject)C), PETSC_ERR_ARG_WRONGSTATE,
             "The product has had no symbolic phase");
  PetscCheck(product->B != C, PetscObjectComm((PetscObject)C), PETSC_ERR_ARG_IDN,
             "The result must not be the dense factor");
  PetscCheck(product->A->cmap->n == product->B->rmap->n && product->A->rmap->n == C->rmap->n &&
                 product->B->cmap->N == C->cmap->N,
             PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ, "The sizes of the factors and of the result do not fit");
  PetscCheck(product->A->assembled && !product->A->factortype, PetscObjectComm((PetscObject)C),
             PETSC_ERR_ARG_WRONGSTATE, "The sparse factor is unassembled or factored");
  if (C->cmap->N) PetscCall(Multiply(product->A, product->B, C, product->data));
  if (!C->assembled) PetscCall(MatAssembleLocally(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMatMultNumeric_DistDiag_Dense(Mat A, Mat B, Mat C)
{
  return MatProductRunWithFactors(A, B, C, MatProductNumeric_DistDiag_Dense);
}

static PetscErrorCode SetUpProduct(Mat C)
{
  const Mat  A = C->product->A, B = C->product->B;
  DenseWork *work;
  PetscBool  is_dense;

  PetscFunctionBegin;
  if (C->rmap->n < 0 || C->cmap->n < 0 || C->rmap->N < 0 || C->cmap->N < 0)
    PetscCall(MatSetSizes(C, A->rmap->n, B->cmap->n, A->rmap->N, B->cmap->N));
  PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)C, &is_dense, MATSEQDENSE, MATMPIDENSE, ""));
  if (!is_dense) {
    PetscCall(MatSetType(C, ((PetscObject)B)->type_name));
    PetscCall(MatSetVecType(C, B->defaultvectype));
  }
  PetscCall(MatSetBlockSizesFromMats(C, A, B));
  PetscCall(MatSetUp(C));
  PetscCall(PetscNew(&work));
  work->settings         = MatDistDiagContext(A)->settings.halo;
  C->product->data       = work;
  C->product->destroy    = DestroyWork;
  C->ops->productnumeric = MatProductNumeric_DistDiag_Dense;
  C->ops->matmultnumeric = MatMatMultNumeric_DistDiag_Dense;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatProductSetFromOptions_DistDiag_Dense(Mat C);

PetscErrorCode MatFindOtherDenseProduct(Mat factor, const AijParent *parent, PetscErrorCode (**choose)(Mat))
{
  PetscCall(PetscObjectQueryFunction((PetscObject)factor,
                                     parent == &mpiaij_parent ? "MatProductSetFromOptions_mpiaij_mpidense_C"
                                                              : "MatProductSetFromOptions_seqaij_seqdense_C",
                                     choose));
  if (*choose == MatProductSetFromOptions_DistDiag_Dense) *choose = NULL;
  return PETSC_SUCCESS;
}

static PetscErrorCode FindOtherRoutine(const Mat_Product *product, PetscErrorCode (**choose)(Mat))
{
  PetscCall(MatFindOtherDenseProduct(product->A, MatDistDiagBase(product->A), choose));
  return *choose ? PETSC_SUCCESS : MatFindOtherDenseProduct(product->B, MatDistDiagBase(product->A), choose);
}

PetscErrorCode MatLearnDenseProduct(const AijParent *parent)
{
  Mat fresh;

  PetscFunctionBegin;
  PetscCall(MatCreate(PETSC_COMM_SELF, &fresh));
  PetscCall(MatSetType(fresh, parent == &mpiaij_parent ? MATMPIDENSE : MATSEQDENSE));
  PetscCall(MatFindOtherDenseProduct(fresh, parent, &aij_routines[parent == &mpiaij_parent]));
  PetscCall(MatDestroy(&fresh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode IsOurs(Mat C, PetscBool *ours)
{
  const Mat        A = C->product->A, B = C->product->B;
  const AijParent *parent          = MatDistDiagBase(A);
  const char      *batch_options[] = {"-matproduct_batch_size", "-matmatmult_Bbn"};
  PetscErrorCode (*other)(Mat);

  PetscFunctionBegin;
  *ours = (PetscBool)(MatDistDiagRunsKernels(A) && C->product->type == MATPRODUCT_AB &&
                      B->cmap->N < PETSC_MPI_INT_MAX - PANEL_ALIGNMENT);
  if (*ours) PetscCall(PetscLayoutCompare(A->cmap, B->rmap, ours));
  PetscCall(FindOtherRoutine(C->product, &other));
  if (other != aij_routines[parent == &mpiaij_parent]) *ours = PETSC_FALSE;
  for (size_t i = 0; *ours && parent == &mpiaij_parent && i < PETSC_STATIC_ARRAY_LENGTH(batch_options); i++) {
    PetscBool in_batches;

    PetscCall(PetscOptionsHasName(((PetscObject)C)->options, ((PetscObject)C)->prefix, batch_options[i], &in_batches));
    *ours = (PetscBool)!in_batches;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ChooseOtherRoutine(Mat C)
{
  PetscErrorCode (*choose)(Mat);

  PetscFunctionBegin;
  C->ops->productsymbolic = NULL;
  PetscCall(FindOtherRoutine(C->product, &choose));
  if (choose) PetscCall(choose(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatProductSymbolic_DistDiag_Dense(Mat C)
{
  PetscBool ours;

  PetscFunctionBegin;
  PetscCall(IsOurs(C, &ours));
  PetscCall(MatProductHasPlainBlocks(C, &ours));
  if (ours) {
    PetscCall(SetUpProduct(C));
    /* A change of type has cleared it. */
    C->ops->productsymbolic = MatProductSymbolic_DistDiag_Dense;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(ChooseOtherRoutine(C));
  PetscUseTypeMethod(C, productsymbolic);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The choice waits for the symbolic phase, where the ranks can agree on it. */
static PetscErrorCode MatProductSetFromOptions_DistDiag_Dense(Mat C)
{
  if (C->product->type != MATPRODUCT_AB) return ChooseOtherRoutine(C);
  C->ops->productsymbolic = MatProductSymbolic_DistDiag_Dense;
  return PETSC_SUCCESS;
}

PetscErrorCode MatAnswerDenseQueries(Mat A, const AijParent *parent, bool answers)
{
  const char *names[] = {parent->name, parent->derived_name};
  char        query[96];

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) {
    PetscErrorCode (*current)(Mat);

    PetscCall(PetscSNPrintf(query, sizeof(query), "MatProductSetFromOptions_%s_%s_C", names[i],
                            parent == &seqaij_parent ? MATSEQDENSE : MATMPIDENSE));
    PetscCall(PetscObjectQueryFunction((PetscObject)A, query, &current));
    if (current && current != MatProductSetFromOptions_DistDiag_Dense) continue;
    PetscCall(
        PetscObjectComposeFunction((PetscObject)A, query, answers ? MatProductSetFromOptions_DistDiag_Dense : NULL));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
