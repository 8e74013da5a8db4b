"""Explicit steps of equations that diffuse."""

import itertools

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

    def start(self) -> State:
        return {"c": 0.1 + 0.5 * self.ripple(0)}

    def rate(self, c: Array) -> Array:
        return self.xp.laplacian(c * c * c - c - self.xp.laplacian(c, "periodic"), "periodic")

    def step(self, state: State) -> State:
        dt, c, stored = 0.02, state["c"], self.xp.stored
        k1 = stored(self.rate(c))
        k2 = stored(self.rate(c + dt / 2 * k1))
        k3 = stored(self.rate(c + dt / 2 * k2))
        k4 = self.rate(c + dt * k3)
        return {"c": c + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)}


class Burgers(Scheme):
    shown = ("u0", "u1")

    def start(self) -> State:
        return {name: 0.5 * self.ripple(k) for k, name in enumerate(self.shown)}

    def advanced(self, u: Array, velocity: State) -> Array:
        dt, viscosity = 0.2, 0.2
        pair = self.xp.pairs(u, "odd")
        (west, east), (south, north) = pair(0, 1), pair(1, 1)
        advection = 0.5 * (velocity["u0"] * (east - west) + velocity["u1"] * (north - south))
        return u + dt * (viscosity * (west + east + south + north - 4 * u) - advection)

    def step(self, state: State) -> State:
        last = self.xp.stored({name: self.advanced(u, state) for name, u in state.items()})
        for share in (1 / 4, 2 / 3):
            last = self.xp.stored(
                {
                    name: (1 - share) * state[name] + share * self.advanced(u, last)
                    for name, u in last.items()
                }
            )
        return last
