petsc: ["3.26"]
scalar: [real]
mpi: [mpich]

# A Fortran module file suits one release of gfortran: the one that built PETSc's and MPI's.
c_compiler: [gcc]
c_compiler_version: ["15"]
fortran_compiler: [gfortran]
fortran_compiler_version: ["15"]
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
