"""Compiles one twin, says so, and waits for a line of input before it checks and times it.

Each line of output is JSON. The argument is a line of `heddle-solvers --list`, with more members.
"""

import importlib
import json
import os
import statistics
import sys
import time
import traceback
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import State
from .runner import Job, Runner
from .schemes import SCHEMES

TIMING_SECONDS = 0.3
# For the norm of an array's error over its own. Rounding alone stays far below.
TOLERANCES = {np.float32: 1e-4, np.float64: 1e-9}


def sampled(runner: Runner, state: State, steps: int) -> dict[str, Any]:
    """The cells that heddle-solvers saves."""
    arrays = {name: runner.to_numpy(state[name])[:steps] for name in runner.scheme.series}
    for name, field in runner.results(state).items():
        arrays[name] = runner.to_numpy(field[tuple(slice(0, n, n // 40 | 1) for n in field.shape)])
    return arrays


def largest_difference(found: dict[str, Any], folder: Path) -> float:
    expected = {path.stem: np.load(path).astype(np.float64) for path in folder.glob("*.npy")}
    if {k: u.shape for k, u in found.items()} != {k: u.shape for k, u in expected.items()}:
        return float("inf")
    return float(
        np.max([np.linalg.norm(found[k] - u) / np.linalg.norm(u) for k, u in expected.items()])
    )


def measure(runner: Runner, job: Job, folder: Path) -> dict[str, Any]:
    state = runner.run(runner.start(), job.checked_steps)
    outcome: dict[str, Any] = {}
    if folder.is_dir():  # otherwise Heddle failed, which its own column says
        difference = largest_difference(sampled(runner, state, job.checked_steps), folder)
        if not difference <= TOLERANCES[job.scheme.dtype]:
            return {"error": f"differs from Heddle by {difference:.2g}", "mismatch": True}
        outcome["difference"] = difference

    state = runner.run(state, job.batch_steps)
    batches: list[float] = []
    while len(batches) < 3 or (len(batches) < 9 and sum(batches) < TIMING_SECONDS):
        start = time.perf_counter()
        state = runner.run(state, job.batch_steps)
        batches.append(time.perf_counter() - start)
    return outcome | {"ms": 1e3 * statistics.median(batches) / job.batch_steps}


def described(error: Exception) -> dict[str, str]:
    traceback.print_exception(error)
    return {"error": f"{type(error).__name__}: {error}".splitlines()[0][:200]}


def main(order: dict[str, Any]) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a framework prints goes to the log

    def answer(message: dict[str, Any]) -> None:
        print(json.dumps(message), file=answers, flush=True)

    job = Job(
        SCHEMES[order["name"]],
        order["extents"],
        order["batch_steps"],
        order["checked_steps"],
        order["on_gpu"],
        order["eager"],
    )
    framework = importlib.import_module(f"{__package__}.with_{order['peer']}")
    compiled: list[Runner] = []
    longest = 0.0
    for runner in framework.runners(job):
        start = time.time()
        try:
            if compiled and runner.compiles_anew and start + 2 * longest > order["deadline"]:
                raise TimeoutError("no time was left to compile it")
            runner.compile()
            compiled.append(runner)
        except Exception as error:  # noqa: BLE001 - another spelling may still work
            answer({"spelling": runner.name} | described(error))
        longest = max(longest, time.time() - start)
    answer({"ready": True})

    if not sys.stdin.readline():
        return
    for runner in compiled:
        try:
            answer({"spelling": runner.name} | measure(runner, job, Path(order["results"])))
        except Exception as error:  # noqa: BLE001
            answer({"spelling": runner.name} | described(error))
    os._exit(0)  # the next worker waits for this one, and a framework takes seconds to close


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
