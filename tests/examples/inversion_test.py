import unittest

import example
import numpy as np


class Inversion(example.ExampleTest):
    def invert(self, **options: int) -> tuple[np.ndarray, float]:
        folder = self.folder / str(len(list(self.folder.iterdir())))
        process = self.start([], {"output": folder, **options})
        self.assertEqual(process.returncode, 0, process.stderr)
        run = example.Result(folder, process.stdout)
        return run.array("inversion.npy"), run.number("Misfit over its first value")

    def test_finds_the_body(self) -> None:
        speeds, misfit = self.invert() if example.FULL else self.invert(size=48, steps=15)
        self.assertLess(misfit, 0.01)
        truth, found = np.split(speeds - 0.5, 2, axis=1)
        self.assertLess(np.linalg.norm(found - truth), 0.4 * np.linalg.norm(truth))

    @unittest.skipUnless(example.FULL, "set HEDDLE_FULL=1")
    def test_repeats_to_the_bit_in_any_memory(self) -> None:
        first, second = (self.invert(size=48, steps=5, memory=memory)[0] for memory in (0, 4))
        np.testing.assert_array_equal(first, second)


unittest.main()
