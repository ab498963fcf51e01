/* The preconditioner applies where its matrix multiplies. It is always set up on the host. */
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"

enum {
  MIN_STEPS = 2, /* one step can pass the trial, and yet triple the iterations */
  /* Each step takes a product with both triangles. Beyond this many, substitution is nearly as fast. */
  MAX_STEPS = 4
};

/* Steps that come this close to substitution, on a rough right side, smooth about as well. */
#define STEP_ERROR 0.2

PetscErrorCode SmootherSolveIterated(PC pc, bool transposed, Vec b, Vec x)
{
  Product arrays = {0};

  PetscCall(ProductGetArrays(&device_space, b, NULL, x, &arrays));
  PetscCall(IteratedFactorsSolve(&((PC_Schwarz *)pc->data)->iterated, transposed, arrays.x, arrays.y));
  return ProductRestoreArrays(&device_space, b, NULL, x, &arrays);
}

/* Leaves no steps where too many are needed, as along a strongly coupled line. */
static PetscErrorCode ChooseSteps(PC pc, Vec weights, Vec b, Vec exact)
{
  IteratedFactors *iterated = &((PC_Schwarz *)pc->data)->iterated;
  PetscReal        size, error;
  Vec              x;

  PetscFunctionBegin;
  PetscCall(VecDuplicate(exact, &x));
  PetscCall(VecPointwiseMult(x, exact, weights));
  PetscCall(VecNorm(x, NORM_2, &size));
  do {
    iterated->steps = PetscMax(iterated->steps + 1, MIN_STEPS);
    PetscCall(SmootherSolveIterated(pc, false, b, x));
    PetscCall(VecAXPY(x, -1, exact));
    PetscCall(VecPointwiseMult(x, x, weights));
    PetscCall(VecNorm(x, NORM_2, &error));
  } while (!(error <= STEP_ERROR * size) && iterated->steps < MAX_STEPS);
  PetscCall(PetscInfo(pc, "%" PetscInt_FMT " Jacobi steps for each triangle differ from substitution by %g\n",
                      iterated->steps, (double)(error / size)));
  if (!(error <= STEP_ERROR * size)) PetscCall(IteratedFactorsDestroy(iterated));
  PetscCall(VecDestroy(&x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TryIterating(PC pc, Mat factors, Vec weights, Vec b, Vec exact)
{
  PC_Schwarz        *schwarz = pc->data;
  const PetscInt     steps   = schwarz->chosen.triangular_steps;
  const PetscScalar *right_side, *solution;
  CsrMatrix          csr;
  MatInfo            info;

  PetscFunctionBegin;
  /* With no coarse level it is the equal of PCASM, and no smoother. */
  if (!steps || (steps == PETSC_DECIDE && schwarz->chosen.coarse == PC_NODEAWARE_SCHWARZ_COARSE_NONE))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatSeqAIJGetCsr(factors, &csr));
  PetscCall(MatGetInfo(factors, MAT_LOCAL, &info));
  PetscCall(VecGetArrayRead(b, &right_side));
  PetscCall(VecGetArrayRead(exact, &solution));
  PetscCall(IteratedFactorsCreate(&csr, (PetscInt)info.nz_used, right_side, solution, &schwarz->iterated));
  PetscCall(VecRestoreArrayRead(exact, &solution));
  PetscCall(VecRestoreArrayRead(b, &right_side));
  if (!schwarz->iterated.triangles->count) PetscFunctionReturn(PETSC_SUCCESS);
  if (steps == PETSC_DECIDE) PetscCall(ChooseSteps(pc, weights, b, exact));
  else schwarz->iterated.steps = steps;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leaves the PC with no copy unless that solves as the subdomain's KSP does. */
static PetscErrorCode CopyFactorsToDevice(PC pc)
{
  PC_Schwarz *schwarz = pc->data;
  const Vec   probe = schwarz->subdomain.right_side, solution = schwarz->subdomain.solution;
  Mat         factors;
  Vec         weights;
  PC          ilu;

  PetscFunctionBegin;
  PetscCall(KSPGetPC(schwarz->sub_ksp, &ilu));
  PetscCall(PCFactorGetMatrix(ilu, &factors));
  PetscCall(VecDuplicate(probe, &weights));
  PetscCall(MatGetDiagonal(schwarz->subdomain.matrix, weights));
  PetscCall(VecSqrtAbs(weights));
  /* It is as rough as what a smoother is for. The weights make all rows count alike, whatever their units. */
  PetscCall(VecSetRandom(probe, NULL));
  PetscCall(VecShift(probe, -0.5));
  PetscCall(VecPointwiseMult(probe, probe, weights));
  PetscCall(KSPSolve(schwarz->sub_ksp, probe, solution));
  PetscCall(TryIterating(pc, factors, weights, probe, solution));
  PetscCall(VecDestroy(&weights));
  if (schwarz->iterated.steps) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(FactorCopyUpload(factors, &schwarz->factors));
  if (schwarz->factors.ops) PetscCall(FactorCopyVerify(&schwarz->factors, probe, solution));
  if (!schwarz->factors.ops) PetscCall(PetscInfo(pc, "The factors are reordered, so the host solves with them\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const SchwarzOps host_ops = {.space = &host_space, .solves_columns_together = true};
/* Small triangular solves leave a device idle, so it multiplies by the inverse, up to 100 MB of it. */
static const SchwarzOps device_ops = {
    .space = &device_space, .copy_factors = CopyFactorsToDevice, .max_inverted_rows = 3000};

const SchwarzOps *SchwarzChooseOps(Mat A)
{
  const Mat_DistDiag *context = MatDistDiagContext(A);

  return context && context->settings.executor->on_device ? &device_ops : &host_ops;
}

PetscErrorCode MatFollowKernels(Mat made, Mat model)
{
  Mat_DistDiag *context = MatDistDiagContext(model);

  PetscFunctionBegin;
  if (!context) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatDistDiagAttach(made, &context->settings));
  MatDistDiagContext(made)->announces_writes = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}
