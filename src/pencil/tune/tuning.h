/* The settings and candidates of the tuning, and the file that remembers its choices. */
#pragma once

#include "pencil/grid/decomposition.h"
#include "pencil/transpose/backends.h"

typedef enum {
  TUNE_NOTHING,
  TUNE_TRANSPOSES,
  TUNE_HALOS
} TuneTarget;

enum {
  TUNE_OPERATIONS = 4,
  TUNE_MAX_RUNS   = 10000,
  CACHE_KEY_BYTES = 768
};

typedef struct {
  TuneTarget target;
  PetscInt   warmups, timings;
  PetscReal  weights[TUNE_OPERATIONS]; /* of the transposes XY, YZ, ZY and YX, or of the halos of X, Y and Z */
  PetscReal  cutoff;                   /* a candidate this many times slower than the best is not timed again */
  char       cache[PETSC_MAX_PATH_LEN];
} TuneSettings;

typedef struct {
  PetscInt rows;
  Backend  backend;
  double   seconds;
  PetscInt timings; /* that it got */
} Candidate;

/* The key tells the problem, what is left free, and the layout of the nodes. The topology may be NULL. */
void CacheKey(const Decomposition *decomposition, const TuneSettings *settings, unsigned allowed_backends,
              PetscMPIInt ranks, const Topology *topology, char key[CACHE_KEY_BYTES]);
/* Collective. Gives -1 unless the file names one of the candidates. A bad file gets a warning, never an error. */
PetscErrorCode CacheFind(MPI_Comm comm, const char path[], const char key[], PetscInt count,
                         const Candidate candidates[], PetscInt *winner);
PetscErrorCode CacheStore(MPI_Comm comm, const char path[], const char key[], Candidate winner);
