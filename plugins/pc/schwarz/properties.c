/* Looks at a matrix, to choose the defaults that are safe for it. Every test is relative to a row's own entries. */
#include "base/collective.h"
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"

/* The subdomain solves alone converge fast in a row whose couplings sum to less than this share of its diagonal. */
#define LOOSE_SHARE 0.2
/* With fewer couplings between ranks, an overlap saves no iteration. */
#define THIN_SHARE 0.02
/* Dealing the rows to two ranks at random puts half of the couplings' weight between them. */
#define SCATTERED_SHARE 0.4
/* Restricted sweeps have made CG fail where the couplings of a row differ by thousands. */
#define EVEN_RATIO 4
/* The mean square of the rows' lengths, over their squared mean. Quadratic elements have 1.4. */
#define HUB_SPREAD 2
/* A row has changed if its shape, of about 0.5, moved this far. Each such row can cost an iteration, so few are borne. */
#define SHAPE_CHANGE  0.125f
#define CHANGED_SHARE 1e-4

enum {
  SPARSE_NEIGHBOURS = 10, /* points in a row; linear elements have 7 in 2-D, and 15 in 3-D */
  STENCIL_STRIDE    = 13  /* between the rows that are compared */
};

PetscErrorCode MatrixPropertiesFillProbe(const MatrixProperties *properties, unsigned seed, bool scaled, Vec probe)
{
  PetscInt     first, end;
  PetscScalar *values;

  PetscFunctionBegin;
  PetscCall(VecGetOwnershipRange(probe, &first, &end));
  PetscCall(VecGetArrayWrite(probe, &values));
  for (PetscInt row = 0; row < end - first; row++) {
    /* 2^64 over the golden ratio scatters consecutive numbers. */
    const uint64_t golden = 0x9e3779b97f4a7c15U, bits = ((uint64_t)(first + row) + 1 + ((uint64_t)seed << 40)) * golden;
    const PetscReal size = scaled ? PetscAbsScalar(properties->diagonal[row]) : 0;

    values[row] =
        properties->isolated[row] ? 0 : (PetscReal)(int32_t)((bits ^ bits >> 29) * golden >> 44) / (1 << 19) - 1;
    if (size > 0) values[row] /= PetscSqrtReal(size);
  }
  PetscCall(VecRestoreArrayWrite(probe, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ProbeSymmetry(Mat A, MatrixProperties *properties)
{
  Vec         probes[2], image;
  PetscScalar forms[2];
  PetscReal   size;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(A, &probes[0], &image));
  PetscCall(VecDuplicate(probes[0], &probes[1]));
  for (unsigned i = 0; i < 2; i++) PetscCall(MatrixPropertiesFillProbe(properties, i, true, probes[i]));
  for (int i = 0; i < 2; i++) {
    PetscCall(MatMult(A, probes[i], image));
    PetscCall(VecDot(image, probes[1 - i], &forms[i]));
  }
  PetscCall(VecPointwiseMult(image, image, probes[0]));
  PetscCall(VecNorm(image, NORM_2, &size));
  properties->symmetric = PetscAbsScalar(forms[0] - PetscConj(forms[1])) <= PETSC_SQRT_MACHINE_EPSILON * size;
  for (int i = 0; i < 2; i++) PetscCall(VecDestroy(&probes[i]));
  PetscCall(VecDestroy(&image));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sums over a row's couplings. */
typedef struct {
  PetscScalar diagonal;
  PetscReal   sizes, values;
  PetscReal   weighted_sizes, weighted_values; /* each times a factor that depends on its column */
} RowSummary;

static inline void Summarise(const CsrMatrix *block, PetscInt row, PetscInt diagonal_column, RowSummary *summary)
{
  PetscInt place = -1;

  for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
    const PetscInt    column = block->columns[entry];
    const PetscScalar value  = block->values[entry] * (column != diagonal_column);

    place = column == diagonal_column ? entry : place;
    summary->sizes += PetscAbsScalar(value);
    summary->values += PetscRealPart(value);
    const PetscReal factor = (PetscReal)(int)((uint32_t)column * 0x9e3779b9U >> 24) / 128;
    summary->weighted_sizes += factor * PetscAbsScalar(value);
    summary->weighted_values += factor * PetscRealPart(value);
  }
  if (place >= 0) summary->diagonal = block->values[place];
}

typedef enum {
  COUPLED,
  WEAK,
  POSITIVE,
  NEGATIVE,
  ZERO,
  NOT_FINITE,
  REMOTE_WEIGHT,
  OWN_ENTRIES,
  REMOTE_ENTRIES,
  SQUARED_LENGTHS,
  SAMPLED,
  SHIFTED,
  TALLIES
} Tally;

static void LookAtRow(const BlockPair *rows, PetscInt row, MatrixProperties *properties, double found[])
{
  RowSummary summary = {0};

  if (rows->blocks[GHOST].row_starts) Summarise(&rows->blocks[GHOST], row, -1, &summary);
  const PetscReal remote = summary.sizes;
  Summarise(&rows->blocks[OWNED], row, row, &summary);
  const PetscReal size = PetscAbsScalar(summary.diagonal), real = PetscRealPart(summary.diagonal);
  /* Of the couplings whose sign is not the diagonal's */
  const PetscReal sign = PetscCopysignReal(1, real), attraction = (summary.sizes - sign * summary.values) / 2;
  const PetscReal shape = (summary.weighted_sizes - sign * summary.weighted_values) / 2;

  properties->diagonal[row] = summary.diagonal;
  properties->isolated[row] = summary.sizes <= LOOSE_SHARE * size;
  properties->loose[row]    = attraction <= LOOSE_SHARE * size;
  /* The columns' factors average 1, so a row that loses its couplings changes as much as one that turns them. */
  properties->shapes[row] = summary.sizes > 0 ? (float)(shape / (summary.sizes + size)) : 0;
  found[SQUARED_LENGTHS] +=
      PetscSqr((double)(CsrRowLength(&rows->blocks[OWNED], row) + CsrRowLength(&rows->blocks[GHOST], row)));
  found[ZERO] += size == 0;
  found[NOT_FINITE] += !(summary.sizes + size <= PETSC_MAX_REAL);
  if (properties->isolated[row]) return;
  found[COUPLED]++;
  found[WEAK] += !(summary.sizes <= (1 + PETSC_SQRT_MACHINE_EPSILON) * size);
  found[POSITIVE] += real >= 0;
  found[NEGATIVE] += real <= 0;
  if (remote > 0) found[REMOTE_WEIGHT] += remote / summary.sizes;
}

static bool RowIsShifted(const CsrMatrix *block, PetscInt row)
{
  const PetscInt length = CsrRowLength(block, row);

  if (length != CsrRowLength(block, row - 1)) return false;
  for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++)
    if (block->columns[entry] != block->columns[entry - length] + 1) return false;
  return true;
}

static PetscErrorCode FindEvenness(Mat A, const BlockPair *rows, bool *even)
{
  bool everywhere = true;

  PetscFunctionBegin;
  for (PetscInt row = 0; everywhere && row < A->rmap->n; row++) {
    PetscReal least = PETSC_MAX_REAL, most = 0;

    for (const CsrMatrix *block = rows->blocks; block < rows->blocks + BlockPairCount(rows); block++)
      for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
        const PetscReal size = PetscAbsScalar(block->values[entry]);

        if (size == 0 || (block == rows->blocks && block->columns[entry] == row)) continue;
        least = PetscMin(least, size);
        most  = PetscMax(most, size);
      }
    everywhere = most / EVEN_RATIO <= least;
  }
  PetscCall(TrueOnAllRanks(PetscObjectComm((PetscObject)A), &everywhere));
  *even = everywhere;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatrixPropertiesFind(Mat A, const CoarseLevel *level, MatrixProperties *properties)
{
  const PetscInt count          = A->rmap->n;
  double         found[TALLIES] = {0};
  BlockPair      rows;

  PetscFunctionBegin;
  PetscCall(MatrixPropertiesDestroy(properties));
  PetscCall(MatGetLocalRows(A, &rows));
  PetscCall(PetscMalloc3(count, &properties->diagonal, count, &properties->isolated, count, &properties->loose));
  PetscCall(PetscMalloc1(count, &properties->shapes));
  for (PetscInt row = 0; row < count; row++) LookAtRow(&rows, row, properties, found);
  for (PetscInt row = 1; row < count; row += STENCIL_STRIDE) {
    found[SAMPLED]++;
    found[SHIFTED] += RowIsShifted(&rows.blocks[OWNED], row);
  }
  found[OWN_ENTRIES]    = (double)CsrEntryCount(&rows.blocks[OWNED]);
  found[REMOTE_ENTRIES] = (double)CsrEntryCount(&rows.blocks[GHOST]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, found, TALLIES, MPI_DOUBLE, MPI_SUM, PetscObjectComm((PetscObject)A)));
  PetscCall(FieldsFind(A, properties->isolated, !level, &properties->fields));
  properties->finite            = found[NOT_FINITE] == 0;
  properties->has_zero_diagonal = found[ZERO] > 0;
  properties->one_sign          = found[POSITIVE] == 0 || found[NEGATIVE] == 0;
  properties->negative          = found[NEGATIVE] > found[POSITIVE];
  properties->dominant          = found[WEAK] == 0 && properties->one_sign;
  properties->stencil           = 2 * found[SHIFTED] > found[SAMPLED];
  properties->thin              = found[REMOTE_ENTRIES] > THIN_SHARE * found[OWN_ENTRIES];
  properties->scattered         = found[REMOTE_WEIGHT] > SCATTERED_SHARE * found[COUPLED];
  const double entries = found[OWN_ENTRIES] + found[REMOTE_ENTRIES], row_count = (double)A->rmap->N;
  properties->sparse   = entries <= SPARSE_NEIGHBOURS * (double)properties->fields.count * row_count;
  properties->has_hubs = found[SQUARED_LENGTHS] * row_count > HUB_SPREAD * entries * entries;
  if (properties->dominant && properties->thin) PetscCall(FindEvenness(A, &rows, &properties->even));
  properties->symmetric = level && level->is_symmetric;
  if (properties->finite && !properties->symmetric) PetscCall(ProbeSymmetry(A, properties));
  /* Couplings of the diagonal's sign, as in a mass matrix or a penalty, leave no smooth error behind. */
  if ((level && level->space.vector_count > 1) || !properties->symmetric || !properties->one_sign)
    PetscCall(PetscArraycpy(properties->loose, properties->isolated, count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatrixPropertiesCompare(PetscLayout rows, const MatrixProperties *then, const MatrixProperties *now,
                                       bool *alike)
{
  PetscInt changed = 0;

  PetscFunctionBegin;
  for (PetscInt row = 0; row < rows->n; row++) changed += fabsf(now->shapes[row] - then->shapes[row]) > SHAPE_CHANGE;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &changed, 1, MPIU_INT, MPI_SUM, rows->comm));
  *alike = (double)changed <= CHANGED_SHARE * (double)rows->N && now->finite && now->symmetric == then->symmetric &&
           now->one_sign == then->one_sign && (!now->symmetric || now->even == then->even);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatrixPropertiesDestroy(MatrixProperties *properties)
{
  PetscFunctionBegin;
  PetscCall(PetscFree3(properties->diagonal, properties->isolated, properties->loose));
  PetscCall(PetscFree(properties->shapes));
  PetscCall(FieldsDestroy(&properties->fields));
  *properties = (MatrixProperties){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
