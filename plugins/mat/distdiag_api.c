/* The public functions of MATDISTDIAG. Setters are ignored on other types. */
#include "base/arguments.h"
#include "mat/distdiagimpl.h"

static PetscErrorCode RequireContext(Mat A, const void *output, Mat_DistDiag **context)
{
  PetscFunctionBegin;
  PetscCall(CheckClass(A, MAT_CLASSID, "matrix"));
  PetscCheck(output, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  *context = MatDistDiagContext(A);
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
  MatDistDiagSetFormat - Sets how a `MATDISTDIAG` matrix is stored for products

  Logically Collective

  Input Parameters:
+ A      - the matrix
- format - the format; the default is `MAT_DISTDIAG_FORMAT_AUTO`

  Options Database Key:
. -mat_distdiag_format (auto|csr|diagonal|block|sorted) - the format

  Level: intermediate

  Notes:
  Call this at any time after the matrix has its type. A matrix of another type ignores it.

  The automatic format packs a block only once it has been used in several products. A packed format that is named here
  is built at the first product, for the rows that it holds in less memory than AIJ does. The other rows stay in CSR.

.seealso: `MATDISTDIAG`, `MatDistDiagFormat`, `MatDistDiagGetFormat()`, `MatDistDiagGetPackedBytes()`
@*/
PetscErrorCode MatDistDiagSetFormat(Mat A, MatDistDiagFormat format)
{
  PetscFunctionBegin;
  PetscCall(CheckClass(A, MAT_CLASSID, "matrix"));
  PetscValidLogicalCollectiveEnum(A, format, 2);
  PetscCheck((unsigned)format <= MAT_DISTDIAG_FORMAT_SORTED, PetscObjectComm((PetscObject)A), PETSC_ERR_ARG_OUTOFRANGE,
             "%d is no MatDistDiagFormat", (int)format);
  Mat_DistDiag *context = MatDistDiagContext(A);
  if (!context) PetscFunctionReturn(PETSC_SUCCESS);

  DistDiagSettings settings = context->settings;
  settings.format           = format;
  PetscCall(MatDistDiagAttach(A, &settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  MatDistDiagGetFormat - Gets the format that was requested for a `MATDISTDIAG` matrix

  Not Collective

  Input Parameter:
. A - the `MATDISTDIAG` matrix

  Output Parameter:
. format - the format

  Level: intermediate

  Note:
  `MAT_DISTDIAG_FORMAT_AUTO` is returned as it is. `-mat_view ::ascii_info` shows the formats that each block really
  uses.

.seealso: `MATDISTDIAG`, `MatDistDiagFormat`, `MatDistDiagSetFormat()`, `MatView()`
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
  MatDistDiagSetSFType - Sets the kind of scatter that fetches other ranks' vector entries in a `MATDISTDIAG` product

  Logically Collective

  Input Parameters:
+ A    - the matrix
- type - `PETSCSFNODEAWARE`, which is the default, `PETSCSFBASIC` or `PETSCSFNEIGHBOR`

  Options Database Key:
. -mat_distdiag_sf_type (nodeaware|basic|neighbor) - the kind of scatter

  Level: advanced

  Notes:
  Call this at any time after the matrix has its type; it takes effect at the next product. A matrix of another type
  ignores it, and a sequential matrix has no scatter.

  `PETSCSFBASIC` and `PETSCSFNEIGHBOR` are PETSc's own, and serve for comparison. Any other type is an error.

.seealso: `MATDISTDIAG`, `PETSCSFNODEAWARE`, `MatDistDiagGetSFType()`, `PetscSFType`
@*/
PetscErrorCode MatDistDiagSetSFType(Mat A, PetscSFType type)
{
  PetscEnum kind;
  PetscBool found;

  PetscFunctionBegin;
  PetscCall(CheckClass(A, MAT_CLASSID, "matrix"));
  PetscCheck(type, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The type must not be NULL");
  PetscCall(PetscEnumFind(halo_kinds, type, &kind, &found));
  PetscCheck(found, PetscObjectComm((PetscObject)A), PETSC_ERR_ARG_UNKNOWN_TYPE,
             "A halo cannot use %s. Choose nodeaware, basic or neighbor", type);
  Mat_DistDiag *context = MatDistDiagContext(A);
  if (context) context->settings.halo.kind = (HaloKind)kind;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  MatDistDiagGetSFType - Gets the kind of scatter that was requested for the products of a `MATDISTDIAG` matrix

  Not Collective

  Input Parameter:
. A - the `MATDISTDIAG` matrix

  Output Parameter:
. type - `PETSCSFNODEAWARE`, `PETSCSFBASIC` or `PETSCSFNEIGHBOR`; do not free the string

  Level: advanced

.seealso: `MATDISTDIAG`, `MatDistDiagSetSFType()`, `PetscSFType`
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
  MatDistDiagGetPackedBytes - Gets the memory that a `MATDISTDIAG` matrix takes on this rank beyond that of AIJ

  Not Collective

  Input Parameter:
. A - the `MATDISTDIAG` matrix, assembled

  Output Parameter:
. bytes - the present size of the packed copies of the diagonal and off-diagonal blocks

  Level: intermediate

  Note:
  Products make the packed copies, so the size is 0 until one has done so. Packed triangles, for ILU, ICC and SOR, are
  not counted.

.seealso: `MATDISTDIAG`, `MatDistDiagSetFormat()`, `MatGetInfo()`
@*/
PetscErrorCode MatDistDiagGetPackedBytes(Mat A, PetscInt64 *bytes)
{
  Mat blocks[2];

  PetscFunctionBegin;
  PetscCall(GetBlocks(A, bytes, blocks, NULL));
  *bytes = 0;
  for (int i = 0; i < 2 && blocks[i]; i++) {
    Mat_DistDiag *context = MatDistDiagContext(blocks[i]);

    if (context && context->block) *bytes += (PetscInt64)SparseBlockPackedBytes(context->block);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  MatDistDiagGetDiagonalBlock - Gets the part of this rank's rows that lies in the columns which the rank owns

  Not Collective

  Input Parameter:
. A - the `MATDISTDIAG` matrix, assembled

  Output Parameter:
. block - a sequential matrix, whose rows and columns are numbered from 0

  Level: advanced

  Notes:
  Do not destroy the block. It belongs to `A`, and is valid until the nonzero pattern of `A` changes. Changing its
  values changes `A`.

  A sequential matrix is its own diagonal block.

.seealso: `MATDISTDIAG`, `MatDistDiagGetOffDiagonalBlock()`, `MatGetDiagonalBlock()`, `MatMPIAIJGetSeqAIJ()`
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
  MatDistDiagGetOffDiagonalBlock - Gets the part of this rank's rows that lies in the columns of other ranks

  Not Collective

  Input Parameter:
. A - the `MATDISTDIAG` matrix, assembled

  Output Parameter:
. block - a sequential matrix, with one column for each column of another rank in which this rank has entries

  Level: advanced

  Notes:
  `MatDistDiagGetIndexMap()` gives the global numbers of the block's columns. For a sequential matrix the block has
  none.

  Do not destroy the block. It belongs to `A`, and is valid until the nonzero pattern of `A` changes. Changing its
  values changes `A`.

.seealso: `MATDISTDIAG`, `MatDistDiagGetDiagonalBlock()`, `MatDistDiagGetIndexMap()`, `MatMPIAIJGetSeqAIJ()`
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
  MatDistDiagGetIndexMap - Gets the global number of each column of the off-diagonal block

  Not Collective

  Input Parameter:
. A - the `MATDISTDIAG` matrix, assembled

  Output Parameters:
+ count   - the number of columns of the off-diagonal block, or pass `NULL`
- columns - their global numbers, in ascending order, or pass `NULL`

  Level: advanced

  Note:
  Do not free the array. It belongs to `A`, and is valid until the nonzero pattern of `A` changes. A sequential matrix
  gives 0 and `NULL`.

.seealso: `MATDISTDIAG`, `MatDistDiagGetOffDiagonalBlock()`, `MatMPIAIJGetSeqAIJ()`
@*/
PetscErrorCode MatDistDiagGetIndexMap(Mat A, PetscInt *count, const PetscInt *columns[])
{
  Mat blocks[2];

  PetscFunctionBegin;
  PetscCall(GetBlocks(A, A, blocks, columns));
  if (count) *count = blocks[1] ? blocks[1]->cmap->n : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}
