"""Conservation laws, with a flux for each face."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from ..arrays import Array, Arrays, Rule, State, total
from ..scheme import Scheme

Vector = Sequence[Array]
GAMMA = 1.4
GRAVITY = 9.81


class FiniteVolumes(Scheme):
    reach = 1
    means: Sequence[float]

    def __init__(self, xp: Arrays, extents: Sequence[int]) -> None:
        super().__init__(xp, extents)
        self.shown = [f"q{k}" for k in range(len(self.means))]

    @abstractmethod
    def flux(self, q: Vector, axis: int) -> Vector: ...

    @abstractmethod
    def sound_speed(self, q: Vector) -> Array: ...

    def rule(self, component: int, axis: int) -> Rule:
        return "odd" if component == 1 + axis else "mirror"

    def reconstruct(self, cells: Vector) -> Vector:
        """The values on the two sides of a face, from the cells beside it."""
        return cells

    def fastest_wave(self, q: Vector, axis: int) -> Array:
        return abs(q[1 + axis] / q[0]) + self.sound_speed(q)

    def face_flux(self, left: Vector, right: Vector, axis: int) -> Vector:
        speed = self.xp.module.maximum(
            self.fastest_wave(left, axis), self.fastest_wave(right, axis)
        )
        sides = zip(self.flux(left, axis), self.flux(right, axis), left, right)
        return [0.5 * (f + g - speed * (b - a)) for f, g, a, b in sides]

    def advanced(self, q: Vector, dt: Array) -> Vector:
        outflows = []
        for axis, cells in enumerate(self.extents):
            sides = [
                self.reconstruct(self.xp.beside_faces(u, axis, self.rule(k, axis), self.reach))
                for k, u in enumerate(q)
            ]
            flux = self.face_flux([side[0] for side in sides], [side[1] for side in sides], axis)
            outflows.append([self.xp.outflow(f, axis, cells) for f in self.xp.stored(flux)])
        return [u - dt * total(out[k] for out in outflows) for k, u in enumerate(q)]

    def start(self) -> State:
        return {f"q{k}": mean + 0.2 * self.ripple(k) for k, mean in enumerate(self.means)}


class ShallowWater(FiniteVolumes):
    dtype = np.float64
    means = (1, 0, 0)
    squared, inputs = "q0", ("q0", "q1", "q2")

    def sound_speed(self, q: Vector) -> Array:
        return self.xp.module.sqrt(GRAVITY * q[0])

    def flux(self, q: Vector, axis: int) -> Vector:
        speed = q[1 + axis] / q[0]
        f = [speed * u for u in q]
        f[1 + axis] = f[1 + axis] + 0.5 * GRAVITY * q[0] * q[0]
        return f

    def step(self, state: State) -> State:
        return dict(zip(self.shown, self.advanced([state[name] for name in self.shown], 0.08)))


class Gas(FiniteVolumes):
    """An ideal gas, with strong-stability-preserving Runge-Kutta stages."""

    unroll = 1  # the last stage can overwrite the state
    compiled_units = ("stage",)  # a whole step would take minutes
    stage_shares: Sequence[float]

    def __init__(self, xp: Arrays, extents: Sequence[int]) -> None:
        self.means = (1, *[0 for n in extents if n > 1], 2.5)
        super().__init__(xp, extents)
        self.compiled_stage = xp.as_stage(self.stage)

    @abstractmethod
    def time_step(self, q: Vector) -> Array: ...

    def pressure(self, q: Vector) -> Array:
        return (GAMMA - 1) * (q[-1] - 0.5 * total(m * m for m in q[1:-1]) / q[0])

    def sound_speed(self, q: Vector) -> Array:
        return self.xp.module.sqrt(GAMMA * self.pressure(q) / q[0])

    def flux(self, q: Vector, axis: int) -> Vector:
        speed, pressure = q[1 + axis] / q[0], self.pressure(q)
        f = [speed * u for u in q]
        f[1 + axis] = f[1 + axis] + pressure
        f[-1] = f[-1] + pressure * speed
        return f

    def stage(self, q: Vector, last: Vector, share: Array, dt: Array) -> Vector:
        return [(1 - share) * a + share * b for a, b in zip(q, self.advanced(last, dt))]

    def start(self) -> State:
        shares = {f"share{k}": self.constant(share) for k, share in enumerate(self.stage_shares)}
        return super().start() | shares

    def step(self, state: State) -> State:
        q = last = [state[name] for name in self.shown]
        dt = self.time_step(q)
        for k in range(len(self.stage_shares)):
            last = self.xp.stored(self.compiled_stage(q, last, state[f"share{k}"], dt))
        return state | dict(zip(self.shown, last))


def weno5(a: Array, b: Array, c: Array, d: Array, e: Array) -> Array:
    rough0 = 13 / 12 * (a - 2 * b + c) ** 2 + 0.25 * (a - 4 * b + 3 * c) ** 2
    rough1 = 13 / 12 * (b - 2 * c + d) ** 2 + 0.25 * (b - d) ** 2
    rough2 = 13 / 12 * (c - 2 * d + e) ** 2 + 0.25 * (3 * c - 4 * d + e) ** 2
    w0, w1, w2 = 0.1 / (1e-6 + rough0) ** 2, 0.6 / (1e-6 + rough1) ** 2, 0.3 / (1e-6 + rough2) ** 2
    blend = w0 * (2 * a - 7 * b + 11 * c) + w1 * (5 * c - b + 2 * d) + w2 * (2 * c + 5 * d - e)
    return blend / (6 * (w0 + w1 + w2))


class Euler(Gas):
    reach = 3
    stage_shares = (1, 1 / 4, 2 / 3)

    def __init__(self, xp: Arrays, extents: Sequence[int]) -> None:
        super().__init__(xp, extents)
        self.compiled_limit = xp.as_stage(self.courant_limit)

    def rule(self, component: int, axis: int) -> Rule:
        return "periodic"

    def reconstruct(self, cells: Vector) -> Vector:
        return weno5(*cells[:5]), weno5(*cells[:0:-1])

    def courant_limit(self, q: Vector) -> Array:
        return 0.8 / total(self.fastest_wave(q, axis) for axis in self.axes).max()

    def time_step(self, q: Vector) -> Array:
        return self.compiled_limit(q)


class MusclHllc(Gas):
    reach = 2
    stage_shares = (1, 1 / 2)

    def time_step(self, q: Vector) -> Array:
        return 0.15

    def minmod(self, a: Array, b: Array) -> Array:
        where = self.xp.module.where
        return where(a * b > 0, where(abs(a) < abs(b), a, b), 0)

    def reconstruct(self, cells: Vector) -> Vector:
        a, b, c, d = cells
        jump = c - b
        return b + 0.5 * self.minmod(b - a, jump), c - 0.5 * self.minmod(jump, d - c)

    def side_flux(
        self, q: Vector, wave: Array, contact: Array, outside: Array, axis: int
    ) -> Vector:
        speed = q[1 + axis] / q[0]
        mass = q[0] * (wave - speed)
        star = [u / q[0] for u in q]
        star[1 + axis] = contact
        star[-1] = star[-1] + (contact - speed) * (contact + self.pressure(q) / mass)
        density = mass / (wave - contact)
        return [
            self.xp.module.where(outside, f, f + wave * (density * s - u))
            for f, s, u in zip(self.flux(q, axis), star, q)
        ]

    def face_flux(self, left: Vector, right: Vector, axis: int) -> Vector:
        module = self.xp.module
        u_left, u_right = left[1 + axis] / left[0], right[1 + axis] / right[0]
        c_left, c_right = self.sound_speed(left), self.sound_speed(right)
        s_left = module.minimum(u_left - c_left, u_right - c_right)
        s_right = module.maximum(u_left + c_left, u_right + c_right)
        m_left, m_right = left[0] * (s_left - u_left), right[0] * (s_right - u_right)
        jump = self.pressure(right) - self.pressure(left)
        contact = (jump + m_left * u_left - m_right * u_right) / (m_left - m_right)
        from_left = self.side_flux(left, s_left, contact, s_left >= 0, axis)
        from_right = self.side_flux(right, s_right, contact, s_right <= 0, axis)
        return [module.where(contact >= 0, f, g) for f, g in zip(from_left, from_right)]
