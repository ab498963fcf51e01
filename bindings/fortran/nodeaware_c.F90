! The C functions as Fortran sees them, and the conversions of their arguments. Programs use the module nodeaware.
#include <petsc/finclude/petscsys.h>
module nodeaware_c
  use, intrinsic :: iso_c_binding
  implicit none

  ! C's PetscBool is an enum or a bool, by PETSc's version; Fortran's has the same size.
  PetscBool, parameter, private :: sample_bool = .true.
  integer, parameter :: c_flag = merge(c_int8_t, c_int, storage_size(sample_bool) == 8)
  integer, parameter :: c_object = c_intptr_t

  ! PETSc's enums are integers or derived types, by its version. transfer(value, c_enum) reads either.
  integer(c_int), parameter :: c_enum = 0

  ! DMPencilArray. Fortran 2008 has no kind for ptrdiff_t, which is as wide as a pointer.
  type, bind(c) :: c_pencil_array
    type(c_ptr) :: values
    integer(c_intptr_t) :: offset, stride(3)
  end type

  ! Written out one by one: through an abstract interface, gfortran 12 can lose the attribute value.
  interface
    integer(c_int) function c_initialize() bind(c, name='NodeAwareInitializePackage')
      import
    end function

    integer(c_int) function c_create_compatible(grid, dof, compatible) bind(c, name='DMPencilCreateCompatible')
      import
      integer(c_object), value :: grid
      PetscInt, value :: dof
      integer(c_object) :: compatible
    end function

    integer(c_int) function c_set_sizes(grid, sizes, dof) bind(c, name='DMPencilSetSizes')
      import
      integer(c_object), value :: grid
      PetscInt :: sizes(3)
      PetscInt, value :: dof
    end function

    integer(c_int) function c_get_sizes(grid, sizes, dof) bind(c, name='DMPencilGetSizes')
      import
      integer(c_object), value :: grid
      PetscInt :: sizes(3), dof
    end function

    integer(c_int) function c_set_process_grid(grid, prow, pcol) bind(c, name='DMPencilSetProcessGrid')
      import
      integer(c_object), value :: grid
      PetscInt, value :: prow, pcol
    end function

    integer(c_int) function c_get_process_grid(grid, prow, pcol) bind(c, name='DMPencilGetProcessGrid')
      import
      integer(c_object), value :: grid
      PetscInt :: prow, pcol
    end function

    integer(c_int) function c_set_distribution(grid, by_column, last, sizes) bind(c, name='DMPencilSetDistribution')
      import
      integer(c_object), value :: grid
      integer(c_flag), value :: by_column, last
      PetscInt :: sizes(3)
    end function

    integer(c_int) function c_get_distribution(grid, by_column, last, sizes) bind(c, name='DMPencilGetDistribution')
      import
      integer(c_object), value :: grid
      integer(c_flag) :: by_column, last
      PetscInt :: sizes(3)
    end function

    integer(c_int) function c_set_halo(grid, width, periodic, stencil, ghosted) bind(c, name='DMPencilSetHalo')
      import
      integer(c_object), value :: grid
      PetscInt :: width(3)
      integer(c_flag) :: periodic(3)
      integer(c_int), value :: stencil
      integer(c_flag), value :: ghosted
    end function

    integer(c_int) function c_get_halo(grid, width, periodic, stencil, ghosted) bind(c, name='DMPencilGetHalo')
      import
      integer(c_object), value :: grid
      PetscInt :: width(3)
      integer(c_flag) :: periodic(3)
      integer(c_int) :: stencil
      integer(c_flag) :: ghosted
    end function

    integer(c_int) function c_set_backends(grid, transposes, halos) bind(c, name='DMPencilSetBackends')
      import
      integer(c_object), value :: grid
      integer(c_int), value :: transposes, halos
    end function

    integer(c_int) function c_get_backends(grid, transposes, halos) bind(c, name='DMPencilGetBackends')
      import
      integer(c_object), value :: grid
      integer(c_int) :: transposes, halos
    end function

    integer(c_int) function c_set_autotune(grid, goal, cache) bind(c, name='DMPencilSetAutotune')
      import
      integer(c_object), value :: grid
      integer(c_int), value :: goal
      character(kind=c_char) :: cache(*)
    end function

    integer(c_int) function c_set_effort(grid, warmups, trials, weights, cutoff) &
      bind(c, name='DMPencilSetAutotuneEffort')
      import
      integer(c_object), value :: grid
      PetscInt, value :: warmups, trials
      PetscReal :: weights(4)
      PetscReal, value :: cutoff
    end function

    integer(c_int) function c_get_alignment(grid, axis) bind(c, name='DMPencilGetAlignment')
      import
      integer(c_object), value :: grid
      integer(c_int) :: axis
    end function

    integer(c_int) function c_get_aligned(grid, axis, sibling) bind(c, name='DMPencilGetAligned')
      import
      integer(c_object), value :: grid
      integer(c_int), value :: axis
      integer(c_object) :: sibling
    end function

    integer(c_int) function c_create_in_place(grid, vectors) bind(c, name='DMPencilCreateInPlaceVectors')
      import
      integer(c_object), value :: grid
      integer(c_object) :: vectors(3)
    end function

    integer(c_int) function c_update_axis_halo(grid, axis, local) bind(c, name='DMPencilUpdateAxisHalo')
      import
      integer(c_object), value :: grid
      integer(c_int), value :: axis
      integer(c_object), value :: local
    end function

    integer(c_int) function c_set_coordinates(grid, lower, upper) bind(c, name='DMPencilSetUniformCoordinates')
      import
      integer(c_object), value :: grid
      PetscReal :: lower(3), upper(3)
    end function

    integer(c_int) function c_set_padding(grid, triple) bind(c, name='DMPencilSetPadding')
      import
      integer(c_object), value :: grid
      PetscInt :: triple(3)
    end function

    integer(c_int) function c_get_padding(grid, triple) bind(c, name='DMPencilGetPadding')
      import
      integer(c_object), value :: grid
      PetscInt :: triple(3)
    end function

    integer(c_int) function c_get_corners(grid, first, second) bind(c, name='DMPencilGetCorners')
      import
      integer(c_object), value :: grid
      PetscInt :: first(3), second(3)
    end function

    integer(c_int) function c_get_ghost_corners(grid, first, second) bind(c, name='DMPencilGetGhostCorners')
      import
      integer(c_object), value :: grid
      PetscInt :: first(3), second(3)
    end function

    integer(c_int) function c_get_strides(grid, first, second) bind(c, name='DMPencilGetStrides')
      import
      integer(c_object), value :: grid
      PetscInt :: first(3), second(3)
    end function

    integer(c_int) function c_set_memory_order(grid, axis, triple) bind(c, name='DMPencilSetMemoryOrder')
      import
      integer(c_object), value :: grid
      integer(c_int), value :: axis
      PetscInt :: triple(3)
    end function

    integer(c_int) function c_get_memory_order(grid, axis, triple) bind(c, name='DMPencilGetMemoryOrder')
      import
      integer(c_object), value :: grid
      integer(c_int), value :: axis
      PetscInt :: triple(3)
    end function

    integer(c_int) function c_transpose(grid, from, to) bind(c, name='DMPencilTranspose')
      import
      integer(c_object), value :: grid, from, to
    end function

    integer(c_int) function c_transpose_begin(grid, from, to) bind(c, name='DMPencilTransposeBegin')
      import
      integer(c_object), value :: grid, from, to
    end function

    integer(c_int) function c_transpose_end(grid, from, to) bind(c, name='DMPencilTransposeEnd')
      import
      integer(c_object), value :: grid, from, to
    end function

    integer(c_int) function c_copy_to_dmda(grid, from, to) bind(c, name='DMPencilCopyToDMDA')
      import
      integer(c_object), value :: grid, from, to
    end function

    integer(c_int) function c_copy_from_dmda(grid, from, to) bind(c, name='DMPencilCopyFromDMDA')
      import
      integer(c_object), value :: grid, from, to
    end function

    integer(c_int) function c_transpose_fields(grid, count, from, to) bind(c, name='DMPencilTransposeFields')
      import
      integer(c_object), value :: grid
      PetscInt, value :: count
      integer(c_object) :: from(*), to(*)
    end function

    integer(c_int) function c_transpose_fields_begin(grid, count, from, to) bind(c, name='DMPencilTransposeFieldsBegin')
      import
      integer(c_object), value :: grid
      PetscInt, value :: count
      integer(c_object) :: from(*), to(*)
    end function

    integer(c_int) function c_transpose_fields_end(grid, count, from, to) bind(c, name='DMPencilTransposeFieldsEnd')
      import
      integer(c_object), value :: grid
      PetscInt, value :: count
      integer(c_object) :: from(*), to(*)
    end function

    integer(c_int) function c_create_dmda(object, given) bind(c, name='DMPencilCreateDMDA')
      import
      integer(c_object), value :: object
      integer(c_object) :: given
    end function

    integer(c_int) function c_get_array(vector, array) bind(c, name='VecGetArray')
      import
      integer(c_object), value :: vector
      type(c_ptr) :: array
    end function

    integer(c_int) function c_get_array_read(vector, array) bind(c, name='VecGetArrayRead')
      import
      integer(c_object), value :: vector
      type(c_ptr) :: array
    end function

    integer(c_int) function c_restore_array(vector, array) bind(c, name='VecRestoreArray')
      import
      integer(c_object), value :: vector
      type(c_ptr) :: array
    end function

    integer(c_int) function c_restore_array_read(vector, array) bind(c, name='VecRestoreArrayRead')
      import
      integer(c_object), value :: vector
      type(c_ptr) :: array
    end function

    integer(c_int) function c_get_indexed(grid, vector, array) bind(c, name='DMPencilVecGetArrayRead')
      import
      integer(c_object), value :: grid, vector
      type(c_ptr) :: array
    end function

    integer(c_int) function c_restore_indexed(grid, vector, array) bind(c, name='DMPencilVecRestoreArrayRead')
      import
      integer(c_object), value :: grid, vector
      type(c_ptr) :: array
    end function

    integer(c_int) function c_get_autotune(grid, goal, cache) bind(c, name='DMPencilGetAutotune')
      import
      integer(c_object), value :: grid
      integer(c_int) :: goal
      type(c_ptr) :: cache
    end function

    integer(c_int) function c_get_effort(grid, warmups, trials, weights, cutoff) &
      bind(c, name='DMPencilGetAutotuneEffort')
      import
      integer(c_object), value :: grid
      PetscInt :: warmups, trials
      PetscReal :: weights(4), cutoff
    end function

    integer(c_int) function c_set_matrix_stencil(grid, stencil, width) bind(c, name='DMPencilSetMatrixStencil')
      import
      integer(c_object), value :: grid
      integer(c_int), value :: stencil
      PetscInt, value :: width
    end function

    integer(c_int) function c_get_matrix_stencil(grid, stencil, width) bind(c, name='DMPencilGetMatrixStencil')
      import
      integer(c_object), value :: grid
      integer(c_int) :: stencil
      PetscInt :: width
    end function

    integer(c_int) function c_get_neighbors(grid, lower, upper) bind(c, name='DMPencilGetNeighbors')
      import
      integer(c_object), value :: grid
      integer(c_int) :: lower(3), upper(3)
    end function

    integer(c_int) function c_get_work_bytes(grid, bytes) bind(c, name='DMPencilGetWorkBytes')
      import
      integer(c_object), value :: grid
      integer(c_size_t) :: bytes
    end function

    integer(c_int) function c_update_halos(grid, fields, locals) bind(c, name='DMPencilUpdateHalos')
      import
      integer(c_object), value :: grid
      PetscInt, value :: fields
      integer(c_object) :: locals(*)
    end function

    integer(c_int) function c_average(grid, vector, along, means) bind(c, name='DMPencilAverage')
      import
      integer(c_object), value :: grid, vector
      integer(c_flag) :: along(3)
      PetscScalar :: means(*)
    end function

    integer(c_int) function c_view_slice(grid, vector, axis, plane, viewer) bind(c, name='DMPencilViewSlice')
      import
      integer(c_object), value :: grid, vector
      integer(c_int), value :: axis
      PetscInt, value :: plane
      integer(c_object), value :: viewer
    end function

    integer(c_size_t) function c_string_length(string) bind(c, name='strlen')
      import
      type(c_ptr), value :: string
    end function

    integer(c_int) function c_get_xyz(grid, vector, array) bind(c, name='DMPencilVecGetArrayXYZ')
      import
      integer(c_object), value :: grid, vector
      type(c_pencil_array) :: array
    end function

    integer(c_int) function c_get_xyz_read(grid, vector, array) bind(c, name='DMPencilVecGetArrayXYZRead')
      import
      integer(c_object), value :: grid, vector
      type(c_pencil_array) :: array
    end function

    integer(c_int) function c_restore_xyz(grid, vector, array) bind(c, name='DMPencilVecRestoreArrayXYZ')
      import
      integer(c_object), value :: grid, vector
      type(c_pencil_array) :: array
    end function

    integer(c_int) function c_restore_xyz_read(grid, vector, array) bind(c, name='DMPencilVecRestoreArrayXYZRead')
      import
      integer(c_object), value :: grid, vector
      type(c_pencil_array) :: array
    end function
  end interface

contains

  elemental integer(c_flag) function to_flag(truth)
    PetscBool, intent(in) :: truth

    to_flag = merge(1_c_flag, 0_c_flag, truth)
  end function
end module
