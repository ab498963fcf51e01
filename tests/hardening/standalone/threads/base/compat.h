/* Stands in for PETSc and MPI, so that the node's flag protocols run unchanged on threads, under ThreadSanitizer.
   The real ones are not safe for threads, and their locks would order accesses that only the flags may order. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Gives the relaxed order at the one place that the command line names. */
memory_order OrderAt(memory_order order, const char file[], int line);
#define memory_order_acquire OrderAt(memory_order_acquire, __FILE__, __LINE__)
#define memory_order_release OrderAt(memory_order_release, __FILE__, __LINE__)

typedef int    PetscErrorCode, PetscInt, PetscMPIInt;
typedef long   PetscInt64;
typedef double PetscReal;

#define Require(condition) ((condition) ? (void)0 : (printf("not true: %s\n", #condition), exit(EXIT_FAILURE)))

#define PETSC_SUCCESS                   0
#define PetscDefined(name)              0
#define PetscMin(a, b)                  ((a) < (b) ? (a) : (b))
#define PetscFunctionBegin              (void)0
#define PetscFunctionReturn(code)       return code
#define PetscCall(call)                 Require((call) == 0)
#define PetscCallMPI(call)              Require((call) == 0)
#define PetscCheck(condition, ...)      Require(condition)
#define PetscInfo(...)                  0
#define PetscRegisterFinalize(function) ((void)(function), 0)
#define PetscNew(result)                (!(*(result) = calloc(1, sizeof(**(result)))))
#define PetscMalloc1(count, result)     (!(*(result) = malloc((size_t)(count) * sizeof(**(result)))))
#define PetscRealloc(bytes, pointer)    (!(*(pointer) = realloc(*(pointer), bytes)))
#define PetscFree(pointer)              (free(pointer), (pointer) = NULL, 0)
#define PetscArraycpy(to, from, count)  (!memcpy(to, from, (size_t)(count) * sizeof(*(to))))

typedef struct Group   *MPI_Comm;
typedef struct Receipt *MPI_Request;
typedef size_t          MPI_Datatype; /* its bytes */
typedef int             MPI_Group, MPI_Errhandler;

enum {
  MPI_SUCCESS,
  MPI_UNDEFINED,
  MPI_MIN,  /* of int */
  MPIU_SUM, /* of PetscReal */
  MPI_ERRORS_RETURN
};

#define MPI_INT             sizeof(int)
#define MPIU_REAL           sizeof(PetscReal)
#define MPI_COMM_NULL       NULL
#define MPI_REQUEST_NULL    NULL
#define MPI_IN_PLACE        NULL
#define MPI_STATUS_IGNORE   NULL
#define MPI_STATUSES_IGNORE NULL

#define MPI_Comm_get_errhandler(comm, handler) (*(handler) = 0)
#define MPI_Comm_set_errhandler(comm, handler) ((void)(handler), 0)
#define MPI_Errhandler_free(handler)           0
#define MPI_Comm_free(comm)                    0

int MPI_Testall(int count, MPI_Request requests[], int *done, void *statuses);
int MPI_Test(MPI_Request *request, int *done, void *status);
int MPI_Allreduce(const void *in_place, void *values, int count, MPI_Datatype type, int operation, MPI_Comm comm);
int MPI_Iallreduce(const void *in_place, void *values, int count, MPI_Datatype type, int operation, MPI_Comm comm,
                   MPI_Request *request);
int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm *result);
