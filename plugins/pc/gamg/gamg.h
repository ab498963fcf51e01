/* Faster phases for the set-up of PETSc's smoothed aggregation, which build the same hierarchy. */
#pragma once

#include <petscpc.h>

#include "amg/tentative.h"

/* gamg.c. Runs PETSc's set-up, with our phases on the levels that they cover. */
PetscErrorCode PCGAMGSetUpWithOurPhases(PC pc, PetscErrorCode (*set_up)(PC));
PetscErrorCode PCGAMGSetUpClassical(PC pc, PetscErrorCode (*set_up)(PC));

typedef struct {
  PetscInt  aggressive_levels, aggressive_distance, smoothing_steps;
  PetscBool squares_graph, orders_by_degree, filters_in_place, symmetrizes;
} GamgSettings;

/* gamg_settings.c. `covered` is false if an option asks for something that only PETSc's phases do. */
PetscErrorCode GamgReadSettings(PC pc, PetscErrorCode (*set_from_options)(PC, OptionItems), GamgSettings *settings,
                                bool *covered);

/* gamg_graph.c. Collective. The graph has no values of use, and may be A itself. It is NULL unless it is symmetric,
   with an edge from each vertex to itself, or none at all. */
PetscErrorCode GamgCreateGraph(Mat A, PetscReal threshold, PetscBool symmetrizes, Mat *graph);
PetscErrorCode MatGetDistributedGraph(Mat graph, DistributedGraph *view);

/* gamg_aggregates.c. Collective. */
PetscErrorCode GamgAggregate(Mat graph, const GamgSettings *settings, PetscInt level, Aggregates *aggregates);
/* Collective. With no near null space, P has one zero for each point that lies in an aggregate. */
PetscErrorCode GamgCreateTentative(Mat graph, const Aggregates *aggregates, const NearNullSpace *fine, Mat *P,
                                   PetscReal **coarse_vectors);

/* gamg_smooth.c. Collective. The spectrum is that of A under Jacobi. The second replaces P, or leaves *done false. */
PetscErrorCode GamgEstimateSpectrum(PC pc, Mat A, PetscReal *smallest, PetscReal *largest);
PetscErrorCode GamgSmooth(Mat A, PetscReal largest, PetscInt steps, Mat *P, bool *done);

/* For the files that include pcgamgimpl.h. */
#define GamgOf(pc) ((PC_GAMG *)((PC_MG *)(pc)->data)->innerctx)
