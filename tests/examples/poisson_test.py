import unittest

import example
import numpy as np


class Poisson(example.ExampleTest):
    def test_converges_at_second_order_in_a_steady_number_of_iterations(self):
        sizes = [32, 64, 128, 256] if example.FULL else [16, 32]
        errors, iterations = [], []
        for n in sizes:
            run = self.simulate(size=n)
            self.assertLessEqual(run.number("Residual"), 1e-10)
            factor = run.number("Residual") ** (1 / run.number("Steps"))
            print(f"size {n}: each iteration leaves {factor:.3f} of the residual")
            self.assertLess(factor, 0.085)
            z, y, x = (np.pi * ((axis + 0.5) / n) ** 2 for axis in np.ogrid[:n, :n, :n])
            exact = np.sin(3 * x) * np.sin(2 * y) * np.sin(z)
            errors.append(np.abs(run.array("poisson.npy") - exact).max())
            iterations.append(run.number("Steps"))
        print(f"iterations {iterations}")
        self.assert_order(sizes, errors, 2, within=0.1)
        self.assertEqual(max(iterations), iterations[0])


unittest.main()
