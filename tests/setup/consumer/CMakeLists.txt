# A user's project. It knows only pkg-config's name for nodeaware; PETSc and MPI come with that.
cmake_minimum_required(VERSION 3.12)
project(consumer C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(NODEAWARE REQUIRED IMPORTED_TARGET nodeaware)

add_executable(laplacian ../../../tutorials/laplacian.c)
target_link_libraries(laplacian PRIVATE PkgConfig::NODEAWARE)
