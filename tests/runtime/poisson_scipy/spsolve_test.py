"""Compares solve_poisson with SciPy's sparse solve, through the program in POISSON_FILES."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

FULL = os.environ.get("HEDDLE_FULL") == "1"
SHAPE = (3, 11, 14)  # x is the last axis


def ghost(axis, side, width):
    """The ghost cell's share of the last one, and what is added to that."""
    robin = 3 / 2 + 1 / width
    dirichlet, neumann, fixed = (-1, 2), (1, 2 * width), (0, 0.5)
    return [[dirichlet, neumann], [((1 / width - 3 / 2) / robin, -1 / robin), fixed]][axis][side]


def solution(widths, b, k, diagonal, solid):
    matrix, right = scipy.sparse.lil_matrix((b.size, b.size)), np.where(solid, 0, b).ravel()
    for row, cell in enumerate(np.ndindex(SHAPE)):
        matrix[row, row] = 1 if solid[cell] else -diagonal[cell]
        for axis, side in [] if solid[cell] else np.ndindex(3, 2):
            own = cell[2 - axis]
            width, beyond = widths[axis][own], own + 2 * side - 1
            if axis < 2 and beyond in (-1, len(widths[axis])):
                share, added = ghost(axis, side, width)
                matrix[row, row] += k[cell] * (share - 1) / width**2
                right[row] -= k[cell] * added / width**2
                continue
            other = (*cell[: 2 - axis], beyond % len(widths[axis]), *cell[3 - axis :])
            if not solid[other]:
                gap = (width + widths[axis][other[2 - axis]]) / 2
                weight = 2 / (1 / k[cell] + 1 / k[other]) / (gap * width)
                matrix[row, row] -= weight
                matrix[row, np.ravel_multi_index(other, SHAPE)] += weight
    return scipy.sparse.linalg.spsolve(matrix.tocsr(), right).reshape(SHAPE)


class Poisson(unittest.TestCase):
    def compare(self, method):
        random = np.random.default_rng(1)
        widths = [random.uniform(0.1, 0.3, n) for n in SHAPE[:0:-1]] + [np.full(3, 1 / 3)]
        terms = {
            "b": random.normal(size=SHAPE),
            "k": np.ones(SHAPE),
            "diagonal": np.zeros(SHAPE),
            "solid": np.zeros(SHAPE),
        }
        if method == "terms":
            terms["k"], terms["diagonal"] = random.uniform(0.1, 10, (2, *SHAPE))
            terms["solid"][:2, 3:6, 4:9] = 1
        faces = {f"faces{axis}": np.cumsum([0, *widths[axis]]) for axis in (0, 1)}
        with tempfile.TemporaryDirectory() as folder:
            for name, values in (terms | faces).items():
                np.save(Path(folder, name), values)
            command = [os.environ["POISSON_FILES"], folder, method]
            process = subprocess.run(command, capture_output=True, text=True, check=False)
            if "no double precision" in process.stderr:
                self.skipTest(process.stderr)
            self.assertEqual(process.returncode, 0, process.stderr)
            x = np.load(Path(folder, "x.npy"))
        np.testing.assert_allclose(x, solution(widths, **terms), rtol=0, atol=1e-8)

    def test_transforms(self):
        self.compare("default")

    @unittest.skipUnless(FULL, "set HEDDLE_FULL=1")
    def test_multigrid(self):
        self.compare("multigrid")

    @unittest.skipUnless(FULL, "set HEDDLE_FULL=1")
    def test_coefficients_and_solids(self):
        self.compare("terms")


unittest.main()
