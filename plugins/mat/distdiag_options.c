/* A matrix's settings, from the options database. */
#include "executor.h"
#include "mat/distdiagimpl.h"

static PetscErrorCode ReadOptions(Mat A, const char prefix[], DistDiagSettings *settings)
{
  const MPI_Comm comm = PetscObjectComm((PetscObject)A);

  PetscFunctionBegin;
  /* A section of its own, because -help shows only the first that a matrix opens under the general title. */
  PetscOptionsBegin(comm, prefix, "MATDISTDIAG options", "Mat");
  PetscOptionsObject->options = ((PetscObject)A)->options;
  PetscCall(PetscOptionsEnum("-mat_distdiag_format", "Storage for products; csr takes no extra memory",
                             "MatDistDiagSetFormat", MatDistDiagFormats, (PetscEnum)settings->format,
                             (PetscEnum *)&settings->format, NULL));
  PetscCall(PetscOptionsEnum("-mat_distdiag_sf_type", "How the halo travels", "MatDistDiagSetSFType", halo_kinds,
                             (PetscEnum)settings->halo.kind, (PetscEnum *)&settings->halo.kind, NULL));
  PetscOptionsEnd();
  PetscCall(SFEngineReadOptions((PetscObject)A, prefix, &settings->halo.exchange));
  PetscCall(ExecutorReadOptions((PetscObject)A, prefix, &settings->executor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Matrices that PETSc derives, such as coarse operators, never see MatSetFromOptions(), so all start from these. */
PetscErrorCode MatDistDiagGetDefaultSettings(Mat A, DistDiagSettings *settings)
{
  *settings = (DistDiagSettings){.format   = MAT_DISTDIAG_FORMAT_AUTO,
                                 .executor = ExecutorCpu(INSTRUCTIONS_AVX512),
                                 .halo     = {HALO_NODEAWARE, default_exchange_settings}};
  /* None of the program's code runs between the two ends of a product's exchange. */
  settings->halo.exchange.relay = PETSC_TRUE;
  return ReadOptions(A, NULL, settings);
}

PetscErrorCode MatSetFromOptions_DistDiag(Mat A, OptionItems PetscOptionsObject)
{
  const AijParent *parent = MatDistDiagBase(A);

  PetscFunctionBegin;
  if (parent->ops.setfromoptions) PetscCall(parent->ops.setfromoptions(A, PetscOptionsObject));
  Mat_DistDiag *context = MatDistDiagContext(A);
  if (!context) PetscFunctionReturn(PETSC_SUCCESS);

  DistDiagSettings settings = context->settings;
  PetscCall(ReadOptions(A, ((PetscObject)A)->prefix, &settings));
  if (parent == &mpiaij_parent && A->preallocated) PetscCall(HaloAgree(A, &settings.halo));
  PetscCall(MatDistDiagAttach(A, &settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}
