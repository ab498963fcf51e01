/* Derives the type from the basic SF in place. The basic SF keeps the set-up, the first use and fetch-and-op. */
#include <petsc/private/sfimpl.h>

#include "base/lock.h"
#include "register.h"
#include "sf/sfnodeawareimpl.h"

#define CONTEXT_KEY "NodeAware"

PetscErrorCode (*create_basic_sf)(PetscSF);

static pthread_mutex_t    basic_lock = PTHREAD_MUTEX_INITIALIZER;
static struct _PetscSFOps basic; /* only the entries that its constructor sets are used */
static MPI_Comm           held_self = MPI_COMM_NULL;

static PetscErrorCode Attach(PetscSF sf, const ExchangeSettings *settings);

PetscErrorCode PetscSFNodeAwareGetEngine(PetscSF sf, SFEngine **engine)
{
  return PetscObjectContainerQuery((PetscObject)sf, CONTEXT_KEY, (void **)engine);
}

/* The lists that the basic SF works from, whatever a subtype tells those who ask. */
PetscErrorCode SFGetGraph(PetscSF sf, SFDirection direction, Graph *graph)
{
  Edges    *roots  = direction == SF_BROADCAST ? &graph->sends : &graph->receives;
  Edges    *leaves = direction == SF_BROADCAST ? &graph->receives : &graph->sends;
  RankCount count;
  SFEngine *engine;

  PetscFunctionBegin;
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  PetscCall(
      (engine ? basic.GetLeafRanks : PetscSFGetLeafRanks)(sf, &count, &roots->ranks, &roots->offsets, &roots->indices));
  roots->count = (PetscMPIInt)count;
  *leaves      = (Edges){(PetscMPIInt)sf->nranks, sf->ranks, sf->roffset, sf->rmine};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives `to` this name if `from` is named nodeaware. A subtype's name is the program's, and stays. */
static PetscErrorCode RenameIfOurs(PetscSF from, PetscSF to, PetscSFType name)
{
  PetscBool ours;

  PetscCall(PetscObjectTypeCompare((PetscObject)from, PETSCSFNODEAWARE, &ours));
  return ours ? PetscObjectChangeTypeName((PetscObject)to, name) : PETSC_SUCCESS;
}

/* VecScatterRemap() edits the root indices on some ranks and tells no one, but it always frees this allocation.
   An SF that has none gets a token, so that its loss shows each remapping. */
static PetscErrorCode FollowRemapping(PetscSF sf, SFEngine *engine)
{
  PetscFunctionBegin;
  if (sf->remote_alloc) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1(1, &sf->remote_alloc));
  PetscCall(SFEngineRebind(engine));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpEngine(PetscSF sf, SFEngine *engine)
{
  PetscFunctionBegin;
  /* VecScatterRemap(), on which DMLocalToLocal() rests, accepts no other name. */
  if (sf->vscat.from_n >= 0) PetscCall(RenameIfOurs(sf, sf, PETSCSFBASIC));
  sf->setupcalled = PETSC_TRUE;
  PetscCall(PetscSFNodeAwareStartEngine(sf, engine));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PetscSFSetUp_NodeAware(PetscSF sf)
{
  SFEngine *engine;

  PetscCall(basic.SetUp(sf));
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  PetscCall(PetscSFNodeAwareAgree(sf, engine));
  return SetUpEngine(sf, engine);
}

static PetscErrorCode PetscSFReset_NodeAware(PetscSF sf)
{
  SFEngine *engine;

  PetscFunctionBegin;
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  PetscCall(PetscSFNodeAwareStopEngine(engine));
  PetscCall(basic.Reset(sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyEngine(ContainerArgument argument)
{
  SFEngine *engine = ContainerContext(argument);

  PetscCall(PetscSFNodeAwareStopEngine(engine));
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

static PetscErrorCode PetscSFSetFromOptions_NodeAware(PetscSF sf, OptionItems PetscOptionsObject)
{
  SFEngine *engine;

  PetscFunctionBegin;
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  ExchangeSettings settings = engine->asked;
  PetscCall(SFEngineReadOptions((PetscObject)sf, ((PetscObject)sf)->prefix, &settings));
  /* With no change this waits for no one, as in the basic SF. */
  if (SFEngineSettingsDiffer(&settings, &engine->asked)) PetscCall(PetscSFNodeAwareConfigure(sf, engine, &settings));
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
  PetscCall(SFEngineView(engine, SF_BROADCAST, SFUsualItemBytes(sf), "broadcast", viewer));
  PetscCall(SFEngineView(engine, SF_REDUCE, SFUsualItemBytes(sf), "reduce", viewer));
  PetscCall(PetscViewerASCIIPopTab(viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsPlainBasic(const struct _PetscSFOps *ops)
{
  return ops->SetUp == basic.SetUp && ops->Reset == basic.Reset && ops->Destroy == basic.Destroy &&
         ops->View == basic.View && ops->CreateEmbeddedRootSF == basic.CreateEmbeddedRootSF &&
         ops->BcastBegin == basic.BcastBegin && ops->BcastEnd == basic.BcastEnd &&
         ops->ReduceBegin == basic.ReduceBegin && ops->ReduceEnd == basic.ReduceEnd;
}

/* A copy is made by name, so a scatter's may be a plain basic SF, and a subtype's has its own operations already. */
static PetscErrorCode PetscSFDuplicate_NodeAware(PetscSF sf, PetscSFDuplicateOption option, PetscSF copy)
{
  SFEngine *engine, *copied;

  PetscFunctionBegin;
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  PetscCall(PetscSFNodeAwareGetEngine(copy, &copied));
  if (IsPlainBasic(copy->ops)) PetscCall(Attach(copy, &engine->asked));
  else if (copied) copied->asked = engine->asked;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The basic SF builds this one ready for use, without a call of its set-up. So it takes over its parent's agreement. */
static PetscErrorCode PetscSFCreateEmbeddedRootSF_NodeAware(PetscSF sf, PetscInt count, const PetscInt roots[],
                                                            PetscSF *embedded)
{
  SFEngine *engine, *derived;

  PetscFunctionBegin;
  PetscCall(basic.CreateEmbeddedRootSF(sf, count, roots, embedded));
  PetscCall(PetscSFDuplicate_NodeAware(sf, PETSCSF_DUPLICATE_CONFONLY, *embedded));
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  PetscCall(PetscSFNodeAwareGetEngine(*embedded, &derived));
  if (!derived) PetscFunctionReturn(PETSC_SUCCESS);
  derived->settings           = engine->settings;
  derived->mpi_serves_devices = engine->mpi_serves_devices;
  PetscCall(RenameIfOurs(sf, *embedded, PETSCSFNODEAWARE));
  PetscCall(SetUpEngine(*embedded, derived));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Begin(PetscSF sf, SFDirection direction, MPI_Datatype unit, PetscMemType source_memory,
                            const void *source, PetscMemType target_memory, void *target, MPI_Op op)
{
  SFEngine *engine;
  bool      taken;

  PetscFunctionBegin;
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  const double started = UsageClock(engine->usages[direction]);
  PetscCall(FollowRemapping(sf, engine));
  PetscCall(SFEngineBegin(engine, (SFCall){direction, unit, source, target, op}, source_memory, target_memory, &taken));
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

/* Turns a basic SF into ours. */
static PetscErrorCode Attach(PetscSF sf, const ExchangeSettings *settings)
{
  SFEngine *engine;

  PetscFunctionBegin;
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  if (!engine) {
    PetscCall(PetscNew(&engine));
    PetscCall(ComposeLocally((PetscObject)sf, CONTEXT_KEY, engine, DestroyEngine));
  }
  engine->asked                 = *settings;
  sf->ops->SetUp                = PetscSFSetUp_NodeAware;
  sf->ops->Reset                = PetscSFReset_NodeAware;
  sf->ops->Destroy              = PetscSFDestroy_NodeAware;
  sf->ops->View                 = PetscSFView_NodeAware;
  sf->ops->CreateEmbeddedRootSF = PetscSFCreateEmbeddedRootSF_NodeAware;
  sf->ops->BcastBegin           = PetscSFBcastBegin_NodeAware;
  sf->ops->BcastEnd             = PetscSFBcastEnd_NodeAware;
  sf->ops->ReduceBegin          = PetscSFReduceBegin_NodeAware;
  sf->ops->ReduceEnd            = PetscSFReduceEnd_NodeAware;
  /* The basic SF has neither, so a subtype may have set its own first. */
  if (!sf->ops->SetFromOptions) sf->ops->SetFromOptions = PetscSFSetFromOptions_NodeAware;
  if (!sf->ops->Duplicate) sf->ops->Duplicate = PetscSFDuplicate_NodeAware;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReleaseSelf(void)
{
  PetscCall(PetscCommDestroy(&held_self));
  held_self = MPI_COMM_NULL;
  return PETSC_SUCCESS;
}

/* An SF's context lies on PETSC_COMM_SELF, which PETSc would duplicate anew whenever no other object uses it. */
static PetscErrorCode InitializeOnce(PetscSF sf)
{
  if (!basic.SetUp) basic = *sf->ops;
  if (held_self != MPI_COMM_NULL) return PETSC_SUCCESS;
  PetscCall(PetscCommDuplicate(PETSC_COMM_SELF, &held_self, NULL));
  return PetscRegisterFinalize(ReleaseSelf);
}

/*MC
  PETSCSFNODEAWARE - "nodeaware", a `PetscSF` that moves data through shared memory inside a node, and can aggregate it
  into few messages between nodes

  Options Database Keys:
+ -sf_type nodeaware                                       - selects the type in `PetscSFSetFromOptions()`
. -nodeaware                                               - makes every `PETSCSFBASIC` one of these, in each `VecScatter` too
. -sf_nodeaware_strategy <auto,standard,twostep,threestep> - how data crosses between nodes; auto by default
. -sf_nodeaware_relay <bool>                               - lets auto pass data through other ranks; off by default
- -sf_nodeaware_split_bytes <bytes>                        - ranks share a three-step message beyond this size; 262144 by default

  Level: intermediate

  Notes:
  The type derives from `PETSCSFBASIC`, and combines values in the same order. The basic type still does the set-up and
  fetch-and-op. Under the automatic strategy it also does the first operation in each direction, since many SFs have no second.

  The `-sf_nodeaware_` options without a prefix are the defaults of every SF of this type, even one that never sees
  `PetscSFSetFromOptions()`. Ranks that ask for different strategies all get the standard one.

  A `VecScatter` of this type is named "basic" once it is set up, because `VecScatterRemap()` needs that name.
  `PetscSFView()` shows what it is, with the traffic of each strategy.

.seealso: `PetscSF`, `PetscSFSetType()`, `PETSCSFBASIC`, `PetscSFNodeAwareSetStrategy()`, `PetscSFNodeAwareSetRelay()`,
          `PetscSFNodeAwareSetSplitBytes()`, `MATDISTDIAG`
M*/
PetscErrorCode PetscSFCreate_NodeAware(PetscSF sf)
{
  ExchangeSettings settings = default_exchange_settings;

  PetscFunctionBegin;
  PetscCall(ForgetSetUp(sf));
  PetscCall(create_basic_sf(sf));
  PetscCallLocked(&basic_lock, InitializeOnce(sf));
  /* Many SFs never see PetscSFSetFromOptions(), so all start from the options that have no prefix. */
  PetscCall(SFEngineReadOptions((PetscObject)sf, NULL, &settings));
  PetscCall(Attach(sf, &settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PetscSFSetTypeStockBasic(PetscSF sf)
{
  PetscCall(PetscObjectChangeTypeName((PetscObject)sf, PETSCSFBASIC));
  return create_basic_sf(sf);
}
