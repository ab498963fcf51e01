/* The distributed transform, as a shell matrix. */
#include <nodeaware/pencilsolvers.h>

#include "base/arguments.h"
#include "dm/pencilimpl.h"
#include "pencil/fft/pipeline.h"

#define CONTEXT_KEY "PencilFFT"

_Static_assert((int)DM_PENCIL_TRANSFORM_SINE_VERTEX == (int)LINE_SINE_VERTEX,
               "The public kinds are the engine's, in its order");

static const char *const kind_names[] = {
    "fourier", "cosine", "sine", "none", "cosine_vertex", "sine_vertex", "DMPencilTransform", "DM_PENCIL_TRANSFORM_",
    NULL};

typedef struct {
  const PencilOps *ops;
  PipelineSettings settings;
  Pipeline        *pipelines[3]; /* from the field's alignments that have been used */
  DM               dms[2];       /* of the points and of the modes */
  PetscReal       *wavenumbers[3];
} Transform;

static PetscErrorCode GetTransform(Mat F, Transform **transform)
{
  PetscFunctionBegin;
  PetscCall(CheckClass(F, MAT_CLASSID, "matrix"));
  PetscCall(PetscObjectContainerQuery((PetscObject)F, CONTEXT_KEY, (void **)transform));
  PetscCheck(*transform, PetscObjectComm((PetscObject)F), PETSC_ERR_ARG_WRONG,
             "The matrix does not come from DMPencilCreateFFT()");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyTransform(ContainerArgument argument)
{
  Transform *transform = ContainerContext(argument);

  PetscFunctionBegin;
  for (int alignment = 0; alignment < 3; alignment++) PetscCall(PipelineDestroy(&transform->pipelines[alignment]));
  for (int side = 0; side < 2; side++) PetscCall(DMDestroy(&transform->dms[side]));
  for (int axis = 0; axis < 3; axis++) PetscCall(PetscFree(transform->wavenumbers[axis]));
  PetscCall(PetscFree(transform));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlanFrom(Transform *transform, int alignment)
{
  const PencilGrid *grid = ((DM_Pencil *)transform->dms[0]->data)->grid;
  Layout           *points, modes;

  PetscFunctionBegin;
  if (transform->pipelines[alignment]) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PencilLayouts(&grid->decomposition, alignment, &points));
  PetscCall(PipelineCreate(grid->comm, &transform->settings, points, &modes, &transform->pipelines[alignment]));
  PetscCall(PetscFree(points));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The pencils of a field: those that its own DM has, or else the transform's. */
static PetscErrorCode GetFieldDM(const Transform *transform, Vec field, DM *dm)
{
  PetscBool is_pencil;

  PetscCall(VecCheckUsable(field));
  PetscCall(VecGetDM(field, dm));
  PetscCall(HasMark(*dm, DM_PENCIL_MARK, &is_pencil));
  const DM_Pencil *pencil = (is_pencil ? *dm : transform->dms[0])->data;
  return DMPencilGetAligned(transform->dms[0], (DMDirection)pencil->alignment, dm);
}

static PetscErrorCode Apply(Mat F, bool inverse, Vec from, Vec to)
{
  Transform *transform;
  DM         dms[2];
  Field      source, target;

  PetscFunctionBegin;
  PetscCall(GetTransform(F, &transform));
  PetscCall(GetFieldDM(transform, inverse ? to : from, &dms[0]));
  dms[1] = transform->dms[1];
  PetscCall(DMPencilGetVecLayout(dms[inverse], from, &source.layout));
  PetscCall(DMPencilGetVecLayout(dms[!inverse], to, &target.layout));
  PetscCheck(from != to, PetscObjectComm((PetscObject)F), PETSC_ERR_ARG_IDN, "A transform needs two different vectors");
  const DM_Pencil   *pencil = dms[0]->data;
  const MemorySpace *space  = transform->ops->space;
  const Access       access = TargetAccess(transform->ops, target.layout);
  PetscCall(PlanFrom(transform, pencil->alignment));
  PetscCall(space->get_array(from, ACCESS_READ, &source.values));
  PetscCall(space->get_array(to, access, &target.values));
  PetscCall(PipelineRun(transform->pipelines[pencil->alignment], inverse, source, target));
  PetscCall(space->restore_array(to, access, &target.values));
  PetscCall(space->restore_array(from, ACCESS_READ, &source.values));
  PetscCall(PencilGridCheckDevice(pencil->grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatCreateVecs_PencilFFT(Mat F, Vec *field, Vec *spectrum)
{
  Transform *transform;

  PetscCall(GetTransform(F, &transform));
  if (field) PetscCall(DMCreateGlobalVector(transform->dms[0], field));
  if (spectrum) PetscCall(DMCreateGlobalVector(transform->dms[1], spectrum));
  return PETSC_SUCCESS;
}

static PetscErrorCode MatView_PencilFFT(Mat F, PetscViewer viewer)
{
  Transform *transform;
  PetscBool  is_ascii;

  PetscFunctionBegin;
  PetscCall(GetTransform(F, &transform));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_ascii));
  if (!is_ascii) PetscFunctionReturn(PETSC_SUCCESS);
  const PipelineSettings *settings = &transform->settings;
  PetscCall(
      PetscViewerASCIIPrintf(viewer, "pencil transform of %s data: %s, %s, %s%s; planner effort %s. Its spectrum:\n",
                             settings->is_complex ? "complex" : "real", kind_names[settings->kinds[0]],
                             kind_names[settings->kinds[1]], kind_names[settings->kinds[2]],
                             settings->dealiases ? ", dealiased" : "", planner_efforts[settings->planner.effort]));
  PetscCall(DMView(transform->dms[1], viewer));
  PetscCall(PencilViewTransformFallback(viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DMPencilReadPlanner(OptionItems PetscOptionsObject, PlannerSettings *planner)
{
  planner->effort = EFFORT_MEASURE;
  PetscCall(PetscOptionsEList("-dm_pencil_fft_effort", "How long FFTW plans", "DMPencilCreateFFT", planner_efforts,
                              EFFORT_COUNT, planner_efforts[planner->effort], &planner->effort, NULL));
  return PetscOptionsString("-dm_pencil_fft_wisdom", "A file that keeps FFTW's plans", "DMPencilCreateFFT", "",
                            planner->wisdom, sizeof(planner->wisdom), NULL);
}

static PetscErrorCode ReadKinds(OptionItems PetscOptionsObject, PipelineSettings *settings)
{
  PetscEnum kinds[4]   = {0};
  PetscInt  count      = PetscOptionsObject->printhelp ? 3 : 4;
  PetscBool is_complex = PETSC_FALSE, dealiases = PETSC_FALSE, set;

  PetscFunctionBegin;
  PetscCall(PetscOptionsEnumArray("-dm_pencil_fft_kind", "The transform along each axis", "DMPencilCreateTransform",
                                  kind_names, kinds, &count, &set));
  PetscCheck(!set || count == 1 || count == 3, PetscOptionsObject->comm, PETSC_ERR_ARG_SIZ,
             "-dm_pencil_fft_kind takes 3 values, or one for all");
  for (int axis = 0; set && axis < 3; axis++) settings->kinds[axis] = (LineKind)kinds[axis % count];
  PetscCall(PetscOptionsBool("-dm_pencil_fft_complex", "Pairs of unknowns are complex numbers",
                             "DMPencilCreateTransform", is_complex, &is_complex, NULL));
  PetscCall(PetscOptionsBool("-dm_pencil_fft_dealias", "Keep two thirds of the Fourier modes",
                             "DMPencilCreateAlignedTransform", dealiases, &dealiases, NULL));
  settings->is_complex = is_complex;
  settings->dealiases  = dealiases;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadOptions(DM dm, bool kinds_too, PipelineSettings *settings)
{
  PetscFunctionBegin;
  PetscOptionsBegin(PetscObjectComm((PetscObject)dm), ((PetscObject)dm)->prefix, "Pencil transform options", "DM");
  PetscOptionsObject->options = ((PetscObject)dm)->options;
  if (kinds_too) PetscCall(ReadKinds(PetscOptionsObject, settings));
  PetscCall(DMPencilReadPlanner(PetscOptionsObject, &settings->planner));
  PetscOptionsEnd();
  settings->is_complex |= PetscDefined(USE_COMPLEX);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckSettings(MPI_Comm comm, const Decomposition *shape, const PipelineSettings *settings)
{
  const int mine[] = {(int)settings->kinds[0], (int)settings->kinds[1], (int)settings->kinds[2],
                      settings->is_complex,    settings->dealiases,     settings->axes[2]};

  PetscFunctionBegin;
  PetscCall(CheckSameOnAllRanks(comm, mine, sizeof(mine), "The ranks ask for different transforms"));
  PetscCheck(!settings->is_complex || PetscDefined(USE_COMPLEX) || shape->dof % 2 == 0, comm, PETSC_ERR_ARG_INCOMP,
             "Complex data needs an even dof in a real build");
  for (int axis = 0; axis < 3; axis++) {
    PetscCheck((unsigned)settings->kinds[axis] <= LINE_SINE_VERTEX, comm, PETSC_ERR_ARG_OUTOFRANGE,
               "%d is no DMPencilTransform", (int)settings->kinds[axis]);
    PetscCheck(settings->kinds[axis] != LINE_COSINE_VERTEX || shape->size[axis] > 1, comm, PETSC_ERR_ARG_SIZ,
               "A cosine transform on vertices needs at least 2 points");
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSpectrum(Transform *transform)
{
  PencilSettings settings = ((DM_Pencil *)transform->dms[0]->data)->settings;

  PetscFunctionBegin;
  settings.tuning.target = TUNE_NOTHING;
  settings.decomposition = PipelineModes(&transform->settings);
  PetscCall(DMPencilCreateFromSettings(transform->dms[0], &settings, transform->settings.axes[2], &transform->dms[1]));
  for (int axis = 0; axis < 3; axis++) {
    const LineShape shape = PipelineLineShape(&transform->settings, axis);

    PetscCall(PetscMalloc1(LineModeCount(&shape), &transform->wavenumbers[axis]));
    for (PetscInt mode = 0; mode < LineModeCount(&shape); mode++)
      transform->wavenumbers[axis][mode] = (PetscReal)LineWavenumber(shape.kind, shape.kept, mode);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscInt LocalSize(DM dm)
{
  const DM_Pencil *pencil = dm->data;

  return (PetscInt)pencil->grid->layouts[pencil->alignment].points * pencil->settings.decomposition.dof;
}

/* With no kinds, the options give them. */
static PetscErrorCode Create(DM dm, const DMPencilTransform kinds[3], PetscBool is_complex, DMDirection spectrum,
                             PetscBool dealias, Mat *F)
{
  const int  orders[3][3] = {{2, 1, 0}, {0, 2, 1}, {0, 1, 2}};
  DM_Pencil *pencil;
  Transform *transform;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCheck(F, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  const MPI_Comm   comm     = PetscObjectComm((PetscObject)dm);
  PipelineSettings settings = {.is_complex      = is_complex,
                               .dealiases       = dealias,
                               .backend         = pencil->settings.backend,
                               .pencils         = pencil->settings.decomposition,
                               .alignment       = orders[spectrum][0],
                               .ends_in_pencils = true};
  memcpy(settings.axes, orders[spectrum], sizeof(settings.axes));
  for (int axis = 0; kinds && axis < 3; axis++) settings.kinds[axis] = (LineKind)kinds[axis];
  PetscCall(LinesCheckAvailable(comm));
  PetscCall(ReadOptions(dm, !kinds, &settings));
  PetscCall(CheckSettings(comm, &pencil->settings.decomposition, &settings));
  const PencilOps *ops = PencilOpsForTransforms(pencil->grid->ops);
  for (int axis = 0; axis < 3; axis++)
    if (settings.kinds[axis] != LINE_FOURIER && settings.kinds[axis] != LINE_NONE) ops = PencilOpsForLines(ops);
  settings.memory = ops->space->memory;

  PetscCall(PetscNew(&transform));
  *transform = (Transform){.ops = ops, .settings = settings, .dms = {dm}};
  PetscCall(PetscObjectReference((PetscObject)dm));
  PetscCall(PlanFrom(transform, pencil->alignment));
  PetscCall(CreateSpectrum(transform));
  PetscCall(
      MatCreateShell(comm, LocalSize(transform->dms[1]), LocalSize(dm), PETSC_DETERMINE, PETSC_DETERMINE, NULL, F));
  PetscCall(ComposeLocally((PetscObject)*F, CONTEXT_KEY, transform, DestroyTransform));
  /* A scaled or shifted shell would leave MatSolve() behind. */
  PetscCall(MatShellSetManageScalingShifts(*F));
  PetscCall(MatShellSetOperation(*F, MATOP_MULT, (void (*)(void))DMPencilFFTForward));
  PetscCall(MatShellSetOperation(*F, MATOP_SOLVE, (void (*)(void))DMPencilFFTInverse));
  PetscCall(MatShellSetOperation(*F, MATOP_CREATE_VECS, (void (*)(void))MatCreateVecs_PencilFFT));
  PetscCall(MatShellSetOperation(*F, MATOP_VIEW, (void (*)(void))MatView_PencilFFT));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilCreateFFT - Creates the 3-D Fourier transform of the fields of a `DMPENCIL`

  Collective

  Input Parameter:
. dm - a `DMPENCIL` that is set up, of any alignment

  Output Parameter:
. F - the transform, as a shell matrix; free it with `MatDestroy()`

  Options Database Keys:
+ -dm_pencil_fft_kind x,y,z           - the transform along each axis: fourier, cosine, sine, none, cosine_vertex or
                                        sine_vertex; one value stands for all three
. -dm_pencil_fft_complex (true|false) - in a real build, takes pairs of unknowns as complex numbers
. -dm_pencil_fft_dealias (true|false) - keeps two thirds of the modes, as in `DMPencilCreateAlignedTransform()`
. -dm_pencil_fft_effort level         - how long FFTW plans: estimate, measure, patient or exhaustive; the default is
                                        measure
- -dm_pencil_fft_wisdom file          - keeps FFTW's plans for later runs

  Level: beginner

  Notes:
  `MatMult()` is the forward transform, which is not normalised, and `MatSolve()` is its inverse. Neither changes its
  input. The field lies in the X pencils of `dm`, and the spectrum in the Z pencils of `DMPencilFFTGetSpectrumDM()`.
  `MatCreateVecs()` gives one of each. `DMPencilFFTForward()` and `DMPencilFFTInverse()` take fields in any pencils, and
  local vectors.

  Each unknown of a point is a field of its own. Real data keeps n / 2 + 1 modes along its first Fourier axis, and each
  of its unknowns becomes two: the real and the imaginary part. In a complex build of PETSc the data is always complex.

  The options take the prefix of `dm`. Measured plans may round differently from run to run. A library that was built
  without FFTW gives an error.

.seealso: `DMPENCIL`, `DMPencilCreateTransform()`, `DMPencilFFTGetSpectrumDM()`, `DMPencilFFTGetWavenumbers()`
@*/
PetscErrorCode DMPencilCreateFFT(DM dm, Mat *F)
{
  PetscCall(DMPencilGetAligned(dm, DM_X, &dm));
  return Create(dm, NULL, PETSC_FALSE, DM_Z, PETSC_FALSE, F);
}

/*@
  DMPencilCreateTransform - Creates a 3-D transform of the fields of a `DMPENCIL`, of a chosen kind along each axis

  Collective

  Input Parameters:
+ dm         - a `DMPENCIL` that is set up, of any alignment
. kinds      - the transform along x, y and z
- is_complex - whether pairs of unknowns are complex numbers, which needs an even number of them; a complex build
               ignores it

  Output Parameter:
. F - the transform, as a shell matrix; free it with `MatDestroy()`

  Options Database Keys:
+ -dm_pencil_fft_effort level - how long FFTW plans: estimate, measure, patient or exhaustive; the default is measure
- -dm_pencil_fft_wisdom file  - keeps FFTW's plans for later runs

  Level: intermediate

  Notes:
  The matrix works as that of `DMPencilCreateFFT()` does, but no option overrides `kinds` or `is_complex`. All ranks
  must pass the same values.

  A transform with a sine or a cosine along any axis runs on the host, also when the fields lie on a device, unless
  `-nodeaware_device_kernels` includes `lines`.

.seealso: `DMPENCIL`, `DMPencilTransform`, `DMPencilCreateFFT()`, `DMPencilFFTGetSpectrumDM()`,
          `DMPencilFFTGetWavenumbers()`
@*/
PetscErrorCode DMPencilCreateTransform(DM dm, const DMPencilTransform kinds[3], PetscBool is_complex, Mat *F)
{
  PetscCall(DMPencilGetAligned(dm, DM_X, &dm));
  return DMPencilCreateAlignedTransform(dm, kinds, is_complex, DM_Z, PETSC_FALSE, F);
}

/*@
  DMPencilCreateAlignedTransform - Creates a 3-D transform from the pencils of a `DMPENCIL` to any others, which may
  remove aliasing

  Collective

  Input Parameters:
+ dm         - a `DMPENCIL` that is set up, whose global vectors the matrix multiplies
. kinds      - the transform along x, y and z
. is_complex - as in `DMPencilCreateTransform()`
. spectrum   - the alignment of the spectrum: `DM_X`, `DM_Y` or `DM_Z`
- dealias    - whether to keep only two thirds of the modes along each Fourier axis

  Output Parameter:
. F - the transform, as a shell matrix; free it with `MatDestroy()`

  Level: intermediate

  Notes:
  The axes are transformed in the order z, y, x for a spectrum in X pencils, x, z, y for Y pencils, and x, y, z for Z
  pencils. Real data is halved along the first Fourier axis of that order. A spectrum in Y pencils has the rows and the
  columns of the process grid exchanged.

  `dealias` gives the 3/2 rule. An axis of 3 m / 2 points has the spectrum of one of m points, in which the mode m / 2 is
  always 0. The inverse pads that with zeros, so a product of two fields has no aliasing in the modes that are kept.

  All else is as in `DMPencilCreateTransform()`.

.seealso: `DMPENCIL`, `DMPencilCreateTransform()`, `DMPencilFFTForward()`, `DMPencilFFTGetSpectrumDM()`
@*/
PetscErrorCode DMPencilCreateAlignedTransform(DM dm, const DMPencilTransform kinds[3], PetscBool is_complex,
                                              DMDirection spectrum, PetscBool dealias, Mat *F)
{
  PetscFunctionBegin;
  PetscCheck(kinds, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The kinds must not be NULL");
  PetscCheck((unsigned)spectrum < 3, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "%d is no DMDirection", (int)spectrum);
  PetscCall(Create(dm, kinds, is_complex, spectrum, dealias, F));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilFFTForward - Transforms a field, which may be a local vector and lie in any pencils

  Collective

  Input Parameters:
+ F     - a matrix from `DMPencilCreateFFT()` or its kin
- field - a global or local vector of the transform's `DM`, or of one of its siblings

  Output Parameter:
. spectrum - a vector of `DMPencilFFTGetSpectrumDM()`

  Level: beginner

  Note:
  This is `MatMult()` for vectors of any length. The first use of an alignment plans for it.

.seealso: `DMPENCIL`, `DMPencilFFTInverse()`, `DMPencilCreateFFT()`, `DMPencilCreateAlignedTransform()`
@*/
PetscErrorCode DMPencilFFTForward(Mat F, Vec field, Vec spectrum)
{
  return Apply(F, false, field, spectrum);
}

/*@
  DMPencilFFTInverse - Undoes `DMPencilFFTForward()`

  Collective

  Input Parameters:
+ F        - a matrix from `DMPencilCreateFFT()` or its kin
- spectrum - a vector of `DMPencilFFTGetSpectrumDM()`

  Output Parameter:
. field - a global or local vector of the transform's `DM`, or of one of its siblings

  Level: beginner

  Note:
  This is `MatSolve()` for vectors of any length. Ghost points and padding are not written.

.seealso: `DMPENCIL`, `DMPencilFFTForward()`, `DMPencilCreateFFT()`
@*/
PetscErrorCode DMPencilFFTInverse(Mat F, Vec spectrum, Vec field)
{
  return Apply(F, true, spectrum, field);
}

/*@
  DMPencilFFTGetSpectrumDM - Gets the `DMPENCIL` whose global vectors hold the spectrum of a transform

  Not Collective

  Input Parameter:
. F - a matrix from `DMPencilCreateFFT()` or `DMPencilCreateTransform()`

  Output Parameter:
. spectrum - the `DM`, which has Z pencils unless the transform chose others

  Level: beginner

  Note:
  The reference is borrowed, so do not destroy it.

.seealso: `DMPENCIL`, `DMPencilCreateFFT()`, `DMPencilFFTGetWavenumbers()`, `DMPencilGetCorners()`
@*/
PetscErrorCode DMPencilFFTGetSpectrumDM(Mat F, DM *spectrum)
{
  Transform *transform;

  PetscFunctionBegin;
  PetscCall(GetTransform(F, &transform));
  PetscCheck(spectrum, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  *spectrum = transform->dms[1];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@C
  DMPencilFFTGetWavenumbers - Gets the wavenumbers of the modes of a transform along one axis

  Not Collective

  Input Parameters:
+ F    - a matrix from `DMPencilCreateFFT()` or `DMPencilCreateTransform()`
- axis - `DM_X`, `DM_Y` or `DM_Z`

  Output Parameter:
. wavenumbers - the wavenumber for each of the spectrum's global indices along that axis

  Level: beginner

  Notes:
  The wavenumber of a Fourier mode counts whole periods over the axis, and is negative in the upper half. That of a sine
  or a cosine counts half periods.

  The array belongs to `F`, and lasts as long.

.seealso: `DMPENCIL`, `DMPencilCreateFFT()`, `DMPencilFFTGetSpectrumDM()`
@*/
PetscErrorCode DMPencilFFTGetWavenumbers(Mat F, DMDirection axis, const PetscReal *wavenumbers[])
{
  Transform *transform;

  PetscFunctionBegin;
  PetscCall(GetTransform(F, &transform));
  PetscCheck(wavenumbers, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  PetscCheck((unsigned)axis < 3, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "%d is no DMDirection", (int)axis);
  *wavenumbers = transform->wavenumbers[axis];
  PetscFunctionReturn(PETSC_SUCCESS);
}
