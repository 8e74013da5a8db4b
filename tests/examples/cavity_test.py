import unittest

import example
import numpy as np

# Ghia, Ghia and Shin, J. Comput. Phys. 48 (1982), table I: y, and u at Re 100 and 1000.
GHIA = np.array(
    [
        [0.0547, -0.03717, -0.18109],
        [0.0625, -0.04192, -0.20196],
        [0.0703, -0.04775, -0.22220],
        [0.1016, -0.06434, -0.29730],
        [0.1719, -0.10150, -0.38289],
        [0.2813, -0.15662, -0.27805],
        [0.4531, -0.21090, -0.10648],
        [0.5000, -0.20581, -0.06080],
        [0.6172, -0.13641, 0.05702],
        [0.7344, 0.00332, 0.18719],
        [0.8516, 0.23151, 0.33304],
        [0.9531, 0.68717, 0.46604],
        [0.9609, 0.73722, 0.51117],
        [0.9688, 0.78871, 0.57492],
        [0.9766, 0.84123, 0.65928],
    ]
)


class Cavity(example.ExampleTest):
    def check(self, reynolds, size, column, tolerance):
        run = self.simulate(re=reynolds, size=size)
        self.assertIn("Steady: yes", run.text)
        line = run.table("centerline.csv")
        self.assertEqual(line.dtype.names, ("y", "u"))
        error = np.abs(np.interp(GHIA[:, 0], line["y"], line["u"]) - GHIA[:, column]).max()
        print(f"Re {reynolds}, size {size}: error {error:.4f} after {run.number('Steps')} steps")
        self.assertLess(error, tolerance)

    def test_re_100(self):
        self.check(100, 128 if example.FULL else 49, column=1, tolerance=0.01)

    @unittest.skipUnless(example.FULL, "set HEDDLE_FULL=1")
    def test_re_1000(self):
        self.check(1000, 128 if example.FULL else 96, column=2, tolerance=0.02)

    def test_a_blow_up_names_the_step(self):
        self.assert_fails(r"blew up by step \d+", size=49, re=1e6)


unittest.main()
