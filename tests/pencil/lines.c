static const char help[] = "Seeded random line solves along whole and split axes, against known solutions.\n"
                           "  -seeds N  -first_seed N\n";

#include "support/fields.h"

typedef struct {
  Shape3    shape;
  int       axis;
  PetscBool periodic;
  bool      uniform;
  PetscReal stretching; /* of a singular Laplacian's spacing from point to point, or 0 for random coefficients */
} Systems;

static PetscScalar Coefficient(const Systems *systems, int band, const PetscInt point[4])
{
  const PetscInt place = point[systems->axis], key = systems->uniform ? place : NaturalIndex(&systems->shape, point);

  if (systems->stretching == 0) return ScalarAt(key, (uint64_t)band + 1) + (band == 1 ? 5 : 0);
  const PetscReal   width   = PetscPowRealInt(systems->stretching, place) / 7;
  const PetscScalar scale   = (3 + ScalarAt(key, 1)) / (width * width),
                    sides[] = {-scale * systems->stretching, 0, -scale};
  if (band != 1) return sides[band];
  /* What lies beyond a wall is not 0, and must be ignored. */
  return -(systems->periodic || place > 0 ? sides[0] : 0) -
         (systems->periodic || place + 1 < systems->shape.size[systems->axis] ? sides[2] : 0);
}

/* The filled field, less the last point of each singular line. */
static PetscScalar Solution(const Systems *systems, const PetscInt point[4])
{
  PetscInt last[4] = {point[0], point[1], point[2], point[3]};

  last[systems->axis] = systems->shape.size[systems->axis] - 1;
  if (NaturalIndex(&systems->shape, point) < 0) return 0;
  return ScalarAt(NaturalIndex(&systems->shape, point), 0) -
         (systems->stretching != 0 ? ScalarAt(NaturalIndex(&systems->shape, last), 0) : 0);
}

/* One of the bands, or for 3 the right-hand side. */
static PetscErrorCode SetOperand(DM dm, const Systems *systems, int operand, Vec v)
{
  const Shape3 *shape = &systems->shape;
  PetscScalar  *all;
  PetscInt      point[4], place;

  PetscCall(PetscCalloc1(shape->size[0] * shape->size[1] * shape->size[2] * shape->dof, &all));
  for (PetscInt i = 0; GetUnknown(shape, i, point, &place); i++) {
    for (int band = 0; band < 3; band++) {
      PetscInt other[4] = {point[0], point[1], point[2], point[3]};

      other[systems->axis] += band - 1;
      all[NaturalIndex(shape, point)] +=
          Coefficient(systems, band, point) * (operand == 3 ? Solution(systems, other) : band == operand);
    }
  }
  PetscCall(SpreadField(dm, v, all));
  return PetscFree(all);
}

static PetscErrorCode ExpectSolution(const Systems *systems, Vec x)
{
  PetscScalar *all;
  PetscInt     point[4], place;

  PetscCall(GatherField(x, &all));
  for (PetscInt i = 0; GetUnknown(&systems->shape, i, point, &place); i++) {
    const PetscReal error = PetscAbsScalar(all[NaturalIndex(&systems->shape, point)] - Solution(systems, point));

    Expect(error < (systems->stretching != 0 ? 1e7 : 1e3) * PETSC_MACHINE_EPSILON,
           "An error of %g along %d, with the stretching %g", (double)error, systems->axis,
           (double)systems->stretching);
  }
  return PetscFree(all);
}

static PetscErrorCode Solve(DM dm, const Systems *systems, PetscScalar *const bands[], const Vec v[], Vec x)
{
  const DMDirection axis = (DMDirection)systems->axis;
  DMDirection       alignment;

  PetscCall(DMPencilGetAlignment(dm, &alignment));
  if (axis == alignment)
    return systems->uniform ? DMPencilSolveLines(dm, bands[0], bands[1], bands[2], systems->periodic, v[3], x)
                            : DMPencilSolveVaryingLines(dm, v[0], v[1], v[2], systems->periodic, v[3], x);
  return systems->uniform ? DMPencilSolveLinesAlong(dm, axis, bands[0], bands[1], bands[2], systems->periodic, v[3], x)
                          : DMPencilSolveVaryingLinesAlong(dm, axis, v[0], v[1], v[2], systems->periodic, v[3], x);
}

static PetscErrorCode Check(DM dm, Random *random)
{
  Systems      systems = {.axis = (int)RandomBelow(random, 3)};
  Vec          v[5];
  PetscScalar *bands[3];

  PetscFunctionBegin;
  systems.periodic = (PetscBool)RandomBelow(random, 2);
  systems.uniform  = RandomBelow(random, 2);
  PetscCall(GetShape(dm, false, &systems.shape));
  const PetscInt length                = systems.shape.size[systems.axis];
  systems.shape.periodic[systems.axis] = systems.periodic;
  if (length > 1 && !RandomBelow(random, 3))
    systems.stretching = 1 + (PetscReal)RandomBelow(random, 4) / (PetscReal)length;
  PetscCall(PetscMalloc3(length, &bands[0], length, &bands[1], length, &bands[2]));
  for (int i = 0; i < 5; i++) {
    PetscCall(CreateEitherVector(dm, random, &v[i]));
    PetscCall(SetOperand(dm, &systems, i, v[i]));
    for (PetscInt k = 0; i < 3 && systems.uniform && k < length; k++)
      bands[i][k] = Coefficient(&systems, i, (PetscInt[]){k, k, k, 0});
  }
  const Vec x = v[3 + RandomBelow(random, 2)];
  PetscCall(Solve(dm, &systems, bands, v, x));
  PetscCall(ExpectSolution(&systems, x));
  for (int i = 0; i < 3; i++) {
    bands[i][0] = 0;
    PetscCall(VecZeroEntries(v[i]));
  }
  ExpectError(PETSC_ERR_MAT_LU_ZRPVT, Solve(dm, &systems, bands, v, x));
  PetscCall(PetscFree3(bands[0], bands[1], bands[2]));
  for (int i = 0; i < 5; i++) PetscCall(VecDestroy(&v[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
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
    for (int alignment = 0; alignment < 3; alignment++) {
      PetscCall(DMPencilGetAligned(dm, (DMDirection)alignment, &aligned));
      PetscCall(Check(aligned, &random));
    }
    PetscCall(DMDestroy(&dm));
  }
  return FinishChecks();
}
