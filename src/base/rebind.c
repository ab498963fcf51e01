/* A call to another shared object goes through a slot that the dynamic linker fills. This fills it again. */
#include "base/rebind.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* What one loaded object says about its slots. */
typedef struct {
  uintptr_t base, read_only_start, read_only_end;
  const ElfW(Sym) * symbols;
  const char *names;
  const ElfW(Rela) * relocations[2]; /* of calls, and of addresses */
  size_t bytes[2];
} Tables;

static bool IsSlot(const ElfW(Rela) * relocation)
{
#if defined(__x86_64__)
  const uint64_t call = R_X86_64_JUMP_SLOT, address = R_X86_64_GLOB_DAT;
#elif defined(__aarch64__)
  const uint64_t call = R_AARCH64_JUMP_SLOT, address = R_AARCH64_GLOB_DAT;
#elif defined(__powerpc64__) && _CALL_ELF == 2
  const uint64_t call = R_PPC64_JMP_SLOT, address = R_PPC64_GLOB_DAT;
#else
  const uint64_t call = UINT64_MAX, address = UINT64_MAX;
#endif

  return ELF64_R_TYPE((uint64_t)relocation->r_info) == call || ELF64_R_TYPE((uint64_t)relocation->r_info) == address;
}

/* Some dynamic linkers have added the base already. */
static void *Locate(const Tables *tables, uintptr_t address)
{
  return (void *)(address < tables->base ? tables->base + address : address); // NOLINT(performance-no-int-to-ptr)
}

static void ReadDynamicSection(const ElfW(Dyn) * entry, Tables *tables)
{
  for (; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_SYMTAB) tables->symbols = Locate(tables, entry->d_un.d_ptr);
    if (entry->d_tag == DT_STRTAB) tables->names = Locate(tables, entry->d_un.d_ptr);
    if (entry->d_tag == DT_JMPREL) tables->relocations[0] = Locate(tables, entry->d_un.d_ptr);
    if (entry->d_tag == DT_RELA) tables->relocations[1] = Locate(tables, entry->d_un.d_ptr);
    if (entry->d_tag == DT_PLTRELSZ) tables->bytes[0] = entry->d_un.d_val;
    if (entry->d_tag == DT_RELASZ) tables->bytes[1] = entry->d_un.d_val;
  }
}

/* The dynamic linker has made the whole pages of one range read-only. */
static void Fill(const Tables *tables, AnyFunction *slot, AnyFunction function)
{
  const uintptr_t page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
  char *const     page       = (char *)slot - (uintptr_t)slot % page_bytes;
  const bool      is_protected =
      (uintptr_t)slot >= tables->read_only_start && (uintptr_t)page + page_bytes <= tables->read_only_end;

  if (*slot == function || (is_protected && mprotect(page, page_bytes, PROT_READ | PROT_WRITE))) return;
  *slot = function;
  if (is_protected) (void)mprotect(page, page_bytes, PROT_READ);
}

static int RebindInObject(struct dl_phdr_info *object, size_t size, void *argument)
{
  const Redirections *all    = argument;
  Tables              tables = {.base = object->dlpi_addr};

  for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
    const uintptr_t start = tables.base + segment->p_vaddr;

    if (segment->p_type == PT_LOAD && (uintptr_t)RebindInObject - start < segment->p_memsz) return 0;
    if (segment->p_type == PT_DYNAMIC) ReadDynamicSection(Locate(&tables, start), &tables);
    if (segment->p_type != PT_GNU_RELRO) continue;
    tables.read_only_start = start;
    tables.read_only_end   = start + segment->p_memsz;
  }
  for (int kind = 0; kind < 2; kind++) {
    for (size_t i = 0; tables.relocations[kind] && i < tables.bytes[kind] / sizeof(ElfW(Rela)); i++) {
      const ElfW(Rela) *relocation = &tables.relocations[kind][i];

      if (!IsSlot(relocation)) continue;
      const char *name = tables.names + tables.symbols[ELF64_R_SYM((uint64_t)relocation->r_info)].st_name;
      for (const Redirection *call = all->calls; call < all->calls + all->count; call++)
        if (*name == *call->name && !strcmp(name, call->name) && *(AnyFunction *)call->original)
          Fill(&tables, Locate(&tables, tables.base + relocation->r_offset), call->replacement);
    }
  }
  return 0;
}

/* Among this library's dependencies. Its own slot could lead to a stub in the program, and so to the replacement. */
static AnyFunction FindOriginalFunction(const char name[])
{
  Dl_info self;
  void   *handle = dladdr((void *)FindOriginalFunction, &self) ? dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  void   *function = handle ? dlsym(handle, name) : NULL;

  if (handle) (void)dlclose(handle);
  return (AnyFunction)function;
}

static int ReadLoadCount(struct dl_phdr_info *object, size_t size, void *count)
{
  *(unsigned long long *)count = object->dlpi_adds;
  return 1;
}

void RedirectFunctions(Redirections *all)
{
  static pthread_mutex_t lock   = PTHREAD_MUTEX_INITIALIZER;
  unsigned long long     loaded = 0;

  (void)dl_iterate_phdr(ReadLoadCount, &loaded);
  (void)pthread_mutex_lock(&lock);
  for (size_t i = 0; !all->loaded && i < all->count; i++)
    *(AnyFunction *)all->calls[i].original = FindOriginalFunction(all->calls[i].name);
  if (all->loaded != loaded) (void)dl_iterate_phdr(RebindInObject, all);
  all->loaded = loaded;
  (void)pthread_mutex_unlock(&lock);
}
