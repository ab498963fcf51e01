static const char help[] = "Seeded random transforms against direct sums, and line solves against their residuals.\n"
                           "  -seeds N  -first_seed N\n";

#include <complex.h>

#include "support/pencils.h"

typedef double _Complex Number;

/* The field's value at a natural index. */
static double Value(PetscInt index, uint64_t salt)
{
  Random random = {(uint64_t)index * 16 + salt};

  return RandomSigned(&random);
}

static PetscScalar ScalarAt(PetscInt index, uint64_t salt)
{
#if PetscDefined(USE_COMPLEX)
  return PetscCMPLX((PetscReal)Value(index, salt), (PetscReal)Value(index, salt + 8));
#else
  return (PetscReal)Value(index, salt);
#endif
}

static PetscErrorCode Fill(Vec v, uint64_t salt, PetscReal shift)
{
  DM           dm;
  Shape3       shape;
  PetscScalar *values;
  PetscInt     point[4], place;

  PetscCall(VecGetDM(v, &dm));
  PetscCall(GetShape(dm, false, &shape));
  PetscCall(VecGetArray(v, &values));
  for (PetscInt i = 0; GetUnknown(&shape, i, point, &place); i++)
    values[place] = ScalarAt(NaturalIndex(&shape, point), salt) + shift;
  return VecRestoreArray(v, &values);
}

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

static PetscErrorCode ExpectSpectrum(DM dm, Mat F, const DMPencilTransform kinds[3], bool pairs, Vec spectrum)
{
  DM                 modes;
  Shape3             grid, shape;
  const PetscReal   *wavenumbers[3];
  const PetscScalar *values;
  PetscInt           mode[4], place;
  bool               halved = pairs || PetscDefined(USE_COMPLEX);

  PetscFunctionBegin;
  PetscCall(DMPencilFFTGetSpectrumDM(F, &modes));
  PetscCall(GetShape(dm, false, &grid));
  PetscCall(GetShape(modes, false, &shape));
  for (int axis = 0; axis < 3; axis++) {
    const bool halves = !halved && kinds[axis] == DM_PENCIL_TRANSFORM_FOURIER;

    PetscCall(DMPencilFFTGetWavenumbers(F, (DMDirection)axis, &wavenumbers[axis]));
    Expect(shape.size[axis] == (halves ? grid.size[axis] / 2 + 1 : grid.size[axis]), "Wrong count of modes");
    Expect(kinds[axis] != DM_PENCIL_TRANSFORM_FOURIER ||
               2 * PetscAbsReal(wavenumbers[axis][shape.size[axis] - 1]) <= grid.size[axis],
           "An aliased wavenumber");
    halved |= halves;
  }
  Expect(shape.count[2] == shape.size[2], "The spectrum is not in Z pencils");
  PetscCall(VecGetArrayRead(spectrum, &values));
  for (PetscInt i = 0; GetUnknown(&shape, i, mode, &place); i++) {
    const bool   splits = pairs || shape.dof > grid.dof;
    const double k[3]   = {wavenumbers[0][mode[0]], wavenumbers[1][mode[1]], wavenumbers[2][mode[2]]};

    if (splits && mode[3] % 2) continue;
    const Number expected = DirectSum(&grid, kinds, k, shape.dof > grid.dof ? mode[3] / 2 : mode[3], pairs);
    Expect(cabs(values[place] + (splits ? I * values[place + 1] : 0) - expected) < 1e5 * PETSC_MACHINE_EPSILON,
           "Mode %d, %d, %d is wrong", (int)mode[0], (int)mode[1], (int)mode[2]);
  }
  PetscCall(VecRestoreArrayRead(spectrum, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectFilled(Vec v, const char what[])
{
  Vec       expected;
  PetscReal error;

  PetscCall(VecDuplicate(v, &expected));
  PetscCall(Fill(expected, 0, 0));
  PetscCall(VecAXPY(expected, -1, v));
  PetscCall(LargestMagnitude(expected, &error));
  Expect(error < 1000 * PETSC_MACHINE_EPSILON, "%s is off by %g", what, (double)error);
  return VecDestroy(&expected);
}

static PetscErrorCode CheckTransform(DM dm, Random *random)
{
  DMPencilTransform kinds[3] = {DM_PENCIL_TRANSFORM_FOURIER, DM_PENCIL_TRANSFORM_FOURIER, DM_PENCIL_TRANSFORM_FOURIER};
  PetscInt          size[3], dof;
  Mat               F;
  Vec               field, spectrum, back;

  PetscFunctionBegin;
  PetscCall(DMPencilGetSizes(dm, size, &dof));
  const bool plain = !RandomBelow(random, 3),
             pairs = !plain && !PetscDefined(USE_COMPLEX) && dof % 2 == 0 && RandomBelow(random, 3);
  for (int axis = 0; !plain && axis < 3; axis++) {
    kinds[axis] = (DMPencilTransform)(RandomBelow(random, 8) % 6 * (RandomBelow(random, 4) > 0));
    if (kinds[axis] == DM_PENCIL_TRANSFORM_COSINE_VERTEX && size[axis] == 1) kinds[axis] = DM_PENCIL_TRANSFORM_NONE;
  }
  PetscCall(plain ? DMPencilCreateFFT(dm, &F) : DMPencilCreateTransform(dm, kinds, (PetscBool)pairs, &F));
  PetscCall(MatCreateVecs(F, &field, &spectrum));
  PetscCall(VecDuplicate(field, &back));
  PetscCall(Fill(field, 0, 0));
  PetscCall(MatMult(F, field, spectrum));
  PetscCall(MatSolve(F, spectrum, back));
  PetscCall(ExpectFilled(field, "The input"));
  PetscCall(ExpectFilled(back, "The inverse"));
  if (size[0] * size[1] * size[2] < 3000) PetscCall(ExpectSpectrum(dm, F, kinds, pairs, spectrum));
  for (Vec *each = (Vec[]){field, spectrum, back, NULL}; *each; each++) PetscCall(VecDestroy(each));
  PetscCall(MatDestroy(&F));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* b = T x for the filled x. Coefficients have the salts 1 to 3, by unknown or else by place along the line. */
static PetscErrorCode MultiplyLines(DM dm, int axis, bool periodic, bool uniform, Vec b)
{
  Shape3       shape;
  PetscScalar *values;
  PetscInt     point[4], place;

  PetscCall(GetShape(dm, false, &shape));
  shape.periodic[axis] = (PetscBool)periodic;
  PetscCall(VecGetArray(b, &values));
  for (PetscInt i = 0; GetUnknown(&shape, i, point, &place); i++) {
    const PetscInt key = uniform ? point[axis] : NaturalIndex(&shape, point);

    values[place] = 0;
    point[axis]--;
    for (int band = 1; band <= 3; band++, point[axis]++)
      if (NaturalIndex(&shape, point) >= 0)
        values[place] +=
            (ScalarAt(key, (uint64_t)band) + (band == 2 ? 5 : 0)) * ScalarAt(NaturalIndex(&shape, point), 0);
  }
  return VecRestoreArray(b, &values);
}

static PetscErrorCode CheckLineSolves(DM dm, int axis, PetscBool periodic)
{
  Vec         *vectors, b;
  PetscScalar *bands[3];
  PetscInt     size[3];

  PetscFunctionBegin;
  PetscCall(DMPencilGetAligned(dm, (DMDirection)axis, &dm));
  PetscCall(DMPencilGetSizes(dm, size, NULL));
  PetscCall(DMCreateGlobalVector(dm, &b));
  PetscCall(VecDuplicateVecs(b, 4, &vectors));
  PetscCall(PetscMalloc3(size[axis], &bands[0], size[axis], &bands[1], size[axis], &bands[2]));
  for (uint64_t band = 0; band < 3; band++) {
    PetscCall(Fill(vectors[band], band + 1, band == 1 ? 5 : 0));
    for (PetscInt k = 0; k < size[axis]; k++) bands[band][k] = ScalarAt(k, band + 1) + (band == 1 ? 5 : 0);
  }
  PetscCall(MultiplyLines(dm, axis, periodic, false, b));
  PetscCall(DMPencilSolveVaryingLines(dm, vectors[0], vectors[1], vectors[2], periodic, b, vectors[3]));
  PetscCall(ExpectFilled(vectors[3], "A solve with varying coefficients"));
  PetscCall(MultiplyLines(dm, axis, periodic, true, b));
  PetscCall(DMPencilSolveLines(dm, bands[0], bands[1], bands[2], periodic, b, b));
  PetscCall(ExpectFilled(b, "A solve in place"));
  bands[1][0] = 0;
  ExpectError(PETSC_ERR_MAT_LU_ZRPVT, DMPencilSolveLines(dm, bands[0], bands[1], bands[2], PETSC_FALSE, b, b));
  PetscCall(PetscFree3(bands[0], bands[1], bands[2]));
  PetscCall(VecDestroyVecs(4, &vectors));
  PetscCall(VecDestroy(&b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt seeds = 10, first = 0;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-seeds", &seeds, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-first_seed", &first, NULL));
  for (PetscInt seed = first; seed < first + seeds; seed++) {
    Random   random = {(uint64_t)seed};
    PetscInt size[3], dof;
    DM       dm;

    PetscCall(CreateRandomPencils(&random, 11, &dm));
    PetscCall(DMPencilGetSizes(dm, size, &dof));
    PetscCall(DMPencilSetSizes(dm, size, PetscMin(dof, 4)));
    PetscCall(DMPencilSetHalo(dm, NULL, NULL, DMDA_STENCIL_BOX, PETSC_FALSE));
    PetscCall(DMPencilSetBackends(dm, (DMPencilBackend)(seed % 6), DM_PENCIL_BACKEND_AUTO));
    PetscCall(DMSetFromOptions(dm));
    PetscCall(DMSetUp(dm));
    PetscCall(CheckLineSolves(dm, (int)RandomBelow(&random, 3), (PetscBool)RandomBelow(&random, 2)));
    PetscCall(CheckTransform(dm, &random));
    PetscCall(DMDestroy(&dm));
  }
  return FinishChecks();
}
