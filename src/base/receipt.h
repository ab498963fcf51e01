/* What the library tells nodeaware-run, in files of the folder that NODEAWARE_RECEIPT names. Nothing here uses PETSc. */
#pragma once

#include <stdbool.h>

#define RECEIPT_OPENED "opened" /* the path of the PETSc that opened the library */
#define RECEIPT_LOADED "loaded" /* there once the library has accepted that PETSc */
#define RECEIPT_SOLVES "solves" /* made by a run that wants to know of them */

bool ReceiptExists(const char name[]);
/* Does nothing where there is no such folder, as on other nodes. */
void ReceiptAddLine(const char name[], const char line[]);
