"""The rows of the comparison, printed and saved as they arrive."""

import json
import statistics
from pathlib import Path
from typing import Any

PEERS = {"jax": "JAX", "torch": "PyTorch"}
LEAST_RATIO, LEAST_MEAN = 1.3, 3
LINE = "{:<20}{:>10}{:>10}{:>10}{:>8}  {}"


def verdict(ratio: float, least: float) -> str:
    return f">= {least:g} {'met' if ratio >= least else 'MISSED'}"


def cell(outcome: dict[str, Any] | None) -> str:
    if outcome is None:
        return ""
    return "failed" if outcome["ms"] is None else f"{outcome['ms']:.4g}"


def troubles(outcome: dict[str, Any]) -> list[str]:
    spellings = outcome.get("spellings", {})
    of_spellings = [f"{name}: {one['error']}" for name, one in spellings.items() if "error" in one]
    return of_spellings + [outcome["error"]] * bool(outcome["error"])


class Table:
    def __init__(self, heddle_report: dict[str, Any], peers_from: Path | None, path: Path) -> None:
        self.path = path
        self.rows: list[dict[str, Any]] = []
        self.document = {
            "device": heddle_report["device"],
            "peers_from": peers_from and str(peers_from),
            "geometric_mean": None,
            "solvers": self.rows,
            "heddle": heddle_report,
        }
        self.has_failures = bool(heddle_report["failures"])
        if peers_from:
            print(f"\nThe peers' times are those of {peers_from}, and no result is compared.")
        print("\n" + LINE.format("ms a step", "Heddle", *PEERS.values(), "ratio", "target"))

    def add(self, solver: dict[str, Any], outcomes: dict[str, dict[str, Any]]) -> None:
        """`outcomes` has one for "heddle", and one for each peer that was asked for."""
        own = outcomes["heddle"]["ms"]
        times = [one["ms"] for name, one in outcomes.items() if name in PEERS and one["ms"]]
        ratio = min(times) / own if own and times else None
        self.rows.append(solver | outcomes | {"ratio": ratio})

        cells = [cell(outcomes.get(name)) for name in ("heddle", *PEERS)]
        judged = (f"{ratio:.2f}", verdict(ratio, LEAST_RATIO)) if ratio else ("", "")
        print(LINE.format(solver["name"] + "*" * solver["held_back"], *cells, *judged))
        for name, outcome in outcomes.items():
            for trouble in troubles(outcome):
                print(f"    {PEERS.get(name, 'Heddle')}: {trouble}")
            spellings = outcome.get("spellings", {}).values()
            self.has_failures |= outcome["ms"] is None or any("mismatch" in s for s in spellings)

        if self.ratios():
            self.document["geometric_mean"] = statistics.geometric_mean(self.ratios())
        self.path.write_text(json.dumps(self.document, indent=1) + "\n", encoding="utf-8")

    def ratios(self) -> list[float]:
        return [row["ratio"] for row in self.rows if row["ratio"]]

    def finish(self) -> None:
        if mean := self.document["geometric_mean"]:
            label = f"geometric mean of {len(self.ratios())}"
            print(f"{label:<50}{mean:>8.2f}  {verdict(mean, LEAST_MEAN)}")
        if any(row["held_back"] for row in self.rows):
            print("* held back from the fit of the cost model")
