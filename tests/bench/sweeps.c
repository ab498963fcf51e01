static const char help[] =
    "Times MatSolve(), MatSOR() and the products of one system, stock beside -nodeaware.\n"
    "-f FILE reads it from PETSc's binary format, with -block_size and -name; otherwise it is a stencil.\n"
    "-only WORD selects cases.\n";

#include <nodeaware.h>
#include <petscksp.h>

#include "support/matrices.h"
#include "support/timing.h"

enum {
  ROUNDS       = 7,
  USES_TO_PACK = 50
};

#define TURN_SECONDS 0.03

typedef enum {
  AS_AIJ,
  AS_BAIJ,
  AS_SBAIJ,
  STORAGES
} Storage;

typedef struct {
  const char *name, *preconditioner; /* with none, the case is a product */
  Storage     storage;
  bool        transposed, needs_blocks, needs_single_numbers;
} Case;

static const Case cases[] = {
    {"product", .storage = AS_AIJ},
    {"transposed", .transposed = true},
    {"ILU", .preconditioner = PCILU},
    {"ICC", .preconditioner = PCICC},
    {"SOR", .preconditioner = PCSOR},
    {"point-block Jacobi", PCPBJACOBI, .needs_blocks = true},
    {"BAIJ product", .storage = AS_BAIJ, .needs_blocks = true},
    {"BAIJ ILU", PCILU, AS_BAIJ, .needs_blocks = true},
    {"BAIJ SOR", PCSOR, AS_BAIJ, .needs_blocks = true},
    {"SBAIJ product", .storage = AS_SBAIJ},
    {"SBAIJ ICC", PCICC, .storage = AS_SBAIJ},
    {"SBAIJ SOR", PCSOR, AS_SBAIJ, .needs_single_numbers = true},
};

typedef struct {
  Mat  A;
  PC   pc;
  Vec  x, y;
  bool transposed;
} Task;

static PetscErrorCode Run(void *context)
{
  const Task *task = context;

  if (task->pc) return PCApply(task->pc, task->x, task->y);
  return (task->transposed ? MatMultTranspose : MatMult)(task->A, task->x, task->y);
}

/* Each rank's diagonal block, which is what block Jacobi solves with. A file's matrix is taken to be symmetric. */
static PetscErrorCode CreateBlocks(const char path[], PetscInt block_size, Mat blocks[STORAGES])
{
  const PetscInt points = block_size > 1 ? 300 : 600;
  PetscViewer    file;
  Mat            A, own;

  PetscFunctionBegin;
  if (*path) {
    PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_READ, &file));
    PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
    PetscCall(MatSetBlockSize(A, block_size));
    PetscCall(MatLoad(A, file));
    PetscCall(PetscViewerDestroy(&file));
  } else
    PetscCall(CreateStencil(PETSC_COMM_WORLD, (Stencil){{points, points, 1}, block_size, .symmetric = PETSC_TRUE}, &A));
  if (!*path) PetscCall(MatShift(A, (PetscReal)(5 * block_size)));
  PetscCall(MatGetDiagonalBlock(A, &own));
  PetscCall(MatDuplicate(own, MAT_COPY_VALUES, &blocks[AS_AIJ]));
  PetscCall(MatDestroy(&A));
  PetscCall(MatSetBlockSize(blocks[AS_AIJ], block_size));
  PetscCall(MatSetOption(blocks[AS_AIJ], MAT_SYMMETRIC, PETSC_TRUE));
  PetscCall(MatConvert(blocks[AS_AIJ], MATSEQBAIJ, MAT_INITIAL_MATRIX, &blocks[AS_BAIJ]));
  PetscCall(MatConvert(blocks[AS_AIJ], MATSEQSBAIJ, MAT_INITIAL_MATRIX, &blocks[AS_SBAIJ]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateTask(const Case *chosen, Mat A, Task *task)
{
  PetscFunctionBegin;
  *task = (Task){.A = A, .transposed = chosen->transposed};
  PetscCall(MatCreateVecs(A, &task->x, &task->y));
  PetscCall(FillRandomly(task->x, 1));
  if (chosen->preconditioner) {
    PetscCall(PCCreate(PETSC_COMM_SELF, &task->pc));
    PetscCall(PCSetType(task->pc, chosen->preconditioner));
    PetscCall(PCSetOperators(task->pc, A, A));
    PetscCall(PCSetFromOptions(task->pc));
  }
  for (int use = 0; use < USES_TO_PACK; use++) PetscCall(Run(task));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyTask(Task *task)
{
  PetscCall(PCDestroy(&task->pc));
  PetscCall(VecDestroy(&task->x));
  return VecDestroy(&task->y);
}

/* A transposed product is also held against our plain one. Its matrix is made unsymmetric, or they would be the same. */
static PetscErrorCode Time(const char system[], const Case *chosen, Mat blocks[2][STORAGES])
{
  Task      tasks[3];
  Contender contenders[3] = {0};
  const int count         = chosen->transposed ? 3 : 2;
  Mat       ours          = blocks[1][chosen->storage];
  Vec       scales;

  PetscFunctionBegin;
  if (chosen->transposed) {
    PetscCall(MatDuplicate(ours, MAT_COPY_VALUES, &ours));
    PetscCall(MatCreateVecs(ours, &scales, NULL));
    PetscCall(FillRandomly(scales, 2));
    PetscCall(MatDiagonalScale(ours, scales, NULL));
    PetscCall(VecDestroy(&scales));
  }
  for (int i = 0; i < count; i++) {
    PetscCall(CreateTask(i < 2 ? chosen : &cases[0], i ? ours : blocks[0][chosen->storage], &tasks[i]));
    contenders[i] = (Contender){.run = Run, .context = &tasks[i]};
  }
  PetscCall(TimeContenders(PETSC_COMM_WORLD, contenders, count, ROUNDS, TURN_SECONDS));
  for (int peer = 0; peer < count; peer += 2)
    PetscCall(Report(peer ? "our product" : "stock", contenders[peer].seconds, contenders[1].seconds, "%s, %s", system,
                     chosen->name));
  for (int i = 0; i < count; i++) PetscCall(DestroyTask(&tasks[i]));
  if (chosen->transposed) PetscCall(MatDestroy(&ours));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  char     path[PETSC_MAX_PATH_LEN] = "", name[64] = "stencil", only[64] = "";
  PetscInt block_size = 1;
  Mat      blocks[2][STORAGES];

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-f", path, sizeof(path), NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-name", name, sizeof(name), NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-only", only, sizeof(only), NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-block_size", &block_size, NULL));
  /* Matrices that are made before the library starts stay PETSc's. */
  PetscCall(CreateBlocks(path, block_size, blocks[0]));
  PetscCall(PetscOptionsSetValue(NULL, "-nodeaware", NULL));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(CreateBlocks(path, block_size, blocks[1]));
  for (const Case *chosen = cases; chosen < cases + PETSC_STATIC_ARRAY_LENGTH(cases); chosen++)
    if (!(block_size > 1 ? chosen->needs_single_numbers : chosen->needs_blocks) && strstr(chosen->name, only))
      PetscCall(Time(name, chosen, blocks));
  for (int i = 0; i < 2 * STORAGES; i++) PetscCall(MatDestroy(&blocks[i / STORAGES][i % STORAGES]));
  return PetscFinalize();
}
