/* The eigenvalues of an axis's second difference, and the eigenvectors of one that no fast transform has. */
#include "pencil/solve/separable.h"

/* After petscsys.h, which older versions of it do not include. */
#include <petscblaslapack.h>

#include "base/collective.h"

/* The matrix comes in as a symmetric one, and leaves as its eigenvectors. */
static PetscErrorCode SolveSymmetric(PetscBLASInt size, PetscScalar matrix[], PetscReal eigenvalues[],
                                     PetscBLASInt *info)
{
  PetscBLASInt work_size = 66 * size; /* room for LAPACK's blocks */
  PetscScalar *work;
  PetscReal   *real_work;

  PetscFunctionBegin;
  PetscCall(PetscMalloc2(work_size, &work, 3 * size, &real_work));
  PetscCall(PetscFPTrapPush(PETSC_FP_TRAP_OFF));
#if PetscDefined(USE_COMPLEX)
  PetscCallBLAS("LAPACKsyev",
                LAPACKsyev_("V", "L", &size, matrix, &size, eigenvalues, work, &work_size, real_work, info));
#else
  PetscCallBLAS("LAPACKsyev", LAPACKsyev_("V", "L", &size, matrix, &size, eigenvalues, work, &work_size, info));
#endif
  PetscCall(PetscFPTrapPop());
  PetscCall(PetscFree2(work, real_work));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With the weights W, the difference T is similar to the symmetric sqrt(W) T / sqrt(W). */
static void FillSymmetric(const AxisRow rows[], size_t size, const PetscReal roots[], PetscScalar matrix[])
{
  memset(matrix, 0, size * size * sizeof(*matrix));
  for (size_t i = 0; i < size; i++) {
    const size_t below = (i + size - 1) % size, above = (i + 1) % size;

    matrix[i + size * i] += rows[i].diagonal;
    matrix[i + size * below] += rows[i].lower * roots[i] / roots[below];
    matrix[i + size * above] += rows[i].upper * roots[i] / roots[above];
  }
}

/* Puts the exact null vector first. The others are rid of it, or a large mean would leak into them. */
static void FixConstants(size_t size, const PetscReal roots[], PetscScalar vectors[], PetscReal eigenvalues[])
{
  eigenvalues[0] = 0;
  for (size_t i = 0; i < size; i++) vectors[i] = roots[i] / PetscSqrtReal((PetscReal)size);
  for (PetscScalar *vector = vectors + size; vector < vectors + size * size; vector += size) {
    PetscScalar dot = 0;

    for (size_t i = 0; i < size; i++) dot += vectors[i] * vector[i];
    for (size_t i = 0; i < size; i++) vector[i] -= dot * vectors[i];
  }
}

/* One rank solves, since another processor might choose other signs. */
static PetscErrorCode FindBases(MPI_Comm comm, const Separable *model, int axis, PetscReal eigenvalues[],
                                PetscScalar *const bases[2])
{
  const size_t    size    = (size_t)model->size[axis];
  const PetscReal scale   = PetscSqrtReal((PetscReal)size);
  PetscScalar    *vectors = bases[1];
  PetscReal      *roots;
  PetscBLASInt    info = 0;
  PetscMPIInt     rank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(PetscMalloc1(size, &roots));
  (void)SeparableWeights(model, axis, roots);
  for (size_t i = 0; i < size; i++) roots[i] = PetscSqrtReal(roots[i]);
  if (rank == 0) {
    FillSymmetric(model->stretched[axis], size, roots, vectors);
    PetscCall(SolveSymmetric((PetscBLASInt)size, vectors, eigenvalues, &info));
    if (SeparableKeepsConstants(model, axis)) FixConstants(size, roots, vectors, eigenvalues);
  }
  PetscCallMPI(MPI_Bcast(vectors, (int)(size * size), MPIU_SCALAR, 0, comm));
  PetscCallMPI(MPI_Bcast(eigenvalues, (int)size, MPIU_REAL, 0, comm));
  for (size_t mode = 0; mode < size; mode++) {
    for (size_t i = 0; i < size; i++) {
      bases[0][mode + size * i] = PetscConj(vectors[i + size * mode]) * roots[i] / scale;
      vectors[i + size * mode] *= scale / roots[i];
    }
  }
  PetscCall(PetscFree(roots));
  PetscCall(NodeAwareCheckAll(comm, !info, PETSC_ERR_LIB, "LAPACK found no eigenvectors for the %c axis", "xyz"[axis]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SeparableDiagonalise(MPI_Comm comm, const Separable *model, int axis, PetscReal eigenvalues[],
                                    PetscScalar *const bases[2])
{
  if (model->kinds[axis] == LINE_EIGEN) return FindBases(comm, model, axis, eigenvalues, bases);
  for (PetscInt mode = 0; mode < model->size[axis]; mode++)
    eigenvalues[mode] = (PetscReal)LineEigenvalue(model->kinds[axis], model->size[axis], mode);
  return PETSC_SUCCESS;
}
