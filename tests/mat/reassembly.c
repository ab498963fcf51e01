static const char help[] =
    "New values in an old pattern give AIJ's bits: seeded random calls of MatSetValues() and its kin,\n"
    "MatAXPY() and MatShift(). A DMDA's matrices have AIJ's patterns.\n";

#include <nodeaware.h>
#include <petsc/private/matimpl.h>
#include <petscdmda.h>
#include <pthread.h>

#include "support/matrices.h"

enum {
  MOST_POINTS = 5,
  MOST_DOF    = 3,
  MOST_ROWS   = MOST_POINTS * MOST_DOF
};

static PetscErrorCode CreateGrid(Random *random, bool has_any_stencil, DM *grid)
{
  const DMBoundaryType kinds[]   = {DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_GHOSTED};
  const PetscInt       dimension = 2 + RandomBelow(random, 2), width = has_any_stencil ? RandomBelow(random, 3) : 1;
  DMBoundaryType       ends[3];
  PetscInt             sizes[3];

  PetscFunctionBegin;
  for (int axis = 0; axis < 3; axis++) {
    ends[axis]  = kinds[RandomBelow(random, has_any_stencil ? 4 : 3)];
    sizes[axis] = axis >= dimension ? 1
                  : axis            ? 3 + RandomBelow(random, 4)
                                    : 3 * PetscGlobalSize + RandomBelow(random, 5);
  }
  PetscCall(DMDACreate(PETSC_COMM_WORLD, grid));
  PetscCall(DMSetDimension(*grid, dimension));
  PetscCall(DMDASetSizes(*grid, sizes[0], sizes[1], sizes[2]));
  PetscCall(DMDASetNumProcs(*grid, PetscGlobalSize, 1, 1));
  PetscCall(DMDASetBoundaryType(*grid, ends[0], ends[1], dimension == 3 ? ends[2] : DM_BOUNDARY_NONE));
  PetscCall(
      DMDASetStencilType(*grid, has_any_stencil && RandomBelow(random, 2) ? DMDA_STENCIL_STAR : DMDA_STENCIL_BOX));
  PetscCall(DMDASetStencilWidth(*grid, width));
  PetscCall(DMDASetDof(*grid, 1 + RandomBelow(random, MOST_DOF)));
  PetscCall(DMSetUp(*grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Ours, then AIJ's. */
static PetscErrorCode CreateMatrices(DM grid, Mat A[2])
{
  MatInfo counts[2];

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) {
    PetscCall(DMSetMatType(grid, i ? MATAIJ : MATDISTDIAG));
    PetscCall(DMCreateMatrix(grid, &A[i]));
    PetscCall(MatGetInfo(A[i], MAT_LOCAL, &counts[i]));
  }
  PetscCall(ExpectSameEntries(A[0], A[1], 0, "A DMDA's matrix"));
  Expect(counts[0].nz_allocated == counts[1].nz_allocated, "A DMDA's matrix has other room than AIJ's");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Zeros of both signs are frequent, since they are where the options tell. */
static PetscScalar RandomValue(Random *random)
{
  const PetscInt kind = RandomBelow(random, 6);

  return kind == 0 ? 0.0 : kind == 1 ? -0.0 : (PetscReal)RandomSigned(random);
}

/* Corners of one cell, some twice and some negative, by any of the calls. Only the next rank gets a stash, so that the
   order of the sums is fixed. */
static PetscErrorCode SetCell(Mat A, DM da, Random *random, InsertMode mode, bool strays)
{
  DMDALocalInfo          grid;
  ISLocalToGlobalMapping mapping;
  MatStencil             points[MOST_POINTS];
  PetscInt               local[MOST_POINTS], rows[MOST_ROWS], count = 1 + RandomBelow(random, MOST_POINTS);
  PetscScalar            values[MOST_ROWS * MOST_ROWS];

  PetscFunctionBegin;
  PetscCall(DMDAGetLocalInfo(da, &grid));
  const PetscInt first[] = {grid.xs + RandomBelow(random, grid.xm), RandomBelow(random, grid.my - 2),
                            RandomBelow(random, PetscMax(grid.mz - 1, 1))};
  for (PetscInt p = 0; p < count; p++) {
    const PetscInt i = first[0] + RandomBelow(random, 2), k = grid.dim == 3 ? first[2] + RandomBelow(random, 2) : 0;

    points[p] =
        (MatStencil){k, first[1] + RandomBelow(random, strays ? 3 : 2), PetscMin(i, grid.gxs + grid.gxm - 1), 0};
    local[p] = points[p].i - grid.gxs + grid.gxm * (points[p].j - grid.gys + grid.gym * (k - grid.gzs));
    if (!RandomBelow(random, 10)) local[p] = -1;
    for (PetscInt c = 0; c < grid.dof; c++) rows[p * grid.dof + c] = local[p] < 0 ? -1 : local[p] * grid.dof + c;
  }
  for (int i = 0; i < MOST_ROWS * MOST_ROWS; i++) values[i] = RandomValue(random);
  const PetscInt kind = RandomBelow(random, 5), width = count * grid.dof, height = 1 + RandomBelow(random, width);
  PetscCall(DMGetLocalToGlobalMapping(da, &mapping));
  if (kind == 0) PetscCall(MatSetValuesStencil(A, count, points, count, points, values, mode));
  if (kind == 1) PetscCall(MatSetValuesBlockedStencil(A, count, points, count, points, values, mode));
  if (kind == 2) PetscCall(MatSetValuesBlockedLocal(A, count, local, count, local, values, mode));
  if (kind == 3) PetscCall(MatSetValuesLocal(A, height, rows, width, rows, values, mode));
  if (kind == 4) PetscCall(ISLocalToGlobalMappingApply(mapping, width, rows, rows));
  if (kind == 4) PetscCall(MatSetValues(A, width, rows, height, rows, values, mode));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `cells` repeats in most passes, as in Newton's method. `events` draws what else happens. */
static PetscErrorCode AssembleOnce(Mat A, DM grid, Random cells, Random events)
{
  const MatOption options[] = {MAT_IGNORE_ZERO_ENTRIES, MAT_ROW_ORIENTED};
  const bool      strays    = !RandomBelow(&events, 4);
  InsertMode      mode      = RandomBelow(&events, 3) ? ADD_VALUES : INSERT_VALUES;

  PetscFunctionBegin;
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, (PetscBool)(RandomBelow(&events, 2) || PetscGlobalSize > 1)));
  for (int part = 0; part < 4; part++) {
    const PetscInt event = RandomBelow(&events, 10);

    for (int cell = 0; cell < 150; cell++) PetscCall(SetCell(A, grid, &cells, mode, strays && cell % 50 == 20));
    if (event < 2) PetscCall(MatSetOption(A, options[event], (PetscBool)RandomBelow(&events, 2)));
    if (event != 2) continue;
    PetscCall(MatAssemblyBegin(A, MAT_FLUSH_ASSEMBLY));
    PetscCall(MatAssemblyEnd(A, MAT_FLUSH_ASSEMBLY));
    mode = mode == ADD_VALUES ? INSERT_VALUES : ADD_VALUES;
  }
  PetscCall(Assemble(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* After a pass with strays, A has entries that its first copy lacks. */
static PetscErrorCode ChangeOtherwise(Mat *A, Mat first, Random events)
{
  const PetscInt event = RandomBelow(&events, 8);
  Mat            copy;

  PetscFunctionBegin;
  if (event == 0) PetscCall(MatZeroEntries(*A));
  if (event == 1) PetscCall(MatShift(*A, 0.3));
  if (event == 2) PetscCall(MatAXPY(*A, 0.7, first, SUBSET_NONZERO_PATTERN));
  if (event == 3) PetscCall(MatSetOption(first, MAT_NEW_NONZERO_LOCATIONS, PETSC_TRUE));
  if (event == 3) PetscCall(MatAXPY(first, 1, *A, SUBSET_NONZERO_PATTERN));
  if (event != 4) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatDuplicate(*A, MAT_COPY_VALUES, &copy));
  PetscCall(MatDestroy(A));
  *A = copy;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Under -nodeaware both matrices are ours, so this is for comparing with another run. */
static PetscErrorCode PrintBits(Mat A)
{
  uint64_t hash = 0;
  PetscInt first, end;

  PetscFunctionBegin;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (PetscInt row = first; row < end; row++) {
    const PetscScalar *values;
    PetscInt           length;

    PetscCall(MatGetRow(A, row, &length, NULL, &values));
    for (size_t i = 0; i < (size_t)length * sizeof(*values); i++) hash = hash * 1000003 + ((const uint8_t *)values)[i];
    PetscCall(MatRestoreRow(A, row, &length, NULL, &values));
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &hash, 1, MPI_UINT64_T, MPI_SUM, PETSC_COMM_WORLD));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%llx\n", (unsigned long long)hash));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckPasses(uint64_t seed)
{
  Random random = {seed};
  DM     grid;
  Mat    A[2], first[2];
  char   what[64];

  PetscFunctionBegin;
  PetscCall(CreateGrid(&random, false, &grid));
  PetscCall(CreateMatrices(grid, A));
  for (int pass = 0; pass < 8; pass++) {
    const Random events = {RandomBits(&random)}, others = {RandomBits(&random)};

    for (int i = 0; i < 2; i++) {
      PetscCall(
          AssembleOnce(A[i], grid, (Random){seed * 100 + (uint64_t)PetscGlobalRank + (pass == 5 ? 50 : 0)}, events));
      if (!pass) PetscCall(MatDuplicate(A[i], MAT_COPY_VALUES, &first[i]));
      PetscCall(MatSetOption(A[i], MAT_NEW_NONZERO_LOCATIONS, PETSC_TRUE));
      PetscCall(ChangeOtherwise(&A[i], first[i], others));
    }
    PetscCall(PetscSNPrintf(what, sizeof(what), "Seed %d, pass %d", (int)seed, pass));
    PetscCall(ExpectSameEntries(A[0], A[1], 0, what));
    PetscCall(ExpectSameEntries(first[0], first[1], 0, what));
    PetscCall(ExpectSameProducts(A[0], A[1], what));
    PetscCall(PrintBits(A[1]));
    PetscCall(PrintBits(first[1]));
  }
  for (Mat *each = (Mat[]){A[0], A[1], first[0], first[1], NULL}; *each; each++) PetscCall(MatDestroy(each));
  PetscCall(DMDestroy(&grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckGrid(uint64_t seed)
{
  DM  grid;
  Mat A[2];

  PetscCall(CreateGrid(&(Random){seed}, true, &grid));
  PetscCall(CreateMatrices(grid, A));
  for (int i = 0; i < 2; i++) PetscCall(MatDestroy(&A[i]));
  return DMDestroy(&grid);
}

static PetscErrorCode CheckSubdomains(void)
{
  DM       grid, *parts;
  Mat      A[2];
  PetscInt count;

  PetscFunctionBegin;
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 9, 8, PETSC_DECIDE,
                         PETSC_DECIDE, 1, 1, NULL, NULL, &grid));
  PetscCall(DMDASetNumLocalSubDomains(grid, 2));
  PetscCall(DMSetUp(grid));
  PetscCall(DMCreateDomainDecomposition(grid, &count, NULL, NULL, NULL, &parts));
  for (PetscInt part = 0; part < count; part++) {
    PetscCall(CreateMatrices(parts[part], A));
    for (int i = 0; i < 2; i++) PetscCall(MatDestroy(&A[i]));
    PetscCall(DMDestroy(&parts[part]));
  }
  PetscCall(PetscFree(parts));
  PetscCall(DMDestroy(&grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With plain AIJ the sum stays in place, and so keeps its options. With a parallel type it does not crash. */
static PetscErrorCode CheckMixedSums(void)
{
  Mat           X, Y, parallel;
  PetscObjectId id;

  PetscFunctionBegin;
  PetscCall(CreateStencil(PETSC_COMM_SELF, (Stencil){.size = {4, 4, 2}, .dof = 1}, &X));
  PetscCall(MatConvert(X, MATDISTDIAG, MAT_INITIAL_MATRIX, &Y));
  PetscCall(MatConvert(X, MATMPIAIJ, MAT_INITIAL_MATRIX, &parallel));
  PetscCall(PetscObjectGetId((PetscObject)Y, &id));
  PetscCall(MatAXPY(Y, 1, X, UNKNOWN_NONZERO_PATTERN));
  Expect(((PetscObject)Y)->id == id, "The sum was built anew");
  PetscCall(MatAXPY(Y, -1, parallel, SAME_NONZERO_PATTERN));
  PetscCall(ExpectSameEntries(Y, X, PETSC_MACHINE_EPSILON, "Mixed sums"));
  for (Mat *each = (Mat[]){X, Y, parallel, NULL}; *each; each++) PetscCall(MatDestroy(each));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One call moves the arrays for a new entry, and then fails. The program goes on. */
static PetscErrorCode CheckCaughtError(void)
{
  const PetscScalar values[] = {5, 6};
  Mat               A[2];

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) {
    PetscCall(CreateStencil(PETSC_COMM_WORLD, (Stencil){.size = {6, 6, 6}, .dof = 1}, &A[i]));
    if (!i) PetscCall(MatConvert(A[i], MATDISTDIAG, MAT_INPLACE_MATRIX, &A[i]));
    const PetscInt row = A[i]->rmap->rstart, columns[] = {row + 3, 1000};
    PetscCall(MatSetOption(A[i], MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    PetscCall(MatSetValue(A[i], row, row, 1, ADD_VALUES));
    ExpectError(PETSC_ERR_ARG_OUTOFRANGE, MatSetValues(A[i], 1, &row, 2, columns, values, ADD_VALUES));
    PetscCall(MatSetValue(A[i], row + 7, row + 7, 2, ADD_VALUES));
    PetscCall(Assemble(A[i]));
  }
  PetscCall(ExpectSameEntries(A[0], A[1], 0, "After an error"));
  for (int i = 0; i < 2; i++) PetscCall(MatDestroy(&A[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  Mat            A;
  PetscInt       first_row;
  PetscErrorCode status;
} Share;

static void *AddEveryOtherRow(void *argument)
{
  Share *share = argument;

  for (PetscInt row = share->first_row; row + 1 < share->A->rmap->n && !share->status; row += 2)
    share->status = MatSetValues(share->A, 1, &row, 2, (PetscInt[]){row + 1, row}, (PetscScalar[]){1, 2}, ADD_VALUES);
  return NULL;
}

/* PETSc does not promise this, but it works in AIJ if the threads keep to their own rows. */
static PetscErrorCode CheckThreads(void)
{
  Mat A[2];

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) {
    pthread_t thread;

    PetscCall(CreateStencil(PETSC_COMM_SELF, (Stencil){.size = {20000, 1, 1}, .dof = 1}, &A[i]));
    if (!i) PetscCall(MatConvert(A[i], MATDISTDIAG, MAT_INPLACE_MATRIX, &A[i]));
    PetscCall(MatSetValue(A[i], 0, 0, 1, ADD_VALUES));
    Share shares[] = {{A[i], 0, PETSC_SUCCESS}, {A[i], 1, PETSC_SUCCESS}};
    Expect(!pthread_create(&thread, NULL, AddEveryOtherRow, &shares[1]), "No thread started");
    (void)AddEveryOtherRow(&shares[0]);
    Expect(!pthread_join(thread, NULL) && !shares[0].status && !shares[1].status, "A thread failed");
    PetscCall(Assemble(A[i]));
  }
  PetscCall(ExpectSameEntries(A[0], A[1], 0, "Two threads"));
  for (int i = 0; i < 2; i++) PetscCall(MatDestroy(&A[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The entries before the bad one are set, as in AIJ. */
static PetscErrorCode CheckErrors(void)
{
  const PetscScalar values[] = {5, 6, 7}, *found;
  const PetscInt    row = 0, outside[] = {1, 9, 0}, far = 1000;
  DM                grid;
  Mat               A;

  PetscFunctionBegin;
  PetscCall(DMDACreate2d(PETSC_COMM_SELF, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 5, 5, 1, 1, 1, 1, NULL,
                         NULL, &grid));
  PetscCall(DMSetUp(grid));
  PetscCall(DMSetMatType(grid, MATDISTDIAG));
  PetscCall(DMCreateMatrix(grid, &A));
  ExpectError(PETSC_ERR_ARG_OUTOFRANGE, MatSetValues(A, 1, &row, 3, outside, values, INSERT_VALUES));
  ExpectError(PETSC_ERR_ARG_OUTOFRANGE, MatSetValuesLocal(A, 1, &row, 1, &far, values, INSERT_VALUES));
  PetscCall(Assemble(A));
  PetscCall(MatSeqAIJGetArrayRead(A, &found));
  Expect(found[0] == 0 && found[1] == 5, "The call with a new entry set other entries than in AIJ");
  PetscCall(MatSeqAIJRestoreArrayRead(A, &found));
  PetscCall(MatDestroy(&A));
  PetscCall(DMDestroy(&grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt count = 10;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-seeds", &count, NULL));
  for (PetscInt seed = 1; seed <= count; seed++) PetscCall(CheckPasses((uint64_t)seed));
  for (PetscInt seed = 1; seed <= 3 * count; seed++) PetscCall(CheckGrid((uint64_t)seed));
  PetscCall(CheckSubdomains());
  PetscCall(CheckMixedSums());
  /* A debugging PETSc refuses that call sooner. */
  if (PetscGlobalSize > 1 && !PetscDefined(USE_DEBUG)) PetscCall(CheckCaughtError());
  if (!PetscDefined(USE_DEBUG)) PetscCall(CheckThreads()); /* the threads would share its stack of calls */
  PetscCall(CheckErrors());
  return FinishChecks();
}
