"""Halos and transposes by puts with signals, on the checking executor's stand-in for NVSHMEM."""

import re
import tempfile
import unittest
from pathlib import Path

from harness import check, launch, program

DEVICE = "-nodeaware_executor checking"
NVSHMEM = "-nodeaware_transport nvshmem"
SOLVE = "-case Solve -mat_type distdiag -pc_type jacobi"
TUNE = "-case Pencils -dm_pencil_autotune -dm_pencil_autotune_view -dm_pencil_autotune_trials 1"
TUNE += " -dm_pencil_autotune_warmups 0"


def run(layout, name, options, **environment):
    return check(layout, name, *f"{DEVICE} {options}".split(), environment=environment, timeout=60)


class Exchanges(unittest.TestCase):
    def test_random_transposes_and_halos(self):
        run("2+1", "pencil/random", "-relays_copy -seeds 6 -dm_pencil_backend nvshmem -dm_pencil_halo_backend nvshmem")

    def test_pieces_large_enough_to_pipeline(self):
        shape = "-dm_pencil_size 90,81,83 -dm_pencil_dof 1 -dm_pencil_halo_width 0 -dm_pencil_distributed_size 0"
        run(2, "pencil/random", f"-relays_copy -seeds 1 {shape} -dm_pencil_backend nvshmem_pipelined")

    def test_several_in_flight_equal_the_staged_ones(self):
        run(3, "device/symmetric", "-case InFlight -nodeaware_allocator stream")

    def test_a_solve_equals_the_staged_one(self):
        options = f"{SOLVE} -size 10 -pc_type nodeawareschwarz -wind 1 -ksp_monitor -nodeaware_transport"
        outputs = [run(2, "device/resident", f"{options} {transport}") for transport in ("staged", "nvshmem")]
        residuals = [re.findall(r"Residual norm (\S+)", output) for output in outputs]
        self.assertGreater(len(residuals[0]), 3)
        self.assertEqual(*residuals)

    def test_nothing_is_staged(self):
        output = run(2, "device/resident", f"-case Pencils {NVSHMEM} -dm_view")
        self.assertIn("transposes nvshmem, halos nvshmem", output)
        self.assertRegex(output, r"\b0 bytes staged")

    def test_a_full_heap_is_an_error_on_all_ranks(self):
        run(2, "device/symmetric", "-case FullHeap")


class Choices(unittest.TestCase):
    def test_it_is_ruled_out_with_a_reason(self):
        for environment, reason in (
            ({"CHECKING_DEVICES": "1"}, "two ranks share a device"),
            ({"CHECKING_NVSHMEM": "absent"}, "nodeaware was built without NVSHMEM"),
            ({"CHECKING_NVSHMEM": "broken"}, "NVSHMEM does not start"),
        ):
            output = run(
                2, "device/resident", f"{SOLVE} {NVSHMEM} -size 5 -ksp_view_mat ::ascii_info -info", **environment
            )
            self.assertIn(f"staged, because {reason}", output)
            self.assertIn(f"nvshmem is ruled out: {reason}", output)

    def test_other_communicators_fall_back(self):
        output = run(3, "device/symmetric", "-case OtherCommunicators -dm_view")
        self.assertIn("ruled out, because NVSHMEM needs all ranks", output)

    def test_the_tuner_tries_it(self):
        for target, expected in (("transposes", {"nvshmem", "nvshmem_pipelined"}), ("halos", {"nvshmem"})):
            output = run(2, "device/resident", f"{TUNE} -dm_pencil_autotune_for {target}")
            self.assertEqual(set(re.findall(r"nvshmem\w*", output)), expected)

    def test_a_cache_from_a_build_without_it_still_holds(self):
        with tempfile.TemporaryDirectory() as folder:
            options = f"{TUNE} -dm_pencil_autotune_cache {Path(folder) / 'cache'}"
            self.assertNotIn("nvshmem", run(2, "device/resident", options, CHECKING_NVSHMEM="absent"))
            self.assertIn("from the cache", run(2, "device/resident", options))


class StandIn(unittest.TestCase):
    RULES = "-case Rules -mat_type distdiag"

    def test_it_passes_a_program_that_keeps_the_rules(self):
        run(2, "device/symmetric", self.RULES)

    def test_it_stops_one_that_breaks_any(self):
        for rule, message in (
            ("world", "other ranks than the world's"),
            ("size", "allocate different sizes"),
            ("release", "release different blocks"),
            ("alone", "different collective calls"),
            ("source", "not in the symmetric heap"),
            ("target", "not in the symmetric heap"),
            ("reuse", "still in use"),
            ("streams", "still in use"),
            ("order", "still in use"),
            ("await", "was awaited"),
            ("idle", "a stream has work to do"),
        ):
            with self.subTest(rule):
                result = launch(
                    2, program("device/symmetric"), *f"{DEVICE} {self.RULES} -break {rule}".split(), timeout=30
                )
                self.assertNotEqual(result.returncode, 0)
                self.assertIn(message, result.stderr)
