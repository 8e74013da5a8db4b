"""Acoustic and elastic waves."""

import numpy as np

from ..arrays import Array, State, total
from ..scheme import LONGEST_RUN, Scheme

EIGHTH_ORDER = (-205 / 72, 8 / 5, -1 / 5, 8 / 315, -1 / 560)


class Acoustic(Scheme):
    shown = ("u",)
    series = ("traces",)
    squared, inputs = "traces", ("courant_squared",)

    def start(self) -> State:
        depths = [
            np.maximum(1 - np.minimum(np.arange(n), np.arange(n)[::-1]) / (n / 8), 0)
            for n in self.extents
        ]
        square = (0.25 * (np.arange(LONGEST_RUN) - 10)) ** 2
        return {
            "u": 0.1 * self.ripple(0),
            "previous": 0.1 * self.ripple(0),
            "courant_squared": 0.1 + 0.03 * self.ripple(1),
            "damping": 0.1 * total(self.profile(d * d, axis) for axis, d in enumerate(depths)),
            "wavelet": self.constant((1 - 2 * square) * np.exp(-square)),
            "traces": self.zeros([self.extents[0], LONGEST_RUN]),
            "n": self.first_step(),
        }

    def step(self, state: State) -> State:
        u, damping = state["u"], state["damping"]
        pair = self.xp.pairs(u, "zero", 4)
        laplacian = 3 * EIGHTH_ORDER[0] * u + total(
            EIGHTH_ORDER[cells] * total(total(pair(axis, cells)) for axis in self.axes)
            for cells in range(1, 5)
        )
        undamped = 2 * u - (1 - damping) * state["previous"] + state["courant_squared"] * laplacian
        x, y, z = self.extents[0] // 2, self.extents[1] // 2, self.extents[2] // 4
        pulse = self.xp.take(state["wavelet"], state["n"] % LONGEST_RUN)
        following = self.xp.stored(self.add_to_cell(undamped / (1 + damping), (x, y, z), pulse))
        return state | {
            "u": following,
            "previous": u,
            "traces": self.recorded(state, "traces", following[z - 2, y]),
            "n": state["n"] + 1,
        }


class Elastic(Scheme):
    shown = tuple(f"{name}{k}" for name in ("v", "normal", "shear") for k in range(3))
    unroll = 1  # every field is updated in place

    def start(self) -> State:
        stresses = {name: self.zeros() for name in self.shown[3:]}
        return stresses | {f"v{k}": 0.1 * self.ripple(k) for k in range(3)}

    def forward(self, u: Array, axis: int) -> Array:
        return self.xp.forward_difference(u, axis, "zero")

    def backward(self, u: Array, axis: int) -> Array:
        return self.xp.backward_difference(u, axis, "zero")

    def step(self, state: State) -> State:
        dt, lame, mu = 0.25, 1.5, 0.75
        cycles = ((0, 1, 2), (1, 2, 0), (2, 0, 1))
        normal, shear = ([state[f"{name}{k}"] for k in range(3)] for name in ("normal", "shear"))
        forces = [
            self.forward(normal[i], i) + self.backward(shear[k], j) + self.backward(shear[j], k)
            for i, j, k in cycles
        ]
        v = self.xp.stored([state[f"v{i}"] + dt * forces[i] for i in range(3)])
        stretch = [self.backward(v[i], i) for i in range(3)]
        dilation = total(stretch)
        following = {}
        for i, j, k in cycles:
            following[f"v{i}"] = v[i]
            following[f"normal{i}"] = normal[i] + dt * (lame * dilation + 2 * mu * stretch[i])
            following[f"shear{i}"] = shear[i] + dt * mu * (
                self.forward(v[j], k) + self.forward(v[k], j)
            )
        return following
