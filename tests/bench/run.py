"""Runs the named benchmarks, or the usual ones, and prints one table. CSV in the environment names a file for it."""

import os
import sys

import scaled
import table
import whole

import kernels
import tutorials

USUAL = (
    whole.runs,
    whole.setup,
    kernels.assembly,
    tutorials.solves,
    scaled.upstream,
    kernels.matmult,
    kernels.sweeps,
    kernels.krylov,
    kernels.threads,
    kernels.vectors,
    kernels.exchange,
    kernels.exchange_nodes,
    tutorials.gamg,
    tutorials.schwarz,
    tutorials.meshes,
    tutorials.poisson,
    kernels.transpose,
    kernels.fft,
    kernels.pressure,
)
# These need DOLFINx, or give counts and charts.
BY_NAME = (whole.elements, whole.scaling, tutorials.growth, tutorials.traffic, kernels.levels)


def main(names):
    known = {benchmark.__name__: benchmark for benchmark in USUAL + BY_NAME}
    if not known.keys() >= set(names):
        sys.exit(f"The benchmarks are: {' '.join(known)}")
    groups = {}
    print(table.heading(), flush=True)
    for benchmark in [known[name] for name in names] or USUAL:
        groups[benchmark.__doc__] = benchmark()
        print(*table.lines(benchmark.__doc__, groups[benchmark.__doc__]), sep="\n", flush=True)
        if os.environ.get("CSV"):
            table.write_csv(os.environ["CSV"], groups)


if __name__ == "__main__":
    main(sys.argv[1:])
