#include "support/mkl.h"

#include <dlfcn.h>

#include "support/check.h"

#define HANDLE_KEY "MklHandle"

/* From MKL's manual. */
enum {
  NOT_TRANSPOSED    = 10,
  GENERAL_MATRIX    = 20,
  AGGRESSIVE_MEMORY = 81,
  EXPECTED_PRODUCTS = 100000
};

typedef struct {
  int type, mode, diagonal;
} Description;

static struct {
  int (*create_csr)(void **, int, PetscInt, PetscInt, const PetscInt *, const PetscInt *, const PetscInt *,
                    PetscScalar *);
  int (*set_mv_hint)(void *, int, Description, PetscInt);
  int (*set_memory_hint)(void *, int);
  int (*optimize)(void *);
  int (*mv)(int, double, void *, Description, const PetscScalar *, double, PetscScalar *);
  int (*destroy)(void *);
} mkl;

static const Description general = {GENERAL_MATRIX, 0, 0};

static PetscErrorCode Load(const char path[])
{
  void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);

  Expect(library, "%s", dlerror());
  Expect(sizeof(PetscInt) == sizeof(int) && PetscDefined(USE_REAL_DOUBLE) && !PetscDefined(USE_COMPLEX),
         "MKL is timed only with real doubles and 32-bit indices");
  *(void **)&mkl.create_csr      = dlsym(library, "mkl_sparse_d_create_csr");
  *(void **)&mkl.set_mv_hint     = dlsym(library, "mkl_sparse_set_mv_hint");
  *(void **)&mkl.set_memory_hint = dlsym(library, "mkl_sparse_set_memory_hint");
  *(void **)&mkl.optimize        = dlsym(library, "mkl_sparse_optimize");
  *(void **)&mkl.mv              = dlsym(library, "mkl_sparse_d_mv");
  *(void **)&mkl.destroy         = dlsym(library, "mkl_sparse_destroy");
  Expect(mkl.create_csr && mkl.set_mv_hint && mkl.set_memory_hint && mkl.optimize && mkl.mv && mkl.destroy,
         "%s is not MKL", path);
  return PETSC_SUCCESS;
}

static PetscErrorCode DestroyHandle(ContainerArgument argument)
{
  Expect(!mkl.destroy(ContainerContext(argument)), "MKL cannot destroy its matrix");
  return PETSC_SUCCESS;
}

static PetscErrorCode Multiply(Mat block, Vec x, Vec y)
{
  const PetscScalar *from;
  PetscScalar       *to;
  void              *handle;

  PetscCall(PetscObjectContainerQuery((PetscObject)block, HANDLE_KEY, &handle));
  PetscCall(VecGetArrayRead(x, &from));
  PetscCall(VecGetArrayWrite(y, &to));
  Expect(!mkl.mv(NOT_TRANSPOSED, 1, handle, general, from, 0, to), "MKL cannot multiply");
  PetscCall(VecRestoreArrayWrite(y, &to));
  return VecRestoreArrayRead(x, &from);
}

PetscErrorCode CreateMklCopy(const char library[], Mat aij, Mat *copy)
{
  const PetscInt *starts, *columns;
  PetscScalar    *values;
  PetscMemType    memory;
  PetscInt        row_count, column_count;
  Mat             block;
  void           *handle;

  PetscFunctionBegin;
  PetscCall(Load(library));
  PetscCall(MatDuplicate(aij, MAT_COPY_VALUES, copy));
  PetscCall(MatMPIAIJGetSeqAIJ(*copy, &block, NULL, NULL));
  PetscCall(MatGetSize(block, &row_count, &column_count));
  PetscCall(MatSeqAIJGetCSRAndMemType(block, &starts, &columns, &values, &memory));
  if (!starts[row_count]) PetscFunctionReturn(PETSC_SUCCESS);
  Expect(!mkl.create_csr(&handle, 0, row_count, column_count, starts, starts + 1, columns, values),
         "MKL refuses the matrix");
  PetscCall(ComposeLocally((PetscObject)block, HANDLE_KEY, handle, DestroyHandle));
  Expect(!mkl.set_mv_hint(handle, NOT_TRANSPOSED, general, EXPECTED_PRODUCTS) &&
             !mkl.set_memory_hint(handle, AGGRESSIVE_MEMORY) && !mkl.optimize(handle),
         "MKL cannot optimise the matrix");
  PetscCall(MatSetOperation(block, MATOP_MULT, (void (*)(void))Multiply));
  PetscFunctionReturn(PETSC_SUCCESS);
}
