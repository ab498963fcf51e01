static const char help[] =
    "A pseudo-spectral Taylor-Green vortex under TS, with the two-thirds rule against aliasing.\n"
    "  -save FILE, -restart FILE  write the final state; go on from one\n"
    "  -three_dimensional         start the vortex that has no exact solution\n"
    "  -dm_pencil_size N  -ts_max_time T\n";

#include <nodeaware.h>
#include <petscts.h>

#define VISCOSITY 0.05

/* A real build stores each mode as two scalars, which is how a PetscComplex lies in memory. */
typedef struct {
  PetscComplex part[3];
} Mode;

typedef struct {
  DM               grid, modes;
  Mat              fft;
  Vec              velocity, vorticity;
  const PetscReal *wavenumbers[3];
  PetscInt         size[3];
} Flow;

/* Sets one mode of the result from the same mode of the velocity. */
typedef void ModeRule(const PetscReal k[3], PetscBool kept, const Mode *u, Mode *result);

static void Curl(const PetscReal k[3], PetscBool kept, const Mode *u, Mode *result)
{
  for (int c = 0; c < 3; c++)
    result->part[c] = PETSC_i * (k[(c + 1) % 3] * u->part[(c + 2) % 3] - k[(c + 2) % 3] * u->part[(c + 1) % 3]);
}

/* The result comes in as the nonlinear term. The pressure takes its divergence, and viscosity is added. */
static void Accelerate(const PetscReal k[3], PetscBool kept, const Mode *u, Mode *result)
{
  const PetscReal    square     = k[0] * k[0] + k[1] * k[1] + k[2] * k[2];
  const PetscComplex divergence = k[0] * result->part[0] + k[1] * result->part[1] + k[2] * result->part[2];

  for (int c = 0; c < 3; c++)
    result->part[c] =
        (kept && square > 0 ? result->part[c] - k[c] * divergence / square : 0) - VISCOSITY * square * u->part[c];
}

static PetscErrorCode ForEachMode(const Flow *flow, ModeRule *rule, Vec state, Vec result)
{
  DMPencilArray in, out;
  PetscInt      start[3], count[3];

  PetscFunctionBeginUser;
  PetscCall(DMPencilGetCorners(flow->modes, start, count));
  PetscCall(DMPencilVecGetArrayXYZRead(flow->modes, state, &in));
  PetscCall(DMPencilVecGetArrayXYZ(flow->modes, result, &out));
  for (PetscInt z = start[2]; z < start[2] + count[2]; z++) {
    for (PetscInt y = start[1]; y < start[1] + count[1]; y++) {
      for (PetscInt x = start[0]; x < start[0] + count[0]; x++) {
        const PetscReal k[3] = {flow->wavenumbers[0][x], flow->wavenumbers[1][y], flow->wavenumbers[2][z]};
        PetscBool       kept = PETSC_TRUE;

        for (int axis = 0; axis < 3; axis++)
          if (3 * PetscAbsReal(k[axis]) >= (PetscReal)flow->size[axis]) kept = PETSC_FALSE;
        rule(k, kept, (const Mode *)&DMPencilAt(in, x, y, z), (Mode *)&DMPencilAt(out, x, y, z));
      }
    }
  }
  PetscCall(DMPencilVecRestoreArrayXYZ(flow->modes, result, &out));
  PetscCall(DMPencilVecRestoreArrayXYZRead(flow->modes, state, &in));
  PetscFunctionReturn(0);
}

/* Replaces w by u x w. */
static void Cross(const PetscScalar u[3], PetscScalar w[3])
{
  const PetscScalar old[3] = {w[0], w[1], w[2]};

  for (int c = 0; c < 3; c++) w[c] = u[(c + 1) % 3] * old[(c + 2) % 3] - u[(c + 2) % 3] * old[(c + 1) % 3];
}

/* The nonlinear term is velocity x vorticity, taken at the points. */
static PetscErrorCode Rate(TS ts, PetscReal time, Vec state, Vec rate, void *context)
{
  const Flow   *flow = context;
  DMPencilArray u, w;
  PetscInt      start[3], count[3];

  PetscFunctionBeginUser;
  PetscCall(ForEachMode(flow, Curl, state, rate));
  PetscCall(MatSolve(flow->fft, rate, flow->vorticity));
  PetscCall(MatSolve(flow->fft, state, flow->velocity));
  PetscCall(DMPencilGetCorners(flow->grid, start, count));
  PetscCall(DMPencilVecGetArrayXYZRead(flow->grid, flow->velocity, &u));
  PetscCall(DMPencilVecGetArrayXYZ(flow->grid, flow->vorticity, &w));
  for (PetscInt k = start[2]; k < start[2] + count[2]; k++)
    for (PetscInt j = start[1]; j < start[1] + count[1]; j++)
      for (PetscInt i = start[0]; i < start[0] + count[0]; i++) Cross(&DMPencilAt(u, i, j, k), &DMPencilAt(w, i, j, k));
  PetscCall(DMPencilVecRestoreArrayXYZ(flow->grid, flow->vorticity, &w));
  PetscCall(DMPencilVecRestoreArrayXYZRead(flow->grid, flow->velocity, &u));
  PetscCall(MatMult(flow->fft, flow->vorticity, rate));
  PetscCall(ForEachMode(flow, Accelerate, state, rate));
  PetscFunctionReturn(0);
}

static PetscErrorCode StartVortex(const Flow *flow, Vec state)
{
  DMPencilArray u;
  PetscInt      start[3], count[3];
  PetscBool     twisted;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsHasName(NULL, NULL, "-three_dimensional", &twisted));
  PetscCall(DMPencilGetCorners(flow->grid, start, count));
  PetscCall(DMPencilVecGetArrayXYZ(flow->grid, flow->velocity, &u));
  for (PetscInt k = start[2]; k < start[2] + count[2]; k++) {
    for (PetscInt j = start[1]; j < start[1] + count[1]; j++) {
      for (PetscInt i = start[0]; i < start[0] + count[0]; i++) {
        const PetscReal x     = 2 * PETSC_PI * (PetscReal)i / (PetscReal)flow->size[0],
                        y     = 2 * PETSC_PI * (PetscReal)j / (PetscReal)flow->size[1];
        const PetscReal depth = twisted ? PetscCosReal(2 * PETSC_PI * (PetscReal)k / (PetscReal)flow->size[2]) : 1;

        DMPencilAtDOF(u, i, j, k, 0) = PetscSinReal(x) * PetscCosReal(y) * depth;
        DMPencilAtDOF(u, i, j, k, 1) = -PetscCosReal(x) * PetscSinReal(y) * depth;
        DMPencilAtDOF(u, i, j, k, 2) = 0;
      }
    }
  }
  PetscCall(DMPencilVecRestoreArrayXYZ(flow->grid, flow->velocity, &u));
  PetscCall(MatMult(flow->fft, flow->velocity, state));
  PetscFunctionReturn(0);
}

/* A file holds the time, then the modes in natural order, so any number of ranks can read it. */
static PetscErrorCode UseFile(const char option[], PetscFileMode mode, PetscReal *time, Vec state)
{
  char        path[PETSC_MAX_PATH_LEN];
  PetscViewer viewer;
  PetscBool   given;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(NULL, NULL, option, path, sizeof(path), &given));
  if (!given) PetscFunctionReturn(0);
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, mode, &viewer));
  PetscCall(mode == FILE_MODE_READ ? PetscViewerBinaryRead(viewer, time, 1, NULL, PETSC_REAL)
                                   : PetscViewerBinaryWrite(viewer, time, 1, PETSC_REAL));
  PetscCall(mode == FILE_MODE_READ ? VecLoad(state, viewer) : VecView(state, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscFunctionReturn(0);
}

static PetscErrorCode Integrate(Flow *flow, PetscReal *time, Vec state)
{
  TS ts;

  PetscFunctionBeginUser;
  PetscCall(TSCreate(PETSC_COMM_WORLD, &ts));
  PetscCall(TSSetDM(ts, flow->modes));
  PetscCall(TSSetRHSFunction(ts, NULL, Rate, flow));
  PetscCall(TSSetType(ts, TSRK));
  PetscCall(TSRKSetType(ts, TSRK4));
  PetscCall(TSSetTime(ts, *time));
  PetscCall(TSSetTimeStep(ts, 0.05));
  PetscCall(TSSetMaxTime(ts, 1));
  PetscCall(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_MATCHSTEP));
  PetscCall(TSSetFromOptions(ts));
  PetscCall(TSSolve(ts, state));
  PetscCall(TSGetSolveTime(ts, time));
  PetscCall(TSDestroy(&ts));
  PetscFunctionReturn(0);
}

/* Half the mean square of the velocity. Unlike a norm, the average leaves out any padding. */
static PetscErrorCode FindEnergy(const Flow *flow, Vec state, PetscReal *energy)
{
  PetscScalar means[3];

  PetscFunctionBeginUser;
  PetscCall(MatSolve(flow->fft, state, flow->velocity));
  PetscCall(VecPointwiseMult(flow->velocity, flow->velocity, flow->velocity));
  PetscCall(DMPencilAverage(flow->grid, flow->velocity, (PetscBool[]){PETSC_TRUE, PETSC_TRUE, PETSC_TRUE}, means));
  *energy = PetscRealPart(means[0] + means[1] + means[2]) / 2;
  PetscFunctionReturn(0);
}

int main(int argc, char **argv)
{
  Flow      flow;
  Vec       state;
  PetscReal time = 0, energy = 0;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){16, 16, 16}, 3, PETSC_DECIDE, PETSC_DECIDE, &flow.grid));
  PetscCall(DMSetFromOptions(flow.grid));
  PetscCall(DMSetUp(flow.grid));
  PetscCall(DMPencilGetSizes(flow.grid, flow.size, NULL));
  PetscCall(DMPencilCreateFFT(flow.grid, &flow.fft));
  PetscCall(DMPencilFFTGetSpectrumDM(flow.fft, &flow.modes));
  for (int axis = 0; axis < 3; axis++)
    PetscCall(DMPencilFFTGetWavenumbers(flow.fft, (DMDirection)axis, &flow.wavenumbers[axis]));
  PetscCall(MatCreateVecs(flow.fft, &flow.velocity, &state));
  PetscCall(VecDuplicate(flow.velocity, &flow.vorticity));

  PetscCall(StartVortex(&flow, state));
  PetscCall(UseFile("-restart", FILE_MODE_READ, &time, state));
  PetscCall(Integrate(&flow, &time, state));
  PetscCall(UseFile("-save", FILE_MODE_WRITE, &time, state));
  PetscCall(FindEnergy(&flow, state, &energy));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "time %.2f: energy %.10f; the exact 2-D vortex has %.10f\n", (double)time,
                        (double)energy, (double)(PetscExpReal(-4 * VISCOSITY * time) / 4)));

  PetscCall(VecDestroy(&state));
  PetscCall(VecDestroy(&flow.vorticity));
  PetscCall(VecDestroy(&flow.velocity));
  PetscCall(MatDestroy(&flow.fft));
  PetscCall(DMDestroy(&flow.grid));
  return PetscFinalize();
}
