/* The tuning cache: a line with the version, then a line "KEY ROWS BACKEND" for each problem. Rank 0 handles it. */
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pencil/tune/tuning.h"

static const char header[] = "nodeaware pencil tuning 1\n";

enum {
  LINE_BYTES = CACHE_KEY_BYTES + 64
};

static void AppendNumbers(char key[], const char name[], int count, const PetscInt values[])
{
  for (int i = 0; i < count; i++)
    (void)snprintf(key + strlen(key), CACHE_KEY_BYTES - strlen(key), "%s%" PetscInt_FMT, i ? "," : name, values[i]);
}

void CacheKey(const Decomposition *decomposition, const TuneSettings *settings, unsigned allowed_backends,
              PetscMPIInt ranks, const Topology *topology, char key[CACHE_KEY_BYTES])
{
  const PetscReal *weights = settings->weights;
  uint64_t         layout  = 0xcbf29ce484222325; /* FNV-1a, over each rank's node */

  for (PetscMPIInt rank = 0; topology && rank < ranks; rank++)
    layout = (layout ^ (uint64_t)topology->node_of[rank]) * 0x100000001b3;
  (void)snprintf(key, CACHE_KEY_BYTES, "%s/ranks=%d/nodes=%016llx/scalar=%zu/backends=%u/weights=%g,%g,%g,%g",
                 settings->target == TUNE_HALOS ? "halos" : "transposes", ranks, (unsigned long long)layout,
                 sizeof(PetscScalar), allowed_backends, (double)weights[0], (double)weights[1], (double)weights[2],
                 (double)weights[3]);
  AppendNumbers(key, "/size=", 3, decomposition->size);
  AppendNumbers(key, "/dof=", 1, &decomposition->dof);
  AppendNumbers(key, "/grid=", 2, decomposition->grid);
  AppendNumbers(key, "/cut=", 2, (PetscInt[]){decomposition->column_major, decomposition->remainder_last});
  AppendNumbers(key, ",", 3, decomposition->distributed_size);
  for (int alignment = 0; alignment < 3; alignment++)
    AppendNumbers(key, alignment ? "," : "/order=", 3, decomposition->order[alignment]);
  AppendNumbers(key, "/padding=", 3, decomposition->padding);
  AppendNumbers(key, "/halo=", 3, decomposition->halo_width);
  AppendNumbers(key, ",", 3, decomposition->periodic);
  AppendNumbers(key, ",", 2, (PetscInt[]){decomposition->corners, decomposition->ghosted});
}

static void Warn(const char path[], const char problem[])
{
  (void)fprintf(stderr, "nodeaware: warning: the tuning cache %s %s.\n", path, problem);
}

/* Leaves *file after the header, or NULL if there is nothing to read. Gives false for a file that is not ours. */
static bool Open(const char path[], FILE **file)
{
  char        line[sizeof(header)];
  struct stat status;

  *file = NULL;
  if (stat(path, &status)) return true;
  if (!S_ISREG(status.st_mode)) return false;
  if (!status.st_size) return true;
  *file = fopen(path, "r");
  if (*file && fgets(line, sizeof(line), *file) && !strcmp(line, header)) return true;
  if (*file) (void)fclose(*file);
  *file = NULL;
  return false;
}

static bool Parse(const char line[], Candidate *entry)
{
  const char *space = strchr(line, ' ');
  char       *end;

  if (!space || (strncmp(line, "transposes/", 11) != 0 && strncmp(line, "halos/", 6) != 0)) return false;
  const long rows = strtol(space, &end, 10);
  if (rows < 1 || rows > PETSC_MPI_INT_MAX || *end++ != ' ') return false;
  for (Backend backend = BACKEND_SHARED; backend < BACKEND_COUNT; backend++) {
    const size_t length = strlen(move_backends[backend].name);

    *entry = (Candidate){.rows = (PetscInt)rows, .backend = backend};
    if (!strncmp(end, move_backends[backend].name, length) && !strcmp(end + length, "\n")) return true;
  }
  return false;
}

static bool HasKey(const char line[], const char key[])
{
  return !strncmp(line, key, strlen(key)) && line[strlen(key)] == ' ';
}

static PetscInt FindWinner(const char path[], const char key[], PetscInt count, const Candidate candidates[])
{
  char      line[LINE_BYTES];
  FILE     *file;
  Candidate entry;
  PetscInt  winner  = -1;
  bool      damaged = false;

  if (!Open(path, &file)) Warn(path, "is unreadable, or not one of this version; it is ignored and left as it is");
  while (file && fgets(line, sizeof(line), file)) {
    if (!Parse(line, &entry)) damaged = true;
    else if (HasKey(line, key)) {
      for (PetscInt i = 0; i < count; i++)
        if (candidates[i].rows == entry.rows && candidates[i].backend == entry.backend) winner = i;
      damaged |= winner < 0;
    }
  }
  if (file) (void)fclose(file);
  if (damaged) Warn(path, "has damaged lines, which are ignored");
  return winner;
}

PetscErrorCode CacheFind(MPI_Comm comm, const char path[], const char key[], PetscInt count,
                         const Candidate candidates[], PetscInt *winner)
{
  PetscMPIInt rank;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  *winner = rank == 0 && path[0] ? FindWinner(path, key, count, candidates) : -1;
  PetscCallMPI(MPI_Bcast(winner, 1, MPIU_INT, 0, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The old file may be NULL. */
static bool WriteEntries(FILE *file, FILE *old, const char key[], Candidate winner)
{
  char      line[LINE_BYTES];
  Candidate entry;

  (void)fputs(header, file);
  while (old && fgets(line, sizeof(line), old))
    if (Parse(line, &entry) && !HasKey(line, key)) (void)fputs(line, file);
  (void)fprintf(file, "%s %" PetscInt_FMT " %s\n", key, winner.rows, move_backends[winner.backend].name);
  return !fflush(file) && !ferror(file) && !(old && ferror(old)) && !fsync(fileno(file));
}

/* Through a new file and a renaming, so that a reader never sees half of it. */
PetscErrorCode CacheStore(MPI_Comm comm, const char path[], const char key[], Candidate winner)
{
  char        host[64] = "", temporary[PETSC_MAX_PATH_LEN + 128];
  PetscMPIInt rank;
  FILE       *old;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  if (rank || !path[0] || !Open(path, &old)) PetscFunctionReturn(PETSC_SUCCESS);
  (void)gethostname(host, sizeof(host) - 1);
  (void)snprintf(temporary, sizeof(temporary), "%s.%s.%ld", path, host, syscall(SYS_gettid));
  FILE *file    = fopen(temporary, "wx");
  bool  written = file && WriteEntries(file, old, key, winner);
  if (old) (void)fclose(old);
  if (file && fclose(file)) written = false;
  if (written && !rename(temporary, path)) PetscFunctionReturn(PETSC_SUCCESS);
  if (file) (void)unlink(temporary);
  Warn(path, "cannot be written");
  PetscFunctionReturn(PETSC_SUCCESS);
}
