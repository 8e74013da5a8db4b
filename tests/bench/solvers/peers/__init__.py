"""Twins of the solvers in JAX and PyTorch, and the process that times one."""
