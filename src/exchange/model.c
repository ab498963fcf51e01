#include "exchange/model.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/list.h"
#include "base/log.h"
#include "node/wait.h"

#define FILE_HEADER "# nodeaware cost model 1"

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

static PetscErrorCode ReadOptions(MPI_Comm comm, Model *model, char path[PETSC_MAX_PATH_LEN], bool *gives_all)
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
    *gives_all &= given;
  }
  PetscCall(PetscOptionsString("-nodeaware_model_file", "A file that keeps the measured parameters", NULL, "", path,
                               PETSC_MAX_PATH_LEN, NULL));
  PetscOptionsEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives whether the file is still to be written. Options come before it. */
static bool LoadFile(const char path[], Model *model)
{
  struct stat status;
  Model       stored = {0};
  char        word[64], number[64], *end;

  if (stat(path, &status) || (S_ISREG(status.st_mode) && !status.st_size)) return true;
  FILE *file = S_ISREG(status.st_mode) ? fopen(path, "r") : NULL;
  /* An editor may put a byte-order mark first. */
  const char *header   = file && fgets(word, sizeof(word), file) ? strstr(word, FILE_HEADER) : NULL;
  bool        is_sound = header && isspace((unsigned char)header[strlen(FILE_HEADER)]);
  for (Cost cost = 0; is_sound && cost < COST_COUNT; cost++) {
    is_sound = fscanf(file, "%63s %63s", word, number) == 2 && !strcmp(word, parameters[cost].option);
    if (is_sound) stored.costs[cost] = strtod(number, &end);
    is_sound = is_sound && !*end && stored.costs[cost] >= 0 && stored.costs[cost] < PETSC_MAX_REAL;
  }
  if (file) (void)fclose(file);
  for (Cost cost = 0; is_sound && cost < COST_COUNT; cost++)
    if (model->costs[cost] < 0) model->costs[cost] = stored.costs[cost];
  if (!is_sound)
    (void)fprintf(stderr, "nodeaware: warning: %s is no cost model of this version; it is ignored and left as it is.\n",
                  path);
  return false;
}

static void StoreFile(const char path[], const Model *model)
{
  FILE *file       = fopen(path, "w");
  bool  is_written = file && fputs(FILE_HEADER "\n", file) >= 0;

  for (Cost cost = 0; is_written && cost < COST_COUNT; cost++)
    is_written = fprintf(file, "%s %.3g\n", parameters[cost].option, model->costs[cost]) > 0;
  if ((file && fclose(file)) || !is_written)
    (void)fprintf(stderr, "nodeaware: warning: the cost model %s cannot be written.\n", path);
}

static PetscErrorCode Agree(const Port *port)
{
  char        path[PETSC_MAX_PATH_LEN] = "";
  double      largest[COST_COUNT + 1];
  Model       measured = {0};
  bool        complete = true, is_given = true;
  MPI_Request request;

  PetscFunctionBegin;
  if (!agreed_count) {
    for (Cost cost = 0; cost < COST_COUNT; cost++) known.costs[cost] = -1;
    PetscCall(PetscRegisterFinalize(Forget));
  }
  PetscCall(ReadOptions(port->comm, &known, path, &is_given));
  const bool stores = path[0] && port->topology->rank == 0 && LoadFile(path, &known);
  PetscCall(PetscArraycpy(largest, known.costs, COST_COUNT));
  largest[COST_COUNT] = is_given;
  PetscCallMPI(MPI_Iallreduce(MPI_IN_PLACE, largest, COST_COUNT + 1, MPI_DOUBLE, MPI_MAX, port->comm, &request));
  PetscCall(WaitAll(port->topology, PLANNING_RELAYS, 1, &request));
  PetscCall(PetscArraycpy(known.costs, largest, COST_COUNT));
  known.is_given = largest[COST_COUNT] > 0;
  for (Cost cost = 0; cost < COST_COUNT; cost++) complete &= known.costs[cost] >= 0;
  if (!complete) {
    PetscCall(PetscLogEventBegin(nodeaware_events.measure, 0, 0, 0, 0));
    PetscCall(ModelMeasure(port, &measured));
    PetscCall(PetscLogEventEnd(nodeaware_events.measure, 0, 0, 0, 0));
  }
  if (stores && !complete) StoreFile(path, &measured);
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
