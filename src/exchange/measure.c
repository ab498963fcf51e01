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
  BENCHMARK_ONE,   /* the first rank of each node sends one small message, */
  BENCHMARK_BURST, /* or several, */
  BENCHMARK_LARGE, /* or a large one */
  BENCHMARK_NODE_LARGE,
  BENCHMARK_COPY,
  BENCHMARK_SINGLE,   /* every rank sends an item to one rank, */
  BENCHMARK_STANDARD, /* or to several, by each strategy */
  BENCHMARK_TWOSTEP,
  BENCHMARK_THREESTEP,
  BENCHMARK_COUNT
} Benchmark;

typedef struct {
  Port        port;
  PetscMPIInt next, previous; /* nodes */
  char       *sent, *received;
  Plan       *plans[BENCHMARK_COUNT];
} Ring;

static PetscErrorCode SendMessages(const Ring *ring, PetscMPIInt senders, int messages, int bytes)
{
  const Topology   *topology = ring->port.topology;
  const PetscMPIInt place = topology->node_rank, tag = ring->port.tags[TAG_DATA];
  MPI_Request       requests[2 * FAN];
  PetscMPIInt       count = 0;

  PetscFunctionBegin;
  for (int i = 0; place < senders && i < messages; i++) {
    if (place < NodeSize(topology, ring->previous))
      PetscCallMPI(MPI_Irecv(ring->received + (size_t)i * bytes, bytes, MPI_BYTE,
                             NodeMember(topology, ring->previous, place), tag, ring->port.comm, &requests[count++]));
    if (place < NodeSize(topology, ring->next))
      PetscCallMPI(MPI_Isend(ring->sent, bytes, MPI_BYTE, NodeMember(topology, ring->next, place), tag, ring->port.comm,
                             &requests[count++]));
  }
  PetscCall(WaitAll(topology, "other nodes to measure the network", count, requests));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunRound(const Ring *ring, Benchmark benchmark)
{
  PetscFunctionBegin;
  if (benchmark <= BENCHMARK_BURST) PetscCall(SendMessages(ring, 1, benchmark == BENCHMARK_ONE ? 1 : FAN, 8));
  else if (benchmark <= BENCHMARK_NODE_LARGE)
    PetscCall(SendMessages(ring, benchmark == BENCHMARK_LARGE ? 1 : PETSC_MPI_INT_MAX, 1, LARGE_BYTES));
  else if (benchmark == BENCHMARK_COPY) memcpy(ring->received, ring->sent, LARGE_BYTES);
  else PetscCall(PlanCopy(ring->plans[benchmark], MPI_BYTE, ring->sent, ring->received));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A rank sends to the `fan` ranks of the next node that follow its own place, counting round. */
static PetscErrorCode CreateFanPlan(const Ring *ring, Strategy strategy, int fan, Plan **plan)
{
  const Topology   *topology  = ring->port.topology;
  const PetscMPIInt next_size = NodeSize(topology, ring->next), previous_size = NodeSize(topology, ring->previous);
  const PetscMPIInt size = topology->node_size, place = topology->node_rank, most = PetscMax(next_size, previous_size);
  PetscMPIInt      *targets, *sources, target_count = 0, source_count = 0;
  PetscInt         *offsets;
  Port              port;

  PetscFunctionBegin;
  PetscCall(PetscMalloc3(most, &targets, most, &sources, most + 1, &offsets));
  for (PetscMPIInt other = 0; other <= most; other++) {
    offsets[other] = other;
    if (other < next_size && (other + next_size - place % next_size) % next_size < fan)
      targets[target_count++] = NodeMember(topology, ring->next, other);
    if (other < previous_size && (place + size - other % size) % size < fan)
      sources[source_count++] = NodeMember(topology, ring->previous, other);
  }
  PetscCall(PortOpen(ring->port.comm, topology, &port));
  const Graph graph = {{target_count, targets, offsets, NULL}, {source_count, sources, offsets, NULL}};
  if (strategy == STRATEGY_STANDARD) PetscCall(PlanCreateStandard(&port, &graph, plan));
  else PetscCall(PlanCreateRelayed(&port, &graph, strategy, PETSC_MPI_INT_MAX, NULL, plan));
  PetscCall(PetscFree3(targets, sources, offsets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunBenchmarks(Ring *ring, double seconds[])
{
  double batches[BATCHES][BENCHMARK_COUNT];

  PetscFunctionBegin;
  PetscCall(CreateFanPlan(ring, STRATEGY_STANDARD, 1, &ring->plans[BENCHMARK_SINGLE]));
  for (Benchmark benchmark = BENCHMARK_STANDARD; benchmark < BENCHMARK_COUNT; benchmark++)
    PetscCall(CreateFanPlan(ring, (Strategy)(STRATEGY_STANDARD + benchmark - BENCHMARK_STANDARD), FAN,
                            &ring->plans[benchmark]));
  for (int batch = 0; batch < BATCHES; batch++) {
    for (Benchmark benchmark = 0; benchmark < BENCHMARK_COUNT; benchmark++) {
      const int rounds = benchmark == BENCHMARK_LARGE || benchmark == BENCHMARK_NODE_LARGE ? 1 : ROUNDS;

      PetscCallMPI(MPI_Barrier(ring->port.comm));
      const double start = MPI_Wtime();
      for (int round = 0; round < rounds; round++) PetscCall(RunRound(ring, benchmark));
      batches[batch][benchmark] = (MPI_Wtime() - start) / rounds;
    }
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, batches, BATCHES * BENCHMARK_COUNT, MPI_DOUBLE, MPI_MAX, ring->port.comm));
  for (Benchmark benchmark = 0; benchmark < BENCHMARK_COUNT; benchmark++) {
    seconds[benchmark] = batches[0][benchmark];
    for (int batch = 1; batch < BATCHES; batch++)
      seconds[benchmark] = PetscMin(seconds[benchmark], batches[batch][benchmark]);
    PetscCall(PlanDestroy(&ring->plans[benchmark]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With a floor, in case noise made the larger benchmark the faster. */
static double Excess(double larger, double smaller)
{
  return PetscMax(larger - smaller, larger / FAN);
}

PetscErrorCode ModelMeasure(const Port *port, Model *model)
{
  const Topology *topology = port->topology;
  const double    ranks = (double)topology->size / topology->node_count, fan = PetscMin(ranks, FAN);
  Ring            ring = {.next     = (topology->node + 1) % topology->node_count,
                          .previous = (topology->node + topology->node_count - 1) % topology->node_count};
  double          times[BENCHMARK_COUNT], *costs = model->costs;

  PetscFunctionBegin;
  PetscCall(PortOpen(port->comm, topology, &ring.port));
  PetscCall(PetscCalloc2(LARGE_BYTES, &ring.sent, LARGE_BYTES, &ring.received));
  PetscCall(RunBenchmarks(&ring, times));
  PetscCall(PetscFree2(ring.sent, ring.received));

  costs[COST_MESSAGE] = Excess(times[BENCHMARK_BURST], times[BENCHMARK_ONE]) / (FAN - 1);
  costs[COST_NODE_MESSAGE] =
      Excess(times[BENCHMARK_STANDARD], times[BENCHMARK_SINGLE]) / (PetscMax(fan - 1, 1) * ranks);
  costs[COST_LATENCY] =
      PetscMax(times[BENCHMARK_SINGLE] - PetscMax(costs[COST_MESSAGE], ranks * costs[COST_NODE_MESSAGE]), 0);
  costs[COST_BYTE] = Excess(times[BENCHMARK_LARGE], times[BENCHMARK_ONE]) / LARGE_BYTES;

  costs[COST_NODE_BYTE] = Excess(times[BENCHMARK_NODE_LARGE], times[BENCHMARK_SINGLE]) / LARGE_BYTES / ranks;
  costs[COST_COPY_BYTE] = times[BENCHMARK_COPY] / LARGE_BYTES / ranks;
  /* What each relayed benchmark took beyond its messages. Three-step ends with two-step's hand-over. */
  costs[COST_TWOSTEP] = costs[COST_THREESTEP] = 0;
  const double twostep                        = times[BENCHMARK_TWOSTEP] -
                         ModelPredict(model, STRATEGY_TWOSTEP, (Traffic){.messages = 1, .node_messages = ranks});
  const double threestep = times[BENCHMARK_THREESTEP] -
                           ModelPredict(model, STRATEGY_THREESTEP, (Traffic){.messages = 1, .node_messages = 1});
  costs[COST_TWOSTEP]   = PetscMax(twostep, 0);
  costs[COST_THREESTEP] = PetscMax(threestep, costs[COST_TWOSTEP]);
  PetscFunctionReturn(PETSC_SUCCESS);
}
