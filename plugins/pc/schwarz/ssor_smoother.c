/* The cycle with SSOR on each rank. It keeps all that it needs of the matrix, so there is no snapshot. */
#include "executor.h"
#include "mat/distdiagimpl.h"
#include "mat/fill.h"
#include "pc/schwarz/schwarzimpl.h"

/* With more tight couplings for each row, as in shells, ILU takes under half the iterations. */
#define TIGHT_SHARE 0.1

/* Half of the couplings to other ranks go onto the diagonal. Then the sweep converges for any definite matrix. */
static PetscErrorCode FindHeavierDiagonal(const PC_Schwarz *schwarz, const CsrMatrix *remote, PetscReal diagonal[])
{
  const MatrixProperties *properties = &schwarz->properties;
  PetscReal              *ghosts;

  PetscFunctionBegin;
  for (PetscInt row = 0; row < schwarz->matrix->rmap->n; row++)
    diagonal[row] = properties->isolated[row] ? 0 : PetscAbsScalar(properties->diagonal[row]);
  PetscCall(GhostsFetch(schwarz->halo, MPIU_REAL, diagonal, &ghosts));
  for (PetscInt row = 0; row < schwarz->matrix->rmap->n; row++) {
    const PetscReal own = PetscRealPart(properties->diagonal[row]);
    PetscReal       sum = 0;

    for (PetscInt i = 0; i < CsrRowLength(remote, row); i++) {
      const PetscInt entry = remote->row_starts[row] + i;

      /* An isolated row's unknown may be in any units, and needs no guard. */
      if (ghosts[remote->columns[entry]] > 0)
        sum +=
            PetscAbsScalar(remote->values[entry]) * PetscSqrtReal(PetscAbsReal(own) / ghosts[remote->columns[entry]]);
    }
    diagonal[row] = own + PetscCopysignReal(sum / 2, own);
  }
  PetscCall(PetscFree(ghosts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateRemainder(PC_Schwarz *schwarz, const BlockPair *rows, const PetscReal diagonal[])
{
  const CsrMatrix *remote = &rows->blocks[GHOST];
  const PetscInt   count  = remote->row_count;
  PetscInt        *lengths[2];
  Rows             blocks[2];

  PetscFunctionBegin;
  PetscCall(MatCreateLike(schwarz->matrix, count, count, 1, 1, &schwarz->remainder));
  PetscCall(PetscMalloc2(count, &lengths[OWNED], count, &lengths[GHOST]));
  for (PetscInt row = 0; row < count; row++) {
    lengths[GHOST][row] = CsrRowLength(remote, row);
    lengths[OWNED][row] = lengths[GHOST][row] > 0;
  }
  PetscCall(MatFillBegin(schwarz->remainder, lengths, blocks));
  for (PetscInt row = 0, entry = 0; row < count; row++) {
    if (!lengths[OWNED][row]) continue;
    blocks[OWNED].columns[entry]  = row;
    blocks[OWNED].values[entry++] = diagonal[row] - schwarz->properties.diagonal[row];
  }
  for (PetscInt entry = 0; entry < CsrEntryCount(remote); entry++) {
    blocks[GHOST].columns[entry] = rows->ghost_columns[remote->columns[entry]];
    blocks[GHOST].values[entry]  = -remote->values[entry];
  }
  PetscCall(PetscFree2(lengths[OWNED], lengths[GHOST]));
  PetscCall(MatFillEnd(schwarz->remainder, blocks));
  PetscCall(MatFollowKernels(schwarz->remainder, schwarz->matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On a stencil ILU is as cheap, and it also solves along a strongly coupled axis. */
static bool SsorSuits(const PC_Schwarz *schwarz)
{
  const SchwarzSettings *settings = &schwarz->settings;

  return (settings->smoother == PC_NODEAWARE_SCHWARZ_SMOOTHER_SSOR ||
          (settings->smoother == PC_NODEAWARE_SCHWARZ_SMOOTHER_AUTO && !schwarz->properties.stencil)) &&
         SchwarzIsDefinite(schwarz) && !schwarz->properties.has_zero_diagonal && !PetscDefined(USE_COMPLEX) &&
         schwarz->ops->space == &host_space && settings->subdomain == PC_NODEAWARE_SCHWARZ_SUBDOMAIN_RANK &&
         settings->coarse == PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE && settings->overlap <= 0 && !settings->l1;
}

PetscErrorCode SsorSmootherCreate(PC pc)
{
  PC_Schwarz         *schwarz  = pc->data;
  const Mat_DistDiag *context  = MatDistDiagContext(schwarz->matrix);
  const Executor     *executor = context ? context->settings.executor : NULL;
  PetscReal          *diagonal;
  BlockPair           rows;
  bool                is_custom;

  PetscFunctionBegin;
  if (!SsorSuits(schwarz)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SmootherIsCustom(pc, &is_custom));
  if (is_custom) PetscFunctionReturn(PETSC_SUCCESS);
  if (!executor) PetscCall(ExecutorReadHost(((PetscObject)pc)->options, &executor));
  PetscCall(MatGetLocalRows(schwarz->matrix, &rows));
  PetscCall(PetscMalloc1(rows.blocks[OWNED].row_count, &diagonal));
  PetscCall(FindHeavierDiagonal(schwarz, &rows.blocks[GHOST], diagonal));
  PetscCall(SsorCreate(&rows.blocks[OWNED], diagonal, executor, &schwarz->ssor));
  double found[] = {!schwarz->ssor.executor, (double)schwarz->ssor.tight_count};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, found, 2, MPI_DOUBLE, MPI_SUM, PetscObjectComm((PetscObject)pc)));
  if (found[0] > 0 || (schwarz->settings.smoother == PC_NODEAWARE_SCHWARZ_SMOOTHER_AUTO &&
                       found[1] > TIGHT_SHARE * (double)pc->pmat->rmap->N))
    PetscCall(SsorDestroy(&schwarz->ssor));
  else if (schwarz->halo) PetscCall(CreateRemainder(schwarz, &rows, diagonal));
  PetscCall(PetscFree(diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SsorSmootherDestroy(PC_Schwarz *schwarz)
{
  PetscCall(SsorDestroy(&schwarz->ssor));
  return MatDestroy(&schwarz->remainder);
}

PetscErrorCode SsorSmootherCycle(PC pc, bool transposed, Vec b, Vec residual, Vec x)
{
  const PC_Schwarz *schwarz                 = pc->data;
  PetscErrorCode (*add)(Mat, Vec, Vec, Vec) = transposed ? MatMultTransposeAdd : MatMultAdd;
  const Vec          local_b                = schwarz->remainder ? residual : b;
  const PetscScalar *right_side;
  PetscScalar       *solution, *rest;

  PetscFunctionBegin;
  PetscCall(VecGetArrayRead(b, &right_side));
  PetscCall(VecGetArrayWrite(x, &solution));
  PetscCall(VecGetArrayWrite(residual, &rest));
  PetscCall(SsorPresmooth(&schwarz->ssor, transposed, right_side, solution, rest));
  PetscCall(VecRestoreArrayWrite(residual, &rest));
  PetscCall(VecRestoreArrayWrite(x, &solution));
  PetscCall(VecRestoreArrayRead(b, &right_side));
  if (schwarz->coarse.matrix && schwarz->remainder) PetscCall(add(schwarz->remainder, x, residual, residual));
  if (schwarz->coarse.matrix) PetscCall(CoarseAddCorrection(pc, transposed, residual, x));
  if (schwarz->remainder) PetscCall(add(schwarz->remainder, x, b, local_b));
  PetscCall(VecGetArrayRead(local_b, &right_side));
  PetscCall(VecGetArray(x, &solution));
  PetscCall(SsorPostsmooth(&schwarz->ssor, transposed, right_side, solution));
  PetscCall(VecRestoreArray(x, &solution));
  PetscCall(VecRestoreArrayRead(local_b, &right_side));
  PetscFunctionReturn(PETSC_SUCCESS);
}
