/*
  The core of MATDISTDIAG: an AIJ matrix with a context composed on it and a few operations replaced.
  The parts in the folders below build on it, and it knows none of them: distdiag.c puts them together.
*/
#pragma once

#include <petsc/private/vecimpl.h>

#include "base/lock.h"
#include "mat/aij.h"
#include "mat/halo.h"
#include "sparse/block.h"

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

/* What depends on where the executor multiplies. */
typedef struct {
  const MemorySpace *space;
  bool               subtracts; /* a product can give the residual in one pass */
  /* y = weight inverse_diagonal b, which is a JacobiStep from zero */
  PetscErrorCode (*step_from_zero)(size_t count, PetscReal weight, const PetscScalar inverse_diagonal[],
                                   const PetscScalar b[], PetscScalar y[]);
  bool takes_dense_columns;                           /* which lie on the host */
  PetscErrorCode (*getvecs)(Mat, Vec *, Vec *);       /* NULL for AIJ's */
  PetscErrorCode (*view_transport)(Mat, PetscViewer); /* may be NULL */
} Placement;

typedef struct {
  DistDiagSettings settings;
  const Placement *placement;
  KnownUsage       usages[PRODUCT_KINDS]; /* forgotten at each assembly and change of settings */
  MatVersion       version;               /* the last that a product saw */

  PetscErrorCode (*outer_view)(Mat, PetscViewer); /* one that a DM or the program put in place of ours */
  PetscBool in_outer_view;

  pthread_mutex_t lock;       /* for making the reassembly, and for bringing the block up to date */
  void           *reassembly; /* of the part that sets values */
  PetscErrorCode (*destroy_reassembly)(void *reassembly);

  /* Sequential matrices */
  SparseBlock *block;
  CsrMatrix    csr;
  PetscBool    pattern_rebuilt, is_block;
  PetscBool    ignores_inodes;   /* which PETSc goes on listing until the next assembly */
  PetscBool    announces_writes; /* to arrays that it was lent */
  void        *derived;          /* a part's copy of the values: reset when they change, and freed with the context */
  PetscErrorCode (*reset_derived)(void *derived, SparseChange change);

  /* Parallel matrices */
  Halo     halo;
  uint64_t device_products;
} Mat_DistDiag;

/* What one product works with. A sequential matrix has the diagonal block alone. */
typedef struct {
  SparseBlock       *diagonal, *off_diagonal; /* NULL for a block of another type */
  Halo              *halo;
  const MemorySpace *space;
} MatSplit;

typedef PetscErrorCode MatGetSplitFn(Mat A, MatSplit *split);

/* The core's only calls upwards, beside the operations in an AijParent's replacements. */
typedef struct {
  PetscErrorCode (*learn)(const AijParent *parent);                     /* before the first matrix becomes ours */
  PetscErrorCode (*compose)(Mat A, const AijParent *parent, bool adds); /* a matrix becomes ours, or ceases to be */
  PetscErrorCode (*take_name)(void);                                    /* a matrix is about to carry our name */
} DistDiagHooks;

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

/* context.c */
extern DistDiagHooks distdiag_hooks;
/* NULL for another type, and for a sequential subtype. The operations that it inherits from us pass on to AIJ's. */
Mat_DistDiag *MatDistDiagContext(Mat A);
Mat_DistDiag *MatDistDiagInheritedContext(Mat A);
/* Both leave alone the operations that the program has replaced. */
PetscErrorCode MatDistDiagAttach(Mat A, const DistDiagSettings *settings);
PetscErrorCode MatDistDiagDetach(Mat A);
/* The constructor's work: makes a matrix with no type AIJ, and then ours. */
PetscErrorCode MatDistDiagDerive(Mat A, const AijParent *parent, PetscBool keeps_aij_name);

static inline bool MatDistDiagRunsKernels(Mat A)
{
  return MatDistDiagContext(A) && A->assembled && !A->structure_only && !A->factortype;
}

/* seqdistdiag.c and mpidistdiag.c */
void          MatSetOps_SeqDistDiag(struct _MatOps *ops);
void          MatSetOps_MPIDistDiag(struct _MatOps *ops);
MatGetSplitFn MatGetSplit_SeqDistDiag, MatGetSplit_MPIDistDiag;
/* For a product from x to y. These give one of the two above if it is still our own on this rank, and otherwise NULL. */
MatGetSplitFn *MatGetOwnSplit_SeqDistDiag(Mat A);
PetscErrorCode MatGetOwnSplit_MPIDistDiag(Mat A, Vec x, Vec y, MatGetSplitFn **get_split);
PetscErrorCode MatSeqDistDiagGetBlock(Mat A, SparseBlock **block);  /* NULL for another type */
PetscErrorCode MatSeqAIJCreateCsrBlock(Mat A, SparseBlock **block); /* a stand-in that never packs */
PetscErrorCode MatRetrieveValues_SeqDistDiag(Mat A);
PetscErrorCode MatMPIDistDiagGetDiagonalBlock(Mat A, SparseBlock **block);
PetscErrorCode MatMPIDistDiagAttachBlocks(Mat A);

/* multiply_vectors.c and multiply_blockwise.c: y = addend + A x, or its transposed form */
PetscErrorCode MatSplitMultiply(const MatSplit *split, Product product);
PetscErrorCode MatDistDiagMultiply(Mat A, MatGetSplitFn *get_split, ProductKind kind, Vec x, Vec addend, Vec y);
PetscErrorCode MatMPIDistDiagMultiplyBlockwise(Mat A, ProductKind kind, Vec x, Vec addend, Vec y);
PetscErrorCode MatResidual_DistDiag(Mat A, Vec b, Vec x, Vec r);
/* Not collective, and for any type. The present values get packed at their first use. */
PetscErrorCode MatDistDiagExpectManyProducts(Mat A);
/* Collective, at the end of each product. */
PetscErrorCode MatDistDiagCheckDevice(Mat A);
/* The addend may be NULL, or y. */
PetscErrorCode ProductGetArrays(const MemorySpace *space, Vec x, Vec addend, Vec y, Product *product);
PetscErrorCode ProductRestoreArrays(const MemorySpace *space, Vec x, Vec addend, Vec y, Product *product);

typedef struct {
  Vec b, inverse_diagonal, current;
  Vec next;     /* holds the previous iterate at first */
  Vec residual; /* is not touched */
} JacobiVectors;

/* The step has only its factors. A rank that is left with *done false goes on to MatResidual() into that vector. */
PetscErrorCode MatDistDiagJacobiStep(Mat A, JacobiStep step, JacobiVectors vectors, bool *done);
PetscErrorCode MatDistDiagJacobiStepFromZero(Mat A, PetscReal weight, Vec inverse_diagonal, Vec b, Vec x);

/* placement.c */
const Placement *ExecutorPlacement(const Executor *executor);
/* NULL stands for AIJ's. One of the program's own stays. */
void MatSwapCreateVecs(Mat A, const AijParent *parent, PetscErrorCode (*getvecs)(Mat, Vec *, Vec *));

/* report_records.c. The first two are collective. The usage is NULL unless a report is wanted. */
PetscErrorCode MatUsageKey(Mat A, const char operation[], UsageKey *key);
PetscErrorCode MatDistDiagGetUsage(Mat A, ProductKind kind, PetscInt vectors, Usage **usage);
PetscErrorCode MatDistDiagRecordCall(Mat A, ProductKind kind, Usage *usage, double started);

/* distdiag_options.c, distdiag_view.c and distdiag_convert.c */
PetscErrorCode MatDistDiagGetDefaultSettings(Mat A, DistDiagSettings *settings);
PetscErrorCode MatSetFromOptions_DistDiag(Mat A, OptionItems PetscOptionsObject);
PetscErrorCode MatView_DistDiag(Mat A, PetscViewer viewer);
PetscErrorCode MatDistDiagRecoverView(Mat A);
PetscErrorCode MatConvertFrom_DistDiag(Mat A, MatType type, MatReuse reuse, Mat *result);
PetscErrorCode MatConvert_DistDiag(Mat A, MatType type, MatReuse reuse, Mat *result);
