/* Attaches our context and operations to an AIJ matrix at run time, since an installed PETSc does not have AIJ's structs. */
#include "base/rebind.h"
#include "mat/distdiagimpl.h"

#define CONTEXT_KEY "DistDiag"

DistDiagHooks distdiag_hooks;

Mat_DistDiag *MatDistDiagInheritedContext(Mat A)
{
  void *context = NULL;

  (void)PetscObjectContainerQuery((PetscObject)A, CONTEXT_KEY, &context);
  return context;
}

/* A parallel subtype may be one rank's alone, so it keeps our halo. */
Mat_DistDiag *MatDistDiagContext(Mat A)
{
  Mat_DistDiag *context = MatDistDiagInheritedContext(A);

  return context && (MatDistDiagParent(A) || MatDistDiagBase(A) == &mpiaij_parent) ? context : NULL;
}

static PetscErrorCode DestroyContext(ContainerArgument argument)
{
  Mat_DistDiag *context = ContainerContext(argument);

  PetscFunctionBegin;
  PetscCall(SparseBlockDestroy(&context->block));
  if (context->derived) PetscCall(context->reset_derived(context->derived, CHANGED_PATTERN));
  PetscCall(PetscFree(context->derived));
  if (context->reassembly) PetscCall(context->destroy_reassembly(context->reassembly));
  PetscCall(HaloReset(&context->halo));
  PetscCall(PetscFree(context));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RemoveContext(Mat A, const AijParent *parent)
{
  PetscCall(PetscObjectCompose((PetscObject)A, CONTEXT_KEY, NULL));
  return distdiag_hooks.compose(A, parent, false);
}

/* One for each parent, because MatHeaderMerge() takes away the type's name before it destroys. */
static PetscErrorCode MatDestroy_SeqDistDiag(Mat A)
{
  PetscCall(RemoveContext(A, &seqaij_parent));
  return seqaij_parent.ops.destroy(A);
}

static PetscErrorCode MatDestroy_MPIDistDiag(Mat A)
{
  PetscCall(RemoveContext(A, &mpiaij_parent));
  return mpiaij_parent.ops.destroy(A);
}

static PetscErrorCode MatDuplicate_DistDiag(Mat A, MatDuplicateOption option, Mat *copy)
{
  const AijParent *base = MatDistDiagBase(A);

  PetscFunctionBegin;
  PetscCall(base->ops.duplicate(A, option, copy));
  Mat_DistDiag *context = MatDistDiagInheritedContext(A);
  if (context && MatDistDiagParent(*copy)) PetscCall(MatDistDiagAttach(*copy, &context->settings));
  Mat_DistDiag *copy_context = MatDistDiagInheritedContext(*copy);
  if (context && copy_context && context->outer_view != base->ops.view) {
    /* MatDuplicate() goes on to give the copy the original's view, and with it the outer one. MatConvert() does not. */
    copy_context->outer_view = context->outer_view;
    (*copy)->ops->view       = base->ops.view;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void ListReplacements(AijParent *parent)
{
  struct _MatOps *ops = &parent->replacements;

  (parent == &seqaij_parent ? MatSetOps_SeqDistDiag : MatSetOps_MPIDistDiag)(ops);
  ops->destroy        = parent == &seqaij_parent ? MatDestroy_SeqDistDiag : MatDestroy_MPIDistDiag;
  ops->duplicate      = MatDuplicate_DistDiag;
  ops->setfromoptions = MatSetFromOptions_DistDiag;
}

/* Reads the operations off a fresh matrix, since the program may have replaced some on its own. */
static PetscErrorCode LearnParent(AijParent *parent)
{
  Mat          fresh;
  PetscOptions no_options;

  PetscFunctionBegin;
  if (parent->ops.destroy) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatCreate(PETSC_COMM_SELF, &fresh));
  /* So that no option turns the matrix into another subtype. */
  PetscCall(PetscOptionsCreate(&no_options));
  PetscCall(PetscObjectSetOptions((PetscObject)fresh, no_options));
  PetscCall(parent->create(fresh));
  parent->ops = *fresh->ops;
  ListReplacements(parent);
  PetscCall(PetscObjectQueryFunction((PetscObject)fresh, "MatRetrieveValues_C", &parent->retrieve_values));
  PetscCall(MatDestroy(&fresh));
  PetscCall(PetscOptionsDestroy(&no_options));
  PetscCall(distdiag_hooks.learn(parent));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LearnParents(void)
{
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

  PetscCallLocked(&lock, LearnParent(&seqaij_parent));
  PetscCallLocked(&lock, LearnParent(&mpiaij_parent));
  return PETSC_SUCCESS;
}

/* Takes the tables as arrays, as MatSetOperation() does. */
static void SwapOperations(Mat A, const AijParent *parent, bool to_ours)
{
  const AnyFunction *ours = (const AnyFunction *)&parent->replacements, *aijs = (const AnyFunction *)&parent->ops;
  AnyFunction       *current = (AnyFunction *)A->ops;

  for (size_t i = 0; i < sizeof(struct _MatOps) / sizeof(AnyFunction); i++)
    if (ours[i] && current[i] == (to_ours ? aijs : ours)[i]) current[i] = (to_ours ? ours : aijs)[i];
}

static PetscErrorCode SwapRetrieval(Mat A, PetscErrorCode (*expected)(Mat), PetscErrorCode (*replacement)(Mat))
{
  PetscErrorCode (*current)(Mat);

  PetscCall(PetscObjectQueryFunction((PetscObject)A, "MatRetrieveValues_C", &current));
  if (current == expected) PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatRetrieveValues_C", replacement));
  return PETSC_SUCCESS;
}

/* Turns an AIJ matrix into ours in place, or gives one of ours new settings. */
PetscErrorCode MatDistDiagAttach(Mat A, const DistDiagSettings *settings)
{
  const AijParent *parent  = MatDistDiagBase(A);
  Mat_DistDiag    *context = MatDistDiagContext(A);

  PetscFunctionBegin;
  PetscCheck(context || MatDistDiagParent(A), PETSC_COMM_SELF, PETSC_ERR_SUP,
             "MATDISTDIAG cannot build on %s; remove -mat_seqaij_type", ((PetscObject)A)->type_name);
  PetscCall(LearnParents());
  const bool is_new = !context;
  if (is_new) {
    PetscCall(PetscNew(&context));
    context->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    PetscCall(ComposeLocally((PetscObject)A, CONTEXT_KEY, context, DestroyContext));
    SwapOperations(A, parent, true);
    PetscCall(MatDistDiagRecoverView(A));
    PetscCall(distdiag_hooks.compose(A, parent, true));
  }
  if (context->settings.format != settings->format || context->settings.executor != settings->executor)
    PetscCall(SparseBlockDestroy(&context->block));
  context->settings  = *settings;
  context->placement = ExecutorPlacement(settings->executor);
  MatSwapCreateVecs(A, parent, context->placement->getvecs);
  PetscCall(PetscArrayzero(context->usages, PRODUCT_KINDS));

  if (!settings->keeps_aij_name) PetscCall(distdiag_hooks.take_name());
  const char *name = settings->keeps_aij_name ? parent->name : parent->derived_name;
  if (MatDistDiagParent(A) && strcmp(name, ((PetscObject)A)->type_name) != 0) {
    PetscCall(PetscObjectChangeTypeName((PetscObject)A, name));
    A->ops->convert     = settings->keeps_aij_name ? parent->ops.convert : MatConvert_DistDiag;
    A->ops->convertfrom = settings->keeps_aij_name ? parent->ops.convertfrom : MatConvertFrom_DistDiag;
  }
  /* Each time, because a duplicate takes over the functions of its original. */
  if (parent == &seqaij_parent) PetscCall(SwapRetrieval(A, parent->retrieve_values, MatRetrieveValues_SeqDistDiag));
  else PetscCall(MatMPIDistDiagAttachBlocks(A));
  if (parent == &mpiaij_parent && is_new && A->preallocated) PetscCall(HaloAgree(A, &context->settings.halo));
  if (parent == &mpiaij_parent && A->assembled) PetscCall(HaloFindNodes(A, &context->settings.halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Turns one of ours into plain AIJ in place, and leaves other matrices alone. */
PetscErrorCode MatDistDiagDetach(Mat A)
{
  const AijParent *parent  = MatDistDiagParent(A);
  Mat_DistDiag    *context = MatDistDiagContext(A);

  PetscFunctionBegin;
  if (!context || !parent) PetscFunctionReturn(PETSC_SUCCESS);
  if (parent == &mpiaij_parent) {
    Mat blocks[2];

    PetscCall(MatMPIAIJGetBlocks(A, &blocks[0], &blocks[1], NULL));
    for (int i = 0; i < 2; i++)
      if (blocks[i]) PetscCall(MatDistDiagDetach(blocks[i]));
  }
  if (A->ops->view == MatView_DistDiag) A->ops->view = context->outer_view ? context->outer_view : parent->ops.view;
  MatSwapCreateVecs(A, parent, NULL);
  if (A->ops->convert == MatConvert_DistDiag) A->ops->convert = parent->ops.convert;
  if (A->ops->convertfrom == MatConvertFrom_DistDiag) A->ops->convertfrom = parent->ops.convertfrom;
  SwapOperations(A, parent, false);
  PetscCall(SwapRetrieval(A, MatRetrieveValues_SeqDistDiag, parent->retrieve_values));
  PetscCall(PetscObjectChangeTypeName((PetscObject)A, parent->name));
  PetscCall(RemoveContext(A, parent));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatDistDiagDerive(Mat A, const AijParent *parent, PetscBool keeps_aij_name)
{
  DistDiagSettings settings;

  PetscFunctionBegin;
  PetscCall(MatDistDiagGetDefaultSettings(A, &settings));
  settings.keeps_aij_name = keeps_aij_name;
  /* An earlier subtype may have destroyed the matrix without us. */
  PetscCall(PetscObjectCompose((PetscObject)A, CONTEXT_KEY, NULL));
  PetscCall(parent->create(A));
  /* -nodeaware gives way to a subtype that -mat_seqaij_type asks for. */
  if (!keeps_aij_name || MatDistDiagParent(A)) PetscCall(MatDistDiagAttach(A, &settings));
  PetscFunctionReturn(PETSC_SUCCESS);
}
