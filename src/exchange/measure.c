/* Measures the model's parameters in a few dozen rounds, in which every node sends to the next. */
#include "exchange/model.h"
#include "exchange/plan.h"
#include "node/wait.h"

enum {
  FAN         = 8,         /* messages of a rank in one round, at most */
  LARGE_BYTES = 256 << 10, /* long enough that its time is mostly bandwidth, short enough to be brief */
  ROUNDS      = 3,         /* of small messages; one of large ones is long enough */
  BATCHES     = 3          /* the fastest counts, since noise only ever adds time */
};

typedef enum {
  TRIAL_ONE,   /* the first rank of each node sends one small message, */
  TRIAL_BURST, /* or several, */
  TRIAL_LARGE, /* or a large one */
  TRIAL_NODE_LARGE,
  TRIAL_COPY,
  TRIAL_SINGLE,   /* every rank sends an item to one rank, */
  TRIAL_STANDARD, /* or to several, by each strategy */
  TRIAL_TWOSTEP,
  TRIAL_THREESTEP,
  TRIAL_COUNT
} Trial;

typedef struct {
  Port        port;
  PetscMPIInt next, previous; /* nodes */
  char       *sent, *received;
  Plan       *plans[TRIAL_COUNT];
} Probe;

static PetscErrorCode SendMessages(const Probe *probe, PetscMPIInt senders, int messages, int bytes)
{
  const Topology   *topology = probe->port.topology;
  const PetscMPIInt place = topology->node_rank, tag = probe->port.tags[TAG_DATA];
  MPI_Request       requests[2 * FAN];
  PetscMPIInt       count = 0;

  PetscFunctionBegin;
  for (int i = 0; place < senders && i < messages; i++) {
    if (place < NodeSize(topology, probe->previous))
      PetscCallMPI(MPI_Irecv(probe->received + (size_t)i * bytes, bytes, MPI_BYTE,
                             NodeMember(topology, probe->previous, place), tag, probe->port.comm, &requests[count++]));
    if (place < NodeSize(topology, probe->next))
      PetscCallMPI(MPI_Isend(probe->sent, bytes, MPI_BYTE, NodeMember(topology, probe->next, place), tag,
                             probe->port.comm, &requests[count++]));
  }
  PetscCall(WaitAll(topology, "other nodes to measure the network", count, requests));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunRound(const Probe *probe, Trial trial)
{
  PetscFunctionBegin;
  if (trial <= TRIAL_BURST) PetscCall(SendMessages(probe, 1, trial == TRIAL_ONE ? 1 : FAN, 8));
  else if (trial <= TRIAL_NODE_LARGE)
    PetscCall(SendMessages(probe, trial == TRIAL_LARGE ? 1 : PETSC_MPI_INT_MAX, 1, LARGE_BYTES));
  else if (trial == TRIAL_COPY) memcpy(probe->received, probe->sent, LARGE_BYTES);
  else PetscCall(PlanCopy(probe->plans[trial], MPI_BYTE, probe->sent, probe->received));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A rank sends to the `fan` ranks of the next node that follow its own place, counting round. */
static PetscErrorCode CreateFanPlan(const Probe *probe, Strategy strategy, int fan, Plan **plan)
{
  const Topology   *topology  = probe->port.topology;
  const PetscMPIInt next_size = NodeSize(topology, probe->next), previous_size = NodeSize(topology, probe->previous);
  const PetscMPIInt size = topology->node_size, place = topology->node_rank, most = PetscMax(next_size, previous_size);
  PetscMPIInt      *targets, *sources, target_count = 0, source_count = 0;
  PetscInt         *offsets;
  Port              port;

  PetscFunctionBegin;
  PetscCall(PetscMalloc3(most, &targets, most, &sources, most + 1, &offsets));
  for (PetscMPIInt other = 0; other <= most; other++) {
    offsets[other] = other;
    if (other < next_size && (other + next_size - place % next_size) % next_size < fan)
      targets[target_count++] = NodeMember(topology, probe->next, other);
    if (other < previous_size && (place + size - other % size) % size < fan)
      sources[source_count++] = NodeMember(topology, probe->previous, other);
  }
  PetscCall(PortOpen(probe->port.comm, topology, &port));
  const Graph graph = {{target_count, targets, offsets, NULL}, {source_count, sources, offsets, NULL}};
  if (strategy == STRATEGY_STANDARD) PetscCall(PlanCreateStandard(&port, &graph, plan));
  else PetscCall(PlanCreateRelayed(&port, &graph, strategy, PETSC_MPI_INT_MAX, NULL, plan));
  PetscCall(PetscFree3(targets, sources, offsets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunTrials(Probe *probe, double seconds[])
{
  double batches[BATCHES][TRIAL_COUNT];

  PetscFunctionBegin;
  PetscCall(CreateFanPlan(probe, STRATEGY_STANDARD, 1, &probe->plans[TRIAL_SINGLE]));
  for (Trial trial = TRIAL_STANDARD; trial < TRIAL_COUNT; trial++)
    PetscCall(CreateFanPlan(probe, (Strategy)(STRATEGY_STANDARD + trial - TRIAL_STANDARD), FAN, &probe->plans[trial]));
  for (int batch = 0; batch < BATCHES; batch++) {
    for (Trial trial = 0; trial < TRIAL_COUNT; trial++) {
      const int rounds = trial == TRIAL_LARGE || trial == TRIAL_NODE_LARGE ? 1 : ROUNDS;

      PetscCallMPI(MPI_Barrier(probe->port.comm));
      const double start = MPI_Wtime();
      for (int round = 0; round < rounds; round++) PetscCall(RunRound(probe, trial));
      batches[batch][trial] = (MPI_Wtime() - start) / rounds;
    }
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, batches, BATCHES * TRIAL_COUNT, MPI_DOUBLE, MPI_MAX, probe->port.comm));
  for (Trial trial = 0; trial < TRIAL_COUNT; trial++) {
    seconds[trial] = batches[0][trial];
    for (int batch = 1; batch < BATCHES; batch++) seconds[trial] = PetscMin(seconds[trial], batches[batch][trial]);
    PetscCall(PlanDestroy(&probe->plans[trial]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With a floor, in case noise made the larger trial the faster. */
static double Excess(double larger, double smaller)
{
  return PetscMax(larger - smaller, larger / FAN);
}

PetscErrorCode ModelMeasure(const Port *port, Model *model)
{
  const Topology *topology = port->topology;
  const double    ranks = (double)topology->size / topology->node_count, fan = PetscMin(ranks, FAN);
  Probe           probe = {.next     = (topology->node + 1) % topology->node_count,
                           .previous = (topology->node + topology->node_count - 1) % topology->node_count};
  double          times[TRIAL_COUNT], *costs = model->costs;

  PetscFunctionBegin;
  PetscCall(PortOpen(port->comm, topology, &probe.port));
  PetscCall(PetscCalloc2(LARGE_BYTES, &probe.sent, LARGE_BYTES, &probe.received));
  PetscCall(RunTrials(&probe, times));
  PetscCall(PetscFree2(probe.sent, probe.received));

  costs[COST_MESSAGE]      = Excess(times[TRIAL_BURST], times[TRIAL_ONE]) / (FAN - 1);
  costs[COST_NODE_MESSAGE] = Excess(times[TRIAL_STANDARD], times[TRIAL_SINGLE]) / (PetscMax(fan - 1, 1) * ranks);
  costs[COST_LATENCY] =
      PetscMax(times[TRIAL_SINGLE] - PetscMax(costs[COST_MESSAGE], ranks * costs[COST_NODE_MESSAGE]), 0);
  costs[COST_BYTE] = Excess(times[TRIAL_LARGE], times[TRIAL_ONE]) / LARGE_BYTES;

  costs[COST_NODE_BYTE] = Excess(times[TRIAL_NODE_LARGE], times[TRIAL_SINGLE]) / LARGE_BYTES / ranks;
  costs[COST_COPY_BYTE] = times[TRIAL_COPY] / LARGE_BYTES / ranks;
  /* What each relayed trial took beyond its messages. Three-step ends with two-step's hand-over. */
  costs[COST_TWOSTEP] = costs[COST_THREESTEP] = 0;
  const double twostep =
      times[TRIAL_TWOSTEP] - ModelPredict(model, STRATEGY_TWOSTEP, (Traffic){.messages = 1, .node_messages = ranks});
  const double threestep =
      times[TRIAL_THREESTEP] - ModelPredict(model, STRATEGY_THREESTEP, (Traffic){.messages = 1, .node_messages = 1});
  costs[COST_TWOSTEP]   = PetscMax(twostep, 0);
  costs[COST_THREESTEP] = PetscMax(threestep, costs[COST_TWOSTEP]);
  PetscFunctionReturn(PETSC_SUCCESS);
}
