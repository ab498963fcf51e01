/* The public lists of names. Data cannot be forwarded, so both the loader and the core hold this file. */
#include <nodeaware.h>

const char *const MatDistDiagFormats[] = {
    "auto", "csr", "diagonal", "block", "sorted", "MatDistDiagFormat", "MAT_DISTDIAG_FORMAT_", NULL};

const char *const PCNodeAwareSchwarzSubdomains[] = {"rank", "node", "PCNodeAwareSchwarzSubdomain",
                                                    "PC_NODEAWARE_SCHWARZ_SUBDOMAIN_", NULL};
const char *const PCNodeAwareSchwarzTypes[]      = {
         "auto", "restrict", "symmetric", "PCNodeAwareSchwarzType", "PC_NODEAWARE_SCHWARZ_TYPE_", NULL};
const char *const PCNodeAwareSchwarzSmoothers[] = {
    "auto", "ilu", "ssor", "PCNodeAwareSchwarzSmoother", "PC_NODEAWARE_SCHWARZ_SMOOTHER_", NULL};
const char *const PCNodeAwareSchwarzCoarses[] = {
    "multiplicative", "additive", "none", "PCNodeAwareSchwarzCoarse", "PC_NODEAWARE_SCHWARZ_COARSE_", NULL};
