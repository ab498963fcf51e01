/* Begins and ends calls. Whether the engine or the basic SF takes one depends only on what all ranks know alike. */
#include "base/log.h"
#include "exchange/trial.h"
#include "sf/engine.h"

enum {
  /* Many SFs are used once, and the basic SF has done all the set-up that those need. */
  USES_BEFORE_PLANNING = 1
};

static bool Takes(SFEngine *engine, SFDirection direction, size_t item_bytes)
{
  if (!ExchangeAffords(&engine->settings, item_bytes)) return false;
  if (engine->settings.strategy != STRATEGY_AUTO) return true;
  if (engine->mpi_serves_devices) return false;
  return engine->exchanges[direction].plan || engine->unplanned_uses[direction]++ >= USES_BEFORE_PLANNING;
}

static PetscErrorCode AddRequest(SFEngine *engine, const SFRequest *request)
{
  PetscFunctionBegin;
  if (engine->request_count == engine->request_capacity) {
    engine->request_capacity = 2 * engine->request_capacity + 1;
    PetscCall(PetscRealloc((size_t)engine->request_capacity * sizeof(*request), &engine->requests));
  }
  engine->requests[engine->request_count++] = *request;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The program may free its unit before the End. */
static PetscErrorCode KeepUnit(SFRequest *request)
{
  const MPI_Datatype unit = request->call.unit;
  bool               is_predefined;

  PetscFunctionBegin;
  PetscCall(UnitIsPredefined(unit, &is_predefined));
  request->owns_unit = !is_predefined;
  if (request->owns_unit) PetscCallMPI(MPI_Type_dup(unit, &request->call.unit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Start(SFEngine *engine, SFRequest *request)
{
  const SFCall     call      = request->call;
  const Operation *operation = &request->operation;
  Exchange        *exchange  = &engine->exchanges[call.direction];

  PetscFunctionBegin;
  if (!exchange->plan) PetscCall(SFEnginePlan(engine, call.direction, PetscMax(operation->item_bytes, 1)));
  if (exchange->trial && !engine->request_count && operation->item_bytes == exchange->item_bytes) {
    Graph graph;

    PetscCall(SFGetGraph(engine->sf, call.direction, &graph));
    PetscCall(TrialBeginUse(exchange, &graph));
  }
  request->is_staged = operation->combination == COMBINE_OTHER || !PetscMemTypeHost(request->source_memory) ||
                       !PetscMemTypeHost(request->target_memory) ||
                       (call.source == call.target && exchange->plan->local_overlaps);
  if (request->is_staged) {
    PetscCall(StagingSend(&engine->staging, engine->sf, request, exchange->plan));
    PetscCall(KeepUnit(request));
  } else PetscCall(ExchangeRequestBegin(exchange->plan, operation, call.source, call.target, &request->exchange));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineBegin(SFEngine *engine, SFCall call, PetscMemType source_memory, PetscMemType target_memory,
                             bool *taken)
{
  SFRequest request = {.call = call, .source_memory = source_memory, .target_memory = target_memory};

  PetscFunctionBegin;
  *taken = false;
  if (!engine->ready) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(OperationDescribe(call.unit, call.op, &request.operation));
  *taken = Takes(engine, call.direction, request.operation.item_bytes);
  if (*taken) PetscCall(Start(engine, &request));
  PetscCall(AddRequest(engine, &request));
  if (request.is_staged) PetscCall(StagingCombineOwn(&engine->staging, engine->sf, &request));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool HasArraysOf(const SFRequest *request, SFCall call)
{
  return request->call.direction == call.direction && request->call.source == call.source &&
         request->call.target == call.target;
}

/* The oldest that fits. An End may name its unit by another handle, and then one of the same shape will do. */
static PetscErrorCode FindRequest(const SFEngine *engine, SFCall call, SFRequest **found)
{
  Operation wanted;

  PetscFunctionBegin;
  for (PetscInt i = 0; i < engine->request_count; i++) {
    *found = &engine->requests[i];
    if (HasArraysOf(*found, call) && (*found)->operation.unit == call.unit) PetscFunctionReturn(PETSC_SUCCESS);
  }
  *found = NULL;
  if (engine->request_count) PetscCall(OperationDescribe(call.unit, call.op, &wanted));
  for (PetscInt i = 0; i < engine->request_count; i++) {
    SFRequest *request = &engine->requests[i];

    if (!HasArraysOf(request, call) || request->operation.item_bytes != wanted.item_bytes) continue;
    if (!*found || ((*found)->call.op != call.op && request->call.op == call.op)) *found = request;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As in the basic SF, other ranks' items combine by the End's operation, unless they arrive in place. */
static PetscErrorCode Finish(SFEngine *engine, SFRequest *request, SFCall end)
{
  bool keeps_op = end.op == request->call.op;

  PetscFunctionBegin;
  if (!keeps_op) PetscCall(StagingArrivesInPlace(&engine->staging, engine->sf, request, &keeps_op));
  if (!keeps_op) {
    request->is_staged = true;
    request->call.op   = end.op;
    if (!request->owns_unit) request->call.unit = end.unit;
  }
  PetscCall(request->is_staged ? StagingReceive(&engine->staging, engine->sf, request)
                               : ExchangeRequestEnd(request->exchange));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SFEngineEnd(SFEngine *engine, SFCall call, bool *taken)
{
  SFRequest *found;

  PetscFunctionBegin;
  PetscCall(FindRequest(engine, call, &found));
  *taken = found && found->exchange;
  if (!found) PetscFunctionReturn(PETSC_SUCCESS);
  SFRequest request = *found;
  for (engine->request_count--; found < engine->requests + engine->request_count; found++) found[0] = found[1];
  if (!*taken) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscLogEventBegin(nodeaware_events.finish, 0, 0, 0, 0));
  const PetscErrorCode finished = Finish(engine, &request, call);
  PetscCall(PetscLogEventEnd(nodeaware_events.finish, 0, 0, 0, 0));
  if (engine->exchanges[call.direction].trial) TrialEndUse(&engine->exchanges[call.direction]);
  if (request.owns_unit) PetscCallMPI(MPI_Type_free(&request.call.unit));
  PetscCall(finished);
  PetscFunctionReturn(PETSC_SUCCESS);
}
