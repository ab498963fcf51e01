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
  PetscCall(SparseBlockMultiply(split->off_diagonal, (Product){ghosts, product.y, product.y, product.subtracts}));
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

static PetscErrorCode Multiply(Mat A, MatGetSplitFn *get_split, ProductKind kind, Vec x, Vec addend, bool subtracts,
                               Vec y)
{
  const Access  access  = addend == y ? ACCESS_UPDATE : ACCESS_WRITE;
  Product       product = {.subtracts = subtracts};
  Mat_DistDiag *context = MatDistDiagContext(A);
  MatSplit      split;
  Usage        *usage;

  PetscFunctionBegin;
  PetscCall(MatDistDiagGetUsage(A, kind, 1, &usage));
  const MemorySpace *space   = context->placement->space;
  const double       started = UsageClock(usage);
  PetscCall(space->get_array(x, ACCESS_READ, (PetscScalar **)&product.x));
  if (addend && addend != y) PetscCall(space->get_array(addend, ACCESS_READ, (PetscScalar **)&product.addend));
  PetscCall(space->get_array(y, access, &product.y));
  if (addend == y) product.addend = product.y;
  PetscCall(get_split(A, &split));
  PetscCall((kind == PRODUCT_TRANSPOSED ? MatSplitMultiplyTransposed : MatSplitMultiply)(&split, product));
  PetscCall(space->restore_array(y, access, &product.y));
  if (addend && addend != y) PetscCall(space->restore_array(addend, ACCESS_READ, (PetscScalar **)&product.addend));
  PetscCall(space->restore_array(x, ACCESS_READ, (PetscScalar **)&product.x));
  PetscCall(MatDistDiagRecordCall(A, kind, usage, started));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatDistDiagMultiply(Mat A, MatGetSplitFn *get_split, ProductKind kind, Vec x, Vec addend, Vec y)
{
  return Multiply(A, get_split, kind, x, addend, false, y);
}

PetscErrorCode MatDistDiagResidual(Mat A, MatGetSplitFn *get_split, bool is_own, Vec b, Vec x, Vec r)
{
  const PetscInt rows    = A->rmap->n;
  Mat_DistDiag  *context = MatDistDiagContext(A);

  PetscFunctionBegin;
  /* MatResidual() checks nothing, so whatever is amiss goes the long way to its error. */
  if (is_own && context && context->placement->subtracts && A->assembled && !A->factortype && r != x && r != b &&
      x->map->n == A->cmap->n && b->map->n == rows && r->map->n == rows)
    PetscFunctionReturn(Multiply(A, get_split, PRODUCT_PLAIN, x, b, true, r));
  PetscCall(MatMult(A, x, r));
  PetscCall(VecAYPX(r, -1, b));
  PetscFunctionReturn(PETSC_SUCCESS);
}
