static const char help[] =
    "The pressure solve of a channel: without a matrix, by hand from a transform and line solves,\n"
    "and by pencilpoisson.  -dm_pencil_size X,Y,Z\n";

#include <petsc/private/petscimpl.h>
#include <petscksp.h>

#include "support/pencils.h"
#include "support/timing.h"

typedef struct {
  DM         dm, modes;
  PetscInt   size[3];
  PetscReal *widths[3];
  Mat        solver, transform, A;
  KSP        ksp;
  Vec        b, x, spectrum, bands[3];
} Channel;

/* Of the finite volume's face on that side, over the distance to the neighbour. Only y has walls. */
static PetscReal Coupling(const Channel *channel, int axis, PetscInt place, int side)
{
  const PetscInt size = channel->size[axis], other = place + 2 * side - 1;

  if (axis == 1 && (other < 0 || other == size)) return 0;
  return 2 / (channel->widths[axis][place] + channel->widths[axis][(other + size) % size]) /
         channel->widths[axis][place];
}

/* Each row is multiplied by its volume, which makes the matrix symmetric. */
static PetscErrorCode AssembleChannel(Channel *channel)
{
  Shape3   shape;
  PetscInt point[4], place;

  PetscFunctionBegin;
  PetscCall(GetShape(channel->dm, false, &shape));
  PetscCall(DMCreateMatrix(channel->dm, &channel->A));
  for (PetscInt i = 0; GetUnknown(&shape, i, point, &place); i++) {
    const PetscReal volume = channel->widths[0][point[0]] * channel->widths[1][point[1]] * channel->widths[2][point[2]];
    MatStencil      columns[7] = {{point[2], point[1], point[0], 0}};
    PetscScalar     values[7]  = {0};

    for (int face = 0; face < 6; face++) {
      PetscInt other[3] = {point[0], point[1], point[2]};

      values[face + 1] = -volume * Coupling(channel, face / 2, point[face / 2], face % 2);
      values[0] -= values[face + 1];
      if (values[face + 1] != 0) other[face / 2] += face % 2 ? 1 : -1;
      columns[face + 1] = (MatStencil){other[2], other[1], other[0], 0};
    }
    PetscCall(MatSetValuesStencil(channel->A, 1, columns, 7, columns, values, ADD_VALUES));
  }
  PetscCall(MatAssemblyBegin(channel->A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(channel->A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrepareByHand(Channel *channel)
{
  const DMPencilTransform kinds[] = {DM_PENCIL_TRANSFORM_FOURIER, DM_PENCIL_TRANSFORM_NONE,
                                     DM_PENCIL_TRANSFORM_FOURIER};
  Shape3                  shape;
  PetscInt                mode[4], place;
  PetscScalar            *bands[3];

  PetscFunctionBegin;
  PetscCall(DMPencilCreateAlignedTransform(channel->dm, kinds, PETSC_FALSE, DM_Y, PETSC_FALSE, &channel->transform));
  PetscCall(DMPencilFFTGetSpectrumDM(channel->transform, &channel->modes));
  PetscCall(DMCreateGlobalVector(channel->modes, &channel->spectrum));
  PetscCall(GetShape(channel->modes, false, &shape));
  for (int band = 0; band < 3; band++) {
    PetscCall(VecDuplicate(channel->spectrum, &channel->bands[band]));
    PetscCall(VecGetArray(channel->bands[band], &bands[band]));
  }
  for (PetscInt i = 0; GetUnknown(&shape, i, mode, &place); i++) {
    bands[0][place] = -Coupling(channel, 1, mode[1], 0);
    bands[2][place] = -Coupling(channel, 1, mode[1], 1);
    bands[1][place] = -bands[0][place] - bands[2][place];
    for (int axis = 0; axis < 3; axis += 2)
      bands[1][place] += PetscSqr(2 * PetscSinReal(PETSC_PI * (PetscReal)mode[axis] / (PetscReal)channel->size[axis]) /
                                  channel->widths[axis][0]);
  }
  for (int band = 0; band < 3; band++) PetscCall(VecRestoreArray(channel->bands[band], &bands[band]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveByHand(void *context)
{
  const Channel *channel = context;

  PetscCall(MatMult(channel->transform, channel->b, channel->spectrum));
  PetscCall(DMPencilSolveVaryingLines(channel->modes, channel->bands[0], channel->bands[1], channel->bands[2],
                                      PETSC_FALSE, channel->spectrum, channel->spectrum));
  return MatSolve(channel->transform, channel->spectrum, channel->x);
}

static PetscErrorCode SolveWithoutMatrix(void *context)
{
  const Channel *channel = context;

  return MatSolve(channel->solver, channel->b, channel->x);
}

/* A new right-hand side has no norm cached. */
static PetscErrorCode SolveWithMatrix(void *context)
{
  const Channel *channel = context;

  PetscCall(PetscObjectStateIncrease((PetscObject)channel->b));
  return KSPSolve(channel->ksp, channel->b, channel->x);
}

/* Gives the time of the set-up and the first solve. */
static PetscErrorCode CreateSolver(Channel *channel, bool has_matrix, double *seconds)
{
  PC pc;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  *seconds = -MPI_Wtime();
  if (has_matrix) {
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &channel->ksp));
    PetscCall(KSPSetOperators(channel->ksp, channel->A, channel->A));
    PetscCall(KSPSetType(channel->ksp, KSPPREONLY));
    PetscCall(KSPSetErrorIfNotConverged(channel->ksp, PETSC_TRUE));
    PetscCall(KSPGetPC(channel->ksp, &pc));
    PetscCall(PCSetType(pc, PCPENCILPOISSON));
    PetscCall(KSPSetFromOptions(channel->ksp));
  } else PetscCall(DMPencilCreatePoisson(channel->dm, &channel->solver));
  for (int axis = 0; !has_matrix && axis < 3; axis++) {
    const DMPencilBoundary end = axis == 1 ? DM_PENCIL_BOUNDARY_NEUMANN : DM_PENCIL_BOUNDARY_PERIODIC;

    PetscCall(DMPencilPoissonSetAxis(channel->solver, (DMDirection)axis, channel->size[axis], channel->widths[axis],
                                     DM_PENCIL_PLACEMENT_CENTER, end, end));
  }
  PetscCall((has_matrix ? SolveWithMatrix : SolveWithoutMatrix)(channel));
  *seconds += MPI_Wtime();
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Compare(bool stretches_z)
{
  const char *name    = stretches_z ? "two stretched axes" : "channel";
  Channel     channel = {0};
  double      setups[2];

  PetscFunctionBegin;
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){256, 128, 128}, 1, PETSC_DECIDE, PETSC_DECIDE, &channel.dm));
  PetscCall(DMPencilSetHalo(channel.dm, (PetscInt[]){1, 1, 1}, (PetscBool[]){PETSC_TRUE, PETSC_FALSE, PETSC_TRUE},
                            DMDA_STENCIL_STAR, PETSC_FALSE));
  PetscCall(DMSetFromOptions(channel.dm));
  PetscCall(DMSetUp(channel.dm));
  PetscCall(DMPencilGetSizes(channel.dm, channel.size, NULL));
  for (int axis = 0; axis < 3; axis++) {
    const PetscReal size = (PetscReal)channel.size[axis];

    PetscCall(PetscMalloc1(channel.size[axis], &channel.widths[axis]));
    for (PetscInt i = 0; i < channel.size[axis]; i++)
      channel.widths[axis][i] =
          (axis == 1 || (axis == 2 && stretches_z) ? 0.1 + PetscSinReal(PETSC_PI * ((PetscReal)i + 0.5) / size) : 3) /
          size;
  }
  PetscCall(AssembleChannel(&channel));
  PetscCall(DMCreateGlobalVector(channel.dm, &channel.b));
  PetscCall(VecDuplicate(channel.b, &channel.x));
  PetscCall(VecSetRandom(channel.x, NULL));
  PetscCall(MatMult(channel.A, channel.x, channel.b));
  /* With the matrix first, so that it pays for FFTW's plans. */
  for (int has_matrix = 1; has_matrix >= 0; has_matrix--)
    PetscCall(CreateSolver(&channel, has_matrix, &setups[has_matrix]));
  if (!stretches_z) PetscCall(PrepareByHand(&channel));
  Contender runs[] = {{SolveWithoutMatrix, &channel, 0},
                      {SolveWithMatrix, &channel, 0},
                      {stretches_z ? NULL : SolveByHand, &channel, 0}};
  PetscCall(TimeContenders(PETSC_COMM_WORLD, runs, 3, 15, 0.05));
  if (!stretches_z) PetscCall(Report("by hand", runs[2].seconds, runs[0].seconds, "%s, matrix-free", name));
  PetscCall(Report("matrix-free", runs[0].seconds, runs[1].seconds, "%s, pencilpoisson", name));
  PetscCall(Report("matrix-free", setups[0], setups[1], "%s, pencilpoisson's first solve", name));

  Vec *vectors[]  = {&channel.b, &channel.x, &channel.spectrum};
  Mat *matrices[] = {&channel.solver, &channel.transform, &channel.A};
  PetscCall(KSPDestroy(&channel.ksp));
  for (int i = 0; i < 3; i++) {
    PetscCall(VecDestroy(&channel.bands[i]));
    PetscCall(VecDestroy(vectors[i]));
    PetscCall(MatDestroy(matrices[i]));
    PetscCall(PetscFree(channel.widths[i]));
  }
  PetscCall(DMDestroy(&channel.dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(Compare(false));
  PetscCall(Compare(true));
  return PetscFinalize();
}
