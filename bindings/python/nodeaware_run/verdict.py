"""Judges each contender's runs against stock PETSc's."""

from __future__ import annotations

import math
import re
import signal
import statistics
from dataclasses import dataclass, field
from itertools import zip_longest

from .measure import Run, Solves

_NUMBER = re.compile(r"((?<![\w.])[-+]?(?:0x[0-9a-f.]+p[-+]\d+|(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?))")
_TIMING = re.compile(r"\b(times?|elapsed|wall|took|seconds|secs?)\b", re.IGNORECASE)
_LOG_VIEW = re.compile(r"^\*{60,}\n\*\*\* +WIDEN YOUR WINDOW.*", re.MULTILINE | re.DOTALL)
_OPTION_TABLE = re.compile(r"^#PETSc Option Table entries.*?^#End of PETSc Option Table.*?$", re.MULTILINE | re.DOTALL)
# Rounding moves the last digits of a solver's results, and all digits of a residual near zero.
_RELATIVE, _NEGLIGIBLE = 1e-4, 1e-10
_ITERATIONS_SHARE = 0.02


@dataclass
class Contender:
    name: str
    options: str = ""  # beyond -nodeaware
    runs: list[Run] = field(default_factory=list)

    @property
    def times(self) -> list[float]:
        return [run.ending.seconds for run in self.runs]

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)

    @property
    def solves(self) -> Solves:
        return sum(self.runs[0].solves.values(), Solves())

    @property
    def failed_run(self) -> Run | None:
        return next((run for run in self.runs if run.ending.code), None)

    def event_seconds(self, name: str) -> float:
        return statistics.median(run.events.get(name, 0) for run in self.runs)


@dataclass(frozen=True)
class Verdict:
    text: str
    speed: float | None = None  # only if the times can be compared
    is_sound: bool = False


def _value(number: str) -> float:
    return float.fromhex(number) if "x" in number else float(number.lower().replace("d", "e"))


def _agree(first: str, second: str) -> bool:
    pieces = [_NUMBER.split(" ".join(line.split())) for line in (first, second)]
    if pieces[0][::2] != pieces[1][::2]:
        return False
    numbers = [map(_value, own[1::2]) for own in pieces]
    return all(math.isclose(*pair, rel_tol=_RELATIVE, abs_tol=_NEGLIGIBLE) for pair in zip(*numbers))


def _lines(run: Run) -> list[str]:
    return _OPTION_TABLE.sub("", _LOG_VIEW.sub("", run.output)).splitlines()


def differences(stock: Contender, other: Contender) -> list[tuple[str, str]]:
    """The lines that differ by more than rounding, except for times, and those that stock PETSc does not repeat."""
    expected = _lines(stock.runs[0])
    unsteady = {
        place for run in stock.runs[1:] for place, pair in enumerate(zip(expected, _lines(run))) if not _agree(*pair)
    }
    for run in other.runs:
        pairs = enumerate(zip_longest(expected, _lines(run), fillvalue="(no line)"))
        found = [pair for place, pair in pairs if place not in unsteady and not _agree(*pair) and not _is_timing(*pair)]
        if found:
            return found
    return []


def _is_timing(first: str, second: str) -> bool:
    """Only numbers differ, and each of those stands beside a word for time."""
    pieces = [_NUMBER.split(" ".join(line.replace("_", " ").split())) for line in (first, second)]
    return pieces[0][::2] == pieces[1][::2] and all(
        _agree(pieces[0][place], pieces[1][place])
        or _TIMING.search(pieces[0][place - 1])
        or re.match(r" ?([mu]?s|secs?|seconds)\b", pieces[0][place + 1])
        for place in range(1, len(pieces[0]), 2)
    )


def outputs(stock: Contender, other: Contender) -> str:
    if all(run.output == stock.runs[0].output for run in other.runs):
        return "identical" if stock.runs[0].output else "none"
    return "DIFFER" if differences(stock, other) else "agree"


def failure(contender: Contender) -> str | None:
    if run := contender.failed_run:
        code = run.ending.code
        return f"failed with exit code {code}" if code > 0 else f"failed: {signal.strsignal(-code)}"
    return None


def _converges_alike(expected: Solves, found: Solves) -> bool:
    slack = max(expected.count, _ITERATIONS_SHARE * expected.iterations)
    return expected.count == found.count and abs(expected.iterations - found.iterations) <= slack


def _convergence(stock: Contender, other: Contender) -> str | None:
    for run in other.runs:
        for prefix, found in run.solves.items():
            expected = stock.runs[0].solves.get(prefix)
            if found.failures > (expected.failures if expected else 0):
                return f"did not converge in {found.failures} of {found.count} solves"
            # Other options are meant to change the iterations.
            if expected and not other.options and not _converges_alike(expected, found):
                return f"converges differently: {found.iterations} iterations against {expected.iterations}"
    return None


def judge(stock: Contender, other: Contender) -> Verdict:
    fault = failure(other) or other.runs[0].complaint
    if not fault and failure(stock):
        fault = f"no comparison, since stock PETSc {failure(stock)}"
    if not fault and stock.runs[0].is_loaded:
        fault = "no comparison, since the command or PETSC_OPTIONS loads the plugin by itself"
    fault = fault or _convergence(stock, other)
    if not fault and stock.solves.failures:
        fault = f"no comparison, since {stock.solves.failures} of stock PETSc's solves did not converge"
    if fault:
        return Verdict(fault)
    times = f"{other.seconds:.3g} s against {stock.seconds:.3g} s"
    if differences(stock, other):
        return Verdict(f"the output differs; check it before you trust {times}", is_sound=bool(other.options))
    speed = stock.seconds / other.seconds
    if min(stock.times) <= max(other.times) and min(other.times) <= max(stock.times):
        return Verdict(f"no clear difference: {times}, and the runs overlap", speed, True)
    return Verdict(f"{speed:.2f}x faster" if speed >= 1 else f"{1 / speed:.2f}x slower", speed, True)
