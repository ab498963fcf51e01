/* Preloaded under an MPICH before 5, which cannot be told to give up the core while it polls its TCP provider. */
#include <sched.h>
#include <stddef.h>
#include <sys/epoll.h>

__attribute__((visibility("default"))) int epoll_wait(int epfd, struct epoll_event *events, int maxevents, int timeout)
{
  const int found = epoll_pwait(epfd, events, maxevents, timeout, NULL);

  if (!found) (void)sched_yield();
  return found;
}
