# For rattler-build. variants.yaml chooses PETSc and MPI. See docs/installing.md.
package:
  name: nodeaware
  version: 0.2.0

source:
  path: ../..

build:
  number: 0
  string: ${{ scalar }}_${{ mpi }}_h${{ hash }}_0
  skip: not linux
  script:
    - make --jobs="$CPU_COUNT" install PETSC_DIR="$PREFIX" PREFIX="$PREFIX" CUDA=no

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("fortran") }}
    - ${{ stdlib("c") }}
    - make
  host:
    - petsc ${{ petsc }}.* ${{ scalar }}_*
    - ${{ mpi }}
    - fftw
    - zlib
  run:
    - python >=3.9 # for nodeaware-run
    # The library refuses another minor version or scalar type.
    - petsc ${{ petsc }}.* ${{ scalar }}_*

tests:
  - package_contents:
      files:
        - include/nodeaware/nodeaware.mod
        - lib/python/nodeaware/pencil.py
  - script:
      - timeout 120 nodeaware-solve -grid 10 -mat_type distdiag
      - timeout 120 nodeaware-run nodeaware-solve -grid 10 -mat_type aij

about:
  summary: PETSc plugin with faster sparse kernels and node-aware communication
  # This build links to FFTW.
  license: BSD-2-Clause AND GPL-2.0-or-later
  license_file: LICENSE
