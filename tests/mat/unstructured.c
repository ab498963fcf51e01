static const char help[] =
    "ILU, ICC, SOR and products on irregular meshes, with nodes and stored zeros, against PETSc's own.\n";

#include <nodeaware.h>

#include "support/elements.h"
#include "support/paths.h"

enum {
  USES      = 10, /* enough for the automatic format to pack */
  ROUNDINGS = 500
};

static PetscErrorCode Apply(const PC pcs[2], Vec b, const Vec x[2], const char what[])
{
  for (int i = 0; i < 2; i++) {
    PetscCall(VecSet(x[i], NAN));
    PetscCall(PCApply(pcs[i], b, x[i]));
  }
  return ExpectElements(x[1], x[0], ROUNDINGS, what);
}

/* The layout is a phrase of -info, or NULL for any. */
static PetscErrorCode CheckApplications(Mat A, const PC pcs[2], const char layout[], const char what[])
{
  PetscInt differences;
  Vec      b, x[2];

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(A, &x[0], &b));
  PetscCall(VecDuplicate(b, &x[1]));
  PetscCall(ForgetNotes());
  for (uint64_t use = 0; use < USES; use++) {
    PetscCall(FillRandomly(b, use));
    PetscCall(Apply(pcs, b, x, what));
  }
  PetscCall(CountOtherElements(x[1], x[0], &differences));
  Expect(differences || !HasTunedKernels(), "%s: PETSc's own routine ran", what);
  if (layout) PetscCall(ExpectNote(layout, HasTunedKernels(), what));
  /* PETSc's debugging builds refuse such a right side. */
  for (int i = 0; i < 2 && !PetscDefined(USE_DEBUG); i++) {
    PetscCall(FillRandomly(b, 1));
    PetscCall(Poison(b, (uint64_t)i, i ? NAN : INFINITY));
    PetscCall(Apply(pcs, b, x, what));
  }
  PetscCall(VecDestroy(&b));
  for (int i = 0; i < 2; i++) PetscCall(VecDestroy(&x[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const char *ExpectedLayout(MeshShape shape, const char options[])
{
  const bool is_sor = strstr(options, "sor");

  if (shape.unknowns == 1 || strstr(options, "omega")) return "in levels";
  /* An inode of 5 rows may span two smaller points, and is then not diagonal. */
  if (shape.unknowns >= (is_sor ? 5 : 3) && shape.unknowns <= 5 && shape.coupling == DECOUPLED) return "in levels";
  return shape.coupling == COUPLED || (is_sor && shape.coupling == COUPLED_WITHIN) ? "in nodes" : NULL;
}

/* New values, first in the same places and then also where the zeros were. */
static PetscErrorCode CheckLife(MeshShape shape, uint64_t seed, const char options[], const char format[])
{
  char what[256];
  Mat  A[2];
  PC   pcs[2];

  PetscFunctionBegin;
  PetscCall(PetscSNPrintf(what, sizeof(what), "seed %d, %d unknowns, coupling %d, %s", (int)seed, (int)shape.unknowns,
                          (int)shape.coupling, options));
  PetscCall(CreateMeshOperator(PETSC_COMM_WORLD, shape, seed, &A[0]));
  PetscCall(ConvertWith(A[0], KERNELS_BEST, format, &A[1]));
  for (int i = 0; i < 2; i++) PetscCall(CreatePCFrom(A[i], options, &pcs[i]));
  PetscCall(CheckApplications(A[0], pcs, ExpectedLayout(shape, options), what));
  for (int change = 1; change < 3 && shape.points < UINT16_MAX / 2; change++) {
    if (change == 2 && shape.coupling != COUPLED) shape.coupling--;
    for (int i = 0; i < 2; i++) PetscCall(SetMeshValues(A[i], shape, seed + (uint64_t)change));
    PetscCall(CheckApplications(A[0], pcs, NULL, what));
  }
  for (int i = 0; i < 2; i++) {
    PetscCall(PCDestroy(&pcs[i]));
    PetscCall(MatDestroy(&A[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Triangles(void)
{
  const char *const options[] = {"-pc_type ilu",
                                 "-pc_type icc",
                                 "-pc_type sor",
                                 "-pc_type ilu -pc_factor_levels 1 -pc_factor_mat_ordering_type rcm",
                                 "-pc_type icc -pc_factor_levels 1 -pc_factor_mat_ordering_type nd",
                                 "-pc_type ilu -pc_factor_mat_ordering_type qmd -pc_factor_nonzeros_along_diagonal",
                                 "-pc_type sor -pc_sor_forward -pc_sor_its 2",
                                 "-pc_type sor -pc_sor_backward -pc_sor_its 2",
                                 "-pc_type sor -pc_sor_omega 1.3 -pc_sor_its 2"};
  uint64_t          seed      = 0;

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(options); i++) {
    for (PetscInt unknowns = 0; unknowns <= 7; unknowns++, seed++) {
      const MeshShape shape = {100 + RandomBelow(&(Random){seed}, 200), unknowns, (Coupling)(seed % 3),
                               strstr(options[i], "icc"), seed % 5 == 4};

      PetscCall(CheckLife(shape, seed, options[i], "sorted"));
    }
  }
  return PETSC_SUCCESS;
}

/* Several windows of levels, the automatic format, and with shuffled points indices of 32 bits. */
static PetscErrorCode Large(void)
{
  PetscCall(CheckLife((MeshShape){9000, 1, COUPLED, false, false}, 1, "-pc_type ilu", "auto"));
  PetscCall(CheckLife((MeshShape){70000, 1, COUPLED, true, true}, 1, "-pc_type icc", "auto"));
  return CheckLife((MeshShape){35000, 2, COUPLED, false, true}, 1, "-pc_type sor", "auto");
}

static PetscErrorCode Subdomains(void)
{
  const char *const options[] = {"-pc_type asm -sub_pc_factor_levels 1 -mat_distdiag_format sorted",
                                 "-pc_type bjacobi -sub_pc_type icc", "-pc_type sor -pc_sor_its 2"};

  for (uint64_t i = 0; i < 9; i++)
    PetscCall(CheckLife((MeshShape){400, i < 3 ? 1 : 3, i < 6 ? COUPLED : DECOUPLED, true, false}, i, options[i % 3],
                        "sorted"));
  return PETSC_SUCCESS;
}

/* PETSc must find it, and report it in its own way. */
static PetscErrorCode SingularInode(void)
{
  PCFailedReason reasons[2];
  Mat            A[2];
  Vec            b, x;

  PetscFunctionBegin;
  PetscCall(CreateMeshOperator(PETSC_COMM_SELF, (MeshShape){200, 2, COUPLED, false, false}, 1, &A[0]));
  PetscCall(MatSetValues(A[0], 2, (PetscInt[]){398, 399}, 2, (PetscInt[]){398, 399}, (PetscScalar[]){1, 2, 2, 4},
                         INSERT_VALUES));
  PetscCall(Assemble(A[0]));
  PetscCall(ConvertWith(A[0], KERNELS_BEST, "sorted", &A[1]));
  PetscCall(MatCreateVecs(A[0], &x, &b));
  PetscCall(ForgetNotes());
  for (int i = 0; i < 2; i++) {
    PC pc;

    PetscCall(CreatePCFrom(A[i], "-pc_type sor", &pc));
    for (int use = 0; use < 2; use++) PetscCall(PCApply(pc, b, x));
    PetscCall(PCGetFailedReason(pc, &reasons[i]));
    PetscCall(PCDestroy(&pc));
    PetscCall(MatDestroy(&A[i]));
  }
  Expect(reasons[0] == reasons[1] && reasons[1] != PC_NOERROR, "A singular inode gives reason %d", (int)reasons[1]);
  PetscCall(ExpectNote("Packed the triangles", false, "a singular inode"));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckPoisonedProducts(const Mat A[2], const char what[])
{
  Vec x, y[2];

  PetscFunctionBegin;
  PetscCall(MatCreateVecs(A[0], &x, &y[0]));
  PetscCall(VecDuplicate(y[0], &y[1]));
  for (int form = 0; form < 4 && !PetscDefined(USE_DEBUG); form++) {
    PetscCall(FillRandomly(x, 3));
    PetscCall(Poison(x, (uint64_t)form, form / 2 ? NAN : INFINITY));
    for (int i = 0; i < 2; i++) PetscCall((form % 2 ? MatMultTranspose : MatMult)(A[i], x, y[i]));
    PetscCall(ExpectElements(y[1], y[0], ROUNDINGS, what));
  }
  PetscCall(VecDestroy(&x));
  for (int i = 0; i < 2; i++) PetscCall(VecDestroy(&y[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckProducts(MeshShape shape, KernelSet kernels, const char format[])
{
  PetscInt64 bytes;
  MatInfo    info;
  Mat        A[2];

  PetscFunctionBegin;
  PetscCall(CreateMeshOperator(PETSC_COMM_WORLD, shape, 1, &A[0]));
  PetscCall(ConvertWith(A[0], kernels, format, &A[1]));
  PetscCall(ForgetNotes());
  for (int use = 0; use < USES; use++) PetscCall(ExpectSameProducts(A[1], A[0], format));
  PetscCall(ExpectNote("zeros are left out", shape.coupling != COUPLED, format));
  PetscCall(ExpectNote(shape.is_symmetric ? "transpose needs no copy" : "Packed the transpose", true, format));
  PetscCall(MatDistDiagGetPackedBytes(A[1], &bytes));
  PetscCall(MatGetInfo(A[0], MAT_LOCAL, &info));
  Expect(shape.coupling == COUPLED || (double)bytes < 2 * info.nz_used * sizeof(PetscScalar),
         "Both copies take %ld bytes", (long)bytes);
  for (uint64_t change = 0; change < 3; change++) {
    PetscCall(CheckPoisonedProducts(A, format));
    /* A symmetric matrix ceases to be so, and the zeros fill in two steps. */
    shape.is_symmetric = false;
    if (change && shape.coupling != COUPLED) shape.coupling--;
    for (int i = 0; i < 2; i++) PetscCall(SetMeshValues(A[i], shape, 2 + change));
    for (int use = 0; use < USES; use++) PetscCall(ExpectSameProducts(A[1], A[0], format));
  }
  PetscCall(ExpectSameEntries(A[1], A[0], 0, "the pattern"));
  for (int i = 0; i < 2; i++) PetscCall(MatDestroy(&A[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Products(void)
{
  for (int i = 0; i < 12; i++)
    PetscCall(CheckProducts((MeshShape){150, 3 + i % 2, (Coupling)(i % 3), i % 4 > 1, false},
                            i < 9 ? KERNELS_BEST : KERNELS_REFERENCE, i < 6 ? "auto" : "sorted"));
  return PETSC_SUCCESS;
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(WatchNotes());
  PetscCall(RunNamedCase(
      (NamedCase[]){NAMED(Triangles), NAMED(Large), NAMED(Subdomains), NAMED(SingularInode), NAMED(Products), {0}}));
  return FinishChecks();
}
