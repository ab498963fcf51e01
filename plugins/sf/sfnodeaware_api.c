#include "base/arguments.h"
#include "sf/sfnodeawareimpl.h"

_Static_assert((int)PETSCSF_NODEAWARE_THREESTEP == (int)STRATEGY_THREESTEP,
               "The public strategies are the engine's, in its order");

static PetscErrorCode GetSettings(PetscSF sf, const void *output, const ExchangeSettings **settings)
{
  SFEngine *engine;

  PetscFunctionBegin;
  PetscCall(CheckClass(sf, PETSCSF_CLASSID, "SF"));
  PetscCheck(output, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  PetscCheck(engine, PetscObjectComm((PetscObject)sf), PETSC_ERR_ARG_WRONG, "The SF's type is not %s",
             PETSCSFNODEAWARE);
  *settings = &engine->asked;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Changes the settings that are not NULL, and ignores an SF of another type. */
static PetscErrorCode Change(PetscSF sf, const Strategy *strategy, const PetscBool *relay, const PetscInt *split_bytes)
{
  SFEngine *engine;

  PetscFunctionBegin;
  PetscCall(CheckClass(sf, PETSCSF_CLASSID, "SF"));
  PetscCheck(!strategy || (unsigned)*strategy < STRATEGY_COUNT, PetscObjectComm((PetscObject)sf),
             PETSC_ERR_ARG_OUTOFRANGE, "%d is no PetscSFNodeAwareStrategy", (int)*strategy);
  PetscCheck(!split_bytes || *split_bytes > 0, PetscObjectComm((PetscObject)sf), PETSC_ERR_ARG_OUTOFRANGE,
             "The size at which messages split must be positive");
  PetscCall(PetscSFNodeAwareGetEngine(sf, &engine));
  if (!engine) PetscFunctionReturn(PETSC_SUCCESS);

  ExchangeSettings settings = engine->asked;
  if (strategy) settings.strategy = *strategy;
  if (relay) settings.relay = *relay;
  if (split_bytes) settings.split_bytes = *split_bytes;
  PetscCall(PetscSFNodeAwareConfigure(sf, &settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  PetscSFNodeAwareSetStrategy - Chooses how a `PETSCSFNODEAWARE` crosses between nodes; other types ignore it

  Collective, with no operation in flight

  Options Database Key:
. -sf_nodeaware_strategy <auto,standard,twostep,threestep> - the strategy

  Note:
  Two-step and three-step use relays. Asking for one makes the promise of `PetscSFNodeAwareSetRelay()`.
@*/
PetscErrorCode PetscSFNodeAwareSetStrategy(PetscSF sf, PetscSFNodeAwareStrategy strategy)
{
  return Change(sf, &(Strategy){(Strategy)strategy}, NULL, NULL);
}

/*@
  PetscSFNodeAwareGetStrategy - Gets the strategy that was asked for; `PetscSFView()` shows the one chosen

  Not Collective
@*/
PetscErrorCode PetscSFNodeAwareGetStrategy(PetscSF sf, PetscSFNodeAwareStrategy *strategy)
{
  const ExchangeSettings *settings;

  PetscFunctionBegin;
  PetscCall(GetSettings(sf, strategy, &settings));
  *strategy = (PetscSFNodeAwareStrategy)settings->strategy;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  PetscSFNodeAwareSetRelay - Lets the automatic strategy pass items through other ranks; other types ignore it

  Collective, with no operation in flight

  Options Database Key:
. -sf_nodeaware_relay <bool> - off by default, and on for the halo of a `MATDISTDIAG`

  Note:
  A rank relays only while it is inside this library. So this is a promise that every rank takes part in each
  operation, and that none blocks, between a Begin and its End, on a rank that is waiting in that End.
@*/
PetscErrorCode PetscSFNodeAwareSetRelay(PetscSF sf, PetscBool relay)
{
  return Change(sf, NULL, &relay, NULL);
}

/*@
  PetscSFNodeAwareGetRelay - Gets whether the automatic strategy may relay

  Not Collective
@*/
PetscErrorCode PetscSFNodeAwareGetRelay(PetscSF sf, PetscBool *relay)
{
  const ExchangeSettings *settings;

  PetscFunctionBegin;
  PetscCall(GetSettings(sf, relay, &settings));
  *relay = settings->relay;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  PetscSFNodeAwareSetSplitBytes - Sets the size beyond which several ranks share a three-step message; other types ignore it

  Collective, with no operation in flight

  Options Database Key:
. -sf_nodeaware_split_bytes <bytes> - 262144 by default
@*/
PetscErrorCode PetscSFNodeAwareSetSplitBytes(PetscSF sf, PetscInt bytes)
{
  return Change(sf, NULL, NULL, &bytes);
}

/*@
  PetscSFNodeAwareGetSplitBytes - Gets the size beyond which several ranks share a three-step message

  Not Collective
@*/
PetscErrorCode PetscSFNodeAwareGetSplitBytes(PetscSF sf, PetscInt *bytes)
{
  const ExchangeSettings *settings;

  PetscFunctionBegin;
  PetscCall(GetSettings(sf, bytes, &settings));
  *bytes = settings->split_bytes;
  PetscFunctionReturn(PETSC_SUCCESS);
}
