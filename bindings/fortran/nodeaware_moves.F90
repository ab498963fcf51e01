! Moving fields: transposes, halos, and copies to and from a DMDA.
#include <petsc/finclude/petscdmda.h>
module nodeaware_moves
  use petscdmda
  use nodeaware_c
  implicit none
  private

  public :: DMPencilTranspose, DMPencilTransposeBegin, DMPencilTransposeEnd, DMPencilTransposeFields
  public :: DMPencilTransposeFieldsBegin, DMPencilTransposeFieldsEnd, DMPencilCreateInPlaceVectors
  public :: DMPencilUpdateAxisHalo, DMPencilCreateDMDA, DMPencilCopyToDMDA, DMPencilCopyFromDMDA
  public :: DMPencilUpdateHalos, DMPencilGetWorkBytes

contains

  subroutine DMPencilTranspose(grid, from, to, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: from, to
    PetscErrorCode, intent(out) :: ierr

    ierr = c_transpose(grid%v, from%v, to%v)
  end subroutine

  subroutine DMPencilTransposeBegin(grid, from, to, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: from, to
    PetscErrorCode, intent(out) :: ierr

    ierr = c_transpose_begin(grid%v, from%v, to%v)
  end subroutine

  subroutine DMPencilTransposeEnd(grid, from, to, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: from, to
    PetscErrorCode, intent(out) :: ierr

    ierr = c_transpose_end(grid%v, from%v, to%v)
  end subroutine

  subroutine DMPencilTransposeFields(grid, fields, from, to, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(in) :: fields
    Vec, intent(in) :: from(fields), to(fields)
    PetscErrorCode, intent(out) :: ierr

    ierr = c_transpose_fields(grid%v, fields, [from%v], [to%v])
  end subroutine

  subroutine DMPencilTransposeFieldsBegin(grid, fields, from, to, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(in) :: fields
    Vec, intent(in) :: from(fields), to(fields)
    PetscErrorCode, intent(out) :: ierr

    ierr = c_transpose_fields_begin(grid%v, fields, [from%v], [to%v])
  end subroutine

  subroutine DMPencilTransposeFieldsEnd(grid, fields, from, to, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(in) :: fields
    Vec, intent(in) :: from(fields), to(fields)
    PetscErrorCode, intent(out) :: ierr

    ierr = c_transpose_fields_end(grid%v, fields, [from%v], [to%v])
  end subroutine

  subroutine DMPencilCreateInPlaceVectors(grid, vectors, ierr)
    DM, intent(in) :: grid
    Vec, intent(out) :: vectors(3)
    PetscErrorCode, intent(out) :: ierr
    integer(c_object) :: handles(3)

    ierr = c_create_in_place(grid%v, handles)
    if (ierr == 0) vectors%v = handles
  end subroutine

  subroutine DMPencilUpdateAxisHalo(grid, axis, local, ierr)
    DM, intent(in) :: grid
    DMDirection, intent(in) :: axis
    Vec, intent(in) :: local
    PetscErrorCode, intent(out) :: ierr

    ierr = c_update_axis_halo(grid%v, transfer(axis, c_enum), local%v)
  end subroutine

  subroutine DMPencilCreateDMDA(grid, da, ierr)
    DM, intent(in) :: grid
    DM, intent(out) :: da
    PetscErrorCode, intent(out) :: ierr

    ierr = c_create_dmda(grid%v, da%v)
  end subroutine

  subroutine DMPencilCopyToDMDA(grid, from, to, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: from, to
    PetscErrorCode, intent(out) :: ierr

    ierr = c_copy_to_dmda(grid%v, from%v, to%v)
  end subroutine

  subroutine DMPencilCopyFromDMDA(grid, from, to, ierr)
    DM, intent(in) :: grid
    Vec, intent(in) :: from, to
    PetscErrorCode, intent(out) :: ierr

    ierr = c_copy_from_dmda(grid%v, from%v, to%v)
  end subroutine

  subroutine DMPencilUpdateHalos(grid, fields, locals, ierr)
    DM, intent(in) :: grid
    PetscInt, intent(in) :: fields
    Vec, intent(in) :: locals(fields)
    PetscErrorCode, intent(out) :: ierr

    ierr = c_update_halos(grid%v, fields, [locals%v])
  end subroutine

  subroutine DMPencilGetWorkBytes(grid, bytes, ierr)
    DM, intent(in) :: grid
    integer(c_size_t), intent(out) :: bytes
    PetscErrorCode, intent(out) :: ierr

    ierr = c_get_work_bytes(grid%v, bytes)
  end subroutine
end module
