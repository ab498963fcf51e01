"""One run of a comparison, and what PETSc and the plugin tell of it."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import IO

from . import plugin, process

_EVENT = re.compile(r"^(\S.{0,24}?) +\d+ +\d+\.\d +(\d\.\d+e[-+]\d+) ", re.MULTILINE)
_SOLVE = re.compile(r"Linear (?:(\S+) )?solve (converged|did not converge) due to \S+ iterations (\d+)")


@dataclass(frozen=True)
class Solves:
    """Of the linear solvers with one prefix."""

    count: int = 0
    iterations: int = 0
    failures: int = 0

    def __add__(self, other: Solves) -> Solves:
        return Solves(self.count + other.count, self.iterations + other.iterations, self.failures + other.failures)


@dataclass(frozen=True)
class Run:
    ending: process.Ending
    output: str
    errors: str
    events: dict[str, float]  # seconds on the slowest rank
    solves: dict[str, Solves]  # by prefix
    is_loaded: bool
    complaint: str | None


def _read_events(log: str) -> dict[str, float]:
    events: dict[str, float] = {}
    for name, seconds in _EVENT.findall(log):
        events[name] = events.get(name, 0) + float(seconds)
    return events


def _read_printed_solves(text: str, prefixes: Collection[str]) -> dict[str, Solves]:
    solves: dict[str, Solves] = {}
    for prefix, verdict, iterations in _SOLVE.findall(text):
        if prefix in prefixes:
            solves[prefix] = solves.get(prefix, Solves()) + Solves(1, int(iterations), verdict != "converged")
    return solves


def _read_recorded_solves(text: str) -> dict[str, Solves]:
    solves: dict[str, Solves] = {}
    outermost: Counter[str] = Counter()
    for *numbers, prefix in re.findall(r"^(\d+) (\d+) (\d+) (\d+) (\S*)$", text, re.MULTILINE):
        outermost[prefix] += int(numbers[0])
        solves[prefix] = solves.get(prefix, Solves()) + Solves(*map(int, numbers[1:]))
    return {prefix: own for prefix, own in solves.items() if outermost[prefix]}


def _run(command: Sequence[str], options: str, receipt: plugin.Receipt, given: IO[bytes]) -> tuple[process.Ending, str]:
    """Gives the ending, and the text of -log_view, which the user may have sent to the output."""
    if "-log_view" not in (*options.split(), *command):
        options = f'-log_view ":{receipt.folder}/log" {options}'
    given.seek(0)
    with (receipt.folder / "output").open("wb") as output, (receipt.folder / "errors").open("wb") as errors:
        ending = process.run(command, receipt.environment(options), (given, output, errors))
    return ending, receipt.read("log") or receipt.read("output")


def _finish(receipt: plugin.Receipt, ending: process.Ending, log: str, solves: dict[str, Solves]) -> Run:
    output, errors = receipt.read("output"), receipt.read("errors")
    return Run(ending, output, errors, _read_events(log), solves, receipt.is_loaded, receipt.complaint())


def with_plugin(command: Sequence[str], options: str, given: IO[bytes]) -> Run:
    with plugin.receipt() as receipt:
        (receipt.folder / "solves").touch()
        ending, log = _run(command, f"{receipt.load_options(command)} {options}", receipt, given)
        return _finish(receipt, ending, log, _read_recorded_solves(receipt.read("solves")))


def stock(command: Sequence[str], ours: Run, given: IO[bytes]) -> Run:
    """Only the plugin can find the solvers' prefixes, so a run with it comes first."""
    with plugin.receipt() as receipt:
        silent = ours.solves.keys() - _read_printed_solves(ours.output, ours.solves).keys()
        asks = [f'-{prefix}ksp_converged_reason ":{receipt.folder}/reasons::append"' for prefix in sorted(silent)]
        ending, log = _run(command, " ".join([*asks, os.environ.get("PETSC_OPTIONS", "")]).strip(), receipt, given)
        solves = _read_printed_solves(receipt.read("reasons") + receipt.read("output"), ours.solves)
        return _finish(receipt, ending, log, solves)
