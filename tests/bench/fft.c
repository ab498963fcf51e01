static const char help[] = "A real transform and its inverse beside FFTW's, with a thread for each rank and with MPI.\n"
                           "All plans are measured.  -size N\n";

#include "support/pencils.h"
#include "support/timing.h"

#if defined(NODEAWARE_FFTW_MPI) && !PetscDefined(USE_COMPLEX)
  #include <fftw3-mpi.h>

typedef struct {
  Mat F;
  Vec field, spectrum;
} Ours;

typedef struct {
  double       *points;
  fftw_complex *modes;
  fftw_plan     plans[2];
} Theirs;

static PetscErrorCode RunOurs(void *context)
{
  const Ours *ours = context;

  PetscCall(MatMult(ours->F, ours->field, ours->spectrum));
  return MatSolve(ours->F, ours->spectrum, ours->field);
}

/* It does not normalise, so its data ends as NaN, which costs no time. Zeros would, on some processors, save some. */
static PetscErrorCode RunFftw(void *context)
{
  const Theirs *theirs = context;

  for (int i = 0; i < 2; i++) fftw_execute(theirs->plans[i]);
  return PETSC_SUCCESS;
}

static Theirs Allocate(size_t modes)
{
  return (Theirs){.points = fftw_alloc_real(2 * modes), .modes = fftw_alloc_complex(modes)};
}

static PetscErrorCode Compare(int n)
{
  ptrdiff_t planes, first_plane, rows, first_row;
  Ours      ours;
  DM        dm;

  PetscFunctionBegin;
  const size_t lengths[] = {PetscGlobalRank ? 1 : (size_t)n * (size_t)n * (size_t)(n / 2 + 1),
                            (size_t)fftw_mpi_local_size_3d_transposed(n, n, n / 2 + 1, PETSC_COMM_WORLD, &planes,
                                                                      &first_plane, &rows, &first_row)};
  Theirs peers[] = {Allocate(lengths[0]), Allocate(lengths[1])}, *threads = &peers[0], *ranks = &peers[1];
  fftw_plan_with_nthreads(1);
  ranks->plans[0] = fftw_mpi_plan_dft_r2c_3d(n, n, n, ranks->points, ranks->modes, PETSC_COMM_WORLD,
                                             FFTW_MEASURE | FFTW_MPI_TRANSPOSED_OUT);
  ranks->plans[1] = fftw_mpi_plan_dft_c2r_3d(n, n, n, ranks->modes, ranks->points, PETSC_COMM_WORLD,
                                             FFTW_MEASURE | FFTW_MPI_TRANSPOSED_IN);
  if (PetscGlobalRank == 0) {
    fftw_plan_with_nthreads(PetscGlobalSize);
    threads->plans[0] = fftw_plan_dft_r2c_3d(n, n, n, threads->points, threads->modes, FFTW_MEASURE);
    threads->plans[1] = fftw_plan_dft_c2r_3d(n, n, n, threads->modes, threads->points, FFTW_MEASURE);
  }
  PetscCall(SleepUntilAllAreHere(PETSC_COMM_WORLD));
  for (int i = 0; i < 2; i++)
    for (size_t j = 0; j < 2 * lengths[i]; j++) peers[i].points[j] = (double)(j % 17);

  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){n, n, n}, 1, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMSetFromOptions(dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilCreateFFT(dm, &ours.F));
  PetscCall(MatCreateVecs(ours.F, &ours.field, &ours.spectrum));
  PetscCall(VecSetRandom(ours.field, NULL));
  Contender runs[] = {{RunFftw, threads, 0}, {RunFftw, ranks, 0}, {RunOurs, &ours, 0}};
  PetscCall(TimeBesideThreads(PETSC_COMM_WORLD, runs, 3, 9, 0.05));
  for (int i = 0; i < 2; i++) {
    PetscCall(Report(i ? "FFTW-MPI" : "FFTW's threads", runs[i].seconds, runs[2].seconds, "%d^3", n));
    for (int j = 0; j < 2; j++) fftw_destroy_plan(peers[i].plans[j]);
    fftw_free(peers[i].points);
    fftw_free(peers[i].modes);
  }
  PetscCall(VecDestroy(&ours.field));
  PetscCall(VecDestroy(&ours.spectrum));
  PetscCall(MatDestroy(&ours.F));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CompareAll(void)
{
  PetscInt  sizes[] = {256, 192, 128, 64}, count = 4;
  PetscBool given;

  PetscCall(PetscOptionsGetInt(NULL, NULL, "-size", sizes, &given));
  fftw_init_threads();
  fftw_mpi_init();
  for (PetscInt i = 0; i < (given ? 1 : count); i++) PetscCall(Compare((int)sizes[i]));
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
