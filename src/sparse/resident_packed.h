/* A packed copy on the device. The host lays it out and fills it, as it does its own. */
#pragma once

#include "device/device.h"
#include "sparse/formats/packed.h"

/* Starts as zero. */
typedef struct {
  PackedMatrix layout; /* it has no executor if the matrix is not packed */
  Buffer       diagonal_slices, diagonals, places, bands;
  Buffer       sorted_slices, indices, first_lines, lines;
  Buffer       rest_rows, rest_starts, rest_columns, rest_values;
} ResidentPacked;

/* Lays out the pattern, unless the vendor's product with CSR would be faster. */
PetscErrorCode ResidentPackedAnalyse(const CsrMatrix *csr, SparseFormat format, ResidentPacked *packed);
PetscErrorCode ResidentPackedFill(const CsrMatrix *csr, ResidentPacked *packed);
/* It does not write empty rows. */
PetscErrorCode ResidentPackedMultiply(const ResidentPacked *packed, const DeviceProduct *product);
PetscErrorCode ResidentPackedDestroy(ResidentPacked *packed);
