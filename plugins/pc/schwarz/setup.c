/* The set-up: what the defaults choose, and what a new matrix lets it keep. */
#include "base/collective.h"
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"

static PetscErrorCode CheckMatrix(PC pc)
{
  const Mat A = pc->pmat;
  PetscBool congruent, has_rows;

  PetscFunctionBegin;
  PetscCall(MatHasCongruentLayouts(A, &congruent));
  PetscCheck(congruent, PetscObjectComm((PetscObject)pc), PETSC_ERR_ARG_SIZ,
             "PCNODEAWARESCHWARZ needs a square matrix whose rows and columns are distributed alike");
  PetscCall(MatHasOperation(A, MATOP_GET_ROW, &has_rows));
  if (!has_rows) PetscCall(PetscObjectTypeCompareAny((PetscObject)A, &has_rows, MATNEST, MATIS, ""));
  PetscCheck(has_rows, PetscObjectComm((PetscObject)pc), PETSC_ERR_SUP,
             "PCNODEAWARESCHWARZ needs the entries of its matrix, which the type %s does not give",
             ((PetscObject)A)->type_name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool SameIndices(const PetscInt left[], const PetscInt right[], PetscInt count)
{
  return !count || !memcmp(left, right, (size_t)count * sizeof(PetscInt));
}

static bool SameBlocks(const CsrMatrix *left, const CsrMatrix *right)
{
  return left->column_count == right->column_count &&
         (!left->row_starts || SameIndices(left->row_starts, right->row_starts, left->row_count + 1)) &&
         SameIndices(left->columns, right->columns, CsrEntryCount(left));
}

/* A conversion may drop zeros, so the copy's pattern can change where the original's does not. */
static PetscErrorCode HaveSamePattern(Mat left, Mat right, bool *same)
{
  BlockPair a, b;

  PetscFunctionBegin;
  PetscCall(MatGetLocalRows(left, &a));
  PetscCall(MatGetLocalRows(right, &b));
  bool everywhere = SameBlocks(&a.blocks[OWNED], &b.blocks[OWNED]) && SameBlocks(&a.blocks[GHOST], &b.blocks[GHOST]) &&
                    SameIndices(a.ghost_columns, b.ghost_columns, a.blocks[GHOST].column_count);
  PetscCall(TrueOnAllRanks(PetscObjectComm((PetscObject)left), &everywhere));
  *same = everywhere;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives the matrix as AIJ, with its rows in like units, and finds its properties. It is a copy only if it must be. */
static PetscErrorCode Normalise(PC pc, Mat *A)
{
  PC_Schwarz       *schwarz    = pc->data;
  MatrixProperties *properties = &schwarz->properties;

  PetscFunctionBegin;
  *A = pc->pmat;
  if (!MatDistDiagParent(*A)) PetscCall(MatConvert(pc->pmat, MATAIJ, MAT_INITIAL_MATRIX, A));
  else PetscCall(PetscObjectReference((PetscObject)*A));
  if (*A == pc->mat && !schwarz->inherited) PetscCall(MatDistDiagExpectManyProducts(*A));
  PetscCall(MatrixPropertiesFind(*A, schwarz->inherited, properties));
  PetscCall(VecDestroy(&schwarz->weights));
  if (properties->finite && !properties->symmetric && !schwarz->is_inner &&
      schwarz->settings.coarse != PC_NODEAWARE_SCHWARZ_COARSE_NONE)
    PetscCall(RowWeightsFind(*A, properties, &schwarz->weights));
  if (!schwarz->weights) PetscFunctionReturn(PETSC_SUCCESS);
  if (*A == pc->pmat) {
    PetscCall(MatDestroy(A));
    PetscCall(MatDuplicate(pc->pmat, MAT_COPY_VALUES, A));
  }
  PetscCall(MatDiagonalScale(*A, schwarz->weights, NULL));
  PetscCall(MatrixPropertiesFind(*A, schwarz->inherited, properties));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Takes the new values if the structure still suits them. */
static PetscErrorCode TakeValues(PC pc, Mat A, bool *suits)
{
  PC_Schwarz *schwarz = pc->data;

  PetscFunctionBegin;
  *suits = (A == pc->pmat) == (schwarz->matrix == pc->pmat);
  if (*suits && A != pc->pmat) PetscCall(HaveSamePattern(A, schwarz->matrix, suits));
  if (*suits) PetscCall(MatrixPropertiesCompare(A->rmap, &schwarz->built_for, &schwarz->properties, suits));
  if (*suits && A != pc->pmat) PetscCall(MatCopy(A, schwarz->matrix, SAME_NONZERO_PATTERN));
  if (!*suits) PetscCall(PetscInfo(pc, "The couplings have changed, so the levels are built anew\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* CG needs a definite preconditioner. Restricted sweeps can spoil that, unless the matrix is dominant and even. */
static PetscErrorCode Choose(PC pc)
{
  PC_Schwarz      *schwarz = pc->data;
  SchwarzSettings *chosen  = &schwarz->chosen;
  PetscBool        known, symmetric;

  PetscFunctionBegin;
  *chosen = schwarz->settings;
  if (chosen->overlap == PETSC_DECIDE)
    chosen->overlap = chosen->coarse != PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE || !SchwarzIsDefinite(schwarz) ||
                      (schwarz->properties.even && chosen->subdomain == PC_NODEAWARE_SCHWARZ_SUBDOMAIN_RANK);
  PetscCall(MatIsSymmetricKnown(pc->pmat, &known, &symmetric));
  if (chosen->type != PC_NODEAWARE_SCHWARZ_TYPE_AUTO) PetscFunctionReturn(PETSC_SUCCESS);
  chosen->type = (chosen->coarse == PC_NODEAWARE_SCHWARZ_COARSE_ADDITIVE && schwarz->properties.symmetric) ||
                         (chosen->coarse == PC_NODEAWARE_SCHWARZ_COARSE_NONE && known && symmetric)
                     ? PC_NODEAWARE_SCHWARZ_TYPE_SYMMETRIC
                     : PC_NODEAWARE_SCHWARZ_TYPE_RESTRICT;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TakeMatrix(PC pc, Mat A)
{
  PC_Schwarz *schwarz = pc->data;

  PetscFunctionBegin;
  PetscCall(PCSchwarzDestroyLevels(schwarz));
  PetscCall(PetscObjectReference((PetscObject)(schwarz->matrix = A)));
  if (A != pc->pmat) PetscCall(MatSetNullSpace(A, NULL));
  PetscCall(MatCreateHaloSF(A, &schwarz->halo));
  schwarz->ops                = SchwarzChooseOps(A);
  schwarz->built_for          = schwarz->properties;
  schwarz->properties.shapes  = NULL;
  schwarz->built_for.diagonal = NULL;
  schwarz->built_for.fields   = (Fields){0};
  schwarz->built_for.isolated = schwarz->built_for.loose = NULL;
  schwarz->verdict.is_current                            = false;
  PetscCall(Choose(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a smoother that is a KSP. The matrix of an inner PC is its owner's, and so needs no copy. */
static PetscErrorCode FillSubdomain(PC pc)
{
  PC_Schwarz *schwarz  = pc->data;
  const bool  is_new   = !schwarz->snapshot;
  Topology   *topology = NULL;

  PetscFunctionBegin;
  if (schwarz->matrix != pc->pmat || schwarz->is_inner) {
    if (is_new) PetscCall(PetscObjectReference((PetscObject)(schwarz->snapshot = schwarz->matrix)));
  } else if (is_new) {
    PetscCall(MatDuplicate(schwarz->matrix, MAT_COPY_VALUES, &schwarz->snapshot));
    PetscCall(MatSetNullSpace(schwarz->snapshot, NULL));
  } else PetscCall(MatCopy(schwarz->matrix, schwarz->snapshot, SAME_NONZERO_PATTERN));
  PetscCall(MatDistDiagExpectManyProducts(schwarz->snapshot));
  if (is_new && schwarz->chosen.subdomain == PC_NODEAWARE_SCHWARZ_SUBDOMAIN_NODE && pc->pmat->rmap->size > 1)
    PetscCall(TopologyGet(PetscObjectComm((PetscObject)pc), &topology));
  if (is_new)
    PetscCall(SubdomainCreate(schwarz->snapshot, schwarz->ops->space,
                              topology && topology->node_size > 1 ? topology : NULL, schwarz->chosen.overlap,
                              &schwarz->subdomain));
  PetscCall(SubdomainFill(&schwarz->subdomain, schwarz->snapshot, schwarz->chosen.l1));
  PetscCall(SmootherCreateKSP(pc, schwarz->subdomain.matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUp(PC pc, bool reuses)
{
  PC_Schwarz  *schwarz = pc->data;
  MatNullSpace null_spaces[2];
  Mat          A;

  PetscFunctionBegin;
  PetscCall(Normalise(pc, &A));
  if (reuses) PetscCall(TakeValues(pc, A, &reuses));
  if (!reuses) PetscCall(TakeMatrix(pc, A));
  PetscCall(MatDestroy(&A));
  pc->failedreason            = PC_NOERROR;
  schwarz->solvers_are_set_up = false;
  PetscCall(MatGetNullSpace(pc->mat, &null_spaces[0]));
  PetscCall(MatGetNullSpace(pc->pmat, &null_spaces[1]));
  schwarz->properties.singular = null_spaces[0] || null_spaces[1] || schwarz->inherits_singularity;
  PetscCall(SsorSmootherDestroy(schwarz));
  /* First, so that the smoother can take the memory that this gives back. */
  if (schwarz->coarse.matrix) PetscCall(CoarseRefresh(pc));
  else if (!reuses && schwarz->properties.finite && schwarz->chosen.coarse != PC_NODEAWARE_SCHWARZ_COARSE_NONE)
    PetscCall(CoarseCreate(pc));
  if (!schwarz->snapshot) PetscCall(SsorSmootherCreate(pc));
  if (!schwarz->ssor.executor) PetscCall(FillSubdomain(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCSetUp_Schwarz(PC pc)
{
  PC_Schwarz *schwarz = pc->data;
  /* Some factorisations remember a failure for as long as they keep their pattern. */
  const bool same_pattern =
      schwarz->matrix && !schwarz->set_up_failed && pc->setupcalled && pc->flag == SAME_NONZERO_PATTERN;

  PetscFunctionBegin;
  PetscCall(CheckMatrix(pc));
  /* A coarse level is told the verdict. */
  if (!same_pattern && !schwarz->inherited) schwarz->verdict = (Verdict){0};
  PetscCall(SetUp(pc, same_pattern));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCSchwarzSetUpSolvers(PC pc)
{
  PC_Schwarz *schwarz    = pc->data, *next;
  bool        sub_failed = false, coarse_failed = false, is_custom = false;

  PetscFunctionBegin;
  if (schwarz->ssor.executor) PetscCall(SmootherIsCustom(pc, &is_custom));
  if (is_custom) {
    PetscCall(SsorSmootherDestroy(schwarz));
    PetscCall(FillSubdomain(pc));
  }
  if (!schwarz->ssor.executor) PetscCall(SmootherSetUp(pc, &sub_failed));
  PetscCall(SchwarzGetNextLevel(schwarz, &next));
  if (next) {
    next->solvers_are_set_up &= next->verdict.fill == schwarz->verdict.fill;
    next->verdict = (Verdict){.indefinite = schwarz->verdict.indefinite, .fill = schwarz->verdict.fill};
  }
  if (schwarz->coarse.matrix) PetscCall(KSPSetUpAndCheck(schwarz->coarse_ksp, &coarse_failed));
  bool failed = sub_failed || coarse_failed || !schwarz->properties.finite;
  PetscCall(TrueOnAnyRank(PetscObjectComm((PetscObject)pc), &failed));
  schwarz->set_up_failed      = failed;
  pc->failedreason            = failed ? PC_SUBPC_ERROR : PC_NOERROR;
  schwarz->solvers_are_set_up = true;
  schwarz->damping            = 1;
  if (!failed && !schwarz->ssor.executor && schwarz->chosen.coarse == PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE)
    PetscCall(SmootherFindDamping(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Where a matrix with a diagonal of one sign is indefinite, it is so on smooth vectors, which the coarse levels hold. */
static PetscErrorCode CoarseLevelsAreIndefinite(PC pc, bool *indefinite)
{
  PC_Schwarz *level    = pc->data;
  const bool  negative = level->properties.negative;
  bool        found    = false;
  PC          coarse_pc;

  PetscFunctionBegin;
  while (level && level->coarse.matrix) {
    PetscCall(KSPGetPC(level->coarse_ksp, &coarse_pc));
    PetscCall(SchwarzGetNextLevel(level, &level));
    found |= level ? !level->properties.one_sign : PCNodeSolverIsIndefinite(coarse_pc, negative);
  }
  PetscCall(TrueOnAnyRank(PetscObjectComm((PetscObject)pc), &found));
  *indefinite = found;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The levels are built for a definite matrix or for any. Each kind may show that the other was due. */
static PetscErrorCode SettleDefiniteness(PC pc)
{
  PC_Schwarz *schwarz = pc->data;
  bool        indefinite;

  PetscFunctionBegin;
  do {
    if (schwarz->set_up_failed || !schwarz->properties.symmetric || !schwarz->properties.one_sign) break;
    indefinite = !schwarz->properties.dominant;
    if (indefinite) PetscCall(CoarseLevelsAreIndefinite(pc, &indefinite));
    if (indefinite == schwarz->verdict.indefinite) break;
    PetscCall(PetscInfo(pc, "The matrix is %sdefinite, so the levels are built anew\n", indefinite ? "in" : ""));
    schwarz->verdict = (Verdict){.indefinite = indefinite};
    PetscCall(SetUp(pc, false));
    PetscCall(PCSchwarzSetUpSolvers(pc));
  } while (!indefinite);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCSchwarzFinishSetUp(PC pc)
{
  PC_Schwarz *schwarz = pc->data;

  PetscFunctionBegin;
  /* Older PETSc comes here first when the matrix has changed, and would report the last one's failure. */
  if (schwarz->set_up_failed) PetscCall(PCSetUp(pc));
  if (schwarz->solvers_are_set_up || !schwarz->matrix) PetscFunctionReturn(PETSC_SUCCESS);
  if (SchwarzIsDefinite(schwarz) && !schwarz->inherited) schwarz->verdict = (Verdict){0};
  PetscCall(PCSchwarzSetUpSolvers(pc));
  if (schwarz->inherited || schwarz->chosen.coarse != PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SettleDefiniteness(pc));
  if (!SchwarzIsDefinite(schwarz) && !schwarz->set_up_failed && !schwarz->verdict.is_current)
    PetscCall(PCSchwarzTestCycle(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Apart from the set-up, so that a program may change the solvers between the two. It comes before each solve. */
PetscErrorCode PCSetUpOnBlocks_Schwarz(PC pc)
{
  PC_Schwarz *schwarz = pc->data;
  bool        shared  = schwarz->sub_ksp_is_shared;

  PetscFunctionBegin;
  if (schwarz->solvers_are_set_up && schwarz->ssor.executor && !schwarz->is_inner) {
    PetscCall(TrueOnAnyRank(PetscObjectComm((PetscObject)pc), &shared));
    schwarz->solvers_are_set_up = !shared;
  }
  PetscCall(PCSchwarzFinishSetUp(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}
