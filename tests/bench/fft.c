static const char help[] = "The real forward transform of a pencil DM beside FFTW-MPI's, with measured plans and\n"
                           "transposed output.  -size N\n";

#include "support/pencils.h"
#include "support/timing.h"

#if defined(NODEAWARE_FFTW_MPI) && !PetscDefined(USE_COMPLEX)
  #include <fftw3-mpi.h>

typedef struct {
  Mat F;
  Vec field, spectrum;
} Ours;

static PetscErrorCode Forward(void *context)
{
  const Ours *ours = context;

  return MatMult(ours->F, ours->field, ours->spectrum);
}

static PetscErrorCode RunFftw(void *plan)
{
  fftw_execute(plan);
  return PETSC_SUCCESS;
}

static PetscErrorCode Compare(PetscInt size)
{
  ptrdiff_t planes, first_plane, rows, first_row;
  Ours      ours;
  DM        dm;

  PetscFunctionBegin;
  const size_t  length = (size_t)fftw_mpi_local_size_3d_transposed(size, size, size / 2 + 1, PETSC_COMM_WORLD, &planes,
                                                                   &first_plane, &rows, &first_row);
  double       *points = fftw_alloc_real(2 * length);
  fftw_complex *modes  = fftw_alloc_complex(length);
  fftw_plan     plan   = fftw_mpi_plan_dft_r2c_3d(size, size, size, points, modes, PETSC_COMM_WORLD,
                                                  FFTW_MEASURE | FFTW_MPI_TRANSPOSED_OUT);
  for (size_t i = 0; i < 2 * length; i++) points[i] = (double)(i % 17);

  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){size, size, size}, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMSetFromOptions(dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilCreateFFT(dm, &ours.F));
  PetscCall(MatCreateVecs(ours.F, &ours.field, &ours.spectrum));
  PetscCall(VecSetRandom(ours.field, NULL));
  Contender runs[] = {{RunFftw, plan, 0}, {Forward, &ours, 0}};
  PetscCall(TimeContenders(PETSC_COMM_WORLD, runs, 2, 9, 0.05));
  PetscCall(Report("FFTW-MPI", runs[0].seconds, runs[1].seconds, "%d^3", (int)size));
  PetscCall(VecDestroy(&ours.field));
  PetscCall(VecDestroy(&ours.spectrum));
  PetscCall(MatDestroy(&ours.F));
  PetscCall(DMDestroy(&dm));
  fftw_destroy_plan(plan);
  fftw_free(points);
  fftw_free(modes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CompareAll(void)
{
  PetscInt  sizes[] = {256, 192, 128, 64}, count = 4;
  PetscBool given;

  PetscCall(PetscOptionsGetInt(NULL, NULL, "-size", sizes, &given));
  fftw_mpi_init();
  for (PetscInt i = 0; i < (given ? 1 : count); i++) PetscCall(Compare(sizes[i]));
  return PETSC_SUCCESS;
}
#else
static PetscErrorCode CompareAll(void)
{
  return PetscPrintf(PETSC_COMM_WORLD, "The FFT benchmark needs FFTW-MPI and real scalars\n");
}
#endif

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(CompareAll());
  return PetscFinalize();
}
