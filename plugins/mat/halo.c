#include "mat/halo.h"

#include "mat/aij.h"
#include "sf/sfnodeawareimpl.h"

const char *const halo_kinds[] = {PETSCSFNODEAWARE, PETSCSFBASIC, PETSCSFNEIGHBOR, "PetscSFType", "", NULL};

PetscErrorCode HaloReset(Halo *halo)
{
  PetscFunctionBegin;
  PetscCall(SFEngineDropPlans(&halo->engine));
  for (int place = 0; place < 2; place++) {
    PetscCall(ScatterDestroy(&halo->scatters[place]));
    PetscCall(WorkArrayFree(&halo->ghosts[place]));
  }
  PetscCall(PetscSFDestroy(&halo->sf));
  PetscCall(PetscFree(halo->columns));
  PetscCall(VecDestroy(&halo->ghost_vector));
  *halo = (Halo){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The engine only reads the scatter's graph, so a plain AIJ matrix that shares the scatter stays as it is. */
static PetscErrorCode FindOwnScatter(Mat A, HaloKind kind, PetscSF *sf)
{
  PetscBool fits   = PETSC_FALSE;
  SFEngine *engine = NULL;

  PetscFunctionBegin;
  PetscCall(MatGetScatterIfPossible(A, sf));
  if (*sf)
    PetscCall(PetscObjectTypeCompare((PetscObject)*sf, kind == HALO_NEIGHBOR ? PETSCSFNEIGHBOR : PETSCSFBASIC, &fits));
  if (fits && kind == HALO_BASIC) PetscCall(PetscSFNodeAwareGetEngine(*sf, &engine));
  if (!fits || engine) *sf = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateScatter(Halo *halo, Mat A, const PetscInt columns[])
{
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(halo->ghost_count, &halo->columns));
  PetscCall(PetscArraycpy(halo->columns, columns, halo->ghost_count));
  PetscCall(PetscSFCreate(PetscObjectComm((PetscObject)A), &halo->sf));
  PetscCall(halo->settings.kind == HALO_NEIGHBOR ? PetscSFSetType(halo->sf, PETSCSFNEIGHBOR)
                                                 : PetscSFSetTypeStockBasic(halo->sf));
  PetscCall(PetscSFSetGraphLayout(halo->sf, A->cmap, halo->ghost_count, NULL, PETSC_COPY_VALUES, halo->columns));
  PetscCall(PetscSFSetUp(halo->sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The index map may change on one rank alone, so the ranks ask each other, once after each assembly. */
static PetscErrorCode IndexMapIsUnchanged(Halo *halo, Mat A, PetscInt count, const PetscInt columns[],
                                          PetscBool *unchanged)
{
  PetscFunctionBegin;
  *unchanged = PETSC_TRUE;
  if (halo->matrix_id == ((PetscObject)A)->id && halo->assemblies == A->num_ass) PetscFunctionReturn(PETSC_SUCCESS);
  *unchanged = (PetscBool)(count == halo->ghost_count && (!count || halo->columns));
  if (*unchanged) PetscCall(PetscArraycmp(columns, halo->columns, count, unchanged));
  int everywhere = *unchanged;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)A)));
  *unchanged       = (PetscBool)everywhere;
  halo->matrix_id  = ((PetscObject)A)->id;
  halo->assemblies = A->num_ass;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HaloUpdate(Halo *halo, Mat A, const HaloSettings *settings)
{
  PetscBool       current = (PetscBool)(halo->sf && settings->kind == halo->settings.kind &&
                                  !SFEngineSettingsDiffer(&settings->exchange, &halo->settings.exchange));
  const PetscInt *columns;
  Mat             off_diagonal;
  PetscSF         own;

  PetscFunctionBegin;
  PetscCall(MatMPIAIJGetBlocks(A, NULL, &off_diagonal, &columns));
  PetscCall(FindOwnScatter(A, settings->kind, &own));
  if (current && own) current = (PetscBool)(own == halo->sf);
  else if (current) PetscCall(IndexMapIsUnchanged(halo, A, off_diagonal->cmap->n, columns, &current));
  if (current) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscObjectReference((PetscObject)own));
  PetscCall(HaloReset(halo));
  *halo = (Halo){.settings    = *settings,
                 .sf          = own,
                 .matrix_id   = ((PetscObject)A)->id,
                 .assemblies  = A->num_ass,
                 .engine      = {.settings = settings->exchange, .may_try = true},
                 .ghost_count = off_diagonal->cmap->n};
  if (!own) PetscCall(CreateScatter(halo, A, columns));
  if (settings->kind != HALO_NODEAWARE) PetscFunctionReturn(PETSC_SUCCESS);
  if (ExchangeAffords(&settings->exchange, sizeof(PetscScalar))) PetscCall(SFEngineSetUp(&halo->engine, halo->sf));
  else PetscCall(PetscInfo(NULL, "Memory is short, so the basic SF serves this halo\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HaloAgree(Mat A, HaloSettings *settings)
{
  int             kind = (int)settings->kind;
  const PetscInt *columns;
  Mat             off_diagonal;

  PetscFunctionBegin;
  PetscCall(MatMPIAIJGetBlocks(A, NULL, &off_diagonal, &columns));
  /* A rank sends about as much as it receives. Only a block with an index map has a column for each ghost. */
  const size_t item_count = columns ? (size_t)off_diagonal->cmap->n * 2 * SF_DIRECTIONS : 0;
  PetscCall(SFEngineAgree(PetscObjectComm((PetscObject)A), item_count, &settings->exchange, &kind));
  settings->kind = (HaloKind)kind;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HaloFindNodes(Mat A, const HaloSettings *settings)
{
  Topology *topology;

  PetscFunctionBegin;
  if (A->rmap->size > 1 && settings->kind == HALO_NODEAWARE)
    PetscCall(TopologyGet(PetscObjectComm((PetscObject)A), &topology));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HaloGetScatter(Halo *halo, const MemorySpace *space, Scatter **scatter, PetscScalar **ghosts)
{
  const int place = space->memory->on_device;

  PetscFunctionBegin;
  *scatter = &halo->scatters[place];
  if (!(*scatter)->sf) {
    PetscCall(PetscObjectReference((PetscObject)halo->sf));
    **scatter = (Scatter){.sf           = halo->sf,
                          .width        = 1,
                          .engine       = &halo->engine,
                          .transport    = device.transport,
                          .has_settings = halo->settings.kind == HALO_NODEAWARE,
                          .settings     = halo->settings.exchange};
    ScatterSetUp(*scatter, space);
  }
  (*scatter)->usage = halo->usage;
  if (!ghosts) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(space->memory->reserve(&halo->ghosts[place], NULL, (size_t)halo->ghost_count));
  *ghosts = halo->ghosts[place].values;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HaloPlan(Halo *halo, SFDirection direction)
{
  Scatter *scatter;

  PetscCall(HaloGetScatter(halo, &host_space, &scatter, NULL));
  return ScatterPlan(scatter, direction);
}

PetscErrorCode HaloView(Halo *halo, PetscViewer viewer)
{
  PetscFunctionBegin;
  PetscCall(PetscViewerASCIIPushTab(viewer));
  if (halo->settings.kind != HALO_NODEAWARE)
    PetscCall(PetscViewerASCIIPrintf(viewer, "halo: PETSc's %s scatter\n", halo_kinds[halo->settings.kind]));
  else PetscCall(SFEngineView(&halo->engine, SF_BROADCAST, sizeof(PetscScalar), "halo", viewer));
  PetscCall(PetscViewerASCIIPopTab(viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HaloDescribe(Halo *halo, SFDirection direction, size_t item_bytes, UsageTraffic *traffic)
{
  SFEngine  standard = {.settings = {.strategy = STRATEGY_STANDARD, .split_bytes = 1}};
  SFEngine *engine   = halo->engine.ready ? &halo->engine : &standard;

  PetscFunctionBegin;
  /* PETSc's scatters send what the standard strategy would. */
  if (!engine->ready) PetscCall(SFEngineSetUp(engine, halo->sf));
  if (engine->ready) PetscCall(SFEngineDescribe(engine, direction, item_bytes, traffic));
  PetscFunctionReturn(PETSC_SUCCESS);
}
