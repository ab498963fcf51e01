/* Every type of PETSc's that we wrap. Our constructor takes the place of PETSc's in its list, and calls it. */
#include <dlfcn.h>
#include <petsc/private/dmimpl.h>
#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>

#include "base/rebind.h"
#include "mat/factor/incomplete.h"
#include "mat/factor/sor.h"
#include "overrides/overrides.h"
#include "register.h"
#include "sf/sfnodeawareimpl.h"
#include "vec/vecdevice.h"

typedef PetscErrorCode GetFactorFn(Mat, MatFactorType, Mat *);

/* Each type has wrappers of its own: a constructor is not told the type, and a subtype inherits them under any name. */
#define WRAP(Class, type, then)                                                                                        \
  static PetscErrorCode (*stock_##type)(Class);                                                                        \
  static PetscErrorCode Create_##type(Class object)                                                                    \
  {                                                                                                                    \
    PetscCall(stock_##type(object));                                                                                   \
    return then(object);                                                                                               \
  }

/* NOLINTBEGIN(bugprone-macro-parentheses): the parameters come with theirs. */
#define WRAP_OPERATION(Class, type, operation, parameters, call)                                                       \
  static PetscErrorCode (*stock_##type)(Class), (*inner_##type)parameters;                                             \
  static PetscErrorCode Around_##type parameters                                                                       \
  {                                                                                                                    \
    return call;                                                                                                       \
  }                                                                                                                    \
  static PetscErrorCode Create_##type(Class object)                                                                    \
  {                                                                                                                    \
    PetscCall(stock_##type(object));                                                                                   \
    inner_##type           = object->ops->operation;                                                                   \
    object->ops->operation = Around_##type;                                                                            \
    return PETSC_SUCCESS;                                                                                              \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

static bool          replaces_aij, replaces_vectors;
static struct _DMOps grid_ops;

static PetscErrorCode DMCreateMatrix_Grid(DM da, Mat *A)
{
  return DMDACreateMatrixDirectly(da, grid_ops.creatematrix, replaces_aij, A);
}

static PetscErrorCode DMCreateInterpolation_Grid(DM coarse, DM fine, Mat *P, Vec *scale)
{
  PetscCall(grid_ops.createinterpolation(coarse, fine, P, scale));
  return MatMAIJUseKernels(*P);
}

static PetscErrorCode WrapGrid(DM da)
{
  grid_ops                     = *da->ops;
  da->ops->creatematrix        = DMCreateMatrix_Grid;
  da->ops->createinterpolation = DMCreateInterpolation_Grid;
  return PETSC_SUCCESS;
}

WRAP(Vec, Seq, VecFollowExecutor)
WRAP(Vec, MPI, VecFollowExecutor)
WRAP_OPERATION(MatColoring, JP, apply, (MatColoring mc, ISColoring *colors), ColorAsAij(mc, inner_JP, colors))
WRAP_OPERATION(MatColoring, Greedy, apply, (MatColoring mc, ISColoring *colors), ColorAsAij(mc, inner_Greedy, colors))
WRAP_OPERATION(PC, ILU, setup, (PC pc), SetUpAsAij(pc, inner_ILU))
WRAP_OPERATION(PC, TFS, setup, (PC pc), SetUpAsAij(pc, inner_TFS))
WRAP_OPERATION(PC, CP, setup, (PC pc), SetUpAsAij(pc, inner_CP))
WRAP_OPERATION(PC, GAMG, setup, (PC pc), SetUpGamg(pc, inner_GAMG))
WRAP_OPERATION(PC, MG, setup, (PC pc), SetUpMultigrid(pc, inner_MG))
WRAP_OPERATION(PC, PBJacobi, setup, (PC pc), SetUpPointBlockJacobi(pc, inner_PBJacobi))
WRAP(KSP, Chebyshev, KSPChebyshevFuseSteps)
WRAP(KSP, Richardson, KSPRichardsonFuseSteps)
WRAP_OPERATION(KSP, IBCGS, solve, (KSP ksp), SolveOnHostArrays(ksp, inner_IBCGS))
WRAP_OPERATION(KSP, FBCGSR, solve, (KSP ksp), SolveOnHostArrays(ksp, inner_FBCGSR))
WRAP(DM, DA, WrapGrid)
WRAP(Mat, BAIJ, MatSeqBAIJUseKernels)
WRAP(Mat, SBAIJ, MatSeqSBAIJUseKernels)
WRAP_OPERATION(Mat, MPISBAIJ, sor,
               (Mat A, Vec b, PetscReal omega, MatSORType type, PetscReal shift, PetscInt outer, PetscInt inner, Vec x),
               MatSymmetricSORInParallel(A, inner_MPISBAIJ, b, omega, type, shift, outer, inner, x))
WRAP(Mat, DFP, MatQuasiNewtonAvoidPencils)
WRAP(Mat, DDFP, MatQuasiNewtonAvoidPencils)
WRAP(Mat, BFGS, MatQuasiNewtonAvoidPencils)
WRAP(Mat, DBFGS, MatQuasiNewtonAvoidPencils)
WRAP(Mat, DQN, MatQuasiNewtonAvoidPencils)
WRAP(Mat, SR1, MatQuasiNewtonAvoidPencils)
WRAP(Mat, Broyden, MatQuasiNewtonAvoidPencils)
WRAP(Mat, BadBroyden, MatQuasiNewtonAvoidPencils)
WRAP(Mat, SymBroyden, MatQuasiNewtonAvoidPencils)
WRAP(Mat, SymBadBroyden, MatQuasiNewtonAvoidPencils)
WRAP(Mat, DiagBroyden, MatQuasiNewtonAvoidPencils)

static PetscErrorCode Create_SeqAIJ(Mat A)
{
  if (replaces_vectors) PetscCall(RedirectVecCalls());
  return MatDistDiagDerive(A, &seqaij_parent, PETSC_TRUE);
}

static PetscErrorCode Create_MPIAIJ(Mat A)
{
  return MatDistDiagDerive(A, &mpiaij_parent, PETSC_TRUE);
}

#define WRAP_FACTOR(type)                                                                                              \
  static GetFactorFn   *ilu_##type, *icc_##type;                                                                       \
  static PetscErrorCode GetFactor_##type(Mat A, MatFactorType kind, Mat *F)                                            \
  {                                                                                                                    \
    PetscCall((kind == MAT_FACTOR_ILU ? ilu_##type : icc_##type)(A, kind, F));                                         \
    return MatDistDiagAdoptFactor(A, kind, *F);                                                                        \
  }

WRAP_FACTOR(AIJ)
WRAP_FACTOR(BAIJ)
WRAP_FACTOR(SBAIJ)

typedef enum {
  ALWAYS,     /* the wrapper does nothing until it meets one of our objects */
  EVERYWHERE, /* under -nodeaware */
  VECTORS,    /* under -nodeaware or -nodeaware_vectors */
  SCATTERS    /* under -nodeaware, unless the program has registered a type of its own under the name */
} Condition;

#define WRAPPER(type) .wrapper = (AnyFunction)Create_##type, .stock = &stock_##type

typedef struct {
  PetscFunctionList *list; /* NULL for a factorisation */
  const char        *type;
  Condition          condition;
  AnyFunction        wrapper;
  void              *stock; /* receives PETSc's constructor, whatever the condition */
  MatFactorType      factor;
} Override;

static const Override overrides[] = {
    {&MatList, MATSEQAIJ, EVERYWHERE, .wrapper = (AnyFunction)Create_SeqAIJ, .stock = &seqaij_parent.create},
    {&MatList, MATMPIAIJ, EVERYWHERE, .wrapper = (AnyFunction)Create_MPIAIJ, .stock = &mpiaij_parent.create},
    {&PetscSFList, PETSCSFBASIC, SCATTERS, .wrapper = (AnyFunction)PetscSFCreate_NodeAware, .stock = &create_basic_sf},
    /* VECSTANDARD's constructor goes on to one of these two. */
    {&VecList, VECSEQ, VECTORS, WRAPPER(Seq)},
    {&VecList, VECMPI, VECTORS, WRAPPER(MPI)},
    {&MatList, MATSEQBAIJ, EVERYWHERE, WRAPPER(BAIJ)},
    {&MatList, MATSEQSBAIJ, EVERYWHERE, WRAPPER(SBAIJ)},
    {&MatList, MATMPISBAIJ, EVERYWHERE, WRAPPER(MPISBAIJ)},
    {NULL, MATSEQAIJ, ALWAYS, .wrapper = (AnyFunction)GetFactor_AIJ, .stock = &ilu_AIJ, MAT_FACTOR_ILU},
    {NULL, MATSEQAIJ, ALWAYS, .wrapper = (AnyFunction)GetFactor_AIJ, .stock = &icc_AIJ, MAT_FACTOR_ICC},
    {NULL, MATSEQBAIJ, ALWAYS, .wrapper = (AnyFunction)GetFactor_BAIJ, .stock = &ilu_BAIJ, MAT_FACTOR_ILU},
    {NULL, MATSEQBAIJ, ALWAYS, .wrapper = (AnyFunction)GetFactor_BAIJ, .stock = &icc_BAIJ, MAT_FACTOR_ICC},
    {NULL, MATSEQSBAIJ, ALWAYS, .wrapper = (AnyFunction)GetFactor_SBAIJ, .stock = &icc_SBAIJ, MAT_FACTOR_ICC},
    {&MatColoringList, MATCOLORINGJP, ALWAYS, WRAPPER(JP)},
    {&MatColoringList, MATCOLORINGGREEDY, ALWAYS, WRAPPER(Greedy)},
    /* ILU shifts a zero pivot in another way for other names than AIJ's, and so changes the iterations. */
    {&PCList, PCILU, ALWAYS, WRAPPER(ILU)},
    {&PCList, PCTFS, ALWAYS, WRAPPER(TFS)},
    {&PCList, PCCP, ALWAYS, WRAPPER(CP)},
    {&PCList, PCGAMG, ALWAYS, WRAPPER(GAMG)},
    {&PCList, PCMG, ALWAYS, WRAPPER(MG)},
    {&PCList, PCPBJACOBI, ALWAYS, WRAPPER(PBJacobi)},
    {&KSPList, KSPCHEBYSHEV, ALWAYS, WRAPPER(Chebyshev)},
    {&KSPList, KSPRICHARDSON, ALWAYS, WRAPPER(Richardson)},
    {&KSPList, KSPIBCGS, ALWAYS, WRAPPER(IBCGS)},
    {&KSPList, KSPFBCGSR, ALWAYS, WRAPPER(FBCGSR)},
    {&DMList, DMDA, ALWAYS, WRAPPER(DA)},
    {&MatList, MATLMVMDFP, ALWAYS, WRAPPER(DFP)},
    {&MatList, MATLMVMDDFP, ALWAYS, WRAPPER(DDFP)},
    {&MatList, MATLMVMBFGS, ALWAYS, WRAPPER(BFGS)},
    {&MatList, MATLMVMDBFGS, ALWAYS, WRAPPER(DBFGS)},
    {&MatList, MATLMVMDQN, ALWAYS, WRAPPER(DQN)},
    {&MatList, MATLMVMSR1, ALWAYS, WRAPPER(SR1)},
    {&MatList, MATLMVMBROYDEN, ALWAYS, WRAPPER(Broyden)},
    {&MatList, MATLMVMBADBROYDEN, ALWAYS, WRAPPER(BadBroyden)},
    {&MatList, MATLMVMSYMBROYDEN, ALWAYS, WRAPPER(SymBroyden)},
    {&MatList, MATLMVMSYMBADBROYDEN, ALWAYS, WRAPPER(SymBadBroyden)},
    {&MatList, MATLMVMDIAGBROYDEN, ALWAYS, WRAPPER(DiagBroyden)},
};

static bool BasicSFIsPetscs(void)
{
  AnyFunction basic = NULL, other = NULL;
  Dl_info     found, petsc;

  if (PetscFunctionListFind(PetscSFList, PETSCSFBASIC, &basic)) return true;
  if (PetscFunctionListFind(PetscSFList, PETSCSFALLGATHERV, &other)) return true;
  return !dladdr((void *)basic, &found) || !dladdr((void *)other, &petsc) || found.dli_fbase == petsc.dli_fbase;
}

PetscErrorCode NodeAwareRegisterOverrides(void)
{
  PetscFunctionBegin;
  PetscCall(VecInitializePackage());
  PetscCall(PCInitializePackage());
  PetscCall(KSPInitializePackage());
  PetscCall(DMInitializePackage());
  replaces_aij = replaces_vectors = false;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(overrides); i++) {
    const Override *row = &overrides[i];

    if (row->list) {
      PetscCall(PetscFunctionListFind(*row->list, row->type, row->stock));
      if (row->condition == ALWAYS && *(AnyFunction *)row->stock)
        PetscCall(PetscFunctionListAdd(row->list, row->type, row->wrapper));
    } else {
      PetscCall(MatSolverTypeGet(MATSOLVERPETSC, row->type, row->factor, NULL, NULL, row->stock));
      PetscCall(MatSolverTypeRegister(MATSOLVERPETSC, row->type, row->factor, (GetFactorFn *)row->wrapper));
    }
  }
  PetscCall(RedirectAijCallsWhenNeeded());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode NodeAwareExtendOverrides(Reach reach)
{
  const bool everywhere = reach.everywhere && !replaces_aij, vectors = reach.vectors && !replaces_vectors;
  const bool is_due[] = {[EVERYWHERE] = everywhere, [VECTORS] = vectors, [SCATTERS] = everywhere && BasicSFIsPetscs()};

  PetscFunctionBegin;
  replaces_aij |= everywhere;
  replaces_vectors |= vectors;
  for (const Override *row = overrides; row < overrides + PETSC_STATIC_ARRAY_LENGTH(overrides); row++)
    if (is_due[row->condition] && *(AnyFunction *)row->stock)
      PetscCall(PetscFunctionListAdd(row->list, row->type, row->wrapper));
  if (vectors) PetscCall(RedirectVecCalls());
  PetscFunctionReturn(PETSC_SUCCESS);
}
