/* A suite of one program, which goes wrong under -nodeaware in the way that its first argument names. */
#include <petscsys.h>
#include <signal.h>
#include <unistd.h>

int main(int argc, char **argv)
{
  PetscBool faulty, steady;
  char     *bytes;

  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-nodeaware", &faulty));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-steady", &steady));
  const char *kind  = argv[1];
  const char *fault = faulty && !getenv("CURED") ? kind : "";
  double      value = 1;

  if (!strcmp(kind, "broken")) return 1;
  if (!strcmp(fault, "crash")) (void)raise(SIGSEGV);
  if (!strcmp(fault, "error")) return 1;
  if (!strcmp(fault, "hang")) pause();
  if (!strcmp(fault, "leak") || !strcmp(kind, "own_leak")) PetscCall(PetscMalloc1(1, &bytes));
  if (!strcmp(fault, "rounding")) value += 1e-9;
  if (!strcmp(fault, "listed")) value += 1e-3;
  if (strstr(fault, "wrong") || (!strcmp(fault, "sensitive") && !steady)) value += 0.5;
  if (!strcmp(fault, "late") && PetscGlobalRank == 0) PetscCall(PetscSleep(0.1));
  if (strstr(kind, "varying")) printf("process %d, ", (int)getpid());
  printf(strcmp(fault, "swapped") ? "value %.12f\nend %d\n" : "end %2$d\nvalue %1$.12f\n", value, PetscGlobalRank);
  (void)fflush(stdout);
  return PetscFinalize();
}

/*TEST

  testset:
    output_file: output/planted.out
    test:
      args: {{rounding listed sensitive listed_but_wrong wrong swapped varying varying_and_wrong}separate output}
    test:
      requires: !nonesuch defined(PETSC_SIZEOF_INT)
      args: {{broken crash error hang leak own_leak}}

  test:
    nsize: 2
    args: late

  test:
    requires: nonesuch
    args: unmet

  test:
    args: connects -vec_view socket

TEST*/
