/* A B, transpose(A) B and transpose(P) A P, with the remote rows moved by the exchange engine. */
#include "mat/products/matmat.h"

typedef struct {
  PetscObjectId    id;
  PetscObjectState nonzero_states[2];
  uint64_t         hash;
} Pattern;

/* A B fetches rows of B. transpose(A) B gives rows of the result back. transpose(P) A P does one, then the other. */
typedef struct {
  RightFactor  right;
  Rows         fetched_product, transpose, transposed_product;
  ResultMap    result;
  Pattern      patterns[3]; /* of A, B and C at the symbolic phase */
  HaloSettings settings;
} MatMatProduct;

/* Of A if that is ours, and otherwise of B. */
static const HaloSettings *GetSettings(const Mat_Product *product)
{
  const Mat_DistDiag *context = MatDistDiagContext(product->A);

  if (!context) context = MatDistDiagContext(product->B);
  return context ? &context->settings.halo : NULL;
}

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
  PetscCall(RightFactorDestroy(&data->right));
  PetscCall(RowsDestroy(&data->fetched_product));
  PetscCall(RowsDestroy(&data->transpose));
  PetscCall(RowsDestroy(&data->transposed_product));
  PetscCall(ResultDestroy(&data->result));
  *data = (MatMatProduct){.settings = data->settings};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyProduct(ProductArgument argument)
{
  MatMatProduct *data = ProductContext(argument);

  PetscCall(ResetProduct(data));
  return PetscFree(data);
}

/* The matrix that multiplies from the left as it is, and the one that does so transposed. Either may be NULL. */
static Mat PlainFactor(const Mat_Product *product)
{
  return product->type == MATPRODUCT_AtB ? NULL : product->A;
}

static Mat TransposedFactor(const Mat_Product *product)
{
  return product->type == MATPRODUCT_AB ? NULL : product->type == MATPRODUCT_AtB ? product->A : product->B;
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

/* Brings the record up to date. A factor may have been replaced by another matrix with the same pattern. */
static PetscErrorCode UpdatePattern(Mat A, Pattern *pattern, int *changed)
{
  Mat       blocks[2];
  BlockPair pair;
  uint64_t  hash = 0;

  PetscFunctionBegin;
  PetscCall(MatMPIAIJGetBlocks(A, &blocks[0], &blocks[1], NULL));
  if (pattern->id == ((PetscObject)blocks[1])->id && pattern->nonzero_states[0] == blocks[0]->nonzerostate &&
      pattern->nonzero_states[1] == blocks[1]->nonzerostate)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatGetLocalRows(A, &pair));
  for (const CsrMatrix *csr = pair.blocks; csr < pair.blocks + 2; csr++)
    hash = Hash(Hash(hash, csr->row_count + 1, csr->row_starts), csr->row_starts[csr->row_count], csr->columns);
  hash = Hash(hash, pair.blocks[1].column_count, pair.ghost_columns);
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

/* The local work of either phase. Points at the rows that it leaves for the result. */
static PetscErrorCode MultiplyLocally(const Mat_Product *product, MatMatProduct *data, bool numeric, const Rows **rows)
{
  PetscErrorCode (*multiply)(const BlockPair *, const Rows *, PetscInt, Rows *) =
      numeric ? MultiplyNumeric : MultiplySymbolic;
  BlockPair pair;

  PetscFunctionBegin;
  *rows = &data->right.rows;
  if (PlainFactor(product)) {
    PetscCall(MatGetLocalRows(PlainFactor(product), &pair));
    PetscCall(multiply(&pair, *rows, data->right.width, &data->fetched_product));
    *rows = &data->fetched_product;
  }
  if (TransposedFactor(product)) {
    PetscCall(MatGetLocalRows(TransposedFactor(product), &pair));
    PetscCall((numeric ? TransposeNumeric : TransposeSymbolic)(&pair, &data->transpose));
    pair = (BlockPair){.blocks[OWNED] = RowsAsCsr(&data->transpose, (*rows)->count)};
    PetscCall(multiply(&pair, *rows, data->right.width, &data->transposed_product));
    *rows = &data->transposed_product;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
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

static PetscErrorCode FindPattern(Mat C, MatMatProduct *data)
{
  const Mat           plain = PlainFactor(C->product), transposed = TransposedFactor(C->product);
  const HaloSettings *settings = &data->settings;
  const double        started  = MPI_Wtime();
  const Rows         *rows;
  Halo                spares[2] = {0};
  Route               fetch, give_back;
  int                 changed = 0;

  PetscFunctionBegin;
  if (plain) PetscCall(FindRoute(plain, SF_BROADCAST, settings, &spares[0], &fetch));
  PetscCall(RightFactorSymbolic(C->product->B, plain ? &fetch : NULL, &data->right));
  PetscCall(MultiplyLocally(C->product, data, false, &rows));
  if (transposed) PetscCall(FindRoute(transposed, SF_REDUCE, settings, &spares[1], &give_back));
  PetscCall(ResultSymbolic(C, rows, data->right.global_columns, transposed ? &give_back : NULL, &data->result));
  for (int i = 0; i < 2; i++) PetscCall(HaloReset(&spares[i]));
  PetscCall(UpdatePatterns(C, data, &changed));
  PetscCall(FindUsage(C, "fetch", started, &data->right.fetch));
  PetscCall(FindUsage(C, "return", started, &data->result.give_back));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* AIJ's products survive some changes of pattern, so ours start again after any. */
static PetscErrorCode FollowPatterns(Mat C, MatMatProduct *data)
{
  int changed = 0;

  PetscFunctionBegin;
  PetscCall(UpdatePatterns(C, data, &changed));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &changed, 1, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)C)));
  if (!changed) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscInfo(C, "A nonzero pattern has changed, so the symbolic phase runs again\n"));
  PetscCall(ResetProduct(data));
  PetscCall(FindPattern(C, data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatProductNumeric_MPIDistDiag(Mat C)
{
  MatMatProduct *data = C->product->data;
  const Rows    *rows;

  PetscFunctionBegin;
  PetscCheck(data, PetscObjectComm((PetscObject)C), PETSC_ERR_ARG_WRONGSTATE, "The product has had no symbolic phase");
  PetscCall(FollowPatterns(C, data));
  Usage       *usages[] = {data->right.fetch.usage, data->result.give_back.usage};
  const double started  = UsageClock(usages[0] ? usages[0] : usages[1]);
  PetscCall(RightFactorNumeric(C->product->B, &data->right));
  PetscCall(MultiplyLocally(C->product, data, true, &rows));
  PetscCall(ResultNumeric(C, rows, &data->result));
  for (int i = 0; i < 2; i++) UsageAddTime(usages[i], started, true);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMatMultNumeric_MPIDistDiag(Mat A, Mat B, Mat C)
{
  return MatProductNumericWithFactors(A, B, C, MatProductNumeric_MPIDistDiag);
}

static PetscErrorCode SetUpProduct(Mat C)
{
  Mat_Product        *product       = C->product;
  const PetscLayout   column_layout = product->B->cmap;
  const PetscLayout   row_layout    = product->type == MATPRODUCT_AB    ? product->A->rmap
                                      : product->type == MATPRODUCT_AtB ? product->A->cmap
                                                                        : column_layout;
  const HaloSettings *settings      = GetSettings(product);
  MatMatProduct      *data;

  PetscFunctionBegin;
  PetscCall(PetscNew(&data));
  product->data    = data;
  product->destroy = DestroyProduct;
  PetscCheck(settings, PetscObjectComm((PetscObject)C), PETSC_ERR_PLIB, "Neither factor is of our type");
  data->settings = *settings;
  PetscCall(MatSetSizes(C, row_layout->n, column_layout->n, row_layout->N, column_layout->N));
  PetscCall(MatSetBlockSizes(C, PetscAbs(row_layout->bs), PetscAbs(column_layout->bs)));
  PetscCall(MatSetType(C, ((PetscObject)product->A)->type_name));
  PetscCall(PetscLayoutSetUp(C->rmap));
  PetscCall(PetscLayoutSetUp(C->cmap));
  PetscCall(FindPattern(C, data));
  C->ops->productnumeric = MatProductNumeric_MPIDistDiag;
  C->ops->matmultnumeric = C->ops->transposematmultnumeric = MatMatMultNumeric_MPIDistDiag;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsParallelAij(Mat A)
{
  return (MatDistDiagParent(A) || MatDistDiagContext(A)) && MatDistDiagBase(A) == &mpiaij_parent && A->assembled &&
         !A->structure_only;
}

/* An algorithm, of the whole or of one of its steps, or a result other than the plain product. */
static PetscErrorCode AsksForPetscsRoutine(Mat C, PetscBool *asks)
{
  const MatProductType type      = C->product->type;
  const char          *options[] = {type == MATPRODUCT_AB    ? "-matmatmult_via"
                                    : type == MATPRODUCT_AtB ? "-mattransposematmult_via"
                                                             : "-matptap_via",
                           "-mat_product_algorithm",
                           "-inner_diag_mat_product_algorithm",
                           "-inner_offdiag_mat_product_algorithm",
                           "-inner_C_loc_mat_product_algorithm",
                           "-inner_C_oth_mat_product_algorithm"};

  PetscFunctionBegin;
  *asks =
      (PetscBool)(C->force_diagonals || C->structure_only || strcmp(C->product->alg, MATPRODUCTALGORITHMDEFAULT) != 0);
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(options) && !*asks; i++)
    PetscCall(PetscOptionsHasName(((PetscObject)C)->options, ((PetscObject)C)->prefix, options[i], asks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Layouts that do not fit go to PETSc too, for its error. */
static PetscErrorCode IsOurs(Mat C, PetscBool *ours)
{
  const Mat_Product  *product  = C->product;
  const HaloSettings *settings = GetSettings(product);
  Topology           *topology = NULL;
  PetscBool           asks;

  PetscFunctionBegin;
  *ours = (PetscBool)(product->type == MATPRODUCT_AB || product->type == MATPRODUCT_AtB ||
                      product->type == MATPRODUCT_PtAP);
  if (*ours) *ours = (PetscBool)(settings && IsParallelAij(product->A) && IsParallelAij(product->B));
  if (*ours) PetscCall(AsksForPetscsRoutine(C, &asks));
  if (*ours) *ours = (PetscBool)!asks;
  if (*ours && PlainFactor(product)) PetscCall(PetscLayoutCompare(product->A->cmap, product->B->rmap, ours));
  if (*ours && TransposedFactor(product)) PetscCall(PetscLayoutCompare(product->A->rmap, product->B->rmap, ours));
  if (*ours && settings->kind == HALO_NODEAWARE && product->A->rmap->size > 1)
    PetscCall(TopologyGet(PetscObjectComm((PetscObject)product->A), &topology));
  *ours = (PetscBool)(topology != NULL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The program may have changed the product since MatProductSetFromOptions(), and its blocks on some ranks only. */
static PetscErrorCode MatProductSymbolic_MPIDistDiag(Mat C)
{
  PetscBool ours;

  PetscFunctionBegin;
  PetscCall(IsOurs(C, &ours));
  PetscCall(MatProductHasPlainBlocks(C, &ours));
  if (ours) {
    PetscCall(PetscInfo(C, "The product's rows travel through the node-aware engine\n"));
    PetscFunctionReturn(SetUpProduct(C));
  }
  PetscCall(mpiaij_parent.ops.productsetfromoptions(C));
  PetscUseTypeMethod(C, productsymbolic);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatProductSetFromOptions_MPIDistDiag(Mat C)
{
  PetscBool ours;

  PetscFunctionBegin;
  PetscCall(IsOurs(C, &ours));
  /* The algorithm keeps the name "default", since PETSc reads it again if the factors are replaced. */
  if (ours) C->ops->productsymbolic = MatProductSymbolic_MPIDistDiag;
  else PetscCall(mpiaij_parent.ops.productsetfromoptions(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}
