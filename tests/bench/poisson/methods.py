"""Direct solves of Poisson's equation in a cube between mirrors, for JAX and PyTorch alike."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

Array = Any
Pair = tuple[Array, Array]  # the real and imaginary parts


def along(axis: int, line: Array) -> Array:
    return line.reshape([-1 if each == axis else 1 for each in range(3)])


def times(a: Pair, b: Pair) -> Pair:
    return a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]


class Cube:
    """The pieces of the solves. `array` takes NumPy's values to the device."""

    def __init__(self, xp: Any, array: Callable[[Any], Array], n: int, dtype: str) -> None:
        self.xp, self.n, self.half = xp, n, n // 2 + 1
        k = np.arange(n)
        angle = np.pi * k / (2 * n)
        self.cos, self.sin = array(np.cos(angle).astype(dtype)), array(np.sin(angle).astype(dtype))
        self.own = array((4 * np.sin(angle) ** 2).astype(dtype))
        self.opposite = array((4 * np.cos(angle) ** 2).astype(dtype))
        modes = np.cos(np.outer(angle, 2 * k + 1)) * np.sqrt(np.where(k == 0, 1, 2) / n)[:, None]
        self.modes = array(modes.astype(dtype))
        order = np.concatenate([k[::2], k[1::2][::-1]])
        self.order, self.back = array(order), array(np.argsort(order))
        self.negative = array(-k % n)

    def gain(self, *eigenvalues: Array) -> Array:
        total = sum(along(axis, line) for axis, line in enumerate(eigenvalues))
        return self.xp.where(total > 0, -1 / total, 0)

    def by_matrices(self, b: Array) -> Array:
        def transformed(u: Array, matrix: Array) -> Array:
            u = matrix @ (u @ matrix.T)
            return (matrix @ u.reshape(self.n, -1)).reshape(u.shape)

        waves = transformed(b, self.modes) * self.gain(self.own, self.own, self.own)
        return transformed(waves, self.modes.T)

    def reordered(self, u: Array) -> Array:
        """The even cells and then the odd ones backwards, after Makhoul."""
        return u[along(0, self.order), along(1, self.order), along(2, self.order)]

    def restored(self, u: Array) -> Array:
        return u[along(0, self.back), along(1, self.back), along(2, self.back)]

    def negated(self, u: Array, axes: tuple[int, ...]) -> Array:
        for axis in axes:
            u = u[self.negative] if axis == 0 else u[:, self.negative]
        return u

    def divided(self, re: Array, im: Array) -> Pair:
        """From the real transform of the reordered source to that of the solution, in one pass.

        Four opposite waves give eight cosine waves, which are divided and put together again.
        """
        half, both = self.half, list(itertools.product((0, 1), repeat=2))

        def turn(flip_0: int, flip_1: int) -> Pair:
            first = along(0, self.cos), along(0, self.sin) * (2 * flip_0 - 1)
            second = along(1, self.cos), along(1, self.sin) * (2 * flip_1 - 1)
            return times(times(first, second), (self.cos[:half], -self.sin[:half]))

        turned = {}
        for flips in both:
            axes = tuple(axis for axis in (0, 1) if flips[axis])
            turned[flips] = times(turn(*flips), (self.negated(re, axes), self.negated(im, axes)))
        total = [0, 0]
        for odd_0, odd_1 in both:
            lines = [self.opposite if odd else self.own for odd in (odd_0, odd_1)]
            for part in (0, 1):
                wave = sum((-1) ** (odd_0 * a + odd_1 * b) * turned[a, b][part] for a, b in both)
                last = self.opposite if (odd_0 + odd_1 + part) % 2 else self.own
                total[part] = total[part] + wave * self.gain(*lines, last[:half])
        cos, sin = turn(0, 0)
        scale = 0.25 / self.n**3
        return times((cos * scale, -sin * scale), (total[0], total[1]))

    def hartley(self, re: Array, im: Array) -> Array:
        """With it a forward transform serves as the inverse, which would copy its input."""
        rest = self.negated(re + im, (0, 1))[:, :, self.negative[self.half :]]
        return self.xp.concatenate([re - im, rest], axis=2)


class SlicedCube(Cube):
    """It moves cells by slices and flips, and not by subscripts. Its length is even."""

    def part(self, u: Array, axis: int, cells: slice) -> Array:
        return u[(slice(None),) * axis + (cells,)]

    def reordered(self, u: Array) -> Array:
        for axis in range(3):
            even, odd = (self.part(u, axis, slice(first, None, 2)) for first in (0, 1))
            u = self.xp.concatenate([even, self.xp.flip(odd, (axis,))], axis=axis)
        return u

    def restored(self, u: Array) -> Array:
        for axis in range(3):
            even = self.part(u, axis, slice(self.n // 2))
            odd = self.xp.flip(self.part(u, axis, slice(self.n // 2, None)), (axis,))
            u = self.xp.stack([even, odd], axis + 1).reshape(u.shape)
        return u

    def negated(self, u: Array, axes: tuple[int, ...]) -> Array:
        return self.xp.roll(self.xp.flip(u, axes), (1,) * len(axes), axes) if axes else u

    def hartley(self, re: Array, im: Array) -> Array:
        rest = self.xp.flip(self.negated(re + im, (0, 1))[:, :, 1:-1], (2,))
        return self.xp.concatenate([re - im, rest], axis=2)
