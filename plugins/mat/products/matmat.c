/* A B, transpose(A) B and transpose(P) A P, with the remote rows moved by the exchange engine. */
#include "mat/products/matmat.h"

typedef struct {
  PetscObjectId    id;
  PetscObjectState nonzero_states[2];
  uint64_t         hash; /* 0 until the matrix first changes, since most never do */
} Pattern;

/* A B fetches rows of B. transpose(A) B gives rows of the result back. transpose(P) A P does one, then the other. */
typedef struct {
  LeftFactor    lefts[2]; /* for the rows that this rank owns, and for those that it gives back */
  RightFactor   middle;
  FetchedFactor right;
  StoredProduct stored; /* in place of the middle and the right factor */
  SparseProduct products[2];
  ProductResult result;
  MatVersion    valued[3];   /* of A, B and C, if the symbolic phase found the values too; until the numeric one */
  Pattern       patterns[3]; /* of A, B and C; these and the settings outlast a new symbolic phase */
  HaloSettings  settings;
} MatMatProduct;

/* A plain AIJ matrix has no halo, so it gets the spare one. */
static PetscErrorCode FindRoute(Mat A, SFDirection direction, const HaloSettings *settings, Halo *spare, Route *route)
{
  Mat_DistDiag *context = MatDistDiagContext(A);

  PetscFunctionBegin;
  Halo *halo = context ? &context->halo : spare;
  PetscCall(HaloUpdate(halo, A, context ? &context->settings.halo : settings));
  *route = (Route){.comm = PetscObjectComm((PetscObject)A), .settings = &settings->exchange};
  PetscCall(SFGetGraph(halo->sf, direction, &route->graph));
  if (direction == SF_REDUCE) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HaloPlan(halo, direction));
  route->by_edge = halo->engine.exchanges[direction].plan;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ResetProduct(MatMatProduct *data)
{
  PetscFunctionBegin;
  for (int side = 0; side < 2; side++) PetscCall(LeftFactorDestroy(&data->lefts[side]));
  PetscCall(RightFactorDestroy(&data->middle));
  PetscCall(StoredProductDestroy(&data->stored));
  PetscCall(FetchedFactorDestroy(&data->right));
  PetscCall(ResultDestroy(&data->result));
  PetscCall(PetscMemzero(data, offsetof(MatMatProduct, patterns)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyProduct(ProductArgument argument)
{
  MatMatProduct *data = ProductContext(argument);

  PetscCall(ResetProduct(data));
  return PetscFree(data);
}

/* A sum of products with odd numbers that vary by place, so that the loop has no long chain. */
static uint64_t Hash(uint64_t hash, PetscInt count, const PetscInt values[])
{
  const uint64_t golden = 0x9e3779b97f4a7c15;
  uint64_t       sum    = (uint64_t)count;

  for (PetscInt i = 0; i < count; i++) {
    const uint64_t mixed = ((uint64_t)i << 32 ^ (uint64_t)values[i]) * golden;

    sum += (mixed ^ mixed >> 29) * (mixed | 1);
  }
  return (hash ^ hash >> 31) * golden + sum;
}

static PetscErrorCode HashPattern(Mat A, uint64_t *hash)
{
  BlockPair pair;

  PetscCall(MatGetLocalRows(A, &pair));
  for (const CsrMatrix *csr = pair.blocks; csr < pair.blocks + BlockPairCount(&pair); csr++)
    *hash = Hash(Hash(*hash, csr->row_count + 1, csr->row_starts), csr->row_starts[csr->row_count], csr->columns);
  *hash = Hash(*hash, pair.blocks[1].column_count, pair.ghost_columns);
  return PETSC_SUCCESS;
}

/* Brings the record up to date. A factor may have been replaced by another matrix with the same pattern. */
static PetscErrorCode UpdatePattern(Mat A, Pattern *pattern, int *changed)
{
  Mat      blocks[2];
  uint64_t hash = 0;

  PetscFunctionBegin;
  PetscCall(MatAIJGetBlocks(A, blocks, NULL));
  if (!blocks[1]) blocks[1] = A;
  if (pattern->id == ((PetscObject)blocks[1])->id && pattern->nonzero_states[0] == blocks[0]->nonzerostate &&
      pattern->nonzero_states[1] == blocks[1]->nonzerostate)
    PetscFunctionReturn(PETSC_SUCCESS);
  if (pattern->id) PetscCall(HashPattern(A, &hash));
  *changed |= hash != pattern->hash;
  *pattern = (Pattern){((PetscObject)blocks[1])->id, {blocks[0]->nonzerostate, blocks[1]->nonzerostate}, hash};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UpdatePatterns(Mat C, MatMatProduct *data, int *changed)
{
  const Mat matrices[] = {C->product->A, C->product->B, C};

  for (int i = 0; i < 3; i++) PetscCall(UpdatePattern(matrices[i], &data->patterns[i], changed));
  return PETSC_SUCCESS;
}

static PetscErrorCode BorrowMiddle(Mat A, RightFactor *middle, bool symbolic)
{
  BlockPair pair;

  PetscCall(MatGetLocalRows(A, &pair));
  middle->own           = pair.blocks[OWNED];
  middle->border        = pair.blocks[GHOST];
  middle->border_offset = pair.blocks[OWNED].column_count;
  middle->width         = pair.blocks[OWNED].column_count + pair.blocks[GHOST].column_count;
  return symbolic ? RightFactorAnalyse(middle) : PETSC_SUCCESS;
}

/* Points the factors before B at the matrices' arrays. The symbolic phase also analyses them. */
static PetscErrorCode BorrowFactors(const Mat_Product *product, MatMatProduct *data, bool symbolic)
{
  RightFactor *middle = product->type == MATPRODUCT_PtAP ? &data->middle : NULL;
  BlockPair    pair;

  PetscFunctionBegin;
  if (middle) PetscCall(BorrowMiddle(product->A, middle, symbolic));
  PetscCall(MatGetLocalRows(middle ? product->B : product->A, &pair));
  if (product->type == MATPRODUCT_AB) {
    if (symbolic) PetscCall(LeftFactorCreate(&pair, &data->lefts[OWNED]));
    data->lefts[OWNED].rows = pair;
  }
  for (int side = 0; product->type != MATPRODUCT_AB && side < BlockPairCount(&pair); side++) {
    if (symbolic) PetscCall(LeftFactorCreateTransposed(&pair.blocks[side], middle, &data->lefts[side]));
    data->lefts[side].rows.blocks[OWNED] = pair.blocks[side];
  }
  for (int side = 0; symbolic && side < 2; side++)
    data->products[side] = (SparseProduct){.left = &data->lefts[side], .middle = middle, .right = &data->right.factor};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static BlockPair MiddleRows(const MatMatProduct *data)
{
  return (BlockPair){.blocks = {data->middle.own, data->middle.border}};
}

/* Gives the factor that the left ones then multiply last. */
static PetscErrorCode StoreIfScalar(MatMatProduct *data, bool with_values, RightFactor **last)
{
  const BlockPair rows = MiddleRows(data);

  PetscFunctionBegin;
  *last = &data->right.factor;
  if (data->products[OWNED].middle && LeftFactorIsScalar(&data->lefts[OWNED]) && !data->lefts[GHOST].is_interlaced)
    PetscCall(StoredProductCreate(&rows, *last, with_values, &data->stored));
  if (!data->stored.rows.starts) PetscFunctionReturn(PETSC_SUCCESS);
  *last = &data->stored.factor;
  for (int side = 0; side < 2; side++)
    data->products[side] = (SparseProduct){.left = &data->lefts[side], .right = *last};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UpdateValues(Mat C, MatMatProduct *data)
{
  PetscCall(FetchedFactorNumeric(C->product->B, &data->right));
  PetscCall(BorrowFactors(C->product, data, false));
  const BlockPair rows = MiddleRows(data);
  if (data->stored.rows.starts) PetscCall(StoredProductUpdate(&rows, &data->right.factor, &data->stored));
  return ResultNumeric(C, data->products, &data->result);
}

static PetscErrorCode FindUsage(Mat C, const char step[], double started, RowExchange *exchange)
{
  const MatProductType type = C->product->type;
  UsageKey             key;
  char                 operation[sizeof(key.operation)];

  PetscFunctionBegin;
  if (!usage_is_recorded || !exchange->entries.plan) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscSNPrintf(operation, sizeof(operation), "%s %s",
                          type == MATPRODUCT_AB    ? "AB"
                          : type == MATPRODUCT_AtB ? "A'B"
                                                   : "P'AP",
                          step));
  PetscCall(MatUsageKey(C, operation, &key));
  key.traffic = exchange->traffic;
  PetscCall(UsageFind(&key, &exchange->usage));
  exchange->usage->engine_calls++;
  UsageAddTime(exchange->usage, started, false);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindPattern(Mat C, MatMatProduct *data, bool with_values, const PetscScalar scales[])
{
  const bool          is_parallel = MatDistDiagBase(C) == &mpiaij_parent;
  const Mat           plain       = is_parallel ? PlainFactor(C->product) : NULL;
  const Mat           transposed  = is_parallel ? TransposedFactor(C->product) : NULL;
  const HaloSettings *settings    = &data->settings;
  const double        started     = MPI_Wtime();
  ColumnNumbers       numbers     = {.first = C->cmap->rstart, .owned_count = C->cmap->n};
  Halo                spares[2]   = {0};
  RightFactor        *last;
  Route               fetch, give_back;
  int                 changed = 0;

  PetscFunctionBegin;
  if (plain) PetscCall(FindRoute(plain, SF_BROADCAST, settings, &spares[0], &fetch));
  PetscCall(FetchedFactorSymbolic(C->product->B, plain ? &fetch : NULL, &numbers, &data->right));
  if (with_values) PetscCall(FetchedFactorNumeric(C->product->B, &data->right));
  PetscCall(BorrowFactors(C->product, data, true));
  data->lefts[OWNED].scales = scales;
  PetscCall(StoreIfScalar(data, with_values, &last));
  if (transposed) PetscCall(FindRoute(transposed, SF_REDUCE, settings, &spares[1], &give_back));
  PetscCall(
      ResultSymbolic(C, data->products, last, transposed ? &give_back : NULL, &numbers, with_values, &data->result));
  PetscCall(ColumnNumbersDestroy(&numbers));
  for (int i = 0; i < 2; i++) PetscCall(HaloReset(&spares[i]));
  PetscCall(UpdatePatterns(C, data, &changed));
  PetscCall(FindUsage(C, "fetch", started, &data->right.fetch));
  PetscCall(FindUsage(C, "return", started, &data->result.give_back));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef enum {
  NEEDS_NOTHING,
  NEEDS_VALUES,
  NEEDS_PATTERN /* AIJ's products survive some changes of pattern, so ours start again after any */
} Need;

static PetscErrorCode AgreeOnNeed(Mat C, MatMatProduct *data, Need *need)
{
  const bool has_values = MatVersionIsCurrent(data->valued[0], C->product->A) &&
                          MatVersionIsCurrent(data->valued[1], C->product->B) &&
                          MatVersionIsCurrent(data->valued[2], C);
  int changed = 0;

  PetscFunctionBegin;
  data->valued[0].id = 0;
  PetscCall(UpdatePatterns(C, data, &changed));
  int most = changed ? NEEDS_PATTERN : has_values ? NEEDS_NOTHING : NEEDS_VALUES;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)C)));
  *need = (Need)most;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatProductNumeric_DistDiag(Mat C)
{
  MatMatProduct *data = C->product->data;
  Need           need = NEEDS_PATTERN;

  PetscFunctionBegin;
  PetscCheck(data, PetscObjectComm((PetscObject)C), PETSC_ERR_ARG_WRONGSTATE, "The product has had no symbolic phase");
  PetscCall(AgreeOnNeed(C, data, &need));
  if (need == NEEDS_PATTERN) {
    PetscCall(PetscInfo(C, "A nonzero pattern has changed, so the symbolic phase runs again\n"));
    PetscCall(ResetProduct(data));
    PetscCall(FindPattern(C, data, true, NULL));
  }
  Usage       *usages[] = {data->right.fetch.usage, data->result.give_back.usage};
  const double started  = UsageClock(usages[0] ? usages[0] : usages[1]);
  if (need == NEEDS_VALUES) PetscCall(UpdateValues(C, data));
  PetscCall(MatAssembleLocally(C));
  for (int i = 0; i < 2; i++) UsageAddTime(usages[i], started, true);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMatMultNumeric_DistDiag(Mat A, Mat B, Mat C)
{
  return MatProductRunWithFactors(A, B, C, MatProductNumeric_DistDiag);
}

PetscErrorCode MatMatProductSetUp(Mat C, const HaloSettings *settings, const PetscScalar scales[])
{
  Mat_Product      *product       = C->product;
  const PetscLayout column_layout = product->B->cmap;
  const PetscLayout row_layout    = product->type == MATPRODUCT_AB    ? product->A->rmap
                                    : product->type == MATPRODUCT_AtB ? product->A->cmap
                                                                      : column_layout;
  MatMatProduct    *data;

  PetscFunctionBegin;
  PetscCall(PetscNew(&data));
  product->data    = data;
  product->destroy = DestroyProduct;
  data->settings   = *settings;
  PetscCall(MatSetSizes(C, row_layout->n, column_layout->n, row_layout->N, column_layout->N));
  PetscCall(MatSetBlockSizes(C, PetscAbs(row_layout->bs), PetscAbs(column_layout->bs)));
  PetscCall(MatSetType(C, ((PetscObject)product->A)->type_name));
  PetscCall(PetscLayoutSetUp(C->rmap));
  PetscCall(PetscLayoutSetUp(C->cmap));
  /* MatMatMult() and its kin go straight on to the numeric phase. */
  PetscCall(FindPattern(C, data, product->api_user, scales));
  if (product->api_user) {
    data->valued[0] = MatVersionOf(product->A);
    data->valued[1] = MatVersionOf(product->B);
    data->valued[2] = MatVersionOf(C);
  }
  C->ops->productnumeric = MatProductNumeric_DistDiag;
  C->ops->matmultnumeric = C->ops->transposematmultnumeric = MatMatMultNumeric_DistDiag;
  PetscFunctionReturn(PETSC_SUCCESS);
}
