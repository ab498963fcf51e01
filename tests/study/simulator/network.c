/*
  A node's adapter serves its messages in the order of their posting, a few flows at a time. A message takes at least the
  link's time for one, which limits the rate of short ones. Links have no latency of their own, so that flows follow
  each other without a gap. It is added on arrival.
*/
#include "network.h"

#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/host.h>
#include <unistd.h>

enum {
  LANES       = 4,    /* flows of one adapter at once, so that one busy target does not hold up the others */
  FLOW_BYTES  = 4096, /* waiting messages for one node share a flow up to this size, which keeps SimGrid fast */
  LOOK_AHEAD  = 256,  /* how far down the queue those are sought */
  STACK_KIB   = 64,
  NAME_LENGTH = 32
};

/* SimGrid's clock only grows, and has a fixed precision. So its second stands for a microsecond. */
#define TIME_SCALE 1e6

typedef struct {
  sg_host_t host;
  Message **next, **end;
  double    idle_from; /* when its last flow ended */
} Adapter;

static Adapter *adapters;
static PetscInt adapter_count;
static double   origin; /* SimGrid's time for a rank's time of 0 */

static PetscErrorCode DestroyAdapters(void)
{
  return PetscFree(adapters);
}

static PetscErrorCode WritePlatform(FILE *file, int leaves)
{
  return PetscFPrintf(PETSC_COMM_SELF, file,
                      "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
                      "<platform version=\"4.1\">\n<cluster id=\"tree\" prefix=\"node\" suffix=\"\" radical=\"0-%d\" "
                      "speed=\"1Gf\" bw=\"%fBps\" lat=\"0s\" sharing_policy=\"SPLITDUPLEX\" topology=\"FAT_TREE\" "
                      "topo_parameters=\"2;%d,%d;1,%d;1,1\"/>\n</platform>\n",
                      leaves * (int)machine.leaf_nodes - 1, (double)machine.bandwidth / TIME_SCALE,
                      (int)machine.leaf_nodes, leaves, (int)machine.spines);
}

PetscErrorCode NetworkCreate(PetscInt node_count)
{
  /* CM02 is plain fair sharing, without the corrections for TCP. */
  char *words[] = {"study",
                   "--log=root.thres:warning",
                   "--cfg=network/model:CM02",
                   "--cfg=network/crosstraffic:0",
                   "--cfg=surf/precision:1e-5",
                   "--cfg=contexts/guard-size:0",
                   NULL};
  int   count   = (int)(sizeof(words) / sizeof(*words)) - 1;
  char  path[PETSC_MAX_PATH_LEN], name[NAME_LENGTH];

  PetscFunctionBegin;
  PetscCall(
      PetscSNPrintf(path, sizeof(path), "%s/platform-XXXXXX.xml", getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir));
  FILE *file = fdopen(mkstemps(path, (int)strlen(".xml")), "w");
  PetscCheck(file, PETSC_COMM_SELF, PETSC_ERR_FILE_OPEN, "Cannot write %s", path);
  PetscCall(WritePlatform(file, (int)((node_count + machine.leaf_nodes - 1) / machine.leaf_nodes)));
  PetscCheck(!fclose(file), PETSC_COMM_SELF, PETSC_ERR_FILE_WRITE, "Cannot write %s", path);
  simgrid_init(&count, words);
  simgrid_load_platform(path);
  unlink(path);
  PetscCall(PetscCalloc1(node_count, &adapters));
  adapter_count = node_count;
  PetscCall(PetscRegisterFinalize(DestroyAdapters));
  for (int node = 0; node < node_count; node++) {
    PetscCall(PetscSNPrintf(name, sizeof(name), "node%d", node));
    adapters[node].host = sg_host_by_name(name);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void NetworkRestart(void)
{
  for (PetscInt node = 0; node < adapter_count; node++) adapters[node].idle_from = 0;
}

static double WireLatency(void)
{
  return machine.latency - 2 * machine.overhead;
}

static double ReadyTime(const Message *message)
{
  return message->posted + ((double)message->bytes > machine.eager_bytes ? 2 * machine.latency : 0);
}

static double WireBytes(const Message *message)
{
  return PetscMax((double)message->bytes, machine.bandwidth / machine.node_rate);
}

static PetscInt NodeOf(PetscMPIInt rank)
{
  return rank / machine.node_size;
}

static double Now(void)
{
  return (simgrid_get_clock() - origin) / TIME_SCALE;
}

/* Moves the messages of the next flow to the head of the queue, takes them off it, and gives their bytes. */
static double TakeFlow(Adapter *adapter)
{
  Message    **first = adapter->next++;
  const double now   = Now();
  double       bytes = WireBytes(*first);

  for (Message **other = adapter->next; other < adapter->end && other < first + LOOK_AHEAD; other++) {
    Message *message = *other;

    if (ReadyTime(message) > now) break;
    if (NodeOf(message->to) != NodeOf((*first)->to)) continue;
    if (bytes + WireBytes(message) > FLOW_BYTES) break;
    bytes += WireBytes(message);
    memmove(adapter->next + 1, adapter->next, (size_t)(other - adapter->next) * sizeof(Message *));
    *adapter->next++ = message;
  }
  return bytes;
}

static void RunLane(int argc, char **argv)
{
  Adapter *adapter = sg_actor_self_get_data();

  if (adapter->idle_from > Now()) sg_actor_sleep_for((adapter->idle_from - Now()) * TIME_SCALE);
  while (adapter->next < adapter->end) {
    Message    **first = adapter->next;
    const double bytes = TakeFlow(adapter);
    Message    **end   = adapter->next;

    if (ReadyTime(*first) > Now()) sg_actor_sleep_for((ReadyTime(*first) - Now()) * TIME_SCALE);
    sg_host_sendto(adapter->host, adapters[NodeOf((*first)->to)].host, bytes);
    adapter->idle_from = Now();
    for (; first < end; first++) (*first)->arrived = Now() + WireLatency();
  }
}

static int CompareMessages(const void *first, const void *second)
{
  const Message *left = *(Message *const *)first, *right = *(Message *const *)second;

  if (NodeOf(left->from) != NodeOf(right->from)) return left->from - right->from;
  if (ReadyTime(left) != ReadyTime(right)) return ReadyTime(left) < ReadyTime(right) ? -1 : 1;
  return (left > right) - (left < right);
}

PetscErrorCode NetworkDeliver(PetscInt count, Message messages[])
{
  Message **queue;
  double    earliest = PETSC_MAX_REAL;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count, &queue));
  for (PetscInt i = 0; i < count; i++) {
    queue[i] = &messages[i];
    earliest = PetscMin(earliest, messages[i].posted);
  }
  qsort(queue, (size_t)count, sizeof(Message *), CompareMessages);
  origin = simgrid_get_clock() - earliest * TIME_SCALE;
  for (PetscInt first = 0, end = 0; first < count; first = end) {
    Adapter *adapter = &adapters[NodeOf(queue[first]->from)];

    while (end < count && NodeOf(queue[end]->from) == NodeOf(queue[first]->from)) end++;
    adapter->next = queue + first;
    adapter->end  = queue + end;
    for (PetscInt lane = 0; lane < PetscMin(LANES, end - first); lane++) {
      sg_actor_t actor = sg_actor_init("lane", adapter->host);

      sg_actor_set_data(actor, adapter);
      sg_actor_set_stacksize(actor, STACK_KIB);
      sg_actor_start(actor, RunLane, 0, NULL);
    }
  }
  simgrid_run();
  PetscCall(PetscFree(queue));
  PetscFunctionReturn(PETSC_SUCCESS);
}
