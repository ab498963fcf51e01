"""host.py PETSC_LIBRARY [LIBRARY]: opens PETSc locally, as Python does, and prints what the process then holds.

It starts PETSc, unless it is given nodeaware's library, whose entry point it then calls in PETSc's place.
"""

import ctypes
import os
import sys
from pathlib import Path

petsc = ctypes.CDLL(sys.argv[1], os.RTLD_LOCAL)
if len(sys.argv) > 2:
    sys.exit(ctypes.CDLL(sys.argv[2], os.RTLD_GLOBAL).PetscDLLibraryRegister_nodeaware())
assert petsc.PetscInitializeNoArguments() == 0
for name in ("PetscInitialize", "MPI_Init", "ParMETIS_V3_PartKway", "fftw_execute", "GOMP_parallel", "dgemm_"):
    print(name, "is global" if hasattr(ctypes.CDLL(None), name) else "is local")
mapped = {Path(line.split(maxsplit=5)[-1]).name for line in Path("/proc/self/maps").read_text().splitlines()}
print(*sorted(name for name in mapped if ".so" in name), sep="\n")
assert petsc.PetscFinalize() == 0
