/* What -ksp_view shows: the settings that were chosen, the levels and their solvers. */
#include "pc/schwarz/schwarzimpl.h"

PetscErrorCode KSPViewFirst(KSP ksp, PC owner, PetscViewer viewer)
{
  PetscMPIInt rank, size = 1;
  PetscViewer own;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(PetscObjectComm((PetscObject)owner), &rank));
  if (ksp) PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)ksp), &size));
  PetscCall(PetscViewerGetSubViewer(viewer, PETSC_COMM_SELF, &own));
  if (!rank && ksp && size == 1) PetscCall(KSPView(ksp, own));
  else if (!rank && ksp) {
    /* Its view would be collective on the node. */
    PC pc;

    PetscCall(KSPGetPC(ksp, &pc));
    PetscCall(PetscViewerASCIIPrintf(own, "KSP %s with PC %s, on %d ranks\n", ((PetscObject)ksp)->type_name,
                                     ((PetscObject)pc)->type_name, size));
  }
  PetscCall(PetscViewerRestoreSubViewer(viewer, PETSC_COMM_SELF, &own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A line for this level and each one below it, as far as they are of this type. */
static PetscErrorCode ViewLevels(PC pc, PetscViewer viewer)
{
  const PC_Schwarz *level    = pc->data;
  Mat               matrix   = level->matrix;
  PetscInt          visits   = 1;
  PetscBool         on_nodes = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscViewerASCIIPrintf(viewer, "level %12s %13s %7s  solved by\n", "rows", "entries", "visits"));
  for (int depth = 0; matrix; depth++) {
    PC_Schwarz *next = NULL;
    PetscInt    rows, steps;
    PetscBool   repeats;
    MatInfo     info;

    PetscCall(MatGetSize(matrix, &rows, NULL));
    PetscCall(MatGetInfo(matrix, MAT_GLOBAL_SUM, &info));
    PetscCall(PetscViewerASCIIPrintf(viewer, "%5d %12" PetscInt_FMT " %13.0f %7" PetscInt_FMT "  %s\n", depth, rows,
                                     info.nz_used, visits,
                                     level      ? level->ssor.executor ? "SSOR" : "subdomains"
                                     : on_nodes ? "each node, directly"
                                                : ((PetscObject)pc)->type_name));
    matrix = level ? level->coarse.matrix : NULL;
    if (!matrix) break;
    PetscCall(PetscObjectTypeCompare((PetscObject)level->coarse_ksp, KSPRICHARDSON, &repeats));
    PetscCall(KSPGetTolerances(level->coarse_ksp, NULL, NULL, NULL, &steps));
    visits *= repeats ? steps : 1;
    PetscCall(KSPGetPC(level->coarse_ksp, &pc));
    PetscCall(PetscStrcmp(((PetscObject)pc)->type_name, PCNODEDIRECT, &on_nodes));
    PetscCall(PCSchwarzGetData(pc, &next));
    level = next;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCView_Schwarz(PC pc, PetscViewer viewer)
{
  const PC_Schwarz      *schwarz  = pc->data;
  const SchwarzSettings *settings = schwarz->matrix ? &schwarz->chosen : &schwarz->settings;
  PetscBool              is_ascii;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_ascii));
  if (!is_ascii) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscViewerASCIIPushTab(viewer));
  PetscCall(PetscViewerASCIIPrintf(viewer, "a subdomain for each %s, overlap %" PetscInt_FMT ", type %s%s\n",
                                   PCNodeAwareSchwarzSubdomains[settings->subdomain],
                                   schwarz->ssor.executor ? 0 : settings->overlap,
                                   PCNodeAwareSchwarzTypes[settings->type], settings->l1 ? ", l1 diagonal" : ""));
  PetscCall(PetscViewerASCIIPrintf(viewer, "coarse correction: %s\n", PCNodeAwareSchwarzCoarses[settings->coarse]));
  if (schwarz->matrix) {
    PetscCall(PetscViewerASCIIPrintf(viewer, "the matrix is %ssymmetric and %sdiagonally dominant; damping %g\n",
                                     schwarz->properties.symmetric ? "" : "not ",
                                     schwarz->properties.dominant ? "" : "not ", (double)schwarz->damping));
    if (schwarz->weights) PetscCall(PetscViewerASCIIPrintf(viewer, "that is after its rows were given like units\n"));
    if (schwarz->verdict.sweeps_alone)
      PetscCall(PetscViewerASCIIPrintf(viewer, "the cycle lost its trial, so one sweep is applied alone\n"));
    if (!schwarz->inherited) PetscCall(ViewLevels(pc, viewer));
  }
  if (schwarz->ssor.executor)
    PetscCall(PetscViewerASCIIPrintf(viewer, "the smoother is SSOR, with the matrix in single precision\n"));
  else if (schwarz->matrix) {
    PetscCall(PetscViewerASCIIPrintf(viewer, "the first subdomain's solver:\n"));
    if (schwarz->iterated.steps)
      PetscCall(PetscViewerASCIIPrintf(
          viewer, "  on the device, %" PetscInt_FMT " Jacobi steps stand in for each triangular solve\n",
          schwarz->iterated.steps));
    PetscCall(KSPViewFirst(schwarz->sub_ksp, pc, viewer));
  }
  if (schwarz->coarse.matrix) {
    PetscCall(PetscViewerASCIIPrintf(viewer, "aggregates %s ranks, and the interpolation is %ssmoothed\n",
                                     schwarz->coarse.crosses_ranks ? "cross" : "stay within",
                                     schwarz->coarse.is_smoothed ? "" : "not "));
    PetscCall(PetscViewerASCIIPrintf(viewer,
                                     "the coarse solver, with weight %g, for %" PetscInt_FMT " vectors an aggregate:\n",
                                     (double)settings->coarse_weight, schwarz->coarse.space.vector_count));
    PetscCall(KSPView(schwarz->coarse_ksp, viewer));
  }
  PetscCall(PetscViewerASCIIPopTab(viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}
