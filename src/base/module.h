/* The libraries that lie beside this one and are opened on demand. Nothing here uses PETSc. */
#pragma once

typedef enum {
  MODULE_LOCAL,   /* sees the program's symbols, and adds none to them */
  MODULE_LAZY,    /* the same, but it opens even if a function that it calls is missing */
  MODULE_ISOLATED /* has its own copy of every library that it needs, down to the C library and its heap */
} ModuleScope;

/* Gives NULL, or why the symbol cannot be had, valid until the next call. A module stays loaded. Each call with
   MODULE_ISOLATED makes another copy of it. */
const char *ModuleFind(const char file[], ModuleScope scope, const char symbol[], void **address);
