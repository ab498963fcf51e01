#include <nodeaware/pencilsolvers.h>

#include "base/arguments.h"
#include "dm/pencilimpl.h"

PetscErrorCode PencilSolveLines_Host(const LineSystems *systems, LineFactors *work, Field from, Field to,
                                     bool *zero_pivot)
{
  return LineSystemsSolve(systems, from, to, zero_pivot);
}

PetscErrorCode PencilSolveLines_Device(const LineSystems *systems, LineFactors *work, Field from, Field to,
                                       bool *zero_pivot)
{
  PetscCall(LineFactorsCompute(systems, from.layout->order, work, zero_pivot));
  return *zero_pivot ? PETSC_SUCCESS : LineFactorsSolve(work, from, to);
}

/* NULL if the lines are whole on all ranks. */
static PetscErrorCode GetSplitLines(const DM_Pencil *pencil, int axis, SplitLines **split)
{
  PencilGrid  *grid  = pencil->grid;
  SplitLines **kept  = &grid->split_lines[pencil->alignment][axis];
  const int    other = 3 - pencil->alignment - axis;
  Layout      *boxes;

  PetscFunctionBegin;
  if (!*kept && axis != pencil->alignment && grid->decomposition.grid[axis > other] > 1) {
    PetscCall(PencilLayouts(&grid->decomposition, pencil->alignment, &boxes));
    PetscCall(SplitLinesCreate(grid->comm, grid->backend, grid->decomposition.dof, boxes, axis, kept));
    PetscCall(PetscFree(boxes));
  }
  *split = *kept;
  PetscFunctionReturn(PETSC_SUCCESS);
}

enum {
  RIGHT_SIDE = BANDS,
  SOLUTION,
  OPERANDS
};

/* Takes the bands either as arrays or as the first three of the vectors. */
static PetscErrorCode Solve(DM dm, DMDirection axis, const PetscScalar *const arrays[], const Vec vectors[OPERANDS],
                            PetscBool periodic)
{
  const MPI_Comm comm             = PetscObjectComm((PetscObject)dm);
  const int      first            = arrays ? RIGHT_SIDE : 0;
  Field          fields[OPERANDS] = {0};
  SplitLines    *split            = NULL;
  bool           zero_pivot       = false;

  PetscFunctionBegin;
  PetscCheck((unsigned)axis < 3, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "%d is no DMDirection", (int)axis);
  for (int i = first; i < OPERANDS; i++) PetscCall(DMPencilGetVecLayout(dm, vectors[i], &fields[i].layout));
  for (int i = first; i < BANDS; i++)
    PetscCheck(vectors[i] != vectors[SOLUTION], comm, PETSC_ERR_ARG_IDN,
               "The solution must not be one of the coefficients");
  const DM_Pencil *pencil = dm->data;
  PetscCall(GetSplitLines(pencil, (int)axis, &split));
  const PencilOps *ops      = split ? &host_pencil_ops : PencilOpsForLines(pencil->grid->ops);
  const bool       in_place = vectors[RIGHT_SIDE] == vectors[SOLUTION];
  LineSystems      systems  = {.box      = fields[SOLUTION].layout->box,
                               .dof      = pencil->settings.decomposition.dof,
                               .axis     = (int)axis,
                               .periodic = periodic};

  PetscCall(ops->space->get_array(vectors[SOLUTION], ACCESS_UPDATE, &fields[SOLUTION].values));
  for (int i = first; i < SOLUTION - in_place; i++)
    PetscCall(ops->space->get_array(vectors[i], ACCESS_READ, &fields[i].values));
  for (int i = 0; i < BANDS; i++)
    systems.bands[i] = arrays ? (Field){NULL, (PetscScalar *)arrays[i] + systems.box.start[axis]} : fields[i];
  const Field from = fields[in_place ? SOLUTION : RIGHT_SIDE];
  PetscCall(split ? SplitLinesSolve(split, &systems, from, fields[SOLUTION], &zero_pivot)
                  : ops->solve_lines(&systems, &pencil->grid->line_work, from, fields[SOLUTION], &zero_pivot));
  for (int i = first; i < SOLUTION - in_place; i++)
    PetscCall(ops->space->restore_array(vectors[i], ACCESS_READ, &fields[i].values));
  PetscCall(ops->space->restore_array(vectors[SOLUTION], ACCESS_UPDATE, &fields[SOLUTION].values));
  PetscCall(NodeAwareCheckAll(comm, !zero_pivot, PETSC_ERR_MAT_LU_ZRPVT,
                              "A tridiagonal system has a zero pivot; the line solves do not exchange rows"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilSolveLines - Solves one tridiagonal system along every line of the pencils, for each unknown of a point

  Collective

  Input Parameters:
+ dm       - a `DMPENCIL` that is set up, whose alignment gives the direction of the lines
. lower    - the subdiagonal, with an entry for each point of a line
. diagonal - the diagonal, likewise
. upper    - the superdiagonal, likewise
. periodic - whether the first and the last point of a line are neighbours
- b        - the right-hand sides: a global or local vector of `dm`

  Output Parameter:
. x - the solutions: a global or local vector of `dm`, which may be `b`

  Level: intermediate

  Notes:
  Row k is `lower[k] x[k-1] + diagonal[k] x[k] + upper[k] x[k+1]`. Unless the system is periodic, the first entry of
  `lower` and the last of `upper` are ignored.

  There is no pivoting, which suits diagonally dominant systems. A zero pivot is an error on all ranks.

  A line whose rows all sum to zero, up to rounding, is singular. Its last unknown becomes 0, and its last row is left
  out, which solves the system if it has a solution. A row of zeros is a zero pivot.

.seealso: `DMPENCIL`, `DMPencilSolveLinesAlong()`, `DMPencilSolveVaryingLines()`,
          `DMPencilGetAligned()`, `DMPencilTranspose()`
@*/
PetscErrorCode DMPencilSolveLines(DM dm, const PetscScalar lower[], const PetscScalar diagonal[],
                                  const PetscScalar upper[], PetscBool periodic, Vec b, Vec x)
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetReady(dm, &pencil));
  return DMPencilSolveLinesAlong(dm, (DMDirection)pencil->alignment, lower, diagonal, upper, periodic, b, x);
}

/*@
  DMPencilSolveLinesAlong - Solves one tridiagonal system along every grid line of any axis, without a transpose

  Collective

  Input Parameters:
+ dm       - a `DMPENCIL` that is set up
. axis     - `DM_X`, `DM_Y` or `DM_Z`
. lower    - the subdiagonal, with an entry for each point of a whole line
. diagonal - the diagonal, likewise
. upper    - the superdiagonal, likewise
. periodic - whether the first and the last point of a line are neighbours
- b        - the right-hand sides: a global or local vector of `dm`

  Output Parameter:
. x - the solutions: a global or local vector of `dm`, which may be `b`

  Level: intermediate

  Note:
  Lines that are split among ranks take twice the arithmetic, send ten planes from each rank, and are solved on the host.
  All else is as in `DMPencilSolveLines()`.

.seealso: `DMPENCIL`, `DMPencilSolveLines()`, `DMPencilSolveVaryingLinesAlong()`
@*/
PetscErrorCode DMPencilSolveLinesAlong(DM dm, DMDirection axis, const PetscScalar lower[], const PetscScalar diagonal[],
                                       const PetscScalar upper[], PetscBool periodic, Vec b, Vec x)
{
  PetscFunctionBegin;
  PetscCall(CheckClass(dm, DM_CLASSID, "DM"));
  PetscCheck(lower && diagonal && upper, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The coefficients must not be NULL");
  PetscCall(
      Solve(dm, axis, (const PetscScalar *[]){lower, diagonal, upper}, (Vec[]){NULL, NULL, NULL, b, x}, periodic));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilSolveVaryingLines - Solves a tridiagonal system of its own along each line of the pencils, for each unknown of
  a point

  Collective

  Input Parameters:
+ dm       - a `DMPENCIL` that is set up, whose alignment gives the direction of the lines
. lower    - the subdiagonals: a global or local vector of `dm`
. diagonal - the diagonals, likewise
. upper    - the superdiagonals, likewise
. periodic - whether the first and the last point of a line are neighbours
- b        - the right-hand sides: a global or local vector of `dm`

  Output Parameter:
. x - the solutions: a global or local vector of `dm`, which may be `b` but none of the coefficients

  Level: intermediate

  Note:
  Each entry of the three vectors is a coefficient in the row of the unknown at the same place. All else is as in
  `DMPencilSolveLines()`.

.seealso: `DMPENCIL`, `DMPencilSolveLines()`
@*/
PetscErrorCode DMPencilSolveVaryingLines(DM dm, Vec lower, Vec diagonal, Vec upper, PetscBool periodic, Vec b, Vec x)
{
  DM_Pencil *pencil;

  PetscCall(DMPencilGetReady(dm, &pencil));
  return DMPencilSolveVaryingLinesAlong(dm, (DMDirection)pencil->alignment, lower, diagonal, upper, periodic, b, x);
}

/*@
  DMPencilSolveVaryingLinesAlong - Solves a tridiagonal system of its own along each grid line of any axis, without a
  transpose

  Collective

  Input Parameters:
+ dm       - a `DMPENCIL` that is set up
. axis     - `DM_X`, `DM_Y` or `DM_Z`
. lower    - the subdiagonals: a global or local vector of `dm`
. diagonal - the diagonals, likewise
. upper    - the superdiagonals, likewise
. periodic - whether the first and the last point of a line are neighbours
- b        - the right-hand sides: a global or local vector of `dm`

  Output Parameter:
. x - the solutions: a global or local vector of `dm`, which may be `b` but none of the coefficients

  Level: intermediate

  Note:
  The coefficients are as in `DMPencilSolveVaryingLines()`, and the axis as in `DMPencilSolveLinesAlong()`.

.seealso: `DMPENCIL`, `DMPencilSolveVaryingLines()`, `DMPencilSolveLinesAlong()`
@*/
PetscErrorCode DMPencilSolveVaryingLinesAlong(DM dm, DMDirection axis, Vec lower, Vec diagonal, Vec upper,
                                              PetscBool periodic, Vec b, Vec x)
{
  PetscCall(CheckClass(dm, DM_CLASSID, "DM"));
  return Solve(dm, axis, NULL, (Vec[]){lower, diagonal, upper, b, x}, periodic);
}
