#include "base/arguments.h"
#include "mat/distdiagimpl.h"

static PetscErrorCode RequireContext(Mat A, const void *output, Mat_DistDiag **context)
{
  PetscFunctionBegin;
  PetscCall(CheckClass(A, MAT_CLASSID, "matrix"));
  PetscCheck(output, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  PetscCall(MatDistDiagGetContext(A, context));
  PetscCheck(*context, PetscObjectComm((PetscObject)A), PETSC_ERR_ARG_WRONG, "The matrix has type %s, not %s",
             ((PetscObject)A)->type_name ? ((PetscObject)A)->type_name : "(none)", MATDISTDIAG);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A sequential matrix is its own diagonal block, and has no other. */
static PetscErrorCode GetBlocks(Mat A, const void *output, Mat blocks[2], const PetscInt *map[])
{
  Mat_DistDiag *context;

  PetscFunctionBegin;
  PetscCall(RequireContext(A, output, &context));
  PetscCheck(A->assembled, PetscObjectComm((PetscObject)A), PETSC_ERR_ARG_WRONGSTATE, "Assemble the matrix first");
  blocks[0] = A;
  blocks[1] = NULL;
  if (map) *map = NULL;
  if (MatDistDiagBase(A) == &mpiaij_parent) PetscCall(MatMPIAIJGetBlocks(A, &blocks[0], &blocks[1], map));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  MatDistDiagSetFormat - Chooses how a `MATDISTDIAG` matrix is stored for products; other types ignore it

  Logically Collective

  Options Database Key:
. -mat_distdiag_format <auto,csr,diagonal,block,sorted> - the format

  Note:
  A packed format named here is built at the first product, for the rows that it holds in less memory than AIJ does.
@*/
PetscErrorCode MatDistDiagSetFormat(Mat A, MatDistDiagFormat format)
{
  Mat_DistDiag *context;

  PetscFunctionBegin;
  PetscCall(CheckClass(A, MAT_CLASSID, "matrix"));
  PetscValidLogicalCollectiveEnum(A, format, 2);
  PetscCheck((unsigned)format <= MAT_DISTDIAG_FORMAT_SORTED, PetscObjectComm((PetscObject)A), PETSC_ERR_ARG_OUTOFRANGE,
             "%d is no MatDistDiagFormat", (int)format);
  PetscCall(MatDistDiagGetContext(A, &context));
  if (!context) PetscFunctionReturn(PETSC_SUCCESS);

  DistDiagSettings settings = context->settings;
  settings.format           = format;
  PetscCall(MatDistDiagAttach(A, &settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  MatDistDiagGetFormat - Gets the format that was asked for; `MatView()` shows what each block uses

  Not Collective
@*/
PetscErrorCode MatDistDiagGetFormat(Mat A, MatDistDiagFormat *format)
{
  Mat_DistDiag *context;

  PetscFunctionBegin;
  PetscCall(RequireContext(A, format, &context));
  *format = context->settings.format;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  MatDistDiagSetSFType - Chooses how the halo of a `MATDISTDIAG` matrix travels; other types ignore it

  Logically Collective

  Options Database Key:
. -mat_distdiag_sf_type <nodeaware,basic,neighbor> - ours, or PETSc's messages or neighbourhood collectives
@*/
PetscErrorCode MatDistDiagSetSFType(Mat A, PetscSFType type)
{
  Mat_DistDiag *context;
  PetscEnum     kind;
  PetscBool     found;

  PetscFunctionBegin;
  PetscCall(CheckClass(A, MAT_CLASSID, "matrix"));
  PetscCheck(type, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The type must not be NULL");
  PetscCall(PetscEnumFind(halo_kinds, type, &kind, &found));
  PetscCheck(found, PetscObjectComm((PetscObject)A), PETSC_ERR_ARG_UNKNOWN_TYPE,
             "A halo cannot use %s. Choose nodeaware, basic or neighbor", type);
  PetscCall(MatDistDiagGetContext(A, &context));
  if (context) context->settings.halo.kind = (HaloKind)kind;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  MatDistDiagGetSFType - Gets how the halo travels

  Not Collective
@*/
PetscErrorCode MatDistDiagGetSFType(Mat A, PetscSFType *type)
{
  Mat_DistDiag *context;

  PetscFunctionBegin;
  PetscCall(RequireContext(A, type, &context));
  *type = halo_kinds[context->settings.halo.kind];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  MatDistDiagGetPackedBytes - Gets the memory that this rank's packed copies take now, beside AIJ's own

  Not Collective
@*/
PetscErrorCode MatDistDiagGetPackedBytes(Mat A, PetscInt64 *bytes)
{
  Mat blocks[2];

  PetscFunctionBegin;
  PetscCall(GetBlocks(A, bytes, blocks, NULL));
  *bytes = 0;
  for (int i = 0; i < 2 && blocks[i]; i++) {
    Mat_DistDiag *context;

    PetscCall(MatDistDiagGetContext(blocks[i], &context));
    if (context && context->block) *bytes += (PetscInt64)SparseBlockPackedBytes(context->block);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  MatDistDiagGetDiagonalBlock - Gets this rank's rows in the columns that it owns, numbered from 0

  Not Collective

  Note:
  The reference is borrowed, and lasts until the nonzero pattern changes. Changing the block's values changes `A`.
@*/
PetscErrorCode MatDistDiagGetDiagonalBlock(Mat A, Mat *block)
{
  Mat blocks[2];

  PetscFunctionBegin;
  PetscCall(GetBlocks(A, block, blocks, NULL));
  *block = blocks[0];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  MatDistDiagGetOffDiagonalBlock - Gets this rank's rows in other ranks' columns, numbered as in the index map

  Not Collective

  Note:
  The reference is borrowed as in `MatDistDiagGetDiagonalBlock()`. A sequential matrix gives a block with no columns.
@*/
PetscErrorCode MatDistDiagGetOffDiagonalBlock(Mat A, Mat *block)
{
  const char *key = "DistDiagEmptyBlock";
  Mat         blocks[2], empty;

  PetscFunctionBegin;
  PetscCall(GetBlocks(A, block, blocks, NULL));
  *block = blocks[1];
  if (!*block) PetscCall(PetscObjectQuery((PetscObject)A, key, (PetscObject *)block));
  if (*block) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, A->rmap->n, 0, 0, NULL, &empty));
  PetscCall(MatAssemblyBegin(empty, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(empty, MAT_FINAL_ASSEMBLY));
  PetscCall(PetscObjectCompose((PetscObject)A, key, (PetscObject)empty));
  *block = empty;
  PetscCall(MatDestroy(&empty));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@C
  MatDistDiagGetIndexMap - Gets the global column of each column of the off-diagonal block, in ascending order

  Not Collective

  Note:
  The array is borrowed, and lasts until the nonzero pattern changes. Either output may be `NULL`.
@*/
PetscErrorCode MatDistDiagGetIndexMap(Mat A, PetscInt *count, const PetscInt *columns[])
{
  Mat blocks[2];

  PetscFunctionBegin;
  PetscCall(GetBlocks(A, A, blocks, columns));
  if (count) *count = blocks[1] ? blocks[1]->cmap->n : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}
