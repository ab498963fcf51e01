static const char help[] = "Seeded random transforms against direct sums.\n"
                           "  -seeds N  -first_seed N\n";

#include <complex.h>

#include "support/fields.h"

typedef double _Complex Number;

typedef struct {
  DMPencilTransform kinds[3];
  PetscBool         pairs, dealias;
  DMDirection       spectrum;
} Choice;

/* The textbook definitions, in terms of the wavenumber that the library gives. */
static Number Weight(DMPencilTransform kind, PetscInt size, double wavenumber, PetscInt place)
{
  const double n = (double)size, j = (double)place, angle = M_PI * wavenumber;

  if (kind == DM_PENCIL_TRANSFORM_FOURIER) return cexp(-2 * I * angle * j / n);
  if (kind == DM_PENCIL_TRANSFORM_COSINE) return 2 * cos(angle * (j + 0.5) / n);
  if (kind == DM_PENCIL_TRANSFORM_SINE) return 2 * sin(angle * (j + 0.5) / n);
  if (kind == DM_PENCIL_TRANSFORM_COSINE_VERTEX)
    return (place == 0 || place == size - 1 ? 1 : 2) * cos(angle * j / (n - 1));
  if (kind == DM_PENCIL_TRANSFORM_SINE_VERTEX) return 2 * sin(angle * (j + 1) / (n + 1));
  return wavenumber == j;
}

static Number DirectSum(const Shape3 *grid, const DMPencilTransform kinds[3], const double wavenumbers[3],
                        PetscInt component, bool pairs)
{
  Number sum = 0;

  for (PetscInt k = 0; k < grid->size[2]; k++) {
    for (PetscInt j = 0; j < grid->size[1]; j++) {
      const Number outer =
          Weight(kinds[2], grid->size[2], wavenumbers[2], k) * Weight(kinds[1], grid->size[1], wavenumbers[1], j);

      for (PetscInt i = 0; i < grid->size[0]; i++) {
        const PetscInt index = NaturalIndex(grid, (PetscInt[]){i, j, k, component});

        sum += outer * Weight(kinds[0], grid->size[0], wavenumbers[0], i) *
               (ScalarAt(index, 0) + (pairs ? I * ScalarAt(index + 1, 0) : 0));
      }
    }
  }
  return sum;
}

static PetscErrorCode ExpectSpectrum(DM dm, Mat F, const Choice *choice, Vec spectrum)
{
  const int                orders[3][3] = {{2, 1, 0}, {0, 2, 1}, {0, 1, 2}};
  const DMPencilTransform *kinds        = choice->kinds;
  const bool               pairs        = choice->pairs;
  PetscInt                 kept[3];
  DM                       modes;
  Shape3                   grid, shape;
  const PetscReal         *wavenumbers[3];
  const PetscScalar       *values;
  PetscInt                 mode[4], place;
  bool                     halved = pairs || PetscDefined(USE_COMPLEX);

  PetscFunctionBegin;
  PetscCall(DMPencilFFTGetSpectrumDM(F, &modes));
  PetscCall(GetShape(dm, false, &grid));
  PetscCall(GetShape(modes, false, &shape));
  for (int step = 0; step < 3; step++) {
    const int  axis   = orders[choice->spectrum][step];
    const bool halves = !halved && kinds[axis] == DM_PENCIL_TRANSFORM_FOURIER;

    kept[axis] = choice->dealias && kinds[axis] == DM_PENCIL_TRANSFORM_FOURIER ? PetscMax(1, 2 * grid.size[axis] / 3)
                                                                               : grid.size[axis];
    PetscCall(DMPencilFFTGetWavenumbers(F, (DMDirection)axis, &wavenumbers[axis]));
    Expect(shape.size[axis] == (halves ? kept[axis] / 2 + 1 : kept[axis]), "Wrong count of modes");
    Expect(kinds[axis] != DM_PENCIL_TRANSFORM_FOURIER ||
               2 * PetscAbsReal(wavenumbers[axis][shape.size[axis] - 1]) <= grid.size[axis],
           "An aliased wavenumber");
    halved |= halves;
  }
  Expect(shape.count[choice->spectrum] == shape.size[choice->spectrum], "The spectrum is in other pencils");
  PetscCall(VecGetArrayRead(spectrum, &values));
  for (PetscInt i = 0; GetUnknown(&shape, i, mode, &place); i++) {
    const bool   splits = pairs || shape.dof > grid.dof;
    const double k[3]   = {wavenumbers[0][mode[0]], wavenumbers[1][mode[1]], wavenumbers[2][mode[2]]};

    if (splits && mode[3] % 2) continue;
    bool is_dropped = false;
    for (int axis = 0; axis < 3; axis++) is_dropped |= kept[axis] < grid.size[axis] && 2 * mode[axis] == kept[axis];
    const Number expected =
        is_dropped ? 0 : DirectSum(&grid, kinds, k, shape.dof > grid.dof ? mode[3] / 2 : mode[3], pairs);
    Expect(cabs(values[place] + (splits ? I * values[place + 1] : 0) - expected) < 1e5 * PETSC_MACHINE_EPSILON,
           "Mode %d, %d, %d is wrong", (int)mode[0], (int)mode[1], (int)mode[2]);
  }
  PetscCall(VecRestoreArrayRead(spectrum, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectSameSpectrum(Mat F, Vec field, Vec spectrum)
{
  Vec       again;
  PetscReal error, size;

  PetscCall(VecDuplicate(spectrum, &again));
  PetscCall(VecSet(again, 7));
  PetscCall(DMPencilFFTForward(F, field, again));
  PetscCall(VecAXPY(again, -1, spectrum));
  PetscCall(LargestMagnitude(again, &error));
  PetscCall(LargestMagnitude(spectrum, &size));
  Expect(error <= 1000 * PETSC_MACHINE_EPSILON * size, "A second spectrum is off by %g", (double)error);
  return VecDestroy(&again);
}

static PetscErrorCode CheckTransform(DM dm, Random *random)
{
  Choice   choice = {.spectrum = DM_Z};
  PetscInt size[3], dof;
  Mat      F;
  DM       other;
  Vec      field, spectrum, back;

  PetscFunctionBegin;
  PetscCall(DMPencilGetSizes(dm, size, &dof));
  const PetscInt constructor = RandomBelow(random, 4);
  choice.pairs               = constructor && !PetscDefined(USE_COMPLEX) && dof % 2 == 0 && RandomBelow(random, 3);
  for (int axis = 0; constructor && axis < 3; axis++) {
    choice.kinds[axis] = (DMPencilTransform)(RandomBelow(random, 8) % 6 * (RandomBelow(random, 4) > 0));
    if (choice.kinds[axis] == DM_PENCIL_TRANSFORM_COSINE_VERTEX && size[axis] == 1)
      choice.kinds[axis] = DM_PENCIL_TRANSFORM_NONE;
  }
  if (constructor > 1) choice.spectrum = (DMDirection)RandomBelow(random, 3);
  choice.dealias = (PetscBool)(constructor == 3);
  PetscCall(DMPencilGetAligned(dm, (DMDirection)RandomBelow(random, 3), &other));
  if (constructor > 1)
    PetscCall(DMPencilCreateAlignedTransform(other, choice.kinds, choice.pairs, choice.spectrum, choice.dealias, &F));
  else
    PetscCall(constructor ? DMPencilCreateTransform(other, choice.kinds, choice.pairs, &F)
                          : DMPencilCreateFFT(other, &F));
  PetscCall(MatCreateVecs(F, &field, &spectrum));
  PetscCall(VecDuplicate(field, &back));
  PetscCall(FillField(constructor > 1 ? other : dm, field, 0, 0));
  PetscCall(MatMult(F, field, spectrum));
  PetscCall(MatSolve(F, spectrum, back));
  PetscCall(ExpectFilled(field, 0, "The input"));
  if (choice.dealias) PetscCall(ExpectSameSpectrum(F, back, spectrum));
  else PetscCall(ExpectFilled(back, 0, "The inverse"));
  if (size[0] * size[1] * size[2] < 3000) PetscCall(ExpectSpectrum(dm, F, &choice, spectrum));

  PetscCall(DMPencilGetAligned(dm, (DMDirection)RandomBelow(random, 3), &other));
  PetscCall(VecDestroy(&field));
  PetscCall(CreateEitherVector(other, random, &field));
  PetscCall(FillField(other, field, 0, 0));
  PetscCall(ExpectSameSpectrum(F, field, spectrum));
  PetscCall(FillField(other, field, 1, 0));
  PetscCall(DMPencilFFTInverse(F, spectrum, field));
  if (choice.dealias) PetscCall(ExpectSameSpectrum(F, field, spectrum));
  else PetscCall(ExpectFilled(field, 0, "The inverse into other pencils"));
  for (Vec *each = (Vec[]){field, spectrum, back, NULL}; *each; each++) PetscCall(VecDestroy(each));
  PetscCall(MatDestroy(&F));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The square of the highest wave that 8 of 12 points keep is a constant, and a wave that must not come back as another. */
static PetscErrorCode CheckAliasing(void)
{
  const DMPencilTransform kinds[3] = {DM_PENCIL_TRANSFORM_FOURIER, DM_PENCIL_TRANSFORM_FOURIER,
                                      DM_PENCIL_TRANSFORM_FOURIER};
  DM                      dm;
  Mat                     F;
  Vec                     field, spectrum;
  Shape3                  shape;
  PetscScalar            *values;
  PetscInt                point[4], place;
  PetscReal               error;

  PetscFunctionBegin;
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){12, 12, 12}, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilCreateAlignedTransform(dm, kinds, PETSC_FALSE, DM_Z, PETSC_TRUE, &F));
  PetscCall(MatCreateVecs(F, &field, &spectrum));
  PetscCall(GetShape(dm, false, &shape));
  PetscCall(VecGetArray(field, &values));
  for (PetscInt i = 0; GetUnknown(&shape, i, point, &place); i++)
    values[place] = PetscCosReal(PETSC_PI / 2 * (PetscReal)(point[0] - point[1] + point[2]));
  PetscCall(VecRestoreArray(field, &values));
  for (int round = 0; round < 2; round++) {
    if (round) PetscCall(VecPointwiseMult(field, field, field));
    PetscCall(MatMult(F, field, spectrum));
    PetscCall(MatSolve(F, spectrum, field));
  }
  PetscCall(VecShift(field, -0.5));
  PetscCall(LargestMagnitude(field, &error));
  Expect(error < 100 * PETSC_MACHINE_EPSILON, "Aliasing of %g", (double)error);
  PetscCall(VecDestroy(&field));
  PetscCall(VecDestroy(&spectrum));
  PetscCall(MatDestroy(&F));
  PetscCall(DMDestroy(&dm));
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
    DM     dm;

    PetscCall(CreateSolverPencils(&random, seed, &dm));
    PetscCall(CheckTransform(dm, &random));
    PetscCall(DMDestroy(&dm));
  }
  PetscCall(CheckAliasing());
  return FinishChecks();
}
