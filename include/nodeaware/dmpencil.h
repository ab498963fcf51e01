/* DMPENCIL and VECPENCIL: a 3-D grid cut into pencils, with transposes and halos. Triples are in x, y, z order. */
#pragma once

#include <petscdmda.h>

#define DMPENCIL  "pencil"
#define VECPENCIL "pencil"

/*E
  DMPencilBackend - How the transposes or the halos of a `DMPENCIL` communicate

  Values:
+ `DM_PENCIL_BACKEND_AUTO`       - the tuned one; without tuning the shared one, or on a device the one that
                                   `-nodeaware_transport` selects
. `DM_PENCIL_BACKEND_SHARED`     - shared memory inside a node, and a message for each pair of ranks between nodes
. `DM_PENCIL_BACKEND_ALLTOALLV`  - one collective call, which for a halo is that of `PETSCSFNEIGHBOR`
. `DM_PENCIL_BACKEND_P2P`        - a message for each pair of ranks
. `DM_PENCIL_BACKEND_PIPELINED`  - several messages for each pair, so that packing overlaps the transfer; for a halo the
                                   same as `DM_PENCIL_BACKEND_P2P`
. `DM_PENCIL_BACKEND_AGGREGATED` - shared memory inside a node, and a message for each pair of nodes
. `DM_PENCIL_BACKEND_GPUMPI`     - from device to device, by an MPI that can read their memory
. `DM_PENCIL_BACKEND_NCCL`       - from device to device by NCCL, where each rank has a device of its own
. `DM_PENCIL_BACKEND_NVSHMEM`    - from device to device by NVSHMEM's puts, where each rank has a device of its own and
                                   the `DM` has all ranks of `PETSC_COMM_WORLD`, in their order
- `DM_PENCIL_BACKEND_NVSHMEM_PIPELINED` - several puts for each pair, so that packing and unpacking overlap the transfer;
                                   for a halo the same as `DM_PENCIL_BACKEND_NVSHMEM`

  Level: intermediate

  Note:
  Every back end gives the same results, bit for bit.

.seealso: `DMPENCIL`, `DMPencilSetBackends()`, `DMPencilGetBackends()`, `DMPencilSetAutotune()`
E*/
typedef enum {
  DM_PENCIL_BACKEND_AUTO,
  DM_PENCIL_BACKEND_SHARED,
  DM_PENCIL_BACKEND_ALLTOALLV,
  DM_PENCIL_BACKEND_P2P,
  DM_PENCIL_BACKEND_PIPELINED,
  DM_PENCIL_BACKEND_AGGREGATED,
  DM_PENCIL_BACKEND_GPUMPI,
  DM_PENCIL_BACKEND_NCCL,
  DM_PENCIL_BACKEND_NVSHMEM,
  DM_PENCIL_BACKEND_NVSHMEM_PIPELINED
} DMPencilBackend;

/*E
  DMPencilAutotune - What `DMSetUp()` times in order to choose the process grid and a back end of a `DMPENCIL`

  Values:
+ `DM_PENCIL_AUTOTUNE_NONE`       - nothing; a rule chooses
. `DM_PENCIL_AUTOTUNE_TRANSPOSES` - transposes, which chooses the process grid and their back end
- `DM_PENCIL_AUTOTUNE_HALOS`      - halo updates, which chooses the process grid and their back end

  Level: intermediate

.seealso: `DMPENCIL`, `DMPencilSetAutotune()`, `DMPencilSetAutotuneEffort()`
E*/
typedef enum {
  DM_PENCIL_AUTOTUNE_NONE,
  DM_PENCIL_AUTOTUNE_TRANSPOSES,
  DM_PENCIL_AUTOTUNE_HALOS
} DMPencilAutotune;

/*S
  DMPencilArray - A rank's part of a `DMPENCIL` vector, which `DMPencilAt()` indexes by x, y and z in any memory order

  Level: beginner

  Note:
  `DMPencilAt(array, i, j, k)` is the first unknown of the point with those global indices, and
  `DMPencilAtDOF(array, i, j, k, c)` is its unknown c. Both can be assigned to.

.seealso: `DMPENCIL`, `DMPencilVecGetArrayXYZ()`, `DMPencilGetStrides()`
S*/
typedef struct {
  PetscScalar *values;
  ptrdiff_t    offset, stride[3];
} DMPencilArray;

#define DMPencilAtDOF(array, i, j, k, c)                                                                               \
  ((array).values[(array).offset + (i) * (array).stride[0] + (j) * (array).stride[1] + (k) * (array).stride[2] + (c)])
#define DMPencilAt(array, i, j, k) DMPencilAtDOF(array, i, j, k, 0)

PETSC_EXTERN PetscErrorCode DMPencilCreate(MPI_Comm, const PetscInt[3], PetscInt, PetscInt, PetscInt, DM *);
PETSC_EXTERN PetscErrorCode DMPencilCreateCompatible(DM, PetscInt, DM *);

/* The setters come before DMSetUp(). */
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

PETSC_EXTERN PetscErrorCode DMPencilSetMatrixStencil(DM, DMDAStencilType, PetscInt);
PETSC_EXTERN PetscErrorCode DMPencilGetMatrixStencil(DM, DMDAStencilType *, PetscInt *);

PETSC_EXTERN PetscErrorCode DMPencilGetAlignment(DM, DMDirection *);
PETSC_EXTERN PetscErrorCode DMPencilGetAligned(DM, DMDirection, DM *);
PETSC_EXTERN PetscErrorCode DMPencilGetCorners(DM, PetscInt[3], PetscInt[3]);
PETSC_EXTERN PetscErrorCode DMPencilGetGhostCorners(DM, PetscInt[3], PetscInt[3]);
PETSC_EXTERN PetscErrorCode DMPencilGetStrides(DM, PetscInt[3], PetscInt[3]);
PETSC_EXTERN PetscErrorCode DMPencilGetNeighbors(DM, PetscMPIInt[3], PetscMPIInt[3]);

PETSC_EXTERN PetscErrorCode DMPencilTranspose(DM, Vec, Vec);
PETSC_EXTERN PetscErrorCode DMPencilTransposeBegin(DM, Vec, Vec);
PETSC_EXTERN PetscErrorCode DMPencilTransposeEnd(DM, Vec, Vec);
PETSC_EXTERN PetscErrorCode DMPencilTransposeFields(DM, PetscInt, const Vec[], const Vec[]);
PETSC_EXTERN PetscErrorCode DMPencilTransposeFieldsBegin(DM, PetscInt, const Vec[], const Vec[]);
PETSC_EXTERN PetscErrorCode DMPencilTransposeFieldsEnd(DM, PetscInt, const Vec[], const Vec[]);
PETSC_EXTERN PetscErrorCode DMPencilCreateInPlaceVectors(DM, Vec[3]);
PETSC_EXTERN PetscErrorCode DMPencilGetWorkBytes(DM, size_t *);

PETSC_EXTERN PetscErrorCode DMPencilUpdateAxisHalo(DM, DMDirection, Vec);
PETSC_EXTERN PetscErrorCode DMPencilUpdateHalos(DM, PetscInt, const Vec[]);

PETSC_EXTERN PetscErrorCode DMPencilAverage(DM, Vec, const PetscBool[3], PetscScalar[]);
PETSC_EXTERN PetscErrorCode DMPencilViewSlice(DM, Vec, DMDirection, PetscInt, PetscViewer);

PETSC_EXTERN PetscErrorCode DMPencilVecGetArrayXYZ(DM, Vec, DMPencilArray *);
PETSC_EXTERN PetscErrorCode DMPencilVecRestoreArrayXYZ(DM, Vec, DMPencilArray *);
PETSC_EXTERN PetscErrorCode DMPencilVecGetArrayXYZRead(DM, Vec, DMPencilArray *);
PETSC_EXTERN PetscErrorCode DMPencilVecRestoreArrayXYZRead(DM, Vec, DMPencilArray *);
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
