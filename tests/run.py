"""Runs tests/*/test_*.py. Arguments keep only the tests whose names contain one of them, and each must keep some."""

import sys
import time
import unittest
from fnmatch import fnmatchcase
from pathlib import Path


class Result(unittest.TestResult):
    """Prints one line for each test as it ends."""

    def __init__(self):
        super().__init__()
        self.counts = {"passed": 0, "failed": 0, "skipped": 0}
        self.started = time.monotonic()

    def report(self, outcome, test, detail=""):
        self.counts[outcome] += 1
        print(f"{outcome:7} {time.monotonic() - self.started:5.1f} s  {test.id()} {detail}", flush=True)
        self.started = time.monotonic()

    def addSuccess(self, test):
        self.report("passed", test)

    def addSkip(self, test, reason):
        self.report("skipped", test, f"({reason})")

    def addFailure(self, test, err):
        self.report("failed", test, "\n" + self._exc_info_to_string(err, test))

    addError = addFailure

    def addSubTest(self, test, subtest, err):
        if err is not None:
            self.addFailure(subtest, err)

    def addExpectedFailure(self, test, err):
        self.addSkip(test, "a known failure")

    def addUnexpectedSuccess(self, test):
        self.report("failed", test, "(it is marked as a known failure, but passed)")


def names_in(suite):
    for member in suite:
        yield from names_in(member) if isinstance(member, unittest.TestSuite) else [member.id()]


def main(words):
    if not __debug__:
        sys.exit("Python's -O and PYTHONOPTIMIZE remove the assertions of the tests")
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{word}*" for word in words] or None
    subjects = sorted({path.parent for path in Path(__file__).resolve().parent.glob("*/test_*.py")})
    suite = unittest.TestSuite(loader.discover(str(subject), top_level_dir=str(subject)) for subject in subjects)
    names = list(names_in(suite))
    if unmatched := [word for word in words if not any(fnmatchcase(name, f"*{word}*") for name in names)]:
        sys.exit("\n".join([*loader.errors, f"No test has this in its name: {' '.join(unmatched)}"]))
    result = suite.run(Result())
    print(", ".join(f"{count} {outcome}" for outcome, count in result.counts.items()))
    return 1 if result.counts["failed"] or not result.counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
