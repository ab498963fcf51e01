#include "io/words.h"

#include <locale.h>

enum {
  SAFE_INTEGER_DIGITS = 18,  /* cannot overflow 64 bits */
  LONGEST_NUMBER      = 1100 /* holds the exact expansion of any double */
};

static inline PetscBool IsSpace(char character)
{
  return (PetscBool)(character == ' ' || character == '\t' || character == '\f' || character == '\v');
}

static inline PetscBool IsDigit(char character)
{
  return (PetscBool)(character >= '0' && character <= '9');
}

Text NextWord(Text *line)
{
  const char *cursor = line->start;

  while (cursor < line->end && IsSpace(*cursor)) cursor++;
  const char *start = cursor;
  while (cursor < line->end && !IsSpace(*cursor)) cursor++;
  line->start = cursor;
  return (Text){start, cursor};
}

PetscBool WordIs(Text word, const char *lower)
{
  if ((size_t)(word.end - word.start) != strlen(lower)) return PETSC_FALSE;
  for (const char *cursor = word.start; cursor < word.end; cursor++, lower++) {
    const int folded = *cursor >= 'A' && *cursor <= 'Z' ? *cursor - 'A' + 'a' : *cursor;
    if (folded != *lower) return PETSC_FALSE;
  }
  return PETSC_TRUE;
}

PetscBool IsBlank(Text line)
{
  while (line.start < line.end && IsSpace(*line.start)) line.start++;
  return (PetscBool)(line.start == line.end || *line.start == '%' || *line.start == '#');
}

Excerpt Quote(Text word)
{
  Excerpt excerpt = {{0}};

  for (size_t i = 0; i + 1 < sizeof(excerpt.text) && word.start + i < word.end; i++) {
    excerpt.text[i] = (char)(word.start[i] >= ' ' && word.start[i] <= '~' ? word.start[i] : '?');
  }
  return excerpt;
}

/* Copies a number in the spelling of C, or returns false for a character that no decimal number has. */
static PetscBool Respell(Text word, char spelling[])
{
  for (const char *cursor = word.start; cursor < word.end; cursor++) {
    const char character = *cursor;

    if (character == '+' || character == '-') {
      /* Fortran drops the letter before an exponent of three digits, as in 0.25-100. */
      const PetscBool after_digit = (PetscBool)(cursor > word.start && IsDigit(cursor[-1]));
      if (after_digit && word.end - cursor == 4 && memchr(word.start, '.', (size_t)(cursor - word.start))) {
        *spelling++ = 'e';
      }
      *spelling++ = character;
    } else if (IsDigit(character) || character == '.') {
      *spelling++ = character;
    } else if (character == 'e' || character == 'E' || character == 'd' || character == 'D') {
      *spelling++ = 'e';
    } else {
      return PETSC_FALSE;
    }
  }
  *spelling = '\0';
  return PETSC_TRUE;
}

static PetscErrorCode ParseDouble(const Source *source, Text word, const char *name, double *value)
{
  static locale_t plain_locale;
  const size_t    length = (size_t)(word.end - word.start);
  char            spelling[LONGEST_NUMBER + 2], *stop = NULL;

  PetscFunctionBegin;
  CheckLine(source, length > 0, "the %s is missing", name);
  if (!plain_locale) plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  PetscCheck(plain_locale, PETSC_COMM_SELF, PETSC_ERR_MEM, "Cannot create the C locale");
  if (length <= LONGEST_NUMBER && Respell(word, spelling)) *value = strtod_l(spelling, &stop, plain_locale);
  if (stop && *stop == '\0') PetscFunctionReturn(PETSC_SUCCESS);
  CheckLine(source, !memchr(word.start, ',', length),
            "the %s \"%s\" has a comma; write a decimal point, and separate fields with spaces", name,
            Quote(word).text);
  CheckLine(source, PETSC_FALSE, "the %s \"%s\" is not a finite decimal number", name, Quote(word).text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TakeReal(const Source *source, Text *line, const char *name, PetscReal *value)
{
  const Text word   = NextWord(line);
  double     number = 0;

  PetscFunctionBegin;
  PetscCall(ParseDouble(source, word, name, &number));
  CheckLine(source, fabs(number) <= PETSC_MAX_REAL, "the %s \"%s\" overflows", name, Quote(word).text);
  *value = (PetscReal)number;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TakeInteger(const Source *source, Text *line, const char *name, PetscInt64 *value)
{
  const double largest_exact = 0x1p53;
  const Text   word          = NextWord(line);
  const char  *cursor        = word.start;
  double       number        = 0;

  PetscFunctionBegin;
  *value = 0;
  while (cursor < word.end && cursor - word.start < SAFE_INTEGER_DIGITS && IsDigit(*cursor)) {
    *value = 10 * *value + (*cursor++ - '0');
  }
  if (cursor == word.end && cursor > word.start) PetscFunctionReturn(PETSC_SUCCESS);

  /* Array languages save indices as 1.0 or 1.000e+00. But 1.000 may mean a thousand. */
  PetscCall(ParseDouble(source, word, name, &number));
  CheckLine(source, fabs(number) <= largest_exact, "the %s \"%s\" is too large", name, Quote(word).text);
  const PetscBool grouped = (PetscBool)(word.end - cursor == 4 && memcmp(cursor, ".000", 4) == 0);
  CheckLine(source, number == floor(number) && !grouped, "the %s \"%s\" is not a plain whole number", name,
            Quote(word).text);
  *value = (PetscInt64)number;
  PetscFunctionReturn(PETSC_SUCCESS);
}
