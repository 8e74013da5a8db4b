"""A worker, as the process that started it sees it."""

import asyncio
import json
import os
import sys
import time
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

# Many workers share the GPU's memory and the cores.
SHARING = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TORCHINDUCTOR_COMPILE_THREADS": "1"}
TURN_SECONDS = 60


class Worker:
    def __init__(self, order: dict[str, Any], log: Path) -> None:
        self.order, self.log = order, log
        self.process: asyncio.subprocess.Process | None = None
        self.spellings: dict[str, dict[str, Any]] = {}
        self.error = ""
        self.compile_seconds = 0.0

    async def compile(self) -> None:
        start = time.time()
        await self.within(self.order["deadline"] - start, "compiling", self.start())
        self.compile_seconds = time.time() - start

    async def take_turn(self) -> dict[str, Any]:
        """The time of the fastest spelling, if any has one, and what became of each."""
        if not self.error:
            seconds = TURN_SECONDS if self.order["on_gpu"] else 10 * TURN_SECONDS
            await self.within(seconds, "running", self.time())
        times = [spelling["ms"] for spelling in self.spellings.values() if "ms" in spelling]
        return {
            "ms": min(times, default=None),
            "error": self.error,
            "spellings": self.spellings,
            "compile_seconds": self.compile_seconds,
        }

    async def stop(self) -> None:
        if self.process and self.process.returncode is None:
            self.process.kill()
            await self.process.wait()

    async def within(self, seconds: float, doing: str, work: Coroutine[Any, Any, None]) -> None:
        try:
            await asyncio.wait_for(work, seconds)
        except TimeoutError:
            self.error = f"passed the time limit while {doing}"
            await self.stop()

    async def start(self) -> None:
        with self.log.open("w") as log:
            self.process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-B", "-m", f"{__package__}.worker", json.dumps(self.order)),
                cwd=Path(__file__).resolve().parents[1],
                env=SHARING | dict(os.environ),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=log,
            )
        await self.listen()

    async def time(self) -> None:
        assert self.process and self.process.stdin
        self.process.stdin.write(b"\n")
        await self.listen()

    async def listen(self) -> None:
        """Until the worker is ready, or has ended."""
        assert self.process and self.process.stdout
        while line := await self.process.stdout.readline():
            message = json.loads(line)
            if "ready" in message:
                return
            self.spellings[message.pop("spelling")] = message
        if status := await self.process.wait():
            last_words = self.log.read_text(errors="replace").strip().rpartition("\n")[2]
            self.error = f"ended with status {status}: {last_words[:200]}"
