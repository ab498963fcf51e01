/* Sends a process's calls of a shared library's function to another, where the library offers no hook. */
#pragma once

typedef void (*AnyFunction)(void);

/* Redirects the calls of all code that is loaded now, except this library's own. Where it cannot, they stay as they are. */
void RebindFunction(const char name[], AnyFunction replacement);

/* The function as its library defines it. */
AnyFunction FindOriginalFunction(const char name[]);

/* Grows whenever the process loads a library. */
unsigned long long CountLoadedObjects(void);
