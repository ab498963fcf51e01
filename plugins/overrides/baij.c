/* Where our products and SOR enter BAIJ and SBAIJ. A parallel matrix gets them through its sequential blocks. */
#include "mat/baij.h"
#include "executor.h"
#include "mat/factor/sor.h"
#include "overrides/overrides.h"

/* PETSc's own functions, for BAIJ and for SBAIJ. */
static struct {
  PetscErrorCode (*preallocate)(Mat, PetscInt, PetscInt, const PetscInt[]);
  SorFn *sor;
} stock[2];
static PetscErrorCode (*end_symmetric_assembly)(Mat, MatAssemblyType);
static PetscErrorCode (*retrieve_values)(Mat), (*restore_array)(Mat, PetscScalar **);

/* PETSc refuses any other omega. */
static PetscErrorCode MatSOR_BAIJ(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt outer,
                                  PetscInt inner, Vec x)
{
  if (!MatBlockedExecutor(A) || omega != 1 || outer * inner <= 0 || !SorIsPlain(A, omega, type, shift))
    return stock[0].sor(A, b, omega, type, shift, outer, inner, x);
  return MatBlockedSOR(A, stock[0].sor, b, type, outer * inner, x);
}

/* PETSc refuses larger blocks. */
static PetscErrorCode MatSOR_SBAIJ(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt outer,
                                   PetscInt inner, Vec x)
{
  if (!MatBlockedExecutor(A) || PetscAbs(A->rmap->bs) > 1 || !(type & SOR_FORWARD && type & SOR_BACKWARD) ||
      outer * inner <= 0 || !SorIsPlain(A, omega, type, shift))
    return stock[1].sor(A, b, omega, type, shift, outer, inner, x);
  return MatSymmetricSOR(A, stock[1].sor, b, omega, type, outer * inner, x);
}

/* PETSc chooses these operations here, over any that the program has set. */
static PetscErrorCode MatSeqBAIJSetPreallocation_NodeAware(Mat A, PetscInt size, PetscInt length,
                                                           const PetscInt lengths[])
{
  SorFn *const earlier = A->ops->sor;

  PetscCall(stock[0].preallocate(A, size, length, lengths));
  if (A->ops->sor != earlier) {
    stock[0].sor = A->ops->sor;
    A->ops->sor  = MatSOR_BAIJ;
  }
  MatBlockedSetProducts(A, false);
  return PETSC_SUCCESS;
}

static PetscErrorCode MatSeqSBAIJSetPreallocation_NodeAware(Mat A, PetscInt size, PetscInt length,
                                                            const PetscInt lengths[])
{
  PetscCall(stock[1].preallocate(A, size, length, lengths));
  MatBlockedSetProducts(A, true);
  return PETSC_SUCCESS;
}

/* For a small matrix PETSc chooses these two again. */
static PetscErrorCode MatAssemblyEnd_SBAIJ(Mat A, MatAssemblyType type)
{
  PetscErrorCode (*const multiply)(Mat, Vec, Vec) = A->ops->mult;
  SorFn *const relax                              = A->ops->sor;

  PetscCall(end_symmetric_assembly(A, type));
  if (!MatBlockedExecutor(A)) return PETSC_SUCCESS;
  A->ops->mult = multiply;
  A->ops->sor  = relax;
  return PETSC_SUCCESS;
}

/* Not every version of PETSc raises the state in these two, and SOR's packed copy needs that. */
static PetscErrorCode MatRetrieveValues_SBAIJ(Mat A)
{
  PetscCall(retrieve_values(A));
  return PetscObjectStateIncrease((PetscObject)A);
}

static PetscErrorCode MatSeqSBAIJRestoreArray_NodeAware(Mat A, PetscScalar **array)
{
  PetscCall(restore_array(A, array));
  return PetscObjectStateIncrease((PetscObject)A);
}

static PetscErrorCode UseKernels(Mat A, bool is_symmetric)
{
  const char *name = is_symmetric ? "MatSeqSBAIJSetPreallocation_C" : "MatSeqBAIJSetPreallocation_C";
  bool        tuned;

  PetscFunctionBegin;
  PetscCall(ExecutorTunesVectors(((PetscObject)A)->options, NULL, &tuned));
  if (!tuned || !ExecutorCpu(INSTRUCTIONS_AVX2)->is_tuned) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectQueryFunction((PetscObject)A, name, &stock[is_symmetric].preallocate));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, name,
                                       is_symmetric ? MatSeqSBAIJSetPreallocation_NodeAware
                                                    : MatSeqBAIJSetPreallocation_NodeAware));
  if (!is_symmetric) PetscFunctionReturn(PETSC_SUCCESS);
  stock[1].sor = A->ops->sor;
  A->ops->sor  = MatSOR_SBAIJ;
  PetscCall(PetscObjectQueryFunction((PetscObject)A, "MatRetrieveValues_C", &retrieve_values));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatRetrieveValues_C", MatRetrieveValues_SBAIJ));
  PetscCall(PetscObjectQueryFunction((PetscObject)A, "MatSeqSBAIJRestoreArray_C", &restore_array));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatSeqSBAIJRestoreArray_C", MatSeqSBAIJRestoreArray_NodeAware));
  end_symmetric_assembly = A->ops->assemblyend;
  A->ops->assemblyend    = MatAssemblyEnd_SBAIJ;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatSeqBAIJUseKernels(Mat A)
{
  return UseKernels(A, false);
}

PetscErrorCode MatSeqSBAIJUseKernels(Mat A)
{
  return UseKernels(A, true);
}
