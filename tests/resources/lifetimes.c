static const char help[] =
    "Uses one object of each of our types in each of three runs of PETSc, inside one run of MPI.\n"
    "The second destroys them in an order of each rank's own, and the others never do.\n";

#include <nodeaware.h>

#include "support/diffusion.h"
#include "support/graphs.h"
#include "support/pencils.h"

enum {
  MAX_OBJECTS = 64
};

typedef struct {
  PetscObject objects[MAX_OBJECTS];
  int         count;
} Kept;

static void Keep(Kept *kept, void *object)
{
  kept->objects[kept->count++] = object;
}

static PetscErrorCode Solve(Kept *kept, Mat A, const char options[])
{
  char prefix[16];
  Vec  x, b;
  KSP  ksp;

  PetscFunctionBegin;
  PetscCall(PetscSNPrintf(prefix, sizeof(prefix), "k%d_", kept->count));
  PetscCall(PetscOptionsPrefixPush(NULL, prefix));
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(PetscOptionsPrefixPop(NULL));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOptionsPrefix(ksp, prefix));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetErrorIfNotConverged(ksp, PETSC_TRUE));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  Keep(kept, ksp);
  Keep(kept, x);
  Keep(kept, b);
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define SCHWARZ "-pc_type nodeawareschwarz -pc_nodeawareschwarz_coarse_limit 10 -pc_nodeawareschwarz_"

static PetscErrorCode UseMatrices(Kept *kept)
{
  const char *const solvers[] = {SCHWARZ "subdomain node", SCHWARZ "overlap 2", SCHWARZ "coarse additive",
                                 "-pc_type gamg"};
  Mat               A;

  PetscCall(CreateDiffusion(PETSC_COMM_WORLD, (Diffusion){.size = 6, .jump = 1, .anisotropy = 1}, &A));
  Keep(kept, A);
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(solvers); i++) PetscCall(Solve(kept, A, solvers[i]));
  return PETSC_SUCCESS;
}

static PetscErrorCode UseScatters(Kept *kept)
{
  for (PetscSFNodeAwareStrategy strategy = PETSCSF_NODEAWARE_AUTO; strategy <= PETSCSF_NODEAWARE_THREESTEP;
       strategy++) {
    PetscSF sf;

    PetscCall(CreatePatternSF(PETSC_COMM_WORLD, PETSCSFNODEAWARE, PATTERN_SHARED, 5000, &sf));
    PetscCall(PetscSFNodeAwareSetStrategy(sf, strategy));
    PetscCall(ExpectBroadcasts(sf));
    Keep(kept, sf);
  }
  return PETSC_SUCCESS;
}

static PetscErrorCode UseTransforms(Kept *kept, DM dm, Vec field)
{
  Mat fft, A;
  Vec spectrum;

  PetscFunctionBegin;
  PetscCall(DMPencilCreateFFT(dm, &fft));
  PetscCall(MatCreateVecs(fft, NULL, &spectrum));
  PetscCall(MatMult(fft, field, spectrum));
  PetscCall(DMCreateMatrix(dm, &A));
  PetscCall(MatShift(A, 1));
  PetscCall(Solve(kept, A, "-pc_type pencilpoisson"));
  Keep(kept, fft);
  Keep(kept, spectrum);
  Keep(kept, A);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UsePencils(Kept *kept, DMPencilBackend backend)
{
  DM  dm, other;
  Vec from, to, ghosted;

  PetscFunctionBegin;
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){8, 8, 8}, 1, PETSC_DECIDE, 1, &dm));
  PetscCall(DMPencilSetBackends(dm, backend, backend));
  PetscCall(DMSetFromOptions(dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilGetAligned(dm, DM_Y, &other));
  PetscCall(DMCreateGlobalVector(dm, &from));
  PetscCall(DMCreateGlobalVector(other, &to));
  PetscCall(DMCreateLocalVector(dm, &ghosted));
  PetscCall(StampField(from, 1));
  PetscCall(DMPencilTranspose(dm, from, to));
  PetscCall(ExpectField(to, 1));
  for (int i = 0; i < 3; i++) PetscCall(DMGlobalToLocal(dm, from, INSERT_VALUES, ghosted));
#ifdef NODEAWARE_FFTW
  PetscCall(UseTransforms(kept, dm, from));
#else
  (void)UseTransforms;
#endif
  Keep(kept, dm);
  Keep(kept, from);
  Keep(kept, to);
  Keep(kept, ghosted);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Run(int argc, char **argv, bool destroys)
{
  Kept kept = {0};

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsSetValue(NULL, "-dm_pencil_halo_width", "1"));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(UseMatrices(&kept));
  PetscCall(UseScatters(&kept));
  PetscCall(UsePencils(&kept, DM_PENCIL_BACKEND_SHARED));
  PetscCall(UsePencils(&kept, DM_PENCIL_BACKEND_AGGREGATED));
  for (int i = 0; destroys && i < kept.count; i++)
    PetscCall(PetscObjectDestroy(&kept.objects[PetscGlobalRank % 2 ? i : kept.count - 1 - i]));
  return FinishChecks();
}

int main(int argc, char **argv)
{
  if (MPI_Init(&argc, &argv)) return 1;
  for (int run = 0; run < 3; run++)
    if (Run(argc, argv, run == 1)) return MPI_Abort(MPI_COMM_WORLD, 1);
  return MPI_Finalize();
}
