import unittest

import example
import numpy as np

SIZES = {"size": 128, "per_cell": 256} if example.FULL else {"size": 64, "per_cell": 32}


def rate_of_fastest_root(k):
    """(w - k)^2 + (w + k)^2 = 2 (w^2 - k^2)^2."""
    return np.roots([2, 0, -4 * k**2 - 2, 0, 2 * k**4 - 2 * k**2]).imag.max()


class Plasma(example.ExampleTest):
    def test_the_wave_grows_at_the_rate_of_theory(self):
        for k in (0.5, 0.6, 0.8) if example.FULL else (0.6,):
            run = self.simulate(wavenumber=k, steps=1000, **SIZES)
            expected, table = rate_of_fastest_root(k), run.table("amplitude.csv")
            growing = slice(*(np.argmax(table["amplitude"] > level) for level in (1e-3, 2e-2)))
            fitted = np.polyfit(table["time"][growing], np.log(table["amplitude"][growing]), 1)[0]
            print(f"k = {k}: {run.number('Growth rate')} and {fitted:.4f}, against {expected:.4f}")
            np.testing.assert_allclose([run.number("Growth rate"), fitted], expected, rtol=0.02)
            self.assertAlmostEqual(run.number("In theory"), expected, places=3)

    def test_a_short_wave_does_not_grow(self):
        run = self.simulate(wavenumber=1.3, steps=600, **SIZES)
        self.assertLess(run.table("amplitude.csv")["amplitude"].max(), 1e-3)
        self.assertIn("has not grown", run.text)


unittest.main()
