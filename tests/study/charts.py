"""Draws the CSV files of study.py as SVG, in the same folder. Usage: charts.py FOLDER"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from pathlib import Path

from study import Row, level_times, read
from svg import box, document, line, text

COLOURS = {
    "standard": "#777777",
    "twostep": "#0072b2",
    "threestep": "#d55e00",
    "auto": "#009e73",
    "arithmetic": "#cc79a7",
    "shared": "#777777",
    "aggregated": "#d55e00",
}
STRATEGIES = ("standard", "twostep", "threestep", "auto")
PANEL_WIDTH, PANEL_HEIGHT, MARGIN, COLUMNS = 240, 200, 40, 4
BAR_WIDTH = 9
Series = dict[str, dict[int, float]]  # for each name, the time at each place on the horizontal axis


def panel(left: int, top: int, title: str, series: Series, as_bars: bool) -> Iterator[str]:
    """Bars are on a linear scale, and lines on a logarithmic one."""
    values = [value for points in series.values() for value in points.values()]
    steps = [factor * 10**power for power in range(-1, 8) for factor in (1, 2, 5)]
    if as_bars:
        step = next(step for step in steps if 5 * step >= max(values))
        ticks = [step * i for i in range(math.ceil(max(values) / step) + 1)]
    else:
        low = max((step for step in steps if step <= min(values)), default=steps[0])
        ticks = [step for step in steps if low <= step <= next(step for step in steps if step > max(values))]
    scale = float if as_bars else math.log
    base, width = top + PANEL_HEIGHT - MARGIN, PANEL_WIDTH - MARGIN
    places = list(next(iter(series.values())))

    def x(place: int) -> float:
        return left + MARGIN + (places.index(place) + 0.5) * width / len(places)

    def y(value: float) -> float:
        share = (scale(value) - scale(ticks[0])) / (scale(ticks[-1]) - scale(ticks[0]))
        return round(base - share * (PANEL_HEIGHT - 2 * MARGIN))

    yield text(left + MARGIN + width / 2, top + MARGIN - 12, title)
    for tick in ticks:
        yield box(left + MARGIN, y(tick), width, 1, "#cccccc")
        yield text(left + MARGIN - 4, y(tick) + 4, f"{tick:g}", "end")
    yield from (text(x(place), base + 14, str(place)) for place in places)
    for bar, (name, points) in enumerate(series.items()):
        if not as_bars:
            yield line([(x(place), y(value)) for place, value in points.items()], COLOURS[name])
            continue
        for place, value in points.items():
            start = x(place) + (bar - len(series) / 2) * BAR_WIDTH
            yield box(start, y(value), BAR_WIDTH - 1, base - y(value), COLOURS[name])


def chart(panels: dict[str, Series], caption: str, as_bars: bool) -> str:
    width = max(3, min(COLUMNS, len(panels))) * PANEL_WIDTH + MARGIN
    height = -(-len(panels) // COLUMNS) * PANEL_HEIGHT + MARGIN
    shapes = [text(MARGIN, height - 10, f"Simulated. {caption}", "start")]
    for place, (title, series) in enumerate(panels.items()):
        shapes += panel(place % COLUMNS * PANEL_WIDTH, place // COLUMNS * PANEL_HEIGHT, title, series, as_bars)
    for place, name in enumerate(next(iter(panels.values()))):
        shapes.append(box(MARGIN + 90 * place, height - 38, 10, 10, COLOURS[name]))
        shapes.append(text(MARGIN + 90 * place + 14, height - 29, name, "start"))
    return document(width, height, shapes) + "\n"


def draw_levels(problems: dict[str, list[Row]]) -> str:
    panels: dict[str, Series] = {}
    for problem, rows in problems.items():
        for (ranks, level), times in level_times(rows).items():
            for name in STRATEGIES if times["auto"] else ():
                panels.setdefault(f"{problem}, {ranks} ranks", {}).setdefault(name, {})[level] = times[name]
    return chart(panels, "Microseconds in a cycle's exchanges, by level; 0 is the finest.", as_bars=True)


def draw_scaling(problems: dict[str, list[Row]]) -> str:
    panels: dict[str, Series] = {}
    for problem, rows in problems.items():
        for (ranks, _), times in level_times(rows).items():
            for name in (*STRATEGIES, "arithmetic"):
                points = panels.setdefault(problem, {}).setdefault(name, {})
                points[ranks] = points.get(ranks, 0) + times["arithmetic"] + (times[name] if name in STRATEGIES else 0)
    return chart(panels, "Microseconds for a V-cycle, by ranks.", as_bars=False)


def draw_transposes(rows: list[Row]) -> str:
    series: Series = {}
    for row in rows:
        points = series.setdefault(row["backend"], {})
        points[int(row["ranks"])] = points.get(int(row["ranks"]), 0) + float(row["time"])
    return chart({"x to y to z": series}, "Microseconds for two transposes, by ranks.", as_bars=False)


def main(folder: Path) -> None:
    tables = {path.stem: read(path) for path in sorted(folder.glob("*.csv"), key=lambda path: path.stem)}
    problems = {name: rows for name, rows in tables.items() if "level" in rows[0]}
    (folder / "study-levels.svg").write_text(draw_levels(problems), encoding="utf-8")
    (folder / "study-scaling.svg").write_text(draw_scaling(problems), encoding="utf-8")
    (folder / "study-transposes.svg").write_text(draw_transposes(tables["transposes"]), encoding="utf-8")
    print(f"The tables and charts are in {folder}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
