#include "exchange/model.h"

#include "base/list.h"
#include "base/log.h"

static const struct {
  const char *option, *text;
} parameters[COST_COUNT] = {{"-nodeaware_model_latency", "Seconds for a message to cross between nodes"},
                            {"-nodeaware_model_message", "Seconds for each message of one rank"},
                            {"-nodeaware_model_byte", "Seconds for each byte of one rank"},
                            {"-nodeaware_model_node_message", "Seconds for each message of a whole node"},
                            {"-nodeaware_model_node_byte", "Seconds for each byte of a whole node"},
                            {"-nodeaware_model_twostep", "Seconds for the hand-over of two-step"},
                            {"-nodeaware_model_threestep", "Seconds for the two hand-overs of three-step"},
                            {"-nodeaware_model_copy_byte", "Seconds for each byte that a whole node copies"}};

/* Parameters below 0 are unknown. */
static Model            known;
static const Topology **agreed; /* the topologies whose ranks all know every parameter */
static PetscInt         agreed_count;

static PetscErrorCode Forget(void)
{
  agreed_count = 0;
  return PetscFree(agreed);
}

static PetscErrorCode ReadOptions(MPI_Comm comm, Model *model)
{
  PetscFunctionBegin;
  PetscOptionsBegin(comm, NULL, "Node-aware cost model options; those not given are measured", "PetscSF");
  for (Cost cost = 0; cost < COST_COUNT; cost++) {
    PetscReal value = (PetscReal)model->costs[cost];
    PetscBool given;

    PetscCall(PetscOptionsReal(parameters[cost].option, parameters[cost].text, NULL, value, &value, &given));
    PetscCheck(!given || (value >= 0 && value < PETSC_MAX_REAL), comm, PETSC_ERR_ARG_OUTOFRANGE,
               "%s %g must be finite and not negative", parameters[cost].option, (double)value);
    if (given) model->costs[cost] = (double)value;
  }
  PetscOptionsEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Agree(const Port *port)
{
  Model measured = {{0}};
  bool  complete = true;

  PetscFunctionBegin;
  if (!agreed_count) {
    for (Cost cost = 0; cost < COST_COUNT; cost++) known.costs[cost] = -1;
    PetscCall(PetscRegisterFinalize(Forget));
  }
  PetscCall(ReadOptions(port->comm, &known));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, known.costs, COST_COUNT, MPI_DOUBLE, MPI_MAX, port->comm));
  for (Cost cost = 0; cost < COST_COUNT; cost++) complete &= known.costs[cost] >= 0;
  if (!complete) {
    PetscCall(PetscLogEventBegin(nodeaware_events.measure, 0, 0, 0, 0));
    PetscCall(ModelMeasure(port, &measured));
    PetscCall(PetscLogEventEnd(nodeaware_events.measure, 0, 0, 0, 0));
  }
  for (Cost cost = 0; cost < COST_COUNT; cost++) {
    if (known.costs[cost] < 0) known.costs[cost] = measured.costs[cost];
    PetscCall(PetscInfo(NULL, "%s %.3g\n", parameters[cost].option, known.costs[cost]));
  }
  ListAppend(agreed, agreed_count, port->topology); // NOLINT(bugprone-sizeof-expression): a list of pointers
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ModelGet(const Port *port, Model *model)
{
  PetscInt place = 0;

  PetscFunctionBegin;
  while (place < agreed_count && agreed[place] != port->topology) place++;
  if (place == agreed_count) PetscCall(Agree(port));
  *model = known;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* From about this size, MPI asks the receiver before it sends a message. */
#define RENDEZVOUS_BYTES 16384.0
/* Of the time to gather from a whole node, what it takes to gather from one rank. */
#define LEAST_GATHER 0.25

/* Three-step ends with two-step's hand-over. The rest of its cost is gathering, from all ranks of a node. */
static double PredictHandOvers(const double costs[], Traffic traffic)
{
  const double gather = PetscMax(costs[COST_THREESTEP] - costs[COST_TWOSTEP], 0);

  return costs[COST_THREESTEP] - gather * (1 - PetscMax(traffic.feeding_share, LEAST_GATHER));
}

double ModelPredict(const Model *model, Strategy strategy, Traffic traffic)
{
  const double *costs = model->costs;
  const double  rank  = traffic.messages * costs[COST_MESSAGE] + traffic.bytes * costs[COST_BYTE];
  const double  node  = traffic.node_messages * costs[COST_NODE_MESSAGE] + traffic.node_bytes * costs[COST_NODE_BYTE];
  double        time  = costs[COST_LATENCY] + PetscMax(rank, node);

  if (traffic.node_messages == 0) return 0;
  if (traffic.bytes > RENDEZVOUS_BYTES * traffic.messages) time += 2 * (costs[COST_LATENCY] + costs[COST_MESSAGE]);
  if (strategy == STRATEGY_TWOSTEP) time += costs[COST_TWOSTEP];
  if (strategy == STRATEGY_THREESTEP)
    time += PredictHandOvers(costs, traffic) + traffic.copied_bytes * costs[COST_COPY_BYTE];
  return time;
}
