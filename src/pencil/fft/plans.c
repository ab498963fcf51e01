/* FFTW's plans for a block of lines. */
#include "pencil/fft/lines.h"

#ifdef NODEAWARE_FFTW
  #include "base/collective.h"
  #include "base/module.h"
  #include "pencil/fft/fftw.h"

enum {
  FFTW_ALIGNMENT = 16 /* a plan runs only on arrays that lie alike within this many bytes */
};

static const FFTW(r2r_kind) real_kinds[LINE_KINDS][2] = {[LINE_COSINE]             = {FFTW_REDFT10, FFTW_REDFT01},
                                                         [LINE_SINE]               = {FFTW_RODFT10, FFTW_RODFT01},
                                                         [LINE_COSINE_VERTEX]      = {FFTW_REDFT00, FFTW_REDFT00},
                                                         [LINE_SINE_VERTEX]        = {FFTW_RODFT00, FFTW_RODFT00},
                                                         [LINE_COSINE_SINE]        = {FFTW_REDFT11, FFTW_REDFT11},
                                                         [LINE_SINE_COSINE]        = {FFTW_RODFT11, FFTW_RODFT11},
                                                         [LINE_COSINE_SINE_VERTEX] = {FFTW_REDFT01, FFTW_REDFT10},
                                                         [LINE_SINE_COSINE_VERTEX] = {FFTW_RODFT01, FFTW_RODFT10}};

const Fftw     *fftw;
pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

PetscErrorCode LinesCheckAvailable(MPI_Comm comm)
{
  const char *failure = NULL;

  WithPlanner(if (!fftw) failure =
                  ModuleFind("libnodeaware-fftw.so", MODULE_ISOLATED, "NodeAwareFftw", (void **)&fftw));
  return NodeAwareCheckAll(comm, !failure, PETSC_ERR_LIB, "nodeaware cannot open FFTW: %s", failure);
}

static bool StaysAligned(const Lines *lines)
{
  if (lines->slab_side < 0) return true;
  const Layout *block = &lines->blocks[lines->slab_side];
  const int64_t step  = block->box.count[lines->across] * block->stride[lines->across] * lines->dof[lines->slab_side];
  return (size_t)step * sizeof(PetscScalar) % FFTW_ALIGNMENT == 0;
}

static void *PlanFrom(const Lines *lines, int side, PetscInt effort, void *in, void *out)
{
  const unsigned   efforts[EFFORT_COUNT] = {FFTW_ESTIMATE, FFTW_MEASURE, FFTW_PATIENT, FFTW_EXHAUSTIVE};
  const unsigned   flags = efforts[effort] | FFTW_DESTROY_INPUT | (StaysAligned(lines) ? 0 : FFTW_UNALIGNED);
  const LineShape *shape = &lines->shape;
  /* FFTW counts strides in its own numbers, of which a point has this many on either side. */
  const ptrdiff_t reals   = shape->dof * (ptrdiff_t)SCALAR_REALS;
  const ptrdiff_t numbers = shape->kind == LINE_FOURIER && !shape->halves ? reals / 2 : reals;
  const Layout   *from = &lines->blocks[side], *to = &lines->blocks[!side];
  const FFTW(iodim64) line   = {shape->length, from->stride[shape->axis] * numbers, to->stride[shape->axis] * numbers};
  const FFTW(iodim64) many[] = {
      {from->box.count[lines->across], from->stride[lines->across] * numbers, to->stride[lines->across] * numbers},
      {numbers, 1, 1}};

  if (shape->kind != LINE_FOURIER)
    return fftw->plan_guru64_r2r(1, &line, 2, many, in, out, &real_kinds[shape->kind][side], flags);
  if (!shape->halves)
    return fftw->plan_guru64_dft(1, &line, 2, many, in, out, side ? FFTW_BACKWARD : FFTW_FORWARD, flags);
  return side ? fftw->plan_guru64_dft_c2r(1, &line, 2, many, in, out, flags)
              : fftw->plan_guru64_dft_r2c(1, &line, 2, many, in, out, flags);
}

PetscErrorCode LinesPlanFftw(Lines *lines, PetscInt effort, PetscScalar *arrays[2])
{
  PetscFunctionBegin;
  for (int side = 0; side < 2; side++) {
    WithPlanner(lines->plans[side] = PlanFrom(lines, side, effort, arrays[side], arrays[!side]));
    PetscCheck(lines->plans[side], PETSC_COMM_SELF, PETSC_ERR_LIB, "FFTW could not plan a transform");
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void LinesExecute(const Lines *lines, int side, PetscScalar from[], PetscScalar to[])
{
  void *plan = lines->plans[side], *in = from, *out = to;

  if (lines->shape.kind != LINE_FOURIER) fftw->execute_r2r(plan, in, out);
  else if (!lines->shape.halves) fftw->execute_dft(plan, in, out);
  else if (side) fftw->execute_dft_c2r(plan, in, out);
  else fftw->execute_dft_r2c(plan, in, out);
}

void LinesDestroyPlan(void *plan)
{
  WithPlanner(fftw->destroy_plan(plan));
}
#else
PetscErrorCode LinesCheckAvailable(MPI_Comm comm)
{
  SETERRQ(comm, PETSC_ERR_SUP_SYS,
          "nodeaware was built without FFTW. Install FFTW 3, and build nodeaware again without FFTW=no");
}

PetscErrorCode LinesPlanFftw(Lines *lines, PetscInt effort, PetscScalar *arrays[2])
{
  return LinesCheckAvailable(PETSC_COMM_SELF);
}

/* No plan can exist. */
void LinesExecute(const Lines *lines, int side, PetscScalar from[], PetscScalar to[])
{
}
void LinesDestroyPlan(void *plan)
{
}
#endif
