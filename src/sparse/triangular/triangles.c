#include "sparse/triangular/triangles.h"

#include "sparse/formats/slices.h"

static const struct {
  const char        *name;
  TriangleAnalyseFn *analyse;
  TriangleFillFn    *fill;
  double             least_share; /* with less, it is no faster than PETSc's loop */
} layouts[] = {
    [LAYOUT_DIAGONALS] = {"diagonals", DiagonalsAnalyse, DiagonalsFill, 0.7},
    [LAYOUT_NODES]     = {"nodes", NodesAnalyse, NodesFill, 0},
    [LAYOUT_LEVELS]    = {"levels", LevelsAnalyse, LevelsFill, 0.6},
};

/* With two unknowns a point, half of the rows continue a node. */
#define NODE_SHARE     0.35
#define DIAGONAL_SHARE 0.5
/* From the first share of zeros, levels drop them. From the second, that beats nodes, which keep them. */
#define ZEROS_TO_DROP       0.15
#define ZEROS_TO_BEAT_NODES 0.55
/* PETSc reports a smaller pivot of an inode as zero. */
#define SMALLEST_INODE_PIVOT (100 * PETSC_MACHINE_EPSILON)

enum {
  SAMPLED_ROWS = 256
};

typedef struct {
  double nodes, diagonals, zeros;
} Shares;

static Shares SampleShares(const TriangleRows *rows)
{
  Shares sums    = {0};
  double entries = 0;

  for (size_t sample = 0; rows->count > 1 && sample < SAMPLED_ROWS; sample++) {
    const PetscInt row = 1 + (PetscInt)SamplePlace(sample, (size_t)rows->count - 1);

    sums.nodes += RowContinuesNode(rows, row);
    sums.diagonals += RowContinuesDiagonals(rows, row);
    for (PetscInt entry = rows->begins[row]; entry < rows->ends[row]; entry++) sums.zeros += rows->values[entry] == 0;
    entries += (double)TriangleRowLength(rows, row);
  }
  return (Shares){sums.nodes / SAMPLED_ROWS, sums.diagonals / SAMPLED_ROWS, entries > 0 ? sums.zeros / entries : 0};
}

static PetscErrorCode TriangleFree(PackedTriangle *triangle)
{
  Array *arrays[] = {&triangle->groups, &triangle->indices, &triangle->values, &triangle->pivots};

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(arrays); i++) PetscCall(ArrayFree(arrays[i]));
  PetscCall(PackedFree(&triangle->packed));
  PetscCall(RowsDestroy(&triangle->rest));
  *triangle = (PackedTriangle){0};
  return PETSC_SUCCESS;
}

/* Gives memory to an array that has only been counted. */
static PetscErrorCode AllocateCounted(Array *array)
{
  const size_t count = array->count;

  array->count = 0;
  PetscCall(ArraySetCapacity(array, count));
  array->count = count;
  return PETSC_SUCCESS;
}

static PetscErrorCode TryLayout(const TriangleRows *rows, TriangleLayout layout, bool drops_zeros, bool is_forced,
                                const Executor *executor, PackedTriangle *triangle)
{
  double share;

  PetscFunctionBegin;
  *triangle = (PackedTriangle){.layout      = layout,
                               .is_upper    = rows->is_upper,
                               .has_pivots  = layout == LAYOUT_NODES || !HasUnitPivots(rows),
                               .drops_zeros = drops_zeros,
                               .row_count   = rows->count,
                               .packed      = PackedEmpty(executor),
                               .groups      = ArrayOf(RowGroup),
                               .indices     = ArrayOf(uint16_t),
                               .values      = ArrayOf(PetscScalar),
                               .pivots      = ArrayOf(PetscScalar)};
  PetscCall(layouts[layout].analyse(rows, triangle, &share));
  if (share < layouts[layout].least_share && !is_forced) PetscFunctionReturn(TriangleFree(triangle));
  PetscCall(ArraySetCapacity(&triangle->groups, triangle->groups.count));
  PetscCall(ArraySetCapacity(&triangle->indices, triangle->indices.count));
  PetscCall(AllocateCounted(&triangle->values));
  PetscCall(AllocateCounted(&triangle->pivots));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Then relaxing them row by row is the same. */
static bool InodesAreDiagonal(const TriangleRows *rows)
{
  for (PetscInt first = 0; first < rows->count; first += rows->inodes[first])
    for (PetscInt row = 0; row < rows->inodes[first]; row++)
      for (PetscInt column = 0; column < rows->inodes[first]; column++)
        if (column != row && rows->values[DiagonalPlace(rows, first + row) - row + column] != 0) return false;
  return true;
}

static PetscErrorCode Analyse(const TriangleRows *rows, bool is_forced, const Executor *executor,
                              PackedTriangle *triangle)
{
  const Shares shares    = SampleShares(rows);
  const bool   is_factor = rows->holding == HELD_AS_LU || rows->holding == HELD_AS_CHOLESKY;
  const bool   has_nodes = rows->inodes || (is_factor && shares.nodes >= NODE_SHARE);

  PetscFunctionBegin;
  if (!has_nodes && shares.diagonals >= DIAGONAL_SHARE && shares.zeros < ZEROS_TO_BEAT_NODES)
    PetscCall(TryLayout(rows, LAYOUT_DIAGONALS, false, false, executor, triangle));
  if (!triangle->layout &&
      (!has_nodes || (shares.zeros >= ZEROS_TO_BEAT_NODES && (!rows->inodes || InodesAreDiagonal(rows)))))
    PetscCall(TryLayout(rows, LAYOUT_LEVELS, shares.zeros >= ZEROS_TO_DROP, is_forced, executor, triangle));
  /* A narrow grid has thin levels, and many rows at its edges. */
  if (!triangle->layout)
    PetscCall(TryLayout(rows, has_nodes ? LAYOUT_NODES : LAYOUT_DIAGONALS, false, false, executor, triangle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* New values may need the places of dropped zeros, and so a new layout. */
static PetscErrorCode PackHalf(const TriangleRows *rows, bool is_forced, Triangles *triangles, bool *made)
{
  PackedTriangle *triangle = &triangles->both[rows->is_upper];

  PetscFunctionBegin;
  *made = false;
  if (triangle->layout && (triangle->layout == LAYOUT_NODES || !rows->inodes || InodesAreDiagonal(rows)))
    PetscCall(layouts[triangle->layout].fill(rows, triangle, made));
  if (*made || triangle->layout == LAYOUT_NODES) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TriangleFree(triangle));
  PetscCall(Analyse(rows, is_forced, triangles->executor, triangle));
  triangles->is_refused = !triangle->layout;
  if (triangle->layout) PetscCall(layouts[triangle->layout].fill(rows, triangle, made));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Diagonals have no transposed solve, since their lanes would add to each other's rows. */
static PetscErrorCode PackTransposed(const TriangleRows *upper, Triangles *triangles, bool *made)
{
  PackedTriangle *triangle = &triangles->both[LOWER];
  size_t          entries  = 0;
  Rows            lower;

  PetscFunctionBegin;
  for (PetscInt row = 0; row < upper->count; row++) entries += (size_t)TriangleRowLength(upper, row);
  PetscCall(RowsCreate(upper->count, entries, &lower));
  /* While the entries are placed, ends[row] is the row's next free place. */
  PetscInt *const ends = lower.starts + 1;
  for (PetscInt row = 0; row < upper->count; row++)
    for (PetscInt entry = upper->begins[row]; entry < upper->ends[row]; entry++) ends[upper->columns[entry] + 1]++;
  for (PetscInt row = 0; row < upper->count; row++) ends[row + 1] += ends[row];
  for (PetscInt row = 0; row < upper->count; row++) {
    const PetscScalar factor = ScaleOfRow(upper, row).factor;

    for (PetscInt entry = upper->begins[row]; entry < upper->ends[row]; entry++) {
      const PetscInt place = ends[upper->columns[entry]]++;

      lower.columns[place] = row;
      lower.values[place]  = factor * upper->values[entry];
    }
  }
  const TriangleRows rows = {upper->count, false,         upper->holding, 1,   lower.starts,
                             ends,         lower.columns, lower.values,   NULL};
  if (!triangle->layout) PetscCall(TryLayout(&rows, LAYOUT_DIAGONALS, false, true, triangles->executor, triangle));
  PetscCall(DiagonalsFill(&rows, triangle, made));
  PetscCall(RowsDestroy(&lower));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As PETSc finds them. Its list of their sizes has changed its meaning between versions. */
static PetscErrorCode FindInodes(const TriangleSource *source, Triangles *triangles)
{
  const CsrMatrix *csr   = &source->csr;
  PetscInt         count = 0;

  PetscCall(PetscMalloc1(csr->row_count, &triangles->inodes));
  for (PetscInt first = 0, end = 1; first < csr->row_count; first = end++, count++) {
    while (end < csr->row_count && end - first < PetscMin(source->inode_limit, MAX_BLOCK_SIZE) &&
           CsrRowRepeats(csr, end))
      end++;
    triangles->inodes[first] = triangles->inodes[end - 1] = (uint8_t)(end - first);
  }
  triangles->is_refused = count != source->inode_count;
  return PETSC_SUCCESS;
}

static PetscErrorCode FindPattern(const TriangleSource *source, Triangles *triangles)
{
  const CsrMatrix *csr    = &source->csr;
  const Halves    *halves = &triangles->halves;

  PetscCall(HalvesFind(csr, source->holding, source->entry_count, &triangles->halves));
  /* A group's length and indices must fit their types. */
  triangles->is_refused = !halves->upper_ends || (uint64_t)csr->row_count >> 32;
  for (PetscInt row = 0; !triangles->is_refused && row < csr->row_count; row++)
    triangles->is_refused = PetscMax(halves->lower_ends[row] - csr->row_starts[row],
                                     halves->upper_ends[row] - halves->upper_begins[row]) > UINT16_MAX;
  return source->inode_count && !triangles->is_refused ? FindInodes(source, triangles) : PETSC_SUCCESS;
}

/* PETSc's answer to a zero pivot depends on its version, so it gives that itself. */
static bool DiagonalIsSafe(const TriangleRows *rows)
{
  for (PetscInt first = 0; first < rows->count; first += rows->inodes ? rows->inodes[first] : 1) {
    const PetscInt height = rows->inodes ? rows->inodes[first] : 1;

    if (height == 1 &&
        !(PetscAbsScalar(rows->values[DiagonalPlace(rows, first)]) > (rows->inodes ? SMALLEST_INODE_PIVOT : 0)))
      return false;
  }
  return true;
}

PetscErrorCode TrianglesPack(const TriangleSource *source, const Executor *executor, Triangles *triangles, bool *made)
{
  const bool   is_factor = source->holding == HELD_AS_LU || source->holding == HELD_AS_CHOLESKY;
  TriangleRows rows[2];

  PetscFunctionBegin;
  *made = !triangles->is_refused;
  if (*made && !triangles->executor) {
    PetscCall(PackedFindRoom(2 * (size_t)source->csr.row_count,
                             (size_t)source->entry_count * (HoldsOneHalf(source->holding) ? 2 : 1), 0, made));
    if (*made) triangles->executor = executor;
    if (*made) PetscCall(FindPattern(source, triangles));
    *made &= !triangles->is_refused;
  }
  for (int half = LOWER; half <= UPPER; half++) {
    rows[half]        = HalfOf(&source->csr, source->holding, &triangles->halves, half);
    rows[half].omega  = source->omega;
    rows[half].inodes = triangles->inodes;
  }
  if (*made && !is_factor) *made = DiagonalIsSafe(&rows[UPPER]);
  if (*made) PetscCall(PackHalf(&rows[UPPER], source->is_forced, triangles, made));
  if (*made && !HoldsOneHalf(source->holding)) PetscCall(PackHalf(&rows[LOWER], source->is_forced, triangles, made));
  else if (*made && triangles->both[UPPER].layout == LAYOUT_DIAGONALS)
    PetscCall(PackTransposed(&rows[UPPER], triangles, made));
  if (!triangles->is_refused) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TrianglesDestroy(triangles));
  triangles->is_refused = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TrianglesDestroy(Triangles *triangles)
{
  for (int half = LOWER; half <= UPPER; half++) PetscCall(TriangleFree(&triangles->both[half]));
  PetscCall(HalvesDestroy(&triangles->halves));
  PetscCall(PetscFree(triangles->inodes));
  *triangles = (Triangles){0};
  return PETSC_SUCCESS;
}

static GroupedTriangle AsGroups(const PackedTriangle *triangle)
{
  return (GroupedTriangle){triangle->is_upper,     triangle->groups.count, triangle->indices.count,
                           triangle->values.count, triangle->groups.items, triangle->indices.items,
                           triangle->values.items, triangle->pivots.items};
}

bool TrianglesSubstitute(const Triangles *triangles, bool upper, Substitution task)
{
  const TriangleKernels *kernels  = triangles->executor->triangles;
  const PackedTriangle  *triangle = &triangles->both[upper];

  if (!triangle->has_pivots) task.scale = 1;
  if (triangle->layout != LAYOUT_DIAGONALS) {
    const GroupedTriangle groups = AsGroups(triangle);

    return kernels->substitute_groups(&groups, task);
  }
  kernels->substitute(&(Triangle){upper, triangle->has_pivots, triangle->row_count,
                                  PackedDiagonalSlices(&triangle->packed),
                                  RowsAsCsr(&triangle->rest, triangle->rest.count)},
                      task);
  return true;
}

bool TrianglesSolve(const Triangles *triangles, const PetscScalar b[], PetscScalar x[])
{
  const GroupedTriangle upper = AsGroups(&triangles->both[UPPER]);

  if (triangles->both[LOWER].layout) {
    if (!TrianglesSubstitute(triangles, false, (Substitution){b, x, 0})) return false;
  } else {
    if (b != x) triangles->executor->copy(x, b, (size_t)triangles->both[UPPER].row_count * sizeof(*x));
    triangles->executor->triangles->substitute_groups_transposed(&upper, x);
  }
  return TrianglesSubstitute(triangles, true, (Substitution){x, x, 0});
}

const char *TrianglesLayoutName(const Triangles *triangles)
{
  return layouts[triangles->both[UPPER].layout].name;
}
