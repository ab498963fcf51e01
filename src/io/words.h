/* The words and numbers of a line of text. Nothing here depends on the locale. */
#pragma once

#include "io/source.h"

/* Removes the first word from the line. The word is empty if only blanks remain. */
Text NextWord(Text *line);

/* Compares with a lower-case string, ignoring the word's case. */
PetscBool WordIs(Text word, const char *lower);

/* Whether the line holds only blanks or a comment. */
PetscBool IsBlank(Text line);

/* The start of a word in a form that is safe to print. */
typedef struct {
  char text[44];
} Excerpt;
Excerpt Quote(Text word);

/* These take the next word of the source's current line. The name, such as "row index", is for messages. */
PetscErrorCode TakeInteger(const Source *source, Text *line, const char *name, PetscInt64 *value);
PetscErrorCode TakeReal(const Source *source, Text *line, const char *name, PetscReal *value);
