"""Explicit steps of equations that diffuse."""

import itertools
from collections.abc import Sequence

from ..arrays import Array, Arrays, Rule, State, total
from ..scheme import LONGEST_RUN, Scheme


def conduction(xp: Arrays, k: Array, u: Array, rule: Rule) -> Array:
    """div(k grad u), cell by cell, so that no flux goes through memory."""
    k_pair, u_pair = xp.pairs(k, "mirror"), xp.pairs(u, rule)
    return 0.5 * total(
        (k + k_beside) * (u_beside - u)
        for axis in range(3)
        for k_beside, u_beside in zip(k_pair(axis, 1), u_pair(axis, 1))
    )


class Diffusion(Scheme):
    shown = ("u", "conductivity")

    def start(self) -> State:
        return {"u": 0.1 + self.ripple(0), "conductivity": 1 + 0.5 * self.ripple(1)}

    def step(self, state: State) -> State:
        u = state["u"]
        return state | {"u": u + 0.1 * conduction(self.xp, state["conductivity"], u, "mirror")}


class HeatEnergy(Scheme):
    shown = ("u",)
    series = ("energy",)

    def start(self) -> State:
        return {
            "u": 0.1 + self.ripple(0),
            "energy": self.zeros([LONGEST_RUN]),
            "n": self.first_step(),
        }

    def step(self, state: State) -> State:
        u = state["u"] + 0.1 * self.xp.laplacian(state["u"], "periodic")
        return {
            "u": u,
            "energy": self.recorded(state, "energy", (u * u).sum()),
            "n": state["n"] + 1,
        }


class Stencil27(Scheme):
    shown = ("u",)

    def start(self) -> State:
        return {"u": 0.1 + self.ripple(0)}

    def step(self, state: State) -> State:
        weights = (-128 / 30, 14 / 30, 3 / 30, 1 / 30)
        at = self.xp.around(state["u"], "zero")
        laplacian = total(
            weights[abs(x) + abs(y) + abs(z)] * at(x, y, z)
            for z, y, x in itertools.product((-1, 0, 1), repeat=3)
        )
        return {"u": state["u"] + 0.1 * laplacian}


class GrayScott(Scheme):
    shown = ("u", "v")

    def start(self) -> State:
        return {"u": 0.5 + 0.2 * self.ripple(0), "v": 0.25 + 0.2 * self.ripple(1)}

    def laplacian(self, u: Array) -> Array:
        at = self.xp.around(u, "mirror")
        sides = at(1, 0) + at(-1, 0) + at(0, 1) + at(0, -1)
        return 0.2 * sides + 0.05 * (at(1, 1) + at(-1, 1) + at(1, -1) + at(-1, -1)) - u

    def step(self, state: State) -> State:
        feed, kill = 0.055, 0.062
        u, v = state["u"], state["v"]
        reaction = u * v * v
        return {
            "u": u + (self.laplacian(u) - reaction + feed * (1 - u)),
            "v": v + (0.5 * self.laplacian(v) + reaction - (feed + kill) * v),
        }


class CahnHilliard(Scheme):
    shown = ("c",)
    squared, inputs = "c", ("c",)
    compiled_units = ("stage", "step")
    dt = 0.02

    def __init__(self, xp: Arrays, extents: Sequence[int]) -> None:
        super().__init__(xp, extents)
        self.first, self.middle = xp.as_stage(self.rate), xp.as_stage(self.rate_halfway)
        self.last = xp.as_stage(self.finished)

    def start(self) -> State:
        return {"c": 0.1 + 0.5 * self.ripple(0)}

    def rate(self, c: Array) -> Array:
        return self.xp.laplacian(c * c * c - c - self.xp.laplacian(c, "periodic"), "periodic")

    def rate_halfway(self, c: Array, k: Array) -> Array:
        return self.rate(c + self.dt / 2 * k)

    def finished(self, c: Array, k1: Array, k2: Array, k3: Array) -> Array:
        return c + self.dt / 6 * (k1 + 2 * k2 + 2 * k3 + self.rate(c + self.dt * k3))

    def step(self, state: State) -> State:
        c, stored = state["c"], self.xp.stored
        k1 = stored(self.first(c))
        k2 = stored(self.middle(c, k1))
        k3 = stored(self.middle(c, k2))
        return {"c": self.last(c, k1, k2, k3)}


class Burgers(Scheme):
    shown = ("u0", "u1")
    unroll = 1  # the last stage can overwrite the state
    compiled_units = ("stage",)  # in a whole step, Inductor stores each neighbour of a stage

    def __init__(self, xp: Arrays, extents: Sequence[int]) -> None:
        super().__init__(xp, extents)
        self.compiled_stage = xp.as_stage(self.stage)

    def start(self) -> State:
        shares = {f"share{k}": self.constant(share) for k, share in enumerate((1, 1 / 4, 2 / 3))}
        return {name: 0.5 * self.ripple(k) for k, name in enumerate(self.shown)} | shares

    def advanced(self, u: Array, velocity: list[Array]) -> Array:
        dt, viscosity = 0.2, 0.2
        pair = self.xp.pairs(u, "odd")
        (west, east), (south, north) = pair(0, 1), pair(1, 1)
        advection = 0.5 * (velocity[0] * (east - west) + velocity[1] * (north - south))
        return u + dt * (viscosity * (west + east + south + north - 4 * u) - advection)

    def stage(self, first: list[Array], last: list[Array], share: Array) -> list[Array]:
        return [(1 - share) * a + share * self.advanced(b, last) for a, b in zip(first, last)]

    def step(self, state: State) -> State:
        first = last = [state[name] for name in self.shown]
        for k in range(3):
            last = self.xp.stored(self.compiled_stage(first, last, state[f"share{k}"]))
        return state | dict(zip(self.shown, last))
