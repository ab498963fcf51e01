"""Runs the simulated study, and writes one CSV file for each part. Usage: study.py SIMULATOR FOLDER [--small]"""

from __future__ import annotations

import csv
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

SLOW = "-node_size 64 -overhead 0.7e-6 -latency 2e-6 -bandwidth 9.96e9 -node_rate 10e6"
FULL = {
    "poisson": "-study poisson -size 96 -ranks 64,256,1024,4096",
    "elasticity": "-study elasticity -size 40 -ranks 64,256,1024,4096",
    "poisson-slow": f"-study poisson -size 64 -ranks 256,1024,4096 {SLOW}",
    "transposes": "-study transposes -size 128 -ranks 64,256,1024,4096",
    "planning": "-study planning -size 3 -ranks 1024,4096,16384",
}
SMALL = {
    "poisson": "-study poisson -size 32 -ranks 64,256",
    "elasticity": "-study elasticity -size 16 -ranks 64,256",
    "transposes": "-study transposes -size 32 -ranks 64,256",
    "planning": "-study planning -size 2 -ranks 1024,2048",
}
PRODUCTS = {"A": 4, "P": 1, "R": 1}  # on each level of a V-cycle with two steps of smoothing before and after
MOST_LOSS = 1.15  # of auto against the best strategy, on a level
MOST_GROWTH = 1.1  # of a rank's memory for planning, in the last step; before it, a node's surface still grows
Row = dict[str, str]


def read(path: Path) -> list[Row]:
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def level_times(rows: list[Row]) -> dict[tuple[int, int], dict[str, float]]:
    """By ranks and level, the time of a cycle's exchanges under each strategy, and of its arithmetic."""
    levels: dict[tuple[int, int], dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for row in rows:
        times, count = levels[int(row["ranks"]), int(row["level"])], PRODUCTS[row["product"]]
        times[row["strategy"]] += count * float(row["time"])
        if row["chosen"] == "1":
            times["auto"] += count * float(row["time"])
            times["arithmetic"] += count * float(row["arithmetic"])
    return levels


def check_choices(name: str, rows: list[Row]) -> bool:
    losses = {
        place: times["auto"] / min(times["standard"], times["twostep"], times["threestep"])
        for place, times in level_times(rows).items()
        if times["auto"]
    }
    ranks, level = max(losses, key=losses.__getitem__)
    print(f"{name}: auto takes at most {losses[ranks, level]:.2f} of the best (level {level} on {ranks} ranks)")
    return losses[ranks, level] <= MOST_LOSS


def check_planning(rows: list[Row]) -> bool:
    sizes = [[float(row["bytes"]) for row in rows if row["strategy"] == name] for name in {r["strategy"] for r in rows}]
    growth = max(own[-1] / own[-2] for own in sizes)
    print(f"planning: a rank's memory grows by {growth:.2f} in the last step, to {rows[-1]['ranks']} ranks")
    return growth <= MOST_GROWTH


def main(simulator: str, folder: Path, parts: dict[str, str]) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    for stale in folder.glob("*.csv"):
        stale.unlink()
    passed = True
    for name, options in parts.items():
        path = folder / f"{name}.csv"
        with path.open("w", encoding="utf-8") as output:
            subprocess.run([simulator, *options.split()], stdout=output, check=True)
        if name == "planning":
            passed &= check_planning(read(path))
        elif name != "transposes":
            passed &= check_choices(name, read(path))
    return 0 if passed else 1


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[3:] not in ([], ["--small"]):
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), SMALL if sys.argv[3:] else FULL))
