/*
  Finds the weights that make a matrix symmetric, if its rows were scaled. Each coupling fixes the ratio of two weights.
  A search spreads them over each connected piece of a rank, and the pieces then adopt the scale of the first.
*/
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"

/* A coupling this small beside both its diagonals may be rounding, and tells nothing. */
#define NEGLIGIBLE_SHARE 1e-4
/* Steady convection is symmetric too, under weights that grow exponentially. Past this range they do harm. */
#define WIDEST_RANGE 1e10

enum {
  UNSEEN = -1
};

typedef struct {
  BlockPair               rows;
  const MatrixProperties *properties;
  PetscScalar            *weights;
  PetscInt               *labels; /* the least row that each is known to be joined to */
  PetscInt               *queue;  /* the rows, piece by piece */
  bool                    fits;
} Search;

static inline bool IsNegligible(PetscScalar value, PetscScalar diagonal)
{
  return PetscAbsScalar(value) <= NEGLIGIBLE_SHARE * PetscAbsScalar(diagonal);
}

static inline bool AreClose(PetscScalar left, PetscScalar right)
{
  return PetscAbsScalar(left - right) <= PETSC_SQRT_MACHINE_EPSILON * PetscAbsScalar(left);
}

/* By bisection, since a row may be dense. `names`, unless NULL, gives the number that each column stands for. */
static PetscScalar ValueAt(const CsrMatrix *block, PetscInt row, PetscInt column, const PetscInt names[])
{
  for (PetscInt low = block->row_starts[row], high = block->row_starts[row + 1]; low < high;) {
    const PetscInt middle = low + (high - low) / 2,
                   met    = names ? names[block->columns[middle]] : block->columns[middle];

    if (met == column) return block->values[middle];
    if (met < column) low = middle + 1;
    else high = middle;
  }
  return 0;
}

/* Joins the row's neighbours to its piece. */
static void Visit(Search *search, PetscInt row, PetscInt *end)
{
  const CsrMatrix        *block      = &search->rows.blocks[OWNED];
  const MatrixProperties *properties = search->properties;

  for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++) {
    const PetscInt    other = block->columns[entry];
    const PetscScalar there = block->values[entry], back = ValueAt(block, other, row, NULL);

    if (IsNegligible(there, properties->diagonal[row]) && IsNegligible(back, properties->diagonal[other])) continue;
    if (there == 0 || back == 0) {
      search->fits &= properties->isolated[row] || properties->isolated[other];
      continue;
    }
    const PetscScalar weight = PetscConj(search->weights[row] * there) / back;
    if (search->labels[other] != UNSEEN) search->fits &= AreClose(search->weights[other], weight);
    else {
      search->weights[other]  = weight;
      search->labels[other]   = search->labels[row];
      search->queue[(*end)++] = other;
      /* Long before it could overflow. */
      const PetscReal size = PetscAbsScalar(weight * properties->diagonal[other]);
      search->fits &= properties->isolated[other] || size == 0 || (size < WIDEST_RANGE && size > 1 / WIDEST_RANGE);
    }
  }
}

/* A matrix that is really not symmetric shows it within a few rows. */
static void SearchRank(Search *search, PetscInt first_row)
{
  const PetscScalar *diagonal = search->properties->diagonal;

  for (PetscInt row = 0; row < search->rows.blocks[OWNED].row_count; row++) search->labels[row] = UNSEEN;
  for (PetscInt root = 0, next = 0, end = 0; search->fits && root < search->rows.blocks[OWNED].row_count; root++) {
    if (search->labels[root] != UNSEEN) continue;
    search->weights[root] = diagonal[root] == 0 ? 1 : 1 / diagonal[root];
    search->labels[root]  = first_row + root;
    search->queue[end++]  = root;
    while (search->fits && next < end) Visit(search, search->queue[next++], &end);
  }
}

typedef struct {
  PetscScalar *weights, *diagonal, *mirrors; /* the last beside the entries of the second block */
  PetscInt    *labels;
} Ghosts;

static PetscErrorCode FindMirrors(Mat A, const BlockPair *rows, PetscScalar **mirrors)
{
  const CsrMatrix *block = &rows->blocks[GHOST];
  BlockPair        transposed;
  Mat              transpose;

  PetscFunctionBegin;
  PetscCall(MatTranspose(A, MAT_INITIAL_MATRIX, &transpose));
  PetscCall(MatGetLocalRows(transpose, &transposed));
  PetscCall(PetscCalloc1(CsrEntryCount(block), mirrors));
  for (PetscInt row = 0; row < block->row_count; row++)
    for (PetscInt entry = block->row_starts[row]; entry < block->row_starts[row + 1]; entry++)
      (*mirrors)[entry] =
          ValueAt(&transposed.blocks[GHOST], row, rows->ghost_columns[block->columns[entry]], transposed.ghost_columns);
  PetscCall(MatDestroy(&transpose));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Rescales the piece to suit its neighbour with the least label. Gives whether that was less than its own. */
static bool JoinPiece(Search *search, const Ghosts *ghosts, const PetscInt *begin, const PetscInt *end)
{
  const CsrMatrix *block  = &search->rows.blocks[GHOST];
  const PetscInt   before = search->labels[*begin];
  PetscInt         label  = before;
  PetscScalar      factor = 1;

  for (const PetscInt *row = begin; row < end; row++)
    for (PetscInt entry = block->row_starts[*row]; entry < block->row_starts[*row + 1]; entry++) {
      const PetscInt    other = block->columns[entry];
      const PetscScalar there = block->values[entry], back = ghosts->mirrors[entry];

      if (there == 0 || back == 0 ||
          (IsNegligible(there, search->properties->diagonal[*row]) && IsNegligible(back, ghosts->diagonal[other])))
        continue;
      const PetscScalar weight = PetscConj(ghosts->weights[other] * back) / there;
      if (ghosts->labels[other] == before) search->fits &= AreClose(search->weights[*row], weight);
      if (ghosts->labels[other] >= label) continue;
      label  = ghosts->labels[other];
      factor = weight / search->weights[*row];
    }
  for (const PetscInt *row = begin; label < before && row < end; row++) {
    search->labels[*row] = label;
    search->weights[*row] *= factor;
  }
  return label < before;
}

static PetscErrorCode JoinRanks(Mat A, Search *search)
{
  const PetscInt count = A->rmap->n;
  Ghosts         ghosts;
  PetscSF        halo;
  bool          *begins_piece;

  PetscFunctionBegin;
  PetscCall(MatCreateHaloSF(A, &halo));
  PetscCall(FindMirrors(A, &search->rows, &ghosts.mirrors));
  PetscCall(GhostsFetch(halo, MPIU_SCALAR, search->properties->diagonal, &ghosts.diagonal));
  PetscCall(PetscMalloc1(count, &begins_piece));
  for (PetscInt i = 0; i < count; i++)
    begins_piece[i] = search->labels[search->queue[i]] == A->rmap->rstart + search->queue[i];
  for (int goes_on[2] = {true, false}; goes_on[0] && !goes_on[1];) {
    PetscCall(GhostsFetch(halo, MPIU_SCALAR, search->weights, &ghosts.weights));
    PetscCall(GhostsFetch(halo, MPIU_INT, search->labels, &ghosts.labels));
    goes_on[0] = false;
    for (PetscInt begin = 0, end = 1; begin < count; begin = end++) {
      while (end < count && !begins_piece[end]) end++;
      goes_on[0] |= JoinPiece(search, &ghosts, search->queue + begin, search->queue + end);
    }
    goes_on[1] = !search->fits;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, goes_on, 2, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)A)));
    PetscCall(PetscFree(ghosts.weights));
    PetscCall(PetscFree(ghosts.labels));
  }
  PetscCall(PetscFree(begins_piece));
  PetscCall(PetscFree(ghosts.diagonal));
  PetscCall(PetscFree(ghosts.mirrors));
  PetscCall(PetscSFDestroy(&halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Collective. Whether the weights fit everywhere, and leave the diagonal within the range. */
static PetscErrorCode Agree(Mat A, Search *search)
{
  PetscReal extremes[2] = {search->fits ? 0 : PETSC_MAX_REAL, 1};

  PetscFunctionBegin;
  for (PetscInt row = 0; search->fits && row < A->rmap->n; row++) {
    if (search->properties->isolated[row] || search->properties->diagonal[row] == 0) continue;
    const PetscReal size = PetscAbsScalar(search->weights[row] * search->properties->diagonal[row]);

    extremes[0] = PetscMax(extremes[0], size > 0 ? size : PETSC_MAX_REAL);
    extremes[1] = PetscMax(extremes[1], size > 0 ? 1 / size : 1);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPIU_REAL, MPIU_MAX, PetscObjectComm((PetscObject)A)));
  search->fits = extremes[0] <= WIDEST_RANGE / extremes[1];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RowWeightsSymmetrize(Mat A, const MatrixProperties *properties, PetscScalar weights[], bool *found)
{
  Search search = {.properties = properties, .weights = weights, .fits = true};

  PetscFunctionBegin;
  PetscCall(MatGetLocalRows(A, &search.rows));
  PetscCall(PetscMalloc2(A->rmap->n, &search.labels, A->rmap->n, &search.queue));
  SearchRank(&search, A->rmap->rstart);
  PetscCall(Agree(A, &search));
  if (search.fits && A->rmap->size > 1) {
    PetscCall(JoinRanks(A, &search));
    PetscCall(Agree(A, &search));
  }
  PetscCall(PetscFree2(search.labels, search.queue));
  *found = search.fits;
  PetscFunctionReturn(PETSC_SUCCESS);
}
