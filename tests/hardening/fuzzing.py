"""Runs the fuzzers from generated seeds. As a program it takes the seconds for each, and then their names."""

import gzip
import re
import struct
import sys
import tempfile
from pathlib import Path

import harness

FINDINGS = harness.BUILD / "fuzz-findings"


def binary_seeds():
    for integer in "iq":
        matrix = struct.pack(f">9{integer}3d", 1211216, 2, 3, 3, 2, 1, 0, 2, 1, 1.0, -2.5, 4.0)
        vector = struct.pack(f">2{integer}2d", 1211214, 2, 0.5, 8.0)
        dense = struct.pack(f">4{integer}2d", 1211216, 1, 2, -1, 3.0, 0.0)
        yield from (matrix, vector, dense, matrix + vector)


def text_seeds():
    values = {"real": " -1.5e-3", "integer": " 7", "complex": " 0.25-100 1D+2", "pattern": ""}
    for field, value in values.items():
        for symmetry, array_length in (("general", 4), ("symmetric", 3), ("skew-symmetric", 1), ("hermitian", 3)):
            yield f"%%MatrixMarket matrix coordinate {field} {symmetry}\n% a\n3 3 2\n2 1{value}\n3.0 2{value}\n"
            yield f"%%MatrixMarket matrix array {field} {symmetry}\r\n2 2\r\n" + f"{value}\r\n" * array_length


def matrix_seeds():
    texts = list(text_seeds())
    encoded = [("\ufeff" + texts[0]).encode(encoding) for encoding in ("utf-8", "utf-16-le", "utf-16-be")]
    others = [*binary_seeds(), *encoded]
    # Level 0 stores the bytes as they are, so that mutations reach the parser.
    packed = [gzip.compress(seed, level, mtime=0) for seed in (texts[0].encode(), *others[3::5]) for level in (0, 9)]
    return [*(text.encode() for text in texts), *others, *packed]


def cache_seeds():
    lines = ["transposes/ranks=4 2 p2p\n", "halos/ranks=4 4 aggregated\n", "halos/ranks=8 1 shared\n"]
    bodies = ["", *lines, "".join(lines), lines[0][:-1], "transposes/" + "x" * 820 + lines[1]]
    return [f"nodeaware pencil tuning 1\n{body}".encode() for body in bodies]


SEEDS = {"matrix": matrix_seeds, "cache": cache_seeds}


def fuzzer(name):
    return harness.program(f"hardening/fuzz_{name}")


def fuzz(name, *limits, timeout=120):
    """The number of inputs that were tried. A fault raises an error, and its input stays in FINDINGS."""
    FINDINGS.mkdir(exist_ok=True)
    options = [f"-artifact_prefix={FINDINGS}/{name}-", "-timeout=20", "-close_fd_mask=2", "-print_final_stats=1"]
    # MPI leaks, so the harnesses count for themselves. A small quarantine lets the large buffers be used again.
    settings = {"ASAN_OPTIONS": "detect_leaks=0:quarantine_size_mb=16", "UBSAN_OPTIONS": "print_stacktrace=1"}
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder) / "corpus"
        corpus.mkdir()
        for number, seed in enumerate(SEEDS[name]()):
            (corpus / f"seed{number}").write_bytes(seed)
        result = harness.launch(
            1, fuzzer(name), *options, *limits, corpus, timeout=timeout, environment=settings, directory=folder
        )
    assert result.returncode == 0, f"{result.stdout[-2000:]}\n{result.stderr[-6000:]}"
    return int(re.search(r"number_of_executed_units: (\d+)", result.stderr)[1])


if __name__ == "__main__":
    seconds = int(sys.argv[1])
    for reader in sys.argv[2:] or SEEDS:
        inputs = fuzz(reader, f"-max_total_time={seconds}", timeout=seconds + 120)
        print(f"{reader}: no fault in {inputs} inputs", flush=True)
