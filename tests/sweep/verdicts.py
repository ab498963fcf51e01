"""Decides whether a case does the same under the plugin as with stock PETSc."""

import configparser
import re
import subprocess
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import islice, zip_longest

from comparison import TOKEN, lines_agree
from compiler import Unbuilt
from harness import LEAK, leaks

FAILURES = ("differs", "leaks", "crashed", "hung", "stock-slow")
COMPARED = ("same", "recorded", "varies", "known")
# What the plugin adds to views, the line of a view that names PETSc's own product, and our options in a list of all.
OUR_LINES = re.compile(
    r"\s*(distdiag:|nodeaware:|(off-)?diagonal block:|(broadcast|reduce|halo):|inside nodes:|between nodes"
    r"|using \S+ MatPtAP|(\[\d+\]PETSC ERROR: -|Setting option: |-)(dll_append |nodeaware\b|mat_distdiag_))"
)
ADDRESS = re.compile(r"0x[0-9a-f]+(_\d+)?")
# These print times, or all that any library does. Only what the test's own filter keeps of them can be compared.
REPORTS = {"-log_view", "-log_trace", "-info", "-help", "-memory_view"}
STOCK_REPEATS = 3


@dataclass(frozen=True)
class Allowance:
    """How far two outputs may be apart. Words and whole numbers must be equal."""

    tolerance: float = 1e-4  # relative
    noise: float = 1e-10  # absolute
    ignore: str = ""  # a regular expression for text that is not compared
    options: str = ""  # the plugin runs again with these added, and that run is compared
    reason: str = ""


def read_known(path):
    """Pairs of a pattern of case names and its allowance."""
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(path.read_text())
    known = []
    for title in parser.sections():
        entry = dict(parser[title])
        assert entry.get("reason") and entry.get("cases"), f"[{title}] in {path} needs its cases and a reason"
        patterns = entry.pop("cases").strip().splitlines()
        numbers = {key: float(entry.pop(key)) for key in ("tolerance", "noise") if key in entry}
        known += [(pattern, Allowance(**entry, **numbers)) for pattern in patterns]
    return known


def lines_of(case, output):
    text = LEAK.sub("", output)
    if case.filter and REPORTS.intersection(case.arguments):
        text = subprocess.run(["sh", "-c", case.filter], input=text, capture_output=True, text=True, check=False).stdout
    lines = ADDRESS.sub("ADDRESS", text).replace("aijdistdiag", "aij").splitlines()
    return [line for line in lines if line.strip() and not OUR_LINES.match(line)]


def agree(expected, actual, allowance):
    if allowance.ignore:
        expected, actual = ([re.sub(allowance.ignore, "", line) for line in lines] for lines in (expected, actual))
        expected, actual = ([line for line in lines if line.strip()] for lines in (expected, actual))
    return len(expected) == len(actual) and all(
        left == right or lines_agree(left, right, allowance.noise, allowance.tolerance)
        for left, right in zip(expected, actual)
    )


def agree_where_steady(stocks, actual):
    """Compares all but the very numbers that differ between stock's own runs, such as times."""
    if any(len(lines) != len(actual) for lines in stocks):
        return False
    for *stock_lines, line in zip(*stocks, actual):
        rows = [list(TOKEN.finditer(each)) for each in (*stock_lines, line)]
        if len({len(row) for row in rows}) > 1:
            return False
        for *stock_tokens, token in zip(*rows):
            *repeats, ours = (agree([stock_tokens[0][0]], [each[0]], Allowance()) for each in (*stock_tokens, token))
            varies = not all(repeats) and all(each["number"] for each in (*stock_tokens, token))
            if not (ours or varies):
                return False
    return True


def is_stock_variation(case, runner, expected, actual):
    stocks = [expected]
    for attempt in range(1, 1 + STOCK_REPEATS):
        again = runner.stock(case, attempt)
        if again.status:
            return False
        stocks.append(lines_of(case, again.output))
        if agree(stocks[-1], actual, Allowance()) or agree_where_steady(stocks, actual):
            return True
    return False


def is_allowed(case, runner, expected, allowance):
    ours = runner.plugin(case, allowance.options)
    return not ours.status and agree(expected, lines_of(case, ours.output), allowance)


def is_as_recorded(case, ours):
    expected = lines_of(case, case.recorded.read_text(errors="replace"))
    return not ours.status and not leaks(ours.output) and agree(expected, lines_of(case, ours.output), Allowance())


def compare(case, runner, known, stock, ours):
    if ours.status:
        return "hung" if ours.timed_out else "crashed", ours.output
    # A program that leaks its own objects leaks our parts of them too.
    if leaks(ours.output) and not leaks(stock.output):
        return "leaks", "\n".join(leaks(ours.output))
    expected, actual = lines_of(case, stock.output), lines_of(case, ours.output)
    if agree(expected, actual, Allowance()):
        return "same", ""
    if any(fnmatchcase(case.name, pattern) and is_allowed(case, runner, expected, each) for pattern, each in known):
        return "known", ""
    if is_stock_variation(case, runner, expected, actual):
        return "varies", ""
    return "differs", difference(expected, actual)


def difference(expected, actual):
    """The first lines that differ. Showing more would bury them, since a line too many shifts the rest."""
    pairs = zip_longest(expected, actual, fillvalue="(end of output)")
    found = (f"stock:  {left}\nplugin: {right}\n" for left, right in pairs if not agree([left], [right], Allowance()))
    return f"{len(expected)} lines with stock PETSc, {len(actual)} with the plugin\n" + "".join(islice(found, 40))


def judge(case, runner, known, options):
    """A verdict, and the evidence against the case."""
    try:
        ours = None
        if options.recorded and not options.stock_only and not case.filter and case.recorded.is_file():
            ours = runner.plugin(case)
            if is_as_recorded(case, ours):
                return "recorded", ""
        stock = runner.stock(case)
        if stock.status:
            return "stock-slow" if stock.timed_out else "stock-fails", stock.output
        if options.stock_only:
            return "stock-ran", ""
        return compare(case, runner, known, stock, ours or runner.plugin(case))
    except Unbuilt as error:
        return "unbuilt", str(error)
