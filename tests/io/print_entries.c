/* Prints what the reader makes of each file named on the command line, so that one MPI run serves many files:
   a line of "ROWS COLUMNS" and then "row column real imaginary" for each entry, or of "refused" and the message. */
#include "io/input_error.h"
#include "io/matrix_file.h"
#include "support/check.h"

#include <petscis.h>

static PetscErrorCode PrintRefusal(MPI_Comm comm, int line, const char *function, const char *file, PetscErrorCode code,
                                   PetscErrorType type, const char *message, void *context)
{
  if (type == PETSC_ERROR_INITIAL) PetscCall(PetscPrintf(PETSC_COMM_WORLD, "refused %s\n", message));
  return code;
}

static PetscErrorCode PrintFile(const char *path, MatrixFile **file)
{
  Shape           shape;
  PetscLayout     layout;
  const PetscInt *ranges;
  PetscInt        first, end;
  LocalEntries    entries;

  PetscFunctionBegin;
  PetscCall(MatrixFileOpen(PETSC_COMM_WORLD, path, file, &shape));
  PetscCall(PetscLayoutCreateFromSizes(PETSC_COMM_WORLD, PETSC_DECIDE, shape.rows, 1, &layout));
  PetscCall(PetscLayoutGetRanges(layout, &ranges));
  PetscCall(PetscLayoutGetRange(layout, &first, &end));
  PetscCall(MatrixFileRead(*file, ranges, PETSC_FALSE, &entries));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%" PetscInt_FMT " %" PetscInt_FMT, shape.rows, shape.columns));
  for (PetscCount i = 0; i < entries.count; i++) {
    Expect(entries.rows[i] >= first && entries.rows[i] < end, "An entry reached the wrong rank");
    PetscCall(PetscSynchronizedPrintf(PETSC_COMM_WORLD, " %" PetscInt_FMT " %" PetscInt_FMT " %.17e %.17e",
                                      entries.rows[i], entries.columns[i], (double)PetscRealPart(entries.values[i]),
                                      (double)PetscImaginaryPart(entries.values[i])));
  }
  PetscCall(PetscSynchronizedFlush(PETSC_COMM_WORLD, PETSC_STDOUT));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "\n"));
  PetscCall(LocalEntriesDestroy(&entries));
  PetscCall(PetscLayoutDestroy(&layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  for (int i = 1; i < argc; i++) {
    MatrixFile *file = NULL;

    PetscCall(PetscPushErrorHandler(PrintRefusal, NULL));
    const PetscErrorCode code = PrintFile(argv[i], &file);
    PetscCall(PetscPopErrorHandler());
    Expect(code == PETSC_SUCCESS || code == INPUT_ERROR, "%s gave error %d", argv[i], (int)code);
    PetscCall(MatrixFileClose(&file));
  }
  PetscCall(PetscFinalize());
  return 0;
}
