/* The constructors of MATDISTDIAG. This file alone knows both the core and its parts. */
#include "mat/assembly/assembly.h"
#include "mat/factor/sor.h"
#include "mat/products/products.h"
#include "register.h"

/*MC
  MATDISTDIAG - "distdiag", an AIJ matrix whose products run on packed copies of its blocks

  Options Database Keys:
+ -mat_type distdiag                                       - selects the type in `MatSetFromOptions()`
. -dm_mat_type distdiag                                    - selects it for the matrices of a `DM`
. -nodeaware                                               - gives every `MATAIJ` matrix these products, under its own name
. -mat_distdiag_format <auto,csr,diagonal,block,sorted>    - the storage for products, see `MatDistDiagSetFormat()`
. -mat_distdiag_sf_type <nodeaware,basic,neighbor>         - how the halo travels, see `MatDistDiagSetSFType()`
. -sf_nodeaware_strategy <auto,standard,twostep,threestep> - the route of a node-aware halo, see `PETSCSFNODEAWARE`
. -nodeaware_executor <cpu,reference,cuda>                 - where the products run
. -nodeaware_cpu_portable <false>                          - keeps the cpu executor from using processor-specific kernels
- -nodeaware_cpu_avx512 <true>                             - lets it use AVX-512 where the processor has it

  Level: beginner

  Notes:
  It is `MATSEQAIJDISTDIAG` on one rank and `MATMPIAIJDISTDIAG` on several. "aijdistdiag" names the same type.
  Preallocate, fill and factor it as a `MATAIJ`. Its duplicates, submatrices and products inherit the type.

  A rank holds its rows as a diagonal block, with the columns that it owns, and an off-diagonal block. The first
  multiplies while the remote entries of the vector travel. By default a block is packed after a few products with the
  same values. That takes extra memory, though less than the block itself, and changes no bit of the result.
  `-mat_view ::ascii_info` shows the formats. Often used ILU and ICC factors, and the triangles of SOR, may be packed too.

  A storage, halo or executor option without a prefix is the default for every such matrix. With a matrix's prefix, it
  applies in `MatSetFromOptions()`.

.seealso: `Mat`, `MATAIJ`, `MatCreateDistDiagFromTriplets()`, `MatDistDiagSetFormat()`, `MatDistDiagSetSFType()`,
          `MatDistDiagGetDiagonalBlock()`, `MatDistDiagGetOffDiagonalBlock()`, `MatDistDiagGetIndexMap()`,
          `MatDistDiagGetPackedBytes()`, `PETSCSFNODEAWARE`
M*/
static PetscErrorCode MatCreate_SeqDistDiag(Mat A)
{
  return MatDistDiagDerive(A, &seqaij_parent, PETSC_FALSE);
}

static PetscErrorCode MatCreate_MPIDistDiag(Mat A)
{
  return MatDistDiagDerive(A, &mpiaij_parent, PETSC_FALSE);
}

void MatReplaceEveryAij(PetscBool everywhere)
{
  /* PETSc adds matrices of two types in place only if they share this operation, so all AIJ must have ours or none. */
  seqaij_parent.replacements.axpy = everywhere ? MatAXPY_SeqDistDiag : NULL;
  mpiaij_parent.replacements.axpy = everywhere ? MatAXPY_MPIDistDiag : NULL;
}

PetscErrorCode NodeAwareRegisterMat(void)
{
  PetscFunctionBegin;
  seqaij_parent.replacements.sor            = MatSOR_SeqDistDiag;
  seqaij_parent.replacements.setvalues      = MatSetValues_SeqDistDiag;
  mpiaij_parent.replacements.setvalues      = MatSetValues_MPIDistDiag;
  seqaij_parent.replacements.setvalueslocal = mpiaij_parent.replacements.setvalueslocal = MatSetValuesLocal_DistDiag;
  mpiaij_parent.replacements.shift                                                      = MatShift_MPIDistDiag;
  seqaij_parent.replacements.setoption = mpiaij_parent.replacements.setoption = MatSetOption_DistDiag;
  seqaij_parent.replacements.productsetfromoptions                            = MatProductSetFromOptions_SeqDistDiag;
  mpiaij_parent.replacements.productsetfromoptions                            = MatProductSetFromOptions_MPIDistDiag;
  mpiaij_parent.replacements.transpose                                        = MatTranspose_MPIDistDiag;
  distdiag_hooks.learn                                                        = MatLearnDenseProduct;
  distdiag_hooks.compose                                                      = MatAnswerProductQueries;

  PetscCall(MatInitializePackage());
  PetscCall(MatRegister(MATSEQAIJDISTDIAG, MatCreate_SeqDistDiag));
  PetscCall(MatRegister(MATMPIAIJDISTDIAG, MatCreate_MPIDistDiag));
  /* PETSc passes the first root name on to derived matrices, and a DMDA does so only if it contains "aij". */
  PetscCall(MatRegisterRootName(MATAIJDISTDIAG, MATSEQAIJDISTDIAG, MATMPIAIJDISTDIAG));
  PetscCall(MatRegisterRootName(MATDISTDIAG, MATSEQAIJDISTDIAG, MATMPIAIJDISTDIAG));
  PetscFunctionReturn(PETSC_SUCCESS);
}
