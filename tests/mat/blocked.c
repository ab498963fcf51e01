static const char help[] =
    "BAIJ, SBAIJ, MAIJ, MatNest and point-block Jacobi under -nodeaware, against PETSc's own kernels.\n";

#include <nodeaware.h>
#include <petscdmda.h>

#include "support/elements.h"
#include "support/paths.h"

enum {
  USES          = 10,
  ROUNDINGS     = 500,
  LARGEST_BLOCK = 7 /* that our kernels take */
};

/* Under the reference executor these types keep PETSc's kernels, and their blocks are made at the first assembly. */
static PetscErrorCode CreatePair(MeshShape shape, MatType type, Mat A[2])
{
  Mat aij;

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) {
    PetscCall(ChooseKernels(i ? KERNELS_BEST : KERNELS_REFERENCE));
    PetscCall(CreateMeshOperator(PETSC_COMM_WORLD, shape, 1, &aij));
    PetscCall(MatSetOption(aij, MAT_SYMMETRIC, (PetscBool)shape.is_symmetric));
    PetscCall(MatConvert(aij, type, MAT_INITIAL_MATRIX, &A[i]));
    if (!strcmp(type, MATSBAIJ)) PetscCall(MatSetOption(A[i], MAT_IGNORE_LOWER_TRIANGULAR, PETSC_TRUE));
    PetscCall(MatDestroy(&aij));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Ours round in their own way, so the bits tell which code ran. With no preconditioners it compares products. */
static PetscErrorCode Compare(const Mat A[2], const PC pcs[2], bool is_ours, const char what[])
{
  PetscInt differences;
  Vec      b, x[2];

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(A[0], &b, &x[0]));
  PetscCall(VecDuplicate(x[0], &x[1]));
  for (uint64_t use = 0; use < USES; use++) {
    PetscCall(FillRandomly(b, use));
    if (use == USES - 2 && !PetscDefined(USE_DEBUG)) PetscCall(Poison(b, 1, NAN));
    for (int i = 0; i < 2; i++) {
      PetscCall(VecSet(x[i], NAN));
      PetscCall(pcs ? PCApply(pcs[i], b, x[i]) : MatMult(A[i], b, x[i]));
    }
    PetscCall(ExpectElements(x[1], x[0], ROUNDINGS, what));
  }
  PetscCall(CountOtherElements(x[1], x[0], &differences));
  Expect(!differences == !(is_ours && HasTunedKernels()), "%s: %d elements differ", what, (int)differences);
  PetscCall(VecDestroy(&b));
  for (int i = 0; i < 2; i++) PetscCall(VecDestroy(&x[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* MatAXPY() writes a parallel matrix's blocks and tells them nothing, so this one leaves the diagonal alone. */
static PetscErrorCode Change(Mat A, MeshShape shape, bool relaxes, int change)
{
  Mat sparse;

  /* Such a PETSc also relaxes SBAIJ with its old diagonal, where ours is right. */
  if (!change) return SetMeshValues(A, shape, BAIJ_INVERSES_MAY_LAG && relaxes && shape.is_symmetric ? 1 : 2);
  /* PETSc cannot store the values of an SBAIJ with larger blocks, and older versions would keep their old factors. */
  if (change == 2) return shape.unknowns == 1 && relaxes ? MatRetrieveValues(A) : SetMeshValues(A, shape, 3);
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
  if (shape.unknowns == 1) PetscCall(MatStoreValues(A));
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &sparse));
  PetscCall(MatZeroEntries(sparse));
  PetscCall(MatSetOption(sparse, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
  for (PetscInt row = shape.points / 5; shape.unknowns == 1 && !PetscGlobalRank && row < shape.points / 4; row++)
    PetscCall(MatSetValue(sparse, row, row + 1, 0.5, INSERT_VALUES));
  PetscCall(Assemble(sparse));
  PetscCall(MatAXPY(A, 1, sparse, SAME_NONZERO_PATTERN));
  return MatDestroy(&sparse);
}

static PetscErrorCode CheckType(MatType type, PetscInt size, const char options[], bool is_ours)
{
  const MeshShape shape = {size > 1 ? 150 : 3000, size, COUPLED,
                           !strcmp(type, MATSBAIJ) || (options && strstr(options, "icc")), false};
  char            what[256];
  Mat             A[2];
  PC              pcs[2] = {NULL, NULL};

  PetscFunctionBegin;
  PetscCall(PetscSNPrintf(what, sizeof(what), "%s of size %d, %s", type, (int)size, options ? options : "products"));
  PetscCall(CreatePair(shape, type, A));
  for (int i = 0; options && i < 2; i++) {
    PetscCall(ChooseKernels(i ? KERNELS_BEST : KERNELS_REFERENCE));
    PetscCall(CreatePCFrom(A[i], options, &pcs[i]));
  }
  for (int change = 0; change < 4; change++) {
    PetscCall(Compare(A, options ? pcs : NULL, is_ours, what));
    if (!options) PetscCall(ExpectSameProducts(A[1], A[0], what));
    for (int i = 0; change < 3 && i < 2; i++) PetscCall(Change(A[i], shape, options && strstr(options, "sor"), change));
  }
  for (int i = 0; i < 2; i++) {
    PetscCall(PCDestroy(&pcs[i]));
    PetscCall(MatDestroy(&A[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Blocks(void)
{
  for (PetscInt size = 1; size <= LARGEST_BLOCK + 1; size++) {
    const bool fits = size <= LARGEST_BLOCK, has_blocks = fits && size > 1;

    PetscCall(CheckType(MATBAIJ, size, NULL, has_blocks));
    PetscCall(CheckType(MATBAIJ, size,
                        size % 2 ? "-pc_type bjacobi -sub_pc_type ilu"
                                 : "-pc_type asm -sub_pc_factor_levels 1 -sub_pc_factor_mat_ordering_type rcm",
                        has_blocks));
    PetscCall(CheckType(MATBAIJ, size, size % 3 ? "-pc_type sor" : "-pc_type sor -pc_sor_local_backward -pc_sor_lits 2",
                        has_blocks));
    PetscCall(CheckType(MATBAIJ, size, "-pc_type pbjacobi", fits && size > 2));
    PetscCall(CheckType(MATSBAIJ, size, NULL, fits));
    PetscCall(CheckType(MATSBAIJ, size, "-pc_type bjacobi -sub_pc_type icc", fits));
  }
  PetscCall(CheckType(MATBAIJ, 3, "-pc_type bjacobi -sub_pc_type icc", true));
  PetscCall(CheckType(MATBAIJ, 3, "-pc_type sor -pc_sor_local_forward", true));
  PetscCall(CheckType(MATBAIJ, 2, "-pc_type sor -pc_sor_its 2", !BAIJ_INVERSES_MAY_LAG || PetscGlobalSize > 1));
  PetscCall(CheckType(MATAIJ, 4, "-pc_type pbjacobi", true));
  PetscCall(CheckType(MATSBAIJ, 1, "-pc_type sor", true));
  return CheckType(MATSBAIJ, 1, "-pc_type sor -pc_sor_omega 1.2 -pc_sor_its 2", true);
}

static PetscErrorCode Interpolations(void)
{
  for (PetscInt unknowns = 2; unknowns <= LARGEST_BLOCK + 1; unknowns++) {
    Mat P[2];

    for (int i = 0; i < 2; i++) {
      DM coarse, fine;

      PetscCall(ChooseKernels(i ? KERNELS_BEST : KERNELS_REFERENCE));
      PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, 9, 7,
                             PETSC_DECIDE, PETSC_DECIDE, unknowns, 1, NULL, NULL, &coarse));
      PetscCall(DMSetUp(coarse));
      /* Weights in thirds round differently when they are fused. */
      PetscCall(DMDASetRefinementFactor(coarse, 3, 3, 1));
      PetscCall(DMRefine(coarse, PETSC_COMM_WORLD, &fine));
      PetscCall(DMCreateInterpolation(coarse, fine, &P[i], NULL));
      PetscCall(DMDestroy(&fine));
      PetscCall(DMDestroy(&coarse));
    }
    for (int use = 0; use < 2; use++) PetscCall(ExpectSameProducts(P[1], P[0], "MAIJ"));
    PetscCall(Compare(P, NULL, unknowns <= LARGEST_BLOCK, "MAIJ"));
    for (int i = 0; i < 2; i++) PetscCall(MatDestroy(&P[i]));
  }
  return PETSC_SUCCESS;
}

/* A saddle point, whose lower block is a virtual transpose. */
static PetscErrorCode Nest(void)
{
  Mat nests[2];

  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) {
    Mat blocks[4] = {NULL};

    PetscCall(ChooseKernels(i ? KERNELS_BEST : KERNELS_REFERENCE));
    for (int k = 0; k < 2; k++)
      PetscCall(
          CreateMeshOperator(PETSC_COMM_WORLD, (MeshShape){150, 3, k ? COUPLED : DECOUPLED, !k, false}, 1, &blocks[k]));
    PetscCall(MatCreateTranspose(blocks[1], &blocks[2]));
    PetscCall(MatCreateNest(PETSC_COMM_WORLD, 2, NULL, 2, NULL, blocks, &nests[i]));
    for (int k = 0; k < 3; k++) PetscCall(MatDestroy(&blocks[k]));
  }
  for (int round = 0; round < 2; round++) PetscCall(Compare(nests, NULL, true, "MatNest"));
  PetscCall(ExpectNote("zeros are left out", true, "MatNest"));
  PetscCall(ExpectNote("Packed the transpose", true, "MatNest"));
  for (int i = 0; i < 2; i++) PetscCall(MatDestroy(&nests[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(WatchNotes());
  PetscCall(RunNamedCase((NamedCase[]){NAMED(Blocks), NAMED(Interpolations), NAMED(Nest), {0}}));
  return FinishChecks();
}
