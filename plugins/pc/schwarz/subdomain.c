/* Finds a subdomain's overlap, and numbers its rows. */
#include "base/list.h"
#include "mat/distdiagimpl.h"
#include "pc/schwarz/numbering.h"
#include "sf/sfnodeawareimpl.h"

static int CompareGhosts(const void *left, const void *right)
{
  const GhostRow *a = left, *b = right;

  if (a->row != b->row) return a->row < b->row ? -1 : 1;
  return (a->member > b->member) - (a->member < b->member);
}

static PetscErrorCode FindMember(const Subdomain *subdomain, PetscInt row, PetscInt *member)
{
  const PetscLayout layout = subdomain->numbering->layout;
  PetscMPIInt       owner;

  *member = row >= layout->rstart && row < layout->rend ? 0 : OUTSIDE;
  if (!subdomain->node) return PETSC_SUCCESS;
  PetscCall(PetscLayoutFindOwner(layout, row, &owner));
  *member = IsOnNode(subdomain->node, owner) ? subdomain->node->node_rank_of[owner] : OUTSIDE;
  return PETSC_SUCCESS;
}

PetscErrorCode SubdomainFindNumber(const Subdomain *subdomain, PetscInt row, PetscInt *number)
{
  const Numbering *numbering = subdomain->numbering;
  PetscInt         member, low = 0, high = numbering->ghost_count;

  PetscCall(FindMember(subdomain, row, &member));
  while (member == OUTSIDE && low < high) {
    const PetscInt middle = low + (high - low) / 2;

    if (numbering->ghosts[middle].row < row) low = middle + 1;
    else high = middle;
  }
  if (member != OUTSIDE) *number = row + numbering->shifts[member];
  else
    *number =
        low < numbering->ghost_count && numbering->ghosts[low].row == row ? numbering->ghosts[low].number : OUTSIDE;
  return PETSC_SUCCESS;
}

/* The rows within `layers` steps of this rank's, with or without those. */
static PetscErrorCode CreateReach(Mat A, PetscInt layers, IS *reach)
{
  BlockPair rows;

  PetscFunctionBegin;
  PetscCall(MatGetLocalRows(A, &rows));
  if (layers > 1 && A->rmap->size > 1) {
    PetscCall(ISCreateStride(PETSC_COMM_SELF, A->rmap->n, A->rmap->rstart, 1, reach));
    /* One layer at a time, so that a huge count ends when the subdomains stop growing. */
    for (int grew = true; grew && layers--;) {
      PetscInt before, after;

      PetscCall(ISGetLocalSize(*reach, &before));
      PetscCall(MatIncreaseOverlap(A, 1, reach, 1));
      PetscCall(ISGetLocalSize(*reach, &after));
      grew = after > before;
      PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &grew, 1, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)A)));
    }
  } else
    PetscCall(ISCreateGeneral(PETSC_COMM_SELF, layers ? rows.blocks[GHOST].column_count : 0, rows.ghost_columns,
                              PETSC_USE_POINTER, reach));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Of the members that reach a row, the first holds it. */
static PetscErrorCode FindGhosts(Mat A, PetscInt layers, Subdomain *subdomain)
{
  Numbering      *numbering = subdomain->numbering;
  GhostRow       *wanted    = NULL;
  PetscInt        count, wanted_count = 0, member;
  const PetscInt *rows;
  IS              reach;

  PetscFunctionBegin;
  PetscCall(CreateReach(A, layers, &reach));
  PetscCall(ISGetLocalSize(reach, &count));
  PetscCall(ISGetIndices(reach, &rows));
  for (PetscInt i = 0; i < count; i++) {
    PetscCall(FindMember(subdomain, rows[i], &member));
    if (member == OUTSIDE)
      ListAppend(wanted, wanted_count, (GhostRow){rows[i], subdomain->node ? subdomain->node->node_rank : 0, 0});
  }
  PetscCall(ISRestoreIndices(reach, &rows));
  PetscCall(ISDestroy(&reach));
  numbering->ghosts = wanted;
  count             = wanted_count;
  if (subdomain->node) {
    PetscCall(NodeGather(subdomain->node, wanted, wanted_count, sizeof(GhostRow), &numbering->ghosts, &count));
    PetscCall(PetscFree(wanted));
  }
  if (count) qsort(numbering->ghosts, (size_t)count, sizeof(GhostRow), CompareGhosts);
  for (PetscInt i = 0; i < count; i++)
    if (!i || numbering->ghosts[i].row != numbering->ghosts[i - 1].row)
      numbering->ghosts[numbering->ghost_count++] = numbering->ghosts[i];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NumberRows(Subdomain *subdomain)
{
  const Topology *node    = subdomain->node;
  const PetscInt  members = node ? node->node_size : 1, self = node ? node->node_rank : 0;
  Numbering      *numbering = subdomain->numbering;
  PetscInt        next      = 0;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(members, &numbering->shifts));
  for (PetscInt member = 0; member < members; member++) {
    const PetscInt *range = node ? numbering->layout->range + NodeMember(node, node->node, member) : NULL;
    const PetscInt start = node ? range[0] : numbering->layout->rstart, end = node ? range[1] : numbering->layout->rend;
    const PetscInt first = next;
    PetscInt       below = 0;

    if (member == self) numbering->first = next;
    for (GhostRow *ghost = numbering->ghosts; ghost < numbering->ghosts + numbering->ghost_count; ghost++) {
      if (ghost->member != member) continue;
      ghost->number = next++ + (ghost->row < start ? 0 : end - start);
      below += ghost->row < start;
      if (member == self) ListAppend(subdomain->overlap_rows, subdomain->overlap_count, ghost->row);
    }
    numbering->shifts[member] = first + below - start;
    if (member == self) subdomain->first_own = below;
    next += end - start;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SchwarzScatterCreateFromSF(const MemorySpace *space, PetscSF sf, Scatter *scatter)
{
  ExchangeSettings relayed = default_exchange_settings;

  relayed.relay = PETSC_TRUE;
  PetscCall(PetscSFSetUp(sf));
  PetscCall(ScatterCreate(space, (ScatterDescription){sf, 1, NULL, device.transport, &relayed}, scatter));
  return PetscSFDestroy(&sf);
}

PetscErrorCode SchwarzScatterCreate(const MemorySpace *space, PetscLayout roots, PetscInt count, PetscInt leaves[],
                                    const PetscInt rows[], Scatter *scatter)
{
  PetscSF sf;

  PetscCall(PetscSFCreate(roots->comm, &sf));
  PetscCall(PetscSFSetType(sf, PETSCSFNODEAWARE));
  PetscCall(PetscSFNodeAwareSetRelay(sf, PETSC_TRUE));
  PetscCall(PetscSFSetGraphLayout(sf, roots, count, leaves, PETSC_OWN_POINTER, rows));
  return SchwarzScatterCreateFromSF(space, sf, scatter);
}

PetscErrorCode SubdomainCreate(Mat A, const MemorySpace *space, const Topology *node, PetscInt layers,
                               Subdomain *subdomain)
{
  Numbering *numbering;
  PetscInt  *leaves;

  PetscFunctionBegin;
  PetscCall(PetscNew(&numbering));
  *subdomain = (Subdomain){.node = node, .own_count = A->rmap->n, .numbering = numbering};
  PetscCall(PetscLayoutReference(A->rmap, &numbering->layout));
  PetscCall(FindGhosts(A, layers, subdomain));
  PetscCall(NumberRows(subdomain));
  if (!layers || A->rmap->size == 1) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscMalloc1(subdomain->overlap_count, &leaves));
  for (PetscInt i = 0; i < subdomain->overlap_count; i++) leaves[i] = i < subdomain->first_own ? i : i + A->rmap->n;
  PetscCall(SchwarzScatterCreate(space, A->rmap, subdomain->overlap_count, leaves, subdomain->overlap_rows,
                                 &subdomain->halo));
  PetscCall(ISCreateGeneral(PETSC_COMM_SELF, subdomain->overlap_count, subdomain->overlap_rows, PETSC_USE_POINTER,
                            &numbering->overlap));
  PetscCall(ISCreateStride(PETSC_COMM_SELF, A->cmap->N, 0, 1, &numbering->all_columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SubdomainDestroy(Subdomain *subdomain)
{
  Numbering *numbering = subdomain->numbering;

  PetscFunctionBegin;
  if (!numbering) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecDestroy(&subdomain->right_side));
  PetscCall(VecDestroy(&subdomain->solution));
  PetscCall(MatDestroy(&subdomain->matrix));
  PetscCall(RowsDestroy(&subdomain->rows));
  PetscCall(ScatterDestroy(&subdomain->halo));
  PetscCall(ISDestroy(&numbering->overlap));
  PetscCall(ISDestroy(&numbering->all_columns));
  PetscCall(PetscLayoutDestroy(&numbering->layout));
  PetscCall(PetscFree(numbering->ghosts));
  PetscCall(PetscFree(numbering->shifts));
  PetscCall(PetscFree(subdomain->numbering));
  PetscCall(PetscFree(subdomain->overlap_rows));
  *subdomain = (Subdomain){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
