/*
  Chebyshev and Richardson as smoothers, which compute no norm. Both are the recurrence
    x(k+1) = omega (x(k) + scale B (b - A x(k))) + (1 - omega) x(k-1).
  With Jacobi a step takes one pass. With SOR and the like, Chebyshev is spared a copy and a pass.
*/
#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>

#include "base/context.h"
#include "mat/distdiagimpl.h"
#include "overrides/overrides.h"

#define CONTEXT_KEY "NodeAwareSmoother"

typedef PetscErrorCode SolveFn(KSP);

typedef struct {
  MatVersion version;
  PetscReal  scale, spread; /* the second is the square of the spectrum's half-width, after scaling */
} Recurrence;

static struct _KSPOps chebyshev, richardson; /* PETSc's own */

/* Runs PETSc's solve on one equation, with A = 0, B = 1 and b = 1. */
static PetscErrorCode Probe(KSP ksp, SolveFn *solve, PC identity, Vec vectors[], PetscInt steps, PetscReal *x)
{
  const struct _p_KSP kept = *ksp;
  PetscScalar         value;

  PetscFunctionBegin;
  PetscCall(VecSet(vectors[0], 0));
  PetscCall(VecSet(vectors[1], 1));
  ksp->pc                     = identity;
  ksp->vec_sol                = vectors[0];
  ksp->vec_rhs                = vectors[1];
  ksp->work                   = vectors + 2;
  ksp->max_it                 = steps;
  ksp->guess_zero             = PETSC_TRUE;
  ksp->reason                 = KSP_CONVERGED_ITERATING;
  const PetscErrorCode status = solve(ksp);
  ksp->pc                     = kept.pc;
  ksp->vec_sol                = kept.vec_sol;
  ksp->vec_rhs                = kept.vec_rhs;
  ksp->work                   = kept.work;
  ksp->max_it                 = kept.max_it;
  ksp->guess_zero             = kept.guess_zero;
  ksp->reason                 = kept.reason;
  PetscCall(status);
  PetscCall(VecGetValues(vectors[0], 1, &(PetscInt){0}, &value));
  *x = PetscRealPart(value);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc keeps the scale and the eigenvalues to itself. The probe's first two iterates are scale and 2 omega scale. */
static PetscErrorCode Learn(KSP ksp, SolveFn *solve, Recurrence *recurrence)
{
  Vec       vectors[5];
  PetscReal second;
  Mat       zero;
  PC        identity;

  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(vectors); i++)
    PetscCall(VecCreateSeq(PETSC_COMM_SELF, 1, &vectors[i]));
  PetscCall(MatCreateConstantDiagonal(PETSC_COMM_SELF, 1, 1, 1, 1, 0, &zero));
  PetscCall(PCCreate(PETSC_COMM_SELF, &identity));
  PetscCall(PCSetType(identity, PCNONE));
  PetscCall(PCSetOperators(identity, zero, zero));
  /* It has nothing to set up, and would show as a PCSetUp in the program's log. */
  identity->setupcalled = identity->reusepreconditioner = PETSC_TRUE;
  PetscCall(Probe(ksp, solve, identity, vectors, 1, &recurrence->scale));
  PetscCall(Probe(ksp, solve, identity, vectors, 2, &second));
  recurrence->spread = second == 0 ? 0 : 2 - 4 * recurrence->scale / second;
  PetscCall(PCDestroy(&identity));
  PetscCall(MatDestroy(&zero));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(vectors); i++) PetscCall(VecDestroy(&vectors[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetRecurrence(KSP ksp, SolveFn *solve, Mat A, Recurrence **recurrence)
{
  PetscFunctionBegin;
  PetscCall(GetOrComposeContext((PetscObject)ksp, CONTEXT_KEY, sizeof(**recurrence), FreeContext, recurrence));
  if (MatVersionIsCurrent((*recurrence)->version, A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(Learn(ksp, solve, *recurrence));
  (*recurrence)->version = MatVersionOf(A);
  PetscCall(PetscInfo(ksp, "nodeaware takes the smoother's steps\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Forget(KSP ksp)
{
  return PetscObjectCompose((PetscObject)ksp, CONTEXT_KEY, NULL);
}

static _Thread_local Vec noted;

static PetscErrorCode NoteFactor(Vec product, Vec x, Vec factor)
{
  noted = factor;
  return PETSC_SUCCESS;
}

/* Jacobi would only give a copy of its diagonal, so it is caught in the act of applying it. NULL for another kind. */
static PetscErrorCode FindInverseDiagonal(KSP ksp, Mat A, Vec *diagonal)
{
  const Vec work                                  = ksp->work[1];
  PetscErrorCode (*const multiply)(Vec, Vec, Vec) = work->ops->pointwisemult;
  MatNullSpace null_space;
  PetscBool    is_jacobi;

  PetscFunctionBegin;
  *diagonal = NULL;
  PetscCall(PetscObjectTypeCompare((PetscObject)ksp->pc, PCJACOBI, &is_jacobi));
  PetscCall(MatGetNullSpace(A, &null_space));
  if (!is_jacobi || null_space) PetscFunctionReturn(PETSC_SUCCESS);
  /* Older versions of PETSc notice new values only as they apply it. */
  PetscCall(PCSetUp(ksp->pc));
  noted                       = NULL;
  work->ops->pointwisemult    = NoteFactor;
  const PetscErrorCode status = ksp->pc->ops->apply(ksp->pc, ksp->vec_rhs, work);
  work->ops->pointwisemult    = multiply;
  PetscCall(status);
  *diagonal = noted;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode StepFromZero(KSP ksp, Mat A, Vec diagonal, PetscReal scale, Vec x)
{
  if (diagonal) return MatDistDiagJacobiStepFromZero(A, scale, diagonal, ksp->vec_rhs, x);
  PetscCall(KSP_PCApply(ksp, ksp->vec_rhs, x));
  return VecScale(x, scale);
}

/* The next iterate takes the place of the previous one. */
static PetscErrorCode TakeStep(KSP ksp, Mat A, Vec diagonal, JacobiStep step, Vec current, Vec next)
{
  const Vec residual = ksp->work[1], correction = diagonal ? residual : ksp->work[2];
  bool      done = false;

  PetscFunctionBegin;
  if (diagonal)
    PetscCall(MatDistDiagJacobiStep(A, step, (JacobiVectors){ksp->vec_rhs, diagonal, current, next, residual}, &done));
  if (done) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatResidual(A, ksp->vec_rhs, current, residual));
  PetscCall(diagonal ? VecPointwiseMult(correction, residual, diagonal) : KSP_PCApply(ksp, residual, correction));
  PetscCall(VecAXPBYPCZ(next, step.of_current, step.weight, step.of_previous, current, correction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The two iterates take turns. From zero they start so that the last one is the solution. */
static PetscErrorCode Iterate(KSP ksp, Mat A, Vec diagonal, const Recurrence *recurrence)
{
  const Vec iterates[] = {ksp->vec_sol, ksp->work[0]};
  int       current    = ksp->guess_zero ? (int)(ksp->max_it % 2) : 0;
  PetscReal omega      = 2; /* as the recurrence needs it for the second step; the first has 1 */

  PetscFunctionBegin;
  for (ksp->its = 0; ksp->its < ksp->max_it; ksp->its++, current = !current) {
    if (ksp->its) omega = 1 / (1 - recurrence->spread * omega / 4);
    const PetscReal  own  = ksp->its ? omega : 1;
    const JacobiStep step = {.of_current  = own,
                             .of_previous = ksp->guess_zero && ksp->its == 1 ? 0 : 1 - own,
                             .weight      = own * recurrence->scale};

    if (ksp->guess_zero && !ksp->its) PetscCall(StepFromZero(ksp, A, diagonal, recurrence->scale, iterates[!current]));
    else PetscCall(TakeStep(ksp, A, diagonal, step, iterates[current], iterates[!current]));
  }
  if (current) PetscCall(VecCopy(iterates[current], ksp->vec_sol));
  ksp->reason = KSP_CONVERGED_ITS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Smooth(KSP ksp, SolveFn *solve, PetscInt work_count)
{
  Recurrence *recurrence = NULL;
  PetscBool   overwrites;
  Vec         diagonal = NULL;
  Mat         A;

  PetscFunctionBegin;
  PetscCall(PCGetOperators(ksp->pc, &A, NULL));
  const Mat_DistDiag *context = MatDistDiagContext(A);
  if (!context || !context->placement->subtracts ||
      (!context->settings.executor->packs && !context->settings.executor->on_device) ||
      ksp->normtype != KSP_NORM_NONE || ksp->transpose_solve || ksp->max_it < 1 || ksp->nwork != work_count ||
      ksp->err_hist)
    PetscFunctionReturn(solve(ksp));
  PetscCall(FindInverseDiagonal(ksp, A, &diagonal));
  /* Another kind may start from what is in its result, which PETSc's steps would have left otherwise. */
  PetscCall(
      PetscObjectTypeCompareAny((PetscObject)ksp->pc, &overwrites, PCSOR, PCJACOBI, PCPBJACOBI, PCILU, PCICC, ""));
  if (!diagonal && (work_count < 3 || !overwrites)) PetscFunctionReturn(solve(ksp));
  PetscCall(GetRecurrence(ksp, solve, A, &recurrence));
  PetscCall(Iterate(ksp, A, diagonal, recurrence));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPSolve_Chebyshev_NodeAware(KSP ksp)
{
  return Smooth(ksp, chebyshev.solve, 3);
}

/* Richardson reports each step even without a norm, and has four work vectors if it scales itself. */
static PetscErrorCode KSPSolve_Richardson_NodeAware(KSP ksp)
{
  if (ksp->numbermonitors || ksp->res_hist ||
      (ksp->converged != KSPConvergedSkip && ksp->converged != KSPConvergedDefault))
    return richardson.solve(ksp);
  ksp->rnorm = 0;
  return Smooth(ksp, richardson.solve, 2);
}

/* The set-up chooses the solve, by the kind of polynomial. */
static PetscErrorCode KSPSetUp_Chebyshev_NodeAware(KSP ksp)
{
  bool is_first_kind;

  PetscFunctionBegin;
  PetscCall(Forget(ksp));
  /* An estimate of the eigenvalues alone takes ten products. */
  if (ksp->pc) PetscCall(MatDistDiagExpectManyProducts(ksp->pc->mat));
  PetscCall(chebyshev.setup(ksp));
  PetscCall(KSPChebyshevIsFirstKind(ksp, &is_first_kind));
  if (!is_first_kind || ksp->ops->solve == KSPSolve_Chebyshev_NodeAware) PetscFunctionReturn(PETSC_SUCCESS);
  chebyshev.solve = ksp->ops->solve;
  ksp->ops->solve = KSPSolve_Chebyshev_NodeAware;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Everything else that changes the recurrence. */
static PetscErrorCode (*set_eigenvalues)(KSP, PetscReal, PetscReal), (*set_scale)(KSP, PetscReal);
static PetscErrorCode (*set_transform)(KSP, PetscReal, PetscReal, PetscReal, PetscReal);

static PetscErrorCode SetEigenvalues(KSP ksp, PetscReal largest, PetscReal smallest)
{
  PetscCall(Forget(ksp));
  return set_eigenvalues(ksp, largest, smallest);
}

static PetscErrorCode SetTransform(KSP ksp, PetscReal a, PetscReal b, PetscReal c, PetscReal d)
{
  PetscCall(Forget(ksp));
  return set_transform(ksp, a, b, c, d);
}

static PetscErrorCode SetScale(KSP ksp, PetscReal scale)
{
  PetscCall(Forget(ksp));
  return set_scale(ksp, scale);
}

static PetscErrorCode KSPSetFromOptions_Smoother(KSP ksp, OptionItems PetscOptionsObject)
{
  PetscCall(Forget(ksp));
  return (ksp->ops->solve == KSPSolve_Richardson_NodeAware ? &richardson : &chebyshev)
      ->setfromoptions(ksp, PetscOptionsObject);
}

PetscErrorCode KSPChebyshevFuseSteps(KSP ksp)
{
  PetscFunctionBegin;
  chebyshev.setup          = ksp->ops->setup;
  chebyshev.setfromoptions = ksp->ops->setfromoptions;
  ksp->ops->setup          = KSPSetUp_Chebyshev_NodeAware;
  ksp->ops->setfromoptions = KSPSetFromOptions_Smoother;
  PetscCall(PetscObjectQueryFunction((PetscObject)ksp, "KSPChebyshevSetEigenvalues_C", &set_eigenvalues));
  PetscCall(PetscObjectComposeFunction((PetscObject)ksp, "KSPChebyshevSetEigenvalues_C", SetEigenvalues));
  PetscCall(PetscObjectQueryFunction((PetscObject)ksp, "KSPChebyshevEstEigSet_C", &set_transform));
  PetscCall(PetscObjectComposeFunction((PetscObject)ksp, "KSPChebyshevEstEigSet_C", SetTransform));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KSPRichardsonFuseSteps(KSP ksp)
{
  PetscFunctionBegin;
  PetscCall(Forget(ksp));
  richardson               = *ksp->ops;
  ksp->ops->solve          = KSPSolve_Richardson_NodeAware;
  ksp->ops->setfromoptions = KSPSetFromOptions_Smoother;
  PetscCall(PetscObjectQueryFunction((PetscObject)ksp, "KSPRichardsonSetScale_C", &set_scale));
  PetscCall(PetscObjectComposeFunction((PetscObject)ksp, "KSPRichardsonSetScale_C", SetScale));
  PetscFunctionReturn(PETSC_SUCCESS);
}
