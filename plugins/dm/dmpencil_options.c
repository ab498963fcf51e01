/* The options of a pencil DM, and -dm_type pencil. */
#include "base/options.h"
#include "dm/pencilimpl.h"

/* A single value stands for all. */
static PetscErrorCode ReadIntegers(OptionItems PetscOptionsObject, const char name[], const char text[],
                                   const char setter[], PetscInt count, PetscInt values[])
{
  PetscInt  given[4] = {0}, given_count = count + 1;
  PetscBool set;

  PetscFunctionBegin;
  PetscCall(PetscArraycpy(given, values, count));
  if (PetscOptionsObject->printhelp) given_count = count;
  PetscCall(OptionsCheckIntegers(PetscOptionsObject, name));
  PetscCall(PetscOptionsIntArray(name, text, setter, given, &given_count, &set));
  if (!set) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(given_count == 1 || given_count == count, PetscOptionsObject->comm, PETSC_ERR_ARG_SIZ,
             "%s takes %" PetscInt_FMT " values, or one for all", name, count);
  for (PetscInt i = 0; i < count; i++) values[i] = given[i % given_count];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Three flags. One value, or none, stands for all. */
static PetscErrorCode ReadFlags(OptionItems PetscOptionsObject, const char name[], const char text[],
                                const char setter[], PetscInt flags[3])
{
  PetscBool given[4] = {(PetscBool)flags[0], (PetscBool)flags[1], (PetscBool)flags[2]}, set;
  PetscInt  count    = PetscOptionsObject->printhelp ? 3 : 4;

  PetscFunctionBegin;
  PetscCall(PetscOptionsBoolArray(name, text, setter, given, &count, &set));
  if (!set) PetscCall(PetscOptionsHasName(PetscOptionsObject->options, PetscOptionsObject->prefix, name, &set));
  if (!set) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(count <= 1 || count == 3, PetscOptionsObject->comm, PETSC_ERR_ARG_SIZ, "%s takes 3 values, or one for all",
             name);
  for (int axis = 0; axis < 3; axis++) flags[axis] = !count || given[axis % count];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadFlag(OptionItems PetscOptionsObject, const char name[], const char text[],
                               const char setter[], PetscInt *flag)
{
  PetscBool value = (PetscBool)*flag;

  PetscCall(PetscOptionsBool(name, text, setter, value, &value, NULL));
  *flag = value;
  return PETSC_SUCCESS;
}

static PetscErrorCode ReadBackend(OptionItems PetscOptionsObject, const char name[], const char text[],
                                  Backend *backend)
{
  const char *names[] = {[BACKEND_COUNT] = "DMPencilBackend", "DM_PENCIL_BACKEND_", NULL};

  for (int i = 0; i < BACKEND_COUNT; i++) names[i] = move_backends[i].name;
  PetscCall(
      PetscOptionsEnum(name, text, "DMPencilSetBackends", names, (PetscEnum)*backend, (PetscEnum *)backend, NULL));
  return PETSC_SUCCESS;
}

static PetscErrorCode ReadDecomposition(OptionItems PetscOptionsObject, Decomposition *shape)
{
  const char *const orders[] = {"-dm_pencil_order_x", "-dm_pencil_order_y", "-dm_pencil_order_z"}, *const stencils[] = {
                                                                                                       "star", "box"};
  PetscInt contiguous[3] = {0};

  PetscFunctionBegin;
  PetscCall(ReadIntegers(PetscOptionsObject, "-dm_pencil_size", "Points along x, y and z", "DMPencilSetSizes", 3,
                         shape->size));
  PetscCall(OptionsReadInteger(PetscOptionsObject, "-dm_pencil_dof", "Unknowns a point", "DMPencilSetSizes", 1,
                               PETSC_MPI_INT_MAX, &shape->dof));
  PetscCall(ReadIntegers(PetscOptionsObject, "-dm_pencil_process_grid", "Rows and columns of ranks; -1 leaves one free",
                         "DMPencilSetProcessGrid", 2, shape->grid));
  PetscCall(ReadFlag(PetscOptionsObject, "-dm_pencil_column_major", "Ranks run down the columns",
                     "DMPencilSetDistribution", &shape->column_major));
  PetscCall(ReadFlag(PetscOptionsObject, "-dm_pencil_remainder_last", "The last ranks get a remainder",
                     "DMPencilSetDistribution", &shape->remainder_last));
  PetscCall(ReadIntegers(PetscOptionsObject, "-dm_pencil_distributed_size",
                         "Cut as if the grid had this size; 0 for its own", "DMPencilSetDistribution", 3,
                         shape->distributed_size));
  PetscCall(ReadFlags(PetscOptionsObject, "-dm_pencil_axis_contiguous",
                      "The X, Y and Z pencils have their own axis fastest", "DMPencilSetMemoryOrder", contiguous));
  for (int alignment = 0; alignment < 3; alignment++) {
    for (int i = 0; contiguous[alignment] && i < 3; i++) shape->order[alignment][i] = (alignment + i) % 3;
    PetscCall(ReadIntegers(PetscOptionsObject, orders[alignment], "Axes in memory, fastest first",
                           "DMPencilSetMemoryOrder", 3, shape->order[alignment]));
  }
  PetscCall(ReadIntegers(PetscOptionsObject, "-dm_pencil_padding", "Unused points after each axis in memory",
                         "DMPencilSetPadding", 3, shape->padding));
  PetscCall(ReadIntegers(PetscOptionsObject, "-dm_pencil_halo_width", "Ghost points on each side, along each axis",
                         "DMPencilSetHalo", 3, shape->halo_width));
  PetscCall(ReadFlags(PetscOptionsObject, "-dm_pencil_periodic", "Whether each axis is periodic", "DMPencilSetHalo",
                      shape->periodic));
  PetscCall(PetscOptionsEList("-dm_pencil_stencil", "Faces only, or edges and corners too", "DMPencilSetHalo", stencils,
                              2, stencils[shape->corners], &shape->corners, NULL));
  PetscCall(ReadFlag(PetscOptionsObject, "-dm_pencil_ghosted", "Keep ghost points beyond the boundary",
                     "DMPencilSetHalo", &shape->ghosted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadMatrixStencil(OptionItems PetscOptionsObject, PencilSettings *settings)
{
  const char *const types[] = {"star", "box"};
  MatrixStencil    *stencil = &settings->matrix_stencil;
  PetscInt          corners = stencil->corners == PETSC_DECIDE ? settings->decomposition.corners : stencil->corners;
  PetscBool         set;

  PetscFunctionBegin;
  PetscCall(PetscOptionsEList("-dm_pencil_matrix_stencil", "The shape of a matrix's stencil",
                              "DMPencilSetMatrixStencil", types, 2, types[corners], &corners, &set));
  if (set) stencil->corners = corners;
  PetscCall(OptionsReadInteger(PetscOptionsObject, "-dm_pencil_matrix_stencil_width", "Its width; -1 for the halo's",
                               "DMPencilSetMatrixStencil", PETSC_DECIDE, PETSC_MPI_INT_MAX, &stencil->width));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadTuning(OptionItems PetscOptionsObject, TuneSettings *tuning)
{
  const char *const targets[] = {"transposes", "halos"};
  PetscInt  tunes = tuning->target != TUNE_NOTHING, halos = tuning->target == TUNE_HALOS, count = TUNE_OPERATIONS;
  PetscBool set;

  PetscFunctionBegin;
  PetscCall(ReadFlag(PetscOptionsObject, "-dm_pencil_autotune",
                     "Time the process grids and back ends that are not fixed", "DMPencilSetAutotune", &tunes));
  PetscCall(PetscOptionsEList("-dm_pencil_autotune_for", "What is timed", "DMPencilSetAutotune", targets, 2,
                              targets[halos], &halos, NULL));
  tuning->target = !tunes ? TUNE_NOTHING : halos ? TUNE_HALOS : TUNE_TRANSPOSES;
  PetscCall(PetscOptionsString("-dm_pencil_autotune_cache", "A file that keeps the choice", "DMPencilSetAutotune",
                               tuning->cache, tuning->cache, sizeof(tuning->cache), NULL));
  PetscCall(OptionsReadInteger(PetscOptionsObject, "-dm_pencil_autotune_warmups", "Untimed runs of a candidate",
                               "DMPencilSetAutotuneEffort", 0, TUNE_MAX_RUNS, &tuning->warmups));
  PetscCall(OptionsReadInteger(PetscOptionsObject, "-dm_pencil_autotune_trials", "Timed runs of a candidate",
                               "DMPencilSetAutotuneEffort", 1, TUNE_MAX_RUNS, &tuning->timings));
  PetscCall(PetscOptionsRealArray("-dm_pencil_autotune_weights",
                                  "Of the transposes XY, YZ, ZY, YX, or of the halos of X, Y, Z",
                                  "DMPencilSetAutotuneEffort", tuning->weights, &count, &set));
  PetscCheck(!set || count >= TUNE_OPERATIONS - halos, PetscOptionsObject->comm, PETSC_ERR_ARG_SIZ,
             "-dm_pencil_autotune_weights takes 4 values for transposes, and 3 for halos");
  PetscCall(PetscOptionsReal("-dm_pencil_autotune_cutoff",
                             "A candidate this many times slower than the best gets no more trials",
                             "DMPencilSetAutotuneEffort", tuning->cutoff, &tuning->cutoff, NULL));
  PetscCall(PetscOptionsName("-dm_pencil_autotune_view", "Print the table of candidates; takes a viewer",
                             "DMPencilSetAutotune", &set));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DMSetFromOptions_Pencil(DM dm, OptionItems PetscOptionsObject)
{
  PencilSettings *settings = &((DM_Pencil *)dm->data)->settings;

  PetscFunctionBegin;
  if (dm->setupcalled) PetscFunctionReturn(PETSC_SUCCESS);
  PetscOptionsHeadBegin(PetscOptionsObject, "DMPENCIL options");
  PetscCall(ReadDecomposition(PetscOptionsObject, &settings->decomposition));
  PetscCall(ReadMatrixStencil(PetscOptionsObject, settings));
  PetscCall(ReadBackend(PetscOptionsObject, "-dm_pencil_backend", "How transposes travel", &settings->backend));
  PetscCall(ReadBackend(PetscOptionsObject, "-dm_pencil_halo_backend", "How halos travel", &settings->halo_backend));
  PetscCall(ReadTuning(PetscOptionsObject, &settings->tuning));
  PetscOptionsHeadEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadType(PetscObject object, OptionItems PetscOptionsObject, void *context)
{
  char      type[32] = "", vector_type[64];
  PetscBool set;

  PetscFunctionBegin;
  if (object->type_name) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscOptionsGetString(object->options, object->prefix, "-dm_type", type, sizeof(type), NULL));
  if (strcmp(type, DMPENCIL) != 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DMSetType((DM)object, DMPENCIL));
  /* The type has just put its default in place of this option. */
  PetscCall(
      PetscOptionsGetString(object->options, object->prefix, "-dm_vec_type", vector_type, sizeof(vector_type), &set));
  if (set) PetscCall(DMSetVecType((DM)object, vector_type));
  PetscCall(DMSetFromOptions_Pencil((DM)object, PetscOptionsObject));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode (*petsc_creation_hook)(PetscObject);

static PetscErrorCode AddTypeReader(PetscObject object)
{
  if (petsc_creation_hook) PetscCall(petsc_creation_hook(object));
  return object->classid == DM_CLASSID ? PetscObjectAddOptionsHandler(object, ReadType, NULL, NULL) : PETSC_SUCCESS;
}

/* DMSetFromOptions() reads no -dm_type, and only the logging sees a DM before it has a type. So while some option
   asks for this one, a log handler adds the reading to each new DM. */
PetscErrorCode DMPencilWatchTypeOption(void)
{
  char *all;

  PetscFunctionBegin;
  PetscCall(PetscOptionsGetAll(NULL, &all));
  if (strstr(all, "dm_type " DMPENCIL)) PetscCall(WatchCreations(AddTypeReader, &petsc_creation_hook));
  PetscCall(PetscFree(all));
  PetscFunctionReturn(PETSC_SUCCESS);
}
