/* One PC is one level: subdomain solves, and a coarse KSP whose PC is by default another of this type. */
#pragma once

#include <nodeaware/pcschwarz.h>
#include <petsc/private/pcimpl.h>

#include "amg/aggregate.h"
#include "base/marks.h"
#include "mat/factor/factor_copy.h"
#include "sf/scatter.h"
#include "sparse/triangular/iterated.h"

/* The type of the coarsest solver. It is not registered, so no program's PC has it. */
#define PCNODEDIRECT "nodedirect"

typedef struct {
  PCNodeAwareSchwarzSubdomain subdomain;
  PCNodeAwareSchwarzType      type;
  PCNodeAwareSchwarzCoarse    coarse;
  PetscInt                    overlap, coarse_limit; /* the overlap and the weight may be PETSC_DECIDE */
  PetscReal                   coarse_weight;
  PetscInt                    triangular_steps; /* on a device; may be PETSC_DECIDE */
  PetscBool                   l1;
} SchwarzSettings;

/* All that differs between applying on the host and on a device. */
typedef struct {
  const MemorySpace *space;
  PetscErrorCode (*copy_factors)(PC pc); /* of the subdomain's ILU; NULL where its KSP serves as it is */
  PetscInt max_inverted_rows;       /* a coarsest matrix up to this size is inverted, so that a solve is a product */
  bool     solves_columns_together; /* in one KSPMatSolve() */
} SchwarzOps;

/* What the defaults depend on. All but `loose` is the same on all ranks. */
typedef struct {
  bool    dominant;  /* weakly diagonally dominant, with a diagonal of one sign */
  bool    symmetric; /* apart from the loose rows and their columns */
  bool    singular;
  bool    thin; /* a notable share of the couplings are between ranks */
  bool    even; /* no row has couplings of very different sizes */
  int64_t loose_count;
  bool   *loose; /* the rows that their diagonal rules, such as those of a Dirichlet boundary */
} MatrixProperties;

enum {
  OUTSIDE = -1
};

/* A row of the overlap, and the member of the subdomain that holds it. */
typedef struct {
  PetscInt row, member, number;
} GhostRow;

/* A rank holds the rows of its subdomain in ascending order: some of the overlap, its own, and more of the overlap. */
typedef struct {
  const Topology *node; /* NULL where the rank is the subdomain */
  PetscInt        own_count, first_own, overlap_count;
  PetscInt       *overlap_rows;
  Scatter         halo;                 /* from the owners to the overlap; zero on all ranks when there are no layers */
  IS              overlap, all_columns; /* of the rows that are fetched */
  Rows            rows;
  Mat             matrix; /* with no rows, it is the diagonal block itself */
  Vec             right_side, solution;

  /* From the matrix's numbers to the subdomain's */
  PetscLayout layout;
  GhostRow   *ghosts; /* of the whole subdomain, ascending */
  PetscInt    ghost_count;
  PetscInt   *shifts; /* for each member, what to add to the numbers of its own rows */
  PetscInt    first;  /* this rank's first number */
} Subdomain;

typedef struct {
  Mat   interpolation, matrix; /* NULL when there is no coarse level */
  Vec   right_side, solution;
  Space space;
  bool  has_given_vectors;
} CoarseLevel;

typedef struct {
  const SchwarzOps *ops;
  SchwarzSettings   settings, chosen;
  Mat               matrix; /* as it was at the set-up, since a program that lags the PC changes its own */
  MatrixProperties  properties, built_for; /* the second is the first as it was when the structure was built */
  Subdomain         subdomain;
  CoarseLevel       coarse;
  KSP               sub_ksp, coarse_ksp;
  PCType            default_coarse_type; /* that was last given to the coarse KSP */
  Vec              *residuals;
  PetscInt          residual_count;
  FactorCopy        factors;  /* of the subdomain, where the device solves with them */
  IteratedFactors   iterated; /* in their place, if it has steps */
  PetscReal         damping;
  bool              solvers_are_set_up, set_up_failed;
  bool              sweeps_alone; /* the cycle converged worse than one sweep */

  /* From the PC that this one serves */
  const Space *inherited_space;
  bool         inherits_singularity, is_inner;
} PC_Schwarz;

/* schwarz.c. The data is NULL for a PC of another type. */
PetscErrorCode PCSchwarzGetData(PC pc, PC_Schwarz **schwarz);
PetscErrorCode PCSchwarzConfigure(PC pc, const SchwarzSettings *settings);
PetscErrorCode PCSchwarzCreateKSP(PC pc, MPI_Comm comm, const char prefix[], KSP *ksp);
PetscErrorCode PCReset_Schwarz(PC pc);
/* Collective on the KSP. Sets it up, and tells whether that failed on this rank. */
PetscErrorCode KSPSetUpAndCheck(KSP ksp, bool *failed);

/* setup.c */
PetscErrorCode PCSetUp_Schwarz(PC pc);
PetscErrorCode PCSetUpOnBlocks_Schwarz(PC pc);

/* properties.c. A probe is pseudo-random, and zero in the loose rows. */
PetscErrorCode MatrixPropertiesFind(Mat A, MatrixProperties *properties);
PetscErrorCode MatrixPropertiesFillProbe(const MatrixProperties *properties, unsigned seed, Vec probe);

/* subdomain.c and submatrix.c. The first two are collective. */
PetscErrorCode SubdomainCreate(Mat A, const MemorySpace *space, const Topology *node, PetscInt layers,
                               Subdomain *subdomain);
PetscErrorCode SubdomainFill(Subdomain *subdomain, Mat A, bool l1, bool may_borrow);
PetscErrorCode SubdomainDestroy(Subdomain *subdomain);
/* Gives OUTSIDE for a row that the subdomain lacks. */
PetscErrorCode SubdomainFindNumber(const Subdomain *subdomain, PetscInt row, PetscInt *number);
/* Collective. A scatter of scalars that may relay. It takes over the leaves, which may be NULL. */
PetscErrorCode SchwarzScatterCreate(const MemorySpace *space, PetscLayout roots, PetscInt count, PetscInt leaves[],
                                    const PetscInt rows[], Scatter *scatter);
/* Collective. Sets the SF up, and takes it over. */
PetscErrorCode SchwarzScatterCreateFromSF(const MemorySpace *space, PetscSF sf, Scatter *scatter);

/* Whether pivots of the wrong sign are repaired. With no coarse level asked for, it stays the equal of PCASM. */
static inline bool SmootherMayShift(const PC_Schwarz *schwarz)
{
  return schwarz->chosen.coarse != PC_NODEAWARE_SCHWARZ_COARSE_NONE && schwarz->properties.symmetric &&
         !schwarz->properties.dominant;
}

/* smoother.c and sweep.c */
typedef struct {
  bool      transposed;
  bool      reads_overlap, writes_overlap;
  bool      adds; /* to y, and not to zero */
  PetscReal factor;
} Sweep;

PetscErrorCode SmootherCreateKSP(PC pc);
PetscErrorCode SmootherSetUp(PC pc, bool *failed);
PetscErrorCode SmootherFindDamping(PC pc);
PetscErrorCode SmootherApply(PC pc, Sweep sweep, PetscInt count, const Vec x[], const Vec y[]);

/* merge.c. Collective. The rows keep their numbers. */
PetscErrorCode SpaceMergeRanks(MPI_Comm comm, Space *space, bool *merged);

/* coarse.c and nodesolve.c */
PetscErrorCode CoarseCreate(PC pc);
PetscErrorCode CoarseRefresh(PC pc);
PetscErrorCode CoarseDestroy(CoarseLevel *coarse);
PetscErrorCode PCSolveOnEachNode(PC pc);

/* convergence.c. The shell's context is the PC. */
PetscErrorCode PCSchwarzCreateProbeKSP(PC pc, KSPType type, PetscInt steps, PetscErrorCode (*apply)(PC, Vec, Vec),
                                       KSP *ksp);
PetscErrorCode PCSchwarzTestCycle(PC pc);

/* schwarz_device.c */
const SchwarzOps *SchwarzChooseOps(Mat A);
PetscErrorCode    SmootherSolveIterated(PC pc, bool transposed, Vec b, Vec x);
/* Gives an AIJ matrix that the PC has made the kernels of the PC's own, if that has any. */
PetscErrorCode MatFollowKernels(Mat made, Mat model);

/* schwarz_view.c. Collective on the owner. Shows rank 0's KSP; the other ranks may have none. */
PetscErrorCode KSPViewFirst(KSP ksp, PC owner, PetscViewer viewer);
PetscErrorCode PCView_Schwarz(PC pc, PetscViewer viewer);

/* cycle.c */
void PCSetApplyOps_Schwarz(PC pc);
