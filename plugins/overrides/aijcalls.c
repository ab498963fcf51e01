/*
  Two of PETSc's functions silently do the wrong thing with a subtype of AIJ, because they compare its name, and they
  call no operation of the matrix. Once a matrix or an option has our name, the process's calls of them come here.
*/
#include "base/rebind.h"
#include "mat/distdiagimpl.h"
#include "overrides/overrides.h"

static PetscErrorCode (*set_type)(Mat, MatType), (*get_local_matrix)(Mat, Mat *);

/* PETSc's would return the parallel matrix itself. */
static PetscErrorCode MatAIJGetLocalMat_DistDiag(Mat A, Mat *local)
{
  PetscBool is_ours;

  PetscCall(PetscObjectTypeCompare((PetscObject)A, MATMPIAIJDISTDIAG, &is_ours));
  return is_ours ? MatMPIAIJGetLocalMat(A, MAT_INITIAL_MATRIX, local) : get_local_matrix(A, local);
}

/* PETSc's would rebuild the matrix, without its entries and settings, where for AIJ it does nothing or converts. */
static PetscErrorCode MatSetType_DistDiag(Mat A, MatType type)
{
  const AijParent *parent = A && type && ((PetscObject)A)->classid == MAT_CLASSID ? MatDistDiagParent(A) : NULL;
  DistDiagSettings settings;

  if (!parent) return set_type(A, type);
  const bool is_ours = !strcmp(((PetscObject)A)->type_name, parent->derived_name);
  const bool wants_ours =
      !strcmp(type, MATDISTDIAG) || !strcmp(type, MATAIJDISTDIAG) || !strcmp(type, parent->derived_name);
  if (is_ours && !wants_ours) PetscCall(MatDistDiagDetach(A));
  if (is_ours || !wants_ours || MatIsInHashAssembly(A)) return set_type(A, type);
  PetscCall(MatDistDiagGetDefaultSettings(A, &settings));
  return MatDistDiagAttach(A, &settings);
}

/* Each call reaches the libraries that were loaded since the last. */
static PetscErrorCode Redirect(void)
{
  static const Redirection calls[] = {
      {"MatSetType", (AnyFunction)MatSetType_DistDiag, &set_type},
      {"MatAIJGetLocalMat", (AnyFunction)MatAIJGetLocalMat_DistDiag, &get_local_matrix}};
  static Redirections all = {calls, PETSC_STATIC_ARRAY_LENGTH(calls), 0};

  RedirectFunctions(&all);
  return PETSC_SUCCESS;
}

/* The first matrix to get our name may be one of AIJ that the program has set up already. */
PetscErrorCode RedirectAijCallsWhenNeeded(void)
{
  char *options;

  PetscFunctionBegin;
  distdiag_hooks.take_name = Redirect;
  PetscCall(PetscOptionsGetAll(NULL, &options));
  if (strstr(options, "mat_type " MATDISTDIAG) || strstr(options, "aij" MATDISTDIAG)) PetscCall(Redirect());
  PetscCall(PetscFree(options));
  PetscFunctionReturn(PETSC_SUCCESS);
}
