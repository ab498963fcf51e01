/* MatView(): AIJ's own view, or a DM's, and then what was chosen for each block and for the halo. */
#include "mat/distdiagimpl.h"

/* A DMDA replaces the view of its matrices with one that prints no information. We go back in front of it, once: a
   later replacement may call ours, which must still lead to the DMDA's. */
PetscErrorCode MatDistDiagRecoverView(Mat A)
{
  PetscFunctionBegin;
  if (A->ops->view == MatView_DistDiag) PetscFunctionReturn(PETSC_SUCCESS);
  Mat_DistDiag *context = MatDistDiagContext(A);
  if (!context) PetscFunctionReturn(PETSC_SUCCESS);
  PetscErrorCode (*const aij_view)(Mat, PetscViewer) = MatDistDiagBase(A)->ops.view;
  if (context->outer_view && context->outer_view != aij_view && A->ops->view != aij_view)
    PetscFunctionReturn(PETSC_SUCCESS);
  /* The native format passes by any replacement. */
  if (A->ops->viewnative == MatView_DistDiag) A->ops->viewnative = aij_view;
  context->outer_view = A->ops->view;
  A->ops->view        = MatView_DistDiag;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Collective on A, of which this is the rank's block. */
static PetscErrorCode ViewBlock(Mat A, Mat part, const char title[], PetscViewer viewer)
{
  SparseBlock     *block, *stand_in = NULL;
  SparseStatistics total;
  char             shares[256] = "";

  PetscFunctionBegin;
  PetscCall(MatSeqDistDiagGetBlock(part, &block));
  if (!block) PetscCall(MatSeqAIJCreateCsrBlock(part, &stand_in));
  PetscCall(SparseBlockDescribe(block ? block : stand_in, &total));
  PetscCall(SparseBlockDestroy(&stand_in));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &total, sizeof(total) / sizeof(int64_t), MPI_INT64_T, MPI_SUM,
                             PetscObjectComm((PetscObject)A)));

  const double entries = (double)total.entries[SPARSE_AUTO];
  if (entries == 0) {
    PetscCall(PetscViewerASCIIPrintf(viewer, "  %s: no entries\n", title));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  for (SparseFormat format = SparseLargestShare(total.entries); total.entries[format];
       format              = SparseLargestShare(total.entries)) {
    const size_t used = strlen(shares);

    (void)snprintf(shares + used, sizeof(shares) - used, "%s%s %.1f%%", used ? ", " : "", MatDistDiagFormats[format],
                   100 * (double)total.entries[format] / entries);
    total.entries[format] = 0;
  }
  if (total.dropped_zeros)
    (void)snprintf(shares + strlen(shares), sizeof(shares) - strlen(shares), "%szeros left out %.1f%%",
                   *shares ? ", " : "", 100 * (double)total.dropped_zeros / entries);
  PetscCall(PetscViewerASCIIPrintf(viewer, "  %s: %s; %.2f bytes per entry; extra memory %.1f%% of AIJ's\n", title,
                                   shares, (double)total.traffic_bytes / entries,
                                   100 * (double)total.packed_bytes / (double)total.aij_bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ViewInformation(Mat A, Mat_DistDiag *context, PetscViewer viewer)
{
  const DistDiagSettings *settings = &context->settings;
  Mat                     diagonal = A, off_diagonal = NULL;

  PetscFunctionBegin;
  PetscCall(PetscViewerASCIIPrintf(viewer, "distdiag: format %s, executor %s (%s)\n",
                                   MatDistDiagFormats[settings->format], settings->executor->name,
                                   settings->executor->instruction_set));
  if (MatDistDiagBase(A) == &mpiaij_parent) {
    PetscCall(MatMPIDistDiagAttachBlocks(A));
    PetscCall(MatMPIAIJGetBlocks(A, &diagonal, &off_diagonal, NULL));
  }
  PetscCall(ViewBlock(A, diagonal, "diagonal block", viewer));
  if (!off_diagonal) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ViewBlock(A, off_diagonal, "off-diagonal block", viewer));
  PetscCall(HaloUpdate(&context->halo, A, &settings->halo));
  PetscCall(HaloView(&context->halo, viewer));
  if (context->placement->view_transport) PetscCall(context->placement->view_transport(A, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatView_DistDiag(Mat A, PetscViewer viewer)
{
  Mat_DistDiag     *context = MatDistDiagInheritedContext(A);
  PetscViewerFormat format;
  PetscBool         is_ascii;

  PetscFunctionBegin;
  /* The outer view may call the one that it replaced, which was this. */
  if (!context || !context->outer_view || context->in_outer_view) {
    PetscCall(MatDistDiagBase(A)->ops.view(A, viewer));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  context->in_outer_view      = PETSC_TRUE;
  const PetscErrorCode status = context->outer_view(A, viewer);
  context->in_outer_view      = PETSC_FALSE;
  PetscCall(status);

  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_ascii));
  PetscCall(PetscViewerGetFormat(viewer, &format));
  if (!is_ascii || (format != PETSC_VIEWER_ASCII_INFO && format != PETSC_VIEWER_ASCII_INFO_DETAIL))
    PetscFunctionReturn(PETSC_SUCCESS);
  if (A->factortype || A->structure_only || !MatDistDiagContext(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ViewInformation(A, context, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}
