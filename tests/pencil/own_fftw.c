/* A program that uses FFTW itself, and cleans it up while our transform lives. Neither disturbs the other. */
#include "support/pencils.h"

#ifdef NODEAWARE_FFTW
  #include "pencil/fft/fftw.h"

static PetscErrorCode ExpectRoundTrip(Mat F)
{
  Vec       field, spectrum, back;
  PetscReal error, norm;

  PetscCall(MatCreateVecs(F, &field, &spectrum));
  PetscCall(VecDuplicate(field, &back));
  PetscCall(VecSetRandom(field, NULL));
  PetscCall(MatMult(F, field, spectrum));
  PetscCall(MatSolve(F, spectrum, back));
  PetscCall(VecAXPY(back, -1, field));
  PetscCall(VecNorm(field, NORM_2, &norm));
  PetscCall(VecNorm(back, NORM_2, &error));
  Expect(error < 100 * PETSC_MACHINE_EPSILON * norm, "The round trip is off by %g", (double)error);
  PetscCall(VecDestroy(&field));
  PetscCall(VecDestroy(&spectrum));
  return VecDestroy(&back);
}

/* PETSc's own FFT cleans up when it is destroyed. */
static PetscErrorCode CleanUp(void)
{
  #if PetscDefined(HAVE_FFTW)
  Mat stock;

  PetscCall(MatCreateFFT(PETSC_COMM_SELF, 1, (PetscInt[]){48}, MATFFTW, &stock));
  PetscCall(MatDestroy(&stock));
  #endif
  FFTW(cleanup)();
  return PETSC_SUCCESS;
}

int main(int argc, char **argv)
{
  DM  dm;
  Mat F;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  char *before = FFTW(export_wisdom_to_string)();
  /* Prime lengths bring tables that plans share. */
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){48, 53, 17}, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilCreateFFT(dm, &F));
  char      *after     = FFTW(export_wisdom_to_string)();
  const bool unchanged = !strcmp(before, after);
  free(before);
  free(after);
  PetscCall(CleanUp());
  PetscCall(ExpectRoundTrip(F));
  PetscCall(MatDestroy(&F));
  PetscCall(DMDestroy(&dm));
  Expect(unchanged, "Our plans changed the program's wisdom");
  return FinishChecks();
}
#else
int main(void)
{
  return EXIT_FAILURE;
}
#endif
