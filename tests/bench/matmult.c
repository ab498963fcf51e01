static const char help[] = "MatMult of MATDISTDIAG beside AIJ, SELL and BAIJ.\n"
                           "  -files A,B,...  also time these matrix files\n"
                           "  -only WORD      time only the cases whose names contain this\n";

#include <nodeaware.h>

#include "io/matrix_file.h"
#include "support/matrices.h"
#include "support/timing.h"

enum {
  ROUNDS          = 9,
  NEWTON_PRODUCTS = 5,
  MAX_FILES       = 64
};

typedef struct {
  Mat A, rows; /* a Newton step copies its Jacobian from `rows` */
  Vec x, y;
} Problem;

typedef struct {
  double log_sum, lowest;
  int    count;
} Summary;

static char only[64];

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

/* Takes over the matrix. */
static PetscErrorCode RunCase(const char name[], Mat aij, PetscInt block_size, Summary *summary)
{
  enum {
    AIJ,
    OURS,
    SELL,
    BAIJ,
    COUNT
  };
  Problem   problems[COUNT] = {{.A = aij}};
  Contender products[COUNT] = {{0}}, steps[4];
  Mat       rows;
  MatInfo   info;
  char      baij[16] = "-";

  PetscFunctionBegin;
  PetscCall(MatConvert(aij, MATDISTDIAG, MAT_INITIAL_MATRIX, &problems[OURS].A));
  PetscCall(MatConvert(aij, MATSELL, MAT_INITIAL_MATRIX, &problems[SELL].A));
  if (block_size > 1) PetscCall(ConvertToBaij(aij, block_size, &problems[BAIJ].A));
  PetscCall(MatDuplicate(aij, MAT_COPY_VALUES, &rows));
  PetscCall(MatCreateVecs(aij, &problems[AIJ].x, &problems[AIJ].y));
  PetscCall(FillRandomly(problems[AIJ].x, 1));
  for (int i = 0; i < COUNT; i++) {
    problems[i] = (Problem){problems[i].A, rows, problems[AIJ].x, problems[AIJ].y};
    products[i] = (Contender){problems[i].A ? Multiply : NULL, &problems[i], 0};
  }
  for (int i = 0; i < 4; i++) steps[i] = (Contender){i < 2 ? NewtonStep : RescaledStep, &problems[i % 2], 0};
  PetscCall(TimeContenders(PETSC_COMM_WORLD, steps, 4, ROUNDS, 0.02));
  PetscCall(MatCopy(aij, problems[OURS].A, SAME_NONZERO_PATTERN));
  PetscCall(TimeContenders(PETSC_COMM_WORLD, products, COUNT, ROUNDS, 0.03));
  PetscCall(ExpectSameProducts(problems[OURS].A, aij, name));

  const double stock = products[AIJ].seconds, ratio = stock / products[OURS].seconds;
  PetscCall(MatGetInfo(aij, MAT_GLOBAL_SUM, &info));
  if (block_size > 1) (void)snprintf(baij, sizeof(baij), "%.2f", stock / products[BAIJ].seconds);
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%-28s %9.0f %9.1f %9.2f %6.2f %6s %7.2f %9.2f\n", name, info.nz_used,
                        1e6 * stock, ratio, stock / products[SELL].seconds, baij, steps[0].seconds / steps[1].seconds,
                        steps[2].seconds / steps[3].seconds));
  if (summary)
    *summary = (Summary){summary->log_sum + log(ratio), summary->count ? PetscMin(summary->lowest, ratio) : ratio,
                         summary->count + 1};
  PetscCall(MatDestroy(&rows));
  PetscCall(VecDestroy(&problems[AIJ].x));
  PetscCall(VecDestroy(&problems[AIJ].y));
  for (int i = 0; i < COUNT; i++) PetscCall(MatDestroy(&problems[i].A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunStencils(void)
{
  const struct {
    const char *name;
    Stencil     stencil;
  } cases[] = {{"7-point, constant", {{127, 127, 127}, 1, PETSC_FALSE, PETSC_TRUE}},
               {"27-point, constant", {{81, 81, 81}, 1, PETSC_TRUE, PETSC_TRUE}},
               {"7-point, random", {{127, 127, 127}, 1, PETSC_FALSE, PETSC_FALSE}},
               {"27-point, random", {{81, 81, 81}, 1, PETSC_TRUE, PETSC_FALSE}},
               {"27-point, 3 unknowns, random", {{39, 39, 39}, 3, PETSC_TRUE, PETSC_FALSE}}};
  Mat A;

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(cases); i++) {
    if (!strstr(cases[i].name, only)) continue;
    PetscCall(CreateStencil(PETSC_COMM_WORLD, cases[i].stencil, &A));
    PetscCall(RunCase(cases[i].name, A, cases[i].stencil.dof, NULL));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode RunMeshes(Summary *summary)
{
  const char *names[] = {"2-D mesh", "2-D mesh, shuffled", "3-D mesh", "3-D mesh, shuffled"};
  Mat         A;

  for (int i = 0; i < 4; i++) {
    if (!strstr(names[i], only)) continue;
    PetscCall(
        CreateMeshGraph(PETSC_COMM_WORLD, 2 + i / 2, i / 2 ? 70000 : 143000, i / 2 ? 14 : 6, (PetscBool)(i % 2), &A));
    PetscCall(RunCase(names[i], A, 1, summary));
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

static PetscErrorCode RunFiles(Summary *summary)
{
  char    *paths[MAX_FILES];
  PetscInt count = MAX_FILES;
  Mat      A;

  PetscCall(PetscOptionsGetStringArray(NULL, NULL, "-files", paths, &count, NULL));
  for (PetscInt i = 0; i < count; i++) {
    if (strstr(paths[i], only)) {
      PetscCall(Load(paths[i], &A));
      PetscCall(RunCase(PetscBasename(paths[i]), A, 1, summary));
    }
    PetscCall(PetscFree(paths[i]));
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode Triad(void *context)
{
  const Vec *vectors = context;

  return VecWAXPY(vectors[0], 2.5, vectors[1], vectors[2]);
}

static PetscErrorCode Dot(void *context)
{
  const Vec  *vectors = context;
  PetscScalar result;

  return VecDot(vectors[1], vectors[2], &result);
}

static PetscErrorCode PrintBandwidth(void)
{
  const PetscInt length    = 20000000; /* far beyond the caches */
  const double   gigabytes = 1e-9 * (double)length * sizeof(PetscScalar);
  Vec            vectors[3];
  Contender      loops[] = {{Triad, vectors, 0}, {Dot, vectors, 0}};

  for (int i = 0; i < 3; i++) {
    PetscCall(VecCreateMPI(PETSC_COMM_WORLD, PETSC_DECIDE, length, &vectors[i]));
    PetscCall(VecSet(vectors[i], 1));
  }
  PetscCall(TimeContenders(PETSC_COMM_WORLD, loops, 2, ROUNDS, 0.02));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "memory bandwidth: triad %.1f GB/s, reading %.1f GB/s\n",
                        3 * gigabytes / loops[0].seconds, 2 * gigabytes / loops[1].seconds));
  for (int i = 0; i < 3; i++) PetscCall(VecDestroy(&vectors[i]));
  return PETSC_SUCCESS;
}

int main(int argc, char **argv)
{
  Summary irregular = {0};

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsGetString(NULL, NULL, "-only", only, sizeof(only), NULL));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%-28s %9s %9s %9s %6s %6s %7s %9s\n", "MatMult, speed over AIJ", "entries",
                        "AIJ us", "distdiag", "SELL", "BAIJ", "Newton", "rescaled"));
  PetscCall(RunStencils());
  PetscCall(RunMeshes(&irregular));
  PetscCall(RunFiles(&irregular));
  if (irregular.count)
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "meshes and files: geometric mean %.2f, lowest %.2f\n",
                          exp(irregular.log_sum / irregular.count), irregular.lowest));
  if (!only[0]) PetscCall(PrintBandwidth());
  return PetscFinalize();
}
