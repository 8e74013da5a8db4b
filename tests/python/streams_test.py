"""In each test one side is slow, so that the other is wrong unless it waits."""

import contextlib
import time
import unittest

import lender
import numpy as np
from libraries import ON_CUDA, CuPy, Jax, Torch, with_each
from numpy.testing import assert_array_equal

ONES = np.ones((64, 64), "float32")
VALUES = (2, 3, 4)  # the first builds the kernels, and that alone may order the two sides
ROUNDS = 20_000_000
SPIN = r"""extern "C" __global__ void spin(long long n) {
  for (long long end = clock64() + n; clock64() < end;) {}
}"""


@contextlib.contextmanager
def own_stream(library):
    """A stream that keeps no order with any other. Gives a function that holds it up."""
    cycles = 400_000_000
    if isinstance(library, Torch):
        with library.torch.cuda.stream(library.torch.cuda.Stream()):
            yield lambda: library.torch.cuda._sleep(cycles)
    elif isinstance(library, CuPy):
        spin = library.cupy.RawKernel(SPIN, "spin")
        with library.cupy.cuda.Stream(non_blocking=True):
            yield lambda: spin((1,), (1,), (np.int64(cycles),))
    else:
        yield None


def field_of(values):
    return lender.Floats.adopt(values).clone()


def values_of(field):
    return np.from_dlpack(field, device="cpu", copy=True)


@unittest.skipUnless(ON_CUDA, "this needs a GPU, and HEDDLE_DEVICE=cuda")
class Streams(unittest.TestCase):
    @with_each(Torch, Jax, CuPy)
    def test_a_borrower_waits_for_heddle_and_the_host_does_not(self, library):
        with own_stream(library):
            for value in VALUES:
                field, source = field_of(ONES), field_of(value * ONES)
                field.assign_slowly(source, ROUNDS)
                began = time.perf_counter()
                array = library.take(field)
                lent = time.perf_counter()
                assert_array_equal(library.to_numpy(array + 1), value + 1)
            self.assertLess(lent - began, time.perf_counter() - lent)

    @with_each(Torch, CuPy)
    def test_heddle_waits_for_the_maker_of_an_array(self, library):
        with own_stream(library) as hold_up:
            for value in VALUES:
                array, result = library.make(ONES), field_of(ONES)
                hold_up()
                array *= value
                result.assign(lender.Floats.adopt(array))
                assert_array_equal(values_of(result), value)

    @with_each(Jax)
    def test_heddle_waits_for_jax(self, library):
        jax = library.jax
        large = jax.numpy.eye(8192, dtype="float32")

        @jax.jit
        def slowly(matrix, value):
            product = jax.lax.fori_loop(0, 50, lambda _, each: each @ matrix, matrix)
            return jax.numpy.full(ONES.shape, product[0, 0] * value, "float32")

        for value in VALUES:
            result = field_of(ONES)
            array = slowly(large, value)
            was_ready = array.is_ready()
            result.assign(lender.Floats.adopt(array))
            assert_array_equal(values_of(result), value)
        self.assertFalse(was_ready)

    @with_each(Torch, CuPy)
    def test_later_work_on_both_sides_stays_in_order(self, library):
        for is_lent in (True, False):
            field = field_of(ONES)
            array = library.take(field) if is_lent else library.make(ONES)
            if not is_lent:
                field = lender.Floats.adopt(array, writes=True)
            with own_stream(library) as hold_up:
                for value in VALUES:
                    source, seen = field_of(value * ONES), field_of(ONES)
                    field.assign_slowly(source, ROUNDS)
                    array += 10  # a write after Heddle's
                    hold_up()
                    array += 100
                    seen.assign(field)  # a read after the library's write
                    hold_up()
                    before = array + 0
                    field.assign(source)  # a write after the library's read
                    assert_array_equal(values_of(seen), value + 110)
                    assert_array_equal(library.to_numpy(before), value + 110)

    @with_each(Torch, CuPy)
    def test_memory_outlasts_the_work_on_it(self, library):
        with own_stream(library) as hold_up:
            for value in VALUES:
                other = field_of(ONES)
                array = library.take(field_of(value * ONES))
                hold_up()
                result = array + 0
                del array
                other.clone()  # which would take its memory
                assert_array_equal(library.to_numpy(result), value)
