#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device/checking/checking.h"
#include "device/checking/controls.h"

typedef struct Task {
  struct Task *next;
  TaskFn      *run;
  max_align_t  data[];
} Task;

typedef struct {
  Task  *first, *last;
  size_t queued, done;
} Queue;

typedef struct {
  Stream stream;
  size_t count;
} Mark;

static Queue   queues[STREAM_COUNT];
static Failure interruption;
DeviceHooks    hooks;

void Fault(const char format[], ...)
{
  va_list arguments;

  va_start(arguments, format);
  (void)fputs("checking executor: ", stderr);
  (void)vfprintf(stderr, format, arguments);
  (void)fputs("\n", stderr);
  va_end(arguments);
  abort();
}

Failure Enqueue(Stream stream, TaskFn *run, const void *task, size_t bytes)
{
  Queue *queue = &queues[stream];
  Task *new    = malloc(sizeof(Task) + bytes);

  if (!new) return "no memory for a task";
  *new = (Task){.run = run};
  memcpy(new->data, task, bytes);
  *(queue->first ? &queue->last->next : &queue->first) = new;
  queue->last                                          = new;
  queue->queued++;
  return NULL;
}

static void RunUpTo(void *argument)
{
  const Mark *mark  = argument;
  Queue      *queue = &queues[mark->stream];

  while (queue->done < mark->count) {
    Task *task = queue->first;

    queue->first = task->next;
    queue->done++;
    task->run(task->data);
    free(task);
  }
}

Failure Order(Stream earlier, Stream later)
{
  return Enqueue(later, RunUpTo, &(Mark){earlier, queues[earlier].queued}, sizeof(Mark));
}

Failure Wait(Stream stream)
{
  RunUpTo(&(Mark){stream, queues[stream].queued});
  const Failure failure = interruption;
  interruption          = NULL;
  return failure;
}

bool IsIdle(Stream stream)
{
  return !queues[stream].first;
}

bool KeepWaiting(void)
{
  if (!interruption) interruption = hooks.while_waiting();
  return !interruption;
}

static void RunHold(void *argument)
{
  bool (*const *is_released)(void) = argument;

  while (!(*is_released)() && KeepWaiting()) continue;
}

void CheckingHoldStream(bool (*is_released)(void))
{
  if (Enqueue(STREAM_MAIN, RunHold, &is_released, sizeof(is_released))) Fault("out of memory");
}
