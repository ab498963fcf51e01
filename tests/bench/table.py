"""The one table that all benchmarks fill."""

import csv
import os
import re
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import IS_MPICH, petsc_header, petsc_version

COLUMNS = ("group", "case", "peer", "peer_seconds", "seconds", "speed")


@dataclass(frozen=True)
class Row:
    case: str
    peer: str
    peer_seconds: float
    seconds: float

    @property
    def speed(self):
        return self.peer_seconds / self.seconds


def geometric_mean(case, rows):
    peer_seconds = statistics.geometric_mean(row.peer_seconds for row in rows)
    return Row(case, rows[0].peer, peer_seconds, statistics.geometric_mean(row.seconds for row in rows))


def first_line(command):
    return subprocess.run(command, shell=True, capture_output=True, text=True, check=False).stdout.partition("\n")[0]


def machine():
    processor = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", processor)
    instructions = [name for flag, name in (("avx512f", "AVX-512"), ("avx2", "AVX2")) if flag in processor][:1]
    patch = re.search(r"PETSC_VERSION_SUBMINOR\s+(\d+)", petsc_header("petscversion.h"))[1]
    mpi = "MPICH" if IS_MPICH else "MPI"
    mpi_version = first_line(f"{os.environ['MPIEXEC']} --version | grep -oE '[0-9]+[.][0-9.]+'")
    return ", ".join(
        [
            model[1] if model else os.uname().machine,
            *instructions,
            f"{len(os.sched_getaffinity(0))} cores",
            "PETSc {}.{}.{}".format(*petsc_version(), patch),
            f"{mpi} {mpi_version}",
            first_line(f"{os.environ['PETSC_CC']} --version"),
        ]
    )


def duration(seconds):
    unit, scale = next(
        (unit, scale) for unit, scale in (("s", 1), ("ms", 1e3), ("us", 1e6), ("ns", 1e9)) if seconds * scale >= 1
    )
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def heading():
    return f"{machine()}\n\n| Case | Peer | Peer's time | Ours | Speed |\n|---|---|--:|--:|--:|"


def lines(group, rows):
    yield f"| **{group}** | | | | |"
    for row in rows:
        yield f"| {row.case} | {row.peer} | {duration(row.peer_seconds)} | {duration(row.seconds)} | {row.speed:.2f} |"


def write_csv(path, groups):
    with Path(path).open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for group, rows in groups.items():
            writer.writerows((group, row.case, row.peer, row.peer_seconds, row.seconds, row.speed) for row in rows)
