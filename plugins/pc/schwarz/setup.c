/* The set-up: what the defaults choose, and what a new matrix lets it keep. */
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"

/* The aggregates are made anew when this share of the rows has become loose, or has ceased to be. */
#define LOOSE_CHANGE 0.01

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
  int everywhere = SameBlocks(&a.blocks[OWNED], &b.blocks[OWNED]) && SameBlocks(&a.blocks[GHOST], &b.blocks[GHOST]) &&
                   SameIndices(a.ghost_columns, b.ghost_columns, a.blocks[GHOST].column_count);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)left)));
  *same = everywhere;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The matrix of an inner PC is its owner's, and so needs no copy. */
static PetscErrorCode TakeMatrix(PC pc)
{
  PC_Schwarz *schwarz = pc->data;
  const Mat   A       = pc->pmat;

  PetscFunctionBegin;
  if (!MatDistDiagParent(A)) PetscCall(MatConvert(A, MATAIJ, MAT_INITIAL_MATRIX, &schwarz->matrix));
  else if (schwarz->is_inner) PetscCall(PetscObjectReference((PetscObject)(schwarz->matrix = A)));
  else PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &schwarz->matrix));
  PetscCall(MatSetNullSpace(schwarz->matrix, NULL));
  schwarz->ops = SchwarzChooseOps(schwarz->matrix);
  PetscCall(MatrixPropertiesFind(schwarz->matrix, &schwarz->properties));
  schwarz->built_for = schwarz->properties;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Takes the new values, and tells whether the structure still suits them. */
static PetscErrorCode TakeValues(PC pc, bool *suits)
{
  PC_Schwarz             *schwarz = pc->data;
  const MatrixProperties *now = &schwarz->properties, *then = &schwarz->built_for;
  Mat                     values = pc->pmat;

  PetscFunctionBegin;
  *suits = true;
  if (!MatDistDiagParent(values)) {
    PetscCall(MatConvert(pc->pmat, MATAIJ, MAT_INITIAL_MATRIX, &values));
    PetscCall(HaveSamePattern(values, schwarz->matrix, suits));
  }
  if (*suits && values != schwarz->matrix) PetscCall(MatCopy(values, schwarz->matrix, SAME_NONZERO_PATTERN));
  if (values != pc->pmat) PetscCall(MatDestroy(&values));
  if (!*suits) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatrixPropertiesFind(schwarz->matrix, &schwarz->properties));
  *suits = now->symmetric == then->symmetric &&
           (!now->symmetric || (now->dominant == then->dominant && now->even == then->even)) &&
           (double)llabs(now->loose_count - then->loose_count) <= LOOSE_CHANGE * pc->pmat->rmap->N;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* CG needs a definite preconditioner. Restricted sweeps can spoil that, unless the matrix is dominant and even. */
static PetscErrorCode Choose(PC pc, const Topology **node)
{
  PC_Schwarz             *schwarz    = pc->data;
  SchwarzSettings        *chosen     = &schwarz->chosen;
  const MatrixProperties *properties = &schwarz->properties;
  Topology               *topology   = NULL;
  PetscBool               known, symmetric;

  PetscFunctionBegin;
  *chosen             = schwarz->settings;
  const bool on_nodes = chosen->subdomain == PC_NODEAWARE_SCHWARZ_SUBDOMAIN_NODE;
  if (on_nodes && pc->pmat->rmap->size > 1) PetscCall(TopologyGet(PetscObjectComm((PetscObject)pc), &topology));
  *node = topology && topology->node_size > 1 ? topology : NULL;
  if (chosen->overlap == PETSC_DECIDE)
    chosen->overlap = chosen->coarse != PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE || !properties->symmetric ||
                      (properties->thin && properties->dominant && properties->even && !on_nodes);
  PetscCall(MatIsSymmetricKnown(pc->pmat, &known, &symmetric));
  if (chosen->type != PC_NODEAWARE_SCHWARZ_TYPE_AUTO) PetscFunctionReturn(PETSC_SUCCESS);
  chosen->type = (chosen->coarse == PC_NODEAWARE_SCHWARZ_COARSE_ADDITIVE && properties->symmetric) ||
                         (chosen->coarse == PC_NODEAWARE_SCHWARZ_COARSE_NONE && known && symmetric)
                     ? PC_NODEAWARE_SCHWARZ_TYPE_SYMMETRIC
                     : PC_NODEAWARE_SCHWARZ_TYPE_RESTRICT;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCSetUp_Schwarz(PC pc)
{
  PC_Schwarz *schwarz = pc->data;
  /* Some factorisations remember a failure for as long as they keep their pattern. */
  bool reuses = schwarz->matrix && !schwarz->set_up_failed && pc->setupcalled && pc->flag == SAME_NONZERO_PATTERN;
  const Topology *node = NULL;
  MatNullSpace    null_spaces[2];

  PetscFunctionBegin;
  PetscCall(CheckMatrix(pc));
  if (reuses) PetscCall(TakeValues(pc, &reuses));
  pc->failedreason            = PC_NOERROR;
  schwarz->solvers_are_set_up = schwarz->sweeps_alone = false;
  schwarz->damping                                    = 1;
  if (!reuses) {
    PetscCall(PCReset_Schwarz(pc));
    PetscCall(TakeMatrix(pc));
    PetscCall(Choose(pc, &node));
    PetscCall(
        SubdomainCreate(schwarz->matrix, schwarz->ops->space, node, schwarz->chosen.overlap, &schwarz->subdomain));
  }
  PetscCall(MatGetNullSpace(pc->mat, &null_spaces[0]));
  PetscCall(MatGetNullSpace(pc->pmat, &null_spaces[1]));
  schwarz->properties.singular = null_spaces[0] || null_spaces[1] || schwarz->inherits_singularity;
  PetscCall(SubdomainFill(&schwarz->subdomain, schwarz->matrix, schwarz->chosen.l1, !SmootherMayShift(schwarz)));
  PetscCall(SmootherCreateKSP(pc));
  if (schwarz->coarse.matrix) PetscCall(CoarseRefresh(pc));
  else if (!reuses && schwarz->chosen.coarse != PC_NODEAWARE_SCHWARZ_COARSE_NONE) PetscCall(CoarseCreate(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Apart from the set-up, so that a program may change the solvers between the two. */
PetscErrorCode PCSetUpOnBlocks_Schwarz(PC pc)
{
  PC_Schwarz *schwarz = pc->data;
  bool        sub_failed, coarse_failed = false;

  PetscFunctionBegin;
  /* Older PETSc comes here first when the matrix has changed, and would report the last one's failure. */
  if (schwarz->set_up_failed) PetscCall(PCSetUp(pc));
  if (schwarz->solvers_are_set_up || !schwarz->matrix) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SmootherSetUp(pc, &sub_failed));
  if (schwarz->coarse.matrix) PetscCall(KSPSetUpAndCheck(schwarz->coarse_ksp, &coarse_failed));
  int failed = sub_failed || coarse_failed;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)pc)));
  schwarz->set_up_failed = failed;
  if (failed) pc->failedreason = PC_SUBPC_ERROR;
  schwarz->solvers_are_set_up = true;
  if (failed || schwarz->chosen.coarse != PC_NODEAWARE_SCHWARZ_COARSE_MULTIPLICATIVE)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SmootherFindDamping(pc));
  PetscCall(PCSchwarzTestCycle(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}
