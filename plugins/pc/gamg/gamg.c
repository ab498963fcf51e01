/*
  Puts our phases into GAMG's table for the time of its set-up. On a level that they cover, PETSc's graph and coarsening
  phases run on a single vertex, which leaves its coarsener as -ksp_view should show it.
*/
#include "pc/gamg/gamg.h"

#if GAMG_RULES_ARE_KNOWN
  #include <dlfcn.h>
  #include <petsc/private/pcgamgimpl.h>

  #include "mat/distdiagimpl.h"

/* GAMG points at its table, so ours leads to the rest. */
typedef struct {
  struct _PCGAMGOps  ops;
  struct _PCGAMGOps *stock;
  void              *set_up;
  GamgSettings       settings;
  bool               covers_settings, covers_level;
  Mat                graph; /* of the level in hand, if that is covered */
} Phases;

/* And so not the program's own. */
static bool PhasesArePetscs(const Phases *phases)
{
  void   *functions[] = {(void *)phases->stock->creategraph, (void *)phases->stock->coarsen,
                         (void *)phases->stock->prolongator, (void *)phases->stock->optprolongator};
  Dl_info petsc, found;

  if (!dladdr(phases->set_up, &petsc)) return false;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(functions); i++)
    if (!dladdr(functions[i], &found) || found.dli_fbase != petsc.dli_fbase) return false;
  return true;
}

static PetscErrorCode CoversLevel(PC pc, Mat A, Phases *phases, bool *covers)
{
  const PC_GAMG   *gamg   = GamgOf(pc);
  const AijParent *parent = MatDistDiagBase(A);

  PetscFunctionBegin;
  *covers = false;
  if (!MatDistDiagContext(A)) PetscFunctionReturn(PETSC_SUCCESS);
  if (!gamg->current_level && TentativeIsAvailable() && PhasesArePetscs(phases))
    PetscCall(GamgReadSettings(pc, phases->stock->setfromoptions, &phases->settings, &phases->covers_settings));
  int everywhere = phases->covers_settings && !gamg->use_aggs_in_asm && !gamg->asm_hem_aggs &&
                   gamg->data_cell_cols > 0 && A->assembled && A->rmap->N == A->cmap->N && A->rmap->n == A->cmap->n &&
                   !(phases->settings.filters_in_place && gamg->threshold[gamg->current_level] >= 0) &&
                   MatIsPlainAij(A, parent) && MatHasAijOperation(A, parent, creategraph);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)A)));
  *covers = everywhere;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateGraph(PC pc, Mat A, Mat *graph)
{
  const PC_GAMG *gamg   = GamgOf(pc);
  Phases        *phases = (Phases *)gamg->ops;
  Mat            single;

  PetscFunctionBegin;
  PetscCall(CoversLevel(pc, A, phases, &phases->covers_level));
  PetscCall(PetscLogEventBegin(petsc_gamg_setup_events[GAMG_GRAPH], 0, 0, 0, 0));
  if (phases->covers_level)
    PetscCall(GamgCreateGraph(A, gamg->threshold[gamg->current_level], phases->settings.symmetrizes, &phases->graph));
  PetscCall(PetscLogEventEnd(petsc_gamg_setup_events[GAMG_GRAPH], 0, 0, 0, 0));
  if (MatDistDiagContext(A))
    PetscCall(PetscInfo(A, "%s aggregates level %" PetscInt_FMT "\n", phases->graph ? "nodeaware" : "PETSc",
                        gamg->current_level));
  if (!phases->graph) PetscFunctionReturn(phases->stock->creategraph(pc, A, graph));
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, 1, 1, 1, NULL, &single));
  PetscCall(MatSetValue(single, 0, 0, 1, INSERT_VALUES));
  PetscCall(MatAssembleLocally(single));
  PetscCall(phases->stock->creategraph(pc, single, graph));
  PetscCall(MatDestroy(&single));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The coarse near null space takes the place of the fine one. */
static PetscErrorCode Interpolate(PC_GAMG *gamg, Mat A, Mat graph, const Aggregates *aggregates, Mat *P)
{
  NearNullSpace fine = {.point_count = graph->rmap->n, .vector_count = gamg->data_cell_cols, .vectors = gamg->data};
  PetscReal    *coarse;

  PetscFunctionBegin;
  PetscCall(MatGetBlockSize(A, &fine.point_size));
  PetscCall(GamgCreateTentative(graph, aggregates, &fine, P, &coarse));
  PetscCall(PetscFree(gamg->data));
  gamg->data           = coarse;
  gamg->data_cell_rows = fine.vector_count;
  gamg->data_sz        = aggregates->layout->n * fine.vector_count * fine.vector_count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateProlongator(PC pc, Mat A, PetscCoarsenData *lists, Mat *P)
{
  PC_GAMG   *gamg   = GamgOf(pc);
  Phases    *phases = (Phases *)gamg->ops;
  Aggregates aggregates;

  PetscFunctionBegin;
  if (!phases->graph) PetscFunctionReturn(phases->stock->prolongator(pc, A, lists, P));
  PetscCall(PetscLogEventBegin(petsc_gamg_setup_events[GAMG_MIS], 0, 0, 0, 0));
  PetscCall(GamgAggregate(phases->graph, &phases->settings, gamg->current_level, &aggregates));
  PetscCall(PetscLogEventEnd(petsc_gamg_setup_events[GAMG_MIS], 0, 0, 0, 0));
  PetscCall(PetscLogEventBegin(petsc_gamg_setup_events[GAMG_PROL], 0, 0, 0, 0));
  *P = NULL;
  if (aggregates.layout->N) PetscCall(Interpolate(gamg, A, phases->graph, &aggregates, P));
  PetscCall(PetscLogEventEnd(petsc_gamg_setup_events[GAMG_PROL], 0, 0, 0, 0));
  PetscCall(AggregatesDestroy(&aggregates));
  PetscCall(MatDestroy(&phases->graph));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Where PETSc's phase must run after all, it is spared a second estimate. */
static PetscErrorCode SmoothProlongator(PC pc, Mat A, Mat *P)
{
  PC_MG          *mg      = pc->data;
  PC_GAMG        *gamg    = GamgOf(pc);
  Phases         *phases  = (Phases *)gamg->ops;
  const PetscReal given[] = {gamg->emin, gamg->emax};
  bool            done    = false;

  PetscFunctionBegin;
  if (!phases->covers_level || phases->settings.smoothing_steps <= 0 || GamgFiltersProlongator(gamg))
    PetscFunctionReturn(phases->stock->optprolongator(pc, A, P));
  PetscCall(PetscLogEventBegin(petsc_gamg_setup_events[GAMG_OPT], 0, 0, 0, 0));
  if (gamg->emax <= 0) PetscCall(GamgEstimateSpectrum(pc, A, &gamg->emin, &gamg->emax));
  mg->min_eigen_DinvA[gamg->current_level] = gamg->use_sa_esteig ? gamg->emin : 0;
  mg->max_eigen_DinvA[gamg->current_level] = gamg->use_sa_esteig ? gamg->emax : 0;
  if (gamg->emax > 0) PetscCall(GamgSmooth(A, gamg->emax, phases->settings.smoothing_steps, P, &done));
  PetscCall(PetscLogEventEnd(petsc_gamg_setup_events[GAMG_OPT], 0, 0, 0, 0));
  PetscCall(PetscInfo(A, "%s smooths level %" PetscInt_FMT "\n", done ? "nodeaware" : "PETSc", gamg->current_level));
  const PetscErrorCode status = done ? PETSC_SUCCESS : phases->stock->optprolongator(pc, A, P);
  gamg->emin                  = given[0];
  gamg->emax                  = given[1];
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCGAMGSetUpWithOurPhases(PC pc, PetscErrorCode (*set_up)(PC))
{
  PC_GAMG *gamg   = GamgOf(pc);
  Phases   phases = {.ops = *gamg->ops, .stock = gamg->ops, .set_up = (void *)set_up};

  PetscFunctionBegin;
  if (!gamg->gamg_type_name || strcmp(gamg->gamg_type_name, PCGAMGAGG) != 0) PetscFunctionReturn(set_up(pc));
  phases.ops.creategraph      = CreateGraph;
  phases.ops.prolongator      = CreateProlongator;
  phases.ops.optprolongator   = SmoothProlongator;
  gamg->ops                   = &phases.ops;
  const PetscErrorCode status = set_up(pc);
  gamg->ops                   = phases.stock;
  PetscCall(MatDestroy(&phases.graph));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}
#else
PetscErrorCode PCGAMGSetUpWithOurPhases(PC pc, PetscErrorCode (*set_up)(PC))
{
  return set_up(pc);
}
#endif
