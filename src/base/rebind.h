/* Sends a process's calls of a shared library's function to another, where the library offers no hook. */
#pragma once

#include <stddef.h>

typedef void (*AnyFunction)(void);

typedef struct {
  const char *name;
  AnyFunction replacement;
  void       *original; /* the address of a pointer, which receives the function as its library defines it */
} Redirection;

typedef struct {
  const Redirection *calls;
  size_t             count;
  unsigned long long loaded; /* starts as 0, and grows whenever the process has loaded a library */
} Redirections;

/* Redirects the calls of all code that is loaded now, except this library's own. Where it cannot, they stay as they are.
   It does nothing unless a library has been loaded since the last time. */
void RedirectFunctions(Redirections *all);
