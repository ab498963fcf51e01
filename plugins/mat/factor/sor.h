/* SOR on a packed copy of the two triangles, once the same values have been swept often. */
#pragma once

#include "mat/factor/sweeps.h"

SorFn MatSOR_SeqDistDiag;
