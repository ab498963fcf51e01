"""Runs a case with stock PETSc and with the plugin, and checks one against the other."""

import functools
import re
import shlex
import tempfile
import unittest
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from comparison import NOISE, differences
from harness import LIBRARY, PETSC_CONFIGURATION, succeed
from programs import executable

# Runs take a second, but a hundred times that when ranks outnumber cores on a busy machine.
TIMEOUT = 240
LOG_FILE = "events.log"
REPORTS = ("-log_view", f":{LOG_FILE}", "-options_left")
OPTIONS_REPORT = re.compile(r"(#PETSc Option Table|WARNING! There are options|There are no unused).*", re.DOTALL)
UNUSED_OPTION = re.compile(r"Option left: name:(\S+)")
EVENT_LINE = re.compile(r"^(\w+) +(\d+) ", re.MULTILINE)


@dataclass(frozen=True)
class Case:
    name: str
    program: str  # under PETSc's src, without .c
    ranks: int
    options: str = ""
    format: str = ""  # packs in this format at the first product, where the default waits for several
    reads: "Case | None" = None  # a case whose stock run writes the file that this one loads
    writes: str = ""  # a file that must come out the same, byte for byte
    noise: float = NOISE  # numbers closer than this count as equal
    checks_itself: bool = False  # the program need print no numbers


@dataclass(frozen=True)
class Mode:
    """One way to switch the plugin on. All modes are compared with the same stock runs."""

    name: str
    options: str
    events: tuple  # log events that must occur, as proof that our code ran
    layouts: dict = field(default_factory=dict)  # from a number of ranks to a layout of tests/launch


@dataclass(frozen=True)
class Outcome:
    command: str
    output: str
    unused_options: list
    written: bytes
    events: Counter


def event_counts(log):
    counts = Counter()
    for event, count in EVENT_LINE.findall(log):
        counts[event] += int(count)
    return counts


def run(case, layout, extra_options=()):
    """Each run has a directory of its own, because many programs leave files behind."""
    command = [executable(case.program), *shlex.split(case.options), *extra_options, *REPORTS]
    with tempfile.TemporaryDirectory() as directory:
        if case.reads:
            Path(directory, case.reads.writes).write_bytes(run_stock(case.reads).written)
        output = succeed(layout, *command, timeout=TIMEOUT, directory=directory, environment={"PETSC_OPTIONS": ""})
        return Outcome(
            command=shlex.join(str(word) for word in ("tests/launch", layout, *command)),
            output=OPTIONS_REPORT.sub("", output),
            unused_options=UNUSED_OPTION.findall(output),
            written=Path(directory, case.writes).read_bytes() if case.writes else b"",
            events=event_counts(Path(directory, LOG_FILE).read_text()),
        )


@functools.cache
def run_stock(case):
    return run(case, case.ranks)


def run_plugin(case, mode):
    forced_format = ["-mat_distdiag_format", case.format] if case.format else []
    options = ["-dll_append", LIBRARY, *shlex.split(mode.options), *forced_format]
    return run(case, mode.layouts.get(case.ranks, case.ranks), options)


def require_useful(case, stock):
    """Two runs that both ignore an option, print nothing or fail would agree and prove nothing."""
    assert not stock.unused_options, f"stock PETSc ignores {stock.unused_options}\n{stock.command}"
    assert case.checks_itself or re.search(r"\d\.", stock.output), f"no numbers to compare\n{stock.command}"
    assert "DIVERGED" not in stock.output, f"stock PETSc diverges\n{stock.command}\n{stock.output[-2000:]}"


def check(case, mode):
    for package in ("hypre", "mumps"):
        if package in case.options and f"PETSC_HAVE_{package.upper()} " not in PETSC_CONFIGURATION:
            raise unittest.SkipTest(f"this PETSc has no {package}")
    stock = run_stock(case)
    require_useful(case, stock)
    plugin = run_plugin(case, mode)
    found = differences(stock.output, plugin.output, case.noise)
    assert not found, "\n".join([f"{len(found)} lines differ from stock PETSc's", plugin.command, *found[:8]])
    assert plugin.written == stock.written, f"{case.writes} differs from stock PETSc's\n{plugin.command}"
    for event in mode.events:
        assert plugin.events[event] > 0, f"{event} never ran\n{plugin.command}"
