! Making a pencil DM, its settings, and its geometry.
#include <petsc/finclude/petscdmda.h>
#if !defined(MPIU_Comm)
#define MPIU_Comm integer4
#endif
module nodeaware_settings
  use petscdmda
  use nodeaware_c
  implicit none
  private

  public :: NodeAwareInitializePackage, DMPencilCreate, DMPencilCreateCompatible, DMPencilSetSizes, DMPencilGetSizes
  public :: DMPencilSetProcessGrid, DMPencilGetProcessGrid, DMPencilSetDistribution, DMPencilGetDistribution
  public :: DMPencilSetMemoryOrder, DMPencilGetMemoryOrder, DMPencilSetPadding, DMPencilGetPadding, DMPencilSetHalo
  public :: DMPencilGetHalo, DMPencilSetBackends, DMPencilGetBackends, DMPencilSetAutotune, DMPencilSetAutotuneEffort
  public :: DMPencilSetUniformCoordinates, DMPencilGetAlignment, DMPencilGetAligned, DMPencilGetCorners
  public :: DMPencilGetGhostCorners, DMPencilGetStrides
  public :: DMPencilGetAutotune, DMPencilGetAutotuneEffort, DMPencilSetMatrixStencil, DMPencilGetMatrixStencil
  public :: DMPencilGetNeighbors

  character(*), parameter, public :: DMPENCIL = 'pencil', VECPENCIL = 'pencil'

  PetscEnum, parameter, public :: DM_PENCIL_BACKEND_AUTO = 0
  PetscEnum, parameter, public :: DM_PENCIL_BACKEND_SHARED = 1
  PetscEnum, parameter, public :: DM_PENCIL_BACKEND_ALLTOALLV = 2
  PetscEnum, parameter, public :: DM_PENCIL_BACKEND_P2P = 3
  PetscEnum, parameter, public :: DM_PENCIL_BACKEND_PIPELINED = 4
  PetscEnum, parameter, public :: DM_PENCIL_BACKEND_AGGREGATED = 5
  PetscEnum, parameter, public :: DM_PENCIL_BACKEND_GPUMPI = 6
  PetscEnum, parameter, public :: DM_PENCIL_BACKEND_NCCL = 7
  PetscEnum, parameter, public :: DM_PENCIL_BACKEND_NVSHMEM = 8
  PetscEnum, parameter, public :: DM_PENCIL_BACKEND_NVSHMEM_PIPELINED = 9

  PetscEnum, parameter, public :: DM_PENCIL_AUTOTUNE_NONE = 0
  PetscEnum, parameter, public :: DM_PENCIL_AUTOTUNE_TRANSPOSES = 1
  PetscEnum, parameter, public :: DM_PENCIL_AUTOTUNE_HALOS = 2

contains

  subroutine NodeAwareInitializePackage(ierr)
    PetscErrorCode, intent(out) :: ierr

    ierr = c_initialize()
  end subroutine

  ! Through PETSc's own DMCreate(), which knows how this MPI passes a communicator to C.
  subroutine DMPencilCreate(comm, sizes, dof, prow, pcol, grid, ierr)
    MPIU_Comm, intent(in) :: comm
    PetscInt, intent(in) :: sizes(3), dof, prow, pcol
    DM, intent(out) :: grid
    PetscErrorCode, intent(out) :: ierr

    PetscCall(NodeAwareInitializePackage(ierr))
    PetscCall(DMCreate(comm, grid, ierr))
    PetscCall(DMSetType(grid, DMPENCIL, ierr))
    PetscCall(DMPencilSetSizes(grid, sizes, dof, ierr))
    PetscCall(DMPencilSetProcessGrid(grid, prow, pcol, ierr))
  end subroutine

  subroutine DMPencilCreateCompatible(grid, dof, compatible, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(in) :: dof
    DM, intent(out) :: compatible
    PetscErrorCode, intent(out) :: ierr

    ierr = c_create_compatible(grid%v, dof, compatible%v)
  end subroutine

  subroutine DMPencilSetSizes(grid, sizes, dof, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(in) :: sizes(3), dof
    PetscErrorCode, intent(out) :: ierr

    ierr = c_set_sizes(grid%v, sizes, dof)
  end subroutine

  subroutine DMPencilGetSizes(grid, sizes, dof, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(out) :: sizes(3), dof
    PetscErrorCode, intent(out) :: ierr

    ierr = c_get_sizes(grid%v, sizes, dof)
  end subroutine

  subroutine DMPencilSetProcessGrid(grid, prow, pcol, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(in) :: prow, pcol
    PetscErrorCode, intent(out) :: ierr

    ierr = c_set_process_grid(grid%v, prow, pcol)
  end subroutine

  subroutine DMPencilGetProcessGrid(grid, prow, pcol, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(out) :: prow, pcol
    PetscErrorCode, intent(out) :: ierr

    ierr = c_get_process_grid(grid%v, prow, pcol)
  end subroutine

  subroutine DMPencilSetDistribution(grid, column_major, remainder_last, distributed_size, ierr)
    DM, intent(in) :: grid
    PetscBool, intent(in) :: column_major, remainder_last
    PetscInt, intent(in) :: distributed_size(3)
    PetscErrorCode, intent(out) :: ierr

    ierr = c_set_distribution(grid%v, to_flag(column_major), to_flag(remainder_last), distributed_size)
  end subroutine

  subroutine DMPencilGetDistribution(grid, column_major, remainder_last, distributed_size, ierr)
    DM, intent(in) :: grid
    PetscBool, intent(out) :: column_major, remainder_last
    PetscInt, intent(out) :: distributed_size(3)
    PetscErrorCode, intent(out) :: ierr
    integer(c_flag) :: flags(2)

    ierr = c_get_distribution(grid%v, flags(1), flags(2), distributed_size)
    column_major = flags(1) /= 0
    remainder_last = flags(2) /= 0
  end subroutine

  subroutine DMPencilSetMemoryOrder(grid, alignment, order, ierr)
    DM, intent(in) :: grid
    DMDirection, intent(in) :: alignment
    PetscInt, intent(in) :: order(3)
    PetscErrorCode, intent(out) :: ierr

    ierr = c_set_memory_order(grid%v, transfer(alignment, c_enum), order)
  end subroutine

  subroutine DMPencilGetMemoryOrder(grid, alignment, order, ierr)
    DM, intent(in) :: grid
    DMDirection, intent(in) :: alignment
    PetscInt, intent(out) :: order(3)
    PetscErrorCode, intent(out) :: ierr

    ierr = c_get_memory_order(grid%v, transfer(alignment, c_enum), order)
  end subroutine

  subroutine DMPencilSetPadding(grid, padding, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(in) :: padding(3)
    PetscErrorCode, intent(out) :: ierr

    ierr = c_set_padding(grid%v, padding)
  end subroutine

  subroutine DMPencilGetPadding(grid, padding, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(out) :: padding(3)
    PetscErrorCode, intent(out) :: ierr

    ierr = c_get_padding(grid%v, padding)
  end subroutine

  subroutine DMPencilSetHalo(grid, width, periodic, stencil, ghosted, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(in) :: width(3)
    PetscBool, intent(in) :: periodic(3), ghosted
    DMDAStencilType, intent(in) :: stencil
    PetscErrorCode, intent(out) :: ierr

    ierr = c_set_halo(grid%v, width, to_flag(periodic), transfer(stencil, c_enum), to_flag(ghosted))
  end subroutine

  subroutine DMPencilGetHalo(grid, width, periodic, stencil, ghosted, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(out) :: width(3)
    PetscBool, intent(out) :: periodic(3), ghosted
    DMDAStencilType, intent(out) :: stencil
    PetscErrorCode, intent(out) :: ierr
    integer(c_flag) :: periodic_flags(3), ghosted_flag
    integer(c_int) :: number

    ierr = c_get_halo(grid%v, width, periodic_flags, number, ghosted_flag)
    periodic = periodic_flags /= 0
    stencil = transfer(number, stencil)
    ghosted = ghosted_flag /= 0
  end subroutine

  subroutine DMPencilSetBackends(grid, transposes, halos, ierr)
    DM, intent(in) :: grid
    PetscEnum, intent(in) :: transposes, halos
    PetscErrorCode, intent(out) :: ierr

    ierr = c_set_backends(grid%v, transposes, halos)
  end subroutine

  subroutine DMPencilGetBackends(grid, transposes, halos, ierr)
    DM, intent(in) :: grid
    PetscEnum, intent(out) :: transposes, halos
    PetscErrorCode, intent(out) :: ierr

    ierr = c_get_backends(grid%v, transposes, halos)
  end subroutine

  ! A blank name means no cache.
  subroutine DMPencilSetAutotune(grid, goal, cache, ierr)
    DM, intent(in) :: grid
    PetscEnum, intent(in) :: goal
    character(*), intent(in) :: cache
    PetscErrorCode, intent(out) :: ierr

    ierr = c_set_autotune(grid%v, goal, trim(cache)//c_null_char)
  end subroutine

  subroutine DMPencilSetAutotuneEffort(grid, warmups, trials, weights, cutoff, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(in) :: warmups, trials
    PetscReal, intent(in) :: weights(4), cutoff
    PetscErrorCode, intent(out) :: ierr

    ierr = c_set_effort(grid%v, warmups, trials, weights, cutoff)
  end subroutine

  subroutine DMPencilSetUniformCoordinates(grid, lower, upper, ierr)
    DM, intent(in) :: grid
    PetscReal, intent(in) :: lower(3), upper(3)
    PetscErrorCode, intent(out) :: ierr

    ierr = c_set_coordinates(grid%v, lower, upper)
  end subroutine

  subroutine DMPencilGetAlignment(grid, alignment, ierr)
    DM, intent(in) :: grid
    DMDirection, intent(out) :: alignment
    PetscErrorCode, intent(out) :: ierr
    integer(c_int) :: number

    ierr = c_get_alignment(grid%v, number)
    alignment = transfer(number, alignment)
  end subroutine

  subroutine DMPencilGetAligned(grid, alignment, sibling, ierr)
    DM, intent(in) :: grid
    DMDirection, intent(in) :: alignment
    DM, intent(out) :: sibling
    PetscErrorCode, intent(out) :: ierr

    ierr = c_get_aligned(grid%v, transfer(alignment, c_enum), sibling%v)
  end subroutine

  subroutine DMPencilGetCorners(grid, start, counts, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(out) :: start(3), counts(3)
    PetscErrorCode, intent(out) :: ierr

    ierr = c_get_corners(grid%v, start, counts)
  end subroutine

  subroutine DMPencilGetGhostCorners(grid, start, counts, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(out) :: start(3), counts(3)
    PetscErrorCode, intent(out) :: ierr

    ierr = c_get_ghost_corners(grid%v, start, counts)
  end subroutine

  subroutine DMPencilGetStrides(grid, global, local, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(out) :: global(3), local(3)
    PetscErrorCode, intent(out) :: ierr

    ierr = c_get_strides(grid%v, global, local)
  end subroutine

  subroutine DMPencilGetAutotune(grid, goal, cache, ierr)
    DM, intent(in) :: grid
    PetscEnum, intent(out) :: goal
    character(*), intent(out) :: cache
    PetscErrorCode, intent(out) :: ierr
    character(kind=c_char), pointer :: letters(:)
    type(c_ptr) :: address
    integer :: letter

    ierr = c_get_autotune(grid%v, goal, address)
    if (ierr /= 0) return
    call c_f_pointer(address, letters, [c_string_length(address)])
    if (size(letters) > len(cache)) then
      ierr = PETSC_ERR_ARG_SIZ
      SETERRQ(PETSC_COMM_SELF, ierr, 'The string is too short for the name of the cache')
    end if
    cache = ''
    do letter = 1, size(letters)
      cache(letter:letter) = letters(letter)
    end do
  end subroutine

  subroutine DMPencilGetAutotuneEffort(grid, warmups, trials, weights, cutoff, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(out) :: warmups, trials
    PetscReal, intent(out) :: weights(4), cutoff
    PetscErrorCode, intent(out) :: ierr

    ierr = c_get_effort(grid%v, warmups, trials, weights, cutoff)
  end subroutine

  subroutine DMPencilSetMatrixStencil(grid, stencil, width, ierr)
    DM, intent(in) :: grid
    DMDAStencilType, intent(in) :: stencil
    PetscInt, intent(in) :: width
    PetscErrorCode, intent(out) :: ierr

    ierr = c_set_matrix_stencil(grid%v, transfer(stencil, c_enum), width)
  end subroutine

  subroutine DMPencilGetMatrixStencil(grid, stencil, width, ierr)
    DM, intent(in) :: grid
    DMDAStencilType, intent(out) :: stencil
    PetscInt, intent(out) :: width
    PetscErrorCode, intent(out) :: ierr
    integer(c_int) :: number

    ierr = c_get_matrix_stencil(grid%v, number, width)
    stencil = transfer(number, stencil)
  end subroutine

  subroutine DMPencilGetNeighbors(grid, lower, upper, ierr)
    DM, intent(in) :: grid
    PetscMPIInt, intent(out) :: lower(3), upper(3)
    PetscErrorCode, intent(out) :: ierr

    ierr = c_get_neighbors(grid%v, lower, upper)
  end subroutine
end module
