/* Looks at a matrix, to choose the defaults that are safe for it. */
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"

/* The subdomain solves alone converge fast in a row whose couplings sum to less than this share of its diagonal. */
#define LOOSE_SHARE 0.2
/* With fewer couplings between ranks, an overlap saves no iteration. */
#define THIN_SHARE 0.02
/* Restricted sweeps have made CG fail where the couplings of a row differ by thousands. */
#define EVEN_RATIO 4

PetscErrorCode MatrixPropertiesFillProbe(const MatrixProperties *properties, unsigned seed, Vec probe)
{
  PetscInt     first, end;
  PetscScalar *values;

  PetscFunctionBegin;
  PetscCall(VecGetOwnershipRange(probe, &first, &end));
  PetscCall(VecGetArrayWrite(probe, &values));
  for (PetscInt row = first; row < end; row++) {
    /* 2^64 over the golden ratio scatters consecutive numbers. */
    const uint64_t golden = 0x9e3779b97f4a7c15U, bits = ((uint64_t)row + 1 + ((uint64_t)seed << 40)) * golden;

    values[row - first] =
        properties->loose[row - first] ? 0 : (PetscReal)((bits ^ bits >> 29) * golden >> 44) / (1 << 19) - 1;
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
  for (unsigned i = 0; i < 2; i++) PetscCall(MatrixPropertiesFillProbe(properties, i, probes[i]));
  for (int i = 0; i < 2; i++) {
    PetscCall(MatMult(A, probes[i], image));
    PetscCall(VecDot(image, probes[1 - i], &forms[i]));
  }
  PetscCall(VecNorm(image, NORM_2, &size));
  properties->symmetric = PetscAbsScalar(forms[0] - PetscConj(forms[1])) <= PETSC_SQRT_MACHINE_EPSILON * size;
  for (int i = 0; i < 2; i++) PetscCall(VecDestroy(&probes[i]));
  PetscCall(VecDestroy(&image));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  PetscScalar diagonal;
  PetscReal   sum, least, most; /* of the sizes of the couplings that are not zero */
} RowSummary;

static inline void Summarise(const CsrMatrix *block, PetscInt row, PetscInt diagonal_column, RowSummary *summary)
{
  for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
    const PetscReal size = PetscAbsScalar(block->values[entry]);

    if (block->columns[entry] == diagonal_column) summary->diagonal = block->values[entry];
    else if (size != 0)
      *summary = (RowSummary){summary->diagonal, summary->sum + size, PetscMin(summary->least, size),
                              PetscMax(summary->most, size)};
  }
}

PetscErrorCode MatrixPropertiesFind(Mat A, MatrixProperties *properties)
{
  enum {
    WEAK,
    UNEVEN,
    LOOSE,
    POSITIVE,
    NEGATIVE,
    OWN_ENTRIES,
    REMOTE_ENTRIES,
    KINDS
  };
  int64_t   found[KINDS] = {0};
  BlockPair rows;

  PetscFunctionBegin;
  PetscCall(MatGetLocalRows(A, &rows));
  if (!properties->loose) PetscCall(PetscMalloc1(rows.blocks[OWNED].row_count, &properties->loose));
  for (PetscInt row = 0; row < rows.blocks[OWNED].row_count; row++) {
    RowSummary summary = {.least = PETSC_MAX_REAL};

    Summarise(&rows.blocks[OWNED], row, row, &summary);
    if (rows.blocks[GHOST].row_starts) Summarise(&rows.blocks[GHOST], row, -1, &summary);
    found[LOOSE] += properties->loose[row] = summary.sum <= LOOSE_SHARE * PetscAbsScalar(summary.diagonal);
    found[WEAK] += !(summary.sum <= (1 + PETSC_SQRT_MACHINE_EPSILON) * PetscAbsScalar(summary.diagonal));
    found[UNEVEN] += summary.most / EVEN_RATIO > summary.least;
    found[PetscRealPart(summary.diagonal) > 0 ? POSITIVE : NEGATIVE] += summary.sum > 0;
  }
  found[OWN_ENTRIES]    = CsrEntryCount(&rows.blocks[OWNED]);
  found[REMOTE_ENTRIES] = CsrEntryCount(&rows.blocks[GHOST]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, found, KINDS, MPI_INT64_T, MPI_SUM, PetscObjectComm((PetscObject)A)));
  properties->dominant    = !found[WEAK] && !(found[POSITIVE] && found[NEGATIVE]);
  properties->even        = !found[UNEVEN];
  properties->thin        = (double)found[REMOTE_ENTRIES] > THIN_SHARE * (double)found[OWN_ENTRIES];
  properties->loose_count = found[LOOSE];
  PetscCall(ProbeSymmetry(A, properties));
  PetscFunctionReturn(PETSC_SUCCESS);
}
