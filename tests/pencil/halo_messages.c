static const char help[] = "Counts what DMPencilUpdateHalos() sends for 1 to 4 fields.\n";

#include <nodeaware.h>

#include "support/check.h"

enum {
  MOST_FIELDS = 4
};

int main(int argc, char **argv)
{
  DM             dm;
  Vec            model, *locals;
  PetscLogDouble sent[MOST_FIELDS];

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){8, 8, 8}, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMPencilSetHalo(dm, (PetscInt[]){1, 1, 1}, (PetscBool[]){PETSC_TRUE, PETSC_TRUE, PETSC_TRUE},
                            DMDA_STENCIL_BOX, PETSC_FALSE));
  PetscCall(DMSetFromOptions(dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMCreateLocalVector(dm, &model));
  PetscCall(VecDuplicateVecs(model, MOST_FIELDS, &locals));
  for (int count = 1; count <= MOST_FIELDS; count++) {
    /* The first calls plan. */
    for (int i = 0; i < 5; i++) PetscCall(DMPencilUpdateHalos(dm, count, locals));
    const PetscLogDouble before = petsc_isend_ct + petsc_send_ct;
    PetscCall(DMPencilUpdateHalos(dm, count, locals));
    sent[count - 1] = petsc_isend_ct + petsc_send_ct - before;
    Expect(sent[0] > 0 && sent[count - 1] == sent[0], "%d fields took %g messages, and one took %g", count,
           sent[count - 1], sent[0]);
  }
  PetscCall(VecDestroyVecs(MOST_FIELDS, &locals));
  PetscCall(VecDestroy(&model));
  PetscCall(DMDestroy(&dm));
  return FinishChecks();
}
