/* nodeaware-solve: options, the order of the work, and exit codes. */
#include "base/options.h"
#include "problem.h"
#include "solver.h"

#include "io/input_error.h"
#include "io/vector_file.h"

#include <nodeaware.h>
#include <sys/stat.h>

static const char help[] = "Solves a linear system from a Matrix Market or PETSc binary file.\n"
                           "  nodeaware-solve -f FILE [-rhs FILE] [-solution FILE] [-check_only] [PETSc options]\n"
                           "  nodeaware-solve -grid N [PETSc options]\n"
                           "-mat_type aij solves with stock PETSc.\n\n";

enum {
  EXIT_BAD_INPUT = 1,
  EXIT_DIVERGED  = 2
};

/* A path that was not given is empty. */
typedef struct {
  char      matrix[PETSC_MAX_PATH_LEN], right_side[PETSC_MAX_PATH_LEN], solution[PETSC_MAX_PATH_LEN];
  PetscInt  grid;
  PetscBool has_grid, check_only;
} Settings;

static PetscErrorCode ReadSettings(Settings *settings)
{
  PetscBool has_matrix, has_right_side, has_solution;

  PetscFunctionBegin;
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "nodeaware-solve options", NULL);
  PetscCall(PetscOptionsString("-f", "Matrix file", NULL, "", settings->matrix, PETSC_MAX_PATH_LEN, &has_matrix));
  PetscCall(OptionsCheckIntegers(PetscOptionsObject, "-grid"));
  PetscCall(PetscOptionsInt("-grid", "In place of a file, Poisson's equation on N x N x N points", NULL, 0,
                            &settings->grid, &settings->has_grid));
  PetscCall(PetscOptionsString("-rhs", "Right-hand side file", NULL, "", settings->right_side, PETSC_MAX_PATH_LEN,
                               &has_right_side));
  PetscCall(PetscOptionsString("-solution", "File to write: Matrix Market if it ends in .mtx, else PETSc binary", NULL,
                               "", settings->solution, PETSC_MAX_PATH_LEN, &has_solution));
  PetscCall(PetscOptionsBool("-check_only", "Print the matrix's size, entries and norm, and stop", NULL, PETSC_FALSE,
                             &settings->check_only, NULL));
  PetscOptionsEnd();
  CheckInput(PETSC_COMM_WORLD, !has_matrix || settings->matrix[0], "-f needs a file name");
  CheckInput(PETSC_COMM_WORLD, !has_right_side || settings->right_side[0], "-rhs needs a file name");
  CheckInput(PETSC_COMM_WORLD, !has_solution || settings->solution[0], "-solution needs a file name");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool SameFile(const char *first_path, const char *second_path)
{
  struct stat first, second;

  if (stat(first_path, &first) != 0 || stat(second_path, &second) != 0) return PETSC_FALSE;
  return (PetscBool)(first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

static PetscErrorCode CheckSolutionPath(const Settings *settings)
{
  const char *path = settings->solution;

  PetscFunctionBegin;
  CheckInput(PETSC_COMM_WORLD, !SameFile(path, settings->matrix) && !SameFile(path, settings->right_side),
             "%s: the solution would overwrite an input file", path);
  PetscCall(VectorFileCheckWritable(PETSC_COMM_WORLD, path));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WriteSolution(const char *path, Vec solution)
{
  const PetscInt    *ranges;
  const PetscScalar *values;

  PetscFunctionBegin;
  PetscCall(VecGetOwnershipRanges(solution, &ranges));
  PetscCall(VecGetArrayRead(solution, &values));
  PetscCall(VectorFileWrite(PETSC_COMM_WORLD, path, ranges, values));
  PetscCall(VecRestoreArrayRead(solution, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateMatrix(const Settings *settings, Mat *matrix, Vec *right_side)
{
  PetscFunctionBegin;
  if (settings->has_grid) PetscCall(CreatePoissonMatrix(settings->grid, matrix));
  else PetscCall(LoadMatrix(settings->matrix, matrix, right_side));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckOnly(const Settings *settings)
{
  Mat matrix;

  PetscFunctionBegin;
  PetscCall(CreateMatrix(settings, &matrix, NULL));
  PetscCall(PrintMatrixSummary(matrix));
  PetscCall(MatDestroy(&matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(const Settings *settings, Outcome *outcome)
{
  const char *origin = settings->right_side[0] ? settings->right_side : settings->matrix;
  Mat         matrix;
  Vec         right_side = NULL, solution;

  PetscFunctionBegin;
  if (settings->solution[0]) PetscCall(CheckSolutionPath(settings));
  PetscCall(CreateMatrix(settings, &matrix, settings->right_side[0] ? NULL : &right_side));
  if (settings->right_side[0]) PetscCall(LoadRightSide(settings->right_side, matrix, &right_side));
  const PetscBool is_consistent = (PetscBool)!right_side;
  if (!right_side) {
    origin = "the matrix times a vector of ones";
    PetscCall(MultiplyByOnes(matrix, &right_side));
  }
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Matrix:            "));
  PetscCall(PrintMatrixSummary(matrix));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Right-hand side:   %s\n", origin));
  PetscCall(MatCreateVecs(matrix, &solution, NULL));
  PetscCall(SolveAndReport(matrix, right_side, is_consistent, solution, outcome));
  if (settings->solution[0]) PetscCall(WriteSolution(settings->solution, solution));
  PetscCall(VecDestroy(&solution));
  PetscCall(VecDestroy(&right_side));
  PetscCall(MatDestroy(&matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Run(Outcome *outcome)
{
  Settings  settings = {0};
  PetscBool wants_help;

  PetscFunctionBegin;
  PetscCall(NodeAwareInitializePackage());
  PetscCall(ReadSettings(&settings));
  PetscCall(PetscOptionsHasHelp(NULL, &wants_help));
  const int sources = (settings.matrix[0] ? 1 : 0) + (settings.has_grid ? 1 : 0);
  if (wants_help && sources == 0) PetscFunctionReturn(PETSC_SUCCESS);
  CheckInput(PETSC_COMM_WORLD, sources == 1, "give either -f FILE or -grid N; -help lists the options");
  if (settings.check_only) PetscCall(CheckOnly(&settings));
  else PetscCall(Solve(&settings, outcome));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A fault in the input gets one line. Anything else gets PETSc's traceback. */
static PetscErrorCode ReportError(MPI_Comm comm, int line, const char *function, const char *file, PetscErrorCode code,
                                  PetscErrorType type, const char *message, void *context)
{
  if (code != INPUT_ERROR) return PetscTraceBackErrorHandler(comm, line, function, file, code, type, message, context);
  if (type == PETSC_ERROR_INITIAL && PetscGlobalRank == 0) (void)fprintf(stderr, "nodeaware-solve: %s\n", message);
  return code;
}

int main(int argc, char **argv)
{
  Outcome outcome = OUTCOME_SOLVED;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscPushErrorHandler(ReportError, NULL));
  const PetscErrorCode code = Run(&outcome);
  PetscCall(PetscPopErrorHandler());
  /* Only an input error is known to have reached every rank. */
  if (code != PETSC_SUCCESS && code != INPUT_ERROR) PETSCABORT(PETSC_COMM_WORLD, code);
  if (code == INPUT_ERROR) PetscCall(PetscOptionsSetValue(NULL, "-options_left", "0"));
  if (outcome != OUTCOME_SOLVED)
    PetscCall(PetscFPrintf(PETSC_COMM_WORLD, PETSC_STDERR, "nodeaware-solve: the solve did not converge%s\n",
                           outcome == OUTCOME_INACCURATE ? ": the true residual is far above the tolerance" : ""));
  PetscCall(PetscFinalize());
  if (code == INPUT_ERROR) return EXIT_BAD_INPUT;
  return outcome == OUTCOME_SOLVED ? EXIT_SUCCESS : EXIT_DIVERGED;
}
