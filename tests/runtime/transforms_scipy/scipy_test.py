"""Compares transforms with NumPy's and SciPy's, through the program that TRANSFORM_FILES names."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import scipy.fft

FULL = os.environ.get("HEDDLE_FULL") == "1"
SHAPES = [(3, 2, 5), (7, 19, 34), (1, 6, 101), (1, 1, 1021)] if FULL else [(3, 2, 5)]


def sample(name: str, kind: int, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """An input and its transform."""
    real, imaginary = np.random.default_rng(1).normal(size=(2, *shape))
    if kind > 0:
        return real, getattr(scipy.fft, name)(real, type=kind)
    values = real if name == "rfftn" else real + 1j * imaginary
    if name == "irfftn":
        values = values[..., : shape[-1] // 2 + 1]
    return values, getattr(np.fft, name)(values, s=shape, axes=(0, 1, 2))


class Transforms(unittest.TestCase):
    def compare(self, names: list[str], kinds: list[int]) -> None:
        cases = [(name, kind, shape) for name in names for kind in kinds for shape in SHAPES]
        # SciPy has no cosine transform of type 1 for one cell.
        cases = [case for case in cases if not ("dct" in case[0] and case[1] == min(case[2]) == 1)]
        with tempfile.TemporaryDirectory() as folder:
            command, results = [os.environ["TRANSFORM_FILES"]], []
            for number, (name, kind, shape) in enumerate(cases):
                values, expected = sample(name, kind, shape)
                source, target = (Path(folder, f"{end}{number}.npy") for end in ("in", "out"))
                np.save(source, np.ascontiguousarray(values))
                np.save(target, np.zeros(expected.shape, expected.dtype))
                command += [name, str(kind), str(source), str(target)]
                results.append((target, expected))
            process = subprocess.run(command, capture_output=True, text=True, check=False)
            if any(lack in process.stderr for lack in ("no double precision", "without VkFFT")):
                self.skipTest(process.stderr)
            self.assertEqual(process.returncode, 0, process.stderr)
            for case, (target, expected) in zip(cases, results, strict=True):
                error = np.abs(np.load(target) - expected).max() / np.abs(expected).max()
                self.assertLess(error, 1e-14, case)

    def test_fourier(self) -> None:
        self.compare(["fftn", "ifftn", "rfftn", "irfftn"], [0])

    def test_cosine_and_sine(self) -> None:
        self.compare(["dctn", "idctn", "dstn", "idstn"], [1, 2, 3, 4] if FULL else [2])


unittest.main()
