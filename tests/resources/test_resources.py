"""Limits on memory and files, and objects that outlive PETSc."""

import os
import re
import subprocess
import unittest

from harness import BUILD, ROOT, check, describe, program, succeed

MEMORY = program("resources/memory")
PENCILS = (program("pencil/random"), "-seeds", 3, "-points", 40, "-relays_copy")
NOT_SANITIZED = unittest.skipIf(os.environ.get("SANITIZE"), "the sanitizer has its own mappings and mmap()")


def after(setting):
    """Words that run a command in each rank's process once the shell has made a setting."""
    return "bash", "-c", f'{setting} && exec "$@"', "-"


def short_of(words):
    return after(f'export SHORTAGE="{words}" LD_PRELOAD="${{LD_PRELOAD:-}} {BUILD}/tests/shims/shortage.so"')


class Resources(unittest.TestCase):
    def passes(self, layout, *command):
        output = succeed(layout, *command)
        self.assertIn("all checks passed", output)
        return output

    @NOT_SANITIZED
    def test_memory_is_taken_as_needed_and_given_back(self):
        self.passes(2, *short_of("descriptors old_kernel"), MEMORY, "-case", "GiveBack")
        check(2, "resources/memory", "-case", "GiveBack")

    @NOT_SANITIZED
    def test_ranks_that_cannot_map_still_read(self):
        self.passes("3+2", *short_of("addresses"), program("sf/random"), "-seeds", 2)
        self.passes("3+2", *short_of("addresses"), *PENCILS, "-dm_pencil_backend", "aggregated")

    def test_a_limit_on_the_size_of_files(self):
        """MPI needs some megabytes itself."""
        self.passes(2, *after("ulimit -f 20000"), MEMORY, "-case", "Grow", "-nodeaware", "-pc_type", "nodeawareschwarz")
        self.passes(2, *after("ulimit -f 20000"), MEMORY, "-case", "Overfill")

    @NOT_SANITIZED
    def test_a_limit_on_addresses_that_just_suffices_for_stock(self):
        peak = int(re.search(r"peak (\d+)", self.passes(2, MEMORY, "-case", "Grow"))[1])
        run = (MEMORY, "-case", "Grow", "-nodeaware", "-info", ":sys")
        self.assertIn("get no packed copy", self.passes(2, *after(f"ulimit -v {peak + 6000}"), *run))
        self.assertNotIn("is short", self.passes(2, *after(f"ulimit -v {32 << 20}"), *run))

    @NOT_SANITIZED
    def test_a_small_dev_shm_on_an_old_kernel(self):
        private = ["unshare", "--mount", "--map-root-user", *after("mount -t tmpfs -o size=80m shm /dev/shm")]
        if subprocess.run([*private, "true"], capture_output=True, check=False).returncode:
            self.skipTest("this user cannot mount a private /dev/shm")
        command = [ROOT / "tests/launch", "3", *short_of("old_kernel"), MEMORY, "-case", "Overfill", "-info", ":sys"]
        result = subprocess.run([*private, *map(str, command)], capture_output=True, text=True, check=False)
        self.assertIn("all checks passed", result.stdout, describe(result))
        self.assertIn("is private", result.stdout)
