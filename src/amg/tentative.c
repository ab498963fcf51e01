#include "amg/tentative.h"

#include <petscblaslapack.h>

#include "base/collective.h"
#include "base/list.h"

/* PETSc's own LAPACK gives its bits, even where rounding decides the basis. We link to none. */
extern __typeof__(LAPACKgeqrf_) LAPACKgeqrf_ __attribute__((weak));
extern __typeof__(LAPACKorgqr_) LAPACKorgqr_ __attribute__((weak));

bool TentativeIsAvailable(void)
{
  return LAPACKgeqrf_ && LAPACKorgqr_;
}

static inline int SideOf(const Aggregates *aggregates, PetscInt aggregate)
{
  return aggregate >= aggregates->layout->rstart && aggregate < aggregates->layout->rend ? OWNED : GHOST;
}

void TentativeCount(const Aggregates *aggregates, PetscInt point_count, PetscInt point_size, PetscInt width,
                    PetscInt *const lengths[2])
{
  for (PetscInt point = 0, row = 0; point < point_count; point++) {
    const PetscInt aggregate = aggregates->of_vertex[point];

    for (PetscInt i = 0; i < point_size; i++, row++)
      for (int side = 0; side < 2; side++)
        lengths[side][row] = aggregate != NO_AGGREGATE && SideOf(aggregates, aggregate) == side ? width : 0;
  }
}

void TentativePattern(const Aggregates *aggregates, PetscInt point_count, PetscInt point_size, PetscInt width,
                      const Rows blocks[2])
{
  for (PetscInt point = 0; point < point_count; point++) {
    const PetscInt aggregate = aggregates->of_vertex[point];

    if (aggregate == NO_AGGREGATE) continue;
    const int      side  = SideOf(aggregates, aggregate);
    const PetscInt first = (aggregate - (side ? 0 : aggregates->layout->rstart)) * width;
    for (PetscInt i = 0, entry = blocks[side].starts[(size_t)point * point_size]; i < point_size; i++) {
      for (PetscInt column = first; column < first + width; column++, entry++) {
        blocks[side].columns[entry] = column;
        blocks[side].values[entry]  = 0;
      }
    }
  }
}

/* A point whose aggregate is another rank's. It goes there with its rows of the vectors, and returns with those of Q. */
typedef struct {
  PetscInt    point, aggregate, tier, rank;
  PetscScalar values[];
} RemoteMember;

typedef struct {
  const Aggregates    *aggregates;
  const NearNullSpace *fine;
  const Rows          *blocks;
  PetscLayout          points;
  PetscMPIInt          rank;
  size_t               member_bytes;
  char                *remote; /* ascending */
  PetscInt             remote_count;
  PetscInt            *starts, *members; /* a list for each tier of each aggregate; remote members count down from -1 */
} Work;

static inline RemoteMember *MemberAt(const Work *work, char *list, PetscInt i)
{
  return (RemoteMember *)(list + (size_t)i * work->member_bytes);
}

static inline PetscReal VectorValue(const NearNullSpace *space, PetscInt point, PetscInt i, PetscInt vector)
{
  return space->vectors[((size_t)vector * space->point_count + point) * space->point_size + i];
}

static inline PetscInt TierOf(const Aggregates *aggregates, PetscInt point)
{
  return aggregates->tiers ? aggregates->tiers[point] : TIER_ROOT;
}

static PetscErrorCode SendMembers(Work *work)
{
  const NearNullSpace *fine  = work->fine;
  PetscInt             count = 0, *owners = NULL;
  char                *sent = NULL;

  PetscFunctionBegin;
  for (PetscInt point = 0; point < fine->point_count; point++) {
    const PetscInt aggregate = work->aggregates->of_vertex[point];
    PetscMPIInt    owner;

    if (aggregate == NO_AGGREGATE || SideOf(work->aggregates, aggregate) == OWNED) continue;
    PetscCall(ListMakeRoom(&sent, count, work->member_bytes));
    RemoteMember *member = MemberAt(work, sent, count);
    *member              = (RemoteMember){point, aggregate, TierOf(work->aggregates, point), work->rank};
    for (PetscInt i = 0; i < fine->point_size; i++)
      for (PetscInt vector = 0; vector < fine->vector_count; vector++)
        member->values[i * fine->vector_count + vector] = VectorValue(fine, point, i, vector);
    PetscCall(PetscLayoutFindOwner(work->aggregates->layout, aggregate, &owner));
    ListAppend(owners, count, owner);
  }
  PetscCall(
      SendToRanks(work->points->comm, count, owners, work->member_bytes, sent, &work->remote_count, &work->remote));
  PetscCall(PetscFree(sent));
  PetscCall(PetscFree(owners));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReturnMembers(Work *work)
{
  const PetscInt size  = work->fine->point_size;
  const Rows    *block = &work->blocks[GHOST];
  PetscInt       count, *ranks;
  char          *returned;

  PetscFunctionBegin;
  PetscCall(PetscMalloc1(work->remote_count, &ranks));
  for (PetscInt i = 0; i < work->remote_count; i++) ranks[i] = MemberAt(work, work->remote, i)->rank;
  PetscCall(
      SendToRanks(work->points->comm, work->remote_count, ranks, work->member_bytes, work->remote, &count, &returned));
  for (PetscInt i = 0; i < count; i++) {
    const RemoteMember *member = MemberAt(work, returned, i);

    PetscCall(PetscArraycpy(block->values + block->starts[(size_t)member->point * size], member->values,
                            size * work->fine->vector_count));
  }
  PetscCall(PetscFree(returned));
  PetscCall(PetscFree(ranks));
  PetscCall(PetscFree(work->remote));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sorts by aggregate and tier. The members enter in their global order: those of lower ranks, ours, then the rest. */
static PetscErrorCode SortMembers(Work *work)
{
  const Aggregates *aggregates = work->aggregates;
  const PetscInt    own = work->fine->point_count, first = aggregates->layout->rstart;
  PetscInt          lower = 0, list_count, *lists;

  PetscFunctionBegin;
  PetscCall(PetscIntMultError(aggregates->layout->n, TIER_COUNT, &list_count));
  while (lower < work->remote_count && MemberAt(work, work->remote, lower)->rank < work->rank) lower++;
  PetscCall(PetscMalloc1(own + work->remote_count, &lists));
  for (PetscInt point = 0; point < own; point++) {
    const PetscInt aggregate = aggregates->of_vertex[point];

    lists[lower + point] = SideOf(aggregates, aggregate) == OWNED
                               ? (aggregate - first) * TIER_COUNT + TierOf(aggregates, point)
                               : NO_AGGREGATE;
  }
  for (PetscInt i = 0; i < work->remote_count; i++) {
    const RemoteMember *member = MemberAt(work, work->remote, i);

    lists[i < lower ? i : own + i] = (member->aggregate - first) * TIER_COUNT + member->tier;
  }
  PetscCall(ListMembers(own + work->remote_count, lists, list_count, &work->starts, &work->members));
  for (PetscInt *member = work->members; member < work->members + work->starts[list_count]; member++)
    *member = *member < lower ? -1 - *member : *member < lower + own ? *member - lower : -1 - (*member - own);
  PetscCall(PetscFree(lists));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Copies the members' rows of the vectors into a dense matrix, or its rows to their places in the interpolation. */
static void CopyRows(const Work *work, PetscInt count, const PetscInt members[], size_t height, bool loads,
                     PetscScalar dense[])
{
  const PetscInt size = work->fine->point_size, width = work->fine->vector_count;
  const Rows    *own = &work->blocks[OWNED];

  for (PetscInt m = 0; m < count; m++) {
    const PetscInt point = members[m];
    PetscScalar   *values =
        point < 0 ? MemberAt(work, work->remote, -1 - point)->values : own->values + own->starts[(size_t)point * size];

    for (PetscInt i = 0; i < size; i++) {
      for (PetscInt vector = 0; vector < width; vector++, values++) {
        PetscScalar *place = &dense[(size_t)vector * height + (size_t)m * size + i];

        if (!loads) *values = *place;
        else *place = point < 0 ? *values : VectorValue(work->fine, point, i, vector);
      }
    }
  }
}

static inline PetscInt MemberCount(const Work *work, PetscInt aggregate)
{
  return work->starts[((size_t)aggregate + 1) * TIER_COUNT] - work->starts[(size_t)aggregate * TIER_COUNT];
}

/* An aggregate with fewer rows than vectors is padded with zeros. */
static PetscErrorCode Factor(const Work *work, PetscInt aggregate, PetscScalar dense[], PetscScalar scratch[],
                             PetscReal coarse[])
{
  const PetscInt *members  = work->members + work->starts[(size_t)aggregate * TIER_COUNT],
                 count     = MemberCount(work, aggregate);
  const size_t coarse_rows = (size_t)work->aggregates->layout->n * work->fine->vector_count;
  PetscBLASInt height, width = (PetscBLASInt)work->fine->vector_count, failure;
  PetscBLASInt scratch_length = width * (PetscBLASInt)work->fine->point_size;

  PetscCall(PetscBLASIntCast(PetscMax(count * work->fine->point_size, width), &height));
  if (height == width) PetscCall(PetscArrayzero(dense, (size_t)width * width));
  CopyRows(work, count, members, (size_t)height, true, dense);
  LAPACKgeqrf_(&height, &width, dense, &height, scratch, scratch + width, &scratch_length, &failure);
  for (PetscInt vector = 0; vector < width; vector++)
    for (PetscInt i = 0; i <= vector; i++)
      coarse[vector * coarse_rows + (size_t)aggregate * width + i] = PetscRealPart(dense[(size_t)vector * height + i]);
  if (!failure)
    LAPACKorgqr_(&height, &width, &width, dense, &height, scratch, scratch + width, &scratch_length, &failure);
  PetscCheck(!failure, PETSC_COMM_SELF, PETSC_ERR_LIB, "LAPACK's QR factorisation gave error %d", (int)failure);
  CopyRows(work, count, members, (size_t)height, false, dense);
  return PETSC_SUCCESS;
}

PetscErrorCode TentativeValues(PetscLayout points, const Aggregates *aggregates, const NearNullSpace *fine,
                               const Rows blocks[2], PetscReal **coarse_vectors)
{
  const size_t width = (size_t)fine->vector_count, size = (size_t)fine->point_size;
  Work         work   = {aggregates, fine, blocks, points,
                         .member_bytes = sizeof(RemoteMember) + size * width * sizeof(PetscScalar)};
  size_t       height = width;
  PetscScalar *dense, *scratch;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(points->comm, &work.rank));
  if (points->size > 1) PetscCall(SendMembers(&work));
  PetscCall(SortMembers(&work));
  for (PetscInt aggregate = 0; aggregate < aggregates->layout->n; aggregate++)
    height = PetscMax(height, (size_t)MemberCount(&work, aggregate) * size);
  PetscCall(PetscMalloc2(height * width, &dense, width * (size + 1), &scratch));
  PetscCall(PetscCalloc1((size_t)aggregates->layout->n * width * width, coarse_vectors));
  PetscCall(PetscFPTrapPush(PETSC_FP_TRAP_OFF));
  for (PetscInt aggregate = 0; aggregate < aggregates->layout->n; aggregate++)
    PetscCall(Factor(&work, aggregate, dense, scratch, *coarse_vectors));
  PetscCall(PetscFPTrapPop());
  PetscCall(PetscFree2(dense, scratch));
  PetscCall(PetscFree2(work.starts, work.members));
  if (points->size > 1) PetscCall(ReturnMembers(&work));
  PetscFunctionReturn(PETSC_SUCCESS);
}
