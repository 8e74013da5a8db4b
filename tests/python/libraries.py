"""The array libraries behind one face. Each is skipped visibly where it is missing."""

import functools
import importlib
import importlib.util
import os
import unittest

import lender
import numpy as np

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
ON_CUDA = lender.Floats.adopt(np.ones((1, 1), "float32")).clone().__dlpack_device__()[0] == 2


def need(name):
    if importlib.util.find_spec(name) is None:
        raise unittest.SkipTest(f"{name} is not installed")
    return importlib.import_module(name)


class NumPy:
    make = staticmethod(np.array)
    to_numpy = staticmethod(np.asarray)
    take = staticmethod(functools.partial(np.from_dlpack, device="cpu"))

    def address(self, array):
        return array.ctypes.data


class Torch:
    def __init__(self):
        self.torch = need("torch")
        self.take = self.torch.from_dlpack
        self.device = "cuda" if ON_CUDA else "cpu"

    def make(self, values):
        return self.torch.tensor(values, device=self.device)

    def to_numpy(self, array):
        return array.cpu().numpy()

    def address(self, array):
        return array.data_ptr()


class Jax:
    to_numpy = staticmethod(np.asarray)

    def __init__(self):
        self.jax = need("jax")
        self.jax.config.update("jax_enable_x64", True)
        self.take = self.jax.dlpack.from_dlpack

    def make(self, values):
        return self.jax.device_put(values.copy(), self.jax.devices("gpu" if ON_CUDA else "cpu")[0])

    def address(self, array):
        return array.unsafe_buffer_pointer()


class CuPy:
    def __init__(self):
        if not ON_CUDA:
            raise unittest.SkipTest("this needs a GPU, and HEDDLE_DEVICE=cuda")
        self.cupy = need("cupy")
        self.make, self.take = self.cupy.array, self.cupy.from_dlpack
        self.to_numpy = self.cupy.asnumpy

    def address(self, array):
        return array.data.ptr


def with_each(*kinds):
    """Runs a test once with each library."""

    def decorate(test):
        @functools.wraps(test)
        def run(self):
            for kind in kinds or (NumPy, Torch, Jax, CuPy):
                with self.subTest(kind.__name__):
                    test(self, kind())

        return run

    return decorate
