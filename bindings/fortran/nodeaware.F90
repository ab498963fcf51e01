! The pencil DM for Fortran. Each subroutine is the C function of that name, with the error code last.
module nodeaware
  use nodeaware_settings
  use nodeaware_arrays
  use nodeaware_arrays_xyz
  use nodeaware_moves
  use nodeaware_output
  use nodeaware_solvers
  use nodeaware_poisson
  implicit none
end module
