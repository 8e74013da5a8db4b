#!/usr/bin/env python3
"""Times solve_poisson between walls beside JAX and PyTorch, and fails if their results differ.

The peers are compiled side by side, and then timed in turn while the others sleep.
"""

import argparse
import importlib.util
import itertools
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
from contenders import PEERS, Contender
from methods import Cube, SlicedCube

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


def run_peer(
    peer: str, dtype: str, kind: type[Cube], size: int, on_gpu: bool, pipe: Connection
) -> None:
    """Says when it has compiled, and then waits for its turn."""
    contenders = list(PEERS[peer](size, dtype, on_gpu, kind))
    samples = [each.to_numpy(each.solve()[SAMPLE]) for each in contenders]
    pipe.send(None)
    pipe.recv()
    names = [f"{peer} {each.name}{', sliced' * (kind is SlicedCube)}" for each in contenders]
    pipe.send(list(zip(names, map(milliseconds, contenders), samples)))


def run_heddle(program: Path, size: int, folder: str) -> list[dict[str, Any]]:
    command = [str(program.resolve()), str(size), folder]
    lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return [json.loads(line) for line in lines]


def compare(own: dict[str, Any], expected: Any, pipes: list[Connection]) -> bool:
    print(f"\n{own['type']} on {own['device']}\n{'Heddle':34}{own['ms']:8.2f} ms")
    times, agrees = [], True
    for pipe in pipes:
        pipe.send(None)
        for name, taken, sample in pipe.recv():
            error = np.linalg.norm(sample - expected) / np.linalg.norm(expected)
            agrees &= bool(error < TOLERANCES[own["type"]])
            times.append(taken)
            print(f"{name:34}{taken:8.2f} ms, differs by {error:.1e}", flush=True)
    ratio = min(times) / own["ms"]
    verdict = "met" if ratio >= TARGET else "MISSED"
    print(f"Heddle has {ratio:.2f} times the speed of the fastest; at least {TARGET}: {verdict}")
    return agrees


def compare_all(program: Path, size: int, peers: list[str], folder: str) -> bool:
    timings = run_heddle(program, size, folder)
    pipes: dict[str, list[Connection]] = {dtype: [] for dtype in TOLERANCES}
    kinds = [Cube] if size % 2 else [Cube, SlicedCube]
    for dtype, peer, kind in itertools.product(TOLERANCES, peers, kinds):
        own_end, far_end = multiprocessing.Pipe()
        multiprocessing.Process(
            target=run_peer, args=(peer, dtype, kind, size, timings[0]["on_gpu"], far_end)
        ).start()
        far_end.close()
        pipes[dtype].append(own_end)
    for pipe in itertools.chain(*pipes.values()):
        pipe.recv()
    agreements = [
        compare(own, np.load(f"{folder}/{own['type']}.npy"), pipes[own["type"]]) for own in timings
    ]
    return all(agreements)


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
    multiprocessing.set_start_method("spawn")
    try:
        with tempfile.TemporaryDirectory() as folder:
            if not compare_all(arguments.heddle, arguments.size, arguments.peers, folder):
                sys.exit("compare_poisson.py: the results differ")
    except (OSError, EOFError, subprocess.CalledProcessError) as error:
        for worker in multiprocessing.active_children():
            worker.kill()
        sys.exit(f"compare_poisson.py: a contender has failed: {error!r}")


if __name__ == "__main__":
    main()
