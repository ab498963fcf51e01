"""A comparison as a table and a few sentences, for a terminal or as one HTML page."""

from __future__ import annotations

import html
import shlex
from collections.abc import Sequence

from . import verdict
from .verdict import Contender

_EVENTS, _DIFFERENCES, _ERROR_LINES, _LINE_LENGTH = 6, 3, 8, 200
_STYLE = (
    "body{font:15px sans-serif;margin:2em;max-width:60em}td,th{padding:.2em .8em;text-align:right}"
    "td:first-child{text-align:left}pre{white-space:pre-wrap;background:#f3f3f3;padding:.6em}"
)


def _plain(text: str) -> str:
    """A program's control characters must not steer the terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text[:_LINE_LENGTH])


def _table(contenders: Sequence[Contender]) -> list[list[str]]:
    stock = contenders[0]
    names = {name for own in contenders for name in own.runs[0].events}
    largest = sorted(names, key=lambda name: (-max(own.event_seconds(name) for own in contenders), name))[:_EVENTS]
    return [
        ["", *(own.name for own in contenders)],
        ["Whole run, s", *("failed" if own.failed_run else f"{own.seconds:.2f}" for own in contenders)],
        *([f"  {_plain(name)}", *(f"{own.event_seconds(name):.2f}" for own in contenders)] for name in largest),
        ["Iterations", *(str(own.solves.iterations) if own.solves.count else "not seen" for own in contenders)],
        ["Peak memory, MB", *(f"{max(run.ending.peak_bytes for run in own.runs) / 1e6:.0f}" for own in contenders)],
        ["Output", "", *(verdict.outputs(stock, own) for own in contenders[1:])],
    ]


def _remarks(contenders: Sequence[Contender]) -> list[str]:
    stock, lines = contenders[0], []
    for own in contenders:
        text = verdict.failure(own) if own is stock else verdict.judge(stock, own).text
        if text:
            lines.append(f"{own.name}{f' ({_plain(own.options)})' if own.options else ''}: {text}")
        if run := own.failed_run:
            lines += [f"    {_plain(line)}" for line in (run.errors or run.output).splitlines()[:_ERROR_LINES]]
            lines += [run.complaint] if own is not stock and run.complaint else []
        elif own is not stock and not stock.failed_run:
            for expected, found in verdict.differences(stock, own)[:_DIFFERENCES]:
                lines += [f"    - {_plain(expected)}", f"    + {_plain(found)}"]
    return lines


def as_text(contenders: Sequence[Contender]) -> str:
    table = _table(contenders)
    widths = [max(map(len, column)) for column in zip(*table)]
    rows = [
        "".join([name.ljust(widths[0]), *(cell.rjust(width + 3) for cell, width in zip(cells, widths[1:]))])
        for name, *cells in table
    ]
    return "\n".join([*rows, "", *_remarks(contenders)])


def _chart(contenders: Sequence[Contender]) -> str:
    """A bar for each whole run that can be compared."""
    stock, shapes = contenders[0], []
    scale = 480 / max(own.seconds for own in contenders)
    for place, own in enumerate(contenders):
        counts = not stock.failed_run if own is stock else verdict.judge(stock, own).speed
        top, width = 30 * place, own.seconds * scale if counts else 0
        label = f"{own.seconds:.2f} s" if counts else "not comparable"
        shapes += [
            f'<text x="90" y="{top + 17}" text-anchor="end">{own.name}</text>',
            f'<rect x="100" y="{top}" width="{width:.0f}" height="24" fill="{"#0072b2" if place else "#777"}"/>',
            f'<text x="{108 + width:.0f}" y="{top + 17}">{label}</text>',
        ]
    frame = f'width="720" height="{30 * len(contenders)}" role="img" aria-label="The time of each whole run"'
    return f"<svg {frame}>{''.join(shapes)}</svg>"


def as_page(command: Sequence[str], contenders: Sequence[Contender]) -> str:
    rows = [
        f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in row)}</tr>"
        for place, row in enumerate(_table(contenders))
        for tag in ["td" if place else "th"]
    ]
    outputs = [
        f"<details><summary>Output of {own.name}</summary><pre>{html.escape(own.runs[0].output)}</pre></details>"
        for own in contenders
    ]
    remarks = "\n".join(_remarks(contenders))
    return "\n".join(
        [
            f'<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>nodeaware-run</title><style>{_STYLE}</style>',
            f"<h1>With and without nodeaware</h1><pre>{html.escape(shlex.join(command))}</pre>",
            _chart(contenders),
            f"<pre>{html.escape(remarks)}</pre><table>",
            *rows,
            f"</table><p>Times are medians of {len(contenders[0].runs)}. Events may contain one another.</p>",
            *outputs,
            "</html>\n",
        ]
    )
