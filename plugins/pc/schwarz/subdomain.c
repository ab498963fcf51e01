/* Finds a subdomain's overlap, and numbers its rows. */
#include "base/collective.h"
#include "base/list.h"
#include "mat/distdiagimpl.h"
#include "pc/schwarz/schwarzimpl.h"
#include "sf/sfnodeawareimpl.h"

static int CompareGhosts(const void *left, const void *right)
{
  const GhostRow *a = left, *b = right;

  if (a->row != b->row) return a->row < b->row ? -1 : 1;
  return (a->member > b->member) - (a->member < b->member);
}

static PetscErrorCode FindMember(const Subdomain *subdomain, PetscInt row, PetscInt *member)
{
  const PetscLayout layout = subdomain->layout;
  PetscMPIInt       owner;

  *member = row >= layout->rstart && row < layout->rend ? 0 : OUTSIDE;
  if (!subdomain->node) return PETSC_SUCCESS;
  PetscCall(PetscLayoutFindOwner(layout, row, &owner));
  *member = IsOnNode(subdomain->node, owner) ? subdomain->node->node_rank_of[owner] : OUTSIDE;
  return PETSC_SUCCESS;
}

PetscErrorCode SubdomainFindNumber(const Subdomain *subdomain, PetscInt row, PetscInt *number)
{
  PetscInt member, low = 0, high = subdomain->ghost_count;

  PetscCall(FindMember(subdomain, row, &member));
  while (member == OUTSIDE && low < high) {
    const PetscInt middle = low + (high - low) / 2;

    if (subdomain->ghosts[middle].row < row) low = middle + 1;
    else high = middle;
  }
  if (member != OUTSIDE) *number = row + subdomain->shifts[member];
  else
    *number =
        low < subdomain->ghost_count && subdomain->ghosts[low].row == row ? subdomain->ghosts[low].number : OUTSIDE;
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
    for (bool grew = true; grew && layers--;) {
      PetscInt before, after;

      PetscCall(ISGetLocalSize(*reach, &before));
      PetscCall(MatIncreaseOverlap(A, 1, reach, 1));
      PetscCall(ISGetLocalSize(*reach, &after));
      grew = after > before;
      PetscCall(TrueOnAnyRank(PetscObjectComm((PetscObject)A), &grew));
    }
  } else
    PetscCall(ISCreateGeneral(PETSC_COMM_SELF, layers ? rows.blocks[GHOST].column_count : 0, rows.ghost_columns,
                              PETSC_USE_POINTER, reach));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Of the members that reach a row, the first holds it. */
static PetscErrorCode FindGhosts(Mat A, PetscInt layers, Subdomain *subdomain)
{
  GhostRow       *wanted = NULL;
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
  subdomain->ghosts = wanted;
  count             = wanted_count;
  if (subdomain->node) {
    PetscCall(NodeGather(subdomain->node, wanted, wanted_count, sizeof(GhostRow), &subdomain->ghosts, &count));
    PetscCall(PetscFree(wanted));
  }
  if (count) qsort(subdomain->ghosts, (size_t)count, sizeof(GhostRow), CompareGhosts);
  for (PetscInt i = 0; i < count; i++)
    if (!i || subdomain->ghosts[i].row != subdomain->ghosts[i - 1].row)
      subdomain->ghosts[subdomain->ghost_count++] = subdomain->ghosts[i];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NumberRows(Subdomain *subdomain)
{
  const Topology *node    = subdomain->node;
  const PetscInt  members = node ? node->node_size : 1, self = node ? node->node_rank : 0;
  PetscInt        next = 0;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(members, &subdomain->shifts));
  for (PetscInt member = 0; member < members; member++) {
    const PetscInt *range = node ? subdomain->layout->range + NodeMember(node, node->node, member) : NULL;
    const PetscInt start = node ? range[0] : subdomain->layout->rstart, end = node ? range[1] : subdomain->layout->rend;
    const PetscInt first = next;
    PetscInt       below = 0;

    if (member == self) subdomain->first = next;
    for (GhostRow *ghost = subdomain->ghosts; ghost < subdomain->ghosts + subdomain->ghost_count; ghost++) {
      if (ghost->member != member) continue;
      ghost->number = next++ + (ghost->row < start ? 0 : end - start);
      below += ghost->row < start;
      if (member == self) ListAppend(subdomain->overlap_rows, subdomain->overlap_count, ghost->row);
    }
    subdomain->shifts[member] = first + below - start;
    if (member == self) subdomain->first_own = below;
    next += end - start;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SchwarzScatterCreateFromSF(const MemorySpace *space, PetscSF sf, Scatter *scatter)
{
  *scatter = (Scatter){
      .sf = sf, .width = 1, .transport = device.transport, .has_settings = true, .settings = default_exchange_settings};
  scatter->settings.relay = PETSC_TRUE;
  ScatterSetUp(scatter, space);
  return PetscSFSetUp(sf);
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
  PetscInt *leaves;

  PetscFunctionBegin;
  *subdomain = (Subdomain){.node = node, .own_count = A->rmap->n};
  PetscCall(PetscLayoutReference(A->rmap, &subdomain->layout));
  PetscCall(FindGhosts(A, layers, subdomain));
  PetscCall(NumberRows(subdomain));
  if (!layers || A->rmap->size == 1) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscMalloc1(subdomain->overlap_count, &leaves));
  for (PetscInt i = 0; i < subdomain->overlap_count; i++) leaves[i] = i < subdomain->first_own ? i : i + A->rmap->n;
  PetscCall(SchwarzScatterCreate(space, A->rmap, subdomain->overlap_count, leaves, subdomain->overlap_rows,
                                 &subdomain->halo));
  PetscCall(ISCreateGeneral(PETSC_COMM_SELF, subdomain->overlap_count, subdomain->overlap_rows, PETSC_USE_POINTER,
                            &subdomain->overlap));
  PetscCall(ISCreateStride(PETSC_COMM_SELF, A->cmap->N, 0, 1, &subdomain->all_columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SubdomainDestroy(Subdomain *subdomain)
{
  PetscFunctionBegin;
  PetscCall(VecDestroy(&subdomain->right_side));
  PetscCall(VecDestroy(&subdomain->solution));
  PetscCall(MatDestroy(&subdomain->matrix));
  PetscCall(RowsDestroy(&subdomain->rows));
  PetscCall(ScatterDestroy(&subdomain->halo));
  PetscCall(ISDestroy(&subdomain->overlap));
  PetscCall(ISDestroy(&subdomain->all_columns));
  PetscCall(PetscLayoutDestroy(&subdomain->layout));
  PetscCall(PetscFree(subdomain->ghosts));
  PetscCall(PetscFree(subdomain->shifts));
  PetscCall(PetscFree(subdomain->overlap_rows));
  *subdomain = (Subdomain){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
