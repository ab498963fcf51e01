/* One line after that of -ksp_converged_reason, when the preconditioner gave up its levels or the solve failed. */
#include <petsc/private/kspimpl.h>

#include "pc/schwarz/schwarzimpl.h"

/* Gives NULL if there is nothing to say. */
static const char *FindCause(const PC_Schwarz *schwarz, bool failed)
{
  const MatrixProperties *properties = &schwarz->properties;

  if (!properties->finite) return "the matrix holds a NaN or an infinity; check its assembly";
  if (schwarz->set_up_failed)
    return "a subdomain or the coarsest level could not be factored; -ksp_error_if_not_converged shows where";
  if (!failed && !schwarz->verdict.sweeps_alone) return NULL;
  if (properties->has_zero_diagonal || !properties->one_sign)
    return "the diagonal has zeros or both signs; for a saddle point, use this inside -pc_type fieldsplit";
  if (schwarz->verdict.indefinite)
    return "the matrix is indefinite, which coarse levels do not help; try -sub_pc_type lu, or -pc_type lu";
  if (schwarz->verdict.sweeps_alone)
    return "the coarse levels slowed convergence; try -sub_pc_type lu, or a more diffusive matrix to precondition with";
  if (properties->fields.count > 1 && properties->symmetric && !schwarz->coarse.has_given_vectors)
    return "the matrix has several unknowns a point and no near-null space; try MatSetNearNullSpace()";
  if (!properties->symmetric)
    return "the matrix is not symmetric; use -ksp_type gmres, and try -sub_pc_type lu or a longer -ksp_gmres_restart";
  return "its set-up saw no fault; if the matrix is singular try MatSetNullSpace(), and otherwise -sub_pc_type lu";
}

PetscErrorCode PCPostSolve_Schwarz(PC pc, KSP ksp, Vec b, Vec x)
{
  const PC_Schwarz *schwarz = pc->data;
  const char       *cause   = schwarz->matrix && !schwarz->is_inner ? FindCause(schwarz, ksp->reason < 0) : NULL;
  PetscViewer       viewer;
  PetscBool         is_ascii;

  PetscFunctionBegin;
  if (!cause) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KSPGetReasonViewer(ksp, &viewer));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_ascii));
  if (!is_ascii) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscViewerASCIIAddTab(viewer, ((PetscObject)pc)->tablevel + 1));
  PetscCall(PetscViewerASCIIPrintf(viewer, "%s%s: %s\n", PCNODEAWARESCHWARZ,
                                   schwarz->verdict.sweeps_alone ? " ran with one level" : "", cause));
  PetscCall(PetscViewerASCIISubtractTab(viewer, ((PetscObject)pc)->tablevel + 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}
