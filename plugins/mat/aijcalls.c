/*
  Two of PETSc's functions silently do the wrong thing with a subtype of AIJ, because they compare its name, and they
  call no operation of the matrix. Once a matrix carries our name, the process's calls of them come here.
*/
#include "base/rebind.h"
#include "mat/distdiagimpl.h"

static PetscErrorCode (*set_type)(Mat, MatType), (*get_local_matrix)(Mat, Mat *);

/* PETSc's would return the parallel matrix itself. */
static PetscErrorCode MatAIJGetLocalMat_DistDiag(Mat A, Mat *local)
{
  PetscBool is_ours;

  PetscCall(PetscObjectTypeCompare((PetscObject)A, MATMPIAIJDISTDIAG, &is_ours));
  return is_ours ? MatMPIAIJGetLocalMat(A, MAT_INITIAL_MATRIX, local) : get_local_matrix(A, local);
}

/* For a program that takes the matrix for AIJ, this changes nothing. PETSc's would discard the entries. */
static PetscErrorCode MatSetType_DistDiag(Mat A, MatType type)
{
  Mat_DistDiag *context = NULL;

  if (A && type && ((PetscObject)A)->classid == MAT_CLASSID) PetscCall(MatDistDiagGetContext(A, &context));
  if (context && MatDistDiagParent(A) && !context->settings.keeps_aij_name && A->preallocated &&
      (!strcmp(type, MATAIJ) || !strcmp(type, MatDistDiagParent(A)->name)))
    return MatDistDiagDetach(A);
  return set_type(A, type);
}

static PetscErrorCode Rebind(void)
{
  static unsigned long long objects;

  if (objects == CountLoadedObjects()) return PETSC_SUCCESS;
  objects          = CountLoadedObjects();
  set_type         = (PetscErrorCode(*)(Mat, MatType))FindOriginalFunction("MatSetType");
  get_local_matrix = (PetscErrorCode(*)(Mat, Mat *))FindOriginalFunction("MatAIJGetLocalMat");
  if (set_type) RebindFunction("MatSetType", (AnyFunction)MatSetType_DistDiag);
  if (get_local_matrix) RebindFunction("MatAIJGetLocalMat", (AnyFunction)MatAIJGetLocalMat_DistDiag);
  return PETSC_SUCCESS;
}

PetscErrorCode MatDistDiagRedirectCalls(void)
{
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

  PetscCallLocked(&lock, Rebind());
  return PETSC_SUCCESS;
}
