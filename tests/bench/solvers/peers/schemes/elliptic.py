"""Iterations for Poisson's equation."""

import numpy as np

from ..arrays import Array, State
from ..scheme import Scheme
from .diffusion import conduction

JACOBI_WEIGHT = 0.8 / 6


class Multigrid(Scheme):
    shown = ("u",)
    unroll = 1

    def start(self) -> State:
        return {"u": self.zeros(), "f": self.ripple(0)}

    def smoothed(self, u: Array | None, f: Array, sweeps: int) -> Array:
        """None stands for a guess of zero, whose sweep needs no stencil."""
        if u is None:
            u, sweeps = JACOBI_WEIGHT * f, sweeps - 1
        for _ in range(sweeps):
            u = self.xp.stored(u + JACOBI_WEIGHT * (f + self.xp.laplacian(u, "odd")))
        return u

    def cycle(self, u: Array | None, f: Array) -> Array:
        n = f.shape[0] // 2
        if n < 4:
            return self.smoothed(u, f, 8)
        fine = self.smoothed(u, f, 2)
        residual = f + self.xp.laplacian(fine, "odd")
        coarse_f = 0.5 * residual.reshape(n, 2, n, 2, n, 2).sum((1, 3, 5))
        coarse = self.cycle(None, self.xp.stored(coarse_f))
        corrected = fine.reshape(n, 2, n, 2, n, 2) + coarse.reshape(n, 1, n, 1, n, 1)
        return self.smoothed(corrected.reshape(f.shape), f, 2)

    def step(self, state: State) -> State:
        return state | {"u": self.cycle(state["u"], state["f"])}


class ConjugateGradients(Scheme):
    dtype = np.float64
    shown = ("x", "r")
    unroll = 1  # every field is updated in place

    def start(self) -> State:
        k, r = 1 + 0.5 * self.ripple(1), 0.1 + self.ripple(0)
        diagonal = 6 * k + 0.5 * self.xp.laplacian(k, "mirror")
        p = r / diagonal
        return {
            "k": k,
            "diagonal": diagonal,
            "x": self.zeros(),
            "r": r,
            "p": p,
            "rho": (r * p).sum(),
        }

    def step(self, state: State) -> State:
        p = state["p"]
        q = -conduction(self.xp, state["k"], p, "zero")
        alpha = state["rho"] / (p * q).sum()
        r = state["r"] - alpha * q
        z = r / state["diagonal"]
        rho = (r * z).sum()
        return state | {
            "x": state["x"] + alpha * p,
            "r": r,
            "p": z + rho / state["rho"] * p,
            "rho": rho,
        }
