/* One PC is one level: subdomain solves, and a coarse KSP whose PC is by default another of this type. */
#pragma once

#include <nodeaware/pcschwarz.h>
#include <petsc/private/pcimpl.h>

#include "amg/aggregate.h"
#include "amg/ssor.h"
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
  PCNodeAwareSchwarzSmoother  smoother;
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

/* The unknowns of a point: those of a block, or else those that the pattern shows. */
typedef struct {
  PetscInt  count;
  PetscInt *field_of, *point_of; /* for each row; NULL for blocks */
  PetscInt  point_count;
} Fields;

static inline PetscInt FieldOf(const Fields *fields, PetscInt row)
{
  return fields->field_of ? fields->field_of[row] : fields->count > 1 ? row % fields->count : 0;
}

/* What the defaults depend on. All but the arrays are the same on all ranks. */
typedef struct {
  bool         finite;
  bool         has_zero_diagonal;
  bool         one_sign, negative; /* of the diagonal, apart from the isolated rows */
  bool         dominant;           /* weakly diagonally dominant, with a diagonal of one sign */
  bool         symmetric;          /* apart from the isolated rows and their columns */
  bool         singular;
  bool         stencil;   /* most rows have the columns of the row before, moved on by one */
  bool         sparse;    /* its rows are as short as on a 2-D mesh */
  bool         has_hubs;  /* a few rows are far longer than the rest, and would make fill explode */
  bool         thin;      /* a notable share of the couplings are between ranks */
  bool         scattered; /* so many are that aggregates must cross ranks */
  bool         even;      /* dominant and thin, and no row has couplings of very different sizes */
  Fields       fields;
  PetscScalar *diagonal;
  bool        *isolated; /* the rows that their diagonal rules, such as those of a Dirichlet boundary */
  bool        *loose;    /* those, and the others that need no coarse space */
  float       *shapes;   /* for each row, a number that changes with the ratios of its entries */
} MatrixProperties;

/* What was learnt by trying the cycle. It lasts as long as the pattern. */
typedef struct {
  bool      indefinite;
  bool      sweeps_alone; /* every cycle converged worse than one sweep */
  PetscInt  fill;         /* the levels of ILU */
  PetscReal iterations;   /* that GMRES was expected to need; 0 before the first trial */
  bool      is_current;   /* the values are still much like those that were tried */
} Verdict;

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
  Mat        interpolation, matrix; /* NULL when there is no coarse level */
  Mat        product;               /* for new values; NULL until the first come */
  Vec        right_side, solution;
  Space      space;
  PetscReal *masses; /* what its diagonal would be if nothing cancelled */
  bool       has_given_vectors, is_smoothed, crosses_ranks, is_symmetric;
  bool       is_summed;    /* each row is in one aggregate of its own rank, with a weight of 1 */
  PetscInt  *column_of[2]; /* then that aggregate, for each column of the fine matrix's blocks */
} CoarseLevel;

typedef struct {
  const SchwarzOps *ops;
  SchwarzSettings   settings, chosen;
  PetscInt          dimension, coordinate_count; /* from PCSetCoordinates() */
  PetscReal        *coordinates;

  Mat              matrix;  /* as AIJ, and times the weights; it may be the program's, so only the set-up reads it */
  Vec              weights; /* of the rows; NULL for ones */
  PetscSF          halo;    /* from the rows to the matrix's ghost columns; NULL if it has no such block */
  MatrixProperties properties, built_for; /* the second is from when the structure was built, and has only the shapes */
  Verdict          verdict;
  Vec             *residuals, *weighted;
  PetscInt         residual_count, weighted_count;
  bool             solvers_are_set_up, set_up_failed;

  /* The smoother is either SSOR, */
  Ssor ssor;
  Mat  remainder; /* SSOR's matrix less the whole one; NULL on one rank */
  /* or the subdomain's KSP. */
  Mat             snapshot; /* of the matrix, since a program that lags the PC changes its own */
  Subdomain       subdomain;
  KSP             sub_ksp;
  bool            sub_ksp_is_shared; /* with the program, which may have changed it */
  FactorCopy      factors;           /* of the subdomain, where the device solves with them */
  IteratedFactors iterated;          /* in their place, if it has steps */
  PetscReal       damping;

  CoarseLevel coarse;
  KSP         coarse_ksp;
  /* The defaults that the coarse KSP was last given, and whether the settings are still those of then */
  PCType default_coarse_type;
  bool   steps_twice, coarse_defaults_hold;

  /* From the PC that this one serves */
  const CoarseLevel *inherited; /* NULL on the finest level */
  bool               inherits_singularity, is_inner;
} PC_Schwarz;

/* As far as is known. */
static inline bool SchwarzIsDefinite(const PC_Schwarz *schwarz)
{
  return schwarz->properties.symmetric && schwarz->properties.one_sign && !schwarz->verdict.indefinite;
}

/* schwarz.c. The data is NULL for a PC of another type. */
PetscErrorCode PCSchwarzGetData(PC pc, PC_Schwarz **schwarz);
PetscErrorCode PCSchwarzConfigure(PC pc, const SchwarzSettings *settings);
PetscErrorCode PCSchwarzCreateKSP(PC pc, MPI_Comm comm, const char prefix[], KSP *ksp);
/* All that is built on the matrix. */
PetscErrorCode PCSchwarzDestroyLevels(PC_Schwarz *schwarz);
/* Collective on the KSP. Sets it up, and tells whether that failed on this rank. */
PetscErrorCode KSPSetUpAndCheck(KSP ksp, bool *failed);

/* Whether the KSP just applies PETSc's own factors of this type. */
PetscErrorCode KSPIsPlainFactor(KSP ksp, PCType type, PetscBool *is);
/* The next coarser level, or NULL if there is none of this type. */
PetscErrorCode SchwarzGetNextLevel(const PC_Schwarz *schwarz, PC_Schwarz **next);

/* setup.c. All are collective. */
PetscErrorCode PCSetUp_Schwarz(PC pc);
PetscErrorCode PCSetUpOnBlocks_Schwarz(PC pc);
PetscErrorCode PCSchwarzFinishSetUp(PC pc); /* unless that is done */
/* Of this level and those below, with the verdict's fill. */
PetscErrorCode PCSchwarzSetUpSolvers(PC pc);

/* ghosts.c. All are collective, and a NULL halo stands for no ghosts. The caller destroys the SF and frees the ghosts. */
PetscErrorCode MatCreateHaloSF(Mat A, PetscSF *halo);
PetscErrorCode GhostsFetch(PetscSF halo, MPI_Datatype unit, const void *owned, void *ghosts);
PetscErrorCode GhostsAdd(PetscSF halo, const PetscReal ghosts[], PetscReal owned[]);

/* fields.c. Collective. */
PetscErrorCode FieldsFind(Mat A, const bool isolated[], bool searches, Fields *fields);
PetscErrorCode FieldsDestroy(Fields *fields);

/* properties.c. Collective. The level is that of the matrix, or NULL for the finest. */
PetscErrorCode MatrixPropertiesFind(Mat A, const CoarseLevel *level, MatrixProperties *properties);
PetscErrorCode MatrixPropertiesDestroy(MatrixProperties *properties);
/* Collective. Whether a structure that was built for the one still suits the other. */
PetscErrorCode MatrixPropertiesCompare(PetscLayout rows, const MatrixProperties *then, const MatrixProperties *now,
                                       bool *alike);
/* A probe is pseudo-random, zero in the isolated rows, and divided by the root of the diagonal if `scaled`. */
PetscErrorCode MatrixPropertiesFillProbe(const MatrixProperties *properties, unsigned seed, bool scaled, Vec probe);

/* weights.c and symmetrize.c. Collective. Factors that undo a scaling of the rows, or NULL if none is seen. */
PetscErrorCode RowWeightsFind(Mat A, const MatrixProperties *properties, Vec *weights);
PetscErrorCode RowWeightsSymmetrize(Mat A, const MatrixProperties *properties, PetscScalar weights[], bool *found);

/* subdomain.c and submatrix.c. The first two are collective. */
PetscErrorCode SubdomainCreate(Mat A, const MemorySpace *space, const Topology *node, PetscInt layers,
                               Subdomain *subdomain);
PetscErrorCode SubdomainFill(Subdomain *subdomain, Mat A, bool l1);
PetscErrorCode SubdomainDestroy(Subdomain *subdomain);
/* Gives OUTSIDE for a row that the subdomain lacks. */
PetscErrorCode SubdomainFindNumber(const Subdomain *subdomain, PetscInt row, PetscInt *number);
/* Collective. A scatter of scalars that may relay. It takes over the leaves, which may be NULL. */
PetscErrorCode SchwarzScatterCreate(const MemorySpace *space, PetscLayout roots, PetscInt count, PetscInt leaves[],
                                    const PetscInt rows[], Scatter *scatter);
/* Collective. Sets the SF up, and takes it over. */
PetscErrorCode SchwarzScatterCreateFromSF(const MemorySpace *space, PetscSF sf, Scatter *scatter);

/* ssor_smoother.c. Collective. Leaves it unmade on all ranks if it does not suit. */
PetscErrorCode SsorSmootherCreate(PC pc);
PetscErrorCode SsorSmootherDestroy(PC_Schwarz *schwarz);
PetscErrorCode SsorSmootherCycle(PC pc, bool transposed, Vec b, Vec residual, Vec x);

/* pivots.c. Sets up the subdomain's ILU, with pivots that are safe. */
PetscErrorCode SmootherFactor(PC pc, bool *failed);

/* smoother.c and sweep.c */
typedef struct {
  bool      transposed;
  bool      reads_overlap, writes_overlap;
  bool      adds; /* to y, and not to zero */
  PetscReal factor;
} Sweep;

PetscErrorCode SmootherCreateKSP(PC pc, Mat subdomain_matrix);
/* Collective. Whether the program or an option has had a say in any subdomain's solver. */
PetscErrorCode SmootherIsCustom(PC pc, bool *is_custom);
PetscErrorCode SmootherSetUp(PC pc, bool *failed);
PetscErrorCode SmootherFindDamping(PC pc);
PetscErrorCode SmootherApply(PC pc, Sweep sweep, PetscInt count, const Vec x[], const Vec y[]);

/* merge.c. Collective. The rows keep their numbers. */
PetscErrorCode SpaceMergeRanks(MPI_Comm comm, Space *space, bool *merged);

/* finest.c */
PetscErrorCode SpaceCreateFinest(PC pc, Space *space, bool *has_given_vectors);
PetscErrorCode PCSetCoordinates_Schwarz(PC pc, PetscInt dimension, PetscInt count, PetscReal coordinates[]);

/* spanning.c. Collective. As Aggregate() and SpaceCoarsen(), but across ranks, and with global columns. */
PetscErrorCode SpaceCoarsenAcrossRanks(const PC_Schwarz *schwarz, const Space *fine, Space *coarse,
                                       Rows *interpolation);

/* interpolation.c. Collective. Makes the coarse space, and the interpolation unless that would shrink too little. */
PetscErrorCode InterpolationCreate(PC pc);

/* galerkin.c. Collective. The rows have ascending global columns, and the matrix gets the model's kernels. */
PetscErrorCode MatCreateFromRows(Mat model, const Rows *rows, PetscInt column_count, PetscInt row_block,
                                 PetscInt column_block, Mat *A);
PetscErrorCode GalerkinUpdate(PC_Schwarz *schwarz);

/* coarse.c and nodesolve.c */
PetscErrorCode CoarseCreate(PC pc);
PetscErrorCode CoarseRefresh(PC pc);
PetscErrorCode CoarseDestroy(CoarseLevel *coarse);
PetscErrorCode CoarseAddCorrection(PC pc, bool transposed, Vec residual, Vec y);
PetscErrorCode PCSolveOnEachNode(PC pc);
/* Whether the PC is such a solver, and has met a pivot on this rank that a definite matrix of this sign cannot have. */
bool PCNodeSolverIsIndefinite(PC pc, bool negative);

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

/* explain.c */
PetscErrorCode PCPostSolve_Schwarz(PC pc, KSP ksp, Vec b, Vec x);

/* cycle.c. The first is for the weighted matrix. */
PetscErrorCode SchwarzCycle(PC pc, bool transposed, PetscInt count, const Vec x[], const Vec y[]);
void           PCSetApplyOps_Schwarz(PC pc);
