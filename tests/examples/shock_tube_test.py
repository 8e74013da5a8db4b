import unittest

import example
import numpy as np

GAMMA = 1.4


def sod(x, time=0.2):
    """The exact density, velocity and pressure: a fan, a contact and a shock."""
    sound, mu = np.sqrt(GAMMA), (GAMMA - 1) / (GAMMA + 1)
    p = np.linspace(0.1, 1, 100_001)
    behind_fan = 2 * sound / (GAMMA - 1) * (1 - p ** ((GAMMA - 1) / (2 * GAMMA)))
    behind_shock = (p - 0.1) * np.sqrt((1 - mu) / (0.125 * (p + mu * 0.1)))
    pressure, velocity = (np.interp(0, behind_shock - behind_fan, v) for v in (p, behind_fan))
    shocked = 0.125 * (pressure + mu * 0.1) / (0.1 + mu * pressure)
    speed = (x - 0.5) / time
    u = np.clip((1 - mu) * (sound + speed), 0, velocity)
    density = (1 - (GAMMA - 1) / 2 * u / sound) ** (2 / (GAMMA - 1))
    zones = [speed < velocity, speed < velocity * shocked / (shocked - 0.125)]
    return {
        "density": np.select(zones, [density, shocked], 0.125),
        "velocity": np.select(zones, [u, u], 0),
        "pressure": np.select(zones, [density**GAMMA, pressure], 0.1),
    }


class ShockTube(example.ExampleTest):
    def test_matches_the_exact_solution(self):
        sizes, errors = [200, 800], []
        for n in sizes:
            profile = self.simulate(size=n).table("profile.csv")
            within_cells = profile["x"][:, None] + (np.arange(100) - 49.5) / (100 * n)
            exact = {name: values.mean(axis=1) for name, values in sod(within_cells).items()}
            error = {name: np.abs(profile[name] - exact[name]).mean() for name in exact}
            print(n, error)
            self.assertLess(max(error.values()), 1 / n)
            self.assertAlmostEqual(profile["density"].mean(), 0.5625, places=5)
            self.assertLess(np.diff(profile["density"]).max(), 0.002, "it oscillates")
            errors.append(error["density"])
        self.assert_order(sizes, errors, 1, within=0.2)  # as much as a shock allows

    def test_a_blow_up_names_the_step(self):
        self.assert_fails(r"blew up by step \d+", size=200, steps=30)


unittest.main()
