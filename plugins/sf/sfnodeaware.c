/* Derives the type from the basic SF in place. The basic SF keeps the set-up, the first use and the rare operations. */
#include <petsc/private/sfimpl.h>

#include "base/compat.h"
#include "register.h"
#include "sf/sfnodeawareimpl.h"

#define CONTEXT_KEY "NodeAware"

static PetscErrorCode (*create_basic)(PetscSF);
static struct _PetscSFOps basic;

static PetscErrorCode Attach(PetscSF sf, const ExchangeSettings *settings);

PetscErrorCode PetscSFNodeAwareGetEngine(PetscSF sf, SFEngine **engine)
{
  return PetscObjectContainerQuery((PetscObject)sf, CONTEXT_KEY, (void **)engine);
}

static size_t UsualItemBytes(PetscSF sf)
{
  return (size_t)PetscMax(sf->vscat.bs, 1) * sizeof(PetscScalar);
}

/* VecScatterRemap() edits the root indices on some ranks and tells no one, but it always frees this allocation.
   An SF that has none gets a token, so that its loss shows each remapping. */
static PetscErrorCode FollowRemapping(PetscSF sf, SFEngine *engine)
{
  PetscFunctionBegin;
  if (sf->remote_alloc) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(1, &sf->remote_alloc));
  PetscCall(SFEngineRebind(engine, sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindUsages(PetscSF sf, SFEngine *engine)
{
  int64_t sizes[2] = {sf->nleaves, sf->nroots};

  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sizes, 2, MPI_INT64_T, MPI_SUM, PetscObjectComm((PetscObject)sf)));
  for (SFDirection direction = 0; direction < SF_DIRECTIONS; direction++) {
    UsageKey key = {
        .ranks = engine->exchanges[0].port.topology->size, .rows = sizes[0], .columns = sizes[1], .entries = sizes[0]};

    PetscCall(PetscStrncpy(key.operation, direction == SF_BROADCAST ? "SF bcast" : "SF reduce", sizeof(key.operation)));
    PetscCall(SFEngineDescribe(engine, sf, direction, UsualItemBytes(sf), &key.traffic));
    PetscCall(UsageFind(&key, &engine->usages[direction]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Planning relays waits for other ranks, which a Begin must never do. So it happens where PETSc waits too. */
static PetscErrorCode PlanRelays(PetscSF sf, SFEngine *engine)
{
  Topology *topology;

  PetscFunctionBegin;
  if (!engine->ready) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TopologyGet(PetscObjectComm((PetscObject)sf), &topology));
  if (ExchangeMayRelay(topology, &engine->settings)) {
    for (SFDirection direction = 0; direction < SF_DIRECTIONS; direction++)
      PetscCall(SFEnginePlan(engine, sf, direction, UsualItemBytes(sf)));
    topology->serve_relays = PlanServeAll;
  }
  if (usage_is_recorded) PetscCall(FindUsages(sf, engine));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The basic SF needs no buffers for contiguous items, so ours could take memory that the program counts on. */
static PetscErrorCode StandAsideIfShort(PetscSF sf, SFEngine *engine)
{
  const Topology *topology = engine->exchanges[0].port.topology;
  Graph           graph;
  bool            has_room;

  PetscFunctionBegin;
  if (!engine->ready) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SFGetGraph(sf, SF_BROADCAST, &graph));
  const size_t items = SF_DIRECTIONS * ((size_t)EdgeTotal(&graph.sends) + (size_t)EdgeTotal(&graph.receives));
  PetscCall(TopologyFindRoom(topology, PetscObjectComm((PetscObject)sf), items * UsualItemBytes(sf), &has_room));
  if (!has_room) PetscCall(PetscInfo(NULL, "Memory is short, so the basic SF serves this graph\n"));
  engine->ready = (PetscBool)has_room;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpEngine(PetscSF sf)
{
  SFEngine *engine;

  PetscFunctionBegin;
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  /* VecScatterRemap(), on which DMLocalToLocal() rests, accepts no other name. */
  if (sf->vscat.from_n >= 0) PetscCall(PetscObjectChangeTypeName((PetscObject)sf, PETSCSFBASIC));
  sf->setupcalled = PETSC_TRUE;
  PetscCall(SFEngineSetUp(engine, sf));
  PetscCall(StandAsideIfShort(sf, engine));
  PetscCall(PlanRelays(sf, engine));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PetscSFSetUp_NodeAware(PetscSF sf)
{
  PetscCall(basic.SetUp(sf));
  return SetUpEngine(sf);
}

static PetscErrorCode PetscSFReset_NodeAware(PetscSF sf)
{
  SFEngine *engine;

  PetscFunctionBegin;
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  PetscCall(SFEngineDropPlans(engine));
  engine->ready = PETSC_FALSE;
  PetscCall(basic.Reset(sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyEngine(ContainerArgument argument)
{
  SFEngine *engine = ContainerContext(argument);

  PetscCall(SFEngineDropPlans(engine));
  return PetscFree(engine);
}

/* A change of type destroys the set-up, but PETSc goes on believing in it. */
static PetscErrorCode ForgetSetUp(PetscSF sf)
{
  PetscFunctionBegin;
  if (!sf->setupcalled) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(sf->nleaves <= 0 || sf->remote, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "A remapped scatter cannot change its type");
  PetscCall(PetscFree4(sf->ranks, sf->roffset, sf->rmine, sf->rremote));
  sf->nranks      = -1;
  sf->setupcalled = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PetscSFDestroy_NodeAware(PetscSF sf)
{
  PetscCall(ForgetSetUp(sf));
  PetscCall(PetscObjectCompose((PetscObject)sf, CONTEXT_KEY, NULL));
  return basic.Destroy(sf);
}

PetscErrorCode PetscSFNodeAwareConfigure(PetscSF sf, const ExchangeSettings *settings)
{
  SFEngine *engine;

  PetscFunctionBegin;
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  if (!SFEngineSettingsDiffer(settings, &engine->settings)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SFEngineDropPlans(engine));
  engine->settings = *settings;
  PetscCall(PlanRelays(sf, engine));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PetscSFSetFromOptions_NodeAware(PetscSF sf, OptionItems PetscOptionsObject)
{
  SFEngine *engine;

  PetscFunctionBegin;
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  ExchangeSettings settings = engine->settings;
  PetscCall(SFEngineReadOptions((PetscObject)sf, ((PetscObject)sf)->prefix, &settings));
  PetscCall(PetscSFNodeAwareConfigure(sf, &settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PetscSFView_NodeAware(PetscSF sf, PetscViewer viewer)
{
  SFEngine         *engine;
  PetscViewerFormat format;
  PetscBool         is_ascii;

  PetscFunctionBegin;
  PetscCall(basic.View(sf, viewer));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_ascii));
  PetscCall(PetscViewerGetFormat(viewer, &format));
  if (!is_ascii || format == PETSC_VIEWER_ASCII_MATLAB || !sf->setupcalled) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  PetscCall(PetscViewerASCIIPushTab(viewer));
  PetscCall(SFEngineView(engine, sf, SF_BROADCAST, UsualItemBytes(sf), "broadcast", viewer));
  PetscCall(SFEngineView(engine, sf, SF_REDUCE, UsualItemBytes(sf), "reduce", viewer));
  PetscCall(PetscViewerASCIIPopTab(viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The copy of a scatter comes by name, and so as a plain basic SF. */
static PetscErrorCode PetscSFDuplicate_NodeAware(PetscSF sf, PetscSFDuplicateOption option, PetscSF copy)
{
  SFEngine *engine;

  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  return Attach(copy, &engine->settings);
}

/* The basic SF builds this one ready for use, without a call of its set-up. */
static PetscErrorCode PetscSFCreateEmbeddedRootSF_NodeAware(PetscSF sf, PetscInt count, const PetscInt roots[],
                                                            PetscSF *embedded)
{
  PetscFunctionBegin;
  PetscCall(basic.CreateEmbeddedRootSF(sf, count, roots, embedded));
  PetscCall(PetscSFDuplicate_NodeAware(sf, PETSCSF_DUPLICATE_CONFONLY, *embedded));
  PetscCall(PetscObjectChangeTypeName((PetscObject)*embedded, ((PetscObject)sf)->type_name));
  PetscCall(SetUpEngine(*embedded));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Begin(PetscSF sf, SFDirection direction, MPI_Datatype unit, PetscMemType source_memory,
                            const void *source, PetscMemType target_memory, void *target, MPI_Op op)
{
  SFEngine *engine;
  bool      taken = false;

  PetscFunctionBegin;
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  const double started = UsageClock(engine->usages[direction]);
  if (PetscMemTypeHost(source_memory) && PetscMemTypeHost(target_memory)) {
    PetscCall(FollowRemapping(sf, engine));
    PetscCall(SFEngineBegin(engine, sf, (SFCall){direction, unit, source, target, op}, &taken));
  }
  if (!taken)
    PetscCall((direction == SF_BROADCAST ? basic.BcastBegin : basic.ReduceBegin)(sf, unit, source_memory, source,
                                                                                 target_memory, target, op));
  UsageAddExchange(engine->usages[direction], started, taken);
  UsageAddTime(engine->usages[direction], started, true);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode End(PetscSF sf, SFDirection direction, MPI_Datatype unit, const void *source, void *target,
                          MPI_Op op)
{
  SFEngine *engine;
  bool      taken;

  PetscFunctionBegin;
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  const double started = UsageClock(engine->usages[direction]);
  PetscCall(SFEngineEnd(engine, (SFCall){direction, unit, source, target, op}, &taken));
  if (!taken) PetscCall((direction == SF_BROADCAST ? basic.BcastEnd : basic.ReduceEnd)(sf, unit, source, target, op));
  UsageAddExchange(engine->usages[direction], started, false);
  UsageAddTime(engine->usages[direction], started, false);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PetscSFBcastBegin_NodeAware(PetscSF sf, MPI_Datatype unit, PetscMemType root_memory,
                                                  const void *roots, PetscMemType leaf_memory, void *leaves, MPI_Op op)
{
  return Begin(sf, SF_BROADCAST, unit, root_memory, roots, leaf_memory, leaves, op);
}

static PetscErrorCode PetscSFBcastEnd_NodeAware(PetscSF sf, MPI_Datatype unit, const void *roots, void *leaves,
                                                MPI_Op op)
{
  return End(sf, SF_BROADCAST, unit, roots, leaves, op);
}

static PetscErrorCode PetscSFReduceBegin_NodeAware(PetscSF sf, MPI_Datatype unit, PetscMemType leaf_memory,
                                                   const void *leaves, PetscMemType root_memory, void *roots, MPI_Op op)
{
  return Begin(sf, SF_REDUCE, unit, leaf_memory, leaves, root_memory, roots, op);
}

static PetscErrorCode PetscSFReduceEnd_NodeAware(PetscSF sf, MPI_Datatype unit, const void *leaves, void *roots,
                                                 MPI_Op op)
{
  return End(sf, SF_REDUCE, unit, leaves, roots, op);
}

/* Turns a basic SF into ours, or gives one of ours new settings before its set-up. */
static PetscErrorCode Attach(PetscSF sf, const ExchangeSettings *settings)
{
  SFEngine *engine;

  PetscFunctionBegin;
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  if (!engine) {
    PetscCall(PetscNew(&engine));
    PetscCall(ComposeLocally((PetscObject)sf, CONTEXT_KEY, engine, DestroyEngine));
  }
  engine->settings              = *settings;
  sf->ops->SetUp                = PetscSFSetUp_NodeAware;
  sf->ops->Reset                = PetscSFReset_NodeAware;
  sf->ops->Destroy              = PetscSFDestroy_NodeAware;
  sf->ops->SetFromOptions       = PetscSFSetFromOptions_NodeAware;
  sf->ops->View                 = PetscSFView_NodeAware;
  sf->ops->Duplicate            = PetscSFDuplicate_NodeAware;
  sf->ops->CreateEmbeddedRootSF = PetscSFCreateEmbeddedRootSF_NodeAware;
  sf->ops->BcastBegin           = PetscSFBcastBegin_NodeAware;
  sf->ops->BcastEnd             = PetscSFBcastEnd_NodeAware;
  sf->ops->ReduceBegin          = PetscSFReduceBegin_NodeAware;
  sf->ops->ReduceEnd            = PetscSFReduceEnd_NodeAware;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*MC
  PETSCSFNODEAWARE - "nodeaware", a star forest that moves items through shared memory inside a node, and can
  gather them into few messages between nodes

  Options Database Keys:
+ -sf_type nodeaware                                        - selects the type in `PetscSFSetFromOptions()`
. -sf_nodeaware_strategy <auto,standard,twostep,threestep>  - see `PetscSFNodeAwareSetStrategy()`
. -sf_nodeaware_relay                                       - see `PetscSFNodeAwareSetRelay()`
- -sf_nodeaware_split_bytes <bytes>                         - see `PetscSFNodeAwareSetSplitBytes()`

  Note:
  A `VecScatter` of this type is named "basic" once it is set up. `PetscSFView()` shows what it is.

.seealso: `PETSCSFBASIC`, `MATDISTDIAG`
M*/
static PetscErrorCode PetscSFCreate_NodeAware(PetscSF sf)
{
  ExchangeSettings settings = default_exchange_settings;

  PetscFunctionBegin;
  PetscCall(ForgetSetUp(sf));
  PetscCall(create_basic(sf));
  basic = *sf->ops;
  /* Many SFs never see PetscSFSetFromOptions(), so all start from the options that have no prefix. */
  PetscCall(SFEngineReadOptions((PetscObject)sf, NULL, &settings));
  PetscCall(Attach(sf, &settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PetscSFSetTypeStockBasic(PetscSF sf)
{
  PetscCall(PetscObjectChangeTypeName((PetscObject)sf, PETSCSFBASIC));
  return create_basic(sf);
}

PetscErrorCode NodeAwareRegisterSF(PetscBool everywhere)
{
  PetscFunctionBegin;
  PetscCall(PetscSFInitializePackage());
  PetscCall(PetscFunctionListFind(PetscSFList, PETSCSFBASIC, &create_basic));
  PetscCall(PetscSFRegister(PETSCSFNODEAWARE, PetscSFCreate_NodeAware));
  if (everywhere) PetscCall(PetscSFRegister(PETSCSFBASIC, PetscSFCreate_NodeAware));
  PetscFunctionReturn(PETSC_SUCCESS);
}
