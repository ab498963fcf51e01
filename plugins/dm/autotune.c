/* Chooses what the settings leave free: by rule, from the cache, or by timing real transposes or halos. */
#include "base/list.h"
#include "base/log.h"
#include "dm/pencilimpl.h"

/* A shorter timing is mostly the skew of the barrier before it. */
#define MIN_TIMING_SECONDS 1e-3

enum {
  MAX_REPEATS = 100
};

/* One candidate while it is timed. */
typedef struct {
  MPI_Comm       comm;
  PetscMPIInt    ranks;
  PencilSettings settings;
  bool           shares_fields;
  PencilGrid    *grid;
  WorkArray      fields[2];
} Benchmark;

static void Apply(Candidate candidate, PetscMPIInt ranks, PencilSettings *settings)
{
  settings->decomposition.grid[0]                                                         = candidate.rows;
  settings->decomposition.grid[1]                                                         = ranks / candidate.rows;
  *(settings->tuning.target == TUNE_HALOS ? &settings->halo_backend : &settings->backend) = candidate.backend;
}

static PetscErrorCode CreateBenchmark(Benchmark *bench, Candidate candidate)
{
  PencilSettings *settings = &bench->settings;
  const bool      halos    = settings->tuning.target == TUNE_HALOS;
  const Memory   *memory   = settings->ops->space->memory;
  int64_t         points   = 1;

  PetscFunctionBegin;
  Apply(candidate, bench->ranks, settings);
  PetscCall(PencilGridCreate(bench->comm, &settings->decomposition, settings->backend, settings->halo_backend,
                             settings->ops, &bench->grid));
  for (int alignment = 0; alignment < 3; alignment++)
    points = PetscMax(points, (halos ? bench->grid->ghosted : bench->grid->layouts)[alignment].points);
  const size_t count = (size_t)(points * settings->decomposition.dof);
  for (int i = 0; i < 2; i++) {
    PetscCall(memory->reserve(&bench->fields[i], bench->shares_fields ? bench->grid->heap : NULL, count));
    /* Pages that were never written would all be one page of zeros, in cache. */
    PetscCall(memory->assign(count, bench->fields[i].values, NULL, false));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyBenchmark(Benchmark *bench)
{
  for (int i = 0; i < 2; i++) PetscCall(WorkArrayFree(&bench->fields[i]));
  return PencilGridRelease(&bench->grid);
}

/* The halo of an alignment, or one of the transposes XY, YZ, ZY and YX. */
static PetscErrorCode RunOperation(Benchmark *bench, int operation)
{
  PetscScalar *const fields[] = {bench->fields[0].values, bench->fields[1].values};

  if (bench->settings.tuning.target == TUNE_HALOS) {
    const SFCall call = {SF_BROADCAST, bench->grid->point, fields[0], fields[1], MPI_REPLACE};
    Scatter     *halo;

    PetscCall(PencilGridGetHalo(bench->grid, (GhostKind){operation, ALL_AXES, false}, &halo));
    PetscCall(ScatterRun(halo, call));
  } else {
    const int alignments[TUNE_OPERATIONS + 1] = {0, 1, 2, 1, 0};
    Move     *move;

    PetscCall(PencilGridGetTranspose(bench->grid, alignments[operation], alignments[operation + 1], &move));
    PetscCall(PencilGridMove(bench->grid, move, (Field){&move->from, fields[operation % 2]},
                             (Field){&move->to, fields[1 - operation % 2]}));
  }
  /* The clock must not stop while a device is still at work. */
  return bench->settings.ops->space->memory->wait();
}

/* The weighted time of the operations, each on its slowest rank. Adapts the repeats for the next timing. */
static PetscErrorCode TimeOperations(Benchmark *bench, int repeats[], PetscReal *total)
{
  const TuneSettings *tuning                   = &bench->settings.tuning;
  double              seconds[TUNE_OPERATIONS] = {0};

  PetscFunctionBegin;
  for (int operation = 0; operation < TUNE_OPERATIONS; operation++) {
    if (tuning->weights[operation] == 0) continue;
    PetscCallMPI(MPI_Barrier(bench->comm));
    const double start = MPI_Wtime();
    for (int i = 0; i < repeats[operation]; i++) PetscCall(RunOperation(bench, operation));
    seconds[operation] = (MPI_Wtime() - start) / repeats[operation];
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, seconds, TUNE_OPERATIONS, MPI_DOUBLE, MPI_MAX, bench->comm));
  *total = 0;
  for (int operation = 0; operation < TUNE_OPERATIONS; operation++) {
    *total += tuning->weights[operation] * (PetscReal)seconds[operation];
    repeats[operation] = seconds[operation] * MAX_REPEATS > MIN_TIMING_SECONDS
                             ? 1 + (int)(MIN_TIMING_SECONDS / seconds[operation])
                             : MAX_REPEATS;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeCandidate(Benchmark *bench, double best, Candidate *candidate)
{
  const TuneSettings *tuning                   = &bench->settings.tuning;
  int                 repeats[TUNE_OPERATIONS] = {1, 1, 1, 1};
  PetscReal          *times, fastest = PETSC_MAX_REAL;
  PetscInt            count = 0;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(tuning->timings, &times));
  PetscCall(CreateBenchmark(bench, *candidate));
  for (PetscInt i = 0; i < tuning->warmups; i++) PetscCall(TimeOperations(bench, repeats, times));
  do {
    PetscCall(TimeOperations(bench, repeats, &times[count]));
    fastest = PetscMin(fastest, times[count]);
  } while (++count < tuning->timings && (double)(fastest / tuning->cutoff) <= best);
  PetscCall(DestroyBenchmark(bench));
  PetscCall(PetscSortReal(count, times));
  candidate->seconds = (double)times[(count - 1) / 2];
  candidate->timings = count;
  PetscCall(PetscFree(times));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckEffort(MPI_Comm comm, const TuneSettings *tuning)
{
  PetscReal sum = 0;

  PetscFunctionBegin;
  PetscCheck(tuning->warmups >= 0 && tuning->warmups <= TUNE_MAX_RUNS, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "-dm_pencil_autotune_warmups must be from 0 to %d", TUNE_MAX_RUNS);
  PetscCheck(tuning->timings > 0 && tuning->timings <= TUNE_MAX_RUNS, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "-dm_pencil_autotune_trials must be from 1 to %d", TUNE_MAX_RUNS);
  PetscCheck(tuning->cutoff >= 1, comm, PETSC_ERR_ARG_OUTOFRANGE, "-dm_pencil_autotune_cutoff must be at least 1");
  for (int i = 0; i < (tuning->target == TUNE_HALOS ? 3 : TUNE_OPERATIONS); i++) {
    PetscCheck(tuning->weights[i] >= 0, comm, PETSC_ERR_ARG_OUTOFRANGE,
               "-dm_pencil_autotune_weights must not be negative");
    sum += tuning->weights[i];
  }
  PetscCheck(sum > 0 && sum < PETSC_MAX_REAL, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "-dm_pencil_autotune_weights must be finite, and not all 0");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A bit for each back end. Relays in a halo need the program's promise, as in any scatter. */
static PetscErrorCode FindAllowedBackends(DM dm, const PencilSettings *settings, const Topology *topology,
                                          unsigned *allowed)
{
  const bool       halos   = settings->tuning.target == TUNE_HALOS;
  const Backend    fixed   = halos ? settings->halo_backend : settings->backend;
  ExchangeSettings scatter = default_exchange_settings;

  PetscFunctionBegin;
  PetscCall(SFEngineReadOptions((PetscObject)dm, NULL, &scatter));
  *allowed = fixed == BACKEND_AUTO ? 0 : 1U << fixed;
  for (int i = BACKEND_AUTO + 1; fixed == BACKEND_AUTO && i < BACKEND_COUNT; i++) {
    const MoveBackend *backend   = &move_backends[i];
    DeviceTransport    transport = {.kind = TRANSPORT_STAGED};

    if (backend->joins_nodes && (!topology || topology->node_count == 1)) continue;
    /* A halo is never split, so such a back end would repeat another. */
    if (halos && (backend->split_bytes || (backend->joins_nodes && !scatter.relay))) continue;
    if (settings->ops->device)
      PetscCall(DeviceTransportOpen(PetscObjectComm((PetscObject)dm), backend->transport, &transport));
    if (transport.kind == backend->transport) *allowed |= 1U << i;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The default process grid comes first, so that it sets the pace for the early exits. */
static PetscErrorCode ListCandidates(const Decomposition *decomposition, PetscMPIInt ranks, PetscInt default_rows,
                                     unsigned allowed, PetscInt *count, Candidate **candidates)
{
  PetscFunctionBegin;
  for (PetscInt i = 0; i < ranks; i++) {
    const PetscInt rows = (default_rows - 1 + i) % ranks + 1;

    for (Backend backend = BACKEND_SHARED; GridIsAllowed(decomposition, ranks, rows) && backend < BACKEND_COUNT;
         backend++)
      if (allowed >> backend & 1) ListAppend(*candidates, *count, (Candidate){.rows = rows, .backend = backend});
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ViewFromOptions(PetscObject dm, PetscMPIInt ranks, PetscInt count, const Candidate candidates[],
                                      PetscInt winner)
{
  PetscViewer viewer;
  PetscBool   wanted;

  PetscFunctionBegin;
  PetscCall(
      PetscOptionsCreateViewer(dm->comm, dm->options, dm->prefix, "-dm_pencil_autotune_view", &viewer, NULL, &wanted));
  if (!wanted) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscViewerASCIIPrintf(viewer, "%-13s %-17s %9s %6s\n", "process grid", "back end", "seconds", "trials"));
  for (PetscInt i = 0; i < count; i++) {
    const Candidate *candidate = &candidates[i];

    if (!candidate->timings && i != winner) continue;
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "%5" PetscInt_FMT " x %-5" PetscInt_FMT " %-17s %9.3e %6" PetscInt_FMT "%s\n", candidate->rows,
        ranks / candidate->rows, move_backends[candidate->backend].name, candidate->seconds, candidate->timings,
        i != winner          ? ""
        : candidate->timings ? "  chosen"
                             : "  chosen, from the cache"));
  }
  PetscCall(PetscViewerDestroy(&viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void MakeKey(const PencilSettings *settings, unsigned allowed, PetscMPIInt ranks, const Topology *topology,
                    char key[CACHE_KEY_BYTES])
{
  CacheKey(&settings->decomposition, &settings->tuning, allowed, ranks, topology, key);
  if (settings->ops->device)
    (void)snprintf(key + strlen(key), CACHE_KEY_BYTES - strlen(key), "/executor=%s", settings->ops->device->name);
}

static PetscErrorCode Tune(DM dm, PetscMPIInt ranks, const Topology *topology, PetscInt default_rows,
                           PencilSettings *settings)
{
  const MPI_Comm comm       = PetscObjectComm((PetscObject)dm);
  Benchmark      bench      = {comm, ranks, *settings, .shares_fields = !strcmp(dm->vectype, VECPENCIL)};
  TuneSettings  *tuning     = &bench.settings.tuning;
  Candidate     *candidates = NULL;
  PetscInt       count      = 0, winner;
  unsigned       allowed    = 0;
  char           key[CACHE_KEY_BYTES];

  PetscFunctionBegin;
  if (tuning->target == TUNE_HALOS) tuning->weights[TUNE_OPERATIONS - 1] = 0;
  PetscCall(FindAllowedBackends(dm, settings, topology, &allowed));
  PetscCall(ListCandidates(&settings->decomposition, ranks, default_rows, allowed, &count, &candidates));
  PetscCheck(candidates, comm, PETSC_ERR_PLIB, "No process grid is allowed");
  MakeKey(&bench.settings, allowed, ranks, topology, key);
  PetscCall(CacheFind(comm, tuning->cache, key, count, candidates, &winner));
  /* A choice that was saved by a build without NVSHMEM still holds. */
  const unsigned without_nvshmem = allowed & ~(1U << BACKEND_NVSHMEM | 1U << BACKEND_NVSHMEM_PIPELINED);
  if (winner < 0 && without_nvshmem && without_nvshmem != allowed) {
    char older_key[CACHE_KEY_BYTES];

    MakeKey(&bench.settings, without_nvshmem, ranks, topology, older_key);
    PetscCall(CacheFind(comm, tuning->cache, older_key, count, candidates, &winner));
  }
  if (winner < 0) {
    PetscCall(PetscLogEventBegin(nodeaware_events.pencil_tune, dm, 0, 0, 0));
    winner = 0;
    /* The times are the same on all ranks, and so is the winner. */
    for (PetscInt i = 0; i < count; i++) {
      PetscCall(TimeCandidate(&bench, i ? candidates[winner].seconds : (double)PETSC_MAX_REAL, &candidates[i]));
      if (candidates[i].seconds < candidates[winner].seconds) winner = i;
    }
    PetscCall(PetscLogEventEnd(nodeaware_events.pencil_tune, dm, 0, 0, 0));
    PetscCall(CacheStore(comm, tuning->cache, key, candidates[winner]));
  }
  PetscCall(ViewFromOptions((PetscObject)dm, ranks, count, candidates, winner));
  Apply(candidates[winner], ranks, settings);
  PetscCall(PetscFree(candidates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckAgreement(MPI_Comm comm, const PencilSettings *settings)
{
  const TuneSettings *tuning = &settings->tuning;
  const double mine[] = {settings->backend,       settings->halo_backend, tuning->target,     (double)tuning->warmups,
                         (double)tuning->timings, tuning->cutoff,         tuning->weights[0], tuning->weights[1],
                         tuning->weights[2],      tuning->weights[3]};

  return CheckSameOnAllRanks(comm, mine, sizeof(mine), "The ranks gave a pencil DM different back ends or tuning");
}

PetscErrorCode DMPencilDecide(DM dm, PencilSettings *settings)
{
  const MPI_Comm comm     = PetscObjectComm((PetscObject)dm);
  Topology      *topology = NULL;
  PetscMPIInt    ranks;

  PetscFunctionBegin;
  PetscCall(CheckAgreement(comm, settings));
  PetscCall(CheckEffort(comm, &settings->tuning));
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  if (ranks > 1) PetscCall(TopologyGet(comm, &topology));
  const PetscInt rows = GridDefaultRows(&settings->decomposition, ranks, topology);
  if (settings->tuning.target != TUNE_NOTHING) PetscCall(Tune(dm, ranks, topology, rows, settings));
  else {
    settings->decomposition.grid[0] = rows;
    settings->decomposition.grid[1] = ranks / rows;
  }
  PetscCall(PetscInfo(dm, "Process grid %" PetscInt_FMT " x %" PetscInt_FMT "; back ends %s and %s\n",
                      settings->decomposition.grid[0], settings->decomposition.grid[1],
                      move_backends[settings->backend].name, move_backends[settings->halo_backend].name));
  PetscFunctionReturn(PETSC_SUCCESS);
}
