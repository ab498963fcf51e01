"""Limits on memory and files, and objects that outlive PETSc."""

import os
import re
import subprocess
import unittest

from harness import BUILD, HAS_WIDE_INDICES, PETSC_CONFIGURATION, ROOT, check, describe, launch, program, succeed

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
        self.passes(3, *short_of("addresses"), *PENCILS, "-dm_pencil_backend", "shared")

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
    def test_limits_that_the_program_sets_as_it_goes(self):
        output = self.passes(2, MEMORY, "-case", "Tight", "-info", ":sys")
        for words in ("serves this graph", "this group of ranks falls back", "serves this halo"):
            self.assertIn(words, output)

    @NOT_SANITIZED
    def test_a_small_dev_shm_on_an_old_kernel(self):
        private = ["unshare", "--mount", "--map-root-user", *after("mount -t tmpfs -o size=80m shm /dev/shm")]
        if subprocess.run([*private, "true"], capture_output=True, check=False).returncode:
            self.skipTest("this user cannot mount a private /dev/shm")
        command = [ROOT / "tests/launch", "3", *short_of("old_kernel"), MEMORY, "-case", "Overfill", "-info", ":sys"]
        result = subprocess.run([*private, *map(str, command)], capture_output=True, text=True, check=False)
        self.assertIn("all checks passed", result.stdout, describe(result))
        self.assertIn("is private", result.stdout)

    def test_objects_that_are_never_destroyed(self):
        for layout, options in (("2+1", ()), (2, ("-nodeaware_executor", "checking"))):
            result = launch(layout, program("resources/lifetimes"), "-nodeaware", *options)
            self.assertEqual((result.returncode, result.stdout), (0, "all checks passed\n" * 3), describe(result))

    def test_subtypes_of_any_name(self):
        check(2, "resources/subtypes", "-case", "Names")

    @unittest.skipIf(HAS_WIDE_INDICES, "the entries fit 64-bit indices")
    def test_too_many_entries_on_one_rank_stop_all(self):
        self.passes(2, program("resources/subtypes"), "-case", "HugeBlock")

    @unittest.skipUnless("PETSC_HAVE_THREADSAFETY" in PETSC_CONFIGURATION, "this PETSc is not thread-safe")
    def test_threads_with_their_own_objects(self):
        self.passes(2, program("resources/threads"), "-nodeaware", "-nodeaware_report")
