#!/usr/bin/env python3
"""Times loss and gradient of five solvers beside JAX, and fails if the results differ.

Over 200 steps JAX's fastest spelling counts. Over 2,000 that spelling runs in checkpointed blocks,
and Heddle gets the memory that it takes.
"""

import argparse
import itertools
import json
import math
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jax
import numpy as np
from comparison_table import LEAST_MEAN, LEAST_RATIO, verdict
from peers.jax_gradient import JaxGradient, Spelling
from peers.schemes import SCHEMES

SOLVERS = ["acoustic", "fdtd_design", "cahn_hilliard", "shallow_water", "lattice_boltzmann"]
SHORT, LONG, LONGEST = 200, 2000, 10000
MOST_FORWARD_RUNS = 4
STATES = 40
# For the norm of the gradient's error over its own. Rounding adds up over the steps.
TOLERANCES = {np.float32: 1e-3, np.float64: 1e-9}
LINE = "{:<20}{:>7}{:>9}{:>9}{:>9}{:>8}  {:<14}{:>11}  {}"


def at_most(value: float, most: float) -> str:
    return f"{value:.2f}, <= {most:g} {'met' if value <= most else 'MISSED'}"


class Comparison:
    def __init__(self, heddle: Path, size: str) -> None:
        self.command = [str(heddle.resolve()), "gradient", "--size", size]
        self.rows: list[dict[str, Any]] = []
        self.agrees = True

    def run_heddle(self, name: str, steps: int, memory: int = 0) -> tuple[dict[str, Any], Any]:
        with tempfile.TemporaryDirectory() as folder:
            options = ["--steps", str(steps), "--memory", str(memory), "--save", folder]
            options += ["--untimed"] * (steps == LONGEST)
            line = subprocess.check_output([*self.command, *options, name])
            samples = {path.stem: np.load(path) for path in Path(folder).glob("*.npy")}
        return {"name": name, "steps": steps} | json.loads(line), samples

    def add(self, row: dict[str, Any], own: dict[str, Any], peers: list[JaxGradient]) -> Spelling:
        """Gives the fastest of the spellings."""
        expected = np.concatenate([own[name].ravel() for name in sorted(own)]).astype(np.float64)
        times, difference = {}, 0.0
        for peer in peers:
            times[peer.spelling], loss, samples = peer.measure()
            found = np.concatenate([samples[name].ravel() for name in sorted(own)])
            errors = (
                np.linalg.norm(found - expected) / np.linalg.norm(expected),
                loss / row["loss"] - 1,
            )
            difference = float(np.max(np.abs([difference, *errors])))
        fastest = min(times, key=times.__getitem__)
        ratio = times[fastest] / row["ms"]
        agrees = difference <= TOLERANCES[peers[0].scheme.dtype]
        self.agrees &= agrees
        spellings = {str(spelling): ms for spelling, ms in times.items()}
        self.rows.append(row | {"jax": spellings, "ratio": ratio, "difference": difference})

        if row["steps"] == SHORT:
            cost = at_most(row["ms"] / row["forward_ms"], MOST_FORWARD_RUNS) + " forward runs"
        else:
            cost = f"{row['bytes'] / 1e9:.1f} of {peers[0].bytes / 1e9:.1f} GB"
        figures = [f"{ms:.3g}" for ms in (row["forward_ms"], row["ms"], times[fastest])]
        judged = f"{ratio:.2f}", verdict(ratio, LEAST_RATIO)
        error = f"{difference:.1e}" + " WRONG" * (not agrees)
        print(LINE.format(row["name"], row["steps"], *figures, *judged, error, cost), flush=True)
        return fastest

    def print_mean(self, steps: int) -> None:
        mean = statistics.geometric_mean(row["ratio"] for row in self.rows if row["steps"] == steps)
        print(
            LINE.format(
                "geometric mean", steps, *[""] * 3, f"{mean:.2f}", verdict(mean, LEAST_MEAN), "", ""
            )
        )

    def add_longest_wave(self, extents: list[int]) -> None:
        """Its check is a run with other checkpoints, which must give the same bits."""
        state_bytes = 2 * 4 * math.prod(extents)
        row, found = self.run_heddle("acoustic", LONGEST, STATES * state_bytes)
        expected = self.run_heddle("acoustic", LONGEST, 3 * STATES * state_bytes)[1]
        agrees = all(np.array_equal(found[name], u) for name, u in expected.items())
        self.agrees &= agrees
        self.rows.append(row)
        states = at_most(row["bytes"] / state_bytes, STATES)
        repeats = at_most(row["repeated_runs"], MOST_FORWARD_RUNS)
        print(
            f"acoustic, {LONGEST} steps: states {states}; repeated runs {repeats}"
            + " WRONG" * (not agrees)
        )


def compiled(peers: dict[str, list[JaxGradient]]) -> dict[str, list[JaxGradient]]:
    """Those that fit the device."""
    with ThreadPoolExecutor() as pool:
        list(pool.map(JaxGradient.compile, itertools.chain(*peers.values())))
    room = 0.9 * (jax.devices()[0].memory_stats() or {}).get("bytes_limit", math.inf)
    return {name: [one for one in own if one.bytes < room] for name, own in peers.items()}


def spellings_of(name: str, extents: list[int]) -> list[JaxGradient]:
    choices = itertools.starmap(Spelling, itertools.product((True, False), repeat=3))
    peers = [JaxGradient(SCHEMES[name], extents, choice, SHORT, False) for choice in choices]
    return list({peer.lowered.as_text(): peer for peer in peers}.values())  # some are the same


def compare(comparison: Comparison, names: list[str]) -> None:
    short = {name: comparison.run_heddle(name, SHORT) for name in names}  # before JAX holds memory
    extents = {name: row["extents"] for name, (row, _) in short.items()}
    print(short[names[0]][0]["device"])
    heads = "forward", "Heddle", "JAX", "ratio", "target", "difference", "cost"
    print(LINE.format("ms a step", "steps", *heads))
    peers = compiled({name: spellings_of(name, extents[name]) for name in names})
    for name in names:
        fastest = comparison.add(*short[name], peers[name])
        peers[name] = [JaxGradient(SCHEMES[name], extents[name], fastest, LONG, True)]
    comparison.print_mean(SHORT)
    for name, own in compiled(peers).items():
        comparison.add(*comparison.run_heddle(name, LONG, own[0].bytes), own)
    comparison.print_mean(LONG)
    if "acoustic" in names:
        comparison.add_longest_wave(extents["acoustic"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--heddle", required=True, type=Path, metavar="PATH", help="the heddle-solvers program")
    add("--only", nargs="+", choices=SOLVERS, default=SOLVERS, help="default: all")
    add("--size", choices=["gpu", "tiny"], default="gpu", help="tiny only checks the results")
    add("--json", type=Path, default=Path("output/gradients.json"), help="default: %(default)s")
    arguments = parser.parse_args()
    comparison = Comparison(arguments.heddle, arguments.size)
    try:
        compare(comparison, arguments.only)
    finally:
        arguments.json.parent.mkdir(parents=True, exist_ok=True)
        arguments.json.write_text(json.dumps(comparison.rows, indent=1) + "\n", encoding="utf-8")
    sys.exit(0 if comparison.agrees else 1)


if __name__ == "__main__":
    main()
