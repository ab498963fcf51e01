"""Writes small matrix files, and reads what nodeaware-solve prints and writes."""

import math
import os
import struct
import tempfile
import unittest
from pathlib import Path

import harness

HAS_ZLIB = "-DNODEAWARE_ZLIB" in (harness.BUILD / "config.mk").read_text()
GZIP_MAGIC = b"\x1f\x8b"
MATRIX_ID = 1211216
VECTOR_ID = 1211214

# Nonsymmetric, with a stored zero. Its product with SOLUTION is RIGHT_SIDE.
ENTRIES = [(0, 0, 4.0), (0, 2, -1.5), (1, 0, 0.0), (1, 1, 2.5), (2, 1, 1.0), (2, 2, 8.0)]
SOLUTION = [1.0, -2.0, 4.0]
RIGHT_SIDE = [-2.0, -5.0, 30.0]
BANNER = "%%MatrixMarket matrix coordinate real general\n"


def coordinate(rows, columns, entries):
    lines = "".join(f"{row + 1} {column + 1} {value!r}\n" for row, column, value in entries)
    return f"{BANNER}{rows} {columns} {len(entries)}\n{lines}"


def array(rows, columns, values):
    lines = "".join(f"{value!r}\n" for value in values)
    return f"%%MatrixMarket matrix array real general\n{rows} {columns}\n{lines}"


def pack(code, numbers):
    return struct.pack(f">{len(numbers)}{code}", *numbers)


def binary_matrix(rows, columns, entries, integer="i", parts=1):
    """The entries are sorted by row. With two parts the values are complex."""
    lengths = [0] * rows
    for row, _, _ in entries:
        lengths[row] += 1
    integers = [MATRIX_ID, rows, columns, len(entries), *lengths, *(column for _, column, _ in entries)]
    values = [part for _, _, value in entries for part in (value.real, value.imag)[:parts]]
    return pack(integer, integers) + pack("d", values)


def binary_vector(values):
    return pack("i", [VECTOR_ID, len(values)]) + pack("d", values)


def summary(rows, columns, entries):
    """What -check_only prints for entries without repeats."""
    norm = math.sqrt(sum(abs(value) ** 2 for _, _, value in entries))
    return f"{rows} x {columns}, {len(entries)} entries, Frobenius norm {norm:.6e}\n"


def report(output):
    pairs = (line.split(":", 1) for line in output.splitlines() if ":" in line)
    return {label: value.strip() for label, value in pairs}


def read_solution(path):
    return [complex(*map(float, line.split())) for line in path.read_text().splitlines()[2:]]


class FileTest(unittest.TestCase):
    """Gives each test a folder of its own."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, content, name=None):
        """The default name has no suffix, since only the content may decide the format."""
        path = self.folder / (name or f"file{len(os.listdir(self.folder))}")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def assert_close(self, values, expected):
        self.assertEqual(len(values), len(expected))
        for value, wanted in zip(values, expected):
            self.assertAlmostEqual(value, wanted, delta=1e-8)
