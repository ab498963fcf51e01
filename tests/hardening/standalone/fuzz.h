/* What the libFuzzer harnesses share. Each reads its input from a file in the current folder. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/compat.h"

#define INPUT_PATH "input"

/* libFuzzer keeps the input on an abort. The standard error stream may be closed. */
#define Require(condition)                                                                                             \
  do {                                                                                                                 \
    if (!(condition)) {                                                                                                \
      (void)printf("%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);                                           \
      (void)fflush(stdout);                                                                                            \
      abort();                                                                                                         \
    }                                                                                                                  \
  } while (0)

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void WriteInput(const uint8_t *data, size_t size);
