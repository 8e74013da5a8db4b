#!/usr/bin/env python3
"""Times solve_poisson between walls beside JAX and PyTorch, and fails if their results differ."""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from peers import PEERS, Contender

TARGET = 1.5
SAMPLE = (slice(None, None, 7),) * 3
TOLERANCES = {"float32": 1e-4, "float64": 1e-10}


def milliseconds(contender: Contender, repeats: int = 4) -> float:
    def batch() -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            result = contender.solve()
        contender.wait(result)
        return 1e3 * (time.perf_counter() - start) / repeats

    return statistics.median(batch() for _ in range(7))


def compare(own: dict[str, Any], expected: Any, size: int, peers: list[str]) -> bool:
    print(f"\n{size}^3 in {own['type']} on {own['device']}\n{'Heddle':26}{own['ms']:8.2f} ms")
    times, agrees = [], True
    for peer in peers:
        for contender in PEERS[peer](size, own["type"], own["on_gpu"]):
            result = contender.to_numpy(contender.solve()[SAMPLE])
            error = np.linalg.norm(result - expected) / np.linalg.norm(expected)
            agrees &= bool(error < TOLERANCES[own["type"]])
            times.append(milliseconds(contender))
            name = f"{peer} {contender.name}"
            print(f"{name:26}{times[-1]:8.2f} ms, differs by {error:.1e}", flush=True)
    ratio = min(times) / own["ms"]
    verdict = "met" if ratio >= TARGET else "MISSED"
    print(f"Heddle has {ratio:.2f} times the speed of the fastest; at least {TARGET}: {verdict}")
    return agrees


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--heddle", required=True, type=Path, metavar="PATH", help="heddle-poisson-bench")
    add("--size", type=int, default=512, help="cells along an edge (default: %(default)s)")
    add("--peers", nargs="+", choices=list(PEERS), default=list(PEERS), help="default: both")
    arguments = parser.parse_args()
    if arguments.size < 2:
        parser.error("--size must be at least 2")
    for peer in arguments.peers:
        if importlib.util.find_spec(peer) is None:
            parser.error(f"{peer} is missing: install it with pip")
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    with tempfile.TemporaryDirectory() as folder:
        command = [str(arguments.heddle.resolve()), str(arguments.size), folder]
        process = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        if process.returncode != 0:
            sys.exit(1)
        agreements = [
            compare(own, np.load(f"{folder}/{own['type']}.npy"), arguments.size, arguments.peers)
            for own in map(json.loads, process.stdout.splitlines())
        ]
    if not all(agreements):
        sys.exit("compare.py: the results differ")


if __name__ == "__main__":
    main()
