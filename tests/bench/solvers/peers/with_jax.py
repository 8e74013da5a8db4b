"""JAX: a loop of fixed length under jit, with donated buffers."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from .arrays import Array, Arrays, Rule, State, size, span
from .runner import Job, Runner


class JaxArrays(Arrays):
    module = jnp

    def __init__(self, pads: bool, stores: bool) -> None:
        self.pads, self.stores = pads, stores

    def array(self, values: Any) -> Array:
        return lax.optimization_barrier(jnp.asarray(values))  # or XLA folds whole grids, slowly

    def window(self, u: Array, axis: int, start: int, stop: int, rule: Rule) -> Array:
        n, dimension = size(u, axis), u.ndim - 1 - axis
        if rule == "zero":
            edges = [(-start, stop - n, 0) if d == dimension else (0, 0, 0) for d in range(u.ndim)]
            return lax.pad(u, jnp.zeros((), u.dtype), edges)

        def ghosts(first: int, end: int) -> Array:
            if rule == "periodic":
                return u[span(axis, first % n, first % n + end - first)]
            face = 0 if first < 0 else n
            image = jnp.flip(u[span(axis, 2 * face - end, 2 * face - first)], dimension)
            return image if rule == "mirror" else -image

        below = [ghosts(start, 0)] if start < 0 else []
        above = [ghosts(n, stop)] if stop > n else []
        return jnp.concatenate([*below, u[span(axis, max(start, 0), stop)], *above], dimension)

    def add_within(self, u: Array, corner: Sequence[int], box: Array) -> Array:
        first = corner[::-1]
        if self.pads:
            return u + jnp.pad(
                box, [(at, n - at - m) for at, n, m in zip(first, u.shape, box.shape)]
            )
        return lax.dynamic_update_slice(u, lax.dynamic_slice(u, first, box.shape) + box, first)

    def put(self, series: Array, slot: Array, sample: Array) -> Array:
        return lax.dynamic_update_index_in_dim(series, sample, slot, 0)

    def take(self, table: Array, slot: Array) -> Array:
        return lax.dynamic_index_in_dim(table, slot, keepdims=False)

    def stored(self, arrays: Any) -> Any:
        return lax.optimization_barrier(arrays) if self.stores else arrays


class JaxRunner(Runner):
    def __init__(self, job: Job, pads: bool, stores: bool) -> None:
        self.name = ("padded" if pads else "shifted") + (", with barriers" if stores else "")
        self.scheme = job.scheme(JaxArrays(pads, stores), job.extents)
        self.shapes = jax.eval_shape(self.scheme.start)
        # One loop serves the check and the timing, unless its calls would be too short for that.
        self.shortest = math.gcd(job.checked_steps, job.batch_steps)
        lengths = [self.shortest] + [job.batch_steps] * (job.batch_steps > 16 * self.shortest)
        self.lowered = {steps: self.lower(steps) for steps in lengths}

    def lower(self, steps: int) -> Any:
        scheme = self.scheme

        def body(state: State, _: None) -> tuple[State, None]:
            following = scheme.step(state)
            changed = {name: u for name, u in following.items() if u is not state[name]}
            return following | scheme.xp.stored(changed), None

        def loop(state: State) -> State:
            return lax.scan(body, state, length=steps, unroll=scheme.unroll)[0]

        return jax.jit(loop, donate_argnums=0).lower(self.shapes)

    def compile(self) -> None:
        self.loops = {steps: loop.compile() for steps, loop in self.lowered.items()}
        self.compiled_start = jax.jit(self.scheme.start).lower().compile()
        self.compiled_results = jax.jit(self.scheme.results).lower(self.shapes).compile()

    def start(self) -> State:
        return self.compiled_start()

    def run(self, state: State, steps: int) -> State:
        length = steps if steps in self.loops else self.shortest
        for _ in range(steps // length):
            state = self.loops[length](state)
        return jax.block_until_ready(state)

    def results(self, state: State) -> State:
        return self.compiled_results(state)

    def to_numpy(self, array: Array) -> Any:
        return np.asarray(array)


def runners(job: Job) -> Iterator[Runner]:
    jax.config.update("jax_platforms", "cuda" if job.on_gpu else "cpu")
    jax.config.update("jax_enable_x64", job.scheme.dtype is np.float64)
    seen = set()
    for stores, pads in itertools.product((True, False), repeat=2):
        runner = JaxRunner(job, pads, stores)
        text = runner.lowered[runner.shortest].as_text()
        if text not in seen:  # a choice may make no difference to a scheme
            seen.add(text)
            yield runner
