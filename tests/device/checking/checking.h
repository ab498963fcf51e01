/*
  An executor that behaves like a device, on the host: -nodeaware_executor checking.
  Its memory faults when the host touches it, and starts as NaN. Its streams run as late as they may.
*/
#pragma once

#include "device/backend.h"

/* queue.c. The task is copied, and runs only when a wait needs it. */
typedef void TaskFn(void *task);
Failure      Enqueue(Stream stream, TaskFn *run, const void *task, size_t bytes);
Failure      Order(Stream earlier, Stream later);
Failure      Wait(Stream stream);
/* Ends the process, as a fault on a device ends its context. */
_Noreturn void Fault(const char format[], ...) __attribute__((format(printf, 1, 2)));

/* runtime.c. Gives the address at which a kernel finds these bytes. It faults unless they lie in one live allocation. */
void *Reach(const void *address, size_t bytes);

void AddKernels(Device *device);
void AddLink(Device *device);
