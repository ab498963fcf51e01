static const char help[] = "PCPENCILPOISSON on seeded random operators: exact on separable ones, and a symmetric\n"
                           "preconditioner on others.  -seeds N  -first_seed N\n";

#include <petscksp.h>

#include "support/matrices.h"
#include "support/pencils.h"

typedef enum {
  CELL_DIRICHLET,
  CELL_NEUMANN,
  VERTEX_DIRICHLET, /* the boundary's points are not unknowns */
  VERTEX_NEUMANN,
  FIXED_PLANE, /* they are, with a diagonal alone */
  PERIODIC
} Boundary;

typedef struct {
  PetscInt  size[3];
  Boundary  ends[3][2];
  PetscInt  dof;
  int       stretched; /* a bit for each axis */
  PetscReal shift, roughness;
  bool      scales_rows;
} Problem;

static Problem DrawProblem(Random *random, bool separable)
{
  const bool singular = !RandomBelow(random, 4);
  Problem    problem  = {.stretched = separable ? (int)RandomBelow(random, 8) : 1 << RandomBelow(random, 4),
                         .roughness = separable ? 0 : 0.4};

  problem.shift       = singular || RandomBelow(random, 2) ? 0 : 0.3;
  problem.dof         = RandomBelow(random, 4) ? 1 : 2;
  problem.scales_rows = separable && RandomBelow(random, 2);
  for (int axis = 0; axis < 3; axis++) {
    const PetscInt placement = RandomBelow(random, separable ? 3 : 2);

    problem.size[axis] = RandomBelow(random, 6) || !separable ? 4 + RandomBelow(random, 9) : 1 + RandomBelow(random, 3);
    for (int side = 0; side < 2; side++) {
      const Boundary cell   = singular ? CELL_NEUMANN : (Boundary)RandomBelow(random, 2),
                     vertex = singular ? VERTEX_NEUMANN : (Boundary)(VERTEX_DIRICHLET + RandomBelow(random, 3));

      problem.ends[axis][side] = placement == 0 ? PERIODIC : placement == 1 || problem.size[axis] < 3 ? cell : vertex;
    }
  }
  return problem;
}

/* Between a point and the one below it along an axis. */
static PetscReal Conductance(const Problem *problem, int axis, const PetscInt point[3])
{
  const PetscReal place = (PetscReal)(point[axis] % problem->size[axis]);
  Random          noise = {(uint64_t)(point[0] % problem->size[0] + 100 * (point[1] % problem->size[1]) +
                             10000 * (point[2] % problem->size[2]))};

  return (problem->stretched >> axis & 1 ? 1 + place * place / 7 : 1 + (PetscReal)axis) *
         (1 + problem->roughness * (PetscReal)RandomSigned(&noise));
}

static PetscErrorCode AddRow(const Problem *problem, const PetscInt point[3], PetscInt c, Mat A)
{
  const MatStencil row      = {point[2], point[1], point[0], c};
  const PetscReal  scale    = problem->scales_rows ? 1 + (PetscReal)((3 * point[0] + 5 * point[1] + point[2]) % 4) : 1;
  PetscScalar      diagonal = (problem->shift + (PetscReal)c) * scale;
  bool             fixed    = false;

  PetscFunctionBegin;
  for (int face = 0; face < 6; face++)
    fixed |=
        problem->ends[face / 2][face % 2] == FIXED_PLANE && point[face / 2] == face % 2 * (problem->size[face / 2] - 1);
  for (int face = 0; !fixed && face < 6; face++) {
    const int      axis = face / 2, side = face % 2;
    const Boundary end      = point[axis] == side * (problem->size[axis] - 1) ? problem->ends[axis][side] : PERIODIC;
    PetscInt       other[3] = {point[0], point[1], point[2]};

    other[axis] += side;
    const PetscScalar coupling = -scale * Conductance(problem, axis, other);
    other[axis]                = point[axis] + (end == VERTEX_NEUMANN ? -1 : 1) * (2 * side - 1);
    diagonal -= coupling * (end == CELL_DIRICHLET ? 2 : end != CELL_NEUMANN);
    if (end == PERIODIC || end == VERTEX_NEUMANN)
      PetscCall(
          MatSetValuesStencil(A, 1, &row, 1, &(MatStencil){other[2], other[1], other[0], c}, &coupling, ADD_VALUES));
  }
  if (fixed) diagonal = 3 * scale;
  PetscCall(MatSetValuesStencil(A, 1, &row, 1, &row, &diagonal, ADD_VALUES));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On a DMDA where that can be cut along x alone, and otherwise on any pencils. */
static PetscErrorCode CreateOperator(const Problem *problem, Random *random, Mat *A)
{
  const PetscInt *size  = problem->size;
  const bool      on_da = RandomBelow(random, 2) && size[0] >= PetscGlobalSize;
  PetscBool       periodic[3];
  DMBoundaryType  sides[3];
  PetscInt        start[3], count[3];
  DM              dm, aligned;

  PetscFunctionBegin;
  for (int axis = 0; axis < 3; axis++) {
    periodic[axis] = (PetscBool)(problem->ends[axis][0] == PERIODIC);
    sides[axis]    = periodic[axis] ? DM_BOUNDARY_PERIODIC : DM_BOUNDARY_NONE;
  }
  if (on_da)
    PetscCall(DMDACreate3d(PETSC_COMM_WORLD, sides[0], sides[1], sides[2], DMDA_STENCIL_STAR, size[0], size[1], size[2],
                           PetscGlobalSize, 1, 1, problem->dof, 1, NULL, NULL, NULL, &dm));
  else PetscCall(DMPencilCreate(PETSC_COMM_WORLD, size, problem->dof, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMPencilSetHalo(dm, (PetscInt[]){1, 1, 1}, periodic, DMDA_STENCIL_STAR, PETSC_FALSE));
  PetscCall(DMPencilSetMemoryOrder(dm, DM_Y, (PetscInt[]){1, 2, 0}));
  PetscCall(DMSetUp(dm));
  aligned = dm;
  if (!on_da) PetscCall(DMPencilGetAligned(dm, (DMDirection)RandomBelow(random, 3), &aligned));
  PetscCall(on_da ? DMDAGetCorners(dm, &start[0], &start[1], &start[2], &count[0], &count[1], &count[2])
                  : DMPencilGetCorners(aligned, start, count));
  PetscCall(DMCreateMatrix(aligned, A));
  for (PetscInt i = 0; i < count[0] * count[1] * count[2]; i++)
    for (PetscInt c = 0; c < problem->dof; c++)
      PetscCall(AddRow(problem,
                       (PetscInt[]){start[0] + i % count[0], start[1] + i / count[0] % count[1],
                                    start[2] + i / (count[0] * count[1])},
                       c, *A));
  PetscCall(Assemble(*A));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Check(uint64_t seed)
{
  const bool    separable = seed % 5;
  Random        random    = {seed};
  const Problem problem   = DrawProblem(&random, separable);
  Mat           A;
  Vec           x, b, residual;
  KSP           ksp;
  PC            pc;
  PetscBool     exact;
  PetscReal     norms[2];

  PetscFunctionBegin;
  PetscCall(CreateOperator(&problem, &random, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(b, &residual));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetType(ksp, separable ? KSPPREONLY : KSPCG));
  PetscCall(KSPSetTolerances(ksp, 1e-11, PETSC_CURRENT, PETSC_CURRENT, 45));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCPENCILPOISSON));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetFromOptions(ksp));
  /* The later rounds have new values, and the other sign. The last is transposed. */
  for (int round = 0; round < 3; round++) {
    PetscCall(FillRandomly(x, seed));
    PetscCall((round == 2 ? MatMultTranspose : MatMult)(A, x, b));
    PetscCall((round == 2 ? KSPSolveTranspose : KSPSolve)(ksp, b, x));
    PetscCall(PCPencilPoissonIsExact(pc, &exact));
    PetscCall((round == 2 ? MatMultTranspose : MatMult)(A, x, residual));
    PetscCall(VecAXPY(residual, -1, b));
    PetscCall(VecNorm(residual, NORM_2, &norms[0]));
    PetscCall(VecNorm(b, NORM_2, &norms[1]));
    Expect((bool)exact == separable, "Seed %d: the operator is taken as %s", (int)seed,
           exact ? "separable" : "not separable");
    Expect(norms[0] <= (separable ? 1e-12 : 1e-8) * norms[1], "Seed %d: a residual of %g", (int)seed,
           (double)(norms[0] / norms[1]));
    PetscCall(MatScale(A, separable ? -3 : 3));
  }
  PetscCall(KSPDestroy(&ksp));
  for (Vec *each = (Vec[]){x, b, residual, NULL}; *each; each++) PetscCall(VecDestroy(each));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A penalty holds one unknown, in a matrix of the given scale. The error must be small, not only the residual. */
static PetscErrorCode CheckPenalty(PetscReal scale)
{
  const Problem problem = {.size = {8, 8, 8}, .dof = 1};
  Random        random  = {1};
  Mat           A;
  Vec           x, b, expected;
  KSP           ksp;
  PC            pc;
  PetscReal     error;

  PetscFunctionBegin;
  PetscCall(CreateOperator(&problem, &random, &A));
  if (!PetscGlobalRank) PetscCall(MatSetValue(A, 9, 9, 1e20, INSERT_VALUES));
  PetscCall(Assemble(A));
  PetscCall(MatScale(A, scale));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(x, &expected));
  PetscCall(FillRandomly(expected, 1));
  PetscCall(MatMult(A, expected, b));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetTolerances(ksp, 1e-8, PETSC_CURRENT, PETSC_CURRENT, 30));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCPENCILPOISSON));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(VecAXPY(x, -1, expected));
  PetscCall(LargestMagnitude(x, &error));
  Expect(error < 1e-6, "An error of %g with a penalty row", (double)error);
  PetscCall(KSPDestroy(&ksp));
  for (Vec *each = (Vec[]){x, b, expected, NULL}; *each; each++) PetscCall(VecDestroy(each));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One rank has a NaN. All must report the failure, and then solve the repaired matrix. */
static PetscErrorCode CheckFailure(void)
{
  const Problem      problem = {.size = {6, 6, 6}, .dof = 1};
  Random             random  = {1};
  Mat                A, broken;
  Vec                x, b;
  KSP                ksp;
  PC                 pc;
  KSPConvergedReason reason;

  PetscFunctionBegin;
  PetscCall(CreateOperator(&problem, &random, &A));
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &broken));
  if (!PetscGlobalRank) PetscCall(MatSetValue(broken, 1, 1, NAN, INSERT_VALUES));
  PetscCall(Assemble(broken));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCPENCILPOISSON));
  for (int repaired = 0; repaired < 2; repaired++) {
    if (repaired) PetscCall(MatCopy(A, broken, SAME_NONZERO_PATTERN));
    PetscCall(KSPSetOperators(ksp, broken, broken));
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    Expect(repaired ? reason > 0 : reason == KSP_DIVERGED_PC_FAILED, "The solve ended with %s",
           KSPConvergedReasons[reason]);
  }
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&broken));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With scaled rows, a right-hand side of mean 0 is not consistent. No method may claim a solution, and the same KSP
   must then solve for one that is. */
static PetscErrorCode CheckInconsistency(KSPType type, PCSide side, bool has_own_operator)
{
  Problem            problem = {.size = {6, 5, 7}, .dof = 1, .stretched = 2, .scales_rows = true};
  Random             random  = {1};
  Mat                A, P;
  Vec                x, b, residual;
  KSP                ksp;
  PC                 pc;
  KSPConvergedReason reason;
  PetscScalar        mean;
  PetscReal          norm;

  PetscFunctionBegin;
  for (int face = 0; face < 6; face++) problem.ends[face / 2][face % 2] = face < 2 ? VERTEX_NEUMANN : CELL_NEUMANN;
  PetscCall(CreateOperator(&problem, &random, &P));
  PetscCall(MatDuplicate(P, MAT_COPY_VALUES, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecDuplicate(b, &residual));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, has_own_operator ? A : P, P));
  PetscCall(KSPSetType(ksp, type));
  PetscCall(KSPSetPCSide(ksp, side));
  PetscCall(KSPSetTolerances(ksp, 1e-8, PETSC_CURRENT, PETSC_CURRENT, 20));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCPENCILPOISSON));
  for (int consistent = 0; consistent < 2; consistent++) {
    PetscCall(FillRandomly(x, 3));
    PetscCall(VecMean(x, &mean));
    PetscCall(VecShift(x, -mean));
    PetscCall(consistent ? MatMult(A, x, b) : VecCopy(x, b));
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    Expect((reason > 0) == consistent, "%s ended with %s", type, KSPConvergedReasons[reason]);
  }
  PetscCall(MatResidual(A, b, x, residual));
  PetscCall(VecNorm(residual, NORM_2, &norm));
  PetscCall(VecMean(x, &mean));
  Expect(norm < 1e-7 && PetscAbsScalar(mean) < 1e-10, "A residual of %g, and a mean of %g", (double)norm,
         (double)PetscAbsScalar(mean));
  PetscCall(KSPDestroy(&ksp));
  for (Vec *each = (Vec[]){x, b, residual, NULL}; *each; each++) PetscCall(VecDestroy(each));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&P));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt seeds = 10, first = 0;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-seeds", &seeds, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-first_seed", &first, NULL));
  for (PetscInt seed = first; seed < first + seeds; seed++) PetscCall(Check((uint64_t)seed));
  PetscCall(CheckPenalty(1));
  PetscCall(CheckPenalty(1 / PetscSqrtReal(PETSC_MAX_REAL) * 1e-15));
  PetscCall(CheckFailure());
  for (int own = 0; own < 2; own++) {
    PetscCall(CheckInconsistency(KSPPREONLY, PC_LEFT, own));
    PetscCall(CheckInconsistency(KSPRICHARDSON, PC_LEFT, own));
    PetscCall(CheckInconsistency(KSPGMRES, PC_LEFT, own));
    PetscCall(CheckInconsistency(KSPGMRES, PC_RIGHT, own));
    PetscCall(CheckInconsistency(KSPBCGS, PC_LEFT, own));
  }
  return FinishChecks();
}
