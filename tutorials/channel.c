static const char help[] =
    "Incompressible flow in a channel: periodic in x and z, with no-slip walls at y = -1 and 1.\n"
    "  -dm_pencil_size NX,NY,NZ  -steps N  -dt DT  -viscosity NU\n"
    "  -forcing G                 minus the mean pressure gradient; the default, 2 NU, sustains u = 1 - y^2\n"
    "  -centre_velocity U         start from u = U (1 - y^2) ...\n"
    "  -amplitude A               ... and two oblique waves of this size\n"
    "  -save FILE, -restart FILE  write the final state; go on from one, with the same time step\n"
    "  -slice FILE                write u in the middle x-y plane, as a PETSc binary file\n";

/* Second-order finite volumes on a staggered grid. The pressure (i, j, k) lies at the centre of that cell, and each
   velocity on the cell's lower face across its own direction. So v is on the lower wall at j = 0, and on the upper one
   in the ghost points. Nothing writes to the ghost points beyond a wall: they stay 0, and stand for the wall itself.

   A step predicts the velocity with the old pressure, and then projects it. Diffusion along y is implicit
   (Crank-Nicolson), since the cells at the walls are thin. Advection and all other diffusion are explicit
   (Adams-Bashforth). */
#include <nodeaware.h>

#define LENGTH_X   (2 * PETSC_PI)
#define LENGTH_Z   PETSC_PI
#define STRETCHING 1.5 /* makes the cells at the walls about 5 times thinner than those in the middle */

/* Field f of the `arrays` in scope, at an offset from the cell (i, j, k). */
#define AT(f, di, dj, dk) DMPencilAt(arrays[f], i + (di), j + (dj), k + (dk))

/* The fields. U + 1 is V, and likewise in each group of three. */
enum {
  U,
  V,
  W,
  PRESSURE,
  EXPLICIT,                  /* the last step's explicit terms */
  PREDICTED  = EXPLICIT + 3, /* the velocity before the projection; a restart needs only the fields above */
  CORRECTION = PREDICTED + 3,
  FIELDS
};

typedef struct {
  PetscScalar *lower, *diagonal, *upper;
} Tridiagonal;

typedef struct {
  DM            dm;
  Vec           fields[FIELDS]; /* local vectors */
  Mat           poisson;
  PetscInt      size[3], start[3], end[3];
  PetscReal     time, dt, viscosity, forcing, dx, dz;
  PetscReal    *faces, *dy;  /* the y of cell j's lower face, and its height */
  PetscReal    *gaps;        /* the distance across face j, between two centres or a centre and a wall */
  Tridiagonal   implicit[3]; /* 1 - viscosity dt / 2 d^2/dy^2, for each velocity */
  PetscLogEvent loops, halos, lines, pressure;
} Flow;

static PetscReal Centre(const Flow *flow, PetscInt j)
{
  return (flow->faces[j] + flow->faces[j + 1]) / 2;
}

static PetscErrorCode CreateGrid(Flow *flow)
{
  const PetscBool periodic[] = {PETSC_TRUE, PETSC_FALSE, PETSC_TRUE};
  PetscInt        count[3];

  PetscFunctionBeginUser;
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, (PetscInt[]){32, 32, 32}, 1, PETSC_DECIDE, PETSC_DECIDE, &flow->dm));
  PetscCall(DMSetFromOptions(flow->dm));
  /* The scheme needs this halo, with its edges and its points beyond the walls, whatever the options say. */
  PetscCall(DMPencilSetHalo(flow->dm, (PetscInt[]){1, 1, 1}, periodic, DMDA_STENCIL_BOX, PETSC_TRUE));
  PetscCall(DMSetUp(flow->dm));
  PetscCall(DMPencilGetSizes(flow->dm, flow->size, NULL));
  PetscCall(DMPencilGetCorners(flow->dm, flow->start, count));
  for (int axis = 0; axis < 3; axis++) flow->end[axis] = flow->start[axis] + count[axis];
  for (int f = 0; f < FIELDS; f++) PetscCall(DMCreateLocalVector(flow->dm, &flow->fields[f]));

  const PetscInt ny = flow->size[1];
  flow->dx          = LENGTH_X / (PetscReal)flow->size[0];
  flow->dz          = LENGTH_Z / (PetscReal)flow->size[2];
  PetscCall(PetscMalloc3(ny + 1, &flow->faces, ny, &flow->dy, ny + 1, &flow->gaps));
  for (PetscInt j = 0; j <= ny; j++)
    flow->faces[j] = PetscTanhReal(STRETCHING * (2 * (PetscReal)j / (PetscReal)ny - 1)) / PetscTanhReal(STRETCHING);
  for (PetscInt j = 0; j < ny; j++) flow->dy[j] = flow->faces[j + 1] - flow->faces[j];
  for (PetscInt j = 0; j <= ny; j++) flow->gaps[j] = (j < ny ? Centre(flow, j) : 1) - (j ? Centre(flow, j - 1) : -1);
  PetscFunctionReturn(0);
}

static PetscErrorCode CreateSolvers(Flow *flow)
{
  const PetscInt  ny     = flow->size[1];
  const PetscReal weight = flow->viscosity * flow->dt / 2, steps[] = {flow->dx, 0, flow->dz};

  PetscFunctionBeginUser;
  for (int c = U; c <= W; c++) {
    Tridiagonal *rows = &flow->implicit[c];

    PetscCall(PetscCalloc3(ny, &rows->lower, ny, &rows->diagonal, ny, &rows->upper));
    for (PetscInt j = c == V; j < ny; j++) {
      rows->lower[j] = -weight / (flow->gaps[j] * flow->dy[j - (c == V)]);
      rows->upper[j] = -weight / (flow->gaps[j + (c != V)] * flow->dy[j]);
    }
    for (PetscInt j = 0; j < ny; j++) rows->diagonal[j] = 1 - rows->lower[j] - rows->upper[j];
  }
  PetscCall(DMPencilCreatePoisson(flow->dm, &flow->poisson));
  for (int axis = 0; axis < 3; axis++) {
    const DMPencilBoundary end = axis == DM_Y ? DM_PENCIL_BOUNDARY_NEUMANN : DM_PENCIL_BOUNDARY_PERIODIC;
    PetscReal             *widths;

    PetscCall(PetscMalloc1(flow->size[axis], &widths));
    for (PetscInt i = 0; i < flow->size[axis]; i++) widths[i] = axis == DM_Y ? flow->dy[i] : steps[axis];
    PetscCall(DMPencilPoissonSetAxis(flow->poisson, (DMDirection)axis, flow->size[axis], widths,
                                     DM_PENCIL_PLACEMENT_CENTER, end, end));
    PetscCall(PetscFree(widths));
  }
  PetscFunctionReturn(0);
}

/* Every loop over the cells lies between these two. */
static PetscErrorCode BeginLoop(const Flow *flow, DMPencilArray arrays[FIELDS])
{
  PetscCall(PetscLogEventBegin(flow->loops, 0, 0, 0, 0));
  for (int f = 0; f < FIELDS; f++) PetscCall(DMPencilVecGetArrayXYZ(flow->dm, flow->fields[f], &arrays[f]));
  return 0;
}

static PetscErrorCode EndLoop(const Flow *flow, DMPencilArray arrays[FIELDS])
{
  for (int f = 0; f < FIELDS; f++) PetscCall(DMPencilVecRestoreArrayXYZ(flow->dm, flow->fields[f], &arrays[f]));
  return PetscLogEventEnd(flow->loops, 0, 0, 0, 0);
}

static PetscErrorCode UpdateHalos(const Flow *flow, int first, PetscInt count)
{
  PetscCall(PetscLogEventBegin(flow->halos, 0, 0, 0, 0));
  PetscCall(DMPencilUpdateHalos(flow->dm, count, &flow->fields[first]));
  return PetscLogEventEnd(flow->halos, 0, 0, 0, 0);
}

/* Advection and diffusion along x and z, of the velocity c. Its control volume is half of the cell (i, j, k) and half
   of the one behind it. Each face carries the plain mean of c with the mass flux of those halves, which conserves
   energy on a stretched grid too. */
static inline PetscScalar ExplicitTerms(const Flow *flow, const DMPencilArray arrays[], int c, PetscInt i, PetscInt j,
                                        PetscInt k)
{
  const int         x = c == U, y = c == V, z = c == W;
  const PetscReal   height = y ? flow->gaps[j] : flow->dy[j], own = flow->dy[j] / (2 * height), behind = 1 - own;
  const PetscScalar here      = AT(c, 0, 0, 0);
  const PetscScalar west      = (own * AT(U, 0, 0, 0) + behind * AT(U, -x, -y, -z)) * (here + AT(c, -1, 0, 0)) / 2;
  const PetscScalar east      = (own * AT(U, 1, 0, 0) + behind * AT(U, 1 - x, -y, -z)) * (here + AT(c, 1, 0, 0)) / 2;
  const PetscScalar down      = (AT(V, 0, 0, 0) + AT(V, -x, -y, -z)) * (here + AT(c, 0, -1, 0)) / 4;
  const PetscScalar up        = (AT(V, 0, 1, 0) + AT(V, -x, 1 - y, -z)) * (here + AT(c, 0, 1, 0)) / 4;
  const PetscScalar back      = (own * AT(W, 0, 0, 0) + behind * AT(W, -x, -y, -z)) * (here + AT(c, 0, 0, -1)) / 2;
  const PetscScalar front     = (own * AT(W, 0, 0, 1) + behind * AT(W, -x, -y, 1 - z)) * (here + AT(c, 0, 0, 1)) / 2;
  const PetscScalar diffusion = (AT(c, -1, 0, 0) - 2 * here + AT(c, 1, 0, 0)) / PetscSqr(flow->dx) +
                                (AT(c, 0, 0, -1) - 2 * here + AT(c, 0, 0, 1)) / PetscSqr(flow->dz);

  return flow->viscosity * diffusion - (east - west) / flow->dx - (up - down) / height - (front - back) / flow->dz;
}

/* The gradient of the field f, where the velocity c lies. */
static inline PetscScalar Gradient(const Flow *flow, const DMPencilArray arrays[], int f, int c, PetscInt i, PetscInt j,
                                   PetscInt k)
{
  const PetscReal distance = c == U ? flow->dx : c == V ? flow->gaps[j] : flow->dz;

  return (AT(f, 0, 0, 0) - AT(f, -(c == U), -(c == V), -(c == W))) / distance;
}

static PetscErrorCode Predict(const Flow *flow)
{
  const PetscReal old_weight = flow->time > 0 ? 0.5 : 0; /* the first step is Euler's */
  DMPencilArray   arrays[FIELDS];

  PetscFunctionBeginUser;
  PetscCall(BeginLoop(flow, arrays));
  for (int c = U; c <= W; c++) {
    const Tridiagonal rows = flow->implicit[c];

    for (PetscInt k = flow->start[2]; k < flow->end[2]; k++) {
      for (PetscInt j = flow->start[1]; j < flow->end[1]; j++) {
        for (PetscInt i = flow->start[0]; i < flow->end[0]; i++) {
          if (c == V && j == 0) continue;
          const PetscScalar terms = ExplicitTerms(flow, arrays, c, i, j, k);
          const PetscScalar rate  = (1 + old_weight) * terms - old_weight * AT(EXPLICIT + c, 0, 0, 0) -
                                   Gradient(flow, arrays, PRESSURE, c, i, j, k) + (c == U ? flow->forcing : 0);

          /* The explicit half of Crank-Nicolson is 2 minus the implicit one. */
          AT(PREDICTED + c, 0, 0, 0) = (2 - rows.diagonal[j]) * AT(c, 0, 0, 0) - rows.lower[j] * AT(c, 0, -1, 0) -
                                       rows.upper[j] * AT(c, 0, 1, 0) + flow->dt * rate;
          AT(EXPLICIT + c, 0, 0, 0) = terms;
        }
      }
    }
  }
  PetscCall(EndLoop(flow, arrays));
  PetscCall(PetscLogEventBegin(flow->lines, 0, 0, 0, 0));
  for (int c = U; c <= W; c++) {
    const Tridiagonal rows = flow->implicit[c];
    const Vec         v    = flow->fields[PREDICTED + c];

    PetscCall(DMPencilSolveLinesAlong(flow->dm, DM_Y, rows.lower, rows.diagonal, rows.upper, PETSC_FALSE, v, v));
  }
  PetscCall(PetscLogEventEnd(flow->lines, 0, 0, 0, 0));
  PetscFunctionReturn(0);
}

/* Puts a multiple of the divergence of the fields u, u + 1 and u + 2 into CORRECTION. */
static PetscErrorCode Divergence(const Flow *flow, int u, PetscReal scale)
{
  DMPencilArray arrays[FIELDS];

  PetscFunctionBeginUser;
  PetscCall(BeginLoop(flow, arrays));
  for (PetscInt k = flow->start[2]; k < flow->end[2]; k++) {
    for (PetscInt j = flow->start[1]; j < flow->end[1]; j++) {
      for (PetscInt i = flow->start[0]; i < flow->end[0]; i++) {
        AT(CORRECTION, 0, 0, 0) = scale * ((AT(u, 1, 0, 0) - AT(u, 0, 0, 0)) / flow->dx +
                                           (AT(u + 1, 0, 1, 0) - AT(u + 1, 0, 0, 0)) / flow->dy[j] +
                                           (AT(u + 2, 0, 0, 1) - AT(u + 2, 0, 0, 0)) / flow->dz);
      }
    }
  }
  PetscCall(EndLoop(flow, arrays));
  PetscFunctionReturn(0);
}

/* Makes the velocity the part of the predicted one that has no divergence. Its halos and the pressure's are then up to
   date. */
static PetscErrorCode Project(const Flow *flow)
{
  DMPencilArray arrays[FIELDS];

  PetscFunctionBeginUser;
  PetscCall(UpdateHalos(flow, PREDICTED, 3));
  PetscCall(Divergence(flow, PREDICTED, -1 / flow->dt)); /* the solver inverts minus the Laplacian */
  PetscCall(PetscLogEventBegin(flow->pressure, 0, 0, 0, 0));
  PetscCall(DMPencilPoissonSolve(flow->poisson, flow->fields[CORRECTION], flow->fields[CORRECTION]));
  PetscCall(PetscLogEventEnd(flow->pressure, 0, 0, 0, 0));
  PetscCall(UpdateHalos(flow, CORRECTION, 1));
  PetscCall(BeginLoop(flow, arrays));
  for (PetscInt k = flow->start[2]; k < flow->end[2]; k++) {
    for (PetscInt j = flow->start[1]; j < flow->end[1]; j++) {
      for (PetscInt i = flow->start[0]; i < flow->end[0]; i++) {
        for (int c = U; c <= W; c++) {
          if (c == V && j == 0) continue;
          AT(c, 0, 0, 0) = AT(PREDICTED + c, 0, 0, 0) - flow->dt * Gradient(flow, arrays, CORRECTION, c, i, j, k);
        }
        AT(PRESSURE, 0, 0, 0) += AT(CORRECTION, 0, 0, 0);
      }
    }
  }
  PetscCall(EndLoop(flow, arrays));
  PetscCall(UpdateHalos(flow, U, 4));
  PetscFunctionReturn(0);
}

/* The waves are given in v alone. The projection adds their u and w. */
static PetscErrorCode Start(const Flow *flow)
{
  PetscReal     centre_velocity = 1, amplitude = 0.1;
  DMPencilArray arrays[FIELDS];

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-centre_velocity", &centre_velocity, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-amplitude", &amplitude, NULL));
  PetscCall(BeginLoop(flow, arrays));
  for (PetscInt k = flow->start[2]; k < flow->end[2]; k++) {
    for (PetscInt j = flow->start[1]; j < flow->end[1]; j++) {
      for (PetscInt i = flow->start[0]; i < flow->end[0]; i++) {
        const PetscReal y = flow->faces[j], phase_x = 2 * PETSC_PI * ((PetscReal)i + 0.5) / (PetscReal)flow->size[0],
                        phase_z = 2 * PETSC_PI * ((PetscReal)k + 0.5) / (PetscReal)flow->size[2];

        AT(PREDICTED + U, 0, 0, 0) = centre_velocity * (1 - PetscSqr(Centre(flow, j)));
        AT(PREDICTED + V, 0, 0, 0) = amplitude * PetscSqr(1 - y * y) *
                                     (PetscCosReal(phase_x + phase_z) + y * PetscSinReal(2 * phase_x - phase_z));
      }
    }
  }
  PetscCall(EndLoop(flow, arrays));
  PetscCall(Project(flow));
  PetscCall(VecZeroEntries(flow->fields[PRESSURE]));
  PetscFunctionReturn(0);
}

/* Global vectors are stored in natural order, so a file suits any number of ranks. */
static PetscErrorCode UseFile(Flow *flow, const char option[], PetscFileMode mode)
{
  char        name[PETSC_MAX_PATH_LEN];
  PetscBool   is_set;
  PetscViewer viewer;
  Vec         global;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(NULL, NULL, option, name, sizeof(name), &is_set));
  if (!is_set) PetscFunctionReturn(0);
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, name, mode, &viewer));
  PetscCall(DMCreateGlobalVector(flow->dm, &global));
  if (mode == FILE_MODE_READ) PetscCall(PetscViewerBinaryRead(viewer, &flow->time, 1, NULL, PETSC_REAL));
  else PetscCall(PetscViewerBinaryWrite(viewer, &flow->time, 1, PETSC_REAL));
  for (int f = 0; f < PREDICTED; f++) {
    if (mode == FILE_MODE_READ) {
      PetscCall(VecLoad(global, viewer));
      PetscCall(DMGlobalToLocal(flow->dm, global, INSERT_VALUES, flow->fields[f]));
    } else {
      PetscCall(DMLocalToGlobal(flow->dm, flow->fields[f], INSERT_VALUES, global));
      PetscCall(VecView(global, viewer));
    }
  }
  PetscCall(VecDestroy(&global));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscFunctionReturn(0);
}

static PetscErrorCode Report(const Flow *flow)
{
  const PetscBool planes[] = {PETSC_TRUE, PETSC_FALSE, PETSC_TRUE};
  const PetscInt  ny       = flow->size[1];
  const Vec       work     = flow->fields[CORRECTION];
  PetscScalar    *mean, *squares[3];
  PetscReal       energy = 0, divergence;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc4(ny, &mean, ny, &squares[U], ny, &squares[V], ny, &squares[W]));
  PetscCall(DMPencilAverage(flow->dm, flow->fields[U], planes, mean));
  for (int c = U; c <= W; c++) {
    PetscCall(VecPointwiseMult(work, flow->fields[c], flow->fields[c]));
    PetscCall(DMPencilAverage(flow->dm, work, planes, squares[c]));
    for (PetscInt j = 0; j < ny; j++) energy += PetscRealPart(squares[c][j]) * (c == V ? flow->gaps : flow->dy)[j] / 4;
  }
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%15s %15s %15s %15s %15s\n", "y", "<u>", "<uu>", "<vv> below", "<ww>"));
  for (PetscInt j = 0; j < ny; j++)
    PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%15.12f %15.12f %15.12f %15.12f %15.12f\n", (double)Centre(flow, j),
                          (double)PetscRealPart(mean[j]), (double)PetscRealPart(squares[U][j]),
                          (double)PetscRealPart(squares[V][j]), (double)PetscRealPart(squares[W][j])));
  PetscCall(PetscFree4(mean, squares[U], squares[V], squares[W]));

  PetscCall(VecZeroEntries(work)); /* the norm of a local vector counts its ghost points */
  PetscCall(Divergence(flow, U, 1));
  PetscCall(VecNorm(work, NORM_INFINITY, &divergence));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &divergence, 1, MPIU_REAL, MPIU_MAX, PETSC_COMM_WORLD));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "time %.4f: energy %.12e, largest divergence %.1e\n", (double)flow->time,
                        (double)energy, (double)divergence));
  PetscFunctionReturn(0);
}

static PetscErrorCode WriteSlice(const Flow *flow)
{
  char        name[PETSC_MAX_PATH_LEN];
  PetscBool   is_set;
  PetscViewer viewer;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-slice", name, sizeof(name), &is_set));
  if (!is_set) PetscFunctionReturn(0);
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, name, FILE_MODE_WRITE, &viewer));
  PetscCall(DMPencilViewSlice(flow->dm, flow->fields[U], DM_Z, flow->size[2] / 2, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscFunctionReturn(0);
}

/* In -log_view, these four events share the time of the stage "Steps". */
static PetscErrorCode RegisterEvents(Flow *flow, PetscLogStage *stage)
{
  PetscClassId id;

  PetscCall(PetscClassIdRegister("Channel", &id));
  PetscCall(PetscLogEventRegister("ChannelLoops", id, &flow->loops));
  PetscCall(PetscLogEventRegister("ChannelHalos", id, &flow->halos));
  PetscCall(PetscLogEventRegister("ChannelLines", id, &flow->lines));
  PetscCall(PetscLogEventRegister("ChannelPoisson", id, &flow->pressure));
  return PetscLogStageRegister("Steps", stage);
}

int main(int argc, char **argv)
{
  Flow          flow  = {.dt = 0.01, .viscosity = 0.001};
  PetscInt      steps = 100;
  PetscLogStage stage;

  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(NodeAwareInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-steps", &steps, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-dt", &flow.dt, NULL));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-viscosity", &flow.viscosity, NULL));
  flow.forcing = 2 * flow.viscosity;
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-forcing", &flow.forcing, NULL));
  PetscCheck(flow.dt > 0, PETSC_COMM_WORLD, PETSC_ERR_ARG_OUTOFRANGE, "-dt must be positive");
  PetscCall(RegisterEvents(&flow, &stage));
  PetscCall(CreateGrid(&flow));
  PetscCall(CreateSolvers(&flow));
  PetscCall(Start(&flow));
  PetscCall(UseFile(&flow, "-restart", FILE_MODE_READ));

  PetscCall(PetscLogStagePush(stage));
  for (PetscInt step = 0; step < steps; step++) {
    PetscCall(Predict(&flow));
    PetscCall(Project(&flow));
    flow.time += flow.dt;
  }
  PetscCall(PetscLogStagePop());

  PetscCall(UseFile(&flow, "-save", FILE_MODE_WRITE));
  PetscCall(WriteSlice(&flow));
  PetscCall(Report(&flow));
  for (int c = U; c <= W; c++)
    PetscCall(PetscFree3(flow.implicit[c].lower, flow.implicit[c].diagonal, flow.implicit[c].upper));
  PetscCall(PetscFree3(flow.faces, flow.dy, flow.gaps));
  for (int f = 0; f < FIELDS; f++) PetscCall(VecDestroy(&flow.fields[f]));
  PetscCall(MatDestroy(&flow.poisson));
  PetscCall(DMDestroy(&flow.dm));
  return PetscFinalize();
}
