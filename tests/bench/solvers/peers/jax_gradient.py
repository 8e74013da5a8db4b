"""JAX's gradient of a twin's whole run, in each way that its users would try."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax import lax

from .arrays import Array, State
from .scheme import Scheme
from .with_jax import JaxArrays

Loop = Callable[[State], State]


@dataclass(frozen=True)
class Spelling:
    pads: bool
    stores: bool
    # Whether a step keeps only its state, and computes the rest again on the way back.
    recomputes: bool

    def __str__(self) -> str:
        words = ["padded" if self.pads else "shifted"]
        return ", ".join(words + ["barriers"] * self.stores + ["checkpoint"] * self.recomputes)


def repeated(body: Loop, times: int) -> Loop:
    return lambda state: lax.scan(lambda each, _: (body(each), None), state, length=times)[0]


class JaxGradient:
    """With `in_blocks`, it keeps a state for each block of about the root of the steps."""

    def __init__(
        self,
        twin: type[Scheme],
        extents: list[int],
        spelling: Spelling,
        steps: int,
        in_blocks: bool,
    ) -> None:
        self.scheme = twin(JaxArrays(spelling.pads, spelling.stores), extents)
        self.spelling, self.steps = spelling, steps
        divisors = (n for n in range(math.isqrt(steps), 0, -1) if steps % n == 0)
        self.block = next(divisors) if in_blocks else 0
        with self.precision():
            self.first = jax.jit(self.scheme.start).lower()
            shapes = jax.eval_shape(self.scheme.start)
            self.lowered = jax.jit(jax.value_and_grad(self.loss)).lower(*self.split(shapes))

    def precision(self) -> Any:
        return jax.enable_x64(self.scheme.dtype is np.float64)

    def split(self, state: State) -> tuple[State, State]:
        inputs = {name: state[name] for name in self.scheme.inputs}
        return inputs, {name: u for name, u in state.items() if name not in inputs}

    def loss(self, inputs: State, others: State) -> Array:
        scheme, first = self.scheme, inputs | others
        changing = [name for name, u in scheme.step(first).items() if u is not first[name]]

        def step(state: State) -> State:
            following = scheme.step(first | state)  # so that no constant is kept for each step
            return scheme.xp.stored({name: following[name] for name in changing})

        body = jax.checkpoint(step, prevent_cse=False) if self.spelling.recomputes else step
        if self.block:
            block = jax.checkpoint(repeated(body, self.block), prevent_cse=False)
            run = repeated(block, self.steps // self.block)
        else:
            run = repeated(body, self.steps)
        return (run({name: first[name] for name in changing})[scheme.squared] ** 2).sum()

    def compile(self) -> None:
        self.start, self.compiled = self.first.compile(), self.lowered.compile()
        self.bytes = self.compiled.memory_analysis().temp_size_in_bytes

    def measure(self) -> tuple[float, float, dict[str, Any]]:
        """Milliseconds a step in the faster of two runs, the loss, and samples of the gradient."""
        with self.precision():
            arguments = jax.block_until_ready(self.split(self.start()))
            seconds = []
            for _ in range(2):
                start = time.perf_counter()
                loss, gradient = jax.block_until_ready(self.compiled(*arguments))
                seconds.append(time.perf_counter() - start)
        samples = {
            name: np.asarray(u)[tuple(slice(0, n, n // 40 | 1) for n in u.shape)]
            for name, u in gradient.items()
        }
        return 1e3 * min(seconds) / self.steps, float(loss), samples
