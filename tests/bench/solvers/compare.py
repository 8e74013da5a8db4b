#!/usr/bin/env python3
"""Times the solvers in Heddle, JAX and PyTorch, and fails if their results differ.

All are compiled side by side, and then timed in turn while the others sleep. Options that are not
listed here, such as --size and --tuned, go to heddle-solvers.
"""

import argparse
import asyncio
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from comparison_table import PEERS, Table
from peers.process import Worker

SLOWEST_TO_COMPILE = (
    "euler3d",
    "multigrid",
    "euler2d",
    "maxwell3d",
    "muscl_hllc",
    "lattice_boltzmann",
    "cahn_hilliard",
)
Solver = dict[str, Any]  # a line of `heddle-solvers --list`


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--heddle", required=True, type=Path, metavar="PATH", help="the heddle-solvers program")
    add("--only", nargs="+", default=[], metavar="NAME", help="the solvers (default: all)")
    add("--json", type=Path, default=Path("output/solvers.json"), help="default: %(default)s")
    choice = parser.add_mutually_exclusive_group().add_argument
    choice("--peers", nargs="+", choices=list(PEERS), default=list(PEERS), help="default: both")
    choice("--skip-peers", action="store_true", help="run Heddle alone")
    choice("--peers-from", type=Path, metavar="JSON", help="take their times from an earlier run")
    add("--eager", action="store_true", help="no torch.compile, to check results quickly")
    add(
        "--jobs",
        type=int,
        default=len(os.sched_getaffinity(0)),
        help="compilers at once (default: the cores)",
    )
    add(
        "--compile-limit",
        type=float,
        metavar="SECONDS",
        help="for all together (default: 4000 / jobs)",
    )
    add("--logs", type=Path, metavar="DIR", help="keep what the workers print")
    arguments, rest = parser.parse_known_args()
    arguments.command = [str(arguments.heddle.resolve()), *rest]
    if arguments.skip_peers or arguments.peers_from:
        arguments.peers = []
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    for peer in arguments.peers:
        if importlib.util.find_spec(peer) is None:
            parser.error(f"{peer} is missing: install it with pip, or pass --skip-peers")
    return arguments


def list_solvers(command: list[str], names: list[str]) -> list[Solver]:
    listing = subprocess.run([*command, "--list", *names], stdout=subprocess.PIPE, check=True)
    return [json.loads(line) for line in listing.stdout.splitlines()]


def earlier_outcomes(path: Path, solvers: list[Solver]) -> dict[str, dict[str, Any]]:
    rows = {row["name"]: row for row in json.loads(path.read_text(encoding="utf-8"))["solvers"]}
    outcomes = {}
    for solver in solvers:
        if row := rows.get(solver["name"]):
            if row["extents"] != solver["extents"]:
                sys.exit(f"compare.py: {path} has {solver['name']} at another size")
            outcomes[solver["name"]] = {peer: row[peer] for peer in PEERS if peer in row}
    return outcomes


async def build_kernels(command: list[str], name: str, deadline: float) -> None:
    """Whatever goes wrong here is met again, and reported, when the solver is timed."""
    process = await asyncio.create_subprocess_exec(
        *command, "--build-only", name, stderr=subprocess.DEVNULL
    )
    try:
        await asyncio.wait_for(process.wait(), deadline - time.time())
    except TimeoutError:
        process.kill()
        await process.wait()


async def side_by_side(tasks: list[tuple[str, Callable[[], Awaitable[None]]]], jobs: int) -> None:
    rank = {name: k for k, name in enumerate(SLOWEST_TO_COMPILE)}
    waiting = iter(sorted(tasks, key=lambda task: rank.get(task[0], len(rank))))

    async def work() -> None:
        for _, task in waiting:
            await task()

    await asyncio.gather(*(work() for _ in range(jobs)))


def time_heddle(command: list[str], names: list[str], scratch: Path) -> dict[str, Any]:
    path = scratch / "heddle.json"
    saving = ["--json", str(path), "--save", str(scratch)]
    status = subprocess.run([*command, *saving, *names], check=False).returncode
    report = json.loads(path.read_text(encoding="utf-8"))
    if status not in (0, 1):
        report["failures"].append({"workload": "", "reason": f"ended with status {status}"})
    return report


def heddle_outcome(report: dict[str, Any], name: str) -> dict[str, Any]:
    times = [row["heddle"] / 1e3 for row in report["results"] if row["name"] == name]
    reasons = [one["reason"] for one in report["failures"] if one["workload"] in (name, "")]
    return {"ms": times[0], "error": ""} if times else {"ms": None, "error": "; ".join(reasons)}


async def compare(arguments: argparse.Namespace, scratch: Path) -> bool:
    start = time.time()
    deadline = start + (arguments.compile_limit or 4000 / arguments.jobs)
    solvers = list_solvers(arguments.command, arguments.only)
    compared = [solver for solver in solvers if solver["has_peers"]]
    earlier = earlier_outcomes(arguments.peers_from, compared) if arguments.peers_from else {}
    logs = arguments.logs or scratch
    for folder in (logs, arguments.json.parent):
        folder.mkdir(parents=True, exist_ok=True)

    tasks: list[tuple[str, Callable[[], Awaitable[None]]]] = []
    workers: dict[tuple[str, str], Worker] = {}
    for solver in solvers:
        name = solver["name"]
        tasks.append((name, partial(build_kernels, arguments.command, name, deadline)))
        for peer in arguments.peers * solver["has_peers"]:
            order = {
                "peer": peer,
                "eager": arguments.eager,
                "deadline": deadline,
                "results": str(scratch / name),
            }
            workers[name, peer] = Worker(solver | order, logs / f"{name}.{peer}.log")
            tasks.append((name, workers[name, peer].compile))
    try:
        await side_by_side(tasks, arguments.jobs)
        print(f"Compiled in {time.time() - start:.0f} s, so first results come from the cache.\n")
        report = time_heddle(arguments.command, arguments.only, scratch)
        table = Table(report, arguments.peers_from, arguments.json)
        for solver in compared:
            name = solver["name"]
            outcomes = {"heddle": heddle_outcome(report, name)} | earlier.get(name, {})
            for peer in arguments.peers:
                outcomes[peer] = await workers[name, peer].take_turn()
            table.add(solver, outcomes)
        table.finish()
        return not table.has_failures
    finally:
        for worker in workers.values():
            await worker.stop()


def main() -> None:
    arguments = parse_arguments()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    try:
        with tempfile.TemporaryDirectory() as scratch:
            sys.exit(0 if asyncio.run(compare(arguments, Path(scratch))) else 1)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"compare.py: {error}")


if __name__ == "__main__":
    main()
