/* Refuses settings that are wrong, and grids that are too large, on all ranks. Sizes are counted in doubles. */
#include "base/collective.h"
#include "pencil/grid/decomposition.h"

static PetscErrorCode CheckAxis(MPI_Comm comm, const Decomposition *decomposition, int axis)
{
  const PetscInt size = decomposition->size[axis], width = decomposition->halo_width[axis],
                 padding = decomposition->padding[axis];
  const char name        = "xyz"[axis];
  unsigned   seen        = 0;

  PetscFunctionBegin;
  PetscCheck(size > 0, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The size along %c is %" PetscInt_FMT "; give positive ones with DMPencilSetSizes() or -dm_pencil_size",
             name, size);
  PetscCheck(decomposition->distributed_size[axis] >= 0, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The distributed size along %c is negative", name);
  PetscCheck(width >= 0, comm, PETSC_ERR_ARG_OUTOFRANGE, "The halo width along %c is negative", name);
  PetscCheck(padding >= 0, comm, PETSC_ERR_ARG_OUTOFRANGE, "The padding along %c is negative", name);
  PetscCheck((double)size + 2 * (double)width + (double)padding <= PETSC_MPI_INT_MAX, comm, PETSC_ERR_INT_OVERFLOW,
             "The size along %c, with its halo width and padding, passes 2^31", name);
  for (const PetscInt *other = decomposition->order[axis]; other < decomposition->order[axis] + 3; other++)
    if (*other >= 0 && *other < 3) seen |= 1U << *other;
  PetscCheck(seen == 7, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "The memory order of the %c pencils must name each of the axes 0, 1 and 2 once", name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckEntries(MPI_Comm comm, double entries)
{
  PetscFunctionBegin;
  PetscCheck(entries <= (double)PETSC_INT_MAX, comm, PETSC_ERR_INT_OVERFLOW,
             "A field of %.0f entries, its points times dof, does not fit this PETSc's %d-bit indices", entries,
             (int)(8 * sizeof(PetscInt)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DecompositionCheck(MPI_Comm comm, const Decomposition *decomposition)
{
  const PetscInt *grid = decomposition->grid, *size = decomposition->size;
  PetscMPIInt     ranks;
  PetscInt        rows = 1;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCall(CheckSameOnAllRanks(comm, decomposition, sizeof(*decomposition),
                                "The ranks gave a pencil DM different settings"));
  for (int axis = 0; axis < 3; axis++) PetscCall(CheckAxis(comm, decomposition, axis));
  PetscCheck(decomposition->dof > 0 && decomposition->dof <= PETSC_MPI_INT_MAX, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "dof %" PetscInt_FMT " must be positive, and below 2^31", decomposition->dof);
  while (rows <= ranks && !GridIsAllowed(decomposition, ranks, rows)) rows++;
  PetscCheck(rows <= ranks, comm, PETSC_ERR_ARG_INCOMP,
             "A process grid of %" PetscInt_FMT " x %" PetscInt_FMT " does not fit %d ranks", grid[0], grid[1], ranks);
  PetscCall(CheckEntries(comm, (double)size[0] * (double)size[1] * (double)size[2] * (double)decomposition->dof));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double Points(const Decomposition *decomposition, Box box, bool with_halo)
{
  double points = BoxPoints(box) > 0;

  for (int axis = 0; axis < 3; axis++) {
    const bool unbounded = decomposition->periodic[axis] || decomposition->ghosted;
    PetscInt   count     = box.count[axis] + (with_halo ? 2 * decomposition->halo_width[axis] : 0);

    if (!unbounded) count = PetscMin(count, decomposition->size[axis]);
    points *= (double)(count + decomposition->padding[axis]);
  }
  return points;
}

PetscErrorCode DecompositionCheckSizes(MPI_Comm comm, const Decomposition *decomposition)
{
  const PetscMPIInt ranks = (PetscMPIInt)(decomposition->grid[0] * decomposition->grid[1]);

  PetscFunctionBegin;
  for (int alignment = 0; alignment < 3; alignment++) {
    double total = 0, largest = 0;

    for (PetscMPIInt rank = 0; rank < ranks; rank++) {
      const Box box = PencilBox(decomposition, alignment, rank);

      total += Points(decomposition, box, false);
      largest = PetscMax(largest, Points(decomposition, box, true));
    }
    PetscCall(CheckEntries(comm, PetscMax(total, largest) * (double)decomposition->dof));
    PetscCheck(largest <= PETSC_MPI_INT_MAX, comm, PETSC_ERR_INT_OVERFLOW,
               "A pencil of %.0f points passes 2^31; use more ranks", largest);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
