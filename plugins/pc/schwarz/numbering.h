/* How a subdomain numbers the matrix's rows. */
#pragma once

#include "pc/schwarz/schwarzimpl.h"

enum {
  OUTSIDE = -1
};

/* A row of the overlap, and the member of the subdomain that holds it. */
typedef struct {
  PetscInt row, member, number;
} GhostRow;

/* From the matrix's numbers to the subdomain's. */
typedef struct Numbering {
  PetscLayout layout;
  GhostRow   *ghosts; /* of the whole subdomain, ascending */
  PetscInt    ghost_count;
  PetscInt   *shifts; /* for each member, what to add to the numbers of its own rows */
  PetscInt    first;  /* this rank's first number */
  IS          overlap, all_columns;
} Numbering;

/* Gives OUTSIDE for a row that the subdomain lacks. */
PetscErrorCode SubdomainFindNumber(const Subdomain *subdomain, PetscInt row, PetscInt *number);
