/* The settings of PCGAMGAGG have no getters, and their struct is not installed. So they are read as a GUI would. */
#include <petsc/private/pcimpl.h>

#include "pc/gamg/gamg.h"

/* The coarsener has options alone, under several prefixes. The others show matrices that our phases do not form. */
static PetscErrorCode HasUncoveredOption(bool *has)
{
  const char *parts[] = {"mat_coarsen_",      "misk_aggregation_view",
                         "graph_view",        "view_initial_prolongation",
                         "view_prolongation", "-mat_view "};
  char       *options;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetAll(NULL, &options));
  *has = false;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(parts); i++) *has |= strcasestr(options, parts[i]) != NULL;
  PetscCall(PetscFree(options));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool CopySetting(const OptionItemsData *items, const char name[], size_t bytes, void *value)
{
  for (PetscOptionItem item = items->next; item; item = item->next) {
    if (strcmp(item->option, name) != 0) continue;
    memcpy(value, item->data, bytes);
    return true;
  }
  return false;
}

#define COPY_SETTING(name, field) CopySetting(&items, name, sizeof(settings->field), &settings->field)

PetscErrorCode GamgReadSettings(PC pc, PetscErrorCode (*set_from_options)(PC, OptionItems), GamgSettings *settings,
                                bool *covered)
{
  /* While the count is 0, each option is listed with its value. With an empty database, none changes. */
  struct _n_PetscOptionItem head          = {0}; /* some versions cannot start the list */
  OptionItemsData           items         = {.comm = PETSC_COMM_SELF, .next = &head};
  bool                      has_uncovered = false;

  PetscFunctionBegin;
  PetscCall(PetscOptionsCreate(&items.options));
  PetscCall(set_from_options(pc, &items));
  items.next = head.next;
  *covered   = COPY_SETTING("-pc_gamg_aggressive_coarsening", aggressive_levels) &&
             COPY_SETTING("-pc_gamg_agg_nsmooths", smoothing_steps) &&
             COPY_SETTING("-pc_gamg_aggressive_mis_k", aggressive_distance) &&
             COPY_SETTING("-pc_gamg_aggressive_square_graph", squares_graph) &&
             COPY_SETTING("-pc_gamg_mis_k_minimum_degree_ordering", orders_by_degree) &&
             COPY_SETTING("-pc_gamg_low_memory_threshold_filter", filters_in_place) &&
             COPY_SETTING("-pc_gamg_graph_symmetrize", symmetrizes);
  items.count = 1; /* or PETSc would prompt for new values */
  PetscCall(PetscOptionsEnd_Private(&items));
  PetscCall(PetscOptionsDestroy(&items.options));
  PetscCall(HasUncoveredOption(&has_uncovered));
  /* PETSc refuses other distances. */
  *covered = *covered && !has_uncovered && settings->aggressive_distance > 0 && settings->aggressive_distance < 5;
  PetscFunctionReturn(PETSC_SUCCESS);
}
