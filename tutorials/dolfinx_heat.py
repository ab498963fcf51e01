"""Steady heat flow through a cube, in DOLFINx. It knows nothing of nodeaware, and takes no PETSc options.

nodeaware-run --compare mpiexec -n 2 python dolfinx_heat.py [CELLS ALONG AN EDGE]
"""

import sys

import numpy as np
import ufl
from dolfinx import fem, mesh
from dolfinx.fem.petsc import LinearProblem
from mpi4py import MPI

cells = int(sys.argv[1]) if len(sys.argv) > 1 else 24
cube = mesh.create_unit_cube(MPI.COMM_WORLD, cells, cells, cells)
space = fem.functionspace(cube, ("Lagrange", 2))

cold_face = mesh.locate_entities_boundary(cube, 2, lambda x: np.isclose(x[0], 0))
cold = fem.dirichletbc(0.0, fem.locate_dofs_topological(space, 2, cold_face), space)
u, v = ufl.TrialFunction(space), ufl.TestFunction(space)
conductivity = 1 + 9 * ufl.SpatialCoordinate(cube)[1]

temperature = LinearProblem(
    conductivity * ufl.inner(ufl.grad(u), ufl.grad(v)) * ufl.dx,
    v * ufl.dx,
    bcs=[cold],
    petsc_options_prefix="heat_",
    petsc_options={"ksp_type": "cg", "pc_type": "gamg", "ksp_rtol": 1e-10},
).solve()

mean = cube.comm.allreduce(fem.assemble_scalar(fem.form(temperature * ufl.dx)))
if cube.comm.rank == 0:
    print(f"{space.dofmap.index_map.size_global} unknowns, mean temperature {mean:.8f}")
