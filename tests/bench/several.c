static const char help[] = "MATDISTDIAG times 8 vectors at once, beside AIJ's sparse times dense.\n";

#include <nodeaware.h>

#include "support/matrices.h"
#include "support/timing.h"

enum {
  VECTORS = 8,
  ROUNDS  = 9
};

typedef struct {
  Mat A, X, Y;
} Problem;

static PetscErrorCode Multiply(void *context)
{
  Problem *problem = context;

  return MatMatMult(problem->A, problem->X, problem->Y ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, PETSC_DEFAULT,
                    &problem->Y);
}

/* Takes over the matrix. */
static PetscErrorCode RunCase(const char name[], Mat aij)
{
  Problem   problems[2] = {{.A = aij}};
  Contender runs[]      = {{Multiply, &problems[0], 0}, {Multiply, &problems[1], 0}};
  PetscInt  columns;
  PetscReal norm, error;

  PetscFunctionBegin;
  PetscCall(MatConvert(aij, MATDISTDIAG, MAT_INITIAL_MATRIX, &problems[1].A));
  PetscCall(MatGetLocalSize(aij, NULL, &columns));
  PetscCall(MatCreateDense(PETSC_COMM_WORLD, columns, PETSC_DECIDE, PETSC_DETERMINE, VECTORS, NULL, &problems[0].X));
  PetscCall(MatSetRandom(problems[0].X, NULL));
  problems[1].X = problems[0].X;
  PetscCall(TimeContenders(PETSC_COMM_WORLD, runs, 2, ROUNDS, 0.05));
  PetscCall(MatNorm(problems[0].Y, NORM_FROBENIUS, &norm));
  PetscCall(MatAXPY(problems[0].Y, -1, problems[1].Y, SAME_NONZERO_PATTERN));
  PetscCall(MatNorm(problems[0].Y, NORM_FROBENIUS, &error));
  Expect(error <= 100 * PETSC_MACHINE_EPSILON * norm, "%s: the results differ", name);
  PetscCall(Report("AIJ", runs[0].seconds, runs[1].seconds, "%s", name));
  for (Mat *each = (Mat[]){aij, problems[1].A, problems[0].X, problems[0].Y, problems[1].Y, NULL}; *each; each++)
    PetscCall(MatDestroy(each));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  const struct {
    const char *name;
    Stencil     stencil;
  } cases[] = {{"7-point, constant", {{100, 100, 100}, 1, PETSC_FALSE, PETSC_TRUE, PETSC_FALSE}},
               {"7-point, random", {{100, 100, 100}, 1, PETSC_FALSE, PETSC_FALSE, PETSC_FALSE}},
               {"27-point, random", {{81, 81, 81}, 1, PETSC_TRUE, PETSC_FALSE, PETSC_FALSE}},
               {"27-point, 3 unknowns, random", {{39, 39, 39}, 3, PETSC_TRUE, PETSC_FALSE, PETSC_FALSE}}};
  Mat A;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(cases); i++) {
    PetscCall(CreateStencil(PETSC_COMM_WORLD, cases[i].stencil, &A));
    PetscCall(RunCase(cases[i].name, A));
  }
  PetscCall(CreateMeshGraph(PETSC_COMM_WORLD, 3, 70000, 14, PETSC_FALSE, &A));
  PetscCall(RunCase("3-D mesh", A));
  return PetscFinalize();
}
