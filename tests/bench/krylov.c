static const char help[] = "Times GMRES's VecMDot() and VecMAXPY() with 30 vectors, stock beside -nodeaware.\n";

#include <nodeaware.h>

#include "support/matrices.h"
#include "support/timing.h"

enum {
  BASIS  = 30,
  ROUNDS = 7
};

typedef struct {
  Vec         x, *vectors;
  PetscScalar factors[BASIS], dots[BASIS];
} Basis;

static PetscErrorCode Dots(void *context)
{
  Basis *basis = context;

  return VecMDot(basis->x, BASIS, basis->vectors, basis->dots);
}

static PetscErrorCode Update(void *context)
{
  Basis *basis = context;

  return VecMAXPY(basis->x, BASIS, basis->factors, basis->vectors);
}

/* PETSc lays the duplicates of a plain vector end to end. Those of a ghosted one are separate. */
static PetscErrorCode CreateBasis(PetscInt length, bool is_ghosted, Basis *basis)
{
  PetscCall(is_ghosted ? VecCreateGhost(PETSC_COMM_WORLD, length, PETSC_DETERMINE, 0, NULL, &basis->x)
                       : VecCreateMPI(PETSC_COMM_WORLD, length, PETSC_DETERMINE, &basis->x));
  PetscCall(VecDuplicateVecs(basis->x, BASIS, &basis->vectors));
  PetscCall(FillRandomly(basis->x, BASIS));
  for (int i = 0; i < BASIS; i++) {
    PetscCall(FillRandomly(basis->vectors[i], (uint64_t)i));
    basis->factors[i] = 1e-3;
  }
  return PETSC_SUCCESS;
}

int main(int argc, char **argv)
{
  const PetscInt lengths[] = {4096, 80000, 1 << 20};
  enum {
    CASES = 2 * PETSC_STATIC_ARRAY_LENGTH(lengths)
  };
  Basis bases[CASES][2];

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  /* Vectors that are made before the library starts stay PETSc's. */
  for (int i = 0; i < CASES; i++) PetscCall(CreateBasis(lengths[i / 2], i % 2, &bases[i][0]));
  PetscCall(PetscOptionsSetValue(NULL, "-nodeaware", NULL));
  PetscCall(NodeAwareInitializePackage());
  for (int i = 0; i < CASES; i++) {
    Contender runs[4];

    PetscCall(CreateBasis(lengths[i / 2], i % 2, &bases[i][1]));
    for (int k = 0; k < 4; k++) runs[k] = (Contender){k < 2 ? Dots : Update, &bases[i][k % 2], 0};
    PetscCall(TimeContenders(PETSC_COMM_WORLD, runs, 4, ROUNDS, 0.02));
    for (int k = 0; k < 4; k += 2)
      PetscCall(Report("stock", runs[k].seconds, runs[k + 1].seconds, "%s, %d a rank%s", k ? "VecMAXPY" : "VecMDot",
                       (int)lengths[i / 2], i % 2 ? ", ghosted" : ""));
    for (int k = 0; k < 2; k++) {
      PetscCall(VecDestroyVecs(BASIS, &bases[i][k].vectors));
      PetscCall(VecDestroy(&bases[i][k].x));
    }
  }
  return PetscFinalize();
}
