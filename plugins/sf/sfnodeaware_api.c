/* The public functions of PETSCSFNODEAWARE. Setters are ignored on other types. */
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
  PetscCall(PetscSFNodeAwareConfigure(sf, engine, &settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  PetscSFNodeAwareSetStrategy - Sets how a `PETSCSFNODEAWARE` sends data between nodes

  Collective

  Input Parameters:
+ sf       - the star forest
- strategy - the strategy; the default is `PETSCSF_NODEAWARE_AUTO`

  Options Database Key:
. -sf_nodeaware_strategy (auto|standard|twostep|threestep) - the strategy

  Level: intermediate

  Notes:
  Call this before or after `PetscSFSetUp()`, but not between the Begin and the End of an operation. A star forest of
  another type ignores it. If the ranks ask for different strategies, all use the standard one.

  Two-step and three-step pass data through other ranks. A program that asks for either must keep the rules in
  `PetscSFNodeAwareSetRelay()`, or it may hang.

.seealso: `PETSCSFNODEAWARE`, `PetscSFNodeAwareStrategy`, `PetscSFNodeAwareGetStrategy()`, `PetscSFNodeAwareSetRelay()`,
          `PetscSFNodeAwareSetSplitBytes()`
@*/
PetscErrorCode PetscSFNodeAwareSetStrategy(PetscSF sf, PetscSFNodeAwareStrategy strategy)
{
  return Change(sf, &(Strategy){(Strategy)strategy}, NULL, NULL);
}

/*@
  PetscSFNodeAwareGetStrategy - Gets the strategy that this rank requested for a `PETSCSFNODEAWARE`

  Not Collective

  Input Parameter:
. sf - the `PETSCSFNODEAWARE` star forest

  Output Parameter:
. strategy - the strategy

  Level: intermediate

  Note:
  `PETSCSF_NODEAWARE_AUTO` is returned as it is. `PetscSFView()` shows the strategy that was chosen.

.seealso: `PETSCSFNODEAWARE`, `PetscSFNodeAwareStrategy`, `PetscSFNodeAwareSetStrategy()`, `PetscSFView()`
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
  PetscSFNodeAwareSetRelay - Allows the automatic strategy of a `PETSCSFNODEAWARE` to pass data through other ranks

  Collective

  Input Parameters:
+ sf    - the star forest
- relay - `PETSC_TRUE` to let `PETSCSF_NODEAWARE_AUTO` choose two-step or three-step; the default is `PETSC_FALSE`

  Options Database Key:
. -sf_nodeaware_relay (true|false) - whether it is allowed; for the products of a `MATDISTDIAG` matrix the default is
                                     true

  Level: advanced

  Notes:
  A rank passes data on only while it is inside this library. So the program must keep two rules, or it may hang. Every
  rank takes part in every operation of the star forest. And between a Begin and its End, no rank blocks on another rank
  that is waiting in that End, as it might in an `MPI_Recv()` of the program's own.

  Call this before or after `PetscSFSetUp()`, but not between the Begin and the End of an operation. A star forest of
  another type ignores it. The automatic strategy relays only if all ranks allow it.

.seealso: `PETSCSFNODEAWARE`, `PetscSFNodeAwareGetRelay()`, `PetscSFNodeAwareSetStrategy()`
@*/
PetscErrorCode PetscSFNodeAwareSetRelay(PetscSF sf, PetscBool relay)
{
  return Change(sf, NULL, &relay, NULL);
}

/*@
  PetscSFNodeAwareGetRelay - Gets whether this rank allows the automatic strategy to pass data through other ranks

  Not Collective

  Input Parameter:
. sf - the `PETSCSFNODEAWARE` star forest

  Output Parameter:
. relay - `PETSC_TRUE` if it does

  Level: advanced

.seealso: `PETSCSFNODEAWARE`, `PetscSFNodeAwareSetRelay()`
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
  PetscSFNodeAwareSetSplitBytes - Sets the size above which a three-step message is split among several ranks

  Collective

  Input Parameters:
+ sf    - the star forest
- bytes - the size, which must be positive; the default is 262144

  Options Database Key:
. -sf_nodeaware_split_bytes bytes - the size

  Level: advanced

  Notes:
  The three-step strategy gathers all that one node sends to another into one message. Splitting a large one lets
  several ranks of each node share the work.

  Call this before or after `PetscSFSetUp()`, but not between the Begin and the End of an operation. A star forest of
  another type ignores it. If the ranks give different sizes, the smallest counts.

.seealso: `PETSCSFNODEAWARE`, `PetscSFNodeAwareGetSplitBytes()`, `PetscSFNodeAwareSetStrategy()`
@*/
PetscErrorCode PetscSFNodeAwareSetSplitBytes(PetscSF sf, PetscInt bytes)
{
  return Change(sf, NULL, NULL, &bytes);
}

/*@
  PetscSFNodeAwareGetSplitBytes - Gets the size above which a three-step message is split among several ranks

  Not Collective

  Input Parameter:
. sf - the `PETSCSFNODEAWARE` star forest

  Output Parameter:
. bytes - the size that this rank requested

  Level: advanced

.seealso: `PETSCSFNODEAWARE`, `PetscSFNodeAwareSetSplitBytes()`
@*/
PetscErrorCode PetscSFNodeAwareGetSplitBytes(PetscSF sf, PetscInt *bytes)
{
  const ExchangeSettings *settings;

  PetscFunctionBegin;
  PetscCall(GetSettings(sf, bytes, &settings));
  *bytes = settings->split_bytes;
  PetscFunctionReturn(PETSC_SUCCESS);
}
