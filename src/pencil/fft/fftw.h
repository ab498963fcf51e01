/* A copy of FFTW of our own, in PETSc's precision. The program's FFTW will not do: MKL's functions of the same names
   may have taken its place, fftw_cleanup() ruins all its plans, and our planning would change its wisdom. */
#pragma once

#include <fftw3.h>
#include <pthread.h>

#ifdef NODEAWARE_SINGLE
  #define FFTW(name) fftwf_##name
#else
  #define FFTW(name) fftw_##name
#endif

/* The copy has its own C library too, so no FILE passes to it, and its strings go back to its own free(). */
#define FFTW_FUNCTIONS(X)                                                                                              \
  X(plan_guru64_dft)                                                                                                   \
  X(plan_guru64_dft_r2c)                                                                                               \
  X(plan_guru64_dft_c2r)                                                                                               \
  X(plan_guru64_r2r)                                                                                                   \
  X(execute_dft)                                                                                                       \
  X(execute_dft_r2c)                                                                                                   \
  X(execute_dft_c2r)                                                                                                   \
  X(execute_r2r)                                                                                                       \
  X(destroy_plan)                                                                                                      \
  X(import_wisdom_from_filename)                                                                                       \
  X(import_wisdom_from_string)                                                                                         \
  X(export_wisdom_to_filename)                                                                                         \
  X(export_wisdom_to_string)

typedef struct {
#define FFTW_MEMBER(name) __typeof__(FFTW(name)) *(name);
  FFTW_FUNCTIONS(FFTW_MEMBER)
  void (*free_string)(void *);
} Fftw;

/* Set by LinesCheckAvailable(). */
extern const Fftw *fftw;

/* Only the execute functions may run on several threads at once. No MPI call belongs in the statement. */
extern pthread_mutex_t planner_lock;
#define WithPlanner(...)                                                                                               \
  do {                                                                                                                 \
    (void)pthread_mutex_lock(&planner_lock);                                                                           \
    __VA_ARGS__;                                                                                                       \
    (void)pthread_mutex_unlock(&planner_lock);                                                                         \
  } while (0)
