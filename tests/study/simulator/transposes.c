/* A pencil's transposes from x to y and from y to z: MoveCreate() plans them, and their messages are replayed empty. */
#include "messages.h"
#include "pencil/grid/decomposition.h"
#include "pencil/transpose/aggregated.h"
#include "ranks.h"
#include "studies.h"

typedef struct {
  Backend backend;
  Layout *from, *to;
  double  seconds, messages, bytes, planning_seconds;
} Transpose;

STAND_IN(PetscErrorCode, TopologyGet, MPI_Comm comm, Topology **topology)
{
  *topology = self->topology;
  return PETSC_SUCCESS;
}

/* The planner only asks whether there is one. */
STAND_IN(PetscErrorCode, TopologyGetHeap, Topology *topology, Heap **heap)
{
  *heap = (Heap *)topology;
  return PETSC_SUCCESS;
}

STAND_IN(Window *, HeapWindow, Heap *heap)
{
  return NULL;
}

STAND_IN(PetscErrorCode, RendezvousPlan, MPI_Comm comm, PetscInt owned_count, RendezvousEnd owned[],
         PetscInt used_count, RendezvousEnd used[], Rendezvous *rendezvous)
{
  return PETSC_SUCCESS;
}

static size_t Bytes(int64_t points)
{
  return (size_t)points * sizeof(PetscScalar);
}

/* Every rank of the node learns that the others have come this far. */
static void MeetOnNode(void)
{
  const Topology *topology = self->topology;
  void *const    *ranks    = RankShare(SCOPE_NODE, self) + NodeMember(topology, topology->node, 0);
  double          latest   = 0;

  for (PetscMPIInt peer = 0; peer < topology->node_size; peer++)
    latest = PetscMax(latest, ((const Rank *)ranks[peer])->clock);
  RankBarrier(SCOPE_NODE);
  RankRead(latest);
}

static PetscErrorCode PostPieces(const Move *move)
{
  PetscFunctionBegin;
  for (PetscInt i = 0; i < move->receives.message_count; i++)
    PetscCall(RankReceive(NULL, move->receives.pieces[i].rank, 0));
  for (PetscInt i = 0; i < move->sends.message_count; i++)
    PetscCall(RankSend(NULL, Bytes(move->sends.pieces[i].packed.points), move->sends.pieces[i].rank, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A message's type points into the owners' arrays, and MPI copies the parts through its own buffers. */
static PetscErrorCode PostAggregates(const RelayPlan *plan, bool incoming, double *bytes)
{
  PetscFunctionBegin;
  for (PetscInt i = 0; i < plan->count; i++) {
    const AggregatedMessage *message = &plan->messages[i];
    int64_t                  points  = 0;

    for (PetscInt part = 0; part < message->part_count; part++)
      points += plan->parts[message->first_part + part].points;
    self->clock += (double)message->part_count * machine.read;
    *bytes += (double)Bytes(points);
    if (!incoming) RankCopy((double)Bytes(points));
    PetscCall(incoming ? RankReceive(NULL, message->far_relay, 0)
                       : RankSend(NULL, Bytes(points), message->far_relay, 0));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Replay(const Move *move)
{
  const RelayPlan *plans    = move->backend->joins_nodes ? move->data : NULL;
  double           bytes[2] = {0, 0};

  PetscFunctionBegin;
  RankCopy((double)Bytes(move->sends.message_points));
  if (!plans) PetscCall(PostPieces(move));
  MeetOnNode();
  for (int incoming = 1; plans && incoming >= 0; incoming--)
    PetscCall(PostAggregates(&plans[incoming], incoming, &bytes[incoming]));
  PetscCall(RankWaitAll());
  RankCopy(bytes[1]);
  if (plans) MeetOnNode();
  self->clock += (double)(move->receives.count - move->receives.message_count) * machine.read;
  RankCopy((double)Bytes(move->to.points));
  MeetOnNode();
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunTranspose(void *context)
{
  Transpose *transpose = context;
  Move      *move;

  PetscFunctionBegin;
  PetscCall(MoveCreate(self->port.comm, transpose->backend, &host_memory, 1, transpose->from, transpose->to, &move));
  RankBarrier(SCOPE_ALL);
  transpose->planning_seconds += self->seconds / self->topology->size;
  self->is_timed = true;
  PetscCall(Replay(move));
  transpose->seconds = PetscMax(transpose->seconds, self->clock);
  transpose->messages += self->messages;
  transpose->bytes += self->bytes;
  PetscCall(MoveDestroy(&move));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ChooseGrid(void *context)
{
  Decomposition *decomposition = context;

  if (self->topology->rank) return PETSC_SUCCESS;
  decomposition->grid[0] = GridDefaultRows(decomposition, self->topology->size, self->topology);
  decomposition->grid[1] = self->topology->size / decomposition->grid[0];
  return PETSC_SUCCESS;
}

static PetscErrorCode StudyGrid(const Decomposition *decomposition, PetscMPIInt ranks)
{
  const Backend backends[] = {BACKEND_SHARED, BACKEND_AGGREGATED};

  PetscFunctionBegin;
  for (int alignment = 0; alignment < 2; alignment++) {
    for (int i = 0; i < 2; i++) {
      Transpose transpose = {.backend = backends[i]};

      PetscCall(PencilLayouts(decomposition, alignment, &transpose.from));
      PetscCall(PencilLayouts(decomposition, alignment + 1, &transpose.to));
      PetscCall(RanksRun(ranks, RunTranspose, &transpose));
      PetscCall(PetscPrintf(PETSC_COMM_SELF, "%d,%d,%s,%s,%.0f,%.0f,%.3f,%.0f\n", ranks, (int)decomposition->grid[0],
                            alignment ? "yz" : "xy", move_backends[backends[i]].name, transpose.messages,
                            transpose.bytes, 1e6 * transpose.seconds, 1e6 * transpose.planning_seconds));
      PetscCall(PetscFree(transpose.from));
      PetscCall(PetscFree(transpose.to));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode StudyTransposes(PetscInt size, PetscInt count, const PetscInt ranks[])
{
  PetscFunctionBegin;
  PetscCall(PetscPrintf(PETSC_COMM_SELF, "ranks,grid_rows,axes,backend,messages,bytes,time,planning\n"));
  for (PetscInt i = 0; i < count; i++) {
    Decomposition decomposition = DecompositionDefault();

    for (int axis = 0; axis < 3; axis++) decomposition.size[axis] = size;
    PetscCall(RanksRun((PetscMPIInt)ranks[i], ChooseGrid, &decomposition));
    PetscCall(StudyGrid(&decomposition, (PetscMPIInt)ranks[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
