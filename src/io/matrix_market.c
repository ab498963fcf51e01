#include "io/matrix_market.h"

#include "io/words.h"

static PetscErrorCode NextDataLine(Source *source, Text *line)
{
  PetscFunctionBegin;
  do PetscCall(SourceNextLine(source, line));
  while (line->start && IsBlank(*line));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckLineEnds(const Source *source, Text rest)
{
  PetscFunctionBegin;
  CheckLine(source, IsBlank(rest), "unexpected \"%s\": the line has more fields than the banner allows",
            Quote(NextWord(&rest)).text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Gives what follows the word MatrixMarket. Blank lines and comments may come before it. */
static PetscErrorCode FindBanner(Source *source, Text *rest)
{
  PetscFunctionBegin;
  for (;;) {
    PetscCall(SourceNextLine(source, rest));
    if (!rest->start || !IsBlank(*rest)) break;
    while (rest->start < rest->end && strchr("% \t", *rest->start)) rest->start++;
    if (WordIs(NextWord(rest), "matrixmarket")) PetscFunctionReturn(PETSC_SUCCESS);
  }
  CheckFile(source, source->line > 0, "the file is empty");
  CheckLine(source, PETSC_FALSE,
            "neither PETSc binary nor Matrix Market, which starts with a line such as "
            "\"%%%%MatrixMarket matrix coordinate real general\"");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParseField(MatrixMarket *reader, Text word)
{
  const Source *source = reader->source;

  PetscFunctionBegin;
  if (WordIs(word, "complex")) {
    CheckLine(source, PetscDefined(USE_COMPLEX), "the values are complex, but this PETSc is built for real scalars");
    reader->field = FIELD_COMPLEX;
  } else if (WordIs(word, "pattern")) {
    CheckLine(source, !reader->is_array, "an array cannot be a pattern");
    reader->field = FIELD_PATTERN;
  } else if (WordIs(word, "unsigned-integer")) {
    reader->field = FIELD_UNSIGNED;
  } else {
    CheckLine(source, WordIs(word, "real") || WordIs(word, "double") || WordIs(word, "integer"),
              "the banner has \"%s\" in place of real, integer, unsigned-integer, complex or pattern",
              Quote(word).text);
    reader->field = FIELD_REAL;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParseSymmetry(MatrixMarket *reader, Text word)
{
  Symmetry *symmetry = &reader->shape.symmetry;

  PetscFunctionBegin;
  if (WordIs(word, "symmetric")) *symmetry = SYMMETRY_SYMMETRIC;
  else if (WordIs(word, "skew-symmetric") || WordIs(word, "skew")) *symmetry = SYMMETRY_SKEW;
  else if (WordIs(word, "hermitian")) *symmetry = SYMMETRY_HERMITIAN;
  else *symmetry = SYMMETRY_GENERAL;
  CheckLine(reader->source, *symmetry != SYMMETRY_GENERAL || WordIs(word, "general"),
            "the banner has \"%s\" in place of general, symmetric, skew-symmetric or hermitian", Quote(word).text);
  /* SciPy may take for skew-symmetric a matrix whose mirrored entries add up to a power of two, which is not stored. */
  CheckLine(reader->source, *symmetry != SYMMETRY_SKEW || reader->field != FIELD_UNSIGNED,
            "unsigned values cannot be skew-symmetric; save the matrix as general");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadBanner(MatrixMarket *reader)
{
  Source *source = reader->source;
  Text    line;

  PetscFunctionBegin;
  PetscCall(FindBanner(source, &line));
  const Text object = NextWord(&line);
  CheckLine(source, WordIs(object, "matrix"), "the banner has \"%s\" in place of matrix", Quote(object).text);
  const Text storage = NextWord(&line);
  reader->is_array   = WordIs(storage, "array");
  CheckLine(source, reader->is_array || WordIs(storage, "coordinate"),
            "the banner has \"%s\" in place of coordinate or array", Quote(storage).text);
  PetscCall(ParseField(reader, NextWord(&line)));
  PetscCall(ParseSymmetry(reader, NextWord(&line)));
  PetscCall(CheckLineEnds(source, line));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TakeDimension(const Source *source, Text *line, const char *name, PetscInt *dimension)
{
  PetscInt64 number;

  PetscFunctionBegin;
  PetscCall(TakeInteger(source, line, name, &number));
  CheckLine(source, number >= 0, "the %s is negative", name);
  CheckLine(source, number <= LARGEST_DIMENSION, "the %s, %" PetscInt64_FMT ", needs a PETSc with 64-bit indices", name,
            number);
  *dimension = (PetscInt)number;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An array lists each column from this row down. */
static PetscInt FirstArrayRow(Symmetry symmetry, PetscInt column)
{
  if (symmetry == SYMMETRY_GENERAL) return 0;
  return symmetry == SYMMETRY_SKEW ? column + 1 : column;
}

static PetscErrorCode CountArrayValues(MatrixMarket *reader)
{
  const Shape *shape = &reader->shape;

  PetscFunctionBegin;
  CheckLine(reader->source, !shape->rows || shape->columns <= PETSC_INT64_MAX / 2 / shape->rows,
            "the header promises more entries than any file can hold");
  reader->promised = (PetscInt64)shape->rows * shape->columns;
  if (shape->symmetry == SYMMETRY_SKEW) reader->promised = (reader->promised - shape->rows) / 2;
  else if (shape->symmetry != SYMMETRY_GENERAL) reader->promised = (reader->promised + shape->rows) / 2;
  reader->row = FirstArrayRow(shape->symmetry, 0);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadSizes(MatrixMarket *reader)
{
  Source *source = reader->source;
  Shape  *shape  = &reader->shape;
  Text    line;

  PetscFunctionBegin;
  PetscCall(NextDataLine(source, &line));
  CheckLine(source, line.start, "the file is truncated: it ends before the line of sizes");
  PetscCall(TakeDimension(source, &line, "number of rows", &shape->rows));
  PetscCall(TakeDimension(source, &line, "number of columns", &shape->columns));
  CheckLine(source, shape->symmetry == SYMMETRY_GENERAL || shape->rows == shape->columns,
            "a matrix with symmetry must be square, not %" PetscInt_FMT " x %" PetscInt_FMT, shape->rows,
            shape->columns);
  if (reader->is_array) PetscCall(CountArrayValues(reader));
  else PetscCall(TakeInteger(source, &line, "number of entries", &reader->promised));
  CheckLine(source, reader->promised >= 0, "the number of entries is negative");
  PetscCall(CheckLineEnds(source, line));

  /* Each field takes at least a digit and a separator. */
  const PetscInt64 fields = reader->is_array ? 1 : reader->field == FIELD_PATTERN ? 2 : 3;
  CheckLine(source, reader->promised <= source->capacity / (2 * fields),
            "the header promises %" PetscInt64_FMT " entries, more than the file can hold; it may be truncated",
            reader->promised);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatrixMarketBegin(MatrixMarket *reader, Source *source)
{
  PetscFunctionBegin;
  *reader = (MatrixMarket){.source = source};
  PetscCall(SourceBeginText(source));
  PetscCall(ReadBanner(reader));
  PetscCall(ReadSizes(reader));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TakeIndex(const Source *source, Text *line, const char *name, PetscInt limit, PetscInt *index)
{
  PetscInt64 number;

  PetscFunctionBegin;
  PetscCall(TakeInteger(source, line, name, &number));
  CheckLine(source, number >= 1 && number <= limit, "the %s %" PetscInt64_FMT " is out of range 1 to %" PetscInt_FMT,
            name, number, limit);
  *index = (PetscInt)(number - 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TakeValue(const MatrixMarket *reader, Text *line, PetscScalar *value)
{
  const Source *source = reader->source;
  PetscReal     real = 1, imaginary = 0;

  PetscFunctionBegin;
  if (reader->field != FIELD_PATTERN || !IsBlank(*line)) PetscCall(TakeReal(source, line, "value", &real));
  /* Some writers keep the values in a pattern. The banner decides, as it does for SciPy. */
  if (reader->field == FIELD_PATTERN) real = 1;
  if (reader->field == FIELD_COMPLEX) PetscCall(TakeReal(source, line, "imaginary part", &imaginary));
  CheckLine(source, reader->field != FIELD_UNSIGNED || real >= 0,
            "the value is negative, but the banner says unsigned");
#if PetscDefined(USE_COMPLEX)
  *value = PetscCMPLX(real, imaginary);
#else
  *value = real;
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ParseEntry(MatrixMarket *reader, Text line, Entry *entry)
{
  const Source *source = reader->source;

  PetscFunctionBegin;
  if (reader->is_array) {
    entry->row    = reader->row;
    entry->column = reader->column;
    if (++reader->row == reader->shape.rows) reader->row = FirstArrayRow(reader->shape.symmetry, ++reader->column);
  } else {
    PetscCall(TakeIndex(source, &line, "row index", reader->shape.rows, &entry->row));
    PetscCall(TakeIndex(source, &line, "column index", reader->shape.columns, &entry->column));
  }
  PetscCall(TakeValue(reader, &line, &entry->value));
  PetscCall(CheckLineEnds(source, line));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckSymmetry(MatrixMarket *reader, const Entry *entry)
{
  const Source  *source   = reader->source;
  const Symmetry symmetry = reader->shape.symmetry;
  const int      above    = entry->row < entry->column;

  PetscFunctionBegin;
  if (entry->row == entry->column) {
    CheckLine(source, symmetry != SYMMETRY_SKEW || entry->value == 0, "a skew-symmetric matrix has a zero diagonal");
    CheckLine(source, symmetry != SYMMETRY_HERMITIAN || PetscImaginaryPart(entry->value) == 0,
              "a Hermitian matrix has a real diagonal");
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  /* Mirroring a file that already lists both triangles would silently double them. */
  CheckLine(source, !reader->last_line[!above],
            "this entry and that of line %" PetscInt64_FMT " lie on opposite sides of the diagonal; "
            "list one triangle, or write \"general\" in the banner",
            reader->last_line[!above]);
  reader->last_line[above] = source->line;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Entry Mirror(Entry entry, Symmetry symmetry)
{
  if (symmetry == SYMMETRY_SKEW) entry.value = -entry.value;
  if (symmetry == SYMMETRY_HERMITIAN) entry.value = PetscConj(entry.value);
  return (Entry){entry.column, entry.row, entry.value};
}

PetscErrorCode MatrixMarketRead(MatrixMarket *reader, PetscInt capacity, Entry entries[], PetscInt *count)
{
  Source        *source   = reader->source;
  const Symmetry symmetry = reader->shape.symmetry;

  PetscFunctionBegin;
  for (*count = 0; *count + 2 <= capacity;) {
    Entry entry;
    Text  line;

    PetscCall(NextDataLine(source, &line));
    if (!line.start) {
      CheckLine(source, reader->seen == reader->promised,
                "the file is truncated: it ends after %" PetscInt64_FMT " of %" PetscInt64_FMT " entries", reader->seen,
                reader->promised);
      break;
    }
    CheckLine(source, reader->seen < reader->promised, "more entries than the %" PetscInt64_FMT " in the header",
              reader->promised);
    reader->seen++;
    PetscCall(ParseEntry(reader, line, &entry));
    entries[(*count)++] = entry;
    if (symmetry == SYMMETRY_GENERAL) continue;
    PetscCall(CheckSymmetry(reader, &entry));
    if (entry.row != entry.column) entries[(*count)++] = Mirror(entry, symmetry);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
