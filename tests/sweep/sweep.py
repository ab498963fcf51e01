"""Runs the cases of PETSc's own suite with stock PETSc and with the plugin, and compares them.

Programs and runs are kept, so the same command goes on where it was interrupted.
"""

import argparse
import os
import random
import re
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from harness import BUILD
from programs import examples_folder
from runs import Runner
from store import digest
from suite import Suite
from verdicts import COMPARED, FAILURES, judge, read_known


def parse_options(arguments):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("--cache", type=Path, default=BUILD / "sweep", help="holds the programs, the runs and the reports")
    add("--match", default="", help="a regular expression, sought in names such as 'mat/tests/ex1.c -n 2 ARGUMENTS'")
    add("--sample", type=int, help="takes this many cases at random")
    add("--seed", type=int, default=1, help="of the sample")
    add("--options", default="-nodeaware", help="switch the plugin on; write --options='-a -b'")
    add("--nodes", type=int, default=1, help="deals the ranks to this many emulated nodes")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="cases at once")
    add("--timeout", type=int, default=120, help="seconds for a stock run; the plugin gets twice as many")
    add("--known", type=Path, default=Path(__file__).with_name("known.ini"), help="the differences that pass")
    add("--recorded", action="store_true", help="saves a stock run if the plugin gives the output that PETSc ships")
    add("--stock-only", action="store_true", help="only fills the cache with programs and stock runs")
    add("--list", action="store_true", help="only names the cases")
    return parser.parse_args(arguments)


def select(suite, options):
    cases = [case for case in suite.cases() if re.search(options.match, case.name)]
    if options.sample is not None:
        cases = random.Random(options.seed).sample(cases, min(options.sample, len(cases)))
    return cases


def create_pool(jobs):
    """Each job has its own cores. A waiting rank then yields to the rank that it waits for, and wastes no time."""
    cores = sorted(os.sched_getaffinity(0))
    shares = [cores[job % len(cores) :: jobs] for job in range(jobs)]
    return ThreadPoolExecutor(jobs, initializer=lambda: os.sched_setaffinity(0, shares.pop()))


def sweep(cases, options):
    """Prints a line for each case as it ends, and returns the count of each verdict."""
    runner = Runner(options.cache.resolve(), options.options, options.nodes, options.timeout)
    known, counts = read_known(options.known), Counter()
    reports = options.cache / "reports"
    shutil.rmtree(reports, ignore_errors=True)
    reports.mkdir(parents=True)
    pool = create_pool(options.jobs)
    try:
        started = {pool.submit(judge, case, runner, known, options): case for case in cases}
        for number, future in enumerate(as_completed(started), start=1):
            name, (verdict, evidence) = started[future].name, future.result()
            counts[verdict] += 1
            print(f"{number}/{len(cases)} {verdict:11} {name}", flush=True)
            if evidence or verdict in FAILURES:
                report = reports / f"{verdict}-{name.split()[0].replace('/', '-')}-{digest(name)[:6]}.txt"
                report.write_text(f"{name}\n{evidence}")
            if verdict in FAILURES:
                print(*evidence.splitlines()[:7], f"See {report}", sep="\n", flush=True)
    finally:
        pool.shutdown(cancel_futures=True)
    return counts


def main(arguments=None):
    options = parse_options(arguments)
    suite = Suite(examples_folder())
    cases = select(suite, options)
    if options.list:
        print(*(case.name for case in cases), sep="\n")
        return 0
    counts = sweep(cases, options)
    for reason, count in suite.left_out.most_common():
        print(f"{count} tests of {suite.folder} are left out: {reason}")
    print(f"{len(cases)} cases:", ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    if any(counts[verdict] for verdict in FAILURES):
        return 1
    # Otherwise a broken compiler or launcher would pass.
    if sum(counts[verdict] for verdict in (*COMPARED, "stock-ran")) <= len(cases) * 3 / 4:
        print("Too few cases ran with stock PETSc")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
