"""A petsc4py program that knows nothing of nodeaware. It solves with a 2-D Laplacian, and prints what it found."""

import sys

import petsc4py

petsc4py.init(sys.argv)

from petsc4py import PETSc

SIDE = 40
ROWS = SIDE * SIDE

matrix = PETSc.Mat().create()
matrix.setSizes((ROWS, ROWS))
matrix.setFromOptions()
matrix.setUp()
x, b = matrix.createVecs()
for row in range(*matrix.getOwnershipRange()):
    for column in (row, row - 1, row + 1, row - SIDE, row + SIDE):
        if 0 <= column < ROWS:
            matrix[row, column] = 4.5 if row == column else -1
    b[row] = row % 7
matrix.assemble()
b.assemble()

solver = PETSc.KSP().create()
solver.setOperators(matrix)
solver.setFromOptions()
solver.solve(b, x)
PETSc.Sys.Print(f"iterations {solver.getIterationNumber()}\nanswer {x.norm():.16e} {abs(x.dot(b)):.16e}")
