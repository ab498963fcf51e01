#include "problem.h"

#include "io/input_error.h"
#include "io/matrix_file.h"

#include <nodeaware.h>
#include <unistd.h>

enum {
  STENCIL_POINTS = 7,
  BYTES_PER_ROW  = 32 /* less than the index arrays and vectors of any solve take, for each row or column */
};

/* A short file may declare billions of empty rows. The system would grant the memory, and later kill the program. */
static PetscErrorCode CheckMemory(const char *origin, PetscInt rows, PetscInt columns)
{
  const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  MPI_Comm     node;
  PetscMPIInt  size, node_size;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &size));
  PetscCallMPI(MPI_Comm_split_type(PETSC_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_size(node, &node_size));
  PetscCallMPI(MPI_Comm_free(&node));

  const double needed = (double)PetscMax(rows, columns) * BYTES_PER_ROW * node_size / size;
  CheckInput(PETSC_COMM_WORLD, installed <= 0 || needed <= installed,
             "%s: a matrix of %" PetscInt_FMT " x %" PetscInt_FMT " needs over %.0f GB on a node that has %.0f GB",
             origin, rows, columns, needed / 1e9, installed / 1e9);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The type is chosen before any entry exists, so -mat_type aij involves nothing but stock PETSc. */
static PetscErrorCode CreateEmptyMatrix(const char *origin, PetscInt rows, PetscInt columns, Mat *matrix,
                                        PetscLayout *row_layout)
{
  PetscLayout column_layout;
  PetscBool   type_given;

  PetscFunctionBegin;
  PetscCall(CheckMemory(origin, rows, columns));
  PetscCall(MatCreate(PETSC_COMM_WORLD, matrix));
  PetscCall(MatSetSizes(*matrix, PETSC_DECIDE, PETSC_DECIDE, rows, columns));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-mat_type", &type_given));
  if (!type_given) PetscCall(MatSetType(*matrix, MATDISTDIAG));
  PetscCall(MatSetFromOptions(*matrix));
  PetscCall(MatGetLayouts(*matrix, row_layout, &column_layout));
  PetscCall(PetscLayoutSetUp(*row_layout));
  PetscCall(PetscLayoutSetUp(column_layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Consumes the entries. */
static PetscErrorCode FillMatrix(Mat matrix, LocalEntries *entries)
{
  PetscFunctionBegin;
  /* Otherwise -mat_view would also show each half-built block. */
  PetscCall(PetscOptionsPushCreateViewerOff(PETSC_TRUE));
  PetscCall(MatSetPreallocationCOO(matrix, entries->count, entries->rows, entries->columns));
  PetscCall(MatSetValuesCOO(matrix, entries->values, ADD_VALUES));
  PetscCall(LocalEntriesDestroy(entries));
  if (COO_BLOCKS_LOOK_LENT) {
    Mat packable;

    PetscCall(MatDuplicate(matrix, MAT_COPY_VALUES, &packable));
    PetscCall(MatHeaderReplace(matrix, &packable));
  }
  PetscCall(PetscOptionsPopCreateViewerOff());
  PetscCall(MatViewFromOptions(matrix, NULL, "-mat_view"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Append(LocalEntries *entries, PetscInt row, PetscInt column, PetscScalar value)
{
  entries->rows[entries->count]    = row;
  entries->columns[entries->count] = column;
  entries->values[entries->count]  = value;
  entries->count++;
}

static void AppendPoissonRow(LocalEntries *entries, PetscInt points, PetscInt row)
{
  const PetscInt strides[] = {1, points, points * points};

  for (int axis = 2; axis >= 0; axis--) {
    if (row / strides[axis] % points > 0) Append(entries, row, row - strides[axis], -1);
  }
  Append(entries, row, row, STENCIL_POINTS - 1);
  for (int axis = 0; axis <= 2; axis++) {
    if (row / strides[axis] % points < points - 1) Append(entries, row, row + strides[axis], -1);
  }
}

PetscErrorCode CreatePoissonMatrix(PetscInt points, Mat *matrix)
{
  PetscBool    is_baij;
  LocalEntries entries = {0};
  PetscLayout  layout;
  PetscInt     first, end;

  PetscFunctionBegin;
  CheckInput(PETSC_COMM_WORLD, points > 0, "-grid must be at least 1");
  CheckInput(PETSC_COMM_WORLD, points <= LARGEST_DIMENSION / points / points,
             "-grid %" PetscInt_FMT " is too large for this PETSc's indices", points);
  PetscCall(CreateEmptyMatrix("-grid", points * points * points, points * points * points, matrix, &layout));
  PetscCall(PetscLayoutGetRange(layout, &first, &end));
  CheckInput(PETSC_COMM_WORLD, end - first <= PETSC_INT_MAX / STENCIL_POINTS,
             "-grid %" PetscInt_FMT " needs more ranks", points);
  PetscCall(PetscMalloc1(STENCIL_POINTS * (end - first), &entries.rows));
  PetscCall(PetscMalloc1(STENCIL_POINTS * (end - first), &entries.columns));
  PetscCall(PetscMalloc1(STENCIL_POINTS * (end - first), &entries.values));
  for (PetscInt row = first; row < end; row++) AppendPoissonRow(&entries, points, row);
  PetscCall(FillMatrix(*matrix, &entries));
  /* The parallel BAIJ of some versions refuses this option. */
  PetscCall(PetscObjectTypeCompare((PetscObject)*matrix, MATMPIBAIJ, &is_baij));
  if (!is_baij) PetscCall(MatSetOption(*matrix, MAT_SPD, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadRightSide(const char *path, MatrixFile *file, Shape shape, Mat matrix, Vec *right_side)
{
  LocalEntries    entries;
  const PetscInt *ranges;
  PetscScalar    *values;
  PetscInt        rows, first;

  PetscFunctionBegin;
  PetscCall(MatGetSize(matrix, &rows, NULL));
  const PetscBool is_column = (PetscBool)(shape.rows == rows && shape.columns == 1);
  CheckInput(PETSC_COMM_WORLD, is_column || (shape.rows == 1 && shape.columns == rows),
             "%s: the right-hand side is %" PetscInt_FMT " x %" PetscInt_FMT ", but the matrix needs %" PetscInt_FMT
             " x 1",
             path, shape.rows, shape.columns, rows);
  PetscCall(MatCreateVecs(matrix, NULL, right_side));
  PetscCall(VecGetOwnershipRanges(*right_side, &ranges));
  PetscCall(VecGetOwnershipRange(*right_side, &first, NULL));
  PetscCall(MatrixFileRead(file, ranges, (PetscBool)!is_column, &entries));
  PetscCall(VecZeroEntries(*right_side));
  PetscCall(VecGetArray(*right_side, &values));
  for (PetscCount i = 0; i < entries.count; i++) values[entries.rows[i] - first] += entries.values[i];
  PetscCall(VecRestoreArray(*right_side, &values));
  PetscCall(LocalEntriesDestroy(&entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LoadMatrix(const char *path, Mat *matrix, Vec *right_side)
{
  MatrixFile     *file;
  Shape           shape;
  PetscLayout     layout;
  const PetscInt *ranges;
  LocalEntries    entries;

  PetscFunctionBegin;
  PetscCall(MatrixFileOpen(PETSC_COMM_WORLD, path, &file, &shape));
  CheckInput(PETSC_COMM_WORLD, !shape.is_vector, "%s: the file starts with a vector, not a matrix", path);
  PetscCall(CreateEmptyMatrix(path, shape.rows, shape.columns, matrix, &layout));
  PetscCall(PetscLayoutGetRanges(layout, &ranges));
  PetscCall(MatrixFileRead(file, ranges, PETSC_FALSE, &entries));
  PetscCall(FillMatrix(*matrix, &entries));
  if (shape.symmetry == SYMMETRY_SYMMETRIC) PetscCall(MatSetOption(*matrix, MAT_SYMMETRIC, PETSC_TRUE));
  if (shape.symmetry == SYMMETRY_HERMITIAN) PetscCall(MatSetOption(*matrix, MAT_HERMITIAN, PETSC_TRUE));
  if (right_side) *right_side = NULL;
  if (right_side && shape.vector_follows) {
    PetscCall(MatrixFileAdvance(file, &shape));
    PetscCall(ReadRightSide(path, file, shape, *matrix, right_side));
  }
  PetscCall(MatrixFileClose(&file));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode LoadRightSide(const char *path, Mat matrix, Vec *right_side)
{
  MatrixFile *file;
  Shape       shape;

  PetscFunctionBegin;
  PetscCall(MatrixFileOpen(PETSC_COMM_WORLD, path, &file, &shape));
  if (!shape.is_vector && shape.vector_follows) PetscCall(MatrixFileAdvance(file, &shape));
  PetscCall(ReadRightSide(path, file, shape, matrix, right_side));
  PetscCall(MatrixFileClose(&file));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MultiplyByOnes(Mat matrix, Vec *right_side)
{
  Vec ones;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(matrix, &ones, right_side));
  PetscCall(VecSet(ones, 1));
  PetscCall(MatMult(matrix, ones, *right_side));
  PetscCall(VecDestroy(&ones));
  PetscFunctionReturn(PETSC_SUCCESS);
}
