/* The checking executor's memory. These end the process unless the bytes lie in one live allocation. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Gives the address at which the host finds them. */
void *Reach(const void *address, size_t bytes);
/* The same for a kernel, whose bytes are counted. */
void *Touch(const void *address, size_t bytes, bool writes);
/* Call as a kernel starts to run. */
void CountLaunch(void);
