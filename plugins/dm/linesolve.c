#include <nodeaware/pencilsolvers.h>

#include "dm/pencilimpl.h"

/* The context is the three arrays of coefficients. */
static void FillUniformly(void *context, const LineGroup *group)
{
  const PetscScalar *const *coefficients = context;
  Lanes *const              rows[]       = {group->lower, group->diagonal, group->upper};

  for (int i = 0; i < 3; i++)
    for (PetscInt k = 0; k < group->length; k++)
      for (int lane = 0; lane < LANES; lane++) rows[i][k].lane[lane] = coefficients[i][k];
}

static void FillFromFields(void *context, const LineGroup *group)
{
  const PetscScalar *const *coefficients = context;
  Lanes *const              rows[]       = {group->lower, group->diagonal, group->upper};

  for (int i = 0; i < 3; i++) LineGroupGather(group, coefficients[i], rows[i]);
}

PetscErrorCode PencilSolveLines_Host(LineSystems systems, const PetscScalar *coefficients[3], LineFactors *work,
                                     const PetscScalar from[], PetscScalar to[], bool *zero_pivot)
{
  systems.context = (void *)coefficients;
  systems.fill    = systems.uniform ? FillUniformly : FillFromFields;
  return LineSystemsSolve(&systems, from, to, zero_pivot);
}

PetscErrorCode PencilSolveLines_Device(LineSystems systems, const PetscScalar *coefficients[3], LineFactors *work,
                                       const PetscScalar from[], PetscScalar to[], bool *zero_pivot)
{
  LineValues values[3];

  for (int i = 0; i < 3; i++) values[i] = (LineValues){(PetscScalar *)coefficients[i], !systems.uniform};
  PetscCall(LineFactorsCompute(&systems, values, work, zero_pivot));
  return *zero_pivot ? PETSC_SUCCESS : LineFactorsSolve(work, from, to);
}

static const PencilOps *OpsOf(DM dm)
{
  return PencilOpsForLines(((const DM_Pencil *)dm->data)->grid->ops);
}

static PetscErrorCode Solve(DM dm, const PetscScalar *coefficients[3], bool uniform, PetscBool periodic, Vec b, Vec x,
                            bool *zero_pivot)
{
  const DM_Pencil   *pencil  = dm->data;
  const MemorySpace *space   = OpsOf(dm)->space;
  const LineSystems  systems = {.layout   = &pencil->grid->layouts[pencil->alignment],
                                .dof      = pencil->settings.decomposition.dof,
                                .axis     = pencil->alignment,
                                .periodic = periodic,
                                .uniform  = uniform};
  PetscScalar       *source  = NULL, *target;

  PetscFunctionBegin;
  PetscCall(space->get_array(x, ACCESS_UPDATE, &target));
  if (b != x) PetscCall(space->get_array(b, ACCESS_READ, &source));
  PetscCall(OpsOf(dm)->solve_lines(systems, coefficients, &pencil->grid->line_work, b == x ? target : source, target,
                                   zero_pivot));
  if (b != x) PetscCall(space->restore_array(b, ACCESS_READ, &source));
  PetscCall(space->restore_array(x, ACCESS_UPDATE, &target));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckPivots(DM dm, bool zero_pivot)
{
  return NodeAwareCheckAll(PetscObjectComm((PetscObject)dm), !zero_pivot, PETSC_ERR_MAT_LU_ZRPVT,
                           "A tridiagonal system has a zero pivot; the line solves do not exchange rows");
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
- b        - the right-hand sides: a global vector of `dm`

  Output Parameter:
. x - the solutions: a global vector of `dm`, which may be `b`

  Level: intermediate

  Notes:
  Row k is `lower[k] x[k-1] + diagonal[k] x[k] + upper[k] x[k+1]`. Unless the system is periodic, the first entry of
  `lower` and the last of `upper` are ignored.

  There is no pivoting, which suits diagonally dominant systems. A zero pivot is an error on all ranks.

.seealso: `DMPENCIL`, `DMPencilSolveVaryingLines()`, `DMPencilGetAligned()`, `DMPencilTranspose()`
@*/
PetscErrorCode DMPencilSolveLines(DM dm, const PetscScalar lower[], const PetscScalar diagonal[],
                                  const PetscScalar upper[], PetscBool periodic, Vec b, Vec x)
{
  bool zero_pivot = false;

  PetscFunctionBegin;
  PetscCall(DMPencilCheckVec(dm, b, false));
  PetscCall(DMPencilCheckVec(dm, x, false));
  PetscCheck(lower && diagonal && upper, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The coefficients must not be NULL");
  PetscCall(Solve(dm, (const PetscScalar *[]){lower, diagonal, upper}, true, periodic, b, x, &zero_pivot));
  PetscCall(CheckPivots(dm, zero_pivot));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/*@
  DMPencilSolveVaryingLines - Solves a tridiagonal system of its own along each line of the pencils, for each unknown of
  a point

  Collective

  Input Parameters:
+ dm       - a `DMPENCIL` that is set up, whose alignment gives the direction of the lines
. lower    - the subdiagonals: a global vector of `dm`
. diagonal - the diagonals, likewise
. upper    - the superdiagonals, likewise
. periodic - whether the first and the last point of a line are neighbours
- b        - the right-hand sides: a global vector of `dm`

  Output Parameter:
. x - the solutions: a global vector of `dm`, which may be `b` but none of the coefficients

  Level: intermediate

  Note:
  Each entry of the three vectors is a coefficient in the row of the unknown at the same place. All else is as in
  `DMPencilSolveLines()`.

.seealso: `DMPENCIL`, `DMPencilSolveLines()`
@*/
PetscErrorCode DMPencilSolveVaryingLines(DM dm, Vec lower, Vec diagonal, Vec upper, PetscBool periodic, Vec b, Vec x)
{
  const Vec          vectors[] = {lower, diagonal, upper, b, x};
  const PetscScalar *coefficients[3];
  bool               zero_pivot = false;

  PetscFunctionBegin;
  for (int i = 0; i < 5; i++) PetscCall(DMPencilCheckVec(dm, vectors[i], false));
  PetscCheck(x != lower && x != diagonal && x != upper, PetscObjectComm((PetscObject)dm), PETSC_ERR_ARG_IDN,
             "The solution must not be one of the coefficients");
  for (int i = 0; i < 3; i++)
    PetscCall(OpsOf(dm)->space->get_array(vectors[i], ACCESS_READ, (PetscScalar **)&coefficients[i]));
  PetscCall(Solve(dm, coefficients, false, periodic, b, x, &zero_pivot));
  for (int i = 0; i < 3; i++)
    PetscCall(OpsOf(dm)->space->restore_array(vectors[i], ACCESS_READ, (PetscScalar **)&coefficients[i]));
  PetscCall(CheckPivots(dm, zero_pivot));
  PetscFunctionReturn(PETSC_SUCCESS);
}
