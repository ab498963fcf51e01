/* Incomplete factors of a subdomain, with their bad pivots repaired by a heavier diagonal. Sound factors stay as they are. */
#include "mat/aij.h"
#include "mat/factor/incomplete.h"
#include "pc/schwarz/schwarzimpl.h"

enum {
  /* Pivots after a bad one may have been hidden by it. */
  MAX_PINS = 3,
  /* The last try takes the diagonal about 40 times, which makes any usual matrix dominant. */
  MAX_SHIFTS = 12
};

#define FIRST_SHIFT 0.01
/* PETSc's own limit is absolute. This stands in for an exact zero, so that the factorisation gets to its end. */
#define ZERO_PIVOT (1 / PetscSqrtReal(PETSC_MAX_REAL))

/* Leaves alone the way that a program or an option has chosen for zero pivots. */
static PetscErrorCode TakeOverZeroPivots(PC ilu, bool *taken)
{
  MatFactorShiftType type;
  PetscReal          amount;
  PetscBool          has_option;

  PetscFunctionBegin;
  PetscCall(PetscOptionsHasName(((PetscObject)ilu)->options, ((PetscObject)ilu)->prefix, "-pc_factor_shift_type",
                                &has_option));
  PetscCall(PCFactorGetShiftType(ilu, &type));
  PetscCall(PCFactorGetShiftAmount(ilu, &amount));
  *taken = type == MAT_SHIFT_INBLOCKS ? amount == ZERO_PIVOT : type == MAT_SHIFT_NONE && !has_option;
  if (!*taken) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PCFactorSetShiftType(ilu, MAT_SHIFT_INBLOCKS));
  PetscCall(PCFactorSetShiftAmount(ilu, ZERO_PIVOT));
  PetscCall(PCFactorSetZeroPivot(ilu, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a row with a zero on the diagonal: its largest entry, or else the largest of all. */
static PetscReal FindRowSize(const CsrMatrix *matrix, PetscInt row, PetscReal *largest)
{
  PetscReal size = 0;

  for (PetscInt entry = matrix->row_starts[row]; entry < matrix->row_starts[row + 1]; entry++)
    size = PetscMax(size, PetscAbsScalar(matrix->values[entry]));
  if (size > 0) return size;
  if (*largest == 0)
    for (PetscInt entry = 0; entry < CsrEntryCount(matrix); entry++)
      *largest = PetscMax(*largest, PetscAbsScalar(matrix->values[entry]));
  if (*largest == 0) *largest = 1;
  return *largest;
}

typedef struct {
  PetscInt vanished, flipped, not_finite;
} BadPivots;

/* Leaves the diagonal in the subdomain's right side, with the rows of vanished pivots pinned. */
static PetscErrorCode CheckPivots(PC_Schwarz *schwarz, PC ilu, BadPivots *bad)
{
  const Subdomain   *subdomain = &schwarz->subdomain;
  const PetscScalar *pivots;
  PetscScalar       *diagonal;
  PetscReal          largest = 0;
  CsrMatrix          matrix;
  Mat                factors;

  PetscFunctionBegin;
  *bad = (BadPivots){0};
  PetscCall(PCFactorGetMatrix(ilu, &factors));
  if (schwarz->chosen.coarse == PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE) MatFactorExpectManySolves(factors);
  PetscCall(MatSeqAIJGetCsr(subdomain->matrix, &matrix));
  PetscCall(MatGetDiagonal(subdomain->matrix, subdomain->right_side));
  PetscCall(MatGetDiagonal(factors, subdomain->solution));
  PetscCall(VecGetArray(subdomain->right_side, &diagonal));
  PetscCall(VecGetArrayRead(subdomain->solution, &pivots));
  for (PetscInt row = 0; row < matrix.row_count; row++) {
    const PetscReal   size  = diagonal[row] != 0 ? PetscAbsScalar(diagonal[row]) : FindRowSize(&matrix, row, &largest);
    const PetscScalar heavy = diagonal[row] != 0 ? 2 * diagonal[row] : schwarz->properties.negative ? -size : size;

    bad->not_finite += !(PetscAbsScalar(pivots[row]) <= PETSC_MAX_REAL);
    if (PetscAbsScalar(pivots[row]) <= PETSC_SMALL * size) {
      bad->vanished++;
      diagonal[row] = heavy;
    } else bad->flipped += (PetscRealPart(pivots[row]) < 0) - (PetscRealPart(diagonal[row]) < 0); /* in any ordering */
  }
  PetscCall(VecRestoreArrayRead(subdomain->solution, &pivots));
  PetscCall(VecRestoreArray(subdomain->right_side, &diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FactorWithNewDiagonal(PC_Schwarz *schwarz, bool *failed)
{
  Subdomain *subdomain = &schwarz->subdomain;
  Mat        block;

  PetscFunctionBegin;
  PetscCall(MatGetDiagonalBlock(schwarz->snapshot, &block));
  if (subdomain->matrix == block) {
    PetscCall(MatDestroy(&subdomain->matrix));
    PetscCall(MatDuplicate(block, MAT_COPY_VALUES, &subdomain->matrix));
  }
  PetscCall(MatDiagonalSet(subdomain->matrix, subdomain->right_side, INSERT_VALUES));
  PetscCall(KSPSetOperators(schwarz->sub_ksp, subdomain->matrix, subdomain->matrix));
  PetscCall(KSPSetUpAndCheck(schwarz->sub_ksp, failed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Incomplete factors of a definite matrix need not be definite. Those of one with a heavier diagonal are.
   With no coarse level asked for, the preconditioner stays the equal of PCASM. */
PetscErrorCode SmootherFactor(PC pc, bool *failed)
{
  PC_Schwarz *schwarz   = pc->data;
  const bool  may_shift = SchwarzIsDefinite(schwarz) && schwarz->chosen.coarse != PC_NODEAWARE_SCHWARZ_COARSE_NONE;
  BadPivots   bad       = {0};
  bool        may_pin;
  PC          ilu;

  PetscFunctionBegin;
  PetscCall(KSPGetPC(schwarz->sub_ksp, &ilu));
  PetscCall(TakeOverZeroPivots(ilu, &may_pin));
  PetscCall(KSPSetUpAndCheck(schwarz->sub_ksp, failed));
  for (int pins = may_pin ? 0 : MAX_PINS, shifts = may_shift ? 0 : MAX_SHIFTS; !*failed;) {
    PetscCall(CheckPivots(schwarz, ilu, &bad));
    if (bad.vanished && pins++ < MAX_PINS)
      PetscCall(
          PetscInfo(pc, "%" PetscInt_FMT " pivots vanished, so their rows get a heavier diagonal\n", bad.vanished));
    else if (bad.flipped && shifts < MAX_SHIFTS) {
      const PetscReal shift = FIRST_SHIFT * (1 << shifts++);

      PetscCall(PetscInfo(pc, "A pivot changed its sign, so the subdomain's diagonal grows by %g\n", (double)shift));
      PetscCall(VecScale(schwarz->subdomain.right_side, 1 + shift));
    } else break;
    PetscCall(FactorWithNewDiagonal(schwarz, failed));
  }
  *failed |= bad.not_finite > 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}
