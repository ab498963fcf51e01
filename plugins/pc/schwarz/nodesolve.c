/* A direct solver for a small problem. The first rank of each node holds all of it, and solves it for the node. */
#include <nodeaware/sfnodeaware.h>
#include <petsc/private/matimpl.h>

#include "pc/schwarz/schwarzimpl.h"

typedef struct {
  PetscSF gather, spread; /* to the leaders from all ranks, and from a leader to its node */
  IS      rows;           /* all of them on a leader, and none elsewhere */
  Mat    *copies;
  KSP     ksp; /* NULL except on a leader */
  Vec     right_side, solution;
  int     node_count;
} NodeSolver;

static PetscErrorCode CreateScatters(PC pc, NodeSolver *solver, bool *leads)
{
  const PetscLayout layout   = pc->pmat->rmap;
  Topology         *topology = NULL;
  const PetscInt   *rows;
  PetscSFNode      *sources;
  PetscMPIInt       rank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(layout->comm, &rank));
  if (layout->size > 1) PetscCall(TopologyGet(layout->comm, &topology));
  const PetscMPIInt leader = topology ? NodeMember(topology, topology->node, 0) : rank;
  const PetscInt    count  = leader == rank ? layout->N : 0;
  *leads                   = leader == rank;
  solver->node_count       = topology ? topology->node_count : layout->size;
  PetscCall(ISCreateStride(PETSC_COMM_SELF, count, 0, 1, &solver->rows));
  PetscCall(ISGetIndices(solver->rows, &rows));
  PetscCall(PetscSFCreateRelayed(layout, count, NULL, rows, &solver->gather));
  PetscCall(ISRestoreIndices(solver->rows, &rows));

  PetscCall(PetscMalloc1(layout->n, &sources));
  for (PetscInt row = 0; row < layout->n; row++) sources[row] = (PetscSFNode){leader, layout->rstart + row};
  PetscCall(PetscSFCreate(layout->comm, &solver->spread));
  PetscCall(PetscSFSetType(solver->spread, PETSCSFNODEAWARE));
  PetscCall(PetscSFSetGraph(solver->spread, count, layout->n, NULL, PETSC_OWN_POINTER, sources, PETSC_OWN_POINTER));
  PetscCall(VecCreateSeq(PETSC_COMM_SELF, count, &solver->right_side));
  PetscCall(VecDuplicate(solver->right_side, &solver->solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateKSP(PC pc, NodeSolver *solver)
{
  PC direct;

  PetscFunctionBegin;
  PetscCall(PCSchwarzCreateKSP(pc, PETSC_COMM_SELF, "node_", &solver->ksp));
  PetscCall(KSPGetPC(solver->ksp, &direct));
  PetscCall(PCSetType(direct, PCLU));
  PetscCall(PCFactorSetShiftType(direct, MAT_SHIFT_NONZERO));
  PetscCall(KSPSetFromOptions(solver->ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUp_NodeSolver(PC pc)
{
  NodeSolver *solver;
  bool        leads = false, failed = false;

  PetscFunctionBegin;
  PetscCall(PCShellGetContext(pc, &solver));
  if (!solver->rows) PetscCall(CreateScatters(pc, solver, &leads));
  if (leads) PetscCall(CreateKSP(pc, solver));
  PetscCall(MatCreateSubMatrices(pc->pmat, 1, &solver->rows, &solver->rows,
                                 solver->copies ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, &solver->copies));
  if (solver->ksp) {
    /* A slightly heavier diagonal keeps the last pivot of a singular matrix clear of rounding. */
    PetscCall(MatGetDiagonal(solver->copies[0], solver->solution));
    PetscCall(VecScale(solver->solution, 1 + PETSC_SMALL));
    PetscCall(MatSetOption(solver->copies[0], MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
    PetscCall(MatDiagonalSet(solver->copies[0], solver->solution, INSERT_VALUES));
    PetscCall(KSPSetOperators(solver->ksp, solver->copies[0], solver->copies[0]));
    PetscCall(KSPSetUpAndCheck(solver->ksp, &failed));
  }
  pc->failedreason = failed ? PC_SUBPC_ERROR : PC_NOERROR;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Broadcast(PetscSF sf, Vec roots, Vec leaves)
{
  const PetscScalar *from;
  PetscScalar       *to;

  PetscFunctionBegin;
  PetscCall(VecGetArrayRead(roots, &from));
  PetscCall(VecGetArrayWrite(leaves, &to));
  PetscCall(PetscSFBcastBegin(sf, MPIU_SCALAR, from, to, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(sf, MPIU_SCALAR, from, to, MPI_REPLACE));
  PetscCall(VecRestoreArrayWrite(leaves, &to));
  PetscCall(VecRestoreArrayRead(roots, &from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, PetscErrorCode (*solve)(KSP, Vec, Vec), Vec x, Vec y)
{
  NodeSolver *solver;

  PetscFunctionBegin;
  PetscCall(PCShellGetContext(pc, &solver));
  PetscCall(Broadcast(solver->gather, x, solver->right_side));
  if (solver->ksp) PetscCall(solve(solver->ksp, solver->right_side, solver->solution));
  PetscCall(Broadcast(solver->spread, solver->solution, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_NodeSolver(PC pc, Vec x, Vec y)
{
  return Apply(pc, KSPSolve, x, y);
}

static PetscErrorCode PCApplyTranspose_NodeSolver(PC pc, Vec x, Vec y)
{
  return Apply(pc, KSPSolveTranspose, x, y);
}

static PetscErrorCode PCView_NodeSolver(PC pc, PetscViewer viewer)
{
  NodeSolver *solver;

  PetscFunctionBegin;
  PetscCall(PCShellGetContext(pc, &solver));
  PetscCall(PetscViewerASCIIPrintf(viewer, "solved whole, once on each of %d nodes\n", solver->node_count));
  PetscCall(KSPViewFirst(solver->ksp, pc, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCDestroy_NodeSolver(PC pc)
{
  NodeSolver *solver;

  PetscFunctionBegin;
  PetscCall(PCShellGetContext(pc, &solver));
  PetscCall(KSPDestroy(&solver->ksp));
  if (solver->copies) PetscCall(MatDestroySubMatrices(1, &solver->copies));
  PetscCall(PetscSFDestroy(&solver->gather));
  PetscCall(PetscSFDestroy(&solver->spread));
  PetscCall(ISDestroy(&solver->rows));
  PetscCall(VecDestroy(&solver->right_side));
  PetscCall(VecDestroy(&solver->solution));
  PetscCall(PetscFree(solver));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The PC is a shell. Its matrix keeps one pattern. */
PetscErrorCode PCShellSolveOnEachNode(PC pc)
{
  NodeSolver *solver;

  PetscFunctionBegin;
  PetscCall(PetscNew(&solver));
  PetscCall(PCShellSetContext(pc, solver));
  PetscCall(PCShellSetSetUp(pc, PCSetUp_NodeSolver));
  PetscCall(PCShellSetApply(pc, PCApply_NodeSolver));
  PetscCall(PCShellSetApplyTranspose(pc, PCApplyTranspose_NodeSolver));
  PetscCall(PCShellSetView(pc, PCView_NodeSolver));
  PetscCall(PCShellSetDestroy(pc, PCDestroy_NodeSolver));
  PetscFunctionReturn(PETSC_SUCCESS);
}
