static const char help[] =
    "On a thread-safe PETSc, threads solve and transpose at once, each on its own communicator.\n";

#include <nodeaware.h>
#include <pthread.h>

#include "support/diffusion.h"
#include "support/graphs.h"
#include "support/pencils.h"

enum {
  THREADS = 4,
  ROUNDS  = 5
};

typedef struct {
  MPI_Comm       comm;
  pthread_t      thread;
  PetscErrorCode status;
} Worker;

static PetscErrorCode Solve(MPI_Comm comm, PetscInt size, PCType type)
{
  PetscReal error;
  Mat       A;
  Vec       x, b;
  KSP       ksp;
  PC        pc;

  PetscCall(CreateDiffusion(comm, (Diffusion){.size = size, .jump = 1, .anisotropy = 1}, &A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(x, 1));
  PetscCall(MatMult(A, x, b));
  PetscCall(KSPCreate(comm, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetTolerances(ksp, PETSC_SMALL, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, type));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(VecShift(x, -1));
  PetscCall(VecNorm(x, NORM_INFINITY, &error));
  Expect(error < 1000 * PETSC_SMALL, "%s leaves an error of %g", type, (double)error);
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  return MatDestroy(&A);
}

/* The first mode of a constant field holds all of it. */
static PetscErrorCode Transform(DM dm, Vec field)
{
  PetscReal sum, largest;
  Mat       fft;
  Vec       spectrum;

  PetscCall(DMPencilCreateFFT(dm, &fft));
  PetscCall(MatCreateVecs(fft, NULL, &spectrum));
  PetscCall(VecSet(field, 1));
  PetscCall(MatMult(fft, field, spectrum));
  PetscCall(VecNorm(spectrum, NORM_1, &sum));
  PetscCall(VecNorm(spectrum, NORM_INFINITY, &largest));
  Expect(largest > 0 && sum - largest < 100 * PETSC_SMALL * largest, "A constant has other modes");
  PetscCall(VecDestroy(&spectrum));
  return MatDestroy(&fft);
}

static PetscErrorCode UsePencils(MPI_Comm comm, PetscInt side)
{
  DM  dm, other;
  Vec from, to;

  PetscCall(DMPencilCreate(comm, (PetscInt[]){side, side + 1, side + 2}, 1, PETSC_DECIDE, 1, &dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilGetAligned(dm, DM_Y, &other));
  PetscCall(DMCreateGlobalVector(dm, &from));
  PetscCall(DMCreateGlobalVector(other, &to));
  PetscCall(StampField(from, 1));
  PetscCall(DMPencilTranspose(dm, from, to));
  PetscCall(ExpectField(to, 1));
#ifdef NODEAWARE_FFTW
  PetscCall(Transform(dm, from));
#else
  (void)Transform;
#endif
  PetscCall(VecDestroy(&from));
  PetscCall(VecDestroy(&to));
  return DMDestroy(&dm);
}

static PetscErrorCode RunRound(MPI_Comm comm, PetscInt round)
{
  PetscSF sf;

  PetscCall(UsePencils(comm, 6 + 3 * round));
  PetscCall(CreatePatternSF(comm, PETSCSFNODEAWARE, PATTERN_RING, 100, &sf));
  PetscCall(ExpectBroadcasts(sf));
  PetscCall(PetscSFDestroy(&sf));
  PetscCall(Solve(comm, 8 + round, PCBJACOBI));
  return Solve(comm, 8 + round, PCNODEAWARESCHWARZ);
}

static void *Work(void *argument)
{
  Worker *worker = argument;

  for (int round = 0; !worker->status && round < ROUNDS; round++) worker->status = RunRound(worker->comm, round);
  return NULL;
}

int main(int argc, char **argv)
{
  Worker workers[THREADS] = {0};

  PETSC_MPI_THREAD_REQUIRED = MPI_THREAD_MULTIPLE;
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  for (int i = 0; i < THREADS; i++)
    PetscCallMPI(MPI_Comm_dup(i % 2 ? PETSC_COMM_SELF : PETSC_COMM_WORLD, &workers[i].comm));
  /* PETSc would make its own duplicates under one lock, which two ranks may take in different orders. */
  MPI_Comm inner[THREADS];
  for (int i = 0; i < THREADS; i++) PetscCall(PetscCommDuplicate(workers[i].comm, &inner[i], NULL));
  for (int i = 0; i < THREADS; i++) Expect(!pthread_create(&workers[i].thread, NULL, Work, &workers[i]), "No thread");
  for (int i = 0; i < THREADS; i++)
    Expect(!pthread_join(workers[i].thread, NULL) && !workers[i].status, "Thread %d failed", i);
  for (int i = 0; i < THREADS; i++) {
    PetscCall(PetscCommDestroy(&inner[i]));
    PetscCallMPI(MPI_Comm_free(&workers[i].comm));
  }
  return FinishChecks();
}
