static const char help[] = "Short CSR rows of changing length, on arrays that end where the mapped memory ends.\n";

#include <nodeaware.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/matrices.h"
#include "support/paths.h"

enum {
  MAX_ROWS   = 1200,
  MAX_LENGTH = 12,
  ROOM_BYTES = 1 << 20,
  ROUNDINGS  = 200
};

typedef enum {
  STARTS,
  COLUMNS,
  VALUES,
  INPUT,
  OUTPUT,
  ROOMS
} Room;

static char *ends[ROOMS];

static PetscErrorCode MapRooms(void)
{
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);

  for (int room = 0; room < ROOMS; room++) {
    char *memory = mmap(NULL, ROOM_BYTES + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    Expect(memory != MAP_FAILED && !mprotect(memory + ROOM_BYTES, page, PROT_NONE), "Cannot map a guarded array");
    ends[room] = memory + ROOM_BYTES;
  }
  return PETSC_SUCCESS;
}

#define AtEndOf(room, type, count) ((type *)ends[room] - (count))

typedef struct {
  PetscInt     rows, *starts, *columns;
  PetscScalar *values;
} Arrays;

/* Square. Its last rows are the shortest, so that a lane which ran on would leave the arrays. */
static Arrays DrawArrays(Random *random)
{
  const PetscInt rows = 2 * MAX_LENGTH + RandomBelow(random, RandomBelow(random, 2) ? 40 : MAX_ROWS);
  const PetscInt most = 1 + RandomBelow(random, MAX_LENGTH), step = rows / MAX_LENGTH, tail = RandomBelow(random, 8);
  Arrays         arrays = {.rows = rows, .starts = AtEndOf(STARTS, PetscInt, rows + 1)};

  arrays.starts[0] = 0;
  for (PetscInt row = 0; row < rows; row++)
    arrays.starts[row + 1] = arrays.starts[row] + (row ? RandomBelow(random, row < rows - tail ? most + 1 : 2) : 1);
  arrays.columns = AtEndOf(COLUMNS, PetscInt, arrays.starts[rows]);
  arrays.values  = AtEndOf(VALUES, PetscScalar, arrays.starts[rows]);
  for (PetscInt row = 0; row < rows; row++) {
    for (PetscInt entry = arrays.starts[row + 1] - 1, column = rows; entry >= arrays.starts[row]; entry--) {
      arrays.columns[entry] = column -= 1 + RandomBelow(random, step);
      arrays.values[entry]  = RandomBelow(random, 200) ? RandomSigned(random) : NAN;
    }
  }
  return arrays;
}

/* The tuned kernels take the entries in order, and round each once. */
static PetscErrorCode FuseByHand(Arrays arrays, bool transposed, Vec x, Vec y)
{
  const PetscScalar *in;
  PetscScalar       *out;

  PetscCall(VecGetArrayRead(x, &in));
  PetscCall(VecGetArray(y, &out));
  for (PetscInt row = 0; row < arrays.rows; row++) {
    for (PetscInt entry = arrays.starts[row]; entry < arrays.starts[row + 1]; entry++) {
      const PetscInt from = transposed ? row : arrays.columns[entry], to = transposed ? arrays.columns[entry] : row;

      out[to] = fma(PetscRealPart(arrays.values[entry]), PetscRealPart(in[from]), PetscRealPart(out[to]));
    }
  }
  PetscCall(VecRestoreArray(y, &out));
  return VecRestoreArrayRead(x, &in);
}

static PetscErrorCode CheckProduct(Arrays arrays, Mat A, Mat others[3], bool transposed, bool adds, Vec x, Vec y)
{
  const char *what = transposed ? "transposed short rows" : "short rows";
  Vec         expected;

  PetscFunctionBegin;
  PetscCall(VecDuplicate(y, &expected));
  /* Ours, then AIJ, the reference, and the packed copy. */
  for (int i = -1; i < 3; i++) {
    Mat B   = i < 0 ? A : others[i];
    Vec out = i < 0 ? y : expected;

    PetscCall(FillRandomly(out, 5));
    if (adds) PetscCall((transposed ? MatMultTransposeAdd : MatMultAdd)(B, x, out, out));
    else PetscCall((transposed ? MatMultTranspose : MatMult)(B, x, out));
    if (i >= 0) PetscCall(ExpectElements(y, expected, i < 2 ? ROUNDINGS : 0, what));
  }
  if (HasTunedKernels()) {
    PetscCall(adds ? FillRandomly(expected, 5) : VecZeroEntries(expected));
    PetscCall(FuseByHand(arrays, transposed, x, expected));
    PetscCall(ExpectElements(y, expected, 0, what));
  }
  PetscCall(VecDestroy(&expected));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckSeed(uint64_t seed)
{
  Random         random = {seed};
  const Arrays   arrays = DrawArrays(&random);
  const PetscInt rows   = arrays.rows;
  Mat            A, others[3];
  Vec            x, y;

  PetscFunctionBegin;
  PetscCall(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, rows, rows, arrays.starts, arrays.columns, arrays.values, &A));
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &others[0]));
  PetscCall(ConvertWith(A, KERNELS_REFERENCE, "csr", &others[1]));
  PetscCall(ConvertWith(A, KERNELS_BEST, "sorted", &others[2]));
  /* In place it stays on the lent arrays, which the automatic format never packs. */
  PetscCall(MatConvert(A, MATDISTDIAG, MAT_INPLACE_MATRIX, &A));
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, rows, AtEndOf(INPUT, PetscScalar, rows), &x));
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, rows, AtEndOf(OUTPUT, PetscScalar, rows), &y));
  PetscCall(FillRandomly(x, seed));
  AtEndOf(INPUT, PetscScalar, rows)[RandomBelow(&random, rows)] = NAN;
  AtEndOf(INPUT, PetscScalar, rows)[RandomBelow(&random, rows)] = INFINITY;
  for (int form = 0; form < 4; form++) PetscCall(CheckProduct(arrays, A, others, form / 2, form % 2, x, y));

  const PetscScalar *values;
  PetscCall(MatSeqAIJGetArrayRead(A, &values));
  Expect(values == arrays.values, "The matrix has left the guarded arrays");
  PetscCall(MatSeqAIJRestoreArrayRead(A, &values));
  for (int i = 0; i < 3; i++) PetscCall(MatDestroy(&others[i]));
  PetscCall(MatDestroy(&A));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(MapRooms());
  for (uint64_t seed = 0; seed < 300; seed++) PetscCall(CheckSeed(seed));
  return FinishChecks();
}
