/* A product with one vector, from PETSc's vectors down to the blocks. The diagonal one multiplies while the halo travels. */
#include "mat/distdiagimpl.h"

PetscErrorCode MatSplitMultiply(const MatSplit *split, Product product)
{
  Scatter     *scatter;
  PetscScalar *ghosts;

  PetscFunctionBegin;
  if (!split->halo) PetscFunctionReturn(SparseBlockMultiply(split->diagonal, product));
  PetscCall(HaloGetScatter(split->halo, split->space, &scatter, &ghosts));
  const SFCall fetch = {SF_BROADCAST, MPIU_SCALAR, product.x, ghosts, MPI_REPLACE};
  PetscCall(ScatterBegin(scatter, fetch));
  PetscCall(SparseBlockMultiply(split->diagonal, product));
  PetscCall(ScatterEnd(scatter, fetch));
  if (!product.step)
    PetscFunctionReturn(
        SparseBlockMultiply(split->off_diagonal, (Product){ghosts, product.y, product.y, product.subtracts, NULL}));
  const JacobiStep rest = {product.y, product.y, product.step->inverse_diagonal, 1, 0, product.step->weight};
  PetscCall(SparseBlockMultiply(split->off_diagonal, (Product){ghosts, NULL, product.y, true, &rest}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatSplitMultiplyTransposed(const MatSplit *split, Product product)
{
  Scatter     *scatter;
  PetscScalar *ghosts;

  PetscFunctionBegin;
  if (!split->halo) PetscFunctionReturn(SparseBlockMultiplyTransposed(split->diagonal, product));
  PetscCall(HaloGetScatter(split->halo, split->space, &scatter, &ghosts));
  PetscCall(SparseBlockMultiplyTransposed(split->off_diagonal, (Product){.x = product.x, .y = ghosts}));
  const SFCall give_back = {SF_REDUCE, MPIU_SCALAR, ghosts, product.y, MPIU_SUM};
  PetscCall(ScatterBegin(scatter, give_back));
  PetscCall(SparseBlockMultiplyTransposed(split->diagonal, product));
  PetscCall(ScatterEnd(scatter, give_back));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Access ResultAccess(Vec addend, Vec y, const JacobiStep *step)
{
  return addend == y || (step && step->of_previous != 0) ? ACCESS_UPDATE : ACCESS_WRITE;
}

PetscErrorCode ProductGetArrays(const MemorySpace *space, Vec x, Vec addend, Vec y, Product *product)
{
  PetscCall(space->get_array(x, ACCESS_READ, (PetscScalar **)&product->x));
  if (addend && addend != y) PetscCall(space->get_array(addend, ACCESS_READ, (PetscScalar **)&product->addend));
  PetscCall(space->get_array(y, ResultAccess(addend, y, product->step), &product->y));
  if (addend == y) product->addend = product->y;
  return PETSC_SUCCESS;
}

PetscErrorCode ProductRestoreArrays(const MemorySpace *space, Vec x, Vec addend, Vec y, Product *product)
{
  PetscCall(space->restore_array(y, ResultAccess(addend, y, product->step), &product->y));
  if (addend && addend != y) PetscCall(space->restore_array(addend, ACCESS_READ, (PetscScalar **)&product->addend));
  return space->restore_array(x, ACCESS_READ, (PetscScalar **)&product->x);
}

PetscErrorCode MatDistDiagCheckDevice(Mat A)
{
  Mat_DistDiag *context = MatDistDiagContext(A);

  if (!context->settings.executor->on_device) return PETSC_SUCCESS;
  return DeviceAgreeOnShortage(PetscObjectComm((PetscObject)A), &context->device_products);
}

/* A step gets its iterates here. */
static PetscErrorCode Multiply(Mat A, MatGetSplitFn *get_split, ProductKind kind, Vec x, Vec addend, bool subtracts,
                               JacobiStep *step, Vec y)
{
  Product       product = {.subtracts = subtracts, .step = step};
  Mat_DistDiag *context = MatDistDiagContext(A);
  MatSplit      split;
  Usage        *usage;

  PetscFunctionBegin;
  PetscCall(MatDistDiagGetUsage(A, kind, 1, &usage));
  const MemorySpace *space   = context->placement->space;
  const double       started = UsageClock(usage);
  PetscCall(ProductGetArrays(space, x, addend, y, &product));
  if (step) {
    step->current  = product.x;
    step->previous = step->of_previous == 0 ? product.x : product.y;
  }
  PetscCall(get_split(A, &split));
  PetscCall((kind == PRODUCT_TRANSPOSED ? MatSplitMultiplyTransposed : MatSplitMultiply)(&split, product));
  PetscCall(ProductRestoreArrays(space, x, addend, y, &product));
  PetscCall(MatDistDiagRecordCall(A, kind, usage, started));
  PetscCall(MatDistDiagCheckDevice(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatDistDiagMultiply(Mat A, MatGetSplitFn *get_split, ProductKind kind, Vec x, Vec addend, Vec y)
{
  return Multiply(A, get_split, kind, x, addend, false, NULL, y);
}

/* Gives NULL unless r = b - A x can take one pass. Whatever is amiss goes the long way to its error. */
static PetscErrorCode FindOnePass(Mat A, Vec b, Vec x, Vec r, MatGetSplitFn **get_split)
{
  const PetscInt rows = A->rmap->n;

  if (MatDistDiagBase(A) == &mpiaij_parent) PetscCall(MatGetOwnSplit_MPIDistDiag(A, x, r, get_split));
  else *get_split = MatGetOwnSplit_SeqDistDiag(A);
  if (*get_split && !(MatDistDiagContext(A)->placement->subtracts && A->assembled && !A->factortype && r != x &&
                      r != b && x->map->n == A->cmap->n && b->map->n == rows && r->map->n == rows))
    *get_split = NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode MatResidual_DistDiag(Mat A, Vec b, Vec x, Vec r)
{
  MatGetSplitFn *get_split;

  PetscFunctionBegin;
  PetscCall(FindOnePass(A, b, x, r, &get_split));
  if (get_split) PetscFunctionReturn(Multiply(A, get_split, PRODUCT_PLAIN, x, b, true, NULL, r));
  PetscCall(MatMult(A, x, r));
  PetscCall(VecAYPX(r, -1, b));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatDistDiagJacobiStep(Mat A, JacobiStep step, JacobiVectors vectors, bool *done)
{
  MatGetSplitFn *get_split;

  PetscFunctionBegin;
  PetscCall(FindOnePass(A, vectors.b, vectors.current, vectors.residual, &get_split));
  *done = get_split && A->rmap->n == A->cmap->n;
  if (!*done) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscLogEventBegin(MAT_Mult, A, vectors.current, vectors.next, 0));
  const MemorySpace *space = MatDistDiagContext(A)->placement->space;
  PetscCall(space->get_array(vectors.inverse_diagonal, ACCESS_READ, (PetscScalar **)&step.inverse_diagonal));
  PetscCall(Multiply(A, get_split, PRODUCT_PLAIN, vectors.current, vectors.b, true, &step, vectors.next));
  PetscCall(space->restore_array(vectors.inverse_diagonal, ACCESS_READ, (PetscScalar **)&step.inverse_diagonal));
  PetscCall(space->memory->log_flops(6.0 * (double)A->rmap->n));
  PetscCall(PetscLogEventEnd(MAT_Mult, A, vectors.current, vectors.next, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatDistDiagJacobiStepFromZero(Mat A, PetscReal weight, Vec inverse_diagonal, Vec b, Vec x)
{
  const Placement *placement = MatDistDiagContext(A)->placement;
  Product          arrays    = {0};

  PetscFunctionBegin;
  PetscCall(ProductGetArrays(placement->space, b, inverse_diagonal, x, &arrays));
  PetscCall(placement->step_from_zero((size_t)x->map->n, weight, arrays.addend, arrays.x, arrays.y));
  PetscCall(ProductRestoreArrays(placement->space, b, inverse_diagonal, x, &arrays));
  PetscCall(placement->space->memory->log_flops(2.0 * (double)x->map->n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatDistDiagExpectManyProducts(Mat A)
{
  SparseBlock *block;

  PetscFunctionBegin;
  if (!A || !MatDistDiagRunsKernels(A)) PetscFunctionReturn(PETSC_SUCCESS);
  if (MatDistDiagBase(A) == &mpiaij_parent) PetscCall(MatMPIDistDiagGetDiagonalBlock(A, &block));
  else PetscCall(MatSeqDistDiagGetBlock(A, &block));
  if (block) SparseBlockExpectManyProducts(block);
  PetscFunctionReturn(PETSC_SUCCESS);
}
