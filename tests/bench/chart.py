#!/usr/bin/env python3
"""Draws doc/images/performance.svg from the first table of doc/performance.md.

Given the JSON of `./run bench solvers`, it draws doc/images/solvers.svg instead.
"""

import argparse
import json
import math
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

DOC = Path(__file__).resolve().parents[2] / "doc"
COLOURS = {"OpenCL": "#0072b2", "CUDA": "#009e73", "PoCL": "#e69f00"}
LEGEND = {"OpenCL": "H200, OpenCL", "CUDA": "H200, CUDA", "PoCL": "CPU, PoCL"}
TICKS = (0.8, 1, 1.5, 2, 3, 5, 8)
SLOWER_COLOUR = "#d55e00"
WIDTH, LEFT, RIGHT, TOP, ROW = 760, 250, 730, 64, 30


def first_table(page: str) -> list[dict[str, str]]:
    block = next(part for part in page.split("\n\n") if part.startswith("|"))
    header, _, *rows = (
        [cell.strip() for cell in line.strip("|").split("|")] for line in block.splitlines()
    )
    return [dict(zip(header, row, strict=True)) for row in rows]


def x_of(ratio: float, ticks: Sequence[float] = TICKS) -> float:
    share = math.log(ratio / ticks[0]) / math.log(ticks[-1] / ticks[0])
    return round(LEFT + (RIGHT - LEFT) * share, 1)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(x: float, y: float, end: float, colour: str) -> str:
    width = max(abs(end - x), 2)
    return f'<rect x="{min(x, end)}" y="{y}" width="{width:.1f}" height="7" fill="{colour}"/>'


def sheet(title: str, bottom: int) -> list[str]:
    return [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 28}"',
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 22, title),
    ]


def scale(ticks: Sequence[float], bottom: int) -> list[str]:
    parts = []
    for tick in ticks:
        stroke = "black" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x_of(tick, ticks)} {TOP - 4}V{bottom}" stroke="{stroke}"/>')
        parts.append(text(x_of(tick, ticks), bottom + 18, f"{tick:g}", "middle"))
    return parts


def draw(rows: list[dict[str, str]]) -> str:
    bottom = TOP + ROW * len(rows)
    parts = sheet("Speed of plain, untuned Heddle, with the baseline at 1", bottom)
    for k, (column, colour) in enumerate(COLOURS.items()):
        x = LEFT + 150 * k
        parts += [bar(x, 39, x + 20, colour), text(x + 26, 47, LEGEND[column])]
    parts += scale(TICKS, bottom)
    for r, row in enumerate(rows):
        y = TOP + ROW * r
        parts.append(text(LEFT - 10, y + 16, row["Workload"], "end"))
        for k, (column, colour) in enumerate(COLOURS.items()):
            if row[column]:
                parts.append(bar(x_of(1), y + 8 * k, x_of(float(row[column])), colour))
    return "\n".join([*parts, "</svg>\n"])


def draw_solvers(run: dict[str, Any]) -> str:
    if lacking := [row["name"] for row in run["solvers"] if not row["ratio"]]:
        raise SystemExit(f"chart.py: the run has no ratio for {', '.join(lacking)}")
    rows = sorted(((row["ratio"], row["name"]) for row in run["solvers"]), reverse=True)
    lowest, highest = min(rows[-1][0], 1), max(1.2 * rows[0][0], 2)  # with room for a figure
    ticks = [
        2.0**k for k in range(math.floor(math.log2(lowest)), math.ceil(math.log2(highest)) + 1)
    ]
    pitch = 20
    bottom = TOP + pitch * len(rows)
    parts = sheet("Speed of plain, untuned Heddle, with the faster of JAX and PyTorch at 1", bottom)
    parts.append(text(LEFT, 44, f"{run['device']}: geometric mean {run['geometric_mean']:.1f}"))
    parts += scale(ticks, bottom)
    for r, (ratio, name) in enumerate(rows):
        y, one, end = TOP + pitch * r, x_of(1, ticks), x_of(ratio, ticks)
        parts += [
            text(LEFT - 10, y + 13, name, "end"),
            bar(one, y + 5, end, COLOURS["OpenCL"] if ratio >= 1 else SLOWER_COLOUR),
            text(max(one, end) + 6, y + 13, f"{ratio:.2f}"),
        ]
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", nargs="?", type=Path)
    if path := parser.parse_args().json:
        name, chart = "solvers", draw_solvers(json.loads(path.read_text(encoding="utf-8")))
    else:
        table = first_table((DOC / "performance.md").read_text(encoding="utf-8"))
        name, chart = "performance", draw(table)
    (DOC / "images" / f"{name}.svg").write_text(chart, encoding="utf-8")
