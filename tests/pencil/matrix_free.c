static const char help[] = "The matrix-free Poisson solver on seeded random grids, against differences of fluxes, and\n"
                           "its transpose against the definition of one.  -seeds N  -first_seed N\n";

#include "support/fields.h"

typedef struct {
  PetscInt          cells;
  PetscReal        *widths;
  DMPencilPlacement placement;
  DMPencilBoundary  ends[2];
} Axis;

typedef struct {
  Shape3      shape;
  Axis        axes[3];
  PetscScalar shift;
} Problem;

static PetscErrorCode DrawAxis(Random *random, PetscInt points, bool singular, Axis *axis)
{
  const bool periodic = !RandomBelow(random, 3), stretched = RandomBelow(random, 2);

  *axis = (Axis){.cells = points, .placement = (DMPencilPlacement)RandomBelow(random, points > 2 ? 3 : 1)};
  for (int side = 0; !periodic && side < 2; side++)
    axis->ends[side] = singular || RandomBelow(random, 2) ? DM_PENCIL_BOUNDARY_NEUMANN : DM_PENCIL_BOUNDARY_DIRICHLET;
  if (axis->placement == DM_PENCIL_PLACEMENT_UPPER_FACE && axis->ends[0] == DM_PENCIL_BOUNDARY_NEUMANN)
    axis->placement = DM_PENCIL_PLACEMENT_LOWER_FACE;
  if (axis->placement == DM_PENCIL_PLACEMENT_LOWER_FACE && !periodic)
    axis->cells -= axis->ends[1] == DM_PENCIL_BOUNDARY_NEUMANN || RandomBelow(random, 2);
  PetscCall(PetscMalloc1(points, &axis->widths));
  for (PetscInt i = 0; i < points; i++) axis->widths[i] = (PetscReal)(0.7 + 0.5 * stretched * RandomSigned(random));
  return PETSC_SUCCESS;
}

static PetscReal Face(const Axis *axis, PetscInt face)
{
  PetscReal place = 0;

  for (PetscInt i = 0; i < face; i++) place += axis->widths[i % axis->cells];
  return face < 0 ? -axis->widths[axis->cells - 1] : place;
}

static PetscReal Position(const Axis *axis, PetscInt point)
{
  if (axis->placement == DM_PENCIL_PLACEMENT_CENTER) return (Face(axis, point) + Face(axis, point + 1)) / 2;
  return Face(axis, point + (axis->placement == DM_PENCIL_PLACEMENT_UPPER_FACE));
}

/* Whether the point is on that end's wall or beyond it. */
static bool IsOutside(const Axis *axis, PetscInt point, int side)
{
  return axis->ends[side] != DM_PENCIL_BOUNDARY_PERIODIC &&
         (side ? Position(axis, point) > Face(axis, axis->cells) - 0.01 : Position(axis, point) < 0.01);
}

static bool IsOnDirichletWall(const Problem *problem, const PetscInt point[4])
{
  for (int face = 0; face < 6; face++)
    if (problem->axes[face / 2].ends[face % 2] == DM_PENCIL_BOUNDARY_DIRICHLET &&
        IsOutside(&problem->axes[face / 2], point[face / 2], face % 2))
      return true;
  return false;
}

/* Between the point and its neighbour, or at the wall. */
static PetscReal Border(const Axis *axis, PetscInt point, int side)
{
  const PetscReal border = axis->placement == DM_PENCIL_PLACEMENT_CENTER
                               ? Face(axis, point + side)
                               : (Position(axis, point) + Position(axis, point + 2 * side - 1)) / 2;

  return axis->ends[side] == DM_PENCIL_BOUNDARY_PERIODIC ? border
                                                         : PetscClipInterval(border, 0, Face(axis, axis->cells));
}

static PetscReal Volume(const Axis *axis, PetscInt point)
{
  return Border(axis, point, 1) - Border(axis, point, 0);
}

static PetscScalar Apply(const Problem *problem, const PetscScalar x[], const PetscInt point[4])
{
  const PetscScalar own = x[NaturalIndex(&problem->shape, point)];
  PetscScalar       sum = problem->shift * own;

  for (int face = 0; face < 6; face++) {
    const Axis *axis     = &problem->axes[face / 2];
    PetscInt    other[4] = {point[0], point[1], point[2], point[3]};

    other[face / 2] += face % 2 ? 1 : -1;
    const PetscInt  index = NaturalIndex(&problem->shape, other);
    const PetscReal there = index < 0 ? Face(axis, face % 2 * axis->cells) : Position(axis, other[face / 2]);
    if (index >= 0 || axis->ends[face % 2] == DM_PENCIL_BOUNDARY_DIRICHLET)
      sum += (own - (index < 0 ? 0 : x[index])) / PetscAbsReal(there - Position(axis, point[face / 2])) /
             Volume(axis, point[face / 2]);
  }
  return sum;
}

static PetscErrorCode ExpectSolution(const Problem *problem, bool singular, Mat A, const PetscScalar x[])
{
  PetscScalar removed[4], sums[4] = {0};
  PetscInt    point[4], place;

  PetscCall(DMPencilPoissonGetRemovedMean(A, removed));
  for (PetscInt i = 0; GetUnknown(&problem->shape, i, point, &place); i++) {
    const PetscInt    index = NaturalIndex(&problem->shape, point);
    const PetscScalar error = IsOnDirichletWall(problem, point)
                                  ? x[index]
                                  : Apply(problem, x, point) - (ScalarAt(index, 0) - removed[point[3]]);

    Expect(PetscAbsScalar(error) < 1e6 * PETSC_MACHINE_EPSILON, "A residual of %g", (double)PetscAbsScalar(error));
    Expect(singular || removed[point[3]] == 0, "A mean was removed from a regular system");
    sums[point[3]] += x[index] * Volume(&problem->axes[0], point[0]) * Volume(&problem->axes[1], point[1]) *
                      Volume(&problem->axes[2], point[2]);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, 4, MPIU_SCALAR, MPIU_SUM, PETSC_COMM_WORLD));
  for (int c = 0; singular && c < 4; c++)
    Expect(PetscAbsScalar(sums[c]) < 1e8 * PETSC_MACHINE_EPSILON, "The mean is not 0");
  return PETSC_SUCCESS;
}

static PetscErrorCode CheckSolves(DM dm, const Problem *problem, bool singular, Mat A, Random *random)
{
  const PetscInt *size = problem->shape.size;
  PetscScalar    *solutions[2], gap = 0;
  Vec             v[2];

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) PetscCall(CreateEitherVector(dm, random, &v[i]));
  const Vec x = v[RandomBelow(random, 2)];
  for (int transposed = 0; transposed < 2; transposed++) {
    for (int i = 0; i < 2; i++) PetscCall(FillField(dm, v[i], (uint64_t)(transposed + 2 * i), 0));
    PetscCall((transposed ? DMPencilPoissonSolveTranspose : DMPencilPoissonSolve)(A, v[0], x));
    PetscCall(GatherField(x, &solutions[transposed]));
    if (!transposed) PetscCall(ExpectSolution(problem, singular, A, solutions[0]));
  }
  for (PetscInt i = 0; i < size[0] * size[1] * size[2] * problem->shape.dof; i++)
    gap += solutions[0][i] * ScalarAt(i, 1) - solutions[1][i] * ScalarAt(i, 0);
  Expect(PetscAbsScalar(gap) < 1e8 * PETSC_MACHINE_EPSILON, "The transpose is off by %g", (double)PetscAbsScalar(gap));
  for (int i = 0; i < 2; i++) {
    PetscCall(PetscFree(solutions[i]));
    PetscCall(VecDestroy(&v[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A solver is used again with other axes, and with a shift. */
static PetscErrorCode Check(DM dm, Random *random)
{
  Problem problem;
  Mat     A;

  PetscFunctionBegin;
  PetscCall(DMPencilCreatePoisson(dm, &A));
  PetscCall(GetShape(dm, false, &problem.shape));
  for (int round = 0; round < 2; round++) {
    const bool wants_singular = !RandomBelow(random, 3);
    bool       singular       = true;

    for (int i = 0; i < 3; i++) {
      Axis *axis = &problem.axes[i];

      PetscCall(DrawAxis(random, problem.shape.size[i], wants_singular, axis));
      PetscCall(DMPencilPoissonSetAxis(A, (DMDirection)i, axis->cells, axis->widths, axis->placement, axis->ends[0],
                                       axis->ends[1]));
      problem.shape.periodic[i] = (PetscBool)(axis->ends[0] == DM_PENCIL_BOUNDARY_PERIODIC);
      singular &= axis->ends[0] != DM_PENCIL_BOUNDARY_DIRICHLET && axis->ends[1] != DM_PENCIL_BOUNDARY_DIRICHLET;
    }
    for (int shifted = 0; shifted < 2; shifted++) {
      problem.shift = shifted ? 2 + ScalarAt(round, 0) : 0;
      PetscCall(DMPencilPoissonSetShift(A, problem.shift));
      PetscCall(CheckSolves(dm, &problem, singular && !shifted, A, random));
    }
    for (int i = 0; i < 3; i++) PetscCall(PetscFree(problem.axes[i].widths));
  }
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Such a shift is lost in the diagonal, so the solution's mean cannot be found. */
static PetscErrorCode CheckTinyShift(void)
{
  DM  dm;
  Mat A;
  Vec x;

  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){8, 8, 8}, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilCreatePoisson(dm, &A));
  PetscCall(DMPencilPoissonSetShift(A, PETSC_MACHINE_EPSILON));
  PetscCall(MatCreateVecs(A, &x, NULL));
  ExpectError(PETSC_ERR_MAT_LU_ZRPVT, DMPencilPoissonSolve(A, x, x));
  PetscCall(VecDestroy(&x));
  PetscCall(MatDestroy(&A));
  return DMDestroy(&dm);
}

int main(int argc, char **argv)
{
  PetscInt seeds = 10, first = 0;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-seeds", &seeds, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-first_seed", &first, NULL));
  for (PetscInt seed = first; seed < first + seeds; seed++) {
    Random random = {(uint64_t)seed};
    DM     dm, aligned;

    PetscCall(CreateSolverPencils(&random, seed, &dm));
    PetscCall(DMPencilGetAligned(dm, (DMDirection)RandomBelow(&random, 3), &aligned));
    PetscCall(Check(aligned, &random));
    PetscCall(DMDestroy(&dm));
  }
  PetscCall(CheckTinyShift());
  return FinishChecks();
}
