#include "exchange/model.h"

#include "base/list.h"
#include "base/log.h"

enum {
  BURST_MESSAGES = 8,
  LARGE_BYTES    = 64 << 10, /* long enough that its time is mostly bandwidth, short enough to be brief */
  ROUNDS         = 3
};

static const struct {
  const char *option, *text;
} parameters[COST_COUNT] = {{"-nodeaware_model_latency", "Seconds for a message to cross between nodes"},
                            {"-nodeaware_model_message", "Seconds for each message of one rank"},
                            {"-nodeaware_model_byte", "Seconds for each byte of one rank"},
                            {"-nodeaware_model_node_message", "Seconds for each message of a whole node"},
                            {"-nodeaware_model_node_byte", "Seconds for each byte of a whole node"},
                            {"-nodeaware_model_step", "Seconds for a hand-over inside a node"},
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

typedef struct {
  const Port  *port;
  PetscMPIInt  tag;
  char        *sent, *received;
  MPI_Request *requests;
} Probe;

/* The first `senders` ranks of each node send to the same ranks of the next node. */
static PetscErrorCode SendRound(const Probe *probe, PetscMPIInt senders, int messages, int bytes)
{
  const Port       *port     = probe->port;
  const Topology   *topology = port->topology;
  const PetscMPIInt next     = (topology->node + 1) % topology->node_count,
                    previous = (topology->node + topology->node_count - 1) % topology->node_count;
  const PetscMPIInt place    = topology->node_rank;
  PetscMPIInt       count    = 0;

  PetscFunctionBegin;
  for (int i = 0; place < senders && i < messages; i++) {
    if (place < NodeSize(topology, previous))
      PetscCallMPI(MPI_Irecv(probe->received + (size_t)i * bytes, bytes, MPI_BYTE,
                             NodeMember(topology, previous, place), probe->tag, port->comm, &probe->requests[count++]));
    if (place < NodeSize(topology, next))
      PetscCallMPI(MPI_Isend(probe->sent, bytes, MPI_BYTE, NodeMember(topology, next, place), probe->tag, port->comm,
                             &probe->requests[count++]));
  }
  PetscCallMPI(MPI_Waitall(count, probe->requests, MPI_STATUSES_IGNORE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef enum {
  TRIAL_ONE,
  TRIAL_BURST,
  TRIAL_LARGE,
  TRIAL_NODE_BURST,
  TRIAL_NODE_LARGE,
  TRIAL_STEP,
  TRIAL_COPY,
  TRIAL_COUNT
} Trial;

static PetscErrorCode RunTrial(const Probe *probe, Trial trial, double *seconds)
{
  const Topology   *topology = probe->port->topology;
  const PetscMPIInt senders  = trial >= TRIAL_NODE_BURST ? topology->node_size : 1;
  const bool        burst    = trial == TRIAL_BURST || trial == TRIAL_NODE_BURST,
             large           = trial == TRIAL_LARGE || trial == TRIAL_NODE_LARGE;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Barrier(probe->port->comm));
  const double start = MPI_Wtime();
  for (int round = 0; round < ROUNDS; round++) {
    if (trial < TRIAL_STEP) PetscCall(SendRound(probe, senders, burst ? BURST_MESSAGES : 1, large ? LARGE_BYTES : 8));
    if (trial == TRIAL_COPY) memcpy(probe->received, probe->sent, LARGE_BYTES);
    if (trial == TRIAL_STEP) PetscCallMPI(MPI_Barrier(topology->node_comm));
  }
  *seconds = (MPI_Wtime() - start) / ROUNDS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Measure(const Port *port, Model *model)
{
  const double ranks = (double)port->topology->size / port->topology->node_count;
  MPI_Request  requests[2 * BURST_MESSAGES];
  Probe        probe = {.port = port, .requests = requests};
  double       times[TRIAL_COUNT];

  PetscFunctionBegin;
  PetscCall(PetscCommGetNewTag(port->comm, &probe.tag));
  PetscCall(PetscCalloc2(LARGE_BYTES, &probe.sent, LARGE_BYTES, &probe.received));
  /* The first messages open the connections. */
  PetscCall(SendRound(&probe, port->topology->node_size, 1, LARGE_BYTES));
  for (Trial trial = 0; trial < TRIAL_COUNT; trial++) PetscCall(RunTrial(&probe, trial, &times[trial]));
  PetscCall(PetscFree2(probe.sent, probe.received));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, times, TRIAL_COUNT, MPI_DOUBLE, MPI_MAX, port->comm));

  model->costs[COST_LATENCY]      = times[TRIAL_ONE];
  model->costs[COST_MESSAGE]      = times[TRIAL_BURST] / BURST_MESSAGES;
  model->costs[COST_BYTE]         = times[TRIAL_LARGE] / LARGE_BYTES;
  model->costs[COST_NODE_MESSAGE] = times[TRIAL_NODE_BURST] / BURST_MESSAGES / ranks;
  model->costs[COST_NODE_BYTE]    = times[TRIAL_NODE_LARGE] / LARGE_BYTES / ranks;
  model->costs[COST_STEP]         = times[TRIAL_STEP] / (1 + log2(ranks));
  model->costs[COST_COPY_BYTE]    = times[TRIAL_COPY] / LARGE_BYTES / ranks;
  PetscFunctionReturn(PETSC_SUCCESS);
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
    PetscCall(Measure(port, &measured));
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

double ModelPredict(const Model *model, Strategy strategy, Traffic traffic)
{
  const double *costs = model->costs;
  const double  rank  = traffic.messages * costs[COST_MESSAGE] + traffic.bytes * costs[COST_BYTE];
  const double  node  = traffic.node_messages * costs[COST_NODE_MESSAGE] + traffic.node_bytes * costs[COST_NODE_BYTE];
  double        time  = costs[COST_LATENCY] + PetscMax(rank, node);

  if (traffic.node_messages == 0) return 0;
  if (strategy != STRATEGY_STANDARD) time += costs[COST_STEP];
  if (strategy == STRATEGY_THREESTEP) time += costs[COST_STEP] + traffic.node_bytes * costs[COST_COPY_BYTE];
  return time;
}
