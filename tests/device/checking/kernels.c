/* Runs the real kernels' bodies. A GPU promises no order, so the threads go backwards and forwards in turn. */
#include <string.h>

#define PLACE(array, index, writes) (*(__typeof__(&(array)[0]))Touch(&(array)[index], sizeof((array)[0]), writes))
#define LOAD(array, index)          PLACE(array, index, false)
#define STORE(array, index, value)  ((void)(PLACE(array, index, true) = (value)))

#include "device/checking/memory.h"

#include "device/checking/checking.h"

static bool goes_backwards;

static void StartLaunch(void)
{
  CountLaunch();
  goes_backwards = !goes_backwards;
}

static size_t InTurn(size_t i, size_t count)
{
  return goes_backwards ? count - 1 - i : i;
}

#define DEFINE_LAUNCH(Task, Body)                                                                                      \
  typedef struct {                                                                                                     \
    Task   task;                                                                                                       \
    size_t count;                                                                                                      \
  } Body##Launch;                                                                                                      \
  static TaskFn  Run##Body;                                                                                            \
  static Failure Queue##Body(const Task *task, size_t count, Stream stream)                                            \
  {                                                                                                                    \
    if (!count) return "a launch with no threads";                                                                     \
    return Enqueue(stream, Run##Body, &(Body##Launch){*task, count}, sizeof(Body##Launch));                            \
  }

#define DEFINE_PLAIN(name, Task, Body)                                                                                 \
  DEFINE_LAUNCH(Task, Body)                                                                                            \
  static void Run##Body(void *argument)                                                                                \
  {                                                                                                                    \
    const Body##Launch *launch = argument;                                                                             \
                                                                                                                       \
    StartLaunch();                                                                                                     \
    for (size_t i = 0; i < launch->count; i++) Body(&launch->task, InTurn(i, launch->count));                          \
  }

/* A group's shared memory starts as NaN. */
#define DEFINE_GROUP(name, Task, Body, Shared, phase_count)                                                            \
  DEFINE_LAUNCH(Task, Body)                                                                                            \
  static void Run##Body(void *argument)                                                                                \
  {                                                                                                                    \
    const Body##Launch *launch = argument;                                                                             \
    Shared              shared;                                                                                        \
                                                                                                                       \
    StartLaunch();                                                                                                     \
    for (size_t i = 0; i < launch->count; i++) {                                                                       \
      memset(&shared, 0xff, sizeof(shared));                                                                           \
      for (int phase = 0; phase < (phase_count); phase++)                                                              \
        for (unsigned thread = 0; thread < GROUP_THREADS; thread++)                                                    \
          Body(&launch->task, &shared, InTurn(i, launch->count), (unsigned)InTurn(thread, GROUP_THREADS), phase);      \
    }                                                                                                                  \
  }

DEVICE_KERNELS(DEFINE_PLAIN, DEFINE_GROUP)

#define ADD_KERNEL(name, Task, Body, ...) device->name = Queue##Body;

void AddKernels(Device *device)
{
  DEVICE_KERNELS(ADD_KERNEL, ADD_KERNEL)
}
