/* Records a field's shape in its file, in ways that stock PETSc passes over.

   An HDF5 dataset gets attributes. A binary file gets a comment in its .info, keyed by the offset of the field's first
   value. An option there would not do: it would enter the global database, and apply to every later vector and file. */
#include <petscviewerhdf5.h>
#include <unistd.h>

#include "dm/pencilimpl.h"

/* The semicolon shows that the last number is whole. */
#define RECORD_START "# pencil field at byte "
#define RECORD       RECORD_START "%lld: size %lld,%lld,%lld dof %lld;"

enum {
  SHAPE_LENGTH = 4,                   /* the three sizes and dof; all are 0 where none is recorded */
  HEADER_BYTES = 2 * sizeof(PetscInt) /* a binary vector's class and length */
};

/* Right on the viewer's first rank alone. It is negative for a file that has no positions, such as a pipe. */
static PetscErrorCode GetPosition(PetscViewer viewer, long long *position)
{
  int descriptor;

  PetscFunctionBegin;
#if PetscDefined(HAVE_MPIIO)
  PetscBool  uses_mpiio;
  MPI_Offset offset;

  PetscCall(PetscViewerBinaryGetUseMPIIO(viewer, &uses_mpiio));
  if (uses_mpiio) {
    PetscCall(PetscViewerBinaryGetMPIIOOffset(viewer, &offset));
    *position = offset;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
#endif
  PetscCall(PetscViewerBinaryGetDescriptor(viewer, &descriptor));
  *position = lseek(descriptor, 0, SEEK_CUR);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Counts back from the field's end, since a file that is appended to has no position before its first write. */
static PetscErrorCode WriteRecord(PetscViewer viewer, Vec natural, const PetscInt shape[SHAPE_LENGTH])
{
  FILE     *info;
  long long end;

  PetscFunctionBegin;
  PetscCall(PetscViewerBinaryGetInfoPointer(viewer, &info));
  PetscCall(GetPosition(viewer, &end));
  const long long start = end - (long long)natural->map->N * (long long)sizeof(PetscScalar);
  if (info && start >= 0)
    PetscCall(PetscFPrintf(PETSC_COMM_SELF, info, RECORD "\n", start, (long long)shape[0], (long long)shape[1],
                           (long long)shape[2], (long long)shape[3]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether the line is a whole record. Its numbers are the offset and then the shape. */
static bool ParseRecord(const char line[], long long numbers[1 + SHAPE_LENGTH])
{
  const char *const before[1 + SHAPE_LENGTH] = {RECORD_START, ": size ", ",", ",", " dof "};

  for (int i = 0; i <= SHAPE_LENGTH; i++) {
    const size_t length = strlen(before[i]);
    char        *end;

    if (strncmp(line, before[i], length) != 0) return false;
    numbers[i] = strtoll(line + length, &end, 10);
    if (end == line + length || (i && (numbers[i] < 1 || numbers[i] > PETSC_MPI_INT_MAX))) return false;
    line = end;
  }
  return *line == ';';
}

/* The last record for the offset counts, since an appended .info may outlive its first binary file. */
static PetscErrorCode FindRecord(PetscViewer viewer, long long offset, PetscInt shape[SHAPE_LENGTH])
{
  char        path[PETSC_MAX_PATH_LEN], line[256];
  const char *name;
  long long   numbers[1 + SHAPE_LENGTH];

  PetscFunctionBegin;
  PetscCall(PetscViewerFileGetName(viewer, &name));
  size_t length = strlen(name);
  /* As in PETSc, x.gz has x.info. */
  if (length > 3 && !strcmp(name + length - 3, ".gz")) length -= 3;
  PetscCall(PetscSNPrintf(path, sizeof(path), "%.*s.info", (int)length, name));
  FILE *info = fopen(path, "r");
  if (!info) PetscFunctionReturn(PETSC_SUCCESS);
  bool is_damaged = false;
  while (fgets(line, sizeof(line), info)) {
    if (!ParseRecord(line, numbers)) is_damaged |= !strncmp(line, RECORD_START, strlen(RECORD_START));
    else if (numbers[0] == offset)
      for (int i = 0; i < SHAPE_LENGTH; i++) shape[i] = (PetscInt)numbers[1 + i];
  }
  (void)fclose(info);
  if (is_damaged) PetscCall(PetscInfo(viewer, "Ignoring a damaged record of a field's shape in %s\n", path));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadRecord(PetscViewer viewer, PetscInt shape[SHAPE_LENGTH])
{
  const MPI_Comm comm = PetscObjectComm((PetscObject)viewer);
  PetscBool      skips_info, skips_header;
  PetscMPIInt    rank;
  long long      position;

  PetscFunctionBegin;
  PetscCall(PetscViewerSetUp(viewer));
  PetscCall(PetscViewerBinaryGetSkipInfo(viewer, &skips_info));
  PetscCall(PetscViewerBinaryGetSkipHeader(viewer, &skips_header));
  if (skips_info) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GetPosition(viewer, &position));
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  if (!rank && position >= 0) PetscCall(FindRecord(viewer, position + (skips_header ? 0 : HEADER_BYTES), shape));
  PetscCallMPI(MPI_Bcast(shape, SHAPE_LENGTH, MPIU_INT, 0, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TransferAttributes(PetscViewer viewer, Vec natural, bool writes, PetscInt shape[SHAPE_LENGTH])
{
  PetscFunctionBegin;
#if PetscDefined(HAVE_HDF5)
  const char *const names[SHAPE_LENGTH] = {"pencil_size_x", "pencil_size_y", "pencil_size_z", "pencil_dof"};
  PetscInt          absent              = 0;

  for (int i = 0; i < SHAPE_LENGTH; i++) {
    if (writes)
      PetscCall(PetscViewerHDF5WriteObjectAttribute(viewer, (PetscObject)natural, names[i], PETSC_INT, &shape[i]));
    else
      PetscCall(
          PetscViewerHDF5ReadObjectAttribute(viewer, (PetscObject)natural, names[i], PETSC_INT, &absent, &shape[i]));
  }
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FileShapeWrite(PetscViewer viewer, Vec natural, const Decomposition *shape)
{
  PetscInt  own[SHAPE_LENGTH] = {shape->size[0], shape->size[1], shape->size[2], shape->dof};
  PetscBool is_binary, is_hdf5;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERBINARY, &is_binary));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERHDF5, &is_hdf5));
  if (is_binary) PetscCall(WriteRecord(viewer, natural, own));
  if (is_hdf5) PetscCall(TransferAttributes(viewer, natural, true, own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode FileShapeCheck(PetscViewer viewer, Vec natural, const Decomposition *shape)
{
  const PetscInt own[SHAPE_LENGTH]   = {shape->size[0], shape->size[1], shape->size[2], shape->dof};
  PetscInt       found[SHAPE_LENGTH] = {0};
  PetscBool      is_binary, is_hdf5;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERBINARY, &is_binary));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERHDF5, &is_hdf5));
  if (is_binary) PetscCall(ReadRecord(viewer, found));
  if (is_hdf5) PetscCall(TransferAttributes(viewer, natural, false, found));
  for (int i = 0; i < SHAPE_LENGTH; i++)
    PetscCheck(
        !found[i] || found[i] == own[i], PetscObjectComm((PetscObject)natural), PETSC_ERR_FILE_UNEXPECTED,
        "The file holds a field of %d x %d x %d points with dof %d, but the vector has %d x %d x %d with dof %d%s",
        (int)found[0], (int)found[1], (int)found[2], (int)found[3], (int)own[0], (int)own[1], (int)own[2], (int)own[3],
        is_binary ? "; -viewer_binary_skip_info ignores the shape in the .info file" : "");
  PetscFunctionReturn(PETSC_SUCCESS);
}
