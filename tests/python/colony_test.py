"""The example, as its users call it."""

import unittest

import numpy as np
from colony import Solver
from libraries import NumPy, Torch, need, with_each
from numpy.testing import assert_allclose

SHAPE, STEPS = (5, 7), 9
START, RATE = 0.3 * np.random.default_rng(1).random((2, *SHAPE))


def grown(density):
    for _ in range(STEPS):
        wide = np.pad(density, 1, "symmetric")
        around = wide[2:, 1:-1] + wide[:-2, 1:-1] + wide[1:-1, 2:] + wide[1:-1, :-2]
        density = density + 0.1 * (around - 4 * density) + RATE * density * (1 - density)
    return density


class Colony(unittest.TestCase):
    @with_each()
    def test_it_agrees_with_numpy_and_takes_its_own_result(self, library):
        solver, rate = Solver(SHAPE, STEPS), library.make(RATE)
        once = library.take(solver.run(library.make(START), rate))
        twice = library.take(solver.run(once, rate))
        assert_allclose(library.to_numpy(once), grown(START), rtol=1e-13)
        assert_allclose(library.to_numpy(twice), grown(grown(START)), rtol=1e-13)

    @with_each(NumPy)
    def test_another_shape_is_refused(self, library):
        with self.assertRaisesRegex(RuntimeError, "shapes differ"):
            Solver(SHAPE, STEPS).run(library.make(START[1:]), RATE)

    @with_each(Torch)
    def test_gradcheck(self, library):
        grow, solver = need("colony.autograd").Grow.apply, Solver(SHAPE, STEPS)
        inputs = [library.make(each).requires_grad_() for each in (START, RATE)]
        check = library.torch.autograd.gradcheck
        self.assertTrue(check(lambda *each: grow(solver, *each), inputs, atol=1e-8, rtol=1e-6))
        # One tensor twice, and a weight that is broadcast.
        self.assertTrue(check(lambda both: grow(solver, both, both).sum(), inputs[:1]))

    def test_scipy_finds_the_rate(self):
        need("scipy")
        found = need("colony.fit").fit_rate(Solver(SHAPE, STEPS), START, grown(START))
        assert_allclose(found, RATE, atol=1e-3)
