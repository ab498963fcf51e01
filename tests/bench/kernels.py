"""The benchmarks that are C programs, and time their contenders themselves."""

import importlib.util
import json
import os
import statistics
import timeit
from pathlib import Path

from harness import BUILD, MATRICES, succeed
from table import Row, geometric_mean

# Ranks stay on their cores, and keep their caches.
PINNED = {"HYDRA_BINDING": "core"}


def run(layout, name, *arguments, environment=None):
    environment = environment or (PINNED if layout == 2 else {})
    output = succeed(layout, BUILD / "tests/bench" / name, *arguments, timeout=600, environment=environment)
    fields = [line.split("\t")[1:] for line in output.splitlines() if line.startswith("compared\t")]
    return [Row(case, peer, float(peer_seconds), float(seconds)) for case, peer, peer_seconds, seconds in fields]


def systems():
    """The name and the options of each saved system."""
    folder = os.environ.get("SYSTEMS")
    return {
        notes.stem: ["-f", notes.with_suffix(".dat"), "-block_size", json.loads(notes.read_text())["bs"]]
        for notes in (sorted(Path(folder).glob("*.json")) if folder else ())
    }


def assembly():
    """Setting all values again, with the assembly"""
    return run(2, "assembly")


def matmult():
    """`MatMult`"""
    files = sorted(MATRICES.glob("*.mtx*")) if MATRICES else []
    options = ["-files", ",".join(map(str, files))] if files else []
    options += ["-mkl", os.environ["MKL"]] if os.environ.get("MKL") else []
    rows = run(2, "matmult", *options, environment={**PINNED, "MKL_THREADING_LAYER": "SEQUENTIAL"})
    named = {peer: [row for row in rows if ".mtx" in row.case and row.peer == peer] for peer in ("AIJ", "MKL")}
    return rows + [geometric_mean("those files, geometric mean", own) for own in named.values() if own]


def sweeps():
    """Products, solves and sweeps with each rank's diagonal block"""
    cases = {"5-point, 2 unknowns": ["-block_size", 2], **systems()}
    return [row for name, options in cases.items() for row in run(2, "sweeps", "-name", name, *options)]


def krylov():
    """GMRES's operations on 30 vectors"""
    return run(2, "krylov")


def threads():
    """`MatMult` on 1 rank with 2 threads"""
    arguments = ("matmult", "-alone")
    rounds = [
        (run(2, *arguments), run(1, *arguments, "-nodeaware_threads", 2, environment={"OMP_PROC_BIND": "true"}))
        for _ in range(3)
    ]
    return [
        Row(row.case, "2 ranks", *(statistics.median(turns[who][index].seconds for turns in rounds) for who in (0, 1)))
        for index, row in enumerate(rounds[0][0])
    ]


def vectors():
    """A matrix times 8 vectors"""
    return run(2, "several")


def exchange():
    """A broadcast inside a node"""
    return run(2, "exchange")


def exchange_nodes():
    """A broadcast on 4 emulated nodes of 8"""
    return run("4x8", "exchange")


def transpose():
    """A Y-Z transpose"""
    return run(2, "transpose")


def fft():
    """A real FFT and its inverse"""
    rows = []
    for size in (256, 192, 128, 64):
        # Not pinned, since FFTW's threads need both cores.
        own = run(2, "fft", "-size", size, environment={"HYDRA_BINDING": "none"})
        rows += own
        if importlib.util.find_spec("ducc0"):
            rows.append(Row(own[0].case, "DUCC", time_ducc(size), own[0].seconds))
    return rows


def time_ducc(size):
    fft, numpy = importlib.import_module("ducc0").fft, importlib.import_module("numpy")
    points = numpy.random.default_rng(1).random((size, size, size))
    modes = fft.r2c(points, nthreads=2)

    def there_and_back():
        fft.r2c(points, out=modes, nthreads=2)
        fft.c2r(modes, lastsize=size, forward=False, inorm=2, out=points, nthreads=2, allow_overwriting_input=True)

    return statistics.median(timeit.repeat(there_and_back, number=1, repeat=15))


def pressure():
    """A Poisson solve on 256 x 128 x 128"""
    return run(2, "poisson")


def levels():
    """Writes levels.csv, for tools/plot-levels"""
    lines = []
    for layout in ("4x8", "8x8"):
        for problem in ("poisson", "elasticity"):
            output = succeed(layout, BUILD / "tests/bench/levels", "-problem", problem, timeout=600)
            lines += output.splitlines()[1 if lines else 0 :]
    (BUILD / "levels.csv").write_text("\n".join(lines) + "\n")
    return []
