"""Runs tests/*/test_*.py. Arguments keep only the tests whose names contain one of them."""

import sys
import time
import unittest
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


def main():
    folder = Path(__file__).resolve().parent
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{word}*" for word in sys.argv[1:]] or None
    result = Result()
    for subject in sorted({path.parent for path in folder.glob("*/test_*.py")}):
        loader.discover(str(subject), top_level_dir=str(subject)).run(result)
    print(", ".join(f"{count} {outcome}" for outcome, count in result.counts.items()))
    return 1 if result.counts["failed"] or not result.counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
