#include "register.h"

#include <nodeaware.h>

#include "base/log.h"
#include "base/receipt.h"
#include "executor.h"
#include "vec/sums.h"

_Static_assert(sizeof(KernelScalar) == sizeof(PetscScalar) && sizeof(KernelIndex) == sizeof(PetscInt),
               "nodeaware supports single and double precision, and needs the flags from config/configure");

typedef struct {
  int    major, minor;
  bool   is_complex;
  size_t real_bytes, index_bytes;
} PetscBuild;

Reach            nodeaware_reach;
static PetscBool initialized = PETSC_FALSE;

/* Calls only functions whose interface is the same in every build, and reads their integers at either width. */
static PetscErrorCode DescribeRunningPetsc(PetscBuild *build)
{
  union {
    int32_t narrow;
    int64_t wide;
  } major = {.wide = 0}, minor = {.wide = 0};
  union {
    PetscBool flag;
    int64_t   room;
  } found;
  PetscDataType scalar, real;
  size_t        scalar_bytes;

  PetscCall(PetscDataTypeGetSize(PETSC_INT, &build->index_bytes));
  PetscCall(PetscDataTypeFromString("scalar", &scalar, &found.flag));
  PetscCall(PetscDataTypeFromString("real", &real, &found.flag));
  PetscCall(PetscDataTypeGetSize(scalar, &scalar_bytes));
  PetscCall(PetscDataTypeGetSize(real, &build->real_bytes));
  PetscCall(PetscGetVersionNumber((PetscInt *)&major, (PetscInt *)&minor, NULL, NULL));
  build->is_complex = scalar_bytes != build->real_bytes;
  build->major      = build->index_bytes == sizeof(int64_t) ? (int)major.wide : major.narrow;
  build->minor      = build->index_bytes == sizeof(int64_t) ? (int)minor.wide : minor.narrow;
  return PETSC_SUCCESS;
}

static void NameBuild(PetscBuild build, char name[], size_t size)
{
  (void)snprintf(name, size, "PETSc %d.%d (%s scalars of %zu-bit precision, %zu-bit indices)", build.major, build.minor,
                 build.is_complex ? "complex" : "real", 8 * build.real_bytes, 8 * build.index_bytes);
}

static PetscErrorCode CheckRunningPetsc(void)
{
  const PetscBuild compiled = {PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR, PetscDefined(USE_COMPLEX), sizeof(PetscReal),
                               sizeof(PetscInt)};
  PetscBuild       running;
  char             compiled_name[128], running_name[128] = "another PETSc";

  NameBuild(compiled, compiled_name, sizeof(compiled_name));
  /* Where the program's PETSc is not global, as in Python, the core has brought its own along, which nothing started. */
  if (PetscGlobalRank >= 0) {
    PetscCall(DescribeRunningPetsc(&running));
    NameBuild(running, running_name, sizeof(running_name));
  }
  if (!strcmp(compiled_name, running_name)) return PETSC_SUCCESS;
  /* Not SETERRQ: it takes a communicator, and the other PETSc may use another MPI. */
  (void)fprintf(stderr,
                "nodeaware was built for %s, but this program runs %s. Rebuild it with PETSC_DIR and "
                "PETSC_ARCH set to the program's PETSc.\n",
                compiled_name, running_name);
  return PETSC_ERR_LIB;
}

static PetscErrorCode FinalizePackage(void)
{
  initialized = PETSC_FALSE;
  return PETSC_SUCCESS;
}

static PetscErrorCode Extend(Reach reach)
{
  PetscFunctionBegin;
  if (!nodeaware_reach.vectors) PetscCall(VecAllowNodeSums(reach.vectors));
  MatReplaceEveryAij(reach.everywhere);
  PetscCall(NodeAwareExtendOverrides(reach));
  nodeaware_reach = reach;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode InitializePackage(void)
{
  PetscBool everywhere = PETSC_FALSE;

  if (initialized) return PETSC_SUCCESS;
  /* First of all: even PETSc's error macros depend on how it was built. */
  const PetscErrorCode refusal = CheckRunningPetsc();
  if (refusal) return refusal;

  PetscFunctionBegin;
  initialized     = PETSC_TRUE;
  nodeaware_reach = (Reach){0};
  ReceiptAddLine(RECEIPT_LOADED, "");
  PetscCall(PetscRegisterFinalize(FinalizePackage));
  PetscCall(NodeAwareRegisterEvents());
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "nodeaware options", "Sys");
  PetscCall(PetscOptionsBool("-nodeaware", "Speed up every AIJ matrix and every scatter", NULL, everywhere, &everywhere,
                             NULL));
  PetscOptionsEnd();
  PetscCall(NodeAwareRegisterThreads());
  PetscBool vectors = everywhere;
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "nodeaware vector options", "Vec");
  PetscCall(PetscOptionsBool("-nodeaware_vectors", "Speed up every standard vector, as -nodeaware does", NULL, vectors,
                             &vectors, NULL));
  PetscOptionsEnd();
  PetscCall(PetscSFRegister(PETSCSFNODEAWARE, PetscSFCreate_NodeAware));
  PetscCall(NodeAwareRegisterMat());
  PetscCall(NodeAwareRegisterPencil());
  PetscCall(PCRegister(PCPENCILPOISSON, PCCreate_PencilPoisson));
  PetscCall(PCRegister(PCNODEAWARESCHWARZ, PCCreate_Schwarz));
  PetscCall(NodeAwareRegisterOverrides());
  PetscCall(Extend((Reach){everywhere, vectors}));
  PetscCall(NodeAwareRegisterReport());
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* -dll_append derives this name from the library's file name, and all ranks call it from inside PetscInitialize(). */
PETSC_EXTERN PetscErrorCode PetscDLLibraryRegister_nodeaware(void)
{
  const bool           is_first = !initialized;
  const PetscErrorCode status   = InitializePackage();
  const MemorySpace   *space;

  /* So that a device which is missing on one node stops all ranks, with one message. */
  return status || !is_first ? status : ExecutorReadSpace(PETSC_COMM_WORLD, NULL, NULL, &space);
}

/*@
  NodeAwareInitializePackage - Registers nodeaware's types with PETSc, and reads the options that turn the library on

  Not Collective

  Options Database Keys:
+ -nodeaware           - speeds up every AIJ matrix, standard vector and basic scatter, also where the program
                         hard-codes its types
. -nodeaware_vectors   - speeds up every standard vector, and nothing else
. -nodeaware_threads n - the OpenMP threads of each rank's `cpu` executor; the default is 1
- -nodeaware_report    - prints what the library reached and missed, in `PetscFinalize()`

  Level: beginner

  Notes:
  A program that links to the library calls this on every rank, after `PetscInitialize()` and before it creates the
  objects that are to use the library. There is no need to with `-dll_append`, and `DMPencilCreate()` and
  `MatCreateDistDiagFromTriplets()` call it themselves. Further calls before `PetscFinalize()` do nothing.

  It returns `PETSC_ERR_LIB` if the library was built for a PETSc of another version, scalar type, precision or index
  width than the one that is running.

.seealso: `MATDISTDIAG`, `PETSCSFNODEAWARE`, `PCNODEAWARESCHWARZ`, `DMPENCIL`, `VECPENCIL`, `PCPENCILPOISSON`,
          `NodeAwareEnable()`, `PetscInitialize()`
@*/
PetscErrorCode NodeAwareInitializePackage(void)
{
  if (PetscInitializeCalled) return InitializePackage();
  (void)fputs("Call PetscInitialize() before NodeAwareInitializePackage()\n", stderr);
  return PETSC_ERR_ORDER;
}

/*@
  NodeAwareEnable - Speeds up every AIJ matrix, standard vector and basic scatter that is made from now on, as the
  option `-nodeaware` does

  Logically Collective on `PETSC_COMM_WORLD`

  Level: beginner

  Notes:
  Call it on every rank before the program makes its meshes, matrices and vectors. Older objects stay as they are.

  It does nothing if the user gave `-nodeaware 0`, and leaves vectors alone under `-nodeaware_vectors 0`.

.seealso: `NodeAwareInitializePackage()`
@*/
PetscErrorCode NodeAwareEnable(void)
{
  Reach reach = {PETSC_TRUE, PETSC_TRUE};
  /* Not through PetscCall(), which needs the right PETSc to be running. */
  const PetscErrorCode status = NodeAwareInitializePackage();

  if (status) return status;
  PetscFunctionBegin;
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-nodeaware", &reach.everywhere, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-nodeaware_vectors", &reach.vectors, NULL));
  if (nodeaware_reach.vectors) reach.vectors = PETSC_TRUE;
  if (reach.everywhere) PetscCall(Extend(reach));
  PetscFunctionReturn(PETSC_SUCCESS);
}
