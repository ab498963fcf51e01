/* A program as it was built for release 0.1.0: it sees that release's header alone. With -store it writes the files that
   -load reads. */
#include "release/nodeaware_0_1.h"
#include "support/check.h"

static PetscErrorCode ExpectNames(const char *const names[], const char expected[])
{
  char text[256] = "";

  for (; *names; names++) (void)snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s ", *names);
  Expect(!strcmp(text, expected), "The list is \"%s\"", text);
  return PETSC_SUCCESS;
}

/* Twice the identity, through the function with the most arguments, and a setting that is a real number. */
static PetscErrorCode Solve(void)
{
  const PetscInt    row   = PetscGlobalRank;
  const PetscScalar value = 2;
  PetscReal         weight, largest;
  MatDistDiagFormat format;
  Mat               A;
  Vec               x, b;
  KSP               ksp;
  PC                pc;

  PetscCall(MatCreateDistDiagFromTriplets(PETSC_COMM_WORLD, 1, 1, PETSC_DECIDE, PETSC_DECIDE, NULL, NULL, 1, &row, &row,
                                          &value, MAT_DISTDIAG_TRIPLETS_LOCAL, &A, NULL, NULL));
  PetscCall(MatDistDiagSetFormat(A, MAT_DISTDIAG_FORMAT_SORTED));
  PetscCall(MatDistDiagGetFormat(A, &format));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 3));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCNODEAWARESCHWARZ));
  PetscCall(PCNodeAwareSchwarzSetCoarseWeight(pc, 0.75));
  PetscCall(PCNodeAwareSchwarzGetCoarseWeight(pc, &weight));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(VecMax(x, NULL, &largest));
  Expect(format == MAT_DISTDIAG_FORMAT_SORTED && weight == 0.75, "A setting was lost");
  Expect(PetscAbsReal(largest - 1.5) < 1e-4, "The solution is %g", (double)largest);
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  return MatDestroy(&A);
}

static PetscErrorCode OpenFile(const char path[], PetscFileMode mode, PetscViewer *viewer)
{
  PetscCall(PetscViewerCreate(PETSC_COMM_WORLD, viewer));
  PetscCall(PetscViewerSetType(*viewer, strstr(path, ".h5") ? PETSCVIEWERHDF5 : PETSCVIEWERBINARY));
  PetscCall(PetscViewerBinarySetSkipInfo(*viewer, PETSC_TRUE));
  PetscCall(PetscViewerFileSetMode(*viewer, mode));
  return PetscViewerFileSetName(*viewer, path);
}

/* The digits of each value are its z, y, x and unknown. */
static PetscErrorCode FillField(DM dm, Vec field)
{
  PetscInt        start[3], count[3];
  PetscScalar ****values;

  PetscCall(DMPencilGetCorners(dm, start, count));
  PetscCall(DMPencilVecGetArrayDOF(dm, field, &values));
  for (PetscInt z = start[2]; z < start[2] + count[2]; z++)
    for (PetscInt y = start[1]; y < start[1] + count[1]; y++)
      for (PetscInt x = start[0]; x < start[0] + count[0]; x++)
        for (PetscInt unknown = 0; unknown < 2; unknown++)
          values[z][y][x][unknown] = (PetscReal)(1000 * z + 100 * y + 10 * x + unknown);
  return DMPencilVecRestoreArrayDOF(dm, field, &values);
}

static PetscErrorCode UseFile(DM pencils, const char option[], PetscFileMode mode)
{
  char        path[PETSC_MAX_PATH_LEN];
  PetscBool   set, equal;
  PetscViewer viewer;
  DM          dm;
  Vec         field, expected;

  PetscCall(PetscOptionsGetString(NULL, NULL, option, path, sizeof(path), &set));
  if (!set) return PETSC_SUCCESS;
  PetscCall(DMPencilGetAligned(pencils, mode == FILE_MODE_READ ? DM_Z : DM_Y, &dm));
  PetscCall(DMCreateGlobalVector(dm, &field));
  PetscCall(PetscObjectSetName((PetscObject)field, "field"));
  PetscCall(VecDuplicate(field, &expected));
  PetscCall(FillField(dm, expected));
  PetscCall(OpenFile(path, mode, &viewer));
  if (mode == FILE_MODE_WRITE) PetscCall(VecCopy(expected, field));
  PetscCall(mode == FILE_MODE_WRITE ? VecView(field, viewer) : VecLoad(field, viewer));
  PetscCall(VecEqual(field, expected, &equal));
  Expect(equal, "%s holds another field", path);
  PetscCall(PetscViewerDestroy(&viewer));
  PetscCall(VecDestroy(&field));
  return VecDestroy(&expected);
}

int main(int argc, char **argv)
{
  DM dm;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(ExpectNames(MatDistDiagFormats, "auto csr diagonal block sorted MatDistDiagFormat MAT_DISTDIAG_FORMAT_ "));
  PetscCall(ExpectNames(PCNodeAwareSchwarzSubdomains,
                        "rank node PCNodeAwareSchwarzSubdomain PC_NODEAWARE_SCHWARZ_SUBDOMAIN_ "));
  PetscCall(ExpectNames(PCNodeAwareSchwarzTypes,
                        "auto restrict symmetric PCNodeAwareSchwarzType PC_NODEAWARE_SCHWARZ_TYPE_ "));
  PetscCall(ExpectNames(PCNodeAwareSchwarzCoarses,
                        "multiplicative additive none PCNodeAwareSchwarzCoarse PC_NODEAWARE_SCHWARZ_COARSE_ "));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(Solve());
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){4, 3, 2}, 2, PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMSetFromOptions(dm));
  PetscCall(DMSetUp(dm));
  PetscCall(UseFile(dm, "-store", FILE_MODE_WRITE));
  PetscCall(UseFile(dm, "-load", FILE_MODE_READ));
  PetscCall(DMDestroy(&dm));
  return FinishChecks();
}
