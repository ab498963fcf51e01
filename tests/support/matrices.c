#include "support/matrices.h"

static Random RandomFor(uint64_t seed, PetscInt index)
{
  Random random = {seed * 0x10001U + (uint64_t)index};

  random.state = RandomBits(&random);
  return random;
}

static PetscScalar RandomScalar(Random *random)
{
  PetscScalar value = (PetscReal)RandomSigned(random);

#if PetscDefined(USE_COMPLEX)
  value += PETSC_i * (PetscReal)RandomSigned(random);
#endif
  return value;
}

PetscErrorCode Assemble(Mat A)
{
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  return MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode SetStencilRow(Mat A, Stencil stencil, PetscInt row, PetscInt columns[], PetscScalar values[])
{
  const PetscInt *size = stencil.size, point = row / stencil.dof;
  const PetscInt  place[3] = {point % size[0], point / size[0] % size[1], point / size[0] / size[1]};
  Random          random   = RandomFor(1, row);
  PetscInt        count    = 0;

  for (int neighbour = 0; neighbour < 27; neighbour++) {
    const PetscInt step[3] = {neighbour % 3 - 1, neighbour / 3 % 3 - 1, neighbour / 9 - 1};
    bool           inside  = stencil.box || abs((int)step[0]) + abs((int)step[1]) + abs((int)step[2]) <= 1;

    for (int axis = 0; axis < 3; axis++)
      inside &= place[axis] + step[axis] >= 0 && place[axis] + step[axis] < size[axis];
    for (PetscInt component = 0; inside && component < stencil.dof; component++, count++) {
      columns[count] = (point + step[0] + size[0] * (step[1] + size[1] * step[2])) * stencil.dof + component;
      if (stencil.symmetric)
        random = RandomFor((uint64_t)PetscMin(row, columns[count]) << 20, PetscMax(row, columns[count]));
      values[count] = stencil.constant ? -1 : RandomScalar(&random);
      if (columns[count] == row) values[count] += (stencil.box ? 27 : 7) * stencil.dof;
    }
  }
  return MatSetValues(A, 1, &row, count, columns, values, INSERT_VALUES);
}

PetscErrorCode CreateStencil(MPI_Comm comm, Stencil stencil, Mat *A)
{
  const PetscInt width = (stencil.box ? 27 : 7) * stencil.dof;
  PetscInt     points = stencil.size[0] * stencil.size[1] * stencil.size[2], local = PETSC_DECIDE, first, end, *columns;
  PetscScalar *values;

  PetscFunctionBegin;
  PetscCall(PetscSplitOwnership(comm, &local, &points));
  local *= stencil.dof;
  PetscCall(MatCreateAIJ(comm, local, local, PETSC_DETERMINE, PETSC_DETERMINE, width, NULL, width, NULL, A));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  PetscCall(PetscMalloc2(width, &columns, width, &values));
  for (PetscInt row = first; row < end; row++) PetscCall(SetStencilRow(*A, stencil, row, columns, values));
  PetscCall(PetscFree2(columns, values));
  PetscCall(Assemble(*A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  double   place[3];
  uint64_t order;
  PetscInt next_in_cell;
} Point;

static int ComparePoints(const void *left, const void *right)
{
  const uint64_t first = ((const Point *)left)->order, second = ((const Point *)right)->order;

  return (first > second) - (first < second);
}

static void ScatterPoints(int dimension, PetscInt count, PetscBool shuffled, Point points[])
{
  Random random = {2};

  for (Point *point = points; point < points + count; point++) {
    for (int axis = 0; axis < dimension; axis++) point->place[axis] = (RandomSigned(&random) + 1) / 2;
    for (int bit = 1; bit <= 20; bit++)
      for (int axis = 0; axis < dimension; axis++)
        point->order = point->order << 1 | ((uint64_t)ldexp(point->place[axis], bit) & 1);
  }
  if (!shuffled) qsort(points, (size_t)count, sizeof(*points), ComparePoints);
}

/* The cell of a point, moved by one of 27 steps, or -1 outside the domain. */
static PetscInt CellOf(const Point *point, int dimension, PetscInt cells, int step)
{
  PetscInt cell = 0;

  for (int axis = 0; axis < 3; axis++, step /= 3) {
    const PetscInt place = (PetscInt)(point->place[axis] * (double)cells) + step % 3 - 1;

    if (place < 0 || place >= (axis < dimension ? cells : 1)) return -1;
    if (axis < dimension) cell = cell * cells + place;
  }
  return cell;
}

PetscErrorCode CreateMeshGraph(MPI_Comm comm, int dimension, PetscInt count, double degree, PetscBool shuffled, Mat *A)
{
  const double   radius = pow(degree / (double)count / (dimension == 2 ? PETSC_PI : 4 * PETSC_PI / 3), 1.0 / dimension);
  const PetscInt cells = (PetscInt)(1 / radius), cell_count = PetscPowInt(cells, dimension), no_step = 13;
  PetscInt      *first_in_cell, first, end;
  Point         *points;

  PetscFunctionBegin;
  PetscCall(PetscCalloc2(count, &points, cell_count, &first_in_cell));
  ScatterPoints(dimension, count, shuffled, points);
  for (PetscInt i = 0; i < count; i++) {
    const PetscInt cell = CellOf(&points[i], dimension, cells, (int)no_step);

    points[i].next_in_cell = first_in_cell[cell];
    first_in_cell[cell]    = i + 1;
  }
  PetscCall(MatCreateAIJ(comm, PETSC_DECIDE, PETSC_DECIDE, count, count, 5 * (PetscInt)degree, NULL,
                         5 * (PetscInt)degree, NULL, A));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt row = first; row < end; row++) {
    Random random = RandomFor(3, row);

    for (int step = 0; step < 27; step++) {
      const PetscInt cell = CellOf(&points[row], dimension, cells, step);

      for (PetscInt other = cell < 0 ? 0 : first_in_cell[cell]; other; other = points[other - 1].next_in_cell) {
        const double *here = points[row].place, *there = points[other - 1].place;

        if (hypot(hypot(here[0] - there[0], here[1] - there[1]), here[2] - there[2]) > radius) continue;
        PetscCall(MatSetValue(*A, row, other - 1, RandomScalar(&random), INSERT_VALUES));
      }
    }
  }
  PetscCall(PetscFree2(points, first_in_cell));
  PetscCall(Assemble(*A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscInt RandomShare(MPI_Comm comm, Random *random, PetscInt total)
{
  PetscMPIInt rank, size;
  PetscInt    mine = 0;

  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  for (PetscMPIInt i = 0; i < size; i++) {
    const PetscInt drawn = RandomBelow(random, 5) ? RandomBelow(random, 2 * total / (size - i) + 1) : 0;
    const PetscInt share = i == size - 1 ? total : PetscMin(total, drawn);

    if (i == rank) mine = share;
    total -= share;
  }
  return mine;
}

static PetscErrorCode SetRandomRow(Mat A, uint64_t seed, PetscInt row, PetscInt column_count)
{
  enum {
    BAND,
    BAND_WITH_GAPS,
    BLOCKS,
    SCATTERED,
    MOSTLY_EMPTY,
    RARELY_LONG,
    KIND_COUNT
  };
  Random         stretch = RandomFor(seed, row / (PetscInt)(40 + seed % 300)), own = RandomFor(seed + 1, row);
  const PetscInt kind = RandomBelow(&stretch, KIND_COUNT), height = kind == BLOCKS ? 2 + RandomBelow(&stretch, 12) : 1;
  const bool     banded = kind <= BAND_WITH_GAPS, constant = RandomBelow(&stretch, 2);
  Random         group = RandomFor(seed + 2, row / height), *pattern = banded ? &stretch : &group;
  PetscInt       length = RandomBelow(pattern, 30);

  if (kind == MOSTLY_EMPTY && RandomBelow(&own, 4)) length = 0;
  if (kind == RARELY_LONG && !RandomBelow(&own, 30)) length = 400 + RandomBelow(&own, 800);
  for (PetscInt i = 0; i < length; i++) {
    const PetscInt column = banded ? row + RandomBelow(pattern, 61) - 30 : RandomBelow(pattern, column_count);
    PetscScalar    value  = RandomScalar(constant ? pattern : &own);

    if (kind == BAND_WITH_GAPS && !RandomBelow(&own, 10)) continue;
    if (!constant && !RandomBelow(&own, 20)) value = 0;
    if (column >= 0 && column < column_count) PetscCall(MatSetValue(A, row, column, value, INSERT_VALUES));
  }
  return PETSC_SUCCESS;
}

PetscErrorCode CreateRandomMatrix(MPI_Comm comm, uint64_t seed, Mat *A)
{
  Random         random = {seed};
  const PetscInt shape = RandomBelow(&random, 8), rows = RandomBelow(&random, shape ? 2500 : 20);
  /* Some are wide enough to need 32-bit indices. */
  const PetscInt columns    = shape > 3 ? rows : RandomBelow(&random, shape == 3 ? 400000 : shape ? 2500 : 20);
  const PetscInt local_rows = RandomShare(comm, &random, rows);
  PetscInt       first, end;

  PetscFunctionBegin;
  PetscCall(MatCreate(comm, A));
  PetscCall(MatSetSizes(*A, local_rows, shape > 3 ? local_rows : RandomShare(comm, &random, columns), rows, columns));
  PetscCall(MatSetType(*A, MATAIJ));
  PetscCall(MatSetUp(*A));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt row = first; row < end && columns; row++) PetscCall(SetRandomRow(*A, seed, row, columns));
  PetscCall(Assemble(*A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FillRandomly(Vec x, uint64_t seed)
{
  PetscInt     first, end;
  PetscScalar *values;

  PetscFunctionBegin;
  PetscCall(VecGetOwnershipRange(x, &first, &end));
  PetscCall(VecGetArrayWrite(x, &values));
  for (PetscInt i = first; i < end; i++) {
    Random random = RandomFor(seed, i);

    values[i - first] = RandomScalar(&random);
  }
  PetscCall(VecRestoreArrayWrite(x, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectSameProduct(Mat A, Mat expected, bool transposed, int addend_kind, const char what[])
{
  enum {
    NO_ADDEND,
    OTHER_ADDEND,
    IN_PLACE
  };
  Mat       matrices[2] = {A, expected};
  Vec       x, addend, results[2];
  PetscReal size, error;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(expected, transposed ? &addend : &x, transposed ? &x : &addend));
  PetscCall(FillRandomly(x, 11));
  PetscCall(FillRandomly(addend, 12));
  for (int i = 0; i < 2; i++) {
    PetscCall(VecDuplicate(addend, &results[i]));
    PetscCall(addend_kind == IN_PLACE ? VecCopy(addend, results[i]) : VecSet(results[i], NAN));
    if (addend_kind == NO_ADDEND) PetscCall((transposed ? MatMultTranspose : MatMult)(matrices[i], x, results[i]));
    else
      PetscCall((transposed ? MatMultTransposeAdd
                            : MatMultAdd)(matrices[i], x, addend_kind == IN_PLACE ? results[i] : addend, results[i]));
  }
  PetscCall(VecNorm(results[1], NORM_INFINITY, &size));
  PetscCall(VecAXPY(results[0], -1, results[1]));
  PetscCall(VecNorm(results[0], NORM_2, &error));
  Expect(error <= 2000 * PETSC_MACHINE_EPSILON * size, "%s: product (transposed %d, addend %d) is off by %g of %g",
         what, transposed, addend_kind, (double)error, (double)size);
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&addend));
  for (int i = 0; i < 2; i++) PetscCall(VecDestroy(&results[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExpectSameProducts(Mat A, Mat expected, const char what[])
{
  PetscFunctionBegin;
  for (int form = 0; form < 6; form++) PetscCall(ExpectSameProduct(A, expected, form / 3, form % 3, what));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateSweepable(MPI_Comm comm, uint64_t seed, PetscBool symmetric, Mat *A)
{
  Random  random  = {seed};
  Stencil stencil = {
      .dof = 1, .box = (PetscBool)(seed % 3 == 1), .constant = (PetscBool)(seed % 4 == 3), .symmetric = symmetric};
  PetscMPIInt size;
  PetscInt    first, end;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &size));
  /* A narrow grid has several diagonals inside one slice. */
  stencil.size[0] = seed % 2 ? 17 + RandomBelow(&random, 30) : 5 + RandomBelow(&random, 5);
  stencil.size[2] = 1 + RandomBelow(&random, 5);
  stencil.size[1] = 60 / stencil.size[2] + RandomBelow(&random, 5);
  stencil.size[2] *= size;
  PetscCall(CreateStencil(comm, stencil, A));
  PetscCall(MatSetOption(*A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt i = 0; seed % 5 > 2 && i < 30; i++) {
    const PetscInt    row = first + (end - first) / 2 + i % 4, column = first + RandomBelow(&random, 16);
    const PetscScalar value = RandomScalar(&random) / 8;

    PetscCall(MatSetValue(*A, row, column, value, ADD_VALUES));
    PetscCall(MatSetValue(*A, column, row, value, ADD_VALUES));
  }
  PetscCall(Assemble(*A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ExpectSameEntries(Mat A, Mat expected, PetscReal tolerance, const char what[])
{
  const Mat matrices[2] = {A, expected};
  PetscInt  shapes[2][6];
  PetscReal norm;

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) {
    PetscCall(MatGetOwnershipRange(matrices[i], &shapes[i][0], &shapes[i][1]));
    PetscCall(MatGetOwnershipRangeColumn(matrices[i], &shapes[i][2], &shapes[i][3]));
    PetscCall(MatGetBlockSizes(matrices[i], &shapes[i][4], &shapes[i][5]));
  }
  Expect(!memcmp(shapes[0], shapes[1], sizeof(shapes[0])), "%s: the layouts differ", what);
  PetscCall(MatNorm(expected, NORM_INFINITY, &norm));
  for (PetscInt row = shapes[0][0]; row < shapes[0][1]; row++) {
    const PetscInt    *columns[2];
    const PetscScalar *values[2];
    PetscInt           lengths[2];

    for (int i = 0; i < 2; i++) PetscCall(MatGetRow(matrices[i], row, &lengths[i], &columns[i], &values[i]));
    Expect(lengths[0] == lengths[1], "%s: row %d has %d entries, not %d", what, (int)row, (int)lengths[0],
           (int)lengths[1]);
    for (PetscInt j = 0; j < lengths[0]; j++) {
      const PetscScalar own = values[0][j], other = values[1][j];
      const bool        same = tolerance ? PetscAbsScalar(own - other) <= tolerance * norm
                                         : own == other && !signbit(PetscRealPart(own)) == !signbit(PetscRealPart(other));

      Expect(columns[0][j] == columns[1][j], "%s: row %d has other columns", what, (int)row);
      Expect(same, "%s: entry (%d, %d) is %.17g, not %.17g", what, (int)row, (int)columns[0][j],
             (double)PetscRealPart(own), (double)PetscRealPart(other));
    }
    for (int i = 0; i < 2; i++) PetscCall(MatRestoreRow(matrices[i], row, &lengths[i], &columns[i], &values[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
