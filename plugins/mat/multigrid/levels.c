#include "mat/multigrid/levels.h"

#include <petsc/private/kspimpl.h>
#include <petsc/private/pcmgimpl.h>

#include "executor.h"
#include "mat/distdiagimpl.h"

enum {
  LEVEL_EXCHANGES = 3 /* of the interpolation, the restriction, and the operator below them */
};

/* The matrix keeps AIJ's name, since the program may own it. One with products of the program's own, on any rank, is
   left alone: those may call AIJ's, whose scatter would not meet ours. */
PetscErrorCode PCMGAdoptMatrix(PC pc, Mat A)
{
  const AijParent    *parent = MatDistDiagParent(A);
  const Mat_DistDiag *finest = MatDistDiagContext(pc->pmat);

  PetscFunctionBegin;
  if (!finest || MatDistDiagContext(A)) PetscFunctionReturn(PETSC_SUCCESS);
  DistDiagSettings settings = finest->settings;
  int              is_plain = parent && A->ops->mult == parent->ops.mult && A->ops->multadd == parent->ops.multadd &&
                 A->ops->multtranspose == parent->ops.multtranspose &&
                 A->ops->multtransposeadd == parent->ops.multtransposeadd;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &is_plain, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)A)));
  settings.keeps_aij_name = PETSC_TRUE;
  if (is_plain) PetscCall(MatDistDiagAttach(A, &settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  int       count;
  PlanOrder orders[LEVEL_EXCHANGES];
} LevelPlans;

/* Every cycle uses it, so its first use need not go to PETSc's scatter. */
static PetscErrorCode OrderPlan(PC pc, Mat A, SFDirection direction, LevelPlans *plans)
{
  PetscFunctionBegin;
  if (!MatDistDiagRunsKernels(A) || MatDistDiagBase(A) != &mpiaij_parent ||
      PetscObjectComm((PetscObject)A) != PetscObjectComm((PetscObject)pc))
    PetscFunctionReturn(PETSC_SUCCESS);
  Mat_DistDiag *context = MatDistDiagContext(A);
  SFEngine     *engine  = &context->halo.engine;
  PetscCall(HaloUpdate(&context->halo, A, &context->settings.halo));
  bool is_due = engine->ready && !engine->exchanges[direction].plan;
  for (int i = 0; i < plans->count; i++) is_due &= plans->orders[i].exchange != &engine->exchanges[direction];
  if (is_due) PetscCall(SFEngineOrderPlan(engine, direction, sizeof(PetscScalar), &plans->orders[plans->count++]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCMGAdoptLevels(PC pc)
{
  Mat      matrix;
  PetscInt level_count;

  PetscFunctionBegin;
  PetscCall(PCMGGetLevels(pc, &level_count));
  for (PetscInt level = 1; MatDistDiagContext(pc->pmat) && level < level_count; level++) {
    LevelPlans plans = {0};
    KSP        smoother;

    PetscCall(PCMGGetInterpolation(pc, level, &matrix));
    PetscCall(PCMGAdoptMatrix(pc, matrix));
    PetscCall(OrderPlan(pc, matrix, matrix->rmap->N > matrix->cmap->N ? SF_BROADCAST : SF_REDUCE, &plans));
    PetscCall(PCMGGetRestriction(pc, level, &matrix));
    PetscCall(PCMGAdoptMatrix(pc, matrix));
    PetscCall(OrderPlan(pc, matrix, matrix->rmap->N > matrix->cmap->N ? SF_REDUCE : SF_BROADCAST, &plans));
    PetscCall(PCMGGetSmoother(pc, level - 1, &smoother));
    PetscCall(KSPGetOperators(smoother, &matrix, NULL));
    PetscCall(PCMGAdoptMatrix(pc, matrix));
    if (level > 1) PetscCall(OrderPlan(pc, matrix, SF_BROADCAST, &plans));
    PetscCall(ExchangesPlan(plans.count, plans.orders));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MoveMatrixToHost(Mat A)
{
  const Mat_DistDiag *context = A ? MatDistDiagContext(A) : NULL;

  if (!context || !context->settings.executor->on_device) return PETSC_SUCCESS;
  DistDiagSettings settings = context->settings;
  PetscCall(ExecutorReadHost(((PetscObject)A)->options, &settings.executor));
  return MatDistDiagAttach(A, &settings);
}

static PetscErrorCode PlaceLevel(const PC_MG_Levels *level, Mat A, const MemorySpace *space)
{
  const Vec vectors[]   = {level->b, level->x, level->r};
  const KSP smoothers[] = {level->smoothd, level->smoothu};
  const Mat matrices[]  = {A, level->interpolate, level->restrct};

  PetscFunctionBegin;
  for (int i = 0; i < 3; i++) {
    if (space == &host_space) PetscCall(MoveMatrixToHost(matrices[i]));
    if (vectors[i]) PetscCall(space->adopt(vectors[i]));
  }
  for (int i = 0; i < 2; i++)
    for (PetscInt k = 0; smoothers[i] && k < smoothers[i]->nwork; k++) PetscCall(space->adopt(smoothers[i]->work[k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A direct coarsest solver runs on the host anyway, so a cycle crosses over once whichever levels join it there. */
PetscErrorCode PCMGPlaceLevels(PC pc)
{
  const PC_MG        *mg     = pc->data;
  const Mat_DistDiag *finest = MatDistDiagContext(pc->pmat);
  const MemorySpace  *space  = &device_space;

  PetscFunctionBegin;
  if (!finest || !finest->settings.executor->on_device) PetscFunctionReturn(PETSC_SUCCESS);
  for (PetscInt level = mg->nlevels - 2; level >= 0; level--) {
    PetscBool is_direct;
    MatInfo   info;
    Mat       A;

    PetscCall(KSPGetOperators(mg->levels[level]->smoothd, NULL, &A));
    PetscCall(MatGetInfo(A, MAT_GLOBAL_MAX, &info));
    PetscCall(PetscObjectTypeCompareAny((PetscObject)mg->levels[level]->smoothd->pc, &is_direct, PCBJACOBI, PCLU,
                                        PCCHOLESKY, PCREDUNDANT, PCSVD, ""));
    if ((!level && is_direct) || info.nz_used <= (double)device.host_level_entries) space = &host_space;
    PetscCall(PlaceLevel(mg->levels[level], A, space));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
