#include "exchange/operation.h"

enum {
  /* Each byte of a unit up to this size can hold its own place. */
  PROBE_BYTES = 256
};

/* MPI 4 describes a type that was made with large counts only through its own calls. */
#if MPI_VERSION >= 4
typedef MPI_Count Length;
#else
typedef int Length;
  #define MPI_Type_get_envelope_c(type, integers, addresses, counts, types, combiner)                                  \
    MPI_Type_get_envelope(type, integers, addresses, types, combiner)
  #define MPI_Type_get_contents_c(type, integers, addresses, counts, types, integer, address, count, inner)            \
    MPI_Type_get_contents(type, integers, addresses, types, integer, address, inner)
#endif

typedef struct {
  Length integers, addresses, counts, types;
  int    combiner;
} Envelope;

static PetscErrorCode GetEnvelope(MPI_Datatype type, Envelope *envelope)
{
  PetscCallMPI(MPI_Type_get_envelope_c(type, &envelope->integers, &envelope->addresses, &envelope->counts,
                                       &envelope->types, &envelope->combiner));
  return PETSC_SUCCESS;
}

PetscErrorCode UnitIsPredefined(MPI_Datatype unit, bool *is_predefined)
{
  Envelope envelope = {.combiner = MPI_COMBINER_NAMED};

  if (unit != MPIU_SCALAR && unit != MPIU_REAL && unit != MPIU_2INT) PetscCall(GetEnvelope(unit, &envelope));
  *is_predefined = envelope.combiner == MPI_COMBINER_NAMED;
  return PETSC_SUCCESS;
}

/* A unit as copies of one predefined type. */
typedef struct {
  MPI_Datatype element; /* MPI_DATATYPE_NULL if it is made otherwise */
  MPI_Count    width;
  int          levels; /* of repetition */
} Makeup;

static PetscErrorCode FindMakeup(MPI_Datatype unit, Makeup *makeup)
{
  PetscFunctionBegin;
  *makeup = (Makeup){unit, 1, 0};
  while (makeup->element != MPI_DATATYPE_NULL) {
    MPI_Datatype type        = makeup->element;
    MPI_Count    large_count = 1;
    int          count       = 1;
    MPI_Aint     no_address;
    Envelope     envelope;

    PetscCall(GetEnvelope(type, &envelope));
    if (envelope.combiner == MPI_COMBINER_NAMED) break;
    makeup->element = MPI_DATATYPE_NULL;
    if (envelope.combiner == MPI_COMBINER_DUP || envelope.combiner == MPI_COMBINER_CONTIGUOUS)
      PetscCallMPI(MPI_Type_get_contents_c(type, envelope.integers, 0, envelope.counts, 1, &count, &no_address,
                                           &large_count, &makeup->element));
    if (type != unit) PetscCallMPI(MPI_Type_free(&type));
    makeup->width *= count * large_count;
    makeup->levels += count * large_count != 1;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A structure without gaps may still list its members out of order, which packing one shows. */
static PetscErrorCode PacksAsItLies(MPI_Datatype unit, size_t bytes, bool *same)
{
  unsigned char item[PROBE_BYTES], packed[PROBE_BYTES];
  MPI_Count     first, length;
  int           position = 0;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Type_get_true_extent_x(unit, &first, &length));
  *same = !first && (size_t)length == bytes && bytes <= PROBE_BYTES;
  if (!*same) PetscFunctionReturn(PETSC_SUCCESS);
  for (size_t i = 0; i < bytes; i++) item[i] = (unsigned char)i;
  PetscCallMPI(MPI_Pack(item, 1, unit, packed, PROBE_BYTES, &position, PETSC_COMM_SELF));
  *same = !memcmp(item, packed, bytes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DescribeUnit(MPI_Datatype unit, Operation *operation, Makeup *makeup)
{
  MPI_Aint  lower, extent;
  MPI_Count size;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Type_get_extent(unit, &lower, &extent));
  PetscCheck(!lower && extent >= 0, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "A unit needs a lower bound of 0 and no negative extent, not %ld and %ld", (long)lower, (long)extent);
  PetscCallMPI(MPI_Type_size_x(unit, &size));
  PetscCall(FindMakeup(unit, makeup));
  operation->item_bytes = (size_t)size;
  operation->extent     = (size_t)extent;
  operation->width      = (size_t)makeup->width;
  operation->is_dense   = size == extent;
  if (operation->is_dense && makeup->element == MPI_DATATYPE_NULL)
    PetscCall(PacksAsItLies(unit, operation->item_bytes, &operation->is_dense));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only what PETSc's kernels do too. They know one level of repetition, and take two integers for a pair. */
static Combination ChooseCombination(Makeup makeup, MPI_Op op)
{
  const MPI_Datatype element = makeup.element;

  if (op == MPI_REPLACE) return COMBINE_REPLACE;
  if (makeup.levels > 1) return COMBINE_OTHER;
  if (op == MPIU_SUM && (element == MPIU_REAL || element == MPIU_SCALAR)) return COMBINE_SUM_REALS;
  if (op == MPIU_SUM && element == MPIU_INT && makeup.width != 2) return COMBINE_SUM_INTEGERS;
  if (op == MPIU_MAX && element == MPIU_REAL) return COMBINE_MAX_REALS;
  if (op == MPIU_MIN && element == MPIU_REAL) return COMBINE_MIN_REALS;
  return COMBINE_OTHER;
}

PetscErrorCode OperationDescribe(MPI_Datatype unit, MPI_Op op, Operation *operation)
{
  Makeup makeup = {unit, 1, 0};

  PetscFunctionBegin;
  *operation = (Operation){
      .unit = unit, .item_bytes = sizeof(PetscScalar), .extent = sizeof(PetscScalar), .is_dense = true, .width = 1};
  if (unit != MPIU_SCALAR) PetscCall(DescribeUnit(unit, operation, &makeup));
  operation->combination = operation->is_dense ? ChooseCombination(makeup, op) : COMBINE_OTHER;
  PetscFunctionReturn(PETSC_SUCCESS);
}
