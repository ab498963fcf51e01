/* Every difference between PETSc versions lives here. */
#pragma once

#include <petscviewer.h>
#include <stdbool.h>
#include <stdint.h>

#if PETSC_VERSION_LT(3, 18, 0)
  #error "nodeaware needs PETSc 3.18 or later"
#endif

#if PETSC_VERSION_LT(3, 19, 0)
  #define PETSC_SUCCESS   0
  #define PETSC_INT_MAX   PETSC_MAX_INT
  #define PETSC_INT64_MAX INT64_MAX

  #define PetscAddLogDouble(total, of_thread, amount) (*(total) += (amount), PETSC_SUCCESS)
  #define MatIsInHashAssembly(matrix)                 PETSC_FALSE
  #define HAVE_KSPMATSOLVETRANSPOSE                   0
  #define KSPMatSolveTranspose                        KSPMatSolve /* never called */
#else
  #define MatIsInHashAssembly(matrix) ((matrix)->hash_active)
  #define HAVE_KSPMATSOLVETRANSPOSE   1
#endif

#if PETSC_VERSION_LT(3, 20, 0)
  #define KSPTakeNestLevel(ksp, pc)                PETSC_SUCCESS
  #define VecOpsDropMAXPBY(ops)                    ((void)0)
  #define VecMAXPBY(y, count, factors, own, terms) (VecScale(y, own) || VecMAXPY(y, count, factors, terms))
  #define MatEliminateZerosIfPossible(matrix)      PETSC_SUCCESS
  /* Gives the handler that was there, which the new one must call. */
  #define WatchCreations(handler, previous)                                                                            \
    (*(previous) = PetscLogPHC == (handler) ? *(previous) : PetscLogPHC, PetscLogPHC = (handler), PETSC_SUCCESS)
#else
  #define KSPTakeNestLevel(ksp, pc)           KSPSetNestLevel(ksp, (pc)->kspnestlevel)
  #define MatEliminateZerosIfPossible(matrix) MatEliminateZeros(matrix, PETSC_FALSE)
  #define VecOpsDropMAXPBY(ops)               ((ops)->maxpby = NULL)
  #define WatchCreations(handler, previous)   PetscLogLegacyCallbacksBegin(NULL, NULL, handler, NULL)
#endif

#if PETSC_VERSION_LT(3, 21, 0)
  #define MATLMVMDBFGS "lmvmdbfgs"
  #define MATLMVMDDFP  "lmvmddfp"
  #define MATLMVMDQN   "lmvmdqn"
  #define BOUNDING_BOX_INDICES
  /* A vector cannot make its mapping at the first use, so it makes it at once. */
  #define VecSetMappingMaker(vector, make) make(vector, &(ISLocalToGlobalMapping){0})
  #define VecDropMappingMaker(vector)      ((void)0)
#else
  #define BOUNDING_BOX_INDICES             , PetscInt first[], PetscInt end[]
  #define VecSetMappingMaker(vector, make) ((vector)->ops->getlocaltoglobalmapping = (make), PETSC_SUCCESS)
  #define VecDropMappingMaker(vector)      ((vector)->ops->getlocaltoglobalmapping = NULL)
#endif

#if PETSC_VERSION_LT(3, 22, 0)
  #define PETSC_CURRENT                   PETSC_DEFAULT
  #define VecFlag(vector, flag)           VecSetInf(vector)
  #define PetscOptionsCreateViewer        PetscOptionsGetViewer
  #define PetscOptionsPushCreateViewerOff PetscOptionsPushGetViewerOff
  #define PetscOptionsPopCreateViewerOff  PetscOptionsPopGetViewerOff

static inline PetscErrorCode PetscObjectContainerQuery(PetscObject object, const char key[], void **context)
{
  PetscContainer container;

  *context = NULL;
  PetscCall(PetscObjectQuery(object, key, (PetscObject *)&container));
  return container ? PetscContainerGetPointer(container, context) : PETSC_SUCCESS;
}
#endif

#if PETSC_VERSION_GE(3, 23, 0)
typedef PetscOptionItems OptionItems;
#else
typedef PetscOptionItems *OptionItems;
#endif

/* The blocks of a parallel COO matrix count no allocation, as if their arrays were the program's. */
#define COO_BLOCKS_LOOK_LENT PETSC_VERSION_LT(3, 22, 0)

/* How many ranks an SF talks to. */
#if PETSC_VERSION_GE(3, 22, 0)
typedef PetscMPIInt RankCount;
#else
typedef PetscInt          RankCount;
#endif

/* A container's destructor takes the context itself, its address, or its address as a plain pointer. */
#if PETSC_VERSION_GE(3, 23, 0) && PETSC_VERSION_LT(3, 25, 0)
typedef void **ContainerArgument;
#else
typedef void             *ContainerArgument;
#endif

static inline void *ContainerContext(ContainerArgument argument)
{
  return PETSC_VERSION_GE(3, 23, 0) ? *(void **)argument : (void *)argument;
}

#if PETSC_VERSION_LT(3, 23, 0)
  #define PetscContainerSetCtxDestroy PetscContainerSetUserDestroy
#endif

/* Not collective, unlike PetscObjectContainerCompose(), which takes a tag from the object's communicator. */
static inline PetscErrorCode ComposeLocally(PetscObject object, const char key[], void *context,
                                            PetscErrorCode (*destroy)(ContainerArgument))
{
  PetscContainer container;

  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
  PetscCall(PetscContainerSetPointer(container, context));
  PetscCall(PetscContainerSetCtxDestroy(container, destroy));
  PetscCall(PetscObjectCompose(object, key, (PetscObject)container));
  return PetscContainerDestroy(&container);
}

/* The destructor of a product's data changed in the same way, later. */
typedef void *ProductArgument;

static inline void *ProductContext(ProductArgument argument)
{
  return PETSC_VERSION_GE(3, 25, 0) ? *(void **)argument : argument;
}

/* Gives NULL where PETSc does not show a parallel matrix's scatter. */
#if PETSC_VERSION_GE(3, 26, 0)
  #define MatGetScatterIfPossible MatGetMultPetscSF
#else
  #define MatGetScatterIfPossible(matrix, scatter) (*(scatter) = NULL, PETSC_SUCCESS)
#endif

/* Where -ksp_converged_reason writes, or NULL. An older KSP keeps no viewer, so the standard output stands in. */
#if PETSC_VERSION_GE(3, 23, 0)
  #define KSPGetReasonViewer(ksp, viewer)                                                                              \
    (*(viewer) = (ksp)->reason < 0 || (ksp)->convergedreasonformat != PETSC_VIEWER_FAILED                              \
                     ? (ksp)->convergedreasonviewer                                                                    \
                     : NULL,                                                                                           \
     PETSC_SUCCESS)
#else
  #define KSPGetReasonViewer(ksp, viewer) GetStandardOutputIfAsked((PetscObject)(ksp), "-ksp_converged_reason", viewer)

static inline PetscErrorCode GetStandardOutputIfAsked(PetscObject object, const char option[], PetscViewer *viewer)
{
  PetscBool    is_asked;
  PetscOptions options;
  const char  *prefix;

  *viewer = NULL;
  PetscCall(PetscObjectGetOptions(object, &options));
  PetscCall(PetscObjectGetOptionsPrefix(object, &prefix));
  PetscCall(PetscOptionsHasName(options, prefix, option, &is_asked));
  return is_asked ? PetscViewerASCIIGetStdout(PetscObjectComm(object), viewer) : PETSC_SUCCESS;
}
#endif

/* -ksp_diagonal_scale, which changes the matrix and the right-hand side, is gone. */
#if PETSC_VERSION_GE(3, 26, 0)
  #define KSPUndoDiagonalScaleAfterSolve(ksp) PETSC_SUCCESS
#else
  #define KSPUndoDiagonalScaleAfterSolve(ksp) KSPSetDiagonalScaleFix(ksp, PETSC_TRUE)
#endif

#if PETSC_VERSION_GE(3, 24, 0)
  #define PCSetMatApplyTransposeIfPossible(pc, apply) ((pc)->ops->matapplytranspose = (apply))
#else
  #define PCSetMatApplyTransposeIfPossible(pc, apply) ((void)(apply))
#endif

/* In these, GAMG forms its aggregates and its tentative interpolation by the rules that plugins/pc/gamg follows. */
#define GAMG_RULES_ARE_KNOWN (PETSC_VERSION_GE(3, 22, 0) && PETSC_VERSION_LT(3, 27, 0))

/* The right-hand side of PETSc's estimates of eigenvalues. */
#if PETSC_VERSION_GE(3, 23, 0)
  #define KSPSetNoisy KSPSetNoisy_Private
#else
  #define KSPSetNoisy(matrix, vector) KSPSetNoisy_Private(vector)
#endif

#if PETSC_VERSION_GE(3, 26, 0)
  #define GamgFiltersProlongator(gamg) ((gamg)->prolongator_filter > 0)
#else
  #define GamgFiltersProlongator(gamg) false
#endif

#if PETSC_VERSION_GE(3, 20, 0)
  #define KSPChebyshevIsFirstKind(ksp, is_first)                                                                       \
    __extension__({                                                                                                    \
      KSPChebyshevKind kind_;                                                                                          \
      PetscCall(KSPChebyshevGetKind(ksp, &kind_));                                                                     \
      *(is_first) = kind_ == KSP_CHEBYSHEV_FIRST;                                                                      \
      PETSC_SUCCESS;                                                                                                   \
    })
#else /* 3.19 has several kinds, and does not tell which */
  #define KSPChebyshevIsFirstKind(ksp, is_first) (*(is_first) = PETSC_VERSION_LT(3, 19, 0), PETSC_SUCCESS)
#endif

/* MatInvertBlockDiagonal() on BAIJ may give the inverses of older values. */
#define BAIJ_INVERSES_MAY_LAG PETSC_VERSION_LT(3, 26, 0)

/* The options of one PetscOptionsBegin(). */
#if PETSC_VERSION_GE(3, 23, 0)
typedef struct _n_PetscOptionItems OptionItemsData;
#else
typedef PetscOptionItems OptionItemsData;
#endif
