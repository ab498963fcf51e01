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
  Pipeline        *pipeline;
  DM               dms[2]; /* of the points and of the modes */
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
  PetscCall(PipelineDestroy(&transform->pipeline));
  for (int side = 0; side < 2; side++) PetscCall(DMDestroy(&transform->dms[side]));
  for (int axis = 0; axis < 3; axis++) PetscCall(PetscFree(transform->wavenumbers[axis]));
  PetscCall(PetscFree(transform));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(Mat F, bool inverse, Vec from, Vec to)
{
  Transform   *transform;
  PetscScalar *source, *target;

  PetscFunctionBegin;
  PetscCall(GetTransform(F, &transform));
  PetscCall(DMPencilCheckVec(transform->dms[inverse], from, false));
  PetscCall(DMPencilCheckVec(transform->dms[!inverse], to, false));
  const DM_Pencil   *pencil = transform->dms[!inverse]->data;
  const MemorySpace *space  = transform->ops->space;
  const Access       access = TargetAccess(transform->ops, &pencil->grid->layouts[pencil->alignment]);
  PetscCall(space->get_array(from, ACCESS_READ, &source));
  PetscCall(space->get_array(to, access, &target));
  PetscCall(PipelineRun(transform->pipeline, inverse, source, target));
  PetscCall(space->restore_array(to, access, &target));
  PetscCall(space->restore_array(from, ACCESS_READ, &source));
  PetscCall(PencilGridCheckDevice(pencil->grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMult_PencilFFT(Mat F, Vec field, Vec spectrum)
{
  return Apply(F, false, field, spectrum);
}

static PetscErrorCode MatSolve_PencilFFT(Mat F, Vec spectrum, Vec field)
{
  return Apply(F, true, spectrum, field);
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
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "pencil transform of %s data: %s, %s, %s; planner effort %s. Its spectrum:\n",
      settings->is_complex ? "complex" : "real", kind_names[settings->kinds[0]], kind_names[settings->kinds[1]],
      kind_names[settings->kinds[2]], planner_efforts[settings->planner.effort]));
  PetscCall(DMView(transform->dms[1], viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadOptions(DM dm, bool kinds_too, PipelineSettings *settings)
{
  PetscEnum kinds[4]   = {0};
  PetscInt  count      = 4;
  PetscBool is_complex = (PetscBool)settings->is_complex, set = PETSC_FALSE;

  PetscFunctionBegin;
  PetscOptionsBegin(PetscObjectComm((PetscObject)dm), ((PetscObject)dm)->prefix, "Pencil transform options", "DM");
  PetscOptionsObject->options = ((PetscObject)dm)->options;
  if (PetscOptionsObject->printhelp) count = 3;
  if (kinds_too)
    PetscCall(PetscOptionsEnumArray("-dm_pencil_fft_kind", "The transform along each axis", "DMPencilCreateTransform",
                                    kind_names, kinds, &count, &set));
  if (kinds_too)
    PetscCall(PetscOptionsBool("-dm_pencil_fft_complex", "Pairs of unknowns are complex numbers",
                               "DMPencilCreateTransform", is_complex, &is_complex, NULL));
  PetscCall(PetscOptionsEList("-dm_pencil_fft_effort", "How long FFTW plans", "DMPencilCreateFFT", planner_efforts,
                              EFFORT_COUNT, planner_efforts[settings->planner.effort], &settings->planner.effort,
                              NULL));
  PetscCall(PetscOptionsString("-dm_pencil_fft_wisdom", "A file that keeps FFTW's plans", "DMPencilCreateFFT", "",
                               settings->planner.wisdom, sizeof(settings->planner.wisdom), NULL));
  PetscOptionsEnd();
  PetscCheck(!set || count == 1 || count == 3, PetscObjectComm((PetscObject)dm), PETSC_ERR_ARG_SIZ,
             "-dm_pencil_fft_kind takes 3 values, or one for all");
  for (int axis = 0; set && axis < 3; axis++) settings->kinds[axis] = (LineKind)kinds[axis % count];
  settings->is_complex = is_complex || PetscDefined(USE_COMPLEX);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckSettings(MPI_Comm comm, const Decomposition *shape, const PipelineSettings *settings)
{
  const int mine[4] = {(int)settings->kinds[0], (int)settings->kinds[1], (int)settings->kinds[2], settings->is_complex};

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

static PetscErrorCode CreateSpectrum(Transform *transform, PetscInt sizes[2])
{
  const DM_Pencil *pencil   = transform->dms[0]->data;
  PencilSettings   settings = pencil->settings;

  PetscFunctionBegin;
  settings.tuning.target = TUNE_NOTHING;
  PetscCall(PipelineCreate(pencil->grid->comm, &pencil->settings.decomposition, &transform->settings,
                           &settings.decomposition, &transform->pipeline));
  PetscCall(DMPencilCreateFromSettings(transform->dms[0], &settings, 2, &transform->dms[1]));
  for (int axis = 0; axis < 3; axis++) {
    PetscCall(PetscMalloc1(settings.decomposition.size[axis], &transform->wavenumbers[axis]));
    for (PetscInt mode = 0; mode < settings.decomposition.size[axis]; mode++)
      transform->wavenumbers[axis][mode] =
          (PetscReal)LineWavenumber(transform->settings.kinds[axis], pencil->settings.decomposition.size[axis], mode);
  }
  sizes[0] = (PetscInt)pencil->grid->layouts[0].points * pencil->settings.decomposition.dof;
  sizes[1] = (PetscInt)PencilLayout(&settings.decomposition, 2, pencil->grid->rank).points * settings.decomposition.dof;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(DM dm, const DMPencilTransform kinds[3], PetscBool is_complex, Mat *F)
{
  DM_Pencil *pencil;
  Transform *transform;
  PetscInt   sizes[2] = {0};

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCheck(F, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  const MPI_Comm   comm     = PetscObjectComm((PetscObject)dm);
  PipelineSettings settings = {.axes           = {0, 1, 2},
                               .is_complex     = is_complex,
                               .backend        = pencil->settings.backend,
                               .planner.effort = EFFORT_MEASURE};
  for (int axis = 0; kinds && axis < 3; axis++) settings.kinds[axis] = (LineKind)kinds[axis];
  PetscCall(LinesCheckAvailable(comm));
  PetscCall(ReadOptions(dm, !kinds, &settings));
  PetscCall(CheckSettings(comm, &pencil->settings.decomposition, &settings));
  const PencilOps *ops = pencil->grid->ops;
  for (int axis = 0; axis < 3; axis++)
    if (settings.kinds[axis] != LINE_FOURIER && settings.kinds[axis] != LINE_NONE) ops = PencilOpsForLines(ops);
  settings.memory = ops->space->memory;

  PetscCall(PetscNew(&transform));
  transform->ops      = ops;
  transform->settings = settings;
  PetscCall(DMPencilGetAligned(dm, DM_X, &transform->dms[0]));
  PetscCall(PetscObjectReference((PetscObject)transform->dms[0]));
  PetscCall(CreateSpectrum(transform, sizes));
  PetscCall(MatCreateShell(comm, sizes[1], sizes[0], PETSC_DETERMINE, PETSC_DETERMINE, NULL, F));
  PetscCall(ComposeLocally((PetscObject)*F, CONTEXT_KEY, transform, DestroyTransform));
  /* A scaled or shifted shell would leave MatSolve() behind. */
  PetscCall(MatShellSetManageScalingShifts(*F));
  PetscCall(MatShellSetOperation(*F, MATOP_MULT, (void (*)(void))MatMult_PencilFFT));
  PetscCall(MatShellSetOperation(*F, MATOP_SOLVE, (void (*)(void))MatSolve_PencilFFT));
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
. -dm_pencil_fft_effort level         - how long FFTW plans: estimate, measure, patient or exhaustive; the default is
                                        measure
- -dm_pencil_fft_wisdom file          - keeps FFTW's plans for later runs

  Level: beginner

  Notes:
  `MatMult()` is the forward transform, which is not normalised, and `MatSolve()` is its inverse. Neither changes its
  input. The field lies in the X pencils of `dm`, and the spectrum in the Z pencils of `DMPencilFFTGetSpectrumDM()`.
  `MatCreateVecs()` gives one of each.

  Each unknown of a point is a field of its own. Real data keeps n / 2 + 1 modes along its first Fourier axis, and each
  of its unknowns becomes two: the real and the imaginary part. In a complex build of PETSc the data is always complex.

  The options take the prefix of `dm`. Measured plans may round differently from run to run. A library that was built
  without FFTW gives an error.

.seealso: `DMPENCIL`, `DMPencilCreateTransform()`, `DMPencilFFTGetSpectrumDM()`, `DMPencilFFTGetWavenumbers()`
@*/
PetscErrorCode DMPencilCreateFFT(DM dm, Mat *F)
{
  return Create(dm, NULL, PETSC_FALSE, F);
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
  PetscFunctionBegin;
  PetscCheck(kinds, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The kinds must not be NULL");
  PetscCall(Create(dm, kinds, is_complex, F));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilFFTGetSpectrumDM - Gets the `DMPENCIL` whose global vectors hold the spectrum of a transform

  Not Collective

  Input Parameter:
. F - a matrix from `DMPencilCreateFFT()` or `DMPencilCreateTransform()`

  Output Parameter:
. spectrum - the `DM`, which has Z pencils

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
