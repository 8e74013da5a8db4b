import unittest

import example
import numpy as np

SIZE = 64 if example.FULL else 15
BOX, DT = SIZE * 1.6, 0.01


def shortest(d):
    return d - BOX * np.round(d / BOX)


def step_of_all_pairs(x, v):
    d, w = shortest(x[:, None] - x), v[:, None] - v
    squared = (d * d).sum(axis=2)
    squared[(squared == 0) | (squared >= 2.5**2)] = np.inf
    push = 48 / squared**7 - (24 + (d * w).sum(axis=2)) / squared**4
    v = v + DT * (push[..., None] * d).sum(axis=1)
    return x + DT * v, v


class Particles(example.ExampleTest):
    def state_after(self, steps):
        run = self.simulate(size=SIZE, steps=steps)
        return run.array("positions.npy"), run.array("velocities.npy"), run.array("mass.npy")

    def test_conserves_momentum_and_mass(self):
        _, first, _ = self.state_after(1)
        x, last, mass = self.state_after(3000)
        drift = np.abs(last.sum(axis=0) / first.sum(axis=0) - 1).max()
        lost = abs(mass.sum() / SIZE**2 - 1)
        print(f"momentum changes by {drift:.1e}, and mass by {lost:.1e}")
        self.assertLess(drift, 1e-5)
        self.assertLess(lost, 1e-6)
        centres = (np.arange(SIZE) + 0.5) * 1.6
        share = np.maximum(1 - np.abs(shortest(x[..., None] - centres)) / 1.6, 0)
        np.testing.assert_allclose(mass, share[:, 1].T @ share[:, 0], atol=1e-4)

    def test_the_cell_list_finds_what_all_pairs_do(self):
        x, v, _ = self.state_after(200)
        for _ in range(5):
            x, v = step_of_all_pairs(x, v)
        found_x, found_v, _ = self.state_after(205)
        # A pair that rounding puts on the other side of the cutoff differs by 4e-4 a step.
        np.testing.assert_allclose(shortest(found_x - x), 0, atol=2e-3)
        self.assertLess(np.percentile(np.abs(found_v - v), 90), 1e-3)
        self.assertGreater(v.std(axis=0).min(), 0.1, "the particles have not met")

    def test_a_blow_up_names_the_step(self):
        # The example looks at the speeds after each batch of steps, whose length goes by the clock.
        self.assert_fails(r"(is NaN or infinite.* in|blew up by) step \d+", size=SIZE, dt=0.3)


unittest.main()
