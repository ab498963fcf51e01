/*
  Measures the model's parameters in a few rounds, in which every node sends to the next. A rank talks only to the ranks
  at its own place in the two neighbouring nodes, since a first message to a rank may cost more than all the rest.
*/
#include "exchange/model.h"
#include "exchange/plan.h"
#include "node/wait.h"

enum {
  FAN         = 8,         /* messages of a rank in a burst */
  LARGE_BYTES = 128 << 10, /* long enough that its time is mostly bandwidth, short enough to be brief */
  ROUNDS      = 2,         /* in a batch; the nodes keep each other in step */
  BATCHES     = 2          /* the faster counts, since the first connects the ranks, and noise only adds time */
};

/* Messages come from the first rank of each node, or from all. */
typedef enum {
  BENCHMARK_ONE,
  BENCHMARK_BURST,
  BENCHMARK_LARGE,
  BENCHMARK_NODE_ONE,
  BENCHMARK_NODE_BURST,
  BENCHMARK_NODE_LARGE,
  BENCHMARK_COPY,
  BENCHMARK_HANDOVER, /* all ranks of a node tell each other something */
  BENCHMARK_COUNT
} Benchmark;

typedef struct {
  Port        port;
  PetscMPIInt next, previous; /* nodes */
  char       *sent, *received;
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

static PetscErrorCode HandOver(const Topology *topology)
{
  PetscInt count;
  int     *all;

  PetscCall(NodeGather(topology, &topology->rank, 1, sizeof(topology->rank), &all, &count));
  return PetscFree(all);
}

static PetscErrorCode RunRound(const Ring *ring, Benchmark benchmark)
{
  const Benchmark kind = benchmark % BENCHMARK_NODE_ONE;

  if (benchmark == BENCHMARK_HANDOVER) return HandOver(ring->port.topology);
  if (benchmark == BENCHMARK_COPY) return PetscMemcpy(ring->received, ring->sent, LARGE_BYTES);
  return SendMessages(ring, benchmark == kind ? 1 : PETSC_MPI_INT_MAX, kind == BENCHMARK_BURST ? FAN : 1,
                      kind == BENCHMARK_LARGE ? LARGE_BYTES : 8);
}

/* The mean over the nodes' first ranks, which take part in all. */
static PetscErrorCode RunBenchmarks(const Ring *ring, double seconds[])
{
  const Topology *topology = ring->port.topology;
  double          batches[BATCHES][BENCHMARK_COUNT];

  PetscFunctionBegin;
  for (int batch = 0; batch < BATCHES; batch++) {
    for (Benchmark benchmark = 0; benchmark < BENCHMARK_COUNT; benchmark++) {
      const int rounds = benchmark == BENCHMARK_LARGE || benchmark == BENCHMARK_NODE_LARGE ? 1 : ROUNDS;

      PetscCall(HandOver(topology));
      const double start = MPI_Wtime();
      for (int round = 0; round < rounds; round++) PetscCall(RunRound(ring, benchmark));
      if (benchmark >= BENCHMARK_NODE_ONE && benchmark <= BENCHMARK_NODE_LARGE) PetscCall(HandOver(topology));
      batches[batch][benchmark] = topology->node_rank ? 0 : (MPI_Wtime() - start) / rounds / topology->node_count;
    }
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, batches, BATCHES * BENCHMARK_COUNT, MPI_DOUBLE, MPI_SUM, ring->port.comm));
  for (Benchmark benchmark = 0; benchmark < BENCHMARK_COUNT; benchmark++) {
    seconds[benchmark] = batches[0][benchmark];
    for (int batch = 1; batch < BATCHES; batch++)
      seconds[benchmark] = PetscMin(seconds[benchmark], batches[batch][benchmark]);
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
  const double    ranks    = (double)topology->size / topology->node_count;
  Ring            ring     = {.next     = (topology->node + 1) % topology->node_count,
                              .previous = (topology->node + topology->node_count - 1) % topology->node_count};
  double          times[BENCHMARK_COUNT], *costs = model->costs;

  PetscFunctionBegin;
  PetscCall(NodePrepareSums(port->comm));
  PetscCall(PortOpen(port->comm, topology, &ring.port));
  PetscCall(PetscCalloc2(LARGE_BYTES, &ring.sent, LARGE_BYTES, &ring.received));
  PetscCall(RunBenchmarks(&ring, times));
  PetscCall(PetscFree2(ring.sent, ring.received));

  /* A burst to one rank shares some of its work, and single messages of all ranks are hard to tell from the latency. */
  const double one = times[BENCHMARK_ONE], node_one = times[BENCHMARK_NODE_ONE], round_trip = 2 * one;
  const double in_burst = Excess(times[BENCHMARK_NODE_BURST], node_one) / (FAN - 1) / ranks;
  const double singly   = (node_one - one - times[BENCHMARK_HANDOVER] / ROUNDS) / PetscMax(ranks - 1, 1);
  /* Where ranks share a core, one rank's wait is the others' time to work. */
  const double gather = times[BENCHMARK_HANDOVER] / PetscMax(topology->ranks_a_core, 1);

  costs[COST_MESSAGE]      = Excess(times[BENCHMARK_BURST], one) / (FAN - 1);
  costs[COST_LATENCY]      = PetscMax(one - costs[COST_MESSAGE], 0);
  costs[COST_BYTE]         = Excess(times[BENCHMARK_LARGE], one + round_trip) / LARGE_BYTES;
  costs[COST_NODE_MESSAGE] = PetscMax(in_burst, singly);
  costs[COST_NODE_BYTE]    = Excess(times[BENCHMARK_NODE_LARGE], node_one + round_trip) / LARGE_BYTES / ranks;
  costs[COST_COPY_BYTE]    = times[BENCHMARK_COPY] / LARGE_BYTES / ranks;
  costs[COST_TWOSTEP]      = LEAST_GATHER * gather;
  costs[COST_THREESTEP]    = costs[COST_TWOSTEP] + gather;
  PetscFunctionReturn(PETSC_SUCCESS);
}
