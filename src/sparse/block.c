#include "sparse/block.h"

#include "base/lock.h"
#include "base/log.h"
#include "kernels/cpu/threaded.h"
#include "sparse/copy.h"
#include "sparse/resident.h"
#include "sparse/samples.h"

enum {
  /* Fewer products never repay the analysis; a solve that goes this far usually goes much further. */
  PRODUCTS_BEFORE_PACKING = 6,
  /* A tall block, such as an interpolation, has short rows on no diagonals. It packs slowly and gains least. */
  PRODUCTS_BEFORE_PACKING_TALL = 48,
  /* The transpose is formed anew for each change of values. */
  TRANSPOSED_PRODUCTS_BEFORE_PACKING = 16,
  /* Copying values into the packed layout takes about as long as this many CSR products. */
  REFRESH_COST_PRODUCTS = 3,
  /* Even where packing saves few bytes it saves branches and latency, so the wait has a bound. */
  MAX_PRODUCTS_BEFORE_REFRESH = 12
};

/* The other entries are read again for each vector of a batch. */
#define BATCH_DIAGONAL_SHARE 0.85

typedef enum {
  COPY_NONE,
  COPY_STALE, /* of this pattern, with older values */
  COPY_FRESH
} CopyState;

/* The products in one direction, plain or transposed. */
typedef struct {
  int64_t    products, previous_products; /* with these values, and with the values before them */
  int64_t    products_to_repay;
  CopyState  state;
  bool       is_too_large; /* for this pattern */
  PackedCopy copy;
} Direction;

/* Where the copy of a block lies, and where its products with one vector run. */
typedef struct {
  PetscErrorCode (*update)(SparseBlock *block, SparseChange change);
  PetscErrorCode (*multiply)(SparseBlock *block, bool transposed, Product product);
  PetscErrorCode (*pack_now)(SparseBlock *block);               /* if many plain products would */
  const PackedMatrix *(*find_packed)(const SparseBlock *block); /* of the present values, or NULL */
} BlockOps;

struct SparseBlock {
  const BlockOps *ops;
  const Executor *executor;
  SparseFormat    format;
  CsrMatrix       csr;
  int64_t         entry_count;
  PetscInt        filled_row_count;
  Array           filled_rows; /* only when most rows are empty, as in an off-diagonal block */
  bool            may_pack, written_unannounced, is_foreign;
  bool            expects_many; /* plain products, until the values change */
  Direction       plain, transposed;
  ResidentBlock   resident;
  ValueSamples    samples;
  pthread_mutex_t lock; /* for counting and packing */
};

static PetscErrorCode DropCopies(SparseBlock *block)
{
  const bool is_tall = block->filled_row_count / 2 > block->csr.column_count;

  PetscFunctionBegin;
  PetscCall(PackedCopyFree(&block->plain.copy));
  PetscCall(PackedCopyFree(&block->transposed.copy));
  block->plain.state = block->transposed.state = COPY_NONE;
  block->plain.products_to_repay               = is_tall ? PRODUCTS_BEFORE_PACKING_TALL : PRODUCTS_BEFORE_PACKING;
  /* A transpose with so few entries in a row would be mostly its rows' starts. */
  block->transposed.is_too_large      = block->entry_count / 2 < block->csr.column_count;
  block->transposed.products_to_repay = is_tall ? PRODUCTS_BEFORE_PACKING_TALL : TRANSPOSED_PRODUCTS_BEFORE_PACKING;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsMostlyEmpty(const SparseBlock *block)
{
  return block->filled_row_count < block->csr.row_count / 2;
}

static PetscErrorCode FindFilledRows(SparseBlock *block)
{
  const CsrMatrix *csr   = &block->csr;
  PetscInt         count = 0;

  PetscFunctionBegin;
  for (KernelIndex row = 0; row < csr->row_count; row++) count += RowLength(csr, row) > 0;
  block->filled_row_count = count;
  PetscCall(ArrayFree(&block->filled_rows));
  if (!IsMostlyEmpty(block)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ArraySetCapacity(&block->filled_rows, (size_t)count));
  for (KernelIndex row = 0, *rows = block->filled_rows.items; row < csr->row_count; row++)
    if (RowLength(csr, row)) rows[block->filled_rows.count++] = row;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static RowList RowsToVisit(const SparseBlock *block)
{
  if (IsMostlyEmpty(block)) return (RowList){block->filled_row_count, block->filled_rows.items};
  return (RowList){block->csr.row_count, NULL};
}

/* An unannounced write ends packing for this block. */
static PetscErrorCode CheckSamples(SparseBlock *block)
{
  PetscFunctionBegin;
  if (!SamplesDiffer(&block->csr, &block->samples)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(
      PetscInfo(NULL, "Values changed with no change of state, so this block keeps no copy of them from now on\n"));
  block->written_unannounced = true;
  block->may_pack            = false;
  PetscCall(DropCopies(block));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int64_t ProductsToRepayRefresh(const SparseBlock *block)
{
  const double vectors = (double)sizeof(KernelScalar) * 3 * block->filled_row_count; /* read x; fetch and write y */
  const double packed  = (double)PackedTraffic(&block->plain.copy.packed) + vectors;
  const double cost =
      REFRESH_COST_PRODUCTS * (block->plain.copy.kept.count ? 2 : 1); /* dropping zeros is a pass more */
  const double saving = 1 - packed / ((double)AijBytes(0, (size_t)block->entry_count) + vectors);

  if (saving * MAX_PRODUCTS_BEFORE_REFRESH <= cost) return MAX_PRODUCTS_BEFORE_REFRESH;
  return (int64_t)(cost / saving) + 1;
}

static PetscErrorCode ExplainDiagonals(const PackedMatrix *packed)
{
  const DiagonalSlices slices  = PackedDiagonalSlices(packed);
  size_t               uniform = 0;

  if (slices.bands) return PetscInfo(NULL, "The diagonals are symmetric, so each value is stored once\n");
  for (size_t i = 0; i < slices.run_count; i++) uniform += slices.runs[i].is_uniform;
  if (uniform)
    PetscCall(PetscInfo(NULL, "%zu of %zu runs of diagonals have constant values\n", uniform, slices.run_count));
  if (slices.nontemporal) PetscCall(PetscInfo(NULL, "The product is long, so it goes round the caches\n"));
  return PETSC_SUCCESS;
}

static PetscErrorCode Explain(const SparseBlock *block, const Direction *direction)
{
  const PackedCopy *copy    = &direction->copy;
  const int64_t    *entries = copy->packed.entries;

  if (copy->is_symmetric) return PetscInfo(NULL, "The block is symmetric, so its transpose needs no copy\n");
  return PetscInfo(NULL,
                   "Packed %sinto %zu bytes; entries: %" PetscInt64_FMT " diagonal, %" PetscInt64_FMT
                   " block, %" PetscInt64_FMT " sorted, %" PetscInt64_FMT " left in CSR%s\n",
                   direction == &block->transposed ? "the transpose " : "", PackedCopyBytes(copy),
                   entries[SPARSE_DIAGONAL], entries[SPARSE_BLOCK], entries[SPARSE_SORTED], entries[SPARSE_CSR],
                   copy->kept.count ? "; stored zeros are left out" : "");
}

static PetscErrorCode Pack(SparseBlock *block, Direction *direction)
{
  const bool          analyse = direction->state == COPY_NONE, transposed = direction == &block->transposed;
  const PetscLogEvent event = analyse ? nodeaware_events.pack : nodeaware_events.refresh;

  PetscFunctionBegin;
  /* The transpose passes through CSR. */
  PetscCall(PackedFindRoom((size_t)(transposed ? block->csr.column_count : block->filled_row_count),
                           (size_t)block->entry_count * (transposed ? 2 : 1), PackedCopyBytes(&direction->copy),
                           &block->may_pack));
  if (!block->may_pack) PetscFunctionReturn(DropCopies(block));
  PetscCall(PetscLogEventBegin(event, 0, 0, 0, 0));
  PetscCall(PackedCopyFill(&block->csr, transposed, block->format, block->executor, &direction->copy));
  SamplesTake(&block->csr, &block->samples);
  direction->state = COPY_FRESH;
  if (!transposed) direction->products_to_repay = ProductsToRepayRefresh(block);
  PetscCall(PetscLogEventEnd(event, 0, 0, 0, 0));
  if (transposed &&
      PackedCopyBytes(&direction->copy) > AijBytes((size_t)block->filled_row_count, (size_t)block->entry_count)) {
    PetscCall(PackedCopyFree(&direction->copy));
    *direction = (Direction){.is_too_large = true};
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (analyse) PetscCall(Explain(block, direction));
  PetscCall(ExplainDiagonals(&direction->copy.packed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The last values' count of products forecasts this one's. */
static bool PackingPays(const SparseBlock *block, const Direction *direction)
{
  if (direction->is_too_large) return false;
  return block->format != SPARSE_AUTO || (block->expects_many && direction == &block->plain) ||
         PetscMax(direction->products, direction->previous_products) >= direction->products_to_repay;
}

/* Sets y to the addend, for kernels that do not write every element. */
static void StartFromAddend(const Executor *executor, KernelIndex length, Product product)
{
  if (product.addend != product.y) executor->copy(product.y, product.addend, (size_t)length * sizeof(KernelScalar));
}

/* Gives the copy to multiply with, or NULL. Once a product has found it fresh, other threads' products leave it so. */
static PetscErrorCode CountProduct(SparseBlock *block, Direction *direction, const PackedCopy **copy)
{
  PetscFunctionBegin;
  direction->products++;
  if (block->plain.state == COPY_FRESH || block->transposed.state == COPY_FRESH) PetscCall(CheckSamples(block));
  if (direction->state != COPY_FRESH && block->may_pack && PackingPays(block, direction))
    PetscCall(Pack(block, direction));
  if (direction->state == COPY_FRESH && direction->copy.is_symmetric) {
    direction = &block->plain;
    if (direction->state != COPY_FRESH) PetscCall(Pack(block, direction));
  }
  *copy = direction->state == COPY_FRESH ? &direction->copy : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Outdate(Direction *direction)
{
  if (direction->state == COPY_FRESH) direction->state = COPY_STALE;
  direction->previous_products = direction->products;
  direction->products          = 0;
}

static PetscErrorCode Update_Host(SparseBlock *block, SparseChange change)
{
  const bool wanted =
      block->format == SPARSE_AUTO ? block->executor->packs && !block->is_foreign : block->format != SPARSE_CSR;

  PetscFunctionBegin;
  block->may_pack =
      wanted && !block->written_unannounced && block->entry_count && block->entry_count < MAX_PACKED_ENTRIES;
  if (change == CHANGED_PATTERN || !block->may_pack) PetscCall(DropCopies(block));
  block->expects_many = false;
  Outdate(&block->plain);
  Outdate(&block->transposed);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void MultiplyBy(const SparseBlock *block, const PackedCopy *copy, bool transposed, Product product)
{
  const CsrMatrix *csr        = &block->csr;
  const bool       skips_rows = copy ? copy->packed.skips_empty_rows : transposed || IsMostlyEmpty(block);

  if (skips_rows && product.step && product.addend) {
    ThreadsMultiplyCsr(block->executor, csr, (RowList){csr->row_count, NULL}, product);
    return;
  }
  if (skips_rows && !product.step)
    StartFromAddend(block->executor, transposed ? csr->column_count : csr->row_count, product);
  if (copy) PackedCopyMultiply(copy, csr, product);
  else if (transposed) block->executor->add_transposed_csr(csr, RowsToVisit(block), product);
  else ThreadsMultiplyCsr(block->executor, csr, RowsToVisit(block), product);
}

static PetscErrorCode Multiply_Host(SparseBlock *block, bool transposed, Product product)
{
  const PackedCopy *copy = NULL;

  PetscFunctionBegin;
  PetscCallLocked(&block->lock, CountProduct(block, transposed ? &block->transposed : &block->plain, &copy));
  PetscCall(PetscLogEventBegin(nodeaware_events.kernel, 0, 0, 0, 0));
  if (copy && !PackedCopyTakes(copy, (size_t)(transposed ? block->csr.row_count : block->csr.column_count), product.x))
    copy = NULL;
  MultiplyBy(block, copy, transposed, product);
  PetscCall(
      PetscLogFlops(2.0 * (double)block->entry_count - (transposed || product.addend ? 0 : block->filled_row_count)));
  PetscCall(PetscLogEventEnd(nodeaware_events.kernel, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PackNow_Host(SparseBlock *block)
{
  return block->may_pack && block->plain.state != COPY_FRESH ? Pack(block, &block->plain) : PETSC_SUCCESS;
}

static const PackedMatrix *FindPacked_Host(const SparseBlock *block)
{
  return block->plain.state == COPY_FRESH ? &block->plain.copy.packed : NULL;
}

static PetscErrorCode Update_Resident(SparseBlock *block, SparseChange change)
{
  const SparseFormat format = block->written_unannounced || block->is_foreign ? SPARSE_CSR : block->format;

  if (change == CHANGED_PATTERN || format != block->resident.format) PetscCall(ResidentBlockDestroy(&block->resident));
  block->resident.format        = format;
  block->resident.is_current[0] = block->resident.is_current[1] = false;
  return PETSC_SUCCESS;
}

/* Values that may change unannounced are copied for each product. */
static PetscErrorCode UploadChanges(SparseBlock *block, bool transposed)
{
  if (block->entry_count && !block->written_unannounced && !block->is_foreign) {
    if (block->resident.is_current[0] || block->resident.is_current[1]) PetscCall(CheckSamples(block));
    else SamplesTake(&block->csr, &block->samples);
  }
  if (block->written_unannounced || block->is_foreign) PetscCall(Update_Resident(block, CHANGED_VALUES));
  return ResidentBlockUpload(&block->resident, &block->csr, transposed);
}

static PetscErrorCode Multiply_Resident(SparseBlock *block, bool transposed, Product product)
{
  PetscCall(UploadChanges(block, transposed));
  return ResidentMultiply(&block->resident.matrices[transposed], product);
}

static PetscErrorCode PackNow_Resident(SparseBlock *block)
{
  return device.uses[KERNELS_PACKED] ? UploadChanges(block, false) : PETSC_SUCCESS;
}

static const PackedMatrix *FindPacked_Resident(const SparseBlock *block)
{
  const PackedMatrix *layout = &block->resident.matrices[0].packed.layout;

  return block->resident.is_current[0] && layout->executor ? layout : NULL;
}

static const BlockOps host_ops     = {Update_Host, Multiply_Host, PackNow_Host, FindPacked_Host};
static const BlockOps resident_ops = {Update_Resident, Multiply_Resident, PackNow_Resident, FindPacked_Resident};

PetscErrorCode SparseBlockCreate(const Executor *executor, SparseFormat format, SparseBlock **block)
{
  PetscFunctionBegin;
  PetscCall(PetscNew(block));
  (*block)->ops         = executor->on_device ? &resident_ops : &host_ops;
  (*block)->executor    = executor;
  (*block)->format      = format;
  (*block)->lock        = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  (*block)->filled_rows = ArrayOf(KernelIndex);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseBlockDestroy(SparseBlock **block)
{
  PetscFunctionBegin;
  if (!*block) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DropCopies(*block));
  PetscCall(ResidentBlockDestroy(&(*block)->resident));
  PetscCall(ArrayFree(&(*block)->filled_rows));
  PetscCall(PetscFree(*block));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseBlockUpdate(SparseBlock *block, const CsrMatrix *csr, SparseChange change, bool foreign)
{
  block->csr         = *csr;
  block->entry_count = csr->row_starts[csr->row_count];
  block->is_foreign  = foreign && block->format == SPARSE_AUTO;
  if (change == CHANGED_PATTERN) PetscCall(FindFilledRows(block));
  return block->ops->update(block, change);
}

void SparseBlockExpectManyProducts(SparseBlock *block)
{
  block->expects_many = true;
}

bool SparseBlockExpectsManyProducts(const SparseBlock *block)
{
  return block->expects_many;
}

PetscErrorCode SparseBlockMultiply(SparseBlock *block, Product product)
{
  return block->ops->multiply(block, false, product);
}

PetscErrorCode SparseBlockMultiplyTransposed(SparseBlock *block, Product product)
{
  return block->ops->multiply(block, true, product);
}

PetscErrorCode SparseBlockTryBatch(SparseBlock *block, Product product, Batch batch, bool *done)
{
  const PackedCopy *copy = NULL;

  PetscFunctionBegin;
  /* As one product, since a panel on CSR costs little more than packed ones. */
  PetscCallLocked(&block->lock, CountProduct(block, &block->plain, &copy));
  *done = copy && !copy->packed.skips_empty_rows &&
          (double)copy->packed.entries[SPARSE_DIAGONAL] >= BATCH_DIAGONAL_SHARE * (double)block->entry_count;
  if (!*done) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscLogEventBegin(nodeaware_events.kernel, 0, 0, 0, 0));
  PackedMultiplyBatch(&copy->packed, &block->csr, product, batch);
  PetscCall(PetscLogFlops(2.0 * (double)batch.count * (double)block->entry_count));
  PetscCall(PetscLogEventEnd(nodeaware_events.kernel, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseBlockMultiplyPanel(SparseBlock *block, PanelProduct product)
{
  const RowList rows = product.adds ? RowsToVisit(block) : (RowList){block->csr.row_count, NULL};

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(nodeaware_events.kernel, 0, 0, 0, 0));
  ThreadsMultiplyPanel(block->executor, &block->csr, rows, product);
  PetscCall(PetscLogFlops(2.0 * (double)product.count * (double)block->entry_count));
  PetscCall(PetscLogEventEnd(nodeaware_events.kernel, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseBlockDescribe(SparseBlock *block, SparseStatistics *statistics)
{
  const size_t entries = (size_t)block->entry_count;

  PetscFunctionBegin;
  PetscCall(block->ops->pack_now(block));
  const PackedMatrix *packed = block->ops->find_packed(block);
  *statistics                = (SparseStatistics){.packed_bytes = (int64_t)SparseBlockPackedBytes(block),
                                                  .aij_bytes    = (int64_t)AijBytes((size_t)block->csr.row_count, entries)};
  if (packed) {
    PetscCall(PetscArraycpy(statistics->entries, packed->entries, SPARSE_FORMAT_COUNT));
    statistics->traffic_bytes = (int64_t)PackedTraffic(packed);
  } else {
    statistics->entries[SPARSE_CSR] = block->entry_count;
    statistics->traffic_bytes =
        (int64_t)(AijBytes(0, entries) + (size_t)RowsToVisit(block).count * sizeof(KernelIndex));
  }
  statistics->dropped_zeros = block->entry_count;
  for (SparseFormat format = SPARSE_CSR; format < SPARSE_FORMAT_COUNT; format++)
    statistics->dropped_zeros -= statistics->entries[format];
  statistics->entries[SPARSE_AUTO] = block->entry_count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool SparseBlockMayCopy(const SparseBlock *block)
{
  return block->may_pack;
}

size_t SparseBlockPackedBytes(const SparseBlock *block)
{
  const ResidentMatrix *resident = block->resident.matrices;

  return PackedCopyBytes(&block->plain.copy) + PackedCopyBytes(&block->transposed.copy) +
         PackedBytes(&resident[0].packed.layout) + PackedBytes(&resident[1].packed.layout);
}

SparseFormat SparseBlockMainFormat(const SparseBlock *block, int64_t *entries)
{
  const PackedMatrix *packed  = block->ops->find_packed(block);
  const SparseFormat  largest = packed ? SparseLargestShare(packed->entries) : SPARSE_CSR;

  *entries = packed ? packed->entries[largest] : block->entry_count;
  return largest;
}
