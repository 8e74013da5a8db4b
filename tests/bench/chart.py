#!/usr/bin/env python3
"""Draws doc/images/performance.svg from the first table of doc/performance.md."""

import math
from html import escape
from pathlib import Path

DOC = Path(__file__).resolve().parents[2] / "doc"
COLOURS = {"OpenCL": "#0072b2", "CUDA": "#009e73", "PoCL": "#e69f00"}
LEGEND = {"OpenCL": "H200, OpenCL", "CUDA": "H200, CUDA", "PoCL": "CPU, PoCL"}
TICKS = (0.8, 1, 1.5, 2, 3, 5, 8)
WIDTH, LEFT, RIGHT, TOP, ROW = 760, 250, 730, 64, 30


def first_table(page: str) -> list[dict[str, str]]:
    block = next(part for part in page.split("\n\n") if part.startswith("|"))
    header, _, *rows = (
        [cell.strip() for cell in line.strip("|").split("|")] for line in block.splitlines()
    )
    return [dict(zip(header, row, strict=True)) for row in rows]


def x_of(ratio: float) -> float:
    share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(LEFT + (RIGHT - LEFT) * share, 1)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'


def bar(x: float, y: float, end: float, colour: str) -> str:
    width = max(abs(end - x), 2)
    return f'<rect x="{min(x, end)}" y="{y}" width="{width:.1f}" height="7" fill="{colour}"/>'


def draw(rows: list[dict[str, str]]) -> str:
    bottom = TOP + ROW * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 28}"',
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 22, "Speed of plain, untuned Heddle, with the baseline at 1"),
    ]
    for k, (column, colour) in enumerate(COLOURS.items()):
        x = LEFT + 150 * k
        parts += [bar(x, 39, x + 20, colour), text(x + 26, 47, LEGEND[column])]
    for tick in TICKS:
        stroke = "black" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x_of(tick)} {TOP - 4}V{bottom}" stroke="{stroke}"/>')
        parts.append(text(x_of(tick), bottom + 18, f"{tick:g}", "middle"))
    for r, row in enumerate(rows):
        y = TOP + ROW * r
        parts.append(text(LEFT - 10, y + 16, row["Workload"], "end"))
        for k, (column, colour) in enumerate(COLOURS.items()):
            if row[column]:
                parts.append(bar(x_of(1), y + 8 * k, x_of(float(row[column])), colour))
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    table = first_table((DOC / "performance.md").read_text(encoding="utf-8"))
    (DOC / "images" / "performance.svg").write_text(draw(table), encoding="utf-8")
