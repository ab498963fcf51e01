/* The interface of release 0.1.0, as programs were compiled against it. Never edit it to make a test pass. */
#pragma once

#include <petscdmda.h>
#include <petscksp.h>
#include <petscsf.h>

#define DMPENCIL           "pencil"
#define VECPENCIL          "pencil"
#define MATDISTDIAG        "distdiag"
#define MATAIJDISTDIAG     "aijdistdiag"
#define MATSEQAIJDISTDIAG  "seqaijdistdiag"
#define MATMPIAIJDISTDIAG  "mpiaijdistdiag"
#define PCNODEAWARESCHWARZ "nodeawareschwarz"
#define PCPENCILPOISSON    "pencilpoisson"
#define PETSCSFNODEAWARE   "nodeaware"

typedef enum {
  DM_PENCIL_BACKEND_AUTO       = 0,
  DM_PENCIL_BACKEND_SHARED     = 1,
  DM_PENCIL_BACKEND_ALLTOALLV  = 2,
  DM_PENCIL_BACKEND_P2P        = 3,
  DM_PENCIL_BACKEND_PIPELINED  = 4,
  DM_PENCIL_BACKEND_AGGREGATED = 5,
  DM_PENCIL_BACKEND_GPUMPI     = 6,
  DM_PENCIL_BACKEND_NCCL       = 7
} DMPencilBackend;

typedef enum {
  DM_PENCIL_AUTOTUNE_NONE       = 0,
  DM_PENCIL_AUTOTUNE_TRANSPOSES = 1,
  DM_PENCIL_AUTOTUNE_HALOS      = 2
} DMPencilAutotune;

typedef enum {
  MAT_DISTDIAG_FORMAT_AUTO     = 0,
  MAT_DISTDIAG_FORMAT_CSR      = 1,
  MAT_DISTDIAG_FORMAT_DIAGONAL = 2,
  MAT_DISTDIAG_FORMAT_BLOCK    = 3,
  MAT_DISTDIAG_FORMAT_SORTED   = 4
} MatDistDiagFormat;

typedef enum {
  PC_NODEAWARE_SCHWARZ_SUBDOMAIN_RANK = 0,
  PC_NODEAWARE_SCHWARZ_SUBDOMAIN_NODE = 1
} PCNodeAwareSchwarzSubdomain;

typedef enum {
  PC_NODEAWARE_SCHWARZ_TYPE_AUTO      = 0,
  PC_NODEAWARE_SCHWARZ_TYPE_RESTRICT  = 1,
  PC_NODEAWARE_SCHWARZ_TYPE_SYMMETRIC = 2
} PCNodeAwareSchwarzType;

typedef enum {
  PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE = 0,
  PC_NODEAWARE_SCHWARZ_COARSE_ADDITIVE       = 1,
  PC_NODEAWARE_SCHWARZ_COARSE_NONE           = 2
} PCNodeAwareSchwarzCoarse;

typedef enum {
  DM_PENCIL_TRANSFORM_FOURIER       = 0,
  DM_PENCIL_TRANSFORM_COSINE        = 1,
  DM_PENCIL_TRANSFORM_SINE          = 2,
  DM_PENCIL_TRANSFORM_NONE          = 3,
  DM_PENCIL_TRANSFORM_COSINE_VERTEX = 4,
  DM_PENCIL_TRANSFORM_SINE_VERTEX   = 5
} DMPencilTransform;

typedef enum {
  PETSCSF_NODEAWARE_AUTO      = 0,
  PETSCSF_NODEAWARE_STANDARD  = 1,
  PETSCSF_NODEAWARE_TWOSTEP   = 2,
  PETSCSF_NODEAWARE_THREESTEP = 3
} PetscSFNodeAwareStrategy;

typedef enum {
  MAT_DISTDIAG_TRIPLETS_LOCAL = 0,
  MAT_DISTDIAG_TRIPLETS_SEND  = 1
} MatDistDiagTripletMode;

/* A program holds its own copies of these, so their lengths are part of the interface. */
PETSC_EXTERN const char *const MatDistDiagFormats[8];
PETSC_EXTERN const char *const PCNodeAwareSchwarzCoarses[6];
PETSC_EXTERN const char *const PCNodeAwareSchwarzSubdomains[5];
PETSC_EXTERN const char *const PCNodeAwareSchwarzTypes[6];

PETSC_EXTERN PetscErrorCode DMPencilCreate(MPI_Comm, const PetscInt[3], PetscInt, PetscInt, PetscInt, DM *);
PETSC_EXTERN PetscErrorCode DMPencilCreateCompatible(DM, PetscInt, DM *);
PETSC_EXTERN PetscErrorCode DMPencilSetSizes(DM, const PetscInt[3], PetscInt);
PETSC_EXTERN PetscErrorCode DMPencilGetSizes(DM, PetscInt[3], PetscInt *);
PETSC_EXTERN PetscErrorCode DMPencilSetProcessGrid(DM, PetscInt, PetscInt);
PETSC_EXTERN PetscErrorCode DMPencilGetProcessGrid(DM, PetscInt *, PetscInt *);
PETSC_EXTERN PetscErrorCode DMPencilSetDistribution(DM, PetscBool, PetscBool, const PetscInt[3]);
PETSC_EXTERN PetscErrorCode DMPencilGetDistribution(DM, PetscBool *, PetscBool *, PetscInt[3]);
PETSC_EXTERN PetscErrorCode DMPencilSetMemoryOrder(DM, DMDirection, const PetscInt[3]);
PETSC_EXTERN PetscErrorCode DMPencilGetMemoryOrder(DM, DMDirection, PetscInt[3]);
PETSC_EXTERN PetscErrorCode DMPencilSetPadding(DM, const PetscInt[3]);
PETSC_EXTERN PetscErrorCode DMPencilGetPadding(DM, PetscInt[3]);
PETSC_EXTERN PetscErrorCode DMPencilSetHalo(DM, const PetscInt[3], const PetscBool[3], DMDAStencilType, PetscBool);
PETSC_EXTERN PetscErrorCode DMPencilGetHalo(DM, PetscInt[3], PetscBool[3], DMDAStencilType *, PetscBool *);
PETSC_EXTERN PetscErrorCode DMPencilSetBackends(DM, DMPencilBackend, DMPencilBackend);
PETSC_EXTERN PetscErrorCode DMPencilGetBackends(DM, DMPencilBackend *, DMPencilBackend *);
PETSC_EXTERN PetscErrorCode DMPencilSetAutotune(DM, DMPencilAutotune, const char[]);
PETSC_EXTERN PetscErrorCode DMPencilGetAutotune(DM, DMPencilAutotune *, const char *[]);
PETSC_EXTERN PetscErrorCode DMPencilSetAutotuneEffort(DM, PetscInt, PetscInt, const PetscReal[4], PetscReal);
PETSC_EXTERN PetscErrorCode DMPencilGetAutotuneEffort(DM, PetscInt *, PetscInt *, PetscReal[4], PetscReal *);
PETSC_EXTERN PetscErrorCode DMPencilGetAlignment(DM, DMDirection *);
PETSC_EXTERN PetscErrorCode DMPencilGetAligned(DM, DMDirection, DM *);
PETSC_EXTERN PetscErrorCode DMPencilGetCorners(DM, PetscInt[3], PetscInt[3]);
PETSC_EXTERN PetscErrorCode DMPencilGetGhostCorners(DM, PetscInt[3], PetscInt[3]);
PETSC_EXTERN PetscErrorCode DMPencilGetStrides(DM, PetscInt[3], PetscInt[3]);
PETSC_EXTERN PetscErrorCode DMPencilTranspose(DM, Vec, Vec);
PETSC_EXTERN PetscErrorCode DMPencilTransposeBegin(DM, Vec, Vec);
PETSC_EXTERN PetscErrorCode DMPencilTransposeEnd(DM, Vec, Vec);
PETSC_EXTERN PetscErrorCode DMPencilTransposeFields(DM, PetscInt, const Vec[], const Vec[]);
PETSC_EXTERN PetscErrorCode DMPencilTransposeFieldsBegin(DM, PetscInt, const Vec[], const Vec[]);
PETSC_EXTERN PetscErrorCode DMPencilTransposeFieldsEnd(DM, PetscInt, const Vec[], const Vec[]);
PETSC_EXTERN PetscErrorCode DMPencilCreateInPlaceVectors(DM, Vec[3]);
PETSC_EXTERN PetscErrorCode DMPencilGetWorkBytes(DM, size_t *);
PETSC_EXTERN PetscErrorCode DMPencilUpdateAxisHalo(DM, DMDirection, Vec);
PETSC_EXTERN PetscErrorCode DMPencilVecGetArray(DM, Vec, void *);
PETSC_EXTERN PetscErrorCode DMPencilVecRestoreArray(DM, Vec, void *);
PETSC_EXTERN PetscErrorCode DMPencilVecGetArrayRead(DM, Vec, void *);
PETSC_EXTERN PetscErrorCode DMPencilVecRestoreArrayRead(DM, Vec, void *);
PETSC_EXTERN PetscErrorCode DMPencilVecGetArrayDOF(DM, Vec, void *);
PETSC_EXTERN PetscErrorCode DMPencilVecRestoreArrayDOF(DM, Vec, void *);
PETSC_EXTERN PetscErrorCode DMPencilVecGetArrayDOFRead(DM, Vec, void *);
PETSC_EXTERN PetscErrorCode DMPencilVecRestoreArrayDOFRead(DM, Vec, void *);
PETSC_EXTERN PetscErrorCode DMPencilSetUniformCoordinates(DM, const PetscReal[3], const PetscReal[3]);
PETSC_EXTERN PetscErrorCode DMPencilCreateDMDA(DM, DM *);
PETSC_EXTERN PetscErrorCode DMPencilCopyToDMDA(DM, Vec, Vec);
PETSC_EXTERN PetscErrorCode DMPencilCopyFromDMDA(DM, Vec, Vec);
PETSC_EXTERN PetscErrorCode MatDistDiagSetFormat(Mat, MatDistDiagFormat);
PETSC_EXTERN PetscErrorCode MatDistDiagGetFormat(Mat, MatDistDiagFormat *);
PETSC_EXTERN PetscErrorCode MatDistDiagSetSFType(Mat, PetscSFType);
PETSC_EXTERN PetscErrorCode MatDistDiagGetSFType(Mat, PetscSFType *);
PETSC_EXTERN PetscErrorCode MatDistDiagGetPackedBytes(Mat, PetscInt64 *);
PETSC_EXTERN PetscErrorCode MatDistDiagGetDiagonalBlock(Mat, Mat *);
PETSC_EXTERN PetscErrorCode MatDistDiagGetOffDiagonalBlock(Mat, Mat *);
PETSC_EXTERN PetscErrorCode MatDistDiagGetIndexMap(Mat, PetscInt *, const PetscInt *[]);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzSetSubdomain(PC, PCNodeAwareSchwarzSubdomain);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetSubdomain(PC, PCNodeAwareSchwarzSubdomain *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzSetOverlap(PC, PetscInt);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetOverlap(PC, PetscInt *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzSetType(PC, PCNodeAwareSchwarzType);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetType(PC, PCNodeAwareSchwarzType *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzSetL1(PC, PetscBool);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetL1(PC, PetscBool *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzSetCoarse(PC, PCNodeAwareSchwarzCoarse);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetCoarse(PC, PCNodeAwareSchwarzCoarse *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzSetCoarseWeight(PC, PetscReal);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetCoarseWeight(PC, PetscReal *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzSetCoarseLimit(PC, PetscInt);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetCoarseLimit(PC, PetscInt *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetSubKSP(PC, KSP *);
PETSC_EXTERN PetscErrorCode PCNodeAwareSchwarzGetCoarseKSP(PC, KSP *);
PETSC_EXTERN PetscErrorCode DMPencilCreateFFT(DM, Mat *);
PETSC_EXTERN PetscErrorCode DMPencilCreateTransform(DM, const DMPencilTransform[3], PetscBool, Mat *);
PETSC_EXTERN PetscErrorCode DMPencilFFTGetSpectrumDM(Mat, DM *);
PETSC_EXTERN PetscErrorCode DMPencilFFTGetWavenumbers(Mat, DMDirection, const PetscReal *[]);
PETSC_EXTERN PetscErrorCode DMPencilSolveLines(DM, const PetscScalar[], const PetscScalar[], const PetscScalar[],
                                               PetscBool, Vec, Vec);
PETSC_EXTERN PetscErrorCode DMPencilSolveVaryingLines(DM, Vec, Vec, Vec, PetscBool, Vec, Vec);
PETSC_EXTERN PetscErrorCode PCPencilPoissonIsExact(PC, PetscBool *);
PETSC_EXTERN PetscErrorCode PetscSFNodeAwareSetStrategy(PetscSF, PetscSFNodeAwareStrategy);
PETSC_EXTERN PetscErrorCode PetscSFNodeAwareGetStrategy(PetscSF, PetscSFNodeAwareStrategy *);
PETSC_EXTERN PetscErrorCode PetscSFNodeAwareSetRelay(PetscSF, PetscBool);
PETSC_EXTERN PetscErrorCode PetscSFNodeAwareGetRelay(PetscSF, PetscBool *);
PETSC_EXTERN PetscErrorCode PetscSFNodeAwareSetSplitBytes(PetscSF, PetscInt);
PETSC_EXTERN PetscErrorCode PetscSFNodeAwareGetSplitBytes(PetscSF, PetscInt *);
PETSC_EXTERN PetscErrorCode MatCreateDistDiagFromTriplets(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M, PetscInt N,
                                                          IS row_owners, IS column_owners, PetscCount count,
                                                          const PetscInt rows[], const PetscInt columns[],
                                                          const PetscScalar values[], MatDistDiagTripletMode mode,
                                                          Mat *matrix, IS *row_ordering, IS *column_ordering);
PETSC_EXTERN PetscErrorCode NodeAwareInitializePackage(void);
PETSC_EXTERN PetscErrorCode NodeAwareGetDeviceTraffic(PetscInt64 *, PetscInt64 *, PetscInt64 *);
