"""Fields to and from each library, with examples/python/arrays.hpp."""

import gc
import sys
import unittest

import lender
import numpy as np
from libraries import ON_CUDA, CuPy, Jax, NumPy, Torch, with_each
from numpy.testing import assert_array_equal

NUMBERS = np.arange(70, dtype="float32").reshape(5, 14)
SAMPLES = {
    lender.Floats: NUMBERS,
    lender.Bools: NUMBERS % 3 == 0,
    lender.Halves: NUMBERS.astype("float16"),
    lender.Integers: NUMBERS.astype("int64") - 2**40,
    lender.Complexes: NUMBERS.view("complex64"),
    lender.Vectors: NUMBERS.reshape(5, 7, 2),
}


class Arrays(unittest.TestCase):
    @with_each()
    def test_each_type_is_adopted_where_it_lies(self, library):
        for kind, values in SAMPLES.items():
            array = library.make(values)
            field = kind.adopt(array)
            self.assertEqual(field.address(), library.address(array))
            rolled = field.clone()
            rolled.roll()
            found = library.to_numpy(library.take(rolled))
            self.assertEqual(found.dtype, values.dtype)
            assert_array_equal(found, np.roll(values, 1, axis=1))

    @with_each(Torch, Jax, CuPy)
    def test_a_lent_field_is_not_copied(self, library):
        field = lender.Floats.adopt(NUMBERS).clone()
        array = library.take(field)
        self.assertEqual(library.address(array), field.address())

    @with_each(NumPy, Torch, CuPy)
    def test_each_side_sees_the_other_write(self, library):
        whole = library.make(NUMBERS)
        field = lender.Floats.adopt(whole[1:, 3:12], writes=True)
        whole += 1
        field.roll()
        expected = NUMBERS + 1
        expected[1:, 3:12] = np.roll(expected[1:, 3:12], 1, axis=1)
        assert_array_equal(library.to_numpy(whole), expected)

    @with_each(Torch, CuPy)
    def test_a_lent_view_follows_its_field_and_outlives_it(self, library):
        field = lender.Floats.adopt(NUMBERS).clone()
        columns = library.take(field.every_other_column())
        columns *= -1
        field.roll()
        field.roll()
        del field
        gc.collect()
        assert_array_equal(library.to_numpy(columns), -np.roll(NUMBERS[:, 1::2], 1, axis=1))

    @with_each()
    def test_nothing_is_written_unless_that_was_asked_for(self, library):
        with self.assertRaisesRegex(RuntimeError, "Access::read_only"):
            lender.Floats.adopt(library.make(NUMBERS)).roll()

    @with_each()
    def test_another_type_is_refused(self, library):
        with self.assertRaisesRegex(RuntimeError, "holds int32, not float32"):
            lender.Floats.adopt(library.make(NUMBERS.astype("int32")))

    def test_bad_arrays_are_refused_and_let_go(self):
        misaligned = np.frombuffer(bytearray(25), "float32", offset=1).reshape(2, 3)
        for array, cause in [
            (NUMBERS.T, "contiguous"),
            (NUMBERS[::-1], "contiguous"),
            (NUMBERS[:, ::2], "contiguous"),
            (np.broadcast_to(NUMBERS[0], (3, 14)), "contiguous"),
            (NUMBERS[0], "needs 2 axes"),
            (misaligned, "aligned to 1 bytes"),
        ]:
            before = sys.getrefcount(array)
            self.assertRaisesRegex(RuntimeError, cause, lender.Floats.adopt, array)
            self.assertEqual(sys.getrefcount(array), before)
        self.assertRaisesRegex(TypeError, "needs an array", lender.Floats.adopt, [[1.0]])

    def test_read_only_stays_so(self):
        array = NUMBERS.copy()
        array.flags.writeable = False
        self.assertRaisesRegex(RuntimeError, "read-only", lender.Floats.adopt, array, writes=True)
        self.assertFalse(np.from_dlpack(lender.Floats.adopt(array)).flags.writeable)

    def test_capsules_without_versions(self):
        class Old:
            def __init__(self, array):
                self.array, self.__dlpack_device__ = array, array.__dlpack_device__

            def __dlpack__(self, stream=None):
                return self.array.__dlpack__(stream=stream)

        array = NUMBERS.copy()
        before = sys.getrefcount(array)
        field = lender.Floats.adopt(Old(array), writes=True)
        field.__dlpack__()  # which nobody takes
        assert_array_equal(np.from_dlpack(Old(field)), NUMBERS)
        del field
        self.assertEqual(sys.getrefcount(array), before)

    def test_a_copy_is_made_only_when_asked_for(self):
        field = lender.Floats.adopt(NUMBERS).clone()
        copy = np.from_dlpack(field, device="cpu", copy=True)
        field.roll()
        assert_array_equal(copy, NUMBERS)
        if ON_CUDA:
            self.assertRaises(BufferError, np.from_dlpack, field, device="cpu", copy=False)
