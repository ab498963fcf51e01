/* The type: its life cycle, settings and options. */
#include "base/arguments.h"
#include "base/options.h"
#include "pc/schwarz/schwarzimpl.h"
#include "register.h"

#define SCHWARZ_MARK "PCNodeAwareSchwarzMark_C"

enum {
  /* Sparse factors of this many rows take a few milliseconds to make, and a solve costs about as much as a level's messages. */
  DEFAULT_COARSE_LIMIT = 1500,
  MAX_TRIANGULAR_STEPS = 100 /* far more than take as long as substitution */
};

PetscErrorCode PCSchwarzGetData(PC pc, PC_Schwarz **schwarz)
{
  PetscBool fits;

  PetscCall(CheckClass(pc, PC_CLASSID, "PC"));
  PetscCall(HasMark(pc, SCHWARZ_MARK, &fits));
  *schwarz = fits ? pc->data : NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode PCSchwarzCreateKSP(PC pc, MPI_Comm comm, const char prefix[], KSP *ksp)
{
  PetscFunctionBegin;
  PetscCall(KSPCreate(comm, ksp));
  PetscCall(KSPTakeNestLevel(*ksp, pc));
  PetscCall(PetscObjectSetOptions((PetscObject)*ksp, ((PetscObject)pc)->options));
  PetscCall(PetscObjectIncrementTabLevel((PetscObject)*ksp, (PetscObject)pc, 1));
  PetscCall(KSPSetErrorIfNotConverged(*ksp, pc->erroriffailure));
  PetscCall(KSPSetOptionsPrefix(*ksp, ((PetscObject)pc)->prefix));
  PetscCall(KSPAppendOptionsPrefix(*ksp, prefix));
  PetscCall(KSPSetType(*ksp, KSPPREONLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KSPSetUpAndCheck(KSP ksp, bool *failed)
{
  PCFailedReason reason;
  PC             pc;

  PetscFunctionBegin;
  PetscCall(KSPGetPC(ksp, &pc));
  /* Not every type forgets the failure of its last matrix. */
  if (!pc->setupcalled) pc->failedreason = PC_NOERROR;
  PetscCall(KSPSetUp(ksp));
  /* In older PETSc that does nothing for the same matrix, even if the PC has been reset. */
  PetscCall(PCSetUp(pc));
  PetscCall(KSPSetUpOnBlocks(ksp));
  PetscCall(PCGetFailedReason(pc, &reason));
  *failed = reason != PC_NOERROR;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KSPIsPlainFactor(KSP ksp, PCType type, PetscBool *is)
{
  MatSolverType package;
  PC            pc;

  PetscFunctionBegin;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PetscObjectTypeCompare((PetscObject)ksp, KSPPREONLY, is));
  if (*is) PetscCall(PetscObjectTypeCompare((PetscObject)pc, type, is));
  if (*is) PetscCall(PCFactorGetMatSolverType(pc, &package));
  if (*is && package) PetscCall(PetscStrcmp(package, MATSOLVERPETSC, is));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SchwarzGetNextLevel(const PC_Schwarz *schwarz, PC_Schwarz **next)
{
  PC pc = NULL;

  if (schwarz->coarse.matrix) PetscCall(KSPGetPC(schwarz->coarse_ksp, &pc));
  *next = NULL;
  return pc ? PCSchwarzGetData(pc, next) : PETSC_SUCCESS;
}

PetscErrorCode PCSchwarzDestroyLevels(PC_Schwarz *schwarz)
{
  PetscFunctionBegin;
  if (schwarz->sub_ksp) PetscCall(KSPReset(schwarz->sub_ksp));
  if (schwarz->coarse_ksp) PetscCall(KSPReset(schwarz->coarse_ksp));
  PetscCall(SsorSmootherDestroy(schwarz));
  PetscCall(FactorCopyDestroy(&schwarz->factors));
  PetscCall(IteratedFactorsDestroy(&schwarz->iterated));
  PetscCall(SubdomainDestroy(&schwarz->subdomain));
  PetscCall(CoarseDestroy(&schwarz->coarse));
  PetscCall(VecDestroyVecs(schwarz->residual_count, &schwarz->residuals));
  PetscCall(VecDestroyVecs(schwarz->weighted_count, &schwarz->weighted));
  schwarz->residual_count = schwarz->weighted_count = 0;
  PetscCall(MatrixPropertiesDestroy(&schwarz->built_for));
  PetscCall(PetscSFDestroy(&schwarz->halo));
  PetscCall(MatDestroy(&schwarz->snapshot));
  PetscCall(MatDestroy(&schwarz->matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCReset_Schwarz(PC pc)
{
  PC_Schwarz *schwarz = pc->data;

  PetscFunctionBegin;
  PetscCall(PCSchwarzDestroyLevels(schwarz));
  PetscCall(MatrixPropertiesDestroy(&schwarz->properties));
  PetscCall(VecDestroy(&schwarz->weights));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCDestroy_Schwarz(PC pc)
{
  PC_Schwarz *schwarz = pc->data;

  PetscFunctionBegin;
  PetscCall(PCReset_Schwarz(pc));
  PetscCall(KSPDestroy(&schwarz->sub_ksp));
  PetscCall(KSPDestroy(&schwarz->coarse_ksp));
  PetscCall(PetscFree(schwarz->coordinates));
  PetscCall(PetscFree(pc->data));
  PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", NULL));
  PetscCall(SetMark(pc, SCHWARZ_MARK, false));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A change after the set-up makes the next use set up anew. */
PetscErrorCode PCSchwarzConfigure(PC pc, const SchwarzSettings *settings)
{
  const MPI_Comm         comm    = PetscObjectComm((PetscObject)pc);
  PC_Schwarz            *schwarz = pc->data;
  const SchwarzSettings *old     = &schwarz->settings;

  PetscFunctionBegin;
  PetscCheck((unsigned)settings->subdomain <= PC_NODEAWARE_SCHWARZ_SUBDOMAIN_NODE &&
                 (unsigned)settings->type <= PC_NODEAWARE_SCHWARZ_TYPE_SYMMETRIC &&
                 (unsigned)settings->coarse <= PC_NODEAWARE_SCHWARZ_COARSE_NONE &&
                 (unsigned)settings->smoother <= PC_NODEAWARE_SCHWARZ_SMOOTHER_SSOR,
             comm, PETSC_ERR_ARG_OUTOFRANGE, "Unknown kind of subdomain, overlap, smoother or coarse correction");
  PetscCheck(settings->overlap >= 0 || settings->overlap == PETSC_DECIDE, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The overlap must be 0 or more, or PETSC_DECIDE, not %" PetscInt_FMT, settings->overlap);
  PetscCheck((settings->coarse_weight > 0 && settings->coarse_weight < PETSC_MAX_REAL) ||
                 settings->coarse_weight == PETSC_DECIDE,
             comm, PETSC_ERR_ARG_OUTOFRANGE, "The coarse weight must be positive, or PETSC_DECIDE, not %g",
             (double)settings->coarse_weight);
  PetscCheck(settings->coarse_limit > 0, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The coarse limit must be positive, not %" PetscInt_FMT, settings->coarse_limit);
  PetscCheck(settings->triangular_steps >= PETSC_DECIDE && settings->triangular_steps <= MAX_TRIANGULAR_STEPS, comm,
             PETSC_ERR_ARG_OUTOFRANGE, "The triangular steps must be from 0 to %d, or PETSC_DECIDE, not %" PetscInt_FMT,
             MAX_TRIANGULAR_STEPS, settings->triangular_steps);
  if (settings->subdomain == old->subdomain && settings->type == old->type && settings->coarse == old->coarse &&
      settings->overlap == old->overlap && settings->coarse_limit == old->coarse_limit &&
      settings->coarse_weight == old->coarse_weight && settings->l1 == old->l1 && settings->smoother == old->smoother &&
      settings->triangular_steps == old->triangular_steps)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PCReset_Schwarz(pc));
  if (settings->subdomain != old->subdomain) PetscCall(KSPDestroy(&schwarz->sub_ksp));
  schwarz->settings             = *settings;
  schwarz->coarse_defaults_hold = false;
  pc->setupcalled               = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetFromOptions_Schwarz(PC pc, OptionItems PetscOptionsObject)
{
  SchwarzSettings settings = ((PC_Schwarz *)pc->data)->settings;

  PetscFunctionBegin;
  PetscOptionsHeadBegin(PetscOptionsObject, "PCNODEAWARESCHWARZ options");
  PetscCall(PetscOptionsEnum("-pc_nodeawareschwarz_subdomain", "What makes a subdomain",
                             "PCNodeAwareSchwarzSetSubdomain", PCNodeAwareSchwarzSubdomains,
                             (PetscEnum)settings.subdomain, (PetscEnum *)&settings.subdomain, NULL));
  PetscCall(OptionsReadInteger(PetscOptionsObject, "-pc_nodeawareschwarz_overlap",
                               "Layers of overlap; -1 chooses 0 or 1", "PCNodeAwareSchwarzSetOverlap", PETSC_DECIDE,
                               PETSC_INT_MAX, &settings.overlap));
  PetscCall(PetscOptionsEnum("-pc_nodeawareschwarz_type", "Whether solutions on the overlap are dropped or added",
                             "PCNodeAwareSchwarzSetType", PCNodeAwareSchwarzTypes, (PetscEnum)settings.type,
                             (PetscEnum *)&settings.type, NULL));
  PetscCall(PetscOptionsBool("-pc_nodeawareschwarz_l1", "Add the dropped couplings to the diagonal",
                             "PCNodeAwareSchwarzSetL1", settings.l1, &settings.l1, NULL));
  PetscCall(PetscOptionsEnum("-pc_nodeawareschwarz_smoother", "What solves the subdomains by default",
                             "PCNodeAwareSchwarzSetSmoother", PCNodeAwareSchwarzSmoothers, (PetscEnum)settings.smoother,
                             (PetscEnum *)&settings.smoother, NULL));
  PetscCall(PetscOptionsEnum("-pc_nodeawareschwarz_coarse", "How the coarse correction joins in",
                             "PCNodeAwareSchwarzSetCoarse", PCNodeAwareSchwarzCoarses, (PetscEnum)settings.coarse,
                             (PetscEnum *)&settings.coarse, NULL));
  PetscCall(PetscOptionsReal("-pc_nodeawareschwarz_coarse_weight", "Factor of the coarse correction; -1 chooses",
                             "PCNodeAwareSchwarzSetCoarseWeight", settings.coarse_weight, &settings.coarse_weight,
                             NULL));
  PetscCall(OptionsReadInteger(PetscOptionsObject, "-pc_nodeawareschwarz_coarse_limit",
                               "The most rows that each node solves directly", "PCNodeAwareSchwarzSetCoarseLimit", 1,
                               PETSC_INT_MAX, &settings.coarse_limit));
  PetscCall(OptionsReadInteger(PetscOptionsObject, "-pc_nodeawareschwarz_triangular_steps",
                               "Jacobi steps for each triangular solve on a device; 0 solves exactly, -1 chooses",
                               "PCNodeAwareSchwarzSetTriangularSteps", PETSC_DECIDE, MAX_TRIANGULAR_STEPS,
                               &settings.triangular_steps));
  PetscOptionsHeadEnd();
  PetscCall(PCSchwarzConfigure(pc, &settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*MC
  PCNODEAWARESCHWARZ - "nodeawareschwarz", a multilevel Schwarz preconditioner with an algebraic coarse correction

  Options Database Keys:
+ -pc_type nodeawareschwarz                                  - selects the type in `PCSetFromOptions()`
. -pc_nodeawareschwarz_subdomain <rank,node>                 - what makes a subdomain; rank by default
. -pc_nodeawareschwarz_overlap <layers>                      - layers of overlap; by default 0 or 1, to suit the matrix
. -pc_nodeawareschwarz_type <auto,restrict,symmetric>        - whether solutions on the overlap are dropped or added
. -pc_nodeawareschwarz_l1 <bool>                             - adds the sizes of the dropped couplings to the diagonal; off by default
. -pc_nodeawareschwarz_smoother <auto,ilu,ssor>              - what solves the subdomains; ilu keeps everything in the working precision
. -pc_nodeawareschwarz_coarse <multiplicative,additive,none> - how the coarse correction joins in; multiplicative by default
. -pc_nodeawareschwarz_coarse_weight <weight>                - the factor of the coarse correction; by default it suits the matrix
. -pc_nodeawareschwarz_coarse_limit <rows>                   - the largest coarse problem that each node solves directly; 1500 by default
- -pc_nodeawareschwarz_triangular_steps <steps>              - on a device, the Jacobi steps for each triangular solve; by default they suit the factors

  Level: intermediate

  Notes:
  One `PC` is one level. Its subdomain solver takes options under the prefix `sub_`, and is then `PCILU` by default, or another
  `PCNODEAWARESCHWARZ` for a subdomain of several ranks. Without such options, see `PCNodeAwareSchwarzSetSmoother()`. Its coarse solver takes them under `coarse_`, and is by default the
  next level, or a direct solver on each node once the problem is small.

  The coarse space is built on aggregates. It holds the vectors of `MatSetNearNullSpace()`, or else those of a large enough
  null space, or else the rigid-body modes of `PCSetCoordinates()`, or else a constant for each field.

  The matrix must be square, with rows and columns distributed alike, and must give its entries. The set-up runs on the host.
  With a `MATDISTDIAG` that multiplies on a device, the preconditioner applies there too. `PCView()` shows what was chosen.

.seealso: `PC`, `PCSetType()`, `PCASM`, `PCGAMG`, `PCNodeAwareSchwarzSetSubdomain()`, `PCNodeAwareSchwarzSetOverlap()`,
          `PCNodeAwareSchwarzSetType()`, `PCNodeAwareSchwarzSetL1()`, `PCNodeAwareSchwarzSetCoarse()`,
          `PCNodeAwareSchwarzSetCoarseWeight()`, `PCNodeAwareSchwarzSetCoarseLimit()`, `MatSetNearNullSpace()`
M*/
PetscErrorCode PCCreate_Schwarz(PC pc)
{
  PC_Schwarz *schwarz;

  PetscFunctionBegin;
  PetscCall(PetscNew(&schwarz));
  PetscCall(SetMark(pc, SCHWARZ_MARK, true));
  schwarz->settings       = (SchwarzSettings){.overlap          = PETSC_DECIDE,
                                              .coarse_limit     = DEFAULT_COARSE_LIMIT,
                                              .coarse_weight    = PETSC_DECIDE,
                                              .triangular_steps = PETSC_DECIDE};
  pc->data                = schwarz;
  pc->ops->setup          = PCSetUp_Schwarz;
  pc->ops->setuponblocks  = PCSetUpOnBlocks_Schwarz;
  pc->ops->reset          = PCReset_Schwarz;
  pc->ops->destroy        = PCDestroy_Schwarz;
  pc->ops->setfromoptions = PCSetFromOptions_Schwarz;
  pc->ops->view           = PCView_Schwarz;
  pc->ops->postsolve      = PCPostSolve_Schwarz;
  PCSetApplyOps_Schwarz(pc);
  PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", PCSetCoordinates_Schwarz));
  PetscFunctionReturn(PETSC_SUCCESS);
}
