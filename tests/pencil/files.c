static const char help[] = "Writes and reads a list of stamped fields, of any shapes, in one file.\n"
                           "  -shapes x,y,z,dof,...  the fields\n"
                           "  -save VIEWER, -load VIEWER, -slice VIEWER (the plane y = 1)\n"
                           "  -refused N  the load of field N must fail on all ranks, and then ends the list\n"
                           "  -numbers    a number comes before each field\n"
                           "  -plain      loads into PETSc's own vectors\n";

#include "support/pencils.h"

enum {
  MOST_NUMBERS = 32
};

static PetscErrorCode CreateField(const PetscInt shape[4], int number, Vec *v)
{
  char name[16];
  DM   dm;

  PetscFunctionBegin;
  PetscCall(DMPencilCreate(PETSC_COMM_WORLD, shape, shape[3], PETSC_DECIDE, PETSC_DECIDE, &dm));
  PetscCall(DMSetFromOptions(dm));
  PetscCall(DMSetUp(dm));
  PetscCall(DMPencilSetUniformCoordinates(dm, (PetscReal[]){0, 10, 0}, (PetscReal[]){1, 20, 1}));
  PetscCall(DMCreateGlobalVector(dm, v));
  PetscCall(PetscSNPrintf(name, sizeof(name), "field%d", number));
  PetscCall(PetscObjectSetName((PetscObject)*v, name));
  PetscCall(DMDestroy(&dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LoadPlain(PetscViewer viewer, int number)
{
  char      name[16];
  Vec       v;
  PetscInt  size;
  PetscReal largest;

  PetscFunctionBegin;
  PetscCall(VecCreate(PETSC_COMM_WORLD, &v));
  PetscCall(PetscSNPrintf(name, sizeof(name), "field%d", number));
  PetscCall(PetscObjectSetName((PetscObject)v, name));
  PetscCall(VecLoad(v, viewer));
  PetscCall(VecGetSize(v, &size));
  PetscCall(VecNorm(v, NORM_INFINITY, &largest));
  Expect(largest == (PetscReal)(size * (number + 1)), "Wrong values");
  PetscCall(VecDestroy(&v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Load(Vec v, PetscViewer viewer, int number, bool is_refused)
{
  const int old_stamp = 99;

  PetscFunctionBegin;
  PetscCall(StampField(v, old_stamp));
  if (is_refused) ExpectError(PETSC_ERR_FILE_UNEXPECTED, VecLoad(v, viewer));
  else PetscCall(VecLoad(v, viewer));
  PetscCall(ExpectField(v, is_refused ? old_stamp : number + 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Visit(const char option[])
{
  PetscInt          shapes[MOST_NUMBERS], length = MOST_NUMBERS, refused = -1, word = 5;
  PetscBool         has_numbers, is_plain, is_given;
  PetscViewer       viewer;
  PetscViewerFormat format;
  const bool        loads = !strcmp(option, "-load");

  PetscFunctionBegin;
  PetscCall(PetscOptionsCreateViewer(PETSC_COMM_WORLD, NULL, NULL, option, &viewer, &format, &is_given));
  if (!is_given) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscOptionsGetIntArray(NULL, NULL, "-shapes", shapes, &length, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-refused", &refused, NULL));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-numbers", &has_numbers));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-plain", &is_plain));
  for (int i = 0; i < length / 4; i++) {
    Vec v;
    DM  dm;

    PetscCall(CreateField(shapes + (ptrdiff_t)4 * i, i, &v));
    PetscCall(StampField(v, i + 1));
    PetscCall(VecGetDM(v, &dm));
    if (has_numbers)
      PetscCall(loads ? PetscViewerBinaryRead(viewer, &word, 1, NULL, PETSC_INT)
                      : PetscViewerBinaryWrite(viewer, &word, 1, PETSC_INT));
    if (loads) PetscCall(is_plain ? LoadPlain(viewer, i) : Load(v, viewer, i, i == refused));
    else PetscCall(strcmp(option, "-slice") ? VecView(v, viewer) : DMPencilViewSlice(dm, v, DM_Y, 1, viewer));
    PetscCall(VecDestroy(&v));
    if (loads && i == refused) break;
  }
  PetscCall(PetscViewerDestroy(&viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(Visit("-save"));
  PetscCall(Visit("-slice"));
  PetscCall(Visit("-load"));
  return FinishChecks();
}
