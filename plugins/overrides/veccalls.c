/*
  A ghosted vector, or one around the program's own array, passes by the constructors in PETSc's list.
  So the process's calls of the functions that make them come here.
*/
#include "base/rebind.h"
#include "overrides/overrides.h"
#include "vec/vecdevice.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists come with theirs. */
#define AROUND(function, parameters, arguments, vector)                                                                \
  static PetscErrorCode(*stock_##function) parameters;                                                                 \
  static PetscErrorCode Around_##function parameters                                                                   \
  {                                                                                                                    \
    PetscCall(stock_##function arguments);                                                                             \
    return VecUseHostKernels(vector);                                                                                  \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
AROUND(VecCreateSeqWithArray, (MPI_Comm comm, PetscInt bs, PetscInt n, const PetscScalar array[], Vec *v),
       (comm, bs, n, array, v), *v)
AROUND(VecCreateMPIWithArray, (MPI_Comm comm, PetscInt bs, PetscInt n, PetscInt N, const PetscScalar array[], Vec *v),
       (comm, bs, n, N, array, v), *v)
AROUND(VecCreateGhost, (MPI_Comm comm, PetscInt n, PetscInt N, PetscInt count, const PetscInt ghosts[], Vec *v),
       (comm, n, N, count, ghosts, v), *v)
AROUND(VecCreateGhostWithArray,
       (MPI_Comm comm, PetscInt n, PetscInt N, PetscInt count, const PetscInt ghosts[], const PetscScalar array[],
        Vec *v),
       (comm, n, N, count, ghosts, array, v), *v)
AROUND(VecCreateGhostBlock,
       (MPI_Comm comm, PetscInt bs, PetscInt n, PetscInt N, PetscInt count, const PetscInt ghosts[], Vec *v),
       (comm, bs, n, N, count, ghosts, v), *v)
AROUND(VecCreateGhostBlockWithArray,
       (MPI_Comm comm, PetscInt bs, PetscInt n, PetscInt N, PetscInt count, const PetscInt ghosts[],
        const PetscScalar array[], Vec *v),
       (comm, bs, n, N, count, ghosts, array, v), *v)
AROUND(VecMPISetGhost, (Vec v, PetscInt count, const PetscInt ghosts[]), (v, count, ghosts), v)
/* clang-format on */

#define REDIRECT(function)                                                                                             \
  {                                                                                                                    \
    #function, (AnyFunction)Around_##function, &stock_##function                                                       \
  }

PetscErrorCode RedirectVecCalls(void)
{
  static const Redirection calls[] = {REDIRECT(VecCreateSeqWithArray), REDIRECT(VecCreateMPIWithArray),
                                      REDIRECT(VecCreateGhost),        REDIRECT(VecCreateGhostWithArray),
                                      REDIRECT(VecCreateGhostBlock),   REDIRECT(VecCreateGhostBlockWithArray),
                                      REDIRECT(VecMPISetGhost)};
  static Redirections      all     = {calls, PETSC_STATIC_ARRAY_LENGTH(calls), 0};

  RedirectFunctions(&all);
  return PETSC_SUCCESS;
}
