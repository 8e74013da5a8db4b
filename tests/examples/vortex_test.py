import unittest

import example
import numpy as np


def reference(n: int, time: float, steps: int) -> tuple[float, float]:
    """The last energy and dissipation, in double, with full spectra and the advective form."""
    x, y, z = np.meshgrid(*[2 * np.pi * np.arange(n) / n] * 3, indexing="ij")
    k = np.array(np.meshgrid(*[np.fft.fftfreq(n, 1 / n)] * 3, indexing="ij"))
    k2, kept, axes = (k * k).sum(0), (3 * np.abs(k) < n).all(0), (-3, -2, -1)

    def in_space(spectrum: np.ndarray) -> np.ndarray:
        return np.fft.ifftn(spectrum, axes=axes).real

    def rate(u: np.ndarray) -> np.ndarray:
        advection = (in_space(u)[:, None] * in_space(1j * k[:, None] * u)).sum(0)
        force = -kept.astype(float) * np.fft.fftn(advection, axes=axes)
        return force - k * (k * force).sum(0) / np.maximum(k2, 1) - k2 * u / 1600

    start = [np.sin(x) * np.cos(y) * np.cos(z), -np.cos(x) * np.sin(y) * np.cos(z), 0 * x]
    u, dt = np.fft.fftn(start, axes=axes), time / steps
    for _ in range(steps):
        a = rate(u)
        b = rate(u + dt / 2 * a)
        c = rate(u + dt / 2 * b)
        u = u + dt / 6 * (a + 2 * b + 2 * c + rate(u + dt * c))
    gradient = in_space(1j * k[:, None] * u)
    return 1.5 * np.mean(in_space(u) ** 2), 9 * np.mean(gradient**2) / 1600


class Vortex(example.ExampleTest):
    def test_agrees_with_numpy(self) -> None:
        size, time = (64, 2) if example.FULL else (16, 4)
        run = self.simulate(size=size, time=time)
        table = run.table("energy.csv")
        self.assertEqual(table.dtype.names, ("t", "energy", "dissipation"))
        np.testing.assert_allclose(list(table[0]), [0, 0.125, 0.75 / 1600], rtol=1e-5)
        last = reference(size, time, int(run.number("Steps")))
        np.testing.assert_allclose(list(table[-1]), [time, *last], rtol=1e-4)

        dissipation = table["dissipation"]
        lost = np.diff(table["t"]) @ (dissipation[1:] + dissipation[:-1]) / 2
        np.testing.assert_allclose(0.125 - table["energy"][-1], lost, rtol=2e-3)


unittest.main()
