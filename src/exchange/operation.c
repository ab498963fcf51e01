#include "exchange/operation.h"

/* Finds the predefined type that a unit repeats, or gives MPI_DATATYPE_NULL. */
static PetscErrorCode FindElement(MPI_Datatype unit, MPI_Datatype *element, PetscInt64 *width)
{
  MPI_Datatype type = unit;

  PetscFunctionBegin;
  *width   = 1;
  *element = MPI_DATATYPE_NULL;
  while (type != MPI_DATATYPE_NULL) {
    MPI_Datatype inner = MPI_DATATYPE_NULL;
    MPI_Aint     no_address;
    int          integers, addresses, types, combiner, count = 1;

    PetscCallMPI(MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner));
    if (combiner == MPI_COMBINER_NAMED) {
      *element = type;
      break;
    }
    if (combiner == MPI_COMBINER_DUP || combiner == MPI_COMBINER_CONTIGUOUS)
      PetscCallMPI(MPI_Type_get_contents(type, integers, 0, 1, &count, &no_address, &inner));
    if (type != unit) PetscCallMPI(MPI_Type_free(&type));
    *width *= count;
    type = inner;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsPredefined(MPI_Op op)
{
  const MPI_Op predefined[] = {MPI_SUM,  MPI_PROD, MPI_MAX, MPI_MIN,  MPI_LAND,   MPI_LOR,
                               MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_MAXLOC, MPI_MINLOC};

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(predefined); i++)
    if (op == predefined[i]) return true;
  return false;
}

static Combination ChooseCombination(MPI_Datatype element, PetscInt64 width, MPI_Op op)
{
  if (element == MPI_DATATYPE_NULL || width > PETSC_MPI_INT_MAX) return COMBINE_UNSUPPORTED;
  if (op == MPI_SUM && (element == MPIU_REAL || element == MPIU_SCALAR)) return COMBINE_SUM_REALS;
  if (op == MPI_SUM && element == MPIU_INT) return COMBINE_SUM_INTEGERS;
  if (op == MPI_MAX && element == MPIU_REAL) return COMBINE_MAX_REALS;
  if (op == MPI_MIN && element == MPIU_REAL) return COMBINE_MIN_REALS;
  /* PETSc takes two of its integers for a pair; MPI does not. */
  if ((op == MPI_MAXLOC || op == MPI_MINLOC) && width > 1) return COMBINE_UNSUPPORTED;
  return COMBINE_BY_MPI;
}

PetscErrorCode OperationDescribe(MPI_Datatype unit, MPI_Op op, Operation *operation)
{
  MPI_Aint   lower = 0, extent = sizeof(PetscScalar);
  PetscInt64 width = 1;

  PetscFunctionBegin;
  if (unit != MPIU_SCALAR) PetscCallMPI(MPI_Type_get_extent(unit, &lower, &extent));
  *operation = (Operation){.item = {unit, (size_t)extent}, .op = op, .element = unit, .width = 1};
  if (lower || extent <= 0) operation->combination = COMBINE_UNSUPPORTED;
  else if (op == MPI_REPLACE) operation->combination = COMBINE_REPLACE;
  else if (!IsPredefined(op)) operation->combination = COMBINE_BY_MPI;
  else {
    if (unit != MPIU_SCALAR) PetscCall(FindElement(unit, &operation->element, &width));
    operation->combination = ChooseCombination(operation->element, width, op);
    operation->width       = (PetscMPIInt)width;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
