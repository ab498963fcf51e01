/* Where the model is unsure, an exchange that is used often tries the strategies in turn on its own traffic, and all
   ranks keep the fastest. Every strategy gives the same bits, so the program sees nothing of it. */
#pragma once

#include "exchange/estimate.h"
#include "exchange/exchange.h"

/* Not collective. Leaves exchange->trial NULL if the estimate is clear. */
PetscErrorCode TrialCreate(Exchange *exchange, const Estimate *estimate, PetscInt piece_length);
/* Not collective. The exchange keeps the plan that it has now. */
PetscErrorCode TrialDestroy(Exchange *exchange);

/* Around each use with the planned item size, while there is a trial and no other use is in flight. The first is
   collective, may wait for any rank, and may change the exchange's plan. */
PetscErrorCode TrialBeginUse(Exchange *exchange, const Graph *graph);
void           TrialEndUse(Exchange *exchange);
