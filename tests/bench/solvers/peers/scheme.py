"""The twin of one solver, written once for both frameworks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from .arrays import Array, Arrays, State

LONGEST_RUN = 2000  # the length of each series and wavelet


class Scheme(ABC):
    dtype: Any = np.float32
    shown: Sequence[str]  # the fields to compare
    series: Sequence[str] = ()
    # For a gradient: the array whose squares add up to the loss, and the inputs.
    squared: str
    inputs: Sequence[str]
    # Steps in the body of JAX's loop. With one, a stencil's result is copied back in every step.
    unroll = 2
    # What to give torch.compile, each in turn: the "step", or each "stage" that the scheme marks.
    compiled_units: Sequence[str] = ("step",)

    def __init__(self, xp: Arrays, extents: Sequence[int]) -> None:
        self.xp = xp
        self.extents = [n for n in extents if n > 1]
        self.axes = range(len(self.extents))

    @abstractmethod
    def start(self) -> State: ...

    @abstractmethod
    def step(self, state: State) -> State: ...

    def results(self, state: State) -> State:
        return {name: state[name] for name in self.shown}

    def constant(self, values: Any) -> Array:
        return self.xp.array(np.asarray(values, self.dtype))

    def profile(self, values: Any, axis: int) -> Array:
        return self.constant(np.reshape(values, (-1, *[1] * axis)))

    def zeros(self, extents: Sequence[int] = ()) -> Array:
        cells = self.constant(0)
        for axis, n in enumerate(extents or self.extents):
            cells = cells + self.profile(np.zeros(n), axis)
        return cells

    def ripple(self, mode: int) -> Array:
        product = self.constant(1)
        for axis, n in enumerate(self.extents):
            period = 43 + 12 * axis + 6 * mode
            angle = 6 * np.pi / period * ((np.arange(n) + mode) % period)
            product = product * self.profile(np.cos(angle), axis)
        return product

    def first_step(self) -> Array:
        return self.xp.array(np.zeros((), np.int32))

    def recorded(self, state: State, name: str, sample: Array) -> Array:
        return self.xp.put(state[name], state["n"] % LONGEST_RUN, sample)

    def add_to_cell(self, u: Array, cell: Sequence[int], value: Array) -> Array:
        return self.xp.add_within(u, cell, value.reshape([1] * u.ndim))
