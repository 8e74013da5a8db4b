import unittest

import example
import numpy as np


def exact(n, time):
    """On a plate half as high as wide, with 0.5 at the left edge and a slope of 2 at the right."""
    y, x = (np.indices((n // 2, n)) + 0.5) / n
    kx, ky = 1.5 * np.pi, 4 * np.pi
    return 0.5 + 2 * x + np.sin(kx * x) * np.cos(ky * y + 1) * np.exp(-(kx**2 + ky**2) * time)


class Heat(example.ExampleTest):
    def test_converges_at_second_order(self):
        sizes, errors = [32, 64, 128], []
        for n in sizes:
            np.save(self.folder / "start.npy", exact(n, 0))
            steps = n * n // 32
            run = self.simulate(
                initial=self.folder / "start.npy",
                steps=steps,
                left=0.5,
                slope=2,
                cooling=0,
                courant=0.125,
            )
            errors.append(np.abs(run.array("heat.npy") - exact(n, steps * 0.125 / n**2)).max())
        self.assert_order(sizes, errors, 2, within=0.1)

    def test_whole_numbers_are_decimal(self):
        for text, steps in (("0100", 100), ("090", 90), ("1e3", 1000), ("+12.0", 12)):
            self.assertEqual(self.simulate(size="016", steps=text).number("Steps"), steps)
        self.assert_fails("--steps: 1.5 is not a whole number", steps="1.5")
        for text in ("1e10", "1,000", "nan"):
            self.assert_fails(f"--steps: {text} is not a number from", steps=text)

    def test_a_blow_up_names_the_step(self):
        self.assert_fails(r"blew up by step \d+", size=61, courant=0.5)

    def test_a_bad_start_names_the_file(self):
        for start in (np.zeros(5), np.full((2, 2), np.nan)):
            np.save(self.folder / "start.npy", start)
            self.assert_fails("start.npy.*(shape|NaN)", initial=self.folder / "start.npy")


unittest.main()
