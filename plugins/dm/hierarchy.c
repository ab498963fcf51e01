/* Coarser and finer pencil DMs, and the transfers between them, for geometric multigrid. */
#include <nodeaware.h>

#include "dm/sampling.h"

enum {
  FEWEST_TO_COARSEN = 3 /* the coarser axis then keeps a point at each wall */
};

static Sampling SamplingOf(const PencilSettings *settings)
{
  Sampling sampling = {0};

  for (int axis = 0; axis < 3; axis++) {
    const Centring by_size = settings->decomposition.size[axis] % 2 ? CENTRING_VERTICES : CENTRING_CELLS;

    sampling.centring[axis] = settings->centring[axis] == CENTRING_BY_SIZE ? by_size : settings->centring[axis];
  }
  return sampling;
}

static PetscErrorCode CheckSameRanks(DM dm, MPI_Comm comm)
{
  PetscMPIInt likeness = MPI_IDENT;

  PetscFunctionBegin;
  if (comm != MPI_COMM_NULL) PetscCallMPI(MPI_Comm_compare(PetscObjectComm((PetscObject)dm), comm, &likeness));
  PetscCheck(likeness == MPI_IDENT || likeness == MPI_CONGRUENT, PetscObjectComm((PetscObject)dm),
             PETSC_ERR_ARG_NOTSAMECOMM, "All levels of a pencil DM must have the same ranks");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Unlike a field, coordinates neither wrap around nor level off at a wall. */
static PetscErrorCode SampleCoordinates(DM dm, Sampling sampling, DM level)
{
  DM  from_dm, to_dm;
  Vec from, to;
  Mat sampler;

  PetscFunctionBegin;
  PetscCall(DMGetCoordinates(dm, &from));
  if (!from) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DMGetCoordinateDM(dm, &from_dm));
  PetscCall(DMGetCoordinateDM(level, &to_dm));
  PetscCall(DMPencilCheckVec(from_dm, from, false));
  sampling.extrapolates = true;
  PetscCall(DMPencilCreateSampler(from_dm, to_dm, sampling, &sampler));
  PetscCall(DMCreateGlobalVector(to_dm, &to));
  PetscCall(MatMult(sampler, from, to));
  PetscCall(DMSetCoordinates(level, to));
  PetscCall(VecDestroy(&to));
  PetscCall(MatDestroy(&sampler));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The level keeps the process grid and the back ends, so that most of a transfer stays on its rank. */
static PetscErrorCode CreateLevel(DM dm, MPI_Comm comm, bool refines, DM *level)
{
  DM_Pencil *pencil;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCall(CheckSameRanks(dm, comm));
  PencilSettings settings = pencil->settings;
  const Sampling sampling = SamplingOf(&settings);
  for (int axis = 0; axis < 3; axis++) {
    PetscInt *size = &settings.decomposition.size[axis], *cut = &settings.decomposition.distributed_size[axis];

    settings.centring[axis] = sampling.centring[axis];
    if (refines && *size > 1) {
      const bool shares_ends = !settings.decomposition.periodic[axis] && sampling.centring[axis] == CENTRING_VERTICES;

      PetscCheck(PetscMax(*size, *cut) <= PETSC_MPI_INT_MAX / 2, pencil->grid->comm, PETSC_ERR_INT_OVERFLOW,
                 "The refined size along %c passes 2^31", "xyz"[axis]);
      *size = 2 * *size - shares_ends;
      if (*cut) *cut = 2 * *cut - shares_ends;
    } else if (!refines && *size >= FEWEST_TO_COARSEN) {
      *size -= *size / 2;
      *cut -= *cut / 2;
    }
  }
  settings.tuning.target = TUNE_NOTHING;
  PetscCall(DMPencilCreateFromSettings(dm, &settings, pencil->alignment, level));
  PetscCall(SampleCoordinates(dm, sampling, *level));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DMCoarsen_Pencil(DM dm, MPI_Comm comm, DM *coarse)
{
  return CreateLevel(dm, comm, false, coarse);
}

static PetscErrorCode DMRefine_Pencil(DM dm, MPI_Comm comm, DM *fine)
{
  return CreateLevel(dm, comm, true, fine);
}

static PetscErrorCode CreateTransfer(DM coarse, DM fine, bool to_fine, Mat *transfer)
{
  DM_Pencil *below, *above;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(coarse, &below));
  PetscCall(DMPencilGetReady(fine, &above));
  PetscCall(CheckSameRanks(fine, below->grid->comm));
  const Decomposition *small = &below->settings.decomposition, *large = &above->settings.decomposition;
  PetscCheck(small->dof == large->dof && !memcmp(small->periodic, large->periodic, sizeof(small->periodic)),
             above->grid->comm, PETSC_ERR_ARG_INCOMP,
             "The coarse and the fine DM must have the same dof and the same periodic axes");
  for (int axis = 0; axis < 3; axis++)
    PetscCheck(small->size[axis] <= large->size[axis], above->grid->comm, PETSC_ERR_ARG_INCOMP,
               "The coarse DM has more points along %c than the fine one", "xyz"[axis]);
  PetscCall(
      DMPencilCreateSampler(to_fine ? coarse : fine, to_fine ? fine : coarse, SamplingOf(&above->settings), transfer));
  /* So that the transfers run where the operators do. */
  if (strstr(fine->mattype, MATDISTDIAG)) PetscCall(MatConvert(*transfer, MATDISTDIAG, MAT_INPLACE_MATRIX, transfer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DMCreateInterpolation_Pencil(DM coarse, DM fine, Mat *interpolation, Vec *scale)
{
  PetscFunctionBegin;
  PetscCall(CreateTransfer(coarse, fine, true, interpolation));
  if (scale) PetscCall(DMCreateInterpolationScale(coarse, fine, *interpolation, scale));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A coarse point that lies on no fine one, as the centre of a cell does, takes the value between those around it. */
static PetscErrorCode DMCreateInjection_Pencil(DM coarse, DM fine, Mat *injection)
{
  return CreateTransfer(coarse, fine, false, injection);
}

void DMSetHierarchyOps_Pencil(DM dm)
{
  dm->ops->coarsen             = DMCoarsen_Pencil;
  dm->ops->refine              = DMRefine_Pencil;
  dm->ops->createinterpolation = DMCreateInterpolation_Pencil;
  dm->ops->createinjection     = DMCreateInjection_Pencil;
}
