/* Makes and checks the vectors of a pencil DM. */

#include "base/arguments.h"
#include "dm/pencilimpl.h"

static PetscInt LocalSize(const DM_Pencil *pencil, bool local)
{
  return (PetscInt)(local ? pencil->grid->ghosted : pencil->grid->layouts)[pencil->alignment].points *
         pencil->settings.decomposition.dof;
}

/* Made at the first use, which may be on one rank alone. */
static PetscErrorCode VecGetLocalToGlobalMapping_Pencil(Vec v, ISLocalToGlobalMapping *mapping)
{
  DM_Pencil *pencil;
  DM         dm;

  PetscCall(VecGetDM(v, &dm));
  PetscCall(DMPencilGetReady(dm, &pencil));
  if (!v->map->mapping)
    PetscCall(DMPencilCreateMapping(dm, PETSC_COMM_SELF, &pencil->grid->ghosted[pencil->alignment], &v->map->mapping));
  *mapping = v->map->mapping;
  return PETSC_SUCCESS;
}

static PetscErrorCode VecSetGlobalOps_Pencil(Vec v)
{
  if (v->ops->view == VecView_Pencil) return PETSC_SUCCESS;
  v->ops->viewnative = v->ops->view;
  v->ops->loadnative = v->ops->load;
  v->ops->view       = VecView_Pencil;
  v->ops->load       = VecLoad_Pencil;
  return VecSetMappingMaker(v, VecGetLocalToGlobalMapping_Pencil);
}

static PetscErrorCode CreateVector(DM dm, bool local, VecType type, Vec *v)
{
  DM_Pencil *pencil;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCall(VecCreate(local ? PETSC_COMM_SELF : PetscObjectComm((PetscObject)dm), v));
  PetscCall(VecSetSizes(*v, LocalSize(pencil, local), PETSC_DETERMINE));
  PetscCall(VecSetBlockSize(*v, pencil->settings.decomposition.dof));
  PetscCall(VecSetType(*v, type));
  PetscCall(VecChooseHostKernels(*v, ((PetscObject)dm)->options, ((PetscObject)dm)->prefix));
  PetscCall(VecSetDM(*v, dm));
  if (!local) PetscCall(VecSetGlobalOps_Pencil(*v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSharedVector(DM dm, bool local, Vec *v)
{
  PetscBool is_pencil;

  PetscCall(CreateVector(dm, local, dm->vectype, v));
  PetscCall(HasMark(*v, VEC_PENCIL_MARK, &is_pencil));
  if (!is_pencil) return PETSC_SUCCESS;
  const PencilGrid *grid = ((DM_Pencil *)dm->data)->grid;
  if (grid->ops->uses_heap) PetscCall(VecPencilShareArray(1, v, grid->heap, 0));
  return grid->ops->space->adopt(*v);
}

PetscErrorCode DMCreateGlobalVector_Pencil(DM dm, Vec *v)
{
  return CreateSharedVector(dm, false, v);
}

PetscErrorCode DMCreateLocalVector_Pencil(DM dm, Vec *v)
{
  return CreateSharedVector(dm, true, v);
}

/*@
  DMPencilCreateInPlaceVectors - Creates a global vector for each alignment, all on one array

  Collective

  Input Parameter:
. dm - a `DMPENCIL` that is set up, of any alignment

  Output Parameter:
. vectors - three new `VECPENCIL`s: for the X, the Y and the Z pencils

  Level: intermediate

  Note:
  A transpose from one of them to another works in place, so only the one last written holds a field. Destroy each with
  `VecDestroy()`; the array goes with the last.

.seealso: `DMPENCIL`, `VECPENCIL`, `DMPencilTranspose()`, `DMCreateGlobalVector()`
@*/
PetscErrorCode DMPencilCreateInPlaceVectors(DM dm, Vec vectors[3])
{
  DM_Pencil *pencil;
  DM         sibling;
  PetscInt   length = 0;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCheck(vectors, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The output argument must not be NULL");
  for (int alignment = 0; alignment < 3; alignment++) {
    PetscCall(DMPencilGetAligned(dm, (DMDirection)alignment, &sibling));
    PetscCall(CreateVector(sibling, false, VECPENCIL, &vectors[alignment]));
  }
  /* The source is always copied before peers read it, so the array need not be shared. */
  PetscCall(VecPencilShareArray(3, vectors, NULL, 0));
  for (int i = 0; i < 3; i++) {
    PetscCall(pencil->grid->ops->space->adopt(vectors[i]));
    length = PetscMax(length, vectors[i]->map->n);
  }
  if (pencil->grid->ops->share_array) PetscCall(pencil->grid->ops->share_array(3, vectors, (size_t)length));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecCheckUsable(Vec v)
{
  PetscCall(CheckClass(v, VEC_CLASSID, "vector"));
  PetscCheck(v->map->range, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "The vector has no type or no size yet");
  return PETSC_SUCCESS;
}

/* NULL for a vector that no pencil DM made. */
static PetscErrorCode GetMaker(Vec v, DM_Pencil **maker)
{
  PetscBool is_pencil;
  DM        dm;

  PetscFunctionBegin;
  PetscCall(VecGetDM(v, &dm));
  PetscCall(HasMark(dm, DM_PENCIL_MARK, &is_pencil));
  *maker = is_pencil ? dm->data : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The first rank on which the vector lacks a global one's length, or -1. All ranks find the same, with no message. */
static PetscErrorCode FindMisfit(const DM_Pencil *pencil, Vec v, PetscMPIInt *misfit)
{
  PencilGrid     *grid    = pencil->grid;
  PetscInt      **lengths = &grid->lengths[pencil->alignment];
  const PetscInt *ranges  = v->map->range;

  PetscFunctionBegin;
  if (!*lengths) {
    PetscCall(PetscMalloc1(grid->size, lengths));
    for (PetscMPIInt rank = 0; rank < grid->size; rank++)
      (*lengths)[rank] =
          (PetscInt)PencilLayout(&grid->decomposition, pencil->alignment, rank).points * grid->decomposition.dof;
  }
  *misfit = -1;
  for (PetscMPIInt rank = 0; *misfit < 0 && rank < grid->size; rank++)
    if (ranges[rank + 1] - ranges[rank] != (*lengths)[rank]) *misfit = rank;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode VecRecoverGlobalOps_Pencil(Vec v)
{
  DM_Pencil  *maker;
  PetscMPIInt misfit;

  PetscCall(GetMaker(v, &maker));
  if (!maker || !maker->grid || v->map->size != maker->grid->size) return PETSC_SUCCESS;
  PetscCall(FindMisfit(maker, v, &misfit));
  return misfit < 0 ? VecSetGlobalOps_Pencil(v) : PETSC_SUCCESS;
}

PetscErrorCode DMPencilCheckVec(DM dm, Vec v, bool local)
{
  DM_Pencil  *pencil, *maker;
  PetscMPIInt misfit = -1;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCall(VecCheckUsable(v));
  PetscCall(GetMaker(v, &maker));
  const MPI_Comm comm = PetscObjectComm((PetscObject)dm);
  PetscCheck(!maker || maker->alignment == pencil->alignment, comm, PETSC_ERR_ARG_WRONG,
             "The vector holds %c pencils, but the DM has %c pencils", "XYZ"[maker->alignment],
             "XYZ"[pencil->alignment]);
  PetscCheck(v->map->size == (local ? 1 : pencil->grid->size), comm, PETSC_ERR_ARG_WRONG,
             "Expected a %s vector of the DM", local ? "local" : "global");
  PetscCheck(!maker || maker->grid == pencil->grid ||
                 !memcmp(&maker->settings.decomposition, &pencil->settings.decomposition,
                         local ? sizeof(Decomposition) : offsetof(Decomposition, halo_width)),
             comm, PETSC_ERR_ARG_WRONG, "The vector belongs to a pencil DM of another shape");
  if (!local) PetscCall(FindMisfit(pencil, v, &misfit));
  PetscCheck(misfit < 0, comm, PETSC_ERR_ARG_SIZ,
             "The vector has %" PetscInt_FMT " entries on rank %d, but a global vector of the DM has %" PetscInt_FMT,
             v->map->range[misfit + 1] - v->map->range[misfit], misfit,
             pencil->grid->lengths[pencil->alignment][misfit]);
  PetscCheck(!local || v->map->n == LocalSize(pencil, true), PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The vector has %" PetscInt_FMT " entries on this rank, but a local vector of the DM has %" PetscInt_FMT,
             v->map->n, LocalSize(pencil, true));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DMPencilGetVecLayout(DM dm, Vec v, const Layout **layout)
{
  DM_Pencil *pencil;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCall(VecCheckUsable(v));
  const PencilGrid *grid  = pencil->grid;
  const bool        local = grid->size > 1 ? v->map->size == 1 : v->map->n != LocalSize(pencil, false);
  PetscCall(DMPencilCheckVec(dm, v, local));
  *layout = (local ? grid->interiors : grid->layouts) + pencil->alignment;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DMPencilAgreeOnVec(DM dm, Vec v)
{
  DM_Pencil *pencil, *maker;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCall(VecCheckUsable(v));
  PetscCall(GetMaker(v, &maker));
  /* The other checks give these the same verdict on all ranks. */
  const bool is_exempt =
      pencil->grid->size == 1 || v->map->size > 1 || (maker && maker->alignment != pencil->alignment);
  PetscCall(NodeAwareCheckAll(pencil->grid->comm, is_exempt || v->map->n == LocalSize(pencil, true), PETSC_ERR_ARG_SIZ,
                              "The vector has %" PetscInt_FMT
                              " entries on rank %d, but a local vector of the DM has %" PetscInt_FMT,
                              v->map->n, pencil->grid->rank, LocalSize(pencil, true)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DMPencilGetVecAlignment(DM dm, Vec v, int *alignment, const Layout **layout)
{
  DM_Pencil *pencil, *maker;
  DM         own;

  PetscFunctionBegin;
  PetscCall(DMPencilGetReady(dm, &pencil));
  PetscCall(VecCheckUsable(v));
  PetscCall(GetMaker(v, &maker));
  PetscCheck(maker && maker->grid == pencil->grid, PetscObjectComm((PetscObject)dm), PETSC_ERR_ARG_WRONG,
             "The vector comes from neither this pencil DM nor one of its siblings; see DMPencilGetAligned()");
  PetscCall(VecGetDM(v, &own));
  PetscCall(DMPencilGetVecLayout(own, v, layout));
  *alignment = maker->alignment;
  PetscFunctionReturn(PETSC_SUCCESS);
}
