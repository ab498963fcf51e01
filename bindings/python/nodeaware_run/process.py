"""Runs a command as a shell would: with this process's files, and with the signals that are meant for it."""

from __future__ import annotations

import os
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import IO, NoReturn

_PASSED_ON = {
    getattr(signal, f"SIG{name}") for name in ("HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "ALRM", "XCPU", "WINCH")
}
_FROM_KERNEL = 0x80  # SI_KERNEL: a terminal's signal, which reaches the command by itself


@dataclass(frozen=True)
class Ending:
    code: int  # negative for a signal
    seconds: float
    peak_bytes: int  # of the largest process
    interruption: int | None  # a signal that asked this process to stop


def say(message: str) -> None:
    print(f"nodeaware-run: {message}", file=sys.stderr, flush=True)


def run(
    command: Sequence[str], environment: Mapping[str, str], streams: Sequence[IO[bytes] | None] = (None, None, None)
) -> Ending:
    awaited = {*_PASSED_ON, signal.SIGCHLD}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    started, interruption = time.monotonic(), None
    try:
        # A launcher talks to its ranks through open files.
        child = subprocess.Popen(
            command,
            env=environment,
            stdin=streams[0],
            stdout=streams[1],
            stderr=streams[2],
            close_fds=False,
            preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_SETMASK, mask),  # noqa: PLW1509 (there are no threads)
        )
    except OSError as error:
        say(f"cannot run {command[0]}: {error.strerror}")
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)
    while True:
        received = signal.sigwaitinfo(awaited)
        if received.si_signo in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            interruption = received.si_signo
        if received.si_signo != signal.SIGCHLD and received.si_code != _FROM_KERNEL:
            os.kill(child.pid, received.si_signo)
        ended, status, usage = os.wait4(child.pid, os.WNOHANG)
        if ended:
            break
    child.returncode = os.waitstatus_to_exitcode(status)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return Ending(child.returncode, time.monotonic() - started, 1024 * usage.ru_maxrss, interruption)


def leave(code: int) -> NoReturn:
    """Ends as the command did."""
    if code < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        signal.raise_signal(-code)
    sys.exit(code if code >= 0 else 128 - code)
