/* A direct solver for a small problem. The first rank of each node holds all of it, and solves it for the node. */
#include <nodeaware/sfnodeaware.h>
#include <petsc/private/matimpl.h>

#include "pc/schwarz/schwarzimpl.h"

/* Rounding leaves the pivot of a null vector far closer to zero, beside a diagonal of 1. */
#define NEGATIVE_PIVOT (-PetscSqrtReal(PETSC_SQRT_MACHINE_EPSILON))

typedef struct {
  const SchwarzOps *ops;
  Scatter           gather, spread; /* to the leaders from all ranks, and from a leader to its node */
  IS                rows;           /* all of them on a leader, and none elsewhere */
  KSP               ksp;            /* NULL except on a leader */
  Vec               right_side, solution, scales;
  int               node_count;
  PetscReal         sign, lowest_pivot; /* the matrix is multiplied by the sign that most of its diagonal has */
  Mat               inverse;
} NodeSolver;

static PetscErrorCode CreateKSP(PC pc, NodeSolver *solver)
{
  PC direct;

  PetscFunctionBegin;
  PetscCall(PCSchwarzCreateKSP(pc, PETSC_COMM_SELF, "node_", &solver->ksp));
  PetscCall(KSPGetPC(solver->ksp, &direct));
  PetscCall(PCSetType(direct, PCLU));
  /* The diagonal is 1, so a pivot this small is a null vector's. Making it 1 pins that unknown, where dividing by it
     would blow up whatever part of the right side is not in the range. */
  PetscCall(PCFactorSetShiftType(direct, MAT_SHIFT_INBLOCKS));
  PetscCall(PCFactorSetZeroPivot(direct, PETSC_SMALL));
  PetscCall(PCFactorSetShiftAmount(direct, 1));
  PetscCall(KSPSetFromOptions(solver->ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSolver(PC pc, NodeSolver *solver)
{
  const MemorySpace *space    = solver->ops->space;
  const PetscLayout  layout   = pc->pmat->rmap;
  Topology          *topology = NULL;
  const PetscInt    *rows;
  PetscSFNode       *sources;
  PetscMPIInt        rank;
  PetscSF            spread;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(layout->comm, &rank));
  if (layout->size > 1) PetscCall(TopologyGet(layout->comm, &topology));
  const PetscMPIInt leader = topology ? NodeMember(topology, topology->node, 0) : rank;
  const PetscInt    count  = leader == rank ? layout->N : 0;
  solver->node_count       = topology ? topology->node_count : layout->size;
  PetscCall(ISCreateStride(PETSC_COMM_SELF, count, 0, 1, &solver->rows));
  PetscCall(ISGetIndices(solver->rows, &rows));
  PetscCall(SchwarzScatterCreate(space, layout, count, NULL, rows, &solver->gather));
  PetscCall(ISRestoreIndices(solver->rows, &rows));

  PetscCall(PetscMalloc1(layout->n, &sources));
  for (PetscInt row = 0; row < layout->n; row++) sources[row] = (PetscSFNode){leader, layout->rstart + row};
  PetscCall(PetscSFCreate(layout->comm, &spread));
  PetscCall(PetscSFSetType(spread, PETSCSFNODEAWARE));
  PetscCall(PetscSFSetGraph(spread, count, layout->n, NULL, PETSC_OWN_POINTER, sources, PETSC_OWN_POINTER));
  PetscCall(SchwarzScatterCreateFromSF(space, spread, &solver->spread));
  PetscCall(VecCreateSeq(PETSC_COMM_SELF, count, &solver->right_side));
  PetscCall(VecDuplicate(solver->right_side, &solver->solution));
  PetscCall(space->adopt(solver->right_side));
  PetscCall(space->adopt(solver->solution));
  PetscCall(VecDuplicate(solver->solution, &solver->scales));
  if (leader == rank) PetscCall(CreateKSP(pc, solver));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives the KSP the matrix with its whole diagonal stored, and scaled to a size of 1. */
static PetscErrorCode TakeScaled(NodeSolver *solver, Mat whole)
{
  PetscScalar *scales;
  PetscInt     negatives = 0;
  Mat          A;

  PetscFunctionBegin;
  PetscCall(MatDuplicate(whole, MAT_COPY_VALUES, &A));
  PetscCall(MatGetDiagonal(A, solver->scales));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_TRUE));
  PetscCall(MatDiagonalSet(A, solver->scales, INSERT_VALUES));
  PetscCall(VecGetArray(solver->scales, &scales));
  for (PetscInt row = 0; row < A->rmap->n; row++) {
    negatives += PetscRealPart(scales[row]) < 0;
    scales[row] = scales[row] == 0 ? 1 : 1 / PetscSqrtReal(PetscAbsScalar(scales[row]));
  }
  solver->sign = 2 * negatives > A->rmap->n ? -1 : 1;
  PetscCall(VecRestoreArray(solver->scales, &scales));
  PetscCall(MatDiagonalScale(A, solver->scales, solver->scales));
  PetscCall(MatScale(A, solver->sign));
  PetscCall(KSPSetOperators(solver->ksp, A, A));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindLowestPivot(NodeSolver *solver)
{
  PetscBool is_plain;
  Mat       factors;
  PC        direct;

  PetscFunctionBegin;
  solver->lowest_pivot = 0;
  PetscCall(KSPIsPlainFactor(solver->ksp, PCLU, &is_plain));
  if (!is_plain) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KSPGetPC(solver->ksp, &direct));
  PetscCall(PCFactorGetMatrix(direct, &factors));
  PetscCall(MatGetDiagonal(factors, solver->solution));
  PetscCall(VecMin(solver->solution, NULL, &solver->lowest_pivot));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Invert(PC pc, NodeSolver *solver)
{
  const PetscInt count = pc->pmat->rmap->N;
  Mat            identity, inverse;

  PetscFunctionBegin;
  PetscCall(MatCreateSeqDense(PETSC_COMM_SELF, count, count, NULL, &identity));
  PetscCall(MatDuplicate(identity, MAT_DO_NOT_COPY_VALUES, &inverse));
  PetscCall(MatShift(identity, 1));
  PetscCall(KSPMatSolve(solver->ksp, identity, inverse));
  PetscCall(MatDestroy(&identity));
  PetscCall(MatConvert(inverse, MATSEQAIJ, MAT_INITIAL_MATRIX, &solver->inverse));
  PetscCall(MatDestroy(&inverse));
  PetscCall(MatFollowKernels(solver->inverse, pc->pmat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUp_NodeSolver(PC pc)
{
  NodeSolver *solver = pc->data;
  bool        failed = false;
  Mat        *copies;

  PetscFunctionBegin;
  if (!solver->ops) solver->ops = SchwarzChooseOps(pc->pmat);
  if (!solver->rows) PetscCall(CreateSolver(pc, solver));
  PetscCall(MatCreateSubMatrices(pc->pmat, 1, &solver->rows, &solver->rows, MAT_INITIAL_MATRIX, &copies));
  if (solver->ksp) {
    PetscCall(TakeScaled(solver, copies[0]));
    PetscCall(KSPSetUpAndCheck(solver->ksp, &failed));
    if (!failed) PetscCall(FindLowestPivot(solver));
    PetscCall(MatDestroy(&solver->inverse));
    if (!failed && pc->pmat->rmap->N <= solver->ops->max_inverted_rows) PetscCall(Invert(pc, solver));
  }
  PetscCall(MatDestroySubMatrices(1, &copies));
  pc->failedreason = failed ? PC_SUBPC_ERROR : PC_NOERROR;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Broadcast(const MemorySpace *space, Scatter *scatter, Vec roots, Vec leaves)
{
  PetscScalar *from, *to;

  PetscFunctionBegin;
  PetscCall(space->get_array(roots, ACCESS_READ, &from));
  PetscCall(space->get_array(leaves, ACCESS_WRITE, &to));
  PetscCall(ScatterRun(scatter, (SFCall){SF_BROADCAST, MPIU_SCALAR, from, to, MPI_REPLACE}));
  PetscCall(space->restore_array(leaves, ACCESS_WRITE, &to));
  PetscCall(space->restore_array(roots, ACCESS_READ, &from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, bool transposed, Vec x, Vec y)
{
  NodeSolver *solver = pc->data;

  PetscFunctionBegin;
  PetscCall(Broadcast(solver->ops->space, &solver->gather, x, solver->right_side));
  PetscCall(VecPointwiseMult(solver->right_side, solver->right_side, solver->scales));
  if (solver->inverse)
    PetscCall((transposed ? MatMultTranspose : MatMult)(solver->inverse, solver->right_side, solver->solution));
  else if (solver->ksp)
    PetscCall((transposed ? KSPSolveTranspose : KSPSolve)(solver->ksp, solver->right_side, solver->solution));
  PetscCall(VecPointwiseMult(solver->solution, solver->solution, solver->scales));
  if (solver->ksp) PetscCall(VecScale(solver->solution, solver->sign));
  PetscCall(Broadcast(solver->ops->space, &solver->spread, solver->solution, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_NodeSolver(PC pc, Vec x, Vec y)
{
  return Apply(pc, false, x, y);
}

static PetscErrorCode PCApplyTranspose_NodeSolver(PC pc, Vec x, Vec y)
{
  return Apply(pc, true, x, y);
}

static PetscErrorCode PCView_NodeSolver(PC pc, PetscViewer viewer)
{
  NodeSolver *solver = pc->data;

  PetscFunctionBegin;
  PetscCall(PetscViewerASCIIPrintf(viewer, "solved whole, once on each of %d nodes\n", solver->node_count));
  PetscCall(KSPViewFirst(solver->ksp, pc, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool PCNodeSolverIsIndefinite(PC pc, bool negative)
{
  const NodeSolver *solver = pc->data;

  return pc->ops->setup == PCSetUp_NodeSolver && solver->ksp &&
         (solver->lowest_pivot < NEGATIVE_PIVOT || (solver->sign < 0) != negative);
}

static PetscErrorCode PCReset_NodeSolver(PC pc)
{
  NodeSolver *solver = pc->data;

  PetscFunctionBegin;
  PetscCall(KSPDestroy(&solver->ksp));
  PetscCall(MatDestroy(&solver->inverse));
  PetscCall(ScatterDestroy(&solver->gather));
  PetscCall(ScatterDestroy(&solver->spread));
  PetscCall(ISDestroy(&solver->rows));
  PetscCall(VecDestroy(&solver->right_side));
  PetscCall(VecDestroy(&solver->solution));
  PetscCall(VecDestroy(&solver->scales));
  solver->ops = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCDestroy_NodeSolver(PC pc)
{
  PetscCall(PCReset_NodeSolver(pc));
  return PetscFree(pc->data);
}

/* The PC has the type PCNONE, which holds nothing. Its matrix keeps one pattern until a reset. */
PetscErrorCode PCSolveOnEachNode(PC pc)
{
  NodeSolver *solver;

  PetscFunctionBegin;
  PetscCall(PetscNew(&solver));
  pc->data = solver;
  *pc->ops = (struct _PCOps){.setup          = PCSetUp_NodeSolver,
                             .apply          = PCApply_NodeSolver,
                             .applytranspose = PCApplyTranspose_NodeSolver,
                             .view           = PCView_NodeSolver,
                             .reset          = PCReset_NodeSolver,
                             .destroy        = PCDestroy_NodeSolver};
  PetscCall(PetscObjectChangeTypeName((PetscObject)pc, PCNODEDIRECT));
  PetscFunctionReturn(PETSC_SUCCESS);
}
