"""A short, seeded run of each fuzzer. `make fuzz` is the long one."""

import unittest

from fuzzing import SEEDS, fuzz, fuzzer

INPUTS = 1500


class Fuzzers(unittest.TestCase):
    def test_readers_survive_mutated_files(self):
        for name in SEEDS:
            if not fuzzer(name).exists():
                self.skipTest("needs clang with libFuzzer")
            self.assertGreaterEqual(fuzz(name, "-seed=1", f"-runs={INPUTS}"), INPUTS)
