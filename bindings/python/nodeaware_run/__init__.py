"""The command nodeaware-run. It is apart from the package nodeaware, whose import starts PETSc."""
