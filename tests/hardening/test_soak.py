"""A short soak, and a job that loses a rank. `make soak` is the long run."""

import re
import time
import unittest
from pathlib import Path

import harness

SHARED = Path("/dev/shm")
SOAK = harness.program("hardening/soak")


def listed(label, output):
    """The job's processes, and the files of shared memory that they had mapped."""
    lines = re.findall(rf"^{label} (\d+)(.*)", output, re.MULTILINE)
    files = {Path(name) for _, names in lines for name in names.split()}
    return [process for process, _ in lines], {file for file in files if file.parent == SHARED}


def is_running(process):
    try:
        return "State:\tZ" not in Path(f"/proc/{process}/status").read_text()
    except OSError:
        return False


class Soak(unittest.TestCase):
    def test_mixed_exchanges(self):
        harness.check("3+2", "hardening/soak", "-exchanges", 6000)

    def test_a_killed_rank_ends_the_job_and_leaves_no_shared_memory(self):
        """MPICH 5 leaves the file that it made in MPI_Init(), in any program. Other jobs may be running too."""
        for layout, ranks in ((2, 2), ("2+2", 4)):
            result = harness.launch(layout, SOAK, "-die_after", 100, timeout=60)
            _, of_mpi = listed("start", result.stdout)
            processes, files = listed("end", result.stdout)
            self.assertTrue(result.returncode and len(processes) == ranks and files - of_mpi, harness.describe(result))
            deadline = time.monotonic() + 10
            while any(map(is_running, processes)) and time.monotonic() < deadline:
                time.sleep(0.05)
            left = {file for file in files if file.exists()}
            # So does LLVM's OpenMP, which PETSc may bring.
            markers = [file for process in processes for file in SHARED.glob(f"__KMP_REGISTERED_LIB_{process}_*")]
            for file in (*left, *markers):
                file.unlink(missing_ok=True)
            self.assertEqual([process for process in processes if is_running(process)], [])
            self.assertEqual(left - of_mpi, set())
