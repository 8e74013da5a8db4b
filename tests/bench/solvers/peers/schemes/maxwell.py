"""Yee's scheme in two and three dimensions."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Array, Rule, State, span
from ..scheme import LONGEST_RUN, Scheme

COURANT = 0.5
THICKNESS = 10  # of an absorbing layer


def driven(scheme: Scheme, ez: Array, step: Array) -> Array:
    middle = [n // 2 for n in scheme.extents]
    return scheme.add_to_cell(ez, middle, scheme.xp.module.sin(0.3 * step))


class Yee(Scheme):
    shown: Sequence[str] = ("ez", "hx", "hy")
    rule: Rule = "periodic"

    def start(self) -> State:
        return {"ez": 0.1 * self.ripple(0), "hx": self.zeros(), "hy": self.zeros()}

    def step(self, state: State) -> State:
        xp, ez = self.xp, state["ez"]
        hx = state["hx"] - COURANT * xp.forward_difference(ez, 1, self.rule)
        hy = state["hy"] + COURANT * xp.forward_difference(ez, 0, self.rule)
        hx, hy = xp.stored((hx, hy))
        curl = xp.backward_difference(hy, 0, self.rule) - xp.backward_difference(hx, 1, self.rule)
        return {"ez": ez + COURANT / state.get("permittivity", 1) * curl, "hx": hx, "hy": hy}


class ProbedYee(Yee):
    series = ("probes",)

    def start(self) -> State:
        return super().start() | {"probes": self.zeros([2, LONGEST_RUN]), "n": self.first_step()}

    def step(self, state: State) -> State:
        nx, ny = self.extents
        fields = super().step(state)
        ez = self.xp.stored(driven(self, fields["ez"], state["n"]))
        sample = self.xp.module.stack([ez[ny // 2, nx // 2 + 3], ez[ny // 3, nx // 4]])
        return fields | {
            "ez": ez,
            "probes": self.recorded(state, "probes", sample),
            "n": state["n"] + 1,
        }


class SmallYee(ProbedYee):
    rule = "zero"
    unroll = 24  # enough launches for XLA to make a CUDA graph worth its while


class DesignedYee(Yee):
    rule = "zero"
    squared, inputs = "ez", ("permittivity",)

    def start(self) -> State:
        material = {"permittivity": 1.5 + 0.4 * self.ripple(1)}
        return super().start() | material | {"n": self.first_step()}

    def step(self, state: State) -> State:
        fields = super().step(state)
        ez = self.xp.stored(driven(self, fields["ez"], state["n"]))
        return state | fields | {"ez": ez, "n": state["n"] + 1}


class FourierYee(Yee):
    shown = (*Yee.shown, "re", "im")
    rule = "zero"

    def start(self) -> State:
        return super().start() | {"re": self.zeros(), "im": self.zeros(), "n": self.first_step()}

    def step(self, state: State) -> State:
        fields = super().step(state)
        ez, phase = driven(self, fields["ez"], state["n"]), 0.3 * state["n"]
        return fields | {
            "ez": ez,
            "re": state["re"] + ez * self.xp.module.cos(phase),
            "im": state["im"] - ez * self.xp.module.sin(phase),
            "n": state["n"] + 1,
        }


class Maxwell(Scheme):
    shown = ("e0", "e1", "e2", "h0", "h1", "h2")
    unroll = 1  # every field is updated in place

    def start(self) -> State:
        state = {"n": self.first_step()}
        for k in range(3):
            state |= {f"e{k}": 0.1 * self.ripple(k), f"h{k}": self.zeros()}
        for field, axis, side in itertools.product("eh", range(3), ("low", "high")):
            place = np.arange(THICKNESS) + (0.5 if field == "h" else 0)
            depth = THICKNESS - place if side == "low" else place
            state[f"decay {field} {axis} {side}"] = self.profile(
                np.exp(-1.6 * (depth / THICKNESS) ** 3), axis
            )
            slab = [THICKNESS if k == axis else n for k, n in enumerate(self.extents)]
            for target in {0, 1, 2} - {axis}:
                state[f"psi {field}{target} {axis} {side}"] = self.zeros(slab)
        return state

    def advance(
        self, state: State, field: str, factor: float, slope: Callable[[int, int], Array]
    ) -> State:
        """What changes when `field` gains the curl whose terms are slope(component, axis)."""
        changed = {}
        for i in range(3):
            j, k = (i + 1) % 3, (i + 2) % 3
            u = state[f"{field}{i}"] + factor * (slope(k, j) - slope(j, k))
            for source, axis, sign in ((k, j, 1), (j, k, -1)):
                for side, first in (("low", 0), ("high", self.extents[axis] - THICKNESS)):
                    name, decay = (
                        f"psi {field}{i} {axis} {side}",
                        state[f"decay {field} {axis} {side}"],
                    )
                    within = slope(source, axis)[span(axis, first, first + THICKNESS)]
                    changed[name] = decay * state[name] + (decay - 1) * within
                    corner = [first if a == axis else 0 for a in range(3)]
                    u = self.xp.add_within(u, corner, sign * factor * changed[name])
            changed[f"{field}{i}"] = u
        return changed

    def step(self, state: State) -> State:
        xp = self.xp
        h = xp.stored(
            self.advance(
                state,
                "h",
                -COURANT,
                lambda k, axis: xp.forward_difference(state[f"e{k}"], axis, "zero"),
            )
        )
        e = self.advance(
            state, "e", COURANT, lambda k, axis: xp.backward_difference(h[f"h{k}"], axis, "zero")
        )
        return state | h | e | {"e2": driven(self, e["e2"], state["n"]), "n": state["n"] + 1}
