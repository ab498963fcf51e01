static const char help[] =
    "MatMult of MATDISTDIAG beside AIJ, the best of PETSc's other formats, and the memory's speed.\n"
    "  -files A,B,...  also time these matrix files\n"
    "  -only WORD      time only the cases whose names contain this\n"
    "  -mkl LIBRARY    also time MKL, from this libmkl_rt\n"
    "  -alone          time only MATDISTDIAG, on the large cases\n";

#include <nodeaware.h>

#include "io/matrix_file.h"
#include "support/matrices.h"
#include "support/mkl.h"
#include "support/timing.h"

enum {
  ROUNDS          = 9,
  NEWTON_PRODUCTS = 5,
  MAX_FILES       = 64,
  TRIAD_LENGTH    = 20000000 /* far beyond the caches */
};

typedef struct {
  Mat A, rows; /* a Newton step copies its Jacobian from `rows` */
  Vec x, y;
} Problem;

static char      only[64], mkl[PETSC_MAX_PATH_LEN];
static PetscBool alone;
static Vec       triad[3];

static PetscErrorCode Multiply(void *context)
{
  const Problem *problem = context;

  return MatMult(problem->A, problem->x, problem->y);
}

static PetscErrorCode NewtonStep(void *context)
{
  const Problem     *problem = context;
  const PetscInt    *columns;
  const PetscScalar *values;
  PetscInt           first, end, count;

  PetscCall(MatGetOwnershipRange(problem->A, &first, &end));
  for (PetscInt row = first; row < end; row++) {
    PetscCall(MatGetRow(problem->rows, row, &count, &columns, &values));
    PetscCall(MatSetValues(problem->A, 1, &row, count, columns, values, INSERT_VALUES));
    PetscCall(MatRestoreRow(problem->rows, row, &count, &columns, &values));
  }
  PetscCall(Assemble(problem->A));
  for (int i = 0; i < NEWTON_PRODUCTS; i++) PetscCall(Multiply(context));
  return PETSC_SUCCESS;
}

/* The cheapest change of values, so that nothing hides a slow product or a wasted packing. */
static PetscErrorCode RescaledStep(void *context)
{
  const Problem *problem = context;

  PetscCall(MatScale(problem->A, -1));
  for (int i = 0; i < NEWTON_PRODUCTS; i++) PetscCall(Multiply(context));
  return PETSC_SUCCESS;
}

static PetscErrorCode ConvertToBaij(Mat aij, PetscInt block_size, Mat *baij)
{
  Mat blocked;

  PetscCall(MatDuplicate(aij, MAT_COPY_VALUES, &blocked));
  PetscCall(MatSetBlockSize(blocked, block_size));
  PetscCall(MatConvert(blocked, MATBAIJ, MAT_INITIAL_MATRIX, baij));
  return MatDestroy(&blocked);
}

static PetscErrorCode Triad(void *context)
{
  return VecWAXPY(triad[0], 2.5, triad[1], triad[2]);
}

/* The time that the memory needs for the packed matrix, x and y, each moved once. */
static PetscErrorCode ReportBandwidth(const char name[], Mat A, double triad_seconds, double seconds)
{
  PetscInt64 bytes;
  PetscInt   rows, columns;

  PetscCall(MatDistDiagGetPackedBytes(A, &bytes));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPIU_INT64, MPI_SUM, PETSC_COMM_WORLD));
  PetscCall(MatGetSize(A, &rows, &columns));
  const double scalars = (double)bytes / sizeof(PetscScalar) + (double)rows + (double)columns;
  return Report("memory", triad_seconds * scalars / (3.0 * TRIAD_LENGTH), seconds, "%s", name);
}

static PetscErrorCode TimeNewValues(const char name[], Problem problems[2])
{
  Contender steps[4];
  Mat       rows;

  PetscFunctionBegin;
  PetscCall(MatDuplicate(problems[0].A, MAT_COPY_VALUES, &rows));
  problems[0].rows = problems[1].rows = rows;
  for (int i = 0; i < 4; i++) steps[i] = (Contender){i < 2 ? NewtonStep : RescaledStep, &problems[i % 2], 0};
  PetscCall(TimeContenders(PETSC_COMM_WORLD, steps, 4, ROUNDS / 2 + 1, 0.02));
  PetscCall(Report("AIJ", steps[0].seconds, steps[1].seconds, "%s; Newton", name));
  PetscCall(Report("AIJ", steps[2].seconds, steps[3].seconds, "%s; rescaled", name));
  PetscCall(MatDestroy(&rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Takes over the matrix. */
static PetscErrorCode RunCase(const char name[], Mat aij, PetscInt block_size, bool changes, bool is_large)
{
  enum {
    AIJ,
    OURS,
    OTHER,
    MKL,
    MEMORY,
    COUNT
  };
  Problem   problems[COUNT] = {{.A = aij}};
  Contender runs[COUNT]     = {{0}};
  Vec       x, y;

  PetscFunctionBegin;
  PetscCall(MatConvert(aij, MATDISTDIAG, MAT_INITIAL_MATRIX, &problems[OURS].A));
  if (block_size > 1) PetscCall(ConvertToBaij(aij, block_size, &problems[OTHER].A));
  else if (changes && !alone) PetscCall(MatConvert(aij, MATSELL, MAT_INITIAL_MATRIX, &problems[OTHER].A));
  if (*mkl) PetscCall(CreateMklCopy(mkl, aij, &problems[MKL].A));
  PetscCall(MatCreateVecs(aij, &x, &y));
  PetscCall(FillRandomly(x, 1));
  for (int i = 0; i < COUNT; i++) {
    problems[i] = (Problem){problems[i].A, NULL, x, y};
    runs[i]     = (Contender){problems[i].A && (i == OURS || !alone) ? Multiply : NULL, &problems[i], 0};
  }
  if (is_large && !alone) runs[MEMORY].run = Triad;
  PetscCall(TimeContenders(PETSC_COMM_WORLD, runs, COUNT, ROUNDS, 0.03));
  PetscCall(ExpectSameProducts(problems[OURS].A, aij, name));

  const double seconds = runs[OURS].seconds;
  PetscCall(Report("AIJ", runs[AIJ].seconds, seconds, "%s", name));
  if (runs[OTHER].run) PetscCall(Report(block_size > 1 ? "BAIJ" : "SELL", runs[OTHER].seconds, seconds, "%s", name));
  if (runs[MKL].run) PetscCall(ExpectSameProducts(problems[MKL].A, aij, "MKL"));
  if (runs[MKL].run) PetscCall(Report("MKL", runs[MKL].seconds, seconds, "%s", name));
  if (runs[MEMORY].run) PetscCall(ReportBandwidth(name, problems[OURS].A, runs[MEMORY].seconds, seconds));
  if (changes && !alone) PetscCall(TimeNewValues(name, problems));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  for (int i = 0; i < COUNT; i++) PetscCall(MatDestroy(&problems[i].A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunStencils(void)
{
  const struct {
    const char *name;
    Stencil     stencil;
  } cases[] = {{"7-point, constant", {{127, 127, 127}, 1, PETSC_FALSE, PETSC_TRUE, PETSC_FALSE}},
               {"27-point, constant", {{81, 81, 81}, 1, PETSC_TRUE, PETSC_TRUE, PETSC_FALSE}},
               {"7-point, random", {{127, 127, 127}, 1, PETSC_FALSE, PETSC_FALSE, PETSC_FALSE}},
               {"27-point, random", {{81, 81, 81}, 1, PETSC_TRUE, PETSC_FALSE, PETSC_FALSE}},
               {"7-point, symmetric", {{127, 127, 127}, 1, PETSC_FALSE, PETSC_FALSE, PETSC_TRUE}},
               {"27-point, symmetric", {{81, 81, 81}, 1, PETSC_TRUE, PETSC_FALSE, PETSC_TRUE}},
               {"27-point, 3 unknowns, random", {{39, 39, 39}, 3, PETSC_TRUE, PETSC_FALSE, PETSC_FALSE}}};
  Mat A;

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(cases); i++) {
    if (!strstr(cases[i].name, only)) continue;
    PetscCall(CreateStencil(PETSC_COMM_WORLD, cases[i].stencil, &A));
    PetscCall(RunCase(cases[i].name, A, cases[i].stencil.dof, strstr(cases[i].name, "point, random"), true));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode RunMeshes(void)
{
  const char *names[] = {"2-D mesh", "2-D mesh, shuffled", "3-D mesh", "3-D mesh, shuffled"};
  Mat         A;

  for (int i = 0; i < 4; i++) {
    if (!strstr(names[i], only)) continue;
    PetscCall(
        CreateMeshGraph(PETSC_COMM_WORLD, 2 + i / 2, i / 2 ? 70000 : 143000, i / 2 ? 14 : 6, (PetscBool)(i % 2), &A));
    PetscCall(RunCase(names[i], A, 1, i == 2, false));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode Load(const char path[], Mat *A)
{
  MatrixFile     *file;
  Shape           shape;
  LocalEntries    entries;
  const PetscInt *ranges;

  PetscCall(MatrixFileOpen(PETSC_COMM_WORLD, path, &file, &shape));
  PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, shape.rows, shape.columns, 0, NULL, 0, NULL, A));
  PetscCall(MatGetOwnershipRanges(*A, &ranges));
  PetscCall(MatrixFileRead(file, ranges, PETSC_FALSE, &entries));
  PetscCall(MatSetPreallocationCOO(*A, entries.count, entries.rows, entries.columns));
  PetscCall(MatSetValuesCOO(*A, entries.values, ADD_VALUES));
  PetscCall(LocalEntriesDestroy(&entries));
  return MatrixFileClose(&file);
}

static PetscErrorCode RunFiles(void)
{
  char    *paths[MAX_FILES];
  PetscInt count = MAX_FILES;
  Mat      A;

  PetscCall(PetscOptionsGetStringArray(NULL, NULL, "-files", paths, &count, NULL));
  for (PetscInt i = 0; i < count; i++) {
    if (strstr(paths[i], only)) {
      PetscCall(Load(paths[i], &A));
      PetscCall(RunCase(PetscBasename(paths[i]), A, 1, false, false));
    }
    PetscCall(PetscFree(paths[i]));
  }
  return PETSC_SUCCESS;
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsGetString(NULL, NULL, "-only", only, sizeof(only), NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-mkl", mkl, sizeof(mkl), NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-alone", &alone, NULL));
  for (int i = 0; !alone && i < 3; i++) {
    PetscCall(VecCreateMPI(PETSC_COMM_WORLD, PETSC_DECIDE, TRIAD_LENGTH, &triad[i]));
    PetscCall(VecSet(triad[i], 1));
  }
  PetscCall(RunStencils());
  if (!alone) PetscCall(RunMeshes());
  PetscCall(RunFiles());
  for (int i = 0; i < 3; i++) PetscCall(VecDestroy(&triad[i]));
  return PetscFinalize();
}
