"""A colony that spreads and grows. The solver and its adjoint are C++, written with Heddle.

A Solver takes contiguous float64 arrays of NumPy, PyTorch, JAX or CuPy. It gives each result as a
Map, which their `from_dlpack` takes.
"""

from colony._solver import Map, Solver

__all__ = ["Map", "Solver"]
