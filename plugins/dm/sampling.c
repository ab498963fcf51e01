#include "dm/sampling.h"

/* The one or two source points, along an axis, that a target point lies between. */
typedef struct {
  PetscInt  first, count;
  PetscReal weights[2];
} Bracket;

/* The position is a ratio of integers, so that points which coincide get one weight of exactly 1. */
static Bracket FindBracket(const Decomposition *from, const Decomposition *to, Sampling sampling, int axis,
                           int64_t place)
{
  const int64_t sources = from->size[axis], targets = to->size[axis];
  const bool    is_periodic = from->periodic[axis];
  int64_t       numerator = place * sources, denominator = targets;

  if (sources == 1) return (Bracket){0, 1, {1}};
  if (!is_periodic && sampling.centring[axis] == CENTRING_CELLS) {
    numerator   = (2 * place + 1) * sources - targets;
    denominator = 2 * targets;
  } else if (!is_periodic) {
    numerator   = place * (sources - 1);
    denominator = PetscMax(1, targets - 1);
  }
  if (!is_periodic && !sampling.extrapolates) numerator = PetscClipInterval(numerator, 0, (sources - 1) * denominator);
  if (numerator % denominator == 0) return (Bracket){(PetscInt)(numerator / denominator), 1, {1}};
  /* The numerator is above -denominator, so the quotient is never negative. */
  const int64_t   first = PetscMin(numerator / denominator, sources - (sampling.extrapolates ? 2 : 1));
  const PetscReal share = (PetscReal)(numerator - first * denominator) / (PetscReal)denominator;
  return (Bracket){(PetscInt)first, 2, {1 - share, share}};
}

typedef struct {
  const Layout *targets;
  Bracket      *brackets[3]; /* for each of this rank's places along each axis */
  Layout        sources;     /* the box that the brackets reach */
  PetscInt     *numbers;     /* of its points */
  double        entries;     /* for one unknown of a point */
} Reach;

static PetscErrorCode FindReach(const DM_Pencil *from, const DM_Pencil *to, Sampling sampling, Reach *reach)
{
  const Layout *targets = &to->grid->layouts[to->alignment];
  const Box    *owned   = &targets->box;
  Box           box     = {{0}, {0}};

  PetscFunctionBegin;
  *reach = (Reach){.targets = targets, .entries = 1};
  for (int axis = 0; axis < 3; axis++) {
    PetscInt first = from->grid->decomposition.size[axis], end = 0;
    double   entries = 0;

    PetscCall(PetscMalloc1(owned->count[axis], &reach->brackets[axis]));
    for (PetscInt i = 0; i < owned->count[axis]; i++) {
      const Bracket bracket =
          FindBracket(&from->grid->decomposition, &to->grid->decomposition, sampling, axis, owned->start[axis] + i);

      reach->brackets[axis][i] = bracket;
      first                    = PetscMin(first, bracket.first);
      end                      = PetscMax(end, bracket.first + bracket.count);
      entries += (double)bracket.count;
    }
    box.start[axis] = first;
    box.count[axis] = PetscMax(0, end - first);
    reach->entries *= entries;
  }
  reach->sources = LayoutOf(box, natural_order, NULL);
  PetscCall(GhostsNumber(&from->grid->decomposition, from->alignment, &reach->sources, &reach->numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives the number of source points of a target point. Padding has none. */
static int ListSources(const Reach *reach, int64_t place, PetscInt numbers[8], PetscReal weights[8])
{
  const Box *owned = &reach->targets->box;
  PetscInt   point[3];
  int        count = 0;

  LayoutPoint(reach->targets, place, point);
  if (!BoxHolds(owned, point)) return 0;
  const Bracket x = reach->brackets[0][point[0] - owned->start[0]], y = reach->brackets[1][point[1] - owned->start[1]],
                z = reach->brackets[2][point[2] - owned->start[2]];
  for (PetscInt k = 0; k < z.count; k++) {
    for (PetscInt j = 0; j < y.count; j++) {
      for (PetscInt i = 0; i < x.count; i++) {
        numbers[count] =
            reach->numbers[LayoutOffset(&reach->sources, (PetscInt[]){x.first + i, y.first + j, z.first + k})];
        weights[count++] = x.weights[i] * y.weights[j] * z.weights[k];
      }
    }
  }
  return count;
}

static PetscErrorCode FillSampler(const Reach *reach, PetscInt dof, Mat sampler)
{
  const size_t entries = (size_t)reach->entries * (size_t)dof + 1; /* PETSc takes no NULL for an empty rank */
  PetscInt    *starts, *columns, row = 0, filled = 0;
  PetscScalar *values;

  PetscFunctionBegin;
  PetscCall(PetscMalloc3(reach->targets->points * dof + 1, &starts, entries, &columns, entries, &values));
  starts[0] = 0;
  for (int64_t place = 0; place < reach->targets->points; place++) {
    PetscInt  numbers[8];
    PetscReal weights[8];
    const int count = ListSources(reach, place, numbers, weights);

    for (PetscInt c = 0; c < dof; c++) {
      for (int i = 0; i < count; i++) {
        columns[filled]  = numbers[i] * dof + c;
        values[filled++] = weights[i];
      }
      PetscCall(PetscSortIntWithScalarArray(count, columns + starts[row], values + starts[row]));
      starts[++row] = filled;
    }
  }
  PetscCall(MatSeqAIJSetPreallocationCSR(sampler, starts, columns, values));
  PetscCall(MatMPIAIJSetPreallocationCSR(sampler, starts, columns, values));
  PetscCall(PetscFree3(starts, columns, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Assemble(const DM_Pencil *from, const Reach *reach, Mat *sampler)
{
  const PencilGrid *grid    = from->grid;
  const PetscInt    dof     = grid->decomposition.dof;
  const double      entries = reach->entries * (double)dof;

  PetscFunctionBegin;
  PetscCall(NodeAwareCheckAll(grid->comm, entries < (double)PETSC_INT_MAX, PETSC_ERR_INT_OVERFLOW,
                              "A rank's %.0f matrix entries do not fit this PETSc's indices; use more ranks", entries));
  PetscCall(MatCreate(grid->comm, sampler));
  PetscCall(MatSetSizes(*sampler, (PetscInt)reach->targets->points * dof,
                        (PetscInt)grid->layouts[from->alignment].points * dof, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSizes(*sampler, dof, dof));
  PetscCall(MatSetType(*sampler, MATAIJ));
  PetscCall(FillSampler(reach, dof, *sampler));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DMPencilCreateSampler(DM from, DM to, Sampling sampling, Mat *sampler)
{
  Reach reach;

  PetscFunctionBegin;
  PetscCall(FindReach(from->data, to->data, sampling, &reach));
  const PetscErrorCode status = Assemble(from->data, &reach, sampler);
  for (int axis = 0; axis < 3; axis++) PetscCall(PetscFree(reach.brackets[axis]));
  PetscCall(PetscFree(reach.numbers));
  PetscCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}
