#include "support/diffusion.h"

#include "support/matrices.h"

PetscErrorCode DiffusionFromOptions(Diffusion *problem)
{
  PetscFunctionBegin;
  *problem = (Diffusion){.size = 12, .jump = 1, .anisotropy = 1};
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-size", &problem->size, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-jump", &problem->jump, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-anisotropy", &problem->anisotropy, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-roughness", &problem->roughness, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-wind", &problem->wind, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-neumann", &problem->neumann, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-line", &problem->line, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-gaps", &problem->gaps, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscReal Coefficient(const Diffusion *problem, PetscInt row)
{
  PetscInt colour = 0;

  for (int axis = 0; axis < 3; axis++, row /= problem->size) colour += (row % problem->size * 4 + 1) / problem->size;
  return colour % 2 ? problem->jump : 1;
}

static PetscErrorCode SetRow(Mat A, const Diffusion *problem, PetscInt row)
{
  const PetscReal own        = Coefficient(problem, row);
  PetscInt        columns[7] = {row}, count = 1, stride = 1;
  PetscScalar     values[7] = {0};

  for (int axis = 0; axis < (problem->line ? 1 : 3); axis++, stride *= problem->size) {
    for (int side = -1; side <= 1; side += 2) {
      const PetscInt  place  = row / stride % problem->size + side;
      const bool      inside = place >= 0 && place < problem->size;
      const PetscReal other  = inside ? Coefficient(problem, row + side * stride) : own;
      Random          face   = {3 * (uint64_t)(row + (side > 0 ? stride : 0)) + (uint64_t)axis};
      const PetscReal weight = PetscPowReal(10, problem->roughness * (RandomSigned(&face) + 1) / 2) * 2 * own * other /
                                   (own + other) * (axis == 1 ? problem->anisotropy : 1) +
                               (axis == 0 && side < 0 ? problem->wind : 0);

      if (inside || !problem->neumann) values[0] += weight;
      if (!inside) continue;
      columns[count]  = row + side * stride;
      values[count++] = -weight;
    }
  }
  return MatSetValues(A, 1, &row, count, columns, values, INSERT_VALUES);
}

PetscErrorCode CreateDiffusion(MPI_Comm comm, Diffusion problem, Mat *A)
{
  const PetscInt total = problem.line ? problem.size : problem.size * problem.size * problem.size;
  PetscInt       count = PETSC_DECIDE, first, end;
  PetscMPIInt    rank, size;
  MatNullSpace   constants;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  if (problem.gaps && size > 1)
    count = rank % 2 ? total * (rank / 2 + 1) / (size / 2) - total * (rank / 2) / (size / 2) : 0;
  PetscCall(MatCreate(comm, A));
  PetscCall(MatSetSizes(*A, count, count, total, total));
  PetscCall(MatSetFromOptions(*A));
  PetscCall(MatSeqAIJSetPreallocation(*A, 7, NULL));
  PetscCall(MatMPIAIJSetPreallocation(*A, 7, NULL, 6, NULL));
  PetscCall(MatSetUp(*A));
  PetscCall(MatGetOwnershipRange(*A, &first, &end));
  for (PetscInt row = first; row < end; row++) PetscCall(SetRow(*A, &problem, row));
  PetscCall(Assemble(*A));
  if (!problem.neumann) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatNullSpaceCreate(comm, PETSC_TRUE, 0, NULL, &constants));
  PetscCall(MatSetNullSpace(*A, constants));
  PetscCall(MatNullSpaceDestroy(&constants));
  PetscFunctionReturn(PETSC_SUCCESS);
}
