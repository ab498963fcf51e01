static const char help[] = "Levels of pencil DMs, and the transfers between them.\n"
                           "  -case Transfers  -seeds N  -first_seed N: on seeded random DMs\n"
                           "  -case Solve  -sizes a,b,...  -alignment N: prints the iterations of PCMG for each size\n";

#include "support/pencils.h"

/* In the unit interval. The finest level decides whether the points between walls are cells. */
static PetscReal Position(const Shape3 *shape, const bool cells[3], int axis, PetscInt place)
{
  const PetscReal size = (PetscReal)shape->size[axis];

  if (shape->periodic[axis]) return (PetscReal)place / size;
  return cells[axis] ? ((PetscReal)place + 0.5) / size : (PetscReal)place / PetscMax(1, size - 1);
}

/* Rough along each axis, so that any wrong weight shows. */
static PetscReal Factor(int axis, PetscInt place)
{
  return 2 + PetscSinReal((PetscReal)((place + 1) * (place + 2 + axis)));
}

/* The broken line through the factors, as a sum of hat functions. */
static PetscReal BrokenLine(const Shape3 *shape, const bool cells[3], int axis, PetscReal x)
{
  const PetscInt  size  = shape->size[axis];
  const PetscReal first = Position(shape, cells, axis, 0), step = Position(shape, cells, axis, 1) - first;
  PetscReal       sum = 0;

  if (!shape->periodic[axis]) x = PetscClipInterval(x, first, Position(shape, cells, axis, size - 1));
  for (PetscInt i = 0; i <= size; i++)
    sum += Factor(axis, i % size) * PetscMax(0, 1 - PetscAbsReal(x - Position(shape, cells, axis, i)) / step);
  return sum;
}

/* Sets or checks the values, at the points of `dm`, of the field that is linear between the points of `source`. */
static PetscErrorCode VisitField(DM dm, DM source, const bool cells[3], Vec v, bool checks)
{
  Shape3       shape, source_shape;
  PetscScalar *values;
  PetscInt     point[4], place;

  PetscFunctionBegin;
  PetscCall(GetShape(dm, false, &shape));
  PetscCall(GetShape(source, false, &source_shape));
  PetscCall(VecGetArray(v, &values));
  for (PetscInt i = 0; GetUnknown(&shape, i, point, &place); i++) {
    PetscReal expected = (PetscReal)point[3] + 1;

    for (int axis = 0; axis < 3; axis++)
      expected *= BrokenLine(&source_shape, cells, axis, Position(&shape, cells, axis, point[axis]));
    if (!checks) values[place] = expected;
    Expect(PetscAbsScalar(values[place] - expected) < PETSC_SMALL * expected, "Wrong value at %d, %d, %d",
           (int)point[0], (int)point[1], (int)point[2]);
  }
  PetscCall(VecRestoreArray(v, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckTransfers(DM coarse, DM fine, const bool cells[3])
{
  Mat         interpolation, injection;
  Vec         below, above, scale;
  PetscScalar mean[40];

  PetscFunctionBegin;
  PetscCall(DMCreateInterpolation(coarse, fine, &interpolation, &scale));
  PetscCall(DMCreateInjection(coarse, fine, &injection));
  PetscCall(DMCreateGlobalVector(coarse, &below));
  PetscCall(DMCreateGlobalVector(fine, &above));
  PetscCall(VisitField(coarse, coarse, cells, below, false));
  PetscCall(MatMult(interpolation, below, above));
  PetscCall(VisitField(fine, coarse, cells, above, true));
  PetscCall(VisitField(fine, fine, cells, above, false));
  PetscCall(MatMult(injection, above, below));
  PetscCall(VisitField(coarse, fine, cells, below, true));
  PetscCall(VecSet(above, 1));
  PetscCall(MatMultTranspose(interpolation, above, below));
  PetscCall(VecPointwiseMult(below, below, scale));
  PetscCall(DMPencilAverage(coarse, below, (PetscBool[]){PETSC_TRUE, PETSC_TRUE, PETSC_TRUE}, mean));
  Expect(PetscAbsScalar(mean[0] - 1) < PETSC_SMALL, "The scaled restriction changes a constant");
  PetscCall(VecDestroy(&scale));
  PetscCall(VecDestroy(&above));
  PetscCall(VecDestroy(&below));
  PetscCall(MatDestroy(&injection));
  PetscCall(MatDestroy(&interpolation));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sets or checks coordinates that equal the positions. */
static PetscErrorCode VisitCoordinates(DM dm, const bool cells[3], bool checks)
{
  DM           coordinate_dm;
  Vec          coordinates;
  Shape3       shape;
  PetscScalar *values;
  PetscInt     point[4], place;

  PetscFunctionBegin;
  if (!checks) PetscCall(DMPencilSetUniformCoordinates(dm, (PetscReal[]){0, 0, 0}, (PetscReal[]){1, 1, 1}));
  PetscCall(DMGetCoordinateDM(dm, &coordinate_dm));
  PetscCall(DMGetCoordinates(dm, &coordinates));
  PetscCall(GetShape(coordinate_dm, false, &shape));
  PetscCall(VecGetArray(coordinates, &values));
  for (PetscInt i = 0; GetUnknown(&shape, i, point, &place); i++) {
    const PetscReal expected = Position(&shape, cells, (int)point[3], point[point[3]]);

    if (!checks) values[place] = expected;
    Expect(PetscAbsScalar(values[place] - expected) < PETSC_SMALL, "Wrong coordinate");
  }
  PetscCall(VecRestoreArray(coordinates, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckLevels(DM dm, Random *random)
{
  DM     levels[4] = {NULL, dm}, turned;
  Shape3 shapes[4];
  bool   cells[3];

  PetscFunctionBegin;
  PetscCall(GetShape(dm, false, &shapes[1]));
  for (int axis = 0; axis < 3; axis++) cells[axis] = shapes[1].size[axis] % 2 == 0;
  PetscCall(VisitCoordinates(dm, cells, false));
  PetscCall(DMRefine(dm, MPI_COMM_NULL, &levels[0]));
  PetscCall(DMCoarsenHierarchy(dm, 2, levels + 2));
  for (int i = 0; i < 4; i++) {
    PetscCall(GetShape(levels[i], false, &shapes[i]));
    PetscCall(VisitCoordinates(levels[i], cells, true));
  }
  for (int i = 0; i < 3; i++) {
    for (int axis = 0; axis < 3; axis++) {
      const PetscInt size = shapes[i].size[axis];

      Expect(shapes[i + 1].size[axis] == (size < 3 ? size : (size + 1) / 2), "Wrong size of a level");
    }
    PetscCall(DMPencilGetAligned(levels[i + 1], (DMDirection)RandomBelow(random, 3), &turned));
    PetscCall(CheckTransfers(turned, levels[i], cells));
  }
  for (int i = 0; i < 4; i++)
    if (levels[i] != dm) PetscCall(DMDestroy(&levels[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Transfers(void)
{
  PetscInt seeds = 10, first = 0;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-seeds", &seeds, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-first_seed", &first, NULL));
  for (PetscInt seed = first; seed < first + seeds; seed++) {
    Random random = {(uint64_t)seed};
    DM     dm, sibling;

    PetscCall(CreateRandomPencils(&random, 11, &dm));
    PetscCall(DMPencilSetSizes(dm, (PetscInt[]){1 + seed % 11, 1 + seed * 3 % 7, 1 + seed * 5 % 12}, 1 + seed % 3));
    PetscCall(DMSetFromOptions(dm));
    PetscCall(DMSetUp(dm));
    PetscCall(DMPencilGetAligned(dm, (DMDirection)RandomBelow(&random, 3), &sibling));
    PetscCall(CheckLevels(sibling, &random));
    PetscCall(DMDestroy(&dm));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Finite volumes for u - laplace(u) with insulated walls. A vertex on a wall has half a cell. */
static PetscErrorCode ComputeOperator(KSP ksp, Mat J, Mat A, void *context)
{
  const bool *cells = context;
  DM          dm;
  Shape3      shape;
  PetscInt    point[4], place;

  PetscFunctionBegin;
  PetscCall(KSPGetDM(ksp, &dm));
  PetscCall(GetShape(dm, false, &shape));
  PetscCall(MatZeroEntries(A));
  for (PetscInt n = 0; GetUnknown(&shape, n, point, &place); n++) {
    MatStencil  star[7]   = {{point[2], point[1], point[0], point[3]}};
    PetscScalar values[7] = {0};
    PetscReal   steps[3], widths[3];
    PetscInt    count = 1;

    for (int axis = 0; axis < 3; axis++) {
      const bool is_half = !shape.periodic[axis] && !cells[axis] && point[axis] % (shape.size[axis] - 1) == 0;

      steps[axis]  = Position(&shape, cells, axis, 1) - Position(&shape, cells, axis, 0);
      widths[axis] = steps[axis] / (is_half ? 2 : 1);
    }
    const PetscReal volume = widths[0] * widths[1] * widths[2];
    values[0]              = volume * (PetscReal)(1 + point[3]);
    for (int side = 0; side < 6; side++) {
      const int axis     = side / 2;
      PetscInt  other[4] = {point[0], point[1], point[2], point[3]};

      other[axis] += side % 2 ? 1 : -1;
      if (NaturalIndex(&shape, other) < 0) continue;
      star[count]   = (MatStencil){other[2], other[1], other[0], other[3]};
      values[count] = -volume / (widths[axis] * steps[axis]);
      values[0] -= values[count++];
    }
    PetscCall(MatSetValuesStencil(A, 1, star, count, star, values, ADD_VALUES));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ComputeSource(KSP ksp, Vec b, void *context)
{
  return VecSetRandom(b, NULL);
}

static PetscErrorCode SolveOnGrid(PetscInt size, PetscInt alignment)
{
  bool     cells[3] = {size % 2 == 0, size % 2 == 0, size % 2 == 0};
  DM       dm, sibling;
  KSP      ksp;
  PC       pc;
  PetscInt levels = 1, iterations;

  PetscFunctionBegin;
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){size, size, size}, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMPencilSetHalo(dm, (PetscInt[]){2, 2, 2}, NULL, DMDA_STENCIL_BOX, PETSC_FALSE));
  PetscCall(DMPencilSetMatrixStencil(dm, DMDA_STENCIL_STAR, 1));
  PetscCall(DMSetFromOptions(dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilGetAligned(dm, (DMDirection)alignment, &sibling));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetDM(ksp, sibling));
  PetscCall(KSPSetComputeOperators(ksp, ComputeOperator, cells));
  PetscCall(KSPSetComputeRHS(ksp, ComputeSource, NULL));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPSetTolerances(ksp, 1e-8, PETSC_CURRENT, PETSC_CURRENT, 100));
  PetscCall(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetErrorIfNotConverged(ksp, PETSC_TRUE));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCMG));
  for (PetscInt coarsest = size; coarsest > 4; coarsest = (coarsest + 1) / 2) levels++;
  PetscCall(PCMGSetLevels(pc, levels, NULL));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, NULL, NULL));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "size %d: %d iterations\n", (int)size, (int)iterations));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(void)
{
  PetscInt sizes[8], count = 8, alignment = 0;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetIntArray(NULL, NULL, "-sizes", sizes, &count, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-alignment", &alignment, NULL));
  for (PetscInt i = 0; i < count; i++) PetscCall(SolveOnGrid(sizes[i], alignment));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(RunNamedCase((NamedCase[]){NAMED(Transfers), NAMED(Solve), {0}}));
  return FinishChecks();
}
