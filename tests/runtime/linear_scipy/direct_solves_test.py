"""Compares solves with SciPy's direct ones, through the program that SOLVE_FILES names."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg

FULL = os.environ.get("HEDDLE_FULL") == "1"
SIDE = 48 if FULL else 16
NODES = SIDE * SIDE


def mesh(diagonal, behind, ahead):
    """Five entries a row, with the nodes in no order. One pattern needs one set of kernels."""
    grid = np.random.default_rng(1).permutation(NODES).reshape(SIDE, SIDE)
    low = np.concatenate([grid[:-1], grid[:, :-1]], axis=None)
    high = np.concatenate([grid[1:], grid[:, 1:]], axis=None)
    rows, columns = [grid, high, low], [grid, low, high]
    values = [
        np.broadcast_to(v, r.size) for v, r in zip([diagonal, behind, ahead], rows, strict=True)
    ]
    values, rows, columns = (np.concatenate(each, axis=None) for each in (values, rows, columns))
    return scipy.sparse.csr_matrix((values.astype(float), (rows, columns)))


class Solves(unittest.TestCase):
    def setUp(self):
        self.random = np.random.default_rng(2)

    def solve(self, method, systems):
        """The solutions, and the iterations that each took."""
        with tempfile.TemporaryDirectory() as root:
            folders = [Path(root, str(number)) for number in range(len(systems))]
            for folder, arrays in zip(folders, systems, strict=True):
                folder.mkdir()
                for name, array in arrays.items():
                    np.save(folder / name, array)
            command = [os.environ["SOLVE_FILES"], method, *folders]
            process = subprocess.run(command, capture_output=True, text=True, check=False)
            if "no double precision" in process.stderr:
                self.skipTest(process.stderr)
            self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
            return [np.load(folder / "x.npy") for folder in folders], process.stdout.split()

    def compare(self, method, matrices):
        b = self.random.normal(size=NODES)
        systems = [
            {"starts": a.indptr, "columns": a.indices, "values": a.data, "b": b}
            for a in matrices.values()
        ]
        solutions, iterations = self.solve(method, systems)
        print(dict(zip(matrices, iterations, strict=True)))
        for (name, a), x in zip(matrices.items(), solutions, strict=True):
            exact = scipy.sparse.linalg.spsolve(a, b)
            self.assertLess(np.linalg.norm(a @ x - b), 1.01e-10 * np.linalg.norm(b), name)
            self.assertLess(np.linalg.norm(x - exact), 1e-8 * np.linalg.norm(exact), name)

    def test_any_operator(self):
        links = self.random.normal(size=(2, 2 * SIDE * (SIDE - 1)))
        matrices = {
            "diffusion": mesh(4, -1, -1),
            "upwind": mesh(24, -11, -1),
            "central": mesh(4, -11, 9),
            "skew": mesh(0.05, -1, 1),
            "Helmholtz": mesh(3.3, -1, -1),
            "saddle": mesh(self.random.choice([-2, 2], NODES), -1, -1),
            "random": mesh(3.5, *links),
        }
        self.compare("any", matrices)

    @unittest.skipUnless(FULL, "set HEDDLE_FULL=1")
    def test_conjugate_gradients_with_a_preconditioner(self):
        diffusion = mesh(4, -1, -1)
        scales = scipy.sparse.diags(10 ** self.random.uniform(-1, 1, NODES))
        scaled = (scales @ diffusion @ scales).tocsr()
        self.compare("definite", {"diffusion": diffusion, "negative": -diffusion, "scaled": scaled})

    def test_tridiagonal(self):
        lower, upper, b = self.random.uniform(-1, 1, (3, 5, 37))
        diagonal = self.random.choice([-2.5, 2.5], b.shape)
        system = {"lower": lower, "diagonal": diagonal, "upper": upper, "b": b}
        (x,), _ = self.solve("tridiagonal", [system])
        for k, line in enumerate(x):
            bands = [np.roll(upper[k], 1), diagonal[k], np.roll(lower[k], -1)]
            np.testing.assert_allclose(
                line, scipy.linalg.solve_banded((1, 1), bands, b[k]), atol=1e-14
            )


unittest.main()
