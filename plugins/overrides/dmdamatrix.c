/* A DMDA's matrix, with its pattern written straight into the rows. PETSc inserts a zero for each entry, across the rows. */
#include <petsc/private/dmdaimpl.h>

#include "mat/distdiagimpl.h"
#include "mat/fill.h"
#include "overrides/overrides.h"

typedef struct {
  DMDALocalInfo   grid;
  const PetscInt *global;     /* of each point of the ghosted box */
  PetscInt        first, end; /* of the owned points */
  PetscInt       *neighbors;
} Walk;

/* The steps along one axis that stay on the grid. */
typedef struct {
  PetscInt low, high;
} Reach;

static inline Reach ReachFrom(PetscInt place, PetscInt size, DMBoundaryType boundary, PetscInt width)
{
  if (boundary == DM_BOUNDARY_PERIODIC) return (Reach){-width, width};
  return (Reach){PetscMax(-width, -place), PetscMin(width, size - place - 1)};
}

/* They ascend. */
static PetscInt ListNeighbors(const Walk *walk, PetscInt i, PetscInt j, PetscInt k)
{
  const DMDALocalInfo *grid = &walk->grid;
  const Reach          x = ReachFrom(i, grid->mx, grid->bx, grid->sw), y = ReachFrom(j, grid->my, grid->by, grid->sw);
  const Reach          z       = grid->dim == 3 ? ReachFrom(k, grid->mz, grid->bz, grid->sw) : (Reach){0, 0};
  const PetscInt       center  = i - grid->gxs + grid->gxm * (j - grid->gys + grid->gym * (k - grid->gzs));
  const bool           is_star = grid->st == DMDA_STENCIL_STAR;
  PetscInt            *list = walk->neighbors, count = 0;

  for (PetscInt dz = z.low; dz <= z.high; dz++) {
    for (PetscInt dy = is_star && dz ? 0 : y.low; dy <= (is_star && dz ? 0 : y.high); dy++) {
      for (PetscInt dx = is_star && (dz || dy) ? 0 : x.low; dx <= (is_star && (dz || dy) ? 0 : x.high); dx++) {
        const PetscInt point = walk->global[center + dx + grid->gxm * (dy + grid->gym * dz)];
        PetscInt       place = count++;

        for (; place && list[place - 1] > point; place--) list[place] = list[place - 1];
        list[place] = point;
      }
    }
  }
  return count;
}

static void CountRows(const Walk *walk, PetscInt count, PetscInt first_row, PetscInt *const lengths[2])
{
  const PetscInt dof   = walk->grid.dof;
  PetscInt       owned = 0;

  for (PetscInt i = 0; i < count; i++) owned += walk->neighbors[i] >= walk->first && walk->neighbors[i] < walk->end;
  for (PetscInt row = first_row; row < first_row + dof; row++) {
    lengths[OWNED][row] = owned * dof;
    lengths[GHOST][row] = (count - owned) * dof;
  }
}

static void WriteRows(const Walk *walk, PetscInt count, PetscInt first_row, const Rows blocks[2])
{
  const PetscInt dof = walk->grid.dof;

  for (PetscInt row = first_row; row < first_row + dof; row++) {
    PetscInt *owned = blocks[OWNED].columns + blocks[OWNED].starts[row], ghost_count = 0;

    for (const PetscInt *point = walk->neighbors; point < walk->neighbors + count; point++) {
      if (*point >= walk->first && *point < walk->end)
        for (PetscInt i = 0; i < dof; i++) *owned++ = (*point - walk->first) * dof + i;
      else
        for (PetscInt i = 0; i < dof; i++)
          blocks[GHOST].columns[blocks[GHOST].starts[row] + ghost_count++] = *point * dof + i;
    }
  }
}

/* Finds the rows' lengths, or with NULL for those, their columns. */
static void VisitPoints(const Walk *walk, PetscInt *const lengths[2], const Rows blocks[2])
{
  const DMDALocalInfo *grid = &walk->grid;
  PetscInt             row  = 0;

  for (PetscInt k = grid->zs; k < grid->zs + grid->zm; k++) {
    for (PetscInt j = grid->ys; j < grid->ys + grid->ym; j++) {
      for (PetscInt i = grid->xs; i < grid->xs + grid->xm; i++, row += grid->dof) {
        const PetscInt count = ListNeighbors(walk, i, j, k);

        if (lengths) CountRows(walk, count, row, lengths);
        else WriteRows(walk, count, row, blocks);
      }
    }
  }
}

static PetscErrorCode FillPattern(DM da, Mat A)
{
  const struct _MatOps   before = *A->ops;
  Walk                   walk;
  ISLocalToGlobalMapping mapping;
  PetscInt              *lengths[2];
  Rows                   blocks[2];

  PetscFunctionBegin;
  PetscCall(DMDAGetLocalInfo(da, &walk.grid));
  walk.first = A->rmap->rstart / walk.grid.dof;
  walk.end   = A->rmap->rend / walk.grid.dof;
  PetscCall(DMGetLocalToGlobalMapping(da, &mapping));
  PetscCall(ISLocalToGlobalMappingGetBlockIndices(mapping, &walk.global));
  PetscCall(PetscMalloc3(A->rmap->n, &lengths[OWNED], A->rmap->n, &lengths[GHOST],
                         PetscPowInt(2 * walk.grid.sw + 1, walk.grid.dim), &walk.neighbors));
  VisitPoints(&walk, lengths, NULL);
  PetscCall(MatFillBegin(A, lengths, blocks));
  /* Preallocating ends hash assembly, which puts back the operations from before the DMDA set these. */
  A->ops->view       = before.view;
  A->ops->viewnative = before.viewnative;
  A->ops->load       = before.load;
  VisitPoints(&walk, NULL, blocks);
  PetscCall(MatFillZeros(blocks));
  PetscCall(MatFillEnd(A, blocks));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_TRUE));
  PetscCall(PetscFree3(lengths[OWNED], lengths[GHOST], walk.neighbors));
  PetscCall(ISLocalToGlobalMappingRestoreBlockIndices(mapping, &walk.global));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The plain stencil, on which no point is its own neighbour, or another's twice. */
static bool IsCovered(DM da)
{
  const DM_DA         *grid    = da->data;
  const PetscInt       sizes[] = {grid->M, grid->N, grid->P};
  const DMBoundaryType ends[]  = {grid->bx, grid->by, grid->bz};

  if (!da->setupcalled || da->dim < 2 || da->dim > 3 || grid->ofill || da->prealloc_only || da->prealloc_skip ||
      da->structure_only || da->bind_below || da->localSection || grid->xol || grid->yol || grid->zol)
    return false;
  /* A subdomain reports its parent's sizes. */
  if (grid->xo || grid->yo || grid->zo || grid->Mo >= 0 || grid->No >= 0 || grid->Po >= 0) return false;
  for (PetscInt axis = 0; axis < da->dim; axis++)
    if (ends[axis] == DM_BOUNDARY_PERIODIC && sizes[axis] <= 2 * grid->s) return false;
  return true;
}

PetscErrorCode DMDACreateMatrixDirectly(DM da, PetscErrorCode (*create)(DM, Mat *), bool replaces_aij, Mat *A)
{
  const char *type = da->mattype ? da->mattype : "";

  PetscFunctionBegin;
  if (!(strstr(type, MATDISTDIAG) || (replaces_aij && !strcmp(type, MATAIJ))) || !IsCovered(da))
    PetscFunctionReturn(create(da, A));
  da->prealloc_skip           = PETSC_TRUE;
  const PetscErrorCode status = create(da, A);
  da->prealloc_skip           = PETSC_FALSE;
  PetscCall(status);
  /* Options may have given the matrix another type. */
  int is_ours = MatDistDiagContext(*A) && MatDistDiagParent(*A) && !(*A)->structure_only;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &is_ours, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)da)));
  if (is_ours) PetscFunctionReturn(FillPattern(da, *A));
  PetscCall(MatDestroy(A));
  PetscFunctionReturn(create(da, A));
}
