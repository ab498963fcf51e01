#include "support/plate.h"

#include "support/matrices.h"

enum {
  CORNERS   = 3,
  MOST_ROWS = 2 * CORNERS
};

PetscErrorCode PlateFromOptions(Plate *plate)
{
  static const char *const names[] = {"diffusion", "transport", "elasticity", "fields", "phases", "saddle"};
  PetscInt                 physics = PLATE_DIFFUSION;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetEList(NULL, NULL, "-physics", names, PETSC_STATIC_ARRAY_LENGTH(names), &physics, NULL));
  *plate = (Plate){.physics = (Physics)physics, .size = 50, .scale = 1, .material = 0.3, .body = 1, .body_x = 0.3};
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-size", &plate->size, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-pocket", &plate->pocket, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-scale", &plate->scale, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-material", &plate->material, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-mass", &plate->mass, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-body", &plate->body, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-body_x", &plate->body_x, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-penalty", &plate->penalty, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-neumann", &plate->neumann, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-keep_columns", &plate->keep_columns, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-shuffled", &plate->shuffled, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-field_major", &plate->field_major, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscInt FieldCount(const Plate *plate)
{
  return plate->physics >= PLATE_ELASTICITY ? 2 : 1;
}

/* The stride is prime, and so gives each point another number. */
static PetscInt NumberOf(const Plate *plate, PetscInt point)
{
  const int64_t count = (int64_t)plate->size * plate->size;

  return plate->shuffled ? (PetscInt)((int64_t)point * 104729 % count) : point;
}

static PetscErrorCode FindRow(Mat A, const Plate *plate, PetscInt point, PetscInt field, PetscInt *row)
{
  const PetscInt  fields = FieldCount(plate);
  const PetscInt *ranges;

  *row = NumberOf(plate, point) * fields;
  PetscCall(MatGetOwnershipRanges(A, &ranges));
  while (ranges[1] <= *row) ranges++;
  if (plate->field_major) *row = ranges[0] + (*row - ranges[0] + field * (ranges[1] - ranges[0])) / fields;
  else *row += field;
  return PETSC_SUCCESS;
}

static bool IsOnEdge(const Plate *plate, PetscInt point)
{
  const PetscInt i = point % plate->size, j = point / plate->size;

  return !i || !j || i == plate->size - 1 || j == plate->size - 1;
}

static void Locate(const Plate *plate, PetscInt point, PetscReal place[2])
{
  const PetscInt steps[2] = {point % plate->size, point / plate->size};
  Random         random   = {(uint64_t)point};

  for (int axis = 0; axis < 2; axis++)
    place[axis] = ((PetscReal)steps[axis] + (IsOnEdge(plate, point) ? 0 : 0.2 * RandomSigned(&random))) /
                  (PetscReal)(plate->size - 1);
}

typedef struct {
  PetscReal area, gradients[CORNERS][2], middle[2];
} Element;

static Element Measure(const Plate *plate, const PetscInt points[])
{
  PetscReal at[CORNERS][2];
  Element   element = {0};

  for (int i = 0; i < CORNERS; i++) Locate(plate, points[i], at[i]);
  element.area = ((at[1][0] - at[0][0]) * (at[2][1] - at[0][1]) - (at[2][0] - at[0][0]) * (at[1][1] - at[0][1])) / 2;
  for (int i = 0; i < CORNERS; i++) {
    const PetscReal *next = at[(i + 1) % CORNERS], *last = at[(i + 2) % CORNERS];

    element.gradients[i][0] = (next[1] - last[1]) / (2 * element.area);
    element.gradients[i][1] = (last[0] - next[0]) / (2 * element.area);
    for (int axis = 0; axis < 2; axis++) element.middle[axis] += at[i][axis] / CORNERS;
  }
  return element;
}

/* Between field f at corner i and field g at corner j, for a unit area. */
static PetscReal Couple(const Plate *plate, const Element *element, int i, int f, int j, int g)
{
  const PetscReal *test = element->gradients[i], *trial = element->gradients[j];
  const PetscReal  stiffness = test[0] * trial[0] + test[1] * trial[1], mass = (i == j ? 2.0 : 1.0) / 12;
  const PetscReal  wind[2] = {2 * (element->middle[1] - 0.5), 0.7 - element->middle[0]}, nu = plate->material;
  const PetscReal  along = wind[0] * trial[0] + wind[1] * trial[1], width = 1.4 / (PetscReal)plate->size;
  const PetscReal  delay = 1 / PetscHypotReal(2 * PetscHypotReal(wind[0], wind[1]) / width, 12 * nu / (width * width));

  switch (plate->physics) {
  case PLATE_TRANSPORT:
    return nu * stiffness + along * (1.0 / CORNERS + delay * (wind[0] * test[0] + wind[1] * test[1]));
  case PLATE_ELASTICITY:
    return (f == g) * stiffness + test[g] * trial[f] + 2 * nu / (1 - 2 * nu) * test[f] * trial[g];
  case PLATE_FIELDS:
    return f == g ? stiffness + mass : stiffness / 2;
  case PLATE_PHASES:
    return f == g ? mass : f ? 50 * mass - 1e-2 * stiffness : 2.5e-6 * stiffness;
  case PLATE_SADDLE:
    return f && g ? 0 : f || g ? mass : stiffness;
  default:
    return stiffness + plate->mass * mass;
  }
}

static bool IsFixed(const Plate *plate, PetscInt point)
{
  if (plate->neumann || plate->penalty != 0 || plate->physics >= PLATE_FIELDS) return false;
  return plate->physics == PLATE_TRANSPORT ? IsOnEdge(plate, point) : point % plate->size == 0;
}

static PetscErrorCode AddElement(Mat A, const Plate *plate, const PetscInt points[], bool is_empty)
{
  const Element   element = Measure(plate, points);
  const int       fields = (int)FieldCount(plate), count = CORNERS * fields;
  const PetscReal factor =
      (is_empty ? 0 : plate->scale) * element.area *
      (PetscHypotReal(element.middle[0] - plate->body_x, element.middle[1] - 0.5) < 0.2 ? plate->body : 1);
  PetscInt    rows[MOST_ROWS], first, end;
  PetscScalar values[MOST_ROWS];

  PetscFunctionBegin;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (int k = 0; k < count; k++) PetscCall(FindRow(A, plate, points[k / fields], k % fields, &rows[k]));
  for (int k = 0; k < count; k++) {
    const PetscInt point = points[k / fields];

    if (rows[k] < first || rows[k] >= end) continue;
    for (int m = 0; m < count; m++) {
      const PetscInt other = points[m / fields];

      values[m] = factor * Couple(plate, &element, k / fields, k % fields, m / fields, m % fields);
      if (IsOnEdge(plate, point) && IsOnEdge(plate, other)) values[m] += plate->penalty * (k == m ? 2 : 1);
      if (IsFixed(plate, point) || (IsFixed(plate, other) && !plate->keep_columns)) values[m] = 0;
    }
    PetscCall(MatSetValues(A, 1, &rows[k], count, rows, values, ADD_VALUES));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Also for a point that has only empty cells. */
static PetscErrorCode FillEmptyRows(Mat A)
{
  PetscScalar *values;
  PetscInt     count;
  Vec          sizes;

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(A, NULL, &sizes));
  PetscCall(MatGetRowMaxAbs(A, sizes, NULL));
  PetscCall(VecGetLocalSize(sizes, &count));
  PetscCall(VecGetArray(sizes, &values));
  for (PetscInt row = 0; row < count; row++) values[row] = values[row] == 0;
  PetscCall(VecRestoreArray(sizes, &values));
  PetscCall(MatDiagonalSet(A, sizes, ADD_VALUES));
  PetscCall(VecDestroy(&sizes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SetPlateValues(Mat A, Plate plate)
{
  const PetscInt n = plate.size, low = n / 4, high = low + plate.pocket;

  PetscFunctionBegin;
  PetscCall(MatZeroEntries(A));
  for (PetscInt point = 0; point < n * (n - 1); point++) {
    const PetscInt i = point % n, j = point / n,
                   corners[] = {point, point + 1, point + n + 1, point + n, point, point + 1};
    const PetscInt turn      = RandomBelow(&(Random){(uint64_t)point + 99}, 2),
                   gap       = PetscMax(PetscMax(low - i, i - high + 1), PetscMax(low - j, j - high + 1));

    if (i == n - 1) continue;
    for (int half = 0; half < 2; half++)
      PetscCall(AddElement(A, &plate, &corners[turn + 2 * half], plate.pocket && gap > 0 && gap <= 2));
  }
  PetscCall(Assemble(A));
  PetscCall(FillEmptyRows(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreatePlate(MPI_Comm comm, Plate plate, Mat *A)
{
  const PetscInt fields = FieldCount(&plate), width = 9 * fields;
  PetscInt       count = PETSC_DECIDE, total = plate.size * plate.size;

  PetscFunctionBegin;
  PetscCall(PetscSplitOwnership(comm, &count, &total));
  PetscCall(MatCreate(comm, A));
  PetscCall(MatSetSizes(*A, count * fields, count * fields, PETSC_DETERMINE, PETSC_DETERMINE));
  if (plate.physics == PLATE_ELASTICITY && !plate.field_major) PetscCall(MatSetBlockSize(*A, fields));
  PetscCall(MatSetFromOptions(*A));
  PetscCall(MatSeqAIJSetPreallocation(*A, width, NULL));
  PetscCall(MatMPIAIJSetPreallocation(*A, width, NULL, width, NULL));
  PetscCall(MatSetUp(*A));
  PetscCall(SetPlateValues(*A, plate));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode GetPlateCoordinates(Mat A, Plate plate, PetscInt *count, PetscReal **coordinates)
{
  const PetscInt fields = FieldCount(&plate);
  PetscInt       first, end;

  PetscFunctionBegin;
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  *count = (end - first) / fields;
  PetscCall(PetscMalloc1(2 * *count, coordinates));
  for (PetscInt point = 0; point < plate.size * plate.size; point++) {
    const PetscInt own = NumberOf(&plate, point) - first / fields;

    if (own >= 0 && own < *count) Locate(&plate, point, *coordinates + 2 * (size_t)own);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
