"""D3Q19 flow past a ball, with the drag of each step."""

import itertools
from collections.abc import Sequence

import numpy as np

from ..arrays import Array, State, total
from ..scheme import LONGEST_RUN, Scheme

VELOCITIES = [c for c in itertools.product((-1, 0, 1), repeat=3) if 0 in c]
WEIGHTS = [(1 / 3, 1 / 18, 1 / 36)[3 - c.count(0)] for c in VELOCITIES]
NAMES = [f"f{9 * x + 3 * y + z + 13}" for x, y, z in VELOCITIES]


def signed_total(signs: Sequence[int], terms: Sequence[Array]) -> Array:
    """A dot product that leaves out the zeros, as no compiler may."""
    kept = [term if sign > 0 else -term for sign, term in zip(signs, terms) if sign]
    return total(kept) if kept else 0


def momentum(f: Sequence[Array], axis: int) -> Array:
    return signed_total([c[axis] for c in VELOCITIES], f)


def equilibria(density: Array, u: Sequence[Array]) -> list[Array]:
    at_rest = 1 - 1.5 * total(part * part for part in u)
    along = [3 * signed_total(c, u) for c in VELOCITIES]
    return [w * density * (at_rest + cu + 0.5 * cu * cu) for w, cu in zip(WEIGHTS, along)]


class LatticeBoltzmann(Scheme):
    series = ("drag",)
    squared, inputs = "drag", NAMES

    def start(self) -> State:
        distance_squared = total(
            self.profile((np.arange(n) - n // 2) ** 2, axis) for axis, n in enumerate(self.extents)
        )
        solid = distance_squared < (self.extents[1] // 6) ** 2
        speed = self.xp.module.where(solid, 0, 0.05 + 0.02 * self.ripple(0))
        others = {"solid": solid, "drag": self.zeros([LONGEST_RUN]), "n": self.first_step()}
        return dict(zip(NAMES, equilibria(1, (speed, 0, 0)))) | others

    def step(self, state: State) -> State:
        where, solid = self.xp.module.where, state["solid"]
        arrived = [
            self.xp.around(state[name], "periodic")(-x, -y, -z)
            for name, (x, y, z) in zip(NAMES, VELOCITIES)
        ]
        density, flow = self.xp.stored(
            (total(arrived), [momentum(arrived, axis) for axis in self.axes])
        )
        targets = equilibria(density, [j / density for j in flow])
        # The list of velocities, read backwards, is that of their opposites.
        leaving = [
            where(solid, back, f + 1.2 * (target - f))
            for f, back, target in zip(arrived, arrived[::-1], targets)
        ]
        drag = self.recorded(state, "drag", where(solid, 2 * flow[0], 0).sum())
        return state | dict(zip(NAMES, leaving)) | {"drag": drag, "n": state["n"] + 1}

    def results(self, state: State) -> State:
        f = [state[name] for name in NAMES]
        return {"density": total(f), "momentum": momentum(f, 0)}
