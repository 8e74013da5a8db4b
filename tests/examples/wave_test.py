import unittest

import example
import numpy as np


def error_of(run, receiver, distance, frequency):
    """Against a point source in free space, as a share of the pulse's height."""
    traces = run.table("receivers.csv")
    phase = np.pi * (frequency * (traces["time"] - distance) - 1.2)
    exact = (1 - 2 * phase**2) * np.exp(-(phase**2))
    return np.abs(4 * np.pi * distance * traces[receiver] - exact).max()


class Wave(example.ExampleTest):
    def test_converges_at_second_order(self):
        sizes = [64, 128, 256] if example.FULL else [64, 128]
        # The first echo from a face reaches the far receiver at the time 0.75.
        runs = [
            self.simulate(size=n, order=2, frequency=4, bed_speed=1, layer=0, time=0.7)
            for n in sizes
        ]
        self.assert_order(sizes, [error_of(run, "far", 0.25, 4) for run in runs], 2, within=0.15)

    def test_the_layer_absorbs(self):
        options = {"size": 128 if example.FULL else 96, "frequency": 8, "bed_speed": 1, "time": 1.5}
        bare = error_of(self.simulate(layer=0, **options), "near", 0.125, 8)
        lined = error_of(self.simulate(**options), "near", 0.125, 8)
        print(f"error with echoes {bare:.4f}, with the layer {lined:.4f}")
        self.assertGreater(bare, 0.3)
        self.assertLess(lined, 0.03)


unittest.main()
