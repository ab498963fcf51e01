/*
  An executor that behaves like a device, on the host: -nodeaware_executor checking.
  Its memory faults when the host touches it, and starts as NaN. Its streams run as late as they may.
*/
#pragma once

#include "device/backend.h"
#include "device/checking/memory.h"

/* queue.c. The task is copied, and runs only when a wait needs it. */
typedef void TaskFn(void *task);
Failure      Enqueue(Stream stream, TaskFn *run, const void *task, size_t bytes);
Failure      Order(Stream earlier, Stream later);
Failure      Wait(Stream stream);
bool         IsIdle(Stream stream);
/* For a task that waits. Gives false once the hook has failed, and the wait then ends with that failure. */
bool               KeepWaiting(void);
extern DeviceHooks hooks;
/* Ends the process, as a fault on a device ends its context. */
_Noreturn void Fault(const char format[], ...) __attribute__((format(printf, 1, 2)));

/* memory.c */
Failure WaitAndCount(Stream stream);
bool    HoldsMemory(void);
/* From now on, each use of the allocation is stamped with `memory_epoch`. The last gives 0 for bytes never used. */
extern uint32_t memory_epoch;
void            WatchUses(const void *memory);
uint32_t        LastUse(const void *address, size_t bytes);

void AddMemory(Device *device);
void AddLibraries(Device *device);
void AddKernels(Device *device);
void AddLink(Device *device);
void AddSymmetricHeap(Device *device);
