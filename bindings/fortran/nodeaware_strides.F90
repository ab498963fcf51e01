! A pointer array with any strides.
!
! Fortran cannot permute the dimensions of a pointer. But every stride of an array of shape (1, 1, 1, 1) is 1, so a
! section of it has just the strides that it names. Its subscripts exceed that shape, though never the memory, so this
! file is compiled without bounds checks. The result is an ordinary pointer, whose bounds a program can check.
#include <petsc/finclude/petscsys.h>
module nodeaware_strides
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: point_with_strides

  ! An empty pencil may have no memory to point at.
  PetscScalar, target :: placeholder(1)

contains

  ! The address is that of the entry at the lower bounds.
  subroutine point_with_strides(address, first, counts, strides, array)
    type(c_ptr), intent(in) :: address
    PetscInt, intent(in) :: first(4), counts(4), strides(4)
    PetscScalar, pointer, intent(out) :: array(:, :, :, :)
    PetscScalar, pointer :: origin(:, :, :, :)
    PetscInt :: step(4), last(4)

    if (all(counts > 0)) then
      call c_f_pointer(address, origin, [1, 1, 1, 1])
    else
      origin(1:1, 1:1, 1:1, 1:1) => placeholder
    end if
    step = merge(strides, strides + 1, strides > 0)
    last = 1 + (counts - 1)*step
    array(first(1):, first(2):, first(3):, first(4):) => &
      origin(1:last(1):step(1), 1:last(2):step(2), 1:last(3):step(3), 1:last(4):step(4))
  end subroutine
end module
