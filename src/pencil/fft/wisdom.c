/* FFTW's plans, kept in a file of FFTW's own format. Rank 0 handles the file. */
#include "pencil/fft/lines.h"

#ifdef NODEAWARE_FFTW
  #include <sys/stat.h>
  #include <unistd.h>

  #include "pencil/fft/fftw.h"

/* FFTW aborts on a plan whose first three numbers overflow its fields of 20, 20 and 9 bits. It refuses other damage. */
static bool FlagsFit(const char path[])
{
  const unsigned long largest[] = {0xfffff, 0xfffff, 0x1ff};
  FILE               *file      = fopen(path, "r");
  bool                fits      = file != NULL;
  char                word[16], *end;

  /* The first bracket opens the header. */
  for (int next, brackets = 0, place = 0; fits && (next = getc(file)) != EOF;) {
    if (next == '(') {
      brackets = PetscMin(brackets + 1, 2);
      place    = 0;
    } else if (next == '#' && brackets > 1 && place < 3) {
      fits = fscanf(file, "x%15[^ \n)]", word) == 1 && strtoul(word, &end, 16) <= largest[place++] && !*end;
    }
  }
  if (file) (void)fclose(file);
  return fits;
}

PetscErrorCode WisdomLoad(MPI_Comm comm, const char path[], bool *may_store)
{
  struct stat status;
  PetscMPIInt rank;
  int         length = 0; /* negative for a bad file */
  char       *text   = NULL;

  PetscFunctionBegin;
  *may_store = false;
  if (!path[0]) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  if (rank == 0 && !stat(path, &status) && (status.st_size || !S_ISREG(status.st_mode))) {
    if (S_ISREG(status.st_mode) && FlagsFit(path))
      WithPlanner(text = fftw->import_wisdom_from_filename(path) ? fftw->export_wisdom_to_string() : NULL);
    length = text ? (int)strlen(text) + 1 : -1;
    if (!text)
      (void)fprintf(stderr, "nodeaware: warning: %s is no wisdom of this FFTW; it is ignored and left as it is.\n",
                    path);
  }
  PetscCallMPI(MPI_Bcast(&length, 1, MPI_INT, 0, comm));
  *may_store = length >= 0;
  if (rank && length > 0) text = malloc((size_t)length);
  const int outcome = length > 0 ? MPI_Bcast(text, length, MPI_CHAR, 0, comm) : MPI_SUCCESS;
  if (rank && text) WithPlanner((void)fftw->import_wisdom_from_string(text));
  (rank ? free : fftw->free_string)(text);
  PetscCallMPI(outcome);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Write(const char path[])
{
  char temporary[PETSC_MAX_PATH_LEN + 32];

  (void)snprintf(temporary, sizeof(temporary), "%s.%ld", path, (long)getpid());
  if (fftw->export_wisdom_to_filename(temporary) && !rename(temporary, path)) return;
  (void)unlink(temporary);
  (void)fprintf(stderr, "nodeaware: warning: the wisdom file %s cannot be written.\n", path);
}

/* The ranks may have planned different blocks, so their wisdom is merged along a tree. */
PetscErrorCode WisdomStore(MPI_Comm comm, const char path[])
{
  PetscMPIInt rank, size, tag;
  int64_t     step = 1;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(PetscCommGetNewTag(comm, &tag));
  for (; !(rank & step) && step < size; step *= 2) {
    MPI_Status status;
    int        length;
    char      *text;

    if (rank + step >= size) continue;
    PetscCallMPI(MPI_Probe((int)(rank + step), tag, comm, &status));
    PetscCallMPI(MPI_Get_count(&status, MPI_CHAR, &length));
    PetscCall(PetscCalloc1(length + 1, &text));
    PetscCallMPI(MPI_Recv(text, length, MPI_CHAR, (int)(rank + step), tag, comm, MPI_STATUS_IGNORE));
    WithPlanner((void)fftw->import_wisdom_from_string(text));
    PetscCall(PetscFree(text));
  }
  if (rank == 0) WithPlanner(Write(path));
  else {
    char *text;

    WithPlanner(text = fftw->export_wisdom_to_string());
    const int length = text ? (int)strlen(text) : 0,
              status = MPI_Send(text, length, MPI_CHAR, (int)(rank - step), tag, comm);

    fftw->free_string(text);
    PetscCallMPI(status);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
#else
PetscErrorCode WisdomLoad(MPI_Comm comm, const char path[], bool *may_store)
{
  return LinesCheckAvailable(comm);
}

PetscErrorCode WisdomStore(MPI_Comm comm, const char path[])
{
  return LinesCheckAvailable(comm);
}
#endif
