#include "mat/halo.h"

#include "mat/aij.h"
#include "sf/sfnodeawareimpl.h"

const char *const halo_kinds[] = {PETSCSFNODEAWARE, PETSCSFBASIC, PETSCSFNEIGHBOR, "PetscSFType", "", NULL};

PetscErrorCode HaloReset(Halo *halo)
{
  PetscFunctionBegin;
  PetscCall(SFEngineDropPlans(&halo->engine));
  PetscCall(DeviceScatterDestroy(&halo->on_device));
  PetscCall(BufferFree(&halo->device_ghosts));
  PetscCall(PetscSFDestroy(&halo->sf));
  PetscCall(PetscFree(halo->columns));
  PetscCall(PetscFree(halo->ghosts));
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
  *halo = (Halo){.settings        = *settings,
                 .sf              = own,
                 .matrix_id       = ((PetscObject)A)->id,
                 .assemblies      = A->num_ass,
                 .engine.settings = settings->exchange,
                 .ghost_count     = off_diagonal->cmap->n};
  PetscCall(PetscMalloc1(halo->ghost_count, &halo->ghosts));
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
  Topology   *topology;
  PetscMPIInt size;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)A), &size));
  if (size > 1 && settings->kind == HALO_NODEAWARE) PetscCall(TopologyGet(PetscObjectComm((PetscObject)A), &topology));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HaloPlan(Halo *halo, SFDirection direction)
{
  if (!halo->engine.ready || halo->engine.exchanges[direction].plan) return PETSC_SUCCESS;
  return SFEnginePlan(&halo->engine, halo->sf, direction, sizeof(PetscScalar));
}

PetscErrorCode HaloView(Halo *halo, PetscViewer viewer)
{
  PetscFunctionBegin;
  PetscCall(PetscViewerASCIIPushTab(viewer));
  if (halo->settings.kind != HALO_NODEAWARE)
    PetscCall(PetscViewerASCIIPrintf(viewer, "halo: PETSc's %s scatter\n", halo_kinds[halo->settings.kind]));
  else PetscCall(SFEngineView(&halo->engine, halo->sf, SF_BROADCAST, sizeof(PetscScalar), "halo", viewer));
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
  if (engine->ready) PetscCall(SFEngineDescribe(engine, halo->sf, direction, item_bytes, traffic));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HaloBegin(Halo *halo, SFCall call)
{
  const double started = UsageClock(halo->usage);
  bool         taken;

  PetscCall(SFEngineBegin(&halo->engine, call, &taken));
  if (!taken)
    PetscCall((call.direction == SF_BROADCAST ? PetscSFBcastWithMemTypeBegin : PetscSFReduceWithMemTypeBegin)(
        halo->sf, call.unit, PETSC_MEMTYPE_HOST, call.source, PETSC_MEMTYPE_HOST, call.target, call.op));
  UsageAddExchange(halo->usage, started, taken);
  return PETSC_SUCCESS;
}

PetscErrorCode HaloEnd(Halo *halo, SFCall call)
{
  const double started = UsageClock(halo->usage);
  bool         taken;

  PetscCall(SFEngineEnd(&halo->engine, call, &taken));
  if (!taken)
    PetscCall((call.direction == SF_BROADCAST ? PetscSFBcastEnd : PetscSFReduceEnd)(halo->sf, call.unit, call.source,
                                                                                    call.target, call.op));
  UsageAddExchange(halo->usage, started, false);
  return PETSC_SUCCESS;
}

PetscErrorCode HaloGetGhosts(Halo *halo, bool on_device, PetscScalar **ghosts)
{
  if (on_device) PetscCall(BufferReserve(&halo->device_ghosts, (size_t)halo->ghost_count * sizeof(PetscScalar)));
  *ghosts = on_device ? halo->device_ghosts.memory : halo->ghosts;
  return PETSC_SUCCESS;
}

PetscErrorCode HaloBeginOn(Halo *halo, bool on_device, SFCall call)
{
  if (!on_device) return HaloBegin(halo, call);
  if (!halo->on_device.sf)
    halo->on_device = (DeviceScatter){
        halo->sf, 1, device.transport, halo->settings.kind == HALO_NODEAWARE ? &halo->settings.exchange : NULL, {0}};
  return DeviceScatterBegin(&halo->on_device, call);
}

PetscErrorCode HaloEndOn(Halo *halo, bool on_device, SFCall call)
{
  return on_device ? DeviceScatterEnd(&halo->on_device, call) : HaloEnd(halo, call);
}
