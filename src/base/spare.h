/* Memory that the library can do without: packed copies, mappings of shared memory and threads' stacks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* How much more may be taken now. It is SIZE_MAX unless `ulimit -v` or `ulimit -d` is set. */
size_t SpareMemoryLeft(void);
/* Whether this much is left, and the system would grant it as private memory. */
bool SpareMemoryAllows(size_t bytes);

/* These only keep the count. */
void   SpareMemoryTake(size_t bytes);
void   SpareMemoryReturn(size_t bytes);
size_t SpareMemoryPeak(void);

/* How many of these further OpenMP threads may start. */
int SpareMemoryTakeStacks(int wanted);
