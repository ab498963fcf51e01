#include "mat/distdiagimpl.h"

const char *const MatDistDiagFormats[] = {
    "auto", "csr", "diagonal", "block", "sorted", "MatDistDiagFormat", "MAT_DISTDIAG_FORMAT_", NULL};

static PetscErrorCode ChooseExecutor(Mat A, const char name[], PetscBool portable, const Executor **executor)
{
  PetscFunctionBegin;
  *executor = !strcmp(name, "reference") ? ExecutorReference() : ExecutorCpu(portable);
  PetscCheck(!strcmp(name, (*executor)->name), PetscObjectComm((PetscObject)A), PETSC_ERR_ARG_UNKNOWN_TYPE,
             "-nodeaware_executor %s is not in this library. Choose cpu or reference", name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Matrices that PETSc derives, such as coarse operators, never see MatSetFromOptions(), so all start from these. */
PetscErrorCode MatDistDiagGetDefaultSettings(Mat A, DistDiagSettings *settings)
{
  const PetscObject object   = (PetscObject)A;
  char              name[64] = "cpu";
  PetscBool         portable = PETSC_FALSE;

  PetscFunctionBegin;
  *settings = (DistDiagSettings){.format = MAT_DISTDIAG_FORMAT_AUTO};
  PetscCall(PetscOptionsGetEnum(object->options, NULL, "-mat_distdiag_format", MatDistDiagFormats,
                                (PetscEnum *)&settings->format, NULL));
  PetscCall(PetscOptionsGetString(object->options, NULL, "-nodeaware_executor", name, sizeof(name), NULL));
  PetscCall(PetscOptionsGetBool(object->options, NULL, "-nodeaware_cpu_portable", &portable, NULL));
  PetscCall(ChooseExecutor(A, name, portable, &settings->executor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatSetFromOptions_DistDiag(Mat A, OptionItems PetscOptionsObject)
{
  const AijParent *parent = MatDistDiagFamily(A);
  Mat_DistDiag    *context;
  char             name[64];

  PetscFunctionBegin;
  if (parent->ops.setfromoptions) PetscCall(parent->ops.setfromoptions(A, PetscOptionsObject));
  PetscCall(MatDistDiagGetContext(A, &context));
  if (!context || !MatDistDiagParent(A)) PetscFunctionReturn(PETSC_SUCCESS);

  DistDiagSettings settings = context->settings;
  PetscBool        portable = (PetscBool)(settings.executor == ExecutorCpu(true));
  PetscCall(PetscStrncpy(name, settings.executor->name, sizeof(name)));
  PetscOptionsHeadBegin(PetscOptionsObject, "DistDiag options");
  PetscCall(PetscOptionsEnum("-mat_distdiag_format", "Storage for products; csr takes no extra memory",
                             "MatDistDiagSetFormat", MatDistDiagFormats, (PetscEnum)settings.format,
                             (PetscEnum *)&settings.format, NULL));
  PetscCall(PetscOptionsString("-nodeaware_executor", "Where kernels run: cpu or reference", "MATDISTDIAG", name, name,
                               sizeof(name), NULL));
  PetscCall(PetscOptionsBool("-nodeaware_cpu_portable", "Use no processor-specific kernels", "MATDISTDIAG", portable,
                             &portable, NULL));
  PetscOptionsHeadEnd();
  PetscCall(ChooseExecutor(A, name, portable, &settings.executor));
  PetscCall(MatDistDiagAttach(A, &settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}
