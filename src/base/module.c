#include "base/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char folder[PATH_MAX];

/* At once, since the library's name may be relative and the program may change its directory. */
__attribute__((constructor)) static void FindFolder(void)
{
  Dl_info self;

  if (dladdr(folder, &self) && realpath(self.dli_fname, folder)) strrchr(folder, '/')[1] = '\0';
  else folder[0] = '\0';
}

const char *ModuleFind(const char file[], ModuleScope scope, const char symbol[], void **address)
{
  char path[PATH_MAX + NAME_MAX];

  (void)snprintf(path, sizeof(path), "%s%s", folder, file);
  const int mode   = RTLD_LOCAL | (scope == MODULE_LAZY ? RTLD_LAZY : RTLD_NOW);
  void     *module = scope == MODULE_ISOLATED ? dlmopen(LM_ID_NEWLM, path, mode) : dlopen(path, mode);
  *address         = module ? dlsym(module, symbol) : NULL;
  return *address ? NULL : dlerror();
}
