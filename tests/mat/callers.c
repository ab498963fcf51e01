static const char help[] = "Threads of the program multiply by one matrix and solve with one factor, as AIJ allows.\n";

#include <nodeaware.h>
#include <pthread.h>

#include "support/matrices.h"

enum {
  THREADS = 4,
  ROUNDS  = 10,
  CALLS   = 20 /* enough to pack */
};

typedef struct {
  Mat                A, factor;
  Vec                x, product, solution;
  pthread_barrier_t *start;
  PetscErrorCode     status;
} Task;

static void *Work(void *argument)
{
  Task *task = argument;

  (void)pthread_barrier_wait(task->start);
  for (int i = 0; i < CALLS && !task->status; i++) task->status = MatMult(task->A, task->x, task->product);
  (void)pthread_barrier_wait(task->start);
  for (int i = 0; i < CALLS && !task->status; i++) task->status = MatSolve(task->factor, task->x, task->solution);
  return NULL;
}

static PetscErrorCode Factor(Mat A, Mat *factor)
{
  MatFactorInfo settings;
  IS            rows, columns;

  PetscFunctionBegin;
  PetscCall(MatFactorInfoInitialize(&settings));
  settings.fill = 1;
  PetscCall(MatGetOrdering(A, MATORDERINGNATURAL, &rows, &columns));
  PetscCall(MatGetFactor(A, MATSOLVERPETSC, MAT_FACTOR_ILU, factor));
  PetscCall(MatILUFactorSymbolic(*factor, A, rows, columns, &settings));
  PetscCall(MatLUFactorNumeric(*factor, A, &settings));
  PetscCall(ISDestroy(&rows));
  PetscCall(ISDestroy(&columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectClose(Vec found, Vec expected)
{
  PetscReal error, size;

  PetscCall(VecAXPY(found, -1, expected));
  PetscCall(VecNorm(found, NORM_INFINITY, &error));
  PetscCall(VecNorm(expected, NORM_INFINITY, &size));
  Expect(error <= 1e3 * PETSC_MACHINE_EPSILON * size, "A thread's result is off by %g", (double)error);
  return PETSC_SUCCESS;
}

static PetscErrorCode Round(Mat aij, Mat aij_factor)
{
  pthread_barrier_t start;
  pthread_t         threads[THREADS];
  Task              tasks[THREADS];
  Mat               A, factor;
  Vec               expected;

  PetscFunctionBegin;
  PetscCall(MatConvert(aij, MATDISTDIAG, MAT_INITIAL_MATRIX, &A));
  PetscCall(Factor(A, &factor));
  PetscCall(MatCreateVecs(aij, &expected, NULL));
  Expect(!pthread_barrier_init(&start, NULL, THREADS), "No barrier");
  for (Task *task = tasks; task < tasks + THREADS; task++) {
    *task = (Task){.A = A, .factor = factor, .start = &start};
    PetscCall(MatCreateVecs(A, &task->x, &task->product));
    PetscCall(VecDuplicate(task->x, &task->solution));
    PetscCall(FillRandomly(task->x, (uint64_t)(task - tasks)));
  }
  for (int i = 0; i < THREADS; i++) Expect(!pthread_create(&threads[i], NULL, Work, &tasks[i]), "No thread");
  for (int i = 0; i < THREADS; i++) Expect(!pthread_join(threads[i], NULL), "A thread is lost");
  for (Task *task = tasks; task < tasks + THREADS; task++) {
    PetscCall(task->status);
    PetscCall(MatMult(aij, task->x, expected));
    PetscCall(ExpectClose(task->product, expected));
    PetscCall(MatSolve(aij_factor, task->x, expected));
    PetscCall(ExpectClose(task->solution, expected));
    PetscCall(VecDestroy(&task->x));
    PetscCall(VecDestroy(&task->product));
    PetscCall(VecDestroy(&task->solution));
  }
  (void)pthread_barrier_destroy(&start);
  PetscCall(VecDestroy(&expected));
  PetscCall(MatDestroy(&factor));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  Mat aij, factor;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(CreateStencil(PETSC_COMM_SELF, (Stencil){.size = {40, 40, 40}, .dof = 1, .constant = PETSC_TRUE}, &aij));
  PetscCall(Factor(aij, &factor));
  for (int round = 0; round < ROUNDS; round++) PetscCall(Round(aij, factor));
  PetscCall(MatDestroy(&factor));
  PetscCall(MatDestroy(&aij));
  return FinishChecks();
}
