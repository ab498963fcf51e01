"""The command line."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import IO, NoReturn

from . import measure, plugin, process, summary, verdict

_RANK_VARIABLES = ("PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK")


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="nodeaware-run",
        usage="%(prog)s [--compare [--repeat N] [--try OPTIONS] [--html FILE]] COMMAND...",
        description="Runs a command with the nodeaware plugin in every PETSc program that it starts.",
        epilog="Example: nodeaware-run --compare mpiexec -n 8 python app.py",
        allow_abbrev=False,
    )
    parser.add_argument("--compare", action="store_true", help="run it with and without the plugin, and compare")
    parser.add_argument("--repeat", type=int, metavar="N", help="runs of each; the default is 2")
    parser.add_argument("--try", action="append", default=[], dest="tries", metavar="OPTIONS", help="add a contender")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write the comparison as a page")
    # By hand, since argparse would take PETSc's options for its own.
    own: list[str] = []
    while words and words[0].startswith("-") and (word := words.pop(0)) != "--":
        own.append(f"{word}={words.pop(0)}" if words and word in ("--repeat", "--try", "--html") else word)
    arguments = parser.parse_args(own, argparse.Namespace(command=words))
    if not words:
        parser.error("give a command to run")
    if not arguments.compare and (arguments.repeat is not None or arguments.tries or arguments.html):
        parser.error("--repeat, --try and --html need --compare")
    if arguments.repeat is not None and arguments.repeat < 1:
        parser.error("--repeat needs a number from 1")
    if arguments.compare and any(name in os.environ for name in _RANK_VARIABLES):
        parser.error("--compare starts the program several times, so put it before the launcher")
    page = arguments.html
    if page and (page.is_dir() or not os.access(page if page.exists() else page.parent, os.W_OK)):
        parser.error(f"cannot write {page}")
    return arguments


def _run_once(command: list[str]) -> int:
    with plugin.receipt() as receipt:
        ending = process.run(command, receipt.environment(receipt.load_options(command)))
        is_first = all(os.environ.get(name, "0") == "0" for name in _RANK_VARIABLES)
        if is_first and not ending.interruption and (complaint := receipt.complaint()):
            process.say(complaint)
        return ending.code


def _take_turns(command: list[str], contenders: list[verdict.Contender], repeat: int, given: IO[bytes]) -> None:
    stock, ours, *others = contenders
    for turn in range(repeat):
        for own in (ours, stock, *others):
            if own.failed_run:
                continue
            if own is stock:
                run = measure.stock(command, ours.runs[0], given)
            else:
                run = measure.with_plugin(command, own.options, given)
            if run.ending.interruption:
                process.leave(-run.ending.interruption)
            own.runs.append(run)
            process.say(f"{own.name}, run {turn + 1} of {repeat}: {run.ending.seconds:.2f} s")


def _compare(arguments: argparse.Namespace) -> int:
    contenders = [verdict.Contender("stock"), verdict.Contender("nodeaware")]
    contenders += [verdict.Contender(f"try {place}", options) for place, options in enumerate(arguments.tries, 1)]
    repeat = arguments.repeat or 2
    process.say(f"this runs the command {repeat * len(contenders)} times, so it writes its files that often too.")
    with tempfile.TemporaryFile() as given:
        # Every run gets the same input. A terminal or a pipe might never end.
        if Path("/dev/stdin").is_file():
            shutil.copyfileobj(sys.stdin.buffer, given)
        _take_turns(arguments.command, contenders, repeat, given)
    print(summary.as_text(contenders))
    if arguments.html:
        page = summary.as_page(arguments.command, contenders)
        arguments.html.write_text(page, encoding="utf-8", errors="replace")
    return 0 if all(verdict.judge(contenders[0], own).is_sound for own in contenders[1:]) else 1


def main() -> NoReturn:
    arguments = _parse(sys.argv[1:])
    if not plugin.LIBRARY.exists():
        sys.exit(f"nodeaware-run: {plugin.LIBRARY} is missing; build or install nodeaware again")
    process.leave(_compare(arguments) if arguments.compare else _run_once(arguments.command))
