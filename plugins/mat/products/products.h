/* Products of a MATDISTDIAG with other matrices, sparse or dense. */
#pragma once

#include "mat/distdiagimpl.h"

/* For the constructor */
PetscErrorCode    MatProductSetFromOptions_SeqDistDiag(Mat C);
PetscErrorCode    MatProductSetFromOptions_MPIDistDiag(Mat C);
PetscErrorCode    MatProductSetFromOptions_Maij(Mat C);
PetscErrorCode    MatTranspose_MPIDistDiag(Mat A, MatReuse reuse, Mat *B);
extern const char maij_product_query[];
PetscErrorCode    MatAnswerProductQueries(Mat A, const AijParent *parent, bool answers);
PetscErrorCode    MatLearnDenseProduct(const AijParent *parent);

/* Collective. Replaces P by P + diag(scales) A P, in one pass, unless PETSc would form A P. */
PetscErrorCode MatSmoothIfOurs(Mat A, const PetscScalar scales[], Mat *P, bool *done);

/* Whether this rank's blocks of a parallel matrix are transposed and multiplied as AIJ's are. */
bool MatHasPlainBlocks(Mat A);
/* Collective. Stays true if it is on all ranks, and the factors have plain blocks there. */
PetscErrorCode MatProductHasPlainBlocks(Mat C, PetscBool *is_plain);
/* Runs a phase with other factors than the product records, as PETSc's triple products ask of the old operations. */
PetscErrorCode MatProductRunWithFactors(Mat A, Mat B, Mat C, PetscErrorCode (*phase)(Mat));
/* What a factor answers when PETSc asks under AIJ's name, unless that is ours. A dense one carries AIJ's routine. */
PetscErrorCode MatFindOtherDenseProduct(Mat factor, const AijParent *parent, PetscErrorCode (**choose)(Mat));
PetscErrorCode MatAnswerDenseQueries(Mat A, const AijParent *parent, bool answers);
