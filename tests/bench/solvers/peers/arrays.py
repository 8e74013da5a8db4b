"""What a scheme needs of a framework. Axis 0 is x, as in Heddle, and so an array's last."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Literal

Array = Any
State = dict[str, Array]
# Beyond a face: the far side, 0, the mirror image, or its negative.
Rule = Literal["periodic", "zero", "mirror", "odd"]


def size(u: Array, axis: int) -> int:
    return u.shape[-1 - axis]


def span(axis: int, start: int, stop: int) -> tuple[Any, ...]:
    return (..., slice(start, stop), *[slice(None)] * axis)


def total(terms: Any) -> Array:
    """Like sum, but with no 0 to add."""
    first, *others = terms
    return sum(others, first)


class Arrays(ABC):
    module: Any  # for the functions that both frameworks spell alike
    pads = False  # whether to pad an array once and slice it, or to shift it for each neighbour

    @abstractmethod
    def array(self, values: Any) -> Array:
        """A NumPy array's values and type, on the device."""

    @abstractmethod
    def window(self, u: Array, axis: int, start: int, stop: int, rule: Rule) -> Array:
        """The cells from start to stop, either of which may lie beyond its face."""

    @abstractmethod
    def add_within(self, u: Array, corner: Sequence[int], box: Array) -> Array:
        """u with a smaller array added, whose corner is (x, y, ...)."""

    @abstractmethod
    def put(self, series: Array, slot: Array, sample: Array) -> Array:
        """series with the sample in that slot. It may change series."""

    @abstractmethod
    def take(self, table: Array, slot: Array) -> Array: ...

    def stored(self, arrays: Any) -> Any:
        """Marks arrays that may be better kept in memory than computed again."""
        return arrays

    def as_stage(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Marks a part of a step that may be compiled on its own."""
        return function

    def shift(self, u: Array, axis: int, cells: int, rule: Rule) -> Array:
        return self.window(u, axis, cells, size(u, axis) + cells, rule) if cells else u

    def around(self, u: Array, rule: Rule, reach: int = 1) -> Callable[..., Array]:
        """A function from offsets (dx, dy, ...) to the neighbours there."""
        whole = u
        if self.pads:
            for axis in range(u.ndim):
                whole = self.window(whole, axis, -reach, size(u, axis) + reach, rule)

        def at(*offsets: int) -> Array:
            cells = whole
            for axis, offset in itertools.zip_longest(range(u.ndim), offsets, fillvalue=0):
                if self.pads:
                    cells = cells[span(axis, reach + offset, reach + offset + size(u, axis))]
                else:
                    cells = self.shift(cells, axis, offset, rule)
            return cells

        return at

    def pairs(self, u: Array, rule: Rule, reach: int = 1) -> Callable[[int, int], list[Array]]:
        """A function from an axis and a distance to the neighbours below and above."""
        at = self.around(u, rule, reach)
        return lambda axis, cells: [at(*[0] * axis, side * cells) for side in (-1, 1)]

    def laplacian(self, u: Array, rule: Rule) -> Array:
        pair = self.pairs(u, rule)
        return total(total(pair(axis, 1)) for axis in range(u.ndim)) - 2 * u.ndim * u

    def forward_difference(self, u: Array, axis: int, rule: Rule) -> Array:
        return self.shift(u, axis, 1, rule) - u

    def backward_difference(self, u: Array, axis: int, rule: Rule) -> Array:
        return u - self.shift(u, axis, -1, rule)

    def beside_faces(self, u: Array, axis: int, rule: Rule, reach: int) -> list[Array]:
        """The `reach` cells on each side of every face, so that each flux is computed once."""
        n = size(u, axis)
        if self.pads:
            whole = self.window(u, axis, -reach, n + reach, rule)
            return [whole[span(axis, k, k + n + 1)] for k in range(2 * reach)]
        faces = n if rule == "periodic" else n + 1
        return [self.window(u, axis, k, k + faces, rule) for k in range(-reach, reach)]

    def outflow(self, flux: Array, axis: int, cells: int) -> Array:
        """The difference across each cell of what was computed from beside_faces."""
        if size(flux, axis) == cells:
            return self.forward_difference(flux, axis, "periodic")
        return flux[span(axis, 1, cells + 1)] - flux[span(axis, 0, cells)]
