"""The node's flag protocols have no data race under the C11 memory model, and need each of their orders for that."""

import os
import re
import subprocess
import unittest

import harness

PROTOCOLS = harness.program("hardening/protocols")
FILES = {"src/node/mailbox_reader.c": "mailbox", "src/node/mailbox_writer.c": "mailbox", "src/node/reduce.c": "sum"}


def run(*arguments):
    # Older sanitizers cannot start under the wider address randomisation of newer kernels.
    fixed = subprocess.run(["setarch", "-R", "true"], capture_output=True, check=False).returncode == 0
    command = [*["setarch", "-R"] * fixed, str(PROTOCOLS), *map(str, arguments)]
    settings = {**os.environ, "TSAN_OPTIONS": "halt_on_error=1 symbolize=0" if arguments[1:] else "halt_on_error=1"}
    return subprocess.run(command, env=settings, capture_output=True, text=True, timeout=120, check=False)


@unittest.skipUnless(PROTOCOLS.exists(), "needs clang with ThreadSanitizer")
class Protocols(unittest.TestCase):
    def test_no_race(self):
        for protocol in set(FILES.values()):
            result = run(protocol)
            self.assertEqual((result.returncode, result.stdout), (0, "all checks passed\n"), harness.describe(result))

    def test_each_weakened_order_is_a_race(self):
        """The fences beside MPI calls are left out: the sanitizer does not model fences."""
        sources = [path for folder in ("plugins", "src") for path in (harness.ROOT / folder).rglob("*.[ch]")]
        places = [
            (str(path.relative_to(harness.ROOT)), number)
            for path in sources
            for number, line in enumerate(path.read_text().splitlines(), start=1)
            if re.search("memory_order_(acquire|release)", line) and "atomic_thread_fence" not in line
        ]
        self.assertEqual({file for file, _ in places}, set(FILES))
        for file, number in places:
            with self.subTest(f"{file}:{number}"):
                self.assertIn("ThreadSanitizer: data race", run(FILES[file], file, number).stderr)
