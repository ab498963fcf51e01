/* MATDISTDIAG is an AIJ matrix with a context composed on it and a few operations replaced. */
#pragma once

#include <nodeaware/matdistdiag.h>
#include <petsc/private/matimpl.h>
#include <petsc/private/vecimpl.h>
#include <petscpctypes.h>

#include "base/lock.h"
#include "mat/aij.h"
#include "mat/halo.h"
#include "sparse/block.h"
#include "sparse/triangular/triangles.h"

typedef struct {
  MatDistDiagFormat format;
  const Executor   *executor;
  HaloSettings      halo;
  PetscBool         keeps_aij_name;
} DistDiagSettings;

/* Everything that tells one version of a matrix from another. MatHeaderMerge() changes the id under a context. */
typedef struct {
  PetscObjectId    id;
  PetscObjectState state, nonzero_state;
} MatVersion;

typedef enum {
  PRODUCT_PLAIN,
  PRODUCT_TRANSPOSED,
  PRODUCT_DENSE,
  PRODUCT_KINDS
} ProductKind;

typedef struct {
  Usage        *usage;
  PetscObjectId id;
  PetscInt      vectors;
} KnownUsage;

typedef struct {
  PetscReal    omega;
  int64_t      sweeps, previous_sweeps; /* with these values, and with the values before them */
  bool         was_tried, is_packed;
  Triangles    triangles;
  PetscScalar *correction;
} Relaxation;

typedef struct {
  DistDiagSettings settings;
  KnownUsage       usages[PRODUCT_KINDS]; /* forgotten at each assembly and change of settings */
  MatVersion       version;               /* the last that a product saw */

  PetscErrorCode (*outer_view)(Mat, PetscViewer); /* one that a DM or the program put in place of ours */
  PetscBool in_outer_view;

  /* Sequential matrices */
  pthread_mutex_t lock; /* for bringing the block up to date */
  SparseBlock    *block;
  CsrMatrix       csr;
  Relaxation      relaxation;
  PetscBool       pattern_rebuilt, is_block;
  PetscBool       announces_writes; /* to arrays that it was lent */

  /* Parallel matrices */
  Halo halo;
} Mat_DistDiag;

typedef struct {
  SparseBlock *diagonal, *off_diagonal; /* NULL for a block of another type */
  Halo        *halo;
  bool         on_device;
} MatParts;

static inline PetscBool MatVersionIsCurrent(MatVersion version, Mat A)
{
  const PetscObject object = (PetscObject)A;

  return (PetscBool)(version.id == object->id && version.state == object->state &&
                     version.nonzero_state == A->nonzerostate);
}

static inline MatVersion MatVersionOf(Mat A)
{
  return (MatVersion){((PetscObject)A)->id, ((PetscObject)A)->state, A->nonzerostate};
}

/* derive.c */
/* NULL for another type, and for a sequential subtype. The operations that it inherits from us pass on to AIJ's. */
PetscErrorCode MatDistDiagGetContext(Mat A, Mat_DistDiag **context);
PetscErrorCode MatDistDiagGetInheritedContext(Mat A, Mat_DistDiag **context);
/* Both leave alone the operations that the program has replaced. */
PetscErrorCode MatDistDiagAttach(Mat A, const DistDiagSettings *settings);
PetscErrorCode MatDistDiagDetach(Mat A);

static inline bool MatDistDiagGivesWay(Mat A)
{
  Mat_DistDiag *context = NULL;

  (void)MatDistDiagGetContext(A, &context);
  return !context;
}

/* seqdistdiag.c, mpidistdiag.c and byblocks.c */
void           MatSetOps_SeqDistDiag(struct _MatOps *ops);
void           MatSetOps_MPIDistDiag(struct _MatOps *ops);
PetscErrorCode MatSeqDistDiagGetBlock(Mat A, SparseBlock **block);  /* NULL for another type */
PetscErrorCode MatSeqAIJCreateCsrBlock(Mat A, SparseBlock **block); /* a stand-in that never packs */
PetscErrorCode MatMPIDistDiagAttachBlocks(Mat A);
PetscErrorCode MatMPIDistDiagGetParts(Mat A, MatParts *parts);
PetscErrorCode MatPartsMultiply(const MatParts *parts, Product product);
PetscErrorCode MatMPIDistDiagMultiplyByBlocks(Mat A, ProductKind kind, Vec x, Vec addend, Vec y);
PetscErrorCode MatSeqDistDiagDistrustValues(Mat A);
PetscErrorCode MatRetrieveValues_SeqDistDiag(Mat A);

/* sor.c */
PetscErrorCode MatSOR_SeqDistDiag(Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt outer,
                                  PetscInt inner, Vec x);
PetscErrorCode RelaxationReset(Relaxation *relaxation);

/* product.c: y = addend + A x or its transposed form, on the vectors' arrays */
typedef PetscErrorCode ArrayProductFn(Mat A, Product product);
PetscErrorCode         MatDistDiagMultiply(Mat A, ProductKind kind, ArrayProductFn *multiply, Vec x, Vec addend, Vec y);
/* r = b - A x in one pass, if the matrix's product is still our own. */
PetscErrorCode MatDistDiagResidual(Mat A, bool is_own, ArrayProductFn *multiply, Vec b, Vec x, Vec r);
PetscErrorCode MatCreateVecs_Device(Mat A, Vec *right, Vec *left);
PetscErrorCode MatDistDiagRunsKernels(Mat A, PetscBool *runs);
/* Collective. Whether on all ranks the blocks are AIJ's or ours, and are transposed and multiplied as AIJ's are. */
PetscErrorCode MatProductHasPlainBlocks(Mat C, bool is_plain_here, bool *is_plain);
/* PETSc's triple products call the old numeric operations, with other factors than the product records. */
PetscErrorCode MatProductNumericWithFactors(Mat A, Mat B, Mat C, PetscErrorCode (*numeric)(Mat));

/* matmat.c and matdense.c */
PetscErrorCode MatProductSetFromOptions_MPIDistDiag(Mat C);
PetscErrorCode MatFindOtherDenseProduct(Mat factor, const AijParent *parent, PetscErrorCode (**choose)(Mat));
PetscErrorCode MatDistDiagLearnDenseProduct(AijParent *parent);
PetscErrorCode MatDistDiagAnswerDenseQueries(Mat A, const AijParent *parent, PetscBool answer);

/* usage.c. The first two are collective. The usage is NULL unless a report is wanted. */
PetscErrorCode MatUsageKey(Mat A, const char operation[], UsageKey *key);
PetscErrorCode MatDistDiagGetUsage(Mat A, ProductKind kind, PetscInt vectors, Usage **usage);
PetscErrorCode MatDistDiagRecordCall(Mat A, ProductKind kind, Usage *usage, double started);

/* multigrid.c. Gives our kernels to the plain AIJ matrices on the levels below one of ours. */
PetscErrorCode PCMGAdoptLevels(PC pc);

/* options.c */
PetscErrorCode MatDistDiagGetDefaultSettings(Mat A, DistDiagSettings *settings);
PetscErrorCode MatSetFromOptions_DistDiag(Mat A, OptionItems PetscOptionsObject);

/* view.c */
PetscErrorCode MatView_DistDiag(Mat A, PetscViewer viewer);
PetscErrorCode MatDistDiagRecoverView(Mat A);

/* aijname.c. One of our matrices carries AIJ's name between these two; *borrowed is false for any other. */
PetscErrorCode MatDistDiagBorrowAijName(Mat A, PetscBool *borrowed);
PetscErrorCode MatDistDiagReturnAijName(Mat A, PetscBool borrowed);

/* aijcalls.c. Call it again to reach libraries that were loaded since. */
PetscErrorCode MatDistDiagRedirectCalls(void);
PetscErrorCode MatDistDiagRedirectCallsIfChosen(void); /* by some option */

/* convert.c */
PetscErrorCode MatConvertFrom_DistDiag(Mat A, MatType type, MatReuse reuse, Mat *result);
PetscErrorCode MatConvert_DistDiag(Mat A, MatType type, MatReuse reuse, Mat *result);
PetscErrorCode MatDistDiagAnswerProductQueries(Mat A, PetscBool answer);
